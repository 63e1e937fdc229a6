"""Forwards to `optplan.core.words`."""

from optplan.core.words import amounts, are_dates, clock, duration, interval, listed, percent, user_name

__all__ = ["amounts", "are_dates", "clock", "duration", "interval", "listed", "percent", "user_name"]
