"""Questions about walls: is this way clear, is this spot free, where is the nearest free one?

Walls are directed segments with walkable ground on their left. An open door has weight 0.
"""

import math
from typing import Annotated

from footfall.components.records import NOBODY, Array, Flags, Floats, Points, Record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import cell_of, column_of, row_of, rows_along
from footfall.systems.spatial.halfplanes import LIMIT, add_limit, nearest_allowed
from footfall.systems.spatial.hashing import (
    BY_ROW,
    Outlines,
    SpatialHash,
    entries_along,
    hash_of,
    weight_of,
)
from footfall.systems.spatial.vectors import (
    POINT_RADIUS,
    TOLERANCE,
    cross,
    length,
    lesser,
    offset_from_box,
    offset_from_segment,
    separation,
    square,
    unit,
)

NOWHERE = complex(math.inf, math.inf)
STEP_OUT_REACH = 2.0  # radii; enough to back out of a 50° wedge


@kernel
def sweep_is_clear(walls: Outlines, a: complex, b: complex, radius: float) -> bool:
    """Whether a disc can slide from `a` to `b` without overlapping a wall."""
    edges, limit = hash_of(walls), radius - TOLERANCE
    span = b - a
    reach = limit * length(span)
    for row in range(*rows_along(edges.frame, a, b, radius)):
        first, last = entries_along(edges, row, a, b, radius)
        for step in range(last - first):
            # Nearest first, because most blocked sweeps are blocked early.
            wall = edges.entries[first + step if span.real >= 0.0 else last - 1 - step]
            if weight_of(walls, wall) != 0.0 and _obstructs(wall, a, b, limit, reach):
                return False
    return True


@kernel
def doors_along(
    walls: SpatialHash, a: complex, b: complex, radius: float, doors: Array, first: int
) -> int:
    """List from `doors[first]` on the slots of the doors that would stop that slide, when shut.

    Returns where the list ends, which is the end of `doors` if that may be too short.
    """
    count, limit = first, radius - TOLERANCE
    reach = limit * length(b - a)
    for row in range(*rows_along(walls.frame, a, b, radius)):
        for index in range(*entries_along(walls, row, a, b, radius)):
            wall = walls.entries[index]
            is_new = wall.owner != NOBODY and count < len(doors)
            for listed in range(first, count if is_new else first):
                is_new &= doors[listed] != wall.owner
            if is_new and _obstructs(wall, a, b, limit, reach):
                doors[count], count = wall.owner, count + 1
    return count


@inline
def _obstructs(wall: Record, a: complex, b: complex, limit: float, reach: float) -> bool:
    """Whether `wall` comes within `limit` of the segment ab. `reach` is that times its length."""
    side_a, side_b = cross(b - a, wall.a - a), cross(b - a, wall.b - a)
    if (side_a > reach and side_b > reach) or (side_a < -reach and side_b < -reach):
        return False
    return square(separation(a, b, wall.a, wall.b)) < limit * limit


@kernel
def line_is_clear(walls: Outlines, a: complex, b: complex, radius: float) -> bool:
    """Like `sweep_is_clear`, but a body with no size may graze walls on one side of the line."""
    if sweep_is_clear(walls, a, b, radius):
        return True
    if radius > POINT_RADIUS:
        return False
    aside = unit(b - a) * 2j * POINT_RADIUS
    for shift in (aside, -aside):
        if sweep_is_clear(walls, a + shift, b + shift, radius):
            return is_on_ground(walls, a + shift)
    return False


@kernel
def winding(outlines: Outlines, point: complex) -> float:
    """The summed weights of the outlines that wind round `point`, by a ray to the nearer side."""
    edges = hash_of(outlines)
    frame = edges.frame
    base, column = row_of(frame, point.imag) * frame.columns, column_of(frame, point.real)
    eastward = 2 * column >= frame.columns
    first, last = (column, frame.columns) if eastward else (0, column + 1)
    total = 0.0
    for index in range(edges.starts[BY_ROW, base + first], edges.starts[BY_ROW, base + last]):
        edge = edges.entries[index]
        if (edge.a.imag > point.imag) == (edge.b.imag > point.imag):
            continue
        span = edge.b - edge.a
        x = edge.a.real + span.real * (point.imag - edge.a.imag) / span.imag
        # An edge is filed under many cells; it counts in the one where the ray meets it.
        if (x > point.real) == eastward and cell_of(frame, complex(x, point.imag)) == edge.cell:
            weight = weight_of(outlines, edge)
            total += weight if (span.imag > 0.0) == eastward else -weight
    return total


