"""A spatial hash of segments or points.

Entries are sorted by cell, so any run of cells in a row is one slice and empty ground costs
nothing to cross. A second copy, sorted by column, does the same for looking east or west.

A kernel that reads edges through `hash_of` and `weight_of` takes either a plain `SpatialHash`, or
one access rule's view of a hash that all rules share.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Record, as_pairs, record
from footfall.systems.jit.compiled import by_type, entry, inline
from footfall.systems.spatial import cell_grid
from footfall.systems.spatial.cell_grid import Box, CellGrid, columns_along, rows_along, swapped
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import TOLERANCE

ENTRY = record(a=POINT, b=POINT, weight=np.float64, owner=np.int32, cell=np.int32)
BY_ROW, BY_COLUMN = 0, 1

_SEGMENTS_PER_CELL = 2.0
_CROWDED_CELL = 12.0  # vertices that share the typical vertex's cell, above which cells shrink
_MAX_CELLS = 1 << 20
_MIN_CELLS = 256


class SpatialHash(NamedTuple):
    frame: CellGrid
    starts: Annotated[Array, np.int32, 2]  # [BY_ROW or BY_COLUMN, cell]: its first entry
    entries: Annotated[Array, ENTRY]


def fitting_frame(box: Box, points: Array) -> CellGrid:
    """A frame whose cells suit things at `points`, even if those huddle in a corner of `box`."""
    cell = cell_grid.cell_for(box, max(len(points) / _SEGMENTS_PER_CELL, _MIN_CELLS))
    frame = cell_grid.frame_over(box, cell)
    offsets = as_pairs(points - frame.origin)
    while len(points) and frame.columns * frame.rows * 4 <= _MAX_CELLS:
        column, row = np.floor(offsets * frame.per_metre).T
        _, counts = np.unique(row * frame.columns + column, return_counts=True)
        if counts @ counts / len(points) <= _CROWDED_CELL:
            break
        frame = cell_grid.frame_over(box, frame.cell / 2)
    return frame


def hash_segments(frame: CellGrid, segments: Array, margin: float = TOLERANCE) -> SpatialHash:
    """File each segment under every cell that it comes within `margin` of."""
    *_, hashed = filing(frame, [segments], margin)
    return hashed


def filing(frame: CellGrid, batches: Sequence[Array], margin: float) -> Iterator[SpatialHash]:
    """`hash_segments` a batch at a time, in two passes. The last that it gives is finished."""
    starts = np.zeros((2, frame.columns * frame.rows + 1), np.int32)
    hashed = SpatialHash(frame, starts, np.zeros(0, ENTRY))
    for batch in batches:
        _file_segments(hashed, batch, margin)
        yield hashed
    ends = starts.reshape(-1)
    np.cumsum(ends, out=ends)
    yield (hashed := SpatialHash(frame, starts, np.zeros(ends[-1], ENTRY)))
    for batch in reversed(batches):
        _file_segments(hashed, batch, margin)
        yield hashed


def hash_to_fit(box: Box, segments: Array) -> SpatialHash:
    """A hash over `box` whose cells suit these segments."""
    return hash_segments(fitting_frame(box, segments["a"]), segments)


def hash_points(frame: CellGrid, points: Array) -> SpatialHash:
    """File each point under exactly one cell, with its index as the entry's owner."""
    return hash_segments(frame, point_segments(points), margin=0.0)


def point_segments(points: Array, first: int = 0) -> Array:
    """Segments of no length, whose owners are numbered from `first`."""
    segments = np.zeros(len(points), SEGMENT)
    segments["a"] = segments["b"] = points
    segments["owner"] = np.arange(first, first + len(points))
    return segments


@entry
def _file_segments(hashed: SpatialHash, segments: Annotated[Array, SEGMENT], margin: float) -> None:
    """A counting sort: with no `entries` it counts, and with them it fills from each cell's end."""
    frame, starts, entries = hashed.frame, hashed.starts, hashed.entries
    for layout in range(2):
        view = frame if layout == BY_ROW else cell_grid.transposed(frame)
        for index in range(len(segments) - 1, -1, -1):
            segment = segments[index]
            a, b = segment.a, segment.b
            if layout == BY_COLUMN:
                a, b = swapped(a), swapped(b)
            for row in range(*rows_along(view, a, b, margin)):
                for column in range(*columns_along(view, row, a, b, margin)):
                    cell = row * view.columns + column
                    if len(entries) == 0:
                        starts[layout, cell] += 1
                        continue
                    starts[layout, cell] -= 1
                    filed = entries[starts[layout, cell]]
                    filed.a, filed.b, filed.cell = segment.a, segment.b, cell
                    filed.weight, filed.owner = segment.weight, segment.owner


@inline
def entries_along(
    things: SpatialHash, row: int, a: complex, b: complex, margin: float
) -> tuple[int, int]:
    """`range` arguments for the entries in `row` that may be within `margin` of the segment ab."""
    first, last = columns_along(things.frame, row, a, b, margin)
    base = row * things.frame.columns
    return things.starts[BY_ROW, base + first], things.starts[BY_ROW, base + last]


class SharedEdges(NamedTuple):
    """Edges whose weights depend on the access rule of whoever asks."""

    edges: SpatialHash
    weights: Annotated[Array, np.float64, 2]  # [rule, owner]; an unowned edge keeps its own


class RuleEdges(NamedTuple):
    """Shared edges, as one rule finds them."""

    shared: SharedEdges
    rule: int


Outlines: TypeAlias = SpatialHash | RuleEdges


def _own_weight(things: RuleEdges, entry: Record) -> float:
    if entry.owner == NOBODY:
        return float(entry.weight)
    return float(things.shared.weights[things.rule, entry.owner])


hash_of = by_type({SpatialHash: lambda it: it, RuleEdges: lambda it: it.shared.edges})
weight_of = by_type({SpatialHash: lambda _, entry: entry.weight, RuleEdges: _own_weight})
