"""Whether one job fits while nobody moves: quick tests first, and a solver where they leave it open."""

from optplan.grid.fitting import UNDECIDED, Fit
from optplan.grid.instance import Instance, Job
from optplan.grid.room import Room
from optplan.portfolio.online.exactly import Solver
from optplan.portfolio.online.pace import Pace
from optplan.portfolio.placing import thorough_fit


class Placer:
    def __init__(self, instance: Instance, step: int, pace: Pace, solver: Solver) -> None:
        self._instance, self._step, self._pace, self._solver = instance, step, pace, solver

    def fit(self, job: Job, room: Room) -> Fit:
        if (found := thorough_fit(self._instance, self._step, job, room)) != UNDECIDED:
            return found
        with self._pace.effort() as effort:
            answer = self._solver.place_all(room.left_for([job]), effort)
        return Fit(answer.schedule[job.index] if answer.schedule else None, answer.ruled_out)
