"""Records as the dictionaries and lists of their files."""

from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter


@cache
def adapter(record_type: type) -> TypeAdapter[Any]:
    return TypeAdapter(record_type)


def to_plain(record: object) -> dict[str, Any]:
    """The record in JSON's types, without the keys that hold their default."""
    plain: dict[str, Any] = adapter(cast(type, type(record))).dump_python(record, mode="json", exclude_defaults=True)
    return plain
