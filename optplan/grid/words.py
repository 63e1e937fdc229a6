"""Times and lists as people read them."""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta

from optplan.core.dates import DATES, EPOCH

_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))


def duration(milliseconds: int) -> str:
    """Such as `1h30m`."""
    text, rest = "", abs(milliseconds)
    for unit, size in _UNITS:
        count, rest = divmod(rest, size)
        text += f"{count}{unit}" if count else ""
    return ("-" if milliseconds < 0 else "") + (text or "0")


def are_dates(instants: Collection[int]) -> bool:
    return all(instant in DATES for instant in instants)


def clock(instants: Collection[int]) -> Callable[[int], str]:
    """A way to write all these instants alike, in UTC, and no finer than they need."""
    if not are_dates(instants):
        return duration
    precisions = (("minutes", 60_000), ("seconds", 1000), ("milliseconds", 1))
    precision = next(name for name, size in precisions if not any(instant % size for instant in instants))
    return lambda instant: (EPOCH + timedelta(milliseconds=instant)).isoformat(" ", precision).removesuffix("+00:00")


def interval(start: int, end: int) -> str:
    """Such as `from 2027-03-16 02:00 to 04:00 UTC`."""
    first, last = map(clock((start, end)), (start, end))
    if not are_dates((start, end)):
        return f"from {first} to {last}"
    return f"from {first} to {last.removeprefix(first.split()[0] + ' ')} UTC"


def listed(names: Sequence[str], most: int = 5, joined: str = "and") -> str:
    """Such as `a, b and c`, or `a, b and 7 more`."""
    *first, last = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names
    return f"{', '.join(first)} {joined} {last}" if first else last


def user_name(user: str | None) -> str:
    return "the shared user" if user is None else f"user {user!r}"
