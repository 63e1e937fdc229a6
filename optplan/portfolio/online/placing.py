"""Whether one job fits while nobody moves: quick tests first, and a solver where they leave it open."""

from collections.abc import Iterator
from dataclasses import replace

from optplan.core.problem import Interpreter, Placement
from optplan.grid.fitting import RULED_OUT, UNDECIDED, Fit, Limit, fit
from optplan.grid.instance import Instance, Job
from optplan.grid.room import PATIENT_TRIES, Room
from optplan.portfolio.online.exactly import Solver
from optplan.portfolio.online.extremes import Extremes, fit_late
from optplan.portfolio.online.pace import Pace


class Placer:
    def __init__(self, instance: Instance, step: int, pace: Pace, solver: Solver) -> None:
        self._instance, self._step, self._pace, self._solver = instance, step, pace, solver

    def fit(self, job: Job, room: Room) -> Fit:
        if (found := self.quick_fit(job, room)) != UNDECIDED:
            return found
        with self._pace.effort() as effort:
            answer = self._solver.place_all(room.left_for([job]), effort)
        return Fit(answer.schedule[job.index] if answer.schedule else None, answer.ruled_out)

    def quick_fit(self, job: Job, room: Room) -> Fit:
        found = room.fit(job)
        if found != UNDECIDED or job.started:
            return found
        limits, averages = room.limits(job), room.averages(job)
        choices = [job]
        if job.interpreter is Interpreter.ANY:
            choices = [replace(job, tasks=(task,)) for task in job.tasks]
        choices = [choice for choice in choices if not self._is_hopeless(choice, room, limits)]
        for choice in choices:
            for placement in self._attempts(choice, limits):
                if placement and not any(average.excess(job, placement) for average in averages):
                    return Fit(placement)
        return UNDECIDED if choices else RULED_OUT

    def _is_hopeless(self, job: Job, room: Room, limits: list[Limit]) -> bool:
        parts = [job] if job.interpreter.ordered else [replace(job, tasks=(task,)) for task in job.tasks]
        early = [fit(part, limits, self._step, PATIENT_TRIES) for part in parts]
        late = [fit_late(part, limits, self._step) for part in parts]
        if not all(found.placement for found in early + late):
            return RULED_OUT in early + late
        extremes = Extremes(job, *(sum((found.placement or () for found in side), ()) for side in (early, late)))
        if len(parts) > 1 and any(map(extremes.overfill, limits)):
            return True
        return extremes.exceed_average(self._instance, room.user_load(job))

    def _attempts(self, job: Job, limits: list[Limit]) -> Iterator[Placement | None]:
        yield fit(job, limits, self._step, PATIENT_TRIES).placement
        yield fit_late(job, limits, self._step).placement
