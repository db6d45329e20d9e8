"""Draws vision cones, cut by whatever blocks the view."""

import numpy as np

from footfall.components.looks import APPEARANCES
from footfall.components.records import Array
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.systems.spatial.raycast.lidar import visible_rim

_MOST_CONES = 40  # the nearest to the middle of the screen
_RAYS = 48


def draw_cones(painter: Painter, snapshot: Frame, a: Array, b: Array) -> None:
    """`a` and `b` are the ends of the edges that stop sight."""
    eyes, at = snapshot[APPEARANCES].table, snapshot.agents.at
    seeing = np.flatnonzero(eyes["fov"])
    for index in seeing[np.argsort(np.abs(at[seeing] - painter.camera.centre))][:_MOST_CONES]:
        eye, facing = at[index], snapshot.facings[index]
        cone = float(eyes["range"][index]), float(eyes["fov"][index])
        rim = eye + facing * visible_rim((a - eye) / facing, (b - eye) / facing, *cone, _RAYS)
        fan = np.column_stack([np.full(len(rim) - 1, eye), rim[:-1], rim[1:]])
        painter.fill(fan.ravel(), palette.faded(palette.YELLOW, 0.11))