@kernel
def is_on_ground(walls: Outlines, point: complex) -> bool:
    """Whether it is on the floor, which winds once round it. Each wall over it takes one off."""
    return winding(walls, point) > 0.5


@kernel
def is_free(walls: Outlines, point: complex, radius: float) -> bool:
    """Whether a disc can stand at `point`."""
    return sweep_is_clear(walls, point, point, radius) and is_on_ground(walls, point)


@kernel
def wall_limits(walls: Outlines, point: complex, radius: float, reach: float, limits: Array) -> int:
    """Write the half-planes of displacement that keep a disc out of the walls within `reach`.

    A segment lies wholly behind the tangent at its nearest point, so a move that obeys these
    is clear all the way, however long it is. Returns how many there are.
    """
    count = 0
    edges, margin = hash_of(walls), radius + reach
    for row in range(*rows_along(edges.frame, point, point, margin)):
        for index in range(*entries_along(edges, row, point, point, margin)):
            wall = edges.entries[index]
            if square(offset_from_box(wall.a - point, wall.b - point)) >= margin * margin:
                continue
            away = offset_from_segment(point, wall.a, wall.b)
            if square(away) < margin * margin and weight_of(walls, wall) != 0.0:
                distance = length(away)
                normal = unit(away if distance > TOLERANCE else (wall.b - wall.a) * 1j)
                count = add_limit(limits, count, normal, radius - distance)
    return count


@kernel
def room_round(walls: Outlines, point: complex, most: float) -> float:
    """A distance, up to `most`, within which there is surely no wall."""
    edges, extent = hash_of(walls), most * most
    for row in range(*rows_along(edges.frame, point, point, most)):
        for index in range(*entries_along(edges, row, point, point, most)):
            wall = edges.entries[index]
            if weight_of(walls, wall) != 0.0:
                extent = lesser(extent, square(offset_from_segment(point, wall.a, wall.b)))
    return math.sqrt(extent)


@kernel
def step_out(walls: Outlines, point: complex, radius: float, limits: Array) -> complex:
    """The nearest spot where a disc fits, for a centre near a wall; NOWHERE for one inside it."""
    spot = point
    if not sweep_is_clear(walls, point, point, radius):
        # Walls that the disc overlaps usually settle it. The rest matter only in a wedge.
        for reach in (0.0, STEP_OUT_REACH * radius):
            count = wall_limits(walls, point, radius, reach, limits)
            shift, fits = nearest_allowed(limits, count, 0j, STEP_OUT_REACH * radius)
            spot = point + shift
            if fits and sweep_is_clear(walls, spot, spot, radius):
                break
        else:
            return NOWHERE
    return spot if is_on_ground(walls, spot) else NOWHERE


@entry
def depenetrate_all(
    walls: SpatialHash, points: Points, radii: Floats, limits: Annotated[Array, LIMIT]
) -> None:
    """Replace each point with the spot that `step_out` gives it."""
    for index in range(len(points)):
        points[index] = step_out(walls, points[index], radii[index], limits)


@entry
def check_lines(
    walls: SpatialHash, starts: Points, ends: Points, radius: float, out: Flags
) -> None:
    """Whether a disc fits all along each line. A line of no length asks about one spot."""
    for index in range(len(starts)):
        a, b = starts[index], ends[index]
        if sweep_is_clear(walls, a, b, radius):
            out[index] = is_on_ground(walls, a)
        else:
            out[index] = _grazes(walls, a, b, radius)


@kernel
def _grazes(walls: SpatialHash, a: complex, b: complex, radius: float) -> bool:
    """Whether a body with no size can follow a line that starts or ends right on a wall."""
    inset = unit(b - a) * 100.0 * POINT_RADIUS
    if radius > POINT_RADIUS or not line_is_clear(walls, a + inset, b - inset, radius):
        return False
    middle, aside = (a + b) * 0.5, unit(b - a) * 2j * POINT_RADIUS
    return is_on_ground(walls, middle + aside) or is_on_ground(walls, middle - aside)
