"""The directed edges that kernels work on, made from shapely polygons, and what each blocks."""

from collections.abc import Sequence
from enum import IntFlag, auto
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Wall
from footfall.components.records import NOBODY, POINT, Array, as_points, record
from footfall.systems.spatial.cell_grid import Box, padded
from footfall.systems.spatial.vectors import TOLERANCE

SEGMENT = record(
    a=POINT,
    b=POINT,
    before=POINT,  # the vertex before `a` on the same ring
    weight=np.float64,  # what crossing to its left side adds to the winding number
    owner=np.int32,
)

OVERHANG = 100.0  # m past the level at which shapes are cut off
_surroundings = lru_cache(lambda bounds: shapely.box(*padded(bounds, OVERHANG)))


class Blocks(IntFlag):
    """What an edge stops. That follows from the sort of thing that it outlines."""

    WALKING = auto()
    FLIGHT = auto()
    SIGHT = auto()
    SOUND = auto()
    RAYS = auto()  # plain ones, which stop at any solid. Shots go by SIGHT

    WALL = WALKING | FLIGHT | SIGHT | SOUND | RAYS  # and a shut door
    GLASS = WALKING | SOUND | RAYS  # a see-through wall
    CRATE = SIGHT | RAYS  # a walker can shove it aside
    GLASS_CRATE = RAYS


_BLOCKS_OF_WALLS = [(each, each & ~Blocks.SOUND) for each in (Blocks.WALL, Blocks.GLASS)]


def blocks_of(wall: Wall) -> Blocks:
    """What a wall stops."""
    return _BLOCKS_OF_WALLS[wall.see_through][wall.hear_through]


def polygons_of(geometry: BaseGeometry | Sequence[BaseGeometry] | Array) -> Array:
    """The polygons inside any geometry, however deeply it nests them."""
    if isinstance(geometry, shapely.Polygon) and not geometry.is_empty:
        return np.array([geometry], object)
    parts: Array = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts = shapely.get_parts(parts)
    is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    found: Array = parts[is_polygon & ~shapely.is_empty(parts)]
    return found


def polygonal(geometry: BaseGeometry) -> BaseGeometry:
    """Without the lines and points that an overlay may leave, since GEOS refuses some mixtures."""
    if isinstance(geometry, shapely.Polygon | shapely.MultiPolygon):
        return geometry
    return shapely.MultiPolygon([*polygons_of(geometry)])


def without_all(ground: BaseGeometry, shapes: Sequence[BaseGeometry]) -> BaseGeometry:
    """What some areas leave of the ground."""
    try:
        return ground.difference(shapely.disjoint_subset_union_all(shapes))
    except shapely.errors.GEOSException:  # edges all but coincide; on a grid it always copes
        solid = polygonal(shapely.union_all(shapes, grid_size=TOLERANCE))
        return shapely.set_precision(ground.difference(solid, grid_size=TOLERANCE), 0)


def outline(geometry: BaseGeometry, *, solid: bool = False) -> Array:
    """The segments round `geometry`, with its inside on their left, or on their right if solid.

    Either way, the walkable side of a wall is its left.
    """
    if isinstance(geometry, shapely.Polygon) and not shapely.get_num_interior_rings(geometry):
        segments = _outline_of_ring(geometry.exterior, solid)
    else:
        segments = outline_each(polygons_of(geometry), solid=solid)
    segments["weight"], segments["owner"] = 1.0, NOBODY
    return segments


def outline_each(areas: Sequence[BaseGeometry] | Array, *, solid: bool) -> Array:
    """The outlines of many polygons or multipolygons, with each one's index as its edges' owner."""
    polygons, area_of = shapely.get_parts(np.array(areas, object), return_index=True)
    oriented = shapely.orient_polygons(polygons, exterior_cw=solid)
    rings, polygon_of = shapely.get_rings(oriented, return_index=True)
    coordinates, ring_of = shapely.get_coordinates(rings, return_index=True)
    points = as_points(coordinates)
    starts = np.flatnonzero((ring_of[:-1] == ring_of[1:]) & (points[:-1] != points[1:]))
    ring_of, previous = ring_of[starts], np.roll(starts, 1)
    previous[np.diff(ring_of, prepend=-1) != 0] = starts[np.diff(ring_of, append=-1) != 0]
    segments = np.zeros(len(starts), SEGMENT)
    segments["a"], segments["b"] = points[starts], points[starts + 1]
    segments["before"] = points[previous]
    segments["weight"], segments["owner"] = 1.0, area_of[polygon_of[ring_of]]
    return segments


def _outline_of_ring(ring: shapely.LinearRing, solid: bool) -> Array:
    """`outline` for one ring. It is several times quicker, for walls that are added in a tick."""
    points = as_points(shapely.get_coordinates(ring))
    if shapely.is_ccw(ring) == solid:
        points = points[::-1]
    has_length = points[:-1] != points[1:]
    a = points[:-1][has_length]
    segments = np.zeros(len(a), SEGMENT)
    segments["a"], segments["b"] = a, points[1:][has_length]
    segments["before"] = np.concatenate([a[-1:], a[:-1]])
    return segments


def joined(outlines: Sequence[Array], **labels: Sequence[float]) -> Array:
    """Several outlines as one array. `weight=` or `owner=` gives that field's value for each."""
    # As bytes, since numpy takes microseconds over each array of records.
    raw = bytearray().join([edges.tobytes() for edges in outlines])
    segments = np.frombuffer(raw, SEGMENT) if raw else np.zeros(0, SEGMENT)
    for name, values in labels.items() if raw else ():
        segments[name] = np.repeat(values, [len(edges) for edges in outlines])
    return segments


def box_round(points: Array, margin: float = 0.0) -> Box:
    """The bounding box of the points, with a margin all round."""
    x, y = points.real, points.imag
    return padded((float(x.min()), float(y.min()), float(x.max()), float(y.max())), margin)


def trimmed(shape: BaseGeometry, bounds: Box) -> BaseGeometry:
    """Cut off what lies far beyond a level, since such edges would cost precision in it."""
    surroundings = _surroundings(bounds)
    return shape if surroundings.covers(shape) else polygonal(shape.intersection(surroundings))
