"""What the plain models have in common as programs: arguments, the clock, the progress and the result file."""

import argparse
import json
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import groupby, pairwise
from pathlib import Path

from benchmarks.peers.requests import Json, Request, first_step, in_steps, read_requests

# How many gangs of a reservation begin at each (stage, step). Empty if it is rejected.
Starts = Counter[tuple[int, int]]


@dataclass
class Attempt:
    """One run of a model. The clock includes reading the file and building the model."""

    solver: str
    seconds: float
    workers: int
    seed: int
    began: float = field(default_factory=time.monotonic)
    value: int | None = None
    bound: int | None = None
    progress: list[Json] = field(default_factory=list)

    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def remaining(self) -> float:
        return max(0.0, self.seconds - self.elapsed())

    def found(self, value: float) -> None:
        self.value = round(value)
        self._record()

    def proved(self, bound: float) -> None:
        """Values are whole, so a bound is rounded down, less the solver's rounding error."""
        if math.isfinite(bound) and (whole := math.floor(bound + 1e-4)) != self.bound:
            self.bound = whole
            self._record()

    def _record(self) -> None:
        self.progress.append(
            {"seconds": self.elapsed(), "value": self.value, "bound": self.bound, "source": self.solver}
        )


Solve = Callable[[list[int], list[Request], Attempt], list[Starts] | None]


def main(solve: Solve, solver: str) -> None:
    """`solver` is the name of the package that does the solving."""
    parser = argparse.ArgumentParser()
    parser.add_argument("problem", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--time-limit", type=float, required=True)
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    arguments = parser.parse_args()
    attempt = Attempt(solver, arguments.time_limit, arguments.workers, arguments.seed)
    problem = json.loads(arguments.problem.read_bytes())
    plan = solve(*read_requests(problem), attempt)
    arguments.output.write_text(json.dumps(result_file(problem, plan, attempt)))


def result_file(problem: Json, plan: list[Starts] | None, attempt: Attempt) -> Json:
    reservations, origin = problem["reservations"], first_step(problem)
    chosen = list(zip(reservations, plan or [Counter()] * len(reservations), strict=True))
    value, bound = sum(reservation.get("value", 1) for reservation, starts in chosen if starts), attempt.bound
    gap = None if bound is None else (bound - value) / max(bound, 1)
    return {
        "version": 1,
        "status": "unknown" if plan is None else "optimal" if value == bound else "feasible",
        "objective": {"name": "value", "value": value, "bound": bound, "gap": gap},
        "reservations": [_outcome(problem["plan"], origin, reservation, starts) for reservation, starts in chosen],
        "progress": attempt.progress,
        "run": {"seconds": attempt.elapsed(), "versions": {attempt.solver: version(attempt.solver)}},
    }


def _outcome(plan: Json, origin: int, reservation: Json, starts: Starts) -> Json:
    if not starts:
        reason = {"code": "not_chosen", "message": "the solver left it out"}
        return {"id": reservation["id"], "accepted": False, "reason": reason}
    gangs = [
        {"stage": stage, "start": (origin + step) * plan["step"], "count": count}
        for (stage, step), count in sorted(starts.items())
    ]
    allocation = _skyline(plan, reservation["stages"], gangs)
    return {"id": reservation["id"], "accepted": True, "gangs": gangs, "allocation": allocation}


def _skyline(plan: Json, stages: list[Json], gangs: list[Json]) -> list[Json]:
    def end(gang: Json) -> int:
        return int(gang["start"] + in_steps(plan, stages[gang["stage"]]["duration"]) * plan["step"])

    def held(piece: tuple[int, int]) -> dict[str, int]:
        running = [(stages[gang["stage"]], gang["count"]) for gang in gangs if gang["start"] <= piece[0] < end(gang)]
        return {
            name: sum(count * stage["concurrency"] * stage["capability"].get(name, 0) for stage, count in running)
            for name in plan["capacity"]
        }

    edges = sorted({edge for gang in gangs for edge in (gang["start"], end(gang))})
    runs = ((amounts, list(pieces)) for amounts, pieces in groupby(pairwise(edges), held))
    return [{"start": run[0][0], "end": run[-1][1], "resource": level} for level, run in runs if any(level.values())]
