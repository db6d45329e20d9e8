"""The one A* (Hart, Nilsson and Raphael, 1968). It serves every graph kind, and can pause.

All that it asks of a graph comes first, answered once for networks and once for grids. Walls and
doors are in the graph's edges. Terrain, links, one-way doors, jams and obstacles are rules
applied here.
"""

import math
from typing import NamedTuple

from footfall.components.records import NOBODY, Record
from footfall.systems.jit.compiled import by_type, inline, kernel
from footfall.systems.navigation.graphs import grid_search
from footfall.systems.navigation.graphs.model import (
    NO_LIMIT,
    Graph,
    GridGraph,
    Ground,
    Network,
    is_shut,
)
from footfall.systems.navigation.graphs.network import visibility_graph
from footfall.systems.navigation.search import parked_bodies, terrain_bounds, workspace
from footfall.systems.navigation.search.open_list import TIE_BREAK, improves, pop_best, push
from footfall.systems.navigation.search.workspace import GOAL, START, Search, SearchPhase
from footfall.systems.spatial.jam_map import delay_along
from footfall.systems.spatial.obstacles import penalties_along
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.thresholds import are_parted, is_wrong_way
from footfall.systems.spatial.vectors import dot, length
from footfall.systems.spatial.walls import sweep_is_clear

_DIAGONAL_EXTRA = math.sqrt(2.0) - 1.0
_EDGES_PER_WORK_UNIT = 32
_SMALL_HUDDLE = 12  # bodies; the ways round those of a larger one are too many to try
_TOUCHING = 0.05  # m
_U_TURN_COST = 1e4  # m: a last resort

# Where one of the graph's own nodes is.
position = by_type({Network: lambda it, n: it.nodes[n].at, GridGraph: grid_search.cell_centre})


@inline
def area_of(graph: Graph, node: int) -> int:
    """The connected area that a node is in, as the doors stand."""
    return int(graph.area[graph.patch[node]])


def _line_bound(network: Network, ground: Ground, node: int, at: complex, goal: Record) -> float:
    return length(goal.anchor - at) * ground.cheapest


@inline
def octile_length(offset: complex) -> float:
    """The length of the way along a grid's sides and diagonals."""
    east, north = abs(offset.real), abs(offset.imag)
    return max(east, north) + _DIAGONAL_EXTRA * min(east, north)


def _grid_bound(grid: GridGraph, ground: Ground, cell: int, at: complex, goal: Record) -> float:
    least = octile_length(goal.anchor - at) * ground.cheapest
    if len(grid.landmarks) and goal.node != NOBODY and cell < grid.size:
        return max(least, grid_search.landmark_bound(grid.landmarks, cell, goal.node))
    return least


# The least that a route over the graph's edges can cost, from a node to one goal.
least_cost = by_type({Network: _line_bound, GridGraph: _grid_bound})


def _nodes_in_view(
    graph: Network, ground: Ground, search: Search, at: complex, leaves: bool
) -> int:
    radius = search.state[0].radius
    if graph.is_complete and not leaves:
        # The nodes in view share an area, so one names it; but a body slimmer than the graph's
        # can also step into pockets of other areas.
        visibility_graph.aim_scan(search.scan, at, max(radius, graph.clearance), False, 1)
        count = visibility_graph.scan_nodes(graph, ground.walls, search.scan)
        # One beyond a one-way door is in another area, and there may be several of those.
        first = graph.nodes[search.scan.found[0]].at if count else at
        if (count or radius >= graph.clearance) and not are_parted(ground.thresholds, at, first):
            return count
    visibility_graph.aim_scan(search.scan, at, radius, leaves, NO_LIMIT)
    if leaves:
        query = search.scan.query[0]
        query.far_end, query.longest = search.goals[0].at, search.state[0].longest
        if len(search.landmarks.points) and not query.skips_sweeps:
            return terrain_bounds.scan_to_nearest_hubs(graph, ground, search, at)
    return visibility_graph.scan_nodes(graph, ground.walls, search.scan)


def _nearest_cell(
    grid: GridGraph, ground: Ground, search: Search, at: complex, leaves: bool
) -> int:
    cell = search.scan.found[0] = grid_search.nearest_cell(grid, ground, at, search.state[0].radius)
    return int(cell != NOBODY)


# Fills `search.scan.found` with nodes that a point can step to, and returns their number:
# those to set out by if it `leaves`, and otherwise enough to tell which areas it belongs to.
entry_nodes = by_type({Network: _nodes_in_view, GridGraph: _nearest_cell})


