"""The part of the window that the next stage is offered."""

from collections.abc import Callable, Sequence
from math import floor

from optplan.agents.plan import PlanState
from optplan.core.problem import Stage
from optplan.core.skyline import Span, vector

# From what is left of the window, and the ordered stages still to place (the next one first), early or late.
IntervalRule = Callable[[PlanState, Span, Sequence[Stage], bool], Span]


def unconstrained(state: PlanState, window: Span, stages: Sequence[Stage], early: bool) -> Span:
    return window


def by_demand(state: PlanState, window: Span, stages: Sequence[Stage], early: bool) -> Span:
    """The stage's own duration, and a share of the slack in proportion to its work."""
    plan, (start, end) = state.plan, window
    total = 0.0
    for stage in reversed(stages):  # YARN's order of rounding, which `sum` does not keep
        total += _weight(state, stage)
    if not total:
        return window
    slack = end - start - sum(plan.round_up(stage.duration) for stage in stages)
    extra = slack * (_weight(state, stages[0]) / total)
    duration = plan.round_up(stages[0].duration)
    if early:
        return start, min(end, plan.round_down(floor(start + duration + extra)))
    return max(start, plan.round_up(floor(end - duration - extra))), end


def _weight(state: PlanState, stage: Stage) -> float:
    if "memory" in state.plan.capacity:
        return float(stage.duration * stage.containers * stage.capability.get("memory", 0))
    return stage.duration * stage.containers * state.calculator.size(vector(state.plan, stage.capability))
