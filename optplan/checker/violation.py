"""A broken rule."""

from dataclasses import dataclass

NAMED_AT_MOST = 5


@dataclass(frozen=True, slots=True)
class Violation:
    """`rule` is a code for programs. The other fields say where it is broken, as far as they apply."""

    rule: str
    message: str
    reservations: tuple[str, ...] = ()
    resource: str | None = None
    time: int | None = None

    def __str__(self) -> str:
        names = ", ".join(map(repr, self.reservations[:NAMED_AT_MOST]))
        if len(self.reservations) > NAMED_AT_MOST:
            names += f" and {len(self.reservations) - NAMED_AT_MOST} more"
        return f"{self.rule}: {names}: {self.message}" if names else f"{self.rule}: {self.message}"
