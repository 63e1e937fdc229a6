"""`optplan solve`."""

from typing import Annotated

from typer import Argument

from optplan.cli.planning import Planning, load_problem, plan, with_planning_options


@with_planning_options
def solve(
    planning: Planning, problem_file: Annotated[str, Argument(metavar="PROBLEM", help="The problem, as JSON.")]
) -> None:
    """Find the best plan, and prove how good it is.

    Ctrl-C stops early and keeps the best plan so far. Exit status: 0 a plan, 1 no plan, 2 bad input, 130 interrupted.
    """
    plan(load_problem(problem_file), planning, planning.keywords(), inputs=[problem_file])
