"""The live geometry of one world, which perception, navigation and movement all consult."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Layout, Wall
from footfall.components.records import POINT, Array
from footfall.components.store import State, Store
from footfall.components.tables import Rows
from footfall.systems.spatial.crates import ObstacleSet
from footfall.systems.spatial.frames import Box
from footfall.systems.spatial.halfplanes import new_limits
from footfall.systems.spatial.hashing import SpatialHash, fitting_frame, hash_segments
from footfall.systems.spatial.masonry.geometry import Doors, Geometry, Mason, WallPlan
from footfall.systems.spatial.outlines import joined
from footfall.systems.spatial.terrain import terrain_borders
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.walls import check_lines, find_footing

CHANGES_KEPT = 64  # a reader further behind than this starts afresh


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

    plan: WallPlan
    door_is_open: dict[str, bool]
    fitted_to: int  # how many edges there were when the plan's frame was chosen
    version: int = 0  # counts changes
    changes: list[Change] = field(default_factory=list)  # the latest

    def in_use(self, agents: Rows) -> object:
        plan, latest = self.plan, [repr(change) for change in self.changes[-1:]]
        added = [(wall.see_through, wall.shape.wkb) for wall in plan.added]
        walls = plan.removed, added, plan.frame, plan.removals, self.fitted_to
        return walls, self.door_is_open, self.version, latest


class Space:
    """Walls, doors, terrain and obstacles, with a log of what has changed.

    A change makes new arrays, so whoever holds the old ones has a world that stands still.
    """

    def __init__(self, layout: Layout, floor: BaseGeometry) -> None:
        self.layout, self.store = layout, Store()
        self._mason = mason = Mason(layout, floor)
        floor_edges = mason.floor.edges(())
        edges = joined([floor_edges, mason.door_edges])
        plan = WallPlan((), (), fitting_frame(layout.bounds, edges["a"]), 0)
        doors = {name: door.open for name, door in layout.doors.items()}
        self._state = self.store.register("works", Works(plan, doors, len(edges)))
        self._geometry = Geometry(mason, plan, floor_edges)
        self.obstacles = ObstacleSet(layout.bounds, self.store)
        self._limits = new_limits()
        borders = self.terrain_borders = terrain_borders(layout.terrain)
        self.terrain = hash_segments(fitting_frame(layout.bounds, borders["a"]), borders)
        self.cheapest = min([1.0, *(patch.cost for patch in layout.terrain)])
        # Judged once, so that a grid's cells keep their size whatever is built later.
        a, b = edges["a"], edges["b"]
        is_square = (a.real == b.real) | (a.imag == b.imag)
        self.is_tiled = bool((is_square & (a == np.round(a))).all())

    @property
    def version(self) -> int:
        return self._state.version

    @property
    def plan(self) -> WallPlan:
        return self._state.plan

    @property
    def door_is_open(self) -> dict[str, bool]:
        return self._state.door_is_open

    @property
    def doors(self) -> Doors:
        return tuple(self._state.door_is_open.values())

    @property
    def geometry(self) -> Geometry:
        """Of the walls as they stand."""
        if self._geometry.plan is not self._state.plan:
            self._geometry = self.geometry_of(self._state.plan)
            self._geometry.plan = self._state.plan  # an equal one is slower to compare
        return self._geometry

    def geometry_of(self, plan: WallPlan) -> Geometry:
        known = self._geometry
        if known.plan == plan:
            return known
        has_same_floor = known.plan.removed == plan.removed
        return Geometry(self._mason, plan, known.floor_edges if has_same_floor else None)

    def drop_caches(self) -> None:
        self._mason = Mason(self.layout, self._mason.shape)
        self._geometry = Geometry(self._mason, self.plan)

    @property
    def all_walls(self) -> tuple[Wall, ...]:
        return self.geometry.all_walls

    @property
    def floor_bounds(self) -> Box:
        return self.geometry.floor_bounds

    def add_wall(self, wall: Wall) -> None:
        self._adopt(self.plan._replace(added=(*self.plan.added, wall)))
        self._log(Happening.WALL_ADDED, wall.shape)

    def remove_wall(self, wall: Wall) -> None:
        plan = self.plan._replace(removals=self.plan.removals + 1)
        if wall in plan.added:
            plan = plan._replace(added=tuple(each for each in plan.added if each is not wall))
        else:
            number = self.layout.walls.index(wall)
            plan = plan._replace(removed=tuple(sorted((*plan.removed, number))))
        self._adopt(plan)
        self._log(Happening.WALL_REMOVED, wall.shape)

    def set_door(self, name: str, is_open: bool) -> None:
        if self.door_is_open[name] == is_open:
            return
        self.door_is_open[name] = is_open
        what = Happening.DOOR_OPENED if is_open else Happening.DOOR_SHUT
        self._log(what, self.layout.doors[name].shape)

    def changes_since(self, version: int) -> Sequence[Change] | None:
        """What has happened since then, or None if that is too long ago to say."""
        missed = self.version - version
        return (
            self._state.changes[len(self._state.changes) - missed :]
            if missed <= CHANGES_KEPT
            else None
        )

    @property
    def segments(self) -> Array:
        """Every edge of every wall and door."""
        return self.geometry.segments

    @property
    def walls(self) -> SpatialHash:
        """What stops a body now."""
        return self.geometry.solid.given(self.doors)

    @property
    def opaque(self) -> SpatialHash:
        """What stops sight now."""
        return self.geometry.opaque.given(self.doors)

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
        if region.is_empty:
            return region
        geometry, box = self.geometry, region.bounds
        shapes = [wall.shape for wall in geometry.added_near(box)] + [door.shape for door in doors]
        solids = [shape for shape in shapes if shape is not but_for and shape.intersects(region)]
        return geometry.floor_within(region).difference(shapely.union_all(solids))

    def _adopt(self, plan: WallPlan) -> None:
        state = self._state
        state.plan = plan
        if len(self.segments) > 2 * state.fitted_to:
            state.fitted_to = len(self.segments)
            state.plan = plan._replace(frame=fitting_frame(self.layout.bounds, self.segments["a"]))

    def _log(self, what: Happening, shape: BaseGeometry) -> None:
        self._state.changes = [
            *self._state.changes[1 - CHANGES_KEPT :],
            Change(what, shape.bounds),
        ]
        self._state.version += 1
