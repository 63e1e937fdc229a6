"""`optplan generate`."""


def generate() -> None:
    raise NotImplementedError
