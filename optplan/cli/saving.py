"""Keeping a result that took time to find, and its problem, whatever goes wrong."""

import os
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path

from optplan.cli.terminal import emit, is_standard_output
from optplan.core.errors import InputError
from optplan.core.problem import Problem
from optplan.core.result import Result
from optplan.formats.output import check_writable, write_whole
from optplan.formats.problem_file import problem_text
from optplan.formats.result_file import result_text


def check_outputs(result_path: str | None, problem_path: str | None, inputs: Sequence[str]) -> None:
    """Raise `InputError` for what `save` could not do, or should not."""
    paths = [path for path in (result_path, problem_path) if path is not None]
    if problem_path is not None and is_standard_output(problem_path):
        raise InputError(f"{problem_path}: standard output is for the result; name a file for the problem")
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError(f"{problem_path}: the result and the problem need a file each")
    for path in paths:
        check_writable(path, inputs)


def save(result: Result, result_path: str | None, problem: Problem, problem_path: str | None) -> None:
    """Write each that has a path. Failing that, keep it elsewhere and raise an `InputError` that says where."""
    # An impatient second Ctrl-C must not cost the plan that the first one kept.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        faults = [
            result_path and _write(result_path, "result", result_text(result)),
            problem_path and _write(problem_path, "problem", problem_text(problem)),
        ]
    finally:
        signal.signal(signal.SIGINT, previous)
    if any(faults):
        raise InputError("\n".join(filter(None, faults)))


def _write(path: str, kind: str, text: str) -> str | None:
    """What went wrong, if anything."""
    try:
        write_whole(path, text)
    except InputError as error:
        return f"{error}; the {kind} is {_rescue(kind, text)} instead"
    return None


def _rescue(kind: str, text: str) -> str:
    try:
        path = str(Path(tempfile.mkdtemp(prefix="optplan-")) / f"{kind}.json")
        write_whole(path, text)
    except (OSError, InputError):
        emit(text)
        return "on standard output"
    return f"in {path}"
