"""`nearest` for an agent or a group: its arguments, its answer, and the trees that it keeps."""

import math
from collections.abc import Hashable, Iterator
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
from cachetools import LRUCache

from footfall.components.access import RULE, Rule
from footfall.components.body import Body, bodies_of
from footfall.components.errors import amount
from footfall.components.records import POINT, Array, grown, new_named_tuple
from footfall.components.tables import ENTITIES, Rows
from footfall.components.things import CARRIERS, points_of
from footfall.components.travel import WAYPOINT
from footfall.game.handles.entity_sets import EntitySet, LiveMembers
from footfall.game.handles.targets import check_world, entities_of, locate
from footfall.game.pathfinder import pathfinder_in, planner_of
from footfall.game.world import World
from footfall.systems.arguments import read_choice, read_flag
from footfall.systems.jit.precompile import prepare_package
from footfall.systems.jit.workers import PerWorker
from footfall.systems.navigation import nearest as walk_kernels
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.nearest import by_walk, choosing
from footfall.systems.navigation.nearest.spots import SpotTree, landmarks_of, new_spots
from footfall.systems.navigation.requests.planner import Planner
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.spatial import nearest as line_kernels
from footfall.systems.spatial.depenetration import WEDGED
from footfall.systems.spatial.nearest import by_line
from footfall.systems.spatial.nearest.by_line import NearestQuery
from footfall.systems.spatial.nearest.point_tree import Candidates, new_tree, update_tree
from footfall.systems.spatial.visibility import Occluders, occluders_in
from footfall.systems.things.carrying import Carrying

_TREES_KEPT, _BODIES_KEPT = 16, 16
_ASKERS_PER_THREAD = 1000
_FIRST_ROOM = 256  # waypoints
_RADIUS, _LAYER = Body.radius.column, Body.layer.column
_NO_CARRIERS, _THE_FIRST = np.zeros(0, np.int32), np.zeros(1, np.int64)


class Measure(StrEnum):
    LINE = "line"
    WALK = "walk"


class _CandidateIndex:
    """The tree of one set of candidates, and where each kind of body would stand at them."""

    def __init__(self, rows: int) -> None:
        self.tree = new_tree(rows)
        self._spots: LRUCache[Planner, tuple[SpotTree, Array, object]] = LRUCache(_BODIES_KEPT)

    def spots_for(
        self, planner: Planner, graph: Graph, ground: Ground, version: object
    ) -> SpotTree:
        """The spots for a planner, which has this graph at this version of the ground."""
        spots, areas, as_of = self._spots.get(planner) or (None, None, None)
        is_current = as_of == version and areas is graph.area
        if not (spots and is_current and spots.landmarks is landmarks_of(graph)):
            spots = new_spots(self.tree, graph, ground, spots)
            self._spots[planner] = spots, graph.area, version
        return spots


