"""What is legal in a problem, yet probably not what its author meant."""

import re
import unicodedata
from collections.abc import Iterator

from optplan.core.dates import DATES
from optplan.core.problem import Problem
from optplan.formats.places import near_miss, quote

# In seconds, these are the years 2001 to 2096; in milliseconds, some weeks of 1970.
_EPOCH_SECONDS = range(10**9, 4 * 10**9)
# As spreadsheets count days, these are the years 2000 to 2099.
_SPREADSHEET_DAYS = range(36_526, 73_051)
_DATE_IN_DIGITS = re.compile(r"20\d\d(0[1-9]|1[0-2])[0-3]\d")


def doubts(problem: Problem) -> Iterator[str]:
    yield from _users_spelt_two_ways(problem)
    yield from _quotas_without_their_policy(problem)
    yield from _misspelt_resources(problem)
    yield from _stages_of_nothing(problem)
    yield from _instants_in_seconds(problem)
    yield from _instants_in_days(problem)
    yield from _durations_in_a_larger_unit(problem)


def _users_spelt_two_ways(problem: Problem) -> Iterator[str]:
    if not problem.plan.policy.has_quotas:
        return
    users = [load.user for load in problem.fixed] + [reservation.user for reservation in problem.reservations]
    first_spelling: dict[str, str] = {}
    for user in dict.fromkeys(filter(None, users)):
        first = first_spelling.setdefault(unicodedata.normalize("NFKC", user).casefold().strip(" ."), user)
        if first != user:
            yield f"{quote(first)} and {quote(user)} are spelt differently, so each has quotas of its own"


def _quotas_without_their_policy(problem: Problem) -> Iterator[str]:
    policy = problem.plan.policy
    if not policy.has_quotas and min(policy.instantaneous_max, policy.average_max) < 100:
        yield "the policy's quotas have no effect under 'no_overcommit'; they need the kind 'capacity_over_time'"


def _misspelt_resources(problem: Problem) -> Iterator[str]:
    used = {name for each in problem.reservations for stage in each.stages for name in stage.capability}
    for name in problem.plan.capacity:
        if name not in used and (match := near_miss(name, sorted(used))):
            yield f"no reservation asks for the capacity's {quote(name)}; did you mean {quote(match)}?"
            return


def _stages_of_nothing(problem: Problem) -> Iterator[str]:
    for each in problem.reservations:
        if not all(stage.capability for stage in each.stages):
            yield f"a stage of {quote(each.id)} names no resource, so it fits anywhere"
            return


def _instants_in_seconds(problem: Problem) -> Iterator[str]:
    arrivals = [reservation.arrival for reservation in problem.reservations]
    if arrivals and all(arrival in _EPOCH_SECONDS for arrival in arrivals):
        yield f"arrivals such as {arrivals[0]} look like seconds since 1970, but times are in milliseconds"
    elif any(arrival in DATES for arrival in arrivals):
        for what, instant in _instants(problem):
            if instant in _EPOCH_SECONDS:
                yield f"{what} {instant} looks like seconds since 1970, but times are in milliseconds"
                return


def _instants(problem: Problem) -> Iterator[tuple[str, int]]:
    yield "now", problem.plan.now or 0
    yield from (("the capacity change at", change.at) for change in problem.plan.capacity_changes)
    for part in (part for load in problem.fixed for part in load.allocation):
        yield from (("the fixed load's start", part.start), ("the fixed load's end", part.end))
    for each in problem.reservations:
        yield from (("the arrival", each.arrival), ("the deadline", each.deadline))


def _instants_in_days(problem: Problem) -> Iterator[str]:
    reservations, step = problem.reservations, problem.plan.step
    if not reservations or not all(0 <= each.deadline - each.arrival < min(step, 10_000) for each in reservations):
        return
    first = reservations[0].arrival
    if all(each.arrival in _SPREADSHEET_DAYS and each.deadline - each.arrival < 1000 for each in reservations):
        yield f"arrivals such as {first} look like a spreadsheet's days, but are read as milliseconds"
    elif all(_DATE_IN_DIGITS.fullmatch(str(each.arrival)) for each in reservations):
        yield f"arrivals such as {first} look like dates, but are read as milliseconds; write a date as 2027-03-16"


def _durations_in_a_larger_unit(problem: Problem) -> Iterator[str]:
    durations = [stage.duration for each in problem.reservations if each.arrival in DATES for stage in each.stages]
    # Beside longer durations, a short one is plausible only on a grid that fine.
    least = 1000 if max(durations, default=0) < 1000 else min(problem.plan.step, 1000)
    if bare := next((duration for duration in durations if duration < least), None):
        yield f"durations such as {bare} are in milliseconds; for another unit write it, as in {bare}m"
