"""The navigation system: from a goal to a wanted velocity."""

import math
from collections.abc import Callable

import numpy as np

from footfall.components.records import Array
from footfall.components.store import Store
from footfall.components.travel import Stage, Status
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.navigation.following import rechecking
from footfall.systems.navigation.following.rechecking import NEWS, recheck_routes
from footfall.systems.navigation.following.walking import Walk, follow_routes
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.itinerary import Itinerary
from footfall.systems.navigation.search.queue import RequestQueue, SearchSettings
from footfall.systems.spatial.frames import circle_round
from footfall.systems.spatial.halfplanes import new_limits
from footfall.systems.statuses import is_under_way
from footfall.systems.system import Clock, System

_WALKS_PER_THREAD = 2000
_ANYTHING_NEW = np.array(
    [(0j, math.inf, rechecking.CLOSED), (0j, math.inf, rechecking.OBSTACLE)], NEWS
)


class NavigationSystem(System):
    def __init__(
        self,
        prepare: Callable[[], None],
        store: Store,
        graphs: GraphCache,
        clock: Clock,
        settings: SearchSettings,
        workers: WorkerPool,
    ) -> None:
        super().__init__(prepare)
        self._store, self._graph_cache, self._clock = store, graphs, clock
        self.itinerary = Itinerary(store, clock)
        self.queue = RequestQueue(store, graphs, self.itinerary, clock, settings)
        self.focus: int | complex | None = None  # a row, or a fixed point
        self.ended = np.zeros(0, np.int64)  # the rows whose moves ended this tick
        self.endings = np.zeros(0, np.uint8)  # and how
        self.arrivals = 0
        self._version = graphs.space.version
        self._workers, self._limits = workers, [new_limits() for _ in range(workers.size)]

    def update(self, dt: float) -> None:
        store, itinerary = self._store, self.itinerary
        store.travel["warping"] = False
        if len(news := self._gather_news()):
            self._recheck(np.flatnonzero(store.travel["status"] == Status.MOVING.value), news)
        self.queue.triage()
        stale = self.queue.serve(self.focus_point())
        if stale is not None:
            self._recheck(np.array([stale]), _ANYTHING_NEW)
        walk = Walk(
            store.bodies,
            store.travel,
            store.steering,
            itinerary.waypoints,
            itinerary.regions,
            self._graph_cache.ground(),
            self._clock.tick,
            dt,
        )
        self._workers.share(
            lambda worker, *span: follow_routes(walk, self._limits[worker], *span),
            store.used,
            _WALKS_PER_THREAD,
        )
        self.ended = np.flatnonzero(store.travel["ended"])
        self.endings = store.travel["status"][self.ended]
        store.travel["ended"][self.ended] = False
        self.arrivals += int(np.count_nonzero(self.endings == Status.ARRIVED))

    def focus_point(self) -> complex | None:
        if isinstance(self.focus, int):
            return complex(self._store.bodies["at"][self.focus])
        return self.focus

    def start_afresh(self, rows: Array) -> None:
        """For agents that have been placed or resized: any route or search of theirs is void."""
        travel = self._store.travel
        travel["graph"][rows] = self._graph_cache.classes_for(self._store.bodies["radius"][rows])
        travel["keeps_place"][rows], travel["wanted"][rows] = False, 0
        rows = rows[is_under_way(travel["status"][rows])]
        for field in ("first", "cursor", "last", "searching", "shoving"):
            travel[field][rows] = 0
        travel["status"][rows], travel["stage"][rows] = Status.WAITING, Stage.TRIAGE

    def _gather_news(self) -> Array:
        space = self._graph_cache.space
        changes = space.changes_since(self._version)
        news = [(at, reach, rechecking.OBSTACLE) for at, reach in space.disturbances]
        space.disturbances.clear()
        self._version = space.version
        if changes is None:
            return _ANYTHING_NEW
        for change in changes:
            kind = rechecking.OPENED if change.opens else rechecking.CLOSED
            news.append((*circle_round(change.box), kind))
        return np.array(news, NEWS)

    def _recheck(self, rows: Array, news: Array) -> None:
        store, waypoints, ground = self._store, self.itinerary.waypoints, self._graph_cache.ground()
        if len(rows):
            recheck_routes(
                store.bodies, store.travel, waypoints, ground, rows, news, self._clock.tick
            )
