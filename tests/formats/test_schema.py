import json

import pytest
from jsonschema import Draft202012Validator

import optplan
from optplan.formats.schema import problem_schema, result_schema
from tests.support.files import canonical
from tests.support.manual import MODELS
from tests.support.results import first_rival_wins


@pytest.mark.parametrize("schema", [problem_schema, result_schema])
def test_it_is_a_json_schema(schema):
    Draft202012Validator.check_schema(json.loads(json.dumps(schema())))


@pytest.mark.parametrize("name", ["etl-night", "gpu-training", "recurring-reports"])
def test_the_examples_and_their_results_fit(name):
    data = json.loads((MODELS / f"{name}.json").read_text()) | {"$schema": "problem.schema.json"}
    Draft202012Validator(problem_schema()).validate(data)
    Draft202012Validator(result_schema()).validate(optplan.solve(data, engine="greedy-early").to_dict())


def test_a_result_may_have_keys_of_its_own():
    data = first_rival_wins()
    data["reservations"][0]["gangs"][0]["end"] = 2000
    Draft202012Validator(result_schema()).validate(data | {"engine": "mine"})


@pytest.mark.parametrize(
    "keys", [{"dedline": 1}, {"arrival": "soon"}, {"period": "60000"}, {"interpreter": "some"}, {"stages": []}]
)
def test_it_refuses_what_is_plainly_malformed(keys):
    data = canonical()
    data["reservations"][0] |= keys
    assert not Draft202012Validator(problem_schema()).is_valid(data)
