"""Improving one aim with every engine that suits it, until it is settled or the time is up."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from optplan.core.budget import Budget
from optplan.exact import Backend, Turn, advise, fits
from optplan.grid.goal import Goal
from optplan.grid.instance import Instance
from optplan.portfolio.constraining import Question, loosened, narrowed
from optplan.portfolio.heuristics import Heuristics
from optplan.portfolio.ledger import Ledger
from optplan.portfolio.options import Options
from optplan.portfolio.solvers import Solvers

if TYPE_CHECKING:
    from optplan.portfolio.searching import Searching

BACKENDS: dict[str, Backend] = {"cpsat": "cpsat", "milp": "milp"}
_POLL_SECONDS = 0.02
_AGENTS_DUE = 0.5  # of the time, if the search has not made a plan by then
# Up to this many jobs CP-SAT has the first word, for this long: it often ends the matter before Numba could load.
_TINY_JOBS, _TINY_SECONDS = 20, 1.0
# Up to this many jobs the exact solvers are good enough not to wait for the search's compilation.
_SMALL_JOBS = 60
# Loading the search can use up a short limit on a slow machine. It then still gets this long for a first plan.
_GRACE_SHARE, _GRACE_SECONDS = 0.25, 0.5
# A repeatable run cannot depend on the machine, so it always plans for this many cores.
_REPEATABLE_CORES = 2
# Under constraints: the search's share if exact solvers follow, and the part of it that goes to the looser question.
_SHARE_BEFORE_SOLVERS, _LOOSE_SHARE = 0.3, 0.4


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
            if engine in BACKENDS:
                self._solve_exactly(Turn(BACKENDS[engine], self._cores), self._budget.left())
                return
            turns = advise(self._instance, self._cores) if engine == "auto" else ()
            if turns and jobs <= _TINY_JOBS:
                self._solve_exactly(Turn("cpsat", self._cores), min(_TINY_SECONDS, self._budget.left() / 2))
            if self._is_over():
                return
            if self._has_search(may_compile=self._options.repeatable or not turns or jobs > _SMALL_JOBS):
                self._search(turns)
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

    def _has_search(self, *, may_compile: bool) -> bool:
        grace = min(_GRACE_SHARE * self._budget.left(), _GRACE_SECONDS)
        try:
            is_loaded = self._load_search(may_compile=may_compile)
        except (OSError, RuntimeError, ImportError, MemoryError) as error:  # as Numba reports a lack of disk or memory
            self._ledger.warn(f"the search could not be loaded: {str(error) or 'out of memory'}")
            self._heuristics.run_all()
            return False
        if is_loaded and not self._options.repeatable and self._budget.left() < grace:
            self._budget = Budget(grace, repeatable=False, parent=self._budget)
        return is_loaded

    def _load_search(self, *, may_compile: bool) -> bool:
        from optplan.portfolio.searching import prepare
        from optplan.search.packing import refusal

        if reason := refusal(self._instance):
            self._ledger.warn(reason)
        elif prepare(self._ledger, self._budget, self._interrupted, may_compile=False):
            return True
        self._heuristics.run_all()  # so that there is a plan to keep if the wait is cut short
        return not reason and may_compile and prepare(self._ledger, self._budget, self._interrupted, may_compile=True)

    def _search(self, turns: tuple[Turn, ...]) -> None:
        # The first aim has only required jobs. Constraints on those hold already, or have been found impossible.
        if self._goal.couplings and self._rank:
            self._around_constraints(turns)
        elif self._options.repeatable:
            self._one_after_another(turns)
        else:
            self._side_by_side(turns)

    def _start_search(self, question: Question, budget: Budget, *, proves: bool = True) -> "Searching":
        from optplan.portfolio.searching import Searching

        options = self._options
        self._searching = Searching(
            self._ledger, self._rank, *question, budget, options.seed, options.workers, self._cores, proves=proves
        )
        return self._searching

    def _finish_search(self) -> None:
        if self._searching:
            self._searching.finish()
        self._searching = None

    def _side_by_side(self, turns: tuple[Turn, ...]) -> None:
        solvers = self._solvers
        solvers.waiting = list(turns)
        searching = self._start_search((self._instance, self._goal), self._budget)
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
        self._search_alone((self._instance, self._goal), self._budget.left() / (1 + len(turns)))
        self._solve_in_turn(turns)

    def _around_constraints(self, turns: tuple[Turn, ...]) -> None:
        self._heuristics.run_all()
        reserve = self._budget.left() * (1 - _SHARE_BEFORE_SOLVERS) if turns else 0
        for is_loose in (True, False):
            whole = self._instance, self._goal
            question = loosened(*whole) if is_loose else narrowed(*whole, self._ledger.schedule)
            if question[0].jobs and not self._is_over():
                amount = (self._budget.left() - reserve) * (_LOOSE_SHARE if is_loose else 1)
                self._search_alone(question, amount, proves=is_loose)
        # Both questions may be settled early, and only an exact solver can close the gap between them.
        if self._options.engine == "auto" and not turns and fits(self._instance, "cpsat"):
            turns = (Turn("cpsat", self._cores),)
        self._solve_in_turn(tuple(Turn(turn.backend, self._cores) for turn in turns))

    def _search_alone(self, question: Question, amount: float, *, proves: bool = True) -> None:
        budget = self._budget.part(amount)
        searching = self._start_search(question, budget, proves=proves)
        while not searching.is_done and not self._interrupted() and (budget.repeatable or budget.left()):
            searching.listen(_POLL_SECONDS)
        self._finish_search()

    def _solve_in_turn(self, turns: tuple[Turn, ...]) -> None:
        for waiting, turn in zip(range(len(turns), 0, -1), turns, strict=True):
            self._solve_exactly(turn, self._budget.left() / waiting)


def _relevant(instance: Instance, goal: Goal) -> Instance:
    """Without the jobs that can add to none of the goal's scores, and are tied to none that can."""
    scores = [goal.score, *(floor.score for floor in goal.floors)]
    useful = {job.index for job in instance.jobs if any(each.at_home[job.index] > 0 for each in scores)}
    return instance.only(goal.couplings.with_partners(useful | goal.required))
