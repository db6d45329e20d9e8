"""Makes a job of some agents' requests, and hands its answers back to them."""

import math
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components import travel
from footfall.components.access import TerrainProfile
from footfall.components.body import MAX_LAYER, MOTION, Bodies, Body, bodies_of
from footfall.components.records import NOBODY, Array, Ints, Record
from footfall.components.teams import NO_TEAM
from footfall.components.travel import ORDERS, Reason, Stage, Status, Travel, travel_of
from footfall.systems.agents import MoveRow, SleepMask, move_row
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.congestion import JamMonitor
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import NODE, Graph, Ground, Network, Traveller
from footfall.systems.navigation.graphs.versions import NO_TABLES, GraphKey, GraphVersion
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.orders import end, has_route
from footfall.systems.navigation.regions import REGION
from footfall.systems.navigation.requests.planner import new_requests
from footfall.systems.navigation.requests.shut_doors import Ways, greedy_searcher, may_be_shut_out
from footfall.systems.navigation.requests.standing_enemies import COST_LIMIT, StandingEnemies
from footfall.systems.navigation.search.workspace import Answer, Job, Requests
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.door_set import flags_of
from footfall.systems.spatial.hashing import hash_points
from footfall.systems.spatial.vectors import dot, length, offset_from_segment, unit

_CLEARANCE, _RULE = (travel.PATH_REQUESTS, "clearance"), (MOTION, "rule")
_SHUT_DOORS = travel.PATH_REQUESTS, "shut_doors"
_NO_IMMOVABLES = -MAX_LAYER - 1  # stands for every layer that has no immovable agent on it

_Orders: TypeAlias = Annotated[Array, ORDERS]
_Regions: TypeAlias = Annotated[Array, REGION]

_SAME_WAY = 0.95  # cosine of the angle between two first legs
_OTHER_WAY = 1.5  # m between routes
_LONG_STALL, _SMALL_DETOUR = 10.0, 0.5  # s without progress; m
_CORNERS_COMPARED = 4
_MANY = 100  # switches; the count must fit in a byte


