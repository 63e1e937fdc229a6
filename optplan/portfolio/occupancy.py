"""A valid plan that changes one reservation at a time, at a cost that follows that reservation and not the plan."""

from collections import defaultdict
from functools import reduce

from optplan.agents.guard import check_limits
from optplan.agents.plan import PlanState
from optplan.agents.refusal import RefusalError
from optplan.agents.steps import combine, highest, left_of, lowest, shifted, view
from optplan.core.problem import Placement, Problem, Schedule
from optplan.core.skyline import Skyline, gang_box
from optplan.grid.instance import Job


class Occupancy:
    """Guards the capacity and the quotas. The rules of a reservation alone are the caller's to keep."""

    def __init__(self, problem: Problem, schedule: Schedule) -> None:
        self.problem, self.schedule = problem, dict(schedule)
        self._state = PlanState(problem.plan, problem.fixed)
        # A user's one-off load goes in as one piece, which is much quicker.
        batches: dict[str | int | None, list[int]] = defaultdict(list)
        for index in schedule:
            reservation = problem.reservations[index]
            user = reservation.user if problem.plan.policy.has_quotas else None
            batches[index if reservation.period else user].append(index)
        for batch in batches.values():
            self._state.add(problem.reservations[batch[0]], self._skyline({index: schedule[index] for index in batch}))

    def lift(self, index: int) -> Placement:
        placement = self.schedule.pop(index)
        held = self._skyline({index: placement})
        self._state.add(self.problem.reservations[index], left_of(held.levels[0], held))
        return placement

    def put(self, index: int, placement: Placement) -> None:
        """Without a check: for what was lifted from there."""
        self._state.add(self.problem.reservations[index], self._skyline({index: placement}))
        self.schedule[index] = placement

    def put_if_fits(self, index: int, placement: Placement) -> bool:
        try:
            check_limits(self._state, self.problem.reservations[index], self._skyline({index: placement}))
        except RefusalError:
            return False
        self.put(index, placement)
        return True

    def is_blocked(self, index: int, placement: Placement) -> bool:
        """A quick test that finds most placements that would not fit, even once the reservation is lifted."""
        plan, reservation, capacity = self.problem.plan, self.problem.reservations[index], self._state.capacity
        own = [gang_box(plan, reservation, gang) for gang in self.schedule.get(index, ())]
        for gang in placement:
            start, end, amounts = gang_box(plan, reservation, gang)
            if (start := start if plan.now is None else max(start, plan.now)) < end:
                freed = [box.amounts for box in own if box.start < end and box.end > start]
                for resource, held in enumerate(highest(view(self._state.load.once, start, end).levels)):
                    spare = capacity[resource] - held + sum(each[resource] for each in freed)
                    if amounts[resource] > max(spare, 0):
                        return True
        return False

    def room(self, job: Job) -> Skyline:
        """What capacity and instantaneous quota leave in the job's window, in every occurrence that is to come."""
        state, now = self._state, self.problem.plan.now
        loads = state.loads_seen_by(self.problem.reservations[job.index].user)
        shifts = [shift for shift in job.shifts if now is None or job.release + shift >= now]
        try:
            rooms = [
                shifted(left_of(limit, load.over(job.release + shift, job.deadline + shift)), -shift)
                for load, limit in zip(loads, (state.capacity, state.peak_quota.exact), strict=False)
                for shift in shifts or job.shifts[-1:]
            ]
        except RefusalError:  # too many occurrences to look at
            return state.skyline(())
        return reduce(lambda one, other: combine(lambda *levels: lowest(levels), one, other), rooms)

    def _skyline(self, schedule: Schedule) -> Skyline:
        plan, reservations = self.problem.plan, self.problem.reservations
        return self._state.skyline(
            gang_box(plan, reservations[index], gang) for index, gangs in schedule.items() for gang in gangs
        )
