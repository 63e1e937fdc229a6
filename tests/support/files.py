"""One small problem in each format, and the errors of files."""

import pytest

import optplan

TWO_AM = 1_805_162_400_000  # 2027-03-16 UTC
MINUTE, HOUR = 60_000, 3_600_000
SETTINGS = {"step": "1m", "capacity": "memory=100GiB,vcores=100"}

CSV = """\
id,user,arrival,deadline,interpreter,value,containers,concurrency,duration,memory,vcores
load,zoë,2027-03-16T02:00,2027-03-16T08:00,order,7,20,10,1h30m,4GiB,2
load,zoë,2027-03-16T02:00,2027-03-16T08:00,order,7,4,4,30m,1024,1
010,no,2027-03-16T02:00,2027-03-16T03:00,all,1,2,1,15m,512MiB,1
"""

YAML = """\
version: 1
plan: {step: 1m, capacity: {memory: 100GiB, vCores: 100}}
reservations:
  - id: load
    user: zoë
    arrival: 2027-03-16T02:00:00Z
    deadline: 2027-03-16 08:00
    interpreter: order
    value: 7
    stages:
      - {capability: {memory: 4GiB, vcores: 2}, containers: 20, concurrency: 10, duration: 1h30m}
      - {capability: {memory: 1024, vcores: 1}, containers: 4, concurrency: 4, duration: 30m}
  - id: 010
    user: no
    arrival: 2027-03-16T02:00
    deadline: 2027-03-16T03:00
    interpreter: R_ALL
    required: no
    stages:
      - {capability: {memory: 512MiB, vcores: 1}, containers: 2, concurrency: 1, duration: 15m}
"""


def canonical():
    """What `CSV` with `SETTINGS`, and `YAML`, both spell."""

    def stage(memory, vcores, containers, concurrency, minutes):
        counts = {"containers": containers, "concurrency": concurrency, "duration": minutes * MINUTE}
        return {"capability": {"memory": memory, "vcores": vcores}, **counts}

    def request(name, user, hours, interpreter, *stages):
        window = {"arrival": TWO_AM, "deadline": TWO_AM + hours * HOUR}
        return {"id": name, "user": user, **window, "interpreter": interpreter, "stages": list(stages)}

    requests = [
        request("load", "zoë", 6, "R_ORDER", stage(4096, 2, 20, 10, 90), stage(1024, 1, 4, 4, 30)) | {"value": 7},
        request("010", "no", 1, "R_ALL", stage(512, 1, 2, 1, 15)),
    ]
    plan = {"step": MINUTE, "capacity": {"memory": 102_400, "vcores": 100}}
    return {"version": 1, "plan": plan, "reservations": requests}


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def complaint(source, **settings):
    with pytest.raises(optplan.InputError) as caught:
        optplan.load(source, **settings)
    return str(caught.value)