class RequestBatcher:
    """Groups the requests that one graph and one ground can serve, and delivers the answers."""

    def __init__(self, world: PluginHost, moves: MoveTable, jams: JamMonitor) -> None:
        self._space, self._agents, self._clock = world.space, world.agents, world.clock
        self._graphs, self._moves, self._jams = world.get(GraphCache), moves, jams
        self._sleep_mask, self._door_searcher = world.get(SleepMask), greedy_searcher()
        self.enemies = StandingEnemies(world)

    def key_of(self, row: int) -> GraphKey:
        """The graph that serves an agent."""
        rule = self._space.rules.rules[self._agents.column(_RULE).item(row)]
        return GraphKey(self._agents.column(_CLEARANCE).item(row), rule.profile)

    def group_of(self, row: int) -> tuple[GraphKey, Traveller]:
        """The graph that serves an agent, and what its search needs to know of it."""
        agents = self._agents
        rule = self._space.rules.rules[agents.column(_RULE).item(row)]
        avoids = bool(self._jams.avoids_jams(np.array([row]))[0])
        traveller = Traveller(rule, agents.column(Body.layer.column).item(row), avoids)
        return self.key_of(row), traveller

    def split(self, rows: Array) -> Iterator[Array]:
        """The rows of each group in turn."""
        while len(rows):
            is_alike = self.are_like_the_first(rows)
            yield rows[is_alike]
            rows = rows[~is_alike]

    def graphs_of(self, rows: Array) -> list[GraphKey]:
        """The graphs that serve these agents, in the order of the first that each serves."""
        rules, agents = self._space.rules.rules, self._agents
        clearances, numbers = agents.column(_CLEARANCE)[rows], agents.column(_RULE)[rows]
        is_new = np.ones(len(rows), np.bool_)  # a crowd comes in runs that are alike
        is_new[1:] = (clearances[1:] != clearances[:-1]) | (numbers[1:] != numbers[:-1])
        pairs = zip(clearances[is_new].tolist(), numbers[is_new].tolist(), strict=True)
        keys = (GraphKey(size, rules[number].profile) for size, number in dict.fromkeys(pairs))
        return list(dict.fromkeys(keys))

    def uses_graphs(self, keys: Iterable[GraphKey], rows: Array) -> Array:
        """A mask of those that any of these graphs serves."""
        rules, agents, mask = self._space.rules, self._agents, np.zeros(len(rows), np.bool_)
        numbers = rules.profile_numbers[agents.column(_RULE)[rows]]
        by_size: dict[float, set[TerrainProfile]] = {}
        for key in keys:
            by_size.setdefault(key.clearance, set()).add(key.profile)
        for clearance, profiles in by_size.items():
            matches = np.array([profile in profiles for profile in rules.profiles])
            mask |= matches[numbers] & (agents.column(_CLEARANCE)[rows] == clearance)
        return mask

    def sort_keys(self, rows: Array) -> list[Array]:
        """The columns that are equal within a group. Those the same for everyone are left out."""
        agents, space = self._agents, self._space
        keys = [agents.column(_CLEARANCE)[rows]]
        if len(canonical := space.rules.canonical) > 1:
            keys.append(canonical[agents.column(_RULE)[rows]])
        keys.append(self._jams.avoids_jams(rows))
        if len(immovables := space.obstacles.state.immovables):
            layers = agents.column(Body.layer.column)[rows]
            keys.append(np.where(np.isin(layers, immovables["layer"]), layers, _NO_IMMOVABLES))
        if (teams := self.enemies.teams_going_round(rows)) is not None:
            keys += [teams, agents.column(Body.layer.column)[rows] * (teams != NO_TEAM)]
        return keys

    def are_like_the_first(self, rows: Array) -> Array:
        """A mask of those in the same group as `rows[0]`."""
        return np.asarray(reduce(np.logical_and, [key == key[0] for key in self.sort_keys(rows)]))

    def job_for(self, rows: Array) -> Job:
        """The requests of agents of one group, with the graph and ground to answer them on."""
        graphs, (key, traveller) = self._graphs, self.group_of(rows[0])
        version, ground = graphs.version(key), graphs.grounds.now(traveller)
        if version.plan != self._space.plan:
            ground = graphs.ground_of(key, version, traveller, ground.obstacles)
        graph = graphs.graph(key, version, traveller.rule.keys)
        return self._job(rows, key, traveller, version, graph, ground)

    def jobs_by_sight(self, rows: Array) -> tuple[Job, Job]:
        """Part a group whose graph is not ready: what needs it, and what may be in plain view."""
        space, (key, traveller) = self._space, self.group_of(rows[0])
        ground = self._graphs.grounds.now(traveller)
        version = GraphVersion(space.plan, space.doors, NO_TABLES)
        job = self._job(rows, key, traveller, version, _without_nodes(ground, key), ground)
        requests = job.requests
        requests["slack"] = 0.0  # it takes areas to choose a stand-in for the goal
        # Of several goals, the nearest may be one that is out of view.
        is_single = requests["first_other"] == requests["last_other"]
        several = job._replace(rows=rows[~is_single], requests=requests[~is_single])
        return several, job._replace(rows=rows[is_single], requests=requests[is_single])

    def _job(
        self,
        rows: Array,
        key: GraphKey,
        traveller: Traveller,
        version: GraphVersion,
        graph: Graph,
        ground: Ground,
    ) -> Job:
        tables, regions = travel_of(self._agents), self._moves.buffer.regions
        requests = new_requests(len(rows))
        write_requests(bodies_of(self._agents), tables.orders, regions.table, rows, requests)
        if traveller.avoids_jams:
            ground, requests["avoids_jams"] = ground._replace(jams=self._jams.state.jams), True
        if (is_optional := tables.path_requests["is_optional"][rows]).any():
            to_beat = self._agents[travel.REROUTES]["to_beat"]
            requests["cost_limit"][is_optional] = to_beat[rows[is_optional]]
        if (teams := self.enemies.teams_going_round(rows)) is not None:
            ground = ground._replace(obstacles=self.enemies.obstacles_for(rows, teams.item(0)))
            requests["cost_limit"] = requests["cost_limit"].clip(max=COST_LIMIT)
        return Job(rows, requests, regions.goals, key, traveller, version, graph, ground)

    def deliver(self, job: Job, count: int, routes: Array, has_searched: bool) -> Array:
        """Hand a job's first `count` answers to their agents. Returns the kinds that stood.

        One that a change since the job began may have spoiled is asked for again.
        """
        rows, requests, tables = job.rows[:count], job.requests[:count], travel_of(self._agents)
        path_requests, buffer, tick = tables.path_requests, self._moves.buffer, self._clock.tick
        answers = requests["answer"]
        if has_searched:
            is_void = self._may_be_outdated(job.version, requests)
            again = rows[is_void]
            path_requests["stage"][again], path_requests["asked"][again] = Stage.TRIAGE, tick
            path_requests["searching"][again] = False
            rows, requests, answers = rows[~is_void], requests[~is_void], answers[~is_void]
        elif self._graphs.plan_of(job.key) != self._space.plan:
            answers[answers != Answer.BY_SIGHT.value] = Answer.PENDING
        self._blame_shut_doors(job, rows, requests)
        self._moves.reserve_waypoints(int((requests["last"] - requests["first"]).sum()))
        long_ago = tick - self._clock.ticks_in(_LONG_STALL)
        buffer.written = _take_answers(
            tables, buffer.waypoints, buffer.written, rows, requests, routes, tick, long_ago
        )
        if self._moves.waiting.may_be_any:
            self._sleep_mask.mask()[rows] = False  # those who waited for a way may now have one
        return answers

    def _blame_shut_doors(self, job: Job, rows: Array, requests: Array) -> None:
        """Give the reason SHUT_DOOR to those that it holds for, and note which doors."""
        if not all(job.version.doors) and len(failed := may_be_shut_out(requests)):
            built, keys = self._graphs.built(job.key, job.version), job.traveller.rule.keys
            ways = Ways(self._space, built, job.version, keys, job.ground, self._door_searcher)
            blame = ways.blame(requests, failed, job.other_goals)
            requests["reason"][blame.indexes] = Reason.SHUT_DOOR
            door_keys = np.array([*map(self._moves.shut_doors.key_for, blame.doors)], np.int64)
            self._agents.column(_SHUT_DOORS)[rows[blame.indexes]] = door_keys[blame.numbers]

    def _may_be_outdated(self, version: GraphVersion, requests: Array) -> Array:
        """A mask of the failures that a way which has opened since `version` may undo."""
        space, answers = self._space, requests["answer"]
        is_void: Array = np.zeros(len(requests), np.bool_)
        if version.plan.removals != space.plan.removals:
            is_void |= answers == Answer.BY_AREA.value
        elif not (flags_of(space.doors_in(version.plan)) > flags_of(version.doors)).any():
            return is_void
        is_void |= (answers == Answer.EXHAUSTED.value) | requests["ends_short"]
        return is_void


