"""The terrain at one moment, and what it costs to walk over. Later patches lie on top."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Terrain
from footfall.components.records import Array, Floats, Points
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.memory_limits import ArrayCache
from footfall.systems.spatial import hashing
from footfall.systems.spatial.cell_grid import Box, CellGrid, cell_of, rows_along
from footfall.systems.spatial.hashing import Outlines, SpatialHash, entries_along, hash_of
from footfall.systems.spatial.islands import Island, Islands, IslandSort, united, without
from footfall.systems.spatial.outlines import joined
from footfall.systems.spatial.rehashing import NO_EDGES, EdgeList, Rehasher
from footfall.systems.spatial.vectors import TOLERANCE, cross, length
from footfall.systems.spatial.walls import winding

# Lines are priced this far off their true place, so that none starts exactly on a border.
_OFF_BORDER = 0.7548776662e-7 + 0.5698402910e-7j


# Weights are rounded so that their sums are exact, and so no price depends on far-off borders.
_WEIGHT_BITS, _MOST_EXACT_WEIGHT = 46, 2.0**14


class TerrainLayer(NamedTuple):
    """The terrain that shows, as islands."""

    islands: Islands
    frame: CellGrid  # of the hashes of its borders
    fitted_to: int  # how many edges there were when that was chosen

    def holding(self, islands: Islands, bounds: Box) -> "TerrainLayer":
        """With other islands. The frame is fitted again whenever the edges have doubled."""
        if len(islands.edges) > 2 * self.fitted_to:
            return layer_of(islands, bounds)
        return self._replace(islands=islands)


def layer_of(islands: Islands, bounds: Box) -> TerrainLayer:
    frame = hashing.fitting_frame(bounds, islands.edges["a"])
    return TerrainLayer(islands, frame, len(islands.edges))


def sort_of(patch: Terrain) -> IslandSort:
    return IslandSort(0, float(patch.cost), patch.name and str(patch.name), float(patch.speed))


def visible_parts(patches: Sequence[Terrain], shapes: Array) -> list[Island]:
    """What later patches of other sorts leave of each. `shapes` are theirs, or parts of those."""
    sorts, above = [*map(sort_of, patches)], defaultdict[int, list[BaseGeometry]](list)
    for lower, upper in sorted(shapely.STRtree(shapes).query(shapes).T.tolist()):
        if upper > lower and sorts[upper] != sorts[lower]:
            above[lower].append(shapes[upper])
    left = [without(it, united(above[n])) if n in above else it for n, it in enumerate(shapes)]
    return [*map(Island, left, sorts)]


class TerrainBorders(NamedTuple):
    """Outlines whose winding number is some value, such as the cost, less that on plain ground."""

    borders: Array
    hashed: SpatialHash
    least: float  # of the values, plain ground's included
    is_exact: bool  # whether sums of its weights are

    @property
    def edges(self) -> EdgeList:
        return EdgeList(NO_EDGES, self.borders)


class Surface:
    """The patches of terrain, and the islands of them that show."""

    def __init__(self, patches: tuple[Terrain, ...], layer: TerrainLayer, hashes: Rehasher) -> None:
        self.patches, self.layer, self._hashes = patches, layer, hashes
        self._borders: ArrayCache[TerrainBorders] = ArrayCache(lambda it: it.hashed.entries.nbytes)
        self.sorts, self.sort_numbers = layer.islands.sorts()

    @cached_property
    def terrain_speeds(self) -> TerrainBorders:
        return self.borders_for(tuple(sort.speed for sort in self.sorts), "speed")

    def borders_for(self, values: tuple[float, ...], role: Hashable) -> TerrainBorders:
        """The borders for a value on each sort. An infinite one has none: nobody crosses it."""
        if values not in self._borders:
            weights, is_exact = _rounded(np.where(np.isinf(values), 0.0, np.subtract(values, 1.0)))
            borders = self.edges_of(weights != 0.0, weight=weights)
            hashed = self.hash_of(borders, role)
            least = 1.0 + float(weights.min(initial=0.0))
            self._borders[values] = TerrainBorders(borders, hashed, least, is_exact)
        return self._borders[values]

    def edges_of(self, is_chosen: Array, *, fenced: bool = False, **labels: Array) -> Array:
        """Those of the sorts in a mask. `weight=` or `owner=` gives that field for each sort."""
        islands, is_among = self.layer.islands, is_chosen[self.sort_numbers]
        if not is_among.any():
            return NO_EDGES
        if fenced:
            edges = joined([each.fence for each in compress(islands.members, is_among.tolist())])
        else:
            edges = islands.edges_of(is_among)
        for name, values in labels.items():
            counts = islands.summary["edges"][is_among]
            edges[name] = values[self.sort_numbers[is_among]].repeat(counts)
        return edges

    def hash_of(self, borders: Array, role: Hashable) -> SpatialHash:
        return self._hashes.hash_of(
            ("terrain", role), self.layer.frame, EdgeList(NO_EDGES, borders)
        )


def _rounded(weights: Array) -> tuple[Array, bool]:
    """The weights as whole multiples of one small step, unless they differ too much for that."""
    if (largest := np.abs(weights).max(initial=1.0)) > _MOST_EXACT_WEIGHT:
        return weights, False
    step = math.ldexp(1.0, math.frexp(largest)[1] - _WEIGHT_BITS)
    return np.round(weights / step) * step, True


@inline
def price(terrain: Outlines, a: complex, b: complex) -> float:
    """The cost of walking straight from `a` to `b`."""
    if len(hash_of(terrain).entries) == 0:
        return length(b - a)
    return length(b - a) * _mean_cost(terrain, a + _OFF_BORDER, b + _OFF_BORDER)


@inline
def cost_at(terrain: SpatialHash, point: complex) -> float:
    """The cost of a metre at a point."""
    return 1.0 + winding(terrain, point + _OFF_BORDER)


@kernel
def _mean_cost(terrain: Outlines, a: complex, b: complex) -> float:
    """The mean cost along ab: that at `a`, changed by each border for the share beyond it."""
    span, borders = b - a, hash_of(terrain)
    mean = 1.0 + winding(terrain, a)
    for row in range(*rows_along(borders.frame, a, b, TOLERANCE)):
        for index in range(*entries_along(borders, row, a, b, TOLERANCE)):
            border = borders.entries[index]
            leaving = cross(span, border.b - a) > 0.0
            if (cross(span, border.a - a) > 0.0) == leaving:
                continue
            edge = border.b - border.a
            share = cross(border.a - a, edge) / cross(span, edge)
            if 0.0 <= share < 1.0 and cell_of(borders.frame, a + span * share) == border.cell:
                weight = hashing.weight_of(terrain, border)
                mean += (1.0 - share) * (-weight if leaving else weight)
    return mean


@entry
def read_values(terrain: SpatialHash, points: Points, out: Floats) -> None:
    """Write the terrain's cost or speed at each point to `out`."""
    for index in range(len(points)):
        out[index] = cost_at(terrain, points[index])
