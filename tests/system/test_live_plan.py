from dataclasses import replace
from random import Random

import pytest

import optplan
from optplan import InputError
from optplan.agents import AGENTS
from optplan.agents.plan import PlanState
from optplan.checker import check_schedule
from optplan.system import LivePlan, RefusedError
from tests.support.builders import fixed, gangs, ms, problem, quotas, reservation, stage
from tests.support.live import ids, live_plan, skyline
from tests.support.manual import blocks, page
from tests.support.random_problems import random_problem

FULL = stage(10)


def test_an_unchanged_update_spreads_into_the_room_that_a_deletion_left():
    live = live_plan("aligned-late", capacity=100)
    live.create(reservation("gang", 10, 11, stage(concurrency=100)))
    singles = reservation("singles", 10, 14, stage(duration=2, gangs=100))
    booking = live.create(singles)
    assert skyline(booking.allocation) == [(12, 14, 100)]
    live.delete("gang")
    assert live.get("singles") == booking
    assert skyline(live.update(singles).allocation) == [(10, 14, 50)]
    assert skyline(live.availability(ms(9), ms(15))) == [(9, 10, 100), (10, 14, 50), (14, 15, 100)]


def test_an_update_is_planned_afresh_even_if_it_comes_with_its_placement():
    live = live_plan("greedy-early")
    live.create(reservation("a", 0, 1, FULL))
    second = live.create(reservation("b", 0, 2, FULL)).reservation
    live.delete("a")
    assert live.update(second).reservation.placement == gangs((0, 0, 1))
    assert live.update(replace(second, pinned=True)).reservation.placement == gangs((0, 1, 1))


def test_a_booking_has_its_placement_and_the_time_of_its_last_acceptance():
    live = live_plan(now=1)
    first = live.create(reservation("a", 0, 9, FULL))
    assert (first.reservation.placement, first.accepted_at) == (gangs((0, 1, 1)), ms(1))
    live.create(reservation("b", 5, 6, FULL))
    live.advance(ms(1))
    assert ids(live.bookings()) == ["a", "b"]
    live.advance(ms(3))
    assert live.update(reservation("a", 0, 9, stage(5))).accepted_at == ms(3)
    assert ids(live.bookings()) == ["b", "a"]


def test_a_running_booking_stays_where_it_is_if_its_work_is_the_same():
    live = live_plan(now=0)
    running = live.create(reservation("a", 0, 4, stage(10, 4))).reservation
    live.advance(ms(2))
    assert live.update(replace(running, deadline=ms(9), value=5)).reservation.placement == gangs((0, 0, 1))
    assert live.update(reservation("a", 0, 9, stage(10, 5))).reservation.placement == gangs((0, 2, 1))


@pytest.mark.parametrize("agent", [*AGENTS, "online-exact"])
def test_a_refusal_has_a_reason_and_changes_nothing(agent):
    live = live_plan(agent)
    live.create(reservation("a", 0, 1, FULL))
    live.create(reservation("b", 1, 2, FULL))
    before = live.bookings(), live.availability(0, ms(3))
    for call, request in [(live.create, reservation("c", 0, 2, stage())), (live.update, reservation("a", 1, 2, FULL))]:
        with pytest.raises(RefusedError) as caught:
            call(request)
        assert caught.value.reason.code in ("refused", "no_room")
        assert str(caught.value) == caught.value.reason.message
        assert (live.bookings(), live.availability(0, ms(3))) == before


def test_an_update_that_is_interrupted_keeps_the_booking(monkeypatch):
    live = live_plan()
    booking = live.create(reservation("a", 0, 1, FULL))

    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("optplan.system.live_plan.decide", interrupted)
    with pytest.raises(KeyboardInterrupt):
        live.update(reservation("a", 1, 2, FULL))
    assert (live.bookings(), skyline(live.availability(0, ms(1)))) == ([booking], [(0, 1, 0)])


def test_yarn_counts_the_old_load_twice_in_the_average_of_an_update():
    """40 + 40 + 40 is over 100, although the plan would be as before. An exact agent sees that."""
    request, settings = reservation("a", 20, 30, stage(40, 10)), {"capacity": 100, "policy": quotas(window=10)}
    yarn, exact = live_plan(**settings), live_plan("online-exact", **settings)
    booking = yarn.create(request)
    with pytest.raises(RefusedError, match="average"):
        yarn.update(request)
    assert yarn.bookings() == [booking]
    assert exact.create(request) == exact.update(request) == booking


