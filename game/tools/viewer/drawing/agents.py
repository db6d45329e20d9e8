"""Draws the agents of a snapshot: as discs or sprites, with their labels."""

import numpy as np

from footfall.components.looks import Appearances, rgba
from footfall.components.records import Array
from footfall.components.travel import Status
from footfall.game.recording.frames import Frame
from footfall.game.recording.sprites import Sprites
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import MOST_IMAGES, Painter

_MOST_LABELS = 100  # the nearest to the middle of the picture


def draw_agents(painter: Painter, snapshot: Frame, sprites: Sprites, selected: int | None) -> None:
    at, radii, facings = snapshot.agents.at, snapshot.radii, snapshot.facings
    colours, pixel = _colours(snapshot), 1 / painter.camera.zoom
    discs: Array | slice = slice(None)
    if (appearances := snapshot.appearances) and appearances.table["image"].any():
        discs = ~_draw_sprites(painter, snapshot, appearances, sprites)
    painter.discs(at[discs], radii[discs], colours[discs], facings=facings[discs])
    # Trouble is marked by a ring as well as by colour.
    troubled = (snapshot.statuses == Status.UNREACHABLE) | (snapshot.statuses == Status.BLOCKED)
    painter.discs(at[troubled], radii[troubled] + 4 * pixel, palette.VERMILION, ring=1.3)
    chosen = snapshot.agents.ids == selected
    painter.discs(at[chosen], radii[chosen] + 7 * pixel, palette.TEXT, ring=2)
    _draw_labels(painter, snapshot)


def _colours(snapshot: Frame) -> Array:
    colours: Array = palette.STATUSES.take(snapshot.statuses, axis=0)
    if (appearances := snapshot.appearances) and (
        own := np.flatnonzero(appearances.table["color"])
    ).size:
        numbers, which = np.unique(appearances.table["color"][own], return_inverse=True)
        colours[own] = np.array([rgba(appearances.phrases[it]) for it in numbers.tolist()])[which]
    return colours


def _draw_sprites(
    painter: Painter, snapshot: Frame, appearances: Appearances, sprites: Sprites
) -> Array:
    """Returns a mask of those that it drew."""
    numbers, which = np.unique(appearances.table["image"], return_inverse=True)
    images = [sprites.image(appearances.phrases[it]) if it else None for it in numbers.tolist()]
    found, is_found = list(filter(None, images)), np.array([it is not None for it in images])
    layers = np.where(is_found, is_found.cumsum() - 1, -1)[which]
    for first in range(0, len(found), MOST_IMAGES):
        some = (layers >= first) & (layers < first + MOST_IMAGES)
        bodies = snapshot.agents.at[some], snapshot.radii[some], snapshot.facings[some]
        painter.sprites(found[first : first + MOST_IMAGES], layers[some] - first, *bodies)
    return layers >= 0


def _draw_labels(painter: Painter, snapshot: Frame) -> None:
    ids, at, appearances = snapshot.agents.ids, snapshot.agents.at, snapshot.appearances
    labels = appearances.table["label"] if appearances else np.zeros(len(ids), np.int64)
    shown = np.flatnonzero((labels != 0) | np.isin(ids, list(snapshot.names)))
    for index in shown[np.argsort(np.abs(at[shown] - painter.camera.centre))[:_MOST_LABELS]]:
        text = (
            appearances.phrases[labels[index]]
            if appearances and labels[index]
            else snapshot.names[ids[index]]
        )
        painter.label(text, at[index] + 1j * snapshot.radii[index], palette.TEXT, (0.5, 0), 5)
