"""Draws things: those on the ground, those that are carried, and shots."""

import numpy as np

from footfall.components.fields import FogCell
from footfall.components.frame_parts import Records
from footfall.components.looks import THINGS
from footfall.components.records import POINT, Array
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.fog import FogView
from footfall.game.tools.viewer.drawing.looks import colours_of, draw_images, draw_labels
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import Colour

_MARK_RADIUS, _IMAGE_RADIUS = 0.2, 0.3  # m
_CARRIED_SCALE = 0.7  # of those, so that the carrier shows too
_HELD_AHEAD = 0.6  # of the carrier's radius
_STREAK, _STREAK_WIDTH = 0.7, 0.05  # m
_LEAST_STREAK, _LEAST_STREAK_WIDTH = 5.0, 1.6  # pixels
_LABEL_HEIGHT = 22  # pixels
_MARGIN = 1.0  # m beyond the picture, from where a thing may still reach into it


class ThingLayers:
    """The things of one frame that are in view, in the layers that they are drawn in."""

    def __init__(self, painter: Painter, frame: Frame, assets: Assets, fog: FogView | None) -> None:
        self._painter, self._frame, self._assets, self._fog = painter, frame, assets, fog
        table, self._strings = frame.placed(THINGS)
        camera, at = painter.camera, table["at"] - painter.camera.centre
        beyond = np.maximum(
            np.abs(at.real) - camera.width / camera.zoom / 2,
            np.abs(at.imag) - camera.height / camera.zoom / 2,
        )
        is_seen = beyond <= table["radius"] + _MARGIN
        if fog:
            is_seen &= _shown_through(fog, table)
        is_carried, is_shot = table["is_carried"], table["is_shot"] & ~table["is_carried"]
        self._lying, self._carried, self._shots = (
            table.compress(is_seen & it) for it in (~(is_carried | is_shot), is_carried, is_shot)
        )
        carriers = frame.agents.find(self._carried["agent"])
        self._carried["at"] += frame.facings[carriers] * frame.radii[carriers] * _HELD_AHEAD

    def draw_below_agents(self) -> None:
        self._draw_upright(self._lying, 1.0)

    def draw_above_agents(self) -> None:
        self._draw_upright(self._carried, _CARRIED_SCALE)
        if len(self._shots):
            self._draw_shots(self._shots)

    def draw_labels(self) -> None:
        """A carried thing's goes under its carrier, whose own is above."""
        below = -1j * (2 * _IMAGE_RADIUS + _LABEL_HEIGHT / self._painter.camera.zoom)
        above = 1j * _IMAGE_RADIUS
        for table, offset in ((self._lying, above), (self._carried, below), (self._shots, above)):
            some = table.compress(table["label"] != 0)
            if self._fog and table is self._lying:
                some = some.compress(self._fog.covers(some["at"]))
            looks = Records(some, self._strings)
            draw_labels(self._painter, looks, some["at"] + offset, some["entity"], {})

    def _draw_upright(self, table: Array, scale: float) -> None:
        if count := len(table):
            looks, at = Records(table, self._strings), table["at"]
            radii, facings = np.full(count, scale * _IMAGE_RADIUS), np.ones(count, POINT)
            plain = draw_images(self._painter, looks, self._assets, at, radii, facings)
            colours = _colours(looks, palette.THING)[plain]
            self._painter.diamonds(at[plain], scale * _MARK_RADIUS, colours)

    def _draw_shots(self, table: Array) -> None:
        painter, looks = self._painter, Records(table, self._strings)
        at, radii, zoom = table["at"], table["radius"], painter.camera.zoom
        headings = np.exp(1j * np.angle(table["step"]))
        sizes = np.maximum(radii, _STREAK / 2)
        plain = draw_images(painter, looks, self._assets, at, sizes, headings)
        at, radii, colours = at[plain], radii[plain], _colours(looks, palette.SHOT)[plain]
        lengths = np.full(len(at), max(_STREAK, _LEAST_STREAK / zoom))
        # None sticks out behind whoever has just shot it.
        agents = self._frame.agents
        has_shooter = (shooters := agents.find(table["agent"][plain])) >= 0
        flown = np.abs(at[has_shooter] - agents.at[shooters[has_shooter]])
        lengths[has_shooter] = np.minimum(lengths[has_shooter], flown)
        width = max(_STREAK_WIDTH * zoom, _LEAST_STREAK_WIDTH)
        tails, is_thin = at - headings[plain] * lengths, radii * zoom < width
        painter.lines(tails[is_thin], at[is_thin], colours[is_thin], width)
        painter.discs(at[radii > 0], radii[radii > 0], colours[radii > 0])


def _shown_through(fog: FogView, table: Array) -> Array:
    """A mask of the things that a team knows of. Those at rest show on any ground that it has seen.

    What a hidden agent carries has gone with that.
    """
    is_known = fog.covers(table["at"], FogCell.EVER) & (table["step"] == 0) & ~table["is_shot"]
    is_own = table["is_carried"] | (table["team"] == fog.team)
    return np.asarray(is_known | is_own | fog.covers(table["at"]))


def _colours(looks: Records, usual: Colour) -> Array:
    return colours_of(looks, np.tile(np.array(usual, np.float32), (len(looks.table), 1)))
