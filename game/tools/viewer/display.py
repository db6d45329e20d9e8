"""Gets OpenGL going, or says in one line why it cannot."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from footfall.components.errors import FootfallError

_NO_DISPLAY = (
    "there is no display to open a window on; use `footfall run` for the result or "
    "`footfall render` for pictures, or install xvfb and run under xvfb-run"
)
_NO_OPENGL = (
    "OpenGL 3.3 is not available ({}); install it (on Debian: apt install libgl1 libegl1 "
    "libfontconfig1), or use `footfall run`, which needs none"
)


def prepare(*, window: bool) -> None:
    """Start OpenGL, with real windows or none. pyglet fixes that choice on its first use."""
    import pyglet

    from footfall.game.tools.viewer import event_loop

    is_linux = sys.platform.startswith("linux")
    if window and is_linux and not os.environ.get("DISPLAY"):
        raise FootfallError(_NO_DISPLAY)
    if "pyglet.gl" not in sys.modules:
        pyglet.options.shadow_window = False
        pyglet.options.debug_gl = False
        pyglet.options.headless = is_linux and not window  # elsewhere, a hidden window serves
    with explaining_failure(), event_loop.keeping_signals():
        import pyglet.app
        import pyglet.gl
        import pyglet.window


@contextmanager
def explaining_failure() -> Iterator[None]:
    """Turn pyglet's many exceptions for a missing library or driver into one FootfallError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        if type(error).__name__ == "NoSuchDisplayException":
            raise FootfallError(_NO_DISPLAY) from None
        cause = " ".join(str(error).split()) or type(error).__name__
        raise FootfallError(_NO_OPENGL.format(cause)) from None
