"""Builds the grid graph, and keeps it true to a changing world."""

import copy
import math
from typing import Self

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import NOBODY, Array
from footfall.systems.jit.compiled import entry
from footfall.systems.jit.references import by_reference
from footfall.systems.navigation.graphs import landmarks
from footfall.systems.navigation.graphs.grid_moves import DIRECTIONS, fill_jumps, nearest_cell
from footfall.systems.navigation.graphs.linking import merge_labels
from footfall.systems.navigation.graphs.model import LANDMARKS, Grid, Ground, LiveGraph, bare_ground
from footfall.systems.navigation.graphs.raster import add_windings, block_cells, label_areas
from footfall.systems.spatial.frames import Box, Frame, cell_for, column_of, padded, row_of
from footfall.systems.spatial.space import Change, Space
from footfall.systems.spatial.vectors import POINT_RADIUS

MAX_CELLS = 40_000_000  # about 2 GB with its tables and a search that visits everything
WIDEST_ON_TILES = 0.5  # m: the largest radius that cells of one tile can serve

# A gap of 1.5 bodies leaves the centre a band 0.91 radii wide, once corners have their extra
# margin. A band at any angle holds a chain of cells if it is √2 cells wide.
_CELL_PER_RADIUS = 0.6
_FINE_CELLS = 2_000_000  # a tile map that would need more gets one cell for each tile
_CELLS_AT_RADIUS_0 = 512 * 512
_JUMPS_PER_WORK_UNIT = 32  # table entries that take about as long as one expansion
_NO_LANDMARKS = np.zeros((0, LANDMARKS))
_NO_JUMPS = np.zeros((0, DIRECTIONS), np.int16)


def grid_frame(space: Space, radius: float, cell: float | None) -> Frame:
    """The cells for a level, with a blocked border. Raises if there would be too many."""
    left, bottom, right, top = space.layout.bounds
    cell = cell or default_cell(space, radius)
    columns, rows = (
        math.ceil(min(side / cell, 1e15) - 1e-9) for side in (right - left, top - bottom)
    )
    if columns * rows > MAX_CELLS:
        raise FootfallError(
            f"a grid of {columns:,} × {rows:,} cells of {cell:g} m is too large for memory "
            f"(the limit is {MAX_CELLS:,} cells); use a larger cell, or graph 'auto'"
        )
    return Frame(complex(left - cell, bottom - cell), cell, 1 / cell, columns + 2, rows + 2)


def default_cell(space: Space, radius: float) -> float:
    bounds, is_tiled = space.layout.bounds, space.is_tiled
    if radius <= POINT_RADIUS:
        return 1.0 if is_tiled else cell_for(bounds, _CELLS_AT_RADIUS_0)
    fine = _CELL_PER_RADIUS * radius
    goes_by_tile = is_tiled and radius <= WIDEST_ON_TILES and fine < cell_for(bounds, _FINE_CELLS)
    return 1.0 if goes_by_tile else fine


