import pytest

from optplan.system import RefusedError
from tests.support.builders import gangs, quotas, reservation, stage
from tests.support.live import ids, live_plan

FULL = stage(10)
ENGINES = ["online-exact", *(pytest.param(name, marks=pytest.mark.slow) for name in ("cpsat", "milp", "auto"))]


@pytest.mark.parametrize("engine", ENGINES)
def test_it_finds_the_placement_that_yarn_misses_and_moves_nothing(engine):
    """The 5-gang must wait, to leave the first step to the 10-gang."""
    busy, request = reservation("busy", 1, 3, stage(5), placement=[(0, 1, 1)]), reservation("a", 0, 2, stage(5), FULL)
    with pytest.raises(RefusedError):
        live_plan("aligned-early", busy).create(request)
    live = live_plan(engine, busy)
    assert live.create(request).reservation.placement == gangs((0, 1, 1), (1, 0, 1))
    for size, code in [(5, "no_room"), (11, "too_large")]:
        with pytest.raises(RefusedError) as caught:
            live.create(reservation("b", 1, 2, stage(size), value=1000, required=True))
        assert caught.value.reason.code == code
    assert live.get("busy").reservation.placement == gangs((0, 1, 1))


@pytest.mark.parametrize("engine", ENGINES)
def test_it_sees_series_and_quotas_and_is_not_blocked_by_an_overload(engine):
    series = reservation("series", 1, 2, FULL, period=4, placement=[(0, 1, 1)], user="bob")
    over = [reservation(name, 400, 401, FULL, placement=[(0, 400, 1)], user=name) for name in ("ann", "cy")]
    live = live_plan(engine, series, *over, policy=quotas(average=50, window=3))
    # Step 401 is the series', and until 403 a window of 3 would hold 20 of Ann's, which is over 15.
    assert live.create(reservation("a", 400, 404, FULL, user="ann", value=0)).reservation.placement == gangs(
        (0, 403, 1)
    )


def test_online_replan_moves_bookings_but_drops_none():
    live = live_plan("online-replan", reservation("a", 0, 2, FULL, placement=[(0, 0, 1)]), now=-1)
    live.advance(0)
    live.create(reservation("b", 0, 1, FULL))
    moved = live.get("a")
    assert (moved.reservation.placement, moved.allocation[0].start, moved.accepted_at) == (
        gangs((0, 1, 1)),
        1000,
        -1000,
    )
    assert not moved.reservation.required
    with pytest.raises(RefusedError):
        live.create(reservation("c", 0, 2, stage(), value=1000))
    assert ids(live.bookings()) == ["a", "b"]


def test_online_replan_leaves_an_overload_to_the_replanner():
    live = live_plan("online-replan", *(reservation(name, 0, 1, FULL, placement=[(0, 0, 1)]) for name in "ab"))
    with pytest.raises(RefusedError, match="re-plan first"):
        live.create(reservation("c", 5, 6, FULL))
    assert ids(live.bookings()) == ["a", "b"]
