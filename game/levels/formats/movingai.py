"""The Moving AI benchmark formats: `.map` grids and `.scen` queries."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.game.files import prefix_errors, read_text
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.geometry import level_from_tiles
from footfall.game.levels.formats.reading import LoadContext, check_tile_count

LOOKS_LIKE_A_MAP = re.compile(
    r"^[ \t]*(type[ \t]+octile|(height|width)[ \t]+\d+)[ \t]*$"
    r"|\A\s*(type|height|width)[ \t]+\w+[ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)
_WALKABLE = ".GS"
_BLOCKED = "@OTW"
_SCEN_NUMBERS = 7  # map width and height, start, goal, length; the map's name may hold spaces


@dataclass(frozen=True)
class BenchmarkQuery:
    """One line of a `.scen` file: a path to find, and its published length."""

    line: int
    map_size: tuple[int, int]
    start: tuple[float, float]  # the centre of its cell, y up
    goal: tuple[float, float]
    length: float
    tolerance: float  # the published length is rounded


def read_map(text: str, context: LoadContext) -> BaseLevel:
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    ends = (index + 1 for index, (_, line) in enumerate(lines) if index and line.lower() == "map")
    body = next(ends, 0)
    if not body:
        raise FootfallError("not a Moving AI map: no line says 'map' after the header")
    header = {line.split()[0].lower(): (number, line) for number, line in lines[:body]}
    width, height = _header_size(header, "width"), _header_size(header, "height")
    check_tile_count(width, height)
    rows = lines[body:]
    if len(rows) != height:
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
    queries = []
    with prefix_errors(path):
        for number, line in enumerate(read_text(path).split("\n"), 1):
            if line.strip() and not line.strip().lower().startswith("version"):
                queries.append(_parse_query(number, line))
        if not queries:
            raise FootfallError("there are no queries in it")
    return queries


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
