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
from footfall.game.tools.viewer.drawing.atlas import Cutout
from footfall.game.tools.viewer.drawing.painter import LEAST_RADIUS
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprite_shaders import Shape
from footfall.game.tools.viewer.drawing.sprites import Sprites

_MOST_LABELS = 100  # the nearest to the middle of the picture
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
    least, count = LEAST_RADIUS / scene.painter.camera.zoom, len(stances.at)
    cutouts, which, plain = list[Cutout](), np.full(count, shape.value), np.arange(count)
    across, up = np.zeros((2, count), stances.at.dtype)
    colours = np.ones((count, 4), np.float32)
    if looks.table["image"].any():
        view = scene.frame, scene.assets
        cutouts, which, clips = pictures_of(looks, stances.poses, stances.entities, *view)
        halves = np.maximum(stances.sizes / 2, least)
        ways = np.where(clips["rotates"], stances.facings, 1) if clips["rotates"].any() else 1 + 0j
        across, up = ways * (halves * clips["width"]), 1j * ways * (halves * clips["height"])
        plain = np.flatnonzero(clips["count"] == 0)
    if len(plain):
        rows = slice(None) if len(plain) == count else plain
        which[rows] = shape
        across[rows] = stances.facings[rows] * np.maximum(shape_radii[rows], least)
        up[rows] = 1j * across[rows]
        usual = usual[rows] if isinstance(usual, np.ndarray) else usual
        colours[rows] = colours_of(looks.table["color"][rows], looks.strings, usual)
    return Sprites(cutouts, which, stances.at, across, up, stances.at.imag, colours)


def sizes_of(looks: Array, usual: Array | float) -> Array:
    """In metres, for some records of looks."""
    return np.where(looks["size"] > 0, looks["size"], usual)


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
