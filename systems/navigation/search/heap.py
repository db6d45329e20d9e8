"""A*'s open list: a binary heap in which each node knows its slot, so none is in it twice."""

import math

from footfall.systems.jit.compiled import inline
from footfall.systems.navigation.search.workspace import CLOSED, Search


@inline
def _put(search: Search, slot: int, node: int, priority: float) -> None:
    search.heap[slot].node, search.heap[slot].priority = node, priority
    search.visits[node].slot = slot


@inline
def _promote(search: Search, slot: int, node: int, priority: float) -> None:
    """Give `node`, at `slot`, a priority no worse than before."""
    while slot > 0:
        above = search.heap[(slot - 1) >> 1]
        if above.priority <= priority:
            break
        _put(search, slot, above.node, above.priority)
        slot = (slot - 1) >> 1
    _put(search, slot, node, priority)


@inline
def pop(search: Search) -> int:
    """Remove and close the most promising node."""
    heap, state = search.heap, search.state[0]
    best = heap[0].node
    state.heap_size -= 1
    size = state.heap_size
    node, priority = heap[size].node, heap[size].priority
    slot, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1].priority < heap[child].priority
        if heap[child].priority >= priority:
            break
        _put(search, slot, heap[child].node, heap[child].priority)
        slot, child = child, 2 * child + 1
    _put(search, slot, node, priority)
    search.visits[best].slot = CLOSED
    return int(best)


@inline
def improves(search: Search, node: int, cost: float) -> bool:
    """Whether reaching `node` at `cost` would be news."""
    visit = search.visits[node]
    if visit.stamp != search.state[0].stamp:
        return cost < math.inf
    return bool(cost < visit.cost and visit.slot != CLOSED)


@inline
def admit(search: Search, node: int, cost: float, priority: float) -> None:
    """Open `node`, or give it a better place if it is open already."""
    state, visit = search.state[0], search.visits[node]
    if visit.stamp != state.stamp:
        visit.stamp, visit.slot = state.stamp, state.heap_size
        state.heap_size += 1
    visit.cost = cost
    _promote(search, visit.slot, node, priority)
