"""How a plan differs from the promises in its problem."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Changes:
    """Reservations by what became of them."""

    kept: tuple[str, ...]
