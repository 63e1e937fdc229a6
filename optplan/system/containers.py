"""Running applications, in the notation of Hadoop's preemption tests: `etl<TAB>(1,2048:2,n1,,5,false)`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from optplan.core.errors import InputError
from optplan.core.fields import Resources
from optplan.formats.places import quote

_FORM = "(priority,resource,host,label,repeat,reserved[,pending[,user]])"
# A line that starts with a group goes on with the application of the line before.
_SEPARATOR = re.compile(r";|\n(?![^\S\n]*\()")
_GROUP = re.compile(r"\(([^()]*)\)")
_QUEUE_NAME = re.compile(r"\s*[^\s,/#]+\t")  # other text between groups is skipped
_USER_LIMIT = re.compile(r"([0-9]{1,3}(\.[0-9]*)?)?")


@dataclass(frozen=True, slots=True)
class Containers:
    """Identical containers, by their `numbers` in the application. `reserved` ones wait on their host for space."""

    numbers: range
    priority: int
    resource: Resources
    host: str
    label: str
    reserved: bool


@dataclass(frozen=True, slots=True)
class Application:
    """Container number 1 is its master."""

    number: int
    queue: str
    user: str
    groups: tuple[Containers, ...]


def parse_applications(text: str, resources: Collection[str]) -> Iterator[Application]:
    """Numbered from 1, oldest first. Amounts are of memory, vcores and then the plan's other `resources`."""
    names = list(dict.fromkeys(("memory", "vcores", *resources) if "memory" in resources else resources))
    for number, entry in enumerate(filter(str.strip, _SEPARATOR.split(text)), 1):
        try:
            yield _application(number, entry.strip(), names)
        except InputError as error:
            raise InputError(f"application {number}: {error}") from None


def _application(number: int, text: str, names: list[str]) -> Application:
    # Before a tab and a group, the name may have brackets of its own. Without a tab, it ends at the first group.
    queue = text.partition("\t")[0]
    if not text.startswith("\t(", len(queue)) or re.search(r"\([^(),]*,", queue):
        queue = queue.partition("(")[0]
    *parts, rest = _GROUP.split(text[len(queue) :])
    if any("(" in skipped for skipped in (*parts[::2], rest)):
        raise InputError(f"a ')' is missing in {quote(text)}")
    if not queue or not parts:
        raise InputError(f"expected a queue, a tab and groups of the form {_FORM}, not {quote(text)}")
    if stray := next((skipped.strip() for skipped in parts[2::2] if _QUEUE_NAME.fullmatch(skipped)), None):
        raise InputError(f"to start another application, put ';' before {quote(stray)}")
    if not _USER_LIMIT.fullmatch(rest.strip()):
        raise InputError(f"only a user limit may follow the last group, not {quote(rest.strip())}")
    groups, user, first = [], "", 1
    for part in parts[1::2]:
        try:
            group, user = _group(part, first, names)
        except InputError as error:
            raise InputError(f"{quote(f'({part})')}: {error}") from None
        groups.append(group)
        first = group.numbers.stop
    return Application(number, queue.strip(), user, tuple(groups))


def _group(text: str, first: int, names: list[str]) -> tuple[Containers, str]:
    """The containers, and their user."""
    fields = [field.strip() for field in text.rstrip(", ").split(",")]
    if not 6 <= len(fields) <= 8:
        raise InputError(f"a group has 6 to 8 fields, not {len(fields)}: {_FORM}")
    priority, resource, host, label, repeat, reserved, pending, user = fields + [""] * (8 - len(fields))
    _resource("pending", pending or "0", names)
    rank = _whole("priority", priority, least=-(2**31))
    numbers = range(first, first + _whole("repeat", repeat))
    amounts = _resource("resource", resource, names)
    return Containers(numbers, rank, amounts, host, label, reserved.lower() == "true"), user or "user"


def _resource(field: str, text: str, names: list[str]) -> Resources:
    amounts = [_whole(field, part.strip()) for part in text.split(":")]
    if len(amounts) > len(names):
        raise InputError(f"{field} has {len(amounts)} amounts, and can have only those of {':'.join(names)}")
    if len(amounts) == 1 and names[0] == "memory":
        amounts.append(min(amounts[0], 1))
    return dict(zip(names, amounts, strict=False))


def _whole(field: str, text: str, least: int = 0) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,10}", text) or not least <= int(text) < 2**31:
        raise InputError(f"{field} takes whole numbers from {least} to {2**31 - 1} with no unit, not {quote(text)}")
    return int(text)
