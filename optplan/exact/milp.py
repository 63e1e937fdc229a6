"""The MILP back end: a PuLP problem, solved by HiGHS or by any other solver that PuLP finds."""

import math
from dataclasses import replace
from typing import Any

import highspy
import numpy as np
import pulp  # type: ignore[import-untyped]

from optplan.exact.formulation import Formulation
from optplan.exact.model import Ints, Model, ints
from optplan.exact.progress import Progress
from optplan.exact.request import HIGHS, Request

# Solvers work in doubles, and take 0.000001 for 0. Up to these sizes that cannot hide a whole unit.
_MAX_COEFFICIENT = 2**19
_MAX_WEIGHT = 2**24
_BOUND_MARGIN = 0.01
_NODES_PER_WORK = 200


def solve(request: Request, formulation: Formulation, progress: Progress) -> None:
    model = _with_small_numbers(formulation.model)
    problem, variables = _to_pulp(model)
    if request.solver in (None, HIGHS):
        _solve_with_highs(request, problem, progress, model.scale)
    else:
        _solve_with_other(request, problem, variables, progress)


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


def _solve_with_highs(request: Request, problem: pulp.LpProblem, progress: Progress, scale: int) -> None:
    """PuLP builds the model. It ignores a start, and calls any plan optimal, so the rest is said to HiGHS directly."""
    options = {"random_seed": request.seed % 2**31}
    if request.work is not None:
        options["mip_max_nodes"] = min(math.ceil(request.work * _NODES_PER_WORK), 2**31 - 1)
    solver = pulp.HiGHS(msg=False, gapRel=0, threads=1, **options)
    solver.createAndConfigureSolver(problem)
    solver.buildSolverModel(problem)
    highs = problem.solverModel
    if (seconds := progress.seconds_left()) is not None:
        highs.setOptionValue("time_limit", float(seconds))
    if progress.hint is not None:
        highs.setSolution(
            len(progress.hint), np.arange(len(progress.hint), dtype=np.int32), progress.hint.astype(float)
        )

    def report_bound(least: float) -> None:
        if math.isfinite(least):
            progress.bound(math.floor(_BOUND_MARGIN + abs(least) * 1e-9 - least) * scale)

    def on_pause(event: Any) -> None:
        report_bound(event.data_out.mip_dual_bound)
        event.interrupt(progress.is_settled)

    highs.cbMipImprovingSolution.subscribe(lambda event: progress.solution(_rounded(event.data_out.mip_solution)))
    highs.cbMipInterrupt.subscribe(on_pause)
    highs.run()
    status, statuses = highs.getModelStatus(), highspy.HighsModelStatus
    if status in (statuses.kInfeasible, statuses.kUnboundedOrInfeasible):  # every column is bounded
        progress.infeasible()
    elif status in (statuses.kOptimal, statuses.kTimeLimit, statuses.kSolutionLimit, statuses.kInterrupt):
        if highs.getSolution().value_valid:
            progress.solution(_rounded(highs.getSolution().col_value))
        if status == statuses.kOptimal:
            report_bound(highs.getInfo().mip_dual_bound)
    else:
        progress.warn(f"gave up: {highs.modelStatusToString(status)}")


def _solve_with_other(
    request: Request, problem: pulp.LpProblem, variables: list[pulp.LpVariable], progress: Progress
) -> None:
    """PuLP passes on no bound, and its "optimal" may stand for a time limit or a tolerance. So only the plan counts."""
    if progress.hint is not None:
        for variable, value in zip(variables, progress.hint.tolist(), strict=True):
            variable.setInitialValue(value)
    solver = pulp.getSolver(request.solver, msg=False, timeLimit=progress.seconds_left())
    solver.optionsDict.update(gapRel=0, warmStart=progress.hint is not None)
    problem.solve(solver)
    progress.solution(_rounded([variable.varValue or 0 for variable in variables]))


def _rounded(values: Any) -> Ints:
    return ints(np.rint(values))
