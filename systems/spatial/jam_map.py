"""A map of where walkers are being held up, and what that adds to a walk."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.errors import require
from footfall.components.records import Array
from footfall.systems.jit.compiled import kernel
from footfall.systems.spatial.cell_grid import CellGrid, cell_for, cell_of, frame_over, inside
from footfall.systems.spatial.outlines import box_round
from footfall.systems.spatial.vectors import length

_CELL, _CELL_RADII = 1.0, 3.5  # m, or so many mean radii if that is more: room for a few bodies
_MOST_CELLS = 1 << 16

_FREE_FLOW = 0.85  # of their speed, above which walkers count as not held up
_STANDSTILL = 0.03  # likewise; it bounds what a cell can cost
_FEWEST = 6  # held up in a cell and those round it; fewer are only passing each other
_SAMPLES_PER_CELL = 2


class Jams(NamedTuple):
    frame: CellGrid  # over those who are held up
    delays: Annotated[Array, np.float64]  # by cell: the m of walking that a metre there adds

    def check_loaded(self) -> None:
        """Refuse one from a file whose delays do not fit its cells."""
        is_whole = len(self.delays) in (0, self.frame.columns * self.frame.rows)
        require(is_whole and (self.delays >= 0).all(), "the map of jams is wrong")


NO_JAMS = Jams(frame_over((0, 0, 1, 1), 1), np.zeros(0))


def map_jams(at: Array, radii: Array, shares: Array) -> Jams:
    """Map the delays, from where walkers are and the share of its speed that each is making."""
    if not (is_held_up := shares < _FREE_FLOW).any():
        return NO_JAMS
    cell = max(_CELL, _CELL_RADII * float(radii[is_held_up].mean()))
    box = box_round(at[is_held_up], cell)
    cell = max(cell, cell_for(box, _MOST_CELLS))
    # On a fixed lattice, or prices would flicker as the box follows the crowd.
    box = box[0] // cell * cell, box[1] // cell * cell, box[2], box[3]
    frame, is_in = frame_over(box, cell), inside(at, box)
    offsets, size = (at[is_in] - frame.origin) * frame.per_metre, frame.columns * frame.rows
    rows = np.minimum(offsets.imag.astype(np.int64), frame.rows - 1)
    cells = rows * frame.columns + np.minimum(offsets.real.astype(np.int64), frame.columns - 1)
    counts, totals = np.bincount(cells, minlength=size), np.bincount(cells, shares[is_in], size)
    slowness = counts / np.maximum(totals, _STANDSTILL * (counts + (counts == 0)))
    delays = np.maximum(slowness - 1 / _FREE_FLOW, 0)
    held_up = np.bincount(cells[is_held_up[is_in]], minlength=size)
    wide = np.pad(held_up.reshape(frame.rows, frame.columns), 1)
    tall = wide[:-2] + wide[1:-1] + wide[2:]  # to sum each cell and the eight round it
    delays[(tall[:, :-2] + tall[:, 1:-1] + tall[:, 2:]).ravel() < _FEWEST] = 0.0
    return Jams(frame, delays) if delays.any() else NO_JAMS


@kernel
def delay_along(jams: Jams, a: complex, b: complex) -> float:
    """The delay from `a` to `b`, in metres that could have been walked in the time lost."""
    if len(jams.delays) == 0:
        return 0.0
    frame, span = jams.frame, b - a
    start = a - frame.origin
    first, last = _clip(0.0, 1.0, start.real, span.real, frame.columns * frame.cell)
    first, last = _clip(first, last, start.imag, span.imag, frame.rows * frame.cell)
    if first >= last:
        return 0.0
    extent, total = length(span) * (last - first), 0.0
    count = math.ceil(extent * frame.per_metre * _SAMPLES_PER_CELL) or 1
    stride = span * ((last - first) / count)
    for sample in range(count):
        total += jams.delays[cell_of(frame, a + span * first + stride * (sample + 0.5))]
    return total * extent / count


@kernel
def _clip(first: float, last: float, start: float, span: float, size: float) -> tuple[float, float]:
    """Narrow the shares of a line to where, on one axis, it lies from 0 to `size`."""
    if span == 0.0:
        return (first, last) if 0.0 <= start <= size else (1.0, 0.0)
    enters, leaves = -start / span, (size - start) / span
    return max(first, min(enters, leaves)), min(last, max(enters, leaves))
