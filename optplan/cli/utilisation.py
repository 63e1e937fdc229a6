"""How much of the cluster a plan uses."""

from dataclasses import dataclass

from optplan.core.problem import Problem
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
    start = min(part.start for part, _ in parts)
    start = start if problem.plan.now is None else max(start, problem.plan.now)
    end = max(max(part.end, start + period) for part, period in parts)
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
    shares = {name: held[name] / free[name] for name in held if free[name]}
    return Utilisation(start, end, shares) if shares else None


def _time_run(elapsed: int, length: int, period: int) -> int:
    """How long something of this length and period has run, `elapsed` after its first start."""
    if not period:
        return min(max(elapsed, 0), length)
    occurrences, rest = divmod(elapsed, period)
    return occurrences * length + min(rest, length)
