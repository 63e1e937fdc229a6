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
from optplan.portfolio.criteria import WORTHLESS, aims_of
from optplan.portfolio.heuristics import Heuristics, run_agent
from optplan.portfolio.interrupts import noting_interrupts
from optplan.portfolio.ledger import LEADING, Ledger
from optplan.portfolio.options import Options
from optplan.portfolio.race import Race
from optplan.portfolio.results import Heading, agent_result, solver_result

# Kept back from the time limit, to check the last plan and to write up the result.
_CLOSING_SECONDS_PER_RESERVATION = 8e-5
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
        on_progress: called, in this thread, whenever the value or the bound improves.
        on_notice: called, in this thread, with warnings and when the one-time compilation begins.

    Ctrl-C ends the solve early, with the best plan so far and `result.run.interrupted` set.

    Raises:
        InputError: the problem or an option cannot be used.
    """
    options = Options.checked(engine, time_limit, work_limit, workers, seed, solver)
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
        ledger = Ledger(problem, instance, aims_of(problem, values), budget, on_progress, on_notice)
        heuristics = Heuristics(ledger, budget, interrupted, only_start=engine in ("cpsat", "milp"))
        if heuristics.expected_seconds <= _QUICK_SECONDS or any(job.home for job in instance.jobs):
            heuristics.run_all()
        _settle_aims(ledger, heuristics, options, budget, interrupted)
        return solver_result(heading, ledger, impossible, heuristics.values)


def _settle_aims(
    ledger: Ledger, heuristics: Heuristics, options: Options, budget: Budget, interrupted: Callable[[], bool]
) -> None:
    closing = (
        0 if budget.repeatable else min(_CLOSING_SECONDS_PER_RESERVATION * len(ledger.instance.jobs), budget.limit / 4)
    )
    for rank, aim in enumerate(ledger.aims):
        if interrupted() or (rank and not ledger.has_plan):
            return
        if not ledger.is_settled(rank):
            # A better plan for this aim may unsettle any later one that has something to count.
            others_wait = any(any(later.score.away) for later in ledger.aims[rank + 1 :])
            amount = (budget.left() - closing) * (aim.share if others_wait else 1)
            if rank > LEADING and aim.name == WORTHLESS:
                amount = min(amount, max(budget.limit * _MOST_TIDYING_SHARE, 1))
            Race(ledger, rank, heuristics, options, budget.part(amount), interrupted).run()
