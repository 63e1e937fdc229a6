"""Kernels: rounds in which the jobs answer the penalties, and the penalties answer the load."""

import math
from typing import NamedTuple

import numpy as np

from optplan.search.compiling import Floats, Ints, expanded, kernel
from optplan.search.negotiate.penalties import Board, Singles, adjust_weights, recount_averages
from optplan.search.negotiate.responses import Desk, draft_chain, hold, lift, shift_gangs
from optplan.search.packing import ALL, ANY, Jobs, Layout
from optplan.search.state import copy_groups, copy_job, draw, lies_within, pick, room_of


class Parties(NamedTuple):
    """The jobs that negotiate. The arrays go by member, with one more entry in `first_seats`."""

    members: Ints
    first_seats: Ints
    worth: Floats  # by member, and away (0) or at home (1)
    appeal: Floats  # how often it asks to come in, while rejected
    heat: Floats  # the scale of the losses that it sometimes accepts


class Terms(NamedTuple):
    limits: Singles  # like `Board.excess`
    least_weight: Singles  # by resource
    averages: int  # how many cells are windows of the average quota
    level: float  # what a full cell is worth
    sweeps: int


@expanded
def _draft(
    data: Jobs, board: Board, desk: Desk, seats: Ints, number: int, groups: Ints, noise: float
) -> tuple[int, float]:
    """Draft and hold a whole placement. Returns the number of groups held, and their rough cost: infinite if some lack."""
    job = data.jobs[number]
    first, tasks, size, cost = job["first_task"], job["end_task"] - job["first_task"], job["started"], 0.0
    copy_groups(data.promised[job["first_group"] :], groups, size)
    turn, held = pick(desk.random, tasks), 0
    for chain in range(tasks if job["kind"] == ALL else 1):
        head = first + (turn + chain) % tasks if job["kind"] <= ALL else first
        tail = head + 1 if job["kind"] <= ALL else first + tasks
        more, paid = draft_chain(data, board, desk, seats, number, head, tail, groups[size:], noise)
        size, cost = size + more, cost + paid
        hold(data, board, seats, groups[held:size])
        held = size
    return size, cost


@expanded
def _reconsider(
    data: Jobs,
    board: Board,
    desk: Desk,
    parties: Parties,
    plan: Layout,
    trial: Layout,
    member: int,
    noise: float,
    heat: float,
) -> None:
    """The job stays, goes home, takes a new draft or leaves: whichever pays best."""
    number, K = parties.members[member], desk.knobs
    job, seats = data.jobs[number], board.seats[parties.first_seats[member] : parties.first_seats[member + 1]]
    groups, draft, worth = room_of(data, plan, number), room_of(data, trial, number), parties.worth[member]
    profit = (
        worth[plan.at_home[number]] - lift(data, board, desk, seats, groups[: plan.sizes[number]])
        if plan.sizes[number]
        else 0.0
    )
    if profit < 0:
        plan.sizes[number], profit = 0, 0.0
    allowed = -heat * parties.heat[member] * math.log(1 - draw(desk.random))
    home = data.promised[job["first_group"] : job["first_group"] + job["home"]]
    has_tasks = job["end_task"] > job["first_task"]
    going_home = (
        job["home"] > 0 and (not has_tasks or draw(desk.random) < 0.3) and lies_within(data, home, desk.start, desk.end)
    )
    size, cost = 0, np.inf
    if going_home:
        size, cost = len(home), 0.0
        copy_groups(home, draft, size)
        hold(data, board, seats, home)
    elif has_tasks:
        size, cost = _draft(data, board, desk, seats, number, draft, noise)
        # Equal waves are crude: a draft that comes close is smoothed before it is judged.
        for _ in range(int(K[12]) if cost < K[10] * (worth[0] - profit) + allowed and size > 1 else 0):
            size, _contested = shift_gangs(data, board, desk, seats, number, draft, size, 0.0, noise)
    paid = lift(data, board, desk, seats, draft[:size])
    if cost < np.inf and worth[int(going_home)] - paid + allowed > profit:
        trial.sizes[number], trial.at_home[number] = size, going_home
        copy_job(data, trial, plan, number)
    hold(data, board, seats, groups[: plan.sizes[number]])


@kernel
def negotiate(
    data: Jobs,
    board: Board,
    desk: Desk,
    parties: Parties,
    terms: Terms,
    plan: Layout,
    trial: Layout,
    best: Layout,
    stop: Ints,
) -> bool:
    """Negotiate from `plan`. Returns whether `best` has received the best plan that overloaded nothing."""
    members, K, best_worth = parties.members, desk.knobs, -np.inf
    for member in range(len(members)):
        seats = board.seats[parties.first_seats[member] : parties.first_seats[member + 1]]
        hold(data, board, seats, room_of(data, plan, members[member])[: plan.sizes[members[member]]])
    for sweep in range(terms.sweeps + terms.sweeps // 4 + 30):
        progress = min(sweep / terms.sweeps, 1.0)
        noise, heat = terms.level * K[13] * (K[14] / K[13]) ** progress, K[15] * (1 - progress)
        for _ in range(len(members)):
            member = pick(desk.random, len(members))
            number, eagerness = members[member], parties.appeal[member] * K[9]
            if plan.sizes[number] and plan.at_home[number] and parties.worth[member, 1] > parties.worth[member, 0]:
                eagerness = K[7]
            elif plan.sizes[number]:
                seats = board.seats[parties.first_seats[member] : parties.first_seats[member + 1]]
                plan.sizes[number], contested = shift_gangs(
                    data, board, desk, seats, number, room_of(data, plan, number), plan.sizes[number], K[6], noise
                )
                plan.at_home[number], eagerness = 0, K[7] if contested or data.jobs[number]["started"] else K[8]
            if draw(desk.random) < eagerness:
                _reconsider(data, board, desk, parties, plan, trial, member, noise, heat)
        recount_averages(board, terms.limits, terms.averages)
        # A cell's weight holds steady if it is overloaded this share of the time.
        tolerated = K[16] * (K[17] / K[16]) ** progress if progress < 1 else 0.0
        rise = 1 + K[18] * (1 if progress < 1 else 3)
        if not adjust_weights(board, terms.least_weight, rise, rise ** (-tolerated / (1 - tolerated))):
            worth = 0.0
            for member in range(len(members)):
                worth += parties.worth[member, plan.at_home[members[member]]] if plan.sizes[members[member]] else 0.0
            if worth > best_worth and sweep > 8:
                best_worth = worth
                for number in members:
                    copy_job(data, plan, best, number)
            if progress == 1:
                break
        if stop[0]:
            break
    return best_worth > -np.inf
