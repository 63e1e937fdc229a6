"""How a step of an agent's work ends it."""

from optplan.core.result import Reason

# Short periods and huge gang counts can ask for any amount of work. This keeps each step under about a second.
MOST_WORK = 500_000


class RefusalError(Exception):
    """The attempt to place a reservation is over. YARN calls this a planning error."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.reason = Reason(code, message)


def limit_work(work: float, cause: str) -> None:
    """`work` is counted in runs of load to look at."""
    if work > MOST_WORK:
        raise RefusalError("refused", f"the agent gave up: {cause}")
