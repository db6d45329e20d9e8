"""Thresholds: the lines across doorways at which a door's direction and its cap apply.

A body passes a door when its centre crosses the threshold. A point on the line has yet to.
"""

from collections.abc import Iterator
from typing import Annotated, TypeAlias

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import LevelDoor
from footfall.components.records import POINT, Array, Flags, Points, Record, as_points, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import padded
from footfall.systems.spatial.outlines import polygonal, polygons_of
from footfall.systems.spatial.vectors import cross, dot, unit

THRESHOLD = record(
    a=POINT,
    b=POINT,
    forward=POINT,  # unit normal: the way that a one-way door is crossed
    max_flow=np.float64,  # people a second; 0 for no cap
    door=np.int32,  # its slot
    is_one_way=np.bool_,
)
Thresholds: TypeAlias = Annotated[Array, THRESHOLD]
NO_THRESHOLDS = np.zeros(0, THRESHOLD)
HOLD_GAP = 1e-3  # m short of one that is closed to it at which a centre is held

_OVERLAP = 1e-4  # m past each end, so that a body with no size cannot slip round it
WIDEST_GAP = 1.0  # m between an end and a wall, beyond which one end is as open as another
_EQUALLY_OPEN = 0.01  # of a line's length, by which the gaps at the ends of two may differ
_LEAST_AGREEMENT = 0.05  # cosine of the angle between a normal and the way that a door is crossed
_MOST_OFFSETS = 16


def has_threshold(door: LevelDoor) -> bool:
    return door.one_way is not None or door.max_flow is not None


def thresholds_of(door: LevelDoor, slot: int, floor: BaseGeometry, others: Array) -> Array:
    """Those of a door that is one way or capped, whose shape has been trimmed.

    `floor` is the ground between the walls, and `others` the other doors' shapes, as far as
    `WIDEST_GAP` from it.
    """
    rules = door.max_flow or 0.0, slot, door.one_way is not None
    lines = (_lines_across(door, part, floor, others) for part in polygons_of(door.shape))
    return np.array([(*line, *rules) for each in lines for line in each], THRESHOLD)


def _lines_across(
    door: LevelDoor, part: BaseGeometry, floor: BaseGeometry, others: Array
) -> Iterator[tuple[complex, complex, complex]]:
    """The ends and the normal of the cut through a door that best reaches from wall to wall.

    Of those that do, it is the nearest to the middle. A door beside it counts as a wall.
    """
    window = shapely.box(*padded(part.bounds, WIDEST_GAP))
    beside = shapely.union_all(others[shapely.intersects(window, others)])
    ground = polygonal(floor.intersection(window))
    solids = shapely.GeometryCollection([window - ground, beside - part, window.exterior])
    wanted = None if door.one_way is None else unit(complex(*door.one_way))
    least, best = np.inf, list[tuple[complex, complex, complex]]()
    for normal in _normals(part, wanted):
        agreement = 1.0 if wanted is None else dot(normal, wanted)
        for cut in _cuts(part, ground, normal) if agreement > _LEAST_AGREEMENT else ():
            if least < _EQUALLY_OPEN:
                break
            if (width := float(shapely.length(shapely.intersection(cut, ground)).sum())) > 0:
                ends = np.array([shapely.get_point(cut, index) for index in (0, -1)])
                gaps = np.minimum(shapely.distance(solids, ends), WIDEST_GAP).sum()
                if (openness := gaps / width / agreement**2) < least - _EQUALLY_OPEN:
                    a, b = (as_points(shapely.get_coordinates(each)) for each in ends)
                    least, best = openness, [(*it, normal) for it in zip(a, b, strict=True)]
    for start, end, normal in best:
        yield start - unit(end - start) * _OVERLAP, end + unit(end - start) * _OVERLAP, normal


def _normals(part: BaseGeometry, wanted: complex | None) -> list[complex]:
    """The ways that a door may face: along the sides of its box, or as it was said to."""
    corners = as_points(shapely.get_coordinates(shapely.oriented_envelope(part))).tolist()
    sides = [unit(corners[1] - corners[0]), unit(corners[1] - corners[0]) * 1j]
    if wanted is None:
        return sides
    sides = [side if dot(side, wanted) > 0 else -side for side in sides]
    return [*sorted(sides, key=lambda side: -dot(side, wanted)), wanted]


def _cuts(part: BaseGeometry, ground: BaseGeometry, normal: complex) -> Iterator[Array]:
    """The pieces of lines through a door: at its middle, and then between the walls' corners."""
    origin, reach = complex(*part.centroid.coords[0]), part.length
    corners = as_points(shapely.get_coordinates([part, part.intersection(ground)])) - origin
    marks = np.unique(np.round(corners.real * normal.real + corners.imag * normal.imag, 6))
    between = (marks[1:] + marks[:-1]) / 2
    for offset in [0.0, *between[np.argsort(np.abs(between), kind="stable")][:_MOST_OFFSETS]]:
        ends = [origin + normal * complex(offset, side) for side in (-reach, reach)]
        line = shapely.LineString([(end.real, end.imag) for end in ends])
        pieces = shapely.get_parts(line.intersection(part))
        yield pieces[shapely.length(pieces) > 0]


@inline
def depth_past(threshold: Record, point: complex) -> float:
    """Metres beyond its line, the way that is forward."""
    return dot(point - threshold.a, threshold.forward)


@inline
def crossing(threshold: Record, start: complex, end: complex) -> int:
    """1 if the way from `start` to `end` crosses it forward, -1 if backward, and otherwise 0."""
    is_past = depth_past(threshold, end) > 0.0
    if (depth_past(threshold, start) > 0.0) == is_past:
        return 0
    way = end - start
    if cross(way, threshold.a - start) * cross(way, threshold.b - start) > 0.0:
        return 0
    return 1 if is_past else -1


@kernel
def is_wrong_way(thresholds: Array, start: complex, end: complex) -> bool:
    """Whether the way from `start` to `end` goes backward through a one-way door."""
    for threshold in thresholds:
        if threshold.is_one_way and crossing(threshold, start, end) < 0:
            return True
    return False


@inline
def are_parted(thresholds: Array, this: complex, that: complex) -> bool:
    """Whether a one-way door lies between two points."""
    return is_wrong_way(thresholds, this, that) or is_wrong_way(thresholds, that, this)


@entry
def check_ways(thresholds: Thresholds, starts: Points, ends: Points, out: Flags) -> None:
    for index in range(len(starts)):
        out[index] = not is_wrong_way(thresholds, starts[index], ends[index])


def are_allowed(thresholds: Array, starts: Array, ends: Array) -> Array:
    """Whether each line goes backward through no one-way door."""
    allowed = np.ones(len(starts), np.bool_)
    if len(thresholds):
        check_ways(thresholds, np.array(starts, POINT), np.array(ends, POINT), allowed)
    return allowed
