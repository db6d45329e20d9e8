"""Landmarks: a sharper heuristic for grids (Goldberg and Harrelson, 2005).

The cost from each of a few cells to every other is worked out beforehand. By the triangle
inequality, two cells are at least as far apart as their costs from any landmark differ.
"""

import math

import numpy as np

from footfall.components.records import Array, record
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.jit.references import by_reference
from footfall.systems.navigation.graphs.grid_moves import DIRECTIONS, single_steps
from footfall.systems.navigation.graphs.model import EDGE, LANDMARKS, Grid

MAX_CELLS = 1_200_000  # a larger grid would take seconds to prepare

_CELLS_PER_WORK_UNIT = 4
_ROUNDING = 1e-9  # m; the same steps in another order are no improvement
_QUEUE = record(head=np.int64, size=np.int64, visits=np.int64)


class Survey:
    """Fills the table a slice at a time. Each landmark is the cell farthest from those before."""

    def __init__(self, grid: Grid) -> None:
        self.table = np.zeros((grid.size, LANDMARKS))
        self._grid, self._done = grid, -1  # the first flood only finds a far corner to begin at
        self._nearest, self._costs = np.full((2, grid.size), math.inf)
        self._ring = np.zeros(1 << grid.size.bit_length(), np.int32)
        self._is_queued = np.zeros(grid.size, np.bool_)
        self._queue, self._steps = np.zeros(1, _QUEUE), np.zeros(DIRECTIONS, EDGE)
        cells = np.flatnonzero(grid.free)
        areas = grid.area[grid.patch[cells]]
        if len(cells):
            self._start_at(cells[(areas == np.bincount(areas).argmax()).argmax()])

    @property
    def is_complete(self) -> bool:
        return not self._queue["size"][0]

    def advance(self, budget: int) -> int:
        """Returns the work done."""
        self._queue["visits"], most = 0, budget * _CELLS_PER_WORK_UNIT
        arrays = self._costs, self._is_queued, self._ring, self._queue, self._steps
        while not self.is_complete and _flood(self._grid, *arrays, most):
            costs = np.where(self._costs < math.inf, self._costs, 0.0)
            if self._done >= 0:
                self.table[:, self._done] = costs
                costs = np.minimum(self._nearest, costs, out=self._nearest)
            self._done += 1
            if self._done < LANDMARKS and costs.any():
                self._start_at(int(costs.argmax()))
        return math.ceil(int(self._queue["visits"][0]) / _CELLS_PER_WORK_UNIT)

    def _start_at(self, cell: int) -> None:
        self._costs[:] = math.inf
        self._costs[cell], self._ring[0], self._queue["head"], self._queue["size"] = 0.0, cell, 0, 1


@entry
def _flood(
    grid: Grid, costs: Array, is_queued: Array, ring: Array, state: Array, steps: Array, most: int
) -> bool:
    """Spread costs until none improves, or for `most` visits. True once it is over.

    On a grid a plain queue, with cheap cells put at its front, visits few cells twice and is
    several times quicker than a heap.
    """
    cells, queue, wrap = by_reference(grid), state[0], len(ring) - 1
    while queue.size > 0 and queue.visits < most:
        cell = ring[queue.head]
        is_queued[cell] = False
        queue.head, queue.size, queue.visits = (
            (queue.head + 1) & wrap,
            queue.size - 1,
            queue.visits + 1,
        )
        for index in range(single_steps(cells, cell, steps)):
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
    return bool(queue.size == 0)


@inline
def least_cost(table: Array, cell: int, other: int) -> float:
    most = 0.0
    for landmark in range(LANDMARKS):
        most = max(most, abs(table[cell, landmark] - table[other, landmark]))
    return most
