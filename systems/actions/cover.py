"""Finds the cheapest spot at which all of a disc is out of sight of a point.

Any way into cover crosses the rim of what is seen, so the spots worth weighing lie just beyond
that rim; or else beside someone who has taken one of those, at the end of a link, or where a way
round comes back into range.
"""

import cmath
import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, POINT, Array, Points, record
from footfall.components.travel import ORDERS, PROGRESS
from footfall.systems.actions.table import Navigator
from footfall.systems.agents import is_under_way
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.model import Ground
from footfall.systems.navigation.requests.planner import Planner, new_requests
from footfall.systems.navigation.search.workspace import MAX_GOALS, Answer
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.cell_grid import circle_round, rows_along
from footfall.systems.spatial.door_set import flags_of
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.obstacles import Obstacles, offset_from_obstacle
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.raycast.visible_area import (
    Viewpoint,
    edges_in_view,
    find_viewpoint,
    rim_within,
)
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import (
    TOLERANCE,
    clamped,
    cross,
    dot,
    length,
    offset_from_box,
    offset_from_segment,
    square,
    unit,
)
from footfall.systems.spatial.visibility import Occluders, faces, occluders_in
from footfall.systems.spatial.walls import NOWHERE, is_free

_DISC = record(at=POINT, radius=np.float64)

# Metres of cover to spare, and radii from anyone else. The least do only if there is no other spot.
USUAL_MARGIN, LEAST_MARGIN = 0.05, 0.004
_USUAL_GAP, _LEAST_GAP = 1.0, 0.1
_FIRST_REACH, _WIDENING = 4.0, 3.0  # m within which it looks first, and the factor for each try
_STRIDE = 0.1  # m between the spots that are tried along an edge ...
_FEWEST_STRIDES, _MOST_STRIDES = 4, 200
_SPARSE = 5  # ... of which one in so many is weighed, besides the ends of each run that will do
_HALVINGS = 5
_SPOTS_ROUND_A_BODY = 12
_NEXT_SPOT = cmath.rect(1, math.tau / _SPOTS_ROUND_A_BODY)
_SIDES_OF_RANGE = 64
_NEXT_SIDE = cmath.rect(1, math.tau / _SIDES_OF_RANGE)
_FIRST_GOALS = 16  # a search's cost grows with its goals, and the nearest usually win
_LEAST_SAVING = 0.02  # m
_ROUGH_COST = 1.1  # how much dearer a search on a grid may think a route than it is when smoothed
_FIRST_ROOM = 512
_ALL_ROUND = np.array([1, 1j, -1, -1j, 1])


class Cover(NamedTuple):
    """A spot, and the metres by which a disc may miss it and still be hidden."""

    at: complex
    margin: float


class _Shadows(NamedTuple):
    """What a threat sees of the ground within `reach` of `centre`."""

    eye: complex
    centre: complex
    reach: float
    rim: Points  # a ring, from the eye, counter-clockwise


class _Hider(NamedTuple):
    at: complex
    radius: float
    margin: float
    gap: float  # m from the rim of anyone else
    walls: SpatialHash
    obstacles: Obstacles
    others: Annotated[Array, _DISC]  # where other bodies stand or are going


def is_in_cover(world: PluginHost, row: int, threat: complex, margin: float) -> bool:
    """Whether an agent is out of sight, with `margin` metres to spare."""
    bodies = bodies_of(world.agents)
    at, size = bodies.at.item(row), bodies.body["radius"].item(row) + margin
    shadows = _shadows_round(occluders_in(world.space), threat, at, 0.0, size)
    return _is_shaded_now(shadows, at, size)


def find_cover(
    world: PluginHost, row: int, threat: complex, centre: complex, within: float
) -> Cover | None:
    """The spot within `within` metres of `centre` that costs an agent least to hide at."""
    space, bodies = world.space, bodies_of(world.agents)
    here, radius = bodies.at.item(row), bodies.body["radius"].item(row)
    planner, occluders = world.get(Navigator).planner(row), _lasting_occluders(space)
    ground, within = planner.ground, min(within, 2 * circle_round(space.layout.bounds)[1])
    others = _places_taken(world, row, centre, within + radius * (1 + _USUAL_GAP))
    for margin, gap in ((USUAL_MARGIN, _USUAL_GAP), (LEAST_MARGIN, _LEAST_GAP)):
        hider = _Hider(here, radius, margin, gap * radius, ground.walls, ground.obstacles, others)
        best, cost, done, reach = None, math.inf, -1.0, min(_FIRST_REACH, within)
        while reach > done:
            shadows = _shadows_round(occluders, threat, centre, reach, radius + margin)
            spots = _spots_in(shadows, hider, ground, is_widest=reach == within)
            spots = spots[_distances(spots, centre) > done - _STRIDE]
            best, cost = _cheapest(planner, hider, spots, best, cost)
            # No spot further off than this can be cheaper.
            worth = length(here - centre) + cost / ground.cheapest
            worth = math.inf if _cost_by_link(ground, here) < cost else worth
            done, reach = reach, min(_WIDENING * reach, within, worth)
        if best is not None:
            return Cover(best, margin)
    return None


