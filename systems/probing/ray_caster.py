"""Runs rays and fans against the world as it is. It writes nothing that the run can see."""

from functools import cache, cached_property

import numpy as np

from footfall.components.body import MOTION
from footfall.components.records import Array
from footfall.components.store import Store
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.probing.casting import BLANK, CAST, cast_all
from footfall.systems.probing.fans import new_tray, scan_all
from footfall.systems.probing.ray_fan import Fan
from footfall.systems.probing.scene import Scene
from footfall.systems.probing.solids import Solids
from footfall.systems.spatial.neighbours import Crowd, NeighbourIndex
from footfall.systems.spatial.space import Space

_CASTS_PER_THREAD, _FAN_RAYS_PER_THREAD = 500, 4000
_A_FEW = np.arange(8)  # agents, which are not worth sorting or sharing out
_NOTHING = np.zeros(0, np.int64)


class RayCaster:
    def __init__(self, space: Space, crowds: NeighbourIndex, workers: WorkerPool) -> None:
        self._space, self._crowds, self._workers = space, crowds, workers
        self._seen: tuple[object, object, object] = None, None, None  # by `_solids`

    def solids(self) -> Solids:
        """As they stand now. Bodies are numbered on from their `count`."""
        space, seen = self._space, self._seen
        plan, obstacles, doors = space.plan, space.obstacles.index(), space.doors
        if plan is not seen[0] or obstacles is not seen[1] or doors != seen[2]:
            self._solids.catch_up()
            self._seen = plan, obstacles, doors
        return self._solids

    def scene(self, ignored: Array = _NOTHING, *, with_bodies: bool = True) -> Scene:
        solids, crowd = self.solids(), self._crowds.index() if with_bodies else _nobody()
        return Scene(*solids.layers, crowd, solids.count, ignored)

    def cast_one(
        self, scene: Scene, start: complex, end: complex, radius: float
    ) -> tuple[complex, float, complex, int]:
        """Where it stops, how far that is, the normal and the thing."""
        casts = np.array([(start, end, *BLANK)], CAST)
        cast_all(scene, casts, radius, 0, 1)
        _, at, distance, normal, thing = casts.tolist()[0]
        return at, distance, normal, thing

    def cast_many(self, scene: Scene, starts: Array, ends: Array, radius: float) -> Array:
        """A `CAST` for each."""
        casts = np.empty(len(starts), CAST)
        for name, values in zip(CAST.names or (), (starts, ends, *BLANK), strict=True):
            casts[name] = values
        self._workers.share(cast_all, (scene, casts, radius), len(casts), _CASTS_PER_THREAD)
        return casts

    def scan(self, rows: Array, fan: Fan) -> Array:
        """A line of distances for each of the agents in `rows`."""
        scene, out = self.scene(), np.empty((len(rows), len(fan.ways)))
        facings = self._space.store.agents.column((MOTION, "facing"))[rows]
        # Neighbours read the same memory, so they take their turns together.
        is_few = len(rows) <= len(_A_FEW)
        turns = _A_FEW if is_few else scene.crowd.places[rows].argsort()
        arguments = scene, fan, np.ascontiguousarray(rows, np.int64), facings, turns, out
        least = 1 + _FAN_RAYS_PER_THREAD // len(fan.ways)
        self._workers.share(scan_all, arguments, len(rows), least, scratch=self._trays)
        return out

    @cached_property
    def _trays(self) -> PerWorker:
        return PerWorker(new_tray)

    @cached_property
    def _solids(self) -> Solids:
        return Solids(self._space)


@cache
def _nobody() -> Crowd:
    return NeighbourIndex(Store()).index()
