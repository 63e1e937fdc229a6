"""One exact solve, in this process."""

from collections.abc import Callable
from importlib import import_module

from optplan.exact.progress import Progress
from optplan.exact.request import Backend, Finding, OversizeError, Request
from optplan.exact.size import check_fit


def load_backend(backend: Backend) -> Callable[[Progress], None]:
    """Each solver takes a while to load, so only the one that is asked for is imported."""
    solve_with: Callable[[Progress], None] = import_module(f"optplan.exact.{backend}").solve
    return solve_with


def solve(request: Request, report: Callable[[Finding], None]) -> None:
    progress = Progress(request, report)
    if progress.is_over:
        return
    try:
        check_fit(request.instance, request.backend)
        load_backend(request.backend)(progress)
    except OversizeError as error:
        report(Finding(warning=str(error)))
    except MemoryError:
        progress.warn("ran out of memory; use a coarser step, or solve with the engine 'auto'")
