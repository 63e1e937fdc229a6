"""What is still to decide in a problem. Times are the problem's milliseconds; amounts follow `Instance.resources`."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

from optplan.core.problem import Gang, Interpreter, Placement
from optplan.core.skyline import Box, Skyline, Vector


@dataclass(frozen=True, slots=True)
class Task:
    """The gangs of one stage that have not started."""

    stage: int
    demand: Vector  # of one gang
    duration: int  # rounded up to the step
    gangs: int
    width: int  # no valid plan runs more of these gangs at once; from 1 to `gangs`
    promised_starts: tuple[int, ...]  # off the grid, and allowed because the reservation's placement has them

    @property
    def least_length(self) -> int:
        """From the first start to the last end."""
        return -(-self.gangs // self.width) * self.duration


@dataclass(frozen=True, slots=True)
class Job:
    """A reservation that may fit.

    Accepting it holds its `started` gangs and places its `tasks` in `[release, deadline)`: one of them for `R_ANY`,
    otherwise all. There are no tasks if it is pinned or has wholly started. Order between started gangs and tasks is
    already part of `release`.
    """

    index: int  # the reservation's position in the problem
    interpreter: Interpreter
    release: int
    deadline: int
    tasks: tuple[Task, ...]
    started: Placement
    started_boxes: tuple[Box, ...]  # what each entry of `started` holds
    latest_start: int | None  # a NO_GAP job that has started must go on by this time
    home: Placement | None  # the promised placement, sorted and merged, if it obeys the reservation's own rules
    shifts: Sequence[int]  # the load counts once at each of these offsets: (0,) unless the job is periodic
    period: int
    user: int | None  # into `Quotas.fixed`, if the instance has quotas

    def boxes(self, placement: Iterable[Gang]) -> list[Box]:
        """What a whole placement of this job holds, before shifting."""
        tasks = {task.stage: task for task in self.tasks}
        started = set(self.started)
        boxes = list(self.started_boxes)
        for gang in placement:
            if gang not in started:
                task = tasks[gang.stage]
                amounts = tuple(amount * gang.count for amount in task.demand)
                boxes.append(Box(gang.start, gang.start + task.duration, amounts))
        return boxes


@dataclass(frozen=True, slots=True)
class Quotas:
    """Limits on each user's fixed plus accepted load. Where the fixed load alone is over, nothing may be added."""

    peak: Vector  # at each instant from `now` on
    budget: Vector | None  # amount times milliseconds in each window that ends after `now`; None if it cannot bind
    window: int
    users: tuple[str | None, ...]
    fixed: tuple[Skyline, ...]  # by user


@dataclass(frozen=True, slots=True)
class Instance:
    """Jobs that share `free` capacity from `now` on.

    Gangs start at `origin` plus a multiple of `stride`, or at their task's `promised_starts`. The stride is a multiple
    of the plan's step, and wider only where that provably loses no plan's value. The jobs' shifts cover every distinct
    situation, so limits that hold for those occurrences hold for all time.
    """

    resources: tuple[str, ...]
    origin: int
    stride: int
    now: int  # -FOREVER if nothing is past
    free: Skyline  # negative where the fixed load alone is over capacity
    quotas: Quotas | None
    jobs: tuple[Job, ...]

    def only(self, indices: Container[int]) -> "Instance":
        return replace(self, jobs=tuple(job for job in self.jobs if job.index in indices))

    def round_up(self, time: int) -> int:
        return time + (self.origin - time) % self.stride

    def round_down(self, time: int) -> int:
        return time - (time - self.origin) % self.stride
