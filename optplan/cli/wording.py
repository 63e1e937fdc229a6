"""Numbers and times as people read them."""

from optplan.grid.words import are_dates, clock, duration, interval, listed, user_name

__all__ = ["amounts", "are_dates", "clock", "duration", "interval", "limit_name", "listed", "percent"]


def percent(share: float) -> str:
    """A small share is never rounded to nothing: a gap of 0 means a proof."""
    return "under 0.01%" if 0 < share < 0.0001 else f"{share:.2%}"


def amounts(resources: dict[str, int]) -> str:
    """Such as `4,096 memory and 2 vcores`."""
    return listed([f"{amount:,} {name}" for name, amount in resources.items()], len(resources))


def limit_name(limit: str, resource: str, user: str | None) -> str:
    return resource if limit == "capacity" else f"{resource} in the {limit} quota of {user_name(user)}"
