"""How much of the cluster a plan uses."""

from dataclasses import dataclass

from optplan.core.problem import Allocation, Plan, Problem
from optplan.core.result import Result
from optplan.core.skyline import free_capacity


@dataclass(frozen=True, slots=True)
class Utilisation:
    """For each resource, the share that the plan holds of what fixed load leaves free in `[start, end)`."""

    start: int
    end: int
    shares: dict[str, float]


def utilisation(problem: Problem, result: Result) -> Utilisation | None:
    """From the first start, or now, to the last end; a series counts for a whole period. None if nothing runs."""
    parts = [
        (part, reservation.period)
        for reservation, outcome in zip(problem.reservations, result.reservations, strict=True)
        for part in outcome.allocation or ()
    ]
    if not parts:
        return None
    start, end = covering(problem.plan, [(part.start, part.end, period) for part, period in parts])
    shares = shares_held(problem, parts, start, end)
    return Utilisation(start, end, shares) if shares else None


def covering(plan: Plan, spans: list[tuple[int, int, int]]) -> tuple[int, int]:
    """The time from now on that holds these starts and ends, and a whole one of each period."""
    start = min(start for start, _, _ in spans)
    start = start if plan.now is None else max(start, plan.now)
    return start, max(max(end, start + period) for _, end, period in spans)


def shares_held(problem: Problem, parts: list[tuple[Allocation, int]], start: int, end: int) -> dict[str, float]:
    """Of each resource that is ever free in `[start, end)`, the share that these parts hold, each with its period."""
    held = dict.fromkeys(problem.plan.capacity, 0)
    for part, period in parts:
        length = part.end - part.start
        time = _time_run(end - part.start, length, period) - _time_run(start - part.start, length, period)
        for name, amount in part.resource.items():
            held[name] += amount * time
    free = dict.fromkeys(held, 0)
    for run in free_capacity(problem).runs(start, end):
        for name, amount in zip(free, run.amounts, strict=True):
            free[name] += max(amount, 0) * (run.end - run.start)
    return {name: held[name] / free[name] for name in held if free[name]}


def _time_run(elapsed: int, length: int, period: int) -> int:
    """How long something of this length and period has run, `elapsed` after its first start."""
    if not period:
        return min(max(elapsed, 0), length)
    occurrences, rest = divmod(elapsed, period)
    return occurrences * length + min(rest, length)
