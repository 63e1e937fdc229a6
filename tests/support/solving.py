"""Solving as a user does, with every claim checked."""

import optplan
from tests.support.brute_force import criteria

SOLVERS = ("auto", "cpsat", "milp", "search")


def solved(problem, engine="auto", work=None, **options):
    """The search alone may never prove a tiny problem, so it gets little work; the others stop at their proof."""
    result = optplan.solve(problem, engine, work_limit=work or (0.05 if engine == "search" else 10), **options)
    assert result.run.warnings == ()
    if result.has_plan:
        assert optplan.check(problem, result) == []
    return result


def schedule_of(result):
    return {index: outcome.gangs for index, outcome in enumerate(result.reservations) if outcome.accepted}


def accepted(result):
    return {outcome.id for outcome in result.reservations if outcome.accepted}


def reached(problem, result):
    """As `brute_force` gives it."""
    return criteria(problem, schedule_of(result)) if result.has_plan else None
