"""The least deadline extension and the least extra capacity that admit a reservation while nobody else moves."""

from dataclasses import replace
from functools import partial

from optplan.analysis.explanation import Extension, ExtraCapacity
from optplan.analysis.probing import Prober
from optplan.analysis.scaling import ample_factor, with_capacity
from optplan.analysis.surroundings import Surroundings
from optplan.checker import check_schedule
from optplan.core.problem import Problem, Reservation, Schedule

# A reservation that is over its average quota may have to spread over several of the policy's windows.
_QUOTA_WINDOWS = 8


class Remedies:
    def __init__(self, problem: Problem, schedule: Schedule, index: int, surroundings: Surroundings) -> None:
        self._problem, self._schedule, self._index, self._surroundings = problem, schedule, index, surroundings
        self._reservation = problem.reservations[index]

    def extension(self, prober: Prober) -> Extension | None:
        plan, reservation = self._problem.plan, self._reservation

        def extended(steps: int) -> Reservation:
            return replace(reservation, deadline=steps * plan.step)

        proven = True
        for first, last in self._deadline_ranges():
            steps = first // plan.step + 1, last // plan.step
            if least := prober.least(lambda steps: self._surroundings.around([extended(steps)]), *steps):
                later, everyone = extended(least.amount), list(self._problem.reservations)
                everyone[self._index] = later
                changed = replace(self._problem, reservations=tuple(everyone))
                if check_schedule(changed, self._schedule | {self._index: least.gangs}):
                    return None
                return Extension(
                    later.deadline - reservation.deadline, later.deadline, least.gangs, proven and least.proven
                )
            if steps[0] <= steps[1]:
                proven = prober.fit(self._surroundings.around([extended(steps[1])])).ruled_out
        return None

    def extra_capacity(self, prober: Prober) -> ExtraCapacity | None:
        """First the least share of every resource, so that none is traded for much more of another. Then each alone."""
        setting = self._surroundings.around([self._reservation])
        weights = {name: max(amount, 1) for name, amount in setting.plan.capacity.items()}
        whole = max(weights.values())

        def share(parts: int) -> dict[str, int]:
            return {name: -(-weight * parts // whole) for name, weight in weights.items()}

        def with_own(extra: dict[str, int], name: str, amount: int) -> Problem:
            return _enlarged(setting, extra | {name: amount})

        least = prober.least(lambda parts: _enlarged(setting, share(parts)), 1, whole * ample_factor(setting, sum))
        if least is None:
            return None
        extra, proven = share(least.amount), True
        for name in weights:
            least = prober.lowered(partial(with_own, extra, name), 0, extra[name], least.gangs)
            extra[name], proven = least.amount, proven and least.proven
        if check_schedule(_enlarged(self._problem, extra), self._schedule | {self._index: least.gangs}):
            return None
        return ExtraCapacity({name: amount for name, amount in extra.items() if amount}, least.gangs, proven)

    def _deadline_ranges(self) -> list[tuple[int, int]]:
        """The deadlines to try, each range without its first. Within a range, later is never worse."""
        plan, reservation = self._problem.plan, self._reservation
        arrival, deadline, period = reservation.arrival, reservation.deadline, reservation.period
        if period:
            # A window that grows to hold `now` loses the time before it.
            now = deadline if plan.now is None else max(arrival + (plan.now - arrival) % period, deadline)
            return [(deadline, now), (now, arrival + period)]
        changes = (change.at for change in plan.capacity_changes)
        calm = max(arrival, deadline, self._surroundings.last_change, plan.now or deadline, *changes)
        serial = sum(s.containers // s.concurrency * plan.round_up(s.duration) for s in reservation.stages)
        cycle = plan.max_period if any(each.period for each in self._problem.reservations) else 0
        return [(deadline, plan.round_up(calm) + serial + cycle + _QUOTA_WINDOWS * plan.policy.reach)]


def _enlarged(problem: Problem, extra: dict[str, int]) -> Problem:
    return with_capacity(problem, lambda name, amount: amount + extra[name])
