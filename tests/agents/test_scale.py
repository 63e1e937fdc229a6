"""Windows of billions of steps. An agent that walked through them would not finish."""

import pytest

from optplan.agents import AGENTS, admit
from tests.support.agents import verdict, verdicts
from tests.support.builders import fixed, gangs, problem, quotas, reservation, stage

YEAR = 365 * 86_400


@pytest.mark.parametrize("agent", AGENTS)
def test_a_millisecond_in_the_one_gap_of_a_year(agent):
    load = [fixed(0, 1_000_000, 10), fixed(1_000_001, YEAR, 10)]
    (gang,) = verdict(agent, reservation("a", 0, YEAR, stage(1, 0.001)), fixed=load, step=1)
    assert gang.start == (1_000_000_000 if "early" in agent else 1_000_000_999)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_year_after_the_start_of_a_series(agent):
    series = reservation("a", 0, 30, stage(10, 30), period=60, user="ann")
    later = reservation("b", YEAR + 30, YEAR + 90, stage(5, 30), user="bob")
    assert verdicts(agent, series, later, policy=quotas())[1] == gangs((0, YEAR + 30, 1))


@pytest.mark.parametrize(("agent", "start"), [("greedy-early", 1), ("aligned-late", YEAR - 1)])
def test_a_year_long_window_over_a_series_of_seconds(agent, start):
    series, long = reservation("a", 0, 1, stage(10), period=2), reservation("b", 0, YEAR, stage())
    assert dict(admit(problem(series, long), agent))[1] == gangs((0, start, 1))


def test_an_agent_says_when_it_gives_up():
    ((_, reason),) = admit(problem(reservation("a", 0, YEAR, stage(10, gangs=10**7))), "greedy-early")
    assert reason.code == "refused"
    assert "gave up" in reason.message
