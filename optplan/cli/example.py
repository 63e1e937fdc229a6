"""`optplan example`."""


def example() -> None:
    raise NotImplementedError
