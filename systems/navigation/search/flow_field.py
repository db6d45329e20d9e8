"""Guides: one search outward from a goal that many share, which then serves them all.

A guide knows walls, doors, terrain and links. A route that it gives is used only if it meets no
obstacle or jam, since then no other can be cheaper.
"""

import math
from typing import Annotated

import numpy as np

from footfall.components.records import NOBODY, Array, Points
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.model import Graph, Grid, Ground
from footfall.systems.navigation.graphs.sliced_task import Steps
from footfall.systems.navigation.search import astar, graph_ops, heap
from footfall.systems.navigation.search.workspace import (
    GOAL,
    SIGNPOST,
    START,
    Phase,
    Search,
    fitted,
    new_search,
)
from footfall.systems.spatial.jams import delay_along
from footfall.systems.spatial.obstacles import penalties_along
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.walls import NOWHERE, step_out, sweep_is_clear

_NODES_PER_STEP = 2048
_NODES_PER_WORK_UNIT = 3
_SIGNPOSTS_PER_WORK_UNIT = 8
_SCANS_PER_WORK_UNIT = 32


def survey(graph: Graph, ground: Ground, goals: Array, radius: float) -> Steps[Array]:
    """A signpost for each node, by Dijkstra's algorithm."""
    if isinstance(graph, Grid):
        graph = graph._replace(jumps=graph.jumps[:0])  # a jump is true only to one start
    search, signposts = fitted(new_search(1.0, 0.0), graph, ground), np.zeros(graph.size, SIGNPOST)
    state, signposts["cost"] = search.state, math.inf
    state["stamp"], state["radius"] = 1, radius
    for index in range(len(goals)):
        yield _spread(graph, ground, search, goals[index : index + 1], signposts, 0)
    while state["heap_size"][0]:
        yield _spread(graph, ground, search, goals[:0], signposts, _NODES_PER_STEP)
    return signposts


@entry
def _spread(
    graph: Graph,
    ground: Ground,
    search: Search,
    goals: Points,
    signposts: Annotated[Array, SIGNPOST],
    most: int,
) -> int:
    """Take in more goals, then settle up to `most` nodes. Returns the work."""
    state, terms, settled = search.state[0], search.lookout.terms[0], 0
    terms.work = 0
    for wish in goals:
        goal = step_out(ground.walls, wish, state.radius, search.limits)
        count = graph_ops.doorsteps(graph, ground, search, goal, True) if goal != NOWHERE else 0
        for node in search.lookout.found[:count]:
            cost = price(ground.terrain, graph_ops.position(graph, node), goal)
            _offer(search, signposts, node, cost, NOBODY, NOBODY)
    while state.heap_size and settled < most:
        _settle(graph, ground, search, signposts, heap.pop(search))
        settled += 1
    return int(1 + terms.work + settled // _NODES_PER_WORK_UNIT)


@inline
def _settle(graph: Graph, ground: Ground, search: Search, signposts: Array, node: int) -> None:
    """Edges cost the same both ways. Links are followed backwards."""
    cost, here = signposts[node].cost, graph_ops.position(graph, node)
    for step in search.steps[: graph_ops.steps_from(graph, ground, search, node)]:
        _offer(search, signposts, step.to, cost + step.cost, node, NOBODY)
    for index in range(len(ground.links)):
        link, entrance = ground.links[index], graph.link_nodes[index, 0]
        if graph.link_nodes[index, 1] == node and entrance != NOBODY:
            walks = price(ground.terrain, graph_ops.position(graph, entrance), link.start)
            walks += price(ground.terrain, link.end, here)
            _offer(search, signposts, entrance, cost + link.cost + walks, node, index)


@inline
def _offer(
    search: Search, signposts: Array, node: int, cost: float, onward: int, link: int
) -> None:
    signpost = signposts[node]
    if cost < signpost.cost:
        signpost.cost, signpost.onward, signpost.link = cost, onward, link
        heap.admit(search, node, cost, cost)


@kernel
def follow(graph: Graph, ground: Ground, search: Search, signposts: Array) -> bool:
    """Leave `search`, which has just begun, as if it had found the guide's route; or say no."""
    state, start = search.state[0], graph.size + START
    heap.pop(search)
    node = _first_node(graph, ground, search, signposts)
    if node == NOBODY:
        return False
    behind, link, count = start, NOBODY, 0
    total = price(ground.terrain, state.start, graph_ops.position(graph, node))
    total += signposts[node].cost
    while node != NOBODY:
        if link == NOBODY and _is_hindered(graph, ground, search, behind, node):
            return False
        visit, signpost = search.visits[node], signposts[node]
        visit.parent, visit.link, visit.cost = behind, link, total - signpost.cost
        behind, node, link, count = node, signpost.onward, signpost.link, count + 1
    state.work += count // _SIGNPOSTS_PER_WORK_UNIT
    state.mark, state.met_count = state.mark + 1, 0
    astar.try_goals(graph, ground, search, behind, graph_ops.position(graph, behind))
    astar.try_goals(graph, ground, search, start, state.start)
    if state.heap_size == 0 or state.met_count or _is_last_leg_delayed(graph, ground, search):
        return False
    state.phase = Phase.FOUND
    return True


@inline
def _first_node(graph: Graph, ground: Ground, search: Search, signposts: Array) -> int:
    """Only the best needs to be in reach, so the way to each is swept only when it is the best."""
    state, terms, steps = search.state[0], search.lookout.terms[0], search.steps
    terms.is_hasty, terms.scanned = True, 0
    count = graph_ops.doorsteps(graph, ground, search, state.start, True)
    terms.is_hasty, state.work = False, state.work + terms.scanned // _SCANS_PER_WORK_UNIT
    for index in range(count):
        steps[index].to = node = search.lookout.found[index]
        there = graph_ops.position(graph, node)
        steps[index].cost = price(ground.terrain, state.start, there) + signposts[node].cost
    while count:
        best = 0
        for index in range(count):
            best = index if steps[index].cost < steps[best].cost else best
        if steps[best].cost == math.inf:
            break
        state.work += 1
        there = graph_ops.position(graph, steps[best].to)
        if graph_ops.cell_size(graph) or sweep_is_clear(
            ground.walls, state.start, there, state.radius
        ):
            return int(steps[best].to)
        count -= 1
        steps[best] = steps[count]
    return NOBODY


@inline
def _is_hindered(graph: Graph, ground: Ground, search: Search, this: int, that: int) -> bool:
    if len(ground.obstacles.table) == 0 == len(ground.jams.delays):
        return False
    a, b = astar.locate(graph, search, this), astar.locate(graph, search, that)
    search.state[0].work += 1
    is_barred = penalties_along(ground, a, b, search.state[0].radius)[1] != NOBODY
    return is_barred or delay_along(ground.jams, a, b) > 0.0


@inline
def _is_last_leg_delayed(graph: Graph, ground: Ground, search: Search) -> bool:
    behind = astar.locate(graph, search, search.visits[graph.size + GOAL].parent)
    return delay_along(ground.jams, behind, search.state[0].end) > 0.0
