"""The CP-SAT back end.

It fills the model's proto through `cp_model_helper`, because `cp_model` imports pandas, which is slow to load.
"""

import math

import numpy as np
from ortools.sat.python import cp_model_helper as sat

from optplan.exact.formulation import Cumulative, Formulation
from optplan.exact.model import Ints, Model, ints
from optplan.exact.progress import Progress
from optplan.exact.request import Request

_NO_LOWER_LIMIT = -(2**63)
_EXACT_IN_A_DOUBLE = 2**53


class _Listener(sat.SolutionCallback):
    def __init__(self, solver: sat.SolveWrapper, progress: Progress) -> None:
        super().__init__()
        self._solver, self._progress = solver, progress

    def OnSolutionCallback(self) -> None:  # noqa: N802 (CP-SAT's name)
        self._progress.solution(ints(list(self.Response().solution)))  # type: ignore[no-untyped-call]
        self._stop_if_settled()

    def on_bound(self, least: float) -> None:
        if abs(least) < _EXACT_IN_A_DOUBLE:
            self._progress.bound(math.ceil(-least))
            self._stop_if_settled()

    def _stop_if_settled(self) -> None:
        if self._progress.is_settled:
            self._solver.stop_search()


def solve(request: Request, formulation: Formulation, progress: Progress) -> None:
    proto = to_proto(formulation, progress.hint)
    solver = sat.SolveWrapper()
    listener = _Listener(solver, progress)
    solver.set_parameters(_parameters(request, formulation, progress.seconds_left()))
    solver.add_solution_callback(listener)
    solver.add_best_bound_callback(listener.on_bound)
    response = solver.solve(proto)  # type: ignore[no-untyped-call]
    if response.status == sat.CpSolverStatus.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {response.solution_info}")
    if response.status == sat.CpSolverStatus.INFEASIBLE:
        progress.infeasible()
    elif response.status != sat.CpSolverStatus.UNKNOWN:  # which comes with a false bound of 0
        values = ints(list(response.solution))
        progress.solution(values)
        if response.status == sat.CpSolverStatus.OPTIMAL:
            progress.bound(int(formulation.model.objective @ values))
        else:
            listener.on_bound(response.best_objective_bound)


def to_proto(formulation: Formulation, hint: Ints | None) -> sat.CpModelProto:
    proto = sat.CpModelProto()
    _add_model(proto, formulation.model)
    for cumulative in formulation.cumulatives:
        _add_cumulative(proto, cumulative)
    if hint is not None:
        proto.solution_hint.vars.extend(range(len(hint)))
        proto.solution_hint.values.extend(hint.tolist())
    return proto


def _add_model(proto: sat.CpModelProto, model: Model) -> None:
    for upper in model.upper.tolist():
        proto.variables.add().domain.extend((0, upper))
    for columns, coefficients, limit in model.rows():
        row = proto.constraints.add().linear
        row.vars.extend(columns)
        row.coeffs.extend(coefficients)
        row.domain.extend((_NO_LOWER_LIMIT, limit))
    weighted = np.flatnonzero(model.objective)
    proto.objective.vars.extend(weighted.tolist())
    proto.objective.coeffs.extend((-model.objective[weighted]).tolist())  # CP-SAT minimises


def _add_cumulative(proto: sat.CpModelProto, cumulative: Cumulative) -> None:
    first = len(proto.constraints)
    for span in cumulative.spans:
        constraint = proto.constraints.add()
        if span.present is not None:
            constraint.enforcement_literal.append(span.present)
        interval = constraint.interval
        interval.size.offset = span.length
        for edge, offset in ((interval.start, span.start), (interval.end, span.start + span.length)):
            edge.offset = offset
            if span.column is not None:
                edge.vars.append(span.column)
                edge.coeffs.append(span.stride)
    limit = proto.constraints.add().cumulative
    limit.capacity.offset = cumulative.capacity
    limit.intervals.extend(range(first, first + len(cumulative.spans)))
    for span in cumulative.spans:
        limit.demands.add().offset = span.amount


def _parameters(request: Request, formulation: Formulation, seconds: float | None) -> sat.SatParameters:
    parameters = sat.SatParameters()
    parameters.num_workers = request.workers
    parameters.random_seed = request.seed % 2**31
    parameters.catch_sigint_signal = False
    parameters.absolute_gap_limit = 0  # it is applied to doubles, which cannot tell large neighbours apart
    if seconds is not None:
        parameters.max_time_in_seconds = seconds
    if request.work is not None:
        parameters.max_deterministic_time = max(request.work, 0)
        parameters.interleave_search = request.workers > 1
    if not formulation.cumulatives:
        parameters.linearization_level = 2
        parameters.subsolvers.append("max_lp")
    return parameters
