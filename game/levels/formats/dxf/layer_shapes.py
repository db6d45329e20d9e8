"""The shapes that a layer's strokes make. A drawing does not say which side of a line is solid."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads its parts only once they are used
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array
from footfall.game.levels.formats import geometry
from footfall.game.levels.formats.dxf.entities import Stroke
from footfall.game.levels.formats.geometry import THIN_WALL, TOLERANCE, without_slivers
from footfall.systems.spatial.outlines import polygons_of

_JOIN_SHARE = 1e-4  # of a layer's size; the ends of lines this near are meant to meet
_MAX_JOIN = 0.005  # m
_THICKEST_WALL = 0.8  # m, on average
_SMALLEST_ROOM = 9.0  # m²

# What a closed line encloses. A clip changes what shows of it, but not what it is.
LOOP = np.dtype([("whole", object), ("shown", object)])


class LayerShapes(NamedTuple):
    """What the strokes of a layer draw, once they are clipped."""

    lines: Array  # the open ones
    loops: Array  # a LOOP for each closed line
    joins: Array  # likewise, for separate lines that meet
    fills: Array  # hatches and the like
    bands: Array  # what the polylines that have a width cover
    rings: Array  # what the closed ones of those enclose
    edgings: Array  # the bands along parts of `loops`, which are not things within them

    @property
    def everything(self) -> Array:
        shown = self.loops["shown"], self.joins["shown"]
        return np.concatenate([self.fills, *shown, self.lines, self.bands, self.edgings])


Joiner = Callable[[Array], tuple[Array, Array]]  # from lines to loops, and the lines that are left


def shapes_of(strokes: list[Stroke], join: Joiner | None, has_bands: bool = False) -> LayerShapes:
    """Sort strokes into shapes. `join` makes loops of open lines; `has_bands` uses widths."""
    by_clip: dict[int, list[Stroke]] = {}
    for stroke in strokes:
        by_clip.setdefault(id(stroke.clip), []).append(stroke)
    parts = [_clipped_alike(each, join, has_bands) for each in by_clip.values()]
    return LayerShapes(*map(np.concatenate, zip(*parts, strict=True)))


def _clipped_alike(strokes: list[Stroke], join: Joiner | None, has_bands: bool) -> LayerShapes:
    """`shapes_of` for strokes that share one clip."""
    fills, loops, lines, bands, rings, edgings = (list[BaseGeometry]() for _ in range(6))
    for stroke in strokes:
        if stroke.is_filled:
            fills += (filled := list(polygons_of(_filled_area(stroke))))
            if not filled:  # such as an upright face, seen from above
                hulls = (_line_2d(line).convex_hull for line in stroke.lines)
                lines += [hull for hull in hulls if isinstance(hull, shapely.LineString)]
        elif has_bands and stroke.band is not None:
            inside = [_enclosed(line) for line in stroke.lines if _is_closed(line)]
            if inside and _is_edged_loop(inside[0], stroke.thin):
                loops += inside
                edgings.append(stroke.band)
            else:
                bands.append(stroke.band)
                lines += map(_line_2d, stroke.thin)
                rings += inside
        else:
            for line in stroke.lines:
                if _is_closed(line) and (area := _enclosed(line)).area:
                    loops.append(area)
                elif np.ptp(line[:, :2], axis=0).any():
                    lines.append(_line_2d(line))
    clip, loose = strokes[0].clip, np.array(lines, object)
    joins, loose = join(loose) if join and lines else (loose[:0], loose)
    areas = (_clipped(each, clip)["shown"] for each in (fills, bands, rings, edgings))
    closed = _clipped(loops, clip), _clipped(joins, clip)
    return LayerShapes(_clipped_lines(loose, clip), *closed, *areas)


def _is_edged_loop(area: BaseGeometry, thin: Sequence[Array]) -> bool:
    """Of a closed polyline with widths: whether it is a plain loop with some heavy edges."""
    if not (thin and area.area):
        return False
    return not _is_room_sized(area) or sum(_line_2d(line).length for line in thin) > area.length / 2


def _clipped(areas: Any, clip: BaseGeometry | None) -> Array:
    """A LOOP for each of the areas of which anything shows within `clip`."""
    loops = np.empty(len(areas), LOOP)
    loops["whole"] = loops["shown"] = whole = np.array(areas, object)
    if clip is not None:
        shapely.prepare(clip)
        is_cut = ~shapely.covers(clip, whole)
        loops["shown"][is_cut] = without_slivers(shapely.intersection(whole[is_cut], clip))
    return np.compress(~shapely.is_empty(loops["shown"]), loops)


def _filled_area(stroke: Stroke) -> BaseGeometry:
    """A hatch's area. Loops nest by where they lie; ezdxf goes by boxes, or by unset flags."""
    rims = np.array([_enclosed(line) for line in stroke.lines if len(line) > 2], object)
    if len(rims) < 2:
        return shapely.union_all(rims)
    rims = rims[distinct_indices(rims)]
    if stroke.deepest is not None:
        # With slack, since a hole may touch the edge, and chords cross it.
        outer, inner = shapely.STRtree(rims).query(shapely.buffer(rims, _MAX_JOIN), "contains")
        inner = inner[shapely.area(rims[inner]) < shapely.area(rims[outer])]
        rims = rims[np.bincount(inner, minlength=len(rims)) <= stroke.deepest]
    area = shapely.union_all(rims) if stroke.deepest == 0 else _even_odd(rims)
    edges = shapely.boundary(rims)
    one, other = shapely.STRtree(edges).query(edges, "dwithin", _MAX_JOIN)
    if (one == other).all():
        return area
    tidied: BaseGeometry = without_slivers(geometry.without_cracks([area]), _MAX_JOIN)
    return area if tidied.is_empty else tidied


