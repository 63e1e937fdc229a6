"""Leaving promises where they were made, whatever time the engines get."""

from optplan.core.problem import Placement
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
        away = [index for index, home in self.homes.items() if ledger.schedule.get(index) != home]
        if not away or ledger.schedule is self._settled:
            return
        occupancy = Occupancy(ledger.problem, ledger.schedule)
        values = ledger.aims[LEADING].score.at_home
        dropped = [index for index in away if index not in ledger.schedule]
        dropped.sort(key=lambda index: (index not in ledger.required, -values[index]))
        moved = [index for index in away if index in ledger.schedule]
        moved.sort(key=lambda index: self.homes[index][0].start)
        while True:
            dropped = [index for index in dropped if not occupancy.put_if_fits(index, self.homes[index])]
            stuck = [index for index in moved if not self._returns(occupancy, index)]
            if len(stuck) == len(moved):
                break
            # One return makes room for the next, along time or against it, so the sweeps alternate.
            moved = stuck[::-1]
        ledger.offer(occupancy.schedule, SOURCE)
        self._settled = ledger.schedule

    def _returns(self, occupancy: Occupancy, index: int) -> bool:
        elsewhere = occupancy.lift(index)
        if occupancy.put_if_fits(index, self.homes[index]):
            return True
        occupancy.put(index, elsewhere)
        return False
