"""Leaving promises where they were made, whatever time the engines get, and what YARN would do with them."""

from optplan.agents.refusal import RefusalError
from optplan.agents.replanner import evicted
from optplan.core.changes import Losses
from optplan.core.objective import reservation_values
from optplan.core.problem import Placement, Problem, Schedule
from optplan.portfolio.ledger import LEADING, Ledger
from optplan.portfolio.occupancy import Occupancy

SOURCE = "promises"


class Promises:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.homes: dict[int, Placement] = {job.index: job.home for job in ledger.instance.jobs if job.home}
        self._settled: object = None

    def offer_first_plan(self) -> None:
        """All of them if they still make a valid plan, or else as many as fit."""
        if self.homes and not self._ledger.offer(dict(self.homes), SOURCE, is_guess=True):
            self.bring_home()

    def bring_home(self) -> None:
        """Return moved and dropped promises to their placements, until no other fits there."""
        ledger = self._ledger
        if ledger.schedule is self._settled:
            return
        values, reservations = ledger.aims[LEADING].score.at_home, ledger.problem.reservations
        # By the order of the aims, a promise of no value is not worth a move.
        schedule = {
            index: gangs
            for index, gangs in ledger.schedule.items()
            if values[index] or index in ledger.required or not reservations[index].placement
        }
        if away := [index for index, home in self.homes.items() if schedule.get(index) != home]:
            schedule = self._with_returns(schedule, away)
        ledger.offer(schedule, SOURCE)
        self._settled = ledger.schedule

    def _with_returns(self, schedule: Schedule, away: list[int]) -> Schedule:
        ledger = self._ledger
        occupancy, values = Occupancy(ledger.problem, schedule), ledger.aims[LEADING].score.at_home
        dropped = [index for index in away if index not in schedule]
        dropped.sort(key=lambda index: (index not in ledger.required, -values[index]))
        moved = [index for index in away if index in schedule]
        moved.sort(key=lambda index: self.homes[index][0].start)
        while True:
            dropped = [index for index in dropped if not occupancy.put_if_fits(index, self.homes[index])]
            stuck = [index for index in moved if not self._returns(occupancy, index)]
            if len(stuck) == len(moved):
                return occupancy.schedule
            # One return makes room for the next, along time or against it, so the sweeps alternate.
            moved = stuck[::-1]

    def _returns(self, occupancy: Occupancy, index: int) -> bool:
        if occupancy.is_blocked(index, self.homes[index]):
            return False
        elsewhere = occupancy.lift(index)
        if occupancy.put_if_fits(index, self.homes[index]):
            return True
        occupancy.put(index, elsewhere)
        return False


def yarn_losses(problem: Problem, objective: str, resource: str | None) -> Losses | None:
    """None if YARN's replanner would delete nothing, or if series recur too often to work it out."""
    try:
        deleted = sorted(evicted(problem))
    except RefusalError:
        return None
    if not deleted:
        return None
    everyone, values = problem.reservations, reservation_values(problem, objective, resource)
    promised = sum(value for each, value in zip(everyone, values, strict=True) if each.placement)
    lost = sum(values[index] for index in deleted)
    return Losses(tuple(everyone[index].id for index in deleted), lost, promised - lost)
