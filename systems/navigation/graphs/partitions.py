"""Node sources that divide the ground up: by quadtree, or into the rooms that were painted."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import POINT, Array, as_pairs, as_points
from footfall.systems.navigation.graphs.corners import corner_nodes
from footfall.systems.navigation.graphs.grids import default_cell
from footfall.systems.navigation.graphs.node_sources import hubs
from footfall.systems.spatial.frames import Box
from footfall.systems.spatial.outlines import outline, polygons_of
from footfall.systems.spatial.space import Space, floor_of
from footfall.systems.spatial.vectors import POINT_RADIUS

_QUARTERS = np.array([-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j])
_MOST_SPLITS = 24
_ROOMS_MEET_WITHIN = 0.25  # m from each; enough to span a doorway that neither was painted over


def in_quadtree(space: Space, radius: float, box: Box, cell: float | None = None) -> Array:
    """The centres of the leaves. A square is split while it is near more than one stretch of wall,
    which means a corner or a gap, down to the size of a grid's `cell`."""
    left, bottom, right, top = space.layout.bounds
    ends = np.stack([as_pairs(space.segments["a"]), as_pairs(space.segments["b"])], axis=1)
    walls = shapely.STRtree(np.asarray(shapely.linestrings(ends)))
    smallest = cell or default_cell(space, radius)
    half = (
        smallest
        * 2.0
        ** min(np.ceil(np.log2(max(right - left, top - bottom, smallest) / smallest)), _MOST_SPLITS)
        / 2
    )
    half = max(half, (right - left) / 2, (top - bottom) / 2)
    centres, leaves = np.array([complex(left + half, bottom + half)]), []
    while len(centres) and 2 * half > smallest * 1.001:
        near = walls.query(
            shapely.points(as_pairs(centres)), "dwithin", half * np.sqrt(2) + radius
        )[0]
        splits = np.bincount(near, minlength=len(centres)) > 1
        leaves.append(centres[~splits])
        half /= 2
        centres = (centres[splits, None] + half * _QUARTERS).ravel()
    return hubs(np.concatenate([*leaves, centres]))


def in_rooms(space: Space, radius: float, box: Box) -> Array:
    """A node in each room and one wherever two meet. A room that is not convex, for its own shape
    or its furniture, also gets nodes round those corners."""
    floor = floor_of(space.layout.bounds, space.all_walls)
    rooms = polygons_of(shapely.intersection(space.layout.rooms, floor))
    standing_room = floor.buffer(-max(radius, POINT_RADIUS) * 1.01, join_style="round")
    reaches = shapely.buffer(rooms, _ROOMS_MEET_WITHIN, join_style="mitre")
    this, that = shapely.STRtree(reaches).query(reaches, "intersects")
    borders = shapely.intersection(reaches[this[this < that]], reaches[that[this < that]])
    spots = polygons_of(shapely.intersection(np.concatenate([rooms, borders]), standing_room))
    corners = [corner_nodes(outline(room), radius)["at"] for room in rooms]
    return hubs(np.concatenate([np.array([_middle(spot) for spot in spots], POINT), *corners]))


def _middle(shape: BaseGeometry) -> complex:
    point = shape.centroid if shape.contains(shape.centroid) else shape.point_on_surface()
    return complex(as_points(shapely.get_coordinates(point))[0])
