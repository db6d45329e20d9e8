"""Walls and terrain, merged for drawing. That is done in blocks, so an edit redoes only its own."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise, product
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.game.recording.construction import differences
from footfall.game.tools.viewer.drawing.painter import Figure, joined_figures
from footfall.systems.spatial.cell_grid import Box, meeting
from footfall.systems.spatial.outlines import polygonal, polygons_of

# Takes a block and the parts that reach into it. Gives shapes within it, each with its layer.
Merge: TypeAlias = Callable[[BaseGeometry, list[Any]], Iterable[tuple[Hashable, BaseGeometry]]]

_PRECISION = 1e-6  # m to which shapes are rounded, which closes the cracks between turned tiles
_LEAST_SIDE, _MOST_ACROSS = 8.0, 16  # m of a block; blocks along the level's longer side
_OFFSET = 0.381966  # of a block, so that no tile's edge lies along a border


class MergedBlocks:
    """`figures` has one for each layer. Their outlines leave out the borders between blocks."""

    def __init__(
        self,
        bounds: Box,
        merge: Merge,
        *,
        merges_empty: bool = False,
        start: Sequence[Any] | None = None,
    ) -> None:
        """`start` is parts for which `merge` would give nothing."""
        left, bottom, right, top = bounds
        side = max(_LEAST_SIDE, max(right - left, top - bottom) / _MOST_ACROSS)
        self._xs, self._ys = (
            np.r_[low, np.arange(low + side * _OFFSET, high, side), high]
            for low, high in ((left, right), (bottom, top))
        )
        spans = product(pairwise(self._xs), pairwise(self._ys))
        self._boxes = np.array([(x0, y0, x1, y1) for (x0, x1), (y0, y1) in spans])
        self._merge, self._merges_empty = merge, merges_empty
        self._parts: Sequence[Any] | None = start
        self._by_block: dict[int, dict[Hashable, Figure]] = {}
        self.figures: dict[Hashable, Figure] = {}

    def show(self, parts: Sequence[Any]) -> None:
        """Bring the figures up to date with these parts, each of which has a `shape`."""
        if parts is self._parts:
            return
        gone, come = differences(self._parts or (), parts)
        stale = {it for part in (*gone, *come) for it in meeting(self._boxes, part.shape.bounds)}
        if self._parts is None and self._merges_empty:
            stale = set(range(len(self._boxes)))
        self._parts = parts
        if not stale:
            return
        boxes = shapely.bounds([*map(attrgetter("shape"), parts)]).reshape(-1, 4)
        for block in sorted(stale):
            near = [parts[number] for number in meeting(boxes, self._boxes[block])]
            self._by_block[block] = self._figures_in(shapely.box(*self._boxes[block]), near)
        layers: defaultdict[Hashable, list[Figure]] = defaultdict(list)
        for own in self._by_block.values():
            for layer, figure in own.items():
                layers[layer].append(figure)
        self.figures = {layer: joined_figures(figures) for layer, figures in layers.items()}

    def _figures_in(self, block: BaseGeometry, parts: list[Any]) -> dict[Hashable, Figure]:
        layers: defaultdict[Hashable, list[BaseGeometry]] = defaultdict(list)
        for layer, shape in self._merge(block, parts):
            layers[layer] += [] if shape.is_empty else [shape]
        figures = {layer: Figure(shapes) for layer, shapes in layers.items() if shapes}
        for each in figures.values():
            is_kept = np.ones(len(each.a), np.bool_)
            for borders, axis in ((self._xs[1:-1], np.real), (self._ys[1:-1], np.imag)):
                gaps = np.abs(axis([each.a, each.b])[..., None] - borders)
                is_kept &= ~(gaps < _PRECISION).all(axis=0).any(axis=-1)
            each.a, each.b = each.a[is_kept], each.b[is_kept]
        return figures


def union_within(block: BaseGeometry, parts: Iterable[Any]) -> BaseGeometry:
    """The area of a block that some parts cover."""
    return union_of(polygons_of(shapely.intersection([part.shape for part in parts], block)))


def union_of(areas: Any) -> BaseGeometry:
    return polygonal(shapely.union_all(areas, grid_size=_PRECISION))


def less(shape: BaseGeometry, other: BaseGeometry) -> BaseGeometry:
    return polygonal(shapely.difference(shape, other, grid_size=_PRECISION))
