"""Edges at which planners go wrong, each on every engine. The capacity is 10 unless it is stated."""

import pytest

import optplan
from optplan.core.problem import Allocation
from tests.support.builders import fixed, gangs, ms, problem, reservation, stage
from tests.support.cases import FULL
from tests.support.solving import SOLVERS, accepted, solved


@pytest.fixture(params=SOLVERS)
def engine(request):
    return request.param


def outcomes(engine, *reservations, **plan):
    """The accepted ones by id. A decoy that misleads the agents comes first, so that the engine itself has to plan."""
    first = next(each for each in reservations if each["value"] > 1)
    result = solved(problem(first | {"id": "decoy", "value": 1}, *reservations, **plan), engine)
    assert result.status == "optimal" or engine == "search"
    return {outcome.id: outcome for outcome in result.reservations if outcome.accepted}


def test_no_reservations(engine):
    result = solved(problem(), engine)
    assert (result.status, result.reservations) == ("optimal", ())
    assert (result.objective.value, result.objective.bound, result.objective.gap) == (0, 0, 0)


def test_a_gang_exactly_as_large_as_the_free_capacity(engine):
    found = outcomes(
        engine,
        reservation("exact", 0, 1, stage({"memory": 2, "vcores": 1}, concurrency=3), value=2),
        reservation("one more", 0, 1, stage({"memory": 7, "vcores": 3}), value=9),
        capacity={"memory": 10, "vcores": 4},
        fixed=[fixed(0, 1, {"memory": 4, "vcores": 1})],
    )
    assert found.keys() == {"exact"}


def test_fixed_load_above_capacity_in_one_step(engine):
    found = outcomes(
        engine,
        reservation("before", 0, 2, FULL, value=2),
        reservation("during", 1, 2, stage(1), value=9),
        reservation("after", 1, 4, stage(10, 2), value=2),
        fixed=[fixed(1, 2, 15)],
    )
    assert {name: each.gangs for name, each in found.items()} == {"before": gangs((0, 0, 1)), "after": gangs((0, 2, 1))}


@pytest.mark.parametrize("unfit", [stage(11), stage(1, duration=3)], ids=["too large", "too long"])
@pytest.mark.parametrize("position", [0, 1])
def test_any_takes_the_alternative_that_fits_and_the_other_holds_nothing(engine, unfit, position):
    stages = [stage(6, 2), unfit] if position == 0 else [unfit, stage(6, 2)]
    found = outcomes(
        engine,
        reservation("any", 0, 2, *stages, interpreter="R_ANY", value=2),
        reservation("the rest", 0, 2, stage(4, 2), value=2),
    )
    assert found.keys() == {"any", "the rest"}
    assert found["any"].gangs == gangs((position, 0, 1))
    assert found["any"].allocation == (Allocation(0, ms(2), {"memory": 6}),)


@pytest.mark.parametrize(
    "huge",
    [stage(2**49, concurrency=2**13), stage(2**49, concurrency=2**15), stage(2**49, gangs=2**13)],
    ids=["2^62 in a gang", "2^64 in a gang", "2^62 in a stage"],
)
def test_two_demands_whose_sum_passes_64_bits_are_rejected(engine, huge):
    pair = (reservation(name, 0, 1, huge, value=9) for name in "ab")
    found = outcomes(engine, reservation("fits", 0, 1, stage(2**49), value=2), *pair, capacity=2**49)
    assert found.keys() == {"fits"}


def test_two_demands_that_each_fit_are_not_both_accepted_by_a_wrapped_sum(engine):
    # Either fills the cluster for its whole window.
    pair = (reservation(name, 0, 16, stage(2**49, 16), value=value) for name, value in (("a", 2), ("b", 3)))
    assert 2 * 2**49 * ms(16) > 2**63
    assert accepted(solved(problem(*pair, capacity=2**49), engine)) == {"b"}


def test_an_amount_that_could_wrap_is_refused_as_input():
    with pytest.raises(optplan.InputError, match="capability"):
        problem(*(reservation(name, 0, 1, stage(2**62 + 1)) for name in "ab"))


def test_periods_that_first_collide_after_both_windows(engine):
    # They run in steps 1, 5, 9 and 3, 9.
    found = outcomes(
        engine,
        reservation("every 4", 1, 2, FULL, period=4, value=3),
        reservation("every 6", 3, 4, FULL, period=6, value=2),
        max_period=12,
    )
    assert found.keys() == {"every 4"}


def test_a_periodic_window_across_a_multiple_of_its_period_holds_its_whole_duration(engine):
    # In each period it holds steps 3, 0 and 1, and leaves step 2.
    found = outcomes(
        engine,
        reservation("series", 3, 6, stage(10, 3), period=4, value=9),
        *(reservation(f"step {step}", 40 + step, 41 + step, FULL, value=2) for step in range(4)),
    )
    assert found.keys() == {"series", "step 2"}
    assert found["series"].allocation == (Allocation(ms(3), ms(6), {"memory": 10}),)
