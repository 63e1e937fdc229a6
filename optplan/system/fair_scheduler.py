"""The fair scheduler's allocation file, and a queue's steady fair share of the cluster."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from optplan.agents.calculators import single
from optplan.core.errors import InputError
from optplan.core.fields import Resources
from optplan.formats.places import quote
from optplan.system.properties import DECIMAL, Properties

_QUEUE_TAGS = ("queue", "pool")
_RESOURCE_NAMES = {"mb": "memory", "memory": "memory", "memory-mb": "memory", "vcores": "vcores", "cpu": "vcores"}
_AMOUNT_FIRST = re.compile(rf"(?P<number>{DECIMAL}) ?(?P<percent>%?) ?(?P<name>mb|memory|vcores|cpu|(?<=%))")
_NAME_FIRST = re.compile(rf"(?P<name>[\w./-]+) ?= ?(?P<number>{DECIMAL}) ?(?P<percent>%?)")


@dataclass(frozen=True, slots=True)
class FairQueue:
    """`settings` are its own elements by their tags, and `defaults` those at the top of the file."""

    path: str
    settings: Properties
    defaults: Properties
    reservable: bool
    children: tuple["FairQueue", ...]


class Claim(NamedTuple):
    """A queue's terms for one resource. `least` wins over `most`."""

    weight: float
    least: int
    most: int


def queue_tree(allocations: Element, origin: str) -> FairQueue:
    """The root queue, which the file may spell out or leave implied."""
    root = Element("queue")
    root.extend(child for child in allocations if child.tag in _QUEUE_TAGS)
    if spelt := [child for child in root if child.get("name", "").strip().lower() == "root"]:
        if len(root) > 1:
            raise InputError(f"{origin}: with a queue named root, all the others must be inside it")
        root = spelt[0]
    return _queue(root, "root", _settings(allocations, origin))


def lineages(queue: FairQueue, above: tuple[FairQueue, ...] = ()) -> Iterator[tuple[FairQueue, ...]]:
    """For each reservable queue, the queues from the root down to it."""
    if queue.reservable:
        yield (*above, queue)
    for child in queue.children:
        yield from lineages(child, (*above, queue))


def shares_vcores(queue: FairQueue) -> bool:
    """Under the policy `fair` its children have shares of memory alone."""
    default = queue.defaults.text("defaultQueueSchedulingPolicy", "fair")
    name = queue.settings.text("schedulingPolicy", queue.settings.text("schedulingMode", default))
    policy = name.rpartition(".")[2].lower()
    if policy not in ("fair", "fairsharepolicy", "drf", "dominantresourcefairnesspolicy"):
        raise queue.settings.fault("schedulingPolicy", f"must be fair or drf in a parent queue, not {quote(name)}")
    return not policy.startswith("fair")


def steady_share(lineage: Sequence[FairQueue], cluster: Resources) -> Resources:
    """The share of the last queue when every queue in the file is busy."""
    share = dict(cluster)
    for parent, child in pairwise(lineage):
        claims = {sibling.path: _claims(sibling, cluster) for sibling in parent.children}
        for name in share:
            level = _level([claim[name] for claim in claims.values()], share[name])
            share[name] = _part(claims[child.path][name], level) if name == "memory" or shares_vcores(parent) else 0
    return share


def _part(claim: Claim, level: float) -> int:
    return max(claim.least, min(claim.most, int(claim.weight * level)))


def _level(claims: Sequence[Claim], total: int) -> float:
    """The least amount for each unit of weight at which the parts use up `total`, or all that they may."""
    low, high = 0.0, max(((claim.most + 1) / claim.weight for claim in claims if claim.weight), default=0.0)
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(_part(claim, middle) for claim in claims) < total else (low, middle)
    return high


def _settings(element: Element, origin: str) -> Properties:
    return Properties({child.tag: child.text or "" for child in element}, origin)


def _queue(element: Element, path: str, defaults: Properties) -> FairQueue:
    origin, children = f"{defaults.origin}: queue {quote(path)}", {}
    for child in element:
        if child.tag in _QUEUE_TAGS:
            name = child.get("name", "").strip()
            if not 0 < len(name) <= 255 or "." in name:
                raise InputError(f"{origin}: a queue's name has no dot and 1 to 255 characters, unlike {quote(name)}")
            if name in children:
                raise InputError(f"{origin}: it has two queues named {quote(name)}")
            children[name] = _queue(child, f"{path}.{name}", defaults)
    reservable = element.find("reservation") is not None
    if reservable and (children or path == "root" or element.get("type") == "parent"):
        raise InputError(f"{origin}: only a leaf queue can have a reservation element")
    return FairQueue(path, _settings(element, origin), defaults, reservable, tuple(children.values()))


def _claims(queue: FairQueue, cluster: Resources) -> dict[str, Claim]:
    weight = queue.settings.text("weight", "1")
    if not re.fullmatch(DECIMAL, weight):
        raise queue.settings.fault("weight", f"must be a number, 0 or more, not {quote(weight)}")
    least = _amounts(queue.settings, "minResources", cluster)
    most = _amounts(queue.settings, "maxResources", cluster)
    most = most or _amounts(queue.defaults, "queueMaxResourcesDefault", cluster)
    return {name: Claim(single(float(weight)), least.get(name, 0), most.get(name, cluster[name])) for name in cluster}


def _amounts(settings: Properties, key: str, cluster: Resources) -> Resources:
    amounts, text = {}, " ".join(settings.text(key).lower().split())
    for part in filter(None, map(str.strip, text.split(","))):
        if not (match := _AMOUNT_FIRST.fullmatch(part) or _NAME_FIRST.fullmatch(part)):
            forms = "'4096 mb, 2 vcores', 'memory-mb=4096, vcores=2' or '50%'"
            raise settings.fault(key, f"must be written like {forms}, not {quote(text)}")
        for name, whole in cluster.items():
            if match["name"] in ("", name) or _RESOURCE_NAMES.get(match["name"]) == name:
                amounts[name] = int(Fraction(match["number"]) * (Fraction(whole, 100) if match["percent"] else 1))
    return amounts
