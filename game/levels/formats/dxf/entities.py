"""Reads the entities of a DXF file, with its blocks unpacked, as lines in metres."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from ezdxf.entities.boundary_paths import SplineEdge
from ezdxf.filemanagement import read, readfile
from ezdxf.lldxf.const import BOUNDARY_PATH_TEXTBOX, VTX_SPLINE_FRAME_CONTROL_POINT, DXFError
from ezdxf.lldxf.encoding import decode_dxf_unicode
from ezdxf.math import BoundingBox2d, BSpline, Matrix44, Vec3
from ezdxf.path import make_path
from ezdxf.xclip import XClip
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.formats.dxf.widths import band_of
from footfall.game.levels.formats.geometry import check_vertex_count
from footfall.systems.arguments import MAX_NESTING, read_points
from footfall.systems.spatial.outlines import polygons_of

MAX_ENTITIES = 1_000_000  # counting each use of a block
_SAG = 0.002  # m between a curve and the chords that stand for it
_SAG_OF_SIZE = 1e-5  # the same for a vast curve, as a share of its size
_SURVEY_FOOT = 1200 / 3937  # m
_UNITS: dict[int, tuple[str | None, float]] = {  # by $INSUNITS, with the metres to each
    1: ("inches", 0.0254),
    2: ("feet", 0.3048),
    3: ("miles", 1609.344),
    4: ("millimetres", 1e-3),
    5: ("centimetres", 1e-2),
    6: ("metres", 1.0),
    7: ("kilometres", 1e3),
    8: ("microinches", 2.54e-8),
    9: ("mils", 2.54e-5),
    10: ("yards", 0.9144),
    13: ("micrometres", 1e-6),
    14: ("decimetres", 0.1),
    15: ("decametres", 10.0),
    16: ("hectometres", 100.0),
    21: ("US survey feet", _SURVEY_FOOT),
    22: ("US survey inches", _SURVEY_FOOT / 12),
    23: ("US survey yards", _SURVEY_FOOT * 3),
    24: ("US survey miles", _SURVEY_FOOT * 5280),
}
_FILLED = {"HATCH", "MPOLYGON", "SOLID", "TRACE", "3DFACE"}
_LINED = {"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE"}
_EVERYWHERE = shapely.box(-MAX_COORDINATE, -MAX_COORDINATE, MAX_COORDINATE, MAX_COORDINATE)
_INHERITS = "0"  # in a block, this layer stands for the one that the block is put on
_DEEPEST_LOOP = {1: 1, 2: 0}  # that counts in a hatch of the style "outermost" or "ignore"

_Clip = BaseGeometry | None  # where something shows, if not everywhere


class Stroke(NamedTuple):
    """What one entity draws."""

    lines: list[Array]  # each (n, 3). A filled one has a line for each of its loops
    is_filled: bool
    clip: _Clip
    deepest: int | None = None  # a loop that lies within more loops than this is no edge of a fill
    band: BaseGeometry | None = None  # what the segments that have a width cover
    thin: Sequence[Array] = ()  # the other segments, if it has a band


def read_entities(
    source: Path | str, scale: float | None, has_bands: Callable[[str], bool]
) -> "DxfDrawing":
    """Read a file or its text. `scale` overrides the unit that it states.

    Widths are slow to trace, so `has_bands` says on which layers they are wanted.
    """
    try:
        if isinstance(source, Path):
            return DxfDrawing(readfile(source), scale, has_bands)
        lines = (line.rstrip() for line in source.lstrip().split("\n"))
        return DxfDrawing(read(io.StringIO("\n".join(lines))), scale, has_bands)
    except FootfallError:
        raise
    # ezdxf checks a file's structure, and leaves bad values to fail wherever they are used.
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        damaged = "" if isinstance(error, DXFError) else "it is damaged: "
        raise FootfallError(f"bad DXF: {damaged}{cause}") from None


class DxfDrawing:
    """All that a document draws, by layer, and what was left unread."""

    def __init__(self, document: Any, scale: float | None, has_bands: Callable[[str], bool]):
        self.unit, metres = _UNITS.get(document.units, (None, 1.0))
        self.strokes: dict[str, list[Stroke]] = {}  # by layer
        self.unread: Counter[tuple[str, str]] = Counter()  # by layer and kind
        self.hidden, self._frozen = set[str](), set[str]()  # layers; hidden ones are off or frozen
        self._layers, self._vertices = document.layers, 0
        self._sizes, self._spellings = dict[str, int](), dict[str, str]()  # of blocks; of layers
        self._layer_named, self._has_bands = cache(self._find_layer), cache(has_bands)
        if self._count_entities(document.modelspace(), ()) > MAX_ENTITIES:
            raise FootfallError(f"it draws more entities than the limit of {MAX_ENTITIES:,}")
        self._draw(document.modelspace(), Matrix44.scale(scale or metres), None, None)

    def _count_entities(self, entities: Iterable[Any], chain: tuple[str, ...]) -> int:
        """Count without unpacking the blocks, by which a small file can draw a great deal."""
        total = 0
        for entity in entities:
            if entity.dxftype() != "INSERT":
                total += 1
                continue
            name = entity.dxf.name
            if name in chain or len(chain) > MAX_NESTING:
                raise FootfallError(f"the block {name!r} holds itself, or is nested too deep")
            if name not in self._sizes:
                self._sizes[name] = 1 + self._count_entities(entity.block() or (), (*chain, name))
            copies = max(entity.dxf.row_count, 1) * max(entity.dxf.column_count, 1)
            total += self._sizes[name] * copies
        return total

    def _draw(self, entities: Any, matrix: Any, clip: _Clip, outer_layer: str | None) -> None:
        """Add each visible entity. `outer_layer` is that of the block that they are in."""
        is_frozen = outer_layer in self._frozen  # which hides all of a block, on whatever layer
        for entity in entities:
            if not entity.dxf.is_supported("layer"):
                self.unread[outer_layer or _INHERITS, entity.dxftype()] += 1
            elif not entity.dxf.invisible:
                layer = self._layer_named(entity.dxf.layer)
                inherits = is_frozen or layer == _INHERITS
                self._add(entity, matrix, clip, (outer_layer or layer) if inherits else layer)

    def _add(self, entity: Any, matrix: Any, clip: _Clip, layer: str) -> None:
        kind = entity.dxftype()
        is_mesh = kind == "POLYLINE" and (entity.is_polygon_mesh or entity.is_poly_face_mesh)
        if kind == "INSERT" and ((block := entity.block()) is None or block.block.is_xref):
            self.unread[layer, f"the external block {entity.dxf.name!r}"] += 1
        elif kind == "INSERT":
            for each in entity.multi_insert() if entity.mcount > 1 else [entity]:
                placed = each.matrix44() @ matrix
                if (inner := _clip_of(entity, placed, clip)) is not clip:
                    self._count_vertices(0, inner)
                self._draw(block, placed, inner, layer)
        elif kind == "MLINE":
            self._draw(entity.virtual_entities(), matrix, clip, layer)
        elif kind in _FILLED | _LINED and not is_mesh:
            stroke = _stroke(entity, matrix, clip, self._has_bands(layer))
            self._count_vertices(sum(map(len, stroke.lines)), stroke.band)
            self.strokes.setdefault(layer, []).append(stroke)
        else:
            self.unread[layer, "mesh" if is_mesh else kind] += 1

    def _count_vertices(self, count: int, shape: BaseGeometry | None) -> None:
        self._vertices += count + int(shapely.get_num_coordinates(shape))
        check_vertex_count(self._vertices)

    def _find_layer(self, written: str) -> str:
        """A layer's name as first spelt, since DXF ignores case. Notes if it is hidden."""
        entry = self._layers.get(written) if written in self._layers else None
        name = decode_dxf_unicode(entry.dxf.name if entry else written).strip() or _INHERITS
        name = name.encode(errors="replace").decode()
        name = self._spellings.setdefault(name.casefold(), name)
        if entry and (entry.is_off() or entry.is_frozen()):
            self.hidden.add(name)
        if entry and entry.is_frozen():
            self._frozen.add(name)
        return name


