"""A small problem and its best result, as another program would write it."""

from tests.support.builders import problem_dict, reservation, stage


def two_rivals(**first):
    """Only one of `a` (value 3) and `b` (value 2) fits. The keys go to `a`."""
    return problem_dict(
        reservation("a", 0, 2, stage(4, duration=2, gangs=2), value=3, **first),
        reservation("b", 0, 2, stage(5), value=2),
    )


def first_rival_wins(status="optimal", **objective):
    return {
        "version": 1,
        "status": status,
        "objective": {"name": "value", "value": 3, "bound": 3, "gap": 0.0, **objective},
        "reservations": [
            {
                "id": "a",
                "accepted": True,
                "gangs": [{"stage": 0, "start": 0, "count": 2}],
                "allocation": [{"start": 0, "end": 2000, "resource": {"memory": 8}}],
            },
            {"id": "b", "accepted": False, "reason": {"code": "crowded_out", "message": "no room"}},
        ],
    }
