"""Choosing among plans that are equally good on every aim. The choice is not proven to be the best."""

from collections.abc import Callable

from optplan.core.budget import Budget
from optplan.core.problem import Problem, Schedule
from optplan.grid.build import build_instance
from optplan.grid.instance import Job
from optplan.grid.shapes import is_valid_placement
from optplan.portfolio.criteria import MOVED
from optplan.portfolio.ledger import Ledger
from optplan.portfolio.limits import Extent, Limit, Peak
from optplan.portfolio.occupancy import Occupancy
from optplan.portfolio.options import Options
from optplan.portfolio.settling import Settler
from optplan.portfolio.shifting import Shifter

_SOURCE = "the preference"
# With more jobs, one of them hardly decides when the plan ends, and shifting does all that can be seen.
_MOST_JOBS_TO_SQUEEZE = 100
_MOST_SHARE, _TRIAL_SHARE = 0.25, 0.3
_SHIFTING_SECONDS, _SHIFTING_SECONDS_PER_JOB = 2.0, 2e-3
_WORK_PER_SHIFT = 5e-4
# A trial needs about this long to be set up.
_TRIAL_SECONDS_PER_JOB = 3e-4


def kept_back(prefer: str | None, jobs: int, limit: float) -> float:
    """The part of the limit that the aims must leave. A preference also gets whatever else they leave."""
    if prefer in ("early", "late"):
        return min(_SHIFTING_SECONDS + _SHIFTING_SECONDS_PER_JOB * jobs, _MOST_SHARE * limit)
    return _MOST_SHARE * limit if prefer else 0


class _Trial(Ledger):
    """The ledger of a tighter problem, in which an aim is settled once it is known whether it reaches its target."""

    def __init__(self, problem: Problem, leader: Ledger, budget: Budget) -> None:
        self.targets = leader.scores
        moves = next((-score for aim, score in zip(leader.aims, leader.scores, strict=True) if aim.name == MOVED), None)
        instance = build_instance(problem)[0]
        super().__init__(problem, instance, leader.aims, budget, None, leader.announce, moves, leader.constraints)

    def is_settled(self, rank: int) -> bool:
        return not self.scores[rank] < self.targets[rank] <= self.bound(rank)


class Preference:
    def __init__(self, ledger: Ledger, options: Options, budget: Budget, interrupted: Callable[[], bool]) -> None:
        self._ledger, self._options, self._budget, self._interrupted = ledger, options, budget, interrupted

    def apply(self) -> None:
        ledger = self._ledger
        if self._options.prefer == "flat":
            self._lower(Peak(ledger.problem, ledger.instance), self._budget)
            return
        sign = 1 if self._options.prefer == "early" else -1
        self._shift(sign)
        if len(ledger.instance.jobs) <= _MOST_JOBS_TO_SQUEEZE:
            jobs = [job for job in self._movable() if not job.period and not job.started]
            if self._lower(Extent(ledger.problem, jobs, sign), self._budget.part(self._budget.left() / 2)):
                self._shift(sign)

    def _movable(self) -> list[Job]:
        """No preference is a reason to move a promise."""
        schedule = self._ledger.schedule
        return [job for job in self._ledger.instance.jobs if job.tasks and schedule.get(job.index, ()) != job.home]

    def _shift(self, sign: int) -> None:
        def should_stop() -> bool:
            self._budget.charge(_WORK_PER_SHIFT)
            return self._interrupted() or not self._budget.left()

        if not should_stop():
            occupancy = Occupancy(self._ledger.problem, self._ledger.schedule)
            Shifter(occupancy, sign).settle([j for j in self._movable() if j.index in occupancy.schedule], should_stop)
            self._ledger.offer(occupancy.schedule, _SOURCE, wins_ties=True)

    def _lower(self, limit: Limit, budget: Budget) -> bool:
        """Bisect on the level. Most plans cannot be lowered at all, so that is tried first. Whether it was lowered."""
        ledger = self._ledger
        first = reached = limit.level(ledger.schedule)
        failed, level = -1, reached - 1
        least = _TRIAL_SECONDS_PER_JOB * len(ledger.instance.jobs)
        while failed < level < reached and budget.left() > least and not self._interrupted():
            schedule = self._equal_plan(limit.held_to(level), budget.part(max(budget.left() * _TRIAL_SHARE, least)))
            if schedule is not None and ledger.offer(schedule, _SOURCE, wins_ties=True):
                reached = min(limit.level(schedule), level)
            elif reached == first:
                break
            else:
                failed = level
            level = (failed + reached) // 2
        return reached < first

    def _equal_plan(self, problem: Problem, budget: Budget) -> Schedule | None:
        """A plan for the tighter problem that is as good as the ledger's, if the engines find one in time."""
        trial = _Trial(problem, self._ledger, budget)
        if any(trial.bound(rank) < target for rank, target in enumerate(trial.targets)):
            return None
        trial.offer(_what_still_fits(trial, self._ledger.schedule), _SOURCE)
        settler = Settler(trial, self._options, budget, self._interrupted)
        for rank, target in enumerate(trial.targets):
            if trial.scores >= trial.targets:
                break
            settler.race(rank, budget.part(budget.left()))
            if trial.scores[rank] < target:
                return None
        return trial.schedule


def _what_still_fits(trial: Ledger, schedule: Schedule) -> Schedule:
    """Required reservations get the first choice, and then those that are where they were promised."""
    occupancy = Occupancy(trial.problem, {})
    jobs = [job for job in trial.instance.jobs if job.index in schedule]
    for job in sorted(jobs, key=lambda job: (job.index not in trial.required, schedule[job.index] != job.home)):
        placement, reservation = schedule[job.index], trial.problem.reservations[job.index]
        has_tasks = {gang.stage for gang in placement if gang not in job.started} <= {task.stage for task in job.tasks}
        if has_tasks and is_valid_placement(trial.problem.plan, reservation, placement):
            occupancy.put_if_fits(job.index, placement)
    return occupancy.schedule
