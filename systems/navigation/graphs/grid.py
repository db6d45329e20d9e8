"""Builds the grid graph by rasterising the walls, and repairs it when the world changes."""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from footfall.components.records import NOBODY, Array, Points, as_points
from footfall.systems.jit.compiled import entry
from footfall.systems.memory_limits import SEARCH_BYTES_PER_NODE, GraphMemory
from footfall.systems.navigation.graphs import grid_search, model, rasterising
from footfall.systems.navigation.graphs.model import BuiltGraph, GridGraph, Ground, bare_ground
from footfall.systems.navigation.graphs.passages import join_areas
from footfall.systems.navigation.graphs.sliced_task import (
    FINISHED,
    SlicedTask,
    Steps,
    allocated,
    spans,
)
from footfall.systems.navigation.graphs.union_find import merge_labels
from footfall.systems.spatial import cell_grid
from footfall.systems.spatial.cell_grid import Box, CellGrid, row_of
from footfall.systems.spatial.door_set import Doors, flags_of
from footfall.systems.spatial.rehashing import edges_near
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.thresholds import NO_THRESHOLDS
from footfall.systems.spatial.vectors import POINT_RADIUS

MAX_CELLS = 40_000_000  # however much memory there is; one search could take a minute
WIDEST_ON_TILES = 0.5  # m: the largest radius that cells of one tile can serve

# A gap of 1.5 bodies leaves the centre a band 0.91 radii wide, once corners have their extra
# margin. A band at any angle holds a chain of cells if it is √2 cells wide.
_CELL_PER_RADIUS = 0.6
_FINE_CELLS = 2_000_000  # a tile map that would need more gets one cell for each tile
_CELLS_AT_RADIUS_0 = 512 * 512
_JUMPS_PER_STEP, _JUMPS_PER_WORK_UNIT = 1 << 14, 32  # table entries; a unit is one expansion
_CELLS_PER_BAND = 1 << 14
_RASTERISED_PER_WORK_UNIT, _PRICED_PER_WORK_UNIT, _COPIED_PER_WORK_UNIT = 48, 48, 128  # cells
_WORK_PER_BAND, _WORK_PER_EDGE, _EDGES_PER_STEP = 60, 4, 256
_EDGES_PER_WORK_UNIT, _DOOR_CELLS_PER_WORK_UNIT = 8, 4

# Bytes for each cell. A repair makes new arrays while a paused search may hold on to the old.
_CELL_BYTES = 3 * 6
_JUMP_BYTES = 2 * 2 * model.DIRECTIONS
_COST_BYTES = 8
_LANDMARK_BYTES = 2 * 8 * model.LANDMARKS + 25


def grid_frame(space: Space, radius: float, cell: float | None) -> CellGrid:
    """The cells for a level, with a blocked border. Raises if there would be too many."""
    left, bottom, right, top = space.layout.bounds
    cell = cell or default_cell(space, radius)
    sides = right - left, top - bottom
    columns, rows = (math.ceil(min(side / cell, 1e15) - 1e-9) for side in sides)
    if columns * rows > MAX_CELLS:
        need = _need_of(space, columns, rows, cell)
        raise need.refusal(need.graph + need.search, f"the limit is {MAX_CELLS:,} cells")
    return CellGrid(complex(left - cell, bottom - cell), cell, 1 / cell, columns + 2, rows + 2)


def _need_of(space: Space, columns: int, rows: int, cell: float) -> GraphMemory:
    """The memory that a grid of this size needs."""
    size, has_terrain = (columns + 2) * (rows + 2), len(space.geometry.surface.sorts) > 0
    each = _CELL_BYTES + _COST_BYTES * has_terrain
    if not space.geometry.links:
        each += _JUMP_BYTES * (not has_terrain) + _LANDMARK_BYTES * (
            size <= grid_search.MAX_LANDMARK_CELLS
        )
    what = f"a grid of {columns:,} × {rows:,} cells of {cell:g} m"
    advice = "use a larger cell, or graph 'auto'"
    return GraphMemory(size * each, size * SEARCH_BYTES_PER_NODE, what, advice)


