"""Flow fields: one search outward from a goal that a crowd shares, which then serves them all.

A field knows walls, doors, terrain and links. A route that it gives is used only if it meets no
obstacle or jam, since then no other can be cheaper.
"""

import dataclasses
import math
from functools import partial
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.access import Rule
from footfall.components.records import NOBODY, Array, Points
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.components.travel import ORDERS, ROUTES
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs import model
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, GridGraph, Ground, Traveller
from footfall.systems.navigation.graphs.sliced_task import FINISHED, SlicedTask, Steps
from footfall.systems.navigation.graphs.versions import GraphKey, GraphVersion
from footfall.systems.navigation.moves import RouteBuffer
from footfall.systems.navigation.search import astar, open_list, workspace
from footfall.systems.navigation.search.workspace import FLOW_NODE, Job, Search, SearchPhase
from footfall.systems.spatial.jam_map import delay_along
from footfall.systems.spatial.obstacles import penalties_along
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.thresholds import is_wrong_way
from footfall.systems.spatial.walls import NOWHERE, step_out, sweep_is_clear

_FlowNodes: TypeAlias = Annotated[Array, FLOW_NODE]
_NODES_PER_STEP = 2048
_NODES_PER_WORK_UNIT, _STEPS_PER_WORK_UNIT, _SCANS_PER_WORK_UNIT = 3, 8, 32
_EDGES_PER_WORK_UNIT = 128

LEAST_CROWD = 256  # who wait for routes to one goal, before it gets a field ...
_NODES_PER_REQUEST = 128  # ... and on a large graph, one for each so many nodes
_MOST_FIELDS = 8


def build_flow_field(graph: Graph, ground: Ground, goals: Array, radius: float) -> Steps[Array]:
    """Each node's cost to the nearest goal and its next node, by Dijkstra's algorithm."""
    if isinstance(graph, GridGraph):
        graph = graph._replace(jumps=graph.jumps[:0])  # a jump is true only to one start
    search = workspace.fitted(workspace.new_search(), graph, ground)
    state, nodes = search.state, np.zeros(graph.size, FLOW_NODE)
    state["stamp"], state["radius"], nodes["cost"] = 1, radius, math.inf
    for index in range(len(goals)):
        yield _run_dijkstra(graph, ground, search, goals[index : index + 1], nodes, 0)
    while state["heap_size"][0]:
        yield _run_dijkstra(graph, ground, search, goals[:0], nodes, _NODES_PER_STEP)
    return nodes


