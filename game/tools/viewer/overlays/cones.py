"""Draws what agents can see, as beams of light in their colours."""

from collections.abc import Mapping

import numpy as np
from pyglet import gl

from footfall.components.looks import APPEARANCES, rgba
from footfall.components.records import Array, as_pairs
from footfall.game.tools.viewer.drawing import palette, shaders
from footfall.game.tools.viewer.drawing.painter import blending
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.systems.spatial.cell_grid import circle_round

# Those nearest the middle of the picture are drawn: at least, at most, and to fill it how often.
_FEWEST, _MOST, _MOST_COVER = 40, 500, 1.0
_SIDES = 8  # of the polygon round a cone's arc
_NARROWEST, _SHORTEST = 0.05, 1e-6  # degrees and m, so that no side is a sliver
_STRENGTH = 0.5  # at the eye of a cone of 90° or less


def draw_cones(scene: Scene, through_fog: bool) -> None:
    """`through_fog` is for after the shade is drawn, to dim them as its fog would have."""
    painter, frame, looks = scene.painter, scene.frame, scene.frame[APPEARANCES]
    if not len(chosen := _chosen(scene)):
        return
    eyes, at, facings = looks.table.take(chosen), frame.agents.at[chosen], frame.facings[chosen]
    widths = np.radians(np.maximum(eyes["fov"], _NARROWEST), dtype=float)
    aheads = facings * np.maximum(eyes["range"], _SHORTEST)
    arcs = np.exp(1j * widths[:, None] * np.linspace(-0.5, 0.5, _SIDES + 1))
    horizons = (aheads / np.cos(widths / _SIDES / 2))[:, None] * arcs
    corners, owners = scene.blockers.fans(at, horizons)
    styles = np.zeros((len(chosen), 8), np.float32)
    styles[:, :4] = _colours_of(eyes["color"], looks.strings)
    styles[:, 3] *= _STRENGTH / np.sqrt(np.maximum(eyes["fov"] / 90, 1))
    styles[:, 4:7] = np.column_stack([np.sin(widths / 2), np.cos(widths / 2), eyes["fov"] >= 360])
    offsets = as_pairs((corners - at[owners]) / aheads[owners])
    data = np.hstack([painter.to_pixels(corners), offsets, styles[owners]], dtype=np.float32)
    with blending(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_COLOR):  # so that overlaps never burn out
        if through_fog and scene.shade:
            scene.shade.bind()
            painter.draw(shaders.FOGGED_CONE, data, gl.GL_TRIANGLES, shaded=scene.shade.corners)
        else:
            painter.draw(shaders.CONE, data, gl.GL_TRIANGLES)


def _chosen(scene: Scene) -> Array:
    """The indices of the agents whose cones are drawn."""
    camera, eyes = scene.painter.camera, scene.frame[APPEARANCES].table
    centre, radius = circle_round(camera.box)
    gaps = np.abs(scene.frame.agents.at - centre)
    near = np.flatnonzero((eyes["fov"] > 0) & (gaps < eyes["range"] + radius))
    if len(near) > _MOST:
        near = near[np.argpartition(gaps[near], _MOST)[:_MOST]]
    near = near[np.argsort(gaps[near])]
    areas = (
        np.radians(eyes["fov"][near]) / 2 * (eyes["range"][near].astype(float) * camera.zoom) ** 2
    )
    count = np.searchsorted(areas.cumsum(), _MOST_COVER * camera.width * camera.height)
    return near[: max(int(count), _FEWEST)]


def _colours_of(numbers: Array, strings: Mapping[int, str]) -> Array:
    kinds, which = np.unique(numbers, return_inverse=True)
    return np.array([rgba(strings[it]) if it else palette.YELLOW for it in kinds.tolist()])[which]
