"""`optplan export`."""


def export() -> None:
    raise NotImplementedError
