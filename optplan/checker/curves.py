"""An amount of one resource over time: load that happens once, and load that repeats for ever."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from math import lcm

from optplan.core.errors import InputError

MAX_BLOCKS_PER_CYCLE = 10_000_000

# Start, end and amount.
Block = tuple[int, int, int]


class Curve:
    """The sum of some blocks. It changes only at `times`, and is 0 before the first."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.changes: dict[int, int] = {}
        changes = self.changes
        for start, end, amount in blocks:
            changes[start] = changes.get(start, 0) + amount
            changes[end] = changes.get(end, 0) - amount
        self.times = sorted(changes)
        self.levels = [0, *accumulate(map(changes.__getitem__, self.times))]  # levels[i] ends at times[i]

    def at(self, time: int) -> int:
        return self.levels[bisect_right(self.times, time)]

    def area_before(self, time: int) -> int:
        passed = bisect_right(self.times, time)
        return self._areas[passed - 1] + self.levels[passed] * (time - self.times[passed - 1]) if passed else 0

    @cached_property
    def _areas(self) -> list[int]:
        pieces = zip(pairwise(self.times), self.levels[1:], strict=False)
        return [0, *accumulate((end - start) * level for (start, end), level in pieces)]


class Cycle:
    """The sum of some blocks that each repeat with their period. Only one common cycle, from 0, is ever stored."""

    def __init__(self, series: Sequence[tuple[Block, int]]) -> None:
        self.length = lcm(*{period for _, period in series})
        if sum(self.length // period for _, period in series) > MAX_BLOCKS_PER_CYCLE:
            raise InputError(
                f"the periodic gangs run more than {MAX_BLOCKS_PER_CYCLE} times before their pattern repeats, "
                "which is too many to check"
            )
        self._curve = Curve(block for first, period in series for block in self._one_cycle(first, period))
        self._area = self._curve.area_before(self.length)
        self.turns = [time for time in self._curve.times if time < self.length]
        self.peak = max(self._curve.levels)

    def _one_cycle(self, block: Block, period: int) -> Iterator[Block]:
        start, end, amount = block
        whole_periods, rest = divmod(end - start, period)
        yield 0, self.length, amount * whole_periods
        for begin in range(start % period - period, self.length, period):
            if begin + rest > 0:
                yield max(begin, 0), min(begin + rest, self.length), amount

    def at(self, time: int) -> int:
        return self._curve.at(time % self.length)

    def area_before(self, time: int) -> int:
        """Counted from time 0, so only differences have a meaning."""
        cycles, rest = divmod(time, self.length)
        return cycles * self._area + self._curve.area_before(rest)

    def first_above(self, level: int, start: int, end: int) -> int | None:
        """The first instant of `[start, end)` at which the sum is above `level`."""
        instants = (start, *recurring(self.turns, self.length, start, min(end, start + self.length)))
        return next((time for time in instants if self.at(time) > level), None)


def recurring(phases: list[int], length: int, start: int, end: int) -> Iterator[int]:
    """In order, the instants of `[start, end)` that leave one of the sorted `phases` when divided by `length`."""
    for origin in range(start - start % length, end, length):
        for phase in phases[bisect_left(phases, start - origin) : bisect_left(phases, end - origin)]:
            yield origin + phase
