"""Who may submit, list and administer a queue's reservations."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

Action = Literal["submit", "list", "administer"]
ACTIONS: tuple[Action, ...] = ("submit", "list", "administer")


@dataclass(frozen=True, slots=True)
class AccessList:
    users: frozenset[str]
    groups: frozenset[str]

    @classmethod
    def parse(cls, text: str) -> "AccessList":
        """Users, a space, then groups: `ann,bo ops`. So ` ops` has no users, ` ` is nobody, and `*` is everybody."""
        parts = text.partition(" ")[::2]
        return cls(*(frozenset(filter(None, map(str.strip, part.split(",")))) for part in parts))

    def admits(self, user: str | None, groups: Collection[str]) -> bool:
        return "*" in self.users | self.groups or user in self.users or not self.groups.isdisjoint(groups)
