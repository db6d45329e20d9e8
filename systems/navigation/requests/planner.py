"""Runs searches: on one thread or several for the queue, and with no budget for queries."""

from collections.abc import Callable
from functools import partial

import numpy as np

from footfall.components.records import POINT, Array, grown, joined
from footfall.components.travel import WAYPOINT
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.navigation.graphs.cache import GraphView
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.requests.answering import (
    NO_SEARCH,
    SPARE_WAYPOINTS,
    answer_requests,
    find_area,
)
from footfall.systems.navigation.search.workspace import (
    LARGE_GRAPH,
    REQUEST,
    Answer,
    Job,
    SearchPhase,
    fitted,
    new_search,
)

_TRIAGES_PER_THREAD, _SEARCHES_PER_THREAD = 128, 3
_FIRST_ROOM = 256  # waypoints

NO_OTHER_GOALS = np.zeros(0, POINT)
_UNLIMITED = 1 << 62
_BLANK_REQUEST = np.zeros(1, REQUEST)
_BLANK_REQUEST["cost_limit"], _BLANK_REQUEST["smooth"] = np.inf, True


class Searcher:
    """One search's memory, and the routes that it has written."""

    def __init__(self, weight: float, obstacle_cost: float) -> None:
        self.search = new_search(weight, obstacle_cost)
        self.waypoints = np.zeros(_FIRST_ROOM, WAYPOINT)
        self._written = self.search.state["written"]

    def reset(self, job: Job, may_search: bool = True) -> None:
        """Drop any search under way, and make room for a job's graph."""
        self.search.state["phase"] = SearchPhase.IDLE
        self.search = fitted(self.search, job.graph, job.ground, may_search)
        if self.search.flow_fields is not job.flow_fields:
            self.search = self.search._replace(flow_fields=job.flow_fields)

    def answer(self, job: Job, requests: Array, budget: int) -> tuple[int, Array]:
        """Answer within a budget. Returns how many, and their routes, valid until the next call."""
        done = self.run(job.graph, job.ground, requests, job.other_goals, budget)
        return done, self.waypoints[: self._written.item()]

    def run(self, graph: Graph, ground: Ground, requests: Array, goals: Array, budget: int) -> int:
        """Call `answer_requests`, with more room for waypoints as needed. Returns the count."""
        self._written[0] = done = 0
        while True:
            count, is_full = answer_requests(
                graph, ground, self.search, requests, goals, self.waypoints, budget
            )
            if not is_full:
                return done + count
            self.waypoints = grown(self.waypoints, len(self.waypoints) + 1)
            requests, done = requests[count:], done + count


