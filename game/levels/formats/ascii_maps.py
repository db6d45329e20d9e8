"""ASCII maps: a character for each tile."""

import itertools
import re
import unicodedata

import numpy as np
import shapely

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.geometry import level_from_tiles, merge_tiles
from footfall.game.levels.formats.reading import LoadContext, check_tile_count

WALLS = "#█"
_FLOOR, _DOOR, _WAYPOINT, _MUD = " .", "+", "*", "~"
_MUD_COST = 5.0
_MAX_TITLE_LINES = 50
_WORD = re.compile(r"[^\W\d_]{3,}")
_COMMENT = re.compile(r"(#+|//|;)[ \t]+")

_Row = tuple[int, str]  # the number of its line, and its text


def read_map(text: str, context: LoadContext, *, may_have_titles: bool = False) -> BaseLevel:
    walls = WALLS if context.walls.selectors is None else "".join(context.walls.selectors)
    lines = list(enumerate(unicodedata.normalize("NFC", text).replace("\r", "").split("\n"), 1))
    lines = _trimmed(lines)
    for _ in range(_MAX_TITLE_LINES * may_have_titles):
        if len(lines) < 2 or not _is_a_title(lines[0][1], lines[-1][1], walls):
            break
        context.warn_of_title(*lines[0])
        lines = _trimmed(lines[1:])
    rows = _rows(lines, context)
    width = max((len(row) for _, row in rows), default=0)
    check_tile_count(width, len(rows))
    known = walls + _FLOOR + _DOOR + _WAYPOINT + _MUD
    for number, row in rows:
        if strange := [it for it in set(row).difference(known + "@") if not it.isalnum()]:
            column = min(map(row.index, strange))
            raise FootfallError(
                f"line {number}, column {column + 1}: unknown tile {row[column]!r}; "
                f"use one of {known!r} or a letter, or name it in walls="
            )
    tiles = np.array([row.ljust(width) for _, row in rows]).view("U1").reshape(len(rows), width)
    level = level_from_tiles(np.isin(tiles, list(walls)), context.scale)
    for character in sorted(set(np.unique(tiles).tolist()).difference(walls + _FLOOR)):
        _add_tiles(level, character, tiles == character, context.scale)
    return context.finish(level, LoadReport("ASCII"))


def _trimmed(lines: list[_Row]) -> list[_Row]:
    """Without the blank lines at either end."""
    filled = [index for index, (_, line) in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _is_a_title(line: str, last_row: str, walls: str) -> bool:
    """Whether a line is a title. Markers seldom spell words in a row that has no tiles."""
    words = line.strip()[comment.end() :] if (comment := _COMMENT.match(line.strip())) else line
    spelt = [word for word in _WORD.findall(words) if len(set(word)) > 2]
    if not spelt or ".." in words or not set(words).isdisjoint(walls):
        return False
    fits = len(last_row.rstrip()) in (len(line), len(line.rstrip()))
    return not fits or any(map(str.istitle, spelt))


def _rows(lines: list[_Row], context: LoadContext) -> list[_Row]:
    """The rows without their common indent. One of spaces is ground, and an empty line nothing."""
    indents = [line[: -len(line.lstrip(" \t"))] for _, line in lines if line.strip()]
    margin = min(map(len, indents), default=0)
    is_a_row = [bool(line.strip()) or " " in line[margin:] for _, line in lines]
    if not all(is_a_row):
        first = lines[is_a_row.index(False)][0]
        context.notes.append(
            f"left out empty lines, from line {first}; a row of ground needs a '.' or a space"
        )
    return [(n, line[margin:].rstrip()) for n, line in itertools.compress(lines, is_a_row)]


def _add_tiles(level: BaseLevel, character: str, mask: Array, scale: float) -> None:
    """Add the waypoints, doors, mud or marker that `character` stands for."""
    row, column = np.nonzero(mask)
    centres = scale * np.column_stack([column + 0.5, len(mask) - row - 0.5])
    if character == _WAYPOINT:
        for centre in centres:
            level.add_waypoint(centre)
        return
    shapes = merge_tiles(mask, scale)
    if character == _DOOR:
        in_reading_order = sorted(shapes, key=lambda shape: (-shape.bounds[3], shape.bounds[0]))
        for number, shape in enumerate(in_reading_order, 1):
            level.add_door("door" if number == 1 else f"door_{number}", shape)
    elif character == _MUD:
        level.add_terrain(shapely.union_all(shapes), _MUD_COST)
    else:
        level.add_marker(character, centres[0] if len(centres) == 1 else shapely.union_all(shapes))
