"""An off-screen picture of how much light falls on each part of the screen."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyglet import gl

_COARSENESS = 2  # pixels of the screen to one of its own, which softens shadows' edges


class LightMap:
    """It belongs to the context that is current when it is made."""

    def __init__(self) -> None:
        self._target, self._texture, self._size = gl.GLuint(), gl.GLuint(), (0, 0)
        gl.glGenFramebuffers(1, self._target)
        gl.glGenTextures(1, self._texture)

    @contextmanager
    def drawn_afresh(self) -> Iterator[None]:
        """Within this, drawing goes to it, from black. Afterwards it is the bound texture."""
        gl.glGetIntegerv(gl.GL_DRAW_FRAMEBUFFER_BINDING, screen := gl.GLint())
        gl.glGetIntegerv(gl.GL_VIEWPORT, viewport := (gl.GLint * 4)())
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._target)
        self._resize(*(max(side // _COARSENESS, 1) for side in viewport[2:]))
        gl.glViewport(0, 0, *self._size)
        gl.glClearColor(0, 0, 0, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        try:
            yield
        finally:
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, screen.value)
            gl.glViewport(*viewport)
            gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)

    def _resize(self, width: int, height: int) -> None:
        if (width, height) == self._size:
            return
        self._size, kind = (width, height), gl.GL_TEXTURE_2D
        gl.glBindTexture(kind, self._texture)
        # Floats, since many faint lights would each round to nothing in a byte.
        gl.glTexImage2D(kind, 0, gl.GL_R16F, width, height, 0, gl.GL_RED, gl.GL_FLOAT, None)
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(kind, setting, gl.GL_LINEAR)
        for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(kind, setting, gl.GL_CLAMP_TO_EDGE)
        gl.glFramebufferTexture2D(
            gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, kind, self._texture, 0
        )
        gl.glBindTexture(kind, 0)