class NearestFinder:
    """Answers `nearest` for one world. All that it keeps is a cache, checked at each call."""

    def __init__(self, world: World) -> None:
        self._world, self._scratch = world, PerWorker(by_line.new_scratch)
        self._walk_scratch, self._route = choosing.new_scratch(0), np.zeros(_FIRST_ROOM, WAYPOINT)
        self._indexes: LRUCache[Hashable, _CandidateIndex] = LRUCache(_TREES_KEPT)
        self._planners: LRUCache[tuple[float, Rule, int], Planner] = LRUCache(_BODIES_KEPT)
        self._occluders: Occluders | None = None

    def find(
        self, rows: Array, candidates: Any, by: Any, within: Any, visible: Any
    ) -> NearestQuery:
        """Check the arguments, and answer for the agents in these rows."""
        measure, by_sight = read_choice(by, Measure, "by"), read_flag(visible, "visible")
        reach = math.inf if within is None else amount(within, "within")
        index, world, count = self._index_of(candidates), self._world, len(rows)
        if by_sight or self._occluders is None:
            self._occluders = occluders_in(world.space)
        terms = bodies_of(world.agents), world.agents[WEDGED], self._occluders, by_sight, reach
        answers = np.empty(count, np.int64), np.empty(count), np.empty(count, POINT)
        query: NearestQuery = new_named_tuple(NearestQuery, (*terms, rows, *answers))
        if measure is Measure.LINE:
            find, arguments = by_line.find_by_line, (index.tree, query)
            world.workers.share(find, arguments, count, _ASKERS_PER_THREAD, None, self._scratch)
        else:
            prepare_package(walk_kernels.__name__)
            for planner, some in self._by_planner(rows):
                self._walk(planner, index, query, some)
        return query

    def _walk(
        self, planner: Planner, index: _CandidateIndex, query: NearestQuery, some: Array
    ) -> None:
        (graph, ground, search), space = planner.prepared(), self._world.space
        spots = index.spots_for(planner, graph, ground, (space.version, space.store.restores))
        if len(self._walk_scratch.estimates) < len(search.visits):
            self._walk_scratch = choosing.new_scratch(len(search.visits))
        walk = new_named_tuple(choosing.WalkQuery, (query, spots, self._walk_scratch))
        find = partial(by_walk.find_by_walk, graph, ground, search, walk)
        while (done := find(some, self._route)) < len(some):
            some, self._route = some[done:], grown(self._route, len(self._route) + 1)

    def _by_planner(self, rows: Array) -> Iterator[tuple[Planner, Array]]:
        """Each planner that these agents need, and the indexes of those that it serves."""
        agents, sizes = self._world.agents, self._world.get(NavigationSystem).clearances_of(rows)
        if len(rows) == 1:
            yield self._planner_for(rows.item(), sizes.item()), _THE_FIRST
            return
        traits = np.stack([sizes, agents.column(_LAYER)[rows], agents.column(RULE)[rows]])
        order = np.lexsort((agents.column(_RADIUS)[rows], *traits))  # equal bodies share spots
        cuts = np.flatnonzero(np.diff(traits[:, order]).any(axis=0)) + 1
        for some in np.split(order, cuts) if len(rows) else ():
            yield self._planner_for(rows.item(some[0]), sizes.item(some[0])), some

    def _planner_for(self, row: int, clearance: float) -> Planner:
        world = self._world
        key = clearance, world.space.rule_at(row), world.agents.column(_LAYER).item(row)
        if (planner := self._planners.get(key)) is None:
            planner = self._planners[key] = planner_of(pathfinder_in(world, *key))
        return planner

    def _index_of(self, given: Any) -> _CandidateIndex:
        """The index of a user's candidates, as they are now."""
        key, candidates = self._read_candidates(given)
        index, rows = self._indexes.get(key), len(candidates.entities)
        if index is None or len(index.tree.at) < rows:
            prepare_package(line_kernels.__name__)
            index = self._indexes[key] = _CandidateIndex(rows + rows // 2)
        update_tree(index.tree, candidates)
        return index

    def _read_candidates(self, given: Any) -> tuple[Hashable, Candidates]:
        """The candidates, and a key that others much like them would have too."""
        world = self._world
        if isinstance(given, EntitySet):
            check_world(world, given)
            world.refresh()
            home, (key, is_member) = given._home, _membership(given)
            is_carried = home is not world.agents and world.get(Carrying).has_begun()
            carriers = home[CARRIERS].view(np.int32) if is_carried else _NO_CARRIERS
            parts = is_member, home[ENTITIES], _points_in(world, home), carriers
        else:
            entities = entities_of(world, given, "the candidates")
            key, parts = None, (entities > 0, entities, locate(world, entities).at, _NO_CARRIERS)
        return key, new_named_tuple(Candidates, (*parts, bodies_of(world.agents).at))


def install(world: World) -> None:
    """The plugin that answers `nearest`."""
    world.provide(NearestFinder(world))


def _points_in(world: World, home: Rows) -> Array:
    return bodies_of(home).at if home is world.agents else points_of(home)


def _membership(given: EntitySet[Any]) -> tuple[Hashable, Array]:
    """A key for a set, and a mask of its rows."""
    members, home = given._members, given._home
    if isinstance(members, LiveMembers):
        return members, home.mask_of(members.kinds, members.without)
    rows, is_member = members(), np.zeros(home.size, np.bool_)
    is_member[rows] = True
    return (home, *rows[-1:].tolist()), is_member
