"""Shifting the reservations of a plan toward one end of time.

Everything here speaks of finishing early. To start late, time is mirrored: `sign` is -1, and instants are negated.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

from optplan.agents.steps import amended, minus
from optplan.core.problem import Gang, Interpreter, Placement
from optplan.core.skyline import FOREVER, Box, Skyline
from optplan.grid.instance import Job, Task
from optplan.grid.shapes import is_valid_placement, merged
from optplan.portfolio.occupancy import Occupancy

# A gap or an average quota may refuse the earliest fit. This many later ones are then tried.
_ATTEMPTS = 12
# Up to this many jobs, pairs are also tried in each other's place.
_FEW_JOBS = 30


class Shifter:
    def __init__(self, occupancy: Occupancy, sign: int) -> None:
        self._occupancy, self._sign, self._plan = occupancy, sign, occupancy.problem.plan

    def settle(self, jobs: Sequence[Job], should_stop: Callable[[], bool]) -> None:
        """Shift these accepted jobs until none can finish earlier. None ends after the last one did."""
        schedule, improved = self._occupancy.schedule, True
        while improved:
            improved = False
            ordered = sorted(jobs, key=lambda job: min(self._spans(job, schedule[job.index])))
            for job in ordered:
                if should_stop():
                    return
                improved |= self._advance(job)
            if not improved and len(jobs) <= _FEW_JOBS:
                last = max((self._lateness(job, schedule[job.index])[0] for job in jobs), default=0)
                improved = sum(self._swap(*pair, last) for pair in permutations(ordered, 2) if not should_stop()) > 0

    def _advance(self, job: Job) -> bool:
        old = self._occupancy.lift(job.index)
        if self._put_earliest(job, self._lateness(job, old)):
            return True
        self._occupancy.put(job.index, old)
        return False

    def _swap(self, first: Job, second: Job, last: int) -> bool:
        """Let `first` choose before `second`, if the sum of their ends is then less."""
        occupancy, schedule = self._occupancy, self._occupancy.schedule
        ends = [self._lateness(job, schedule[job.index])[0] for job in (first, second)]
        if ends[1] <= self._window(first)[0]:
            return False
        old = {job.index: occupancy.lift(job.index) for job in (first, second)}
        if self._put_earliest(first, (ends[0], -FOREVER)):
            gain = ends[0] - self._lateness(first, schedule[first.index])[0]
            if self._put_earliest(second, (min(ends[1] + gain, last + 1), -FOREVER)):
                return True
            occupancy.lift(first.index)
        for index, placement in old.items():
            occupancy.put(index, placement)
        return False

    def _put_earliest(self, job: Job, to_beat: tuple[int, int]) -> bool:
        reservation = self._occupancy.problem.reservations[job.index]
        return any(
            is_valid_placement(self._plan, reservation, placement) and self._occupancy.put_if_fits(job.index, placement)
            for placement in self._candidates(job, to_beat)
        )

    def _candidates(self, job: Job, to_beat: tuple[int, int]) -> Iterator[Placement]:
        """Placements that fit the room and are less late than `to_beat`, from the earliest on."""
        room, (release, deadline) = self._occupancy.room(job), self._window(job)
        if self._sign < 0:
            room = Skyline((-FOREVER, *(-time for time in room.times[:0:-1])), room.levels[::-1])
        deadline = min(deadline, to_beat[0])
        choices = [(task,) for task in job.tasks] if job.interpreter is Interpreter.ANY else [job.tasks[:: self._sign]]
        stride = max((deadline - release) // _ATTEMPTS, 1)
        while fits := [placement for tasks in choices if (placement := self._fit(job, tasks, room, release, deadline))]:
            for lateness, placement in sorted((self._lateness(job, placement), placement) for placement in fits):
                if lateness < to_beat:
                    yield placement
            release = min(min(self._spans(job, placement))[0] for placement in fits) + stride

    def _fit(self, job: Job, tasks: Sequence[Task], room: Skyline, release: int, deadline: int) -> Placement | None:
        gangs = list(job.started)
        for task in tasks:
            starts = _earliest_starts(task, room, release, deadline, self._plan.round_up)
            if starts is None:
                return None
            gangs += [Gang(task.stage, at if self._sign > 0 else -at - task.duration, count) for at, count in starts]
            if job.interpreter.ordered:
                release = starts[-1][0] + task.duration
            elif task is not tasks[-1]:
                boxes = (Box(at, at + task.duration, tuple(n * each for each in task.demand)) for at, n in starts)
                room = amended(room, Skyline.of(boxes, len(task.demand)), minus)
        return merged(gangs)

    def _window(self, job: Job) -> tuple[int, int]:
        return (job.release, job.deadline) if self._sign > 0 else (-job.deadline, -job.release)

    def _spans(self, job: Job, placement: Placement) -> list[tuple[int, int, int]]:
        """Start, end and count of the gangs that have not started."""
        durations = {task.stage: task.duration for task in job.tasks}
        spans = [(g.start, g.start + durations[g.stage], g.count) for g in placement if g not in job.started]
        return spans if self._sign > 0 else [(-end, -start, count) for start, end, count in spans]

    def _lateness(self, job: Job, placement: Placement) -> tuple[int, int]:
        """The last end, and then how long all the gangs take to end."""
        spans, release = self._spans(job, placement), self._window(job)[0]
        return max(end for _, end, _ in spans), sum((end - release) * count for _, end, count in spans)


def _earliest_starts(
    task: Task, room: Skyline, release: int, deadline: int, round_up: Callable[[int], int]
) -> list[tuple[int, int]] | None:
    """When the task's gangs start, and how many at a time, if each starts as soon as it fits."""
    needs = [(resource, amount) for resource, amount in enumerate(task.demand) if amount]
    times = [*room.times, FOREVER]
    spare = [
        min([level[resource] // amount for resource, amount in needs], default=task.gangs) for level in room.levels
    ]
    starts, left, start = [], task.gangs, round_up(release)
    while left:
        end = start + task.duration
        if end > deadline:
            return None
        first, last = bisect_right(times, start) - 1, bisect_left(times, end)
        if (count := min(left, *spare[first:last])) > 0:
            if times[last] > end:
                times.insert(last, end)
                spare.insert(last, spare[last - 1])
            spare[first:last] = [each - count for each in spare[first:last]]
            starts.append((start, count))
            left -= count
        else:
            start = round_up(times[max(run for run in range(first, last) if spare[run] <= 0) + 1])
    return starts
