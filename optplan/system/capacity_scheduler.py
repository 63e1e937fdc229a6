"""The capacity scheduler's tree of queues, and a queue's part of the cluster."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from optplan.agents.calculators import single
from optplan.core.fields import Resources
from optplan.formats.places import quote
from optplan.system.properties import DECIMAL, Properties
from optplan.system.xml_file import MAX_DEPTH

PREFIX = "yarn.scheduler.capacity."
MAX_QUEUES = 20_000
_TOLERANCE = 0.05  # by which Hadoop lets the percentages of siblings miss 100


def reservable_paths(properties: Properties) -> Iterator[str]:
    paths = ["root"]
    for path in paths:
        children = _children(properties, path)
        paths += children
        if len(paths) > MAX_QUEUES:
            raise properties.fault(f"{PREFIX}{path}.queues", f"there are more queues than the limit of {MAX_QUEUES:,}")
        if properties.flag(key := f"{PREFIX}{path}.reservable", False):
            if children or path == "root":
                raise properties.fault(key, "only a leaf queue can be reservable")
            yield path


def guaranteed_share(properties: Properties, path: str, cluster: Resources) -> Resources:
    """The cluster times the queue's absolute capacity, which is in single precision."""
    fraction = 1.0
    for parent, child in pairwise(accumulate(path.split("."), lambda above, name: f"{above}.{name}")):
        fraction = single(fraction * _fraction_of_parent(properties, parent, child))
    return {name: int(amount * fraction) for name, amount in cluster.items()}


def _children(properties: Properties, path: str) -> list[str]:
    key = f"{PREFIX}{path}.queues"
    names = dict.fromkeys(filter(None, map(str.strip, properties.text(key).split(",", MAX_QUEUES))))
    if names and path.count(".") >= MAX_DEPTH:
        raise properties.fault(key, f"queues are nested deeper than the limit of {MAX_DEPTH}")
    if unfit := next((name for name in names if "." in name or len(name) > 255), None):
        raise properties.fault(key, f"a queue's name has no dot and at most 255 characters, unlike {quote(unfit)}")
    return [f"{path}.{name}" for name in names]


def _fraction_of_parent(properties: Properties, parent: str, child: str) -> float:
    key, siblings = f"{PREFIX}{parent}.queues", _children(properties, parent)
    if child not in siblings:
        raise properties.fault(key, f"{quote(child)} is not among them")
    sizes = {sibling: _size(properties, f"{PREFIX}{sibling}.capacity") for sibling in siblings}
    total, kinds = sum(size for size, _ in sizes.values()), {is_weight for size, is_weight in sizes.values() if size}
    if len(kinds) > 1:
        raise properties.fault(key, "their capacities mix weights and percentages")
    if kinds == {True}:
        return single(sizes[child][0] / single(total))
    if total and abs(total - 100) > _TOLERANCE:
        raise properties.fault(key, f"their capacities add up to {total:g}, not 100")
    return single(sizes[child][0] / 100)


def _size(properties: Properties, key: str) -> tuple[float, bool]:
    """A queue's capacity, and whether that is a weight, such as `2w`, rather than a percentage."""
    text = properties.text(key)
    if text.startswith("["):
        raise properties.fault(key, f"amounts such as {quote(text)} are not supported, only percentages and weights")
    if re.fullmatch(DECIMAL + "w", text):
        return single(float(text[:-1])), True
    return single(properties.percent(key, 0, most=100)), False
