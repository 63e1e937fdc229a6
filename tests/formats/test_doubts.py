import pytest

from optplan.formats.doubts import doubts
from tests.support.builders import problem, quotas, reservation, stage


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
