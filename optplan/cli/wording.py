"""Numbers and times as people read them."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime, timedelta

_EPOCH = datetime.fromtimestamp(0, UTC)
# Instants from 1973 to 9999 are dates. Smaller ones come from problems that count time from 0.
_DATES = range(10**11, 25 * 10**13)
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))


def percent(share: float) -> str:
    """A small share is never rounded to nothing: a gap of 0 means a proof."""
    return "under 0.01%" if 0 < share < 0.0001 else f"{share:.2%}"


def duration(milliseconds: int) -> str:
    """Such as `1h30m`."""
    text, rest = "", abs(milliseconds)
    for unit, size in _UNITS:
        count, rest = divmod(rest, size)
        text += f"{count}{unit}" if count else ""
    return ("-" if milliseconds < 0 else "") + (text or "0")


def are_dates(instants: Collection[int]) -> bool:
    return all(instant in _DATES for instant in instants)


def clock(instants: Collection[int]) -> Callable[[int], str]:
    """A way to write all these instants alike, in UTC, and no finer than they need."""
    if not are_dates(instants):
        return duration
    precisions = (("minutes", 60_000), ("seconds", 1000), ("milliseconds", 1))
    precision = next(name for name, size in precisions if not any(instant % size for instant in instants))
    return lambda instant: (_EPOCH + timedelta(milliseconds=instant)).isoformat(" ", precision).removesuffix("+00:00")
