"""A spatial hash of bodies, made afresh whenever they have moved."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import Bodies, bodies_of
from footfall.components.records import POINT, Array, SmallInts, grown, record
from footfall.components.store import Store
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.spatial.frames import (
    Frame,
    cell_for,
    cell_of,
    column_of,
    frame_over,
    padded,
    row_of,
)
from footfall.systems.spatial.vectors import length

MEMBER = record(at=POINT, radius=np.float64, row=np.int32, layer=np.int32)

_BODIES_PER_CELL = 0.5
_CROWDED_CELL = 24  # bodies in one cell, above which a finer hash pays for its extra cells
_MAX_CELLS = 1 << 20


class Crowd(NamedTuple):
    frame: Frame
    starts: SmallInts  # where each cell's members begin
    members: Annotated[
        Array, MEMBER
    ]  # sorted by cell, so that neighbours are near each other in memory too
    places: SmallInts  # by row: its index among the members
    largest: float  # radius


class CrowdIndexer:
    """Keeps a `Crowd` of the store's bodies, reusing its memory whenever they have moved."""

    def __init__(self, store: Store) -> None:
        self._agents = store.agents
        self._starts = np.zeros(0, np.int32)
        self._members, self._places = np.zeros(0, MEMBER), np.zeros(0, np.int32)
        self._crowd: Crowd | None = None

    def invalidate(self) -> None:
        self._crowd = None

    def index(self) -> Crowd:
        if self._crowd is None:
            self._crowd = self._build(bodies_of(self._agents))
        return self._crowd

    def pairs_within(self, gap: float) -> tuple[Array, Array]:
        """The rows of every two bodies of a layer whose rims are within `gap`, both ways round."""
        pairs = np.zeros((2, 8 * len(self._agents)), np.int64)
        while (count := _list_pairs(self.index(), gap, pairs)) > pairs.shape[1]:
            pairs = np.zeros((2, count), np.int64)
        return pairs[0, :count], pairs[1, :count]

    def _build(self, bodies: Bodies) -> Crowd:
        low, high, largest, count = _survey(bodies)
        box = padded((low.real, low.imag, high.real, high.imag), 1.0)
        self._members = grown(self._members, count)
        members, self._places = self._members[:count], grown(self._places, len(bodies.at))
        cells = 1 + count / _BODIES_PER_CELL
        while True:
            frame = frame_over(box, cell_for(box, cells))
            size = frame.columns * frame.rows + 1
            self._starts = grown(self._starts, size)
            fullest = _sort(bodies, frame, self._starts[:size], members, self._places)
            cells *= 16
            if fullest <= _CROWDED_CELL or frame.cell <= 8 * largest or cells > _MAX_CELLS:
                return Crowd(frame, self._starts[:size], members, self._places, largest)


@entry
def _survey(bodies: Bodies) -> tuple[complex, complex, float, int]:
    left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
    largest, count = 0.0, 0
    for row in range(len(bodies.at)):
        if bodies.entities[row]:
            at = bodies.at[row]
            left, right = min(left, at.real), max(right, at.real)
            bottom, top = min(bottom, at.imag), max(top, at.imag)
            largest = max(largest, bodies.build[row].radius)
            count += 1
    if count == 0:
        return 0j, 0j, 0.0, 0
    return complex(left, bottom), complex(right, top), largest, count


@entry
def _sort(
    bodies: Bodies,
    frame: Frame,
    starts: SmallInts,
    members: Annotated[Array, MEMBER],
    places: SmallInts,
) -> int:
    """A counting sort by cell. Returns the most bodies in any one."""
    for cell in range(len(starts)):
        starts[cell] = 0
    for row in range(len(bodies.at)):
        if bodies.entities[row]:
            starts[cell_of(frame, bodies.at[row])] += 1
    fullest = total = 0
    for cell in range(len(starts)):
        fullest = max(fullest, int(starts[cell]))
        total += starts[cell]
        starts[cell] = total
    for row in range(len(bodies.at) - 1, -1, -1):
        if bodies.entities[row]:
            cell = cell_of(frame, bodies.at[row])
            starts[cell] -= 1
            member, places[row] = members[starts[cell]], starts[cell]
            member.at, member.radius, member.row = bodies.at[row], bodies.build[row].radius, row
            member.layer = bodies.build[row].layer
    return fullest


@entry
def _list_pairs(crowd: Crowd, gap: float, pairs: Annotated[Array, np.int64, 2]) -> int:
    count = 0
    for me in crowd.members:
        reach = me.radius + crowd.largest + gap
        for row in range(*rows_around(crowd, me.at, reach)):
            for index in range(*members_around(crowd, row, me.at, reach)):
                other = crowd.members[index]
                if (
                    other.row != me.row
                    and other.layer == me.layer
                    and length(other.at - me.at) <= me.radius + other.radius + gap
                ):
                    if count < pairs.shape[1]:
                        pairs[0, count], pairs[1, count] = me.row, other.row
                    count += 1
    return count


@inline
def rows_around(crowd: Crowd, point: complex, reach: float) -> tuple[int, int]:
    """`range` arguments for the rows of cells within `reach` of `point`."""
    return row_of(crowd.frame, point.imag - reach), row_of(crowd.frame, point.imag + reach) + 1


@inline
def members_around(crowd: Crowd, row: int, point: complex, reach: float) -> tuple[int, int]:
    """`range` arguments for the members in `row` that may be within `reach` of `point`."""
    base = row * crowd.frame.columns
    first = base + column_of(crowd.frame, point.real - reach)
    last = base + column_of(crowd.frame, point.real + reach)
    return crowd.starts[first], crowd.starts[last + 1]
