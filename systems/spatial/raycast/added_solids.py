"""The hash of the doors and the added walls, each with its own outline, kept up edit by edit.

Kernels settle ties, and round, by the cells and the order that they meet edges in. So the hash
always comes out just as one made afresh would, whatever edits and restores have led to it.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from footfall.components.level_parts import LevelDoor, Wall
from footfall.components.records import NOBODY, Array, Ints
from footfall.systems.jit.compiled import entry
from footfall.systems.spatial.cell_grid import Box, CellGrid, cell_for, frame_over, padded
from footfall.systems.spatial.hashing import BY_ROW, ENTRY, SpatialHash, hash_segments
from footfall.systems.spatial.outlines import Blocks, blocks_of, joined, outline, trimmed
from footfall.systems.spatial.rehashing import NO_EDGES
from footfall.systems.spatial.wall_plan import CarvedWall

Piece: TypeAlias = LevelDoor | Wall | CarvedWall | None  # None in the slot of a removed door

_BLOCKS, _EDGES, _EXTENT = range(3)  # the rows of a summary; the last is its outline's length
_MILLIMETRE = 1e-3  # in whole ones, a sum is the same in any order
_EDGES_ACROSS_A_CELL = 3.0  # at most, where there are cells enough
_FEWEST_CELLS, _MOST_SPARE_CELLS, _SPARE_CELLS_PER_EDGE = 256, 1 << 16, 64
_FEWEST_CELLS_PER_EDGE, _MOST_CELLS_PER_EDGE = 0.2, 4
_OFFSET = 0.37  # cells; a tile's edge that lay along a cell's would be filed on both sides


class AddedSolids:
    """`edges` is sorted by row only. An edge's owner is its piece's place in the latest list."""

    def __init__(self, bounds: Box) -> None:
        self._bounds = bounds
        self._pieces: Sequence[Piece] = ()  # held so that their ids stay theirs
        self._ids, self._summary = np.zeros(0, np.int64), np.zeros((3, 0), np.int64)
        self._outlines: WeakKeyDictionary[Wall | CarvedWall, Array] = WeakKeyDictionary()
        self.edges = hash_segments(_frame_for(bounds, self._summary), NO_EDGES)

    def blocks(self) -> Array:
        """A new array of what each piece blocks. A door is taken as shut."""
        return np.asarray(self._summary[_BLOCKS].astype(np.uint8))

    def update(self, pieces: Sequence[Piece]) -> None:
        """Hold these instead. Only the new ones are filed, unless the cells change size."""
        ids = np.fromiter(map(id, pieces), np.int64, len(pieces))
        places = _new_places(self._ids, ids)
        kept, is_new = np.flatnonzero(places != NOBODY), np.ones(len(pieces), np.bool_)
        is_new[places[kept]] = False
        summary, new = np.empty((3, len(pieces)), np.int64), np.flatnonzero(is_new).tolist()
        edges = self._edges_of(pieces, new)
        for row, before in zip(summary, self._summary, strict=True):
            row[places[kept]] = before[kept]
        summary[:, new] = self._summary_of(pieces, new, edges)
        frame, old = _frame_for(self._bounds, summary), self.edges
        if frame != old.frame:
            old, edges = hash_segments(frame, NO_EDGES), self._edges_of(pieces, range(len(pieces)))
        self.edges = _merged(old, places, hash_segments(frame, edges))
        self._pieces, self._ids, self._summary = pieces, ids, summary

    def _edges_of(self, pieces: Sequence[Piece], numbers: Sequence[int]) -> Array:
        return joined([self._outline_of(pieces[number]) for number in numbers], owner=numbers)

    def _outline_of(self, piece: Piece) -> Array:
        if piece is None:
            return NO_EDGES
        if isinstance(piece, LevelDoor):
            return outline(trimmed(piece.shape, self._bounds), solid=True)
        if (edges := self._outlines.get(piece)) is None:
            edges = self._outlines[piece] = outline(piece.shape, solid=True)
        return edges

    def _summary_of(self, pieces: Sequence[Piece], numbers: list[int], edges: Array) -> Array:
        spans, longest = edges["b"] - edges["a"], cell_for(self._bounds, _FEWEST_CELLS)
        lengths = np.minimum(np.sqrt(spans.real**2 + spans.imag**2), longest) // _MILLIMETRE
        whose, count = np.searchsorted(numbers, edges["owner"]), len(numbers)
        blocks = [_blocks_of(pieces[number]) for number in numbers]
        sums = np.bincount(whose, minlength=count), np.bincount(whose, lengths, count)
        return np.array([blocks, *sums], np.int64)


def _blocks_of(piece: Piece) -> Blocks:
    wall = piece.wall if isinstance(piece, CarvedWall) else piece
    return blocks_of(wall) if isinstance(wall, Wall) else Blocks.WALL


def _frame_for(bounds: Box, summary: Array) -> CellGrid:
    """Cells a few edges wide, which suits tiles however they huddle. They only halve or double."""
    edges = max(int(summary[_EDGES].sum()), 1)
    spare = min(_SPARE_CELLS_PER_EDGE * edges, _MOST_SPARE_CELLS)
    finest = 2 * cell_for(bounds, max(_MOST_CELLS_PER_EDGE * edges, spare))
    coarsest = cell_for(bounds, max(_FEWEST_CELLS_PER_EDGE * edges, _FEWEST_CELLS))
    wanted = _EDGES_ACROSS_A_CELL * _MILLIMETRE * int(summary[_EXTENT].sum()) / edges
    _, exponent = math.frexp(min(max(wanted, finest), coarsest))
    cell = math.ldexp(0.5, exponent)
    return frame_over(padded(bounds, _OFFSET * cell), cell)


def _new_places(old: Array, new: Array) -> Array:
    """The place in `new` of each of `old`, or NOBODY. Those that have one are in order."""
    most, places = min(len(old), len(new)), np.full(len(old), NOBODY, np.int64)
    head = int(np.append(old[:most] == new[:most], False).argmin())
    tail = int(np.append(old[::-1][: most - head] == new[::-1][: most - head], False).argmin())
    places[:head] = np.arange(head)
    places[len(old) - tail :] = np.arange(len(new) - tail, len(new))
    rest = old[head : len(old) - tail], new[head : len(new) - tail]
    _, was, now = np.intersect1d(*rest, return_indices=True)
    places[head + was] = head + now
    places[places < np.maximum.accumulate(places)] = NOBODY
    return places


def _merged(old: SpatialHash, places: Array, added: SpatialHash) -> SpatialHash:
    """The rows of two hashes as one, with the owners of the first renumbered or left out."""
    room = int(old.starts[BY_ROW, -1]) + int(added.starts[BY_ROW, -1])
    both = SpatialHash(old.frame, np.empty_like(old.starts[:1]), np.empty(room, ENTRY))
    return both._replace(entries=both.entries[: _merge(old, places, added, both)])


@entry
def _merge(old: SpatialHash, places: Ints, added: SpatialHash, out: SpatialHash) -> int:
    """Fill `out`, with each cell's entries in order of owner, and return how many there are."""
    count = 0
    for cell in range(old.frame.columns * old.frame.rows):
        out.starts[BY_ROW, cell] = count
        waiting, last = added.starts[BY_ROW, cell] + 0, added.starts[BY_ROW, cell + 1]
        for index in range(old.starts[BY_ROW, cell], old.starts[BY_ROW, cell + 1]):
            owner = places[old.entries[index].owner]
            while waiting < last and added.entries[waiting].owner < owner:
                out.entries[count], count, waiting = added.entries[waiting], count + 1, waiting + 1
            if owner != NOBODY:
                out.entries[count] = old.entries[index]
                out.entries[count].owner, count = owner, count + 1
        for index in range(waiting, last):
            out.entries[count], count = added.entries[index], count + 1
        out.starts[BY_ROW, cell + 1] = count
    return count
