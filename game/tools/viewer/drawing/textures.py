"""Sends pictures to the graphics card, and keeps those that do not change."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL.Image import Image
from pyglet import gl

from footfall.components.records import Array

_KEPT_TEXTURES = 8


class KeptTextures:
    """The textures that were used last."""

    def __init__(self) -> None:
        self._textures: dict[tuple[int, ...], tuple[Sequence[Image], gl.GLuint]] = {}

    def bind(self, target: int, images: Sequence[Image]) -> bool:
        """Bind the texture kept for these very images, or a blank one. Returns if it was kept."""
        key = target, *map(id, images)
        kept = self._textures.pop(key, None)
        self._textures[key] = _, name = kept or (list(images), gl.GLuint())  # which keeps the ids
        if kept is None:
            gl.glGenTextures(1, name)
        if len(self._textures) > _KEPT_TEXTURES:
            gl.glDeleteTextures(1, self._textures.pop(next(iter(self._textures)))[1])
        gl.glBindTexture(target, name)
        return kept is not None


def upload(target: int, pixels: Array, shrinking: int, enlarging: int = gl.GL_NEAREST) -> None:
    """Fill the bound texture with RGBA pixels. Unless told otherwise, pixel art stays crisp."""
    pixels = np.ascontiguousarray(pixels, np.uint8)
    send: Any = gl.glTexImage2D if target == gl.GL_TEXTURE_2D else gl.glTexImage3D
    size = pixels.shape[-2::-1]
    send(target, 0, gl.GL_RGBA8, *size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    if shrinking not in (gl.GL_NEAREST, gl.GL_LINEAR):
        gl.glGenerateMipmap(target)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MIN_FILTER, shrinking)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MAG_FILTER, enlarging)
    for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
        gl.glTexParameteri(target, setting, gl.GL_CLAMP_TO_EDGE)
