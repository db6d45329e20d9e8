"""Draws things: those on the ground, those that are carried, and shots."""

from collections.abc import Iterator

import numpy as np

from footfall.components.fields import FogCell
from footfall.components.frame_parts import Records
from footfall.components.looks import APPEARANCES, THINGS
from footfall.components.records import POINT, Array
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.fog import FogView
from footfall.game.tools.viewer.drawing.looks import (
    EntityLabels,
    Stances,
    colours_of,
    sizes_of,
    sprites_of,
)
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprite_shaders import Shape
from footfall.game.tools.viewer.drawing.sprites import NO_SPRITES, Sprites, in_view

_MARK_SIZE, _IMAGE_SIZE = 0.4, 0.6  # m
_CARRIED_SCALE = 0.7  # of those, so that the carrier shows too
_HELD_AHEAD = 0.6  # of the carrier's radius
_STREAK, _STREAK_WIDTH = 0.7, 0.05  # m
_LEAST_MARK, _LEAST_STREAK, _LEAST_STREAK_WIDTH = 4.0, 5.0, 1.6  # pixels


class ThingLayers:
    """The things of one frame that are in view. `lying`, `carried` and `flying` are sprites."""

    def __init__(self, scene: Scene) -> None:
        self._scene, frame = scene, scene.frame
        table, self._strings = frame.placed(THINGS)
        reaches = np.maximum(table["size"], _STREAK) + table["radius"]
        is_seen = in_view(scene.painter, table["at"], reaches) & ~table["is_hidden"]
        if scene.fog:
            is_seen &= _shown_through(scene.fog, table)
        is_carried, is_shot = table["is_carried"], table["is_shot"] & ~table["is_carried"]
        self._lying, carried, self._shots = (
            table.compress(is_seen & it) for it in (~(is_carried | is_shot), is_carried, is_shot)
        )
        carriers = frame.agents.find(carried["agent"])
        is_shown = ~frame[APPEARANCES].table["is_hidden"][carriers]
        self._carried, self._carriers = carried.compress(is_shown), carriers[is_shown]
        self.lying = self._upright(self._lying, 1.0) if len(self._lying) else NO_SPRITES
        self.carried = self._in_hand() if len(self._carried) else NO_SPRITES
        self.flying, self._streaks = NO_SPRITES, np.asarray(self._shots)
        if self._shots["image"].any():
            self.flying, self._streaks = self._in_flight()

    def labels(self) -> Iterator[EntityLabels]:
        """A carried thing's goes under its carrier, whose own is above."""
        frame = self._scene.frame
        for table in (self._lying, self._carried, self._shots):
            if len(rows := np.flatnonzero(table["label"])):
                some = table.take(rows)
                sizes = sizes_of(some, _IMAGE_SIZE)
                if table is self._carried:
                    carriers = self._carriers[rows]
                    sizes = -sizes_of(frame[APPEARANCES].table[carriers], 2 * frame.radii[carriers])
                yield EntityLabels(
                    some["label"], self._strings, some["entity"], some["at"], sizes / 2
                )

    def draw_streaks(self) -> None:
        """Draw the shots that have no picture."""
        if not len(table := self._streaks):
            return
        painter, agents = self._scene.painter, self._scene.frame.agents
        at, radii, zoom = table["at"], sizes_of(table, 2 * table["radius"]) / 2, painter.camera.zoom
        colours = colours_of(table["color"], self._strings, palette.SHOT)
        lengths = np.full(len(at), max(_STREAK, _LEAST_STREAK / zoom))
        # None sticks out behind whoever has just shot it.
        has_shooter = (shooters := agents.find(table["agent"])) >= 0
        flown = np.abs(at[has_shooter] - agents.at[shooters[has_shooter]])
        lengths[has_shooter] = np.minimum(lengths[has_shooter], flown)
        width = max(_STREAK_WIDTH * zoom, _LEAST_STREAK_WIDTH)
        tails, is_thin = at - _headings(table) * lengths, radii * zoom < width
        painter.lines(tails[is_thin], at[is_thin], colours[is_thin], width)
        painter.discs(at[radii > 0], radii[radii > 0], colours[radii > 0])

    def _upright(self, table: Array, scale: float) -> Sprites:
        facings, sizes = np.ones(len(table), POINT), sizes_of(table, scale * _IMAGE_SIZE)
        return self._sprites(table, facings, sizes, sizes_of(table, scale * _MARK_SIZE))

    def _in_hand(self) -> Sprites:
        """Each is ahead of its carrier, but as deep as that, so that nobody comes between."""
        frame, sprites = self._scene.frame, self._upright(self._carried, _CARRIED_SCALE)
        ahead = frame.facings[self._carriers] * frame.radii[self._carriers] * _HELD_AHEAD
        return sprites._replace(centres=sprites.centres + ahead)

    def _in_flight(self) -> tuple[Sprites, Array]:
        """The shots that have pictures, and the records of the rest."""
        shots = self._shots
        some = shots.take(rows := np.flatnonzero(shots["image"]))
        sizes = sizes_of(some, np.maximum(2 * some["radius"], _STREAK))
        sprites, is_plain = self._sprites(some, _headings(some), sizes, sizes), shots["image"] == 0
        is_plain[rows] = sprites.which < 0
        return sprites.some(np.flatnonzero(sprites.which >= 0)), shots.compress(is_plain)

    def _sprites(self, table: Array, facings: Array, sizes: Array, marks: Array) -> Sprites:
        scene, looks = self._scene, Records(table, self._strings)
        stances = Stances(table["entity"], table["at"], facings, table["pose"], sizes)
        radii = np.maximum(marks, _LEAST_MARK / scene.painter.camera.zoom) / 2
        return sprites_of(scene, looks, stances, Shape.DIAMOND, palette.THING, radii)


def _headings(shots: Array) -> Array:
    return np.asarray(np.exp(1j * np.angle(shots["step"])), POINT)


def _shown_through(fog: FogView, table: Array) -> Array:
    """A mask of the things that a team knows of. Those at rest show on any ground that it has seen.

    What a hidden agent carries has gone with that.
    """
    is_known = fog.covers(table["at"], FogCell.EVER) & (table["step"] == 0) & ~table["is_shot"]
    is_own = table["is_carried"] | (table["team"] == fog.team)
    return np.asarray(is_known | is_own | fog.covers(table["at"]))