def _even_odd(areas: Array) -> BaseGeometry:
    """What an odd number of them cover. By halves, since a hatch may have thousands of islands."""
    if len(areas) == 1:
        return shapely.union_all(areas)
    return _even_odd(areas[: len(areas) // 2]) ^ _even_odd(areas[len(areas) // 2 :])


def _line_2d(line: Array) -> BaseGeometry:
    return shapely.LineString(line[:, :2])


def _is_closed(line: Array) -> bool:
    gap = np.abs(line[0, :2] - line[-1, :2]).max()
    return len(line) > 3 and bool(gap <= _join_distance(line[:, :2]))


def _join_distance(points: Array) -> float:
    """How near two ends must be to count as meeting, among these points."""
    return min(_JOIN_SHARE * float(np.ptp(points, axis=0).max()), _MAX_JOIN)


def _enclosed(line: Array) -> BaseGeometry:
    """The area inside a closed line, even one that crosses itself."""
    area = shapely.Polygon(line[:, :2])
    return area if area.is_valid else shapely.union_all(polygons_of(shapely.make_valid(area)))


def polygonize_lines(lines: Array) -> tuple[Array, Array]:
    """The loops that lines and arcs close between them, even by crossing, and what is left."""
    network = shapely.union_all(_snap_ends(lines))
    faces, cuts, dangles, _ = shapely.polygonize_full(shapely.get_parts(network))
    rims = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(faces)))
    return np.asarray(rims, object), shapely.get_parts(np.array([cuts, dangles], object))


def chain_lines(lines: Array) -> tuple[Array, Array]:
    """Only the loops of lines that run end to end, which a grid or a pattern has none of."""
    chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(_snap_ends(lines))))
    closed = (shapely.get_coordinates(chain) for chain in chains[shapely.is_closed(chains)])
    areas = np.array([_enclosed(line) for line in closed if len(line) > 3], object)
    return np.compress(shapely.area(areas) > 0, areas), chains[~shapely.is_closed(chains)]


def _snap_ends(lines: Array) -> Array:
    """The lines, with ends that nearly meet moved to one point."""
    points, owner = shapely.get_coordinates(lines, return_index=True)
    ends = np.flatnonzero((np.diff(owner, prepend=-1) != 0) | (np.diff(owner, append=-1) != 0))
    near = scipy.spatial.KDTree(points[ends]).query_ball_point(points[ends], _join_distance(points))
    points[ends] = points[ends[[min(each) for each in near]]]
    return np.asarray(shapely.linestrings(points, indices=owner))


def distinct_indices(shapes: Array) -> Array:
    """The shapes to keep, where one is drawn twice, such as a hatch and its boundary."""
    if len(shapes) < 2:
        return np.arange(len(shapes))
    one, other = shapely.STRtree(shapes).query(shapes, "intersects")
    one, other = one[one < other], other[one < other]
    areas = shapely.area(shapes)
    # Not by area alone, or the two faces of a thin wall round a large site would be one.
    slack = np.minimum(areas * _JOIN_SHARE * 10, shapely.length(shapes) * _MAX_JOIN)
    is_alike = np.abs(areas[one] - areas[other]) <= slack[other]
    one, other = one[is_alike], other[is_alike]
    shared = shapely.area(shapely.intersection(shapes[one], shapes[other]))
    return np.delete(np.arange(len(shapes)), other[shared > (areas - slack)[other]])


