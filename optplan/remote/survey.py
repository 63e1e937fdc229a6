"""A queue's capacity and rules. No one call gives them, and some are only in the scheduler's own file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from optplan.agents.calculators import single
from optplan.core.fields import Resources
from optplan.remote.connection import API, Connection, RefusedError, ServerError
from optplan.remote.wire import named
from optplan.system.configuration import Queue, queue_from_properties, read_queues
from optplan.system.queue_paths import full_path

_MISSHAPEN = (AttributeError, KeyError, OverflowError, TypeError, ValueError)


def find_queue(connection: Connection, name: str) -> tuple[str, Resources]:
    """Its full path, and its plan's capacity."""
    try:
        scheduler = connection.get(f"{API}/scheduler")["scheduler"]["schedulerInfo"]
        if scheduler["type"] == "fairScheduler":
            queues = {queue["queueName"]: queue for queue in _tree(scheduler["rootQueue"], "childQueues")}
            share = queues[path := full_path(name, queues)]["steadyFairResources"]
            return path, named((int(share["memory"]), int(share["vCores"])))
        queues = {queue["queuePath"]: queue for queue in _tree(scheduler, "queues") if "absoluteCapacity" in queue}
        fraction = single(float(queues[path := full_path(name, queues)]["absoluteCapacity"]) / 100)
        cluster = connection.get(f"{API}/metrics")["clusterMetrics"]
        return path, named((int(cluster["totalMB"] * fraction), int(cluster["totalVirtualCores"] * fraction)))
    except _MISSHAPEN as error:
        if type(error) not in _MISSHAPEN:  # an `InputError` about the name
            raise
        raise ServerError(f"{connection.addresses[0]} describes neither a capacity nor a fair scheduler") from None


def rules_of(connection: Connection, path: str, config: str | None, site: str | None) -> Queue:
    """From the scheduler's file `config` and from `site`, or else from the server. Its plan has no capacity."""
    if config is not None and site is not None:
        return configured(path, config, site)
    live = _published(connection, path)
    if config is None:
        return live
    own = configured(path, config, None)
    plan = replace(live.plan, policy=own.plan.policy, calculator=own.plan.calculator)
    agent = f"{own.agent.split('-')[0]}-{live.agent.split('-')[1]}"
    return replace(own, plan=plan, agent=agent, warnings=live.warnings + own.warnings)


def configured(name: str, config: str, site: str | None) -> Queue:
    queues = read_queues(config, site)
    return queues[full_path(name, queues)]


def _published(connection: Connection, path: str) -> Queue:
    """`/conf` has what `yarn-site.xml` sets. Some servers show it only to administrators."""
    try:
        properties = {entry["key"]: entry["value"] for entry in connection.get("/conf")["properties"]}
    except (RefusedError, *_MISSHAPEN):
        hidden = "the server does not show its settings, so Hadoop's defaults are assumed; pass --config and --site"
        return replace(queue_from_properties({}, path), warnings=(hidden,))
    return queue_from_properties(properties, path, "the server's settings")


def _tree(queue: Any, key: str) -> Iterator[Any]:
    yield queue
    children = (queue.get(key) or {}).get("queue", [])
    for child in [children] if isinstance(children, dict) else children:
        yield from _tree(child, key)
