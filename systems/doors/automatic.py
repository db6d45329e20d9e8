"""Automatic doors: each opens while someone who may pass is near, and shuts a little after.

Bodies go through them however they stand, so this decides only what is seen and heard. It runs
after movement, and looks as far as a body could get in the next tick.
"""

from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import Bodies, bodies_of
from footfall.components.doors import DoorTimes
from footfall.components.records import POINT, Array, Ints, Record, SmallInts, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial import cell_grid
from footfall.systems.spatial.cell_grid import CellGrid, column_of, row_of
from footfall.systems.spatial.door_set import DoorSet
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.thresholds import Thresholds, depth_past
from footfall.systems.spatial.vectors import (
    capped,
    cross,
    length,
    offset_from_box,
    offset_from_segment,
    square,
)

_OPENS_WITHIN = 0.5  # m from a body's rim
_STAYS_OPEN_WITHIN = 0.6  # m; more, so that one who stands at the limit does not make it flap
_WARNING, _FURTHEST_AHEAD = 0.5, 1.0  # s and m for which a body is also taken to be further on
_DELAY = 0.5  # s from the last who was near until it shuts
_CELLS_A_DOOR = 2

# An automatic door, in each cell that its box meets.
_FILED = record(low=POINT, high=POINT, slot=np.int32)


class DoorGrid(NamedTuple):
    """The automatic doors of one `DoorSet`, sorted into cells."""

    frame: CellGrid
    starts: SmallInts  # where each cell's doors begin
    filed: Annotated[Array, _FILED]
    edges: Annotated[Array, SEGMENT]  # of all doors, in order of slot
    first_edges: Ints  # by slot
    one_way: Thresholds


class DoorOpener:
    def __init__(self, world: PluginHost, times: DoorTimes) -> None:
        self._world, self._space, self._times = world, world.space, times
        self._door_set: DoorSet | None = None  # that the rest is for
        self._grid: DoorGrid
        self._swung = np.zeros(0, np.int64)

    def decide(self, dt: float) -> None:
        space, clock, shuts_in = self._space, self._world.clock, self._times.shuts_in
        if (doors := space.geometry.door_set) is not self._door_set:
            self._grid, self._swung = _grid_of(doors), np.zeros(len(doors.members), np.int64)
            self._door_set = doors
        bodies, barred = bodies_of(self._world.agents), space.collision_world.walls.weights
        tick, swung = clock.tick + 1, self._swung
        until = tick + clock.ticks_in(_DELAY)
        count = _open_for_bodies(self._grid, bodies, barred, dt, until, shuts_in, swung)
        for slot in swung[: _shut_those_due(shuts_in, tick, swung, count)].tolist():
            space.set_door(doors.names[slot] or "", bool(shuts_in[slot]))


def _grid_of(doors: DoorSet) -> DoorGrid:
    slots = np.flatnonzero(doors.summary["is_automatic"])
    boxes = doors.summary["box"][slots]
    least, most = np.reshape(doors.bounds, (2, 2))
    within = np.clip(boxes, [*least, *least], [*most, *most])
    extent = cell_grid.padded((*within[:, :2].min(axis=0), *within[:, 2:].max(axis=0)), 1.0)
    frame = cell_grid.frame_over(extent, cell_grid.cell_for(extent, _CELLS_A_DOOR * len(slots)))
    own = np.zeros(len(slots), _FILED)
    own["low"], own["high"], own["slot"] = *boxes.view(POINT).T, slots
    starts, filed = (
        np.zeros(frame.columns * frame.rows + 1, np.int32),
        np.zeros(4 * len(own), _FILED),
    )
    while (count := _file_doors(frame, own, starts, filed)) > len(filed):
        filed = np.zeros(count, _FILED)
    first_edges = doors.edges["owner"].searchsorted(np.arange(len(doors.members) + 1))
    return DoorGrid(frame, starts, filed, doors.edges, first_edges.astype(np.int64), doors.one_way)


@entry
def _file_doors(
    frame: CellGrid,
    doors: Annotated[Array, _FILED],
    starts: SmallInts,
    filed: Annotated[Array, _FILED],
) -> int:
    """A counting sort into cells, if `filed` has room. Returns how much that needs."""
    for cell in range(len(starts)):
        starts[cell] = 0
    for door in doors:
        for row in range(row_of(frame, door.low.imag), row_of(frame, door.high.imag) + 1):
            for cell in range(*_cells_across(frame, row, door.low, door.high)):
                starts[cell] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    total = int(starts[len(starts) - 1])
    for index in range(len(doors) if total <= len(filed) else 0):
        door = doors[index]
        for row in range(row_of(frame, door.low.imag), row_of(frame, door.high.imag) + 1):
            for cell in range(*_cells_across(frame, row, door.low, door.high)):
                starts[cell] -= 1
                filed[starts[cell]] = door
    return total