def _without_nodes(ground: Ground, key: GraphKey) -> Network:
    """A graph on which only a goal in plain view can be reached."""
    nodes, links = np.zeros(0, NODE), np.full((len(ground.links), 2), NOBODY, np.int32)
    hashed = hash_points(ground.walls.frame, nodes["at"])
    return Network(0, nodes, hashed, key.clearance, 0, False, link_nodes=links)


@entry
def write_requests(
    bodies: Bodies, orders: _Orders, regions: _Regions, rows: Ints, out: Requests
) -> None:
    """Fill `out` with a path request for each of these agents' moves."""
    for index in range(len(rows)):
        row, request = rows[index], out[index]
        order, radius = orders[row], bodies.body[row].radius
        request.start, request.goal, request.radius = bodies.at[row], order.goal, radius
        request.slack = math.inf if order.partial else order.within
        if order.target != NOBODY and bodies.entities[order.target] == order.target_entity:
            # A small target may stand where this body cannot, and still be within its reach.
            request.slack += radius + bodies.body[order.target].radius
        if order.place != NOBODY:
            request.first_other = regions[order.place].first_goal
            request.last_other = regions[order.place].last_goal


@entry
def _take_answers(
    tables: Travel,
    waypoints: travel.Waypoints,
    written: int,
    rows: Ints,
    requests: Requests,
    found: travel.Waypoints,
    tick: int,
    long_ago: int,
) -> int:
    """Give agents their answers, copying `found` routes to `waypoints`. Returns its new fill."""
    for index in range(len(rows)):
        move, request = move_row(tables, rows[index]), requests[index]
        move.path_request.searching = False
        if request.cost_limit < math.inf and not _is_improvement(move, request):
            continue
        move.route.planned_goal = move.route.end_goal = request.goal
        if request.answer == Answer.PENDING:
            move.path_request.stage = Stage.QUEUED
        elif request.answer == Answer.BY_AREA or request.answer == Answer.EXHAUSTED:
            end(move, Status.UNREACHABLE, request.reason)
        else:
            route = found[request.first : request.last]
            request.first, request.last = written, written + len(route)
            for leg in route:
                waypoints[written], written = leg, written + 1
            _count_switch(waypoints, move, request)
            _take_route(move, request, tick, long_ago)
    return written


