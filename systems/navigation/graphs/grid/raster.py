"""Kernels that test grid cells against the walls, and label the areas that the free ones form."""

import math
from typing import Annotated

import numpy as np

from footfall.components.records import NOBODY, Array, Flags, Record, SmallInts
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.spatial.cell_grid import (
    CellGrid,
    centre_of,
    columns_along,
    row_of,
    rows_along,
)
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import TOLERANCE, cross, offset_from_segment, square


@entry
def add_windings(
    frame: CellGrid, segments: Annotated[Array, SEGMENT], steps: Annotated[Array, np.float64, 2]
) -> None:
    """Note where each segment crosses the centre line of a row. Summing along a row of `steps`
    then gives the winding number at each cell's centre."""
    for index in range(len(segments)):
        a, b, weight = segments[index].a, segments[index].b, segments[index].weight
        for row in range(
            row_of(frame, min(a.imag, b.imag)), row_of(frame, max(a.imag, b.imag)) + 1
        ):
            y = centre_of(frame, 0, row).imag
            if (a.imag > y) != (b.imag > y):
                x = a.real + (b.real - a.real) * (y - a.imag) / (b.imag - a.imag)
                column = max(0, math.ceil((x - frame.origin.real) * frame.per_metre - 0.5))
                if column < frame.columns:
                    steps[row, column] += weight if b.imag < a.imag else -weight


@entry
def block_cells(
    frame: CellGrid,
    segments: Annotated[Array, SEGMENT],
    radius: float,
    free: Annotated[Array, np.bool_, 2],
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
def label_areas(free: Flags, columns: int, area: SmallInts, stack: SmallInts) -> int:
    """Flood-fill the free cells a run at a time, and return how many areas there are.

    Diagonal steps join nothing that the others do not.
    """
    for cell in range(len(area)):
        area[cell] = NOBODY
    label = 0
    for seed in range(len(area)):
        if free[seed] and area[seed] == NOBODY:
            stack[0], depth = seed, 1
            while depth > 0:
                depth = _fill_run(free, columns, area, label, stack, depth - 1)
            label += 1
    return label


@kernel
def _fill_run(free: Array, columns: int, area: Array, label: int, stack: Array, depth: int) -> int:
    """Label the run through `stack[depth]`, push the runs beside it, and return the new depth."""
    first = stack[depth]
    if area[first] != NOBODY:
        return depth
    while free[first - 1]:
        first -= 1
    cell = first
    while free[cell]:
        area[cell] = label
        for beside in (cell - columns, cell + columns):
            if free[beside] and area[beside] == NOBODY and (cell == first or not free[beside - 1]):
                stack[depth] = beside
                depth += 1
        cell += 1
    return depth
