"""Landmarks: a sharper heuristic for grids (Goldberg and Harrelson, 2005).

The cost from each of a few cells to every other is worked out beforehand. By the triangle
inequality, two cells are at least as far apart as their costs from any landmark differ.
"""

import math
from typing import Annotated

import numpy as np

from footfall.components.records import NOBODY, Array, Flags, Floats, SmallInts, record
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.navigation.graphs.grid.grid_moves import single_steps
from footfall.systems.navigation.graphs.model import (
    DIRECTIONS,
    EDGE,
    LANDMARKS,
    NO_LANDMARKS,
    Edges,
    GridGraph,
)
from footfall.systems.navigation.graphs.sliced_task import Steps, spans

MAX_CELLS = 1_200_000  # a larger grid would take seconds to prepare

_CELLS_PER_WORK_UNIT = 4
_CELLS_PER_STEP = 8192
_COPIES_PER_WORK_UNIT = 16
_COPIES_PER_STEP = 1 << 14
_ROUNDING = 1e-9  # m; the same steps in another order are no improvement
_QUEUE = record(head=np.int64, size=np.int64, visits=np.int64)


def landmark_costs(grid: GridGraph) -> Steps[Array]:
    """The cost from each landmark to each cell. Each is the cell farthest from those before."""
    if len(grid.link_nodes) or grid.size > MAX_CELLS:  # links undercut it
        return NO_LANDMARKS
    table, costs, nearest = np.zeros((grid.size, LANDMARKS)), *np.empty((2, grid.size))
    ring, is_queued = np.zeros(1 << grid.size.bit_length(), np.int32), np.zeros(grid.size, np.bool_)
    queue, steps = np.zeros(1, _QUEUE), np.zeros(DIRECTIONS, EDGE)
    start = yield from _cell_in_largest_area(grid)
    for span in spans(grid.size, _COPIES_PER_STEP):
        yield (span.stop - span.start) // _COPIES_PER_WORK_UNIT
        costs[span] = nearest[span] = math.inf
    for landmark in range(-1, LANDMARKS):  # the first flood only finds a far corner to begin at
        if start == NOBODY:
            break
        costs[start], ring[0], queue["head"], queue["size"] = 0.0, start, 0, 1
        while queue["size"][0]:
            queue["visits"] = 0
            _flood(grid, costs, is_queued, ring, queue, steps, _CELLS_PER_STEP)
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
        areas, firsts, counts = np.unique(
            grid.area[grid.patch[cells]], return_index=True, return_counts=True
        )
        sizes[areas] += counts
        samples[areas] = cells[firsts]
    return int(samples[sizes.argmax()]) if len(sizes) else NOBODY


@entry
def _flood(
    grid: GridGraph,
    costs: Floats,
    is_queued: Flags,
    ring: SmallInts,
    state: Annotated[Array, _QUEUE],
    steps: Edges,
    most: int,
) -> None:
    """Spread costs until none improves, or for `most` visits.

    On a grid a plain queue, with cheap cells put at its front, visits few cells twice and is
    several times quicker than a heap.
    """
    queue, wrap = state[0], len(ring) - 1
    while queue.size > 0 and queue.visits < most:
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
def least_cost(table: Array, cell: int, other: int) -> float:
    """A lower bound on the cost between two cells, by the landmarks' table."""
    most = 0.0
    for landmark in range(LANDMARKS):
        most = max(most, abs(table[cell, landmark] - table[other, landmark]))
    return most
