import random

import pytest

from optplan import InputError
from optplan.core.result import Reason
from optplan.system import LivePlan, RefusedError, SimpleCapacityReplanner
from optplan.system.follower import Follower
from tests.support.builders import fixed, problem, reservation, stage


def held(name, start, end, amount, window=None, **keys):
    return reservation(name, *(window or (start, end)), stage(amount, end - start), placement=[(0, start, 1)], **keys)


def live(*reservations, capacity=100, **keys):
    return LivePlan.from_problem(problem(*reservations, capacity=capacity, **keys))


def shares(outcome):
    return [(each.queue, each.change, each.share) for each in outcome.entitlements]


def both(memory, vcores):
    return {"memory": memory, "vcores": vcores}


def test_queues_come_and_go_with_their_windows():
    follower = Follower(live(held("a", 0, 3, 10), held("b", 3, 5, 70, window=(2, 6))))
    assert [(each.at, shares(each)) for each in follower.forecast(0, 60_000)] == [
        (0, [("a", "new", 0.1), ("plan-default", "shrunk", 0.9)]),
        (2000, [("a", "same", 0.1), ("b", "new", 0), ("plan-default", "same", 0.9)]),
        (3000, [("a", "expired", 0), ("b", "grown", 0.7), ("plan-default", "shrunk", 0.3)]),
        (5000, [("b", "shrunk", 0), ("plan-default", "grown", 1)]),
        (6000, [("b", "expired", 0), ("plan-default", "same", 1)]),
    ]


def test_a_guarantee_is_not_a_unit_short():
    (outcome,) = Follower(live(held("a", 0, 1, 29), held("b", 0, 1, 57))).forecast(0, 0)
    assert [each.guaranteed["memory"] for each in outcome.entitlements] == [29, 57, 14]


def test_the_clock_is_rounded_up_and_finished_reservations_are_archived():
    plan = live(held("a", 0, 1, 10), held("b", 1, 2, 20))
    outcome = Follower(plan).synchronize(1)
    assert (outcome.at, shares(outcome)[0]) == (1000, ("b", "new", 0.2))
    assert (plan.plan.now, plan.get("a")) == (1, None)


def test_the_fair_scheduler_names_by_path_and_weighs_memory():
    plan = live(held("a", 0, 1, both(10, 50)), capacity=both(100, 100))
    assert shares(Follower(plan, "root.x").synchronize(0)) == [("a", "new", 0.5), ("x-default", "new", 0.5)]
    fair = Follower(plan, "root.x", "fair").synchronize(0)
    assert shares(fair) == [("root.x.a", "new", 0.1), ("root.x.x-default", "new", 0.9)]


def test_dominant_shares_that_pass_the_whole_are_refused_until_there_is_room():
    plan = live(held("a", 0, 2, both(80, 10)), held("b", 1, 3, both(10, 80)), capacity=both(100, 100))
    crowded, later = Follower(plan).forecast(1000, 2000)
    assert [(each.share, each.refused) for each in crowded.entitlements] == [(0.8, False), (0, True), (0, False)]
    assert shares(later)[:2] == [("a", "expired", 0), ("b", "grown", 0.8)]


@pytest.mark.parametrize(("vcores", "refused"), [(5009, False), (5011, True)])
def test_the_shares_may_come_close_to_1_001(vcores, refused):
    plan = live(held("a", 0, 1, both(5000, 1)), held("b", 0, 1, both(1, vcores)), capacity=both(10_000, 10_000))
    assert Follower(plan).synchronize(0).entitlements[1].refused == refused


def test_a_plan_without_vcores_gives_reservations_nothing():
    outcome = Follower(live(held("a", 0, 1, 10), capacity=both(100, 0))).synchronize(0)
    assert [each.share for each in outcome.entitlements] == [0, 1]


def gives_up(_):
    raise RefusedError(Reason("no_plan", "no plan"))


@pytest.mark.parametrize("replanner", [None, gives_up])
def test_an_overload_that_is_not_replanned_scales_every_share(replanner):
    plan = live(held("a", 0, 2, 20), held("b", 0, 2, 60), changes=[(1, 40)])
    outcome = Follower(plan, replanner=replanner).synchronize(1000)
    assert outcome.scaled and [each.guaranteed["memory"] for each in outcome.entitlements] == [10, 30, 0]


def test_only_an_overload_at_the_instant_calls_the_replanner():
    plan = live(held("a", 0, 2, 20), held("b", 0, 2, 60), changes=[(1, 40)])
    follower = Follower(plan, replanner=SimpleCapacityReplanner())
    assert follower.synchronize(0).dropped == ()
    outcome = follower.synchronize(1000)
    assert (outcome.dropped, outcome.scaled) == (("b",), False)
    assert shares(outcome) == [("b", "expired", 0), ("a", "grown", 0.5), ("plan-default", "grown", 0.5)]


def test_a_series_has_its_queue_in_every_window_from_its_arrival():
    follower = Follower(live(held("a", 108, 112, 10, period=10)))
    changes = [(each.at // 1000, each.entitlements[0].change) for each in follower.forecast(90_000, 122_000)]
    assert changes == [(90, "same"), (108, "new"), (112, "expired"), (118, "new"), (122, "expired")]


def test_fixed_load_has_a_queue_and_idle_years_cost_nothing():
    follower = Follower(live(held("a", 10**9, 10**9 + 1, 10), fixed=[fixed(0, 1, 30)]))
    assert [shares(each)[0][:2] for each in follower.forecast(0, 10**13)] == [
        ("fixed-0", "new"),
        ("fixed-0", "expired"),
        ("a", "new"),
        ("a", "expired"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_forecast_is_a_round_at_every_step_and_never_passes_the_whole(seed):
    rng, plan = random.Random(seed), live(capacity=both(100, 100), calculator="default")
    for number in range(12):
        arrival, stages = rng.randrange(30) / 2, [stage(both(rng.randint(1, 50), 1), rng.randint(1, 3)) for _ in "ab"]
        request = reservation(str(number), arrival, arrival + 8, *stages, period=rng.choice([0, 0, 0, 12]))
        try:
            plan.create(request)
        except RefusedError:
            continue
    forecast = {each.at: each for each in Follower(plan).forecast(0, 40_000)}
    follower, now = Follower(plan), {}
    follower.synchronize(-1000)
    for at in range(0, 41_000, 1000):
        outcome = follower.synchronize(at)
        assert outcome == forecast[at] if at in forecast else {each.change for each in outcome.entitlements} == {"same"}
        now[None] = 0
        for each in outcome.entitlements:
            now[each.id] = each.guaranteed["memory"]
            assert sum(now.values()) <= 100 and (each.id is None or now[each.id] == each.reserved["memory"])
        assert now[None] == plan.availability(at, at + 1)[0].resource["memory"] or at < 24_000


@pytest.mark.parametrize("options", [{"scheduler": "fifo"}, {"calculator": "drf"}, {"queue": "root."}])
def test_a_bad_setting_is_bad_input(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Follower(live(), **options)
