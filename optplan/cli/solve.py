"""`optplan solve`."""

from typing import Annotated

from typer import Argument, Exit, Option

import optplan
from optplan.cli.terminal import ExitStatus, emit, is_standard_output, tell

ENGINES = "auto, cpsat, milp, search, or one of YARN's agents: aligned-early, aligned-late, greedy-early, greedy-late."


def solve(
    problem_file: Annotated[str, Argument(metavar="PROBLEM", help="The problem, as JSON.")],
    output: Annotated[str | None, Option("-o", "--output", metavar="FILE", help="Write the result here.")] = None,
    engine: Annotated[str, Option(metavar="NAME", help=ENGINES)] = "auto",
    time_limit: Annotated[float, Option(metavar="SECONDS", help="Stop solving after this long.")] = 30,
    work_limit: Annotated[
        float | None,
        Option(metavar="UNITS", help="Stop after this much work instead, for a repeatable plan. A unit is about 1 s."),
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")] = None,
    seed: Annotated[int, Option(metavar="N", help="Seed of the random choices.")] = 0,
    objective: Annotated[str, Option(metavar="NAME", help="What to maximise: value, count or work.")] = "value",
    resource: Annotated[
        str | None, Option(metavar="NAME", help="What work is measured in.  [default: the plan's first resource]")
    ] = None,
    solver: Annotated[str | None, Option(metavar="NAME", help="The PuLP solver for milp.  [default: HiGHS]")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON instead of a summary.")] = False,
) -> None:
    """Find the best plan, and prove how good it is.

    Ctrl-C stops early and keeps the best plan so far. Exit status: 0 a plan, 1 no plan, 2 bad input, 130 interrupted.
    """
    from optplan.cli.progress import live_progress
    from optplan.cli.saving import save
    from optplan.cli.summary import summary
    from optplan.formats.doubts import doubts
    from optplan.formats.output import check_writable
    from optplan.formats.result_file import result_text

    problem = optplan.load(problem_file)
    for doubt in doubts(problem):
        tell(f"warning: {problem_file}: {doubt}")
    if output is not None and is_standard_output(output):
        output, as_json = None, True
    if output is not None:
        check_writable(output, inputs=[problem_file])
    with live_progress(time_limit if work_limit is None else None) as on_progress:
        result = optplan.solve(
            problem,
            engine=engine,
            time_limit=time_limit,
            workers=workers,
            seed=seed,
            objective=objective,
            resource=resource,
            solver=solver,
            work_limit=work_limit,
            on_progress=on_progress,
            on_notice=tell,
        )
    if output is not None:
        save(result, output)
    emit(result_text(result) if as_json else summary(problem, result, output))
    if result.run and result.run.interrupted:
        raise Exit(ExitStatus.INTERRUPTED)
    raise Exit(ExitStatus.DONE if result.status in ("optimal", "feasible") else ExitStatus.FAILED)
