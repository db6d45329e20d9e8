"""What a search uses on a grid: steps to the next cell, jump points, and landmarks.

Jump points (Harabor and Grastien, 2011) skip the many equal routes over uniform ground. The
table of distances to them follows JPS+ (Rabin and Silva, Game AI Pro 2).

Landmarks (Goldberg and Harrelson, 2005) sharpen the heuristic. The cost from each of a few cells
to every other is known, and two cells are at least as far apart as those costs differ.
"""

import math
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components.records import NOBODY, Array, Flags, Floats, SmallInts, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs import model
from footfall.systems.navigation.graphs.model import DIRECTIONS, Edges, GridGraph, Ground
from footfall.systems.navigation.graphs.sliced_task import Steps, allocated, spans
from footfall.systems.spatial.cell_grid import centre_of, column_of, row_of
from footfall.systems.spatial.obstacles import penalties_along
from footfall.systems.spatial.thresholds import are_parted
from footfall.systems.spatial.vectors import square
from footfall.systems.spatial.walls import sweep_is_clear

# Arrays compile to a table look-up; tuples would compile to branches.
_EAST = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_NORTH = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_LENGTH = np.sqrt(_EAST**2 + _NORTH**2)
_DIRECTION = np.array([5, 6, 7, 4, 0, 0, 3, 2, 1])  # by 3 * (north + 1) + (east + 1)
_LONGEST_JUMP = 32767  # cells; what the table's 16 bits hold
_ENTRY_CELLS = 3  # how far a point looks for a cell that it can step to

MAX_LANDMARK_CELLS = 1_200_000  # a larger grid would take seconds to prepare

_CELLS_PER_STEP, _CELLS_PER_WORK_UNIT = 8192, 4
_COPIES_PER_STEP, _COPIES_PER_WORK_UNIT = 1 << 14, 16
_ROUNDING = 1e-9  # m; the same steps in another order are no improvement
_QUEUE = record(head=np.int64, size=np.int64, visits=np.int64)
_Queue: TypeAlias = Annotated[Array, _QUEUE]
_Jumps: TypeAlias = Annotated[Array, np.int16, 2]


@inline
def _row_and_column(grid: GridGraph, cell: int) -> tuple[int, int]:
    row = int((cell + 0.5) / grid.frame.columns)  # quicker than integer division
    return row, cell - row * grid.frame.columns


@inline
def cell_centre(grid: GridGraph, cell: int) -> complex:
    row, column = _row_and_column(grid, cell)
    return centre_of(grid.frame, column, row)


@kernel
def nearest_cell(grid: GridGraph, ground: Ground, point: complex, radius: float) -> int:
    """The nearest free cell that a disc at `point` can step to and back from, or NOBODY.

    One that it cannot reach without running into an obstacle is a last resort.
    """
    frame = grid.frame
    column, row = column_of(frame, point.real), row_of(frame, point.imag)
    best, best_distance = NOBODY, math.inf
    last_resort = (4.0 * _ENTRY_CELLS * frame.cell) ** 2
    for ring in range(_ENTRY_CELLS + 1):
        for y in range(max(row - ring, 0), min(row + ring + 1, frame.rows)):
            for x in range(max(column - ring, 0), min(column + ring + 1, frame.columns)):
                centre, cell = centre_of(frame, x, y), y * frame.columns + x
                is_usable = grid.free[cell] and not are_parted(ground.thresholds, point, centre)
                if is_usable and sweep_is_clear(ground.walls, point, centre, radius):
                    is_clear = penalties_along(ground, point, centre, radius)[1] == NOBODY
                    distance = square(centre - point) + (0.0 if is_clear else last_resort)
                    if distance < best_distance:
                        best, best_distance = cell, distance
        if best_distance < last_resort:
            break
    return best


@inline
def _can_step(free: Array, cell: int, east: int, north: int) -> bool:
    """Whether a step and both its side cells are free. `north` is in cells of the array."""
    return bool(free[cell + east + north] and free[cell + east] and free[cell + north])