def default_cell(space: Space, radius: float) -> float:
    """The size of a cell in metres for a body, when the user names none."""
    bounds, is_tiled = space.layout.bounds, space.is_tiled
    if radius <= POINT_RADIUS:
        return 1.0 if is_tiled else cell_grid.cell_for(bounds, _CELLS_AT_RADIUS_0)
    fine = _CELL_PER_RADIUS * radius
    is_too_fine = fine < cell_grid.cell_for(bounds, _FINE_CELLS)
    return 1.0 if is_tiled and radius <= WIDEST_ON_TILES and is_too_fine else fine


class _Band(NamedTuple):
    """Some rows of cells, whose patches are numbered together."""

    first: int
    patch_count: int
    door_cells: Array  # the free cells that each door blocks
    door_slots: Array  # by each of those
    gates: Array  # [0 or 1, gate]: neighbouring cells of two patches


class BuiltGrid(BuiltGraph):
    """A grid, built a band of rows at a time, so that a change rebuilds only its own bands.

    A patch is connected cells that the same doors block, so a door only has to merge labels. Under
    a one-way door each cell is a patch, since its threshold runs between two of them.
    """

    graph: GridGraph
    _when_open: Array
    _bands: list[_Band]
    _gates: Array  # the bands', and those between them
    _by_tables: dict[tuple[bool, ...], GridGraph]  # by which tables it has

    def __init__(self, space: Space, radius: float, cell: float | None) -> None:
        super().__init__(space, radius)
        self._frame = grid_frame(space, radius, cell)

    def memory_needed(self) -> GraphMemory:
        frame = self._frame
        return _need_of(self._space, frame.columns - 2, frame.rows - 2, frame.cell)

    def with_doors(self, doors: Doors) -> Self:
        other = copy.copy(self)
        other.doors = doors
        other._apply_doors()
        return other

    @property
    def tables(self) -> Sequence[SlicedTask[Array]]:
        return self._jumps, self._landmarks

    def with_tables(self, work_done: Sequence[int]) -> GridGraph:
        are_ready = work_done[0] == FINISHED, work_done[1] == FINISHED
        if (graph := self._by_tables.get(are_ready)) is None:
            graph = self._by_tables[are_ready] = self.graph._replace(
                jumps=self._jumps.result() if are_ready[0] else model.NO_JUMPS,
                landmarks=self._landmarks.result() if are_ready[1] else model.NO_LANDMARKS,
            )
        return graph

    def _build(self, old: Self | None) -> Steps[None]:
        frame, size = self._frame, self._frame.rows * self._frame.columns
        yield self.geometry.geometry.edge_count // _EDGES_PER_WORK_UNIT
        cost = yield from self._price_cells(old)
        self._when_open, patch = np.zeros(size, np.bool_), (yield from allocated(size, np.int32))
        self.graph = GridGraph(size, frame, frame.cell, self._when_open, cost, patch)
        seams = yield from self._fill_bands(old)
        self._gates = np.concatenate([*(band.gates for band in self._bands), *seams], axis=1)
        yield self._gates.shape[1] // _EDGES_PER_WORK_UNIT + size // _COPIED_PER_WORK_UNIT // 8
        self._apply_doors()
        # With every door open, the table is a true lower bound however they stand.
        area, _ = self._areas(self._when_open, NO_THRESHOLDS)
        when_open = self.graph._replace(free=self._when_open, area=area)
        self._landmarks = SlicedTask(partial(grid_search.landmark_costs, when_open))

    def _band_rows(self, changes: list[Box] | None) -> Iterator[tuple[slice, slice, bool]]:
        """Each band's rows and cells, and whether it is near a change. None is for all of them."""
        frame = self._frame
        is_changed = np.full(frame.rows, changes is None)
        for box in changes or ():
            _, bottom, _, top = cell_grid.padded(box, self._radius + frame.cell)
            is_changed[row_of(frame, bottom) : row_of(frame, top) + 1] = True
        for rows in spans(frame.rows, 1 + _CELLS_PER_BAND // frame.columns):
            cells = slice(rows.start * frame.columns, rows.stop * frame.columns)
            yield rows, cells, bool(is_changed[rows].any())

    def _price_cells(self, old: Self | None) -> Steps[Array]:
        """The cost of a metre in each cell; empty on plain ground."""
        edges, changes = self.geometry.terrain_costs.edges, None
        if not len(edges.loose):
            return np.zeros(0)
        yield len(edges.loose) // _EDGES_PER_WORK_UNIT
        if old is not None and len(old.graph.cost):
            changes = edges.differences(old.geometry.terrain_costs.edges)
            if not changes:
                return old.graph.cost
        cost = yield from allocated(self._frame.rows * self._frame.columns, np.float64)
        for rows, cells, is_changed in self._band_rows(changes):
            yield _WORK_PER_BAND + (cells.stop - cells.start) // _COPIED_PER_WORK_UNIT
            if old is not None and not is_changed:
                cost[cells] = old.graph.cost[cells]
                continue
            near = edges.near(self._box_round(rows))
            yield (cells.stop - cells.start) // _PRICED_PER_WORK_UNIT + len(near.loose)
            cost[cells] = (
                rasterising.winding_numbers(self._frame, rows, near.in_order()).ravel() + 1
            )
        return cost

    def _fill_bands(self, old: Self | None) -> Steps[list[Array]]:
        """Build or copy each band. Returns the gates between them."""
        patch, columns = self.graph.patch, self._frame.columns
        self._bands, first, seams = [], 0, []
        changes = self.geometry.differences(old.geometry) if old else None
        for number, (rows, cells, is_changed) in enumerate(self._band_rows(changes)):
            if old is None or is_changed or self._one_way_near(rows) != old._one_way_near(rows):
                band = yield from self._build_band(rows, cells)
            else:
                yield _WORK_PER_BAND + (cells.stop - cells.start) // _COPIED_PER_WORK_UNIT
                band, patch[cells] = old._bands[number], old.graph.patch[cells]
                self._when_open[cells] = old._when_open[cells]
            if shift := first - band.first:
                np.add(patch[cells], shift, out=patch[cells], where=self._when_open[cells])
            self._bands.append(band._replace(first=first))
            first += band.patch_count
            if number:
                below = np.arange(cells.start - columns, cells.start)
                seams.append(self._gates_among(below, below + columns, len(self.geometry.one_way)))
        return seams

    def _build_band(self, rows: slice, cells: slice) -> Steps[_Band]:
        """Find a band's free cells and label its patches, numbered from 0."""
        frame, radius, box = self._frame, self._radius, self._box_round(rows)
        near = edges_near(self.geometry.segments, box)
        walls, work = near.compress(near["owner"] == NOBODY), cells.stop - cells.start
        yield work // _RASTERISED_PER_WORK_UNIT
        free = self._when_open[cells].reshape(-1, frame.columns)
        rasterising.mark_ground(frame, rows, walls, free)
        for span in spans(len(walls), _EDGES_PER_STEP):
            yield _WORK_PER_EDGE * (span.stop - span.start)
            rasterising.block_cells(frame, rows.start, walls[span], radius, free)
        doors = self.geometry.geometry.door_set
        one_way = np.isin(slots := list(doors.near(box)), self._one_way_near(rows))
        sorts, blocked, owners = yield from rasterising.cover_with_doors(
            frame, rows, free, doors.edges, np.array(slots, np.int64), one_way, radius
        )
        yield work // _RASTERISED_PER_WORK_UNIT
        count = rasterising.label_patches(sorts, frame.columns, self.graph.patch[cells])
        these, those = rasterising.neighbours_of(blocked, len(sorts), frame.columns)
        gates = self._gates_among(these + cells.start, those + cells.start, one_way.any())
        yield len(blocked) // _DOOR_CELLS_PER_WORK_UNIT
        return _Band(0, count, blocked + cells.start, owners, gates)

    def _one_way_near(self, rows: slice) -> list[int]:
        """The slots of the one-way doors that bear on some rows, even if no threshold does."""
        slots, doors = self.geometry.one_way["door"], self.geometry.geometry.door_set
        if not len(slots):
            return []
        near = cell_grid.meeting(doors.summary["box"][slots], self._box_round(rows))
        return [slots.item(each) for each in near]

    def _box_round(self, rows: slice) -> Box:
        """A box round all the edges that can bear on some rows."""
        frame = self._frame
        bottom, top = (frame.origin.imag + row * frame.cell for row in (rows.start, rows.stop))
        return cell_grid.padded((-math.inf, bottom, math.inf, top), frame.cell + self._radius)

    def _gates_among(self, these: Array, those: Array, keeps_all: object) -> Array:
        """Those pairs of free cells that join two patches. One for each two will do, as a rule."""
        patch = self.graph.patch
        is_gate = (patch[these] != patch[those]) & self._when_open[these] & self._when_open[those]
        gates = np.array([these[is_gate], those[is_gate]])
        if keeps_all:
            return gates
        ends = patch[gates].astype(np.int64)
        return gates.take(np.unique(ends[0] << 32 | ends[1], return_index=True)[1], axis=1)

    def _apply_doors(self) -> None:
        """Shut the doors, and bring all that hangs on them into line."""
        free, is_shut = self._when_open, ~flags_of(self.doors)
        if is_shut.any():
            free = free.copy()
            for band in self._bands:
                free[band.door_cells[is_shut[band.door_slots]]] = False
        links = np.full((len(self.link_ends) // 2, 2), NOBODY, np.int32)
        area, passages = self._areas(free, one_way := self.geometry.one_way)
        self.graph = self.graph._replace(free=free, area=area, passages=passages, link_nodes=links)
        if len(links):
            walls = self.geometry.solid.given(self.doors)
            ends = self._space.depenetrate(self.link_ends, self._radius, walls)
            _attach_links(
                self.graph, bare_ground(walls)._replace(thresholds=one_way), ends, self._radius
            )
        self._jumps, self._by_tables = SlicedTask(partial(_jump_table, self.graph, one_way)), {}

    def _areas(self, free: Array, one_way: Array) -> tuple[Array, Array]:
        """The connected area of each patch when these cells are free, and the passages."""
        area = np.arange(self._bands[-1].first + self._bands[-1].patch_count, dtype=np.int32)
        ends = self._gates.compress(free[self._gates[0]] & free[self._gates[1]], axis=1)
        patches = [self.graph.patch[cells] for cells in ends]
        if not len(one_way):
            merge_labels(area, *patches)
            return area, model.NO_PASSAGES
        return area, join_areas(area, patches, [_centres(self._frame, it) for it in ends], one_way)


def _centres(frame: CellGrid, cells: Array) -> Array:
    """`centre_of` for many cells, rounded alike, since one may lie on a threshold."""
    rows, columns = np.divmod(cells, frame.columns)
    return as_points(np.column_stack([columns + 0.5, rows + 0.5]) * frame.cell) + frame.origin


def _jump_table(grid: GridGraph, one_way: Array) -> Steps[Array]:
    """The JPS+ table, or none if terrain, links or doors make one way better than another."""
    if len(grid.cost) or len(grid.link_nodes) or len(one_way):
        return model.NO_JUMPS
    jumps = (yield from allocated(grid.size * model.DIRECTIONS, np.int16)).reshape(grid.size, -1)
    for span in spans(jumps.size, _JUMPS_PER_STEP):
        yield (span.stop - span.start) // _JUMPS_PER_WORK_UNIT
        grid_search.fill_jumps(grid.free, grid.frame.columns, jumps, span.start, span.stop)
    return jumps


@entry
def _attach_links(grid: GridGraph, ground: Ground, ends: Points, radius: float) -> None:
    """Put the cell at each end of each link in `grid.link_nodes`, unless that end is in a wall."""
    for index in range(len(ends)):
        if math.isfinite(ends[index].real):
            cell = grid_search.nearest_cell(grid, ground, ends[index], radius)
            grid.link_nodes[index // 2, index % 2] = cell
