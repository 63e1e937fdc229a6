"""The front door: every engine, run together or alone, behind one function."""

from optplan.portfolio.solving import solve

__all__ = ["solve"]
