import pytest

from optplan.exact.size import Census


@pytest.fixture(params=["counts", "intervals", "highs"])
def backend(request, monkeypatch):
    """Each way to solve: CP-SAT on either formulation (intervals wherever they can express the problem), and HiGHS."""
    if request.param == "highs":
        return "milp"
    wanted = request.param == "intervals"
    monkeypatch.setattr(Census, "uses_intervals", lambda census, _: wanted and census.interval_entries is not None)
    return "cpsat"
