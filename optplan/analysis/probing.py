"""Whether one reservation fits while nobody else moves, and the least change that makes it fit."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from optplan.analysis.trials import Trials
from optplan.checker import check_schedule
from optplan.core.problem import Placement, Problem, Reservation, Schedule
from optplan.core.result import Reason
from optplan.grid.build import build_instance
from optplan.grid.fitting import RULED_OUT, Fit
from optplan.grid.instance import Instance
from optplan.grid.room import Room
from optplan.portfolio.reasons import NO_PLACEMENT, impossibilities


class Least(NamedTuple):
    amount: int
    gangs: Placement
    proven: bool  # one less is ruled out


def room_in(setting: Problem, instance: Instance) -> Room:
    """What the pinned reservations of a setting leave for its first."""
    return Room(setting, instance, _others(setting))


class Prober:
    """Asks about settings, which are problems in which all reservations but the first are pinned."""

    def __init__(self, trials: Trials, seconds: float) -> None:
        """The solver is called only during the next `seconds`, and only where a quick look decides nothing."""
        self._trials, self._until = trials, trials.seconds() + seconds
        self._solved: Placement | None = None

    def fit(self, setting: Problem, *, may_solve: bool = True) -> Fit:
        instance, impossible = build_instance(setting)
        if 0 in impossible:
            return RULED_OUT
        found = room_in(setting, instance).fit(instance.jobs[0])
        if found.placement or found.ruled_out:
            return found
        if self._solved and not check_schedule(setting, _others(setting) | {0: self._solved}):
            return Fit(self._solved)
        trial = self._trials.admit_all(setting, self._until - self._trials.seconds() if may_solve else 0, "cpsat")
        if trial.schedule:
            self._solved = trial.schedule[0]
        return Fit(trial.schedule[0] if trial.schedule else None, trial.ruled_out)

    def impossibility(self, problem: Problem, reservation: Reservation) -> Reason | None:
        """The proof, if one is found, that it does not fit even alone."""
        alone = replace(problem, reservations=(reservation,))
        return impossibilities(alone).get(0) or (NO_PLACEMENT if self.fit(alone).ruled_out else None)

    def least(self, setting: Callable[[int], Problem], first: int, last: int) -> Least | None:
        """The least amount from `first` to `last` whose setting has room. More must never mean less room."""
        rungs = [min(first + 2**power - 1, last) for power in range((last - first).bit_length() + 1)]
        for may_solve in (False, True) if first <= last else ():
            for amount in rungs:
                if gangs := self.fit(setting(amount), may_solve=may_solve).placement:
                    return self.lowered(setting, first, amount, gangs)
        return None

    def lowered(self, setting: Callable[[int], Problem], first: int, amount: int, gangs: Placement) -> Least:
        """Like `least`, from an amount at which these gangs fit."""
        floor = first
        while True:
            low = floor
            while low < amount:
                middle = (low + amount) // 2
                if found := self.fit(setting(middle), may_solve=False).placement:
                    amount, gangs = middle, found
                else:
                    low = middle + 1
            # The quick answer is usually the least, which takes the solver one call to prove.
            below = self.fit(setting(amount - 1)) if amount > first else RULED_OUT
            if not below.placement:
                return Least(amount, gangs, below.ruled_out)
            amount, gangs = amount - 1, below.placement
            middle = (floor + amount) // 2
            if found := self.fit(setting(middle)).placement:
                amount, gangs = middle, found
            else:
                floor = middle + 1


def _others(setting: Problem) -> Schedule:
    return {index: reservation.placement for index, reservation in enumerate(setting.reservations) if index}
