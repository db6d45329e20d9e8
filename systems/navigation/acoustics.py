"""How far sound has to travel: round walls and through open doors, whatever the terrain."""

from functools import cached_property, partial

import numpy as np

from footfall.components.records import Array
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind, bare_ground
from footfall.systems.navigation.requests.planner import Planner, new_requests
from footfall.systems.spatial.eviction import nearest_room
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.space import Space


class Acoustics:
    def __init__(self, space: Space) -> None:
        self._space, self._walls = space, partial(space.walls_blocking, Blocks.SOUND)

    @cached_property
    def _planner(self) -> Planner:
        graphs = GraphCache(self._space, GraphKind.AUTO, None, is_bare=True)
        return Planner(graphs.view(0.0), lambda: bare_ground(self._walls()), 1.0, 0.0)

    def carries(self, origin: complex, listeners: Array, ranges: Array) -> Array:
        """Which listeners are within their range of `origin`, by the shortest way."""
        if not np.isfinite(self._space.depenetrate(np.array([origin]), 0.0, self._walls())[0]):
            origin = nearest_room(self._space, origin, 0.0)  # a slammed door is heard from its face
        requests, limits = new_requests(len(listeners)), ranges + 1e-6
        requests["start"], requests["goal"], requests["cost_limit"] = origin, listeners, limits
        self._planner.answer(requests)
        heard: Array = (requests["last"] > requests["first"]) & (requests["length"] <= limits)
        return heard
