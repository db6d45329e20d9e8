"""A level apart from its files, so that the readers can build one and `Level` can call them."""

import math
import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from traceback import walk_stack
from types import MappingProxyType
from typing import Any

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.doors import LEAST_FLOW, MOST_FLOW
from footfall.components.errors import FootfallError, any_float, number, positive
from footfall.components.level_parts import (
    MAX_COST,
    Area,
    Layout,
    LevelDoor,
    Link,
    Marker,
    Pair,
    Terrain,
    Wall,
)
from footfall.components.records import Array
from footfall.game.levels.map_details import MapDetails, MapObject, PixelFrame, convert_points
from footfall.systems.arguments import (
    Point,
    PointLike,
    Shape,
    as_pair,
    is_point,
    read_area,
    read_direction,
    read_flag,
    read_geometry,
    read_name,
    read_point,
    show,
)
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.level_floor import floor_of

SLOWEST, FASTEST = 1e-3, 1e3  # times a body's own speed


@dataclass(frozen=True)
class LoadReport:
    """How a level was read from its file."""

    format: str
    walls: tuple[str, ...] = ()  # the selectors that picked them
    walls_were_guessed: bool = False
    left_out: tuple[str, ...] = ()  # layers
    notes: tuple[str, ...] = ()


class BaseLevel:
    """A level's parts, and the checked ways to add to them. `Level` adds loading and saving."""

    _warns_on_edit = False
    _map: MapDetails | None = None  # if it was read from a map that has pixels

    def __init__(self, width: float, height: float, *, origin: PointLike = (0, 0)) -> None:
        left, bottom = as_pair(read_point(origin, "origin"))
        width = positive(width, "width", most=MAX_COORDINATE)
        height = positive(height, "height", most=MAX_COORDINATE)
        self._layout = Layout((left, bottom, left + width, bottom + height))
        self._floor: BaseGeometry | None = None
        self.source: LoadReport | None = None

    def add_wall(
        self, shape: Shape, see_through: bool = False, *, hear_through: bool = False
    ) -> Wall:
        """Walls may lie at any angle, overlap, touch, and reach past the level's edge."""
        wall = read_wall(shape, see_through, hear_through)
        self._layout_to_edit().walls.append(wall)
        self._floor = None
        return wall

    def add_box(
        self,
        center: PointLike,
        size: PointLike,
        angle: float = 0.0,
        see_through: bool = False,
        *,
        hear_through: bool = False,
    ) -> Wall:
        """A rectangular wall, turned `angle` degrees counter-clockwise about its centre."""
        x, y = as_pair(read_point(center, "center"))
        width, height = (positive(side, "size") for side in as_pair(read_point(size, "size")))
        box = shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        turned = affinity.rotate(box, number(angle, "angle"), (x, y))
        return self.add_wall(turned, see_through, hear_through=hear_through)

    def add_waypoint(self, point: PointLike) -> None:
        """Paint a node for the `waypoints` graph."""
        self._layout_to_edit().waypoints.append(_point_inside(self.bounds, point, "a waypoint"))

    def add_room(self, shape: Shape) -> None:
        """Paint an area for the `rooms` graph."""
        self._layout_to_edit().rooms.append(read_area(shape, "a room"))

    def add_door(
        self,
        name: str,
        shape: Shape,
        open: bool = True,
        *,
        key: str | None = None,
        max_flow: float | None = None,
        one_way: PointLike | None = None,
        automatic: bool = False,
    ) -> None:
        """A wall that a simulation can open and close by name.

        Shut, it still lets through the agents whose `Access` has its `key`. It passes at most
        `max_flow` people a second, both ways together. With `one_way`, which is a vector, it can
        be crossed only towards that side. An `automatic` one opens for those who come near and may
        pass, which is everyone unless it has a `key`, and shuts behind them.
        """
        check_new_name(name, "door", self._layout.doors)
        door = read_door(name, shape, open, key, max_flow, one_way, automatic)
        self._layout_to_edit().doors[name] = door

    def add_terrain(
        self,
        shape: Shape,
        cost: float | None = None,
        *,
        name: str | None = None,
        speed: float = 1.0,
    ) -> None:
        """Ground that costs `cost` a metre, and is crossed at `speed` times a body's own.

        The cost defaults to 1 / speed. An `Access` can give its own for a `name`, and named
        ground may cost `math.inf`, which keeps everyone else out. Later patches lie on top.
        """
        patch = read_terrain(shape, cost, name, speed)
        self._layout_to_edit().terrain.append(patch)

    def add_link(
        self,
        start: PointLike,
        end: PointLike,
        cost: float | None = None,
        one_way: bool = False,
        *,
        key: str | None = None,
    ) -> None:
        """An instant jump from `start` to `end`. It costs its length, unless `cost` is given.

        With a `key`, only the agents whose `Access` has it may take the link.
        """
        link = read_link(self.bounds, start, end, cost, one_way, key)
        self._layout_to_edit().links.append(link)

    def add_marker(self, name: str, place: PointLike | Shape) -> None:
        """Name a point or a shape, for use as a place."""
        check_new_name(name, "marker", self._layout.markers)
        marker = read_marker(name, place)
        self._layout_to_edit().markers[name] = marker.place

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right, top."""
        return self._layout.bounds

    @property
    def width(self) -> float:
        """In metres."""
        return self.bounds[2] - self.bounds[0]

    @property
    def height(self) -> float:
        """In metres."""
        return self.bounds[3] - self.bounds[1]

    @property
    def walkable(self) -> BaseGeometry:
        """The ground that is not wall. Doorways count as ground."""
        if self._floor is None:
            self._floor = floor_of(self.bounds, self._layout.walls)
        return self._floor

    @property
    def walls(self) -> tuple[Wall, ...]:
        """In the order of adding. Each has a `shape`, `see_through` and `hear_through`."""
        return tuple(self._layout.walls)

    @property
    def doors(self) -> Mapping[str, LevelDoor]:
        """By name. Each has a `shape`, and the options that it was given."""
        return MappingProxyType(self._layout.doors)

    @property
    def terrain(self) -> tuple[Terrain, ...]:
        """The patches, each with a `shape`, a `cost` and a `speed`, and perhaps a `name`."""
        return tuple(self._layout.terrain)

    @property
    def links(self) -> tuple[Link, ...]:
        """Each has a `start`, an `end` and a `cost`, and may be `one_way` or have a `key`."""
        return tuple(self._layout.links)

    @property
    def waypoints(self) -> tuple[Pair, ...]:
        """The nodes painted for the `waypoints` graph."""
        return tuple(self._layout.waypoints)

    @property
    def rooms(self) -> tuple[Area, ...]:
        """The areas painted for the `rooms` graph."""
        return tuple(self._layout.rooms)

    @property
    def markers(self) -> Mapping[str, Any]:
        """Points and shapely geometries, by name."""
        return MappingProxyType(self._layout.markers)

    @property
    def objects(self) -> tuple[MapObject, ...]:
        """Every object of a Tiled map or entity of an LDtk level, whatever else it became."""
        return self._map.objects if self._map else ()

    def to_pixels(self, points: PointLike | Iterable[PointLike]) -> Point | Array:
        """From metres to the pixels of its map or picture, in which y points down.

        One point gives one point, and a list of them an (n, 2) array.
        """
        return convert_points(points, self._frame().to_pixels)

    def from_pixels(self, points: PointLike | Iterable[PointLike]) -> Point | Array:
        """The reverse of `to_pixels`."""
        return convert_points(points, self._frame().to_metres)

    def __repr__(self) -> str:
        return f"<Level {self.width:g} × {self.height:g} m, {len(self._layout.walls)} walls>"

    def _frame(self) -> PixelFrame:
        if self._map is None:
            raise FootfallError(
                "this level has no pixels: only one that was loaded from a Tiled or LDtk map or a "
                "picture has, and a Footfall level file does not keep them unless it has art"
            )
        return self._map.frame

    def _layout_to_edit(self) -> Layout:
        """The layout, after a warning at the user's line if this is a simulation's level."""
        if self._warns_on_edit:
            frames = takewhile(lambda it: it[0].f_globals is globals(), walk_stack(sys._getframe()))
            warnings.warn(
                "sim.level is the level as it began, and changing it does not change the "
                "simulation; use sim.add_wall, or finish the level before making the Simulation",
                stacklevel=len(list(frames)) + 1,
            )
        return self._layout


def layout_of(level: BaseLevel) -> Layout:
    """The level's own parts, to change without checks. After changing walls, `forget_floor`."""
    return level._layout


