"""Finds the cells whose centres some agents' `Vision` covers.

A viewer looks only towards the cells that nobody has seen yet, so most of a crowd costs little.
Work is counted as it is done, in units of about what one row of a view takes.
"""

import math
from typing import Annotated, NamedTuple

from footfall.components.body import Bodies
from footfall.components.fields import BitGrid
from footfall.components.light import LIT
from footfall.components.records import NOBODY, Array, Flags
from footfall.components.senses import VISION
from footfall.systems.fields.grids import (
    bits_beyond,
    bits_from,
    centres_between,
    clear_bits,
    first_bits,
    middle_of,
)
from footfall.systems.fields.shadows import LANES, HalfView, cast_shadows
from footfall.systems.jit.bit_scans import lowest_bit
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import CellGrid, centre_of, transposed
from footfall.systems.spatial.lighting import Lighting, is_lit
from footfall.systems.spatial.vectors import greater, lesser, pick
from footfall.systems.spatial.visibility import Occluders, half_cone_cosine, is_hidden
from footfall.systems.spatial.walls import is_on_ground

_ROUNDING = 1e-9  # m or cells; a centre this near the rim of a view is in it
_LEAST_DEPTH = 1e-30  # cells, for the eye's own row, so that it has slopes too
_LONGEST_RANGE = 1e9  # m
# Agents take turns in strides of so many rows, so that the early ones are spread out.
_STRIDE = 13
_WORK_OF_A_VIEWER, _WORK_OF_A_VIEW, _WORK_OF_LIGHT = 3, 4, 4  # the last is for one cell


class Viewers(NamedTuple):
    """The agents' tables, and the world that they look at."""

    is_viewer: Flags
    may_be_in_wall: Flags
    bodies: Bodies
    vision: Annotated[Array, VISION]
    occluders: Occluders
    lighting: Lighting


class Coverage(NamedTuple):
    """A fog's renewal in hand, as in `FogState`."""

    frame: CellGrid
    unseen: BitGrid
    maybe_lit: BitGrid


class _Cone(NamedTuple):
    at: complex
    facing: complex
    range: float  # m
    cosine: float  # of half its width
    needs_light: bool


@entry
def cover(
    viewers: Viewers, coverage: Coverage, view: HalfView, row: int, budget: float
) -> tuple[int, int]:
    """Clear the bits of `coverage.unseen` that viewers see, from the turn of the one in `row`.

    Returns whose turn is next once the budget is spent, or else NOBODY; and the work done.
    """
    work, begun = 0, row % _STRIDE
    for offset in range(begun, _STRIDE):
        for turn in range(row if offset == begun else offset, len(viewers.is_viewer), _STRIDE):
            if viewers.is_viewer[turn]:
                if work >= budget:
                    return turn, work
                work += _WORK_OF_A_VIEWER + _take_turn(viewers, coverage, view, turn)
    return NOBODY, work


@inline
def _take_turn(viewers: Viewers, coverage: Coverage, view: HalfView, row: int) -> int:
    at, facing, vision = (
        viewers.bodies.at[row],
        viewers.bodies.motion[row].facing,
        viewers.vision[row],
    )
    if viewers.may_be_in_wall[row] and not is_on_ground(viewers.occluders.walls, at):
        return 0
    reach, cosine = lesser(vision.range, _LONGEST_RANGE), half_cone_cosine(vision.fov)
    unaided = lesser(vision.dark_range, reach) if viewers.lighting.ambient < LIT else reach
    work = _look(viewers, coverage, view, _Cone(at, facing, unaided + _ROUNDING, cosine, False))
    if unaided < reach and len(viewers.lighting.lights):
        work += _look(viewers, coverage, view, _Cone(at, facing, reach + _ROUNDING, cosine, True))
    return work


