"""Why each rejected reservation was rejected."""

from optplan.core.problem import Problem, Schedule
from optplan.core.result import Reason
from optplan.grid.instance import Instance

_CROWDED_OUT = Reason("crowded_out", "the capacity or quota that it needs is taken")


def rejection_reasons(problem: Problem, instance: Instance, schedule: Schedule) -> dict[int, Reason]:
    """For the instance's jobs that are not in the schedule."""
    return {job.index: _CROWDED_OUT for job in instance.jobs if job.index not in schedule}
