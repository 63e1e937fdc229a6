"""Which instants are dates, and how a date is written."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime.fromtimestamp(0, UTC)
# From 1973 to 9892, in milliseconds. A problem with smaller instants counts its time from 0.
DATES = range(10**11, 25 * 10**13)


def written_date(instant: int, precision: str, separator: str = " ") -> str:
    """In UTC, without a zone. The `precision` is `minutes`, `seconds` or `milliseconds`."""
    return (EPOCH + timedelta(milliseconds=instant)).replace(tzinfo=None).isoformat(separator, precision)