def _edges_from(network: Network, ground: Ground, search: Search, node: int) -> int:
    first = network.first_edge[node]
    count = network.first_edge[node + 1] - first
    for index in range(count):
        edge, step = network.edges[first + index], search.steps[index]
        step.to, step.cost = edge.to, math.inf if is_shut(network, edge.gate) else edge.cost
    return int(count)


def _cannot_jump(grid: GridGraph, ground: Ground) -> bool:
    return len(grid.jumps) == 0 or len(ground.obstacles.table) > 0 or len(ground.jams.delays) > 0


# Whether a search has to step from each cell to the next.
goes_by_cells = by_type({Network: lambda network, ground: False, GridGraph: _cannot_jump})


def _moves_from(grid: GridGraph, ground: Ground, search: Search, cell: int) -> int:
    if not goes_by_cells(grid, ground):
        goals = search.goals[: search.state[0].goal_count]
        return grid_search.jump_steps(grid, cell, search.visits[cell].parent, goals, search.steps)
    return grid_search.single_steps(grid, cell, search.steps)


# Fills `search.steps` with the edges that lead on from a node, and returns their number.
steps_from = by_type({Network: _edges_from, GridGraph: _moves_from})


def _is_taut_to(network: Network, node: int, goal: Record, radius: float) -> bool:
    spare = network.clearance - radius
    return visibility_graph.is_nearly_taut(network.nodes[node], goal.at, radius, spare)


def _is_goal_cell(grid: GridGraph, cell: int, goal: Record, radius: float) -> bool:
    return bool(cell == goal.node)


# Whether a route might leave the graph at this node for the goal.
may_finish_at = by_type({Network: _is_taut_to, GridGraph: _is_goal_cell})


class _Leg(NamedTuple):
    """A way from `parent`, which is `here`, to `node`, which is `there`."""

    parent: int
    here: complex
    node: int
    there: complex


@kernel
def begin_search(graph: Graph, ground: Ground, search: Search) -> None:
    """Start a search from `state.start` to the nearest of `search.goals`."""
    state = search.state[0]
    state.stamp += 1
    state.phase, state.heap_size = SearchPhase.SEARCHING, 0
    if len(ground.obstacles.table):
        parked_bodies.mark_huddle(ground, search)
    push(search, graph.size + START, 0.0, 0.0)
    search.visits[graph.size + START].parent = search.visits[graph.size + START].link = NOBODY


@kernel
def advance_search(
    graph: Graph, ground: Ground, search: Search, request: Record, budget: int
) -> None:
    """Expand nodes until the phase is FOUND, or IDLE for no route, or the work reaches `budget`."""
    state = search.state[0]
    while state.work < budget:
        if state.heap_size == 0 or search.heap[0].priority > request.cost_limit:
            state.phase = SearchPhase.IDLE
            return
        node = pop_best(search)
        if node == graph.size + GOAL:
            state.phase = SearchPhase.FOUND
            return
        request.expanded += 1
        state.work += 1
        expand(graph, ground, search, node)


@inline
def position_of(graph: Graph, search: Search, node: int) -> complex:
    """Where a node is, be it the graph's own, the start, the goal or an obstacle's corner."""
    extra = node - graph.size
    if extra < 0:
        at: complex = position(graph, node)
    elif extra >= workspace.FIRST_DETOUR:
        at = search.detours[extra].at
    else:
        at = search.state[0].start if extra == START else search.state[0].end
    return at


@inline
def expand(graph: Graph, ground: Ground, search: Search, node: int) -> None:
    """Open all that a node leads to: its neighbours, goals, links and ways round obstacles."""
    state, visits = search.state[0], search.visits
    here, spent = position_of(graph, search, node), visits[node].cost
    if node == graph.size + START and len(ground.obstacles.table):
        _try_ways_out(graph, ground, search, here)
    state.mark += 1
    state.met_count = 0
    if node < graph.size:
        count = steps_from(graph, ground, search, node)
    else:
        count = _entry_steps(graph, ground, search, node, here)
    state.work += count // _EDGES_PER_WORK_UNIT
    for step in search.steps[:count]:
        if improves(search, step.to, spent + step.cost):
            there = position(graph, step.to)
            _relax(graph, ground, search, _Leg(node, here, step.to, there), step.cost)
    try_goals(graph, ground, search, node, here)
    if len(ground.links):
        _try_links(graph, ground, search, node, here)
    if state.met_count and graph.cell_size == 0.0:
        _try_detours(graph, ground, search, node, here)


