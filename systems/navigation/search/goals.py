"""Settles where a search should end, using area IDs to rule out goals at once."""

import math

from footfall.components.records import NOBODY, Array, Record
from footfall.components.travel import Reason
from footfall.systems.jit.compiled import kernel
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.search import graph_ops
from footfall.systems.navigation.search.workspace import Search
from footfall.systems.spatial.frames import rows_along
from footfall.systems.spatial.halfplanes import nearest_allowed
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.vectors import TOLERANCE, dot, length, unit
from footfall.systems.spatial.walls import NOWHERE, line_is_clear, step_out, wall_limits

_FIRST_WINDOW = 2.0  # m round an unreachable goal in which to begin looking for a stand-in
_TRIES_ALONG_A_WALL = 32
_SLIDES = 3


@kernel
def choose_goals(
    graph: Graph, ground: Ground, search: Search, request: Record, others: Array
) -> None:
    """Fill `search.goals` with the request's reachable goals. If there are none, say why."""
    state = search.state[0]
    state.goal_count = 0
    on_graph = _mark_reachable_areas(graph, ground, search)
    request.reason = Reason.GOAL_IN_WALL
    for index in range(request.first_other - 1, request.last_other):
        wish = request.goal if index < request.first_other else others[index]
        # A goal too near a wall to stand on is reached by standing as near as the body can.
        goal = step_out(ground.walls, wish, state.radius, search.limits)
        if goal != NOWHERE and not _add_goal(graph, ground, search, goal):
            is_known = on_graph or graph_ops.is_complete(graph)
            request.reason = Reason.OTHER_AREA if is_known else Reason.OFF_GRAPH


@kernel
def _mark_reachable_areas(graph: Graph, ground: Ground, search: Search) -> bool:
    """Mark the start's areas, and those that links lead to. False if it has no node in reach."""
    state, marks = search.state[0], search.area_marks
    state.mark += 1
    count = graph_ops.doorsteps(graph, ground, search, state.start, False)
    for index in range(count):
        marks[graph_ops.area_of(graph, search.lookout.found[index])] = state.mark
    spreading = True
    while spreading:
        spreading = False
        for link in range(len(ground.links)):
            start, end = graph.link_nodes[link, 0], graph.link_nodes[link, 1]
            if min(start, end) != NOBODY and marks[graph_ops.area_of(graph, start)] == state.mark:
                spreading |= marks[graph_ops.area_of(graph, end)] != state.mark
                marks[graph_ops.area_of(graph, end)] = state.mark
    return bool(count > 0)


@kernel
def _add_goal(graph: Graph, ground: Ground, search: Search, point: complex) -> bool:
    """Add `point` to the goals if it is in a marked area, or in plain view of the start."""
    state, node = search.state[0], NOBODY
    for index in range(graph_ops.doorsteps(graph, ground, search, point, False)):
        if search.area_marks[graph_ops.area_of(graph, search.lookout.found[index])] == state.mark:
            node = search.lookout.found[index]
    if node == NOBODY:
        if not line_is_clear(ground.walls, state.start, point, state.radius):
            return False
        state.may_go_direct = True
    goal = search.goals[state.goal_count]
    goal.at, goal.anchor, goal.node = point, point, node
    if node != NOBODY and graph_ops.cell_size(graph) > 0.0:
        goal.anchor = graph_ops.position(graph, node)
    state.goal_count += 1
    return True


@kernel
def choose_nearest_goal(graph: Graph, ground: Ground, search: Search, request: Record) -> None:
    """Make the reachable point nearest the goal the only goal, if it is within the slack.

    That point is against a wall, so this tries the walls in ever wider windows round the goal.
    """
    state, walls, wish = search.state[0], ground.walls, request.goal
    best, best_distance = state.start, length(state.start - wish)
    window = _FIRST_WINDOW
    while True:
        margin = min(window, best_distance, request.slack) + state.radius
        for row in range(*rows_along(walls.frame, wish, wish, margin)):
            for index in range(*entries_along(walls, row, wish, wish, margin)):
                if walls.entries[index].weight != 0.0:
                    best = _try_wall(graph, ground, search, walls.entries[index], wish, best)
        best_distance = length(best - wish)
        if min(best_distance, request.slack) <= window:
            break
        window *= 2.0
    state.goal_count = 0
    if best_distance <= request.slack:
        _add_goal(graph, ground, search, best)


@kernel
def _try_wall(
    graph: Graph, ground: Ground, search: Search, wall: Record, wish: complex, best: complex
) -> complex:
    """`best`, or a reachable spot against `wall` that is nearer to `wish`.

    It works both ways along the wall from the nearest point, which may be in a slit or beyond one.
    """
    state, along, extent = search.state[0], unit(wall.b - wall.a), length(wall.b - wall.a)
    nearest = min(max(dot(wish - wall.a, along), 0.0), extent)
    stride = max(state.radius, extent / _TRIES_ALONG_A_WALL)
    for way in (stride, -stride):
        offset = nearest
        while -stride < offset < extent + stride:
            spot = wall.a + along * complex(min(max(offset, 0.0), extent), state.radius + TOLERANCE)
            if length(spot - wish) >= length(best - wish) + stride + state.radius:
                break
            state.work += 1
            state.goal_count = 0
            spot = _nestle(ground, search, spot, wish, stride + state.radius)
            if spot != NOWHERE and length(spot - wish) >= length(best - wish):
                break
            if spot != NOWHERE and _add_goal(graph, ground, search, spot):
                best = spot
                break
            offset += way
    return best


@kernel
def _nestle(ground: Ground, search: Search, spot: complex, wish: complex, reach: float) -> complex:
    """Stand at `spot`, then slide as near to `wish` as the walls allow."""
    radius = search.state[0].radius
    spot = step_out(ground.walls, spot, radius, search.limits)
    for _ in range(_SLIDES if spot != NOWHERE else 0):
        count = wall_limits(ground.walls, spot, radius, reach, search.limits)
        slide, fits = nearest_allowed(search.limits, count, wish - spot, reach)
        spot += slide if fits else 0j
    return spot


@kernel
def bound_links(ground: Ground, search: Search) -> None:
    """Work out the least that a route can cost from the moment it enters a link."""
    state = search.state[0]
    state.after_link = math.inf
    for link in range(len(ground.links)):
        for index in range(state.goal_count):
            onward = length(search.goals[index].at - ground.links[link].end) * ground.cheapest
            state.after_link = min(state.after_link, ground.links[link].cost + onward)
