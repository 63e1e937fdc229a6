"""Live plans, in the builders' steps."""

from optplan.system import LivePlan
from tests.support.builders import STEP, problem


def live_plan(agent="aligned-early", *promises, **plan):
    return LivePlan.from_problem(problem(*promises, **plan), agent=agent, workers=1)


def ids(bookings):
    return [booking.reservation.id for booking in bookings]


def skyline(allocation):
    """(start, end, memory) for each run."""
    return [(run.start / STEP, run.end / STEP, run.resource["memory"]) for run in allocation]
