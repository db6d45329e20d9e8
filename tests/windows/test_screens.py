"""Screens and drivers that differ from the virtual one, imitated on it."""

import numpy as np
import pytest
from PIL import Image

from footfall.game import Level, Simulation
from footfall.game.tools.editor.document import Document
from footfall.game.tools.viewer.drawing import palette

WHITE = 1.0, 1.0, 1.0, 1.0


@pytest.fixture
def retina(virtual_screen, monkeypatch):
    """pyglet on X11 can give a window twice as many pixels as points, as it does on a Mac."""
    import pyglet

    from footfall.game.tools.viewer import window

    monkeypatch.setattr(
        type(pyglet.display.get_display().get_default_screen()), "get_dpi", lambda _: 192
    )
    monkeypatch.setattr(pyglet.options, "dpi_scaling", pyglet.options.dpi_scaling)  # to restore it
    monkeypatch.setattr(window, "_IS_MAC", True)
    monkeypatch.setattr(window, "_SIZE", (600, 400))


def blank_screen():
    from footfall.game.tools.viewer.window import Screen

    class Blank(Screen):
        def paint(self):
            pass

        def status(self):
            return ""

    return Blank("blank", (0, 0, 10, 10))


def area_covered(painter, kind, radius):
    """In pixels of the framebuffer, by one small thing in the middle."""
    from pyglet import gl

    painter.clear()
    at = np.array([complex(painter.camera.width, painter.camera.height) / 2])
    with painter.in_pixels():
        if kind == "disc":
            painter.discs(at, radius, WHITE)
        else:
            square = Image.new("RGBA", (8, 8), "white")
            from footfall.game.tools.viewer.drawing.sprites import StandingPictures, draw_pictures

            across, one = np.array([radius + 0j]), np.ones(1)
            pictures = StandingPictures(
                [square], np.zeros(1, int), at, across, 1j * across, one, one
            )
            draw_pictures(painter, pictures)
    gl.glGetIntegerv(gl.GL_VIEWPORT, viewport := (gl.GLint * 4)())
    pixels = np.zeros((viewport[3], viewport[2], 4), np.uint8)
    gl.glReadPixels(*viewport, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return (pixels[..., 0] > 255 * (1 + palette.BACKDROP[0]) / 2).sum()


@pytest.mark.usefixtures("retina")
def test_on_a_retina_screen_everything_covers_four_times_the_pixels(hands_on):
    screen = hands_on(blank_screen()).screen
    assert screen.window.get_framebuffer_size() == (1200, 800)
    assert (screen.camera.width, screen.camera.height) == (600, 400)
    for radius in (2, 6, 20):  # each has a shader of its own
        disc, sprite = (area_covered(screen.painter, kind, radius) for kind in ("disc", "sprite"))
        assert disc == pytest.approx(4 * np.pi * radius**2, rel=0.1)
        assert sprite == pytest.approx(4 * (2 * radius) ** 2, rel=0.1)


@pytest.mark.usefixtures("retina")
def test_on_a_retina_screen_the_editor_is_clicked_where_it_is_drawn(hands_on, tmp_path):
    from footfall.game.tools.editor.window import Editor

    hands = hands_on(editor := Editor(Document(Level(20, 12), tmp_path / "a.json")))
    hands.press("3")
    x, y = editor.camera.to_screen(15 + 3j)
    hands.do("mousemove", "--window", editor.window._window, round(2 * x), round(800 - 2 * y))
    hands.do("click", 1)
    assert editor.document.level.waypoints == ((15, 3),)


@pytest.mark.usefixtures("retina")
def test_a_drag_in_half_points_pans_by_as_much_as_the_mouse_moves(hands_on):
    from pyglet.window import mouse

    screen = hands_on(blank_screen()).screen
    screen.on_mouse_press(100.5, 100.5, mouse.LEFT, 0)
    held = screen.pointer
    for x in (110.5, 120.5, 130.5):
        screen.on_mouse_drag(x, 100.5, 10, 0, mouse.LEFT, 0)
    assert screen.pointer == pytest.approx(held)


def test_a_picture_is_the_same_on_a_retina_screen(virtual_screen, request):
    import pyglet

    from footfall.game.tools.viewer import canvas

    sim = Simulation(Level(20, 10))
    sim.spawn((5, 5))
    plain = np.asarray(sim.render(200))
    request.getfixturevalue("retina")
    request.addfinalizer(canvas._hidden_window.cache_clear)
    canvas._hidden_window.cache_clear()
    pyglet.options.dpi_scaling = "stretch"
    assert np.array_equal(sim.render(200), plain)


def test_dots_are_round_in_the_old_kind_of_context_that_windows_gives(hands_on, monkeypatch):
    from pyglet import gl

    config = gl.Config
    older = {"major_version": 2, "minor_version": 1}
    monkeypatch.setattr(gl, "Config", lambda **options: config(**options | older))
    screen = hands_on(blank_screen()).screen
    assert gl.glIsEnabled(0x8861)  # GL_POINT_SPRITE, which a core context does not know
    assert area_covered(screen.painter, "disc", 6) == pytest.approx(np.pi * 6**2, rel=0.1)


def test_a_core_context_is_left_without_an_error(hands_on):
    from pyglet import gl

    hands_on(blank_screen())
    assert gl.glGetError() == gl.GL_NO_ERROR
