"""Lists the edges that may cast shadows into one strip of a view, by the rule of `visibility`.

A view is the half of what an eye sees that lies above it, or else below. In its coordinates the
imaginary part is depth, away from the eye's row, so a direction is a slope as in `shadow_casting`.
"""

from typing import Annotated, TypeAlias

from footfall.components.records import POINT, Array, Record, record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.cell_grid import column_of, row_of
from footfall.systems.spatial.hashing import BY_ROW, SpatialHash
from footfall.systems.spatial.obstacles import CRATE_TOLERANCE, offset_from_obstacle
from footfall.systems.spatial.shadow_casting import darken, shadow_of
from footfall.systems.spatial.vectors import TOLERANCE, cross, length, square
from footfall.systems.spatial.visibility import Occluders, faces

CASTER = record(near=POINT, far=POINT)  # an edge's ends, in a view's coordinates
Casters: TypeAlias = Annotated[Array, CASTER]

_IN_FRONT = 1.0 - 1e-9  # times a depth, so that no edge hides a point that is right on it


def most_casters(occluders: Occluders) -> int:
    """How many one strip can have."""
    crates = len(occluders.crates.edges) + len(occluders.obstacles.edges)
    return len(occluders.walls.entries) + crates


@inline
def list_walls(
    walls: SpatialHash, view: Record, strip: int, low: complex, high: complex, casters: Casters
) -> int:
    """List those in a row of the hash that may meet the box between two corners of the view."""
    count = 0
    for index in range(*_entries_between(walls, strip, view.at.real, low.real, high.real)):
        wall = walls.entries[index]
        a, b = wall.a - view.at, wall.b - view.at
        if _may_cast(view, a, b, low, high) & (wall.weight != 0.0):
            count = _add_caster(view, a, b, casters, count)
    return count


@kernel
def list_crates(
    occluders: Occluders, view: Record, low: complex, high: complex, casters: Casters, count: int
) -> int:
    """Add the edges of opaque crates that may meet that box, and return the new count."""
    obstacles, outlines = occluders.obstacles, occluders.crates
    centres, margin = obstacles.centres, obstacles.reach + outlines.overhang + TOLERANCE
    start = row_of(centres.frame, view.at.imag + view.side * (low.imag - margin))
    end = row_of(centres.frame, view.at.imag + view.side * (high.imag + margin))
    left, right = low.real - margin, high.real + margin
    for strip in range(min(start, end), max(start, end) + 1):
        for index in range(*_entries_between(centres, strip, view.at.real, left, right)):
            number = centres.entries[index].owner
            crate = obstacles.table[number]
            if not crate.opaque:
                continue
            centre = crate.at - view.at
            edges = outlines.edges[outlines.starts[number] : outlines.starts[number + 1]]
            if _rests_on(obstacles.edges, crate, view.at):
                edges = obstacles.edges[crate.first : crate.last]
            for edge in edges:
                if _may_cast(view, centre + edge.a, centre + edge.b, low, high):
                    count = _add_caster(view, centre + edge.a, centre + edge.b, casters, count)
    return count


@inline
def cast_shadows(
    casters: Casters, count: int, depth: float, windows: Array, open_count: int
) -> tuple[int, int]:
    """Close the slopes that are hidden at `depth`, and drop the casters that end before it.

    Returns how many casters are left, and how many windows.
    """
    kept, depth = 0, depth * _IN_FRONT
    for index in range(count):
        near, far = casters[index].near, casters[index].far
        if near.imag <= depth:
            low, high = shadow_of(near, far, depth)
            open_count = darken(windows, open_count, low, high)
        casters[kept].near, casters[kept].far = near, far
        kept += far.imag > depth
    return kept, open_count


@inline
def _entries_between(
    things: SpatialHash, strip: int, x: float, left: float, right: float
) -> tuple[int, int]:
    base = strip * things.frame.columns
    first, last = column_of(things.frame, x + left), column_of(things.frame, x + right)
    return things.starts[BY_ROW, base + first], things.starts[BY_ROW, base + last + 1]


@inline
def _rests_on(edges: Array, crate: Record, eye: complex) -> bool:
    """Whether an eye is so near a crate that it goes by the inset outline."""
    reach = crate.reach + CRATE_TOLERANCE
    if square(eye - crate.at) > reach * reach:
        return False
    return length(offset_from_obstacle(edges, crate, eye)[0]) < CRATE_TOLERANCE


@inline
def _may_cast(view: Record, a: complex, b: complex, low: complex, high: complex) -> bool:
    """Whether the edge ab faces the eye, and its box meets the given one. It has no branch."""
    start, end = view.side * a.imag, view.side * b.imag
    is_level = ((start >= low.imag) | (end >= low.imag)) & (
        (start <= high.imag) | (end <= high.imag)
    )
    is_past_left = (a.real >= low.real) | (b.real >= low.real)
    is_abreast = is_past_left & ((a.real <= high.real) | (b.real <= high.real))
    return bool(is_level & is_abreast & faces(a, b))


@inline
def _add_caster(view: Record, a: complex, b: complex, casters: Casters, count: int) -> int:
    """List an edge, made longer by so much that a line which only grazes an end meets it."""
    step = (b - a) * (TOLERANCE / cross(a, b))
    a, b = a - step * length(a), b + step * length(b)
    a, b = complex(a.real, view.side * a.imag), complex(b.real, view.side * b.imag)
    casters[count].near, casters[count].far = (a, b) if a.imag <= b.imag else (b, a)
    return count + 1
