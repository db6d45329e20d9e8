"""The graphs of one world: one for each `GraphKey`, built and repaired a step at a time.

The built graphs follow from the `GraphVersions`, and may be dropped.
"""

import math
from collections import deque
from collections.abc import Container, Iterator
from functools import partial
from weakref import WeakValueDictionary

import numpy as np

from footfall.components.access import ON_FOOT, TerrainProfile
from footfall.components.records import Array
from footfall.systems.memory_limits import GraphMemory
from footfall.systems.navigation.graphs import model, versions
from footfall.systems.navigation.graphs.grid import BuiltGrid, default_cell, grid_frame
from footfall.systems.navigation.graphs.model import BuiltGraph, Graph, GraphKind, Ground
from footfall.systems.navigation.graphs.network import node_sources
from footfall.systems.navigation.graphs.network.networks import BuiltNetwork
from footfall.systems.navigation.graphs.sliced_task import SlicedTask
from footfall.systems.navigation.graphs.versions import (
    ALL_TABLES,
    NO_TABLES,
    Basis,
    GraphKey,
    GraphVersion,
)
from footfall.systems.spatial.door_set import Doors
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry import ProfileGeometry
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.wall_plan import WallPlan

_VIEWS_KEPT = 6  # beyond those that someone holds
_DRAFTS_KEPT = 64
_TABLE_WORK_PER_QUERY = 1000  # work units, towards the tables that speed up later queries

# The work that first builds may do in a tick, outside the search budget. Each is about 5 ms of it.
BUILD_ALLOWANCE = {
    GraphKind.AUTO: 30_000,
    GraphKind.GRID: 15_000,
    GraphKind.QUADTREE: 50_000,
    GraphKind.WAYPOINTS: 30_000,
    GraphKind.ROOMS: 30_000,
}
# Shares of that for what no step counts: a new key's terrain and checks, and setting up a build.
_SHARE_PER_NEW_KEY, _SHARE_PER_BUILD = 1 / 30, 1 / 12


