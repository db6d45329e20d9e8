"""Finds the cells whose centres some agents' `Vision` covers.

Each viewer sweeps the rows above it and then those below, outward, keeping the slopes that are
still open. It looks only towards cells that nobody has seen yet, so most of a crowd costs little.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import Bodies
from footfall.components.fields import BitGrid
from footfall.components.light import LIT
from footfall.components.records import POINT, Array, Flags, Ints, Record, record
from footfall.components.senses import VISION
from footfall.systems.fields.grids import centres_between, clear_span, mask_of, middle_of, narrowed
from footfall.systems.fields.shadows import CASTER, Casters, cast_shadows, list_crates, list_walls
from footfall.systems.jit.bit_scans import lowest_bit
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import CellGrid, centre_of, row_of, transposed
from footfall.systems.spatial.lighting import Lighting, is_lit
from footfall.systems.spatial.shadow_casting import WINDOW, darken
from footfall.systems.spatial.vectors import POINT_RADIUS, greater, lesser
from footfall.systems.spatial.visibility import Occluders, half_cone_cosine, is_hidden
from footfall.systems.spatial.walls import is_on_ground

_VIEW = record(
    at=POINT,
    facing=POINT,
    fov=np.float64,
    range=np.float64,
    needs_light=np.bool_,
    side=np.int64,  # 1 for the rows above the eye, and -1 for those below
    # Where the cells lie that it may yet add
    first_row=np.int64,
    last_row=np.int64,
    left=np.float64,  # m from the eye
    right=np.float64,
)
_SPAN = record(first=np.int64, last=np.int64)

_ROUNDING = 1e-9  # m; a centre this near the rim of a view is in it
_LEAST_DEPTH = 1e-30  # m, for the eye's own row, so that it has slopes too
_LONGEST_RANGE = 1e9  # m
_STRIDE = 13  # viewers; neighbours come far apart in turn, so that the early ones cover the most


class Viewers(NamedTuple):
    """The agents' tables, and the world that they look at."""

    bodies: Bodies
    vision: Annotated[Array, VISION]
    may_be_in_wall: Flags
    occluders: Occluders
    lighting: Lighting


class Coverage(NamedTuple):
    """A fog's renewal in hand, as in `FogState`."""

    frame: CellGrid
    unseen: BitGrid
    maybe_lit: BitGrid


class SweepScratch(NamedTuple):
    view: Annotated[Array, _VIEW]
    spans: Annotated[Array, _SPAN]  # by row: the cells in range that the view may yet add
    casters: Casters
    windows: Annotated[Array, WINDOW]


def new_scratch(rows: int, casters: int) -> SweepScratch:
    """Each edge can split one window, and so can the cone."""
    lists = np.zeros(rows, _SPAN), np.zeros(casters, CASTER), np.zeros(casters + 2, WINDOW)
    return SweepScratch(np.zeros(1, _VIEW), *lists)


@entry
def cover(viewers: Viewers, rows: Ints, coverage: Coverage, scratch: SweepScratch) -> None:
    """Clear the bits in `coverage.unseen` of the cells that the agents in `rows` see."""
    view, is_dark = scratch.view[0], viewers.lighting.ambient < LIT
    for offset in range(_STRIDE):
        for index in range(offset, len(rows), _STRIDE):
            row = rows[index]
            vision, view.at = viewers.vision[row], viewers.bodies.at[row]
            if viewers.may_be_in_wall[row] and not is_on_ground(viewers.occluders.walls, view.at):
                continue
            view.facing, view.fov = viewers.bodies.motion[row].facing, vision.fov
            unaided = lesser(vision.dark_range, vision.range) if is_dark else vision.range
            _look(viewers, coverage, scratch, unaided, False)
            if unaided < vision.range and len(viewers.lighting.lights):
                _look(viewers, coverage, scratch, vision.range, True)


@kernel
def _look(
    viewers: Viewers, coverage: Coverage, scratch: SweepScratch, reach: float, needs_light: bool
) -> None:
    view = scratch.view[0]
    view.range, view.needs_light = lesser(reach, _LONGEST_RANGE) + _ROUNDING, needs_light
    for side in (1, -1):
        view.side = side
        if _aim(coverage, scratch) and not is_hidden(viewers.occluders, view.at, view.at, False):
            _sweep(viewers, coverage, scratch, _keep_to_cone(view, scratch.windows))


@inline
def _depth_of(frame: CellGrid, view: Record, row: int) -> float:
    return greater(view.side * (middle_of(frame, row) - view.at.imag), _LEAST_DEPTH)


@inline
def _aim(coverage: Coverage, scratch: SweepScratch) -> bool:
    """Bound the cells in range that are still wanted, and open one window on them, if any are."""
    frame, view = coverage.frame, scratch.view[0]
    wanted = coverage.maybe_lit if view.needs_light else coverage.unseen
    x, y, side, reach = view.at.real, view.at.imag, view.side, view.range
    start, end = y - side * _ROUNDING, y + side * reach
    bottom, top = centres_between(transposed(frame), lesser(start, end), greater(start, end))
    west, east = centres_between(frame, x - reach, x + reach)
    if west > east or not _has_any(wanted, bottom, top, west, east):
        return False
    low, high, left, right, found = math.inf, -math.inf, 0.0, 0.0, 0
    for step in range(top - bottom + 1):
        row = bottom + step if side > 0 else top - step
        depth = _depth_of(frame, view, row)
        half_chord = math.sqrt(greater(reach * reach - depth * depth, 0.0))
        first, last = centres_between(frame, x - half_chord, x + half_chord)
        first, last = narrowed(wanted, row, first, last)
        scratch.spans[row].first, scratch.spans[row].last = first, last
        if first <= last:
            view.first_row, view.last_row = view.first_row if found else row, row
            begins = frame.origin.real + (first + 0.25) * frame.cell - x
            ends = frame.origin.real + (last + 0.75) * frame.cell - x
            left, right, found = lesser(left, begins), greater(right, ends), found + 1
            low, high = lesser(low, begins / depth), greater(high, ends / depth)
    view.left, view.right, scratch.windows[0].low, scratch.windows[0].high = left, right, low, high
    return found > 0


