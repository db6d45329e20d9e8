"""Kernels that start and end moves, and the record of how past moves ended."""

import math
from typing import Annotated, NamedTuple, TypeAlias
from weakref import ref

import numpy as np

from footfall.components.body import STEERING, Bodies
from footfall.components.records import NOBODY, POINT, Array, Flags, Ints, Points, Record, record
from footfall.components.travel import Reason, Stage, Status, Travel, Waypoints
from footfall.systems.agents import ModelNumbers, MoveRow, Traits, is_under_way, move_row
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.regions import Regions
from footfall.systems.spatial.per_agent_geometry import CollisionWorld
from footfall.systems.spatial.vectors import length

_LEAST_ROOM = 1024  # moves

# What a command says to one agent.
COMMAND = record(
    goal=POINT,
    within=np.float64,
    onward=POINT,
    onward_room=np.float64,
    target_entity=np.int64,
    thing_entity=np.int64,
    target=np.int32,
    thing=np.int32,
    place=np.int32,
    row=np.int32,
    partial=np.bool_,
    waits=np.bool_,
    has_onward=np.bool_,
    keeps_pace=np.bool_,
    is_immovable=np.bool_,
)
_Commands: TypeAlias = Annotated[Array, COMMAND]

# A goal may drift this far from the one that was planned for before the route is planned again.
_DRIFT = 0.5  # m
_DRIFT_SHARE = 0.15  # of the way still to go, if that is more


# A status, a reason, and the key in `ShutDoors` that goes with the reason SHUT_DOOR.
Ending: TypeAlias = tuple[int, int, int]
_ENDING_SIZE = 3


class Outcomes(NamedTuple):
    """How past moves ended, in the form that kernels write to."""

    serials: Ints  # rising
    endings: Annotated[Array, np.int64, 2]  # a row for each, as an `Ending`


class Claim:
    """While this exists, the outcomes of a run of moves are kept."""

    __slots__ = ("__weakref__", "count", "first")

    def __init__(self, first: int, count: int) -> None:
        self.first, self.count = first, count


class MoveOutcomes:
    """How past moves ended, while anyone holds a `Claim`. The run never reads it, nor saves it."""

    def __init__(self) -> None:
        # It ends with entries for the moves to come, so that starting one writes nothing.
        self.table = Outcomes(np.zeros(0, np.int64), _blank_endings(0))
        self.next_serial = 1  # 0 is "no move yet"
        self._end = 1  # the first serial that has no entry
        self._claims: set[ref[Claim]] = set()  # a `WeakSet` is slower to add to

    def claim(self, first: int, count: int = 1) -> Claim:
        claim = Claim(first, count)
        self._claims.add(ref(claim, self._claims.discard))
        return claim

    def open(self, count: int, current: Array) -> Claim:
        """Make entries for new moves. `current` is everyone's latest serial."""
        if self.next_serial + count > self._end:
            self._reserve(count, current)
        first, self.next_serial = self.next_serial, self.next_serial + count
        return self.claim(first, count)

    def reopen(self, serials: Array) -> None:
        """Make sure of entries for old moves that are current again."""
        every = np.union1d(self.table.serials, serials[serials > 0])
        endings = _blank_endings(len(every))
        endings[every.searchsorted(self.table.serials)] = self.table.endings
        self.table = Outcomes(every, endings)

    def follow(self, other: "MoveOutcomes") -> None:
        """Become a copy of another's table, for a cloned simulation."""
        self.table = Outcomes(*(array.copy() for array in other.table))
        self.next_serial, self._end = other.next_serial, other._end

    def __getitem__(self, serial: int) -> Ending:
        status, reason, doors = self.table.endings[self.table.serials.searchsorted(serial)].tolist()
        return status, reason, doors

    def __setitem__(self, serial: int | Array, ending: Ending | Array) -> None:
        self.table.endings[self.table.serials.searchsorted(serial)] = ending

    def _reserve(self, count: int, current: Array) -> None:
        """Forget the moves that are over and unclaimed."""
        serials = self.table.serials
        claims = filter(None, [each() for each in self._claims.copy()])
        spans = [(claim.first, claim.first + claim.count) for claim in claims]
        firsts, ends = np.sort(np.array(spans, np.int64).reshape(-1, 2), axis=0).T
        is_claimed = firsts.searchsorted(serials, "right") > ends.searchsorted(serials, "right")
        is_kept = (is_claimed | np.isin(serials, current)) & (serials < self.next_serial)
        room = int(np.count_nonzero(is_kept)) + 2 * count + _LEAST_ROOM
        self._end = self.next_serial + room
        self.table = Outcomes(
            np.concatenate([serials[is_kept], np.arange(self.next_serial, self._end)]),
            np.concatenate([self.table.endings[is_kept], _blank_endings(room)]),
        )