class GraphCache:
    """Keeps the run's graphs, reached by `version` and `graph`. Queries use a `view` instead."""

    def __init__(
        self, space: Space, kind: GraphKind, cell: float | None, is_bare: bool = False
    ) -> None:
        """A bare cache knows only walls and doors."""
        self.space, self.kind, self.cell, self._is_bare = space, kind, cell, is_bare
        self.grounds = model.Grounds(space)
        self.versions, self.sizes = versions.GraphVersions(), versions.SizeClasses()
        self._built: dict[GraphKey, BuiltGraph] = {}
        # The latest, with what it goes from and to. One that has ended serves again after a reset.
        self._repairs: dict[GraphKey, tuple[object, SlicedTask[BuiltGraph]]] = {}
        self._needs: dict[float, tuple[WallPlan, GraphMemory]] = {}
        self._views: WeakValueDictionary[GraphKey, GraphView] = WeakValueDictionary()
        self._recent: deque[GraphView] = deque(maxlen=_VIEWS_KEPT)

    def drop_caches(self) -> None:
        """Throw away the run's graphs. They are made again as they are wanted."""
        self._built.clear()
        self._repairs.clear()
        self.grounds.forget()

    def drop_unused_profiles(self) -> None:
        """Forget the graphs of terrain profiles that no rule has any longer."""
        profiles = set(self.space.rules.profiles)
        for keyed in (self.versions.live, self._built, self._repairs):
            for key in [key for key in keyed if key.profile not in profiles]:
                del keyed[key]

    def check(self, radii: Array | float) -> None:
        """Raise if bodies of these sizes would need graphs that there is no memory for."""
        known, new = self.sizes.clearances, self.sizes.missing(np.atleast_1d(radii))
        if self.kind == GraphKind.GRID:
            for radius in np.unique(radii).tolist():
                grid_frame(self.space, max(radius, POINT_RADIUS), self.cell)
        if new:
            self._check_memory([*map(GraphKey, known)], [*map(GraphKey, new)], 0.0)

    def check_profile(self, profile: TerrainProfile, radii: Array | float) -> None:
        """Raise if there is no memory for a profile's graph, for the smallest of these radii."""
        profiles = self.space.rules.profiles
        if profile not in profiles and np.size(radii):
            clearance = max(float(np.min(radii)), POINT_RADIUS)
            built = {key.profile for key in self._built}
            promised = [GraphKey(clearance, each) for each in profiles[1:] if each not in built]
            self._check_memory(promised, [GraphKey(clearance, profile)], 0.0)

    def view(self, clearance: float, profile: TerrainProfile = ON_FOOT) -> "GraphView":
        """A graph for queries. Raises if there is no memory for it and for one more search."""
        key = GraphKey(max(clearance, POINT_RADIUS), profile)
        known = [GraphKey(each) for each in self.sizes.clearances]
        self._check_memory(known, [key], self._need(key).search)
        if (view := self._views.get(key)) is None:
            view = self._views[key] = GraphView(self, key)
            self._recent.append(view)
        return view

    def load(self, key: GraphKey) -> None:
        """Give the run a graph and its tables at once. Only before the first tick's requests."""
        version = GraphVersion(self.space.plan, self.space.doors, ALL_TABLES)
        self._built_for(key, version).with_tables(version.tables)
        self.versions.live[key] = versions.RepairProgress(version, 0)

    def request(self, key: GraphKey, tick: int) -> None:
        """Put a graph in line for its first build, unless the run has it already."""
        if key not in self.versions.live:
            self.versions.live[key] = versions.RepairProgress(None, tick)

    def version(self, key: GraphKey) -> GraphVersion:
        """The version of a graph that is built: today's doors, and the walls of its last repair."""
        progress = self.versions.live[key]
        assert progress.version is not None
        plan = progress.version.plan
        progress.version = progress.version.following(plan, self.doors_in(plan))
        return progress.version

    def plan_of(self, key: GraphKey) -> WallPlan | None:
        """The walls that the run's graph is true to; None if it has yet to be built."""
        version = self._live_version(key)
        return version.plan if version else None

    def built(self, key: GraphKey, version: GraphVersion) -> BuiltGraph:
        """The run's graph, as of a version. An old version is slow to make."""
        latest = self._built_for(key, self._live_version(key) or version)
        return self._adapted(latest, key, version)

    def graph(self, key: GraphKey, version: GraphVersion, keys: tuple[str, ...]) -> Graph:
        """A version's graph, for one with these door keys."""
        doors = self.space.doors_for(keys, version.doors, version.plan)
        return self.built(key, version).unlocked(doors, version.tables)

    def doors_in(self, plan: WallPlan) -> Doors:
        """How a plan's doors stand now, for what these graphs carry."""
        return self.space.doors_in(plan, for_bodies=not self._is_bare)

    def ground_of(
        self, key: GraphKey, version: GraphVersion, traveller: model.Traveller, obstacles: Obstacles
    ) -> Ground:
        """The ground with the walls, doors and terrain that a version's graph is true to."""
        geometry = self.geometry_of(key, version.plan)
        return self.grounds.on(geometry, version.doors, traveller, obstacles)

    def geometry_of(self, key: GraphKey, plan: WallPlan) -> ProfileGeometry:
        """A plan's walls and terrain, as a key's graph has them."""
        built = self._built.get(key)
        return (
            built.geometry if built and built.geometry.plan == plan else self._geometry(key, plan)
        )

    def unbuilt(self) -> list[GraphKey]:
        """The keys whose first builds have yet to end, in the order that they were asked for."""
        return [key for key, progress in self.versions.live.items() if progress.version is None]

    def outdated(self) -> dict[GraphKey, int]:
        """The keys whose graphs have old walls, and the tick that each is true to."""
        plan, live = self.space.plan, self.versions.live.items()
        return {key: it.as_of for key, it in live if it.version and it.version.plan != plan}

    def oldest_repair(self) -> float:
        """The tick in which the oldest repair that is under way began; infinite if none is."""
        mending = (it for it in self.versions.live.values() if it.version and it.target)
        return min((each.target_as_of for each in mending), default=math.inf)

    def is_up_to_date(self, plan: WallPlan) -> bool:
        """Whether no graph has a build, a repair or a table to be worked on."""
        for progress in self.versions.live.values():
            version = progress.version
            if version is None or (version.plan is not plan and version.plan != plan):
                return False
            if version.tables != ALL_TABLES and self._wants_tables(version):
                return False
        return True

    def build(self, tick: int, wanted: Container[GraphKey]) -> None:
        """Spend a tick's allowance on first builds, the wanted and oldest first; then on tables."""
        allowance, unbuilt = BUILD_ALLOWANCE[self.kind], self.unbuilt()
        new = sum(self.versions.live[key].as_of == tick for key in unbuilt)
        left = allowance - int(allowance * _SHARE_PER_NEW_KEY * new)
        for key in sorted(unbuilt, key=lambda each: each not in wanted):
            if left > 0:
                left -= self.step_towards(key, self.space.plan, left, tick)
                left -= int(allowance * _SHARE_PER_BUILD)
        self.fill_tables(left)

    def repair(self, budget: int, tick: int, wanted: Container[GraphKey]) -> int:
        """Spend up to `budget` on repairs, the wanted and oldest first. Returns what was spent."""
        space, spent, outdated = self.space, 0, self.outdated()
        for key in sorted(outdated, key=lambda each: (each not in wanted, outdated[each], each)):
            while spent < budget and self.plan_of(key) != space.plan:
                spent += self.step_towards(key, space.plan, budget - spent, tick)
        return spent

    def fill_tables(self, budget: int) -> int:
        """Spend up to `budget` on tables that are new or spoiled. Returns what was spent."""
        spent = 0
        for key, progress in self.versions.live.items():
            if spent < budget and (version := progress.version) and self._wants_tables(version):
                built = self._built_for(key, version)
                progress.version, cost = _fill_tables(built, version, budget - spent)
                spent += cost
        return spent

    def step_towards(self, key: GraphKey, plan: WallPlan, budget: int, tick: int) -> int:
        """Spend up to `budget` on one graph's build or repair, and return what was spent.

        One that is under way runs to its end whatever `plan` is now, so one always does end.
        """
        progress = self.versions.live[key]
        if progress.target is None:
            progress.target, progress.target_as_of, progress.work_done = plan, tick, 0
            progress.basis = None if progress.version else next(self._bases_for(key), None)
        start = Basis(key, progress.version) if progress.version else progress.basis
        task = self._task(key, start, progress.target, doors := self.doors_in(progress.target))
        progress.work_done, spent = task.advance(progress.work_done, budget)
        if repaired := task.result_for(progress.work_done):
            self._built[key] = repaired
            progress.version = GraphVersion(progress.target, doors, NO_TABLES)
            progress.as_of, progress.work_done = progress.target_as_of, 0
            progress.target = progress.basis = None
        return spent

    def _bases_for(self, key: GraphKey) -> Iterator[Basis]:
        """The run's graphs for today's walls that are like this one, the newest first."""
        for other, progress in reversed(self.versions.live.items()):
            if other.is_like(key) and progress.version and progress.version.plan == self.space.plan:
                yield Basis(other, progress.version)

    def _task(
        self, key: GraphKey, start: Basis | None, plan: WallPlan, doors: Doors
    ) -> SlicedTask[BuiltGraph]:
        """The task that makes a key's graph for `plan`: from `start`, or else from nothing."""
        ends = start and (start.key, start.version.plan), plan
        if key not in self._repairs or self._repairs[key][0] != ends:
            old = self._built_for(*start) if start else None
            built, geometry = old or self._unbuilt(key.clearance), self._geometry(key, plan)
            self._repairs[key] = ends, SlicedTask(partial(built.build, geometry, doors, old))
        return self._repairs[key][1]

    def _live_version(self, key: GraphKey) -> GraphVersion | None:
        progress = self.versions.live.get(key)
        return progress.version if progress else None

    def _wants_tables(self, version: GraphVersion) -> bool:
        """Whether it lacks a table that would serve the walls and doors as they stand."""
        space = self.space
        return version.tables != ALL_TABLES and version[:2] == (space.plan, space.doors)

    def _built_for(self, key: GraphKey, version: GraphVersion) -> BuiltGraph:
        """The run's own graph, brought to a version. A query's draft will do to start from."""
        old = self._built.get(key) or self._draft_for(key)
        built = self._built[key] = self._adapted(old, key, version)
        return built

    def _draft_for(self, key: GraphKey) -> BuiltGraph | None:
        view = self._views.get(key)
        return view.draft if view else None

    def _adapted(self, old: BuiltGraph | None, key: GraphKey, version: GraphVersion) -> BuiltGraph:
        """The graph of a version, made at once: from `old`, or else afresh."""
        if old and old.geometry.plan == version.plan:
            return old if old.doors == version.doors else old.with_doors(version.doors)
        built, geometry = old or self._unbuilt(key.clearance), self._geometry(key, version.plan)
        return SlicedTask(partial(built.build, geometry, version.doors, old)).result()

    def _unbuilt(self, radius: float) -> BuiltGraph:
        """An empty `BuiltGraph` of the cache's kind, to build from or to ask about memory."""
        space, layout = self.space, self.space.layout
        source: node_sources.NodeSource = node_sources.AtCorners(radius)
        if self.kind == GraphKind.GRID:
            return BuiltGrid(space, radius, self.cell)
        if self.kind == GraphKind.QUADTREE:
            cell = self.cell or default_cell(space, radius)
            source = node_sources.InQuadtree(radius, layout.bounds, cell)
        elif self.kind == GraphKind.ROOMS:
            source = node_sources.InRooms(radius, layout)
        elif self.kind == GraphKind.WAYPOINTS:
            source = node_sources.AtWaypoints(radius, layout.waypoints)
        return BuiltNetwork(space, source)

    def _geometry(self, key: GraphKey, plan: WallPlan) -> ProfileGeometry:
        if self._is_bare:
            return self.space.sound_geometry(plan)
        return self.space.profile_geometry(key.profile, plan)

    def _is_built(self, key: GraphKey) -> bool:
        return key in self._built or self._draft_for(key) is not None

    def _need(self, key: GraphKey) -> GraphMemory:
        """The memory that a graph needs, which is taken to be the same for every profile."""
        plan, known = self.space.plan, self._needs.get(key.clearance)
        if known is None or not (known[0] == plan or self._is_built(key)):
            known = self._needs[key.clearance] = plan, self._unbuilt(key.clearance).memory_needed()
        return known[1]

    def _check_memory(self, known: list[GraphKey], new: list[GraphKey], more: float) -> None:
        """Raise unless the new graphs fit, with the known ones yet to be built and `more` bytes."""
        needs = {each: self._need(each) for each in (*known, *new)}
        graphs = sum(need.graph for each, need in needs.items() if not self._is_built(each))
        # The run has one search for all its sizes, which it makes room in when it first needs to.
        unserved = known if more else needs
        searches = [needs[each].search for each in unserved if not self._live_version(each)]
        largest = max((needs[each] for each in new), key=lambda need: need.graph)
        largest.require(graphs + max(searches, default=0.0) + more)


