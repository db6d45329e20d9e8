"""Keeps a source's newcomers out of any part of it that is cut off from where they are sent."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from footfall.components.access import Rule
from footfall.components.records import Array
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import NO_OBSTACLES, Traveller
from footfall.systems.navigation.regions import Region
from footfall.systems.navigation.requests.planner import NO_OTHER_GOALS, new_requests
from footfall.systems.navigation.requests.shut_doors import Ways, greedy_searcher
from footfall.systems.places import resolve
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.per_agent_geometry import in_effect
from footfall.systems.spatial.space import Collider

_MOST_VIEWPOINTS = 8


class _Survey(NamedTuple):
    as_of: object
    spots: Array  # one in each of a source's connected areas


class Pockets:
    """Sorts the spots of sources that walls divide. What it remembers changes no result."""

    def __init__(self, world: PluginHost) -> None:
        self._space, self._graphs = world.space, world.get(GraphCache)
        self._searcher = greedy_searcher()
        self._surveys: dict[int, _Survey] = {}  # by the source's entity

    def forget(self, entity: int) -> None:
        self._surveys.pop(entity, None)

    def avoid(
        self,
        entity: int,
        spots: Array,
        place: Any,
        radius: float,
        rule: Rule,
        probes: Callable[[], Array],
    ) -> Array:
        """Those of a source's spots that have a way to a place, if any part of it has.

        Failing that, it is those that an open door would give a way; and failing that, all.
        `probes` gives the same spots all over the source whenever the walls are the same.
        """
        space = self._space
        body = Collider(space, radius, in_effect(rule))
        as_of = space.version, space.store.restores, body.rule, len(self._graphs.sizes.clearances)
        if entity not in self._surveys or self._surveys[entity].as_of != as_of:
            self._surveys[entity] = _Survey(as_of, self._one_in_each_area(body, probes()))
        if len(areas := self._surveys[entity].spots) < 2:
            return spots
        goal, ways = resolve(place, space, rule), self._ways_for(body)
        others = goal.goals if isinstance(goal, Region) else NO_OTHER_GOALS
        requests = new_requests(len(spots) + len(areas))
        requests["start"], requests["radius"] = np.append(spots, areas), radius
        requests["goal"], requests["last_other"] = others[0] if len(others) else goal, len(others)
        for if_open in (False, True):
            if (has_way := ways.exist_for(requests, others, if_open=if_open)).any():
                return np.compress(has_way[: len(spots)], spots)
        return spots

    def _one_in_each_area(self, body: Collider, probes: Array) -> Array:
        if _are_joined_by_sight(body, probes):  # as is usual, and it needs no graph
            return probes[:1]
        areas = self._ways_for(body).areas_at(probes, body.radius)
        return probes.take(np.unique(areas, return_index=True)[1])

    def _ways_for(self, body: Collider) -> Ways:
        graphs, rule = self._graphs, body.rule
        view = graphs.view(graphs.sizes.clearance_for(body.radius), rule.profile)
        ground = graphs.grounds.now(Traveller(rule), NO_OBSTACLES)
        return Ways(self._space, *view.built(), rule.keys, ground, self._searcher)


def _are_joined_by_sight(body: Collider, spots: Array) -> bool:
    """Whether a body can surely walk from any of the spots to any other, by straight lines."""
    is_joined = np.arange(len(spots)) == 0
    for count in range(_MOST_VIEWPOINTS):
        if is_joined.all():
            break
        joined, rest = spots[is_joined], spots[~is_joined]
        eye = np.full(len(rest), joined[count % len(joined)])
        is_joined[~is_joined] = body.lines_are_clear(eye, rest) & body.lines_are_clear(rest, eye)
    return bool(is_joined.all())
