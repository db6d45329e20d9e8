"""A*'s open list: a binary heap in which each node knows its slot, so none is in it twice."""

from footfall.systems.compiled import inline
from footfall.systems.navigation.workspace import CLOSED, Search


@inline
def _put(search: Search, slot: int, node: int, priority: float) -> None:
    search.heap[slot].node, search.heap[slot].priority = node, priority
    search.visits[node].slot = slot


@inline
def promote(search: Search, slot: int, node: int, priority: float) -> None:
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
