"""Settles where a search should end, using area IDs to rule out goals at once."""

import math

from footfall.components.records import NOBODY, Array, Record
from footfall.components.travel import Reason
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.search import astar
from footfall.systems.navigation.search.workspace import Search
from footfall.systems.spatial import walls
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.halfplanes import nearest_allowed
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.thresholds import are_parted, is_wrong_way
from footfall.systems.spatial.vectors import POINT_RADIUS, TOLERANCE, dot, length, unit
from footfall.systems.spatial.walls import NOWHERE, line_is_clear, step_out, sweep_is_clear

_FIRST_WINDOW = 2.0  # m round an unreachable goal in which to begin looking for a stand-in
_TRIES_ALONG_A_WALL = 32
_SLIDES = 3
_VIEW_BONUS = 15.0  # m further off that a stand-in may be, to have the goal in view
_EYE_RADIUS = 1e-3  # m; a goal right on a wall's face is looked out from this far off it
_RAYS = 128
# If no goal can be reached, a second attempt tells whether a one-way door is the cause, and a third
# puts back the marks of the first.
_ATTEMPTS, _IN_ANY_DIRECTION = 3, 1
_NEXT_RAY = complex(0.9987954562051724, 0.049067674327418015)  # a turn by 1 / _RAYS of a circle


@kernel
def choose_goals(
    graph: Graph, ground: Ground, search: Search, request: Record, others: Array
) -> None:
    """Fill `search.goals` with the request's reachable goals. If there are none, say why."""
    state, is_wrong = search.state[0], False
    for attempt in range(_ATTEMPTS):
        state.ignores_direction = attempt == _IN_ANY_DIRECTION
        _list_goals(graph, ground, search, request, others)
        if state.ignores_direction:
            is_wrong = state.goal_count > 0
        elif state.goal_count or not len(ground.thresholds):
            return
    if is_wrong:
        request.reason = Reason.WRONG_WAY


@kernel
def _list_goals(
    graph: Graph, ground: Ground, search: Search, request: Record, others: Array
) -> None:
    """`choose_goals`, with or without regard to one-way doors. It leaves the areas marked."""
    state = search.state[0]
    state.goal_count = 0
    on_graph = mark_reachable_areas(graph, ground, search)
    request.reason = Reason.GOAL_IN_WALL
    others = others[request.first_other : request.last_other]
    _cache_goals(graph, ground, search, request.first_other, others)
    for index in range(-1, len(others)):
        if index < 0:
            # A goal too near a wall to stand on is reached by standing as near as the body can.
            goal, node = step_out(ground.walls, request.goal, state.radius, search.limits), NOBODY
        else:
            goal, node = search.known_goals[index].at, search.known_goals[index].node
        asked = request.goal if index < 0 else others[index]
        if len(others) and 0.0 < request.slack < length(goal - asked):
            continue  # a wall keeps the body out of range of this part of a shape
        if node != NOBODY and search.area_marks[astar.area_of(graph, node)] == state.mark:
            _note_goal(graph, search, goal, node)
        elif goal != NOWHERE and not _add_goal(graph, ground, search, goal):
            is_known = on_graph or graph.is_complete
            request.reason = Reason.OTHER_AREA if is_known else Reason.OFF_GRAPH


@inline
def _cache_goals(graph: Graph, ground: Ground, search: Search, first: int, points: Array) -> None:
    """Fill `search.known_goals` with a spot and a node for each of the other goals from `first`.

    A crowd that is sent to a shape asks about the same few hundred points again and again.
    """
    state = search.state[0]
    if len(points) and (state.known_first, state.known_radius) != (first, state.radius):
        state.known_first, state.known_radius = first, state.radius
        for index in range(len(points)):
            known = search.known_goals[index]
            known.at = at = step_out(ground.walls, points[index], state.radius, search.limits)
            count = 0 if at == NOWHERE else astar.entry_nodes(graph, ground, search, at, False)
            known.node = node = search.scan.found[0] if count else NOBODY
            if count and are_parted(ground.thresholds, at, astar.position(graph, node)):
                known.node = NOBODY


@inline
def _may_go(ground: Ground, search: Search, start: complex, end: complex) -> bool:
    return search.state[0].ignores_direction or not is_wrong_way(ground.thresholds, start, end)


