"""Draws a level's tile art."""

from functools import cached_property

import numpy as np
import shapely
from pyglet import gl

from footfall.game.levels.level import Artwork, Level
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.game.tools.viewer.drawing.sprites import StandingPictures
from footfall.game.tools.viewer.drawing.textures import KeptTextures, upload

_ART_SAMPLES = 64  # along each side of it, for the colour of its ground


class ArtworkView:
    """A level's tile art, ready to draw. `time` is in seconds, for animated tiles."""

    def __init__(self, level: Level, art: Artwork) -> None:
        self._level, self._art = level, art

    def draw_below(self, painter: Painter, time: float) -> None:
        """Draw the layers that lie under the characters."""
        image, box = self._art
        if not painter.resource(KeptTextures).bind(gl.GL_TEXTURE_2D, [image]):
            upload(gl.GL_TEXTURE_2D, np.asarray(image)[::-1], gl.GL_LINEAR_MIPMAP_NEAREST)
        painter.draw_bound_texture(box)

    def standing(self, painter: Painter, time: float) -> StandingPictures | None:
        """The tile objects in view, which are sorted in among the characters."""
        return None

    def draw_above(self, painter: Painter, time: float) -> None:
        """Draw the layers that lie over the characters."""

    @cached_property
    def colour_of_ground(self) -> Colour:
        """What is typical of the art between the level's walls."""
        image, (left, bottom, right, top) = self._art
        shares = (np.arange(_ART_SAMPLES) + 0.5) / _ART_SAMPLES
        xs, ys = np.meshgrid(left + shares * (right - left), top - shares * (top - bottom))
        pixels = np.asarray(image.resize((_ART_SAMPLES,) * 2, resample=0).convert("RGBA")) / 255
        is_ground = shapely.contains_xy(self._level.walkable, xs, ys)
        if not is_ground.any():
            return palette.FLOOR
        colours, alphas = np.hsplit(pixels[is_ground], [3])
        shown = colours * alphas + np.array(palette.FLOOR[:3]) * (1 - alphas)
        return faded(tuple(np.median(shown, axis=0).tolist()), 1.0)