def test_yarn_refuses_an_update_that_would_repair_an_overload_in_its_window():
    live = live_plan()
    live.create(reservation("a", 0, 1, FULL))
    live.set_capacity({"memory": 5})
    with pytest.raises(RefusedError, match="over capacity"):
        live.update(reservation("a", 0, 1, stage(5)))
    assert skyline(live.update(reservation("a", 1.5, 2.5, stage(5))).allocation) == [(1.5, 2.5, 5)]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({}, "once always series"),
        ({"start": 4, "end": 4}, "once always"),  # the window counts, although `once` has ended
        ({"start": 5, "end": 9.999}, "always"),
        ({"start": 5, "end": 10}, "always series"),
        ({"end": 1.999}, ""),
        ({"start": 1011, "end": 1011}, "always series"),
        ({"start": 1012, "end": 1019}, "always"),
        ({"start": 1015, "end": 1025}, "always series"),
        ({"user": "ann"}, "once series"),
        ({"user": "ann", "start": 5}, "series"),
        ({"id": "once", "user": "bob", "start": 50}, "once"),
        ({"id": "absent"}, ""),
    ],
)
def test_listing(query, found):
    live = live_plan()
    live.create(reservation("once", 2, 5, stage(), user="ann"))
    live.create(reservation("always", 3, 8, stage(), user="bob", period=5))
    live.create(reservation("series", 10, 12, stage(), user="ann", period=10))
    query = {key: ms(value) if key in ("start", "end") else value for key, value in query.items()}
    assert ids(live.bookings(**query)) == found.split()


def test_availability_allows_for_fixed_load_changes_series_and_quotas():
    live = live_plan(fixed=[fixed(0, 1, 12)], changes=[(5, 4)], policy=quotas(60))
    live.create(reservation("a", 2, 3, stage(2), user="ann", period=4))
    assert skyline(live.availability(0, ms(7))) == [(0, 1, 0), (1, 2, 10), (2, 3, 8), (3, 5, 10), (5, 6, 4), (6, 7, 2)]
    assert skyline(live.availability(ms(1), ms(4), "ann")) == [(1, 2, 6), (2, 3, 4), (3, 4, 6)]
    assert skyline(live.availability(ms(1), ms(4), "bob")) == [(1, 4, 6)]
    assert live.availability(5, 5) == ()
    with pytest.raises(InputError, match="shorter"):
        live.availability(0, 10**12)
    live.delete("a")
    assert len(live.availability(0, 10**12)) == 3


@pytest.mark.parametrize(("policy", "wait"), [({"kind": "no_overcommit"}, 0), (quotas(window=7), 7)])
def test_archiving_waits_for_the_policy_window_and_spares_series(policy, wait):
    live = live_plan(policy=policy)
    live.create(reservation("once", 0, 3, stage()))
    live.create(reservation("series", 0, 1, stage(), period=10))
    assert live.archive(ms(3 + wait) - 1) == []
    assert live.archive(ms(3 + wait)) == ["once"]
    assert (live.archive(ms(1000)), ids(live.bookings())) == ([], ["series"])


def test_a_new_capacity_ends_past_changes_and_moves_the_quotas():
    live = live_plan(capacity={"memory": 10, "gpus": 4}, changes=[(1, {"memory": 2, "gpus": 1}), (5, 3)], now=2)
    live.set_capacity({"memory": 20})
    assert [run.resource for run in live.availability(ms(2), ms(6))] == [
        {"memory": 20, "gpus": 1},
        {"memory": 3, "gpus": 1},
    ]
    shared = live_plan(policy=quotas(50))
    shared.set_capacity({"memory": 40})
    assert skyline(shared.create(reservation("a", 0, 1, stage(20))).allocation) == [(0, 1, 20)]


