"""The errors that optplan raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, a value or an option cannot be used. The message names the place and the cause."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place before the message of an `InputError` that is raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
