"""Which shared goals have guides. What has been paid for each is state; the guides are a cache."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from footfall.components.access import Rule
from footfall.components.records import NOBODY, Array, Points
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.components.travel import ORDERS, ROUTES
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.grounds import Traveller
from footfall.systems.navigation.graphs.model import NO_OBSTACLES
from footfall.systems.navigation.graphs.sliced_task import IN_FULL, Chore
from footfall.systems.navigation.graphs.versions import GraphKey, GraphVersion
from footfall.systems.navigation.moves import RouteBuffer
from footfall.systems.navigation.search import flow_field
from footfall.systems.navigation.search.jobs import Job
from footfall.systems.navigation.search.workspace import LARGE_GRAPH, NO_GUIDES

LEAST_CROWD = 256  # who wait for routes to one goal, before it gets a guide ...
_NODES_PER_REQUEST = 128  # ... and on a large graph, one for each so many nodes
_MOST_GUIDES = 8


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
        chore = Chore(partial(flow_field.survey, graph, ground, guide.goals, key.clearance))
        self._chores = [*self._chores[1 - 2 * _MOST_GUIDES :], (guide, chore)]
        return chore
