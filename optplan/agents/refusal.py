"""How a step of an agent's work ends it."""

from optplan.core.result import Reason

# Short periods and huge gang counts can ask for any amount of work. This keeps a decision to about a second.
MOST_WORK = 100_000


class RefusalError(Exception):
    """The attempt to place a reservation is over. YARN calls this a planning error."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.reason = Reason(code, message)


def limit_work(work: float, cause: str) -> None:
    """A unit of `work` is a run of load, or a group of gangs, with all that is done with it."""
    if work > MOST_WORK:
        raise RefusalError("refused", f"the agent gave up: {cause}")
