"""The figures by which plans of one problem are compared."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from optplan.analysis.trials import schedule_of
from optplan.analysis.utilisation import covering, shares_held
from optplan.core.objective import reservation_values, work_resource
from optplan.core.problem import Allocation, Interpreter, Problem, Schedule
from optplan.core.result import Result
from optplan.core.skyline import FOREVER, Box, free_capacity, gang_box
from optplan.grid.instance import Instance, Job
from optplan.grid.periods import with_occurrences
from optplan.grid.profiles import Profile


@dataclass(frozen=True, slots=True)
class Measures:
    """Work, utilisation and peak are in one resource. The free capacity is what fixed load leaves, from `now` on."""

    accepted: int
    value: int
    work: int  # as the objective `work` counts it
    utilisation: float  # the share of the free capacity that is held, from the first arrival to the last deadline
    peak: float  # the largest share of the free capacity that is held at any instant
    mean_wait: float | None  # milliseconds from arrival to first start; None if nothing is accepted
    fairness: float | None  # Jain's index of the share of their work that users get; None if nobody gets any


def measure(problem: Problem, result: Result, resource: str | None = None) -> Measures:
    """Of a valid plan, or of a result that accepts nothing. The resource is by default the plan's first."""
    plan, reservations, schedule = problem.plan, problem.reservations, schedule_of(problem, result)
    resource = work_resource(plan, resource)
    if not schedule:
        return Measures(0, 0, 0, 0.0, 0.0, None, None)
    works = reservation_values(problem, "work", resource)
    boxes = {index: [gang_box(plan, reservations[index], gang) for gang in gangs] for index, gangs in schedule.items()}
    column = list(plan.capacity).index(resource)
    parts = [
        (Allocation(start, end, {resource: amounts[column]}), reservations[index].period)
        for index, held in boxes.items()
        for start, end, amounts in held
    ]
    # The same time for every plan, so that a plan gains nothing by being short.
    span = covering(plan, [(each.arrival, each.deadline, each.period) for each in reservations])
    waits = [min(gang.start for gang in gangs) - reservations[index].arrival for index, gangs in schedule.items()]
    return Measures(
        accepted=len(schedule),
        value=sum(reservations[index].value for index in schedule),
        work=sum(works[index] for index in schedule),
        utilisation=shares_held(problem, parts, *span).get(resource, 0.0),
        peak=_peak(problem, boxes, column),
        mean_wait=sum(waits) / len(waits),
        fairness=_fairness(problem, schedule, works),
    )


def _peak(problem: Problem, boxes: dict[int, list[Box]], column: int) -> float:
    plan, free = problem.plan, free_capacity(problem)
    now = -FOREVER if plan.now is None else plan.now
    # As jobs that have wholly started, the plan's series are given every occurrence that is worth a look.
    jobs = tuple(
        Job(
            index,
            Interpreter.ALL,
            release=0,
            deadline=0,
            tasks=(),
            started=(),
            started_boxes=tuple(held),
            latest_start=None,
            home=None,
            shifts=(0,),
            period=problem.reservations[index].period,
            user=None,
        )
        for index, held in boxes.items()
    )
    rises: dict[int, int] = defaultdict(int, dict.fromkeys(free.times, 0))
    for job in with_occurrences(Instance(tuple(plan.capacity), 0, plan.step, now, free, None, jobs)).jobs:
        for start, end, amounts in job.started_boxes:
            for shift in job.shifts:
                rises[start + shift] += amounts[column]
                rises[end + shift] -= amounts[column]
    runs = Profile.of(rises).runs(now, FOREVER)
    return max((level / free.at(start)[column] for start, _, level in runs if level), default=0.0)


def _fairness(problem: Problem, schedule: Schedule, works: list[int]) -> float | None:
    asked, given = Counter[str | None](), Counter[str | None]()
    for index, (reservation, work) in enumerate(zip(problem.reservations, works, strict=True)):
        asked[reservation.user] += work
        given[reservation.user] += work * (index in schedule)
    shares = [given[user] / work for user, work in asked.items() if work]
    return min(sum(shares) ** 2 / (len(shares) * sum(share**2 for share in shares)), 1.0) if any(shares) else None
