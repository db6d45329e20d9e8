"""Draws into pictures instead of a window."""

import io
from collections.abc import Iterable

import numpy as np
import pyglet
from PIL import Image
from pyglet import gl

from footfall.game.viewer.display import explaining_failure
from footfall.game.viewer.drawing.camera import Camera
from footfall.game.viewer.drawing.painter import Painter
from footfall.systems.spatial.frames import Box

_LEAST_SIDE = 64  # pixels


class Canvas:
    """An off-screen frame of at most `size` pixels a side, shaped to show all of `bounds`."""

    def __init__(self, bounds: Box, size: int) -> None:
        sides = bounds[2] - bounds[0], bounds[3] - bounds[1]
        width, height = (max(round(size * side / max(sides)), _LEAST_SIDE) for side in sides)
        camera = Camera(width, height)
        camera.fit(bounds, margin=6)
        with explaining_failure():
            self._window = pyglet.window.Window(_LEAST_SIDE, _LEAST_SIDE, visible=False)
            _bind_framebuffer(width, height)
            self.painter = Painter(camera)

    def read(self) -> Image.Image:
        width, height = self.painter.camera.width, self.painter.camera.height
        pixels = np.zeros((height, width, 4), np.uint8)  # reading RGB is hundreds of times slower
        gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return Image.fromarray(pixels[::-1, :, :3])

    def close(self) -> None:
        self._window.close()


def _bind_framebuffer(width: int, height: int) -> None:
    framebuffer = gl.GLuint()
    gl.glGenFramebuffers(1, framebuffer)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    for form, use in (
        (gl.GL_RGBA8, gl.GL_COLOR_ATTACHMENT0),
        (gl.GL_DEPTH24_STENCIL8, gl.GL_DEPTH_STENCIL_ATTACHMENT),
    ):
        buffer = gl.GLuint()
        gl.glGenRenderbuffers(1, buffer)
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, buffer)
        gl.glRenderbufferStorage(gl.GL_RENDERBUFFER, form, width, height)
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, use, gl.GL_RENDERBUFFER, buffer)
    gl.glViewport(0, 0, width, height)


def as_png(frame: Image.Image) -> bytes:
    frame.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def as_gif(frames: Iterable[Image.Image], milliseconds: int) -> bytes:
    """Every frame shares one palette, so still parts do not flicker and are stored only once."""
    pictures = list(frames)
    samples = np.concatenate(
        [np.asarray(picture) for picture in pictures[:: 1 + len(pictures) // 6]]
    )
    # Half the palette is for the commonest colours, and half for small bright things.
    methods = Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE
    halves = [
        Image.fromarray(samples).quantize(127, method).getpalette() or [] for method in methods
    ]
    colours = Image.new("P", (1, 1))
    colours.putpalette(halves[0] + halves[1])
    first, *rest = (
        picture.quantize(palette=colours, dither=Image.Dither.NONE) for picture in pictures
    )
    first.save(
        data := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=rest,
        duration=milliseconds,
        loop=0,
    )
    return data.getvalue()
