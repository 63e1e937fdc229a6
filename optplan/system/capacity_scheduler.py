"""The capacity scheduler's tree of queues, and a queue's part of the cluster."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from optplan.agents.calculators import single
from optplan.core.errors import InputError
from optplan.core.fields import Resources
from optplan.formats.places import quote
from optplan.system.properties import DECIMAL, Properties
from optplan.system.queue_paths import child_path

PREFIX = "yarn.scheduler.capacity."
MAX_QUEUES = 20_000
_TOLERANCE = 0.05  # by which Hadoop lets the percentages of siblings miss 100


def reservable_paths(properties: Properties) -> Iterator[str]:
    paths = ["root"]
    for path in paths:
        children = _children(properties, path, MAX_QUEUES - len(paths))
        paths += children
        if properties.flag(key := f"{PREFIX}{path}.reservable", False):
            if children or path == "root":
                raise properties.fault(key, "only a leaf queue can be reservable")
            yield path


def guaranteed_share(properties: Properties, path: str, cluster: Resources) -> Resources:
    """The cluster times the queue's absolute capacity, which is in single precision."""
    fraction = 1.0
    for parent, child in pairwise(accumulate(path.split("."), lambda above, name: f"{above}.{name}")):
        if child not in (fractions := _fractions(properties, parent)):
            raise properties.fault(f"{PREFIX}{parent}.queues", f"{quote(child)} is not among them")
        fraction = single(fraction * fractions[child])
    return {name: int(amount * fraction) for name, amount in cluster.items()}


def _children(properties: Properties, path: str, most: int = MAX_QUEUES) -> list[str]:
    key = f"{PREFIX}{path}.queues"
    names = dict.fromkeys(filter(None, map(str.strip, properties.text(key).split(","))))
    if len(names) > most:
        raise properties.fault(key, f"there are more queues than the limit of {MAX_QUEUES:,}")
    try:
        return [child_path(path, name) for name in names]
    except InputError as error:
        raise properties.fault(key, str(error)) from None


@lru_cache(maxsize=64)  # siblings ask in turn
def _fractions(properties: Properties, parent: str) -> dict[str, float]:
    """Each child's part of its parent."""
    key = f"{PREFIX}{parent}.queues"
    sizes = {child: _size(properties, f"{PREFIX}{child}.capacity") for child in _children(properties, parent)}
    total, kinds = sum(size for size, _ in sizes.values()), {is_weight for size, is_weight in sizes.values() if size}
    if len(kinds) > 1:
        raise properties.fault(key, "their capacities mix weights and percentages")
    if kinds == {False} and abs(total - 100) > _TOLERANCE:
        raise properties.fault(key, f"their capacities add up to {total:g}, not 100")
    whole = single(total) if kinds == {True} else 100
    return {child: single(size / whole) for child, (size, _) in sizes.items()}


def _size(properties: Properties, key: str) -> tuple[float, bool]:
    """A queue's capacity, and whether that is a weight, such as `2w`, rather than a percentage."""
    text = properties.text(key)
    if text.startswith("["):
        raise properties.fault(key, f"amounts such as {quote(text)} are not supported, only percentages and weights")
    if re.fullmatch(DECIMAL + "w", text):
        return single(float(text[:-1])), True
    return single(properties.percent(key, 0, most=100)), False
