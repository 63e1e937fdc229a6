"""Problem files."""

import hashlib
import json
import os
from typing import Any

from optplan.core.errors import InputError
from optplan.core.problem import Problem
from optplan.core.result import Result
from optplan.core.serialise import to_plain
from optplan.formats.consistency import inconsistencies
from optplan.formats.csv_file import read_csv
from optplan.formats.documents import format_of, read_data
from optplan.formats.json_file import Source, document_text, read_document
from optplan.formats.limits import excesses
from optplan.formats.places import Document, refusal
from optplan.formats.reading import within_memory
from optplan.formats.records import problem_from
from optplan.formats.settings import with_plan_file, with_settings


def load(source: Source | Problem, *, plan: Source | None = None, **settings: Any) -> Problem:
    """The problem in a dictionary or a file: JSON, or by the file's name YAML or CSV.

    Args:
        source: a CSV file holds only the requests, so it needs at least a `step` and a `capacity` from below.
        plan: a file or a dictionary with the plan's keys, and any fixed load. It overrides the source's.
        settings: any of the plan's keys, such as `step="1m"` or `capacity="memory=100GiB,vcores=100"`.
            They override both.

    Raises:
        InputError: it is malformed, or over a limit. The message names the place and the cause.
    """
    settings = {key: value for key, value in settings.items() if value is not None}
    if isinstance(source, Problem) and plan is None and not settings:
        if faults := list(excesses(source)) or list(inconsistencies(source)):
            raise refusal("problem", source, faults)
        return source
    document = _document(source.to_dict() if isinstance(source, Problem) else source)
    if plan is not None:
        document = with_plan_file(document, plan)
    if settings:
        document = with_settings(document, settings)
    with within_memory(document.origin):
        return problem_from(_with_rows(document) if format_of(source) == "csv" else document)


def _document(source: Source) -> Document:
    if isinstance(source, str | os.PathLike) and format_of(source) == "csv":
        return Document(os.fspath(source), {"version": 1, "plan": {}, "reservations": []})
    origin, data = read_document(source, "problem", read_data)
    if "status" in data and "plan" not in data:
        raise InputError(f"{origin}: this is a result, and a problem is expected here")
    return Document(origin, data)


def _with_rows(head: Document) -> Document:
    """The plan comes first, since its resources are what tells their columns from misspelt ones."""
    if missing := [key for key in ("step", "capacity") if key not in head.data["plan"]]:
        raise InputError(
            f"{head.origin}: CSV holds only the requests, and the plan's {' and '.join(missing)} must come with it: "
            "give --step 1m --capacity memory=100GiB,vcores=100 (to replan, --problem-capacity), or --plan FILE"
        )
    rows = read_csv(head.origin, list(problem_from(head._replace(data=dict(head.data))).plan.capacity))
    return Document(head.origin, head.data | rows.data, lambda place: rows.locate(place) or head.locate(place))


def problem_text(problem: Problem, path: str = "") -> str:
    """Canonical JSON or, for a `path` that will be read as YAML, that."""
    if format_of(path) == "yaml":
        from optplan.formats.yaml_file import yaml_text

        return yaml_text(to_plain(problem))
    return document_text(to_plain(problem))


def problem_sha256(problem: Problem) -> str:
    """A hash of the content: the same whatever the layout and order of keys, and whether defaults are spelt out."""
    return hashlib.sha256(json.dumps(to_plain(problem), sort_keys=True).encode()).hexdigest()


def is_for_another_problem(result: Result, problem: Problem) -> bool:
    """False for a result that does not record its problem."""
    return result.run is not None and result.run.problem_sha256 != problem_sha256(problem)
