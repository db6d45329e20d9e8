"""Terrain, merged for drawing: as the viewer's tints, or as a game's ground."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, cast

from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Terrain
from footfall.game.levels.formats.wall_selection import words_in
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.blocks import MergedBlocks, less, union_of, union_within
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.systems.spatial.cell_grid import Box

_WATER, _MUD, _ROAD = (0.13, 0.3, 0.47, 1.0), (0.27, 0.21, 0.15, 1.0), (0.2, 0.22, 0.25, 1.0)
_GROUNDS: dict[str, Colour] = {
    word: colour
    for words, colour in (
        ("water river lake pond sea ford shallows", _WATER),
        ("mud swamp marsh bog dirt", _MUD),
        ("road path pavement bridge", _ROAD),
        ("grass forest woods bushes", (0.14, 0.27, 0.18, 1.0)),
        ("sand", (0.44, 0.38, 0.25, 1.0)),
        ("ice snow", (0.42, 0.52, 0.6, 1.0)),
        ("lava fire", (0.6, 0.22, 0.08, 1.0)),
    )
    for word in words.split()
}


def tint_of(patch: Terrain) -> Colour:
    """A colour that tells a patch's cost."""
    tint = palette.ORANGE if 1 < patch.cost < math.inf else palette.BLUE
    return faded(tint, round(min(0.08 + 0.05 * abs(math.log(patch.cost)), 0.25), 2))


def ground_of(patch: Terrain) -> Colour | None:
    """What a player sees of it. A mere cost only sways routes, so that has no look."""
    named = (_GROUNDS[word] for word in words_in(patch.name or "") if word in _GROUNDS)
    felt = _WATER if patch.cost == math.inf else _MUD if patch.speed < 1 else _ROAD
    return next(named, felt if patch.cost == math.inf or patch.speed != 1 else None)


class TerrainFigures:
    """A level's terrain in the colours that `colour_of` gives."""

    def __init__(self, bounds: Box, colour_of: Callable[[Terrain], Colour | None]) -> None:
        self._blocks = MergedBlocks(bounds, partial(_merge, colour_of))

    def draw(
        self, painter: Painter, patches: tuple[Terrain, ...], edge_opacity: float, veil: float = 0
    ) -> None:
        """Draw the patches. `veil` is how far what lies under them is dimmed first."""
        self._blocks.show(patches)
        for layer, figure in self._blocks.figures.items():
            colour = cast(Colour, layer)
            painter.figure(figure, faded(palette.FLOOR, veil) if veil else None)
            painter.figure(figure, colour, faded(colour, edge_opacity))


def _merge(
    colour_of: Callable[[Terrain], Colour | None], block: BaseGeometry, patches: list[Terrain]
) -> Iterator[tuple[Colour, BaseGeometry]]:
    """What shows of each sort of terrain, with its colour. Later patches lie on top."""
    shown: dict[tuple[Any, ...], BaseGeometry] = {}
    for sort, alike in groupby(patches, attrgetter("cost", "name", "speed")):
        area = union_within(block, alike)
        for other in [it for it in shown if it != sort and shown[it].intersects(area)]:
            shown[other] = less(shown[other], area)
        shown[sort] = union_of([shown[sort], area]) if sort in shown else area
    for sort, area in shown.items():
        if colour := colour_of(Terrain(cast(Any, area), *sort)):
            yield colour, area
