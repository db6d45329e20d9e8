"""WKT floor plans: the polygons are walkable, and their holes are walls."""

import re

import shapely

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Wall
from footfall.game.arguments import read_geometry
from footfall.game.files import blaming
from footfall.game.levels.blueprint import Blueprint
from footfall.game.levels.formats.native import parse_wkt
from footfall.game.levels.formats.tiles import check_vertex_count
from footfall.systems.spatial.outlines import polygons_of

_KEYWORD = r"(?:SRID=\d+;\s*)?(?:(?:MULTI)?(?:POLYGON|LINESTRING|POINT)|GEOMETRYCOLLECTION)"
LOOKS_LIKE_WKT = re.compile(rf"\s*{_KEYWORD}\s*(?:ZM?|M)?\s*(?:\(|EMPTY)", re.IGNORECASE)
_BETWEEN_GEOMETRIES = re.compile(rf"(?<=\))\s+(?={_KEYWORD})", re.IGNORECASE)


def read_plan(text: str, scale: float) -> Blueprint:
    check_vertex_count(text.count(","))
    polygons = []
    for number, piece in enumerate(_BETWEEN_GEOMETRIES.split(text.strip()), 1):
        with blaming(f"geometry {number}"):
            for polygon in polygons_of(parse_wkt(re.sub(r"(?i)^SRID=\d+;", "", piece))):
                polygons.append(
                    read_geometry(shapely.transform(polygon, lambda xy: xy * scale), "a polygon")
                )
    if not polygons:
        raise FootfallError("it holds no polygon, so there is no ground to walk on")
    floor = shapely.union_all(polygons)
    left, bottom, right, top = floor.bounds
    level = Blueprint(right - left, top - bottom, origin=(left, bottom))
    level._layout.walls += [
        Wall(part) for part in polygons_of(shapely.box(*level.bounds).difference(floor))
    ]
    return level
