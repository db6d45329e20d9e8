"""Finds the shut doors that are to blame where there is no way.

They are those on a route that is found with every door open, less any that can be walked round.
Requests between the same two areas share one such search.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import shapely

from footfall.components.level_parts import LevelDoor
from footfall.components.records import NOBODY, Array, as_pairs, as_points
from footfall.components.travel import Reason
from footfall.systems.navigation.graphs.model import NO_OBSTACLES, BuiltGraph, Graph, Ground
from footfall.systems.navigation.graphs.versions import GraphVersion
from footfall.systems.navigation.regions import indexes_in
from footfall.systems.navigation.requests.planner import (
    NO_BUDGET,
    NO_OTHER_GOALS,
    NO_SEARCH,
    Searcher,
    new_requests,
)
from footfall.systems.navigation.search import workspace
from footfall.systems.navigation.search.areas import areas_at
from footfall.systems.navigation.search.workspace import Answer
from footfall.systems.spatial.jam_map import NO_JAMS
from footfall.systems.spatial.space import Space

_WEIGHT = 2.0  # of the heuristic: any fair route will do, so the search may be greedy
_WEIGHT_ON_A_GRID = 8.0  # where it has far more nodes to go through
_GRAZE = 1e-4  # m by which a body has to overlap a door, since routes touch the walls beside it
_CLEAR = 1.01  # radii from a door at which a body surely fits in front of it
_QUESTION = ["start", "goal", "radius", "first_other", "last_other"]
_MAY_BE_A_DOOR = np.isin(
    range(len(Reason)), (Reason.OTHER_AREA, Reason.OFF_GRAPH, Reason.WRONG_WAY)
)


class Blame(NamedTuple):
    """Some requests, and the shut doors that are in the way of each."""

    indexes: Array  # of the requests
    numbers: Array  # for each of those, its place in `doors`
    doors: list[tuple[str, ...]]  # names, in the order that they would be met


class _Contacts(NamedTuple):
    """Where the legs of some routes run into doors."""

    routes: Array
    legs: Array  # the waypoints that they end at
    lines: Array
    doors: Array


def may_be_shut_out(requests: Array) -> Array:
    """The indexes of the answered requests whose reasons a shut door could account for."""
    indexes = _MAY_BE_A_DOOR.take(requests["reason"]).nonzero()[0]
    return indexes[requests["answer"][indexes] != Answer.PENDING.value] if len(indexes) else indexes


def greedy_searcher() -> Searcher:
    return Searcher(_WEIGHT, 0.0)


class Ways:
    """Which ways one kind of traveller has on a graph: as the doors stand, and were all open."""

    def __init__(
        self,
        space: Space,
        built: BuiltGraph,
        version: GraphVersion,
        keys: tuple[str, ...],
        ground: Ground,
        searcher: Searcher,
    ) -> None:
        """`searcher` is from `greedy_searcher`, and is only memory to work in."""
        self._space, self._built, self._tables = space, built, version.tables
        self._doors = space.doors_for(keys, version.doors, version.plan)
        self._now = built.unlocked(self._doors, self._tables), ground
        self._searcher = searcher

    def areas_at(self, points: Array, radii: Array | float) -> Array:
        """A label for each point, which it shares with those that can be walked to and back."""
        return areas_at(*self._now, self._fitted(*self._now, False), points, radii)

    def exist_for(self, requests: Array, goals: Array, *, if_open: bool = False) -> Array:
        """Whether each of some new requests has a way, going by area alone."""
        graph, ground = self._if_open if if_open else self._now
        self._fitted(graph, ground, False)
        self._searcher.run(graph, ground, requests := requests.copy(), goals, NO_SEARCH)
        return np.asarray(requests["answer"] != Answer.BY_AREA.value)

    def blame(self, requests: Array, indexes: Array, goals: Array) -> Blame:
        """Find the doors in the way of the failed requests at these indexes."""
        if all(self._doors):
            return Blame(indexes[:0], indexes[:0], [])
        failed = requests[indexes]
        firsts, numbers = self._alike(failed, goals)
        trials, slack = new_requests(len(firsts)), failed["slack"][firsts]
        trials[_QUESTION] = failed[firsts][_QUESTION]
        trials["slack"] = np.where(np.isfinite(slack), slack, 0.0)
        search = self._fitted(*self._if_open, True)
        search.state["weight"] = _WEIGHT_ON_A_GRID if self._if_open[0].cell_size else _WEIGHT
        self._searcher.run(*self._if_open, trials, goals, NO_BUDGET)
        doors = self._doors_on(trials, self._searcher.waypoints.copy())
        has_any = np.array([len(names) > 0 for names in doors])[numbers]
        return Blame(indexes[has_any], numbers[has_any], doors)

    @cached_property
    def _if_open(self) -> tuple[Graph, Ground]:
        graph = self._built.unlocked((True,) * len(self._doors), self._tables)
        walls = self._built.geometry.solid.all_open
        return graph, self._now[1]._replace(walls=walls, obstacles=NO_OBSTACLES, jams=NO_JAMS)

    @cached_property
    def _shut(self) -> list[LevelDoor]:
        doors = zip(self._built.geometry.geometry.doors, self._doors, strict=True)
        return [door for door, is_open in doors if door and not is_open]

    def _fitted(self, graph: Graph, ground: Ground, may_search: bool) -> workspace.Search:
        self._searcher.search = workspace.fitted(self._searcher.search, graph, ground, may_search)
        return self._searcher.search

    def _alike(self, requests: Array, goals: Array) -> tuple[Array, Array]:
        """The first of each set of requests between the same areas, and each one's set."""
        count, radii = len(requests), requests["radius"]
        if count == 1:
            return np.zeros(1, np.int64), np.zeros(1, np.int64)
        ends = np.concatenate([requests["start"], requests["goal"]])
        starts, targets = self.areas_at(ends, np.tile(radii, 2)).reshape(2, count)
        places = np.full(count, NOBODY)
        if len(some := np.flatnonzero(requests["last_other"] > requests["first_other"])):
            # A place goes by its area too, if it has just one.
            firsts, one, which = np.unique(requests["first_other"][some], True, True)
            sizes = requests["last_other"][some[one]] - firsts
            points = goals[indexes_in(firsts, firsts + sizes)]
            areas = self.areas_at(points, np.repeat(radii[some[one]], sizes))
            offsets, has_room = np.cumsum(sizes) - sizes, areas != NOBODY
            low = np.minimum.reduceat(np.where(has_room, areas, areas.max()), offsets)
            high = np.maximum.reduceat(np.where(has_room, areas, areas.min()), offsets)
            places[some] = np.where(low == high, NOBODY, firsts)[which]
            targets[some] = np.where(low == high, low, NOBODY)[which]
            # Labels of ground with no node hold only within one call.
            places[some] = np.where(targets[some] < NOBODY, len(goals), places[some])
        numbers = np.zeros(count, np.int64)
        for column in (starts, targets, places):
            labels = np.unique(column, return_inverse=True)[1]
            _, firsts, numbers = np.unique(numbers * count + labels, True, True)
        return firsts, numbers

    def _doors_on(self, trials: Array, waypoints: Array) -> list[tuple[str, ...]]:
        """For each trial, the names of the shut doors that its route cannot do without."""
        contacts, names = self._contacts(trials, waypoints), [door.name for door in self._shut]
        met: list[dict[str, None]] = [{} for _ in trials]
        for route, door in zip(contacts.routes.tolist(), contacts.doors.tolist(), strict=True):
            met[route][names[door]] = None
        if several := [route for route, doors in enumerate(met) if len(doors) > 1]:
            is_doubtful = np.isin(contacts.routes, several)
            for route, doors in self._needed(trials, waypoints, contacts, is_doubtful):
                met[route] = dict.fromkeys(names[door] for door in doors)
        return [tuple(doors) for doors in met]

    def _contacts(self, trials: Array, waypoints: Array) -> _Contacts:
        firsts, lasts = trials["first"], trials["last"]
        seconds = np.minimum(firsts + 1, lasts)
        routes, legs = np.repeat(range(len(trials)), lasts - seconds), indexes_in(seconds, lasts)
        is_walked = ~waypoints["is_link"][legs]
        routes, legs = routes[is_walked], legs[is_walked]
        ends = [as_pairs(waypoints["at"][each]) for each in (legs - 1, legs)]
        lines = np.asarray(shapely.linestrings(np.stack(ends, axis=1)))
        tree = shapely.STRtree([door.shape for door in self._shut])
        hits, doors = tree.query(lines, "dwithin", np.maximum(trials["radius"][routes] - _GRAZE, 0))
        return _Contacts(routes[hits], legs[hits], lines[hits], doors)

    def _needed(
        self, trials: Array, waypoints: Array, contacts: _Contacts, is_doubtful: Array
    ) -> Iterator[tuple[int, list[int]]]:
        """Each route, and its doors in order, less those that it can get beyond another way."""
        routes, legs, lines, doors = (each[is_doubtful] for each in contacts)
        radius, behind = float(trials["radius"].max()), waypoints["at"][legs - 1]
        shapes = np.array([door.shape for door in self._shut], object)[doors]
        near = shapely.intersection(lines, shapely.buffer(shapes, _CLEAR * radius + _GRAZE))
        gaps = shapely.shortest_line(near, shapely.points(as_pairs(behind)))
        fronts, order = (
            as_points(shapely.get_coordinates(gaps)[::2]),
            np.lexsort((doors, shapely.length(gaps), legs)),
        )
        groups = np.split(order, np.flatnonzero(np.diff(routes[order])) + 1)
        stops = [np.append(fronts[each], trials["end"][routes[each[0]]]) for each in groups]
        ends = np.array([pair for each in stops for pair in combinations(each, 2)]).T
        pairs = new_requests(ends.shape[1])
        (pairs["start"], pairs["goal"]), pairs["radius"] = ends, radius
        is_joined = self.exist_for(pairs, NO_OTHER_GOALS)
        # The front of one door may be inside the one before.
        is_joined &= self._space.lines_are_clear(ends[1], ends[1], radius, self._now[1].walls)
        answers = iter(is_joined.tolist())
        for group in groups:
            furthest, stop, needed = list(range(len(group))), 0, []
            for this, that in combinations(range(len(group) + 1), 2):
                furthest[this] = that if next(answers) else furthest[this]
            while stop < len(group) and (stop := furthest[stop]) < len(group):
                needed.append(int(doors[group[stop]]))
                stop += 1
            yield int(routes[group[0]]), needed
