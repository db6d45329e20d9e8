"""A k-d tree of some entities' positions, which is mended as they come, go and move.

It is a cache. Its shape follows its history, so no search may let that decide an answer.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import (
    NOBODY,
    POINT,
    Array,
    Flags,
    Ints,
    Points,
    Record,
    SmallInts,
    record,
)
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.vectors import dot, greater, lesser
from footfall.systems.spatial.walls import NOWHERE

ITEM = record(at=POINT, entity=np.int64, row=np.int32, leaf=np.int32)
BRANCH = record(
    low=POINT,  # the corners of the box round its items
    high=POINT,
    axis=POINT,  # its second child's items are past `middle` along this; 0 if they may be anywhere
    middle=np.float64,
    least_entity=np.int64,
    version=np.int64,  # of the tree, when it last gained an item
    first=np.int32,  # a leaf has items[first:last]
    last=np.int32,
    child=np.int32,  # the other is next to it; 0 in a leaf
    parent=np.int32,
)
_STATE = record(version=np.int64, rows=np.int64, spare_end=np.int64)
# One child of the root is a leaf for those that have come or moved since the rest was built.
ROOT, _BUILT, _LATECOMERS = 0, 1, 2
NO_ENTITY = 1 << 62  # after any real one

_PENDING = record(gap=np.float64, branch=np.int64)  # its items are at least `gap` metres off
Stack: TypeAlias = Annotated[Array, _PENDING]  # the branches that a search has yet to visit

_LEAF_SIZE = 12
_DEEPEST_CUT = 48  # below this, branches are halved by count, which bounds the depth
_MOST_DEPTH = _DEEPEST_CUT + 34
_MOST_LATECOMERS = 128
_ITEMS_PER_CHANGE = 8  # that it takes as long to build as one change does to mend
_BLOCK = 64  # rows that are compared at once


class Candidates(NamedTuple):
    """By row: who may be found, and where they are."""

    is_member: Flags
    entities: Ints
    at: Points
    carriers: SmallInts  # an index in `carriers_at`, or NOBODY; empty if nothing is carried
    carriers_at: Points


class PointTree(NamedTuple):
    state: Annotated[Array, _STATE]
    items: Annotated[Array, ITEM]
    branches: Annotated[Array, BRANCH]
    entities: Ints  # by row, as the tree has them; 0 for one that is not in it
    at: Points
    slots: SmallInts  # by row: its index among the items


def new_tree(rows: int) -> PointTree:
    """An empty tree, for candidates in up to so many rows. Untouched pages take no memory."""
    items, branches = np.zeros(rows + _MOST_LATECOMERS, ITEM), np.zeros(2 * rows + 3, BRANCH)
    by_row = (np.zeros(rows, kind) for kind in (np.int64, POINT, np.int32))
    return PointTree(np.zeros(1, _STATE), items, branches, *by_row)


def new_stack() -> Array:
    return np.zeros(_MOST_DEPTH + 2, _PENDING)


@entry
def update_tree(tree: PointTree, candidates: Candidates) -> None:
    """Make the tree hold just these candidates."""
    state, rows = tree.state[0], len(candidates.entities)
    state.version += 1
    if state.version == 1 or rows < state.rows or not _mend(tree, candidates):
        _build(tree, candidates)
    state.rows = rows


@inline
def _mend(tree: PointTree, candidates: Candidates) -> bool:
    """Take in what has changed. False if building afresh is better."""
    rows, allowed = len(candidates.entities), tree.state[0].spare_end // _ITEMS_PER_CHANGE
    for first in range(0, rows, _BLOCK):
        last = min(first + _BLOCK, rows)
        for row in range(first, last if _may_differ(tree, candidates, first, last) else first):
            entity, at = _candidate(candidates, row)
            if entity == tree.entities[row] and (entity == 0 or at == tree.at[row]):
                continue
            if tree.entities[row]:
                _remove(tree, row)
            allowed -= 1
            if allowed < 0 or (entity and not _insert(tree, row, entity, at)):
                return False
    return True


@inline
def _may_differ(tree: PointTree, candidates: Candidates, first: int, last: int) -> bool:
    """A first cut, with no branch, so that the processor takes several rows at once."""
    count = 0
    for row in range(first, last):
        is_member, at, known = candidates.is_member[row], candidates.at[row], tree.at[row]
        count += candidates.entities[row] * is_member != tree.entities[row]
        count += is_member & ((at.real != known.real) | (at.imag != known.imag))
    for row in range(first, min(last, len(candidates.carriers))):
        count += candidates.is_member[row] & (candidates.carriers[row] != NOBODY)
    return count > 0


@inline
def _candidate(candidates: Candidates, row: int) -> tuple[int, complex]:
    """The entity in a row, or 0 if it is no candidate, and where it is."""
    at = candidates.at[row]
    if len(candidates.carriers) and candidates.carriers[row] != NOBODY:
        at = candidates.carriers_at[candidates.carriers[row]]
    return candidates.entities[row] * candidates.is_member[row], at


@kernel
def _remove(tree: PointTree, row: int) -> None:
    slot = tree.slots[row]
    index, tree.entities[row] = tree.items[slot].leaf, 0
    leaf = tree.branches[index]
    leaf.last -= 1
    tree.items[slot] = tree.items[leaf.last]
    tree.slots[tree.items[slot].row] = slot
    _refit(tree, index)


@kernel
def _insert(tree: PointTree, row: int, entity: int, at: complex) -> bool:
    """Add a latecomer, if there is room."""
    leaf = tree.branches[_LATECOMERS]
    if leaf.last == tree.state[0].spare_end:
        return False
    item = tree.items[leaf.last]
    item.at, item.entity, item.row, item.leaf = at, entity, row, _LATECOMERS
    tree.entities[row], tree.at[row], tree.slots[row] = entity, at, leaf.last
    leaf.last += 1
    leaf.version = tree.branches[ROOT].version = tree.state[0].version
    _refit(tree, _LATECOMERS)
    return True


@kernel
def _refit(tree: PointTree, index: int) -> None:
    """Fit a leaf to its items, and each branch above it to its children."""
    _fit_to_items(tree, tree.branches[index])
    while index != ROOT:
        index = tree.branches[index].parent
        _fit_to_children(tree, tree.branches[index])


@inline
def _fit_to_items(tree: PointTree, branch: Record) -> None:
    low, high, least = NOWHERE, -NOWHERE, NO_ENTITY
    for slot in range(branch.first, branch.last):
        item = tree.items[slot]
        low, high, least = lower(low, item.at), upper(high, item.at), min(least, item.entity)
    branch.low, branch.high, branch.least_entity = low, high, least


@inline
def _fit_to_children(tree: PointTree, branch: Record) -> None:
    one, other = tree.branches[branch.child], tree.branches[branch.child + 1]
    branch.low, branch.high = lower(one.low, other.low), upper(one.high, other.high)
    branch.least_entity = min(one.least_entity, other.least_entity)


@kernel
def _build(tree: PointTree, candidates: Candidates) -> None:
    """Cut each branch across the middle of its longer side, until all are small."""
    state, branches, count = tree.state[0], tree.branches, _list_items(tree, candidates)
    state.spare_end = count + min(_LEAF_SIZE + int(math.sqrt(count)), _MOST_LATECOMERS)
    _begin_branch(tree, _LATECOMERS, ROOT, count, count)
    _begin_branch(tree, _BUILT, ROOT, 0, count)
    branches[ROOT].child, branches[ROOT].version = _BUILT, state.version
    _fit_to_children(tree, branches[ROOT])
    index, size, depth, end_of_level = _BUILT, _LATECOMERS + 1, 0, _LATECOMERS + 1
    while index < size:
        if index == end_of_level:
            depth, end_of_level = depth + 1, size
        branch = branches[index]
        if branch.last - branch.first > _LEAF_SIZE:
            cut = _partition(tree.items, branch) if depth < _DEEPEST_CUT else branch.first
            if cut == branch.first or cut == branch.last:
                cut, branch.axis, branch.middle = (branch.first + branch.last) // 2, 0j, 0.0
            _begin_branch(tree, size, index, branch.first, cut)
            _begin_branch(tree, size + 1, index, cut, branch.last)
            branch.child, size = size, size + 2
        else:
            for slot in range(branch.first, branch.last):
                tree.items[slot].leaf, tree.slots[tree.items[slot].row] = index, slot
        index += 1


@inline
def _list_items(tree: PointTree, candidates: Candidates) -> int:
    count = 0
    for row in range(len(candidates.entities)):
        entity, at = _candidate(candidates, row)
        item, tree.entities[row], tree.at[row] = tree.items[count], entity, at
        item.at, item.entity, item.row = at, entity, row
        count += entity != 0
    for row in range(len(candidates.entities), tree.state[0].rows):
        tree.entities[row] = 0
    return count


@inline
def _begin_branch(tree: PointTree, index: int, parent: int, first: int, last: int) -> None:
    branch = tree.branches[index]
    branch.first, branch.last, branch.child, branch.parent = first, last, 0, parent
    branch.version = tree.state[0].version
    _fit_to_items(tree, branch)


@inline
def _partition(items: Array, branch: Record) -> int:
    """Put first the items in the lower half of its box. Returns where the rest begin."""
    size, middle, cut = branch.high - branch.low, (branch.high + branch.low) * 0.5, branch.first
    is_wide = size.real >= size.imag
    branch.axis, branch.middle = (1 + 0j, middle.real) if is_wide else (1j, middle.imag)
    for slot in range(branch.first, branch.last):
        # Swapping every item costs less than a branch that cannot be guessed.
        this, that = items[slot], items[cut]
        at, entity, row = this.at, this.entity, this.row
        this.at, this.entity, this.row = that.at, that.entity, that.row
        that.at, that.entity, that.row = at, entity, row
        cut += at.real < middle.real if is_wide else at.imag < middle.imag
    return int(cut)


@inline
def lower(a: complex, b: complex) -> complex:
    """The lower left corner of the box round two points."""
    return complex(lesser(a.real, b.real), lesser(a.imag, b.imag))


@inline
def upper(a: complex, b: complex) -> complex:
    return complex(greater(a.real, b.real), greater(a.imag, b.imag))


@inline
def gap_to(box: Record, point: complex) -> complex:
    """How far a point is outside a box, along each axis; infinite if the box is empty."""
    return upper(upper(box.low - point, point - box.high), 0j)


@inline
def precedes(distance: float, entity: int, other_distance: float, other_entity: int) -> bool:
    """The order of nearness: by distance, and then by entity."""
    return (distance < other_distance) | ((distance == other_distance) & (entity < other_entity))


@inline
def step_down(stack: Stack, size: int, branch: Record, point: complex) -> int:
    """The child on a point's side of a branch's cut. The other is written to `stack[size]`.

    Going down by the cuts alone is far quicker than by the boxes.
    """
    past = dot(point, branch.axis) - branch.middle
    stack[size].gap, stack[size].branch = abs(past), branch.child + (past <= 0.0)
    return int(branch.child + (past > 0.0))
