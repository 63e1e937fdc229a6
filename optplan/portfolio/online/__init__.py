"""The engines that take reservations in order."""

from collections.abc import Callable, Sequence

from optplan.core.result import Result
from optplan.portfolio.results import Heading


def online_result(heading: Heading, values: Sequence[int], on_notice: Callable[[str], None] | None) -> Result:
    raise NotImplementedError
