from dataclasses import replace
from functools import cache
from math import inf, nan
from random import Random

import pytest

from optplan.checker.certificate import certified_bound
from optplan.core.result import Objective, Prices, Result
from optplan.formats.problem_file import load
from optplan.grid.build import build_instance
from optplan.grid.goal import Goal, Score
from optplan.search.packing import pack
from optplan.search.prices.descent import PriceBound
from tests.support.brute_force import brute_force
from tests.support.builders import STEP, fixed, ms, problem, quotas, reservation, stage
from tests.support.random_problems import random_problem

SEEDS = range(150)


def bound(problem, *prices, objective="value"):
    claim = Objective(objective, 0, None, None)
    return certified_bound(
        problem, Result(version=1, status="feasible", objective=claim, reservations=(), prices=prices)
    )


def priced(*rows, limit="capacity", resource="memory", user=None):
    """Rows of (start, end, price). Times are in steps, and a price of 1 is per millisecond, so STEP for each step."""
    starts, ends, prices = zip(*rows, strict=True)
    return Prices(limit, resource, tuple(map(ms, starts)), tuple(map(ms, ends)), prices, user)


def rivals(**plan):
    """Three want 6 of the 10 in [0, 2), each for a value of 12 STEP. At a price of 1 they all just break even."""
    return problem(*(reservation(name, 0, 2, stage(6, 2), value=12 * STEP, user="u") for name in "abc"), **plan)


def test_without_prices_every_possible_reservation_counts():
    too_large, too_long = reservation("b", 0, 9, stage(11), value=20), reservation("c", 0.5, 2.5, stage(1, 2), value=40)
    requests = problem(reservation("a", 0, 1, stage(), value=5), too_large, too_long)
    assert (bound(requests), bound(requests, objective="count")) == (5, 1)


def test_with_placements_only_promises_have_worth():
    promised = reservation("a", 0, 1, stage(), value=5, placement=[(0, 0, 1)])
    assert bound(problem(promised, reservation("b", 0, 1, stage(), value=7))) == 5


def test_capacity_is_worth_its_price_and_overlapping_rows_add_up():
    assert bound(rivals(), priced((0, 2, 1.0))) == 20 * STEP
    assert bound(rivals(), priced((0, 2, 0.25), (0, 1, 0.75)), priced((1, 2, 0.75))) == 20 * STEP


def test_fixed_load_over_the_capacity_leaves_nothing_rather_than_a_debt():
    assert bound(rivals(fixed=[fixed(2, 3, 50)]), priced((0, 3, 1.0))) == 20 * STEP


def test_the_past_has_no_price():
    """Both started over the capacity and have finished, so both stay."""
    done = [reservation(name, 0, 2, stage(9, 2), value=18 * STEP, placement=[(0, 0, 1)]) for name in "ab"]
    assert bound(problem(*done, now=2), priced((0, 2, 1.0))) == 36 * STEP


def test_quotas_are_priced_for_their_user_alone():
    limited = rivals(policy=quotas(instantaneous=70, average=40, window=4), fixed=[fixed(-2, -1, 3, "u")])
    assert bound(limited, priced((0, 2, 1.0), limit="instantaneous", user="u")) == 14 * STEP
    assert bound(limited, priced((0, 2, 1.0), limit="average", user="u")) == (16 - 3) * STEP
    assert bound(limited, priced((0, 2, 1.0), limit="average", user="nobody")) == 36 * STEP


@pytest.mark.parametrize(
    "prices",
    [
        priced((0, 2, 1.0), resource="gpu"),
        priced((0, 2, -1.0), (0, 2, nan), (0, 2, inf), (2, 0, 1.0), (10**30, 10**31, 1.0)),
        Prices("capacity", "memory", (0,), (ms(2), ms(3)), (1.0,)),
        priced((0, 2, 1.0), limit="average", user="u"),  # longer than the window
        priced((-1, 0, 1.0), limit="average", user="u"),  # over by now
    ],
)
def test_a_price_on_no_limit_counts_for_nothing(prices):
    assert bound(rivals(policy=quotas(window=1), now=0), prices, priced((0, 2, 1.0))) == 20 * STEP


def test_a_policy_without_quotas_has_none_to_price():
    lax = rivals(policy=quotas(instantaneous=10) | {"kind": "no_overcommit"})
    assert bound(lax, priced((0, 2, 1.0), limit="instantaneous", user="u")) == 36 * STEP


def test_the_smallest_and_largest_prices_are_exact():
    """Each rival's profit is a sliver short of whole, and three slivers outweigh what the capacity gains."""
    assert bound(rivals(), priced((0, 2, 5e-324))) == 36 * STEP - 1
    assert bound(rivals(), priced((0, 2, 5e-324), (0, 1, 1e308))) == 36 * STEP