@kernel
def mark_reachable_areas(graph: Graph, ground: Ground, search: Search) -> bool:
    """Mark the start's areas, and those that links and doors lead to. False if it has no node."""
    state, marks = search.state[0], search.area_marks
    state.mark += 1
    count = astar.entry_nodes(graph, ground, search, state.start, False)
    for node in search.scan.found[:count]:
        if _may_go(ground, search, state.start, astar.position(graph, node)):
            marks[astar.area_of(graph, node)] = state.mark
    spreading = True
    while spreading:
        spreading = False
        for passage in range(len(graph.passages)):
            before, beyond = graph.passages[passage, 0], graph.passages[passage, 1]
            is_before, is_beyond = marks[before] == state.mark, marks[beyond] == state.mark
            leads_on = is_before and graph.passages[passage, 2] != 0
            if is_before != is_beyond and (leads_on or state.ignores_direction):
                marks[before], marks[beyond], spreading = state.mark, state.mark, True
        for link in range(len(ground.links)):
            start, end = graph.link_nodes[link, 0], graph.link_nodes[link, 1]
            is_usable = min(start, end) != NOBODY and ground.links[link].cost < math.inf
            if is_usable and marks[astar.area_of(graph, start)] == state.mark:
                spreading |= marks[astar.area_of(graph, end)] != state.mark
                marks[astar.area_of(graph, end)] = state.mark
    return bool(count > 0)


@kernel
def _add_goal(graph: Graph, ground: Ground, search: Search, point: complex) -> bool:
    """Add `point` to the goals if it is in a marked area, or in plain view of the start."""
    state, node = search.state[0], NOBODY
    for found in search.scan.found[: astar.entry_nodes(graph, ground, search, point, False)]:
        is_marked = search.area_marks[astar.area_of(graph, found)] == state.mark
        if is_marked and _may_go(ground, search, astar.position(graph, found), point):
            node = found
    if node == NOBODY:
        if not _may_go(ground, search, state.start, point):
            return False
        if not line_is_clear(ground.walls, state.start, point, state.radius):
            return False
        state.may_go_direct = True
    _note_goal(graph, search, point, node)
    return True


@inline
def _note_goal(graph: Graph, search: Search, point: complex, node: int) -> None:
    state = search.state[0]
    goal = search.goals[state.goal_count]
    goal.at, goal.anchor, goal.node = point, point, node
    if node != NOBODY and graph.cell_size > 0.0:
        goal.anchor = astar.position(graph, node)
    state.goal_count += 1


@kernel
def choose_nearest_goal(
    graph: Graph, ground: Ground, search: Search, request: Record, others: Array
) -> None:
    """Make a reachable point near the goal the only goal; failing that, near one of the others."""
    _choose_goal_near(graph, ground, search, request, request.goal)
    for other in others[request.first_other : request.last_other]:
        if search.state[0].goal_count == 0 and request.slack < math.inf:
            _choose_goal_near(graph, ground, search, request, other)


@kernel
def _choose_goal_near(
    graph: Graph, ground: Ground, search: Search, request: Record, aim: complex
) -> None:
    """Make a reachable point near `aim` the only goal, if there is one within the slack.

    It is the nearest, unless that is behind a solid wall and another is parted from the goal only
    by see-through ones.
    """
    state = search.state[0]
    state.eye = NOWHERE
    best = _nearest_spot(graph, ground, search, aim, state.start, request.slack)
    is_near_enough = length(best - aim) <= request.slack
    if is_near_enough and ground.has_glass:
        best = _prefer_spot_in_view(graph, ground, search, request, aim, best)
    state.goal_count = 0
    if is_near_enough:
        _add_goal(graph, ground, search, best)