@inline
def single_steps(grid: GridGraph, cell: int, steps: Array) -> int:
    """Fill `steps` with the moves to a cell's neighbours, and return their number."""
    count = 0
    for direction in range(DIRECTIONS):
        east, north = _EAST[direction], _NORTH[direction] * grid.frame.columns
        if _can_step(grid.free, cell, east, north):
            cost = grid.frame.cell * _LENGTH[direction]
            if len(grid.cost):
                cost *= (grid.cost[cell] + grid.cost[cell + east + north]) / 2
            steps[count].to, steps[count].cost = cell + east + north, cost
            count += 1
    return count


@inline
def _sign(value: int) -> int:
    return (value > 0) - (value < 0)


@inline
def jump_steps(grid: GridGraph, cell: int, parent: int, goals: Array, steps: Array) -> int:
    """Fill `steps` with the jumps from `cell`, and count them. After the first, only ahead."""
    first, last, count = 0, DIRECTIONS, 0
    row, column = _row_and_column(grid, cell)
    if parent < grid.size:
        from_row, from_column = _row_and_column(grid, parent)
        heading = _DIRECTION[3 * _sign(row - from_row) + _sign(column - from_column) + 4]
        turn = 1 if heading & 1 else 2
        first, last = heading - turn, heading + turn + 1
    for way in range(first, last):
        direction = way & (DIRECTIONS - 1)
        count = _add_jump(grid, cell, direction, grid.jumps[cell, direction], steps, count)
    for index in range(len(goals)):
        # Also stop where a goal comes level or in line, if that is short of the next jump or wall.
        goal_row, goal_column = _row_and_column(grid, goals[index].node)
        east, north = goal_column - column, goal_row - row
        direction = _DIRECTION[3 * _sign(north) + _sign(east) + 4]
        distance = min(abs(east), abs(north)) if direction & 1 else abs(east + north)
        if goals[index].node != NOBODY and distance <= abs(grid.jumps[cell, direction]):
            count = _add_jump(grid, cell, direction, distance, steps, count)
    return count


@inline
def _add_jump(
    grid: GridGraph, cell: int, direction: int, distance: int, steps: Array, count: int
) -> int:
    """Write a jump, and count it if it goes anywhere. Writing either way spares a hard branch."""
    steps[count].to = cell + distance * (_EAST[direction] + _NORTH[direction] * grid.frame.columns)
    steps[count].cost = distance * grid.frame.cell * _LENGTH[direction]
    return count + (distance > 0)


