from xml.etree.ElementTree import fromstring

import pytest

import optplan
from optplan.formats.result_file import load_result
from tests.support.builders import problem, reservation, stage
from tests.support.results import first_rival_wins

DATE = 1_805_148_000  # 2027-03-15 22:00 UTC, in steps


def planned(*reservations, **plan):
    return optplan.solve(problem(*reservations, **plan), engine="greedy-early")


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def cells(result):
    return [[cell.text or "" for cell in row] for row in fromstring(result._repr_html_()).iter("tr")]


def test_a_row_for_each_reservation():
    nothing = dict.fromkeys(("start", "end", "gangs", "peak_memory", "reason", "message"))
    assert records(load_result(first_rival_wins()).to_dataframe()) == [
        nothing | {"id": "a", "accepted": True, "start": 0, "end": 2000, "gangs": 2, "peak_memory": 8},
        nothing | {"id": "b", "accepted": False, "reason": "crowded_out", "message": "no room"},
    ]


def test_a_row_for_each_group_of_gangs():
    result = planned(reservation("a", 0, 2, stage(5, gangs=3)), reservation("b", 0, 2, stage(11)))
    assert records(result.to_dataframe("gang")) == [
        {"id": "a", "stage": 0, "start": 0, "count": 2},
        {"id": "a", "stage": 0, "start": 1000, "count": 1},
    ]


def test_a_replan_says_what_changed():
    result = planned(reservation("old", 0, 2, stage(), placement=[(0, 1, 1)]), reservation("new", 0, 2, stage()))
    assert list(result.to_dataframe().change) == ["kept", "added"]


def test_a_result_without_allocations_has_no_ends():
    result = first_rival_wins()
    del result["reservations"][0]["allocation"]
    frame = load_result(result).to_dataframe()
    assert (frame.start[0], frame.end.isna().all()) == (0, True)


@pytest.mark.parametrize("by", ["reservation", "gang"])
def test_an_empty_table_has_its_columns(by):
    empty, full = planned().to_dataframe(by), load_result(first_rival_wins()).to_dataframe(by)
    assert empty.empty
    assert empty.dtypes.equals(full.dtypes.drop("peak_memory", errors="ignore"))


def test_an_unknown_kind_of_row_is_refused():
    with pytest.raises(optplan.InputError, match="not by 'user'"):
        planned().to_dataframe("user")


def test_the_notebook_shows_dates_and_keeps_text_as_text():
    name = "</td><script>$x$ &amp; ü"
    result = planned(reservation(name, DATE, DATE + 90, stage(2048, 90)), capacity=4096)
    assert cells(result)[1] == [name, "yes", "2027-03-15 22:00 UTC", "2027-03-15 22:01:30 UTC", "1", "2,048", "", ""]
    assert "feasible: 1 of 1 reservations accepted, value 1, no bound" in result._repr_html_()


def test_the_notebook_shows_only_the_first_rows():
    result = planned(*(reservation(f"r{number}", 0, 10, stage()) for number in range(45)))
    assert len(cells(result)) == 1 + 30
    assert "and 15 more" in result._repr_html_()
