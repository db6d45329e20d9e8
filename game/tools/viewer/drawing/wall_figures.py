"""A level's walls as figures: all of them merged, and how they differ from those in its art."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Wall
from footfall.game.levels.level import Level
from footfall.game.recording.construction import differences
from footfall.game.tools.viewer.drawing.blocks import MergedBlocks, less, union_within
from footfall.game.tools.viewer.drawing.painter import NO_FIGURE, Figure


class WallLayer(Enum):
    FLOOR = auto()  # what the solid walls leave, so that overlapping ones share an outline
    SOLID = auto()
    GLASS = auto()
    CLEARED = auto()  # where art shows a wall that has gone


class WallFigures:
    """The floor, the solid walls and the glass. They are merged only when they are asked for."""

    def __init__(self, level: Level) -> None:
        self._level, self._blocks = level, MergedBlocks(level.bounds, _merge, merges_empty=True)
        self._walls: tuple[Wall, ...] | None = None
        self._figures: Mapping[Any, Figure] = {}

    def of(self, walls: tuple[Wall, ...], layer: WallLayer) -> Figure:
        if walls is not self._walls:
            self._walls = walls
            if walls == self._level.walls:
                self._figures = self._as_it_began
            else:
                self._blocks.show(walls)
                self._figures = self._blocks.figures
        return self._figures.get(layer, NO_FIGURE)

    @cached_property
    def _as_it_began(self) -> Mapping[Any, Figure]:
        """The layers of the level's own walls. It has merged most of them already."""
        level, frame = self._level, shapely.box(*self._level.bounds)
        glass = [wall.shape for wall in level.walls if wall.see_through]
        solid = [wall.shape for wall in level.walls if not wall.see_through]
        floor = Figure(frame - shapely.union_all(solid) if glass else level.walkable)
        around = Figure(frame)
        around.triangles = np.r_[around.triangles, floor.triangles[::-1]]
        layers = {WallLayer.FLOOR: floor, WallLayer.GLASS: Figure(glass)}
        return layers | ({WallLayer.SOLID: around} if solid else {})


class WallChanges:
    """What has been built and cleared, compared with the `painted` walls that art shows."""

    def __init__(self, level: Level, painted: tuple[Wall, ...]) -> None:
        self.painted, self._blocks = painted, MergedBlocks(level.bounds, self._merge, start=painted)
        self._traceless: Collection[Wall] = ()

    def show(self, walls: tuple[Wall, ...], traceless: Collection[Wall]) -> None:
        """Compare these walls. Those that are `traceless` leave no patch on the art if they go."""
        self._traceless = traceless
        self._blocks.show(walls)

    def of(self, layer: WallLayer) -> Figure:
        return self._blocks.figures.get(layer, NO_FIGURE)

    def _merge(
        self, block: BaseGeometry, walls: list[Wall]
    ) -> Iterator[tuple[WallLayer, BaseGeometry]]:
        near = [self.painted[number] for number in sorted(self._tree.query(block))]
        gone, come = differences(near, walls)
        # What is left of a carved wall has come as new pieces, which lie within the old wall.
        were = _solid_and_glass(block, [wall for wall in gone if wall not in self._traceless])
        solid, glass = map(less, _solid_and_glass(block, come), were)
        yield from ((WallLayer.SOLID, solid), (WallLayer.GLASS, glass))
        yield from ((WallLayer.CLEARED, less(each, union_within(block, walls))) for each in were)

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree([wall.shape for wall in self.painted])


def _merge(block: BaseGeometry, walls: list[Wall]) -> Iterator[tuple[WallLayer, BaseGeometry]]:
    solid, glass = _solid_and_glass(block, walls)
    yield from ((WallLayer.SOLID, solid), (WallLayer.GLASS, glass))
    yield WallLayer.FLOOR, less(block, solid)


def _solid_and_glass(block: BaseGeometry, walls: Sequence[Wall]) -> list[BaseGeometry]:
    return [
        union_within(block, (wall for wall in walls if wall.see_through == is_glass))
        for is_glass in (False, True)
    ]
