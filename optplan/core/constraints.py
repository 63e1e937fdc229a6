"""A user's own rules on who is accepted. None of them forbids accepting nobody."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Literal

from optplan.core.errors import InputError
from optplan.core.fields import MAX_NUMBER, Amount


@dataclass(frozen=True, slots=True, init=False)
class BothOrNeither:
    """The reservations with these two ids are accepted together, or rejected together."""

    kind: Literal["both_or_neither"]
    ids: tuple[str, str]

    def __init__(self, first: str, second: str) -> None:
        object.__setattr__(self, "kind", "both_or_neither")
        object.__setattr__(self, "ids", (first, second))

    def __repr__(self) -> str:
        return f"BothOrNeither{self.ids!r}"


@dataclass(frozen=True, slots=True, init=False)
class AtMost:
    """No more than `count` of the reservations with these ids are accepted. An id that is repeated counts once."""

    kind: Literal["at_most"] = field(repr=False)
    count: Amount
    ids: tuple[str, ...]

    def __init__(self, count: int, ids: Iterable[str]) -> None:
        if not isinstance(count, Integral) or count < 0:
            raise InputError(f"AtMost: the count comes first, and must be a whole number, 0 or more, not {count!r}")
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            raise InputError(f"AtMost: expected a list of ids, not {ids!r}")
        object.__setattr__(self, "kind", "at_most")
        object.__setattr__(self, "count", min(int(count), MAX_NUMBER))
        object.__setattr__(self, "ids", tuple(ids))


Constraint = BothOrNeither | AtMost
