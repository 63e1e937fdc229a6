"""`optplan report`."""


def report() -> None:
    raise NotImplementedError
