"""Turns what a solver says about a model into findings about the instance."""

import time
from collections.abc import Callable
from threading import Lock

from optplan.exact.formulation import Formulation
from optplan.exact.model import Ints
from optplan.exact.request import Finding, Request


class Progress:
    """Passes on only improvements. Solvers may call it from several threads."""

    def __init__(
        self, request: Request, formulation: Formulation, report: Callable[[Finding], None], began: float
    ) -> None:
        self._request, self._formulation, self._report, self._began = request, formulation, report, began
        self._lock = Lock()
        self._best: int | None = None
        self._bound = request.bound
        self.hint: Ints | None = None
        instance, goal, start = request.instance, request.goal, request.start
        if start is not None and goal.admits(instance, start):
            self._best = goal.score.of(instance, start)
            values = formulation.values(start)
            self.hint = values if formulation.model.admits(values) else None

    @property
    def is_settled(self) -> bool:
        """Whether the best plan has reached a proven bound."""
        return self._best is not None and self._bound is not None and self._best >= self._bound

    def seconds_left(self) -> float | None:
        seconds = self._request.seconds
        return None if seconds is None else max(seconds - (time.monotonic() - self._began), 0)

    def solution(self, values: Ints) -> None:
        """Values that break a row, as a solver's tolerance allows, are dropped."""
        if not self._formulation.model.admits(values):
            return
        schedule = self._formulation.schedule(values)
        score = self._request.goal.score.of(self._request.instance, schedule)
        with self._lock:
            if self._best is None or score > self._best:
                self._best = score
                self._report(Finding(schedule=schedule))

    def bound(self, objective: int) -> None:
        """No solution of the model has a greater `objective @ x`."""
        bound = objective * self._formulation.model.scale
        with self._lock:
            if self.hint is not None and self._best is not None and bound < self._best:
                self.warn("gave a bound below a known plan, which was ignored")
            elif self._bound is None or bound < self._bound:
                self._bound = bound
                self._report(Finding(bound=bound))

    def infeasible(self) -> None:
        if self.hint is None:
            self._report(Finding(infeasible=True))
        else:
            self.warn("called the problem infeasible although a plan is known, which was ignored")

    def warn(self, what: str) -> None:
        self._report(Finding(warning=f"the {self._request.backend} solver {what}"))