def _fill_tables(built: BuiltGraph, version: GraphVersion, budget: int) -> tuple[GraphVersion, int]:
    """Work on a graph's tables in turn. Returns the new version, and what was spent."""
    tables, spent = list(ALL_TABLES), 0
    for index, task in enumerate(built.tables):
        tables[index], cost = task.advance(version.tables[index], budget - spent)
        spent += cost
    return version._replace(tables=tuple(tables)), spent


class GraphView:
    """A graph for queries: the run's own while that is up to date, and otherwise a draft."""

    def __init__(self, graphs: GraphCache, key: GraphKey) -> None:
        self._graphs, self._key = graphs, key
        self.draft: BuiltGraph | None = None
        self._version: GraphVersion | None = None  # of the draft
        # That of `GraphVersions.drafts`. The work on its tables counts again if the doors return.
        self._recorded: BuiltGraph | None = None

    def graph(self, is_query: bool = False, keys: tuple[str, ...] = ()) -> Graph:
        """The graph as things stand. A query works on a draft's tables; a mere look does not."""
        built, version = self._current(is_query)
        return built.unlocked(self._graphs.space.doors_for(keys, version.doors), version.tables)

    def built(self) -> tuple[BuiltGraph, GraphVersion]:
        """What `graph` is made from."""
        return self._current(False)

    def trial(self, plan: WallPlan, keys: tuple[str, ...]) -> tuple[Graph, ProfileGeometry]:
        """The graph for other walls, which is not kept."""
        graphs, (built, version) = self._graphs, self._current(False)
        built = graphs._adapted(built, self._key, version.following(plan, version.doors))
        doors = graphs.space.doors_for(keys, version.doors)
        return built.unlocked(doors, (0, 0)), built.geometry

    def _current(self, is_query: bool) -> tuple[BuiltGraph, GraphVersion]:
        """The graph and version for today's walls and doors, with a draft made if need be."""
        graphs, key = self._graphs, self._key
        plan, history = graphs.space.plan, graphs.versions
        doors = graphs.doors_in(plan)
        live, known = graphs._live_version(key), history.drafts.get(key)
        if live and live.plan == plan and live.doors == doors:
            built = graphs._built_for(key, live)
            self.draft = self._version = self._recorded = None
            if known and is_query:
                del history.drafts[key]
            return built, live
        latest = known or live or GraphVersion(plan, doors, ALL_TABLES)
        version = latest.following(plan, doors)
        built = self.draft if self.draft and version is self._version else self._draft_of(version)
        if is_query and version.tables != ALL_TABLES:
            version, _ = _fill_tables(built, version, _TABLE_WORK_PER_QUERY)
        if version is not known and (is_query or not (known or live)):
            history.drafts[key] = version
            if len(history.drafts) > _DRAFTS_KEPT:
                del history.drafts[next(iter(history.drafts))]
        if version is history.drafts.get(key):
            self._recorded = built
        self.draft, self._version = built, version
        return built, version

    def _draft_of(self, version: GraphVersion) -> BuiltGraph:
        graphs, key, old, recorded = self._graphs, self._key, self.draft, self._recorded
        if recorded and (recorded.geometry.plan, recorded.doors) == version[:2]:
            return recorded
        if old is None and (live := graphs._live_version(key)):
            old = graphs._built_for(key, live)
        return graphs._adapted(old, key, version)
