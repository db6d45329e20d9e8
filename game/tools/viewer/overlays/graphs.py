"""Draws a navigation graph, plain or coloured by area."""

import math

import numpy as np

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.cells import cells_in_view
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.systems.navigation.graphs.model import Graph, GridGraph, Network
from footfall.systems.spatial.cell_grid import CellGrid, inside

_MOST_EDGES = 60_000
_LEAST_BORDERED_CELL = 5  # pixels; smaller cells get no lines between them


def draw_graph(painter: Painter, graph: Graph, by_area: bool) -> None:
    if isinstance(graph, GridGraph):
        _draw_cells(painter, graph, by_area)
        return
    at, heads = graph.nodes["at"], graph.edges["to"]
    tails = np.repeat(np.arange(graph.size), np.diff(graph.first_edge))
    in_view = inside(at, painter.camera.box)
    is_open = _are_open(graph)[graph.edges["gate"]]
    shown = np.flatnonzero((tails < heads) & is_open & (in_view[tails] | in_view[heads]))
    shown = shown[:: 1 + len(shown) // _MOST_EDGES]
    colours = _area_colours(graph.area[graph.patch] * by_area, 1.0)
    alpha = np.clip(8 / math.sqrt(len(shown) + 1), 0.08, 0.55)
    painter.lines(at[tails[shown]], at[heads[shown]], colours[tails[shown]] * (1, 1, 1, alpha))
    is_hub = graph.nodes["spread"][in_view] == 1
    radii = np.where(is_hub, 0.12, 0.04)
    painter.discs(at[in_view], radii, colours[in_view], least=2.5 if is_hub.all() else 1)


def _are_open(network: Network) -> Array:
    """A mask of the places in `gate_doors` from which to the end of the list no door is shut."""
    doors = network.gate_doors
    shut_so_far, ends = np.append(network.shut, False)[doors].cumsum(), np.flatnonzero(doors < 0)
    before = np.append(0, shut_so_far[:-1])
    return np.asarray(shut_so_far[ends.repeat(np.diff(ends, prepend=-1))] == before)


def _area_colours(labels: Array, alpha: float) -> Array:
    """A colour for each label. They are ranked first, or a few sparse ones might share a hue."""
    colours: Array = palette.AREAS[np.unique(labels, return_inverse=True)[1] % len(palette.AREAS)]
    colours[..., 3] = alpha
    return colours


def _draw_cells(painter: Painter, grid: GridGraph, by_area: bool) -> None:
    cells, box = cells_in_view(painter, grid.frame)
    is_free = grid.free[cells]
    colours = np.zeros((*cells.shape, 4))
    if by_area:
        colours[is_free] = _area_colours(grid.area[grid.patch[cells[is_free]]], 0.25)
    else:
        colours[is_free] = faded(palette.SKY, 0.12)
        colours[~is_free] = faded(palette.VERMILION, 0.25)
    painter.image(255 * colours, box)
    if not by_area:
        draw_borders(painter, grid.frame, faded(palette.BACKDROP, 0.5))


def cell_centres(frame: CellGrid, cells: Array) -> Array:
    rows, columns = np.divmod(cells, frame.columns)
    return np.asarray(frame.origin + (columns + 0.5 + 1j * (rows + 0.5)) * frame.cell)


def draw_borders(painter: Painter, frame: CellGrid, colour: palette.Colour) -> None:
    if frame.cell * painter.camera.zoom >= _LEAST_BORDERED_CELL:
        left, bottom, right, top = box = cells_in_view(painter, frame)[1]
        xs = np.arange(left, right + frame.cell / 2, frame.cell)
        ys = np.arange(bottom, top + frame.cell / 2, frame.cell)
        painter.grid(box, xs, ys, colour)
