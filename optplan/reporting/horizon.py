"""The stretch of time that the charts show."""

from statistics import median_low

from optplan.core.problem import Problem
from optplan.core.skyline import Span, hull, span_of
from optplan.core.words import are_dates
from optplan.reporting.review import Review

# A window this many times longer than the whole plan means "whenever", and would crush the rest.
_ENDLESS = 10
# Beyond this many reservations the page opens on a part, which is so many typical windows long.
_FEW, _WINDOWS_IN_PART = 200, 10


def has_dates(review: Review) -> bool:
    starts = [gang.start for entry in review.entries for gang in entry.gangs]
    return are_dates(starts or [entry.reservation.arrival for entry in review.entries] or whole_span(review))


def whole_span(review: Review) -> Span:
    """Every gang, promise and ordinary window, and two occurrences of each series."""
    problem = review.problem
    if not problem.reservations:
        return _surroundings(problem)
    placed = [
        span_of(problem.plan, entry.reservation, gangs)
        for entry in review.entries
        for gangs in (entry.gangs, entry.reservation.placement)
        if gangs and not entry.reservation.period
    ]
    windows = _windows(problem)
    start, end = hull(placed or [min(windows, key=_length)])
    series = [each for each in problem.reservations if 0 < each.period <= problem.plan.max_period]
    longest = _ENDLESS * max(end - start if placed else _typical(windows), 0, *(each.period for each in series))
    start, end = hull([(start, end), *(window for window in windows if _length(window) <= longest)])
    end = max(end, start + problem.plan.step, *(start + 2 * each.period for each in series))
    now = problem.plan.now
    if now is not None and start - (end - start) <= now <= end + (end - start):
        return min(start, now), max(end, now)
    return start, end


def opening_span(review: Review, whole: Span) -> Span:
    """Short enough to tell the gangs of a large plan apart. It starts just before `now`, if that is within it."""
    problem, (first, last) = review.problem, whole
    if len(problem.reservations) <= _FEW:
        return whole
    length = min(_WINDOWS_IN_PART * max(_typical(_windows(problem)), problem.plan.step), last - first)
    start = first if problem.plan.now is None else min(max(problem.plan.now - length // 10, first), last - length)
    return start, start + length


def _windows(problem: Problem) -> list[Span]:
    """A series has that of its first occurrence that is not over."""
    windows, now = [], problem.plan.now
    for each in problem.reservations:
        start, end = sorted((each.arrival, each.deadline))
        shift = ((now - end) // each.period + 1) * each.period if each.period and now is not None and now >= end else 0
        windows.append((start + shift, end + shift))
    return windows


def _typical(windows: list[Span]) -> int:
    return median_low(map(_length, windows))


def _length(span: Span) -> int:
    return span[1] - span[0]


def _surroundings(problem: Problem) -> Span:
    plan = problem.plan
    instants = [change.at for change in plan.capacity_changes] + ([] if plan.now is None else [plan.now])
    instants += [instant for load in problem.fixed for part in load.allocation for instant in (part.start, part.end)]
    return min(instants, default=0), max(instants, default=0) + plan.step
