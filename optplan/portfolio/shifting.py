"""Shifting the reservations of a plan toward one end of time.

Everything here speaks of finishing early. To start late, time is mirrored: `sign` is -1, and instants are negated.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from optplan.core.problem import Interpreter, Placement
from optplan.core.skyline import FOREVER
from optplan.grid.fitting import Limit, fit
from optplan.grid.instance import Job
from optplan.grid.profiles import Profile
from optplan.grid.shapes import is_valid_placement, merged
from optplan.portfolio.occupancy import Occupancy

# An average quota, or gangs that have started, may refuse the earliest fit. This many later ones are then tried.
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
        limits, (release, deadline) = self._limits(job), self._window(job)
        deadline = min(deadline, to_beat[0])
        tasks = tuple(replace(task, promised_starts=()) for task in job.tasks[:: self._sign])
        choices = [(task,) for task in tasks] if job.interpreter is Interpreter.ANY else [tasks]
        rest = replace(job, deadline=deadline, started=(), started_boxes=(), latest_start=None)
        stride = max((deadline - release) // _ATTEMPTS, 1)
        while True:
            fits = (fit(replace(rest, release=release, tasks=each), limits, self._plan.step) for each in choices)
            if not (placements := [self._whole(job, found.placement) for found in fits if found.placement]):
                return
            for lateness, placement in sorted((self._lateness(job, each), each) for each in placements):
                if lateness < to_beat:
                    yield placement
            release = min(min(self._spans(job, placement))[0] for placement in placements) + stride

    def _limits(self, job: Job) -> list[Limit]:
        room = self._occupancy.room(job)
        times = list(room.times) if self._sign > 0 else [-FOREVER, *(-time for time in room.times[:0:-1])]
        columns = enumerate(zip(*room.levels[:: self._sign], strict=True))
        return [Limit("capacity", resource, Profile(times.copy(), list(levels))) for resource, levels in columns]

    def _whole(self, job: Job, gangs: Placement) -> Placement:
        """Back in real time, and with the gangs that have started."""
        if self._sign < 0:
            durations = {task.stage: task.duration for task in job.tasks}
            gangs = tuple(replace(gang, start=-gang.start - durations[gang.stage]) for gang in gangs)
        return merged((*job.started, *gangs))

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
