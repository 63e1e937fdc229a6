"""An amount of one resource over time, made to be cut, searched and drawn on quickly."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from optplan.core.skyline import FOREVER


class Profile:
    """`levels[i]` holds from `times[i]` to the next time. `times[0]` is `-FOREVER`."""

    __slots__ = ("levels", "times")

    def __init__(self, times: list[int], levels: list[int]) -> None:
        self.times, self.levels = times, levels

    @classmethod
    def of(cls, rises: dict[int, int]) -> "Profile":
        """From its change at each time."""
        times = sorted(rises.keys() | {-FOREVER})
        return cls(times, list(accumulate(rises.get(time, 0) for time in times)))

    def copy(self) -> "Profile":
        return Profile(self.times.copy(), self.levels.copy())

    def unlimited_before(self, time: int) -> "Profile":
        if time == -FOREVER:
            return self
        first = bisect_right(self.times, time)
        return Profile([-FOREVER, time, *self.times[first:]], [FOREVER, *self.levels[first - 1 :]])

    def between(self, start: int, end: int) -> "Profile":
        """A copy that is right within `[start, end)` only."""
        first, last = bisect_right(self.times, start), bisect_left(self.times, end)
        return Profile([-FOREVER, *self.times[first:last]], self.levels[first - 1 : max(first, last)])

    def folded(self, start: int, end: int, shifts: Sequence[int]) -> "Profile":
        """Within `[start, end)`, the least level at any of the shifts."""
        runs = {
            (level, left - shift, right - shift)
            for shift in shifts
            for left, right, level in self.runs(start + shift, end + shift)
        }
        times = sorted({start, *(left for _, left, _ in runs)})
        levels = [FOREVER] * len(times)
        for level, left, right in sorted(runs, reverse=True):
            first, last = bisect_left(times, left), bisect_left(times, right)
            levels[first:last] = [level] * (last - first)
        return Profile([-FOREVER, *times[1:]], levels)

    def runs(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """The start, end and level of each piece of `[start, end)`."""
        part = self.between(start, end)
        return zip([start, *part.times[1:]], [*part.times[1:], end], part.levels, strict=True)

    def least(self, start: int, end: int) -> int:
        return min(self.levels[bisect_right(self.times, start) - 1 : bisect_left(self.times, end)])

    def area(self, start: int, end: int) -> int:
        """Of the part above zero."""
        return sum([(right - left) * level for left, right, level in self.runs(start, end) if level > 0])

    def first_room(self, start: int, length: int, amount: int) -> int:
        """The first time from `start` on that begins `length` with at least `amount`; FOREVER if there is none."""
        times, levels = self.times, self.levels
        last = len(times) - 1
        for run in range(bisect_right(times, start) - 1, last):
            if levels[run] < amount:
                start = times[run + 1]
            elif times[run + 1] - start >= length:
                return start
        return start if levels[last] >= amount else FOREVER

    def take(self, start: int, end: int, amount: int) -> None:
        first, last = self._split(start), self._split(end)
        self.levels[first:last] = [level - amount for level in self.levels[first:last]]

    def _split(self, time: int) -> int:
        run = bisect_right(self.times, time)
        if self.times[run - 1] == time:
            return run - 1
        self.times.insert(run, time)
        self.levels.insert(run, self.levels[run - 1])
        return run
