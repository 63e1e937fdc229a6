"""Problems written by hand. Every time and duration here is in steps of 1000 ms, and may be a fraction.

Wherever resources are asked for, a bare number means that much `memory`.

    problem(reservation("a", 0, 4, stage(10, duration=2), value=3), capacity=10, now=1)
"""

from optplan.core.problem import Gang
from optplan.formats.problem_file import load

STEP = 1000


def ms(steps):
    return round(steps * STEP)


def resources(amount):
    return amount if isinstance(amount, dict) else {"memory": amount}


def stage(size=1, duration=1, gangs=1, concurrency=1):
    """`gangs` gangs, each of `concurrency` containers of `size`."""
    return {
        "capability": resources(size),
        "containers": gangs * concurrency,
        "concurrency": concurrency,
        "duration": ms(duration),
    }


def gangs(*triples):
    """A placement, from (stage, start, count) triples."""
    return tuple(Gang(number, ms(start), count) for number, start, count in triples)


def reservation(name, arrival, deadline, *stages, interpreter="R_ALL", period=0, placement=(), **keys):
    """`placement` is a list of (stage, start, count). Other keys (value, user, required, pinned) go in as they are."""
    return {
        "id": name,
        "arrival": ms(arrival),
        "deadline": ms(deadline),
        "interpreter": interpreter,
        "stages": list(stages),
        "period": ms(period),
        "placement": [{"stage": gang.stage, "start": gang.start, "count": gang.count} for gang in gangs(*placement)],
        **keys,
    }


def fixed(start, end, amount, user=None):
    entry = {"allocation": [{"start": ms(start), "end": ms(end), "resource": resources(amount)}]}
    return entry if user is None else entry | {"user": user}


def quotas(instantaneous=100, average=100, window=86_400):
    """A `capacity_over_time` policy."""
    return {
        "kind": "capacity_over_time",
        "window": ms(window),
        "instantaneous_max": instantaneous,
        "average_max": average,
    }


def problem_dict(*reservations, capacity=10, fixed=(), changes=(), now=None, max_period=86_400, **plan):
    """A problem file's content. `changes` is a list of (at, capacity). Other keys go into the plan as they are."""
    plan = {"step": STEP, "capacity": resources(capacity), "max_period": ms(max_period), **plan}
    if changes:
        plan["capacity_changes"] = [{"at": ms(at), "capacity": resources(amount)} for at, amount in changes]
    if now is not None:
        plan["now"] = ms(now)
    loads = [{"id": f"fixed-{number}", **entry} for number, entry in enumerate(fixed)]
    return {"version": 1, "plan": plan, "fixed": loads, "reservations": list(reservations)}


def problem(*reservations, **keys):
    """`problem_dict`, loaded."""
    return load(problem_dict(*reservations, **keys))
