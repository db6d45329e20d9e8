"""Runs the A* with a whole tree of candidates for its goals.

The tree gives each node its heuristic, when it first comes up, and the few candidates that are
worth a straight leg from it. The A* itself is given no goal.
"""

import math

from footfall.components.records import NOBODY, Array, Ints
from footfall.components.travel import Waypoints
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.nearest.choosing import (
    Choice,
    WalkQuery,
    Wanted,
    choose,
    penalties_on_last_leg,
)
from footfall.systems.navigation.nearest.spots import set_radius
from footfall.systems.navigation.search import astar, goals, open_list, routes
from footfall.systems.navigation.search.workspace import GOAL, START, Search, SearchPhase
from footfall.systems.spatial.nearest.by_line import is_blind, write_answer
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.walls import NOWHERE, step_out

_TIE = 1e-9  # m between two costs that count as equal
_MOST_PRICED = 4  # of the nearest in view from a node, whatever is on the way to them
_LAST_CELLS = 6.0  # that the last leg may span, where a search goes cell by cell
_MOST_SAVING = 1.5  # times its straightened cost that a route may cost on a coarse graph


@entry
def find_by_walk(
    graph: Graph, ground: Ground, search: Search, walk: WalkQuery, indexes: Ints, route: Waypoints
) -> int:
    """Answer for these of `query.rows`. Returns how many: fewer, if `route` is too short."""
    query, scratch = walk.query, walk.scratch
    asker, scratch.walls.size[0], scratch.sight.size[0] = scratch.asker[0], 0, 0
    for done in range(len(indexes)):
        row, cost = query.rows[indexes[done]], math.inf
        asker.slot = NOBODY
        if _begin(graph, ground, search, walk, row):
            _search(graph, ground, search, walk)
        if asker.slot != NOBODY:
            count = _trace(graph, ground, search, walk, route)
            if count == routes.NO_ROOM:
                return done
            cost = max(asker.cost - _saving(ground, search, route[:count]), 0.0)
        write_answer(query, indexes[done], walk.spots.tree.items[max(asker.slot, 0)], cost)
    return len(indexes)


@kernel
def _begin(graph: Graph, ground: Ground, search: Search, walk: WalkQuery, row: int) -> bool:
    """Set up the search for an agent. False if it can find nothing."""
    state, query, asker = search.state[0], walk.query, walk.scratch.asker[0]
    asker.at, asker.entity = query.bodies.at[row], query.bodies.entities[row]
    state.radius = max(query.bodies.body[row].radius, POINT_RADIUS)
    state.start = step_out(ground.walls, asker.at, state.radius, search.limits)
    if state.start == NOWHERE or (query.by_sight and is_blind(query, row)):
        return False
    set_radius(walk.spots, state.radius)
    state.goal_count, state.ignores_direction = 0, False
    goals.mark_reachable_areas(graph, ground, search)
    asker.area_mark, asker.goes_by_cells = state.mark, astar.goes_by_cells(graph, ground)
    asker.cost, asker.stamp = query.within, asker.stamp + 1
    if not graph.is_complete:
        asker.cost = query.within * _MOST_SAVING + _LAST_CELLS * graph.cell_size
    state.after_link = math.inf
    for index in range(len(ground.links)):
        link, landing = ground.links[index], graph.link_nodes[index, 1]
        if link.cost < state.after_link and landing != NOBODY:
            onward = _least_cost(graph, ground, search, walk, landing, link.end)
            state.after_link = min(state.after_link, link.cost + onward)
    astar.begin_search(graph, ground, search)
    return True


@kernel
def _search(graph: Graph, ground: Ground, search: Search, walk: WalkQuery) -> None:
    """Expand nodes until none could lead to a nearer candidate than the asker's best."""
    state, asker = search.state[0], walk.scratch.asker[0]
    while state.heap_size and search.heap[0].priority <= asker.cost + _TIE:
        priority = search.heap[0].priority
        if priority == math.inf:
            break
        node = open_list.pop_best(search)
        spent, here = search.visits[node].cost, astar.position_of(graph, search, node)
        if priority == spent:  # it has had no heuristic yet
            ahead = _heuristic(graph, ground, search, walk, node, here)
            if spent + ahead > spent:
                open_list.reopen(search, node, ahead)
                continue
        _try_last_legs(graph, ground, search, walk, node, here)
        if asker.slot == NOBODY or asker.cost > priority + _TIE:
            astar.expand(graph, ground, search, node)
    state.phase = SearchPhase.IDLE


