"""A plain CP-SAT model: an optional interval for each gang, and a cumulative constraint for each resource."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ortools.sat.python import cp_model

from benchmarks.peers.program import Attempt, Starts, main
from benchmarks.peers.requests import Request, Task


@dataclass(frozen=True)
class _Stage:
    task: Task
    present: cp_model.IntVar
    starts: list[cp_model.IntVar]  # in rising order, which breaks the symmetry between gangs


class _Reporter(cp_model.CpSolverSolutionCallback):
    def __init__(self, attempt: Attempt) -> None:
        super().__init__()
        self.attempt = attempt

    def on_solution_callback(self) -> None:
        self.attempt.found(self.objective_value)


def solve(capacities: list[int], requests: list[Request], attempt: Attempt) -> list[Starts] | None:
    model = cp_model.CpModel()
    accepted = [model.new_bool_var("") for _ in requests]
    stages = [_add_request(model, request, flag) for request, flag in zip(requests, accepted, strict=True)]
    _add_capacities(model, capacities, [stage for own in stages for stage in own])
    model.maximize(cp_model.LinearExpr.weighted_sum(accepted, [request.value for request in requests]))
    # Every variable at its least rejects everything: a first plan, without which the neighbourhood search never starts.
    for index, variable in enumerate(model.proto.variables):
        model.add_hint(model.get_int_var_from_proto_index(index), variable.domain[0])

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = attempt.remaining()
    solver.parameters.num_workers = attempt.workers
    solver.parameters.random_seed = attempt.seed
    solver.best_bound_callback = attempt.proved
    if solver.solve(model, _Reporter(attempt)) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    attempt.proved(solver.best_objective_bound)
    return [
        Counter((s.task.stage, solver.value(start)) for s in own if solver.value(s.present) for start in s.starts)
        for own in stages
    ]


def _add_request(model: cp_model.CpModel, request: Request, accepted: cp_model.IntVar) -> list[_Stage]:
    if request.required:
        model.add(accepted == 1)
    if request.interpreter == "R_ANY" or not request.tasks:
        stages = [_add_stage(model, task, model.new_bool_var("")) for task in request.tasks]
        model.add_exactly_one([~accepted, *(stage.present for stage in stages)])
        return stages
    stages = [_add_stage(model, task, accepted) for task in request.tasks]
    if request.ordered:
        for earlier, later in pairwise(stages):
            model.add(later.starts[0] >= earlier.starts[-1] + earlier.task.length)
    if request.interpreter == "R_ORDER_NO_GAP":
        gangs = [(start, stage.task.length) for stage in stages for start in stage.starts]
        for (start, length), (following, _) in pairwise(gangs):
            model.add(following <= start + length)
    return stages


def _add_stage(model: cp_model.CpModel, task: Task, present: cp_model.IntVar) -> _Stage:
    starts = [model.new_int_var(task.starts[0], task.starts[-1], "") for _ in range(task.gangs)]
    for start, following in pairwise(starts):
        model.add(start <= following)
    return _Stage(task, present, starts)


def _add_capacities(model: cp_model.CpModel, capacities: list[int], stages: list[_Stage]) -> None:
    gangs = [
        (model.new_optional_fixed_size_interval_var(start, stage.task.length, stage.present, ""), stage.task.demand)
        for stage in stages
        for start in stage.starts
    ]
    for resource, capacity in enumerate(capacities):
        users = [(interval, demand[resource]) for interval, demand in gangs if demand[resource]]
        model.add_cumulative([interval for interval, _ in users], [amount for _, amount in users], capacity)


if __name__ == "__main__":
    main(solve, "ortools")
