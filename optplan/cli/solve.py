"""`optplan solve`."""

from optplan.cli.groups import with_groups
from optplan.cli.planning import Planning, plan
from optplan.cli.problem_file import ProblemFile


@with_groups
def solve(planning: Planning, problem_file: ProblemFile) -> None:
    """Find the best plan, and prove how good it is.

    Ctrl-C stops early and keeps the best plan so far. Exit status: 0 a plan, 1 no plan, 2 bad input, 130 interrupted.
    """
    plan(problem_file.load(), planning, planning.keywords(), inputs=problem_file.inputs)