@entry
def _run_dijkstra(
    graph: Graph, ground: Ground, search: Search, goals: Points, nodes: _FlowNodes, most: int
) -> int:
    """Take in more goals, then settle up to `most` nodes. Returns the work."""
    state, query, settled = search.state[0], search.scan.query[0], 0
    query.work = 0
    for wanted in goals:
        goal = step_out(ground.walls, wanted, state.radius, search.limits)
        count = astar.entry_nodes(graph, ground, search, goal, True) if goal != NOWHERE else 0
        for node in search.scan.found[:count]:
            there = astar.position(graph, node)
            if not is_wrong_way(ground.thresholds, there, goal):
                _relax(search, nodes, node, price(ground.terrain, there, goal), NOBODY, NOBODY)
    while state.heap_size and settled < most:
        edges = _settle(graph, ground, search, nodes, open_list.pop_best(search))
        query.work += edges // _EDGES_PER_WORK_UNIT
        settled += 1
    return int(1 + query.work + settled // _NODES_PER_WORK_UNIT)


@inline
def _settle(graph: Graph, ground: Ground, search: Search, nodes: Array, node: int) -> int:
    """Relax a node's neighbours, and count them. Edges, doors and links are followed backwards."""
    cost, here = nodes[node].cost, astar.position(graph, node)
    count: int = astar.steps_from(graph, ground, search, node)
    for step in search.steps[:count]:
        if len(ground.thresholds) and is_wrong_way(
            ground.thresholds, astar.position(graph, step.to), here
        ):
            continue
        _relax(search, nodes, step.to, cost + step.cost, node, NOBODY)
    for index in range(len(ground.links)):
        link, entrance = ground.links[index], graph.link_nodes[index, 0]
        if graph.link_nodes[index, 1] == node and entrance != NOBODY:
            walks = price(ground.terrain, astar.position(graph, entrance), link.start)
            walks += price(ground.terrain, link.end, here)
            _relax(search, nodes, entrance, cost + link.cost + walks, node, index)
    return count


@inline
def _relax(search: Search, nodes: Array, node: int, cost: float, next_node: int, link: int) -> None:
    """Point `node` at `next_node` and open it, if `cost` is its best so far."""
    flow = nodes[node]
    if cost < flow.cost:
        flow.cost, flow.next_node, flow.link = cost, next_node, link
        open_list.push(search, node, cost, cost)


@kernel
def follow_flow_field(graph: Graph, ground: Ground, search: Search, nodes: Array) -> bool:
    """Leave a search that has just begun as if it had found the field's route; or say no."""
    state, start = search.state[0], graph.size + workspace.START
    open_list.pop_best(search)
    node = _first_node(graph, ground, search, nodes)
    if node == NOBODY:
        return False
    behind, link, count = start, NOBODY, 0
    total = price(ground.terrain, state.start, astar.position(graph, node))
    total += nodes[node].cost
    while node != NOBODY:
        if link == NOBODY and _is_hindered(graph, ground, search, behind, node):
            return False
        visit, flow = search.visits[node], nodes[node]
        visit.parent, visit.link, visit.cost = behind, link, total - flow.cost
        behind, node, link, count = node, flow.next_node, flow.link, count + 1
    state.work += count // _STEPS_PER_WORK_UNIT
    state.mark, state.met_count = state.mark + 1, 0
    astar.try_goals(graph, ground, search, behind, astar.position(graph, behind))
    astar.try_goals(graph, ground, search, start, state.start)
    if state.heap_size == 0 or state.met_count:
        return False
    last = astar.position_of(graph, search, search.visits[graph.size + workspace.GOAL].parent)
    if delay_along(ground.jams, last, state.end) > 0.0:
        return False
    state.phase = SearchPhase.FOUND
    return True


@inline
def _first_node(graph: Graph, ground: Ground, search: Search, nodes: Array) -> int:
    """The cheapest node to join the field at, or NOBODY. Only the best so far is swept to."""
    state, query, steps = search.state[0], search.scan.query[0], search.steps
    query.skips_sweeps, query.scanned = True, 0
    count = astar.entry_nodes(graph, ground, search, state.start, True)
    query.skips_sweeps, state.work = False, state.work + query.scanned // _SCANS_PER_WORK_UNIT
    for index in range(count):
        steps[index].to = node = search.scan.found[index]
        there = astar.position(graph, node)
        steps[index].cost = price(ground.terrain, state.start, there) + nodes[node].cost
        if is_wrong_way(ground.thresholds, state.start, there):
            steps[index].cost = math.inf
    while count:
        best = 0
        for index in range(count):
            best = index if steps[index].cost < steps[best].cost else best
        if steps[best].cost == math.inf:
            break
        state.work += 1
        there = astar.position(graph, steps[best].to)
        if graph.cell_size or sweep_is_clear(ground.walls, state.start, there, state.radius):
            return int(steps[best].to)
        count -= 1
        steps[best] = steps[count]
    return NOBODY


@inline
def _is_hindered(graph: Graph, ground: Ground, search: Search, this: int, that: int) -> bool:
    """Whether an obstacle or a jam lies between two nodes."""
    if len(ground.obstacles.table) == 0 == len(ground.jams.delays):
        return False
    a, b = astar.position_of(graph, search, this), astar.position_of(graph, search, that)
    search.state[0].work += 1
    is_barred = penalties_along(ground, a, b, search.state[0].radius)[1] != NOBODY
    return is_barred or delay_along(ground.jams, a, b) > 0.0


class FlowField(NamedTuple):
    """What a flow field is for, and how far it is built. Its array follows from this."""

    key: GraphKey
    rule: Rule
    version: GraphVersion  # its tables make no difference
    goals: Points
    work_done: int = 0

    def is_current(self, job: Job) -> bool:
        """Whether it has the job's walls and doors."""
        return (self.version.plan, self.version.doors) == (job.version.plan, job.version.doors)

    def serves(self, job: Job) -> bool:
        return self.is_current(job) and (self.key, self.rule) == (job.key, job.traveller.rule)


@dataclasses.dataclass
class FlowFields(Resource, key="flow_fields"):
    fields: list[FlowField] = dataclasses.field(default_factory=list)

    def in_use(self, agents: Rows) -> object:
        return [{**each._asdict(), "version": each.version.hash_key()} for each in self.fields]


class FlowFieldCache:
    """Decides which shared goals get flow fields, builds them, and hands them to jobs."""

    def __init__(self, store: Store, graphs: GraphCache, buffer: RouteBuffer) -> None:
        self._agents, self._graphs, self._buffer = store.agents, graphs, buffer
        self.state = store.add_resource(FlowFields())
        self.drop_caches()

    def drop_caches(self) -> None:
        self._tasks: list[tuple[FlowField, SlicedTask[Array]]] = []
        self._stacked: tuple[list[SlicedTask[Array]], Array] = [], workspace.NO_FLOW_FIELDS

    def clear(self) -> None:
        """Forget every field, once nobody is waiting."""
        self.state.fields = []
        self.drop_caches()

    def is_building(self) -> bool:
        return any(field.work_done != FINISHED for field in self.state.fields)

    def build_for(self, job: Job, peers: Array, budget: int) -> int:
        """Work on fields for the goals of `peers`, the job's whole group. Returns the work."""
        fields = [it for it in self.state.fields if it.key != job.key or it.is_current(job)]
        least = max(LEAST_CROWD, job.graph.size // _NODES_PER_REQUEST)
        if len(peers) >= least and job.graph.size <= workspace.LARGE_GRAPH:
            for goals in self._shared_goals(peers, least):
                is_known = any(it.serves(job) and np.array_equal(it.goals, goals) for it in fields)
                if not is_known and len(fields) < _MOST_FIELDS:
                    fields.append(FlowField(job.key, job.traveller.rule, job.version, goals))
        spent = 0
        for index, field in enumerate(fields):
            if field.serves(job) and field.work_done != FINISHED:
                work_done, cost = self._task_for(field).advance(field.work_done, budget - spent)
                fields[index], spent = field._replace(work_done=work_done), spent + cost
        self.state.fields = fields
        return spent

    def attach_to(self, job: Job) -> Job:
        """The job with its finished fields, and each request pointed at the one to its goals."""
        ready = [it for it in self.state.fields if it.work_done == FINISHED and it.serves(job)]
        if not ready:
            return job
        orders, requests = self._agents[ORDERS][job.rows], job.requests
        is_plain = (orders["target"] == NOBODY) & (requests["cost_limit"] == np.inf)
        for number, field in enumerate(ready, 1):
            is_served = (orders["place"] == NOBODY) & (orders["goal"] == field.goals[0])
            is_served &= len(field.goals) == 1
            for place in set(orders["place"].tolist()) - {NOBODY}:
                if np.array_equal(self._goals_of(place), field.goals):
                    is_served |= orders["place"] == place
            requests["flow_field"][is_served & is_plain] = number
        tasks = [self._task_for(field) for field in ready]
        if tasks != self._stacked[0]:
            self._stacked = tasks, np.stack([each.result() for each in tasks])
        return job._replace(flow_fields=self._stacked[1])

    def _shared_goals(self, rows: Array, least: int) -> list[Array]:
        """The goals that `least` agents share, but for any that have moved and may again."""
        agents = self._agents
        places, goals = (agents.column((ORDERS, name))[rows] for name in ("place", "goal"))
        is_fixed = (places == NOBODY) & (agents.column((ORDERS, "target"))[rows] == NOBODY)
        is_fixed &= goals == agents.column((ROUTES, "planned_goal"))[rows]
        crowded = np.flatnonzero(np.bincount(places + 1)[1:] >= least)
        found = [self._goals_of(place).copy() for place in crowded.tolist()]
        # Any goal that so many share has one of these x coordinates, and floats sort quickly.
        goals = goals[is_fixed]
        xs = np.sort(goals.real)
        common = xs[least - 1 :][xs[least - 1 :] == xs[: max(len(xs) - least + 1, 0)]]
        if len(common):
            goals = goals[np.isin(goals.real, np.unique(common))]
            points, counts = np.unique(goals, return_counts=True)
            found += list(points[counts >= least, None])
        return found

    def _goals_of(self, place: int) -> Array:
        regions = self._buffer.regions
        return regions.goals[regions.table["first_goal"][place] : regions.table["last_goal"][place]]

    def _task_for(self, field: FlowField) -> SlicedTask[Array]:
        """The task that builds a field, made anew if it has been dropped."""
        for known, task in self._tasks:
            if known.goals is field.goals:
                return task
        graphs, key, version = self._graphs, field.key, field.version
        graph = graphs.graph(key, version, field.rule.keys)
        ground = graphs.ground_of(key, version, Traveller(field.rule), model.NO_OBSTACLES)
        task = SlicedTask(partial(build_flow_field, graph, ground, field.goals, key.clearance))
        self._tasks = [*self._tasks[1 - 2 * _MOST_FIELDS :], (field, task)]
        return task
