"""Draws frames into pictures, with no window."""

from functools import cache
from typing import Any, Self

import numpy as np
import pyglet
from PIL import Image
from pyglet import gl
from pyglet.image.buffer import Framebuffer, Renderbuffer

from footfall.game.overlay_names import Overlay, Overlays
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.display import explaining_failure
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.widgets import text_scale
from footfall.game.tools.viewer.framing import aim
from footfall.game.tools.viewer.renderer import FrameRenderer
from footfall.systems.spatial.cell_grid import Box

_LEAST_SIDE = 64  # pixels
_SCREEN = 16, 9


class Canvas:
    """An off-screen frame that shows all of `bounds`, or the game view. Draw in it within `with`.

    `size` is its width and height, or the longer of them. Then it takes the shape of `bounds`, or
    for a game that of a screen.
    """

    def __init__(self, bounds: Box, size: int | tuple[int, int], is_game: bool = False) -> None:
        self._bounds, self._is_game = bounds, is_game
        if isinstance(size, int):
            across, up = _SCREEN if is_game else (bounds[2] - bounds[0], bounds[3] - bounds[1])
            scale = size / max(across, up)
            size = max(round(across * scale), _LEAST_SIDE), max(round(up * scale), _LEAST_SIDE)
        self._camera = Camera(*size)
        self._camera.fit(bounds, margin=6)

    def __enter__(self) -> Self:
        self._before = gl.current_context  # the program may have a window of its own
        with explaining_failure():
            self.window, self.painter = _hidden_window()
            self.window.switch_to()
            self.painter.camera = self._camera
            size = self._camera.width, self._camera.height
            target, colour = Framebuffer(), Renderbuffer(*size, gl.GL_RGBA8)
            stencil = Renderbuffer(*size, gl.GL_DEPTH24_STENCIL8)
            target.attach_renderbuffer(colour, attachment=gl.GL_COLOR_ATTACHMENT0)
            target.attach_renderbuffer(stencil, attachment=gl.GL_DEPTH_STENCIL_ATTACHMENT)
            target.bind()
            gl.glViewport(0, 0, *size)
        self._buffers = target, colour, stencil
        return self

    def __exit__(self, *error: object) -> None:
        for buffer in self._buffers:
            buffer.delete()
        if self._before is not None and self._before.canvas is not None:
            self._before.set_current()

    def camera_for(self, frame: Frame) -> Camera:
        """Its camera, pointed as for that frame's picture."""
        if self._is_game:
            aim(self._camera, frame, self._bounds)
        return self._camera

    def picture(
        self, renderer: FrameRenderer, frame: Frame, shown: Overlays, selected: int | None
    ) -> Image.Image:
        """Draw a frame. If `selected` is None, the search overlay shows the first agent's."""
        if selected is None and Overlay.SEARCH in shown and len(frame.radii):
            selected = int(frame.agents.ids[0])
        self.painter.camera = self.camera_for(frame)
        self.painter.scale = text_scale(self._camera.width, self._camera.height, self._is_game)
        self.painter.clear()
        renderer.draw(self.painter, frame, shown, selected, self._is_game)
        width, height = self._camera.width, self._camera.height
        pixels = np.zeros((height, width, 4), np.uint8)  # reading RGB is hundreds of times slower
        gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return Image.fromarray(pixels[::-1, :, :3])


@cache
def _hidden_window() -> tuple[Any, Painter]:
    """The one hidden window and painter for all pictures, since shaders are slow to compile."""
    window = pyglet.window.Window(_LEAST_SIDE, _LEAST_SIDE, visible=False)
    pyglet.app.windows.discard(window)  # or pyglet's loop would wait for it to close
    return window, Painter(Camera(_LEAST_SIDE, _LEAST_SIDE))
