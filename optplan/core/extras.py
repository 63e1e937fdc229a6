"""Packages that only some users need."""

from collections.abc import Iterator
from contextlib import contextmanager

from optplan.core.errors import InputError


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an extra of `pyproject.toml`: if one is missing, say what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs the package {error.name}, which comes with optplan's extra '{extra}': "
            f"run pip install '.[{extra}]' in optplan's source folder"
        ) from None
