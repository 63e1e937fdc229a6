"""Whether one job fits into what is left, without a solver.

Starting each gang of a stage as early as it can ends the stage as early as possible, since its gangs are alike. So the
answer is exact for one stage, for alternatives and for ordered stages. Stages that overlap, or that may leave no gap,
can stay undecided.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from optplan.core.problem import Gang, Interpreter, Placement
from optplan.grid.instance import Job, Task
from optplan.grid.profiles import Profile
from optplan.grid.shapes import merged


class Limit(NamedTuple):
    """What is left of one resource, in the cluster or in a user's instantaneous quota."""

    kind: Literal["capacity", "instantaneous"]
    resource: int
    left: Profile


class Fit(NamedTuple):
    """A placement, or else whether it is proven that there is none."""

    placement: Placement | None
    ruled_out: bool = False


RULED_OUT, UNDECIDED = Fit(None, True), Fit(None)


def fit(job: Job, limits: Sequence[Limit], step: int, tries: int = 12) -> Fit:
    """`tries` is how many starts are tried for stages that may leave no gap."""
    if job.started:
        limits = _copies(limits)
        for start, end, amounts in job.started_boxes:
            for _, resource, left in limits:
                if amounts[resource] and left.least(start, end) < amounts[resource]:
                    return RULED_OUT
                left.take(start, end, amounts[resource])
    if not job.tasks:
        return Fit(job.started)
    if job.interpreter is Interpreter.ANY:
        found = _one_of(job, limits, step)
    elif job.interpreter is Interpreter.ALL:
        found = _side_by_side(job, limits, step)
    else:
        found = _in_order(job, limits, step, tries)
    return found if found.placement is None else Fit(merged((*job.started, *found.placement)))


def least_area(job: Job, resource: int) -> int:
    """Amount times milliseconds that the gangs still to start hold, however they are placed."""
    areas = [task.demand[resource] * task.duration * task.gangs for task in job.tasks]
    return min(areas, default=0) if job.interpreter is Interpreter.ANY else sum(areas)


def is_overfull(job: Job, limit: Limit) -> bool:
    return least_area(job, limit.resource) > limit.left.area(job.release, job.deadline)


def _copies(limits: Sequence[Limit]) -> list[Limit]:
    return [Limit(kind, resource, left.copy()) for kind, resource, left in limits]


def _one_of(job: Job, limits: Sequence[Limit], step: int) -> Fit:
    for task in job.tasks:
        if gangs := _earliest(task, job.release, job.deadline, _copies(limits), step):
            return Fit(gangs)
    return RULED_OUT


def _side_by_side(job: Job, limits: Sequence[Limit], step: int) -> Fit:
    if len(job.tasks) > 1 and any(is_overfull(job, limit) for limit in limits):
        return RULED_OUT
    shared, placed = _copies(limits), list[Gang]()
    tasks = sorted(job.tasks, key=lambda task: -task.duration)
    for turn, task in enumerate(tasks):
        if not (gangs := _earliest(task, job.release, job.deadline, shared, step)):
            each_fits = all(_earliest(rest, job.release, job.deadline, _copies(limits), step) for rest in tasks[turn:])
            return UNDECIDED if turn and each_fits else RULED_OUT
        placed += gangs
    return Fit(tuple(placed))


def _in_order(job: Job, limits: Sequence[Limit], step: int, tries: int) -> Fit:
    release, is_rigid = job.release, all(task.gangs == 1 for task in job.tasks)
    for _ in range(tries):
        gangs, idle = _chain(job, release, _copies(limits), step)
        if not gangs or (job.latest_start is not None and gangs[0].start > job.latest_start):
            # Only a chain of single gangs has to start later by all the time that it stood idle.
            return RULED_OUT if is_rigid or release == job.release else UNDECIDED
        if not idle or job.interpreter is Interpreter.ORDER:
            return Fit(gangs)
        release = gangs[0].start + idle
    return UNDECIDED


def _chain(job: Job, release: int, limits: list[Limit], step: int) -> tuple[Placement, int]:
    """Each stage as early as it can, and how long nothing runs between them. No gangs if they end too late."""
    placed, idle = list[Gang](), 0
    to_come = sum([task.least_length for task in job.tasks])
    for task in job.tasks:
        to_come -= task.least_length
        if not (gangs := _earliest(task, release, job.deadline - to_come, limits, step)):
            return (), 0
        for gang in gangs:
            idle += max(gang.start - release, 0) if placed else 0
            release = gang.start + task.duration
            placed.append(gang)
    return tuple(placed), idle


def _earliest(task: Task, start: int, deadline: int, limits: list[Limit], step: int) -> Placement:
    """The task's gangs, each as early as it can start, drawn from the limits. No gangs if they do not all fit."""
    needs = [(left, amount) for _, resource, left in limits if (amount := task.demand[resource])]
    length, waiting, promised, placed = task.duration, task.gangs, task.promised_starts, []
    while waiting:
        on_grid = start + -start % step
        start = min([on_grid, *[time for time in promised if time >= start]]) if promised else on_grid
        if start + length > deadline:
            return ()
        possible = start
        for left, amount in needs:
            possible = left.first_room(possible, length, amount)
        if possible == start:
            count = waiting
            for left, amount in needs if waiting > 1 else ():
                count = min(count, left.least(start, start + length) // amount)
            for left, amount in needs:
                left.take(start, start + length, amount * count)
            placed.append(Gang(task.stage, start, count))
            waiting -= count
        start = possible
    return tuple(placed)