def _blank_endings(count: int) -> Array:
    return np.zeros((count, _ENDING_SIZE), np.int64)


@kernel
def note_outcome(outcomes: Outcomes, serial: int, status: int, reason: int, doors: int) -> None:
    low, high = 0, len(outcomes.serials) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if outcomes.serials[middle] < serial else (low, middle)
    outcomes.endings[low, 0], outcomes.endings[low, 1] = status, reason
    outcomes.endings[low, 2] = doors


class WalkArgs(NamedTuple):
    """What the kernels that steer walkers are given for one tick."""

    bodies: Bodies
    travel: Travel
    steering: Annotated[Array, STEERING]
    models: ModelNumbers
    traits: Traits
    is_asleep: Flags
    waypoints: Waypoints
    regions: Regions
    world: CollisionWorld
    tick: int
    dt: float


@inline
def is_active(move: MoveRow) -> bool:
    return bool(is_under_way(move.order.status))


@inline
def is_open(order: Record) -> bool:
    """Whether a move has yet to end, as users see it: it is under way, or waits for a way."""
    return bool(order.waits or is_under_way(order.status))


@inline
def has_route(move: MoveRow) -> bool:
    return bool(move.route.last > move.route.first)


@inline
def has_drifted(move: MoveRow) -> bool:
    """Whether the goal has moved far enough from where it was planned for to need a new route."""
    most = max(_DRIFT, _DRIFT_SHARE * move.progress.remaining)
    return bool(length(move.order.goal - move.route.planned_goal) > most)


@kernel
def drop_route(move: MoveRow) -> None:
    route = move.route
    route.first = route.cursor = route.last = 0
    move.order.status, move.progress.shoving, route.needs_recheck = Status.WAITING, False, False
    route.rounds_wide = move.path_request.is_optional = False


@kernel
def end(move: MoveRow, status: int, reason: int) -> None:
    """End an agent's move with this status and reason. One that waits outlasts finding no way."""
    order = move.order
    drop_route(move)
    order.status, order.reason, move.path_request.stage = status, reason, Stage.NOTHING
    move.progress.wanted, move.path_request.searching, order.ended = 0j, False, True
    order.has_onward = False
    has_no_way = status == Status.UNREACHABLE or status == Status.PARTIAL
    is_gone = reason == Reason.TARGET_GONE or reason == Reason.THING_GONE
    order.waits &= has_no_way and not is_gone and reason != Reason.CROWDED
    if order.waits:
        order.ended = False
        _clear_progress(move.progress)
    if order.returning:  # nobody hears of a walk back, however it ends
        order.status, order.reason, order.ended = Status.ARRIVED, Reason.NONE, False
        order.returning = False


@kernel
def request_route(move: MoveRow, tick: int) -> None:
    """Ask for a new route, unless a request is in already."""
    path_request, move.path_request.is_optional = move.path_request, False
    if path_request.stage == Stage.NOTHING:
        path_request.stage, path_request.asked = Stage.TRIAGE, tick


@entry
def give_orders(
    travel: Travel, serials: Ints, commands: _Commands, first: int, outcomes: Outcomes, tick: int
) -> None:
    """Start a move for each command, numbered from `first`, and note how the last one ended."""
    for index in range(len(commands)):
        row = commands[index].row
        move = move_row(travel, row)
        give_up_place(move)
        if is_open(move.order):
            note_outcome(outcomes, serials[row], Status.CANCELLED, Reason.REPLACED, 0)
        elif serials[row]:
            order = move.order
            doors = move.path_request.shut_doors if order.reason == Reason.SHUT_DOOR else 0
            note_outcome(outcomes, serials[row], order.status, order.reason, doors)
        serials[row] = first + index
        move.order.number += 1
        _apply_command(move, commands[index], tick)


