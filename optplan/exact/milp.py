"""The MILP back end: a PuLP problem, solved by HiGHS or by any other solver that PuLP finds."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

import highspy
import numpy as np
import pulp  # type: ignore[import-untyped]

from optplan.exact.formulation import Formulation
from optplan.exact.model import Ints, Model, ints
from optplan.exact.progress import Progress
from optplan.exact.request import HIGHS
from optplan.exact.size import most_entries
from optplan.exact.time_indexed import time_indexed

# Solvers work in doubles, and take 0.000001 for 0. Up to these sizes that cannot hide a whole unit.
_MAX_COEFFICIENT = 2**19
_MAX_WEIGHT = 2**24
_BOUND_MARGIN = 0.01
_NODES_PER_WORK = 100
_CBC = ("PULP_CBC_CMD", "COIN_CMD")
_SHARE_FOR_PROGRAMS = 0.85  # of the time left: they hand over their plan only at the end


def solve(progress: Progress) -> None:
    request = progress.request
    formulation = time_indexed(request.instance, request.goal, most_entries("milp"))
    exact, model = formulation.model, _with_small_numbers(formulation.model)
    problem, variables = _to_pulp(model)
    hint = progress.hint(formulation)
    relay = _Relay(progress, formulation, model.scale)
    if request.solver in (None, HIGHS):
        _solve_with_highs(problem, hint, relay)
    else:
        _solve_with_other(problem, variables, hint, relay)
    if not progress.is_settled and (model.scale > 1 or not np.array_equal(model.coefficients, exact.coefficients)):
        progress.warn("had to round the problem's large numbers, which weakens its proofs; 'cpsat' does not")


@dataclass(frozen=True, slots=True)
class _Relay:
    """Passes on a solver's doubles as whole numbers."""

    progress: Progress
    formulation: Formulation
    scale: int

    def solution(self, values: Any) -> None:
        self.progress.solution(self.formulation, ints(np.rint(values)))

    def bound(self, least: float) -> None:
        if math.isfinite(least):
            self.progress.bound(self.formulation, math.floor(_BOUND_MARGIN + abs(least) * 1e-10 - least) * self.scale)

    def most_nodes(self) -> int | None:
        work = self.progress.work_left
        return None if work is None else math.ceil(min(work * _NODES_PER_WORK, 2**31 - 1))


def _with_small_numbers(model: Model) -> Model:
    """A relaxation without large numbers: rows are rounded down and weights up, so that its bounds hold for the model.

    Its `scale` leads back to the model's own objective.
    """
    divisors = -(-np.maximum.reduceat(np.abs(model.coefficients), model.offsets[:-1]) // _MAX_COEFFICIENT)
    scale = max(-(-int(np.abs(model.objective).max()) // _MAX_WEIGHT), 1)
    return replace(
        model,
        objective=-(-model.objective // scale),
        scale=scale,
        coefficients=model.coefficients // np.repeat(divisors, np.diff(model.offsets)),
        limits=model.limits // divisors,
    )


def _to_pulp(model: Model) -> tuple[pulp.LpProblem, list[pulp.LpVariable]]:
    """It minimises the negated objective, because solvers differ on the sign of a maximisation's bound."""
    problem = pulp.LpProblem("optplan", pulp.LpMinimize)
    # PuLP orders columns by name, and leaves out those that appear nowhere.
    variables = [
        problem.add_variable(f"x{column:09}", 0, upper, pulp.LpInteger)
        for column, upper in enumerate(model.upper.tolist())
    ]
    problem.setObjective(pulp.LpAffineExpression(zip(variables, (-model.objective).tolist(), strict=True)))
    for columns, coefficients, limit in model.rows():
        terms = pulp.LpAffineExpression(zip(map(variables.__getitem__, columns), coefficients, strict=True))
        problem.addConstraint(pulp.LpConstraint(terms, pulp.LpConstraintLE, rhs=limit))
    return problem, variables


def _solve_with_highs(problem: pulp.LpProblem, hint: Ints | None, relay: _Relay) -> None:
    """PuLP builds the model. It ignores a start, and calls any plan optimal, so the rest is said to HiGHS directly."""
    progress = relay.progress
    solver = pulp.HiGHS(msg=False, gapRel=0, threads=1, random_seed=progress.request.seed % 2**31)
    solver.createAndConfigureSolver(problem)
    solver.buildSolverModel(problem)
    highs = problem.solverModel
    if (nodes := relay.most_nodes()) is not None:
        highs.setOptionValue("mip_max_nodes", nodes)
    if (seconds := progress.seconds_left) is not None:
        highs.setOptionValue("time_limit", float(seconds))
    if hint is not None:
        highs.setSolution(len(hint), np.arange(len(hint), dtype=np.int32), hint.astype(float))

    def on_pause(event: Any) -> None:
        relay.bound(event.data_out.mip_dual_bound)
        event.interrupt(progress.is_settled)

    highs.cbMipImprovingSolution.subscribe(lambda event: relay.solution(event.data_out.mip_solution))
    highs.cbMipInterrupt.subscribe(on_pause)
    highs.run()
    status, statuses = highs.getModelStatus(), highspy.HighsModelStatus
    if status in (statuses.kInfeasible, statuses.kUnboundedOrInfeasible):  # every column is bounded
        progress.infeasible()
    elif status in (statuses.kOptimal, statuses.kTimeLimit, statuses.kSolutionLimit, statuses.kInterrupt):
        if highs.getSolution().value_valid:
            relay.solution(highs.getSolution().col_value)
        if status == statuses.kOptimal:
            relay.bound(highs.getInfo().mip_dual_bound)
    else:
        progress.warn(f"gave up: {highs.modelStatusToString(status)}")


def _solve_with_other(
    problem: pulp.LpProblem, variables: list[pulp.LpVariable], hint: Ints | None, relay: _Relay
) -> None:
    """PuLP passes on no bound, and its "optimal" may stand for a limit or a tolerance. So mostly just the plan counts.

    Of CBC it is known that PuLP tells a finished search from a stopped one.
    """
    progress, name = relay.progress, relay.progress.request.solver
    seconds = progress.seconds_left
    if seconds is None and name not in _CBC:
        seconds = progress.work_left  # PuLP has no limit on work that all solvers know
    limit = math.inf if seconds is None else seconds * _SHARE_FOR_PROGRAMS
    solver = pulp.getSolver(name, msg=False, timeLimit=None if seconds is None else limit)
    solver.optionsDict.update(gapRel=0, warmStart=hint is not None)
    if name in _CBC:
        solver.optionsDict.update(maxNodes=relay.most_nodes())
    for variable, value in zip(variables, () if hint is None else hint.tolist(), strict=False):
        variable.setInitialValue(value)
    began = time.monotonic()
    problem.solve(solver)
    relay.solution([variable.varValue or 0 for variable in variables])
    if name in _CBC and time.monotonic() - began < limit:  # cut short in presolve, CBC says "infeasible"
        if problem.sol_status == pulp.LpSolutionOptimal:
            relay.bound(problem.objective.value())
        elif problem.status == pulp.LpStatusInfeasible:
            progress.infeasible()