class SearcherPool:
    """Answers a job on several threads, each taking every nth request, just as one would have."""

    def __init__(self, workers: WorkerPool, weight: float, obstacle_cost: float) -> None:
        self._workers = workers
        self._searchers = PerWorker(partial(Searcher, weight, obstacle_cost))
        self.usual_work = 0.0  # of a search, lately; it decides only whether to use threads

    def triage(self, job: Job) -> Array:
        """Answer all that need no search, by area or by sight. Returns the routes."""
        threads = min(self._workers.size, len(job.requests) // _TRIAGES_PER_THREAD)
        if threads > 1:
            return self._share(job, threads, NO_SEARCH)[1]
        searcher: Searcher = self._searchers[0]
        searcher.reset(job, may_search=False)
        return searcher.answer(job, job.requests, NO_SEARCH)[1]

    def run_ahead(self, job: Job, budget: int) -> tuple[int, int, Array]:
        """Answer leading requests for less than `budget`, if there are enough to share out.

        Returns how many, their work and their routes.
        """
        # Only an unbroken run of answers is kept, so how the work was shared makes no difference.
        likely = min(len(job.requests), int(budget / max(self.usual_work, 1.0)))
        threads = min(self._workers.size, likely // _SEARCHES_PER_THREAD)
        if threads < 2 or job.graph.size > LARGE_GRAPH:
            return 0, 0, np.zeros(0, WAYPOINT)
        before = job.requests.copy()
        answered, routes = self._share(job, threads, budget // threads)
        totals = np.cumsum(job.requests["work"][:answered])
        done = int(np.searchsorted(totals, budget))
        job.requests[done:] = before[done:]
        self.usual_work = int(totals[answered - 1]) / answered if answered else budget
        return done, int(totals[done - 1]) if done else 0, routes

    def _share(self, job: Job, threads: int, budget: int) -> tuple[int, Array]:
        """Answer on threads. Returns the count before the first unanswered, and all the routes."""
        shares = [job.requests[worker::threads].copy() for worker in range(threads)]
        searchers = [self._searchers[worker] for worker in range(threads)]
        results: dict[int, tuple[int, Array]] = {}
        for searcher in searchers:
            searcher.reset(job, may_search=budget != NO_SEARCH)
            searcher.search.state["work"] = 0

        def work(worker: int) -> None:
            results[worker] = searchers[worker].answer(job, shares[worker], budget)

        self._workers.each(work, threads)
        answered, written = len(job.requests), 0
        for worker, share in enumerate(shares):
            done, routes = results[worker]
            share["first"] += written
            share["last"] += written
            share["work"][1:] -= share["work"][:-1].copy()
            job.requests[worker::threads] = share
            answered, written = min(answered, worker + done * threads), written + len(routes)
        return answered, joined([results[worker][1] for worker in range(threads)])


def new_requests(count: int) -> Array:
    return _BLANK_REQUEST.repeat(count)


def is_reachable(graph: Graph, ground: Ground, start: complex, goals: Array, radius: float) -> bool:
    """Whether any of the goals can be reached, going by area alone."""
    request, search = new_requests(1), fitted(new_search(1.0, 0.0), graph, ground, False)
    request["start"], request["goal"], request["radius"] = start, goals[0], radius
    request["last_other"] = len(goals) - 1
    room = np.zeros(2 * SPARE_WAYPOINTS, WAYPOINT)
    answer_requests(graph, ground, search, request, goals[1:].copy(), room, NO_SEARCH)
    return bool(request["answer"][0] != Answer.BY_AREA)


class Planner:
    """Answers queries at once, with the same search that the queue runs, for one size of body."""

    def __init__(
        self,
        view: GraphView,
        ground: Callable[[], Ground],
        weight: float,
        obstacle_cost: float,
        keys: tuple[str, ...] = (),
    ) -> None:
        self.view, self._ground, self._keys = view, ground, keys
        self._searcher = Searcher(weight, obstacle_cost)
        self._world: tuple[Graph, Ground] | None = None

    def answer(self, requests: Array, other_goals: Array = NO_OTHER_GOALS) -> Array:
        """Fill in the replies. Returns their waypoints, which are valid until the next call."""
        graph, ground = self._graph_and_ground(is_query=True)
        self._searcher.run(graph, ground, requests, other_goals, _UNLIMITED)
        return self._searcher.waypoints

    def prepare(self) -> None:
        """Build the graph. For a large one, take the memory to search it while that is there."""
        if self.view.graph().size > LARGE_GRAPH:
            self._graph_and_ground()

    def area_at(self, point: complex, radius: float) -> int:
        """The connected area that a body at `point` is in; -1 if it has no node in reach."""
        graph, ground = self._graph_and_ground()
        return find_area(graph, ground, self._searcher.search, point, radius)

    def _graph_and_ground(self, is_query: bool = False) -> tuple[Graph, Ground]:
        graph, ground = self.view.graph(is_query, self._keys), self._ground()
        if self._world is None or self._world[0] is not graph or self._world[1] is not ground:
            self._searcher.search = fitted(self._searcher.search, graph, ground)
            self._world = graph, ground
        return self._world
