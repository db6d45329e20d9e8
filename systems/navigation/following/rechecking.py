"""Works out which routes a change to the world affects. The rest are left alone."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from footfall.components.records import POINT, Array, Ints, Record, record
from footfall.components.travel import Stage
from footfall.systems.agents import BodyRow, MoveRow, body_row, move_row
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.orders import WalkArgs, drop_route, has_route, request_route
from footfall.systems.spatial.cell_grid import circle_round
from footfall.systems.spatial.obstacles import penalties_along
from footfall.systems.spatial.per_agent_geometry import OwnGround, ground_under
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import POINT_RADIUS, capped, length, offset_from_segment
from footfall.systems.spatial.wall_plan import WallPlan
from footfall.systems.spatial.wall_state import ChangeKind, GeometryChange
from footfall.systems.spatial.walls import is_on_ground, line_is_clear

# A disc in which something happened.
CHANGE = record(at=POINT, reach=np.float64, kind=np.uint8, least_cost=np.float64)
ONLY_WALLS = 0.0  # as the least cost of a metre, for an opening that is no change of terrain
# CLOSED_EARLIER is for a route from a graph that is far behind: the best that there is for now.
CLOSED, OPENED, OBSTACLE, REPRICED, LINKED, UNLINKED, CLOSED_EARLIER = range(7)
_KINDS = {
    ChangeKind.WALL_ADDED: [CLOSED],
    ChangeKind.DOOR_SHUT: [CLOSED],
    ChangeKind.WALL_REMOVED: [OPENED],
    ChangeKind.DOOR_OPENED: [OPENED],
    ChangeKind.TERRAIN_DEARER: [CLOSED, REPRICED],
    ChangeKind.TERRAIN_CHANGED: [CLOSED, REPRICED, OPENED],
    ChangeKind.LINK_ADDED: [LINKED],
    ChangeKind.LINK_REMOVED: [UNLINKED],
}

_WORTH_REPLANNING = 1.0  # m that a new opening must be able to save
_MOST_REPLANS = 2  # for one move; any more, and a flapping door could turn it round for ever
_SAFE_STRETCH = 2.5  # s of walking that has to be clear, for a blocked route to be kept meanwhile
_MANY_EDITS = 8  # by which a graph is behind, when a better route may be long in coming
_SLIM = 0.9  # of a radius


def changes_since(space: Space, version: int) -> Array:
    """What has changed in the space since a version. It takes the obstacles' list of moves."""
    discs, edits = space.obstacles.state.disturbances, space.changes_since(version)
    changes = [(at, reach, OBSTACLE, ONLY_WALLS) for at, reach in discs]
    discs.clear()
    if edits is None:
        kinds = [CLOSED, OBSTACLE, OPENED] + [REPRICED] * bool(space.terrain)
        kinds += [UNLINKED, LINKED] * (space.plan.links is not None)
        return np.array(_everywhere(kinds), CHANGE)
    return np.array(changes + _of_edits(space, edits), CHANGE)


def changes_from(space: Space, plan: WallPlan) -> Array:
    """What may have spoiled a route that was found under an older plan."""
    boxes = space.plan.terrain_differences(plan, space.layout)
    edits = [GeometryChange(ChangeKind.TERRAIN_CHANGED, box) for box in boxes]
    links = space.layout.links if plan.links is None else plan.links
    is_far_behind = np.abs(np.subtract(space.plan.serial, plan.serial)).sum() >= _MANY_EDITS
    has_lost_one = plan.links != space.plan.links and not set(links) <= set(space.geometry.links)
    kinds = [CLOSED_EARLIER if is_far_behind else CLOSED, OBSTACLE]
    kinds += [UNLINKED] * has_lost_one
    return np.array(_everywhere(kinds) + _of_edits(space, edits), CHANGE)


def _everywhere(kinds: list[int]) -> list[tuple[complex, float, int, float]]:
    return [(0j, math.inf, kind, ONLY_WALLS) for kind in kinds]