@inline
def _has_any(bits: BitGrid, bottom: int, top: int, west: int, east: int) -> bool:
    """Whether a box of cells has a set bit. It is far quicker to tell than for a disc."""
    for word in range(west >> 6, (east >> 6) + 1):
        found = 0
        for row in range(bottom, top + 1):
            found |= bits[row, word]
        if found & mask_of(word, west, east):
            return True
    return False


@inline
def _keep_to_cone(view: Record, windows: Array) -> int:
    """Close what lies outside the cone, of one open window. Returns how many that leaves."""
    cosine = half_cone_cosine(view.fov)
    if cosine <= -1.0:
        return 1
    facing = complex(view.facing.real, view.side * view.facing.imag)
    turn = complex(cosine, math.sqrt(1.0 - cosine * cosine))
    left, right = facing * turn, facing * turn.conjugate()
    if left.imag <= 0.0 and right.imag <= 0.0:
        return int(facing.imag >= cosine)
    begins = left.real / left.imag if left.imag > 0.0 else -math.inf
    ends = right.real / right.imag if right.imag > 0.0 else math.inf
    if ends < begins:
        return darken(windows, 1, ends, begins)
    return darken(windows, darken(windows, 1, -math.inf, begins), ends, math.inf)


@kernel
def _sweep(viewers: Viewers, coverage: Coverage, scratch: SweepScratch, open_count: int) -> None:
    """Go outward through the rows of the walls' hash, and through the fog's rows within each."""
    frame, view, windows, casters = (
        coverage.frame,
        scratch.view[0],
        scratch.windows,
        scratch.casters,
    )
    occluders, side, y = viewers.occluders, view.side, view.at.imag
    strips, deepest = occluders.walls.frame, _depth_of(frame, view, view.last_row)
    last_strip, row, far = row_of(strips, y + side * deepest), view.first_row, 0.0
    for strip in range(row_of(strips, y), last_strip + side, side):
        if open_count == 0:
            return
        border = side * (strips.origin.imag + (strip + (side > 0)) * strips.cell - y)
        near, far = far, deepest if strip == last_strip else greater(border, _LEAST_DEPTH)
        low, high = _box_of(view, windows[0].low, windows[open_count - 1].high, near, far)
        count = list_walls(occluders.walls, view, strip, low, high, casters)
        if len(occluders.crates.edges):
            count = list_crates(occluders, view, low, high, casters, count)
        while side * row <= side * view.last_row and _depth_of(frame, view, row) <= far:
            if scratch.spans[row].first <= scratch.spans[row].last:
                depth = _depth_of(frame, view, row)
                count, open_count = cast_shadows(casters, count, depth, windows, open_count)
                _reveal_row(viewers, coverage, scratch, row, depth, open_count)
            row += side
        if strip != last_strip:
            count, open_count = cast_shadows(casters, count, far, windows, open_count)


@inline
def _box_of(
    view: Record, low: float, high: float, near: float, far: float
) -> tuple[complex, complex]:
    """The corners of a box round the part of a view between two slopes and two depths."""
    left = greater(lesser(low * near, low * far), view.left)
    right = lesser(greater(high * near, high * far), view.right)
    margin = complex(POINT_RADIUS, POINT_RADIUS)
    return complex(left, near) - margin, complex(right, far) + margin


@inline
def _reveal_row(
    viewers: Viewers,
    coverage: Coverage,
    scratch: SweepScratch,
    row: int,
    depth: float,
    open_count: int,
) -> None:
    view, span = scratch.view[0], scratch.spans[row]
    left, right = view.at.real - _ROUNDING, view.at.real + _ROUNDING
    for index in range(open_count):
        low, high = scratch.windows[index].low, scratch.windows[index].high
        first, last = centres_between(coverage.frame, left + low * depth, right + high * depth)
        first, last = max(first, span.first), min(last, span.last)
        if not view.needs_light:
            clear_span(coverage.unseen, row, first, last)
        elif first <= last:
            _reveal_if_lit(viewers, coverage, row, first, last)


@kernel
def _reveal_if_lit(viewers: Viewers, coverage: Coverage, row: int, first: int, last: int) -> None:
    """Reveal the lit cells of a span. A cell's light is looked at once, for all who see it."""
    for word in range(first >> 6, (last >> 6) + 1):
        mask = mask_of(word, first, last)
        due = coverage.maybe_lit[row, word] & coverage.unseen[row, word] & mask
        coverage.maybe_lit[row, word] &= ~mask
        while due != 0:
            centre = centre_of(coverage.frame, (word << 6) + lowest_bit(due), row)
            if is_lit(viewers.lighting, viewers.occluders, centre):
                coverage.unseen[row, word] &= ~(due & -due)
            due &= due - 1
