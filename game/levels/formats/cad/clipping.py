"""XCLIP: a use of a block may show only what is inside a boundary, or only what is outside."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.records import Array
from footfall.game.levels.formats.cad.rounding import TOLERANCE, without_slivers
from footfall.systems.arguments import read_points
from footfall.systems.spatial.outlines import polygons_of

_EVERYWHERE = shapely.box(-MAX_COORDINATE, -MAX_COORDINATE, MAX_COORDINATE, MAX_COORDINATE)


def clip_of(insert: Any, matrix: Any, outer: BaseGeometry | None) -> BaseGeometry | None:
    """Where its block shows, or None for everywhere. `outer` is that of the blocks round it."""
    from ezdxf.xclip import XClip

    xclip = XClip(insert)
    if (stored := xclip.get_spatial_filter()) is None or not xclip.is_clipping_enabled:
        return outer
    # ezdxf would turn a rectangle's two corners first, and then fit an upright one to them.
    stored.set_boundary_vertices(_corners(stored.boundary_vertices))
    path = xclip.get_block_clipping_path()
    boundary = _corners(path.inner_polygon() if xclip.is_inverted_clip else path.vertices)
    points = np.array([at.xyz[:2] for at in matrix.transform_vertices(boundary)])
    read_points(points, "a clipping boundary")
    area = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    around = _EVERYWHERE if outer is None else outer
    clip = around.difference(area) if xclip.is_inverted_clip else around.intersection(area)
    return shapely.MultiPolygon(list(polygons_of(clip)))


def _corners(vertices: Any) -> Any:
    from ezdxf.math import BoundingBox2d

    return BoundingBox2d(vertices).rect_vertices() if len(vertices) == 2 else vertices


def clipped_areas(areas: Array, clip: BaseGeometry | None) -> Array:
    """One for each, which may be empty."""
    if clip is None:
        return areas
    shapely.prepare(clip)
    shown, is_cut = areas.copy(), ~shapely.covers(clip, areas)
    shown[is_cut] = without_slivers(shapely.intersection(areas[is_cut], clip))
    return shown


def clipped_lines(lines: Array, clip: BaseGeometry | None) -> Array:
    """The pieces that show. A line along the boundary does."""
    if clip is None:
        return lines
    pieces = shapely.get_parts(
        shapely.intersection(lines, clip.buffer(TOLERANCE, join_style="mitre"))
    )
    return np.compress(shapely.length(pieces) > 100 * TOLERANCE, pieces)
