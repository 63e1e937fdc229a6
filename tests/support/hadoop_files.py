"""Hadoop's configuration files, written by hand."""

from xml.sax.saxutils import escape

CAPACITY = "yarn.scheduler.capacity."
SYSTEM = "yarn.resourcemanager.reservation-system."
CLUSTER = {"memory": 102400, "vcores": 100}


def configuration(properties, prefix=""):
    entries = (
        f"<property><name>{prefix}{name}</name><value>{escape(str(value))}</value></property>"
        for name, value in properties.items()
    )
    return f"<configuration>{''.join(entries)}</configuration>"


def capacity_scheduler(changes=None):
    """`root.plan` is reservable, and has half of the cluster."""
    queues = {"root.queues": "plan,other", "root.plan.capacity": 50, "root.other.capacity": 50}
    return configuration(queues | {"root.plan.reservable": "true"} | (changes or {}), CAPACITY)


def fair_scheduler(queues, top="<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>"):
    return f"<allocations>{top}{queues}</allocations>"


def site(properties=None):
    return configuration({SYSTEM + "enable": "true"} | (properties or {}))


def saved(folder, scheduler, site=None):
    """The paths of the files, as `read_queues` takes them."""
    texts = {"scheduler.xml": scheduler} | ({} if site is None else {"site.xml": site})
    for name, text in texts.items():
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [folder / name for name in texts]
