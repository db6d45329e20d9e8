"""Merges blocked tiles into wall polygons."""

import numpy as np
import shapely

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.game.levels.blueprint import Blueprint

MAX_TILES = 8192 * 4096
MAX_TILES_IN_ALL_LAYERS = 8 * MAX_TILES
MAX_VERTICES = 4_000_000


def check_tile_count(columns: int, rows: int) -> None:
    if columns < 1 or rows < 1:
        raise FootfallError(f"a map of {columns} × {rows} tiles is empty")
    if columns * rows > MAX_TILES:
        raise FootfallError(
            f"a map of {columns:,} × {rows:,} tiles is past the limit of {MAX_TILES:,}"
        )


def check_layer_total(tiles: int) -> None:
    if tiles > MAX_TILES_IN_ALL_LAYERS:
        raise FootfallError(
            f"its layers hold {tiles:,} tiles, past the limit of {MAX_TILES_IN_ALL_LAYERS:,}"
        )


def check_vertex_count(count: int) -> None:
    if count > MAX_VERTICES:
        raise FootfallError(f"its shapes have more vertices than the limit of {MAX_VERTICES:,}")


def merged_tiles(mask: Array, scale: float = 1.0) -> Array:
    """Polygons that cover the marked tiles. `mask` has its top row first; they have y up."""
    faces, is_marked = _faces(mask[::-1], scale)
    return np.compress(is_marked, faces)


def tile_level(blocked: Array, scale: float) -> Blueprint:
    """A level from a boolean array of tiles, top row first."""
    rows, columns = blocked.shape
    level = Blueprint(columns * scale, rows * scale)
    faces, is_wall = _faces(blocked[::-1], scale)
    # The faces are valid and do not overlap, so neither checks nor a union are needed.
    level._layout.walls.extend(Wall(face) for face in faces[is_wall])
    floors = faces[~is_wall]
    level._floor = floors[0] if len(floors) == 1 else shapely.MultiPolygon(list(floors))
    return level


def _faces(blocked: Array, scale: float) -> tuple[Array, Array]:
    """The connected stretches of wall and of floor, and which of them are wall."""
    kinds = np.pad(blocked.astype(np.int8), 1, constant_values=3)
    lines = np.concatenate([_runs(kinds), _runs(kinds.T)[:, :, ::-1]])
    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(lines * scale)))
    column, row = (shapely.get_coordinates(shapely.point_on_surface(faces)) / scale).astype(int).T
    return faces, blocked[row, column]


def _runs(kinds: Array) -> Array:
    """The longest horizontal lines that have the same two kinds of tile on their sides."""
    sides = np.diff(kinds, axis=0)
    turns = np.diff(sides, axis=1)
    check_vertex_count(int(np.count_nonzero(turns)))
    row, column = np.nonzero(turns)
    begins = np.flatnonzero(sides[row, column + 1])
    ends = np.column_stack([column, row]).astype(np.float64)
    return np.stack([ends[begins], ends[begins + 1]], axis=1)
