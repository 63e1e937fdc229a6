"""Keeping a result that took time to find, whatever goes wrong."""

import signal
import tempfile
from pathlib import Path

from optplan.cli.terminal import emit
from optplan.core.errors import InputError
from optplan.core.result import Result
from optplan.formats.output import write_whole
from optplan.formats.result_file import result_text


def save(result: Result, path: str) -> None:
    """Write the result to `path`. Failing that, keep it elsewhere and raise an `InputError` that says where."""
    # An impatient second Ctrl-C must not cost the plan that the first one kept.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    text = result_text(result)
    try:
        write_whole(path, text)
    except InputError as error:
        raise InputError(f"{error}; the result is {_rescue(text)} instead") from None
    finally:
        signal.signal(signal.SIGINT, previous)


def _rescue(text: str) -> str:
    try:
        path = str(Path(tempfile.mkdtemp(prefix="optplan-")) / "result.json")
        write_whole(path, text)
    except (OSError, InputError):
        emit(text)
        return "on standard output"
    return f"in {path}"