@kernel
def _is_improvement(move: MoveRow, request: Record) -> bool:
    """Whether a search found a quicker way, or one round enemies. If not, the route stands."""
    path_request = move.path_request
    if request.answer == Answer.PENDING:
        path_request.stage = Stage.QUEUED
        return False
    fails = request.last == request.first or request.cost > request.cost_limit
    if request.cost_limit != COST_LIMIT:
        fails |= request.ends_short
    else:
        is_through = request.answer == Answer.THROUGH_OBSTACLES  # as to a goal in their midst
        move.route.rounds_enemies, move.route.is_held_off = not fails, fails or is_through
    if fails:  # meanwhile it may have come to need a route at any cost
        path_request.stage = Stage.NOTHING if path_request.is_optional else Stage.TRIAGE
    path_request.is_optional = False
    return not fails


@kernel
def _count_switch(waypoints: Array, move: MoveRow, request: Record) -> None:
    """Count a switch if a route among jams goes another way, whyever it was asked for."""
    route = move.route
    if request.avoids_jams and has_route(move):
        old, new = waypoints[route.cursor : route.last], waypoints[request.first + 1 : request.last]
        turns = dot(unit(old[0].at - request.start), unit(new[0].at - request.start)) < _SAME_WAY
        if turns or _diverges(request.start, old, new):
            route.switches, route.switched_at = min(route.switches + 1, _MANY), request.length


@kernel
def _diverges(start: complex, old: Array, new: Array) -> bool:
    """Whether a new route soon goes well away from the old one."""
    for corner in new[:_CORNERS_COMPARED]:
        behind, nearest = start, math.inf
        for waypoint in old:
            nearest = min(nearest, length(offset_from_segment(corner.at, behind, waypoint.at)))
            behind = waypoint.at
        if nearest > _OTHER_WAY:
            return True
    return False


@kernel
def _take_route(move: MoveRow, request: Record, tick: int, long_ago: int) -> None:
    """Set an agent walking the route that answers its request."""
    order, route, progress = move.order, move.route, move.progress
    if order.place != NOBODY and not request.ends_short:
        order.goal = route.planned_goal = route.end_goal = request.end  # the choice is made
    # A longer route moves the mark to beat with it, so that walking it counts as progress.
    # If it is stalled, or held to a formation, many small steps of that would pass for progress.
    longer = request.length - progress.remaining
    if longer > (_SMALL_DETOUR if progress.advanced < long_ago or order.in_formation else 0.0):
        progress.least_remaining += longer
    progress.remaining, order.reason = request.length, request.reason
    route.first, route.cursor, route.last = request.first, request.first + 1, request.last
    move.path_request.stage, order.status = Stage.NOTHING, Status.MOVING
    route.planned, route.needs_recheck, route.rounds_wide = tick, False, False
    route.avoids_jams, route.ends_short = request.avoids_jams, request.ends_short
