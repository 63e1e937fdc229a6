"""`optplan importing`."""


def import_trace() -> None:
    raise NotImplementedError
