import pytest

import optplan
from optplan.formats.doubts import doubts
from tests.support.builders import fixed, problem, quotas, reservation, stage


@pytest.mark.parametrize(("other", "count"), [("Zoé", 1), ("zoé ", 1), ("zoe\u0301", 1), ("zoé", 0), ("ann", 0)])
def test_one_user_spelt_two_ways_matters_under_quotas(other, count):
    requests = reservation("a", 0, 1, stage(), user="zoé"), reservation("b", 0, 1, stage(), user=other)
    assert len(list(doubts(problem(*requests, policy=quotas())))) == count
    assert not list(doubts(problem(*requests)))


def test_instants_in_seconds():
    (doubt,) = doubts(problem(reservation("a", 1_805_155, 1_805_156, stage())))
    assert "1805155000 look like seconds" in doubt


def test_instants_in_a_spreadsheets_days():
    (doubt,) = doubts(problem(reservation("a", 46.462, 46.463, stage())))
    assert "46462 look like a spreadsheet's days" in doubt


def test_durations_without_their_unit():
    (doubt,) = doubts(problem(reservation("a", 1_805_155_200, 1_805_165_200, stage(duration=0.09))))
    assert "as in 90m" in doubt


def dated(*stages):
    return reservation("a", 1_805_155_200, 1_805_165_200, *(stages or [stage()]))


@pytest.mark.parametrize(
    ("doubtful", "words"),
    [
        (problem(dated(), now=1_805_155), "now 1805155000 looks like seconds"),
        (problem(dated(), changes=[(1_805_155, 3)]), "capacity change at 1805155000"),
        (problem(dated(), fixed=[fixed(1_805_155, 1_805_156, 3)]), "fixed load's start 1805155000"),
        (problem(dated(stage(duration=3600), stage(duration=0.09))), "as in 90m"),
        (problem(dated(stage() | {"capability": {}})), "'a' names no resource"),
        (problem(dated(), policy={"kind": "no_overcommit", "average_max": 30}), "no effect"),
        (optplan.load(problem(dated()), capacity="Memory=20"), "'Memory'; did you mean 'memory'?"),
        (problem(reservation("a", 0, 1, stage()) | {"arrival": 20270316, "deadline": 20270317}), "look like dates"),
    ],
)
def test_slips_that_would_change_the_answer(doubtful, words):
    (doubt,) = doubts(doubtful)
    assert words in doubt


def test_what_is_meant_raises_no_doubt():
    assert not list(doubts(optplan.load(problem(dated(), now=0), capacity="gpus=2")))
    assert not list(doubts(optplan.load(problem(dated(), policy=quotas(30)), policy="no_overcommit")))
