"""Kernels that test grid cells against the walls, and label the areas that the free ones form."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components.records import NOBODY, Array, Flags, Record, SmallInts
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.graphs.union_find import unite
from footfall.systems.spatial.cell_grid import (
    CellGrid,
    centre_of,
    columns_along,
    row_of,
    rows_along,
)
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import TOLERANCE, cross, offset_from_segment, square

_Segments: TypeAlias = Annotated[Array, SEGMENT]


@entry
def add_windings(
    frame: CellGrid, segments: _Segments, steps: Annotated[Array, np.float64, 2]
) -> None:
    """Note where each segment crosses the centre line of a row. Summing along a row of `steps`
    then gives the winding number at each cell's centre."""
    for index in range(len(segments)):
        a, b, weight = segments[index].a, segments[index].b, segments[index].weight
        low, high = min(a.imag, b.imag), max(a.imag, b.imag)
        for row in range(row_of(frame, low), row_of(frame, high) + 1):
            y = centre_of(frame, 0, row).imag
            if (a.imag > y) != (b.imag > y):
                x = a.real + (b.real - a.real) * (y - a.imag) / (b.imag - a.imag)
                column = max(0, math.ceil((x - frame.origin.real) * frame.per_metre - 0.5))
                if column < frame.columns:
                    steps[row, column] += weight if b.imag < a.imag else -weight


@entry
def block_cells(
    frame: CellGrid, segments: _Segments, radius: float, free: Annotated[Array, np.bool_, 2]
) -> None:
    """Clear `free` for the cells that a wall cuts, or that leave the body too little room."""
    margin = radius + frame.cell
    for index in range(len(segments)):
        wall = segments[index]
        for row in range(*rows_along(frame, wall.a, wall.b, margin)):
            for column in range(*columns_along(frame, row, wall.a, wall.b, margin)):
                if _blocks(wall, centre_of(frame, column, row), frame.cell / 2, radius):
                    free[row, column] = False


@kernel
def _blocks(wall: Record, centre: complex, half: float, radius: float) -> bool:
    """Whether a wall blocks the cell at `centre`, of side 2 * `half`, for a body."""
    if square(offset_from_segment(centre, wall.a, wall.b)) < (radius - TOLERANCE) ** 2:
        return True
    # A corner could come nearer to the step between two cells than to either centre.
    if radius > half and square(wall.a - centre) < radius * radius + half * half:
        return True
    return _cuts(wall.a - centre, wall.b - centre, half - TOLERANCE)


@kernel
def _cuts(a: complex, b: complex, half: float) -> bool:
    """Whether the segment ab enters the square about the origin: no axis separates them."""
    span = b - a
    return (
        min(a.real, b.real) < half
        and max(a.real, b.real) > -half
        and min(a.imag, b.imag) < half
        and max(a.imag, b.imag) > -half
        and abs(cross(span, a)) < half * (abs(span.real) + abs(span.imag))
    )


@entry
def label_areas(free: Flags, columns: int, area: SmallInts, runs: SmallInts) -> int:
    """Number the connected areas of free cells in `area`, and return how many there are.

    Each run of cells in a row is united with those below. Diagonal steps join nothing more.
    """
    run, count = NOBODY, 0
    for cell in range(len(area)):
        if free[cell] and not free[cell - 1]:
            run += 1
            runs[run] = run
        area[cell] = run if free[cell] else NOBODY
        below = cell - columns
        if free[cell] and free[below] and not (free[cell - 1] and free[below - 1]):
            unite(runs, run, area[below])
    for each in range(run + 1):  # a run's parent comes before it, and so has its number already
        is_root = runs[each] == each
        runs[each], count = count if is_root else runs[runs[each]], count + is_root
    for cell in range(len(area)):
        area[cell] = runs[area[cell]] if free[cell] else NOBODY
    return count
