"""Laying out a stretch for negotiation."""

import numpy as np

from optplan.search.anneal.tracks import Rules, Tracks, least_free
from optplan.search.compiling import Floats, Ints
from optplan.search.guide import Guide
from optplan.search.negotiate.penalties import Board, Singles
from optplan.search.negotiate.responses import MOST_STARTS, Desk
from optplan.search.negotiate.sweeps import Parties, Terms
from optplan.search.packing import Packed, Spans, joined, ranges
from optplan.search.stretches import Stretch

NK = dict(
    whole=(2, 0.5),
    waves=(4, 4),
    wslack=(5, 0.7),
    cold=(6, 0.2),
    jh=(7, 0.3),
    jc=(8, 0.05),
    jr=(9, 0.3),
    relax=(10, 1.5),
    nrel=(12, 2),
    t0=(13, 0.01),
    t1=(14, 0.001),
    jt=(15, 0.03),
    p0=(16, 0.2),
    p1=(17, 0.002),
    up=(18, 0.1),
)
P = dict({k: v for k, (_, v) in NK.items()}, charge=0.5, w=0.5, toll=0.02, cells=48, pw=4)

# Limits are scaled to this at most, which leaves single precision room for overload.
_MOST_UNITS = 2**21
_MOST_CELLS, _MOST_CELLS_PER_JOB = 20_000, 200


