"""From a document, in canonical or human forms, to the records of a problem."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from pydantic import ValidationError

from optplan.core.dates import DATES
from optplan.core.errors import InputError
from optplan.core.problem import FixedLoad, Problem, Reservation
from optplan.core.serialise import adapter
from optplan.formats.consistency import inconsistencies, resource_amounts
from optplan.formats.limits import MAX_NESTING, MAX_RESERVATIONS, MAX_STAGES, excesses, too_many
from optplan.formats.places import FAULTS_COUNTED, Document, Fault, Place, quote
from optplan.formats.spellings import RESOURCES, Bare, Offset, canonical, canonical_amount, is_extension, respelt
from optplan.formats.validation import faults_in

_SECTIONS = {"fixed": (FixedLoad, "fixed loads"), "reservations": (Reservation, "reservations")}
_LISTS = frozenset({"allocation", "capacity_changes", "placement", "stages"})
_DEEPEST_OBJECT = len(("reservations", 0, "stages", 0, "capability"))


def problem_from(document: Document, has_dates: bool = False) -> Problem:
    """The problem that the document spells, or an `InputError`. `has_dates` tells of one that it is to join."""
    reader = _Reader()
    problem = reader.problem(document)
    document = document._replace(data=problem)
    if excess := next(excesses(problem), None):
        raise document.refusal([excess])
    if reader.offset and (has_dates or _has_dates(problem)):
        place, text = reader.offset
        raise document.refusal([Fault(place, f"{quote(text)} is a duration, and this problem has dates; write a date")])
    if "vCores" in problem.plan.capacity or next(inconsistencies(problem), None):
        _respell(problem)
        if next(inconsistencies(problem), None):
            raise document.refusal(inconsistencies(problem))
    return problem


def _has_dates(problem: Problem) -> bool:
    instants = (instant for each in problem.reservations for instant in (each.arrival, each.deadline))
    changes = (change.at for change in problem.plan.capacity_changes)
    return any(instant in DATES for instant in chain([problem.plan.now or 0], changes, instants))


def _respell(problem: Problem) -> None:
    """In place, since the records are new and nobody else holds them yet."""
    for amounts in (problem.plan.capacity, *(amounts for _, amounts in resource_amounts(problem))):
        if "vCores" in amounts:
            spelt = respelt(amounts)
            amounts.clear()
            amounts.update(spelt)


class _Reader:
    """Makes records, and gathers what is wrong with them."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []
        # The first instant that is written as the time since 0.
        self.offset: tuple[Place, object] | None = None

    def problem(self, document: Document) -> Problem:
        """Raises `InputError`. The document's lists are replaced by records, so that both are never held at once."""
        data = document.data
        sections = [key for key in _SECTIONS if isinstance(data.get(key), list | tuple)]
        for key in sections:
            if len(data[key]) > MAX_RESERVATIONS:
                raise document.refusal([Fault((), too_many(_SECTIONS[key][1], MAX_RESERVATIONS))])
        own = {key: value for key, value in data.items() if not is_extension(key)}
        head: Problem = self._record(Problem, own | dict.fromkeys(sections, ()), ())
        for key in sections:
            data[key] = list(data[key])
            self._replace_by_records(data[key], key)
        if self.faults:
            raise document.refusal(self.faults)
        return replace(head, **{key: tuple(data[key]) for key in sections})  # type: ignore[arg-type]

    def _record(self, kind: type, data: object, place: Place) -> Any:
        """The record or, if there are faults, the data."""
        known = len(self.faults)
        plain = self._canonical(data, place)
        try:
            return adapter(kind).validate_python(plain)
        except ValidationError as error:
            named = {fault.place for fault in self.faults[known:]}
            found = (Fault((*place, *fault.place), fault.cause) for fault in faults_in(kind, error))
            self.faults += (fault for fault in found if fault.place not in named)
            return data

    def _replace_by_records(self, entries: list[Any], section: str) -> None:
        kind = _SECTIONS[section][0]
        validate = adapter(kind).validator.validate_python
        for index, entry in enumerate(entries):
            if type(entry) is dict and type(stages := entry.get("stages")) is list and len(stages) > MAX_STAGES:
                self.faults.append(Fault((section, index), too_many("stages", MAX_STAGES)))
                return
            try:
                entries[index] = validate(entry)  # what is canonical never pays for the other forms
            except ValidationError:
                entries[index] = self._record(kind, entry, (section, index))
                if len(self.faults) >= FAULTS_COUNTED:
                    return

    def _canonical(self, data: object, place: Place) -> object:
        """A copy, since the data may be the caller's, or shared through an alias."""
        if not isinstance(data, Mapping) or len(place) > _DEEPEST_OBJECT:
            return data
        return {key: self._value(key, value, (*place, key)) for key, value in data.items()}

    def _value(self, key: str, value: object, place: Place) -> object:
        try:
            if place[:-1] and place[-2] in RESOURCES:
                return canonical_amount(key, value)
            if key in RESOURCES or key in ("plan", "policy"):
                return self._canonical(value, place)
            if key in _LISTS and isinstance(value, list | tuple):
                return [self._canonical(each, (*place, index)) for index, each in enumerate(value)]
            plain = _free_form(value) if place == ("source",) else canonical(key, value)
        except InputError as error:
            self.faults.append(Fault(place, str(error)))
            return None
        if isinstance(plain, Offset):
            self.offset = self.offset or (place, value)
        return plain


def _free_form(value: object, depth: int = 1) -> object:
    """Anything that JSON can hold."""
    if depth >= MAX_NESTING:
        raise InputError(f"it is nested too deeply: the limit is {MAX_NESTING} levels")
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {_free_form(key): _free_form(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_free_form(each, depth + 1) for each in value]
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError):
        raise InputError(f"it holds {quote(value)}, which JSON cannot") from None
    if isinstance(value, Bare) and value[:1] not in '"[{':
        with suppress(ValueError):
            return _free_form(json.loads(value))
    return str(value) if isinstance(value, str) else value
