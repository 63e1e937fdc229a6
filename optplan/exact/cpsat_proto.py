"""A formulation as CP-SAT's model.

The proto is filled through `cp_model_helper`, because `cp_model` imports pandas, which is slow to load.
"""

import numpy as np
from ortools.sat.python import cp_model_helper as sat

from optplan.exact.formulation import Cumulative, Formulation
from optplan.exact.model import Ints, Model

_NO_LOWER_LIMIT = -(2**63)


def to_proto(formulation: Formulation, hint: Ints | None) -> sat.CpModelProto:
    proto = sat.CpModelProto()
    _add_model(proto, formulation.model)
    for cumulative in formulation.cumulatives:
        _add_cumulative(proto, cumulative)
    if hint is not None:
        proto.solution_hint.vars.extend(range(len(hint)))
        proto.solution_hint.values.extend(hint.tolist())
    return proto


def _add_model(proto: sat.CpModelProto, model: Model) -> None:
    for upper in model.upper.tolist():
        proto.variables.add().domain.extend((0, upper))
    for columns, coefficients, limit in model.rows():
        row = proto.constraints.add().linear
        row.vars.extend(columns)
        row.coeffs.extend(coefficients)
        row.domain.extend((_NO_LOWER_LIMIT, limit))
    weighted = np.flatnonzero(model.objective)
    proto.objective.vars.extend(weighted.tolist())
    proto.objective.coeffs.extend((-model.objective[weighted]).tolist())  # CP-SAT minimises


def _add_cumulative(proto: sat.CpModelProto, cumulative: Cumulative) -> None:
    first = len(proto.constraints)
    for span in cumulative.spans:
        constraint = proto.constraints.add()
        if span.present is not None:
            constraint.enforcement_literal.append(span.present)
        interval = constraint.interval
        interval.size.offset = span.length
        for edge, offset in ((interval.start, span.start), (interval.end, span.start + span.length)):
            edge.offset = offset
            if span.column is not None:
                edge.vars.append(span.column)
                edge.coeffs.append(span.stride)
    limit = proto.constraints.add().cumulative
    limit.capacity.offset = cumulative.capacity
    limit.intervals.extend(range(first, first + len(cumulative.spans)))
    for span in cumulative.spans:
        limit.demands.add().offset = span.amount
