"""What is legal in a problem, yet probably not what its author meant."""

import unicodedata
from collections.abc import Iterator

from optplan.core.problem import Problem
from optplan.formats.places import quote

# In seconds, these are the years 2001 to 2096; in milliseconds, some weeks of 1970.
_EPOCH_SECONDS = range(10**9, 4 * 10**9)


def doubts(problem: Problem) -> Iterator[str]:
    yield from _users_spelt_two_ways(problem)
    yield from _instants_in_seconds(problem)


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
