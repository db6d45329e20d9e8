"""CSV files of tile numbers, as Tiled, Phaser and spreadsheets write them."""

import csv
import math
import re
from collections.abc import Iterator

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.geometry import level_from_tiles
from footfall.game.levels.formats.reading import LoadContext, check_tile_count
from footfall.game.levels.formats.tiled.shapes import TILE_BITS
from footfall.game.levels.formats.wall_selection import Labels

_CELL = r"-?\d++(?:\.0*+(?:e\+\d++)?)?"
_NUMBERS = re.compile(rf'^[,;\t "]*+{_CELL}[ "]*+[,;\t][,;\t "]*+{_CELL}', re.MULTILINE)
_SPACED = re.compile(rf"^ *+{_CELL} ++{_CELL}", re.MULTILINE)
_NUMBER = re.compile(r"\s*[+-]?\d{1,10}([.,]\d*)?(e\+?\d{1,2})?\s*", re.IGNORECASE)
_WITH_DIGITS = re.compile(r"""^[-+.,;"\t ]*+\d[-+.,;"\t \deE]*+$""", re.MULTILINE)
_NO_TILE = -1  # Tiled's
_MAX_NUMBER = 1 << 32
_BLANK = -(1 << 40)  # stands for an empty cell, and is no number that a file can hold

_Row = tuple[int, Array]  # the number of its line, and its tiles


def is_a_table(head: str, suffix: str) -> bool:
    """Whether a text begins as CSV does. An ASCII map has no separators, whatever its suffix."""
    is_named = suffix in (".csv", ".tsv") and (_separator(head) or _SPACED.search(head))
    return bool(is_named or _NUMBERS.search(head))


def read_table(text: str, context: LoadContext) -> BaseLevel:
    """Read a level. By default, walls are the 1s among 0s, or all else where there are -1s."""
    tiles = _grid(list(_rows(text, context)), context)
    numbers = np.unique(tiles[tiles != _BLANK]).tolist()
    is_default = context.walls.selectors is None
    if is_default and (_NO_TILE in numbers or set(numbers) <= {0, 1}):
        ground = _NO_TILE if _NO_TILE in numbers else 0
        walls = [each for each in numbers if each != ground]
    else:
        walls = [each for each in numbers if context.walls.selects(Labels((), str(each)))]
        context.walls.check(found_walls=False)
    report = LoadReport("CSV", tuple(map(str, walls)), is_default and bool(walls))
    return context.finish(level_from_tiles(np.isin(tiles, walls), context.scale), report)


def _rows(text: str, context: LoadContext) -> Iterator[_Row]:
    """Each line's number and its tile numbers, leaving out any titles above them."""
    if not _separator(text):
        text = re.sub(r"(?<=\d) +(?=[-\d])", ",", text)  # as numpy writes it
    sample = next((row[0] for row in _WITH_DIGITS.finditer(text) if _separator(row[0])), text)
    separator, lines = _separator(sample) or ",", text.split("\n")
    check_tile_count(sample.partition("\n")[0].count(separator) or 1, 1)
    if (cells := text.count(separator)) > len(lines):
        check_tile_count(cells // len(lines), len(lines))
    known, has_begun = _CellCache(), False
    try:
        for number, row in enumerate(csv.reader(lines, delimiter=separator), 1):
            if not has_begun and "".join(row).strip() and not any(map(_NUMBER.fullmatch, row)):
                if not row[0].lower().startswith("sep="):  # Excel's own hint
                    context.warn_of_title(number, lines[number - 1])
            elif len(row) > 1 or "".join(row).strip():
                has_begun = has_begun or bool("".join(row).strip())
                yield number, known.parse_row(number, row)
    except csv.Error as error:
        raise FootfallError(f"bad CSV: {error}") from None


def _separator(line: str) -> str | None:
    """The cell separator in a line, if any. A comma comes last, since it may be a decimal one."""
    return next((each for each in ";\t," if each in line.strip()), None)


class _CellCache(dict[str, int]):
    """What each cell's text means. A table has few different ones."""

    def __missing__(self, cell: str) -> int:
        if not cell.strip():
            return _BLANK
        text = cell.strip().strip('"')
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not (value.is_integer() and abs(value) < _MAX_NUMBER):
            raise KeyError(cell)
        number = int(value)
        # Tiled keeps a tile's flips in the highest bits.
        self[cell] = number & TILE_BITS if abs(number) > TILE_BITS else number
        return self[cell]

    def parse_row(self, line: int, row: list[str]) -> Array:
        try:
            return np.fromiter(map(self.__getitem__, row), np.int64, len(row))
        except KeyError as error:
            (cell,) = error.args
            raise FootfallError(
                f"line {line}, column {row.index(cell) + 1}: {brief(cell)} is not a whole number"
            ) from None


def _grid(rows: list[_Row], context: LoadContext) -> Array:
    """The rows as one array. A blank cell is ground if only walls were typed, or else an error."""
    filled = [(number, row) for number, row in rows if (row != _BLANK).any()]
    if not filled:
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