class LiveGrid(LiveGraph):
    """A change redraws only the cells near it.

    Ground is labelled with every door shut, and each cell that a door can block gets a label of
    its own, so a door only has to merge labels. Walls are drawn on a copy, which a search in
    flight never sees.
    """

    graph: Grid
    _survey: landmarks.Survey | None
    _jumps: Array
    _jumps_filled: int

    def __init__(self, space: Space, radius: float, link_ends: Array, cell: float | None) -> None:
        super().__init__(space, radius, link_ends)
        self._frame = frame = grid_frame(space, radius, cell)
        self._cost = np.zeros(0, np.float64)
        if len(space.terrain_borders):
            self._cost = 1 + _windings(frame, space.terrain_borders).reshape(-1)
        self.rebuild()
        self.catch_up(1 << 40)

    def rebuild(self) -> None:
        self._when_open = np.zeros(self._frame.rows * self._frame.columns, np.bool_)
        self._redraw([self._space.layout.bounds])

    def follow(self, changes: list[Change]) -> None:
        if all(change.is_door for change in changes):
            self._switch([change.box for change in changes])
        else:
            self._redraw([change.box for change in changes if not change.is_door])

    def fork(self) -> Self:
        twin, graph = copy.copy(self), self.graph
        twin._when_open, twin._survey = self._when_open.copy(), None
        twin._jumps, twin._jumps_filled = _NO_JUMPS, 0
        twin.graph = graph._replace(
            free=graph.free.copy(), area=graph.area.copy(), link_nodes=graph.link_nodes.copy()
        )
        return twin

    def catch_up(self, budget: int) -> int:
        if len(self._link_ends):
            return 0  # links undercut both
        spent = self._fill_jumps(budget)
        return spent + self._survey_landmarks(budget - spent)

    def _survey_landmarks(self, budget: int) -> int:
        graph = self.graph
        if len(graph.landmarks) or graph.size > landmarks.MAX_CELLS or budget <= 0:
            return 0
        # With every door open, the table is a true lower bound however they stand.
        self._survey = self._survey or landmarks.Survey(graph._replace(free=self._when_open))
        spent = self._survey.advance(budget)
        if self._survey.is_complete:
            self.graph, self._survey = graph._replace(landmarks=self._survey.table), None
        return spent

    def _fill_jumps(self, budget: int) -> int:
        graph, first = self.graph, self._jumps_filled
        last = min(first + budget * _JUMPS_PER_WORK_UNIT, self._jumps.size)
        if last <= first:
            return 0
        fill_jumps(graph.free, self._frame.columns, self._jumps, first, last)
        self._jumps_filled = last
        if last == self._jumps.size:
            self.graph = graph._replace(jumps=self._jumps)
        return math.ceil((last - first) / _JUMPS_PER_WORK_UNIT)

    def _redraw(self, boxes: list[Box]) -> None:
        segments, columns = self._space.segments, self._frame.columns
        doors = [door.shape.bounds for door in self._space.layout.doors.values()]
        self._draw(self._when_open, boxes, segments.compress(segments["owner"] == NOBODY))
        free = self._when_open.copy()
        self._draw(free, doors, segments)
        size, patch = len(free), np.empty(len(free), np.int32)
        patches = label_areas(free, columns, patch, np.empty(2 * size, np.int32))
        gated = np.flatnonzero(free != self._when_open)
        patch[gated] = patches + np.arange(len(gated))
        self._gates = (
            np.tile(gated, 4),
            np.concatenate([gated + step for step in (1, -1, columns, -columns)]),
        )
        area = np.zeros(patches + len(gated), np.int32)
        links = np.full((len(self._link_ends) // 2, 2), NOBODY, np.int32)
        self.graph = Grid(
            size, self._frame, free, self._cost, patch, area, _NO_JUMPS, _NO_LANDMARKS, links
        )
        self._survey = None
        self._switch(doors)

    def _switch(self, boxes: list[Box]) -> None:
        """Bring the cells near some doors, and all that hangs on them, into line with the doors."""
        graph = self.graph = self.graph._replace(jumps=_NO_JUMPS)
        self._draw(graph.free, boxes, self._space.solid_segments())
        passable = graph.free[self._gates[0]] & graph.free[self._gates[1]]
        graph.area[:] = np.arange(len(graph.area))
        merge_labels(graph.area, *(graph.patch[cells[passable]] for cells in self._gates))
        if len(self._link_ends):
            ends = self._space.footing(self._link_ends, self._radius)
            _attach(graph, bare_ground(self._space), ends, self._radius)
        # Jumps skip cells, so they suit only ground where one cell is as good as another.
        is_uniform = not len(self._cost) and not len(self._link_ends)
        self._jumps = np.zeros((graph.size, DIRECTIONS), np.int16) if is_uniform else _NO_JUMPS
        self._jumps_filled = 0

    def _draw(self, free: Array, boxes: list[Box], segments: Array) -> None:
        frame = self._frame
        for box in (padded(box, self._radius + frame.cell) for box in boxes):
            left, bottom = max(column_of(frame, box[0]), 1), max(row_of(frame, box[1]), 1)
            right = min(column_of(frame, box[2]) + 1, frame.columns - 1)
            top = min(row_of(frame, box[3]) + 1, frame.rows - 1)
            if left < right and bottom < top:
                origin = frame.origin + complex(left, bottom) * frame.cell
                window = frame._replace(origin=origin, columns=right - left, rows=top - bottom)
                drawn = _windings(window, segments) > 0.5
                block_cells(window, segments, self._radius, drawn)
                free.reshape(frame.rows, -1)[bottom:top, left:right] = drawn


def _windings(frame: Frame, segments: Array) -> Array:
    steps = np.zeros((frame.rows, frame.columns))
    add_windings(frame, segments, steps)
    return np.cumsum(steps, axis=1, out=steps)


@entry
def _attach(grid: Grid, ground: Ground, ends: Array, radius: float) -> None:
    cells, solid = by_reference(grid), by_reference(ground)
    for index in range(len(ends)):
        cells.link_nodes[index // 2, index % 2] = NOBODY
        if math.isfinite(ends[index].real):
            cells.link_nodes[index // 2, index % 2] = nearest_cell(
                cells, solid, ends[index], radius
            )
