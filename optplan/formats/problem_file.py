"""Problem files."""

import hashlib
import json

from optplan.core.errors import InputError
from optplan.core.problem import Problem
from optplan.core.serialise import to_plain
from optplan.formats.consistency import inconsistencies
from optplan.formats.json_file import Source, document_text, read_document
from optplan.formats.places import refusal
from optplan.formats.validation import validated


def load(source: Source | Problem) -> Problem:
    """The problem in a file or a dictionary. Raises `InputError`, naming place and cause, if it is malformed."""
    if isinstance(source, Problem):
        origin, problem = "problem", source
    else:
        origin, data = read_document(source, "problem")
        if "status" in data and "plan" not in data:
            raise InputError(f"{origin}: this is a result, and a problem is expected here")
        problem = validated(Problem, data, origin, extra="forbid")
    if faults := list(inconsistencies(problem)):
        raise refusal(origin, problem, faults)
    return problem


def problem_text(problem: Problem) -> str:
    return document_text(to_plain(problem))


def problem_sha256(problem: Problem) -> str:
    """A hash of the content: the same whatever the layout and order of keys, and whether defaults are spelt out."""
    return hashlib.sha256(json.dumps(to_plain(problem), sort_keys=True).encode()).hexdigest()
