"""The request queue: who is answered next, and how much searching one tick may do."""

from dataclasses import dataclass, field

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import Array
from footfall.components.store import State, Store
from footfall.components.tables import Rows
from footfall.components.travel import TICKETS, Reason, Stage, travel_of
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.itinerary import Itinerary
from footfall.systems.navigation.search.answering import NO_SEARCH, answer_requests
from footfall.systems.navigation.search.planner import new_requests
from footfall.systems.navigation.search.requests import take_answers, write_requests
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


@dataclass
class Desk(State):
    """The search in hand. Who is waiting for one is in the agents' tickets."""

    search: Search
    paused: Job | None = None  # its one request is the search under way, while the ticket says so
    debt: int = 0  # work done past the budget, to be made up by doing less
    answers: list[int] = field(default_factory=lambda: [0] * len(Answer))  # in all, by kind
    expanded: int = 0  # these three are of the last tick
    work: int = 0
    queued: int = 0

    def in_use(self, agents: Rows) -> object:
        if self.paused is None:
            return self.debt, self.answers
        open_nodes = self.search.heap[: self.search.state["heap_size"][0]]
        return self.debt, self.answers, self.paused.rows, self.paused.requests, open_nodes


class RequestQueue:
    def __init__(
        self,
        store: Store,
        graphs: GraphCache,
        itinerary: Itinerary,
        clock: Clock,
        settings: SearchSettings,
    ) -> None:
        self._agents, self._graphs = store.agents, graphs
        self._itinerary, self._clock, self.settings = itinerary, clock, settings
        blank = new_search(0, settings.weight, settings.obstacle_cost)
        self.desk = store.register("desk", Desk(blank))
        self._triage_search = new_search(0, settings.weight, settings.obstacle_cost)

    def triage(self) -> None:
        """Answer new requests by area or by sight, and queue the rest. This takes no budget."""
        tickets = self._agents[TICKETS]
        rows = np.flatnonzero(tickets["stage"] == Stage.TRIAGE.value)
        clearances = tickets["clearance"][rows]
        for clearance in np.unique(clearances).tolist() if len(rows) else ():
            job = self._job(rows[clearances == clearance])
            self._triage_search = fitted(self._triage_search, job.graph, job.ground)
            self._run(job, self._triage_search, NO_SEARCH)

    def serve(self, focus: complex | None) -> int | None:
        """Search until the budget is spent. Returns the row of a route from an older world."""
        desk, budget, tickets = self.desk, self.settings.budget, self._agents[TICKETS]
        desk.expanded, spent, stale = 0, desk.debt, None
        if desk.paused is not None and not tickets["searching"][desk.paused.rows[0]]:
            desk.paused, desk.search.state["phase"] = None, Phase.IDLE
        if desk.paused is not None and spent < budget:
            row = int(desk.paused.rows[0])
            spent = self._search(desk.paused, spent)
            stale = row if desk.paused is None else None
        waiting = self._call_up(focus) if spent < budget else np.zeros(0, np.int64)
        while len(waiting) and spent < budget:
            clearances = tickets["clearance"][waiting[:_BATCH]]
            count = int((clearances != clearances[0]).argmax()) or len(clearances)
            job = self._job(waiting[:count])
            desk.search = fitted(desk.search, job.graph, job.ground)
            spent, waiting = self._search(job, spent), waiting[count:]
        if spent < budget:
            spent += self._graphs.catch_up(budget - spent)
        desk.work, desk.debt = min(spent, budget), max(spent - budget, 0)
        desk.queued = int(np.count_nonzero(tickets["stage"] == Stage.QUEUED.value))
        return stale

    def queued(self) -> Array:
        return np.flatnonzero(self._agents.column((TICKETS, "stage")) == Stage.QUEUED.value)

    def in_turn(self, rows: Array, focus: complex | None) -> Array:
        """Those of the queued rows that are due a search, in the order that they will get one."""
        travel, bodies, clock = travel_of(self._agents), bodies_of(self._agents), self._clock
        rank = (travel.tickets["asked"][rows] - clock.tick) / clock.rate * _AGEING
        if focus is not None:
            distance, routes = np.abs(bodies.at[rows] - focus), travel.routes[rows]
            has_waited = (clock.tick - routes["planned"]) / clock.rate >= distance * _REPLAN_DELAY
            is_due = (distance <= self.settings.range) & (
                (routes["last"] == routes["first"]) | has_waited
            )
            rows, rank = rows[is_due], (rank + distance)[is_due]
        ordered: Array = rows[np.lexsort((bodies.entities[rows], rank))]
        return ordered

    def _call_up(self, focus: complex | None) -> Array:
        """`in_turn`, and tell the rest why not."""
        if not len(rows := self.queued()):
            return rows
        reasons = travel_of(self._agents).orders["reason"]
        reasons[rows[reasons[rows] == Reason.OUT_OF_RANGE.value]] = Reason.NONE
        if focus is not None:
            distance = np.abs(bodies_of(self._agents).at[rows] - focus)
            reasons[rows[distance > self.settings.range]] = Reason.OUT_OF_RANGE
        return self.in_turn(rows, focus)

    def _job(self, rows: Array) -> Job:
        travel, graphs = travel_of(self._agents), self._graphs
        regions, requests = self._itinerary.plans.regions, new_requests(len(rows))
        write_requests(bodies_of(self._agents), travel.orders, regions.table, rows, requests)
        graph = graphs.graph(travel.tickets["clearance"].item(rows[0]))
        return Job(rows, requests, graph, graphs.ground(), regions.goals, graphs.space.version)

    def _search(self, job: Job, spent: int) -> int:
        desk, before = self.desk, int(job.requests["expanded"].sum())
        state = desk.search.state
        state["work"] = spent
        done = self._run(job, desk.search, self.settings.budget)
        desk.expanded += int(job.requests["expanded"].sum()) - before
        desk.paused = None
        if state["phase"][0] != Phase.IDLE:
            job.rows, job.requests = job.rows[done : done + 1], job.requests[done : done + 1]
            self._agents[TICKETS]["searching"][job.rows] = True
            desk.paused = job
        return int(state["work"][0])

    def _run(self, job: Job, search: Search, budget: int) -> int:
        """Answer as many of a job's requests as the budget allows, and return how many."""
        plans, done, is_full = self._itinerary.plans, 0, True
        while is_full:
            search.state["written"] = plans.written
            requests = job.requests[done:]
            count, is_full = answer_requests(
                job.graph, job.ground, search, requests, job.other_goals, plans.waypoints, budget
            )
            plans.written = int(search.state["written"][0])
            self._deliver(job, job.rows[done : done + count], requests[:count])
            done += count
            if is_full:
                self._itinerary.make_room()
        return done

    def _deliver(self, job: Job, rows: Array, requests: Array) -> None:
        answers, travel = requests["answer"], travel_of(self._agents)
        if job.version != self._graphs.space.version and Answer.EXHAUSTED in answers:
            # Doors changed under the search, so its failure proves nothing. Start again.
            travel.tickets["stage"][rows], travel.tickets["searching"][rows] = Stage.TRIAGE, False
            return
        take_answers(travel, rows, requests, self._clock.tick)
        for answer, count in enumerate(np.bincount(answers).tolist()):
            self.desk.answers[answer] += count
