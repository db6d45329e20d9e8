"""What is drawn in front of what: layers under and over the characters, and objects among them."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import shapely

from footfall.components.records import Array
from footfall.game.levels.art.model import Placements, corners_of, extent_of
from footfall.game.levels.formats.wall_selection import names_a_wall, words_in
from footfall.game.levels.map_details import is_chosen, names_of_layer
from footfall.systems.spatial.cell_grid import Box

_OVERHEAD = re.compile(r"above|overhead|foreground|(roof|rooftop|treetop)s?|canop(y|ies)")
_UNDERFOOT = re.compile(r"below|background|(ground|floor|shadow|decal|rug|carpet)s?")
_NO_CHARACTERS = re.compile(r"(door|terrain|room|waypoint|link|light|trigger|zone|region|bound)s?")
_GROUND_SHARE = 0.5  # of the fullest layer's area, that the ground has at least
_HAIR = 1e-3  # pixels by which an object stands before the one that it is on


class Height(Enum):
    BELOW = auto()
    STANDING = auto()
    ABOVE = auto()


class ArtLayer(NamedTuple):
    """One visible layer of a map."""

    path: tuple[str, ...]  # its groups, and last its own name
    placed: Placements
    area: float = 0.0  # in pixels, that its tiles cover
    boxes: Sequence[Box] | None = None  # if it holds objects: those of their shapes, in metres
    above: bool | None = None  # its property

    def is_named(self, words: re.Pattern[str], *, or_group: bool = False) -> bool:
        names = self.path if or_group else self.path[-1:]
        return any(words.fullmatch(word) for name in names for word in words_in(name))


def heights_of(layers: Sequence[ArtLayer], chosen: Sequence[str] | None) -> list[Height]:
    """Where each layer goes. `chosen` is `above=`, which overrules the map and the guess."""
    fullest = max((layer.area for layer in layers), default=0)
    ground = next((n for n, it in enumerate(layers) if it.area >= fullest * _GROUND_SHARE), 0)
    guessed, heights = _seem_overhead(layers, ground), []
    for number, layer in enumerate(layers):
        is_above = number in guessed if layer.above is None else layer.above
        if chosen is not None:
            is_above = is_chosen(chosen, names_of_layer(layer.path))
        is_flat = layer.above is False or number < ground or layer.is_named(_UNDERFOOT)
        lower = Height.BELOW if is_flat or layer.boxes is None else Height.STANDING
        heights.append(Height.ABOVE if is_above else lower)
    return heights


def _seem_overhead(layers: Sequence[ArtLayer], ground: int) -> set[int]:
    """The tile layers above the characters' layer, and the top layers that are named as roofs.

    Only top layers are taken, so that the map still looks as it does in its editor.
    """
    numbers = range(ground + 1, len(layers))
    characters = max((n for n in numbers if _holds_characters(layers[n])), default=len(layers))
    found = set()
    for number in reversed(numbers):
        layer = layers[number]
        is_tiles = layer.boxes is None
        is_roof = layer.above or layer.is_named(_OVERHEAD, or_group=True)
        if is_roof or (is_tiles and number > characters):
            found.add(number)
        elif is_tiles and layer.area:
            break
    return found


def _holds_characters(layer: ArtLayer) -> bool:
    is_other = any(map(layer.is_named, (_NO_CHARACTERS, _OVERHEAD, _UNDERFOOT)))
    is_other |= names_a_wall(layer.path[-1]) or layer.above is not None
    return layer.boxes is not None and not is_other


def feet_of(tiles: Array) -> Array:
    """The points by which objects are sorted. They come in the order that their editor draws them.

    That is the middle of the bottom edge, unless it is on an earlier object, as a cup's is on a
    table. Then it is just before that object's.
    """
    low, high = extent_of(corners_of(tiles))
    feet = (low.real + high.real) / 2 + 1j * high.imag
    boxes = shapely.STRtree(shapely.box(low.real, low.imag, high.real, high.imag))
    upper, lower = boxes.query(shapely.points(feet.real, feet.imag), "within")
    for cup, table in zip(upper[upper > lower], lower[upper > lower], strict=True):
        feet.imag[cup] = max(feet.imag[cup], feet.imag[table] + _HAIR)
    return np.asarray(feet)
