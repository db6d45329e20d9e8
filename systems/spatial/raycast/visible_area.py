"""The area that is seen from a point, by the rule in `visibility.py`.

The view is cut into sectors, in each of which a direction is a slope from the sector's axis.
There, one over an edge's depth is linear in the slope, so the nearest edges are the upper envelope
of some line segments. That holds even for edges that cross, as those of overlapping walls do.
"""

import math
from functools import lru_cache
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
import shapely

from footfall.components.records import NOBODY, POINT, Array, Ints, Points, Record, as_pairs, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import circle_round, rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.outlines import polygons_of
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import (
    cross,
    length,
    offset_from_box,
    offset_from_segment,
    square,
    unit,
)
from footfall.systems.spatial.visibility import (
    Occluders,
    faces,
    occluders_in,
    outline_seen_from,
    viewpoint_at,
)
from footfall.systems.spatial.walls import NOWHERE

_EDGE = record(a=POINT, b=POINT)  # from the eye, counter-clockwise
# A run of slopes over which one edge is the nearest. One over its depth is `base + gain × slope`.
_SPAN = record(low=np.float64, high=np.float64, base=np.float64, gain=np.float64, edge=np.int64)
_Edges: TypeAlias = Annotated[Array, _EDGE]
_Spans: TypeAlias = Annotated[Array, _SPAN]

_SECTORS = 4
_CIRCLE_SIDES = 256  # which lie within 0.008% of the range
_SLIVER = 1e-6  # radians; a span this narrow is the rounding error between two edges that meet
_SAME_POINT = 1e-6  # m
_FIRST_ROOM = 512


class Viewpoint(NamedTuple):
    """An eye, and the disc in which it matters what that sees."""

    eye: complex
    centre: complex
    reach: float


def visible_area(space: Space, point: complex, reach: float) -> shapely.Polygon:
    """What is seen from a point, out to `reach`. It is empty from within a wall or a crate."""
    occluders, reach = occluders_in(space), min(reach, 3 * circle_round(space.layout.bounds)[1])
    eye = find_viewpoint(occluders.walls, point)
    if eye == NOWHERE or reach < _SAME_POINT:
        return shapely.Polygon()
    edges, is_in_a_crate = edges_in_view(occluders, Viewpoint(eye, eye, reach))
    rim = rim_within(reach * _arc(360.0, _CIRCLE_SIDES), edges)
    if len(rim) and abs(rim[-1] - rim[0]) <= _SAME_POINT:
        rim = rim[:-1]
    if is_in_a_crate or len(rim) < 3:
        return shapely.Polygon()
    area = shapely.Polygon(as_pairs(eye + rim))
    if area.is_valid:
        return area
    parts = polygons_of(shapely.make_valid(area))  # far from the origin, rounding may fold a spike
    return max(parts, key=shapely.area, default=shapely.Polygon())


def visible_fans(a: Array, b: Array, eyes: Array, horizons: Array) -> tuple[Array, Array]:
    """What each eye sees past edges ab, which may face either way, as triangles that meet at it.

    `horizons` has a row for each, as `rim_within` takes. Returns the corners, and each one's eye.
    """
    edges, near = np.empty((2, len(a)), _EDGE)
    edges["a"], edges["b"], room = a, b, _FIRST_ROOM + horizons.shape[1]
    views, total = (
        (np.ascontiguousarray(eyes), np.ascontiguousarray(horizons)),
        _FIRST_ROOM * len(eyes),
    )
    while True:
        rim, (spans, spare) = np.empty(2 * room, POINT), np.empty((2, room), _SPAN)
        fans, counts = np.empty(total, POINT), np.zeros(len(eyes), np.int64)
        if not _trace_fans(*views, edges, near, spans, spare, rim, fans, counts):
            room *= 4
        elif (total := int(counts.sum())) <= len(fans):
            return fans[:total], np.arange(len(eyes)).repeat(counts)


def edges_in_view(occluders: Occluders, view: Viewpoint) -> tuple[Array, bool]:
    """The edges that may hide some of the disc; and whether a crate, left out, covers the eye."""
    edges = np.empty(_FIRST_ROOM, _EDGE)
    while True:
        count, is_in_a_crate = _list_edges(occluders, view, edges)
        if count <= len(edges):
            return edges[:count], is_in_a_crate
        edges = np.empty(count, _EDGE)


