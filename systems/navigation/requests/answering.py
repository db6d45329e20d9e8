"""Takes path requests through their stages, cheapest first: area IDs, line of sight, search."""

import math
from typing import Annotated

from footfall.components.records import NOBODY, Array, Points, Record
from footfall.components.travel import WAYPOINT, Reason
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.flow_fields import follow_flow_field
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.search import astar, goals, graph_ops, routes
from footfall.systems.navigation.search.workspace import REQUEST, Answer, Search, SearchPhase
from footfall.systems.spatial.jams import delay_along
from footfall.systems.spatial.vectors import POINT_RADIUS, length
from footfall.systems.spatial.walls import NOWHERE, step_out

NO_SEARCH = -1  # as a budget: leave requests that need a search PENDING
SPARE_WAYPOINTS = 4


@entry
def answer_requests(
    graph: Graph,
    ground: Ground,
    search: Search,
    requests: Annotated[Array, REQUEST],
    other_goals: Points,
    waypoints: Annotated[Array, WAYPOINT],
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
        if len(room) < SPARE_WAYPOINTS:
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
        if not _answer_from_search(graph, ground, search, request, room):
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
    astar.begin_search(graph, ground, search)


@kernel
def _triage(
    graph: Graph, ground: Ground, search: Search, request: Record, others: Array, in_full: bool
) -> None:
    """Answer by area or by sight if possible; otherwise leave `search` ready to begin."""
    state = search.state[0]
    state.begun_at = state.work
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
        goals.choose_nearest_goal(graph, ground, search, request)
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
    if astar.cost_by_link(ground, search, state.start) < least:
        return False
    if delay_along(ground.jams, state.start, state.end) > 0.0:
        return False
    return routes.is_shortcut(ground, state.start, state.end, state.radius, least)


@kernel
def _answer_from_search(
    graph: Graph, ground: Ground, search: Search, request: Record, room: Array
) -> bool:
    """Reply with the outcome of the search. False if its route does not fit in `room`."""
    state = search.state[0]
    if state.phase == SearchPhase.IDLE:
        request.answer, request.reason = Answer.EXHAUSTED, Reason.NO_ROUTE
        return True
    every_cell = not request.smooth and graph.cell_size > 0.0
    count = routes.trace_back(graph, ground, search, every_cell, room[:-1])
    if count == routes.NO_ROOM:
        return False
    routes.reverse(room[:count])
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


@entry
def find_area(graph: Graph, ground: Ground, search: Search, point: complex, radius: float) -> int:
    """The area of the nearest node that a body at `point` can step to; -1 if there is none."""
    search.state[0].radius = radius
    area, nearest = -1, math.inf
    for index in range(graph_ops.entry_nodes(graph, ground, search, point, False)):
        node = search.scan.found[index]
        distance = length(graph_ops.position(graph, node) - point)
        if distance < nearest:
            area, nearest = graph_ops.area_of(graph, node), distance
    return area