@kernel
def _apply_command(move: MoveRow, command: Record, tick: int) -> None:
    order = move.order
    is_alike = (order.partial, order.within) == (command.partial, command.within)
    is_alike &= (order.place, order.thing_entity) == (command.place, command.thing_entity)
    is_alike &= command.thing != NOBODY or order.target_entity == command.target_entity
    is_followed = command.target != NOBODY or command.thing != NOBODY  # wherever it goes
    is_waiting_still = is_alike and order.waits and command.waits
    is_waiting_still &= is_followed or order.goal == command.goal
    may_switch = not is_alike and _may_keep_route(move, command)
    order.goal, order.within, order.place = command.goal, command.within, command.place
    order.target, order.target_entity = command.target, command.target_entity
    order.thing, order.thing_entity, order.goal_velocity = command.thing, command.thing_entity, 0j
    order.partial, order.waits, order.has_onward = (
        command.partial,
        command.waits,
        command.has_onward,
    )
    order.onward, order.onward_room = command.onward, command.onward_room
    order.ended = order.is_driven = order.in_formation = order.claims_spot = False
    order.began_immovable, order.keeps_pace = command.is_immovable, command.keeps_pace
    # Much the same order again keeps its route and its search, so that a goal that is set
    # every tick neither dithers nor starves.
    goes_on = (is_alike and is_active(move)) or is_waiting_still
    if may_switch and not has_drifted(move):
        remaining = move.progress.remaining
        _clear_progress(move.progress)
        move.progress.remaining = remaining
    elif not goes_on or (command.place == NOBODY and not is_followed and has_drifted(move)):
        _begin_move(move, tick)
        order.to_shape, move.progress.tries = False, 0


@inline
def _may_keep_route(move: MoveRow, command: Record) -> bool:
    """Whether it is on its way to one agent and is sent to another, who may be beside that."""
    is_pursuit = move.order.target != NOBODY and command.target != NOBODY
    is_plain = not (move.route.ends_short or move.order.keeps_pace or command.keeps_pace)
    return bool(is_pursuit and is_plain and has_route(move))


@kernel
def begin_return(move: MoveRow, tick: int) -> None:
    """Walk back to the place where it arrived. To users, the move stays as it ended."""
    _begin_move(move, tick)
    move.order.returning, move.order.began_immovable = True, False
    move.order.goal_velocity = 0j
    move.progress.tries += 1


@kernel
def give_up_place(move: MoveRow) -> None:
    """Stop an agent keeping, or walking back to, the place where it arrived."""
    if move.order.returning:
        end(move, Status.ARRIVED, Reason.NONE)
    move.progress.keeps_place = move.progress.is_displaced = False


@kernel
def _begin_move(move: MoveRow, tick: int) -> None:
    order, path_request, route, progress = move.order, move.path_request, move.route, move.progress
    if path_request.stage == Stage.NOTHING:
        path_request.asked = tick  # one that is queued already keeps its place
    drop_route(move)
    path_request.stage, order.reason, route.planned_goal = Stage.TRIAGE, Reason.NONE, order.goal
    order.priority_tick, route.optional_replans, route.switches = tick, 0, 0
    path_request.searching = route.ends_short = route.rounds_enemies = route.is_held_off = False
    progress.keeps_place = progress.is_displaced = False
    _clear_progress(progress)


@inline
def _clear_progress(progress: Record) -> None:
    progress.remaining, progress.least_remaining, progress.stopped_time = 0.0, math.inf, 0.0
    progress.stalled = progress.blocked_time = progress.settle_time = progress.calm_time = 0.0


@entry
def cancel_moves(travel: Travel, intents: Points, rows: Ints, reason: int) -> None:
    for row in rows:
        move = move_row(travel, row)
        move.order.is_driven = move.order.in_formation = move.order.has_onward = False
        _halt(move, intents, row)
        give_up_place(move)
        if is_open(move.order):
            end(move, Status.CANCELLED, reason)


@entry
def restart_routes(travel: Travel, intents: Points, rows: Ints) -> None:
    """Drop the routes and searches of agents that have been placed or resized, and ask again."""
    for row in rows:
        move = move_row(travel, row)
        if not move.order.is_driven:
            _halt(move, intents, row)
        give_up_place(move)
        move.progress.at_link = False
        if is_active(move):
            drop_route(move)
        if is_open(move.order):
            move.path_request.stage, move.path_request.searching = Stage.TRIAGE, False


@kernel
def _halt(move: MoveRow, intents: Array, row: int) -> None:
    """Zero an agent's `Intent` for this tick, unless a user's system has put in its own."""
    if intents[row] == move.progress.wanted:
        intents[row] = 0j
    move.progress.wanted = 0j
