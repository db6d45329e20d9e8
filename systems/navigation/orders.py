"""Starting and ending moves."""

import math
from typing import Annotated

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Ints, Points, Record, record
from footfall.components.travel import Reason, Stage, Status, Travel
from footfall.systems.agents import Trip, is_under_way, trip_of
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.outcomes import Outcomes, note_outcome
from footfall.systems.spatial.vectors import length

# What a command says to one agent.
COMMAND = record(
    goal=POINT,
    within=np.float64,
    target_entity=np.int64,
    target=np.int32,
    place=np.int32,
    row=np.int32,
    partial=np.bool_,
    keeps_pace=np.bool_,
    is_immovable=np.bool_,
)

# A goal may drift this far from the one that was planned for before the route is planned again.
_DRIFT = 0.5  # m
_DRIFT_SHARE = 0.15  # of the way still to go, if that is more


@inline
def is_active(trip: Trip) -> bool:
    return bool(is_under_way(trip.order.status))


@inline
def has_route(trip: Trip) -> bool:
    return bool(trip.route.last > trip.route.first)


@inline
def has_drifted(trip: Trip) -> bool:
    return length(trip.order.goal - trip.route.planned_goal) > max(
        _DRIFT, _DRIFT_SHARE * trip.progress.remaining
    )


@kernel
def drop_route(trip: Trip) -> None:
    route = trip.route
    route.first = route.cursor = route.last = 0
    trip.order.status, trip.progress.shoving, route.needs_recheck = Status.WAITING, False, False
    route.rounds_wide = trip.path_request.is_optional = False


@kernel
def end(trip: Trip, status: int, reason: int) -> None:
    order = trip.order
    drop_route(trip)
    order.status, order.reason, trip.path_request.stage = status, reason, Stage.NOTHING
    trip.progress.wanted, trip.path_request.searching, order.ended = 0j, False, True
    if order.returning:  # nobody hears of a walk back, however it ends
        order.status, order.reason, order.ended = Status.ARRIVED, Reason.NONE, False
        order.returning = False


@kernel
def ask(trip: Trip, tick: int) -> None:
    """Ask for a new route, unless a request is in already."""
    path_request, trip.path_request.is_optional = trip.path_request, False
    if path_request.stage == Stage.NOTHING:
        path_request.stage, path_request.asked = Stage.TRIAGE, tick


@entry
def give_orders(
    travel: Travel,
    serials: Ints,
    commands: Annotated[Array, COMMAND],
    first_serial: int,
    outcomes: Outcomes,
    tick: int,
) -> None:
    for index in range(len(commands)):
        row = commands[index].row
        trip = trip_of(travel, row)
        give_up_place(trip)
        if is_active(trip):
            note_outcome(outcomes, serials[row], Status.CANCELLED, Reason.REPLACED)
        elif serials[row]:
            note_outcome(outcomes, serials[row], trip.order.status, trip.order.reason)
        serials[row] = first_serial + index
        _obey(trip, commands[index], tick)


@kernel
def _obey(trip: Trip, command: Record, tick: int) -> None:
    order = trip.order
    is_alike = (
        is_active(trip)
        and (order.place, order.target_entity) == (command.place, command.target_entity)
        and (order.partial, order.within) == (command.partial, command.within)
    )
    order.goal, order.within, order.place = command.goal, command.within, command.place
    order.target, order.target_entity = command.target, command.target_entity
    order.partial, order.ended, order.is_driven = command.partial, False, False
    order.began_immovable, order.keeps_pace, order.in_formation = (
        command.is_immovable,
        command.keeps_pace,
        False,
    )
    # Much the same order again keeps its route and its search, so that a goal that is set
    # every tick neither dithers nor starves.
    if not is_alike or (command.place == NOBODY and has_drifted(trip)):
        _begin(trip, tick)
        order.to_shape, trip.progress.tries = False, 0


@kernel
def begin_return(trip: Trip, tick: int) -> None:
    """Walk back to the place where it arrived. To users, the move stays as it ended."""
    _begin(trip, tick)
    trip.order.returning, trip.order.began_immovable = True, False
    trip.progress.tries += 1


@kernel
def give_up_place(trip: Trip) -> None:
    if trip.order.returning:
        end(trip, Status.ARRIVED, Reason.NONE)
    trip.progress.keeps_place = trip.progress.is_displaced = False


@kernel
def _begin(trip: Trip, tick: int) -> None:
    order, path_request, route, progress = trip.order, trip.path_request, trip.route, trip.progress
    if path_request.stage == Stage.NOTHING:
        path_request.asked = tick  # one that is queued already keeps its place
    drop_route(trip)
    path_request.stage, order.reason, route.planned_goal = Stage.TRIAGE, Reason.NONE, order.goal
    order.priority_tick, route.optional_replans, path_request.searching, route.short = (
        tick,
        0,
        False,
        False,
    )
    route.switches = 0
    progress.keeps_place = progress.is_displaced = False
    progress.remaining, progress.least_remaining = 0.0, math.inf
    progress.stalled = progress.blocked_time = progress.settle_time = progress.calm_time = 0.0


@entry
def cancel_moves(travel: Travel, intents: Points, rows: Ints, reason: int) -> None:
    for row in rows:
        trip = trip_of(travel, row)
        trip.order.is_driven = trip.order.in_formation = False
        _halt(trip, intents, row)
        give_up_place(trip)
        if is_active(trip):
            end(trip, Status.CANCELLED, reason)


@entry
def restart_routes(travel: Travel, intents: Points, rows: Ints) -> None:
    """For agents that have been placed or resized: any route or search of theirs is void."""
    for row in rows:
        trip = trip_of(travel, row)
        if not trip.order.is_driven:
            _halt(trip, intents, row)
        give_up_place(trip)
        trip.progress.at_link = False
        if is_active(trip):
            drop_route(trip)
            trip.path_request.stage, trip.path_request.searching = Stage.TRIAGE, False


@kernel
def _halt(trip: Trip, intents: Array, row: int) -> None:
    """Withdraw navigation's wish for this tick, unless a user's system has put in its own."""
    if intents[row] == trip.progress.wanted:
        intents[row] = 0j
    trip.progress.wanted = 0j
