"""The parts of a level that can be edited: finding them, and making levels in which they differ.

No function here changes the level that it is given, so old levels can serve as the undo history.
"""

from dataclasses import replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Wall
from footfall.game.arguments import Shape, as_pair, read_area, show
from footfall.game.levels.blueprint import within_bounds
from footfall.game.levels.level import Level


class Kind(StrEnum):
    """In order of who wins a click: rooms cover walls, and would otherwise hide them."""

    WAYPOINT = "waypoint"
    WALL = "wall"
    ROOM = "room"


class Part(NamedTuple):
    kind: Kind
    number: int  # among the level's parts of that kind


def count(level: Level, kind: Kind) -> int:
    return len(_stored(level, kind))


def shape_of(level: Level, part: Part) -> BaseGeometry:
    return _shape(_stored(level, part.kind)[part.number])


def part_at(level: Level, point: complex, reach: float, kinds: tuple[Kind, ...]) -> Part | None:
    """The nearest part within `reach`. Of several under the point, the smallest."""
    for kind in kinds:
        shapes = np.array([_shape(item) for item in _stored(level, kind)], object)
        gaps = shapely.distance(shapes, shapely.Point(as_pair(point)))
        if len(gaps) and gaps.min() <= reach:
            return Part(kind, int(np.lexsort((shapely.area(shapes), gaps))[0]))
    return None


def with_added(level: Level, kind: Kind, shape: Shape) -> Level:
    changed, item = _draft(level, kind), _checked(level, kind, shape)
    _stored(changed, kind).append(Wall(item) if kind == Kind.WALL else item)
    return changed


def with_reshaped(level: Level, part: Part, shape: BaseGeometry) -> Level:
    changed, item = _draft(level, part.kind), _checked(level, part.kind, shape)
    items = _stored(changed, part.kind)
    items[part.number] = replace(items[part.number], shape=item) if part.kind == Kind.WALL else item
    return changed


def without(level: Level, part: Part) -> Level:
    changed = _draft(level, part.kind)
    del _stored(changed, part.kind)[part.number]
    return changed


def centre_of(shape: BaseGeometry) -> complex:
    return complex(*shape.centroid.coords[0])


def moved(shape: BaseGeometry, offset: complex) -> BaseGeometry:
    return affinity.translate(shape, offset.real, offset.imag)


def turned(shape: BaseGeometry, degrees: float) -> BaseGeometry:
    """About the centroid, which turning leaves in place, so that turning back restores it."""
    return affinity.rotate(shape, degrees, "centroid")


def _checked(level: Level, kind: Kind, shape: Any) -> Any:
    """`shape` in the form that a level stores."""
    if kind == Kind.WAYPOINT:
        point = centre_of(shape)
        if not within_bounds(level.bounds, point):
            raise FootfallError(f"a waypoint at {show(point)} is outside the level")
        return as_pair(point)
    area = read_area(shape, f"the {kind}")
    if not area.intersects(shapely.box(*level.bounds)):
        raise FootfallError(f"the {kind} would be wholly outside the level")
    return area


def _shape(item: Any) -> BaseGeometry:
    if isinstance(item, tuple):
        return shapely.Point(item)
    shape: BaseGeometry = item.shape if isinstance(item, Wall) else item
    return shape


def _draft(level: Level, kind: Kind) -> Level:
    """A copy, not a rebuild, so that parts which the editor knows nothing of come along."""
    draft = level.copy()
    if kind == Kind.WALL:
        draft._floor = None
    return draft


def _stored(level: Level, kind: Kind) -> list[Any]:
    layout = level._layout
    if kind == Kind.WALL:
        return layout.walls
    return layout.rooms if kind == Kind.ROOM else layout.waypoints
