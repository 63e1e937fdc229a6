"""Problem files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from optplan.core.problem import Problem
from optplan.core.serialise import adapter


def load(source: str | os.PathLike[str] | Mapping[str, Any]) -> Problem:
    data = source if isinstance(source, Mapping) else json.loads(Path(source).read_bytes())
    problem: Problem = adapter(Problem).validate_python(data)
    return problem
