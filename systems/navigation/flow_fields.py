"""Guides: one search outward from a goal that many share, which then serves them all.

A guide knows walls, doors, terrain and links. A route that it gives is used only if it meets no
obstacle or jam, since then no other can be cheaper.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.access import Rule
from footfall.components.records import NOBODY, Array, Points
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.components.travel import ORDERS, ROUTES
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import NO_OBSTACLES, Graph, Grid, Ground, Traveller
from footfall.systems.navigation.graphs.sliced_task import IN_FULL, Chore, Steps
from footfall.systems.navigation.graphs.versions import GraphKey, GraphVersion
from footfall.systems.navigation.moves import RouteBuffer
from footfall.systems.navigation.search import astar, graph_ops
from footfall.systems.navigation.search.workspace import (
    GOAL,
    LARGE_GRAPH,
    NO_GUIDES,
    SIGNPOST,
    START,
    Job,
    Phase,
    Search,
    fitted,
    new_search,
)
from footfall.systems.spatial.jams import delay_along
from footfall.systems.spatial.obstacles import tolls_along
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.walls import NOWHERE, step_out, sweep_is_clear

_NODES_PER_STEP = 2048
_NODES_PER_WORK_UNIT = 3
_SIGNPOSTS_PER_WORK_UNIT = 8
_SCANS_PER_WORK_UNIT = 32

LEAST_CROWD = 256  # who wait for routes to one goal, before it gets a guide ...
_NODES_PER_REQUEST = 128  # ... and on a large graph, one for each so many nodes
_MOST_GUIDES = 8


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
        _settle(graph, ground, search, signposts, astar.pop(search))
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
        astar.admit(search, node, cost, cost)


@kernel
def follow(graph: Graph, ground: Ground, search: Search, signposts: Array) -> bool:
    """Leave `search`, which has just begun, as if it had found the guide's route; or say no."""
    state, start = search.state[0], graph.size + START
    astar.pop(search)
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
    is_barred = tolls_along(ground, a, b, search.state[0].radius)[1] != NOBODY
    return is_barred or delay_along(ground.jams, a, b) > 0.0


@inline
def _is_last_leg_delayed(graph: Graph, ground: Ground, search: Search) -> bool:
    behind = astar.locate(graph, search, search.visits[graph.size + GOAL].parent)
    return delay_along(ground.jams, behind, search.state[0].end) > 0.0


class Guide(NamedTuple):
    key: GraphKey
    rule: Rule
    edition: GraphVersion  # its tables make no difference
    goals: Points
    paid: int = 0

    def suits(self, job: Job) -> bool:
        is_current = self.edition.has_ground_of(job.edition)
        return is_current and (self.key, self.rule) == (job.key, job.traveller.rule)


@dataclass
class FlowFields(Resource):
    guides: list[Guide] = field(default_factory=list)

    def in_use(self, agents: Rows) -> object:
        return [{**each._asdict(), "edition": each.edition.in_brief()} for each in self.guides]


class Guidebook:
    def __init__(self, store: Store, graphs: GraphCache, plans: RouteBuffer) -> None:
        self._agents, self._graphs, self._plans = store.agents, graphs, plans
        self.shelf = store.register("flow_fields", FlowFields())
        self.drop_caches()

    def drop_caches(self) -> None:
        self._chores: list[tuple[Guide, Chore[Array]]] = []
        self._stacked: tuple[list[Chore[Array]], Array] = [], NO_GUIDES

    def clear(self) -> None:
        """When nobody is waiting."""
        self.shelf.guides = []
        self.drop_caches()

    def review(self, job: Job, peers: Array, budget: int) -> int:
        """Spend up to `budget` on guides for a job's party, of whom `peers` are all who wait.

        Returns what was spent.
        """
        guides = [
            each
            for each in self.shelf.guides
            if each.key != job.key or each.edition.has_ground_of(job.edition)
        ]
        least = max(LEAST_CROWD, job.graph.size // _NODES_PER_REQUEST)
        if len(peers) >= least and job.graph.size <= LARGE_GRAPH:
            for goals in self._shared_goals(peers, least):
                is_known = any(it.suits(job) and np.array_equal(it.goals, goals) for it in guides)
                if not is_known and len(guides) < _MOST_GUIDES:
                    guides.append(Guide(job.key, job.traveller.rule, job.edition, goals))
        spent = 0
        for index, guide in enumerate(guides):
            if guide.suits(job) and guide.paid != IN_FULL:
                paid, cost = self._chore_of(guide).pay(guide.paid, budget - spent)
                guides[index], spent = guide._replace(paid=paid), spent + cost
        self.shelf.guides = guides
        return spent

    def equip(self, job: Job) -> Job:
        """Point each request at the guide to its goals, if there is one."""
        ready = [each for each in self.shelf.guides if each.paid == IN_FULL and each.suits(job)]
        if not ready:
            return job
        orders, requests = self._agents[ORDERS][job.rows], job.requests
        is_plain = (orders["target"] == NOBODY) & (requests["cost_limit"] == np.inf)
        for number, guide in enumerate(ready, 1):
            is_served = (orders["place"] == NOBODY) & (orders["goal"] == guide.goals[0])
            is_served &= len(guide.goals) == 1
            for place in set(orders["place"].tolist()) - {NOBODY}:
                if np.array_equal(self._goals_of(place), guide.goals):
                    is_served |= orders["place"] == place
            requests["guide"][is_served & is_plain] = number
        chores = [self._chore_of(guide) for guide in ready]
        if chores != self._stacked[0]:
            self._stacked = chores, np.stack([each.result_for(IN_FULL) for each in chores])  # type: ignore[misc]
        return job._replace(guides=self._stacked[1])

    def _shared_goals(self, rows: Array, least: int) -> list[Array]:
        """Not those that have moved since they were asked for, which may well move again."""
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
            points, counts = np.unique(
                goals[np.isin(goals.real, np.unique(common))], return_counts=True
            )
            found += list(points[counts >= least, None])
        return found

    def _goals_of(self, place: int) -> Array:
        regions = self._plans.regions
        return regions.goals[regions.table["first_goal"][place] : regions.table["last_goal"][place]]

    def _chore_of(self, guide: Guide) -> Chore[Array]:
        for known, chore in self._chores:
            if known.goals is guide.goals:
                return chore
        graphs, key, edition = self._graphs, guide.key, guide.edition
        graph = graphs.graph(key, edition, guide.rule.keys)
        ground = graphs.ground_of(key, edition, Traveller(guide.rule), NO_OBSTACLES)
        chore = Chore(partial(survey, graph, ground, guide.goals, key.clearance))
        self._chores = [*self._chores[1 - 2 * _MOST_GUIDES :], (guide, chore)]
        return chore
