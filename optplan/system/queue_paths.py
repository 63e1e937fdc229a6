"""The paths of queues, such as `root.batch.etl`."""

from collections.abc import Collection

from optplan.core.errors import InputError
from optplan.formats.places import quote, suggestion

MAX_PATH = 500
_MOST_SUGGESTED = 50


def child_path(parent: str, name: str) -> str:
    if not name or "." in name:
        raise InputError(f"a queue needs a name without a dot, unlike {quote(name)}")
    if len(parent) + len(name) >= MAX_PATH:
        raise InputError(f"the path of {quote(name)} is longer than the limit of {MAX_PATH} characters")
    return f"{parent}.{name}"


def full_path(name: str, paths: Collection[str]) -> str:
    """The one among the `paths` of the reservable queues that is `name`, or else that ends with it."""
    matches = [name] if name in paths else [path for path in paths if path.endswith(f".{name}")]
    if not matches:
        raise InputError(f"the queue {quote(name)} has no plan; {suggestion(str(name), list(paths)[:_MOST_SUGGESTED])}")
    if len(matches) > 1:
        raise InputError(f"the queue {quote(name)} could be {quote(matches[0])} or {quote(matches[1])}; give its path")
    return matches[0]
