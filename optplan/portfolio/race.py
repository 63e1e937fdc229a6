"""Improving one aim with every engine that suits it, until it is settled or the time is up."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from optplan.core.budget import Budget
from optplan.exact import Backend, Turn, advise
from optplan.grid.goal import Goal
from optplan.grid.instance import Instance
from optplan.portfolio.heuristics import Heuristics
from optplan.portfolio.ledger import Ledger
from optplan.portfolio.options import Options
from optplan.portfolio.solvers import Solvers

if TYPE_CHECKING:
    from optplan.portfolio.searching import Searching

_BACKENDS: dict[str, Backend] = {"cpsat": "cpsat", "milp": "milp"}
_POLL_SECONDS = 0.02
_AGENTS_DUE = 0.5  # of the time, if the search has not made a plan by then
# Up to this many jobs CP-SAT has the first word, for this long: it often ends the matter before Numba could load.
_TINY_JOBS, _TINY_SECONDS = 20, 1.0
# Up to this many jobs the exact solvers are good enough not to wait for the search's compilation.
_SMALL_JOBS = 60
# A repeatable run cannot depend on the machine, so it always plans for this many cores.
_REPEATABLE_CORES = 2


class Race:
    def __init__(
        self,
        ledger: Ledger,
        rank: int,
        heuristics: Heuristics,
        options: Options,
        budget: Budget,
        interrupted: Callable[[], bool],
    ) -> None:
        self._ledger, self._rank, self._heuristics, self._options = ledger, rank, heuristics, options
        self._budget, self._interrupted = budget, interrupted
        self._goal = ledger.goal(rank)
        self._instance = _relevant(ledger.instance, self._goal)
        self._cores = _REPEATABLE_CORES if options.repeatable else options.workers
        self._solvers = Solvers(ledger, rank, self._instance, self._goal, options, budget)
        self._searching: Searching | None = None

    def run(self) -> None:
        engine, jobs = self._options.engine, len(self._instance.jobs)
        try:
            if engine in _BACKENDS:
                self._solve_exactly(Turn(_BACKENDS[engine], self._cores), self._budget.left())
                return
            turns = advise(self._instance, self._cores) if engine == "auto" else ()
            if turns and jobs <= _TINY_JOBS:
                self._solve_exactly(Turn("cpsat", self._cores), min(_TINY_SECONDS, self._budget.left() / 2))
            if self._is_over():
                return
            if self._load_search(may_compile=self._options.repeatable or not turns or jobs > _SMALL_JOBS):
                (self._one_after_another if self._options.repeatable else self._side_by_side)(turns)
            elif engine == "auto":
                self._solve_exactly(Turn("cpsat", self._cores), self._budget.left())
        finally:
            self._solvers.stop()
            self._finish_search()

    def _is_over(self) -> bool:
        return self._interrupted() or self._ledger.is_settled(self._rank) or not self._budget.left()

    def _solve_exactly(self, turn: Turn, amount: float) -> None:
        self._heuristics.run_all()
        if self._is_over():
            return
        self._solvers.start(turn, 0.98 * min(amount, self._budget.left()))
        while not self._solvers.are_done and not self._is_over():
            self._solvers.listen(_POLL_SECONDS)
        self._solvers.stop()
        self._budget.charge(0 if self._ledger.is_settled(self._rank) else amount)

    def _load_search(self, *, may_compile: bool) -> bool:
        from optplan.portfolio.searching import prepare
        from optplan.search.packing import refusal

        if reason := refusal(self._instance):
            self._ledger.warn(reason)
        elif prepare(self._ledger, self._budget, self._interrupted, may_compile=False):
            return True
        self._heuristics.run_all()  # so that there is a plan to keep if the wait is cut short
        return not reason and may_compile and prepare(self._ledger, self._budget, self._interrupted, may_compile=True)

    def _start_search(self, budget: Budget, cores: int) -> "Searching":
        from optplan.portfolio.searching import Searching

        options = self._options
        self._searching = Searching(
            self._ledger, self._rank, self._instance, self._goal, budget, options.seed, options.workers, cores
        )
        return self._searching

    def _finish_search(self) -> None:
        if self._searching:
            self._searching.finish()
        self._searching = None

    def _side_by_side(self, turns: tuple[Turn, ...]) -> None:
        solvers = self._solvers
        solvers.waiting = list(turns)
        searching = self._start_search(self._budget, self._cores)
        agents_wait = True
        while not self._is_over() and not (searching.is_done and solvers.are_done and not agents_wait):
            solvers.start_due()
            if agents_wait and (searching.has_begun or self._budget.spent() > _AGENTS_DUE * self._budget.limit):
                searching.use(self._cores - solvers.cores - 1)
                agents_wait = self._heuristics.run_next()
                searching.catch_up()
            else:
                searching.use(self._cores - solvers.cores)
                time.sleep(_POLL_SECONDS)
            if solvers.listen(0):
                searching.catch_up()
            searching.listen(0)

    def _one_after_another(self, turns: tuple[Turn, ...]) -> None:
        """Each engine stops by its own count of work, and hears nothing meanwhile, so timing plays no part."""
        self._heuristics.run_all()
        searching = self._start_search(self._budget.part(self._budget.left() / (1 + len(turns))), self._cores)
        while not searching.is_done and not self._interrupted():
            searching.listen(_POLL_SECONDS)
        self._finish_search()
        for waiting, turn in zip(range(len(turns), 0, -1), turns, strict=True):
            self._solve_exactly(turn, self._budget.left() / waiting)


def _relevant(instance: Instance, goal: Goal) -> Instance:
    """Without the jobs that can add to none of the goal's scores."""
    scores = [goal.score, *(floor.score for floor in goal.floors)]
    jobs = (
        job
        for job in instance.jobs
        if job.index in goal.required or any(each.at_home[job.index] > 0 for each in scores)
    )
    return replace(instance, jobs=tuple(jobs))
