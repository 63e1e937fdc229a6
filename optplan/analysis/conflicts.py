"""A small set of required reservations that cannot all fit, found by leaving some out and solving again."""

from collections.abc import Iterator
from dataclasses import replace

from optplan.analysis.explanation import Conflict, Explanation
from optplan.analysis.trials import Trial, Trials
from optplan.core.problem import Problem
from optplan.grid.build import build_instance
from optplan.grid.fitting import least_area
from optplan.grid.instance import Instance
from optplan.portfolio.reasons import impossibilities

# An overfull interval is looked for among this many windows that begin one after another.
_LONGEST_RUN = 200
# One solve may take this share of the time that is left, so that a hard one does not end the search.
_SHARE = 0.4


def conflict_among_required(problem: Problem, trials: Trials) -> Explanation:
    required = sorted((each for each in problem.reservations if each.mandatory), key=lambda each: each.arrival)
    core = replace(problem, reservations=tuple(required))
    if impossible := impossibilities(core):
        first = min(impossible)
        return Explanation(verdict="conflict", conflict=Conflict((required[first].id,), True, impossible[first]))

    members = min(_overfull_sets(build_instance(core)[0]), key=len, default=None)
    if members is None:
        trial = _trial(core, list(range(len(required))), trials, 1)
        if not trial.ruled_out:
            return Explanation(verdict="undecided" if trial.schedule is None else "no_conflict")
        members = list(range(len(required)))
    members, minimal = _shrunk(core, sorted(members), trials)
    return Explanation(verdict="conflict", conflict=Conflict(tuple(required[each].id for each in members), minimal))


def _overfull_sets(instance: Instance) -> Iterator[list[int]]:
    """Jobs that together need more of a resource than there is in an interval that holds all their windows."""
    jobs = sorted((job for job in instance.jobs if job.tasks), key=lambda job: job.release)
    for resource in range(len(instance.resources)):
        areas = {job.index: least_area(job, resource) for job in jobs}
        for position, first in enumerate(jobs):
            inside, spare, since = [], 0, first.release
            for job in sorted(jobs[position : position + _LONGEST_RUN], key=lambda job: job.deadline):
                runs = instance.free.runs(since, job.deadline)
                spare += sum((end - start) * max(level[resource], 0) for start, end, level in runs) - areas[job.index]
                since = job.deadline
                inside.append(job.index)
                if spare < 0:
                    inside.sort(key=areas.__getitem__, reverse=True)
                    while spare + areas[inside[-1]] < 0:
                        spare += areas[inside.pop()]
                    yield inside
                    break


def _shrunk(core: Problem, members: list[int], trials: Trials) -> tuple[list[int], bool]:
    """Leave out ever shorter runs of the members, but only where the rest provably still conflict."""
    needed: set[int] = set()  # without one of these the rest fit, and so does any part of the rest
    size = len(members)
    while size > 1 or (trials.left() and not needed.issuperset(members)):
        size = max(min(size, len(members)) // 2, 1)
        for run in [set(members[first : first + size]) for first in range(0, len(members), size)]:
            if not run & needed and trials.left():
                rest = [member for member in members if member not in run]
                trial = _trial(core, rest, trials, _SHARE)
                if trial.ruled_out:
                    members = rest
                elif trial.schedule is not None and len(run) == 1:
                    needed |= run
    return members, needed.issuperset(members)


def _trial(core: Problem, members: list[int], trials: Trials, share: float) -> Trial:
    part = replace(core, reservations=tuple(core.reservations[member] for member in members))
    return trials.admit_all(part, max(share * trials.left(), 1))