def rim_within(horizon: Array, edges: Array) -> Array:
    """The corners of what is seen from 0, counter-clockwise, past edges and up to a horizon.

    That is an arc of points with a multiple of four equal steps, and may go all round.
    """
    # With the nearest first, most of the rest change nothing.
    edges = edges.take(np.argsort(edges["a"].real ** 2 + edges["a"].imag ** 2, kind="stable"))
    room = _FIRST_ROOM + len(horizon)
    while True:
        rim, (spans, spare) = np.empty(2 * room, POINT), np.empty((2, room), _SPAN)
        if (count := _trace_rim(horizon, edges, spans, spare, rim)) != NOBODY:
            return rim[:count]
        room *= 4


@lru_cache(64)
def _arc(degrees: float, sides: int) -> Array:
    """Unit vectors, evenly to both sides of +x."""
    steps = _SECTORS * math.ceil(sides / _SECTORS)
    return np.asarray(np.exp(1j * math.radians(degrees) * np.linspace(-0.5, 0.5, steps + 1)))


@entry
def find_viewpoint(walls: SpatialHash, point: complex) -> complex:
    """`viewpoint_at`, for Python to call."""
    return viewpoint_at(walls, point)


@entry
def _list_edges(occluders: Occluders, view: Viewpoint, out: _Edges) -> tuple[int, bool]:
    """Fill `out` as far as it has room. Returns how many there are, and if it is in a crate."""
    walls, centres = occluders.walls, occluders.obstacles.centres
    eye, centre, count, is_in_a_crate = view.eye, view.centre, 0, False
    for row in range(*rows_along(walls.frame, eye, centre, view.reach)):
        for index in range(*entries_along(walls, row, eye, centre, view.reach)):
            wall = walls.entries[index]
            if wall.weight != 0.0:
                count = _add_edge(view, wall.a - eye, wall.b - eye, out, count)
    margin = view.reach + occluders.obstacles.reach + occluders.crates.overhang
    for row in range(*rows_along(centres.frame, eye, centre, margin)):
        for index in range(*entries_along(centres, row, eye, centre, margin)):
            number = centres.entries[index].owner
            crate = occluders.obstacles.table[number]
            if crate.opaque:
                edges, is_inside = outline_seen_from(occluders, number, eye, eye)
                is_in_a_crate |= is_inside
                for edge in edges[: 0 if is_inside else len(edges)]:
                    shift = crate.at - eye
                    count = _add_edge(view, shift + edge.a, shift + edge.b, out, count)
    return count, is_in_a_crate


@inline
def _add_edge(view: Viewpoint, a: complex, b: complex, out: Array, count: int) -> int:
    furthest = length(view.centre - view.eye) + view.reach
    if cross(a, b) <= 0.0 or length(offset_from_segment(0j, a, b)) > furthest:
        return count
    if count < len(out):
        out[count].a, out[count].b = a, b
    return count + 1


@entry
def _trace_fans(
    eyes: Points,
    horizons: Annotated[Array, POINT, 2],
    edges: _Edges,
    near: _Edges,
    spans: _Spans,
    spare: _Spans,
    rim: Points,
    fans: Points,
    counts: Ints,
) -> bool:
    """Fill `fans` as far as it has room, and count corners. False if the scratch is too short."""
    total = 0
    for index in range(len(eyes)):
        eye, horizon, count = eyes[index], horizons[index], 0
        view = Viewpoint(eye, eye, length(horizon[0]))
        for edge in edges:
            a, b = edge.a - eye, edge.b - eye
            if square(offset_from_box(a, b)) <= view.reach * view.reach:
                count = _add_edge(view, b, a, near, _add_edge(view, a, b, near, count))
        corners = _rim_past(horizon, near[:count], spans, spare, rim)
        if corners == NOBODY:
            return False
        for corner in range(1, corners):
            if total + 3 <= len(fans):
                fans[total], fans[total + 1] = eye, eye + rim[corner - 1]
                fans[total + 2] = eye + rim[corner]
            total, counts[index] = total + 3, counts[index] + 3
    return True


@entry
def _trace_rim(horizon: Points, edges: _Edges, spans: _Spans, spare: _Spans, rim: Points) -> int:
    return _rim_past(horizon, edges, spans, spare, rim)


