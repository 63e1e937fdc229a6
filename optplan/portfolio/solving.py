"""`solve`."""

from collections.abc import Callable

from optplan.agents import AGENTS
from optplan.core.budget import Budget
from optplan.core.objective import reservation_values
from optplan.core.problem import Problem
from optplan.core.result import Progress, Result
from optplan.formats.json_file import Source
from optplan.formats.problem_file import load
from optplan.grid.build import build_instance
from optplan.portfolio.criteria import MOVED, WORTHLESS, aims_of
from optplan.portfolio.heuristics import Heuristics, run_agent
from optplan.portfolio.interrupts import noting_interrupts
from optplan.portfolio.ledger import LEADING, Ledger
from optplan.portfolio.options import Options
from optplan.portfolio.overloads import least_moves
from optplan.portfolio.preferences import Preference
from optplan.portfolio.promises import Promises
from optplan.portfolio.race import Race
from optplan.portfolio.results import Heading, agent_result, solver_result

# Kept back from the time limit, to check the last plan and to write up the result.
_CLOSING_SECONDS_PER_RESERVATION = 8e-5
_CLOSING_SECONDS_PER_PROMISE = 2e-4
# Kept back for a preference, which also gets whatever the aims leave.
_PREFERENCE_SHARE = 0.25
# The agents go first when they take no longer than this.
_QUICK_SECONDS = 0.1
_MOST_TIDYING_SHARE = 0.05


def solve(
    problem: Problem | Source,
    engine: str = "auto",
    time_limit: float = 30,
    *,
    workers: int | None = None,
    seed: int = 0,
    objective: str = "value",
    resource: str | None = None,
    solver: str | None = None,
    work_limit: float | None = None,
    max_moves: int | None = None,
    prefer: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_notice: Callable[[str], None] | None = None,
) -> Result:
    """The best plan that the engine finds within `time_limit` seconds, checked, with the bound that it has proven.

    Args:
        problem: a `Problem`, or anything that `load` takes.
        engine: `auto`, `cpsat`, `milp`, `search`, or a YARN agent: `aligned-early`, `aligned-late`, `greedy-early`,
            `greedy-late`.
        workers: how many cores to use; all by default.
        objective: `value`, `count`, or `work`, which is measured in `resource` (by default the plan's first).
        solver: for `milp`, any solver that PuLP finds; HiGHS by default.
        work_limit: stop after this much work instead of at the time limit. One unit is very roughly a second. The same
            problem, seed and versions then give the same plan.
        max_moves: move at most this many promised reservations. Status and bounds then speak of such plans only.
        prefer: among equally good plans, look for one that finishes `early`, starts `late` or has a `flat` load.
        on_progress: called, in this thread, whenever the value or the bound improves.
        on_notice: called, in this thread, with warnings and when the one-time compilation begins.

    Ctrl-C ends the solve early, with the best plan so far and `result.run.interrupted` set.

    Raises:
        InputError: the problem or an option cannot be used.
    """
    options = Options.checked(engine, time_limit, work_limit, workers, seed, solver, max_moves, prefer)
    problem = load(problem)
    budget = Budget(options.limit, options.repeatable)
    with noting_interrupts() as interrupted:
        values = reservation_values(problem, objective, resource)
        heading = Heading(problem, options, objective, resource, budget, interrupted)
        if engine in AGENTS:
            schedule, refusals = run_agent(
                problem, engine, lambda: interrupted() or budget.spent() > max(budget.limit, 1), snap=False
            )
            return agent_result(heading, values, schedule, refusals)
        instance, impossible = build_instance(problem)
        ledger = Ledger(problem, instance, aims_of(problem, values), budget, on_progress, on_notice, options.max_moves)
        if ledger.has_cap:
            ledger.warn(f"the status and the bounds speak only of plans that move at most {max_moves} of the promises")
        promises = Promises(ledger)
        promises.offer_first_plan()
        heuristics = Heuristics(ledger, budget, interrupted, only_start=engine in ("cpsat", "milp"))
        if heuristics.expected_seconds <= _QUICK_SECONDS:
            heuristics.run_all()
        solving = budget.part(budget.left() - _closing(ledger, promises, budget))
        aiming = solving.part(solving.left() * (1 - _PREFERENCE_SHARE * bool(options.prefer)))
        _settle_aims(ledger, promises, heuristics, options, aiming, interrupted)
        if options.prefer and ledger.has_plan and not interrupted():
            Preference(ledger, options, solving, interrupted).apply()
        _reduce_moves(ledger, promises)
        return solver_result(heading, ledger, impossible, heuristics.values)


def _closing(ledger: Ledger, promises: Promises, budget: Budget) -> float:
    seconds = _CLOSING_SECONDS_PER_RESERVATION * len(ledger.instance.jobs)
    seconds += _CLOSING_SECONDS_PER_PROMISE * len(promises.homes)
    return 0 if budget.repeatable else min(seconds, budget.limit / 4)


def _reduce_moves(ledger: Ledger, promises: Promises) -> None:
    """Undo each needless move, and bound the number of the others."""
    for rank, aim in enumerate(ledger.aims):
        if aim.name == MOVED and ledger.has_plan:
            promises.bring_home()
            if not ledger.is_settled(rank):
                ledger.prove(rank, -least_moves(ledger), "overloads")


def _settle_aims(
    ledger: Ledger,
    promises: Promises,
    heuristics: Heuristics,
    options: Options,
    budget: Budget,
    interrupted: Callable[[], bool],
) -> None:
    for rank, aim in enumerate(ledger.aims):
        if interrupted() or (rank and not ledger.has_plan):
            return
        if aim.name == MOVED:
            _reduce_moves(ledger, promises)
        if not ledger.is_settled(rank):
            # A better plan for this aim may unsettle any later one that has something to count.
            others_wait = any(any(later.score.away) for later in ledger.aims[rank + 1 :])
            amount = budget.left() * (aim.share if others_wait else 1)
            if rank > LEADING and aim.name == WORTHLESS:
                amount = min(amount, max(options.limit * _MOST_TIDYING_SHARE, 1))
            Race(ledger, rank, heuristics, options, budget.part(amount), interrupted).run()
