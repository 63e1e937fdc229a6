"""The search: rounds of negotiation and of ruin and recreate, on stretches side by side, while the prices settle."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue

import numpy as np

from optplan.core.budget import Budget
from optplan.core.problem import Schedule
from optplan.core.result import Prices
from optplan.grid.goal import Goal
from optplan.grid.instance import Instance
from optplan.search.compiling import Ints
from optplan.search.guide import Guide
from optplan.search.pace import FILL, Pace, Recipe
from optplan.search.packing import Layout, pack
from optplan.search.pricing import Pricing
from optplan.search.scoring import Scoring
from optplan.search.stretches import WHOLE, Stretch, Timeline
from optplan.search.worker import Worker

_STRETCH_JOBS = 1500  # few enough to stay in the processor's cache
# A stretch that is not this many times a job's reach holds too many jobs back at its ends.
_ROOMY, _USABLE = 5, 1.5


class Search:
    """`run` works in one thread. Others may set `cores` and `suggestion`, read `best` and `bound`, and `stop` it."""

    def __init__(self, instance: Instance, goal: Goal, budget: Budget, seed: int, threads: int) -> None:
        self.packed = pack(instance)
        self.cores = 1
        self.suggestion: Schedule = {}
        self.best: tuple[int, Layout | None] = (0, None)
        self.effort = 0.0  # the work done, in one core's modelled seconds
        self._goal, self._budget, self._threads = goal, budget, threads
        self._random, self._stop = np.random.default_rng(seed), np.zeros(1, np.int64)
        self._scoring, self._timeline = Scoring(self.packed, goal), Timeline(self.packed)
        self._plan, self._suggested = self.packed.empty_layout(), None
        self._pricing: Pricing | None = None
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._rounds = 0

    @property
    def bound(self) -> int | None:
        return self._pricing.bound if self._pricing else None

    def certificate(self) -> tuple[Prices, ...]:
        return self._pricing.certificate() if self._pricing else ()

    def stop(self) -> None:
        self._stop[0] = 1

    def run(self) -> None:
        with ThreadPoolExecutor(self._threads, "optplan-worker") as pool:
            self._take_suggestion()
            self._pricing = pricing = Pricing(self.packed, self._goal, self._plan, self._budget, self._is_over)
            self._round(pool, pricing.guide, FILL, max(self.cores, 1))
            pricing.settle_roughly()
            pace = Pace(self._budget, len(self.packed.order))
            while not self._is_over():
                if not self.cores:
                    time.sleep(0.02)
                    continue
                self._take_suggestion()
                self._paced_round(pool, pricing, pace)

    def rehearse(self) -> None:
        """Call every kernel once, in this thread."""
        guide = Pricing(self.packed, self._goal, self._plan, self._budget, lambda: False).guide
        self._improve(guide, self._stretch(*WHOLE, 1), Recipe(1, 1.0), self._plan.copy())

    def _is_over(self) -> bool:
        settled = self.bound is not None and self.best[1] is not None and self.best[0] >= self.bound
        return bool(self._stop[0]) or settled or not self._budget.left()

    def _take_suggestion(self) -> None:
        if (schedule := self.suggestion) is not self._suggested:
            first, self._suggested = self._suggested is None, schedule
            plan = self.packed.layout(schedule)
            if plan is not None and (first or self._scoring.of(plan)[0] > self._scoring.of(self._plan)[0]):
                self._plan = plan

    def _paced_round(self, pool: ThreadPoolExecutor, pricing: Pricing, pace: Pace) -> None:
        cores, began, before = max(self.cores, 1), self._budget.spent(), self._scoring.of(self._plan)[0]
        seconds = pace.next_seconds()
        refining = pool.submit(pricing.refine, seconds) if pricing.wants_more else None
        if refining and cores == 1:
            self._budget.charge(refining.result())
            began = self._budget.spent()
        lanes = max(cores - bool(refining), 1)
        count = self._stretch_count(pricing.guide, lanes)
        side_by_side = lanes if count > 1 else 1
        recipe = pace.recipe(seconds * side_by_side)
        self._round(pool, pricing.guide, recipe, lanes, count)
        gain = int(self._scoring.of(self._plan)[0] - before)
        pace.record(recipe, (self._budget.spent() - began) * side_by_side, gain)
        if refining:
            refining.result()
            pricing.update_guide()

    def _stretch_count(self, guide: Guide, lanes: int) -> int:
        """1 means that each lane searches the whole plan on its own."""
        self._rounds += 1
        jobs, crowd = len(self.packed.order), max(self._timeline.crowd(guide.costs), 8)
        count = lanes * max(min(-(-jobs // (lanes * _STRETCH_JOBS)), int(jobs / (lanes * _ROOMY * crowd))), 1)
        # Periodic and far-reaching jobs can move in whole rounds only. Two rounds pass before each recipe's next turn.
        every = (
            1
            if jobs < count * _USABLE * crowd
            else 2
            if jobs < count * _ROOMY * crowd
            else 4 * self._timeline.has_periods
        )
        return 1 if every and (self._rounds - 1) // 2 % every == 0 else count

    def _round(self, pool: ThreadPoolExecutor, guide: Guide, recipe: Recipe, lanes: int, count: int = 0) -> None:
        count = count or (1 if self._timeline.has_periods else -(-len(self.packed.order) // _STRETCH_JOBS))
        spans = (
            self._timeline.cuts(count, self._random.random()) if count > 1 else [WHOLE] * (lanes if recipe.moves else 1)
        )
        stretches = [stretch for span in spans if len((stretch := self._stretch(*span, count)).members)]
        stretches.sort(key=lambda stretch: -len(stretch.members))
        shared = self._plan.copy()
        plans = [shared if count > 1 or not turn else self._plan.copy() for turn in range(len(stretches))]
        tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        for stretch, plan in zip(stretches, plans, strict=True):
            tasks.put(partial(self._improve, guide, stretch, recipe, plan))
        for _ in range(lanes):
            tasks.put(None)
        for lane in [pool.submit(lambda: [task() for task in iter(tasks.get, None)]) for _ in range(lanes)]:
            lane.result()
        work = recipe.seconds_per_job * sum(len(stretch.members) for stretch in stretches)
        self.effort += work
        self._budget.charge(work / lanes + 1e-3)
        self._plan = max(plans if count == 1 else [shared], key=lambda plan: self._scoring.of(plan)[0])
        scores = self._scoring.of(self._plan)
        if (scores[1:] >= self._scoring.floors).all():
            self.best = (int(scores[0]), self._plan)

    def _stretch(self, start: int, end: int, count: int) -> Stretch:
        # A cut has one piece more than its count, and the pieces share what the floors have to spare.
        slack: Ints = np.r_[
            0, np.maximum(self._scoring.of(self._plan)[1:] - self._scoring.floors, 0) // (count + (count > 1))
        ]
        return Stretch(
            start, end, self._timeline.members(self._plan, start, end), slack, self._random.integers(2**62, size=1)
        )

    def _improve(self, guide: Guide, stretch: Stretch, recipe: Recipe, target: Layout) -> None:
        if self._stop[0]:
            return
        worker = (
            Worker(self.packed, self._timeline, self._scoring, self._stop) if self._idle.empty() else self._idle.get()
        )
        if worker.improve(self._plan, guide, stretch, recipe):
            self.packed.copy_jobs(worker.best, target, stretch.members)
        self._idle.put(worker)
