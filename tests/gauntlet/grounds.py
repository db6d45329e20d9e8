"""Random levels. Each has about the area that is asked for, and no way narrower than 1 m."""

import itertools
import math
import os
from pathlib import Path

import numpy as np
import shapely
from shapely import box

from footfall.game import Level

MAPS = ["arena", "den520d", "ht_chantry"]
_THICKNESS = 0.2  # m


def _partitioned(rng, area, pitch, widths, extra_share, door_share):
    """A grid of cells, with openings along a random spanning tree and in some other walls."""
    columns = max(2, round(math.sqrt(1.5 * area) / pitch))
    rows = max(2, round(area / pitch**2 / columns))
    level, family = Level(columns * pitch, rows * pitch), {}

    def root(cell):
        while cell in family:
            cell = family[cell]
        return cell

    sides = [
        ((x, y), (x + east, y + 1 - east))
        for x, y, east in itertools.product(range(columns), range(rows), (0, 1))
        if x + east < columns and y + 1 - east < rows
    ]
    for index in rng.permutation(len(sides)):
        this, that = sides[index]
        start, along = np.multiply(that, pitch), np.subtract(that, this)[::-1]
        wall = _strip(start, start + along * pitch, "square")
        is_needed = root(this) != root(that)
        if is_needed:
            family[root(this)] = root(that)
        if is_needed or rng.random() < extra_share:
            width = rng.uniform(*widths)
            if width >= pitch - 2 * _THICKNESS:
                continue
            near = start + along * rng.uniform(_THICKNESS, pitch - width - _THICKNESS)
            opening = _strip(near, near + along * width, "flat")
            wall -= opening
            if not is_needed and rng.random() < door_share:
                level.add_door(f"door {index}", opening, open=rng.random() < 0.7)
        level.add_wall(wall)
    return level


def _strip(start, end, cap_style):
    return shapely.LineString([start, end]).buffer(_THICKNESS / 2, cap_style=cap_style)


def rooms(rng, area):
    return _partitioned(rng, area, rng.uniform(6, 10), (1.0, 2.4), 0.7, 0.6)


def maze(rng, area):
    pitch = rng.uniform(2, 4)
    return _partitioned(rng, area, pitch, (pitch, pitch), 0.2, 0)


def clutter(rng, area):
    width = math.sqrt(1.7 * area)
    level, shapes = Level(width, width / 1.5), []
    inside = box(*level.bounds).buffer(-1)
    for _ in range(round(area / 15)):
        centre, size = rng.uniform((0, 0), level.bounds[2:]), rng.uniform(0.2, (6, 2))
        shape = Level(1, 1).add_box(centre, size, rng.uniform(0, 180)).shape
        if inside.contains(shape) and not shapely.dwithin(shapes, shape, 1.0).any():
            shapes.append(level.add_wall(shape).shape)
    return level


def public_map(rng, area):
    """Falls back on clutter where the maps are not to be had."""
    if not (folder := os.environ.get("FOOTFALL_TEST_DATA")):
        return clutter(rng, area)
    name = "arena" if area < 1500 else rng.choice(MAPS[1:])
    return Level.load(Path(folder) / "movingai" / f"{name}.map")


GROUNDS = rooms, maze, clutter, public_map
