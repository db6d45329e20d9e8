"""Draws vision cones, cut by whatever blocks the view."""

import numpy as np

from footfall.components.body import MOTION
from footfall.components.records import POINT, Array
from footfall.components.senses import VISION, Vision
from footfall.game.engine.core import Engine
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.painter import Painter

_MOST_CONES = 40  # the nearest to the middle of the screen
_RAYS = 48
_PAST_A_CORNER = 1e-4  # radians


def draw_cones(painter: Painter, engine: Engine, rows: Array, at: Array) -> None:
    eyes = engine.agents[VISION]
    seeing = np.flatnonzero(engine.agents.has(Vision)[rows])
    seeing = seeing[np.argsort(np.abs(at[seeing] - painter.camera.centre))][:_MOST_CONES]
    a, b = _blockers(engine)
    for eye, row in zip(at[seeing], rows[seeing], strict=True):
        facing = engine.agents[MOTION]["facing"][row]
        rim = eye + facing * _outline(
            (a - eye) / facing, (b - eye) / facing, eyes[row]["range"], eyes[row]["fov"]
        )
        fan = np.column_stack([np.full(len(rim) - 1, eye), rim[:-1], rim[1:]])
        painter.fill(fan.ravel(), palette.faded(palette.YELLOW, 0.11))


def _blockers(engine: Engine) -> tuple[Array, Array]:
    walls, obstacles = engine.space.opaque, engine.space.obstacles.index()
    entries = walls.entries[: walls.starts[0, -1]]
    entries, table = entries[entries["weight"] != 0], obstacles.table
    owners = np.repeat(np.arange(len(table)), table["last"] - table["first"])
    edges, offsets = (
        obstacles.edges[table["opaque"][owners]],
        table["at"][owners][table["opaque"][owners]],
    )
    return np.r_[entries["a"], edges["a"] + offsets], np.r_[entries["b"], edges["b"] + offsets]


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
