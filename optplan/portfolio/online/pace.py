"""Sharing one limit among a row of decisions, of which most are quick and a few may take any time."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from optplan.core.budget import Budget

_SECONDS_PER_DECISION = 4e-4
_SAFETY = 1.3


class Pace:
    def __init__(self, budget: Budget, interrupted: Callable[[], bool], decisions: int) -> None:
        self.interrupted = interrupted
        self._budget, self._to_come = budget, decisions
        self._began, self._made, self._given_up, self._spent_on_hard = budget.spent(), 0, 0, 0.0

    def may_decide(self) -> bool:
        """Whether there is time for one more, which is then counted."""
        self._budget.charge(_SECONDS_PER_DECISION)
        self._made, self._to_come = self._made + 1, self._to_come - 1
        return self._budget.left() > 0 and not self.interrupted()

    def give_up(self) -> None:
        """Note a decision that stayed open. The more there are, the less each later one gets."""
        self._given_up += 1

    def spare(self) -> float:
        """What is left once every decision to come has had its quick look."""
        quick = (self._budget.spent() - self._began - self._spent_on_hard) / self._made
        return max(self._budget.left() - _SAFETY * max(quick, _SECONDS_PER_DECISION) * self._to_come, 0)

    @contextmanager
    def effort(self) -> Iterator[Budget]:
        """The share of one hard decision."""
        rivals = max(math.sqrt(1 + self._to_come), 1 + self._to_come * self._given_up / self._made)
        share = self._budget.part(self.spare() / rivals)
        yield share
        self._spent_on_hard += share.spent()
