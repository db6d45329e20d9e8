"""Whether walls cut a start off from its goals, judged from the geometry alone.

Join every two edges that a body cannot pass between. The start is cut off from a goal just if some
ring of edges and joins crosses the straight line between them an odd number of times. Union-find
finds the rings, carrying those parities as one bit for each goal.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import Array, Ints, Points, Record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import CellGrid, rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along, hash_segments
from footfall.systems.spatial.outlines import SEGMENT, joined
from footfall.systems.spatial.vectors import TOLERANCE, cross, dot, offset_from_segment, square

_GOALS_AT_ONCE = 62  # bits


class CutOff(NamedTuple):
    """Whether every goal is cut off, without the added edges and with them."""

    before: bool
    after: bool


class _EdgeSets(NamedTuple):
    """Union-find over the edges, with the parities for one start and its goals."""

    segments: Annotated[Array, SEGMENT]
    hashed: SpatialHash  # an entry's owner is its segment's number
    parents: Ints
    parities: Ints  # of a way from each segment's start to its parent's
    start: complex
    goals: Points
    gap: float  # m that a body needs


class CutTest:
    """Tests whether adding some edges to those that stand would cut a way."""

    def __init__(self, frame: CellGrid, standing: Array, added: Array) -> None:
        self._segments, self._count = joined([standing, added]), len(standing)
        self._segments["owner"] = np.arange(len(self._segments))
        self._hashed = hash_segments(frame, self._segments)

    def is_cut_off(self, start: complex, goals: Array, radius: float) -> CutOff:
        """Whether a body is cut off from all the goals. No point may lie on an edge."""
        size, before, after = len(self._segments), True, True
        for first in range(0, len(goals), _GOALS_AT_ONCE):
            some, gap = goals[first : first + _GOALS_AT_ONCE], 2 * (radius - TOLERANCE)
            forest, every = (np.arange(size), np.zeros(size, np.int64)), 2 ** len(some) - 1
            sets = _EdgeSets(self._segments, self._hashed, *forest, start, some, gap)
            cut = _join_edges(sets, 0, self._count)
            before &= cut == every
            after &= cut | _join_edges(sets, self._count, size) == every
        return CutOff(before, after)


@entry
def _join_edges(sets: _EdgeSets, first: int, last: int) -> int:
    """Join each of these edges to the earlier ones near it. Returns the goals thus cut off."""
    cut = 0
    for number in range(first, last):
        edge = sets.segments[number]
        for row in range(*rows_along(sets.hashed.frame, edge.a, edge.b, sets.gap)):
            for index in range(*entries_along(sets.hashed, row, edge.a, edge.b, sets.gap)):
                other = sets.hashed.entries[index]
                cut |= _join(sets, edge, other) if other.owner < number else 0
    return cut


@inline
def _join(sets: _EdgeSets, edge: Record, other: Record) -> int:
    """Unite two edges if a body cannot pass between. Returns the parities of any ring it closes."""
    # Boxes first: twice the distance between their centres, against twice their joint reach.
    apart, mine, theirs = edge.a + edge.b - other.a - other.b, edge.b - edge.a, other.b - other.a
    is_abreast = abs(apart.real) < abs(mine.real) + abs(theirs.real) + 2.0 * sets.gap
    if not (is_abreast and abs(apart.imag) < abs(mine.imag) + abs(theirs.imag) + 2.0 * sets.gap):
        return 0
    here, there = _nearest_points(edge.a, edge.b, other.a, other.b)
    if square(here - there) >= sets.gap**2:
        return 0
    (root, up), (other_root, down) = _root_of(sets, edge.owner), _root_of(sets, other.owner)
    parity = up ^ down ^ _crossings(sets, edge.a, here) ^ _crossings(sets, here, there)
    parity ^= _crossings(sets, there, other.a)
    if root == other_root:
        return parity
    younger = max(root, other_root)
    sets.parents[younger], sets.parities[younger] = min(root, other_root), parity
    return 0


@inline
def _root_of(sets: _EdgeSets, number: int) -> tuple[int, int]:
    """The root of an edge's set, and the parities of the way there."""
    parents, parities, parity = sets.parents, sets.parities, 0
    while parents[number] != number:
        parent = parents[number]
        parents[number], parities[number] = parents[parent], parities[number] ^ parities[parent]
        number, parity = parents[number], parity ^ parities[number]
    return number, parity


@inline
def _crossings(sets: _EdgeSets, a: complex, b: complex) -> int:
    """A bit for each goal whose line from the start the segment ab crosses."""
    bits, a, b = 0, a - sets.start, b - sets.start
    for index in range(len(sets.goals)):
        way = sets.goals[index] - sets.start
        side_a, side_b = cross(way, a), cross(way, b)
        if (side_a > 0.0) != (side_b > 0.0):
            along = dot(a + (b - a) * (side_a / (side_a - side_b)), way)
            bits |= int(0.0 < along < square(way)) << index
    return bits


@kernel
def _nearest_points(a: complex, b: complex, c: complex, d: complex) -> tuple[complex, complex]:
    """The point of the segment ab that is nearest to the segment cd, and the reverse."""
    side_a, side_b = cross(d - c, a - c), cross(d - c, b - c)
    if side_a * side_b < 0.0 and cross(b - a, c - a) * cross(b - a, d - a) < 0.0:
        meeting = a + (b - a) * (side_a / (side_a - side_b))
        return meeting, meeting
    best, least = (a, c), math.inf
    for pair in (
        (a, a - offset_from_segment(a, c, d)),
        (b, b - offset_from_segment(b, c, d)),
        (c - offset_from_segment(c, a, b), c),
        (d - offset_from_segment(d, a, b), d),
    ):
        if square(pair[0] - pair[1]) < least:
            best, least = pair, square(pair[0] - pair[1])
    return best
