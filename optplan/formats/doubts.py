"""What is legal in a problem, yet probably not what its author meant."""

import unicodedata
from collections.abc import Iterator

from optplan.core.dates import DATES
from optplan.core.problem import Problem
from optplan.formats.places import quote

# In seconds, these are the years 2001 to 2096; in milliseconds, some weeks of 1970.
_EPOCH_SECONDS = range(10**9, 4 * 10**9)
# As spreadsheets count days, these are the years 2000 to 2099.
_SPREADSHEET_DAYS = range(36_526, 73_051)


def doubts(problem: Problem) -> Iterator[str]:
    yield from _users_spelt_two_ways(problem)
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


def _instants_in_seconds(problem: Problem) -> Iterator[str]:
    reservations = problem.reservations
    if reservations and all(reservation.arrival in _EPOCH_SECONDS for reservation in reservations):
        yield f"arrivals such as {reservations[0].arrival} look like seconds since 1970, but times are in milliseconds"


def _instants_in_days(problem: Problem) -> Iterator[str]:
    reservations = problem.reservations
    if reservations and all(
        each.arrival in _SPREADSHEET_DAYS and 0 <= each.deadline - each.arrival < min(problem.plan.step, 1000)
        for each in reservations
    ):
        yield f"arrivals such as {reservations[0].arrival} look like a spreadsheet's days, but are read as milliseconds"


def _durations_in_a_larger_unit(problem: Problem) -> Iterator[str]:
    reservations = problem.reservations
    if reservations and all(
        each.arrival in DATES and stage.duration < 1000 for each in reservations for stage in each.stages
    ):
        bare = reservations[0].stages[0].duration
        yield f"durations such as {bare} are in milliseconds; for another unit write it, as in {bare}m"
