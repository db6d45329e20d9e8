"""A* as textbooks give it, to be watched. The real search skips most cells, by jump points."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from footfall.systems.navigation.graphs.model import GridGraph

_STEPS = (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)
_DIGITS = 9  # to which costs count as equal, so that ties go to the cell nearer the goal


class Visit(NamedTuple):
    """What A* knows of a cell that it has reached."""

    g: float  # the cost from the start
    h: float  # the least that it can cost from here to a goal
    parent: int | None

    @property
    def f(self) -> float:
        return self.g + self.h


class PlainAStar:
    """A* on a grid, a step at a time. Cells have eight neighbours, and no step cuts a corner."""

    def __init__(self, grid: GridGraph, start: int, goals: Sequence[int]) -> None:
        self._grid, self._goals, self._columns = grid, goals, grid.frame.columns
        self._cheapest = float(grid.cost[grid.free].min(initial=1.0)) if len(grid.cost) else 1.0
        self.open: dict[int, Visit] = {}
        self.closed: dict[int, Visit] = {}  # in the order of closing
        self.found: int | None = None
        self._heap: list[tuple[float, float, int]] = []
        self._relax(start, 0.0, None)

    @property
    def is_over(self) -> bool:
        return self.found is not None or not self.open

    def step(self) -> None:
        """Close the open cell with the least F, and open its neighbours."""
        while (cell := heapq.heappop(self._heap)[2]) not in self.open:
            pass  # it was reached again by a better way, and has been closed since
        visit = self.closed[cell] = self.open.pop(cell)
        if cell in self._goals:
            self.found = cell
            return
        free, costs = self._grid.free, self._grid.cost
        for across, up in _STEPS:
            other = cell + across + up * self._columns
            if free[other] and free[cell + across] and free[cell + up * self._columns]:
                rate = (costs[cell] + costs[other]) / 2 if len(costs) else 1.0
                length = math.hypot(across, up) * self._grid.frame.cell
                self._relax(other, visit.g + length * rate, cell)

    def next_up(self, count: int) -> list[int]:
        """The open cells, in the order that they would be closed."""
        return heapq.nsmallest(count, self.open, key=lambda cell: _priority(cell, self.open[cell]))

    def path_to(self, cell: int | None) -> list[int]:
        """The cells from a closed one back to the start, by their parents."""
        cells = []
        while cell is not None:
            cells.append(cell)
            cell = self.closed[cell].parent
        return cells

    def _relax(self, cell: int, g: float, parent: int | None) -> None:
        """Open a cell at cost `g`, unless it is closed or has been reached as cheaply."""
        known = self.open.get(cell)
        if cell not in self.closed and (known is None or round(g - known.g, _DIGITS) < 0):
            visit = self.open[cell] = Visit(g, known.h if known else self._heuristic(cell), parent)
            heapq.heappush(self._heap, _priority(cell, visit))

    def _heuristic(self, cell: int) -> float:
        row, column = divmod(cell, self._columns)
        least = math.inf
        for goal in self._goals:
            up, across = abs(goal // self._columns - row), abs(goal % self._columns - column)
            least = min(least, max(up, across) + (math.sqrt(2) - 1) * min(up, across))
        return least * self._grid.frame.cell * self._cheapest


def _priority(cell: int, visit: Visit) -> tuple[float, float, int]:
    return round(visit.f, _DIGITS), visit.h, cell
