"""A search's open list: a binary heap in which each node knows its slot."""

import math

from footfall.systems.jit.compiled import inline
from footfall.systems.navigation.search.workspace import CLOSED, Search

TIE_BREAK = 1.0 + 1e-10  # of equally good nodes, prefer the one nearer the goal


@inline
def _set_slot(search: Search, slot: int, node: int, priority: float) -> None:
    """Put a node in a slot of the heap."""
    search.heap[slot].node, search.heap[slot].priority = node, priority
    search.visits[node].slot = slot


@inline
def pop_best(search: Search) -> int:
    """Remove and close the most promising node."""
    heap, best = search.heap, search.heap[0].node
    size = search.state[0].heap_size = search.state[0].heap_size - 1
    node, priority = heap[size].node, heap[size].priority
    slot, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1].priority < heap[child].priority
        if heap[child].priority >= priority:
            break
        _set_slot(search, slot, heap[child].node, heap[child].priority)
        slot, child = child, 2 * child + 1
    _set_slot(search, slot, node, priority)
    search.visits[best].slot = CLOSED
    return int(best)


@inline
def improves(search: Search, node: int, cost: float) -> bool:
    """Whether `cost` is the best way yet to a node that is not closed."""
    visit = search.visits[node]
    if visit.stamp != search.state[0].stamp:
        return cost < math.inf
    return bool(cost < visit.cost and visit.slot != CLOSED)


@inline
def reopen(search: Search, node: int, ahead: float) -> None:
    """Put back a node that was popped before its heuristic was known."""
    visit = search.visits[node]
    visit.stamp = 0
    push(search, node, visit.cost, visit.cost + ahead * TIE_BREAK)


@inline
def push(search: Search, node: int, cost: float, priority: float) -> None:
    """Open `node`, or give it a better place if it is open already."""
    state, visit = search.state[0], search.visits[node]
    if visit.stamp != state.stamp:
        visit.stamp, visit.slot = state.stamp, state.heap_size
        state.heap_size += 1
    visit.cost, slot = cost, visit.slot
    while slot > 0:
        above = search.heap[(slot - 1) >> 1]
        if above.priority <= priority:
            break
        _set_slot(search, slot, above.node, above.priority)
        slot = (slot - 1) >> 1
    _set_slot(search, slot, node, priority)