def test_from_a_problem_come_its_promises_or_those_of_a_result():
    case = problem(reservation("a", 0, 2, FULL, placement=[(0, 1, 1)]), reservation("b", 0, 2, FULL))
    assert ids(LivePlan.from_problem(case).bookings()) == ["a"]
    live = LivePlan.from_problem(case, optplan.solve(case, "greedy-early"), agent="greedy-late")
    assert [each.placement for each in live.to_problem().reservations] == [gangs((0, 1, 1)), gangs((0, 0, 1))]
    assert LivePlan.from_problem(live.to_problem().to_dict()).bookings() == live.bookings()
    with pytest.raises(InputError, match="'a' breaks"):
        LivePlan.from_problem(problem(reservation("a", 0, 2, FULL, placement=[(0, 5, 1)])))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda live: live.create(reservation("a", 5, 6, FULL)), "duplicate id"),
        (lambda live: live.create(reservation("fixed-0", 5, 6, FULL)), "duplicate id"),
        (lambda live: live.create(reservation("b", 5, 6, stage({"gpus": 1}))), "unknown resource 'gpus'"),
        (lambda live: live.create({"id": "b"}), "missing"),
        (lambda live: live.create(None), "must be an object"),
        (lambda live: live.update(replace(live.get("a").reservation, value=-1)), "0 or more"),
        (lambda live: live.update(reservation("b", 5, 6, FULL)), "no reservation 'b'"),
        (lambda live: live.delete("b"), "no reservation 'b'"),
        (lambda live: live.bookings(start=2, end=1), "before the start"),
        (lambda live: live.availability(0, 1.5), "whole number"),
        (lambda live: live.advance(-1), "the past cannot change"),
        (lambda live: live.archive("soon"), "whole number"),
        (lambda live: live.set_capacity({"memroy": 1}), "did you mean 'memory'"),
        (lambda live: live.set_capacity({"memory": -1}), "0 or more"),
        (lambda live: LivePlan(live.plan, "best"), "unknown engine"),
        (lambda live: LivePlan({"step": 1}), "capacity"),
    ],
)
def test_a_bad_call_names_the_cause_and_changes_nothing(call, cause):
    live = live_plan(now=0, fixed=[fixed(8, 9, 1)])
    live.create(reservation("a", 0, 1, FULL))
    before = live.to_problem()
    with pytest.raises(InputError, match=cause):
        call(live)
    assert live.to_problem() == before


def test_a_call_looks_at_no_other_booking(monkeypatch):
    live = LivePlan.from_problem(
        problem(*(reservation(f"r{n}", n, n + 1, stage(), placement=[(0, n, 1)]) for n in range(50)))
    )
    seen, held = set(), PlanState.held
    monkeypatch.setattr(PlanState, "held", lambda state, each, at: seen.add(each.id) or held(state, each, at))
    monkeypatch.setattr(PlanState, "add_all", None)
    live.create(reservation("new", 0, 9, stage()))
    live.update(reservation("new", 9, 19, stage()))
    live.advance(ms(1))
    live.set_capacity({"memory": 9})
    live.delete("new")
    assert seen == {"new"}


@pytest.mark.parametrize(("agent", "problems"), [*((agent, 40) for agent in AGENTS), ("online-exact", 12)])
def test_after_any_calls_the_plan_is_valid_and_its_load_is_that_of_its_bookings(agent, problems):
    accepted = 0
    for seed in range(problems):
        random, case = Random(seed), optplan.load(random_problem(seed))
        live = LivePlan(case.plan, agent, case.fixed, time_limit=0, workers=1)
        for request in case.reservations * 2:
            name = random.choice(case.reservations).id
            try:
                if not live.get(name):
                    live.create(replace(request, id=name))
                elif random.random() < 0.7:
                    live.update(replace(request, id=name))
                else:
                    live.delete(name)
            except RefusedError:
                continue
            booked = live.to_problem()
            assert check_schedule(booked, {n: each.placement for n, each in enumerate(booked.reservations)}) == []
            accepted += 1
        rebuilt, start = LivePlan.from_problem(live.to_problem()), min(each.arrival for each in case.reservations)
        for user in {None, *(each.user for each in case.reservations)}:
            span = start, start + 50 * case.plan.step
            assert live.availability(*span, user) == rebuilt.availability(*span, user)
    assert accepted > problems


def test_the_guide_runs():
    examples = blocks(page("live-plan"), "python")
    # One core and no compiled search are enough for it.
    exec("".join(examples).replace("time_limit=10", "engine='cpsat', time_limit=60, workers=1"), {})
    assert len(examples) == 3