@inline
def _heuristic(
    graph: Graph, ground: Ground, search: Search, walk: WalkQuery, node: int, here: complex
) -> float:
    """The least that it can cost from a node to any candidate."""
    estimate, stamp = walk.scratch.estimates[node], walk.scratch.asker[0].stamp
    if estimate.stamp != stamp:
        by_link = astar.cost_by_link(ground, search, here)
        on_foot = _least_cost(graph, ground, search, walk, node, here)
        estimate.ahead, estimate.stamp = min(by_link, on_foot), stamp
    return float(estimate.ahead)


@kernel
def _least_cost(
    graph: Graph, ground: Ground, search: Search, walk: WalkQuery, node: int, at: complex
) -> float:
    """The least that a walk from a node to any candidate can cost; infinite if too much."""
    wanted = Wanted(Choice.ANY.value, node, at, walk.scratch.asker[0].cost + _TIE, -1.0, 0)
    slot, score = choose(graph, ground, search, walk, wanted)
    return math.inf if slot == NOBODY else score


@kernel
def _try_last_legs(
    graph: Graph, ground: Ground, search: Search, walk: WalkQuery, node: int, here: complex
) -> None:
    """Try the nearest few in view. If all cost more than they might, try the best plain leg too.

    One beyond a terrain border is left to the nodes along that, or thousands might be priced.
    """
    asker, spent, reach = walk.scratch.asker[0], search.visits[node].cost, math.inf
    if asker.goes_by_cells and node != graph.size + START:
        past_a_body = ground.obstacles.reach + search.state[0].radius
        reach = (_LAST_CELLS * graph.cell_size + past_a_body) * ground.cheapest
    score, entity = -1.0, 0
    for tried in range(_MOST_PRICED + (graph.cell_size == 0.0)):
        most = min(asker.cost - spent + _TIE, reach)
        wanted = Wanted(Choice.IN_VIEW.value, node, here, most, score, entity)
        if tried == _MOST_PRICED:
            wanted = Wanted(Choice.PLAIN.value, node, here, most, -1.0, 0)
        slot, score = choose(graph, ground, search, walk, wanted)
        if slot == NOBODY or _try_leg(graph, ground, search, walk, wanted, slot) <= score + _TIE:
            return
        entity = walk.spots.tree.items[slot].entity


@inline
def _try_leg(
    graph: Graph, ground: Ground, search: Search, walk: WalkQuery, leg: Wanted, slot: int
) -> float:
    """Take a straight leg to an item as the best way, if it is. Returns the cost of the leg."""
    state, asker, items = search.state[0], walk.scratch.asker[0], walk.spots.tree.items
    spot = walk.spots.spots[items[slot].row].at
    penalties, obstacle = penalties_on_last_leg(ground, search, leg.here, spot)
    cost = price(ground.terrain, leg.here, spot) + penalties * state.obstacle_cost
    total = search.visits[leg.node].cost + cost
    wins_a_tie = asker.slot == NOBODY or items[slot].entity < items[asker.slot].entity
    if total < asker.cost - _TIE or (total <= asker.cost + _TIE and wins_a_tie):
        asker.cost, asker.last_node, asker.slot, state.end = total, leg.node, slot, spot
    if penalties > 0.0:
        astar.try_ways_round(graph, ground, search, leg.node, obstacle)
    return float(cost)


@inline
def _trace(graph: Graph, ground: Ground, search: Search, walk: WalkQuery, route: Array) -> int:
    visit = search.visits[graph.size + GOAL]
    visit.parent, visit.link = walk.scratch.asker[0].last_node, NOBODY
    return routes.trace_back(graph, ground, search, False, route)


@kernel
def _saving(ground: Ground, search: Search, route: Array) -> float:
    """What straightening takes off the cost of a route."""
    if len(route) < 3:
        return 0.0
    routes.price_legs(ground, search, route)
    saving = 0.0
    for leg in route:
        saving += leg.cost
    for leg in route[: routes.straighten(ground, search, route)]:
        saving -= leg.cost
    return saving
