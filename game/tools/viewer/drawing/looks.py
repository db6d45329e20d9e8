"""Draws the parts of a `Look`, for many agents or things at once."""

from collections.abc import Mapping

import numpy as np

from footfall.components.frame_parts import Records
from footfall.components.looks import rgba
from footfall.components.records import Array
from footfall.game.recording.assets import Assets
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.sprites import MOST_IMAGES, draw_sprites

_MOST_LABELS = 100  # the nearest to the middle of the picture


def colours_of(looks: Records, usual: Array) -> Array:
    """`usual`, which has a colour for each, with their own colours written over it."""
    if (own := np.flatnonzero(looks.table["color"])).size:
        numbers, which = np.unique(looks.table["color"][own], return_inverse=True)
        usual[own] = np.array([rgba(looks.strings[it]) for it in numbers.tolist()])[which]
    return usual


def draw_images(
    painter: Painter, looks: Records, assets: Assets, at: Array, radii: Array, facings: Array
) -> Array | slice:
    """Draw those whose images can be found, and return an index of the rest."""
    if not looks.table["image"].any():
        return slice(None)
    numbers, which = np.unique(looks.table["image"], return_inverse=True)
    images = [assets.image(looks.strings[it]) if it else None for it in numbers.tolist()]
    found, is_found = list(filter(None, images)), np.array([it is not None for it in images])
    layers = np.where(is_found, is_found.cumsum() - 1, -1)[which]
    for first in range(0, len(found), MOST_IMAGES):
        some = (layers >= first) & (layers < first + MOST_IMAGES)
        bodies = at[some], radii[some], facings[some]
        draw_sprites(painter, found[first : first + MOST_IMAGES], layers[some] - first, *bodies)
    return np.asarray(layers < 0)


def draw_labels(
    painter: Painter, looks: Records, tops: Array, ids: Array, names: Mapping[int, str]
) -> None:
    """Write each one's label, or else its name, above the point in `tops`."""
    labels = looks.table["label"]
    shown = np.flatnonzero((labels != 0) | np.isin(ids, list(names)))
    for index in shown[np.argsort(np.abs(tops[shown] - painter.camera.centre))[:_MOST_LABELS]]:
        text = looks.strings[labels[index]] if labels[index] else names[ids[index]]
        painter.label(text, tops[index], palette.TEXT, (0.5, 0), 5)
