"""Runs rays and fans against the world as it is. It writes nothing that the run can see."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import cast
from weakref import WeakValueDictionary

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE, MOTION
from footfall.components.level_parts import Area, Wall
from footfall.components.records import Array, as_points
from footfall.components.store import Store
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.hashing import SpatialHash, fitting_frame, hash_segments
from footfall.systems.spatial.neighbours import Crowd, NeighbourIndex
from footfall.systems.spatial.obstacles import CRATE_SKIN, Obstacles
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.raycast.casting import BLANK, CAST, cast_all
from footfall.systems.spatial.raycast.lidar import Fan, new_scratch, scan_all
from footfall.systems.spatial.raycast.scene import Scene, SolidLayer
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import TOLERANCE

_WALL_TOLERANCE = 10 * TOLERANCE  # m
_CRATE_TOLERANCE = (
    2 * CRATE_SKIN
)  # m; bodies rest on an outline inside the shape, deeper at a corner
_BEYOND_REACH = 4 * MAX_COORDINATE  # m; no level and no ray goes so far

_edges: WeakValueDictionary[Box, Wall] = WeakValueDictionary()


def edge_of(bounds: Box) -> Wall:
    """All that lies outside a level. The copies of a simulation share it, as they do any wall."""
    return _edges.setdefault(bounds, Wall(_outside(bounds, MAX_COORDINATE)))  # as a file allows


class Solids:
    """The level's edge and walls, its doors, the walls added since and the crates, so numbered."""

    def __init__(self, space: Space) -> None:
        self._space, self._bounds = space, space.layout.bounds
        self._walls = edge_of(self._bounds), *space.layout.walls
        self._doors = list(space.layout.doors)
        shapes = [_outside(self._bounds, _BEYOND_REACH)]
        shapes += [wall.shape for wall in space.layout.walls]
        shapes += [door.shape for door in space.layout.doors.values()]
        self.first_door, self._first_added = len(self._walls), len(shapes)
        self._level_edges = self._hashed(_outlines(shapes))
        self._added: tuple[Wall, ...] = ()
        self._added_numbers: dict[Wall, int] = {}
        self._added_edges = self._crate_edges = self._hashed(_outlines([]))
        self._crate_shapes: list[BaseGeometry] = []
        self._crate_outlines = _outlines([])
        self._crate_places: dict[int, int] = {}  # by entity
        self.crates: list[int] = []  # entities
        self._moment: tuple[int, int] | None = None
        self._obstacles: Obstacles | None = None

    def refresh(self) -> None:
        """The other members are as of the last call to this."""
        space = self._space
        moment, obstacles = (space.store.restores, space.version), space.obstacles.index()
        if moment == self._moment and obstacles is self._obstacles:
            return
        if moment != self._moment:
            self._follow_walls()
        if obstacles is not self._obstacles:
            self._follow_crates(obstacles)
        self._moment, self._obstacles = moment, obstacles
        self.first_crate = self._first_added + len(self._added)
        self.count = self.first_crate + len(self.crates)
        added, crates = (np.ones(len(each), np.bool_) for each in (self._added, self.crates))
        self.layers = (
            SolidLayer(self._level_edges, self._is_there, 0, _WALL_TOLERANCE),
            SolidLayer(self._added_edges, added, self._first_added, _WALL_TOLERANCE),
            SolidLayer(self._crate_edges, crates, self.first_crate, _CRATE_TOLERANCE),
        )

    def named_by(self, number: int) -> Wall | str | int:
        """A wall, a door's name or a crate's entity."""
        if number < self.first_door:
            return self._walls[number]
        if number < self._first_added:
            return self._doors[number - self.first_door]
        if number < self.first_crate:
            return self._added[number - self._first_added]
        return self.crates[number - self.first_crate]

    def number_of(self, name: Wall | str | int) -> int | None:
        """The reverse of `named_by`; None for what is not here."""
        if isinstance(name, int):
            place = self._crate_places.get(name)
            return None if place is None else self.first_crate + place
        if isinstance(name, Wall) and name in self._added_numbers:
            return self._added_numbers[name]
        number = self._level_numbers.get(name)
        if number is None and isinstance(name, Wall) and name.shape == self._walls[0].shape:
            return 0  # the edge, as read back from a file
        return number

    @cached_property
    def _level_numbers(self) -> dict[object, int]:
        return {name: number for number, name in enumerate((*self._walls, *self._doors))}

    def _follow_walls(self) -> None:
        plan = self._space.plan
        self._is_there = np.ones(self._first_added, np.bool_)
        self._is_there[[1 + number for number in plan.removed]] = False
        self._is_there[self.first_door :] = np.logical_not(self._space.doors)
        if plan.added != self._added:
            self._added = plan.added
            self._added_edges = self._hashed(_outlines([wall.shape for wall in plan.added]))
            self._added_numbers = {
                wall: number for number, wall in enumerate(plan.added, self._first_added)
            }

    def _follow_crates(self, obstacles: Obstacles) -> None:
        forms = self._space.obstacles.crates
        shapes = [form.shape for form in forms.values()]
        if list(map(id, shapes)) != list(map(id, self._crate_shapes)):
            self._crate_shapes, self._crate_outlines = shapes, _outlines(shapes)
        self.crates = list(forms)
        self._crate_places = {entity: place for place, entity in enumerate(forms)}
        edges = self._crate_outlines.copy()
        shifts = obstacles.table["at"][edges["owner"]]
        edges["a"] += shifts
        edges["b"] += shifts
        self._crate_edges = self._hashed(edges)

    def _hashed(self, edges: Array) -> SpatialHash:
        return hash_segments(fitting_frame(self._bounds, edges["a"]), edges)


def _outside(bounds: Box, far: float) -> Area:
    return cast(Area, shapely.box(-far, -far, far, far) - shapely.box(*bounds))


def _outlines(shapes: Sequence[BaseGeometry]) -> Array:
    """The edges of all the shapes at once, each with its solid on its right and as its owner."""
    polygons, shape_of = shapely.get_parts(np.array(shapes, object), return_index=True)
    clockwise = shapely.orient_polygons(polygons, exterior_cw=True)
    rings, polygon_of = shapely.get_rings(clockwise, return_index=True)
    corners, ring_of = shapely.get_coordinates(rings, return_index=True)
    points = as_points(corners)
    is_edge = (np.diff(ring_of) == 0) & (np.diff(points) != 0)
    edges = np.zeros(np.count_nonzero(is_edge), SEGMENT)
    edges["a"], edges["b"] = points[:-1][is_edge], points[1:][is_edge]
    edges["owner"] = shape_of[polygon_of[ring_of[1:][is_edge]]]
    return edges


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
            self._solids.refresh()
            self._seen = plan, obstacles, doors
        return self._solids

    def scene(self, ignored: Array = _NOTHING, *, with_bodies: bool = True) -> Scene:
        solids, crowd = self.solids(), self._crowds.index() if with_bodies else _empty_crowd()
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
        order = _A_FEW if is_few else scene.crowd.places[rows].argsort()
        arguments = scene, fan, np.ascontiguousarray(rows, np.int64), facings, order, out
        least = 1 + _FAN_RAYS_PER_THREAD // len(fan.ways)
        self._workers.share(scan_all, arguments, len(rows), least, scratch=self._scratch)
        return out

    @cached_property
    def _scratch(self) -> PerWorker:
        return PerWorker(new_scratch)

    @cached_property
    def _solids(self) -> Solids:
        return Solids(self._space)


@cache
def _empty_crowd() -> Crowd:
    return NeighbourIndex(Store()).index()
