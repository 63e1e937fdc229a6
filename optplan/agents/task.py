"""What a stage allocator is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

from optplan.agents.calculators import Calculator
from optplan.core.skyline import Skyline, Vector

TOO_MANY_GANGS = "a stage has too many gangs to place one group at a time"
# What placing one group of gangs costs, in runs looked at, with all that is done with it afterwards.
WORK_PER_GROUP = 20


@dataclass(slots=True)
class StageTask:
    """Place `gangs` gangs, each holding `demand` for `duration`, in `[start, end)`.

    `room` and `load` allow for the request's earlier stages, which hold nothing before `held_from`.
    """

    gangs: int
    demand: Vector
    duration: int
    start: int
    end: int
    early: bool
    step: int
    grain: int
    calculator: Calculator
    room: Skyline
    load: Skyline
    held_from: int


# How many gangs start at each instant, or None if they cannot all be placed.
Allocator = Callable[[StageTask], dict[int, int] | None]
