"""Which instants are dates."""

from datetime import UTC, datetime

EPOCH = datetime.fromtimestamp(0, UTC)
# From 1973 to 9892, in milliseconds. A problem with smaller instants counts its time from 0.
DATES = range(10**11, 25 * 10**13)
