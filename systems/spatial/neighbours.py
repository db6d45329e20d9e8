"""A spatial hash of bodies, made afresh whenever they have moved."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import Bodies, bodies_of
from footfall.components.records import POINT, Array, SmallInts, grown, new_named_tuple, record
from footfall.components.store import Store
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.spatial import cell_grid
from footfall.systems.spatial.cell_grid import Box, CellGrid, cell_of, column_of, row_of
from footfall.systems.spatial.vectors import greater, length, lesser

MEMBER = record(at=POINT, radius=np.float64, row=np.int32, layer=np.int32)

_SPARE_CELLS = 1024  # beyond one for each body; more take longer to clear than they save
_CROWDED_CELL = 24  # bodies in one cell, above which a finer hash pays for its extra cells
_MARGIN = 1e-6  # cells
_MAX_CELLS = 1 << 20


class Crowd(NamedTuple):
    """Every body, sorted into cells."""

    frame: CellGrid
    starts: SmallInts  # where each cell's members begin
    members: Annotated[Array, MEMBER]  # sorted by cell, so neighbours are near in memory too
    places: SmallInts  # by row: its index among the members; 0 in a free row
    entities: SmallInts  # of the members
    largest: float  # radius


_ONE_CELL, _NONE = CellGrid(0j, 1.0, 1.0, 1, 1), np.zeros(0, np.int32)
NO_CROWD = Crowd(_ONE_CELL, _NONE, np.zeros(0, MEMBER), _NONE, _NONE, 0.0)


class NeighbourIndex:
    """Keeps a `Crowd` of the store's bodies, reusing its memory whenever they have moved."""

    def __init__(self, store: Store) -> None:
        self._agents, self._crowd, self._is_current = store.agents, NO_CROWD, False

    def invalidate(self) -> None:
        self._is_current = False

    def index(self) -> Crowd:
        """The bodies as they stand now."""
        crowd, agents = self._crowd, self._agents
        while not self._is_current:
            count, rows = len(agents.row_of), agents.size
            if len(crowd.members) != count or len(crowd.places) != rows:
                fresh = np.empty(count, MEMBER), np.empty(rows, np.int32), np.empty(count, np.int32)
                crowd = Crowd(crowd.frame, crowd.starts, *fresh, 0.0)
            origin, cell, columns, strips, largest = _sort_into_cells(bodies_of(agents), crowd)
            if columns * strips < len(crowd.starts):
                frame = new_named_tuple(CellGrid, (origin, cell, 1.0 / cell, columns, strips))
                self._crowd = new_named_tuple(Crowd, (frame, *crowd[1:-1], largest))
                self._is_current = True
            else:
                crowd = crowd._replace(starts=grown(crowd.starts, columns * strips + 1))
        return self._crowd

    def pairs_within(self, gap: float) -> tuple[Array, Array]:
        """The rows of every two bodies of a layer whose rims are within `gap`, both ways round."""
        pairs = np.zeros((2, 8 * len(self._agents)), np.int64)
        while (count := _list_pairs(self.index(), gap, pairs)) > pairs.shape[1]:
            pairs = np.zeros((2, count), np.int64)
        return pairs[0, :count], pairs[1, :count]


@entry
def _sort_into_cells(bodies: Bodies, crowd: Crowd) -> tuple[complex, float, int, int, float]:
    """Fill the crowd's arrays, if `starts` is long enough. Returns its frame and largest radius."""
    starts, count = crowd.starts, len(crowd.members)
    box, largest = _extent(bodies) if count else ((0.0, 0.0, 0.0, 0.0), 0.0)
    box, cells = cell_grid.padded(box, 1.0), 1.0 + count + min(count, _SPARE_CELLS)
    while True:
        frame = cell_grid.frame_over(box, cell_grid.cell_for(box, cells))
        size, cells = frame.columns * frame.rows + 1, 16.0 * cells
        if size > len(starts):
            break
        fullest = _count_cells(bodies, frame, starts[:size], crowd.places)
        if fullest <= _CROWDED_CELL or frame.cell <= 8 * largest or cells > _MAX_CELLS:
            _fill(bodies, starts, crowd.members, crowd.places, crowd.entities)
            break
    return frame.origin, frame.cell, frame.columns, frame.rows, largest


