"""Sends pictures to the graphics card."""

from typing import Any

import numpy as np
from pyglet import gl

from footfall.components.records import Array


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
