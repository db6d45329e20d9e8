"""Maps whose tiles are written as text: ASCII, CSV, and Moving AI's `.map` with its `.scen`."""

import csv
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.game.files import prefix_errors, read_text
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.geometry import check_tile_count, level_from_tiles, merge_tiles
from footfall.game.levels.formats.reading import LoadContext
from footfall.game.levels.formats.tiled.shapes import TILE_BITS
from footfall.game.levels.formats.wall_selection import Labels

# ASCII
ASCII_WALLS = "#█"
_FLOOR, _DOOR, _WAYPOINT, _MUD = " .", "+", "*", "~"
_MUD_COST = 5.0
_MAX_TITLE_LINES = 50
_WORD = re.compile(r"[^\W\d_]{3,}")
_COMMENT = re.compile(r"(#+|//|;)[ \t]+")
_Line = tuple[int, str]  # the number of its line, and its text

# CSV
_CELL = r"-?\d++(?:\.0*+(?:e\+\d++)?)?"
_NUMBERS = re.compile(rf'^[,;\t "]*+{_CELL}[ "]*+[,;\t][,;\t "]*+{_CELL}', re.MULTILINE)
_SPACED = re.compile(rf"^ *+{_CELL} ++{_CELL}", re.MULTILINE)
_NUMBER = re.compile(r"\s*[+-]?\d{1,10}([.,]\d*)?(e\+?\d{1,2})?\s*", re.IGNORECASE)
_WITH_DIGITS = re.compile(r"""^[-+.,;"\t ]*+\d[-+.,;"\t \deE]*+$""", re.MULTILINE)
_NO_TILE = -1  # Tiled's
_MAX_NUMBER = 1 << 32
_BLANK = -(1 << 40)  # stands for an empty cell, and is no number that a file can hold
_Row = tuple[int, Array]  # the number of its line, and its tiles

