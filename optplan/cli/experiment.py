"""`optplan experiment`."""


def experiment() -> None:
    raise NotImplementedError
