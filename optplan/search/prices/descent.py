"""Lowering the price bound by projected subgradient steps."""

import math
import os

import numpy as np

from optplan.core.result import Prices
from optplan.grid.goal import Goal
from optplan.search.compiling import Floats
from optplan.search.guide import Guide
from optplan.search.packing import Packed
from optplan.search.prices.bidding import Bids, collect_bids, tabulate_costs
from optplan.search.prices.cells import choose_edges, make_workspace, occurrences, plan_chains
from optplan.search.prices.cheapest import Market
from optplan.search.prices.limits import Limits

P = dict(step=0.3, end=0.003, mom=0.7, soft=0.3, floor=0.1, clip=3.0, avg=0.1, q=0.5)
_TABLE_POINTS = 32


class PriceBound:
    """For any prices, the worth of all capacity plus each job's best profit bounds the goal's score.

    The goal's floors are ignored, and each job is worth its best weight.
    """

    def __init__(self, packed: Packed, goal: Goal) -> None:
        self._data = data = packed.arrays
        edges = choose_edges(packed)
        self._limits = limits = Limits(packed, edges)
        first_cells = np.clip(edges.searchsorted(occurrences(packed, "release"), "right") - 1, 0, len(edges) - 2)
        shape = (limits.track_count, data.demands.shape[1], len(edges))
        self._market = Market(
            edges,
            packed.instance.stride,
            np.zeros(shape),
            np.zeros(shape),
            limits.priced_tracks[data.jobs["track"]],
            first_cells,
        )
        self._chains = plan_chains(packed, edges, first_cells)
        self._work = make_workspace(packed, self._chains)
        worth = np.array(goal.score.at_home, np.float64)[data.jobs["index"]]
        required = np.isin(data.jobs["index"], list(goal.required)).astype(np.int64)
        self._bids = Bids(worth, required, np.zeros(len(worth)), np.zeros(shape), np.zeros(shape))
        self.starts_per_round = int(
            self._chains.chains["positions"] @ (self._chains.chains["end_task"] - self._chains.chains["first_task"])
        )

        # Prices are counted in a unit at which the average job just breaks even.
        levels = np.array(packed.instance.free.levels, np.float64)
        sizes = np.maximum(np.maximum(levels.max(axis=0), data.demands.max(axis=0)), 1)[None, :, None]
        self._scale = sizes * limits.lengths
        self._unit = limits.binds / sizes / limits.overlap
        self._level = np.zeros_like(limits.budgets)
        self._level[0] = 1
        self._bound_at(self._level * self._unit)
        self._unit *= max(worth.sum(), 1) / max(self._bids.costs.sum(), 1e-300) if self._bids.costs.any() else 0
        self._momentum = np.zeros_like(self._level)
        self._average = self._level.copy()
        self._rounds = 0
        self._least, self._prices = math.inf, self._level * self._unit
        self._keep_if_lower(self._prices)

    def _bound_at(self, prices: Floats, softness: float = 0.0) -> float:
        self._limits.set_rates(prices, self._market.rate)
        profits = collect_bids(self._data, self._market, self._chains, self._work, self._bids, softness)
        return profits + float((prices * self._limits.budgets).sum())

    def _keep_if_lower(self, prices: Floats) -> None:
        bound = self._bound_at(prices)
        if bound < self._least:
            self._least, self._prices = bound, prices

    def step(self, progress: float) -> None:
        """One round of bids. The step shrinks as `progress` goes from 0 to 1."""
        size = P["step"] * (P["end"] / P["step"]) ** progress
        self._bound_at(self._level * self._unit, P["soft"] * size)
        excess = (self._limits.usage(self._bids.bought) - self._limits.budgets) / self._scale
        self._momentum += (1 - P["mom"]) * (np.minimum(excess, P["clip"]) - self._momentum)
        self._level = np.maximum(self._level + size * self._momentum * (P["floor"] + self._level) ** P["q"], 0)
        self._rounds += 1
        self._average += (self._level - self._average) * min(1, 1 / (P["avg"] * self._rounds))
        if self._rounds % 16 == 0:
            self._keep_if_lower(self._average * self._unit)

    def guide(self) -> Guide:
        """At the best prices: each job's least cost, and each task's table of costs by start."""
        self._bound_at(self._prices)
        table = np.zeros((len(self._data.tasks), _TABLE_POINTS))
        tabulate_costs(self._data, self._market, table)
        worth, costs, market = self._bids.worth, self._bids.costs.copy(), self._market
        ratios = np.minimum(worth / np.maximum(costs, 1e-9), 4)
        return Guide(worth, costs, ratios, table, market.edges, market.rate.copy(), self._limits.priced_tracks)

    def certificate(self) -> tuple[Prices, ...]:
        return tuple(self._limits.certificate(self._prices))
