"""The changes to a `GridPart`. Each grid is stored as its cells' differences from the last."""

import math
import zlib
from itertools import zip_longest
from typing import NamedTuple

import msgspec
import numpy as np

from footfall.components.frame_parts import ByteGrid, GridPart
from footfall.components.records import Array
from footfall.game.recording.assets import Assets
from footfall.game.recording.container import Notes, unpack_bytes

_CELLS_PER_ROW = 64  # that cost about as much to record as one agent at one tick
_LEAST_CELL, _FURTHEST = 1e-9, 1e12  # m

_Grids = tuple[ByteGrid, ...]


class _StoredGrid(NamedTuple):
    name: str
    x: float
    y: float
    cell: float
    shape: tuple[int, int]
    low: float
    high: float
    steps: bytes  # compressed; empty if no cell has changed

    def check(self) -> None:
        is_placed = _LEAST_CELL <= self.cell <= _FURTHEST >= max(abs(self.x), abs(self.y))
        if not (is_placed and 0 <= self.high - self.low < math.inf and min(self.shape) > 0):
            raise ValueError
        if self.steps and len(unpack_bytes(self.steps)) != math.prod(self.shape):
            raise ValueError


_Changes = list[tuple[int, list[_StoredGrid]]]


class GridCodec:
    """The `ChangeCodec` of a `GridPart`."""

    def __init__(self, part: GridPart) -> None:
        self._latest: _Grids = part.blank(0)
        self._stored: list[_StoredGrid] = []  # what the latest would be, if it came again

    @property
    def rows(self) -> int:
        return sum(grid.cells.size for grid in self._latest) // _CELLS_PER_ROW

    def change_to(self, value: _Grids, tick: int) -> tuple[list[_StoredGrid] | None, int]:
        stored, cells = [], 0
        for grid, earlier in zip_longest(value, self._latest[: len(value)]):
            before = _cells_of(earlier, grid.cells.shape)
            steps = grid.cells if before is None else grid.cells - before
            data = zlib.compress(steps.tobytes(), 1) if before is None or steps.any() else b""
            place = grid.origin.real, grid.origin.imag, grid.cell, grid.cells.shape
            stored.append(_StoredGrid(grid.name, *place, grid.low, grid.high, data))
            cells += steps.size * bool(data)
        is_same, self._latest = stored == self._stored, value
        self._stored = [each._replace(steps=b"") for each in stored]
        return None if is_same else stored, cells // _CELLS_PER_ROW

    def encode(self, changes: _Changes, notes: Notes, assets: Assets) -> object:
        return changes.copy()

    def decode(self, stored: msgspec.Raw, notes: Notes) -> _Changes:
        changes = msgspec.json.decode(stored, type=_Changes)
        for _, grids in changes:
            for grid in grids:
                grid.check()
        return changes

    def apply(self, state: _Grids | None, changes: _Changes) -> _Grids:
        grids = state or ()
        for _, stored in changes:
            pairs = zip_longest(stored, grids[: len(stored)])
            grids = tuple(_changed(earlier, each) for each, earlier in pairs)
        return grids

    def value_at(self, state: _Grids | None, tick: int) -> _Grids:
        return state or ()


def _cells_of(grid: ByteGrid | None, shape: tuple[int, ...]) -> Array | None:
    """Those of the grid that stood in a place of the list before, if it had this shape."""
    return grid.cells if grid and grid.cells.shape == shape else None


def _changed(earlier: ByteGrid | None, stored: _StoredGrid) -> ByteGrid:
    name, x, y, cell, shape, low, high, steps = stored
    cells = _cells_of(earlier, shape)
    if steps:
        changes = np.frombuffer(unpack_bytes(steps), np.uint8).reshape(shape)
        cells = changes if cells is None else cells + changes
    elif cells is None:  # the chunk that had them is lost
        cells = np.zeros((1, 1), np.uint8)
    return ByteGrid(name, complex(x, y), cell, cells, low, high)