def forget_floor(level: BaseLevel) -> None:
    """Have `level.walkable` worked out again."""
    level._floor = None


def map_of(level: BaseLevel) -> MapDetails | None:
    """The pixels and objects of the map or picture that the level was read from, if any."""
    return level._map


def set_map(level: BaseLevel, details: MapDetails | None) -> None:
    level._map = details


def warn_on_edit(level: BaseLevel) -> None:
    """Mark the level as a simulation's record of how it began, which is no use to change."""
    level._warns_on_edit = True


def read_wall(shape: Shape, see_through: bool, hear_through: bool = False) -> Wall:
    """Check the arguments of `add_wall`, and make the wall."""
    area, is_clear = read_area(shape, "a wall"), read_flag(see_through, "see_through")
    return Wall(area, is_clear, read_flag(hear_through, "hear_through"))


def read_door(
    name: str,
    shape: Shape,
    is_open: bool,
    key: str | None,
    max_flow: float | None,
    one_way: PointLike | None,
    automatic: bool,
) -> LevelDoor:
    """Check the arguments of `add_door` that follow its name, and make the door."""
    area, is_open = read_area(shape, f"the door {name!r}"), read_flag(is_open, "open")
    if max_flow is not None:
        flow = positive(max_flow, "max_flow")
        max_flow = number(flow, "max_flow", least=LEAST_FLOW, most=MOST_FLOW)
    way = None if one_way is None else as_pair(read_direction(one_way, "one_way"))
    is_automatic = read_flag(automatic, "automatic")
    return LevelDoor(name, area, is_open, _read_key(key), max_flow, way, is_automatic)


