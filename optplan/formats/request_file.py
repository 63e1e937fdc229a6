"""Files of new requests."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from optplan.core.errors import InputError
from optplan.core.problem import Problem, Reservation
from optplan.core.serialise import to_plain
from optplan.formats.consistency import inconsistencies
from optplan.formats.json_file import Source, read_json
from optplan.formats.places import Fault, quote, refusal
from optplan.formats.validation import validated

Requests = Source | Sequence[Mapping[str, Any] | Reservation]


def load_requests(source: Requests, problem: Problem) -> tuple[Reservation, ...]:
    """One reservation, a list of them, or an object with only `reservations`, all new to the problem."""
    origin, data = "requests", source
    if isinstance(source, str | os.PathLike):
        origin = os.fspath(source)
        data = read_json(origin)
    if isinstance(data, Mapping) and data.keys() & {"plan", "fixed", "status"}:
        raise InputError(f"{origin}: this is a whole problem or result, and only new reservations are expected here")
    if not isinstance(data, Mapping | list | tuple):
        raise InputError(f"{origin}: new requests are a list of reservations, not {quote(data)}")
    if not isinstance(data, Mapping) or "reservations" not in data:
        data = {"reservations": [data] if isinstance(data, Mapping) else data}
    # As a problem of their own, they get the same messages, with the places that they have in their file.
    alone = validated(Problem, {"version": 1, "plan": to_plain(problem.plan), **data}, origin, extra="forbid")
    taken = {entry.id for entries in (problem.fixed, problem.reservations) for entry in entries}
    faults = [
        Fault(("reservations", index), "duplicate id: the problem has it too; cancel that one to replace it")
        for index, request in enumerate(alone.reservations)
        if request.id in taken
    ]
    if faults := [*inconsistencies(alone), *faults]:
        raise refusal(origin, alone, faults)
    return alone.reservations
