"""Going round enemies, who will not make way.

Routes ignore them, since most have moved on by the time that a walker gets there. One that they
do stop asks again, and for the rest of its move its searches go round those who stand still.
"""

from footfall.components.records import Array, Record
from footfall.components.travel import Stage
from footfall.systems.agents import MoveRow
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.orders import request_route
from footfall.systems.spatial.vectors import cross

_STOPPED_AFTER = 0.6  # s without progress
_LOOK_AGAIN_AFTER = 1.5  # s, if they stop it on its way round too
_TRY_AGAIN_AFTER = 4.0  # s, if there was no way round


@kernel
def look_for_way_round(move: MoveRow, steering: Record, tick: int, dt: float) -> None:
    """Count a tick's delay against enemies, and in time ask for a route round them."""
    route, progress = move.route, move.progress
    progress.stopped_time += dt if move.path_request.stage == Stage.NOTHING else 0.0
    patience = _LOOK_AGAIN_AFTER if route.rounds_enemies else _STOPPED_AFTER
    if progress.stopped_time < (_TRY_AGAIN_AFTER if route.is_held_off else patience):
        return
    progress.stopped_time = 0.0
    if steering.has_no_way:  # a search would only find what theirs did
        route.is_held_off = True
    else:
        route.rounds_enemies = True
        request_route(move, tick)


@inline
def has_cleared_bend(waypoints: Array, route: Record, at: complex) -> bool:
    """Whether the line to the next waypoint but one keeps outside the bend, and so of enemies."""
    behind, this = waypoints[max(route.cursor - 1, route.first)].at, waypoints[route.cursor].at
    onward = waypoints[route.cursor + 1].at - this
    return cross(this - behind, onward) * cross(this - at, onward) <= 0.0
