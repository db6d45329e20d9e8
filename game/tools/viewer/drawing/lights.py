"""Darkens the picture to the ambient light, but for where lights shine."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pyglet import gl

from footfall.components.light import AMBIENT, LIGHTS
from footfall.components.records import Array, as_pairs
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette, shaders
from footfall.game.tools.viewer.drawing.fog import FogView
from footfall.game.tools.viewer.drawing.light_map import LightMap
from footfall.game.tools.viewer.drawing.painter import QUADS, Painter, blending
from footfall.systems.spatial.cell_grid import circle_round
from footfall.systems.spatial.raycast.visible_area import visible_fans

_DARKEST = 0.3  # of its brightness, that what has no light keeps, so that it can still be made out
_SIDES = 12  # of the polygon round a light's disc
_HORIZON = np.exp(2j * np.pi * np.arange(_SIDES + 1) / _SIDES) / np.cos(np.pi / _SIDES)


def draw_light(painter: Painter, frame: Frame, a: Array, b: Array, fog: FogView | None) -> None:
    """`a` and `b` are the ends of the edges that cast shadows."""
    lights, (centre, radius) = frame.placed(LIGHTS).table, circle_round(painter.camera.box)
    lights = lights.compress(np.abs(lights["at"] - centre) < lights["range"] + radius)
    at, ranges = lights["at"], lights["range"].astype(float)
    reaches = np.minimum(ranges, np.abs(at - centre) + radius)  # no further than the picture
    triangles, owners = visible_fans(a, b, at, reaches[:, None] * _HORIZON)
    with _lighting(painter, frame[AMBIENT][0]):
        _draw_glows(painter, triangles, (triangles - at[owners]) / ranges[owners])
        if fog:  # or torches would give away whoever it hides
            fog.draw(painter, once_seen=1.0)


@contextmanager
def _lighting(painter: Painter, ambient: float) -> Iterator[None]:
    """Within this, draw light. Then all that was drawn before is lit by that and `ambient`."""
    with painter.resource(LightMap).drawn_afresh():
        yield
    width, height = painter.camera.width, painter.camera.height
    screen = np.array([[-width, -height, width, height]], np.float32) / 2
    with blending(gl.GL_ONE, gl.GL_SRC_ALPHA):
        style = {"darkest": _DARKEST, "warmth": palette.LAMPLIGHT}
        painter.draw(shaders.DARKNESS, screen, QUADS, ambient=ambient, **style)


def _draw_glows(painter: Painter, corners: Array, offsets: Array) -> None:
    """Add light to triangles, given each corner's offset from its light, in ranges."""
    data = np.hstack([painter.to_pixels(corners), as_pairs(offsets)]).astype(np.float32)
    with blending(gl.GL_ONE, gl.GL_ONE):
        painter.draw(shaders.GLOW, data, gl.GL_TRIANGLES)