def _nesting(loops: Array) -> tuple[Array, Array, Array]:
    """Each pair of an outer and an inner loop, and how many loops each loop is in."""
    outer, inner = shapely.STRtree(loops).query(loops, "contains")
    outer, inner = outer[outer != inner], inner[outer != inner]
    rims = shapely.boundary(loops)
    is_apart = shapely.length(shapely.intersection(rims[outer], rims[inner])) == 0
    outer, inner = outer[is_apart], inner[is_apart]
    return outer, inner, np.bincount(inner, minlength=len(loops))


def area_with_holes(loops: Array) -> BaseGeometry:
    """The area that loops enclose. One within another is a hole, and within that an island."""
    loops = loops[distinct_indices(loops["shown"])]
    area, depths = shapely.union_all([]), _nesting(loops["whole"])[2]
    for depth in np.unique(depths).tolist():
        layer = shapely.union_all(loops["shown"][depths == depth])
        area = area.difference(layer) if depth % 2 else area.union(layer)
    return without_slivers(area) if _are_cut(loops).any() else area


def _are_cut(loops: Array) -> Array:
    """Whether a clip hides part of each loop."""
    return np.asarray(~shapely.equals_exact(loops["whole"], loops["shown"]))


def classify_wall_loops(
    drawn: Array, contents: Array, whole: BaseGeometry, has_ground: bool
) -> tuple[Array, Array, Array]:
    """Turn closed lines into walls, solid blocks of a room's size, and thin walls round rooms.

    A loop is a room if it holds another loop or any of `contents`, or spans the `whole` plan.
    With no ground drawn, the walls are the plan, so any large loop at its rim is a room too.
    """
    drawn = drawn[distinct_indices(drawn["shown"])]
    loops, shown = drawn["whole"], drawn["shown"]
    outer, inner, depths = _nesting(loops)
    is_room_sized = _is_room_sized(loops)
    holder, held = shapely.STRtree(shapely.point_on_surface(contents)).query(loops, "contains")
    is_room = np.zeros(len(loops), np.bool_)
    is_room[holder[shapely.area(contents[held]) < shapely.area(loops[holder]) / 2]] = True
    if not has_ground:
        is_room |= shapely.dwithin(shown, whole.boundary, THIN_WALL)
    is_room &= is_room_sized
    is_room |= shapely.covers(shapely.buffer(shapely.envelope(shown), THIN_WALL), whole)
    is_room[outer] = True
    is_face, between = np.zeros(len(loops), np.bool_), []
    for loop in sorted(set(outer.tolist()), key=lambda each: (depths[each], each)):
        faces = inner[(outer == loop) & (depths[inner] == depths[loop] + 1)]
        inside = shapely.union_all(loops[faces])
        if not is_face[loop] and _is_thin(loops[loop].difference(inside)):
            between.append(shown[loop].difference(inside))
            is_face[[loop, *faces]] = True
    is_solid = ~is_room & ~is_face
    walls = np.array([*between, *shown[is_solid & ~is_room_sized]], object)
    outlines = geometry.thicken_lines(_outlines(drawn[is_room & ~is_face]))
    return walls, shown[is_solid & is_room_sized], outlines


def _outlines(loops: Array) -> Array:
    """The boundaries of loops, but for where a clip cuts across a room, which is no wall."""
    rims = shapely.boundary(loops["whole"])
    for index in np.flatnonzero(_are_cut(loops)):
        pieces = _clipped_lines(rims[index : index + 1], loops["shown"][index])
        rims[index] = shapely.line_merge(shapely.MultiLineString(list(pieces)))
    return np.compress(~shapely.is_empty(rims), rims)


def _is_room_sized(areas: Any) -> Any:
    return (shapely.area(areas) >= _SMALLEST_ROOM) & ~_is_thin(areas)


def _is_thin(areas: Any) -> Any:
    return 2 * shapely.area(areas) < _THICKEST_WALL * shapely.length(areas)


def _clipped_lines(lines: Array, clip: BaseGeometry | None) -> Array:
    """The pieces of lines that show within `clip`. A line along its boundary does."""
    if clip is None:
        return lines
    shown = shapely.intersection(lines, clip.buffer(TOLERANCE, join_style="mitre"))
    pieces = shapely.get_parts(shown)
    return np.compress(shapely.length(pieces) > 100 * TOLERANCE, pieces)
