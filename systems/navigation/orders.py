"""Starting and ending moves, and taking on the planner's answers."""

import math

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Record, record
from footfall.components.travel import Reason, Stage, Status
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.search.workspace import Answer
from footfall.systems.spatial.vectors import length
from footfall.systems.statuses import is_under_way

ORDER = record(
    goal=POINT,
    within=np.float64,
    serial=np.int64,
    target_entity=np.int64,
    target=np.int32,
    place=np.int32,
    row=np.int32,
    partial=np.bool_,
)
OUTCOME = record(status=np.uint8, reason=np.uint8)  # by serial, of moves that have been replaced

# A goal may drift this far from the one that was planned for before the route is planned again.
_DRIFT = 0.5  # m
_DRIFT_SHARE = 0.15  # of the way still to go, if that is more


@inline
def is_active(move: Record) -> bool:
    return bool(is_under_way(move.status))


@inline
def has_route(move: Record) -> bool:
    return bool(move.last > move.first)


@inline
def has_drifted(move: Record) -> bool:
    return length(move.goal - move.planned_goal) > max(_DRIFT, _DRIFT_SHARE * move.remaining)


@kernel
def drop_route(move: Record) -> None:
    move.first = move.cursor = move.last = 0
    move.status, move.shoving, move.doubtful = Status.WAITING, False, False


@kernel
def end(move: Record, status: int, reason: int) -> None:
    drop_route(move)
    move.status, move.reason, move.stage = status, reason, Stage.NOTHING
    move.wanted, move.searching, move.ended = 0j, False, True


@kernel
def ask(move: Record, tick: int) -> None:
    """Ask for a new route, unless a request is in already."""
    if move.stage == Stage.NOTHING:
        move.stage, move.asked = Stage.TRIAGE, tick


@entry
def give_orders(travel: Array, orders: Array, outcomes: Array, tick: int) -> None:
    for index in range(len(orders)):
        order = orders[index]
        move = travel[order.row]
        outcome = outcomes[move.serial]
        outcome.status, outcome.reason = move.status, move.reason
        if is_active(move):
            outcome.status, outcome.reason = Status.CANCELLED, Reason.REPLACED
        is_alike = (
            is_active(move)
            and (move.place, move.target_entity) == (order.place, order.target_entity)
            and (move.partial, move.within) == (order.partial, order.within)
        )
        move.serial, move.goal, move.within = order.serial, order.goal, order.within
        move.place, move.partial, move.ended = order.place, order.partial, False
        move.target, move.target_entity = order.target, order.target_entity
        # Much the same order again keeps its route and its search, so that a goal that is set
        # every tick neither dithers nor starves.
        if not is_alike or (order.place == NOBODY and has_drifted(move)):
            _begin(move, tick)


@kernel
def _begin(move: Record, tick: int) -> None:
    if move.stage == Stage.NOTHING:
        move.asked = tick  # one that is queued already keeps its place
    drop_route(move)
    move.stage, move.reason, move.planned_goal = Stage.TRIAGE, Reason.NONE, move.goal
    move.seniority, move.second_thoughts, move.searching, move.short = tick, 0, False, False
    move.to_shape = move.keeps_place = False
    move.remaining, move.least_remaining = 0.0, math.inf
    move.stalled = move.frustration = move.nudging = 0.0


@entry
def end_moves(travel: Array, rows: Array, status: int, reason: int) -> None:
    for row in rows:
        if is_active(travel[row]):
            end(travel[row], status, reason)


@entry
def write_requests(bodies: Array, travel: Array, regions: Array, rows: Array, out: Array) -> None:
    for index in range(len(rows)):
        body, move, request = bodies[rows[index]], travel[rows[index]], out[index]
        request.start, request.goal, request.radius = body.at, move.goal, body.radius
        request.slack = math.inf if move.partial else move.within
        if move.target != NOBODY:
            # A small target may stand where this body cannot, and still be within its reach.
            request.slack += body.radius + bodies[move.target].radius
        if move.place != NOBODY:
            request.first_other = regions[move.place].first_goal
            request.last_other = regions[move.place].last_goal


@entry
def take_answers(travel: Array, rows: Array, requests: Array, tick: int) -> None:
    for index in range(len(rows)):
        move, request = travel[rows[index]], requests[index]
        move.planned_goal = move.end_goal = request.goal
        if move.place != NOBODY and request.last > request.first and not request.short:
            move.goal = move.planned_goal = move.end_goal = request.end  # the choice is made
        move.searching = False
        if request.answer == Answer.PENDING:
            move.stage = Stage.QUEUED
        elif request.answer == Answer.BY_AREA or request.answer == Answer.EXHAUSTED:
            end(move, Status.UNREACHABLE, request.reason)
        else:
            # A longer route moves the mark to beat with it, so that walking it counts as progress.
            move.least_remaining += max(request.length - move.remaining, 0.0)
            move.remaining, move.short, move.reason = request.length, request.short, request.reason
            move.first, move.cursor, move.last = request.first, request.first + 1, request.last
            move.stage, move.status = Stage.NOTHING, Status.MOVING
            move.planned, move.doubtful = tick, False