def _stroke(entity: Any, matrix: Any, clip: _Clip, has_band: bool) -> Stroke:
    kind = entity.dxftype()
    _normalise(entity, kind)
    lines = list(_lines(make_path(entity, segments=4).transform(matrix), kind))
    if has_band and kind in ("LWPOLYLINE", "POLYLINE") and lines and _has_width(entity):
        band, paths = band_of(entity, matrix, _max_sagitta(lines[0]))
        if band.area:  # it has none if it is seen edge on
            thin = [line for path in paths for line in _lines(path, kind)]
            return Stroke(lines, False, clip, band=band, thin=thin)
    deepest = _DEEPEST_LOOP.get(entity.dxf.hatch_style) if kind == "HATCH" else None
    return Stroke(lines, kind in _FILLED, clip, deepest)


def _has_width(polyline: Any) -> bool:
    """Whether any segment is wide. ezdxf overlooks vertices' widths if the constant one is 0."""
    is_light = polyline.dxftype() == "LWPOLYLINE"
    return bool(polyline.has_width or (is_light and np.any(polyline.get_points("se"))))


def _lines(paths: Any, kind: str) -> Iterator[Array]:
    """Each part of an ezdxf path as (n, 3) points, with chords for its curves."""
    for path in filter(len, paths.sub_paths()):
        points = np.array([each.xyz for each in path.control_vertices()])
        read_points(points[:, :2], f"a {kind}")
        points[:, 2] = np.nan_to_num(points[:, 2], posinf=0, neginf=0)
        if path.has_curves:
            chords = path.flattening(_max_sagitta(points), segments=2)
            points = np.array([each.xyz for each in chords])
        yield points


