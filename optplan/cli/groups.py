"""Arguments and options that several commands share, declared once as the fields of a record."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass; the command gets them back as one record."""
    declared = inspect.signature(command).parameters.values()
    groups = {one.name: one.annotation for one in declared if is_dataclass(one.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        records = {name: groups[name](**{field: arguments.pop(field) for field in fields[name]}) for name in groups}
        command(**records, **arguments)

    shown = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for one in declared
        for parameter in (fields[one.name].values() if one.name in groups else [one])
    ]
    vars(gathered)["__signature__"] = inspect.Signature(shown)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return gathered
