"""Seeded sequences of calls on a live plan and on Hadoop 3.4.1's own, which must agree after every call.

They may part only in ways that docs/yarn-agents.md lists, and each parting is shown to be one of those.
"""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from optplan.agents import AGENTS
from optplan.checker import check_schedule
from optplan.core.problem import Gang
from optplan.formats.problem_file import load
from optplan.system import LivePlan, RefusedError, SimpleCapacityReplanner
from tests.support.builders import STEP, ms, quotas, reservation, stage
from tests.support.hadoop_classes import HadoopError, hadoop_classes

pytestmark = pytest.mark.hadoop

SEQUENCES, CALLS = 100, 40
START, MAX_PERIOD = 1_800_000_000, 120  # in steps
USERS = ("ann", "bob", "cy")


class PartedError(Exception):
    """The plans differ from here on, on purpose."""


class Twins:
    """The two plans. Each public method makes one random call on both."""

    def __init__(self, hadoop, agent, seed, tally):
        self.hadoop, self.tally = hadoop, tally
        self.random = random = Random(f"{agent} {seed}")
        self.has_series, self.off_grid, self.one_shape = (random.random() < share for share in (0.3, 0.3, 0.5))
        self.definitions = {}
        plan = {
            "step": STEP,
            "capacity": self._capacity(),
            "now": ms(START),
            "max_period": ms(MAX_PERIOD),
            "calculator": random.choice(["default", "dominant"]),
        }
        if random.random() < 0.6:
            plan["policy"] = quotas(
                random.choice([50, 100]), random.choice([25, 50, 100]), random.choice([10, 30, 500])
            )
        self.live = LivePlan(plan, agent)
        hadoop("open", plan=plan, agent=agent)

    def run(self):
        calls = [self.create] * 8 + [self.update] * 5 + [self.delete] * 2 + [self.list]
        if not self.has_series:
            calls += [self.resize, self.archive]
        if self.one_shape:
            calls += [self.availability]
        for _ in range(CALLS):
            self.random.choice(calls if self.live.bookings() else [self.create])()
            assert self._our_skylines() == self._their_skylines()

    def create(self):
        self._offer("create", self._definition(f"r{len(self.definitions)}", self.random.choice(USERS)))

    def update(self):
        old = self.random.choice(self.live.bookings()).reservation
        unchanged = self.random.random() < 0.4 and old.arrival >= self.live.plan.now
        self._offer("update", self.definitions[old.id] if unchanged else self._definition(old.id, old.user))

    def delete(self):
        name = self.random.choice(self.live.bookings()).reservation.id
        self.hadoop("delete", id=name)
        self.live.delete(name)
        self.tally["deleted"] += 1

    def list(self):
        start, end = self._span()
        user = self.random.choice([None, *USERS])
        found = {booking.reservation.id for booking in self.live.bookings(start=start, end=end, user=user)}
        assert found == self.hadoop("bookings", start=start, end=end, user=user or "").keys()
        self.tally["listed"] += len(found)

    def availability(self):
        (start, end), user = self._span(), self.random.choice(USERS)
        try:
            steps = self.hadoop("availability", start=start, end=end + 1, user=user)
        except HadoopError as error:
            assert "merge failed" in str(error)  # it has no answer for an overloaded plan
            return
        theirs = [(time, {name: max(amount, 0) for name, amount in free.items()}) for time, free in steps]
        for run in self.live.availability(start, end + 1, user):
            during = [free for time, free in theirs if run.start < time < run.end]
            assert all(free == run.resource for free in [*during, [f for t, f in theirs if t <= run.start][-1]])
            self.tally["runs of availability"] += 1

    def resize(self):
        capacity, window = self._capacity(), ms(self.random.choice([5, 20, 3600]))
        gone = self.random.choice([*[()] * 9, ["memory"], ["vcores"], ["memory", "vcores"]])
        self._set_capacity(capacity | dict.fromkeys(gone, 0))
        self.hadoop("replan", now=self.live.plan.now, window=window)
        self.tally["evicted"] += len(self.live.replan(SimpleCapacityReplanner(window)))
        self._set_capacity(capacity)

    def archive(self):
        now = self.live.plan.now + self._time(0, 15)
        self.hadoop("archive", now=now)
        self.live.advance(now)
        self.tally["archived"] += len(self.live.archive(now))

    def _set_capacity(self, capacity):
        self.hadoop("set_capacity", capacity=capacity)
        self.live.set_capacity(capacity)

    def _offer(self, call, definition):
        name, before = definition["id"], self.live.to_problem()
        try:
            gangs = tuple(sorted(Gang(*gang) for gang in self.hadoop(call, reservation=definition)))
        except HadoopError:
            gangs = ()
        try:
            ours = getattr(self.live, call)(definition).reservation.placement
            self.definitions[name] = definition
        except RefusedError:
            assert self.live.to_problem() == before
            self.definitions.setdefault(name, definition)
            ours = ()
        if ours != gangs:
            assert gangs and _adds_a_violation(before, definition, gangs)
            raise PartedError("Hadoop accepted an invalid plan")
        if call == "update" and name not in self._their_skylines():
            raise PartedError("Hadoop lost the reservation")
        ages = self.hadoop("oldest_first")
        if ages != [booking.reservation.id for booking in self.live.bookings()]:
            assert (call, ours, ages[-1]) == ("update", (), name)
            raise PartedError("Hadoop's failed update made the reservation the newest")
        self.tally[f"{call} {'accepted' if ours else 'refused'}"] += 1

    def _our_skylines(self):
        skylines = {}
        for booking in self.live.bookings():
            period = booking.reservation.period
            origin = period and booking.allocation[0].start // period * period
            runs = [[run.start - origin, run.end - origin, run.resource] for run in booking.allocation]
            skylines[booking.reservation.id] = runs
        return skylines

    def _their_skylines(self):
        return {name: [run for run in runs if any(run[2].values())] for name, runs in self.hadoop("skylines").items()}

    def _capacity(self):
        containers = 4 * self.random.randint(2, 6)
        return {"memory": 1024 * containers, "vcores": containers * (1 if self.one_shape else 2)}

    def _time(self, least, most):
        return ms(self.random.randint(least, most)) + (self.random.choice([0, 0, 250, 700]) if self.off_grid else 0)

    def _span(self):
        start = self.live.plan.now + self._time(0, 100 if self.has_series else 50)
        return start, start + self.random.choice([0, self._time(0, 18)])

    def _definition(self, name, user):
        random, now = self.random, self.live.plan.now
        interpreter = random.choice(["R_ANY", "R_ALL", "R_ORDER", "R_ORDER_NO_GAP"])
        stages = [self._stage() for _ in range(random.choice([1, 1, 2, 3]))]
        least = sum(-(-each["duration"] // STEP) for each in stages)
        arrival, length, period = now + self._time(0, 30), self._time(least, least + 12), 0
        if self.has_series and random.random() < 0.3:
            # Hadoop cuts an occurrence that crosses a multiple of its period.
            period = random.choice([30, 60, 120])
            arrival = now + random.randrange(0, ms(period) - length, 250 if self.off_grid else STEP)
        definition = reservation(name, 0, 0, *stages, interpreter=interpreter, period=period, user=user)
        return definition | {"arrival": arrival, "deadline": arrival + length}

    def _stage(self):
        random = self.random
        memory = random.randint(1, 2)
        size = {"memory": 1024 * memory, "vcores": memory if self.one_shape else random.randint(1, 4)}
        return stage(size, self._time(1, 4) / STEP, random.randint(1, 5), random.randint(1, 2))


def _adds_a_violation(problem, definition, gangs):
    """Whether the checker faults these gangs beside the rest of the plan."""
    (new,) = load({"version": 1, "plan": problem.plan, "reservations": [definition]}).reservations
    everyone = (*(each for each in problem.reservations if each.id != new.id), replace(new, placement=gangs))
    schedule = {position: each.placement for position, each in enumerate(everyone)}
    return bool(check_schedule(replace(problem, reservations=everyone), schedule))


@pytest.fixture(scope="module")
def hadoop():
    with hadoop_classes() as call:
        yield call


@pytest.mark.parametrize("agent", AGENTS)
def test_random_sequences_agree(hadoop, agent):
    tally = Counter()
    for seed in range(SEQUENCES):
        try:
            Twins(hadoop, agent, seed, tally).run()
            tally["whole sequences"] += 1
        except PartedError as cause:
            tally[str(cause)] += 1
    assert tally["whole sequences"] > 0.8 * SEQUENCES, tally
    for kind in ("create accepted", "create refused", "update accepted", "update refused", "deleted", "evicted"):
        assert tally[kind] > SEQUENCES / 10, tally
    assert all(tally[kind] for kind in ("archived", "listed", "runs of availability")), tally
