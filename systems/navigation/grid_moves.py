"""The steps that a search can take on a grid: to the next cell, or by jumps.

Jump points (Harabor and Grastien, 2011) skip the many equal routes over uniform ground. The
table of distances to them follows JPS+ (Rabin and Silva, Game AI Pro 2).
"""

import math

from footfall.components.records import NOBODY, Array
from footfall.systems.compiled import entry, inline, kernel
from footfall.systems.navigation.model import Grid, Ground
from footfall.systems.spatial.frames import centre_of, column_of, row_of
from footfall.systems.spatial.obstacles import tolls_along
from footfall.systems.spatial.vectors import square
from footfall.systems.spatial.walls import sweep_is_clear

DIRECTIONS = 8  # counter-clockwise from east; the odd ones are diagonal
_EAST = (1, 1, 0, -1, -1, -1, 0, 1)
_NORTH = (0, 1, 1, 1, 0, -1, -1, -1)
_DIRECTION = (5, 6, 7, 4, NOBODY, 0, 3, 2, 1)  # by 3 * (north + 1) + (east + 1)
_ROOT_2 = math.sqrt(2.0)
_LONGEST_JUMP = 32767  # cells; what the table's 16 bits hold
_DOORSTEP_CELLS = 3  # how far a point looks for a cell that it can step to


@inline
def cell_centre(grid: Grid, cell: int) -> complex:
    row = cell // grid.frame.columns
    return centre_of(grid.frame, cell - row * grid.frame.columns, row)


@kernel
def nearest_cell(grid: Grid, ground: Ground, point: complex, radius: float) -> int:
    """The nearest free cell that a disc at `point` can step to, or NOBODY.

    One that it cannot reach without running into an obstacle is a last resort.
    """
    frame = grid.frame
    column, row = column_of(frame, point.real), row_of(frame, point.imag)
    best, best_distance = NOBODY, math.inf
    last_resort = (4.0 * _DOORSTEP_CELLS * frame.cell) ** 2
    for ring in range(_DOORSTEP_CELLS + 1):
        for y in range(max(row - ring, 0), min(row + ring + 1, frame.rows)):
            for x in range(max(column - ring, 0), min(column + ring + 1, frame.columns)):
                centre, cell = centre_of(frame, x, y), y * frame.columns + x
                if grid.free[cell] and sweep_is_clear(ground.walls, point, centre, radius):
                    is_clear = tolls_along(ground.obstacles, point, centre, radius)[1] == NOBODY
                    distance = square(centre - point) + (0.0 if is_clear else last_resort)
                    if distance < best_distance:
                        best, best_distance = cell, distance
        if best_distance < last_resort:
            break
    return best


@inline
def _can_step(free: Array, cell: int, east: int, north: int) -> bool:
    """`north` is in cells of the array. A diagonal step needs both side cells free."""
    return bool(free[cell + east + north] and free[cell + east] and free[cell + north])


@inline
def single_steps(grid: Grid, cell: int, steps: Array) -> int:
    count = 0
    for direction in range(DIRECTIONS):
        east, north = _EAST[direction], _NORTH[direction] * grid.frame.columns
        if _can_step(grid.free, cell, east, north):
            cost = grid.frame.cell * (_ROOT_2 if direction & 1 else 1.0)
            if len(grid.cost):
                cost *= (grid.cost[cell] + grid.cost[cell + east + north]) / 2
            steps[count].to, steps[count].cost = cell + east + north, cost
            count += 1
    return count


@inline
def _sign(value: int) -> int:
    return (value > 0) - (value < 0)


@inline
def _cells_between(grid: Grid, cell: int, other: int) -> tuple[int, int]:
    north = other // grid.frame.columns - cell // grid.frame.columns
    return other - cell - north * grid.frame.columns, north


@kernel
def jump_steps(grid: Grid, cell: int, parent: int, goals: Array, steps: Array) -> int:
    """Jumps onward from `cell`: every way from the first cell, and otherwise only ahead."""
    first, last = 0, DIRECTIONS
    if parent < grid.size:
        east, north = _cells_between(grid, parent, cell)
        heading = _DIRECTION[3 * _sign(north) + _sign(east) + 4]
        turn = 1 if heading & 1 else 2
        first, last = heading - turn, heading + turn + 1
    count = 0
    for way in range(first, last):
        direction = way & (DIRECTIONS - 1)
        reach = grid.jumps[cell, direction]
        distance = _stop_for_goals(grid, cell, direction, goals, abs(reach))
        if distance == 0 and reach > 0:
            distance = reach
        if distance > 0:
            stride = _EAST[direction] + _NORTH[direction] * grid.frame.columns
            steps[count].to = cell + distance * stride
            steps[count].cost = distance * grid.frame.cell * (_ROOT_2 if direction & 1 else 1.0)
            count += 1
    return count


@inline
def _stop_for_goals(grid: Grid, cell: int, direction: int, goals: Array, reach: int) -> int:
    """How many steps, up to `reach`, bring a goal level or in line. 0 if none do."""
    stop = 0
    for index in range(len(goals)):
        east, north = _cells_between(grid, cell, goals[index].node)
        if _sign(east) == _EAST[direction] and _sign(north) == _NORTH[direction]:
            distance = min(abs(east), abs(north)) if direction & 1 else abs(east + north)
            if distance <= reach:
                stop = reach = distance
    return stop


@entry
def fill_jumps(free: Array, columns: int, jumps: Array, first: int, last: int) -> None:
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
    ahead = cell + _EAST[direction] + _NORTH[direction] * columns
    if direction & 1:
        turns = jumps[ahead, direction - 1] > 0 or jumps[ahead, (direction + 1) & 7] > 0
    else:
        side = columns if _EAST[direction] else 1
        turns = (free[ahead + side] and not free[cell + side]) or (
            free[ahead - side] and not free[cell - side]
        )
    onward = int(jumps[ahead, direction])
    if turns or abs(onward) == _LONGEST_JUMP:
        return 1
    return onward + 1 if onward > 0 else onward - 1
