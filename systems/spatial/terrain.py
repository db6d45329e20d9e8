"""The terrain at one moment, and what it costs to walk over. Later patches lie on top."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Terrain
from footfall.components.records import Array, Floats, Points
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.memory_limits import ArrayCache
from footfall.systems.spatial import hashing
from footfall.systems.spatial.cell_grid import Box, cell_of, rows_along
from footfall.systems.spatial.hashing import Outlines, SpatialHash, entries_along, hash_of
from footfall.systems.spatial.outlines import joined, outline, trimmed
from footfall.systems.spatial.vectors import TOLERANCE, cross, length
from footfall.systems.spatial.walls import winding

# Lines are priced this far off their true place, so that none starts exactly on a border.
_OFF_BORDER = 0.7548776662e-7 + 0.5698402910e-7j


@dataclass(frozen=True)
class VisiblePatch:
    """The part of a patch that no later one covers. To those who may not enter, it is a wall."""

    shape: BaseGeometry

    @cached_property
    def edges(self) -> Array:
        return outline(self.shape)

    @cached_property
    def fence(self) -> Array:
        return outline(self.shape, solid=True)


class TerrainBorders(NamedTuple):
    """Outlines whose winding number is some value, such as the cost, less that on plain ground."""

    borders: Array
    hashed: SpatialHash
    least: float  # of the values, plain ground's included

    def is_same_as(self, other: "TerrainBorders") -> bool:
        return self is other or np.array_equal(self.borders, other.borders)


class Surface:
    """The patches of terrain, and the part of each that shows."""

    def __init__(self, bounds: Box, patches: tuple[Terrain, ...], earlier: Self | None) -> None:
        self._bounds, self.patches = bounds, patches
        self._borders: ArrayCache[TerrainBorders] = ArrayCache(lambda it: it.hashed.entries.nbytes)
        # By the identities of a patch and those over it, which `patches` keeps alive.
        self._known: dict[tuple[int, ...], VisiblePatch] = {}
        self.visible_parts: list[VisiblePatch] = []
        shapes = np.array([patch.shape for patch in patches], object)
        above: list[list[Terrain]] = [[] for _ in patches]  # later ones whose bounds meet its own
        for lower, upper in sorted(shapely.STRtree(shapes).query(shapes).T.tolist()):
            if upper > lower:
                above[lower].append(patches[upper])
        for patch, covers in zip(patches, above, strict=True):
            key = id(patch), *map(id, covers)
            if (part := earlier._known.get(key) if earlier else None) is None:
                over = shapely.union_all([each.shape for each in covers])
                part = VisiblePatch(trimmed(patch.shape, bounds).difference(over))
            self._known[key] = part
            self.visible_parts.append(part)

    @cached_property
    def terrain_speeds(self) -> TerrainBorders:
        return self.borders_for(tuple(patch.speed for patch in self.patches))

    def borders_for(self, values: tuple[float, ...]) -> TerrainBorders:
        """The borders for a value on each patch. An infinite one has none: nobody crosses it."""
        if values not in self._borders:
            counted = [number for number, value in enumerate(values) if value not in (1, math.inf)]
            outlines = [self.visible_parts[number].edges for number in counted]
            borders = joined(outlines, weight=[values[number] - 1 for number in counted])
            hashed = hashing.hash_to_fit(self._bounds, borders)
            self._borders[values] = TerrainBorders(borders, hashed, min([1.0, *values]))
        return self._borders[values]


@inline
def price(terrain: Outlines, a: complex, b: complex) -> float:
    """The cost of walking straight from `a` to `b`."""
    if len(hash_of(terrain).entries) == 0:
        return length(b - a)
    return length(b - a) * _mean_cost(terrain, a + _OFF_BORDER, b + _OFF_BORDER)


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
        out[index] = 1.0 + winding(terrain, points[index] + _OFF_BORDER)