# Moving AI
LOOKS_LIKE_MOVING_AI = re.compile(
    r"^[ \t]*(type[ \t]+octile|(height|width)[ \t]+\d+)[ \t]*$"
    r"|\A\s*(type|height|width)[ \t]+\w+[ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)
_WALKABLE = ".GS"
_BLOCKED = "@OTW"
_SCEN_NUMBERS = 7  # map width and height, start, goal, length; the map's name may hold spaces


def read_ascii(text: str, context: LoadContext, *, may_have_titles: bool = False) -> BaseLevel:
    walls = ASCII_WALLS if context.walls.selectors is None else "".join(context.walls.selectors)
    text = unicodedata.normalize("NFC", text).replace("\r", "")
    lines = _trimmed(list(enumerate(text.split("\n"), 1)))
    for _ in range(_MAX_TITLE_LINES * may_have_titles):
        if len(lines) < 2 or not _is_a_title(lines[0][1], lines[-1][1], walls):
            break
        context.warn_of_title(*lines[0])
        lines = _trimmed(lines[1:])
    rows = _ascii_rows(lines, context)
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


def _trimmed(lines: list[_Line]) -> list[_Line]:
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


def _ascii_rows(lines: list[_Line], context: LoadContext) -> list[_Line]:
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
    shapes = [] if character == _WAYPOINT else list(merge_tiles(mask, scale))
    if character == _WAYPOINT:
        for centre in centres:
            level.add_waypoint(centre)
    elif character == _DOOR:
        in_reading_order = sorted(shapes, key=lambda shape: (-shape.bounds[3], shape.bounds[0]))
        for number, shape in enumerate(in_reading_order, 1):
            level.add_door("door" if number == 1 else f"door_{number}", shape)
    elif character == _MUD:
        level.add_terrain(shapely.union_all(shapes), _MUD_COST)
    else:
        level.add_marker(character, centres[0] if len(centres) == 1 else shapely.union_all(shapes))


def is_csv(head: str, suffix: str) -> bool:
    """Whether a text begins as CSV does. An ASCII map has no separators, whatever its suffix."""
    is_named = suffix in (".csv", ".tsv") and (_separator(head) or _SPACED.search(head))
    return bool(is_named or _NUMBERS.search(head))


def read_csv(text: str, context: LoadContext) -> BaseLevel:
    """Read a level. By default, walls are the 1s among 0s, or all else where there are -1s."""
    tiles = _csv_grid(list(_csv_rows(text, context)), context)
    numbers = np.unique(tiles[tiles != _BLANK]).tolist()
    is_default = context.walls.selectors is None
    if is_default and (_NO_TILE in numbers or set(numbers) <= {0, 1}):
        walls = sorted(set(numbers) - {_NO_TILE if _NO_TILE in numbers else 0})
    else:
        walls = [each for each in numbers if context.walls.selects(Labels((), str(each)))]
        context.walls.check(found_walls=False)
    report = LoadReport("CSV", tuple(map(str, walls)), is_default and bool(walls))
    return context.finish(level_from_tiles(np.isin(tiles, walls), context.scale), report)


def _csv_rows(text: str, context: LoadContext) -> Iterator[_Row]:
    """Each line's number and its tile numbers, leaving out any titles above them."""
    if not _separator(text):
        text = re.sub(r"(?<=\d) +(?=[-\d])", ",", text)  # as numpy writes it
    sample = next((row[0] for row in _WITH_DIGITS.finditer(text) if _separator(row[0])), text)
    separator, lines = _separator(sample) or ",", text.split("\n")
    check_tile_count(sample.partition("\n")[0].count(separator) or 1, 1)
    if (cells := text.count(separator)) > len(lines):
        check_tile_count(cells // len(lines), len(lines))
    tile_number, has_begun = _CellCache().__getitem__, False
    try:
        for number, row in enumerate(csv.reader(lines, delimiter=separator), 1):
            if not has_begun and "".join(row).strip() and not any(map(_NUMBER.fullmatch, row)):
                if not row[0].lower().startswith("sep="):  # Excel's own hint
                    context.warn_of_title(number, lines[number - 1])
            elif len(row) > 1 or "".join(row).strip():
                has_begun = has_begun or bool("".join(row).strip())
                yield number, np.fromiter(map(tile_number, row), np.int64, len(row))
    except KeyError as error:
        where = f"line {number}, column {row.index(cell := error.args[0]) + 1}"
        raise FootfallError(f"{where}: {brief(cell)} is not a whole number") from None
    except csv.Error as error:
        raise FootfallError(f"bad CSV: {error}") from None


def _separator(line: str) -> str | None:
    """The cell separator in a line, if any. A comma comes last, since it may be a decimal one."""
    return next((each for each in ";\t," if each in line.strip()), None)


class _CellCache(dict[str, int]):
    """What each cell's text means. A table has few different ones, and `cache` is slower."""

    def __missing__(self, cell: str) -> int:
        if not cell.strip():
            return _BLANK
        text = cell.strip().strip('"')
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not (value.is_integer() and abs(value) < _MAX_NUMBER):
            raise KeyError(cell)
        # Tiled keeps a tile's flips in the highest bits.
        self[cell] = int(value) & TILE_BITS if abs(value) > TILE_BITS else int(value)
        return self[cell]


def _csv_grid(rows: list[_Row], context: LoadContext) -> Array:
    """The rows as one array. A blank cell is ground if only walls were typed, or else an error."""
    if not (filled := [(number, row) for number, row in rows if (row != _BLANK).any()]):
        raise FootfallError("it holds no tile numbers")
    spans = np.array([np.flatnonzero(row != _BLANK)[[0, -1]] for _, row in filled])
    left, right = int(spans[:, 0].min()), int(spans[:, 1].max()) + 1
    if left or any(len(row) > right for _, row in filled):
        context.notes.append("left out the blank columns at its edge")
    has_ground = any(np.isin(row, (0, _NO_TILE)).any() for _, row in filled)
    is_sparse = not has_ground and any((row[left:right] == _BLANK).any() for _, row in filled)
    if is_sparse:
        context.notes.append("took its blank cells as ground")
        filled = [(number, row) for number, row in rows if filled[0][0] <= number <= filled[-1][0]]
    check_tile_count(right - left, len(filled))
    tiles = np.full((len(filled), right - left), _BLANK)
    for target, (_, row) in zip(tiles, filled, strict=True):
        target[: len(row[left:right])] = row[left:right]
    if not is_sparse and (tiles == _BLANK).any():
        index, column = np.argwhere(tiles == _BLANK)[0]
        raise FootfallError(
            f"line {filled[index][0]}, column {left + column + 1}: a number is missing; "
            f"every row needs {tiles.shape[1]}, like the longest"
        )
    if tiles.shape[1] > 2 and (np.diff(tiles[0]) == 1).all() and tiles[0, 0] in (0, 1):
        context.warnings.append("its first row counts up; if that is a header, delete it")
    return tiles


class BenchmarkQuery(NamedTuple):
    """One line of a `.scen` file: a path to find, and its published length."""

    line: int
    map_size: tuple[int, int]
    start: tuple[float, float]  # the centre of its cell, y up
    goal: tuple[float, float]
    length: float
    tolerance: float  # the published length is rounded


def read_moving_ai(text: str, context: LoadContext) -> BaseLevel:
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    ends = (index + 1 for index, (_, line) in enumerate(lines) if index and line.lower() == "map")
    if not (body := next(ends, 0)):
        raise FootfallError("not a Moving AI map: no line says 'map' after the header")
    header = {line.split()[0].lower(): (number, line) for number, line in lines[:body]}
    width, height = _header_size(header, "width"), _header_size(header, "height")
    check_tile_count(width, height)
    if len(rows := lines[body:]) != height:
        raise FootfallError(f"the header says height {height}, but there are {len(rows)} rows")
    for number, row in rows:
        if len(row) != width:
            raise FootfallError(
                f"line {number}: {len(row)} cells, but the header says width {width}"
            )
        if strange := row.lstrip(_WALKABLE + _BLOCKED):
            raise FootfallError(
                f"line {number}, column {width - len(strange) + 1}: unknown cell {strange[0]!r}; "
                f"use one of {_WALKABLE + _BLOCKED}"
            )
    cells = np.frombuffer("".join(row for _, row in rows).encode(), np.uint8)
    blocked = np.isin(cells, list(_BLOCKED.encode())).reshape(height, width)
    return context.finish(level_from_tiles(blocked, context.scale), LoadReport("Moving AI"))


def _header_size(header: dict[str, tuple[int, str]], key: str) -> int:
    if key not in header:
        raise FootfallError(f"the header has no '{key}' line")
    number, line = header[key]
    try:
        return int(line[len(key) :])
    except ValueError:
        raise FootfallError(f"line {number}: {key} must be a whole number: {brief(line)}") from None


def read_queries(path: Path) -> list[BenchmarkQuery]:
    with prefix_errors(path):
        lines = [(n, it) for n, it in enumerate(read_text(path).split("\n"), 1) if it.strip()]
        lines = [(n, it) for n, it in lines if not it.strip().lower().startswith("version")]
        if not lines:
            raise FootfallError("there are no queries in it")
        return list(itertools.starmap(_parse_query, lines))


def _parse_query(number: int, line: str) -> BenchmarkQuery:
    fields = line.split()
    try:
        width, height, x0, y0, x1, y1 = (int(field) for field in fields[-_SCEN_NUMBERS:-1])
        length = float(fields[-1])
    except ValueError:
        length = math.nan
    if len(fields) < _SCEN_NUMBERS + 2 or not 0 <= length < math.inf:
        raise FootfallError(
            f"line {number}: expected bucket, map, width, height, start x and y, goal x and y, "
            f"and length, not {brief(line)}"
        )
    # Lengths come with two to eight decimals, or with six significant digits.
    decimals = max(len(fields[-1].partition(".")[2]), 2)
    tolerance = max(10.0**-decimals, 1e-5 * length, 1e-6)
    start, goal = (x0 + 0.5, height - y0 - 0.5), (x1 + 0.5, height - y1 - 0.5)
    return BenchmarkQuery(number, (width, height), start, goal, length, tolerance)