@kernel
def _prefer_spot_in_view(
    graph: Graph, ground: Ground, search: Search, request: Record, aim: complex, nearest: complex
) -> complex:
    """A reachable spot that has the goal in view, if one is near enough; or else `nearest`."""
    state = search.state[0]
    eye = state.eye = step_out(ground.opaque, aim, _EYE_RADIUS, search.limits)
    if eye == NOWHERE or _is_in_view(ground, eye, nearest):
        return nearest
    most = _depth_of_view(ground, eye, min(length(nearest - aim) + _VIEW_BONUS, request.slack))
    first = state.start if _is_in_view(ground, eye, state.start) else aim + most + state.radius
    spot = _nearest_spot(graph, ground, search, aim, first, most)
    is_through_a_slit = sweep_is_clear(ground.walls, spot, eye, POINT_RADIUS / 2)
    return nearest if is_through_a_slit or length(spot - aim) > most else spot


@kernel
def _is_in_view(ground: Ground, eye: complex, spot: complex) -> bool:
    return sweep_is_clear(ground.opaque, eye, spot, POINT_RADIUS / 2)


@kernel
def _depth_of_view(ground: Ground, eye: complex, most: float) -> float:
    """Roughly how far can be seen from `eye`, up to `most`, to bound a search in a shut room."""
    depth, direction = min(_FIRST_WINDOW, most), 1 + 0j
    for _ in range(_RAYS):
        while depth < most and _is_in_view(ground, eye, eye + direction * depth):
            depth = min(2.0 * depth, most)
        direction *= _NEXT_RAY
    return depth


@kernel
def _nearest_spot(
    graph: Graph, ground: Ground, search: Search, aim: complex, best: complex, most: float
) -> complex:
    """`best`, or a reachable spot nearer to `aim`, with `state.eye` in view if there is one.

    Such a spot is against a wall, so this tries the walls in ever wider windows, out to `most`.
    """
    edges, window = ground.walls, _FIRST_WINDOW
    while True:
        margin = min(window, length(best - aim), most) + search.state[0].radius
        for row in range(*rows_along(edges.frame, aim, aim, margin)):
            for index in range(*entries_along(edges, row, aim, aim, margin)):
                if edges.entries[index].weight != 0.0:
                    best = _try_wall(graph, ground, search, edges.entries[index], aim, best)
        if min(length(best - aim), most) <= window:
            return best
        window *= 2.0


@kernel
def _try_wall(
    graph: Graph, ground: Ground, search: Search, wall: Record, aim: complex, best: complex
) -> complex:
    """`best`, or a reachable spot against `wall` that is nearer to `aim`.

    It works both ways along the wall from the nearest point, which may be in a slit or beyond one.
    """
    state, along, extent = search.state[0], unit(wall.b - wall.a), length(wall.b - wall.a)
    nearest = min(max(dot(aim - wall.a, along), 0.0), extent)
    stride, eye = max(state.radius, extent / _TRIES_ALONG_A_WALL), state.eye
    for way in (stride, -stride):
        offset = nearest
        while -stride < offset < extent + stride:
            spot = wall.a + along * complex(min(max(offset, 0.0), extent), state.radius + TOLERANCE)
            if length(spot - aim) >= length(best - aim) + stride + state.radius:
                break
            state.work += 1
            state.goal_count = 0
            spot = _slide(ground, search, spot, aim, stride + state.radius)
            if spot != NOWHERE and length(spot - aim) >= length(best - aim):
                break
            will_do = spot != NOWHERE and (eye == NOWHERE or _is_in_view(ground, eye, spot))
            if will_do and _add_goal(graph, ground, search, spot):
                best = spot
                break
            offset += way
    return best


@kernel
def _slide(ground: Ground, search: Search, spot: complex, aim: complex, reach: float) -> complex:
    """Stand at `spot`, then slide as near to `aim` as the walls allow."""
    radius = search.state[0].radius
    spot = step_out(ground.walls, spot, radius, search.limits)
    for _ in range(_SLIDES if spot != NOWHERE else 0):
        count = walls.wall_limits(ground.walls, spot, radius, reach, search.limits)
        slide, fits = nearest_allowed(search.limits, count, aim - spot, reach)
        spot += slide if fits else 0j
    return spot


@kernel
def bound_links(ground: Ground, search: Search) -> None:
    """Set `state.after_link`: the least that a route can cost from the moment it enters a link."""
    state = search.state[0]
    state.after_link = math.inf
    for link in ground.links:
        for index in range(state.goal_count):
            onward = length(search.goals[index].at - link.end) * ground.cheapest
            state.after_link = min(state.after_link, link.cost + onward)