@kernel
def _relax(graph: Graph, ground: Ground, search: Search, leg: _Leg, cost: float) -> bool:
    """Open a node by a leg on foot, if that is still the best way after jams and obstacles."""
    state = search.state[0]
    if len(ground.thresholds) and is_wrong_way(ground.thresholds, leg.here, leg.there):
        return False
    cost += search.visits[leg.parent].cost
    if len(ground.jams.delays):
        cost, state.work = cost + delay_along(ground.jams, leg.here, leg.there), state.work + 1
        cost += _U_TURN_COST if _turns_back(graph, search, leg) else 0.0
        if not improves(search, leg.node, cost):
            return False
    if len(ground.obstacles.table):
        penalties, obstacle = penalties_along(ground, leg.here, leg.there, state.radius)
        if obstacle != NOBODY:
            cost += _toll(ground, search, obstacle, penalties)
            if not improves(search, leg.node, cost):
                return False
    _open(graph, ground, search, leg, NOBODY, cost)
    return True


@inline
def _toll(ground: Ground, search: Search, first: int, penalties: float) -> float:
    """What a leg's penalties cost. Its `first` obstacle is noted, if it is worth going round."""
    state = search.state[0]
    is_in_huddle = search.huddle_stamps[first] == state.stamp
    if not is_in_huddle or state.huddle_size <= _SMALL_HUDDLE:
        _note_obstacle(search, first)
    if is_in_huddle:
        return parked_bodies.toll_in_huddle(ground.obstacles.table[first], penalties)
    return float(penalties * state.obstacle_cost)


@kernel
def _turns_back(graph: Graph, search: Search, leg: _Leg) -> bool:
    """Whether a route goes out to a corner only to come back, and so get round a queue's side."""
    visit = search.visits[leg.parent]
    if not graph.is_complete or visit.parent == NOBODY or visit.link != NOBODY:
        return False
    return dot(leg.here - position_of(graph, search, visit.parent), leg.there - leg.here) < 0.0


@inline
def _open(graph: Graph, ground: Ground, search: Search, leg: _Leg, link: int, cost: float) -> None:
    """Put a leg's node on the open list, at this cost from the start."""
    node = leg.node
    search.visits[node].parent, search.visits[node].link = leg.parent, link
    ahead = 0.0 if node == graph.size + GOAL else _heuristic(graph, ground, search, node, leg.there)
    push(search, node, cost, cost + ahead * search.state[0].weight * TIE_BREAK)


@inline
def _heuristic(graph: Graph, ground: Ground, search: Search, node: int, point: complex) -> float:
    """The least that it can cost from `node`, at `point`, to a goal; 0 if there is none."""
    least = math.inf if search.state[0].goal_count else 0.0
    for index in range(search.state[0].goal_count):
        least = min(least, least_cost(graph, ground, node, point, search.goals[index]))
    if search.state[0].uses_landmarks and node < graph.size:
        least = max(least, terrain_bounds.least_by_landmarks(search, node))
    return min(least, cost_by_link(ground, search, point)) if len(ground.links) else least


@kernel
def cost_by_link(ground: Ground, search: Search, point: complex) -> float:
    """The least that a route from `point` can cost if it takes any link."""
    distance = math.inf
    for link in ground.links:
        if link.cost < math.inf:
            distance = min(distance, length(link.start - point))
    return float(distance * ground.cheapest + search.state[0].after_link)


@kernel
def _entry_steps(graph: Graph, ground: Ground, search: Search, node: int, here: complex) -> int:
    """Fill `search.steps` with the ways onto the graph from a point off it. Returns the count."""
    count: int = entry_nodes(graph, ground, search, here, True)
    for index in range(count):
        step = search.steps[index]
        step.to = search.scan.found[index]
        step.cost = price(ground.terrain, here, position(graph, step.to))
    if node - graph.size >= workspace.FIRST_DETOUR:
        _note_obstacle(search, search.detour_owners[node - graph.size])
    search.state[0].work += search.scan.query[0].work
    search.scan.query[0].work = 0
    return count


