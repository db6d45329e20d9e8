"""Helps to draw a grid of cells as one picture."""

import numpy as np

from footfall.components.frame_parts import ByteGrid
from footfall.components.records import Array
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.systems.spatial.cell_grid import Box, CellGrid, column_of, padded, row_of

_MOST_TEXELS = 2048  # across a picture of cells


def cells_in_view(painter: Painter, frame: CellGrid, margin: int = 0) -> tuple[Array, Box]:
    """The numbers of the cells on screen, thinned if there are too many, and the box they fill."""
    left, bottom, right, top = padded(painter.camera.box, margin * frame.cell)
    columns = np.arange(column_of(frame, left), column_of(frame, right) + 1)
    rows = np.arange(row_of(frame, bottom), row_of(frame, top) + 1)
    low = frame.origin + complex(columns[0], rows[0]) * frame.cell
    high = low + complex(len(columns), len(rows)) * frame.cell
    stride = 1 + 2 * max(len(columns), len(rows)) // _MOST_TEXELS
    cells = rows[::stride, None] * frame.columns + columns[::stride]
    return cells, (low.real, low.imag, high.real, high.imag)


def frame_of_grid(grid: ByteGrid) -> CellGrid:
    rows, columns = grid.cells.shape
    return CellGrid(grid.origin, grid.cell, 1 / grid.cell, columns, rows)


def tinted(colour: Colour, alphas: Array) -> Array:
    """RGBA pixels of one colour, with these opacities."""
    pixels = np.empty((*alphas.shape, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = 255 * np.array(colour[:3]), 255 * alphas
    return pixels
