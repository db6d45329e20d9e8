"""Real windows on a virtual screen, driven by real key and mouse events."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from footfall.game.tools.viewer import display


@pytest.fixture(scope="session")
def virtual_screen(x_server):
    if not (x_server and shutil.which("xdotool")):
        reason = "window tests need Linux with Xvfb and xdotool"
        (pytest.fail if os.environ.get("FOOTFALL_REQUIRE_WINDOWS") else pytest.skip)(reason)
    display.prepare(window=True)


@pytest.fixture(autouse=True)
def saves(tmp_path, monkeypatch):
    """The folder that F5 saves to, in place of the user's own."""
    monkeypatch.setenv("FOOTFALL_SAVE_DIR", str(folder := tmp_path / "saves"))
    return folder


class Hands:
    """Works a `Screen` from outside, through the X server."""

    def __init__(self, screen):
        self.screen, self._id = screen, str(screen.window._window)
        self.frame()
        self.do("windowfocus", "--sync", self._id)

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], check=True, timeout=20)
        window = self.screen.window
        if window.context:
            from pyglet.libs.x11 import xlib

            # xdotool ends once the server has acted, so one round trip brings in every event.
            xlib.XSync(window._x_display, False)
            window.dispatch_events()

    def press(self, *keys):
        self.do("key", *keys)

    def move_to(self, point):
        """`point` is in the world."""
        self.move_to_pixel(*self.screen.camera.to_screen(complex(*point)))

    def move_to_pixel(self, x, y):
        self.do("mousemove", "--window", self._id, round(x), self.screen.camera.height - round(y))

    def click(self, point, button=1):
        self.move_to(point)
        self.do("click", "--delay", 0, button)

    def drag(self, start, end, button=1):
        self.move_to(start)
        self.do("mousedown", button)
        self.move_to(end)
        self.do("mouseup", button)

    def resize(self, width, height):
        self.do("windowsize", "--sync", self._id, width, height)

    def frame(self, dt=0.0):
        """Draw a frame, and return its RGB pixels, bottom row first."""
        from pyglet import gl

        window = self.screen.window
        window.switch_to()
        window.dispatch_events()
        self.screen.update(dt)
        self.screen.on_draw()
        pixels = np.zeros((window.height, window.width, 4), np.uint8)
        gl.glReadPixels(
            0, 0, window.width, window.height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        )
        window.flip()
        return pixels[..., :3]

    def shows(self, point, colour):
        x, y = self.screen.camera.to_screen(complex(*point))
        return bool(np.abs(self.frame()[int(y), int(x)] - np.multiply(colour[:3], 255)).max() < 12)


@pytest.fixture
def hands_on(virtual_screen):
    """Call it with a `Screen`. Import that inside the test, once the display exists."""
    screens = []

    def take(screen):
        screens.append(screen)
        return Hands(screen)

    yield take
    for screen in screens:
        screen.window.close()
