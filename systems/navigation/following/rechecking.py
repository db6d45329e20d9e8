"""Works out which routes a change to the world affects. The rest are left alone."""

import numpy as np

from footfall.components.records import POINT, Array, Record, record
from footfall.components.travel import Stage
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.jit.references import by_reference
from footfall.systems.navigation.graphs.model import Ground
from footfall.systems.navigation.orders import ask, drop_route, has_route
from footfall.systems.spatial.obstacles import tolls_along
from footfall.systems.spatial.vectors import POINT_RADIUS, length, offset_from_segment
from footfall.systems.spatial.walls import line_is_clear

# A disc in which something happened.
NEWS = record(at=POINT, reach=np.float64, kind=np.uint8)
CLOSED, OPENED, OBSTACLE = 0, 1, 2

_WORTH_REPLANNING = 1.0  # m that a new opening must be able to save
_SECOND_THOUGHTS = 2  # for one move; any more, and a flapping door could turn it round for ever
_SLIM = 0.9  # of a radius


@entry
def recheck_routes(
    bodies: Array,
    travel: Array,
    waypoints: Array,
    ground: Ground,
    rows: Array,
    news: Array,
    tick: int,
) -> None:
    shared = by_reference(ground)
    for row in rows:
        body, move = bodies[row], travel[row]
        for index in range(len(news)):
            if not has_route(move):
                break
            if news[index].kind == OPENED:
                _consider_opening(body, move, news[index], tick)
            else:
                _check_legs(shared, waypoints, body, move, news[index], tick)


@kernel
def _consider_opening(body: Record, move: Record, news: Record, tick: int) -> None:
    by_opening = length(news.at - body.at) + length(move.goal - news.at) - 2.0 * news.reach
    may_gain = max(by_opening, length(move.goal - body.at)) < move.remaining - _WORTH_REPLANNING
    is_free_to = move.second_thoughts < _SECOND_THOUGHTS and move.stage == Stage.NOTHING
    if is_free_to and (may_gain or move.short or move.shoving):
        move.second_thoughts += 1
        ask(move, tick)


@kernel
def _check_legs(
    ground: Ground, waypoints: Array, body: Record, move: Record, news: Record, tick: int
) -> None:
    behind, radius = body.at, max(body.radius, POINT_RADIUS)
    for index in range(move.cursor, move.last):
        leg = waypoints[index]
        if leg.jump:
            behind = leg.at  # only the landing spot matters
        if length(offset_from_segment(news.at, behind, leg.at)) <= news.reach + radius:
            if news.kind == CLOSED:
                # A jostled agent brushes walls on its present leg without being any worse off.
                width = max(_SLIM * radius, POINT_RADIUS) if index == move.cursor else radius
                if not line_is_clear(ground.walls, behind, leg.at, width):
                    drop_route(move)
                    ask(move, tick)
                    return
            elif (
                leg.shove or tolls_along(ground.obstacles, behind, leg.at, _SLIM * radius)[0] > 0.0
            ):
                move.doubtful = True
        behind = leg.at
