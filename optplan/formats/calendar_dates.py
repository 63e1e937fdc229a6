"""Dates with a time of day, in ISO 8601 or in any spreadsheet's order that leaves no doubt."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from optplan.core.dates import EPOCH
from optplan.core.errors import InputError
from optplan.formats.places import quote

_DAY_AND_TIME = re.compile(r"(.{6,}?)(?:(?:T|,? +)(\d\d?:\d\d.*)|T(\d\d.*))?")
_TIME = re.compile(r"([\d:.,]+) ?([AP]M)? ?(Z|UTC|GMT|[-+][\d:]+|[A-Z/_]+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})")
_OTHER_ORDERS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_ISO = "2027-03-16T02:00"


def parse_date(text: str) -> int:
    """In milliseconds. Without a zone it is UTC, and without a time it is the start of the day."""
    try:
        if match := _DAY_AND_TIME.fullmatch(text.strip().upper()):
            return milliseconds(datetime.combine(_day(match[1], text), _time(match[2] or match[3] or "00:00", text)))
    except InputError:
        raise
    except ValueError:
        pass
    raise InputError(f"{quote(text)} is not an instant; write one as {_ISO} (UTC, unless it has a zone) or in ms")


def milliseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(milliseconds=1)


def _day(words: str, text: str) -> date:
    if match := _YEAR_LAST.fullmatch(words):
        if len(match[4]) == 2:
            raise InputError(f"{quote(text)} is ambiguous: which number is the year? Write it as {_ISO}")
        month, day = sorted((int(match[1]), int(match[3])))
        if 0 < month < day <= 12:
            readings = f"{match[4]}-{month:02}-{day:02} or {match[4]}-{day:02}-{month:02}"
            raise InputError(f"{quote(text)} is ambiguous: day first or month first? Write {readings}")
        return date(int(match[4]), month, day)
    with suppress(ValueError):
        return date.fromisoformat(words)
    for order in _OTHER_ORDERS:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/., ]+", " ", words), order).date()
    raise ValueError(words)


def _time(words: str, text: str) -> time:
    if not (match := _TIME.fullmatch(words)):
        raise ValueError(words)
    digits, half, zone = re.sub(r"^(?=\d:)", "0", match[1]), match[2], match[3] or "Z"
    if zone[0] not in "+-" and zone not in ("Z", "UTC", "GMT"):
        raise InputError(f"{quote(text)} names its zone, which is ambiguous; give the offset, as in {_ISO}+01:00")
    moment = time.fromisoformat(digits + (zone if zone[0] in "+-" else "Z"))
    if half and not 1 <= moment.hour <= 12:
        raise ValueError(words)
    return moment.replace(hour=moment.hour % 12 + 12 * (half == "PM")) if half else moment
