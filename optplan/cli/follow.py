"""`optplan follow`."""


def follow() -> None:
    raise NotImplementedError
