"""One exact solve, in this process: choose a formulation, build it and hand it to the back end."""

import time
from collections.abc import Callable
from importlib import import_module

from optplan.exact.intervals import intervals
from optplan.exact.progress import Progress
from optplan.exact.request import Finding, OversizeError, Request
from optplan.exact.size import Census, check_size
from optplan.exact.time_indexed import time_indexed


def solve(request: Request, report: Callable[[Finding], None]) -> None:
    began = time.monotonic()
    census = Census.of(request.instance)
    formulate = intervals if census.uses_intervals(request.backend) else time_indexed
    try:
        check_size(census.entries(request.backend))
        formulation = formulate(request.instance, request.goal)
    except OversizeError as error:
        report(Finding(warning=str(error)))
        return
    progress = Progress(request, formulation, report, began)
    if not progress.is_settled:
        # Each solver takes a while to load, so only the one that is asked for is imported.
        import_module(f"optplan.exact.{request.backend}").solve(request, formulation, progress)
