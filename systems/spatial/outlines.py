"""Turns shapely polygons into the directed segments that kernels work on."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import NOBODY, POINT, Array, as_points, record
from footfall.systems.spatial.cell_grid import Box

SEGMENT = record(
    a=POINT,
    b=POINT,
    before=POINT,  # the vertex before `a` on the same ring
    weight=np.float64,  # what crossing to its left side adds to the winding number
    owner=np.int32,
)


def polygons_of(geometry: BaseGeometry | Sequence[BaseGeometry] | Array) -> Array:
    """The polygons inside any geometry, however deeply it nests them."""
    parts: Array = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts = shapely.get_parts(parts)
    is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    found: Array = parts[is_polygon & ~shapely.is_empty(parts)]
    return found


def outline(
    geometry: BaseGeometry, *, solid: bool = False, weight: float = 1.0, owner: int = NOBODY
) -> Array:
    """The segments round `geometry`, with its inside on their left, or on their right if solid.

    Either way, the walkable side of a wall is its left.
    """
    if isinstance(geometry, shapely.Polygon) and not shapely.get_num_interior_rings(geometry):
        return _outline_of_ring(geometry.exterior, solid, weight, owner)
    rings = shapely.get_rings(shapely.orient_polygons(polygons_of(geometry), exterior_cw=solid))
    coordinates, ring_of = shapely.get_coordinates(rings, return_index=True)
    points = as_points(coordinates)
    starts = np.flatnonzero((ring_of[:-1] == ring_of[1:]) & (points[:-1] != points[1:]))
    segments = np.zeros(len(starts), SEGMENT)
    segments["a"], segments["b"] = points[starts], points[starts + 1]
    segments["before"] = points[starts[_previous_on_ring(ring_of[starts])]]
    segments["weight"], segments["owner"] = weight, owner
    return segments


def _outline_of_ring(ring: shapely.LinearRing, solid: bool, weight: float, owner: int) -> Array:
    """The usual case, several times quicker, which counts for a wall that is added in a frame."""
    points = as_points(shapely.get_coordinates(ring))
    if shapely.is_ccw(ring) == solid:
        points = points[::-1]
    has_length = points[:-1] != points[1:]
    a = points[:-1][has_length]
    segments = np.zeros(len(a), SEGMENT)
    segments["a"], segments["b"] = a, points[1:][has_length]
    segments["before"] = np.concatenate([a[-1:], a[:-1]])
    segments["weight"], segments["owner"] = weight, owner
    return segments


def joined(outlines: Sequence[Array]) -> Array:
    """Several outlines as one array."""
    # As bytes, since numpy takes microseconds over each array of records.
    raw = bytearray().join([edges.tobytes() for edges in outlines])
    return np.frombuffer(raw, SEGMENT) if raw else np.zeros(0, SEGMENT)


def box_round(points: Array) -> Box:
    x, y = points.real, points.imag
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def _previous_on_ring(ring_of: Array) -> Array:
    previous = np.arange(len(ring_of)) - 1
    firsts = np.flatnonzero(np.diff(ring_of, prepend=-1))
    previous[firsts] = np.flatnonzero(np.diff(ring_of, append=-1))
    return previous
