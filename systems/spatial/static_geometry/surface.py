"""The terrain at one moment. Later patches lie on top."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Terrain
from footfall.components.records import Array
from footfall.systems.memory import ArrayCache
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.hashing import SpatialHash, fitting_frame, hash_segments
from footfall.systems.spatial.outlines import joined, outline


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

    def __init__(
        self,
        bounds: Box,
        patches: tuple[Terrain, ...],
        trim: Callable[[BaseGeometry], BaseGeometry],
        earlier: "Surface | None",
    ) -> None:
        self._bounds, self.patches = bounds, patches
        self._borders: ArrayCache[TerrainBorders] = ArrayCache(lambda it: it.hashed.entries.nbytes)
        # By the identities of a patch and those over it, which `patches` keeps alive.
        self._known: dict[tuple[int, ...], VisiblePatch] = {}
        self.visible_parts: list[VisiblePatch] = []
        for patch, covers in zip(patches, _covers(patches), strict=True):
            key = id(patch), *map(id, covers)
            if (part := earlier._known.get(key) if earlier else None) is None:
                over = shapely.union_all([each.shape for each in covers])
                part = VisiblePatch(trim(patch.shape).difference(over))
            self._known[key] = part
            self.visible_parts.append(part)

    @cached_property
    def terrain_speeds(self) -> TerrainBorders:
        return self.borders_for(tuple(patch.speed for patch in self.patches))

    def borders_for(self, values: tuple[float, ...]) -> TerrainBorders:
        """The borders for a value on each patch. An infinite one has none: nobody crosses it."""
        if values not in self._borders:
            counted = [number for number, value in enumerate(values) if value not in (1, math.inf)]
            borders = joined(
                [self.visible_parts[number].edges for number in counted],
                weight=[values[number] - 1 for number in counted],
            )
            self._borders[values] = TerrainBorders(
                borders, self.hashed(borders), min([1.0, *values])
            )
        return self._borders[values]

    def hashed(self, borders: Array) -> SpatialHash:
        return hash_segments(fitting_frame(self._bounds, borders["a"]), borders)


def _covers(patches: Sequence[Terrain]) -> list[list[Terrain]]:
    """For each patch, the later ones whose bounds meet its own."""
    covers: list[list[Terrain]] = [[] for _ in patches]
    if len(patches) > 1:
        shapes = [patch.shape for patch in patches]
        for lower, upper in sorted(shapely.STRtree(shapes).query(shapes).T.tolist()):
            if upper > lower:
                covers[lower].append(patches[upper])
    return covers