@kernel
def try_goals(graph: Graph, ground: Ground, search: Search, node: int, here: complex) -> None:
    """Open the goal by a straight leg from `node`, for each goal that it may finish at."""
    state = search.state[0]
    for goal in search.goals[: state.goal_count]:
        if node < graph.size:
            may_finish = may_finish_at(graph, node, goal, state.radius)
        else:
            may_finish = node != graph.size + START or state.may_go_direct
        leg = _Leg(node, here, graph.size + GOAL, goal.at)
        if may_finish and _try_line(graph, ground, search, leg):
            state.end = goal.at


@kernel
def _try_line(graph: Graph, ground: Ground, search: Search, leg: _Leg) -> bool:
    """Open a point outside the graph by a straight leg, if that is clear and the best way."""
    state, spent = search.state[0], search.visits[leg.parent].cost
    if not improves(search, leg.node, spent + length(leg.there - leg.here) * ground.cheapest):
        return False
    state.work += 1
    if not sweep_is_clear(ground.walls, leg.here, leg.there, state.radius):
        return False
    cost = price(ground.terrain, leg.here, leg.there)
    return improves(search, leg.node, spent + cost) and _relax(graph, ground, search, leg, cost)


@kernel
def _try_links(graph: Graph, ground: Ground, search: Search, node: int, here: complex) -> None:
    """Open the far end of each link that starts at `node`."""
    for index in range(len(ground.links)):
        landing = graph.link_nodes[index, 1]
        if graph.link_nodes[index, 0] == node and landing != NOBODY:
            link, there = ground.links[index], position(graph, landing)
            cost = search.visits[node].cost + link.cost
            cost += price(ground.terrain, here, link.start) + price(ground.terrain, link.end, there)
            if improves(search, landing, cost):
                _open(graph, ground, search, _Leg(node, here, landing, there), index, cost)


@kernel
def _note_obstacle(search: Search, obstacle: int) -> None:
    """Add an obstacle to `search.met`, once for each expansion."""
    state = search.state[0]
    if search.obstacle_marks[obstacle] != state.mark:
        search.obstacle_marks[obstacle] = state.mark
        search.met[state.met_count] = obstacle
        state.met_count += 1


@kernel
def try_ways_round(graph: Graph, ground: Ground, search: Search, node: int, obstacle: int) -> None:
    """Head from a node for the corners of one obstacle. A grid needs no such nodes."""
    state = search.state[0]
    if graph.cell_size == 0.0:
        state.mark, state.met_count = state.mark + 1, 0
        _note_obstacle(search, obstacle)
        _try_detours(graph, ground, search, node, position_of(graph, search, node))


@kernel
def _try_detours(graph: Graph, ground: Ground, search: Search, node: int, here: complex) -> None:
    """Head for the corners of the obstacles in the way, and of any in the way of those.

    Their nodes exist only in this search, so a moving crate never changes the graph.
    """
    state, obstacles, done = search.state[0], ground.obstacles, 0
    while done < state.met_count:
        owner, obstacle = search.met[done], obstacles.table[search.met[done]]
        for corner in range(obstacle.first, obstacle.last):
            first = workspace.FIRST_DETOUR + visibility_graph.MAX_NODES_PER_CORNER * corner
            edge = obstacles.edges[corner]
            count = visibility_graph.place_nodes(edge, state.radius, search.detours, first)
            for extra in range(first, first + count):
                detour = search.detours[extra]
                detour.at += obstacle.at
                search.detour_owners[extra] = owner
                leg = _Leg(node, here, graph.size + extra, detour.at)
                if visibility_graph.is_taut(detour, here, state.radius):
                    _try_line(graph, ground, search, leg)
        state.work += 1
        done += 1


@kernel
def _try_ways_out(graph: Graph, ground: Ground, search: Search, start: complex) -> None:
    """Head along the tangents of the parked bodies that the start is up against."""
    state = search.state[0]
    state.mark += 1
    gap = state.radius + max(graph.cell_size, _TOUCHING)
    state.met_count = parked_bodies.list_parked_near(ground, search, start, gap, 0)
    for owner in search.met[: state.met_count]:
        body = ground.obstacles.table[owner]
        for way in range(parked_bodies.WAYS_OUT):
            # A disc's corners are blunt, so the last of each one's nodes is spare.
            nodes = visibility_graph.MAX_NODES_PER_CORNER * (body.first + way + 1)
            extra, there = (
                workspace.FIRST_DETOUR + nodes - 1,
                parked_bodies.way_out(body, start, way),
            )
            search.detours[extra].at, search.detour_owners[extra] = there, owner
            _try_line(
                graph, ground, search, _Leg(graph.size + START, start, graph.size + extra, there)
            )
