"""When the prices are lowered: roughly before the search, and finely beside it."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from optplan.core.budget import Budget
from optplan.core.result import Prices
from optplan.grid.goal import Goal, Score
from optplan.search.packing import Layout, Packed
from optplan.search.prices.descent import PriceBound

# For each descent: the share of the budget, the fewest and most strides, and the first and last step.
_ROUGH = (0.04, 4, 12, 0.3, 0.005)
_FINE = (0.25, 0, 250, 0.1, 0.0005)


class Pricing:
    def __init__(self, packed: Packed, goal: Goal, plan: Layout, budget: Budget, is_over: Callable[[], bool]) -> None:
        self._budget, self._is_over = budget, is_over
        guiding_goal = _guiding_goal(packed, goal, plan)
        self._guiding = PriceBound(packed, guiding_goal)
        # Prices know nothing of homes, so they could not bound a score that counts them below its ceiling.
        is_flat = goal.score.at_home == goal.score.away
        self._bounding = self._guiding if guiding_goal == goal else PriceBound(packed, goal) if is_flat else None
        self.guide = self._guiding.guide()
        self.bound = self._bounding.bound if self._bounding else None
        self._fine = list(self._strides(self._bounding, *_FINE)) if self._bounding else []

    @property
    def wants_more(self) -> bool:
        return bool(self._fine)

    def settle_roughly(self) -> None:
        for stride in self._strides(self._guiding, *_ROUGH):
            if not self._is_over():
                self._budget.charge(self._take(self._guiding, stride))
        self.update_guide()

    def refine(self, seconds: float) -> float:
        """Go on with the fine descent for about this long. Returns the work done."""
        work, turn = 0.0, Budget(seconds, repeatable=False)
        while self._fine and self._bounding and not self._is_over():
            work += self._take(self._bounding, self._fine.pop(0))
            if work >= seconds if self._budget.repeatable else not turn.left():
                break
        return work

    def update_guide(self) -> None:
        self.guide = self._guiding.guide()

    def certificate(self) -> tuple[Prices, ...]:
        return self._bounding.certificate() if self._bounding else ()

    def _take(self, prices: PriceBound, stride: tuple[float, float, float]) -> float:
        prices.stride(*stride)
        self.bound = self._bounding.bound if self._bounding else None
        return prices.seconds_per_stride

    def _strides(
        self, prices: PriceBound, share: float, fewest: int, most: int, first: float, last: float
    ) -> Iterator[tuple[float, float, float]]:
        count = min(max(int(share * self._budget.limit / prices.seconds_per_stride), fewest), most)
        for done, (start, end) in enumerate(pairwise(np.geomspace(first, last, count + 1).tolist())):
            # The mean looks back over about a tenth of the rounds so far.
            yield start, end, min(1.0, 0.6 / (done + 0.5))


def _guiding_goal(packed: Packed, goal: Goal, plan: Layout) -> Goal:
    """Prices cannot see floors, so to guide the search they take the jobs that hold a floor up as required."""
    accepted = packed.arrays.jobs["index"][plan.sizes > 0].tolist()
    holding = {index for floor in goal.floors for index in accepted if floor.score.at_home[index] > 0}
    is_flat = goal.score.at_home == goal.score.away
    return Goal(goal.score if is_flat else Score.flat([1] * len(goal.score.away)), goal.required | holding)
