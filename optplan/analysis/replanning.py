"""`replan`: an earlier plan as promises, what has happened since, and a new plan."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from optplan.core.constraints import AtMost, Constraint
from optplan.core.errors import InputError, located
from optplan.core.objective import OBJECTIVES
from optplan.core.problem import Problem, Reservation
from optplan.core.result import Outcome, Result
from optplan.formats.capacity_change import with_capacity_change
from optplan.formats.json_file import Source
from optplan.formats.places import near_miss_hint, quote
from optplan.formats.problem_file import load
from optplan.formats.request_file import Requests, load_requests
from optplan.formats.result_file import load_result
from optplan.formats.times import Horizon, parse_instant
from optplan.portfolio import solve


class Replanned(NamedTuple):
    """The problem as it now stands, and its result. The next re-plan starts from these two."""

    problem: Problem
    result: Result


def replan(
    problem: Problem | Source,
    result: Result | Source,
    *,
    now: str | int | datetime | None = None,
    capacity: str | Iterable[str] = (),
    add: Requests = (),
    cancel: str | Iterable[str] = (),
    retry: bool = False,
    **options: Any,
) -> Replanned:
    """Keep the most of what `result` promised, then accept the most new value, then move the fewest promises.

    Args:
        problem: the problem that `result` answers.
        result: its accepted gangs become the placements. `changes` in the new result says what became of them.
        now: what has started by then stays. ISO 8601 (UTC without a zone), a time of day, or milliseconds.
        capacity: changes such as `"30% less from 02:00 for 6h"`, each on top of those before it.
        add: new requests: a list of reservations, or the path of a file that holds one.
        cancel: the ids of reservations to take out.
        retry: plan again for those that `result` rejected, which are otherwise left out.
        options: those of `solve`. The objective and the constraints are the result's, unless named.

    Raises:
        InputError: a file, a change or an option cannot be used.
    """
    earlier = load_result(result)
    updated = updated_problem(load(problem), earlier, now, _listed(capacity), [add], _listed(cancel), retry)
    return Replanned(updated, solve(updated, **with_options_of(earlier, updated, options)))


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def with_options_of(earlier: Result, updated: Problem, options: dict[str, Any]) -> dict[str, Any]:
    """The earlier objective and constraints, where `options` names none."""
    name, resource = earlier.objective.name, earlier.objective.resource
    if "objective" not in options and name in OBJECTIVES:
        options = {"objective": name, "resource": resource if name == "work" else None} | options
    return {"constraints": list(_remaining(earlier.constraints, updated))} | options


def _remaining(constraints: Iterable[Constraint], updated: Problem) -> Iterator[Constraint]:
    """A pair's tie ends when one of the two has left the problem."""
    present = {reservation.id for reservation in updated.reservations}
    for constraint in constraints:
        if present.issuperset(constraint.ids):
            yield constraint
        elif isinstance(constraint, AtMost) and (ids := [name for name in constraint.ids if name in present]):
            yield AtMost(constraint.count, ids)


def updated_problem(
    problem: Problem,
    earlier: Result,
    now: str | int | datetime | None,
    capacity: list[str],
    additions: Iterable[Requests],
    cancelled: list[str],
    retry: bool,
) -> Problem:
    outcomes = _outcomes(problem, earlier, cancelled)
    updated = replace(problem, reservations=tuple(_carried_over(problem, outcomes, set(cancelled), retry)))
    requests: tuple[Reservation, ...] = ()
    for source in additions:
        added = load_requests(source, updated)
        updated, requests = replace(updated, reservations=updated.reservations + added), requests + added
    plan, horizon = problem.plan, Horizon.of(replace(problem, reservations=problem.reservations + requests))
    if now is not None:
        plan = replace(plan, now=_later_now(now, plan.now, horizon))
    for text in capacity:
        plan = with_capacity_change(plan, text, horizon)
    return load(replace(updated, plan=plan))


def _outcomes(problem: Problem, earlier: Result, cancelled: list[str]) -> dict[str, Outcome]:
    """The earlier verdicts by id, once it is clear that no promise gets lost among them."""
    if not earlier.has_plan:
        raise InputError(f"the result's status is {earlier.status!r}, so it holds no plan to start from")
    known = {reservation.id for reservation in problem.reservations}
    outcomes: dict[str, Outcome] = {}
    for outcome in earlier.reservations:
        name = quote(outcome.id)
        if outcomes.setdefault(outcome.id, outcome) is not outcome:
            raise InputError(f"the result lists {name} more than once")
        if outcome.accepted and not outcome.gangs:
            raise InputError(f"the result accepts {name} without any gang")
        if outcome.accepted and outcome.id not in known and outcome.id not in cancelled:
            raise InputError(f"the result accepts {name}, which the problem lacks; give its own problem, or cancel it")
    for name in cancelled:
        if name not in known and name not in outcomes:
            raise InputError(f"there is no reservation {quote(name)} to cancel{near_miss_hint(str(name), known)}")
    return outcomes


def _carried_over(
    problem: Problem, outcomes: dict[str, Outcome], cancelled: set[str], retry: bool
) -> Iterator[Reservation]:
    """A rejection was an answer. Asked again, it could move promises although nothing has happened."""
    for reservation in problem.reservations:
        if reservation.id in cancelled:
            continue
        outcome = outcomes.get(reservation.id)
        if outcome and outcome.accepted:
            yield replace(reservation, placement=outcome.gangs or ())
        elif outcome is None or reservation.pinned:
            yield reservation
        elif retry or reservation.required:
            yield replace(reservation, placement=())


def _later_now(now: str | int | datetime, before: int | None, horizon: Horizon) -> int:
    with located("now"):
        instant = parse_instant(now, horizon)
    if before is not None and instant < before:
        raise InputError(f"now: {quote(str(now))} is before the problem's own now of {before}; the past cannot change")
    return instant
