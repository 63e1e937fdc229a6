import pytest

import optplan
from tests.support.results import first_rival_wins, two_rivals


def broken(result, problem=None):
    return [violation.rule for violation in optplan.check(problem or two_rivals(), result)]


@pytest.mark.parametrize(
    ("status", "objective", "rules"),
    [
        ("optimal", {}, []),
        ("feasible", {"bound": None, "gap": None}, []),
        ("feasible", {"bound": 9, "gap": 0.6667}, []),
        ("optimal", {"name": "count", "value": 1, "bound": 1}, []),
        ("optimal", {"name": "work", "value": 16, "bound": 16, "resource": "memory"}, []),
        ("optimal", {"name": "work", "resource": "gpus"}, ["value"]),
        ("optimal", {"value": 5, "bound": 5}, ["value"]),
        ("feasible", {"bound": 2}, ["bound"]),
        ("feasible", {"bound": 4, "gap": 25}, ["gap"]),
        ("feasible", {"gap": float("nan")}, ["gap"]),
        ("feasible", {"bound": None}, ["gap"]),
        ("optimal", {"bound": 4, "gap": 0.25}, ["status"]),
        ("optimal", {"bound": None, "gap": None}, ["status"]),
        ("infeasible", {"value": None, "bound": None, "gap": None}, ["no_plan"]),
        ("unknown", {}, ["no_plan"]),
    ],
)
def test_the_objective(status, objective, rules):
    assert broken(first_rival_wins(status, **objective)) == rules


def test_work_counts_every_occurrence():
    result = first_rival_wins(name="work", value=32, bound=32)
    assert broken(result, two_rivals(period=43_200)) == []


@pytest.mark.parametrize("ids", [["a"], ["a", "b", "b"], ["a", "b", "c"]])
def test_each_reservation_is_listed_once(ids):
    result = first_rival_wins() | {"reservations": [{"id": name, "accepted": False} for name in ids]}
    assert broken(result) == ["listing"]


def test_the_allocation_is_the_skyline_of_the_gangs():
    result = first_rival_wins()
    result["reservations"][0]["allocation"][0]["end"] = 1000
    (violation,) = optplan.check(two_rivals(), result)
    assert (violation.rule, violation.resource, violation.time) == ("allocation", "memory", 1000)
    del result["reservations"][0]["allocation"]
    assert broken(result) == []


def test_gangs_of_an_unknown_stage_fail_the_check():
    result = first_rival_wins()
    result["reservations"][0]["gangs"][0]["stage"] = 7
    assert broken(result) == ["gangs"]


@pytest.mark.parametrize(
    ("new", "moved", "rules"),
    [
        ((0, 0), (1, 0), []),
        ((0, 2), (1, None), ["status"]),
        ((2, 2), (1, 1), ["value"]),
        ((0, 0), (0, 0), ["value"]),
        ((0, 0), (1, 2), ["bound"]),
    ],
)
def test_the_criteria_of_a_replan(new, moved, rules):
    figures = {"promised_kept": (3, 3), "new_accepted": new, "moved": moved}
    criteria = [{"name": name, "value": value, "bound": bound} for name, (value, bound) in figures.items()]
    assert broken(first_rival_wins() | {"criteria": criteria}, two_rivals(placement=[(0, 1, 2)])) == rules


def test_with_placements_new_value_is_not_the_objective():
    problem = two_rivals()
    problem["reservations"][1]["placement"] = [{"stage": 0, "start": 0, "count": 1}]
    assert broken(first_rival_wins(), problem) == ["value"]
    assert broken(first_rival_wins("feasible", value=0, bound=2, gap=1), problem) == []