class Negotiation:
    """The arguments of `negotiate` for one stretch, whose `tracks` hold everything but its members."""

    def __init__(
        self, packed: Packed, guide: Guide, stretch: Stretch, tracks: Tracks, rules: Rules, worth: Floats
    ) -> None:
        data, members = packed.arrays, stretch.members
        jobs = data.jobs[members]
        self._rules, self._spans = rules, packed.spans(members, stretch.start, stretch.end)
        self._tracks_of = data.jobs["track"][self._spans.owners]
        self.width = width = self._cell_width(packed, guide, members)
        self._window = window = -(-rules.window // width)
        seats, first_seats, cell_tracks, cell_times = self._seat(members)

        first_task = int(jobs["first_task"].min())
        demands = data.demands[first_task : (jobs["end_task"] + jobs["started"]).max()]
        free = np.empty((demands.shape[1], len(cell_times)))
        least_free(tracks, cell_tracks, cell_times, width, free)
        sizes = np.maximum(np.maximum(free.max(axis=1), demands.max(axis=0)), 1)
        units = np.maximum(np.gcd.reduce(demands.astype(np.int64), axis=0), 1)
        units = units * np.ceil(sizes / units / _MOST_UNITS)
        sizes /= units
        limits = self._limits(packed, free, cell_tracks, cell_times, units)

        prices = guide.rates_at(cell_tracks, cell_times + width // 2) * (units * width)[:, None]
        cluster = (prices * sizes[:, None]).sum(axis=0)
        area = (data.tasks["gangs"] * data.tasks["duration"])[first_task : first_task + len(demands)] / width
        typical = guide.worth[members].sum() / max(float(area @ (demands / units / sizes).max(axis=1)), 1e-9)
        level = max(float(cluster @ cluster) / max(cluster.sum(), 1e-300), 0.05 * typical, 1e-9)
        least_weight = (P["w"] * level / sizes).astype(np.float32)
        prices = np.pad(P["charge"] * prices, ((0, 0), (0, limits.shape[1] - len(cell_times))))
        self.board = Board(
            -limits,
            np.repeat(least_weight[:, None], limits.shape[1], axis=1),
            _singles(prices),
            _singles(P["toll"] * sizes),
            _singles(np.ceil(demands / units)),
            first_task,
            seats,
            width,
            window,
        )
        self._terms = Terms(limits, least_weight, limits.shape[1] - len(cell_times), level, 0)
        heat = np.sqrt(guide.worth[members] * guide.worth[members].mean()) / 13
        self.parties = Parties(
            members, first_seats, worth, np.minimum(guide.ratios[members], 1) ** P["pw"] + 0.003, heat
        )
        longest = int((self._spans.ends - self._spans.starts).max()) // width + MOST_STARTS + 4
        knobs = np.zeros(20)
        for name, (i, _) in NK.items():
            knobs[i] = P[name]
        self.desk = Desk(
            stretch.start,
            stretch.end,
            rules.origin,
            rules.stride,
            np.empty(2 * longest + window, np.float32),
            np.empty(longest),
            np.empty(64 * MOST_STARTS),
            stretch.random,
            knobs,
        )

    def terms(self, sweeps: int) -> Terms:
        return self._terms._replace(sweeps=sweeps)

    def _cell_width(self, packed: Packed, guide: Guide, members: Ints) -> int:
        """As wide as loses little when durations are rounded up to it, and wide enough to keep the cells few."""
        jobs, tasks, stride = packed.arrays.jobs[members], packed.arrays.tasks, self._rules.stride
        counts = jobs["end_task"] + jobs["started"] - jobs["first_task"]
        shares = np.repeat((np.minimum(guide.costs, guide.worth)[members] + 1e-9) / counts, counts)
        duration = shares.sum() / (shares / tasks["duration"][ranges(jobs["first_task"], counts)]).sum()
        starts, ends = joined(self._spans.starts, self._spans.ends + self._rules.window)
        crowded = (ends - starts).sum() / (_MOST_CELLS + _MOST_CELLS_PER_JOB * len(members))
        return stride * max(int(duration / P["cells"] // stride), int(np.ceil(crowded / stride)), 1)

    def _seat(self, members: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """The seats by member, where each member's begin, and the track and start of each cell that is not a window."""
        spans, origin, width = self._spans, self._rules.origin, self.width
        rows, cell_tracks, cell_times, cells = [], [], [], 0
        for track in np.unique(np.r_[0, self._tracks_of]).tolist():
            ours = np.flatnonzero(self._tracks_of == track) if track else np.arange(len(spans.owners))
            margin = self._window if track else 0
            firsts = (spans.starts[ours] - origin) // width - margin
            starts, ends = joined(firsts, (spans.ends[ours] - origin) // width + 3 + margin)
            bases = cells + np.cumsum(ends - starts) - ends
            base = bases[starts.searchsorted(firsts, "right") - 1]
            rows.append(np.c_[spans.owners[ours], base, spans.shifts[ours] - origin, np.zeros_like(ours)])
            cell_times.append(origin + ranges(starts, ends - starts) * width)
            cell_tracks.append(np.full(len(cell_times[-1]), track))
            cells += len(cell_times[-1])
        if self._window:
            rows += [row + np.array([0, cells - len(cell_times[0]), 0, 1]) for row in rows[1:]]
        seats = np.concatenate(rows)
        seats = seats[np.argsort(seats[:, 0], kind="stable")]
        first_seats = np.r_[seats[:, 0].searchsorted(members), len(seats)]
        return seats[:, 1:].copy(), first_seats, np.concatenate(cell_tracks), np.concatenate(cell_times)

    def _limits(self, packed: Packed, free: Floats, cell_tracks: Ints, cell_times: Ints, units: Floats) -> Singles:
        past, quotas = cell_times + self.width <= self._rules.now, packed.instance.quotas
        limits = np.where(past, 4 * _MOST_UNITS, np.floor(np.maximum(free, 0) / units[:, None]))
        if quotas and quotas.budget:
            users = cell_tracks > 0
            used = np.cumsum(np.array(quotas.peak)[:, None] - free[:, users], axis=1)
            used[:, self._window :] -= used[:, : -self._window].copy()
            spare = np.maximum(np.array(quotas.budget, np.float64)[:, None] / self.width - used, 0)
            # The thousandth lets an exact fit through, whatever the rounding.
            means = np.floor(spare / units[:, None]) / self._window + 1e-3
            limits = np.c_[limits, np.where(past[users], 4 * _MOST_UNITS, means)]
        return _singles(limits)


def _singles(values: Floats) -> Singles:
    return np.ascontiguousarray(values, np.float32)
