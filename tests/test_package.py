from pathlib import Path

import pytest

import optplan

MODELS = Path(__file__).parent.parent / "models"


def test_every_public_name_exists_and_no_other():
    assert all(getattr(optplan, name) for name in optplan.__all__)
    assert not hasattr(optplan, "Plan")


@pytest.mark.parametrize("name", ["etl-night", "gpu-training", "recurring-reports"])
def test_yarn_finds_a_valid_plan_for_each_example(name):
    problem = optplan.load(MODELS / f"{name}.json")
    assert optplan.check(problem, optplan.solve(problem, engine="aligned-early")) == []
