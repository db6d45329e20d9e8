"""ASCII maps: a character for each tile."""

import textwrap
import unicodedata

import numpy as np
import shapely

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.blueprint import Blueprint
from footfall.game.levels.formats.tiles import check_tile_count, merged_tiles, tile_level

WALLS = "#█"
_FLOOR, _DOOR, _WAYPOINT, _MUD = " .", "+", "*", "~"
_MUD_COST = 5.0


def read_text_map(text: str, scale: float, walls: str) -> Blueprint:
    lines = textwrap.dedent(unicodedata.normalize("NFC", text).replace("\r", "")).split("\n")
    rows = [(number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip()]
    width = max((len(row) for _, row in rows), default=0)
    check_tile_count(width, len(rows))
    known = walls + _FLOOR + _DOOR + _WAYPOINT + _MUD
    for number, row in rows:
        if strange := [
            each for each in set(row).difference(known) if not (each.isalnum() or each == "@")
        ]:
            column = min(map(row.index, strange))
            raise FootfallError(
                f"line {number}, column {column + 1}: unknown tile {row[column]!r}; "
                f"use one of {known!r} or a letter, or name it in walls="
            )
    tiles = np.array([row.ljust(width) for _, row in rows]).view("U1").reshape(len(rows), width)
    level = tile_level(np.isin(tiles, list(walls)), scale)
    for character in sorted(set(np.unique(tiles).tolist()).difference(walls + _FLOOR)):
        _add_tiles(level, character, tiles == character, scale)
    return level


def _add_tiles(level: Blueprint, character: str, mask: Array, scale: float) -> None:
    row, column = np.nonzero(mask)
    centres = scale * np.column_stack([column + 0.5, len(mask) - row - 0.5])
    if character == _WAYPOINT:
        for centre in centres:
            level.add_waypoint(centre)
        return
    shapes = merged_tiles(mask, scale)
    if character == _DOOR:
        in_reading_order = sorted(shapes, key=lambda shape: (-shape.bounds[3], shape.bounds[0]))
        for number, shape in enumerate(in_reading_order, 1):
            level.add_door("door" if number == 1 else f"door_{number}", shape)
    elif character == _MUD:
        level.add_terrain(shapely.union_all(shapes), _MUD_COST)
    else:
        level.add_marker(character, centres[0] if len(centres) == 1 else shapely.union_all(shapes))
