"""All that a search asks of a graph, answered once for networks and once for grids."""

import math

from footfall.components.records import NOBODY, Record
from footfall.systems.jit.compiled import by_type, inline
from footfall.systems.navigation.graphs.grid import grid_moves, landmarks
from footfall.systems.navigation.graphs.model import NO_LIMIT, Graph, GridGraph, Ground, Network
from footfall.systems.navigation.graphs.network.corners import is_nearly_taut
from footfall.systems.navigation.graphs.network.visible_nodes import aim_scan, scan_nodes
from footfall.systems.navigation.search.workspace import Search
from footfall.systems.spatial.vectors import length

_DIAGONAL_EXTRA = math.sqrt(2.0) - 1.0


def _node_position(network: Network, node: int) -> complex:
    at: complex = network.nodes[node].at
    return at


position = by_type({Network: _node_position, GridGraph: grid_moves.cell_centre})


@inline
def area_of(graph: Graph, node: int) -> int:
    """The connected area that a node is in, as the doors stand."""
    return int(graph.area[graph.patch[node]])


def _line_bound(network: Network, ground: Ground, node: int, at: complex, goal: Record) -> float:
    return length(goal.anchor - at) * ground.cheapest


def _grid_bound(grid: GridGraph, ground: Ground, cell: int, at: complex, goal: Record) -> float:
    east, north = abs(goal.anchor.real - at.real), abs(goal.anchor.imag - at.imag)
    least: float = (max(east, north) + _DIAGONAL_EXTRA * min(east, north)) * ground.cheapest
    if len(grid.landmarks) and goal.node != NOBODY:
        return max(least, landmarks.least_cost(grid.landmarks, cell, goal.node))
    return least


# The least that a route over the graph's edges can cost, from a node to one goal.
least_cost = by_type({Network: _line_bound, GridGraph: _grid_bound})


def _nodes_in_view(
    network: Network, ground: Ground, search: Search, at: complex, to_leave: bool
) -> int:
    radius = search.state[0].radius
    if network.is_complete and not to_leave:
        # The nodes in view share an area, so one names it; but a body slimmer than the graph's
        # can also step into pockets of other areas.
        aim_scan(search.scan, at, max(radius, network.clearance), False, 1)
        count = scan_nodes(network, ground.walls, search.scan)
        if count or radius >= network.clearance:
            return count
    aim_scan(search.scan, at, radius, to_leave, NO_LIMIT)
    return scan_nodes(network, ground.walls, search.scan)


def _nearest_cell(
    grid: GridGraph, ground: Ground, search: Search, at: complex, to_leave: bool
) -> int:
    cell = grid_moves.nearest_cell(grid, ground, at, search.state[0].radius)
    search.scan.found[0] = cell
    return int(cell != NOBODY)


# Fills `search.scan.found` with nodes that a point can step to, and returns their number:
# those to set out by if `to_leave`, and otherwise enough to tell which areas it belongs to.
entry_nodes = by_type({Network: _nodes_in_view, GridGraph: _nearest_cell})


def _edges_from(network: Network, ground: Ground, search: Search, node: int) -> int:
    first = network.first_edge[node]
    count = network.first_edge[node + 1] - first
    for index in range(count):
        edge, step = network.edges[first + index], search.steps[index]
        step.to, step.cost = edge.to, math.inf if network.shut[edge.gate] else edge.cost
    return int(count)


def _moves_from(grid: GridGraph, ground: Ground, search: Search, cell: int) -> int:
    if len(grid.jumps) and len(ground.obstacles.table) == 0 == len(ground.jams.delays):
        goals = search.goals[: search.state[0].goal_count]
        return grid_moves.jump_steps(grid, cell, search.visits[cell].parent, goals, search.steps)
    return grid_moves.single_steps(grid, cell, search.steps)


# Fills `search.steps` with the edges that lead on from a node, and returns their number.
steps_from = by_type({Network: _edges_from, GridGraph: _moves_from})


def _is_taut_to(network: Network, node: int, goal: Record, radius: float) -> bool:
    return is_nearly_taut(network.nodes[node], goal.at, radius, network.clearance - radius)


def _is_goal_cell(grid: GridGraph, cell: int, goal: Record, radius: float) -> bool:
    return bool(cell == goal.node)


# Whether a route might leave the graph at this node for the goal.
may_finish_at = by_type({Network: _is_taut_to, GridGraph: _is_goal_cell})
