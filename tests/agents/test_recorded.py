"""Outcomes recorded from Hadoop 3.4.1's own classes, where they lie beside the checkout."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from optplan.core.errors import InputError
from optplan.core.skyline import allocation_of
from optplan.formats.problem_file import load
from tests.support.agents import decide

RECORDS = Path(__file__).parents[3] / "shared" / "yarn"

pytestmark = pytest.mark.skipif(not RECORDS.is_dir(), reason="no recorded cases beside the checkout")


def cases(name):
    return [json.loads(line) for line in (RECORDS / f"cases-{name}.jsonl").read_text().splitlines()]


def replayed(case):
    """The outcomes in the form in which they were recorded."""
    problem = load(case["problem"])
    outcomes = []
    for reservation, outcome in zip(problem.reservations, decide(problem, case["agent"]), strict=True):
        outcomes.append({"id": reservation.id, "accepted": not isinstance(outcome, str)})
        if outcomes[-1]["accepted"]:
            outcomes[-1]["allocation"] = [asdict(run) for run in allocation_of(problem.plan, reservation, outcome)]
    return outcomes


@pytest.mark.parametrize("name", ["upstream", "random"])
def test_verdicts_and_skylines_are_hadoops(name):
    recorded = cases(name)
    assert recorded
    assert [case["name"] for case in recorded if replayed(case) != case["expected"]] == []


def test_hadoops_invalid_plans_are_not_repeated():
    for case in cases("yarn-defects"):
        if "zero-duration" in case["name"]:
            with pytest.raises(InputError, match="duration"):
                load(case["problem"])
        else:
            assert replayed(case) != case["expected"], case["name"]
