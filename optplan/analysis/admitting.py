"""What it costs to admit a rejected reservation, found by solving its neighbourhood again."""

from collections.abc import Iterable
from dataclasses import replace
from math import gcd

from optplan.analysis.evicting import plan_by_eviction
from optplan.analysis.explanation import Admission, Placed
from optplan.analysis.shortages import overlap
from optplan.analysis.surroundings import Surroundings
from optplan.analysis.trials import Trials, schedule_of
from optplan.checker import check_schedule
from optplan.core.problem import Problem, Schedule
from optplan.core.skyline import FOREVER, gang_box

# Everyone in the way may move. The nearest others join them, up to this many in all.
_NEIGHBOURS = 40
_NEWCOMERS = 15


def admission(
    problem: Problem, schedule: Schedule, index: int, values: list[int], trials: Trials, seconds: float
) -> Admission | None:
    """As in a re-plan, the accepted are promises: the most of their value is kept, and then rejected ones fill up."""
    everyone = problem.reservations
    movable = [other for other in schedule if not everyone[other].pinned]
    distances = {other: _distance(problem, schedule, index, other) for other in range(len(everyone))}
    in_the_way = sum(not distances[other] for other in movable)
    neighbours = sorted(movable, key=distances.__getitem__)[: max(in_the_way, _NEIGHBOURS)]
    waiting = [other for other in distances if other not in schedule and other != index and values[other]]
    waiting.sort(key=lambda other: (distances[other], -values[other]))
    # One that has a placement would count as a promise.
    newcomers = [other for other in waiting if not everyone[other].placement][:_NEWCOMERS]

    free = [
        replace(everyone[index], required=True, value=0),
        *(replace(everyone[other], value=values[other], placement=schedule[other]) for other in neighbours),
        *(replace(everyone[other], value=values[other]) for other in newcomers),
    ]
    rest = {other: schedule[other] for other in schedule.keys() - neighbours}
    found, least = _replanned(Surroundings(problem, rest).around(free), trials, seconds)
    after = rest | {
        other: found[place] for place, other in enumerate((index, *neighbours, *newcomers)) if place in found
    }
    if index not in after or check_schedule(problem, after):
        return None

    def placed(indices: Iterable[int]) -> tuple[Placed, ...]:
        return tuple(Placed(everyone[other].id, after[other]) for other in sorted(indices))

    dropped = sorted(schedule.keys() - after.keys())
    lost = sum(values[other] for other in dropped)
    return Admission(
        gangs=after[index],
        value_dropped=lost,
        value_change=sum(values[other] for other in after.keys() - schedule.keys()) - lost,
        dropped=tuple(everyone[other].id for other in dropped),
        moved=placed(other for other in neighbours if after.get(other, schedule[other]) != schedule[other]),
        added=placed(after.keys() & newcomers),
        neighbours=len(neighbours),
        whole=len(neighbours) == len(movable),
        least=least or not lost,
    )


def _replanned(setting: Problem, trials: Trials, seconds: float) -> tuple[Schedule, bool]:
    """The better of a quick plan and the solver's, and whether no plan keeps more. Empty if there is neither."""
    own, *others = setting.reservations
    before = {index: each.placement for index, each in enumerate(others, 1) if each.placement}
    until = trials.seconds() + seconds
    quick = plan_by_eviction(setting, before, lambda: not trials.interrupted and trials.seconds() < until) or {}
    # With a placement, the solver has a plan from its first moment.
    hinted = replace(own, placement=own.placement or quick.get(0, ()))
    result = trials.solve(replace(setting, reservations=(hinted, *others)), max(until - trials.seconds(), 0))
    if not result.has_plan:
        return quick, False

    def merit(plan: Schedule) -> tuple[bool, int, int, int]:
        values = {index: setting.reservations[index].value for index in plan}
        unmoved = sum(plan.get(index) == gangs for index, gangs in before.items())
        return bool(plan), sum(values[index] for index in plan if index in before), sum(values.values()), unmoved

    best = max(quick, schedule_of(setting, result), key=merit)
    return best, merit(best)[1] == result.objective.bound


def _distance(problem: Problem, schedule: Schedule, index: int, other: int) -> int:
    """From the reservation's window to the other's gangs, or if it is rejected to its window. 0 is in the way."""
    plan, own, neighbour = problem.plan, problem.reservations[index], problem.reservations[other]
    reach = plan.policy.reach if own.user == neighbour.user else 0
    start, end = own.arrival - reach, own.deadline + reach
    spans = [gang_box(plan, neighbour, gang)[:2] for gang in schedule.get(other, ())]
    spans = spans or [(neighbour.arrival, neighbour.deadline)]
    period = gcd(own.period, neighbour.period)
    if any(overlap(span, (start, end), period) for span in spans):
        return 0
    return 1 + min(gap % (period or FOREVER) for first, last in spans for gap in (first - end, start - last))