@kernel
def _look(viewers: Viewers, coverage: Coverage, view: HalfView, cone: _Cone) -> int:
    """Go through the views that make up a cone."""
    frame, eye, x, y, work = coverage.frame, view.eye[0], cone.at.real, cone.at.imag, 0
    wanted = coverage.maybe_lit if cone.needs_light else coverage.unseen
    west, east = centres_between(frame, x - cone.range, x + cone.range)
    eye.at, eye.cell, eye.per_metre = cone.at, frame.cell, frame.per_metre
    for side in (1, -1):
        start, end = y - side * _ROUNDING, y + side * cone.range
        bottom, top = centres_between(transposed(frame), lesser(start, end), greater(start, end))
        first, rows = bottom if side > 0 else top, top + 1 - bottom
        for column in range(west, east + 1, 64):
            if not _any_of(wanted, column, bottom, top) & first_bits(east + 1 - column):
                continue
            eye.side, eye.column = side, (x - frame.origin.real) * frame.per_metre - 0.5 - column
            _fill_view(frame, wanted, view, column, first, rows)
            with_cells = _keep_to_cone(view, cone, rows)
            if with_cells and not _is_in_a_crate(viewers.occluders, cone.at):
                work += _WORK_OF_A_VIEW + with_cells
                with_cells = cast_shadows(viewers.occluders, view, rows)
                work += _reveal(viewers, coverage, view, column, with_cells, cone.needs_light)
    return work


@inline
def _any_of(bits: BitGrid, column: int, bottom: int, top: int) -> int:
    """Which of the 64 bits from a column on are set in any of a span of rows."""
    found = 0
    for row in range(bottom, top + 1):
        found |= bits_from(bits, row, column)
    return found


@inline
def _is_in_a_crate(occluders: Occluders, eye: complex) -> bool:
    return is_hidden(occluders, eye, eye, False)


@inline
def _fill_view(
    frame: CellGrid, wanted: BitGrid, view: HalfView, column: int, first: int, rows: int
) -> None:
    """Begin a view with all the wanted cells of its rows. The spare lanes have none."""
    side, y = view.eye[0].side, view.eye[0].at.imag
    for index in range(rows):
        row = view.rows[index] = first + side * index
        depth = side * (middle_of(frame, row) - y) * frame.per_metre
        view.depths[index] = greater(depth, _LEAST_DEPTH)
        view.masks[index] = bits_from(wanted, row, column)
    for index in range(LANES):
        view.masks[rows + index] = 0


@inline
def _keep_to_cone(view: HalfView, cone: _Cone, rows: int) -> int:
    """Clear the cells that are out of range or of the cone. Returns how many rows have any left."""
    eye, depths, masks = view.eye[0], view.depths, view.masks
    begins, ends = _slopes_of(cone, eye.side)
    reach, left, right = cone.range * eye.per_metre, eye.column - _ROUNDING, eye.column + _ROUNDING
    found, has_gap = 0, ends < begins
    for row in range((rows + LANES - 1) & -LANES):
        depth = depths[row]
        half_chord = math.sqrt(greater(reach * reach - depth * depth, 0.0))
        in_range = bits_beyond(left - half_chord) & ~bits_beyond(right + half_chord)
        after, before = bits_beyond(left + begins * depth), ~bits_beyond(right + ends * depth)
        masks[row] &= in_range & pick(has_gap, after | before, after & before)
        found += masks[row] != 0
    return found


@inline
def _slopes_of(cone: _Cone, side: int) -> tuple[float, float]:
    """Where a cone begins and ends, on one side. If it ends first, the gap between is outside."""
    if cone.cosine <= -1.0:
        return -math.inf, math.inf
    facing = complex(cone.facing.real, side * cone.facing.imag)
    turn = complex(cone.cosine, math.sqrt(1.0 - cone.cosine * cone.cosine))
    left, right = facing * turn, facing * turn.conjugate()
    if left.imag <= 0.0 and right.imag <= 0.0 and facing.imag < cone.cosine:
        return math.inf, math.inf
    begins = left.real / left.imag if left.imag > 0.0 else -math.inf
    return begins, right.real / right.imag if right.imag > 0.0 else math.inf


@inline
def _reveal(
    viewers: Viewers, coverage: Coverage, view: HalfView, column: int, rows: int, needs_light: bool
) -> int:
    """Mark what is left of a view as seen, and return the work of looking at its light."""
    work = 0
    for index in range(rows):
        row, seen = view.rows[index], view.masks[index]
        if needs_light:  # a cell's is looked at once, for all who see it
            clear_bits(coverage.maybe_lit, row, column, seen)
            due = seen & bits_from(coverage.unseen, row, column)
            while due != 0:
                centre = centre_of(coverage.frame, column + lowest_bit(due), row)
                if not is_lit(viewers.lighting, viewers.occluders, centre):
                    seen &= ~(due & -due)
                due, work = due & (due - 1), work + _WORK_OF_LIGHT
        clear_bits(coverage.unseen, row, column, seen)
    return work