def _max_sagitta(points: Array) -> float:
    """How far a chord may lie from a curve that spans these points."""
    return max(_SAG, _SAG_OF_SIZE * float(np.ptp(points, axis=0).max()))


def _normalise(entity: Any, kind: str) -> None:
    """Put an entity into the form that ezdxf draws rightly."""
    if kind == "POLYLINE":  # the frame of one that is fitted to a spline is not drawn
        drawn = [it for it in entity.vertices if not it.dxf.flags & VTX_SPLINE_FRAME_CONTROL_POINT]
        entity.vertices[:] = drawn or entity.vertices
    elif kind == "SPLINE" and entity.closed and not entity.control_point_count():
        _close_spline(entity)
    elif kind == "SPLINE" and _is_unclamped(entity.knots, entity.dxf.degree):
        entity.apply_construction_tool(_clamped(entity.construction_tool()))
    elif kind in ("HATCH", "MPOLYGON"):
        paths = entity.paths
        if kind == "HATCH":  # nor are the gaps that it leaves round text
            paths.paths = [it for it in paths if not it.path_type_flags & BOUNDARY_PATH_TEXTBOX]
        for edge in (edge for path in paths for edge in getattr(path, "edges", ())):
            if isinstance(edge, SplineEdge) and _is_unclamped(edge.knot_values, edge.degree):
                curve = _clamped(edge.construction_tool())
                edge.control_points = list(curve.control_points)
                edge.knot_values, edge.weights = list(curve.knots()), list(curve.weights())


def _close_spline(spline: Any) -> None:
    """Repeat the first fit point. ezdxf ends a curve at its last, whatever its flags say."""
    points = Vec3.list(spline.fit_points)
    if len(points) > 2 and not points[0].isclose(points[-1]):
        spline.fit_points = [*points, points[0]]
        if tangent := points[1] - points[-1]:
            spline.dxf.start_tangent = spline.dxf.end_tangent = tangent.normalize()


def _is_unclamped(knots: Any, degree: int) -> bool:
    return len(knots) > degree and (knots[0] != knots[degree] or knots[-1] != knots[-1 - degree])


def _clamped(curve: Any) -> Any:
    """The same curve with clamped knots, or ezdxf would draw on past its ends."""
    for _ in ("start", "end"):
        degree, knots = curve.degree, list(curve.knots())
        start = knots[degree]
        curve = curve.knot_refinement([start] * (degree - knots.count(start)))
        later = [knot for knot in curve.knots() if knot > start]
        points, weights = curve.control_points[-len(later) :], curve.weights()[-len(later) :]
        curve = BSpline(points, curve.order, [start] * curve.order + later, weights).reverse()
    return curve


def _clip_of(insert: Any, matrix: Any, outer: _Clip) -> _Clip:
    """Where an INSERT's XCLIP lets its block show, within the clip of the blocks round it."""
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
    """A clipping boundary's corners. A rectangle is stored as only two."""
    return BoundingBox2d(vertices).rect_vertices() if len(vertices) == 2 else vertices
