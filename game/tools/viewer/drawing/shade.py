"""Darkens a picture by its fog and its light, with one small texture and one pass over it."""

import math
from typing import Any

import numpy as np
from pyglet import gl

from footfall.components.light import AMBIENT
from footfall.components.records import Array
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette, shaders
from footfall.game.tools.viewer.drawing.blockers import Blockers
from footfall.game.tools.viewer.drawing.fog import FogView
from footfall.game.tools.viewer.drawing.lights import light_over
from footfall.game.tools.viewer.drawing.painter import QUADS, Painter, blending
from footfall.game.tools.viewer.drawing.texels import KeptArrays, Texels
from footfall.game.tools.viewer.drawing.textures import upload
from footfall.systems.looks.shade import filters, packing
from footfall.systems.looks.shade.fog import veil
from footfall.systems.looks.shade.polygons import fill_outlines

_ONCE_SEEN = 0.45  # of its brightness, that ground keeps when it is no longer seen
_DARKEST = 0.3  # likewise what has no light, in the viewer, so that it can still be made out
_NIGHT = np.array([1.14, 1.04, 0.86])  # powers of the ambient light in a game, which turn it blue
_GLOW, _GLOW_OVER_ART = 0.24, 0.1  # of a light's colour, that even black takes on
_WARMTH = np.array([1.0, 0.84, 0.62])  # of that, by channel, against a floor that is blue
_TOE = 0.6  # the level under which a game's light eases out
_CLEAR = -1 << 24  # a texel with neither light nor fog
_PENUMBRA, _MOST_BLURS = 0.15, 5  # m, the standard deviation of a shadow's edge; and rounds
# In a wall, light falls by a factor of e in the first of these, and by 1 in the second.
_WALL_FALL, _WALL_DEPTH = 4.0, 1.7  # m


class _ShadeTexture:
    def __init__(self) -> None:
        self.name = gl.GLuint()
        gl.glGenTextures(1, self.name)


class Shade:
    """The light and the fog over one picture. With `is_dark` false, it is as if by day."""

    def __init__(
        self,
        painter: Painter,
        frame: Frame,
        blockers: Blockers,
        fog: FogView | None,
        *,
        is_dark: bool,
        is_game: bool,
    ) -> None:
        self._painter, self._is_game = painter, is_game
        self._ambient = frame[AMBIENT][0] if is_dark else 1.0
        self._texels = texels = Texels(painter.camera, painter.resource(KeptArrays))
        (self._floor,) = texels.planes("floor", 1, 0)
        fill_outlines(texels.of(blockers.a), texels.of(blockers.b), self._floor)
        if fog:
            now, self._clarity = fog.seen_over(texels, frame)
            veil(now, _ONCE_SEEN, self._clarity)
            self._soften(self._clarity[None], most_blurs=1)
        else:
            now = self._clarity = texels.planes("seen", 1, 1)[0]
        self._light = (
            light_over(texels, frame, blockers) if is_dark else texels.planes("light", 3, 0)
        )
        if is_dark:
            self._soften_light(now)

    def light_at(self, points: Array) -> Array:
        """The light that is drawn at each point, from 0 to 1. Out of view it is the ambient."""
        spots, (rows, columns) = self._texels.of(points), self._texels.shape
        is_in = (spots.real >= 0) & (spots.real < columns) & (spots.imag >= 0) & (spots.imag < rows)
        x, y = spots.real[is_in].astype(np.int64), spots.imag[is_in].astype(np.int64)
        levels = np.full(len(points), self._ambient)
        levels[is_in] += self._light[:, y, x].max(axis=0)
        return levels.clip(max=1)

    def draw(self, has_art: bool) -> None:
        """Shade all that has been drawn so far."""
        painter, texels = self._painter, self._texels.planes("spare", 1)[0].view("<i4")
        packing.pack(self._light, self._clarity, _TOE * self._is_game, texels)
        self.bind()
        upload(gl.GL_TEXTURE_2D, texels[..., None].view(np.uint8), gl.GL_LINEAR, gl.GL_LINEAR)
        runs = packing.runs_in(texels)
        if self._ambient == 1:
            runs = runs[runs[:, 4] != _CLEAR]
        colours = runs[:, 4:].astype("<i4").view(np.uint8)
        data = np.hstack([self._in_pixels(runs[:, :4]), colours / 255], dtype=np.float32)
        is_even, style = runs[:, 4] != packing.UNEVEN, self._style(has_art)
        # Without a GPU, reading the texture takes two thirds of the time.
        with blending(gl.GL_ONE, gl.GL_SRC1_COLOR):
            painter.draw(shaders.EVEN_SHADE, data[is_even], QUADS, **style)
            painter.draw(shaders.SHADE, data[~is_even], QUADS, shaded=self.corners, **style)

    def bind(self) -> None:
        """Bind the texture that `draw` fills, whose alpha is how clear of fog each texel is."""
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._painter.resource(_ShadeTexture).name)

    @property
    def corners(self) -> tuple[float, ...]:
        """The box that the texture fills, in pixels from the middle of the screen."""
        box = self._texels.box
        return tuple(self._painter.to_pixels([complex(*box[:2]), complex(*box[2:])]).ravel())

    def _in_pixels(self, boxes: Array) -> Array:
        """Boxes of texels, likewise. They meet between pixels, so that none is shaded twice."""
        camera = self._painter.camera
        half, low = np.tile([camera.width / 2, camera.height / 2], 2), self.corners[:2] * 2
        return np.asarray(np.rint(boxes * (self._texels.size * camera.zoom) + low + half) - half)

    def _style(self, has_art: bool) -> dict[str, Any]:
        """The viewer is as bright as `sim.light_at` says. A game's lights fall off all the way."""
        if self._is_game:
            unlit, gain = self._ambient**_NIGHT, 1 - self._ambient
        else:
            unlit, gain = np.full(3, _DARKEST + (1 - _DARKEST) * self._ambient), 1 - _DARKEST
        glow = (_GLOW_OVER_ART if has_art else _GLOW) * gain**0.25 * _WARMTH
        style = {"unlit": unlit, "gain": gain - glow, "glow": glow, "fog": unlit * palette.FOG[:3]}
        return {name: tuple(value) for name, value in style.items()}

    def _soften_light(self, now: Array) -> None:
        """Only what is seen `now` is lit, or a lantern would show through fog."""
        filters.expose(self._floor, now, 1.0 if self._is_game else 1 - self._ambient, self._light)
        self._soften(self._light, _MOST_BLURS)

    def _soften(self, planes: Array, most_blurs: int) -> None:
        """Let them reach a little way into walls, and blur them."""
        step = self._texels.size
        kept, lost = math.exp(-step / _WALL_FALL), step / _WALL_DEPTH
        filters.spread_into_walls(self._floor, kept, lost, planes)
        blurs = min(round((_PENUMBRA / step) ** 2 / filters.BLUR_VARIANCE), most_blurs)
        filters.blur(self._floor, blurs, self._texels.planes("spare", 1)[0], planes)
