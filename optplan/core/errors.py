"""The errors that optplan raises on purpose."""


class InputError(ValueError):
    """A file, a value or an option cannot be used. The message names the place and the cause."""
