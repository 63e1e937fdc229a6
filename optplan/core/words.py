"""Times, numbers and lists as people read them."""

from collections.abc import Callable, Collection, Sequence

from optplan.core.dates import DATES, written_date
from optplan.core.problem import DAY, HOUR, MINUTE, SECOND

_UNITS = (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", SECOND), ("ms", 1))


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
    precisions = (("minutes", MINUTE), ("seconds", SECOND), ("milliseconds", 1))
    precision = next(name for name, size in precisions if not any(instant % size for instant in instants))
    return lambda instant: written_date(instant, precision)


def moment(instant: int) -> str:
    """Such as `2027-03-16 02:00 UTC`, or `2h` in a problem without dates."""
    return clock([instant])(instant) + (" UTC" if instant in DATES else "")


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


def percent(share: float) -> str:
    """A small share is never rounded to nothing: a gap of 0 means a proof."""
    return "under 0.01%" if 0 < share < 0.0001 else f"{share:.2%}"


def amounts(resources: dict[str, int]) -> str:
    """Such as `4,096 memory and 2 vcores`."""
    return listed([f"{amount:,} {name}" for name, amount in resources.items()], len(resources))


def limit_name(limit: str, resource: str, user: str | None) -> str:
    return resource if limit == "capacity" else f"{resource} in the {limit} quota of {user_name(user)}"