def _of_edits(
    space: Space, edits: Sequence[GeometryChange]
) -> list[tuple[complex, float, int, float]]:
    changes = []
    for edit in edits:
        least_cost = space.rule_geometry.least_cost if REPRICED in _KINDS[edit.what] else ONLY_WALLS
        changes += [(*circle_round(edit.box), kind, least_cost) for kind in _KINDS[edit.what]]
    return changes


@entry
def recheck_routes(walk: WalkArgs, rows: Ints, changes: Annotated[Array, CHANGE]) -> None:
    """Drop or replan those of these agents' routes that the changes affect."""
    for row in rows:
        body, move = body_row(walk.bodies, row), move_row(walk.travel, row)
        for change in changes:
            if not has_route(move):
                break
            if change.kind == OPENED or change.kind == LINKED:
                _consider_opening(walk, body, move, change)
            else:
                _check_legs(walk, body, move, change)


@kernel
def _consider_opening(walk: WalkArgs, body: BodyRow, move: MoveRow, change: Record) -> None:
    """Ask for a new route if a way that has opened could save enough."""
    route, goal, waypoints = move.route, move.order.goal, walk.waypoints
    is_by_goal = length(goal - change.at) <= change.reach + body.radius
    if is_by_goal and not route.ends_short and waypoints[route.last - 1].at != goal:
        route.end_goal = waypoints[route.last - 1].at  # so that the end is bent to the goal again
    by_opening = length(change.at - body.at) + length(goal - change.at) - 2.0 * change.reach
    least, planned = by_opening, move.progress.remaining
    if change.kind != LINKED:
        least = max(least, length(goal - body.at))
    if change.least_cost != ONLY_WALLS:
        least, planned = least * change.least_cost, 0.0
        for leg in waypoints[route.cursor : route.last]:
            planned += leg.cost
    may_gain = least < planned - _WORTH_REPLANNING
    is_free_to = route.optional_replans < _MOST_REPLANS and move.path_request.stage == Stage.NOTHING
    if move.order.waits and route.ends_short:
        request_route(move, walk.tick)  # or it would wait at the end, with the way open
    elif is_free_to and (may_gain or route.ends_short or move.progress.shoving):
        route.optional_replans += 1
        request_route(move, walk.tick)


@kernel
def _check_legs(walk: WalkArgs, body: BodyRow, move: MoveRow, change: Record) -> None:
    """Drop a route that a change blocks, or have it replanned if the change alters its cost."""
    route, ground = move.route, ground_under(walk.world, body)
    behind, radius = body.at, max(body.radius, POINT_RADIUS)
    stretch = _SAFE_STRETCH * body.speed if change.kind == CLOSED_EARLIER else math.inf
    for index in range(route.cursor, route.last):
        leg = walk.waypoints[index]
        if leg.is_link:
            behind = leg.at  # only the landing spot matters
        if length(offset_from_segment(change.at, behind, leg.at)) <= change.reach + radius:
            if change.kind in (CLOSED, CLOSED_EARLIER, UNLINKED):
                # A jostled agent brushes walls on its present leg without being any worse off.
                width = max(_SLIM * radius, POINT_RADIUS) if index == route.cursor else radius
                if _is_blocked(ground, change, behind, leg, width, math.inf):
                    if _is_blocked(ground, change, behind, leg, width, stretch):
                        drop_route(move)
                    request_route(move, walk.tick)
                    return
            elif change.kind == REPRICED:
                request_route(move, walk.tick)
            elif leg.shoves or penalties_along(ground, behind, leg.at, _SLIM * radius)[0] > 0.0:
                route.needs_recheck = True
        behind, stretch = leg.at, stretch - length(leg.at - behind)


@inline
def _is_blocked(
    ground: OwnGround, change: Record, start: complex, leg: Record, radius: float, reach: float
) -> bool:
    """Whether a leg cannot be taken, for the first `reach` metres of it."""
    if change.kind == UNLINKED or reach <= 0.0:
        return bool(leg.is_link and reach > 0.0)
    end = leg.at if length(leg.at - start) <= reach else start + capped(leg.at - start, reach)
    is_buried = leg.is_link and not is_on_ground(ground.walls, leg.at)
    return is_buried or not line_is_clear(ground.walls, start, end, radius)
