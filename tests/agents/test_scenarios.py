"""Small cases worked by hand, in which the agents decide as YARN's do."""

import pytest

from optplan.agents import AGENTS, DEFAULT_AGENT, admit
from optplan.core.errors import InputError
from tests.support.agents import verdict, verdicts
from tests.support.builders import fixed, gangs, problem, quotas, reservation, stage

every_agent = pytest.mark.parametrize("agent", AGENTS)


def test_the_default_is_yarns():
    assert DEFAULT_AGENT == "aligned-early"


def test_an_unknown_agent_is_an_input_error():
    with pytest.raises(InputError, match="unknown agent 'eager'"):
        list(admit(problem(), "eager"))


@every_agent
@pytest.mark.parametrize("interpreter", ["R_ORDER", "R_ORDER_NO_GAP"])
def test_a_chain_that_fills_its_window(agent, interpreter):
    chain = reservation("a", 0, 3, stage(10, 1), stage(4, 2), interpreter=interpreter)
    assert verdict(agent, chain) == gangs((0, 0, 1), (1, 1, 1))


@every_agent
@pytest.mark.parametrize("interpreter", ["R_ORDER", "R_ORDER_NO_GAP"])
def test_a_chain_longer_than_its_window(agent, interpreter):
    chain = reservation("a", 0, 3, stage(1, 2), stage(1, 2), interpreter=interpreter)
    assert verdict(agent, chain) == "window_too_short"


@every_agent
@pytest.mark.parametrize(
    ("interpreter", "expected"), [("R_ORDER", gangs((0, 0, 1), (1, 2, 1))), ("R_ORDER_NO_GAP", "refused")]
)
def test_only_order_may_step_over_a_full_stretch(agent, interpreter, expected):
    chain = reservation("a", 0, 3, stage(5), stage(5), interpreter=interpreter)
    if agent == "greedy-late":
        expected = "refused"  # it minds the full run that only touches [2, 3)
    assert verdict(agent, chain, fixed=[fixed(1, 2, 10)]) == expected


@every_agent
def test_all_runs_stages_side_by_side_if_they_fit(agent):
    assert verdict(agent, reservation("a", 0, 2, stage(6, 2), stage(4, 2))) == gangs((0, 0, 1), (1, 0, 1))
    assert verdict(agent, reservation("a", 0, 2, stage(6, 2), stage(5, 2))) == "refused"


@every_agent
def test_any_takes_the_first_alternative_from_its_own_end(agent):
    choice = reservation("a", 0, 1, stage(11), stage(2), stage(3), stage(1, 2), interpreter="R_ANY")
    assert verdict(agent, choice) == gangs((1 if "early" in agent else 2, 0, 1))
    assert verdict(agent, choice, fixed=[fixed(0, 1, 9)]) == "refused"


@pytest.mark.parametrize("agent", ["aligned-early", "aligned-late"])
def test_aligned_evens_out_uneven_load(agent):
    # 9 gangs on top of 1, 6 and 2 make 6 throughout.
    load = [fixed(0, 1, 1), fixed(1, 2, 6), fixed(2, 3, 2)]
    assert verdict(agent, reservation("a", 0, 3, stage(gangs=9)), fixed=load) == gangs((0, 0, 5), (0, 2, 4))


@pytest.mark.parametrize(
    ("agent", "start"), [("aligned-early", 2), ("aligned-late", 2), ("greedy-early", 0), ("greedy-late", 4)]
)
def test_only_aligned_prefers_the_cheaper_slot(agent, start):
    load = [fixed(0, 2, 5), fixed(2, 3, 6), fixed(4, 6, 4)]
    assert verdict(agent, reservation("a", 0, 6, stage(2, 2)), fixed=load) == gangs((0, start, 1))


def test_aligned_shares_slack_by_work():
    # The first stage has three quarters of the work, so 3 of the 4 spare steps.
    chain = reservation("a", 0, 6, stage(gangs=12), stage(gangs=4), interpreter="R_ORDER")
    assert verdict("aligned-early", chain) == gangs(*[(0, start, 3) for start in range(4)], (1, 4, 2), (1, 5, 2))


def test_aligned_falls_back_to_greedy_between_tiles():
    assert verdict("aligned-early", reservation("a", 0, 4, stage(5, 2)), fixed=[fixed(0, 1, 10), fixed(3, 4, 10)]) == (
        gangs((0, 1, 1))
    )


