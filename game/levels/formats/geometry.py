"""Geometry that the readers share: limits on size, and levels from ground, lines and tiles."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.game.levels.base import BaseLevel, layout_of
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.outlines import polygons_of

MAX_TILES = 8192 * 4096
MAX_TILES_IN_ALL_LAYERS = 8 * MAX_TILES
MAX_VERTICES = 4_000_000
THIN_WALL = 0.05  # m, or tiles; how thick a wall drawn as a line is
_STEP = 0.5  # m; floors further apart in height than this are different storeys
STOREY = 2.0  # m; a wall that begins this far up is on another
_STANDING_ROOM = 0.6  # m across, as a body is unless told otherwise
_SURELY_ROOMY = 100.0  # m²
TOLERANCE = 1e-6  # m; edges that coincide in a drawing are this far apart once turned or scaled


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


def level_from_ground(ground: BaseGeometry) -> BaseLevel:
    """The smallest level that holds `ground`. The rest of it is wall."""
    level = level_with_bounds(ground.bounds)
    add_walls(level, shapely.box(*level.bounds).difference(ground))
    return level


def level_with_bounds(bounds: Box) -> BaseLevel:
    left, bottom, right, top = bounds
    return BaseLevel(right - left, top - bottom, origin=(left, bottom))


def add_walls(level: BaseLevel, shapes: Any) -> None:
    """Add as walls, unchecked, the polygons among shapes that are known to be valid."""
    layout_of(level).walls += [Wall(part) for part in polygons_of(shapes)]


def thicken_lines(lines: Any, thickness: Any = THIN_WALL) -> Any:
    return shapely.buffer(lines, thickness / 2, cap_style="square", join_style="mitre")


def is_too_small(ground: BaseGeometry) -> bool:
    """Whether there is no room to stand on `ground`, which means that its unit is wrong."""
    return ground.area < _SURELY_ROOMY and ground.buffer(-_STANDING_ROOM / 2).is_empty


def check_one_storey(floors: Array, heights: Array) -> None:
    """Raise if floors are on several storeys. `heights` has each one's lowest and highest Z."""
    if not len(floors) or not np.ptp(heights) > _STEP:
        return
    order = np.argsort(heights[:, 0], kind="stable")
    floors, (low, high) = floors[order], heights[order].T
    reached = np.maximum.accumulate(high)
    gaps = [(reached[n], low[n + 1]) for n in np.flatnonzero(low[1:] > reached[:-1] + _STEP)]
    under, over = shapely.STRtree(floors).query(floors, "intersects")
    is_stacked = (low[over] > high[under] + _STEP) & ~shapely.touches(floors[under], floors[over])
    gaps += zip(high[under[is_stacked]], low[over[is_stacked]], strict=True)
    if gaps:
        raise FootfallError(
            "it has storeys at different heights, such as Z = {:g} m and {:g} m, and a level is "
            "flat; save one storey to a file, or lay them side by side at one height and join "
            "them with add_link".format(*gaps[0])
        )


def merge_tiles(mask: Array, scale: float = 1.0) -> Array:
    """Polygons that cover the marked tiles. `mask` has its top row first; they have y up."""
    faces, is_marked = _faces(mask[::-1], scale)
    return np.compress(is_marked, faces)


def level_from_tiles(blocked: Array, scale: float) -> BaseLevel:
    """A level from a boolean array of tiles, top row first."""
    rows, columns = blocked.shape
    level = BaseLevel(columns * scale, rows * scale)
    faces, is_wall = _faces(blocked[::-1], scale)
    # The faces are valid, so they need no checks. The floor is left to follow from the walls, as
    # it does in a loaded run: its vertices in another order would round differently.
    layout_of(level).walls.extend(Wall(face) for face in faces[is_wall])
    return level


def _faces(blocked: Array, scale: float) -> tuple[Array, Array]:
    """The connected stretches of wall and of floor, and which of them are wall."""
    kinds = np.pad(blocked.astype(np.int8), 1, constant_values=3)
    across, up = (np.column_stack(horizontal_edges(each)[:2]) for each in (kinds, kinds.T))
    xs, ys = np.concatenate([across.real, up.imag]), np.concatenate([across.imag, up.real])
    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(xs * scale, ys * scale)))
    column, row = (shapely.get_coordinates(shapely.point_on_surface(faces)) / scale).astype(int).T
    return faces, blocked[row, column]


def horizontal_edges(kinds: Array) -> tuple[Array, Array, Array]:
    """The longest horizontal lines that have the same two kinds of tile on their sides.

    Gives their west ends, their east ends, and the kind above each less the kind below.
    """
    sides = np.diff(kinds, axis=0)
    turns = np.diff(sides, axis=1)
    check_vertex_count(int(np.count_nonzero(turns)))
    row, column = np.nonzero(turns)
    side, corners = sides[row, column + 1], column + 1j * row
    begins = np.flatnonzero(side)
    return corners[begins], corners[begins + 1], side[begins]


def without_cracks(areas: Any) -> Any:
    """The union of areas, with hairline cracks closed, since they would let sight through."""
    return _offset(shapely.union_all(_offset(areas, TOLERANCE)), -TOLERANCE)


def without_slivers(areas: Any, width: float = 2 * TOLERANCE) -> Any:
    """The areas without any part thinner than `width`. However thin, it would be a wall."""
    return _offset(_offset(areas, -width / 2), width / 2)


def _offset(areas: Any, distance: float) -> Any:
    return shapely.buffer(areas, distance, join_style="mitre", mitre_limit=1000)
