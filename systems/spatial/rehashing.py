"""Finds where two lists of edges differ, and files only that part of a spatial hash again."""

from collections.abc import Hashable
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from cachetools import LRUCache

from footfall.components.records import NOBODY, Array, Flags, Record, SmallInts
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.cell_grid import Box, CellGrid, column_of, padded, row_of
from footfall.systems.spatial.hashing import BY_ROW, ENTRY, SpatialHash, hash_segments
from footfall.systems.spatial.outlines import SEGMENT, box_round, joined
from footfall.systems.spatial.vectors import TOLERANCE, dot

NO_EDGES = np.zeros(0, SEGMENT)

_MOST_BOXES = 1024  # more changes than this are taken as one
_HASHES_KEPT = 64
_SCATTER_A, _SCATTER_B = 754877.666 + 569840.291j, 381966.011 + 236067.977j  # slots to a metre

_Segments: TypeAlias = Annotated[Array, SEGMENT]
_Boxes: TypeAlias = Annotated[Array, np.float64, 2]


class EdgeList(NamedTuple):
    """Edges to be hashed. Kernels round by the order that they meet them in, so that is settled.

    The `fixed` ones come first and as they are: those that two lists share are in one order in
    both. The `loose` ones are sorted, so the order of the edits makes no difference.
    """

    fixed: Array
    loose: Array

    def in_order(self) -> Array:
        loose = self.loose
        keys = loose["weight"], loose["b"], loose["a"], loose["owner"]
        return joined([self.fixed, loose.take(np.lexsort(keys))]) if len(loose) else self.fixed

    def near(self, box: Box) -> "EdgeList":
        """Those whose bounds meet `box`."""
        return EdgeList(edges_near(self.fixed, box), edges_near(self.loose, box))

    def odd_ones(self, other: "EdgeList") -> Array:
        """The edges that only one of the two has."""
        return joined([_odd_ones(*pair) for pair in zip(self, other, strict=True)])

    def differences(self, other: "EdgeList") -> list[Box]:
        """Boxes outside which the two have the same edges, and wind alike round every point."""
        if not len(odd := self.odd_ones(other)):
            return []
        boxes = np.empty((_MOST_BOXES, 4))
        if (count := _box_edges(odd, boxes)) == NOBODY:
            return [box_round(np.append(odd["a"], odd["b"]))]
        return sorted(map(tuple, boxes[:count].tolist()))


def edges_near(edges: Array, box: Box) -> Array:
    """Those whose bounds meet `box`."""
    if not len(edges):
        return edges
    is_near = np.zeros(len(edges), np.bool_)
    _mark_near(edges, complex(*box[:2]), complex(*box[2:]), is_near)
    return edges.compress(is_near)


class Rehasher:
    """Makes each hash from the last of its role. It comes out just as one made afresh would."""

    def __init__(self) -> None:
        self._latest: LRUCache[Hashable, tuple[EdgeList, SpatialHash]] = LRUCache(_HASHES_KEPT)

    def hash_of(self, role: Hashable, frame: CellGrid, edges: EdgeList) -> SpatialHash:
        known = self._latest.get(role)
        if known is None or known[1].frame != frame:
            hashed = hash_segments(frame, edges.in_order())
        else:
            odd = edges.odd_ones(known[0])
            hashed = _rehashed(known[1], edges, odd) if len(odd) else known[1]
        self._latest[role] = edges, hashed
        return hashed


def _rehashed(old: SpatialHash, edges: EdgeList, odd: Array) -> SpatialHash:
    """A hash of `edges`, which differ from those of `old` by the `odd` ones."""
    frame, box = old.frame, box_round(np.append(odd["a"], odd["b"]), 2 * TOLERANCE)
    local = hash_segments(frame, edges.near(_cells_round(frame, box)).in_order())
    corners = complex(*box[:2]), complex(*box[2:])
    new = SpatialHash(frame, np.empty_like(old.starts), np.zeros(0, ENTRY))
    new = new._replace(entries=np.empty(_splice(old, local, *corners, new), ENTRY))
    _splice(old, local, *corners, new)
    return new


def _cells_round(frame: CellGrid, box: Box) -> Box:
    """A box round the cells that `box` meets. The outermost go on for ever."""
    left, bottom, right, top = padded(box, frame.cell + 2 * TOLERANCE)
    low, high = frame.origin, frame.origin + complex(frame.columns, frame.rows) * frame.cell
    return (
        -np.inf if left <= low.real else min(left, high.real - 2 * frame.cell),
        -np.inf if bottom <= low.imag else min(bottom, high.imag - 2 * frame.cell),
        np.inf if right >= high.real else max(right, low.real + 2 * frame.cell),
        np.inf if top >= high.imag else max(top, low.imag + 2 * frame.cell),
    )


