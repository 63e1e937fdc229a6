import json

import pytest

from optplan.core.errors import InputError
from optplan.formats.result_file import load_result, result_text
from tests.support.results import first_rival_wins, two_rivals


def test_a_result_survives_its_file_with_one_reservation_on_each_line():
    data = first_rival_wins() | {"progress": [{"seconds": 0.5, "value": 3, "bound": None, "source": "search"}]}
    data["reservations"][1]["id"] = "ü\n\x9b😀"
    text = result_text(load_result(data))
    assert text.isascii()
    assert json.loads(text) == data
    assert [json.loads(line.rstrip(",")) for line in text.splitlines() if '"id"' in line] == data["reservations"]


def test_keys_of_other_programs_are_ignored_even_with_our_names():
    data = first_rival_wins(resource=["memory"], sense="max")
    data |= {"run": "nightly", "prices": {"memory": [1]}, "progress": [[0, 1]], "criteria": None, "engine": "mine"}
    data["reservations"][0]["gangs"][0]["end"] = 2000
    assert load_result(data) == load_result(first_rival_wins())


def test_a_bad_gang_is_named():
    data = first_rival_wins()
    data["reservations"][0]["gangs"][0]["count"] = 0
    with pytest.raises(InputError, match=r"gangs\[0\].count \(id 'a'\): must be 1 or more, not 0"):
        load_result(data)


def test_a_problem_is_not_a_result():
    with pytest.raises(InputError, match="this is a problem"):
        load_result(two_rivals())
