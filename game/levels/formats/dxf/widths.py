"""What a polyline with widths covers. Each segment has its own, and may taper."""

import cmath
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from ezdxf.entities.lwpolyline import LWPolyline
from ezdxf.math import ConstructionArc, Matrix44, Vec3, bulge_to_arc
from ezdxf.path import make_path
from ezdxf.render.trace import CurvedTrace, LinearTrace
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import number
from footfall.game.levels.formats.geometry import without_cracks
from footfall.systems.arguments import as_pair, read_points
from footfall.systems.spatial.outlines import polygons_of

_LEAST_BULGE = 1e-6  # ezdxf takes less for straight
_SHARPEST_MITRE = math.radians(157)  # a turn whose mitre is five widths long


class _Segment(NamedTuple):
    """One straight or curved piece of a polyline."""

    start: complex
    end: complex
    widths: tuple[float, float]  # at its start and its end
    bulge: float


def band_of(polyline: Any, matrix: Any, sag: float) -> tuple[BaseGeometry, list[Any]]:
    """The area of its wide segments once transformed, and ezdxf's paths of the others.

    It is traced before it is transformed, since a block may be stretched more one way.
    """
    ocs, elevation = polyline.ocs(), polyline.dxf.elevation
    height = elevation.z if isinstance(elevation, Vec3) else elevation
    matrix = Matrix44.ucs(ocs.ux, ocs.uy, ocs.uz, ocs.uz * height) @ matrix
    own_sag = sag / (max(matrix.ux.magnitude, matrix.uy.magnitude) or 1.0)
    areas, paths = [], []
    for run in _runs(list(_segments(polyline))):
        if not any(run[0].widths):
            thin = LWPolyline.new()
            ends = [*((it.start, it.bulge) for it in run), (run[-1].end, 0.0)]
            thin.set_points([(*as_pair(at), bulge) for at, bulge in ends], "xyb")
            paths.append(make_path(thin, segments=4).transform(matrix))
            continue
        outline = matrix.transform_vertices(_trace(run, own_sag).polygon())
        read_points(points := np.array([at.xyz[:2] for at in outline]), "a polyline's outline")
        if len(points) > 2:  # where a band crosses itself it is still solid
            filled = shapely.make_valid(shapely.Polygon(points), method="structure")
            areas += list(polygons_of(filled))
    return areas[0] if len(areas) == 1 else without_cracks(areas), paths


def _segments(polyline: Any) -> Iterator[_Segment]:
    """A polyline's segments. `TraceBuilder.from_polyline` drops the vertices of curve fitting."""
    dxf, rows = polyline.dxf, []
    if polyline.dxftype() == "LWPOLYLINE":
        for x, y, start, end, bulge in polyline.get_points():
            rows.append((complex(x, y), (dxf.const_width or start, dxf.const_width or end), bulge))
    else:
        for vertex in (each.dxf for each in polyline.vertices):
            start = vertex.get("start_width", dxf.default_start_width)
            end = vertex.get("end_width", dxf.default_end_width)
            rows.append((complex(*vertex.location.xyz[:2]), (start, end), vertex.bulge))
    rows += rows[:1] if polyline.is_closed else []
    for (at, widths, bulge), (to, *_) in itertools.pairwise(rows):
        if not cmath.isclose(at, to, abs_tol=1e-12):
            start, end = (number(it, "a polyline's width", most=MAX_COORDINATE) for it in widths)
            bulge = bulge if abs(bulge) >= _LEAST_BULGE else 0.0
            yield _Segment(at, to, (max(start, 0.0), max(end, 0.0)), bulge)


def _runs(segments: list[_Segment]) -> Iterator[list[_Segment]]:
    """Stretches that have no width, or are one arc, or are straight with mitred corners."""
    if not segments:
        return
    is_closed = segments[0].start == segments[-1].end
    joined = ((n or is_closed) and _continues(segments[n - 1], it) for n, it in enumerate(segments))
    if not (starts := [index for index, is_joined in enumerate(joined) if not is_joined]):
        yield segments
    for start, end in itertools.pairwise(starts + [at + len(segments) for at in starts[:1]]):
        run = [segments[index % len(segments)] for index in range(start, end)]
        # ezdxf would mitre the corner at which a run meets itself.
        yield from [run[:-1], run[1:]] if run[0].start == run[-1].end else [run]


def _continues(one: _Segment, other: _Segment) -> bool:
    """Whether two segments are one run. ezdxf mitres any corner, so a long mitre ends a run."""
    if not (any(one.widths) and any(other.widths)):
        return any(one.widths) == any(other.widths)
    if one.bulge or other.bulge:
        return False
    turn = abs(cmath.phase((other.end - other.start) / (one.end - one.start)))
    if math.isclose(one.widths[1], other.widths[0], rel_tol=1e-3):
        return turn < _SHARPEST_MITRE
    return math.pi / 4 < turn < 3 * math.pi / 4


def _trace(run: Sequence[_Segment], sag: float) -> Any:
    """ezdxf's outline of a run of wide segments."""
    at, to, widths, bulge = run[0]
    if bulge:
        centre, start, end, radius = bulge_to_arc(as_pair(at), as_pair(to), bulge)
        arc = ConstructionArc(centre, radius, math.degrees(start), math.degrees(end))
        outer = radius + max(widths) / 2
        chords = math.ceil(math.pi * math.sqrt(outer / (2 * max(sag, max(widths) * 1e-5))))
        # The arc is anticlockwise, whichever way the polyline runs.
        at_start, at_end = widths if bulge > 0 else widths[::-1]
        return CurvedTrace.from_arc(arc, at_start, at_end, max(chords, 16))
    trace = LinearTrace()
    for segment in run:
        trace.add_station(as_pair(segment.start), *segment.widths)
    trace.add_station(as_pair(run[-1].end), 0.0)
    return trace
