"""Makes sprites and labels of the looks of many agents or things at once."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from footfall.components.frame_parts import Records
from footfall.components.looks import rgba
from footfall.components.records import Array
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.animation import pictures_of
from footfall.game.tools.viewer.drawing.painter import LEAST_RADIUS
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprite_shaders import Shape
from footfall.game.tools.viewer.drawing.sprites import Sprites

_MOST_LABELS = 100  # the nearest to the middle of the picture
_WHITE = np.ones(4, np.float32)
_LABEL_GAP = 5  # pixels from what it names


class Stances(NamedTuple):
    """Where and how some entities stand. The arrays have a row for each."""

    entities: Array
    at: Array
    facings: Array  # unit vectors, which their images rotate to
    poses: Array
    sizes: Array  # m, of their images' longer sides


class EntityLabels(NamedTuple):
    """Texts to write beside some entities. The arrays have a row for each."""

    numbers: Array  # of each one's label, or 0 for its name
    strings: Mapping[int, str]
    entities: Array
    at: Array
    heights: Array  # m from there up to its top; or down to its foot, for a label beneath it


def sprites_of(
    scene: Scene,
    looks: Records,
    stances: Stances,
    shape: Shape,
    usual: Array | Colour,
    shape_radii: Array,
) -> Sprites:
    """Their pictures. Those without one are a `shape`, in their own colour or else the `usual`."""
    least, at, view = (
        LEAST_RADIUS / scene.painter.camera.zoom,
        stances.at,
        (scene.frame, scene.assets),
    )
    if not looks.table["image"].any():
        across = stances.facings * np.maximum(shape_radii, least)
        colours = colours_of(looks.table["color"], looks.strings, usual)
        return Sprites([], np.full(len(at), shape.value), at, across, 1j * across, at.imag, colours)
    cutouts, which, clips = pictures_of(looks, stances.poses, stances.entities, *view)
    halves, rotates = np.maximum(stances.sizes / 2, least), clips["rotates"]
    ways = halves * np.where(rotates, stances.facings, 1) if rotates.any() else halves + 0j
    across, up, colours = ways * clips["width"], ways * (1j * clips["height"]), _WHITE
    if len(plain := np.flatnonzero(clips["count"] == 0)):
        which[plain] = shape
        across[plain] = stances.facings[plain] * np.maximum(shape_radii[plain], least)
        up[plain], colours = 1j * across[plain], np.ones((len(at), 4), np.float32)
        usual = usual[plain] if isinstance(usual, np.ndarray) else usual
        colours[plain] = colours_of(looks.table["color"][plain], looks.strings, usual)
    return Sprites(cutouts, which, at, across, up, at.imag, np.broadcast_to(colours, (len(at), 4)))


def sizes_of(looks: Array, usual: Array | float) -> Array:
    """In metres, for some records of looks."""
    sizes = looks["size"].copy()
    np.copyto(sizes, usual, where=sizes == 0)
    return np.asarray(sizes)


def colours_of(numbers: Array, strings: Mapping[int, str], usual: Array | Colour) -> Array:
    """The colour that each number stands for, or the usual one for 0."""
    if not numbers.any():
        return np.broadcast_to(np.asarray(usual, np.float32), (len(numbers), 4))
    distinct = np.unique(numbers)
    known = np.array(
        [rgba(strings[it]) if it else (0,) * 4 for it in distinct.tolist()], np.float32
    )
    colours = known.take(np.searchsorted(distinct, numbers), axis=0)
    return colours if distinct[0] else np.where((numbers == 0)[:, None], usual, colours)


def draw_labels(scene: Scene, groups: Sequence[EntityLabels]) -> None:
    """Write those that neither fog nor darkness hides."""
    painter = scene.painter
    found: list[tuple[float, str, complex, float]] = []
    for numbers, strings, entities, at, heights in (it for it in groups if len(it.at)):
        distances = np.where(scene.reveals(at), np.abs(at - painter.camera.centre), np.inf)
        nearest = np.argsort(distances)[:_MOST_LABELS]
        for row in nearest[distances[nearest] < np.inf].tolist():
            text = strings[numbers[row]] if numbers[row] else scene.frame.names[entities[row]]
            found.append((distances[row], text, at[row], heights[row]))
    for _, text, point, height in sorted(found, key=itemgetter(0))[:_MOST_LABELS]:
        anchor, rise = ((0.5, 0), _LABEL_GAP) if height >= 0 else ((0.5, 1), -_LABEL_GAP)
        painter.label(text, point + 1j * height, palette.TEXT, anchor, rise)