@entry
def fill_jumps(free: Flags, columns: int, jumps: _Jumps, first: int, last: int) -> None:
    """Fill part of the table: the distance to the next jump point, or minus that to a wall.

    Entries are numbered so that each comes after those that it is worked out from, which lets
    the table be filled a slice at a time.
    """
    size = len(free)
    for order in range(first // size, (last - 1) // size + 1):
        direction = (0, 2, 4, 6, 1, 3, 5, 7)[order]
        east, north = _EAST[direction], _NORTH[direction] * columns
        for step in range(max(first - order * size, 0), min(last - order * size, size)):
            cell = size - 1 - step if east + north > 0 else step
            if free[cell] and _can_step(free, cell, east, north):
                jumps[cell, direction] = _jump(free, columns, jumps, cell, direction)


@inline
def _jump(free: Array, columns: int, jumps: Array, cell: int, direction: int) -> int:
    """One entry of the jump table, from that of the next cell in its direction."""
    ahead = cell + _EAST[direction] + _NORTH[direction] * columns
    if direction & 1:
        turns = jumps[ahead, direction - 1] > 0 or jumps[ahead, (direction + 1) & 7] > 0
    else:
        side = columns if _EAST[direction] else 1
        turns = free[ahead + side] and not free[cell + side]
        turns = turns or (free[ahead - side] and not free[cell - side])
    onward = int(jumps[ahead, direction])
    if turns or abs(onward) == _LONGEST_JUMP:
        return 1
    return onward + 1 if onward > 0 else onward - 1


def landmark_costs(grid: GridGraph) -> Steps[Array]:
    """The cost from each landmark to each cell. Each is the cell farthest from those before."""
    if len(grid.link_nodes) or grid.size > MAX_LANDMARK_CELLS:  # links undercut it
        return model.NO_LANDMARKS
    table = (yield from allocated(grid.size * model.LANDMARKS, np.float64)).reshape(grid.size, -1)
    costs, nearest = (yield from allocated(2 * grid.size, np.float64)).reshape(2, -1)
    ring, is_queued = np.zeros(1 << grid.size.bit_length(), np.int32), np.zeros(grid.size, np.bool_)
    queue, steps = np.zeros(1, _QUEUE), np.zeros(DIRECTIONS, model.EDGE)
    start = yield from _cell_in_largest_area(grid)
    for span in spans(grid.size, _COPIES_PER_STEP):
        yield (span.stop - span.start) // _COPIES_PER_WORK_UNIT
        costs[span] = nearest[span] = math.inf
    for landmark in range(
        -1, model.LANDMARKS
    ):  # the first flood only finds a far corner to begin at
        if start == NOBODY:
            break
        costs[start], ring[0], queue["head"], queue["size"] = 0.0, start, 0, 1
        while queue["size"][0]:
            queue["visits"] = 0
            _flood(grid, costs, is_queued, ring, queue, steps)
            yield int(queue["visits"][0]) // _CELLS_PER_WORK_UNIT
        start, farthest = NOBODY, 0.0
        for span in spans(grid.size, _COPIES_PER_STEP):
            yield (span.stop - span.start) // _COPIES_PER_WORK_UNIT
            found = np.where(costs[span] < math.inf, costs[span], 0.0)
            costs[span] = math.inf
            if landmark >= 0:
                table[span, landmark] = found
                found = np.minimum(nearest[span], found, out=nearest[span])
            if found.max() > farthest:
                start, farthest = span.start + int(found.argmax()), found.max()
    return table


def _cell_in_largest_area(grid: GridGraph) -> Steps[int]:
    sizes, samples = np.zeros(len(grid.area), np.int64), np.full(len(grid.area), NOBODY)
    for span in reversed(spans(grid.size, _COPIES_PER_STEP)):
        yield (span.stop - span.start) // _COPIES_PER_WORK_UNIT
        cells = span.start + np.flatnonzero(grid.free[span])
        labels = grid.area[grid.patch[cells]]
        areas, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
        sizes[areas] += counts
        samples[areas] = cells[firsts]
    return int(samples[sizes.argmax()]) if len(sizes) else NOBODY


@entry
def _flood(
    grid: GridGraph, costs: Floats, is_queued: Flags, ring: SmallInts, state: _Queue, steps: Edges
) -> None:
    """Spread costs until none improves, or for one step's visits.

    On a grid a plain queue, with cheap cells put at its front, visits few cells twice and is
    several times quicker than a heap.
    """
    queue, wrap = state[0], len(ring) - 1
    while queue.size > 0 and queue.visits < _CELLS_PER_STEP:
        cell = ring[queue.head]
        is_queued[cell] = False
        queue.head, queue.size = (queue.head + 1) & wrap, queue.size - 1
        queue.visits += 1
        for index in range(single_steps(grid, cell, steps)):
            other, cost = steps[index].to, costs[cell] + steps[index].cost
            if cost >= costs[other] - _ROUNDING:
                continue
            costs[other] = cost
            if not is_queued[other]:
                slot = queue.head + queue.size
                if cost < costs[ring[queue.head]]:
                    slot = queue.head = (queue.head - 1) & wrap
                ring[slot & wrap], is_queued[other] = other, True
                queue.size += 1


@inline
def landmark_bound(table: Array, cell: int, other: int) -> float:
    """A lower bound on the cost between two cells, by the landmarks' table."""
    most = 0.0
    for landmark in range(model.LANDMARKS):
        most = max(most, abs(table[cell, landmark] - table[other, landmark]))
    return most
