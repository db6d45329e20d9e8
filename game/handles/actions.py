"""The actions that agents offer, as generators of what they wait for."""

import cmath
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array, as_pairs
from footfall.components.senses import EYES
from footfall.game.arguments import as_pair
from footfall.game.handles import conditions
from footfall.game.handles.moves import Move, MoveStatus
from footfall.game.handles.observers import Observer
from footfall.game.places import centre_of
from footfall.game.scripting.awaiting import Steps, pause

_RETRY = 0.5  # s to wait after a move that failed, before trying the next thing
_FOLLOW_SLACK = 0.5  # m that a leader may pull ahead before the follower sets off again
_FLEE_RETHINK = 1.0  # s
_FLEE_DIRECTIONS = 12
_SEARCH_SPOTS = 5
_GLANCES, _GLANCE_TIME = 4, 0.15  # a look round, in turns and seconds for each
_TRIES = 24  # random points drawn to find one that can be reached


def patrol(me: Observer, route: Sequence[Any], key: str, rest: float) -> Steps[None]:
    register = me._directory.register
    while True:
        stop = register.patrols.get(me.entity, {}).get(key, 0) % len(route)
        move = yield from me.go_to(route[stop]).__await__()
        if me.alive:
            register.patrols.setdefault(me.entity, {})[key] = (stop + 1) % len(route)
        if rest or move.status != MoveStatus.ARRIVED:
            yield from pause(me._engine.clock, rest or _RETRY)


def chase(me: Observer, target: Observer) -> Steps[Move | None]:
    """While the target is in view it is followed. Otherwise only the memory of it is."""
    in_view, move = conditions.sees(me, target), None
    if not me._engine.agents[EYES]["has_looked"][me._row]:
        yield from pause(me._engine.clock, 0)
    while memory := me.last_seen(target):
        if in_view:
            move, change = me.go_to(target, partial=True), ~in_view
        else:
            move, change = me.go_to(memory.position, partial=True), in_view
        if (yield from move.until(change).__await__()).reason == "done":
            break
    return move


def follow(me: Observer, leader: Observer, distance: float) -> Steps[None]:
    is_close = conditions.near(me, leader, distance + _FOLLOW_SLACK, "is near")
    while leader.alive:
        move = yield from me.go_to(leader, within=distance, partial=True).__await__()
        if move.status == MoveStatus.ARRIVED:
            yield from (~is_close).__await__()
        else:
            yield from pause(me._engine.clock, _RETRY)


def flee(me: Observer, threat: Any, distance: float) -> Steps[None]:
    while abs((here := complex(*me.position)) - (danger := _believed_at(me, threat))) < distance:
        refuge = _refuge(me, here, danger, distance)
        yield from me.go_to(as_pair(refuge), partial=True).until(timeout=_FLEE_RETHINK).__await__()
        if abs(refuge - here) < me.radius + 0.1:  # cornered
            yield from pause(me._engine.clock, _RETRY)


def _believed_at(me: Observer, threat: Any) -> complex:
    if isinstance(threat, Observer) and (memory := me.last_seen(threat)):
        return complex(*memory.position)
    return centre_of(threat, me._engine.space.layout.markers)


def _refuge(me: Observer, here: complex, danger: complex, distance: float) -> complex:
    """Of the spots all round, the one far from danger whose route keeps clearest of it."""
    ring = here + distance * np.exp(2j * np.pi * np.arange(_FLEE_DIRECTIONS) / _FLEE_DIRECTIONS)
    finder, spot = me._engine.pathfinder_for(me._row), shapely.Point(danger.real, danger.imag)
    best, best_score = here, 3 * abs(here - danger)
    for path in finder.find_many([me.position] * len(ring), as_pairs(ring), partial=True):
        if len(path.points):
            end = complex(*path.points[-1])
            score = abs(end - danger) + 2 * shapely.LineString(path.points).distance(spot)
            if score > best_score:
                best, best_score = end, score
    return best


def wander(me: Observer, area: BaseGeometry | None, radius: float, rest: float) -> Steps[None]:
    home = complex(*me.position)
    while True:
        if area is None:
            spot = _stroll_from(me, home, radius)
        else:
            points = me._engine.rng.uniform(area.bounds[:2], area.bounds[2:], (_TRIES, 2))
            spot = _first_reachable(
                me, me.position, points[shapely.contains_xy(area, *points.T)], math.inf
            )
        if spot is not None:
            yield from me.go_to(spot).__await__()
        yield from pause(me._engine.clock, rest if spot is not None else _RETRY)


def search(me: Observer, place: Any, radius: float) -> Steps[None]:
    yield from me.go_to(place, partial=True).__await__()
    centre = complex(*me.position)
    for _ in range(_SEARCH_SPOTS):
        for _ in range(_GLANCES):
            yield from _turn(me, 360 / _GLANCES)
            yield from pause(me._engine.clock, _GLANCE_TIME)
        if (spot := _stroll_from(me, centre, radius)) is not None:
            yield from me.go_to(spot).__await__()


def _turn(me: Observer, degrees: float) -> Steps[None]:
    while me.turn_rate and degrees > (step := me.turn_rate / me._engine.clock.rate):
        me.facing, degrees = me.facing + step, degrees - step
        yield from pause(me._engine.clock, 0)
    me.facing += degrees


def _stroll_from(me: Observer, centre: complex, radius: float) -> Array | None:
    """A random spot within `radius` of `centre`, and not much further than that on foot."""
    size, turn = me._engine.rng.random((2, _TRIES))
    points = as_pairs(centre + radius * np.sqrt(size) * np.exp(1j * cmath.tau * turn))
    return _first_reachable(me, as_pair(centre), points, 2 * radius)


def _first_reachable(me: Observer, start: Any, points: Array, longest: float) -> Array | None:
    finder = me._engine.pathfinder_for(me._row)
    for point in points:
        if longest == math.inf:  # area IDs are enough, and need no search
            if finder.area_at(point) == finder.area_at(start):
                return np.array(point)
        elif finder.find(start, point).length <= longest:
            return np.array(point)
    return None