def _lasting_occluders(space: Space) -> Occluders:
    """Those but for automatic doors, which would open for one who hid behind them."""
    occluders, geometry = occluders_in(space), space.geometry
    if not (geometry.doors and (is_automatic := geometry.door_set.summary["is_automatic"]).any()):
        return occluders
    is_open = flags_of(space.doors_in(space.plan, for_bodies=False)) | is_automatic
    walls = geometry.blocking(Blocks.SIGHT).solid.unlocked(tuple(is_open.tolist()))
    return occluders._replace(walls=walls)


def _shadows_round(
    occluders: Occluders, threat: complex, centre: complex, reach: float, size: float
) -> _Shadows:
    """The shadows that fall on discs of a size, within `reach` of `centre`."""
    if (eye := find_viewpoint(occluders.walls, threat)) == NOWHERE:
        return _Shadows(threat, centre, reach, _ALL_ROUND[:0])
    # The rim's sides and horizon keep well clear of those discs.
    room, distance = reach + 2 * size + _STRIDE, length(centre - eye)
    ways = _ALL_ROUND
    if distance > 2 * room:
        sine = max(room / distance, 1e-4)
        side = complex(math.sqrt(1 - sine * sine), sine)
        half, way = unit(1 + side), unit(centre - eye)
        ways = np.array([way * it for it in (side.conjugate(), half.conjugate(), 1, half, side)])
    edges, _ = edges_in_view(occluders, Viewpoint(eye, centre, room))
    rim = rim_within(2 * (distance + room) * ways, edges)
    return _Shadows(eye, centre, reach, rim if ways is _ALL_ROUND else np.append(rim, 0j))


def _places_taken(world: PluginHost, row: int, centre: complex, reach: float) -> Array:
    """A `_DISC` for each other body on its layer that stands within reach, or is going there."""
    bodies, orders, progress = bodies_of(world.agents), world.agents[ORDERS], world.agents[PROGRESS]
    is_going = is_under_way(orders["status"]) & (orders["target"] == NOBODY)
    is_going |= progress["keeps_place"] & progress["is_displaced"]
    places = np.where(is_going, orders["goal"], bodies.at)
    offsets, reach = places - centre, reach + world.neighbours.index().largest
    rows = np.flatnonzero(offsets.real**2 + offsets.imag**2 <= reach * reach)
    is_alike = bodies.body["layer"][rows] == bodies.body["layer"][row]
    rows = rows[is_alike & (bodies.entities[rows] != 0) & (rows != row)]
    discs = np.empty(len(rows), _DISC)
    discs["at"], discs["radius"] = places[rows], bodies.body["radius"][rows]
    return discs


def _spots_in(shadows: _Shadows, hider: _Hider, ground: Ground, *, is_widest: bool) -> Array:
    """The spots worth weighing."""
    ends = np.append(ground.links["end"][ground.links["cost"] < math.inf], hider.at)
    spots = np.empty(_FIRST_ROOM, POINT)
    while (count := _list_spots(shadows, hider, ends, is_widest, spots)) > len(spots):
        spots = np.empty(count, POINT)
    return spots[:count]


def _cost_by_link(ground: Ground, start: complex) -> float:
    """The least that a route can cost if it takes any link."""
    if not len(links := ground.links):
        return math.inf
    return float((_distances(links["start"], start) * ground.cheapest + links["cost"]).min())


def _distances(points: Array, start: complex) -> Array:
    return np.asarray(np.sqrt((points.real - start.real) ** 2 + (points.imag - start.imag) ** 2))


def _cheapest(
    planner: Planner, hider: _Hider, spots: Array, best: complex | None, cost: float
) -> tuple[complex | None, float]:
    """The cheapest of the spots and its cost, if that beats `cost`; or else `best` and that."""
    ground, distances = planner.ground, _distances(spots, hider.at)
    order, batch = np.argsort(distances, kind="stable"), _FIRST_GOALS
    bounds = np.minimum(distances[order] * ground.cheapest, _cost_by_link(ground, hider.at))
    done = 0
    while (end := int(bounds.searchsorted(cost - _LEAST_SAVING * ground.cheapest))) > done:
        goals, request = spots[order[done : min(end, done + batch)]], new_requests(1)
        request["start"], request["radius"] = hider.at, hider.radius
        request["goal"], request["last_other"] = goals[0], len(goals) - 1
        request["cost_limit"] = cost * _ROUGH_COST
        planner.answer(request, goals[1:])
        (reply,) = request
        if reply["answer"] not in (Answer.BY_AREA, Answer.EXHAUSTED) and reply["cost"] < cost:
            best, cost = complex(reply["end"]), float(reply["cost"])
        done, batch = done + len(goals), min(2 * batch, MAX_GOALS)
    return best, cost


@entry
def _is_shaded_now(shadows: _Shadows, spot: complex, size: float) -> bool:
    return _is_shaded(shadows, spot, size)


