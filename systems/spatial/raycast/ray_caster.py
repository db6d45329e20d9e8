"""Runs rays and lidar against the world as it is. It writes nothing that the run can see."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import count
from typing import cast
from weakref import WeakValueDictionary

import numpy as np
import shapely

from footfall.components.body import MAX_COORDINATE, MOTION, bodies_of
from footfall.components.level_parts import Area, Wall
from footfall.components.records import Array
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.door_set import Doors, flags_of
from footfall.systems.spatial.hashing import hash_to_fit
from footfall.systems.spatial.neighbours import NO_CROWD, NeighbourIndex
from footfall.systems.spatial.obstacles import CRATE_TOLERANCE, Obstacles
from footfall.systems.spatial.outlines import SEGMENT, Blocks, blocks_of, outline_each
from footfall.systems.spatial.raycast.added_solids import AddedSolids
from footfall.systems.spatial.raycast.casting import CAST, MISS, RayLayer, RayScene, cast_all
from footfall.systems.spatial.raycast.lidar import Fan, new_scratch, scan_all
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry import Geometry
from footfall.systems.spatial.vectors import TOLERANCE
from footfall.systems.spatial.wall_plan import WallPlan

_WALL_TOLERANCE = 10 * TOLERANCE  # m
_BEYOND_REACH = 4 * MAX_COORDINATE  # m; no level and no ray goes so far
_CASTS_PER_THREAD, _FAN_RAYS_PER_THREAD = 500, 4000
_A_FEW = np.arange(8)  # agents, which are not worth sorting or sharing out
_NOTHING = np.zeros(0, np.int64)

_outer_walls: WeakValueDictionary[Box, Wall] = WeakValueDictionary()


class Solids:
    """The level's edge and walls, the doors, the walls added or carved and the crates, so numbered.

    Each is named by a wall, a door's name or a crate's entity. Bodies are numbered on from `count`.
    """

    def __init__(self, space: Space) -> None:
        self._space, self._bounds, layout = space, space.layout.bounds, space.layout
        # Copies of a simulation share this wall, as they do any. It is as large as a file allows.
        self._edge = _outer_walls.setdefault(self._bounds, Wall(self._outside(MAX_COORDINATE)))
        self._own = [self._edge, *layout.walls]
        self._own_numbers: dict[object, int] = {it: n for n, it in enumerate(self._own)}
        self.first_door = len(self._own)
        shapes = [self._outside(_BEYOND_REACH), *(wall.shape for wall in layout.walls)]
        edges = hash_to_fit(self._bounds, outline_each(shapes, solid=True))
        self._as_built = RayLayer(edges, _blocks_of_each(self._own), 0, _WALL_TOLERANCE)
        self._added = AddedSolids(self._bounds)
        no_edges = hash_to_fit(self._bounds, np.zeros(0, SEGMENT))
        self.no_crates = RayLayer(no_edges, _blocks_of_each([]), 0, CRATE_TOLERANCE)
        self._wall_numbers: dict[Wall, int] | None = None  # of those; made when first wanted
        self._seen: tuple[WallPlan, Doors, Obstacles] | None = None

    def refresh(self) -> None:
        """Make again each layer that has changed. The other members are as of the last call."""
        space, seen = self._space, self._seen
        plan, obstacles = space.plan, space.obstacles.index()
        doors = space.doors_in(plan, for_bodies=False)
        if seen and plan is seen[0] and doors == seen[1] and obstacles is seen[2]:
            return
        self._seen = None  # until all is done, in case memory runs out
        if not seen or (plan.removed, plan.carved) != (seen[0].removed, seen[0].carved):
            self._switch_own_walls(space.geometry)
        if not seen or (plan is not seen[0] and _solids_of(plan) != _solids_of(seen[0])):
            self._list_added(space.geometry)
        if not seen or obstacles is not seen[2]:
            self._crates, self.crates = self._crate_layer(obstacles), list(space.obstacles.crates)
        blocks = self._added.blocks()
        blocks[: len(doors)][flags_of(doors)] = 0
        added = RayLayer(self._added.edges, blocks, self.first_door, _WALL_TOLERANCE)
        self.first_crate = self.first_door + len(blocks)
        self.count = self.first_crate + len(self.crates)
        self.layers = self._level, added, self._crates._replace(first=self.first_crate)
        self._seen = plan, doors, obstacles

    def with_doors_shut(self) -> RayLayer:
        return self.layers[1]._replace(blocks=self._added.blocks())

    def named_by(self, number: int) -> Wall | str | int:
        for names in (self._own, self.doors, self._walls):
            if number < len(names):
                return cast(Wall | str, names[number])
            number -= len(names)
        return self.crates[number]

    def number_of(self, name: Wall | str | int) -> int | None:
        """The reverse of `named_by`; None for what is not here."""
        if isinstance(name, str):
            slot = self._space.geometry.door_slots.get(name)
            return None if slot is None else self.first_door + slot
        if not isinstance(name, Wall):  # crates are numbered as they are added
            place = bisect_left(self.crates, name)
            return self.first_crate + place if name in self.crates[place : place + 1] else None
        if self._wall_numbers is None:
            first = self.first_door + len(self.doors)
            self._wall_numbers = dict(zip(self._walls, count(first)))
        number = self._wall_numbers.get(name, self._own_numbers.get(name))
        if number is None and name.shape == self._edge.shape:
            return 0  # the edge, as read back from a file
        return number

    def _switch_own_walls(self, geometry: Geometry) -> None:
        """Switch off the level's walls that are gone, or carved: those go among the added ones."""
        self._own_carved = tuple(filter(self._own_numbers.__contains__, geometry.carved))
        blocks = self._as_built.blocks.copy()
        blocks[1:][list(geometry.plan.removed)] = 0
        blocks[[*map(self._own_numbers.__getitem__, self._own_carved)]] = 0
        self._level = self._as_built._replace(blocks=blocks)

    def _list_added(self, geometry: Geometry) -> None:
        walls, carved = geometry.plan.added + self._own_carved, geometry.carved
        standing = tuple(map(carved.get, walls, walls)) if carved else walls
        self._added.update(geometry.door_set.members + standing)
        self.doors, self._walls = geometry.door_set.names, walls
        self._wall_numbers = None

    def _crate_layer(self, obstacles: Obstacles) -> RayLayer:
        edges = self._space.obstacles.outlines().edges.copy()
        shifts = obstacles.table["at"][edges["owner"]]
        edges["a"] += shifts
        edges["b"] += shifts
        blocks = np.where(obstacles.table["opaque"], Blocks.CRATE, Blocks.GLASS_CRATE)
        blocks = blocks[: len(self._space.obstacles.crates)].astype(np.uint8)
        return RayLayer(hash_to_fit(self._bounds, edges), blocks, 0, CRATE_TOLERANCE)

    def _outside(self, far: float) -> Area:
        """All that lies round the level, out to `far`."""
        return cast(Area, shapely.box(-far, -far, far, far) - shapely.box(*self._bounds))


