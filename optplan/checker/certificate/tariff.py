"""A result's prices as whole numbers: what the limits are worth, and what each reservation pays."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from optplan.checker.certificate.supply import ENDLESS, Supply
from optplan.checker.curves import Block, Curve, Cycle, recurring
from optplan.core.problem import Reservation
from optplan.core.result import Prices


class Rate:
    """The price of one unit of a resource over time. With a period, every occurrence's price is added up."""

    def __init__(self, blocks: Sequence[Block], period: int = 0) -> None:
        self._prices = Cycle([(block, period) for block in blocks]) if period and blocks else Curve(blocks)
        self.paid_before: Callable[[int], int] = cache(self._prices.area_before)

    def changes(self, start: int, end: int) -> Iterable[int]:
        """At least the instants strictly between these two at which the price changes."""
        if isinstance(self._prices, Cycle):
            return recurring(self._prices.turns, self._prices.length, start, end)
        times = self._prices.times
        return times[bisect_right(times, start) : bisect_right(times, end)]


class _Row(NamedTuple):
    """The load in `[start, end)` is at most `budget`, in amount times milliseconds."""

    start: int
    end: int
    price: float
    budget: int


class Tariff:
    """All money is counted in units of 1 / `scale`, a power of two that makes every price whole."""

    def __init__(self, supply: Supply, prices: Sequence[Prices]) -> None:
        tables = [(table, list(_rows(supply, table))) for table in prices]
        self.scale: int = max((row.price.as_integer_ratio()[1] for _, rows in tables for row in rows), default=1)
        self.revenue = 0
        self._shared: dict[str, list[Block]] = {resource: [] for resource in supply.plan.capacity}
        self._own: dict[tuple[str | None, str], list[Block]] = defaultdict(list)
        self._rates: dict[tuple[object, int], Rate] = {}
        for table, rows in tables:
            for start, end, price, budget in rows:
                numerator, denominator = price.as_integer_ratio()
                whole = numerator * (self.scale // denominator)
                self.revenue += whole * budget
                paid = (
                    self._shared[table.resource] if table.limit == "capacity" else self._own[table.user, table.resource]
                )
                paid.append((start, end, whole))

    def rates(self, reservation: Reservation) -> dict[str, Rate]:
        """By resource: the capacity's prices plus those of its user's quotas."""
        return {resource: self._rate(reservation.user, resource, reservation.period) for resource in self._shared}

    def _rate(self, user: str | None, resource: str, period: int) -> Rate:
        own = self._own.get((user, resource), [])
        key = (user, resource) if own else resource, period
        if key not in self._rates:
            self._rates[key] = Rate(self._shared[resource] + own, period)
        return self._rates[key]


def _rows(supply: Supply, table: Prices) -> Iterator[_Row]:
    """Those of the table's rows that every valid plan obeys."""
    if (
        table.resource not in supply.plan.capacity
        or not len(table.starts) == len(table.ends) == len(table.prices)
        or (table.limit != "capacity" and not supply.plan.policy.has_quotas)
    ):
        return iter(())
    rows = (
        (start, end, price)
        for start, end, price in zip(table.starts, table.ends, table.prices, strict=True)
        if 0 < price < inf and -ENDLESS < start < end < ENDLESS and end > supply.now
    )
    return (_window_rows if table.limit == "average" else _instant_rows)(supply, table, rows)


def _instant_rows(supply: Supply, table: Prices, rows: Iterable[tuple[int, int, float]]) -> Iterator[_Row]:
    """Capacity and instantaneous quotas hold from `now` on."""
    room = supply.free[table.resource] if table.limit == "capacity" else supply.free_quota(table.user, table.resource)
    for start, end, price in rows:
        since = max(start, supply.now)
        yield _Row(since, end, price, room.area_before(end) - room.area_before(since))


def _window_rows(supply: Supply, table: Prices, rows: Iterable[tuple[int, int, float]]) -> Iterator[_Row]:
    """A row is part of the policy's window that ends with it."""
    window, fixed = supply.plan.policy.window, supply.fixed_load(table.user, table.resource)
    for start, end, price in rows:
        if end - start <= window:
            taken = fixed.area_before(end) - fixed.area_before(end - window)
            yield _Row(start, end, price, max(supply.budget[table.resource] - taken, 0))