@kernel
def _rim_past(horizon: Array, edges: Array, spans: Array, spare: Array, rim: Array) -> int:
    """Fill `rim`, and return its length; or NOBODY if some array is too short."""
    steps, corners, latest = (len(horizon) - 1) // _SECTORS, 0, NOBODY
    for first in range(0, len(horizon) - 1, steps):
        axis = unit(horizon[first] + horizon[first + steps])
        turn, count = axis.conjugate(), steps
        for step in range(steps):
            a, b = horizon[first + step] * turn, horizon[first + step + 1] * turn
            _set_span(spans[step], a, b, len(edges) + first + step)
        for number in range(len(edges)):
            a, b = edges[number].a * turn, edges[number].b * turn
            if max(a.real, b.real) > 0.0 and faces(a, b):
                _set_span(spare[0], a, b, number)
                count = _cover(spans, count, spare[0], spare[1:])
            if count == NOBODY:
                return NOBODY
        if corners + 2 * count > len(rim):
            return NOBODY
        for span in spans[:count]:
            if span.high - span.low > _SLIVER:
                corners = _extend_rim(rim, corners, span, axis, span.edge == latest)
                latest = span.edge
    return corners


@inline
def _set_span(span: Record, a: complex, b: complex, edge: int) -> None:
    """Describe an edge that faces the eye, and has an end ahead of it."""
    span.low = a.imag / a.real if a.real > 0.0 else -math.inf
    span.high = b.imag / b.real if b.real > 0.0 else math.inf
    span.base, span.gain = (b.imag - a.imag) / cross(a, b), (a.real - b.real) / cross(a, b)
    span.edge = edge


@inline
def _nearness(span: Record, slope: float) -> float:
    return float(span.base + span.gain * slope)


@kernel
def _cover(spans: Array, count: int, new: Record, spare: Array) -> int:
    """Put `new` in wherever it is nearer. Returns how many spans there are; NOBODY if too many."""
    first, last = 0, count
    while first < last:
        middle = (first + last) // 2
        first, last = (middle + 1, last) if spans[middle].high <= new.low else (first, middle)
    made = 0
    while last < count and spans[last].low < new.high:
        if made + 3 > len(spare):
            return NOBODY
        old = spans[last]
        low, high = _where_nearer(new, old)
        made = _append(spare, made, old, old.low, low)
        made = _append(spare, made, new, low, high)
        made, last = _append(spare, made, old, high, old.high), last + 1
    growth = made - (last - first)
    if count + growth > len(spans):
        return NOBODY
    for step in range(count - last if growth else 0):
        index = count - 1 - step if growth > 0 else last + step
        spans[index + growth] = spans[index]
    for index in range(made):
        spans[first + index] = spare[index]
    return count + growth


@inline
def _where_nearer(new: Record, old: Record) -> tuple[float, float]:
    """The slopes of `old` between which `new` is nearer. They are equal if it never is."""
    low, high = max(new.low, old.low), min(new.high, old.high)
    at_low = _nearness(new, low) - _nearness(old, low)
    at_high = _nearness(new, high) - _nearness(old, high)
    if (at_low > 0.0) == (at_high > 0.0):
        return low, high if at_low > 0.0 else low
    crossing = min(low + (high - low) * at_low / (at_low - at_high), high)
    return (low, crossing) if at_low > 0.0 else (crossing, high)


@inline
def _append(spans: Array, count: int, source: Record, low: float, high: float) -> int:
    """Add a part of `source`, unless it is empty, and return the new count."""
    if high <= low:
        return count
    if count == 0 or spans[count - 1].edge != source.edge:
        spans[count], count = source, count + 1
        spans[count - 1].low = low
    spans[count - 1].high = high
    return count


@inline
def _extend_rim(rim: Array, count: int, span: Record, axis: complex, goes_on: bool) -> int:
    """Add a span's ends; or if it `goes_on` along the last edge, move the last corner."""
    start = _corner_at(span, axis, span.low)
    if goes_on:
        count -= 1
    elif count == 0 or square(start - rim[count - 1]) > _SAME_POINT**2:
        rim[count], count = start, count + 1
    rim[count] = _corner_at(span, axis, span.high)
    return count + 1


@inline
def _corner_at(span: Record, axis: complex, slope: float) -> complex:
    return axis * complex(1.0, slope) * (1.0 / _nearness(span, slope))
