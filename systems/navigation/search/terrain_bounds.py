"""Lower bounds on what a route over terrain costs, which spare a search or keep it small.

The plain bound is the distance at the cost of the cheapest ground anywhere. By that, a metre's
chase in a river might be bettered by any way at all.
"""

import math

from footfall.components.records import NOBODY, Array
from footfall.systems.jit.compiled import by_type, inline, kernel
from footfall.systems.navigation.graphs.model import NO_LIMIT, GridGraph, Ground, Network
from footfall.systems.navigation.graphs.network import visibility_graph
from footfall.systems.navigation.search.workspace import Search
from footfall.systems.spatial.terrain import cost_at, price
from footfall.systems.spatial.thresholds import are_parted
from footfall.systems.spatial.vectors import length, square
from footfall.systems.spatial.walls import room_round, sweep_is_clear

_FIRST_LOOK, _FURTHEST_LOOK = 1.0, 16.0  # m, for the nearest border
_SCANS_PER_WORK_UNIT = 16


@kernel
def least_by_ends(ground: Ground, start: complex, end: complex, is_only_goal: bool) -> float:
    """The least that any way can cost, given the ground that it has to leave and to end on."""
    left = length(end - start)
    least = left * ground.cheapest
    for point, counts in ((start, True), (end, is_only_goal)):
        extra = cost_at(ground.terrain, point) - ground.cheapest
        if counts and extra > 0.0 and left > 0.0:
            stretch = _distance_to_border(ground, point, min(left, _FURTHEST_LOOK))
            least, left = least + extra * stretch, left - stretch
    return float(least)


@inline
def _distance_to_border(ground: Ground, point: complex, most: float) -> float:
    reach = min(_FIRST_LOOK, most)
    while True:
        distance = room_round(ground.terrain, point, reach)
        if distance < reach or reach == most:
            return distance
        reach = min(2.0 * reach, most)


@inline
def least_by_landmarks(search: Search, node: int) -> float:
    """The least that it costs from a node to the goal, as their costs to a landmark differ."""
    most, costs = 0.0, search.landmarks.costs
    for index in range(len(search.landmarks.points)):
        difference = abs(costs[node, index] - search.goal_to_landmarks[index])
        most = difference if most < difference < math.inf else most
    return most


@kernel
def place_goal_among_landmarks(ground: Ground, search: Search, nodes: Array, count: int) -> None:
    """Find the goal's cost to each landmark: straight, or by one of `count` nodes just found."""
    state, goal, best = search.state[0], search.goals[0].at, search.goal_to_landmarks
    points, costs = search.landmarks.points, search.landmarks.costs
    for index in range(len(points)):
        offset, best[index] = points[index] - goal, math.inf
        if square(offset) < search.sectors[_sector_of(offset, len(search.sectors))].extent:
            state.work += 2
            if sweep_is_clear(ground.walls, goal, points[index], state.radius):
                best[index] = price(ground.terrain, goal, points[index])
    for node in search.scan.found[:count]:
        leg = price(ground.terrain, goal, nodes[node].at)
        for index in range(len(points)):
            best[index] = min(best[index], leg + costs[node, index])


@kernel
def scan_to_nearest_hubs(network: Network, ground: Ground, search: Search, at: complex) -> int:
    """As `scan_nodes` once it is aimed, less those beyond the nearest hub in each direction.

    A route can go on from that hub in any direction, and is straightened afterwards.
    """
    scan, query, sectors, kept = search.scan, search.scan.query[0], search.sectors, 0
    query.skips_sweeps, query.scanned = True, 0
    found = scan.found[: visibility_graph.scan_nodes(network, ground.walls, scan)]
    query.skips_sweeps = False
    query.work += query.scanned // _SCANS_PER_WORK_UNIT
    for sector in sectors:
        sector.hub, sector.extent = NOBODY, math.inf
    for node in found:
        offset = network.nodes[node].at - at
        sector = sectors[_sector_of(offset, len(sectors))]
        if network.nodes[node].spread == 1.0 and square(offset) < sector.extent:
            sector.hub, sector.extent = node, square(offset)
    for sector in sectors:
        if sector.hub != NOBODY:
            there, query.work = network.nodes[sector.hub].at, query.work + 1
            is_clear = sweep_is_clear(ground.walls, at, there, query.radius)
            if not is_clear or are_parted(ground.thresholds, at, there):
                sector.hub, sector.extent = NOBODY, math.inf
    for node in found:
        there = network.nodes[node].at
        sector = sectors[_sector_of(there - at, len(sectors))]
        is_kept = node == sector.hub
        if square(there - at) < sector.extent:
            is_kept, query.work = (
                sweep_is_clear(ground.walls, at, there, query.radius),
                query.work + 1,
            )
        found[kept] = node
        kept += is_kept
    return kept


@inline
def _sector_of(offset: complex, count: int) -> int:
    """Which of `count` sectors, of roughly equal angles, an offset lies in."""
    across = offset.real / max(abs(offset.real) + abs(offset.imag), 1e-300)
    turn = 1.0 - across if offset.imag >= 0.0 else 3.0 + across  # from 0 to 4
    return min(int(turn * 0.25 * count), count - 1)


def _sight_goal(network: Network, ground: Ground, search: Search) -> None:
    state, goal, query = search.state[0], search.goals[0].at, search.scan.query[0]
    visibility_graph.aim_scan(search.scan, goal, state.radius, True, NO_LIMIT)
    count = scan_to_nearest_hubs(network, ground, search, goal)
    place_goal_among_landmarks(ground, search, network.nodes, count)
    state.work, query.work, state.uses_landmarks = state.work + query.work, 0, True


# Has the search that is about to begin use its landmarks. A grid has its own.
use_landmarks = by_type({Network: _sight_goal, GridGraph: lambda grid, ground, search: None})
