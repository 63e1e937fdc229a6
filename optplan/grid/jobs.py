"""From one reservation to the job that is left of it, or to the proof that it cannot be accepted."""

from dataclasses import dataclass

from optplan.core.problem import Interpreter, Placement, Plan, Reservation
from optplan.core.result import Reason
from optplan.core.skyline import FOREVER, Skyline, Vector, gang_box, vector
from optplan.core.words import duration as readable
from optplan.grid.instance import Job, Quotas, Task
from optplan.grid.shapes import (
    gangs_left,
    is_valid_beginning,
    is_valid_placement,
    local_now,
    merged,
    period_fault,
    stage_fault,
)


@dataclass(frozen=True, slots=True)
class JobMaker:
    plan: Plan
    free: Skyline
    quotas: Quotas | None

    def job(self, index: int, reservation: Reservation, user: int | None) -> Job | Reason:
        """The job, still without the shifts of its period."""
        plan, interpreter = self.plan, reservation.interpreter
        if fault := period_fault(plan, reservation):
            return Reason("invalid_request", fault)
        now = local_now(plan, reservation)
        promised = merged(reservation.placement) if reservation.placement else ()
        home = promised if is_valid_placement(plan, reservation, promised) else None
        if reservation.pinned and home is None:
            return Reason("invalid_request", "it is pinned to a placement that breaks its own definition")
        started = tuple(gang for gang in promised if reservation.pinned or gang.start < now)
        if started and not is_valid_beginning(plan, reservation, started):
            return Reason("invalid_request", "the gangs that have started break its own definition")
        boxes = tuple(gang_box(plan, reservation, gang) for gang in started)

        left = gangs_left(reservation, started)
        stages = [started[0].stage] if started and interpreter == Interpreter.ANY else range(len(left))
        # A stage of no whole gang is still to be refused, although it has none left.
        stages = [stage for stage in stages if left[stage] or stage_fault(plan, reservation.stages[stage])]
        release, deadline = max(reservation.arrival, now), reservation.deadline
        if started and stages and interpreter.ordered and stages[0] != started[-1].stage:
            release = max(release, boxes[-1].end)
        off_grid = [gang for gang in promised if gang.start % plan.step and gang.start >= now]
        if not off_grid:
            release, deadline = plan.round_up(release), plan.round_down(deadline)
        latest_start = boxes[-1].end if started and stages and interpreter == Interpreter.ORDER_NO_GAP else None
        if latest_start is not None and latest_start < release:
            return Reason("window_too_short", "it has started, and can no longer go on without a gap")

        tasks = self._tasks(reservation, [(stage, left[stage]) for stage in stages], release, deadline, tuple(off_grid))
        if isinstance(tasks, Reason):
            return tasks
        if home and not started and home[0].stage not in {task.stage for task in tasks}:
            home = None  # an alternative that no longer fits
        return Job(
            index,
            interpreter,
            release,
            deadline,
            tasks,
            started,
            boxes,
            latest_start,
            home,
            (0,),
            reservation.period,
            user,
        )

    def _tasks(
        self, reservation: Reservation, stages: list[tuple[int, int]], release: int, deadline: int, off_grid: Placement
    ) -> tuple[Task, ...] | Reason:
        room = self._most_free(reservation, release, deadline)
        tasks, refusals = [], []
        for stage, gangs in stages:
            starts = tuple(gang.start for gang in off_grid if gang.stage == stage)
            task = self._task(reservation, stage, gangs, starts, room, deadline - release)
            if isinstance(task, Reason):
                refusals.append(Reason(task.code, f"stage {stage}: {task.message}"))
            else:
                tasks.append(task)
        if refusals and reservation.interpreter != Interpreter.ANY:
            return refusals[0]
        if refusals and not tasks:
            # An alternative that is merely too large or too long says more than one that is not valid at all.
            code = next((refusal.code for refusal in refusals if refusal.code != "invalid_request"), "invalid_request")
            return Reason(code, "; ".join(refusal.message for refusal in refusals))
        needed = sum(task.least_length for task in tasks)
        if tasks and reservation.interpreter.ordered and needed > deadline - release:
            return Reason("window_too_short", f"its stages need {self._shortfall(needed, deadline - release)}")
        return tuple(tasks)

    def _most_free(self, reservation: Reservation, release: int, deadline: int) -> Vector:
        """Of each resource, the most that the reservation could ever hold."""
        if reservation.period or len(self.free.levels) == 1:
            return self.free.at(FOREVER)  # a series outlasts every change
        levels = [run.amounts for run in self.free.runs(release, max(deadline, release + 1))]
        return tuple(map(max, zip(*levels, strict=True)))

    def _task(
        self, reservation: Reservation, number: int, gangs: int, starts: tuple[int, ...], room: Vector, window: int
    ) -> Task | Reason:
        stage, quotas = reservation.stages[number], self.quotas
        if fault := stage_fault(self.plan, stage):
            return Reason("invalid_request", fault)
        demand, duration = vector(self.plan, stage.capability, stage.concurrency), self.plan.round_up(stage.duration)
        if duration > window:
            return Reason("window_too_short", f"a gang needs {self._shortfall(duration, window)}")
        width, tightest = gangs, None
        for resource, (name, amount) in enumerate(zip(self.plan.capacity, demand, strict=True)):
            if not amount:
                continue
            limits = [("too_large", max(room[resource], 0), "is free")]
            if quotas:
                limits.append(("user_quota", quotas.peak[resource], "is within its user's quota"))
            if quotas and quotas.budget:
                most = quotas.budget[resource] // min(duration, quotas.window)
                if amount > most:
                    limits.append(("user_quota", most, "is within its user's average quota for that long"))
            for code, limit, phrase in limits:
                if amount > limit:
                    return Reason(code, f"a gang needs {amount:,} {name}, and at most {limit:,} {phrase}")
                if limit // amount < width:
                    width, tightest = limit // amount, (code, f"{name} that {phrase}")
        task = Task(number, demand, duration, gangs, width, starts)
        if tightest and task.least_length > window:
            code, limit_name = tightest
            shortfall = self._shortfall(task.least_length, window)
            return Reason(
                code, f"the {limit_name} holds {width} of its {gangs} gangs at a time, so they need {shortfall}"
            )
        return task

    def _shortfall(self, needed: int, window: int) -> str:
        left = readable(window) if window > 0 else "no time"
        since = "" if self.plan.now is None else " from now on"
        return f"{readable(needed)}, and its window has {left}{since} on the grid of {readable(self.plan.step)}"
