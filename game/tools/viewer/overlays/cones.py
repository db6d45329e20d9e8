"""Draws vision cones, cut by whatever blocks the view."""

import numpy as np

from footfall.components.looks import APPEARANCES
from footfall.components.records import POINT, Array
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter

_MOST_CONES = 40  # the nearest to the middle of the screen
_RAYS = 48
_PAST_A_CORNER = 1e-4  # radians


def draw_cones(painter: Painter, snapshot: Frame, a: Array, b: Array) -> None:
    """`a` and `b` are the ends of the edges that stop sight."""
    eyes, at = snapshot[APPEARANCES].table, snapshot.agents.at
    seeing = np.flatnonzero(eyes["fov"])
    for index in seeing[np.argsort(np.abs(at[seeing] - painter.camera.centre))][:_MOST_CONES]:
        eye, facing = at[index], snapshot.facings[index]
        cone = float(eyes["range"][index]), float(eyes["fov"][index])
        rim = eye + facing * _outline((a - eye) / facing, (b - eye) / facing, *cone)
        fan = np.column_stack([np.full(len(rim) - 1, eye), rim[:-1], rim[1:]])
        painter.fill(fan.ravel(), palette.faded(palette.YELLOW, 0.11))


def _outline(a: Array, b: Array, reach: float, fov: float) -> Array:
    """The rim of what is seen from the origin looking along +x, past the segments ab."""
    is_near = np.abs(a + b) / 2 <= reach + np.abs(b - a) / 2
    a, span, half = a[is_near], (b - a)[is_near], np.radians(fov) / 2
    corners = np.angle(a[np.abs(a) < reach])
    angles = np.unique(
        np.r_[np.linspace(-half, half, _RAYS), corners - _PAST_A_CORNER, corners + _PAST_A_CORNER]
    )
    rays = np.exp(1j * angles[np.abs(angles) <= half])[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        turn = (rays.conj() * span).imag
        distance, along = (a.conj() * span).imag / turn, (a.conj() * rays).imag / turn
    distance = np.where((distance > 0) & (along >= 0) & (along <= 1), distance, reach)
    return np.asarray(rays[:, 0] * distance.min(axis=1, initial=reach), POINT)