class RayCaster:
    """Casts batches of rays on the worker threads."""

    def __init__(self, space: Space, crowds: NeighbourIndex, workers: WorkerPool) -> None:
        self._space, self._crowds, self._workers = space, crowds, workers
        self._scratch = PerWorker(new_scratch)
        self._solids: Solids | None = None  # made when first wanted

    def solids(self) -> Solids:
        """The solids as they stand now."""
        self._solids = self._solids or Solids(self._space)
        self._solids.refresh()
        return self._solids

    def scene(
        self, ignored: Array = _NOTHING, *, with_bodies: bool = True, blocks: int = Blocks.RAYS
    ) -> RayScene:
        """What stops a ray now: the solids that block `blocks`, and bodies. `ignored` is sorted."""
        solids, crowd = self.solids(), self._crowds.index() if with_bodies else NO_CROWD
        return RayScene(*solids.layers, crowd, solids.count, ignored, int(blocks))

    def lasting_scene(self, blocks: int) -> RayScene:
        """A scene that holds for as long as the plan does: doors shut, and no crates or bodies."""
        solids, scene = self.solids(), self.scene(with_bodies=False, blocks=blocks)
        return scene._replace(added=solids.with_doors_shut(), crates=solids.no_crates)

    def cast_one(
        self, scene: RayScene, start: complex, end: complex, radius: float
    ) -> tuple[complex, float, complex, int]:
        """Where a ray stops, how far that is, the normal and the thing."""
        casts = np.array([(start, end, *MISS)], CAST)
        cast_all(scene, casts, radius, 0, 1)
        _, at, distance, normal, thing = casts.tolist()[0]
        return at, distance, normal, thing

    def cast_many(self, scene: RayScene, starts: Array, ends: Array, radius: float) -> Array:
        """A `CAST` for each ray."""
        casts = np.empty(len(starts), CAST)
        for name, values in zip(CAST.names or (), (starts, ends, *MISS), strict=True):
            casts[name] = values
        self._workers.share(cast_all, (scene, casts, radius), len(casts), _CASTS_PER_THREAD)
        return casts

    def scan(self, rows: Array, fan: Fan, *, sight: bool = False) -> Array:
        """Lidar: a line of distances for each of the agents in `rows`."""
        scene = self.scene(with_bodies=False, blocks=Blocks.SIGHT) if sight else self.scene()
        agents, out = self._space.store.agents, np.empty((len(rows), len(fan.ways)))
        eyes, facings = bodies_of(agents).at[rows], agents.column((MOTION, "facing"))[rows]
        # Neighbours read the same memory, so they take their turns together.
        order = _A_FEW if len(rows) <= len(_A_FEW) else self._crowds.index().places[rows].argsort()
        arguments = scene, fan, np.ascontiguousarray(rows, np.int64), eyes, facings, order, out
        least = 1 + _FAN_RAYS_PER_THREAD // len(fan.ways)
        self._workers.share(scan_all, arguments, len(rows), least, scratch=self._scratch)
        return out


def _solids_of(plan: WallPlan) -> object:
    return plan.added, plan.carved, plan.doors


def _blocks_of_each(walls: Sequence[Wall]) -> Array:
    return np.fromiter(map(blocks_of, walls), np.uint8, len(walls))