@inline
def _cells_across(frame: CellGrid, row: int, low: complex, high: complex) -> tuple[int, int]:
    """`range` arguments for a box's cells in one row."""
    base = row * frame.columns
    return base + column_of(frame, low.real), base + column_of(frame, high.real) + 1


@entry
def _open_for_bodies(
    grid: DoorGrid,
    bodies: Bodies,
    barred: Annotated[Array, np.float64, 2],
    dt: float,
    until: int,
    shuts_in: Ints,
    opened: Ints,
) -> int:
    """Hold doors open `until` a tick for those near. Lists any that were shut; returns how many.

    `barred` is by rule and slot.
    """
    count, frame = 0, grid.frame
    for row in range(len(bodies.at)):
        if not bodies.entities[row]:
            continue
        at, ahead = bodies.at[row], capped(bodies.velocity[row] * _WARNING, _FURTHEST_AHEAD)
        radius, stride = bodies.body[row].radius, _top_pace(bodies, row) * dt
        reach = radius + stride + _STAYS_OPEN_WITHIN + length(ahead) / 2
        middle = at + ahead / 2
        low, high = middle - complex(reach, reach), middle + complex(reach, reach)
        for strip in range(row_of(frame, low.imag), row_of(frame, high.imag) + 1):
            first, last = _cells_across(frame, strip, low, high)
            for door in grid.filed[grid.starts[first] : grid.starts[last]]:
                if square(offset_from_box(door.low - middle, door.high - middle)) > reach * reach:
                    continue
                slot = door.slot
                if shuts_in[slot] == until or barred[bodies.motion[row].rule, slot] != 0.0:
                    continue
                gap = _STAYS_OPEN_WITHIN if shuts_in[slot] else _OPENS_WITHIN
                if _is_past(grid.one_way, slot, at - bodies.velocity[row] * dt):
                    is_near = _is_within(grid, slot, at, radius)
                else:
                    near = radius + stride + gap
                    is_near = _is_within(grid, slot, at, near) or _is_within(
                        grid, slot, at + ahead, near
                    )
                if is_near and not shuts_in[slot]:
                    opened[count], count = slot, count + 1
                if is_near:
                    shuts_in[slot] = until
    return count


@inline
def _top_pace(bodies: Bodies, row: int) -> float:
    """The most that a body's speed was in the last tick, or is likely to be in the next."""
    motion = bodies.motion[row]
    own = bodies.body[row].speed * motion.terrain_speed if bodies.intent[row] != 0j else 0.0
    return float(max(length(bodies.velocity[row]), own + length(motion.push)))


@kernel
def _is_past(one_way: Array, slot: int, point: complex) -> bool:
    """Whether a door is one way, and a point is on the side from which it cannot be crossed."""
    is_past, nearest = False, np.inf
    for threshold in one_way:
        if threshold.door == slot:
            gap = square(offset_from_segment(point, threshold.a, threshold.b))
            if gap < nearest:
                is_past, nearest = depth_past(threshold, point) > 0.0, gap
    return is_past


@kernel
def _is_within(grid: DoorGrid, slot: int, point: complex, reach: float) -> bool:
    """Whether a point is in a door, or within `reach` of it."""
    is_inside = False
    for edge in grid.edges[grid.first_edges[slot] : grid.first_edges[slot + 1]]:
        if square(offset_from_segment(point, edge.a, edge.b)) <= reach * reach:
            return True
        is_inside ^= _is_to_the_right(edge, point)
    return is_inside


@inline
def _is_to_the_right(edge: Record, point: complex) -> bool:
    """Whether a ray from the point along +x crosses the edge."""
    rises = edge.b.imag > point.imag
    is_level = (edge.a.imag > point.imag) != rises
    return bool(is_level and (cross(edge.b - edge.a, point - edge.a) > 0.0) == rises)


@entry
def _shut_those_due(shuts_in: Ints, tick: int, swung: Ints, count: int) -> int:
    """List them after the first `count` of `swung`, and return how many that makes."""
    for slot in range(len(shuts_in)):
        if 0 < shuts_in[slot] <= tick:
            shuts_in[slot], swung[count], count = 0, slot, count + 1
    return count
