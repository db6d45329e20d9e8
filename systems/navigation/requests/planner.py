"""Answers path requests, cheapest stage first: area IDs, line of sight, search.

The queue does so on one thread or several, and a query's `Planner` at once, with no budget.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Points, Record, grown, joined
from footfall.components.travel import WAYPOINT, Reason, Waypoints
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.navigation.flow_fields import follow_flow_field
from footfall.systems.navigation.graphs.cache import GraphView
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.search import astar, goals, routes, terrain_bounds, workspace
from footfall.systems.navigation.search.areas import areas_at
from footfall.systems.navigation.search.workspace import Answer, Job, Search, SearchPhase
from footfall.systems.spatial.jam_map import delay_along
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import POINT_RADIUS, length
from footfall.systems.spatial.walls import NOWHERE, step_out

_TRIAGES_PER_THREAD, _SEARCHES_PER_THREAD = 128, 3
_FEW_NODES = 4.0  # m: a search whose route can be no longer is too small to repay landmarks
_FIRST_ROOM = 256  # waypoints

NO_OTHER_GOALS, NO_ROUTES = np.zeros(0, POINT), np.zeros(0, WAYPOINT)
_BLANK_REQUEST = np.zeros(1, workspace.REQUEST)
_BLANK_REQUEST["cost_limit"], _BLANK_REQUEST["smooth"] = np.inf, True
NO_BUDGET = 1 << 62  # as a budget: search to the end
NO_SEARCH = -1  # as a budget: leave requests that need a search PENDING
_SPARE_WAYPOINTS = 4


class Searcher:
    """One search's memory, and the routes that it has written."""

    def __init__(self, weight: float, obstacle_cost: float) -> None:
        self.search = workspace.new_search(weight, obstacle_cost)
        self.waypoints = np.zeros(_FIRST_ROOM, WAYPOINT)
        self._written = self.search.state["written"]

    def reset(self, job: Job, may_search: bool = True) -> None:
        """Drop any search under way, and make room for a job's graph."""
        self.search.state["phase"] = SearchPhase.IDLE
        self.search = workspace.fitted(self.search, job.graph, job.ground, may_search)
        if self.search.flow_fields is not job.flow_fields:
            self.search = self.search._replace(flow_fields=job.flow_fields)
        if self.search.landmarks is not job.landmarks:
            self.search = self.search._replace(landmarks=job.landmarks)

    def answer(self, job: Job, requests: Array, budget: int) -> tuple[int, Array]:
        """Answer within a budget. Returns how many, and their routes, valid until the next call."""
        done = self.run(job.graph, job.ground, requests, job.other_goals, budget)
        return done, self.waypoints[: self._written.item()]

    def run(self, graph: Graph, ground: Ground, requests: Array, goals: Array, budget: int) -> int:
        """Call `answer_requests`, with more room for waypoints as needed. Returns the count."""
        self._written[0] = done = 0
        while True:
            search, room = self.search, self.waypoints
            count, is_full = answer_requests(graph, ground, search, requests, goals, room, budget)
            if not is_full:
                return done + count
            self.waypoints = grown(room, len(room) + 1)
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
        """Answer leading requests on threads, within `budget`. Returns count, work and routes."""
        # Only an unbroken run of answers is kept, so how the work was shared makes no difference.
        likely = min(len(job.requests), int(budget / max(self.usual_work, 1.0)))
        threads = min(self._workers.size, likely // _SEARCHES_PER_THREAD)
        if threads < 2 or job.graph.size > workspace.LARGE_GRAPH:
            return 0, 0, NO_ROUTES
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
    search = workspace.fitted(workspace.new_search(), graph, ground, False)
    request, room = new_requests(1), np.zeros(2 * _SPARE_WAYPOINTS, WAYPOINT)
    request["start"], request["goal"], request["radius"] = start, goals[0], radius
    request["last_other"] = len(goals) - 1
    answer_requests(graph, ground, search, request, goals[1:].copy(), room, NO_SEARCH)
    return bool(request["answer"][0] != Answer.BY_AREA)


class Planner:
    """Answers queries at once, with the same search that the queue runs, for one size of body."""

    def __init__(
        self,
        view: GraphView,
        ground: Callable[[], Ground],
        searcher: Searcher,
        keys: tuple[str, ...] = (),
    ) -> None:
        self.view, self._ground, self._keys = view, ground, keys
        self._searcher = searcher
        self._world: tuple[Graph, Ground] | None = None

    def answer(self, requests: Array, other_goals: Array = NO_OTHER_GOALS) -> Array:
        """Fill in the replies. Returns their waypoints, which are valid until the next call."""
        graph, ground = self._graph_and_ground(is_query=True)
        self._searcher.run(graph, ground, requests, other_goals, NO_BUDGET)
        return self._searcher.waypoints

    def prepared(self) -> tuple[Graph, Ground, Search]:
        """All that a kernel needs to make a query of its own."""
        return *self._graph_and_ground(is_query=True), self._searcher.search

    @property
    def ground(self) -> Ground:
        return self._ground()

    def prepare(self) -> None:
        """Build the graph. For a large one, take the memory to search it while that is there."""
        if self.view.graph().size > workspace.LARGE_GRAPH:
            self._graph_and_ground()

    def area_at(self, point: complex, radius: float) -> int:
        """The connected area that a body at `point` is in; negative with no node in reach."""
        graph, ground = self._graph_and_ground()
        return int(areas_at(graph, ground, self._searcher.search, np.array([point]), radius)[0])

    def _graph_and_ground(self, is_query: bool = False) -> tuple[Graph, Ground]:
        graph, ground = self.view.graph(is_query, self._keys), self._ground()
        if self._world is None or self._world[0] is not graph or self._world[1] is not ground:
            self._searcher.search = workspace.fitted(self._searcher.search, graph, ground)
            self._world = graph, ground
        return self._world


@entry
def answer_requests(
    graph: Graph,
    ground: Ground,
    search: Search,
    requests: workspace.Requests,
    other_goals: Points,
    waypoints: Waypoints,
    budget: int,
) -> tuple[int, bool]:
    """Answer requests in order, writing routes from `waypoints[state.written]` on.

    Returns how many are done, and whether it stopped for want of waypoints rather than budget.
    A search that is under way belongs to the first request.
    """
    state = search.state[0]
    state.known_first = NOBODY
    for done in range(len(requests)):
        request, room = requests[done], waypoints[state.written :]
        if len(room) < _SPARE_WAYPOINTS:
            return done, True
        if state.phase == SearchPhase.IDLE:
            if 0 <= budget <= state.work:
                return done, False
            _triage(graph, ground, search, request, other_goals, budget != NO_SEARCH)
            if request.answer == Answer.BY_SIGHT:
                room[0].at, room[1].at = state.start, state.end
                room[0].is_link = room[1].is_link = False
                _finish_route(ground, search, request, room, 2)
            if request.answer != Answer.PENDING or budget == NO_SEARCH:
                request.work = state.work
                continue
            _start_search(graph, ground, search, request)
        if state.phase == SearchPhase.SEARCHING:
            astar.advance_search(graph, ground, search, request, budget)
        if state.phase == SearchPhase.SEARCHING:
            return done, False
        if not _reply(graph, ground, search, request, room):
            return done, True
        request.work = state.work
    return len(requests), False


@inline
def _start_search(graph: Graph, ground: Ground, search: Search, request: Record) -> None:
    """Take the route from the request's flow field if that will do, or else begin an A*."""
    state = search.state[0]
    if request.flow_field and not request.ends_short:
        before = state.work
        astar.begin_search(graph, ground, search)
        if follow_flow_field(graph, ground, search, search.flow_fields[request.flow_field - 1]):
            return
        state.begun_at += state.work - before  # a search that is done again has no flow field
    request.flow_field = 0
    if len(ground.terrain.entries) and state.goal_count == 1:
        state.longest = _longest_worth_trying(ground, search)
        if len(search.landmarks.points) and not 0.0 < state.longest < _FEW_NODES:
            terrain_bounds.use_landmarks(graph, ground, search)
    astar.begin_search(graph, ground, search)


@kernel
def _longest_worth_trying(ground: Ground, search: Search) -> float:
    """The length past which no route beats the straight line; 0 if that may not be taken."""
    state, end = search.state[0], search.goals[0].at
    if len(ground.links) or not state.may_go_direct or delay_along(ground.jams, state.start, end):
        return 0.0
    if not routes.is_shortcut(ground, state.start, end, state.radius, math.inf):
        return 0.0
    least = terrain_bounds.least_by_ends(ground, state.start, end, True)
    to_save = max(price(ground.terrain, state.start, end) - least, 0.0)
    return float(length(end - state.start) + to_save / ground.cheapest)


@kernel
def _triage(
    graph: Graph, ground: Ground, search: Search, request: Record, others: Array, in_full: bool
) -> None:
    """Answer by area or by sight if possible; otherwise leave `search` ready to begin."""
    state = search.state[0]
    state.begun_at, state.longest, state.uses_landmarks = state.work, 0.0, False
    state.work += 1
    state.radius = max(request.radius, POINT_RADIUS)
    state.start = step_out(ground.walls, request.start, state.radius, search.limits)
    may_cut = request.smooth or request.start == request.goal or graph.is_complete
    state.may_go_direct = may_cut
    if state.start == NOWHERE:
        request.answer, request.reason = Answer.BY_AREA, Reason.NO_ROOM_AT_START
        return
    goals.choose_goals(graph, ground, search, request, others)
    request.ends_short = state.goal_count == 0
    if request.ends_short and request.slack > 0.0:
        if request.slack == math.inf and not in_full:
            return  # an unbounded search for the nearest point has to wait for the budget
        goals.choose_nearest_goal(graph, ground, search, request, others)
    search.scan.query[0].work = 0
    if state.goal_count == 0:
        request.answer = Answer.BY_AREA
        return
    if not request.ends_short:
        request.reason = Reason.NONE
    goals.bound_links(ground, search)
    if may_cut and _straight_is_best(ground, search):
        request.answer = Answer.BY_SIGHT


@kernel
def _straight_is_best(ground: Ground, search: Search) -> bool:
    """Whether no road, link or way round a jam could beat the line to the nearest goal."""
    state, distance = search.state[0], math.inf
    for index in range(state.goal_count):
        if length(search.goals[index].at - state.start) < distance:
            state.end = search.goals[index].at
            distance = length(state.end - state.start)
    least = distance * ground.cheapest
    if len(ground.terrain.entries):
        least = terrain_bounds.least_by_ends(ground, state.start, state.end, state.goal_count == 1)
    if astar.cost_by_link(ground, search, state.start) < least:
        return False
    if delay_along(ground.jams, state.start, state.end) > 0.0:
        return False
    return routes.is_shortcut(ground, state.start, state.end, state.radius, least)


@kernel
def _reply(graph: Graph, ground: Ground, search: Search, request: Record, room: Array) -> bool:
    """Reply with the outcome of the search. False if its route does not fit in `room`."""
    state = search.state[0]
    state.longest, state.uses_landmarks = 0.0, False
    if state.phase == SearchPhase.IDLE:
        request.answer, request.reason = Answer.EXHAUSTED, Reason.NO_ROUTE
        return True
    every_cell = not request.smooth and graph.cell_size > 0.0
    count = routes.trace_back(graph, ground, search, every_cell, room[:-1])
    if count == routes.NO_ROOM:
        return False
    request.answer, state.phase = Answer.BY_SEARCH, SearchPhase.IDLE
    _finish_route(ground, search, request, room, count)
    return True


@kernel
def _finish_route(ground: Ground, search: Search, request: Record, room: Array, count: int) -> None:
    """Price and smooth the route in `room[:count]`, and fill in the request's reply."""
    state = search.state[0]
    routes.price_legs(ground, search, room[:count])
    if request.smooth:
        count = routes.straighten(ground, search, room[:count])
    count = routes.pin_ends(request, room[: count + 1])
    if routes.fill_totals(ground.jams, request, room[:count]):
        request.answer = Answer.THROUGH_OBSTACLES
    request.end = room[count - 1].at
    request.first, request.last = state.written, state.written + count
    state.written += count
