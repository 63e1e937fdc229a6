"""Each rule in a problem small enough to solve by hand, with its most total value. The capacity is 10."""

from tests.support.builders import fixed, problem, quotas, reservation, stage

NO_GAP = "R_ORDER_NO_GAP"
FULL = stage(10)

CASES = {
    "two small beat one large": (
        problem(
            reservation("large", 0, 1, stage(6), value=4),
            *(reservation(name, 0, 1, stage(5), value=3) for name in "ab"),
        ),
        6,
    ),
    "gangs start at different times": (problem(reservation("a", 0, 3, stage(6, gangs=3))), 1),
    "one alternative is enough": (
        problem(reservation("a", 0, 2, stage(10, 2), stage(5, 2), interpreter="R_ANY"), fixed=[fixed(0, 1, 5)]),
        1,
    ),
    "order forbids the only fit": (
        problem(reservation("a", 0, 2, FULL, stage(5), interpreter="R_ORDER"), fixed=[fixed(0, 1, 5)]),
        0,
    ),
    "order may wait": (problem(reservation("a", 0, 3, FULL, FULL, interpreter="R_ORDER"), fixed=[fixed(1, 2, 1)]), 1),
    "no gap between stages": (
        problem(reservation("a", 0, 3, FULL, FULL, interpreter=NO_GAP), fixed=[fixed(1, 2, 1)]),
        0,
    ),
    "no gap within a stage": (
        problem(reservation("a", 0, 3, stage(10, gangs=2), interpreter=NO_GAP), fixed=[fixed(1, 2, 1)]),
        0,
    ),
    "a started chain cannot pause": (
        problem(
            reservation("a", 0, 5, stage(5, 2), FULL, interpreter=NO_GAP, placement=[(0, 0, 1), (1, 2, 1)], value=2),
            reservation("b", 2, 3, FULL, value=3),
            now=1,
        ),
        3,
    ),
    "overload elsewhere is no obstacle": (problem(reservation("a", 0, 2, FULL), fixed=[fixed(0, 1, 50)]), 1),
    "fixed load off the grid blocks both steps": (problem(reservation("a", 0, 2, FULL), fixed=[fixed(0.9, 1.1, 1)]), 0),
    "a promise may stay off the grid": (problem(reservation("a", 0.5, 1.5, FULL, placement=[(0, 0.5, 1)])), 1),
    "a series meets a later request": (
        problem(reservation("daily", 0, 1, FULL, period=4, value=2), reservation("once", 400, 401, FULL, value=3)),
        3,
    ),
    "a period off the grid": (
        problem(reservation("series", 0, 1, FULL, period=2.5, value=2), reservation("once", 2, 4, FULL)),
        2,
    ),
    "the instantaneous quota is per user": (
        problem(*(reservation(name, 0, 1, stage(3), user=name[0]) for name in ("a1", "a2", "b1")), policy=quotas(50)),
        2,
    ),
    # The quota is 9 in every 3 steps, so two gangs of 9 need 2 idle steps between them.
    "the average spaces gangs out": (
        problem(reservation("a", 0, 4, stage(9, gangs=2)), policy=quotas(average=30, window=3)),
        1,
    ),
    "the average refuses closer gangs": (
        problem(reservation("a", 0, 3, stage(9, gangs=2)), policy=quotas(average=30, window=3)),
        0,
    ),
    "nothing to decide": (problem(), 0),
}
