"""A user's constraints on admissions. The capacity is 10 unless it is stated."""

from dataclasses import replace
from random import Random

import pytest

import optplan
from optplan import AtMost, BothOrNeither
from optplan.agents import AGENTS
from optplan.formats.result_file import load_result
from optplan.portfolio.options import ONLINE_ENGINES
from optplan.workloads.generator import generate
from tests.support.brute_force import criteria, distinct_plans
from tests.support.builders import problem, reservation, stage
from tests.support.cases import FULL
from tests.support.random_problems import random_problem
from tests.support.solving import SOLVERS, accepted, reached, solved

ROOMY = problem(*(reservation(name, 0, 1, stage(), value=value) for value, name in enumerate("abcd", 1)))


@pytest.fixture(params=SOLVERS)
def engine(request):
    return request.param


def holds(constraint, names):
    count = len(names & set(constraint.ids))
    return count <= constraint.count if isinstance(constraint, AtMost) else count in (0, len(set(constraint.ids)))


def best_by_brute_force(tiny, constraints):
    mandatory = {each.id for each in tiny.reservations if each.mandatory}
    named = ((plan, {tiny.reservations[index].id for index in plan}) for plan in distinct_plans(tiny))
    allowed = (plan for plan, names in named if mandatory <= names and all(holds(c, names) for c in constraints))
    return max((criteria(tiny, plan) for plan in allowed), default=None)


def random_constraints(task, seed, count):
    random, ids = Random(seed), [each.id for each in task.reservations]
    return [
        BothOrNeither(*random.sample(ids, 2))
        if random.random() < 0.5
        else AtMost(random.randint(0, 2), random.choices(ids, k=4))
        for _ in range(count)
    ]


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 100), marks=pytest.mark.slow)])
def test_random_problems_agree_with_brute_force(seeds):
    for seed in seeds:
        tiny = optplan.load(random_problem(seed))
        constraints = random_constraints(tiny, seed, 1 + seed % 2)
        best = best_by_brute_force(tiny, constraints)
        for engine in SOLVERS:
            result = solved(tiny, engine, constraints=constraints)
            assert all(holds(each, accepted(result)) for each in constraints), seed
            if engine != "search" or result.status == "infeasible":
                assert (reached(tiny, result), result.status) == (best, "optimal" if best else "infeasible"), seed
            elif result.status != "unknown":
                leading = best[0 if result.criteria else 1]
                assert result.objective.value <= leading <= result.objective.bound, seed


def test_a_cap_keeps_the_most_valuable_and_says_why(engine):
    result = solved(ROOMY, engine, constraints=[AtMost(2, ["a", "c", "d", "d"])])
    assert (accepted(result), result.status, result.run.agents) == ({"b", "c", "d"}, "optimal", None)
    reason = result.reservations[0].reason
    assert reason.code == "constraint"
    assert reason.message == "at most 2 of 3 reservations may be accepted, and its places go to 'c' and 'd'"


def test_a_partner_of_no_value_comes_along(engine):
    tiny = problem(
        reservation("rival", 1, 2, FULL, value=3),
        reservation("train", 0, 1, FULL, value=9),
        reservation("export", 1, 2, FULL, value=0),
    )
    assert accepted(solved(tiny, engine, constraints=[BothOrNeither("train", "export")])) == {"train", "export"}


def test_a_partner_that_cannot_fit_takes_its_whole_chain_with_it(engine):
    tiny = problem(*(reservation(name, 0, 1, stage(size)) for name, size in zip("abcd", (1, 1, 11, 1), strict=True)))
    result = solved(tiny, engine, constraints=[BothOrNeither("a", "b"), BothOrNeither("c", "b")])
    assert (accepted(result), result.status) == ({"d"}, "optimal")
    assert [each.reason.code for each in result.reservations[:3]] == ["constraint", "constraint", "too_large"]


def test_the_partner_of_a_required_one_beats_any_value(engine):
    tiny = problem(
        reservation("rich", 1, 2, FULL, value=100),
        reservation("must", 0, 1, FULL, required=True),
        reservation("partner", 1, 2, FULL),
    )
    assert accepted(solved(tiny, engine, constraints=[BothOrNeither("must", "partner")])) == {"must", "partner"}


def test_a_cap_below_the_required_ones_is_infeasible(engine):
    tiny, cap = problem(*(reservation(name, 0, 1, stage(), required=True) for name in "ab")), AtMost(1, ["a", "b"])
    result = solved(tiny, engine, constraints=[cap])
    assert (result.status, result.constraints) == ("infeasible", (cap,))
    assert "constraints" in result.reservations[0].reason.message


@pytest.mark.parametrize("options", [{"time_limit": 0}, {"work_limit": 1, "prefer": "flat"}])
def test_a_fallback_or_a_preference_keeps_to_them(engine, options):
    result = optplan.solve(ROOMY, engine, constraints=[AtMost(1, list("bcd")), BothOrNeither("a", "b")], **options)
    assert accepted(result) == {"d"}


def test_a_large_problem_loses_little_beyond_what_the_constraints_cost():
    task = optplan.load(generate("mix", 150, seed=1))
    constraints = random_constraints(task, 0, 20)
    result = solved(task, "search", work=0.6, constraints=constraints)
    assert all(holds(each, accepted(result)) for each in constraints)
    assert result.objective.gap < 0.15


def test_the_result_records_them_and_the_checker_applies_them():
    constraints = (AtMost(1, ("c", "d")), BothOrNeither("a", "b"))
    written = solved(ROOMY, "cpsat", constraints=iter(constraints)).to_dict()
    assert written["constraints"] == [
        {"kind": "at_most", "count": 1, "ids": ["c", "d"]},
        {"kind": "both_or_neither", "ids": ["a", "b"]},
    ]
    result = load_result(written)
    assert result.constraints == constraints
    stricter = replace(result, constraints=(AtMost(1, ["a", "c", "d"]), BothOrNeither("c", "d"), AtMost(1, ["z"])))
    assert [(each.rule, each.reservations) for each in optplan.check(ROOMY, stricter)] == [
        ("constraint", ("a", "d")),
        ("constraint", ("c", "d")),
        ("constraint", ("z",)),
    ]


@pytest.mark.parametrize("name", [*AGENTS, *ONLINE_ENGINES])
def test_an_engine_that_cannot_keep_to_them_refuses(name):
    with pytest.raises(optplan.InputError, match="cannot keep to constraints; choose from auto"):
        optplan.solve(ROOMY, name, constraints=[BothOrNeither("a", "b")])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: [BothOrNeither("a", "B")], r"constraints\[0\]: there is no reservation 'B'; did you mean 'b'"),
        (lambda: [BothOrNeither("a", ["b"])], "expected a reservation's id"),
        (lambda: BothOrNeither("a", "b"), "expected a list"),
        (lambda: [("a", "b")], "expected optplan.BothOrNeither"),
        (lambda: [AtMost(1, "ab")], "expected a list of ids"),
        (lambda: [AtMost(["a", "b"], 1)], "the count comes first"),
        (lambda: [AtMost(-1, ["a"])], "0 or more"),
    ],
)
def test_bad_constraints_name_their_cause(make, cause):
    with pytest.raises(optplan.InputError, match=cause):
        optplan.solve(ROOMY, constraints=make())
