"""The request queue: who is answered next, and how much searching one tick may do."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from footfall.components.records import Array
from footfall.components.store import Store
from footfall.components.travel import Reason, Stage
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.itinerary import Itinerary
from footfall.systems.navigation.orders import take_answers, write_requests
from footfall.systems.navigation.search.answering import NO_SEARCH, answer_requests
from footfall.systems.navigation.search.planner import new_requests
from footfall.systems.navigation.search.workspace import Answer, Phase, Search, fitted, new_search
from footfall.systems.system import Clock

_AGEING = 20.0  # m nearer to the focus that a request counts as, for each second it has waited
_REPLAN_DELAY = 0.02  # s for each metre from the focus, before an agent with a route gets another
_BATCH = 512


@dataclass(frozen=True)
class SearchSettings:
    budget: int
    range: float
    obstacle_cost: float
    weight: float


@dataclass
class Job:
    """Requests of one size class, and the world as it was when they were taken up."""

    rows: Array
    requests: Array
    graph: Graph
    ground: Ground
    other_goals: Array
    version: int


class RequestQueue:
    def __init__(
        self,
        store: Store,
        graphs: GraphCache,
        itinerary: Itinerary,
        clock: Clock,
        settings: SearchSettings,
    ) -> None:
        self._store, self._graph_cache, self._itinerary, self._clock = (
            store,
            graphs,
            itinerary,
            clock,
        )
        self.settings = settings
        self.search = new_search(0, settings.weight, settings.obstacle_cost)
        self._triage_search = new_search(0, settings.weight, settings.obstacle_cost)
        self.paused: Job | None = None  # its one request is the search under way
        self._debt = 0  # work done past the budget, to be made up by doing less
        self.answers: Counter[Answer] = Counter()
        self.expanded = self.work = self.queued = 0

    def triage(self) -> None:
        """Answer new requests by area or by sight, and queue the rest. This takes no budget."""
        travel = self._store.travel
        rows = np.flatnonzero(travel["stage"] == Stage.TRIAGE.value)
        classes = travel["graph"][rows]
        for size_class in np.unique(classes).tolist() if len(rows) else ():
            job = self._job(rows[classes == size_class])
            self._triage_search = fitted(self._triage_search, job.graph, job.ground)
            self._run(job, self._triage_search, NO_SEARCH)

    def serve(self, focus: complex | None) -> int | None:
        """Search until the budget is spent. Returns the row of a route from an older world."""
        budget, travel = self.settings.budget, self._store.travel
        self.expanded, spent, stale = 0, self._debt, None
        if self.paused is not None and not travel["searching"][self.paused.rows[0]]:
            self.paused, self.search.state["phase"] = None, Phase.IDLE
        if self.paused is not None and spent < budget:
            row = int(self.paused.rows[0])
            spent = self._search(self.paused, spent)
            stale = row if self.paused is None else None
        waiting = self.waiting(focus) if spent < budget else np.zeros(0, np.int64)
        while len(waiting) and spent < budget:
            classes = travel["graph"][waiting[:_BATCH]]
            count = int((classes != classes[0]).argmax()) or len(classes)
            job = self._job(waiting[:count])
            self.search = fitted(self.search, job.graph, job.ground)
            spent, waiting = self._search(job, spent), waiting[count:]
        if spent < budget:
            spent += self._graph_cache.catch_up(budget - spent)
        self.work, self._debt = min(spent, budget), max(spent - budget, 0)
        self.queued = int(np.count_nonzero(travel["stage"] == Stage.QUEUED.value))
        return stale

    def waiting(self, focus: complex | None) -> Array:
        """The rows that are due a search, in the order that they will get one."""
        travel, bodies = self._store.travel, self._store.bodies
        rows = np.flatnonzero(travel["stage"] == Stage.QUEUED.value)
        if not len(rows):
            return rows
        rank = (travel["asked"][rows] - self._clock.tick) / self._clock.rate * _AGEING
        travel["reason"][rows[travel["reason"][rows] == Reason.OUT_OF_RANGE]] = Reason.NONE
        if focus is not None:
            distance = np.abs(bodies["at"][rows] - focus)
            in_range = distance <= self.settings.range
            travel["reason"][rows[~in_range]] = Reason.OUT_OF_RANGE
            since_planned = (self._clock.tick - travel["planned"][rows]) / self._clock.rate
            has_route = travel["last"][rows] > travel["first"][rows]
            is_due = in_range & (~has_route | (since_planned >= distance * _REPLAN_DELAY))
            rows, rank = rows[is_due], (rank + distance)[is_due]
        ordered: Array = rows[np.lexsort((bodies["entity"][rows], rank))]
        return ordered

    def _job(self, rows: Array) -> Job:
        store, regions, requests = self._store, self._itinerary.regions, new_requests(len(rows))
        write_requests(store.bodies, store.travel, regions.table, rows, requests)
        graph = self._graph_cache.graph(store.travel["graph"].item(rows[0]))
        return Job(
            rows,
            requests,
            graph,
            self._graph_cache.ground(),
            regions.goals,
            self._graph_cache.space.version,
        )

    def _search(self, job: Job, spent: int) -> int:
        state, before = self.search.state, int(job.requests["expanded"].sum())
        state["work"] = spent
        done = self._run(job, self.search, self.settings.budget)
        self.expanded += int(job.requests["expanded"].sum()) - before
        self.paused = None
        if state["phase"][0] != Phase.IDLE:
            job.rows, job.requests = job.rows[done : done + 1], job.requests[done : done + 1]
            self._store.travel["searching"][job.rows] = True
            self.paused = job
        return int(state["work"][0])

    def _run(self, job: Job, search: Search, budget: int) -> int:
        """Answer as many of a job's requests as the budget allows, and return how many."""
        itinerary, done, is_full = self._itinerary, 0, True
        while is_full:
            search.state["written"] = itinerary.written
            requests = job.requests[done:]
            count, is_full = answer_requests(
                job.graph,
                job.ground,
                search,
                requests,
                job.other_goals,
                itinerary.waypoints,
                budget,
            )
            itinerary.written = int(search.state["written"][0])
            self._deliver(job, job.rows[done : done + count], requests[:count])
            done += count
            if is_full:
                itinerary.make_room()
        return done

    def _deliver(self, job: Job, rows: Array, requests: Array) -> None:
        answers = requests["answer"]
        if job.version != self._graph_cache.space.version and Answer.EXHAUSTED in answers:
            # Doors changed under the search, so its failure proves nothing. Start again.
            self._store.travel["stage"][rows], self._store.travel["searching"][rows] = (
                Stage.TRIAGE,
                False,
            )
            return
        take_answers(self._store.travel, rows, requests, self._clock.tick)
        for answer, count in enumerate(np.bincount(answers).tolist()):
            self.answers[Answer(answer)] += count
