"""The live geometry of one world, which perception, navigation and movement all consult."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Layout, Wall
from footfall.components.records import POINT, Array
from footfall.components.store import State, Store
from footfall.components.tables import Rows
from footfall.systems.spatial.crates import ObstacleSet
from footfall.systems.spatial.frames import Box, padded
from footfall.systems.spatial.halfplanes import new_limits
from footfall.systems.spatial.hashing import SpatialHash, fitting_frame, hash_segments
from footfall.systems.spatial.outlines import joined, outline
from footfall.systems.spatial.terrain import terrain_borders
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.walls import check_lines, find_footing

_OVERHANG = 100.0  # m
_CHANGES_KEPT = 64  # a reader further behind than this starts afresh


class Happening(Enum):
    WALL_ADDED = auto()
    WALL_REMOVED = auto()
    DOOR_SHUT = auto()
    DOOR_OPENED = auto()


@dataclass(frozen=True)
class Change:
    what: Happening
    box: Box

    @property
    def opens(self) -> bool:
        return self.what in (Happening.WALL_REMOVED, Happening.DOOR_OPENED)

    @property
    def is_door(self) -> bool:
        return self.what in (Happening.DOOR_SHUT, Happening.DOOR_OPENED)


@dataclass
class Works(State):
    """How the walls and doors stand."""

    standing: tuple[Wall, ...]  # of the level's own walls
    door_is_open: dict[str, bool]
    added: dict[Wall, Array] = field(default_factory=dict)  # and their outlines
    version: int = 0  # counts changes
    changes: list[Change] = field(default_factory=list)  # the latest

    def in_use(self, agents: Rows) -> object:
        added = [(wall.see_through, edges) for wall, edges in self.added.items()]
        latest = [repr(change) for change in self.changes[-1:]]
        return len(self.standing), self.door_is_open, added, self.version, latest


def floor_of(bounds: Box, walls: Iterable[Wall]) -> BaseGeometry:
    """The ground inside `bounds` that is not wall."""
    shapes = [wall.shape for wall in walls]
    return shapely.box(*bounds).difference(shapely.disjoint_subset_union_all(shapes))


class Space:
    """Walls, doors, terrain and obstacles, with a log of what has changed.

    The level's walls are merged once. Walls added later and doors are outlines laid over them,
    so a change needs no polygon arithmetic.
    """

    def __init__(self, layout: Layout, floor: BaseGeometry) -> None:
        self.layout, self.store = layout, Store()
        doors = {name: door.open for name, door in layout.doors.items()}
        self._state = self.store.register("works", Works(tuple(layout.walls), doors))
        self.obstacles = ObstacleSet(layout.bounds, self.store)
        self._door_edges = joined(
            [
                outline(self._trimmed(door.shape), solid=True, owner=n)
                for n, door in enumerate(layout.doors.values())
            ]
        )
        self._limits = new_limits()
        self._lay_floor(floor)
        borders = self.terrain_borders = terrain_borders(layout.terrain)
        self.terrain = hash_segments(fitting_frame(layout.bounds, borders["a"]), borders)
        self.cheapest = min([1.0, *(patch.cost for patch in layout.terrain)])
        # Judged once, so that a grid's cells keep their size whatever is built later.
        a, b = self.segments["a"], self.segments["b"]
        is_square = (a.real == b.real) | (a.imag == b.imag)
        self.is_tiled = bool((is_square & (a == np.round(a))).all())

    @property
    def version(self) -> int:
        return self._state.version

    @property
    def door_is_open(self) -> dict[str, bool]:
        return self._state.door_is_open

    @cached_property
    def all_walls(self) -> tuple[Wall, ...]:
        return *self._state.standing, *self._state.added

    def add_wall(self, wall: Wall) -> None:
        self._state.added[wall] = outline(self._trimmed(wall.shape), solid=True)
        self._rehash()
        self._log(Happening.WALL_ADDED, wall.shape)

    def remove_wall(self, wall: Wall) -> None:
        if self._state.added.pop(wall, None) is None:
            self._state.standing = tuple(each for each in self._state.standing if each is not wall)
            self._lay_floor(floor_of(self.layout.bounds, self._state.standing))
        else:
            self._rehash()
        self._log(Happening.WALL_REMOVED, wall.shape)

    def set_door(self, name: str, is_open: bool) -> None:
        if self.door_is_open[name] == is_open:
            return
        self.door_is_open[name] = is_open
        number = list(self.door_is_open).index(name)
        for hashed in (vars(self).get("walls"), vars(self).get("opaque")):
            if hashed is not None:
                hashed.entries["weight"][hashed.entries["owner"] == number] = not is_open
        what = Happening.DOOR_OPENED if is_open else Happening.DOOR_SHUT
        self._log(what, self.layout.doors[name].shape)

    def changes_since(self, version: int) -> Sequence[Change] | None:
        """What has happened since then, or None if that is too long ago to say."""
        missed = self.version - version
        return (
            self._state.changes[len(self._state.changes) - missed :]
            if missed <= _CHANGES_KEPT
            else None
        )

    @cached_property
    def segments(self) -> Array:
        """Every edge of every wall and door."""
        return joined([self._floor_edges, *self._state.added.values(), self._door_edges])

    def solid_segments(self) -> Array:
        """`segments` less the open doors."""
        return self.segments.compress(self._solidity()[self.segments["owner"]])

    @cached_property
    def walls(self) -> SpatialHash:
        """What stops a body now."""
        return self._hash(self.segments)

    @cached_property
    def opaque(self) -> SpatialHash:
        """What stops sight now."""
        if not any(wall.see_through for wall in self.all_walls):
            return self.walls
        added = [edges for wall, edges in self._state.added.items() if not wall.see_through]
        return self._hash(joined([self._opaque_floor_edges, *added, self._door_edges]))

    def with_doors(self, *, shut: bool) -> SpatialHash:
        """The walls as they would be with every door shut, or with every door open."""
        if not self.layout.doors:
            return self.walls
        entries = self.walls.entries.copy()
        entries["weight"][entries["owner"] >= 0] = shut
        return self.walls._replace(entries=entries)

    def lines_are_clear(self, starts: Array, ends: Array, radius: float) -> Array:
        clear = np.zeros(len(starts), np.bool_)
        starts, ends = np.array(starts, POINT), np.array(ends, POINT)
        check_lines(self.walls, starts, ends, max(radius, POINT_RADIUS), clear)
        return clear

    def footing(
        self, points: Array, radii: Array | float, walls: SpatialHash | None = None
    ) -> Array:
        """The nearest spots where discs fit; infinite for centres in walls or in narrow slits."""
        spots = np.array(points, POINT)
        sizes = np.maximum(np.zeros(len(spots)) + radii, POINT_RADIUS)
        find_footing(walls or self.walls, spots, sizes, self._limits)
        return spots

    def floor_within(self, region: BaseGeometry, *, but_for: object = None) -> BaseGeometry:
        """The walkable part of `region` now, were the shape `but_for` not in the way."""
        doors = [
            self.layout.doors[name] for name, is_open in self.door_is_open.items() if not is_open
        ]
        shapes = [wall.shape for wall in self._state.added] + [door.shape for door in doors]
        solids = [shape for shape in shapes if shape is not but_for and shape.intersects(region)]
        return self._floor.intersection(region).difference(shapely.union_all(solids))

    @cached_property
    def _opaque_floor_edges(self) -> Array:
        opaque = [wall for wall in self._state.standing if not wall.see_through]
        if len(opaque) == len(self._state.standing):
            return self._floor_edges
        return outline(floor_of(self.layout.bounds, opaque))

    def _trimmed(self, shape: BaseGeometry) -> BaseGeometry:
        """Edges that run far beyond the level would cost precision within it."""
        surroundings = shapely.box(*padded(self.layout.bounds, _OVERHANG))
        return shape if surroundings.covers(shape) else shape.intersection(surroundings)

    def _lay_floor(self, floor: BaseGeometry) -> None:
        self._floor = floor
        self.floor_bounds: Box = self.layout.bounds if floor.is_empty else floor.bounds
        self._floor_edges = outline(floor)
        self._fitted_to = -1
        vars(self).pop("_opaque_floor_edges", None)
        self._rehash()

    def _rehash(self) -> None:
        for name in ("all_walls", "segments", "walls", "opaque"):
            vars(self).pop(name, None)
        # Fitted now rather than on demand, or the cells would depend on when someone asked.
        count = sum(map(len, (self._floor_edges, *self._state.added.values(), self._door_edges)))
        if count > 2 * self._fitted_to:
            self._frame = fitting_frame(self.layout.bounds, self.segments["a"])
            self._fitted_to = count

    def _hash(self, segments: Array) -> SpatialHash:
        hashed = hash_segments(self._frame, segments)
        hashed.entries["weight"] = self._solidity()[hashed.entries["owner"]]
        return hashed

    def _solidity(self) -> Array:
        """By owner. Walls have owner -1, which picks the last."""
        return np.array([*(not is_open for is_open in self.door_is_open.values()), True])

    def _log(self, what: Happening, shape: BaseGeometry) -> None:
        self._state.changes = [
            *self._state.changes[1 - _CHANGES_KEPT :],
            Change(what, shape.bounds),
        ]
        self._state.version += 1
