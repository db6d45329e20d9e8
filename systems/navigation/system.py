"""The navigation system: from a goal to an `Intent`."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import AIMS, DISPLACED, bodies_of
from footfall.components.records import POINT, Array, Ints, Points, new_named_tuple
from footfall.components.store import Resource
from footfall.components.tables import Rows
from footfall.components.things import tables_of
from footfall.components.travel import ORDERS, PATH_REQUESTS, REROUTES, Status, travel_of
from footfall.systems.agents import SleepMask, WalkingModels, walkers_of
from footfall.systems.jit.workers import PerWorker
from footfall.systems.navigation.congestion import JamMonitor, steer_to_vias
from footfall.systems.navigation.following import rechecking, things, waiting
from footfall.systems.navigation.following.walking import follow_routes, renew_velocities
from footfall.systems.navigation.formations.steering import FormationSystem
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.versions import SizeClasses
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.orders import WalkArgs, restart_routes
from footfall.systems.navigation.requests.queue import RequestQueue
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.halfplanes import new_limits

_WALKS_PER_THREAD = 400
_ENDED, _CLEARANCE = (ORDERS, "ended"), (PATH_REQUESTS, "clearance")


class Endings(NamedTuple):
    """The moves that ended in a tick."""

    entities: Ints
    statuses: Annotated[Array, np.uint8]
    at: Points


_NO_ENDINGS = Endings(np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros(0, POINT))


@dataclass
class NavigationState(Resource, key="navigation"):
    """The focus of the request queue, the count of arrivals and the last tick's endings."""

    focus: int | complex | None = None  # an agent's entity, or a fixed point
    arrivals: int = 0
    version: int = 0  # of the space, when routes were last checked against it
    ended: Endings = _NO_ENDINGS

    def in_use(self, agents: Rows) -> object:
        return self.focus, self.arrivals, self.version


