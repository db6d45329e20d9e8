"""Landmarks: a sharper heuristic for grids with terrain (Goldberg and Harrelson, 2005).

The cost from each of a few cells to every other is worked out beforehand. By the triangle
inequality, two cells are at least as far apart as their costs from any landmark differ.
"""

import math

import numpy as np

from footfall.components.records import NOBODY, Array
from footfall.systems.compiled import entry, inline, kernel
from footfall.systems.navigation import heap
from footfall.systems.navigation.grid_moves import single_steps
from footfall.systems.navigation.model import LANDMARKS, Grid
from footfall.systems.navigation.workspace import Search, new_search
from footfall.systems.references import by_reference

MAX_CELLS = 1_200_000  # a larger grid would take seconds to prepare


class Survey:
    """Fills the table a slice at a time. Each landmark is the cell farthest from those before."""

    def __init__(self, grid: Grid) -> None:
        self.table = np.zeros((grid.size, LANDMARKS))
        self._grid, self._done = grid, -1  # the first flood only finds a far corner to begin at
        self._nearest = np.full(grid.size, math.inf)
        self._search = new_search(grid.size, 0.0, 0.0)
        cells = np.flatnonzero(grid.free)
        areas = grid.area[grid.patch[cells]]
        self._source = (
            int(cells[(areas == np.bincount(areas).argmax()).argmax()]) if len(cells) else NOBODY
        )

    @property
    def is_complete(self) -> bool:
        return self._done == LANDMARKS or self._source == NOBODY

    def advance(self, budget: int) -> int:
        """Returns the work done."""
        state, visits = self._search.state, self._search.visits[: self._grid.size]
        state["work"] = 0
        while not self.is_complete and _flood(self._grid, self._search, self._source, budget):
            costs = np.where(visits["stamp"] == state["stamp"], visits["cost"], 0.0)
            if self._done >= 0:
                self.table[:, self._done] = costs
                costs = np.minimum(self._nearest, costs, out=self._nearest)
            self._done, self._source = (
                self._done + 1,
                int(costs.argmax()) if costs.any() else self._source,
            )
        return int(state["work"][0])


@entry
def _flood(grid: Grid, search: Search, source: int, budget: int) -> bool:
    """Dijkstra from `source` to everywhere, or as far as the budget goes. True once it is over."""
    cells, scratch, state = by_reference(grid), by_reference(search), search.state[0]
    if state.heap_size == 0:
        state.stamp += 1
        _offer(scratch, source, 0.0)
    while state.heap_size > 0 and state.work < budget:
        cell = heap.pop(scratch)
        state.work += 1
        for step in search.steps[: single_steps(cells, cell, search.steps)]:
            _offer(scratch, step.to, search.visits[cell].cost + step.cost)
    return bool(state.heap_size == 0)


@kernel
def _offer(search: Search, cell: int, cost: float) -> None:
    if heap.improves(search, cell, cost):
        heap.admit(search, cell, cost, cost)


@inline
def least_cost(table: Array, cell: int, other: int) -> float:
    most = 0.0
    for landmark in range(LANDMARKS):
        most = max(most, abs(table[cell, landmark] - table[other, landmark]))
    return most
