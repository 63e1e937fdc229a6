"""The CP-SAT back end: improve the plan by whatever suits the instance, then solve the whole model."""

import math
from functools import partial
from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as sat

from optplan.exact.cpsat_proto import to_proto
from optplan.exact.formulation import Formulation
from optplan.exact.intervals import intervals
from optplan.exact.model import Ints, Model, ints
from optplan.exact.progress import Progress
from optplan.exact.size import Census
from optplan.exact.time_indexed import time_indexed
from optplan.exact.windows import WINDOW_COLUMNS, sweep_windows

_EXACT_IN_A_DOUBLE = 2**53
_WORK_PER_WINDOW = 0.2
_WORK_OF_FIRST_TRY = 1.0
_WORK_OF_NEIGHBOURHOODS = 60.0
_SHARE_OF_NEIGHBOURHOODS = 0.7
_MAX_GANGS_FOR_NEIGHBOURHOODS = 1000


def solve(progress: Progress) -> None:
    instance, goal = progress.request.instance, progress.request.goal
    census = Census.of(instance)
    whole = (intervals if census.uses_intervals("cpsat") else time_indexed)(instance, goal)
    if census.is_rigid and not whole.cumulatives and census.starts > 3 * WINDOW_COLUMNS:
        _improve_by_windows(progress, whole)
    elif not census.is_rigid and census.interval_entries and census.gangs <= _MAX_GANGS_FOR_NEIGHBOURHOODS:
        _run(progress, whole, _parameters(progress, whole, _WORK_OF_FIRST_TRY))
        if not progress.is_over:
            _improve_by_neighbourhoods(progress, whole if whole.cumulatives else intervals(instance, goal))
    _run(progress, whole, _parameters(progress, whole))


def _improve_by_windows(progress: Progress, whole: Formulation) -> None:
    hint = progress.hint(whole)
    values = np.zeros_like(whole.model.upper) if hint is None else hint
    if whole.model.admits(values):
        for better in sweep_windows(whole, values, partial(_solve_window, progress), progress.request.seed):
            progress.solution(whole, better)


def _solve_window(progress: Progress, model: Model, values: Ints) -> tuple[Ints, bool] | None:
    if progress.is_over:
        return None
    window = Formulation(model, ())
    parameters = _parameters(progress, window, _WORK_PER_WINDOW)
    parameters.num_workers, parameters.interleave_search = 1, False
    response = _respond(progress, sat.SolveWrapper(), to_proto(window, values), parameters)
    found = ints(list(response.solution))
    if len(found) and model.objective @ found >= model.objective @ values:
        return found, response.status == sat.CpSolverStatus.OPTIMAL
    return values, False


def _improve_by_neighbourhoods(progress: Progress, formulation: Formulation) -> None:
    """CP-SAT's large neighbourhood search finds much better plans on intervals than on counts, but proves nothing."""
    if progress.hint(formulation) is None:
        return
    parameters = _parameters(progress, formulation, _WORK_OF_NEIGHBOURHOODS, _SHARE_OF_NEIGHBOURHOODS)
    parameters.use_lns_only = True
    parameters.interleave_search |= parameters.num_workers == 1  # or else a lone worker has no such search
    _run(progress, formulation, parameters)


def _parameters(
    progress: Progress, formulation: Formulation, most_work: float = math.inf, share: float = 1
) -> sat.SatParameters:
    """For a solve that may use this share of what is left of the request's limits."""
    request, seconds, work = progress.request, progress.seconds_left, progress.work_left
    parameters = sat.SatParameters()
    parameters.num_workers = request.workers
    parameters.random_seed = request.seed % 2**31
    parameters.catch_sigint_signal = False
    parameters.absolute_gap_limit = 0  # it is applied to doubles, which cannot tell large neighbours apart
    parameters.max_time_in_seconds = math.inf if seconds is None else seconds * share
    parameters.max_deterministic_time = most_work if work is None else min(most_work, max(work, 0) * share)
    parameters.interleave_search = work is not None and request.workers > 1  # which is repeatable
    if not formulation.cumulatives:
        # Counts are only as good as their linear relaxation, which few workers would leave out.
        parameters.linearization_level = 2
        parameters.extra_subsolvers.append("max_lp")
    return parameters


class _Listener(sat.SolutionCallback):
    def __init__(self, solver: sat.SolveWrapper, progress: Progress, formulation: Formulation) -> None:
        super().__init__()
        self._solver, self._progress, self._formulation = solver, progress, formulation

    def OnSolutionCallback(self) -> None:  # noqa: N802 (CP-SAT's name)
        response = self.Response()  # type: ignore[no-untyped-call]
        self._progress.solution(self._formulation, ints(list(response.solution)))
        self._stop_if_settled()

    def on_bound(self, least: float) -> None:
        if abs(least) < _EXACT_IN_A_DOUBLE:
            self._progress.bound(self._formulation, math.ceil(-least))
            self._stop_if_settled()

    def _stop_if_settled(self) -> None:
        if self._progress.is_settled:
            self._solver.stop_search()


def _run(progress: Progress, formulation: Formulation, parameters: sat.SatParameters) -> None:
    """Solve a model of the whole instance, and pass on its plans and proofs."""
    if progress.is_over:
        return
    solver = sat.SolveWrapper()
    listener = _Listener(solver, progress, formulation)
    solver.add_solution_callback(listener)
    solver.add_best_bound_callback(listener.on_bound)
    response = _respond(progress, solver, to_proto(formulation, progress.hint(formulation)), parameters)
    solver.clear_solution_callback(listener)
    if response.status == sat.CpSolverStatus.INFEASIBLE:
        progress.infeasible()
    elif response.status != sat.CpSolverStatus.UNKNOWN:  # which comes with a false bound of 0
        values = ints(list(response.solution))
        progress.solution(formulation, values)
        if response.status == sat.CpSolverStatus.OPTIMAL:
            progress.bound(formulation, int(formulation.model.objective @ values))
        else:
            listener.on_bound(response.best_objective_bound)


def _respond(
    progress: Progress, solver: sat.SolveWrapper, proto: sat.CpModelProto, parameters: sat.SatParameters
) -> Any:
    if (seconds := progress.seconds_left) is not None:  # filling the proto took some
        parameters.max_time_in_seconds = min(parameters.max_time_in_seconds, seconds)
    solver.set_parameters(parameters)
    response = solver.solve(proto)  # type: ignore[no-untyped-call]
    if response.status == sat.CpSolverStatus.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {response.solution_info}")
    progress.spend(response.deterministic_time)
    return response
