"""What the page's scripts draw, in JSON's types. Amounts are lists in the order of the plan's resources."""

from collections import defaultdict
from math import isfinite
from typing import Any

from optplan.core.problem import HOUR, Placement, Plan
from optplan.core.skyline import capacity_boxes, vector
from optplan.core.words import user_name
from optplan.reporting.horizon import has_dates, opening_span, whole_span
from optplan.reporting.review import Entry, Review
from optplan.reporting.tables import reason_name

Json = dict[str, Any]


def chart_data(review: Review) -> Json:
    plan, whole = review.problem.plan, whole_span(review)
    fixed = [part for load in review.problem.fixed for part in load.allocation]
    return {
        "resources": list(plan.capacity),
        "step": plan.step,
        "now": plan.now,
        "hasDates": has_dates(review),
        "whole": whole,
        "opening": opening_span(review, whole),
        "capacity": list(capacity_boxes(plan)),
        "fixed": [(part.start, part.end, vector(plan, part.resource)) for part in fixed],
        "reservations": [_reservation(plan, entry) for entry in review.entries],
        "prices": _prices(review) if review.is_valid else [],
        "progress": _progress(review) if review.is_valid else [],
    }


def _reservation(plan: Plan, entry: Entry) -> Json:
    """Keys without a value are left out."""
    reservation = entry.reservation
    drawn = {
        "id": reservation.id,
        "user": reservation.user,
        "fate": entry.fate,
        "worth": f"{entry.worth:,}",  # it may be too large for JavaScript's numbers
        "window": (reservation.arrival, reservation.deadline),
        "interpreter": reservation.interpreter,
        "stages": [
            (stage.containers, stage.concurrency, plan.round_up(stage.duration), vector(plan, stage.capability))
            for stage in reservation.stages
        ],
        "gangs": _gangs(entry.gangs),
        # A period that the plan does not allow has no occurrences to draw.
        "period": reservation.period if reservation.period and not plan.max_period % reservation.period else None,
        "promised": _gangs(reservation.placement),
        "bond": "pinned" if reservation.pinned else "required" if reservation.required else None,
        "reason": entry.reason and (reason_name(entry), entry.reason.message),
    }
    return {key: value for key, value in drawn.items() if value}


def _gangs(gangs: Placement) -> list[tuple[int, int, int]]:
    return [(gang.stage, gang.start, gang.count) for gang in gangs]


def _prices(review: Review) -> list[Json]:
    """For the capacity and each user's quotas, by resource: start, end, and the price of 1% of it for an hour."""
    capacity = review.problem.plan.capacity
    limits: dict[str, dict[str, list[tuple[int, int, float]]]] = defaultdict(lambda: {name: [] for name in capacity})
    for table in sorted(review.result.prices, key=lambda table: table.limit != "capacity"):
        if table.limit != "knapsack" and table.resource in capacity:
            name = "Capacity" if table.limit == "capacity" else f"Quotas of {user_name(table.user)}"
            scale = capacity[table.resource] / 100 * HOUR
            for start, end, price in zip(table.starts, table.ends, table.prices, strict=False):
                if start < end and 0 < price * scale < 1e300:
                    limits[name][table.resource].append((start, end, float(f"{price * scale:.3g}")))
    return [{"name": name, "blocks": list(blocks.values())} for name, blocks in limits.items()]


def _progress(review: Review) -> list[tuple[float, int | None, int | None, str]]:
    """The last point holds until the end of the run."""
    run = review.result.run
    points = [(each.seconds, each.value, each.bound, each.source) for each in review.result.progress]
    if points and run and run.seconds > points[-1][0]:
        points.append((run.seconds, *points[-1][1:]))
    return [point for point in points if isfinite(point[0])]
