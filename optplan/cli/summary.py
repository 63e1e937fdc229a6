"""A result in a few lines for a person."""

import sys
from collections import defaultdict
from collections.abc import Iterator

from rich.console import Console
from rich.table import Table

from optplan.cli.terminal import inert
from optplan.cli.timetable import timetable
from optplan.cli.utilisation import utilisation
from optplan.cli.wording import are_dates, clock, percent
from optplan.core.problem import Problem
from optplan.core.result import Criterion, Objective, Result

SMALL_PROBLEM = 30
NAMED_PER_REASON = 3
WIDTH_IN_A_FILE = 200
YARN_DEFAULT_AGENT = "aligned-early"

_STATUSES = {
    "optimal": "no plan on the grid is better",
    "feasible": "a valid plan, not proven to be the best",
    "infeasible": "no plan, because the required reservations cannot all fit",
    "unknown": "no plan was found, but one may exist",
}
_CRITERIA = {"promised_kept": "Promised kept", "new_accepted": "New accepted", "moved": "Moved"}

Row = tuple[str, str]


def summary(problem: Problem, result: Result, saved_as: str | None) -> str:
    """The details come first, so that the figures are what stays on the screen."""
    has_plan = result.status in ("optimal", "feasible")
    small = len(problem.reservations) <= SMALL_PROBLEM
    tables = []
    if has_plan and small and any(outcome.accepted for outcome in result.reservations):
        tables.append(timetable(problem, result))
    # Without a plan, only the required reservations' reasons say anything.
    rejected = _rejections(problem, result, SMALL_PROBLEM if small else NAMED_PER_REASON, only_required=not has_plan)
    figures = _figures(problem, result) if has_plan else ()
    status = ("Status", f"{result.status}: {_STATUSES[result.status]}")
    tables += [*rejected, _two_columns([status, *figures, *_run(result, saved_as)])]
    return "\n".join(map(_render, tables))


def _render(table: Table) -> str:
    width = None if sys.stdout.isatty() else WIDTH_IN_A_FILE
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    with console.capture() as capture:
        console.print(table)
    return "".join(line.rstrip() + "\n" for line in capture.get().splitlines())


def _two_columns(rows: list[Row], title: str | None = None) -> Table:
    table = Table(box=None, pad_edge=False, show_header=False, title=title, title_justify="left", title_style="bold")
    table.min_width = len(title or "")
    table.add_column(overflow="fold", style=None if title else "bold")
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*map(inert, row))
    return table


def _rejections(problem: Problem, result: Result, named: int, only_required: bool) -> Iterator[Table]:
    by_code: dict[str, list[Row]] = defaultdict(list)
    for reservation, outcome in zip(problem.reservations, result.reservations, strict=True):
        if outcome.reason and (reservation.mandatory or not only_required):
            by_code[outcome.reason.code].append((outcome.id, outcome.reason.message))
    for code, rows in sorted(by_code.items(), key=lambda group: -len(group[1])):
        more = [(f"and {len(rows) - named:,} more", "")] if len(rows) > named else []
        yield _two_columns(rows[:named] + more, f"Rejected, {code.replace('_', ' ')}: {len(rows):,}")


def _figures(problem: Problem, result: Result) -> Iterator[Row]:
    accepted, total = sum(outcome.accepted for outcome in result.reservations), len(result.reservations)
    yield "Accepted", f"{accepted:,} of {total:,} reservations, {total - accepted:,} rejected"
    objective = result.objective
    name = objective.name.capitalize() + (f" in {objective.resource}" if objective.resource else "")
    yield _CRITERIA[result.criteria[0].name] if result.criteria else name, _standing(objective)
    for criterion in result.criteria[1:]:
        yield _CRITERIA[criterion.name], _standing(criterion)
    run = result.run
    if run and run.agents and run.engine != YARN_DEFAULT_AGENT and YARN_DEFAULT_AGENT in run.agents:
        yield "Against YARN", _gain(objective.value, run.agents[YARN_DEFAULT_AGENT])
    if used := utilisation(problem, result):
        shares = ", ".join(f"{name} {share:.0%}" for name, share in used.shares.items())
        span = (used.start, used.end)
        yield "Utilisation", f"{shares} of the free capacity"
        yield "", "from {} to {}{}".format(*map(clock(span), span), " UTC" if are_dates(span) else "")


def _standing(figure: Objective | Criterion) -> str:
    if figure.bound is None:
        return f"{figure.value:,} (no bound proven)"
    gap = f", gap {percent(figure.gap)}" if isinstance(figure, Objective) and figure.gap is not None else ""
    return f"{figure.value:,} (proven bound {figure.bound:,}{gap})"


def _gain(value: int, yarn: int) -> str:
    change = f"{(value - yarn) / yarn:+.1%}" if yarn else f"{value:+,}"
    return f"{change}: its default agent reaches {yarn:,}"


def _run(result: Result, saved_as: str | None) -> Iterator[Row]:
    if run := result.run:
        yield "Time", f"{run.seconds:.1f} s with {run.engine}" + (", interrupted" if run.interrupted else "")
    if saved_as is not None:
        yield "Result", saved_as
