"""A user's constraints, set against who is accepted."""

from collections.abc import Iterable, Iterator

from optplan.checker.violation import Violation
from optplan.core.constraints import AtMost, Constraint
from optplan.core.problem import Problem, Schedule


def constraint_violations(
    problem: Problem, constraints: Iterable[Constraint], schedule: Schedule
) -> Iterator[Violation]:
    verdicts = {reservation.id: index in schedule for index, reservation in enumerate(problem.reservations)}
    for constraint in constraints:
        names = tuple(dict.fromkeys(constraint.ids))
        accepted = tuple(name for name in names if verdicts.get(name))
        if unknown := tuple(name for name in names if name not in verdicts):
            yield Violation("constraint", "named by a constraint, but not in the problem", unknown)
        elif isinstance(constraint, AtMost):
            if len(accepted) > constraint.count:
                message = f"{len(accepted)} are accepted, and a constraint allows at most {constraint.count}"
                yield Violation("constraint", message, accepted)
        elif 0 < len(accepted) < len(names):
            yield Violation("constraint", f"both or neither may be accepted, and only {accepted[0]!r} is", names)
