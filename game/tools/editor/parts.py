"""The parts of a level that can be edited: finding them, and making levels in which they differ.

No function here changes the level that it is given, so old levels can serve as the undo history.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Door, Link, Terrain, Wall
from footfall.game.levels.base import layout_of, set_floor, within_bounds
from footfall.game.levels.level import Level
from footfall.systems.arguments import Point, Shape, as_pair, read_area, read_geometry, show


class Kind(StrEnum):
    """The kinds of part, in order of who wins a click: rooms would otherwise hide walls."""

    WAYPOINT = "waypoint"
    MARKER = "marker"
    LINK = "link"
    DOOR = "door"
    WALL = "wall"
    TERRAIN = "terrain"
    ROOM = "room"


_LAYOUT_FIELDS = {kind: "terrain" if kind == Kind.TERRAIN else f"{kind}s" for kind in Kind}
_NAMED = Kind.DOOR, Kind.MARKER
_NEW_SPEED = 0.5  # on new terrain


class Part(NamedTuple):
    """Names one part of a level."""

    kind: Kind
    number: int  # among the level's parts of that kind


class Marker(NamedTuple):
    """A named place, as an object like the other parts. A level keeps only a mapping."""

    name: str
    place: Point | BaseGeometry


def item_of(level: Level, part: Part) -> Any:
    """The wall, door or other object that the level stores for a part."""
    return items_of(level, part.kind)[part.number]


def shape_of(level: Level, part: Part) -> BaseGeometry:
    return _shape_of_item(item_of(level, part))


def part_at(level: Level, point: complex, reach: float, kinds: tuple[Kind, ...]) -> Part | None:
    """The nearest part within `reach`. Of several under the point, the smallest."""
    spot, under = shapely.Point(as_pair(point)), None
    for kind in kinds:
        shapes = np.array([_shape_of_item(item) for item in items_of(level, kind)], object)
        gaps = shapely.distance(shapes, spot)
        if len(gaps) and gaps.min() <= reach:
            part = Part(kind, int(np.lexsort((shapely.area(shapes), gaps))[0]))
            if kind != Kind.MARKER or not shapes[part.number].area:
                return part
            under = part  # a zone must not hide the walls that stand in it
    return under


def with_added(level: Level, kind: Kind, shape: Shape) -> Level:
    place, items = _stored_form(level, kind, shape), items_of(level, kind)
    names = {getattr(item, "name", None) for item in items}
    name = next(it for n in itertools.count(1) if (it := f"{kind} {n}") not in names)
    makers: dict[Kind, Callable[[], object]] = {
        Kind.WALL: lambda: Wall(place),
        Kind.DOOR: lambda: Door(name, place, open=False),
        Kind.MARKER: lambda: Marker(name, place),
        Kind.TERRAIN: lambda: Terrain(place, 1 / _NEW_SPEED, None, _NEW_SPEED),
        Kind.LINK: lambda: Link(place[0], place[1], math.dist(*place), one_way=False),
    }
    return _with_items(level, kind, [*items, makers[kind]() if kind in makers else place])


def with_reshaped(level: Level, part: Part, shape: BaseGeometry) -> Level:
    item, place = item_of(level, part), _stored_form(level, part.kind, shape)
    if isinstance(item, Link):
        return with_replaced(level, part, replace(item, start=place[0], end=place[1]))
    if isinstance(item, Marker):
        return with_replaced(level, part, item._replace(place=place))
    has_shape = isinstance(item, Wall | Door | Terrain)
    return with_replaced(level, part, replace(item, shape=place) if has_shape else place)


def with_replaced(level: Level, part: Part, item: Any) -> Level:
    items = items_of(level, part.kind)
    items[part.number] = item
    if part.kind in _NAMED and sum(each.name == item.name for each in items) > 1:
        raise FootfallError(f"there is already a {part.kind} named {item.name!r}")
    return _with_items(level, part.kind, items)


def without(level: Level, part: Part) -> Level:
    items = items_of(level, part.kind)
    del items[part.number]
    return _with_items(level, part.kind, items)


def centre_of(shape: BaseGeometry) -> complex:
    return complex(*shape.centroid.coords[0])


def moved(shape: BaseGeometry, offset: complex) -> BaseGeometry:
    return affinity.translate(shape, offset.real, offset.imag)


def turned(shape: BaseGeometry, degrees: float) -> BaseGeometry:
    """`shape` rotated about its centroid, which stays in place, so turning back restores it."""
    return affinity.rotate(shape, degrees, "centroid")


def _stored_form(level: Level, kind: Kind, shape: Any) -> Any:
    """`shape` in the form that a level stores."""
    if kind == Kind.LINK:
        return tuple(_checked_point(level, kind, complex(*end)) for end in shape.coords)
    if isinstance(shape, shapely.Point):
        return _checked_point(level, kind, centre_of(shape))
    area = (read_geometry if kind == Kind.MARKER else read_area)(shape, f"the {kind}")
    if not area.intersects(shapely.box(*level.bounds)):
        raise FootfallError(f"the {kind} would be wholly outside the level")
    return area


def _checked_point(level: Level, kind: Kind, point: complex) -> Point:
    if not within_bounds(level.bounds, point):
        raise FootfallError(f"a {kind} at {show(point)} is outside the level")
    return as_pair(point)


def _shape_of_item(item: Any) -> BaseGeometry:
    if isinstance(item, Link):
        return shapely.LineString([item.start, item.end])
    place = item.place if isinstance(item, Marker) else getattr(item, "shape", item)
    shape: BaseGeometry = shapely.Point(place) if isinstance(place, tuple) else place
    return shape


def items_of(level: Level, kind: Kind) -> list[Any]:
    """A new list of the objects that the level stores for one kind."""
    held = getattr(layout_of(level), _LAYOUT_FIELDS[kind])
    if kind == Kind.MARKER:
        return [Marker(*pair) for pair in held.items()]
    return list(held.values() if kind == Kind.DOOR else held)


def _with_items(level: Level, kind: Kind, items: list[Any]) -> Level:
    """A copy of the level with these items, so that what the editor knows nothing of survives."""
    changed = level.copy()
    by_name = {it.name: getattr(it, "place", it) for it in items if kind in _NAMED}
    setattr(layout_of(changed), _LAYOUT_FIELDS[kind], by_name if kind in _NAMED else items)
    if kind == Kind.WALL:
        set_floor(changed, None)
    return changed
