"""What the readers of floor plans share: levels made from their ground, and walls from lines."""

from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.game.levels.blueprint import Blueprint
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.outlines import polygons_of

THIN_WALL = 0.05  # m, or tiles; how thick a wall drawn as a line is
_STEP = 0.5  # m; floors further apart in height than this are different storeys
STOREY = 2.0  # m; a wall that begins this far up is on another
_STANDING_ROOM = 0.6  # m across, as a body is unless told otherwise
_SURELY_ROOMY = 100.0  # m²


def level_round(ground: BaseGeometry) -> Blueprint:
    """The smallest level that holds `ground`. The rest of it is wall."""
    level = level_within(ground.bounds)
    wall_off(level, ground)
    return level


def level_within(bounds: Box) -> Blueprint:
    left, bottom, right, top = bounds
    return Blueprint(right - left, top - bottom, origin=(left, bottom))


def wall_off(level: Blueprint, ground: BaseGeometry) -> None:
    add_walls(level, shapely.box(*level.bounds).difference(ground))


def add_walls(level: Blueprint, shapes: Any) -> None:
    """The polygons among shapes that are known to be valid."""
    level._layout.walls += [Wall(part) for part in polygons_of(shapes)]


def thickened(lines: Any, thickness: Any = THIN_WALL) -> Any:
    return shapely.buffer(lines, thickness / 2, cap_style="square", join_style="mitre")


def is_too_small(ground: BaseGeometry) -> bool:
    """To stand in, which means that its unit is wrong."""
    return ground.area < _SURELY_ROOMY and ground.buffer(-_STANDING_ROOM / 2).is_empty


def check_one_storey(floors: Array, heights: Array) -> None:
    """`heights` has the lowest and highest Z of each floor. Ramps and steps are one storey."""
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
