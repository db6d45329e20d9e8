"""Pictures that stay on the graphics card from frame to frame."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from pyglet import gl

_KEPT = 8


class Textures:
    """Each is known by the identity of what it was made from. Only the latest few are kept."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], tuple[object, gl.GLuint]] = {}

    def bind_picture(self, image: Image.Image) -> None:
        if self._is_new(gl.GL_TEXTURE_2D, [image]):
            pixels = np.ascontiguousarray(np.asarray(image)[::-1])
            form = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *image.size, 0, *form)
            _finish(gl.GL_TEXTURE_2D, gl.GL_LINEAR_MIPMAP_NEAREST)

    def bind_sprites(self, images: Sequence[Image.Image]) -> int:
        """As the square layers of one texture, with alpha multiplied in. Returns their side."""
        side = 1 << (max(max(image.size) for image in images) - 1).bit_length()
        if self._is_new(gl.GL_TEXTURE_2D_ARRAY, images):
            pixels = np.stack([np.asarray(_squared(image, side))[::-1] for image in images])
            form = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
            gl.glTexImage3D(
                gl.GL_TEXTURE_2D_ARRAY, 0, gl.GL_RGBA8, side, side, len(images), 0, *form
            )
            _finish(gl.GL_TEXTURE_2D_ARRAY, gl.GL_NEAREST_MIPMAP_NEAREST)
        return side

    def _is_new(self, target: int, images: Sequence[Image.Image]) -> bool:
        key = target, *map(id, images)
        known = self._known.pop(key, None)
        self._known[key] = _, name = known or (list(images), gl.GLuint())  # which keeps the ids
        if known is None:
            gl.glGenTextures(1, name)
        if len(self._known) > _KEPT:
            gl.glDeleteTextures(1, self._known.pop(next(iter(self._known)))[1])
        gl.glBindTexture(target, name)
        return known is None


def _finish(target: int, shrinking: int) -> None:
    gl.glGenerateMipmap(target)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MIN_FILTER, shrinking)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)  # pixel art stays crisp
    for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
        gl.glTexParameteri(target, setting, gl.GL_CLAMP_TO_EDGE)


def _squared(image: Image.Image, side: int) -> Image.Image:
    width, height = (max(round(each * side / max(image.size)), 1) for each in image.size)
    square = Image.new("RGBa", (side, side))
    scaled = image.convert("RGBa").resize((width, height), Image.Resampling.NEAREST)
    square.paste(scaled, ((side - width) // 2, (side - height) // 2))
    return square
