"""The actions that agents offer, as generators of what they wait for."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array, Bounds, as_pairs
from footfall.components.senses import EYES
from footfall.components.store import Resource
from footfall.game.handles import conditions
from footfall.game.handles.base_agent import BaseAgent
from footfall.game.handles.moves import Leader, Move, MoveStatus, start_moves
from footfall.game.pathfinder import pathfinder_for
from footfall.game.scripts.awaiting import Waits, pause
from footfall.systems.arguments import as_pair

_RETRY = 0.5  # s to wait after a move that failed, before trying the next thing
_FOLLOW_SLACK = 0.25  # m that a leader may pull ahead before the follower sets off again
_SEARCH_SPOTS = 5
_GLANCES, _GLANCE_TIME = 4, 0.15  # a look round, in turns and seconds for each
_ON_THE_EDGE = 1e-6  # m
_MARGINS, _LEAST_CORE = (3.0, 1.0), 0.25  # radii; of a wanderer's area
_TRIES = 24  # random points drawn to find one that can be reached


@dataclass
class Patrols(Resource, key="patrols"):
    """The next stop of each route of each agent, so that a patrol resumes where it was."""

    next_stops: dict[int, dict[str, Annotated[int, Bounds(0)]]] = field(default_factory=dict)


def patrol(me: BaseAgent, route: Sequence[Any], key: str, rest: float) -> Waits[None]:
    patrols = me._world.resource(Patrols)
    while True:
        stop = patrols.next_stops.get(me.entity, {}).get(key, 0) % len(route)
        move = yield from me.go_to(route[stop]).__await__()
        if me.alive:
            patrols.next_stops.setdefault(me.entity, {})[key] = (stop + 1) % len(route)
        if rest or move.status != MoveStatus.ARRIVED:
            yield from pause(me._world.clock, rest or _RETRY)


def chase(me: BaseAgent, target: BaseAgent) -> Waits[Move | None]:
    """Go after a target while it is in view, and otherwise to where it was last seen."""
    in_view, move = conditions.sees(me, target), None
    conditions.keep_track(me, target)
    if not me._world.agents[EYES]["has_looked"][me._row]:
        yield from pause(me._world.clock, 0)
    while memory := me.last_seen(target):
        if in_view:
            move, change = me.go_to(target, partial=True), ~in_view
        else:
            move, change = me.go_to(memory.position, partial=True), in_view
        if (yield from move.until(change).__await__()).reason == "done":
            break
    return move


def follow(me: BaseAgent, leader: BaseAgent, distance: float) -> Waits[None]:
    is_close = conditions.near(me, leader, distance + _FOLLOW_SLACK, "is near")
    while leader.alive:
        rows = np.array([me._row_to_command()])
        move = start_moves(me._world, rows, Leader(leader), distance, True)[0]
        yield from move.__await__()
        if move.status == MoveStatus.ARRIVED:
            yield from (~is_close).__await__()
        else:
            yield from pause(me._world.clock, _RETRY)


def wander(me: BaseAgent, area: BaseGeometry | None, radius: float, rest: float) -> Waits[None]:
    home = complex(*me.position)
    while True:
        spot = _random_spot_near(me, home, radius) if area is None else _random_spot_in(me, area)
        if spot is not None:
            yield from me.go_to(spot).__await__()
        yield from pause(me._world.clock, rest if spot is not None else _RETRY)


def search(me: BaseAgent, place: Any, radius: float) -> Waits[None]:
    yield from me.go_to(place, partial=True).__await__()
    centre = complex(*me.position)
    for _ in range(_SEARCH_SPOTS):
        for _ in range(_GLANCES):
            yield from _turn(me, 360 / _GLANCES)
            yield from pause(me._world.clock, _GLANCE_TIME)
        if (spot := _random_spot_near(me, centre, radius)) is not None:
            yield from me.go_to(spot).__await__()


def _turn(me: BaseAgent, degrees: float) -> Waits[None]:
    while me.turn_rate and degrees > (step := me.turn_rate / me._world.clock.rate):
        me.facing, degrees = me.facing + step, degrees - step
        yield from pause(me._world.clock, 0)
    me.facing += degrees


def _random_spot_near(me: BaseAgent, centre: complex, radius: float) -> Array | None:
    """A random spot within `radius` of `centre`, and not much further than that on foot."""
    size, turn = me._world.rng.random((2, _TRIES))
    points = as_pairs(centre + radius * np.sqrt(size) * np.exp(1j * cmath.tau * turn))
    finder = pathfinder_for(me._world, me._row)
    return next(
        (it for it in points if finder.find(as_pair(centre), it).length <= 2 * radius), None
    )


def _random_spot_in(me: BaseAgent, area: BaseGeometry) -> Array | None:
    """A random spot that it can walk to without leaving `area`. From outside, a near one."""
    # Clear of the edge if there is room, since getting round others takes it off its line.
    inner = (area.buffer(-share * me.radius) for share in _MARGINS)
    core = next((each for each in inner if each.area > _LEAST_CORE * area.area), area)
    points = me._world.rng.uniform(core.bounds[:2], core.bounds[2:], (_TRIES, 2))
    finder, inside = pathfinder_for(me._world, me._row), area.buffer(_ON_THE_EDGE)
    paths = (
        (it, finder.find(me.position, it)) for it in points[shapely.contains_xy(core, *points.T)]
    )
    found = ((spot, path) for spot, path in paths if len(path.points) > 1)
    if not shapely.contains_xy(inside, *me.position):
        return min(found, key=lambda pair: pair[1].length, default=(None,))[0]
    return next(
        (spot for spot, path in found if inside.covers(shapely.LineString(path.points))), None
    )
