"""A problem file as the plain models see it: time in steps, and each resource divided by its common factor."""

import math
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """A stage that could run: `gangs` gangs, each starting in `starts` and holding `demand` for `length` steps."""

    stage: int
    gangs: int
    length: int
    demand: list[int]
    starts: range


@dataclass(frozen=True)
class Request:
    """A reservation. It has no tasks if it cannot run even alone."""

    interpreter: str
    value: int
    required: bool
    tasks: list[Task]

    @property
    def ordered(self) -> bool:
        return self.interpreter.startswith("R_ORDER")


def read_requests(problem: Json) -> tuple[list[int], list[Request]]:
    """The capacities, and one request for each reservation."""
    plan, reservations = problem["plan"], problem["reservations"]
    stages = [stage for reservation in reservations for stage in reservation["stages"]]
    units = {name: math.gcd(*(s["capability"].get(name, 0) for s in stages)) or 1 for name in plan["capacity"]}
    capacities = [plan["capacity"][name] // unit for name, unit in units.items()]
    origin = first_step(problem)
    return capacities, [
        Request(r["interpreter"], r.get("value", 1), r.get("required", False), _tasks(plan, units, origin, r))
        for r in reservations
    ]


def first_step(problem: Json) -> int:
    """The models count steps from here."""
    return int(min((r["arrival"] for r in problem["reservations"]), default=0) // problem["plan"]["step"])


def in_steps(plan: Json, milliseconds: int) -> int:
    """Rounded up."""
    return int(-(-milliseconds // plan["step"]))


def _tasks(plan: Json, units: dict[str, int], origin: int, reservation: Json) -> list[Task]:
    stages = reservation["stages"]
    lengths = [in_steps(plan, stage["duration"]) for stage in stages]
    opens, closes = in_steps(plan, reservation["arrival"]) - origin, reservation["deadline"] // plan["step"] - origin
    ordered = reservation["interpreter"].startswith("R_ORDER")
    tasks = []
    for index, stage in enumerate(stages):
        before, after = (sum(lengths[:index]), sum(lengths[index + 1 :])) if ordered else (0, 0)
        starts = range(opens + before, closes - after - lengths[index] + 1)
        if starts and _allowed(plan, stage):
            demand = [stage["capability"].get(name, 0) // unit * stage["concurrency"] for name, unit in units.items()]
            tasks.append(Task(index, stage["containers"] // stage["concurrency"], lengths[index], demand, starts))
    return tasks if reservation["interpreter"] == "R_ANY" or len(tasks) == len(stages) else []


def _allowed(plan: Json, stage: Json) -> bool:
    return stage["containers"] % stage["concurrency"] == 0 and all(
        stage["capability"].get(name, 0) <= most
        for name, most in plan.get("maximum_allocation", {}).items()
        if name == "memory" or plan.get("calculator") != "default"
    )
