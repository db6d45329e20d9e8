"""Darkens the picture to the ambient light, but for where lights shine."""

import numpy as np

from footfall.components.light import AMBIENT, LIGHTS
from footfall.components.records import Array
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.fog import FogView
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.systems.spatial.cell_grid import circle_round
from footfall.systems.spatial.raycast.visible_area import visible_fans

_SIDES = 12  # of the polygon round a light's disc
_HORIZON = np.exp(2j * np.pi * np.arange(_SIDES + 1) / _SIDES) / np.cos(np.pi / _SIDES)


def draw_light(painter: Painter, frame: Frame, a: Array, b: Array, fog: FogView | None) -> None:
    """`a` and `b` are the ends of the edges that cast shadows."""
    lights, (centre, radius) = frame.placed(LIGHTS).table, circle_round(painter.camera.box)
    lights = lights.compress(np.abs(lights["at"] - centre) < lights["range"] + radius)
    at, ranges = lights["at"], lights["range"].astype(float)
    reaches = np.minimum(ranges, np.abs(at - centre) + radius)  # no further than the picture
    triangles, owners = visible_fans(a, b, at, reaches[:, None] * _HORIZON)
    with painter.lighting(frame[AMBIENT][0]):
        painter.glows(triangles, (triangles - at[owners]) / ranges[owners])
        if fog:  # or torches would give away whoever it hides
            fog.draw(painter, once_seen=1.0)
