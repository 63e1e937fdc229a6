"""What each round of the search does, and for how long."""

from dataclasses import dataclass

from optplan.core.budget import Budget

# For one job on one core. They define the unit of work; a run on the clock corrects them by what it measures.
_SECONDS_PER_SWEEP, _SECONDS_PER_MOVE, _SECONDS_TO_SET_UP = 2e-6, 1e-5, 1e-5
_FIRST_SWEEPS, _FEWEST_SWEEPS, _MOST_SWEEPS = 60, 12, 20_000
_POLISH = 0.015  # moves after each sweep
_LONGEST_ROUND = 0.15  # of the budget
_LEAST_ANNEALING, _MOST_ANNEALING = 1 / 32, 4.0  # its time, over negotiation's


@dataclass(frozen=True, slots=True)
class Recipe:
    """So many sweeps of negotiation, if any, and then so many moves of ruin and recreate for each job."""

    sweeps: int
    moves: float
    heat: float = 0.02
    charge: float = 0.4

    @property
    def seconds_per_job(self) -> float:
        return self.sweeps * _SECONDS_PER_SWEEP + self.moves * _SECONDS_PER_MOVE + _SECONDS_TO_SET_UP


FILL = Recipe(0, 0.0)


class Pace:
    """Negotiation and annealing take turns. Rounds grow, and annealing's grow or shrink with its share of the gains."""

    def __init__(self, budget: Budget, jobs: int) -> None:
        self._budget, self._jobs = budget, jobs
        self._negotiating = True
        self._seconds = _FIRST_SWEEPS * _SECONDS_PER_SWEEP * jobs / 2
        self._annealing_share = 1 / 8
        self._slowness = {True: 1.0, False: 1.0}
        self._negotiation_rate = 0.0

    def next_seconds(self) -> float:
        longest = _LONGEST_ROUND * self._budget.limit
        seconds = min(self._seconds * (1 if self._negotiating else self._annealing_share), longest)
        return min(seconds, 0.9 * self._budget.left())

    def recipe(self, core_seconds: float) -> Recipe:
        per_job = core_seconds / self._jobs
        sweeps = int(per_job / self._slowness[True] / (_SECONDS_PER_SWEEP + _POLISH * _SECONDS_PER_MOVE))
        if self._negotiating and sweeps >= _FEWEST_SWEEPS:
            return Recipe(min(sweeps, _MOST_SWEEPS), _POLISH * min(sweeps, _MOST_SWEEPS))
        moves = max(per_job / self._slowness[False] / _SECONDS_PER_MOVE, 0.1)
        # Heat pays only in a round that is long enough to cool again.
        return Recipe(0, moves, 0.1, 0.8) if moves > 100 else Recipe(0, moves)

    def record(self, recipe: Recipe, core_seconds: float, gain: int) -> None:
        self._slowness[recipe.sweeps > 0] = max(core_seconds / (recipe.seconds_per_job * self._jobs), 0.05)
        rate = gain / max(core_seconds, 1e-9)
        if self._negotiating:
            self._negotiation_rate = rate
        else:
            factor = 2 if rate > self._negotiation_rate else 0.5 if rate < self._negotiation_rate else 1
            self._annealing_share = min(max(self._annealing_share * factor, _LEAST_ANNEALING), _MOST_ANNEALING)
            most = _MOST_SWEEPS * _SECONDS_PER_SWEEP * self._jobs * self._slowness[True]
            self._seconds = min(3 * self._seconds, most, _LONGEST_ROUND * self._budget.limit)
        self._negotiating = not self._negotiating
