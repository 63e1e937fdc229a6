"""The engines that take reservations in order, and accept each one that can be accepted."""

from optplan.portfolio.online.admitting import online_result

__all__ = ["online_result"]