@pytest.mark.parametrize(("agent", "start"), [("greedy-early", 0.5), ("aligned-late", 1.25)])
def test_a_window_off_the_grid_gives_gangs_off_the_grid(agent, start):
    assert verdict(agent, reservation("a", 0.5, 3.25, stage(1, 1.2))) == gangs((0, start, 1))


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("aligned-early", gangs((0, 0.01, 1), (1, 1.01, 1))),
        ("aligned-late", gangs((0, 9, 1), (1, 10, 1))),
        ("greedy-early", gangs((0, 0.01, 1), (1, 1.01, 1))),
        ("greedy-late", gangs((0, 9, 1), (1, 10, 1))),
    ],
)
def test_the_no_gap_chain_that_older_yarn_missed(agent, expected):
    chain = reservation("a", 0.01, 15, stage(concurrency=20), stage(concurrency=20), interpreter="R_ORDER_NO_GAP")
    assert verdict(agent, chain, capacity=100, fixed=[fixed(11, 14, 90)]) == expected


class TestNeedlessRefusals:
    """Each of these requests fits, and YARN refuses it."""

    def test_late_greedy_looks_one_run_too_far(self):
        request, full = reservation("a", 0, 2, stage()), [fixed(0, 1, 10)]
        assert verdict("greedy-late", request, fixed=full) == "refused"
        assert verdict("greedy-early", request, fixed=full) == gangs((0, 1, 1))

    def test_greedy_overlaps_itself(self):
        request, plan = reservation("a", 0, 4, stage(1, 2, gangs=6)), {"capacity": 4, "fixed": [fixed(0, 1, 2)]}
        assert verdict("greedy-early", request, **plan) == "refused"
        assert verdict("aligned-early", request, **plan) == gangs((0, 0, 2), (0, 2, 4))

    @pytest.mark.parametrize("calculator", ["default", "dominant"])
    def test_the_calculators_ignore_shape(self, calculator):
        request = reservation("a", 0, 2, stage({"memory": 1, "vcores": 4}))
        plan = {"capacity": {"memory": 10, "vcores": 10}, "fixed": [fixed(0, 1, {"memory": 1, "vcores": 8})]}
        assert verdict("greedy-early", request, calculator=calculator, **plan) == "refused"

    @pytest.mark.parametrize("agent", ["aligned-early", "greedy-early"])
    def test_no_stage_is_revisited(self, agent):
        assert verdict(agent, reservation("a", 0, 2, stage(5), stage(10)), fixed=[fixed(1, 2, 5)]) == "refused"

    @pytest.mark.parametrize("agent", ["aligned-early", "greedy-early"])
    def test_no_gap_is_tested_but_not_sought(self, agent):
        chain = reservation("a", 0, 6, stage(1, 2), stage(), interpreter="R_ORDER_NO_GAP")
        assert verdict(agent, chain, fixed=[fixed(2, 3, 10)]) == "refused"

    @every_agent
    def test_the_average_rule_refuses_at_100_percent(self, agent):
        assert verdict(agent, reservation("a", 0, 15, stage(10, 15)), policy=quotas(window=10)) == "user_quota"
        assert verdict(agent, reservation("a", 0, 20, stage(10, 20)), policy=quotas(window=10)) == gangs((0, 0, 1))

    @every_agent
    def test_the_average_rule_overflows(self, agent):
        today, hour, day = 1_800_000_000, 3600, 86_400
        container = {"memory": 1024, "vcores": 1}
        tomorrow = reservation("a", today + day, today + day + hour, stage(container, hour))
        now = reservation("b", today, today + hour / 2, stage(container, hour / 2))
        plan = {"capacity": {"memory": 10240, "vcores": 10}, "policy": quotas()}
        assert verdicts(agent, tomorrow, now, **plan) == [gangs((0, today + day, 1)), "user_quota"]
        assert verdict(agent, now, **plan) == gangs((0, today, 1))

    @every_agent
    def test_one_overcommitted_instant_blocks_the_window(self, agent):
        assert verdict(agent, reservation("a", 0, 9, stage()), fixed=[fixed(4, 5, 11)]) == "refused"

    @every_agent
    def test_single_precision_shrinks_a_quota(self, agent):
        plan = {"capacity": 100, "policy": quotas(instantaneous=70)}
        assert verdict(agent, reservation("a", 0, 1, stage(69)), **plan) == gangs((0, 0, 1))
        assert verdict(agent, reservation("a", 0, 1, stage(70)), **plan) == "refused"

    def test_a_faulty_alternative_ends_the_search(self):
        choice = reservation("a", 0, 1, stage(5), stage(1), interpreter="R_ANY")
        assert verdict("greedy-early", choice, maximum_allocation={"memory": 4}) == "invalid_request"
        assert verdict("greedy-late", choice, maximum_allocation={"memory": 4}) == gangs((1, 0, 1))