@inline
def _extent(bodies: Bodies) -> tuple[Box, float]:
    """The box round everyone's centre, and the largest radius."""
    left, bottom, right, top, largest = math.inf, math.inf, -math.inf, -math.inf, 0.0
    for row in range(len(bodies.at)):
        if bodies.entities[row]:
            at = bodies.at[row]
            left, right = lesser(left, at.real), greater(right, at.real)
            bottom, top = lesser(bottom, at.imag), greater(top, at.imag)
            largest = greater(largest, bodies.body[row].radius)
    return (left, bottom, right, top), largest


@inline
def _count_cells(bodies: Bodies, frame: CellGrid, ends: Array, cells: Array) -> int:
    """The first half of a counting sort. Returns the most bodies in any one cell."""
    for cell in range(len(ends)):
        ends[cell] = 0
    for row in range(len(bodies.at)):
        cells[row] = cell = cell_of(frame, bodies.at[row])
        ends[cell] += bodies.entities[row] != 0
    fullest = total = 0
    for cell in range(len(ends)):
        fullest = max(fullest, int(ends[cell]))
        total += ends[cell]
        ends[cell] = total
    return fullest


@inline
def _fill(bodies: Bodies, ends: Array, members: Array, places: Array, entities: Array) -> None:
    """The second half of the counting sort. `places` comes in holding each row's cell."""
    for row in range(len(bodies.at) - 1, -1, -1):
        cell, places[row] = places[row], 0
        if bodies.entities[row]:
            ends[cell] = places[row] = place = ends[cell] - 1
            member, build, entities[place] = members[place], bodies.body[row], bodies.entities[row]
            member.at, member.radius, member.row = bodies.at[row], build.radius, row
            member.layer = build.layer


@entry
def _list_pairs(crowd: Crowd, gap: float, pairs: Annotated[Array, np.int64, 2]) -> int:
    """Fill `pairs` as far as it has room, and return how many there are in all."""
    count = 0
    for me in crowd.members:
        reach = me.radius + crowd.largest + gap
        for row in range(*rows_around(crowd, me.at, reach)):
            for index in range(*members_around(crowd, row, me.at, reach)):
                other = crowd.members[index]
                may_meet = other.row != me.row and other.layer == me.layer
                if may_meet and length(other.at - me.at) <= me.radius + other.radius + gap:
                    if count < pairs.shape[1]:
                        pairs[0, count], pairs[1, count] = me.row, other.row
                    count += 1
    return count


@inline
def rows_around(crowd: Crowd, point: complex, reach: float) -> tuple[int, int]:
    """`range` arguments for the rows of cells within `reach` of `point`."""
    return row_of(crowd.frame, point.imag - reach), row_of(crowd.frame, point.imag + reach) + 1


@inline
def half_chord(crowd: Crowd, row: int, point: complex, reach: float) -> float:
    """How far to either side a circle reaches within one row of cells, or a hair more."""
    frame = crowd.frame
    below = frame.origin.imag + row * frame.cell - point.imag
    gap = greater(greater(below, -below - frame.cell) - _MARGIN * frame.cell, 0.0)
    return math.sqrt(greater(reach * reach - gap * gap, 0.0)) + _MARGIN * frame.cell


@inline
def members_around(crowd: Crowd, row: int, point: complex, reach: float) -> tuple[int, int]:
    """`range` arguments for the members in `row` that may be within `reach` of `point`."""
    base = row * crowd.frame.columns
    first = base + column_of(crowd.frame, point.real - reach)
    last = base + column_of(crowd.frame, point.real + reach)
    return crowd.starts[first], crowd.starts[last + 1]
