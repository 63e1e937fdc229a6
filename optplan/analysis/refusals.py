"""Which of the reservations that a plan leaves out had room."""

from collections.abc import Callable
from dataclasses import replace

from optplan.analysis.comparison import Fitted, Refusals
from optplan.analysis.surroundings import pinned
from optplan.core.budget import Budget
from optplan.core.problem import Problem, Schedule
from optplan.grid.build import build_instance
from optplan.grid.fitting import UNDECIDED
from optplan.grid.instance import Job
from optplan.grid.room import Room
from optplan.grid.shapes import merged
from optplan.portfolio.online.exactly import Solver
from optplan.portfolio.online.pace import Pace
from optplan.portfolio.online.placing import Placer


def off_grid(problem: Problem, schedule: Schedule) -> set[int]:
    """The accepted reservations with a gang that starts neither on a step nor where it was promised."""

    def strays(index: int) -> bool:
        promised = {(gang.stage, gang.start) for gang in problem.reservations[index].placement}
        return any(
            gang.start % problem.plan.step and (gang.stage, gang.start) not in promised for gang in schedule[index]
        )

    return set(filter(strays, schedule))


def judge_refusals(
    problem: Problem, schedule: Schedule, budget: Budget, interrupted: Callable[[], bool], *, in_order: bool
) -> Refusals:
    """`in_order`, each is tried in the plan as it was at its turn; otherwise in the whole plan."""
    reservations, strays = problem.reservations, off_grid(problem, schedule)
    # Pinned, they become jobs even if the grid has no place for them.
    held = tuple(pinned(each, schedule[index]) if index in strays else each for index, each in enumerate(reservations))
    instance, _ = build_instance(replace(problem, reservations=held))

    def turn(job: Job) -> bool:
        """Agents first deal with the promises that they keep, and with those that can only be kept or dropped."""
        if not in_order:
            return job.index not in schedule
        if job.index in schedule:
            return schedule[job.index] != merged(reservations[job.index].placement)
        return not job.started

    room = Room(problem, instance, {})
    pace = Pace(budget, interrupted, len(instance.jobs) - len(schedule))
    placer = Placer(instance, problem.plan.step, pace, Solver(pace, seed=0))
    fitted, undecided = {}, []
    for job in sorted(instance.jobs, key=turn):
        if job.index in schedule:
            room.put(job, schedule[job.index])
        elif (found := placer.fit(job, room) if pace.may_decide() else UNDECIDED).placement:
            fitted[job.index] = found.placement
        elif not found.ruled_out:
            undecided.append(job.index)
            pace.give_up()
    return Refusals(
        tuple(Fitted(reservations[index].id, fitted[index]) for index in sorted(fitted)),
        tuple(reservations[index].id for index in sorted(undecided)),
    )
