"""What each reservation is worth under an objective."""

from optplan.core.errors import InputError
from optplan.core.fields import MAX_TOTAL
from optplan.core.problem import Plan, Problem, Reservation

OBJECTIVES = ("value", "count", "work")


def reservation_values(problem: Problem, objective: str, resource: str | None = None) -> list[int]:
    """One whole number for each reservation. `work` counts `resource`, or else the plan's first."""
    if objective not in OBJECTIVES:
        raise InputError(f"unknown objective {objective!r}; choose from {', '.join(OBJECTIVES)}")
    if resource is not None and objective != "work":
        raise InputError(f"a resource applies only to the objective 'work', not to {objective!r}")
    if objective == "work":
        measured = work_resource(problem.plan, resource)
        values = [_work(problem.plan, reservation, measured) for reservation in problem.reservations]
    else:
        values = [reservation.value if objective == "value" else 1 for reservation in problem.reservations]
    if sum(values) > MAX_TOTAL:
        raise InputError(f"the reservations' total {objective} is {sum(values)}, over the limit of {MAX_TOTAL}")
    return values


def work_resource(plan: Plan, resource: str | None) -> str:
    if resource is None:
        return next(iter(plan.capacity))
    if resource not in plan.capacity:
        raise InputError(f"unknown resource {resource!r}; the plan has {', '.join(plan.capacity)}")
    return resource


def _work(plan: Plan, reservation: Reservation, resource: str) -> int:
    works = [
        stage.containers * (plan.round_up(stage.duration) // plan.step) * stage.capability.get(resource, 0)
        for stage in reservation.stages
    ]
    once = min(works) if reservation.interpreter == "R_ANY" else sum(works)
    return once * (plan.max_period // reservation.period) if reservation.period else once