def read_link(
    bounds: Box,
    start: PointLike,
    end: PointLike,
    cost: float | None,
    one_way: bool,
    key: str | None,
) -> Link:
    """Check the arguments of `add_link` on a level with these bounds, and make the link."""
    a, b = (
        _point_inside(bounds, start, "a link's start"),
        _point_inside(bounds, end, "a link's end"),
    )
    cost = abs(complex(*b) - complex(*a)) if cost is None else cost
    cost = number(cost, "a link's cost", least=0, most=MAX_COST)
    return Link(a, b, cost, read_flag(one_way, "one_way"), _read_key(key))


def read_marker(name: str, place: PointLike | Shape) -> Marker:
    """Check the place of `add_marker`, and make the marker."""
    what = f"the marker {name!r}"
    is_spot = is_point(place)
    return Marker(name, as_pair(read_point(place, what)) if is_spot else read_geometry(place, what))


def read_terrain(shape: Shape, cost: float | None, name: str | None, speed: float) -> Terrain:
    """Check the arguments of `add_terrain`, and make the patch."""
    speed = number(speed, "a terrain's speed", least=SLOWEST, most=FASTEST)
    if cost is None:
        cost = 1 / speed
    elif any_float(cost, "a terrain's cost") != math.inf:
        cost = positive(cost, "a terrain's cost", most=MAX_COST)
    elif name is None:
        raise FootfallError(
            "a terrain's cost must be finite unless it has a name=, by which an Access can let "
            "some in; ground that nobody may walk on is a wall with see_through=True"
        )
    label = None if name is None else read_name(name, "a terrain")
    return Terrain(read_area(shape, "a terrain patch"), float(cost), label, speed)


def check_new_name(name: str, kind: str, taken: Mapping[str, object]) -> None:
    if read_name(name, f"a {kind}") in taken:
        raise FootfallError(f"there is already a {kind} named {name!r}; give this one another name")


def _read_key(key: str | None) -> str | None:
    return None if key is None else read_name(key, "a key")


def _point_inside(bounds: Box, value: PointLike, what: str) -> Pair:
    point = read_point(value, what)
    if not within_bounds(bounds, point):
        raise FootfallError(f"{what} at {show(point)} is outside the level")
    return as_pair(point)


def within_bounds(bounds: Box, point: complex) -> bool:
    return bounds[0] <= point.real <= bounds[2] and bounds[1] <= point.imag <= bounds[3]