@kernel
def _is_shaded(shadows: _Shadows, spot: complex, size: float) -> bool:
    """Whether a disc lies wholly beyond the rim."""
    point, rim = spot - shadows.eye, shadows.rim
    for index in range(len(rim)):
        a, b = rim[index - 1 if index else len(rim) - 1], rim[index]
        is_in_wedge = cross(a, point) >= 0.0 and cross(point, b) >= 0.0
        if is_in_wedge and cross(b - a, point - a) > 0.0 and faces(a, b):
            return False
        may_touch = square(offset_from_box(a - point, b - point)) < size * size
        if may_touch and square(offset_from_segment(point, a, b)) < size * size:
            return False
    return True


@kernel
def _will_do(shadows: _Shadows, hider: _Hider, spot: complex) -> bool:
    """Whether a spot is in reach and hidden, and has room."""
    size = hider.radius + hider.margin
    is_in_reach = square(spot - shadows.centre) <= shadows.reach**2
    if not (is_in_reach and is_free(hider.walls, spot, hider.radius + hider.margin / 4)):
        return False
    if _meets_a_crate(hider.obstacles, spot, size) or not _is_shaded(shadows, spot, size):
        return False
    is_taken = False
    for other in hider.others:
        is_taken |= square(other.at - spot) < (hider.radius + other.radius + hider.gap) ** 2
    return not is_taken


@inline
def _meets_a_crate(obstacles: Obstacles, spot: complex, size: float) -> bool:
    centres, margin = obstacles.centres, obstacles.reach + size
    for row in range(*rows_along(centres.frame, spot, spot, margin)):
        for index in range(*entries_along(centres, row, spot, spot, margin)):
            crate = obstacles.table[centres.entries[index].owner]
            if crate.pushable and length(crate.at - spot) < crate.reach + size:
                away, is_inside = offset_from_obstacle(obstacles.edges, crate, spot)
                if is_inside or length(away) < size:
                    return True
    return False


@inline
def _add(out: Array, count: int, spot: complex) -> int:
    if count < len(out):
        out[count] = spot
    return count + 1


@entry
def _list_spots(
    shadows: _Shadows, hider: _Hider, given: Points, is_widest: bool, out: Points
) -> int:
    """Fill `out` as far as it has room, and return how many there are in all."""
    rim, count, size = shadows.rim, 0, hider.radius + hider.margin + 10 * TOLERANCE
    for index in range(len(rim)):
        a, b = rim[index - 1 if index else len(rim) - 1], rim[index]
        way = unit(b - a) * size
        a, b = shadows.eye + a - way * (1 + 1j), shadows.eye + b + way * (1 - 1j)
        count = _list_along(shadows, hider, a, b, out, count)
    spoke = complex(shadows.reach, 0.0)
    for _ in range(_SIDES_OF_RANGE if is_widest else 0):
        a, spoke = shadows.centre + spoke, spoke * _NEXT_SIDE
        count = _list_along(shadows, hider, a, shadows.centre + spoke, out, count)
    for spot in given:
        count = _add(out, count, spot) if _will_do(shadows, hider, spot) else count
    for other in hider.others:
        step = complex(hider.radius + other.radius + hider.gap + TOLERANCE, 0.0)
        for _ in range(_SPOTS_ROUND_A_BODY if _is_shaded(shadows, other.at, 0.0) else 0):
            spot, step = other.at + step, step * _NEXT_SPOT
            count = _add(out, count, spot) if _will_do(shadows, hider, spot) else count
    return count


@kernel
def _list_along(
    shadows: _Shadows, hider: _Hider, start: complex, end: complex, out: Array, count: int
) -> int:
    """Add the spots worth weighing along a line."""
    way = unit(end - start)
    middle, aside = dot(shadows.centre - start, way), cross(way, shadows.centre - start)
    half_chord = math.sqrt(max(shadows.reach**2 - aside * aside, 0.0)) - TOLERANCE
    low, high = max(middle - half_chord, 0.0), min(middle + half_chord, length(end - start))
    if low >= high:
        return count
    nearest = start + way * clamped(dot(hider.at - start, way), low, high)
    count = _add(out, count, nearest) if _will_do(shadows, hider, nearest) else count
    strides = int(clamped((high - low) / _STRIDE, _FEWEST_STRIDES, _MOST_STRIDES))
    stride, did = way * ((high - low) / strides), False
    for step in range(strides + 1):
        spot = start + way * low + stride * step
        does = _will_do(shadows, hider, spot)
        if step and does != did:
            good, bad = (spot, spot - stride) if does else (spot - stride, spot)
            count = _add(out, count, _last_that_will_do(shadows, hider, good, bad))
        elif does and step % _SPARSE == 0:
            count = _add(out, count, spot)
        did = does
    return count


@kernel
def _last_that_will_do(shadows: _Shadows, hider: _Hider, good: complex, bad: complex) -> complex:
    for _ in range(_HALVINGS):
        middle = (good + bad) * 0.5
        good, bad = (middle, bad) if _will_do(shadows, hider, middle) else (good, middle)
    return good
