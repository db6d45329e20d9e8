"""WKT floor plans: the polygons are walkable, and their holes and any lines are walls."""

import re

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.files import prefix_errors
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats import geometry
from footfall.game.levels.formats.geometry import THIN_WALL
from footfall.game.levels.formats.reading import LoadContext
from footfall.systems.arguments import parse_wkt, read_geometry, read_points

_KINDS = r"(?:(?:MULTI)?(?:POLYGON|LINESTRING|POINT)|LINEARRING|GEOMETRYCOLLECTION)"
_KEYWORD = rf"(?:SRID *= *\d+ *;\s*)?{_KINDS}"
LOOKS_LIKE_WKT = re.compile(
    rf"^[ \t]*{_KEYWORD}\s*(?:(?:ZM?|M)\s*)?(?:\(|EMPTY)", re.IGNORECASE | re.MULTILINE
)
_BETWEEN_GEOMETRIES = re.compile(rf"(?:(?<=\))|(?<=EMPTY))\s+(?={_KEYWORD})", re.IGNORECASE)
_SRID = re.compile(r"SRID *= *(\d{1,9}) *;", re.IGNORECASE)
# EPSG keeps most systems in degrees between 4000 and 5000. These are the usual newer ones.
_IN_DEGREES = {*range(4000, 5000), 6318, 6668, 6706, 7844, 8307, 9057}
_WEB_MERCATOR = {3857, 900913}


def read_plan(text: str, context: LoadContext) -> BaseLevel:
    geometry.check_vertex_count(text.count(","))
    parts = []
    for number, piece in enumerate(_BETWEEN_GEOMETRIES.split(_without_title(text, context)), 1):
        with prefix_errors(f"geometry {number}"):
            parts += _read_parts(piece, context)
    points, lines, polygons = (
        np.array([part for part in parts if shapely.get_dimensions(part) == n], object)
        for n in range(3)
    )
    if not len(polygons):
        raise FootfallError("it holds no polygon, so there is no ground to walk on")
    floors = shapely.force_2d(polygons)
    geometry.check_one_storey(floors, _z_ranges(polygons))
    if len(lines) and _z_ranges(lines)[:, 0].max() > _z_ranges(polygons).max() + geometry.STOREY:
        raise FootfallError("it has lines on a storey above its floor; save one storey to a file")
    level = geometry.level_from_ground(floor := shapely.union_all(floors))
    geometry.add_walls(level, geometry.thicken_lines(shapely.force_2d(lines)))
    if len(lines):
        context.notes.append(f"took its lines as walls {THIN_WALL:g} m thick: {len(lines)}")
    if len(points):
        context.notes.append(f"left out its points: {len(points)}")
    if geometry.is_too_small(floor):
        context.warnings.append("it is too small to stand in; scale= gives the metres to a unit")
    return context.finish(level, LoadReport("WKT"))


def _without_title(text: str, context: LoadContext) -> str:
    first = LOOKS_LIKE_WKT.search(text)
    # What has coordinates is no title, but a geometry that is misspelt or of another kind.
    if first is None or re.search(r"\(\s*[-\d(]\S*\s+-?\d|\(\s*$", text[: first.start()]):
        return text.strip()
    for number, line in enumerate(text[: first.start()].split("\n"), 1):
        if line.strip():
            context.warn_of_title(number, line)
    return text[first.start() :].strip()


def _read_parts(piece: str, context: LoadContext) -> list[BaseGeometry]:
    """One geometry's polygons, lines and points, checked and in metres."""
    stated = _SRID.match(piece)
    shape: BaseGeometry = parse_wkt(piece[stated.end() :] if stated else piece)
    system = int(stated[1]) if stated else 0
    if system in _IN_DEGREES and np.abs(shapely.get_coordinates(shape)).max(initial=0) <= 360:
        raise FootfallError(
            f"SRID={system} is in degrees, not metres; project it first, such as to its UTM zone, "
            "with QGIS, ogr2ogr or ST_Transform"
        )
    if system in _WEB_MERCATOR:
        context.warnings.append(
            f"SRID={system} stretches distances; give the cosine of its latitude as scale="
        )
    try:
        parts: Array = shapely.get_parts(shape)
        while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
            parts = shapely.get_parts(parts)
    except NotImplementedError:
        raise FootfallError("curves are not supported; export them as straight segments") from None
    with np.errstate(all="ignore"):
        parts = shapely.force_3d(parts[~shapely.is_empty(parts)])
        parts = shapely.transform(parts, lambda at: at * context.scale, include_z=True)
    for part in parts:
        if isinstance(part, shapely.Polygon):
            read_geometry(part, "a polygon")
        elif part.length:
            read_points(shapely.get_coordinates(part), "a line")
    return list(parts)


def _z_ranges(polygons: Array) -> Array:
    each = [shapely.get_coordinates(polygon, include_z=True)[:, 2] for polygon in polygons]
    return np.nan_to_num([(heights.min(), heights.max()) for heights in each], posinf=0, neginf=0)
