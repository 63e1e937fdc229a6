"""`optplan schema`."""


def schema() -> None:
    raise NotImplementedError