@entry
def _splice(
    old: SpatialHash, local: SpatialHash, low: complex, high: complex, new: SpatialHash
) -> int:
    """Fill `new` from `local` between two corners, and from `old` elsewhere. Returns its size.

    If it has no room for entries yet, only its starts are written.
    """
    frame, count = old.frame, 0
    rows = row_of(frame, low.imag), row_of(frame, high.imag) + 1
    columns = column_of(frame, low.real), column_of(frame, high.real) + 1
    for layout in range(2):
        strips, span = (rows, columns) if layout == BY_ROW else (columns, rows)
        width, done = frame.columns if layout == BY_ROW else frame.rows, 0
        for strip in range(strips[0], strips[1]):
            first, last = strip * width + span[0], strip * width + span[1]
            count = _copy_cells(old, layout, done, first, new, count)
            count, done = _copy_cells(local, layout, first, last, new, count), last
        count = _copy_cells(old, layout, done, frame.columns * frame.rows, new, count)
    return count


@kernel
def _copy_cells(
    source: SpatialHash, layout: int, first: int, last: int, new: SpatialHash, count: int
) -> int:
    """Append a run of cells to the `count` entries of `new`, and return the new count."""
    begin, end = source.starts[layout, first], source.starts[layout, last]
    for cell in range(first, last + 1):
        new.starts[layout, cell] = source.starts[layout, cell] + count - begin
    for index in range(begin, end if len(new.entries) else begin):
        new.entries[count + index - begin] = source.entries[index]
    return int(count + end - begin)


def _odd_ones(these: Array, those: Array) -> Array:
    if these is those:
        return NO_EDGES
    first, spare = _count_alike_ends(these, those)
    these, those = these[first : len(these) - spare], those[first : len(those) - spare]
    is_odd = np.ones(len(these) + len(those), np.bool_)
    _match_edges(these, those, np.full(2 << len(these).bit_length(), NOBODY, np.int32), is_odd)
    return joined([these.compress(is_odd[: len(these)]), those.compress(is_odd[len(these) :])])


@entry
def _count_alike_ends(these: _Segments, those: _Segments) -> tuple[int, int]:
    """How many edges the two begin with alike, and how many others they end with."""
    first, spare, most = 0, 0, min(len(these), len(those))
    while first < most and _are_alike(these[first], those[first]):
        first += 1
    while first + spare < most and _are_alike(
        these[len(these) - 1 - spare], those[len(those) - 1 - spare]
    ):
        spare += 1
    return first, spare


@entry
def _match_edges(these: _Segments, those: _Segments, table: SmallInts, is_odd: Flags) -> None:
    """Pair off like edges, and clear their marks: first those of `these`, then of `those`."""
    mask = len(table) - 1
    for index in range(len(these)):
        slot = _slot_of(these[index]) & mask
        while table[slot] != NOBODY:
            slot = (slot + 1) & mask
        table[slot] = index
    for index in range(len(those)):
        slot = _slot_of(those[index]) & mask
        while table[slot] != NOBODY:
            other = table[slot]
            if is_odd[other] and _are_alike(these[other], those[index]):
                is_odd[other] = is_odd[len(these) + index] = False
                break
            slot = (slot + 1) & mask


@inline
def _slot_of(edge: Record) -> int:
    return int(dot(edge.a, _SCATTER_A) + dot(edge.b, _SCATTER_B))


@inline
def _are_alike(this: Record, that: Record) -> bool:
    has_ends = this.a == that.a and this.b == that.b and this.before == that.before
    return bool(has_ends and this.weight == that.weight and this.owner == that.owner)


@entry
def _mark_near(edges: _Segments, low: complex, high: complex, out: Flags) -> None:
    for index in range(len(edges)):
        a, b = edges[index].a, edges[index].b
        is_level = (max(a.imag, b.imag) >= low.imag) & (min(a.imag, b.imag) <= high.imag)
        is_abreast = (max(a.real, b.real) >= low.real) & (min(a.real, b.real) <= high.real)
        out[index] = is_level & is_abreast


@entry
def _box_edges(edges: _Segments, boxes: _Boxes) -> int:
    """Cover the edges with boxes that do not meet. Returns how many; NOBODY if out of room."""
    count = 0
    for edge in edges:
        left, right = min(edge.a.real, edge.b.real), max(edge.a.real, edge.b.real)
        bottom, top = min(edge.a.imag, edge.b.imag), max(edge.a.imag, edge.b.imag)
        index = 0
        while index < count:
            box = boxes[index]
            if box[0] > right or box[2] < left or box[1] > top or box[3] < bottom:
                index += 1
                continue
            left, bottom = min(left, box[0]), min(bottom, box[1])
            right, top = max(right, box[2]), max(top, box[3])
            count, index = count - 1, 0
            for side in range(4):
                box[side] = boxes[count, side]
        if count == len(boxes):
            return NOBODY
        boxes[count, 0], boxes[count, 1], boxes[count, 2], boxes[count, 3] = (
            left,
            bottom,
            right,
            top,
        )
        count += 1
    return count