def paid(request, *rows):
    """What a required reservation pays at these prices, in STEP.

    Two rich promises compete for a later step, so that the prices always prove more than the sum of all values does.
    """
    rich = [reservation(name, 90, 91, stage(10), value=10**9, placement=[(0, 90, 1)]) for name in "yz"]
    rows = (*rows, (90, 91, 10**9 / 10 / STEP))
    revenue = sum(10 * ms(end - start) * price for start, end, price in rows)
    return (int(revenue) - bound(problem(request | {"required": True, "value": 0}, *rich), priced(*rows))) / STEP


VALLEYS = ((0, 1, 1.0), (1, 3, 5.0), (3, 4, 2.0))


@pytest.mark.parametrize(
    ("interpreter", "cost"), [("R_ANY", 1), ("R_ALL", 1 + 2), ("R_ORDER", 1 + 2 * 2), ("R_ORDER_NO_GAP", 5 + 2 * 2)]
)
def test_stages_combine_as_the_interpreter_says(interpreter, cost):
    assert paid(reservation("a", 0, 4, stage(1), stage(2), interpreter=interpreter), *VALLEYS) == cost


def test_gangs_that_cannot_all_run_at_once_take_the_next_cheapest_times():
    assert paid(reservation("a", 0, 4, stage(4, gangs=3)), *VALLEYS) == 4 * (1 + 1 + 2)
    assert paid(reservation("a", 0, 4, stage(4, gangs=5)), *VALLEYS) == 4 * (1 + 1 + 2 + 2 + 5)


def test_only_a_promise_leaves_the_grid():
    rows = ((0, 0.5, 8.0), (0.5, 1.5, 2.0), (1.5, 2, 8.0))
    assert paid(reservation("a", 0, 2, stage(1)), *rows) == 5
    assert paid(reservation("a", 0, 2, stage(1), placement=[(0, 0.5, 1)]), *rows) == 2


def test_a_series_pays_for_every_occurrence_under_a_price():
    series = reservation("a", 0, 2, stage(1), period=4)
    assert paid(series, (-8, -7, 3.0), (5, 6, 1.0), (9, 10, 1.0), (20, 28, 1.0)) == 2 + 2


def test_a_long_window_is_not_walked_step_by_step():
    assert (
        paid(reservation("a", 100, 10**11, stage(1, 7)), (100, 10**9 + 1, 2.0**-20), (10**9 + 8, 10**11, 2.0**-20)) == 0
    )


@cache
def solved(seed):
    """A tiny problem and the best of its leading criterion, if it has a valid plan."""
    tiny = load(random_problem(seed))
    best = brute_force(tiny)
    return tiny, best and best[0 if any(request.placement for request in tiny.reservations) else 1]


def random_prices(random, tiny):
    step, epoch = tiny.plan.step, min(request.arrival for request in tiny.reservations)
    for _ in range(random.randint(1, 3)):
        resource = random.choice(list(tiny.plan.capacity))
        starts = [epoch + random.randrange(-2 * step, 6 * step) for _ in range(random.randint(1, 3))]
        ends = [start + random.randint(1, 4 * step) for start in starts]
        prices = [random.uniform(0, 3) / step / tiny.plan.capacity[resource] for _ in starts]
        limit = random.choice(("capacity", "instantaneous", "average"))
        yield Prices(limit, resource, tuple(starts), tuple(ends), tuple(prices), random.choice((None, "a", "b")))


def test_no_prices_certify_less_than_the_optimum():
    random = Random(0)
    for seed in SEEDS:
        tiny, best = solved(seed)
        for _ in range(10 * (best is not None)):
            assert bound(tiny, *random_prices(random, tiny)) >= best, seed


def test_the_engines_bounds_are_certified_and_true():
    priced_lower = 0
    for seed in SEEDS:
        tiny, best = solved(seed)
        instance, _ = build_instance(tiny)
        replanning = any(request.placement for request in tiny.reservations)
        weights = [request.value if request.placement or not replanning else 0 for request in tiny.reservations]
        goal = Goal(
            Score.flat(weights), frozenset(n for n, request in enumerate(tiny.reservations) if request.mandatory)
        )
        assert bound(tiny) <= goal.ceiling(instance), seed
        if instance.jobs:
            homeless = replace(instance, jobs=tuple(replace(job, home=None) for job in instance.jobs))
            engine = PriceBound(pack(homeless), goal)  # homes play no part in the prices
            for size in (0.3, 0.2, 0.1, 0.05, 0.02, 0.01):
                engine.stride(size, size, 0.5)
            certified = bound(tiny, *engine.certificate())
            assert certified <= engine.bound, seed
            assert best is None or certified >= best, seed
            priced_lower += certified < bound(tiny)
    assert priced_lower > len(SEEDS) / 10