class NavigationSystem:
    """Turns each agent's move into an `Intent`: it plans routes and follows them."""

    def __init__(self, world: PluginHost) -> None:
        self._agents, self._clock, self._graphs = world.agents, world.clock, world.get(GraphCache)
        self._sleep_mask, self._models = world.get(SleepMask), world.get(WalkingModels)
        self._workers, self._limits = world.workers, PerWorker(new_limits)
        self.move_table, self._jams = MoveTable(world.store, world.clock), JamMonitor(world)
        self.queue = RequestQueue(world, self.move_table, self._jams)
        self.formations = FormationSystem(world.store)
        self.sizes = world.add_resource(self._graphs.sizes)
        self.state = world.add_resource(NavigationState())

    def update(self, dt: float) -> None:
        """Recheck moves and routes, map jams, answer requests, follow routes, and note endings."""
        agents, space, state = self._agents, self._graphs.space, self.state
        self._models.refresh()
        if self.move_table.tracked_things.may_be_any:
            self._track_things()
        if self.move_table.waiting.may_be_any:
            self._retry_waiting(dt)
        if space.obstacles.state.disturbances or state.version != space.version:
            moving = np.flatnonzero(agents[ORDERS]["status"] == Status.MOVING.value)
            changes, state.version = rechecking.changes_since(space, state.version), space.version
            rechecking.recheck_routes(self._walk_args(dt), moving, changes)
        has_jams = self._jams.update(self._walk_args, dt)
        is_idle = self.queue.skip_if_idle()
        for stale in () if is_idle else self.queue.update(self.focus_point()):
            changes = rechecking.changes_from(space, stale.plan)
            rechecking.recheck_routes(self._walk_args(dt), stale.rows, changes)
        walk = self._walk_args(dt)
        if (rows := agents.size) < 2 * _WALKS_PER_THREAD:
            follow_routes(walk, self._limits[0], 0, rows)
        else:
            share = self._workers.share
            share(follow_routes, (walk,), rows, _WALKS_PER_THREAD, walk.is_asleep, self._limits)
        if not is_idle and len(held := self.queue.waiting_for_graphs()):
            _hold(walk, held)
        if has_jams:
            steer_to_vias(walk, agents[REROUTES])
        if self.formations.state.is_active:
            self.formations.steer(walk)
        state.ended = _NO_ENDINGS
        if len(ended := agents.column(_ENDED).nonzero()[0]):
            statuses, agents.column(_ENDED)[ended] = agents[ORDERS]["status"][ended], False
            state.ended = Endings(walk.bodies.entities[ended], statuses, walk.bodies.at[ended])
            state.arrivals += int(np.sum(statuses == Status.ARRIVED.value))

    def renew_intents(self, dt: float) -> None:
        """Bring the intents of those who walk a tick in several steps up to date, for the next."""
        renew_velocities(walk := self._walk_args(dt))
        if len(self._jams.state.jams.delays):
            steer_to_vias(walk, self._agents[REROUTES])

    def drop_caches(self) -> None:
        """Throw away the graphs and the paused search's memory. That changes no result."""
        self._graphs.space.drop_caches()
        self._graphs.drop_caches()
        self.queue.drop_caches()

    def focus_point(self) -> complex | None:
        if isinstance(focus := self.state.focus, int):
            return complex(bodies_of(self._agents).at[self._agents.row_of[focus]])
        return focus

    def restart_routes(self, rows: Array, goes_back: Array) -> None:
        """Replan for agents that were placed or resized. `goes_back` says who keeps a place."""
        bodies, travel = bodies_of(self._agents), travel_of(self._agents)
        radii = self._models.route_radii(self._agents, rows)
        travel.path_requests["clearance"][rows] = self.sizes.assign(radii)
        has_place = travel.progress["keeps_place"][rows] | travel.orders["returning"][rows]
        restart_routes(travel, bodies.intent, rows)
        keepers = rows[has_place & goes_back]
        travel.progress["keeps_place"][keepers] = travel.progress["is_displaced"][keepers] = True

    def clearances_of(self, rows: Array) -> Array:
        """Those of the graphs that serve these agents, once any change of size is taken in."""
        agents = self._agents
        clearances: Array = agents.column(_CLEARANCE)
        if np.count_nonzero(agents[DISPLACED][rows]):
            changed, clearances = agents[DISPLACED].nonzero()[0], clearances.copy()
            trial = SizeClasses(self.sizes.clearances.copy())
            clearances[changed] = trial.assign(self._models.route_radii(agents, changed))
        return np.asarray(clearances[rows])

    def forget(self, entity: int, row: int) -> None:
        """Keep the last outcome of an agent that is leaving, and take the focus off it."""
        self.move_table.retire(entity, row)
        if isinstance(self.state.focus, int) and self.state.focus == entity:
            self.state.focus = None

    def _track_things(self) -> None:
        agents = self._agents
        is_any = things.track_things(
            tables_of(agents.store.others), bodies_of(agents), travel_of(agents), agents[AIMS]
        )
        self.move_table.tracked_things.may_be_any = is_any

    def _retry_waiting(self, dt: float) -> None:
        """Have the moves that wait for a way ask again, if there may now be one."""
        space, clock, seen = self._graphs.space, self._clock, self.state.version
        has_opened = seen != space.version and waiting.may_open_a_way(space.changes_since(seen))
        if has_opened or clock.tick % clock.ticks_in(waiting.LOOK_INTERVAL) == 0:
            is_any = waiting.retry_waiting(self._walk_args(dt), has_opened)
            self.move_table.waiting.may_be_any = is_any

    def _walk_args(self, dt: float) -> WalkArgs:
        buffer, world = self.move_table.buffer, self._graphs.space.collision_world
        agents = self._agents.bundle(walkers_of) + self._models.tables
        rest = self._sleep_mask.mask(), buffer.waypoints, buffer.regions, world
        walk: WalkArgs = new_named_tuple(WalkArgs, agents + rest + (self._clock.tick, dt))
        return walk


def _hold(walk: WalkArgs, rows: Array) -> None:
    """Keep those who wait for a graph patient, and still unless they have a route.

    The wait can be long, and heading straight for the goal would take them into walls or mud.
    """
    routes, progress = walk.travel.routes[rows], walk.travel.progress
    progress["blocked_time"][rows] = 0.0
    rows = rows[routes["last"] == routes["first"]]
    walk.bodies.intent[rows] = progress["wanted"][rows] = 0j
