"""Each rule on problems small enough to solve by hand. The capacity is 10 unless it is stated."""

import pytest

from optplan.grid.goal import Floor, Goal, Score
from tests.exact.solving import answer
from tests.support.builders import fixed, gangs, problem, quotas, reservation, stage

NO_GAP = "R_ORDER_NO_GAP"
FULL = stage(10)

CASES = {
    "two small beat one large": (
        problem(
            reservation("large", 0, 1, stage(6), value=4),
            *(reservation(name, 0, 1, stage(5), value=3) for name in "ab"),
        ),
        6,
    ),
    "gangs start at different times": (problem(reservation("a", 0, 3, stage(6, gangs=3))), 1),
    "one alternative is enough": (
        problem(reservation("a", 0, 2, stage(10, 2), stage(5, 2), interpreter="R_ANY"), fixed=[fixed(0, 1, 5)]),
        1,
    ),
    "order forbids the only fit": (
        problem(reservation("a", 0, 2, FULL, stage(5), interpreter="R_ORDER"), fixed=[fixed(0, 1, 5)]),
        0,
    ),
    "order may wait": (problem(reservation("a", 0, 3, FULL, FULL, interpreter="R_ORDER"), fixed=[fixed(1, 2, 1)]), 1),
    "no gap between stages": (
        problem(reservation("a", 0, 3, FULL, FULL, interpreter=NO_GAP), fixed=[fixed(1, 2, 1)]),
        0,
    ),
    "no gap within a stage": (
        problem(reservation("a", 0, 3, stage(10, gangs=2), interpreter=NO_GAP), fixed=[fixed(1, 2, 1)]),
        0,
    ),
    "a started chain cannot pause": (
        problem(
            reservation("a", 0, 5, stage(5, 2), FULL, interpreter=NO_GAP, placement=[(0, 0, 1), (1, 2, 1)], value=2),
            reservation("b", 2, 3, FULL, value=3),
            now=1,
        ),
        3,
    ),
    "overload elsewhere is no obstacle": (problem(reservation("a", 0, 2, FULL), fixed=[fixed(0, 1, 50)]), 1),
    "fixed load off the grid blocks both steps": (problem(reservation("a", 0, 2, FULL), fixed=[fixed(0.9, 1.1, 1)]), 0),
    "a promise may stay off the grid": (problem(reservation("a", 0.5, 1.5, FULL, placement=[(0, 0.5, 1)])), 1),
    "a series meets a later request": (
        problem(reservation("daily", 0, 1, FULL, period=4, value=2), reservation("once", 400, 401, FULL, value=3)),
        3,
    ),
    "a period off the grid": (
        problem(reservation("series", 0, 1, FULL, period=2.5, value=2), reservation("once", 2, 4, FULL)),
        2,
    ),
    "the instantaneous quota is per user": (
        problem(*(reservation(name, 0, 1, stage(3), user=name[0]) for name in ("a1", "a2", "b1")), policy=quotas(50)),
        2,
    ),
    # The quota is 9 in every 3 steps, so two gangs of 9 need 2 idle steps between them.
    "the average spaces gangs out": (
        problem(reservation("a", 0, 4, stage(9, gangs=2)), policy=quotas(average=30, window=3)),
        1,
    ),
    "the average refuses closer gangs": (
        problem(reservation("a", 0, 3, stage(9, gangs=2)), policy=quotas(average=30, window=3)),
        0,
    ),
    "nothing to decide": (problem(), 0),
}


@pytest.mark.parametrize("name", CASES)
def test_the_optimum(backend, name):
    tiny, best = CASES[name]
    found = answer(tiny, backend)
    assert (found.value, found.bound, found.warnings) == (best, best, [])


def test_required_ones_that_cannot_all_fit_are_infeasible(backend):
    found = answer(problem(*(reservation(name, 0, 1, FULL, required=True) for name in "ab")), backend)
    assert found.infeasible
    assert found.schedule is None


def test_a_floor_holds_while_moves_are_minimised(backend):
    tiny = problem(
        reservation("a", 0, 4, FULL, placement=[(0, 0, 1)]),
        reservation("b", 0, 4, FULL, placement=[(0, 1, 1)]),
        reservation("new", 0, 1, FULL),
    )
    found = answer(tiny, backend, Goal(Score((0, 0, 0), (-1, -1, 0)), floors=(Floor(Score.flat([1, 1, 1]), 3),)))
    assert (found.value, found.bound, found.schedule[1]) == (-1, -1, gangs((0, 1, 1)))


@pytest.mark.parametrize("size", [10**9, 10**15 - 9])
@pytest.mark.parametrize("solver", ["cpsat", "milp"])
def test_no_tolerance_counts_with_huge_numbers(solver, size):
    # All three would be one unit over the capacity, and the best two win by one.
    thirds = [reservation(f"r{n}", 0, 1, stage(size // 3 + n), value=size + n) for n in range(3)]
    found = answer(problem(*thirds, capacity=size // 3 * 3 + 2), solver)
    best = 2 * size + 3
    assert (found.value or 0) <= best <= found.bound
    assert found.value == found.bound or (solver == "milp" and "round" in found.warnings[0])


@pytest.mark.parametrize("solver", ["cpsat", "milp"])
def test_sums_beyond_64_bits_are_refused(solver):
    many = [reservation(f"r{n}", 0, 5, stage(9 * 10**14 - n, duration=5)) for n in range(3)]
    found = answer(problem(*many, capacity=10**15, policy=quotas(average=99, window=2)), solver)
    assert found.bound is None
    assert "larger units" in found.warnings[0]


def test_a_billion_gangs_cost_no_more_than_one():
    found = answer(problem(reservation("a", 0, 2, stage(1, gangs=10**9)), capacity=5 * 10**8))
    assert found.schedule == {0: gangs((0, 0, 5 * 10**8), (0, 1, 5 * 10**8))}
