"""What every Footfall window does: pan, zoom, resize, a status line, and a key that lists keys."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyglet
from pyglet.window import key, mouse

from footfall.game.tools.viewer import event_loop
from footfall.game.tools.viewer.display import explaining_failure
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.text import LEADING, Row, render_text, shortened
from footfall.game.tools.viewer.keyboard import KeyboardWindow
from footfall.systems.spatial.cell_grid import Box

STATUS_HEIGHT = 30  # pixels
CTRL = key.MOD_CTRL | key.MOD_COMMAND  # either serves for a shortcut
_IS_MAC = sys.platform == "darwin"
_SIZE = 1200, 760
_ZOOM_STEP = 1.2
_CLICK_SLOP = 4  # pixels that the mouse may move during a click
_FRAME_TIME = 1 / 60
_LONGEST_FRAME = 0.25  # s that time moves on by, so that nothing leaps after a stall
_PADDING = 12  # pixels


class Binding(NamedTuple):
    """A shortcut: its keys as the help names them, what it does, and the function for that."""

    label: str
    does: str
    action: Callable[[], object]


class Screen:
    """A window. Subclasses draw in `paint`, and add pyglet's `on_...` handlers as they need."""

    free_below, free_above = STATUS_HEIGHT, 0  # pixels that a fitted level keeps clear of

    def __init__(self, title: str, bounds: Box) -> None:
        if _IS_MAC:
            # Sizes and the mouse are then in points, so that text is not halved on a Retina screen.
            pyglet.options.dpi_scaling = "stretch"
        with explaining_failure():
            config = pyglet.gl.Config(  # type: ignore[abstract]
                double_buffer=True, stencil_size=8, major_version=3, minor_version=3
            )
            self.window = KeyboardWindow(*_SIZE, caption=title, resizable=True, config=config)
            self.camera = Camera(*self.window.get_size())
            self.painter = Painter(self.camera)
        self.window.set_minimum_size(320, 240)
        self.bounds, self.cursor = bounds, (0.0, 0.0)  # the cursor is in pixels
        self.has_pointed = False
        self.help_page = 0  # from 1, while it is shown
        self._help_pages = 1
        self.mouse_help: list[Row] = [("wheel", "zoom"), ("drag", "pan")]
        self._bindings: dict[tuple[int, bool], Binding] = {}
        self.drag_distance, self._pressed_at = 0.0, 0j
        self.buttons_down = 0
        self._used_up = 0  # the buttons whose presses lead to no click or drag
        self.fit_level()
        self.bind("H", "list these keys", self._turn_help_page, key.H, key.F1, key.SLASH)
        self.bind("Home", "show the whole level", self.fit_level, key.HOME)
        self.window.push_handlers(self)

    def bind(
        self, label: str, does: str, action: Callable[[], object], *symbols: int, ctrl: bool = False
    ) -> None:
        """Have any of these keys call `action`. The help lists `label` and `does`."""
        binding = Binding(label, does, action)
        self._bindings.update({(symbol, ctrl): binding for symbol in symbols})

    def show(self) -> None:
        """Run until the window is closed."""
        pyglet.clock.schedule_interval(self._update_and_draw, _FRAME_TIME)
        try:
            event_loop.run(self.window)
        finally:
            pyglet.clock.unschedule(self._update_and_draw)
            self.window.close()

    def _update_and_draw(self, dt: float) -> None:
        if self.window.context is None:  # it has been closed
            pyglet.app.exit()
        else:
            self.update(min(dt, _LONGEST_FRAME))
        if self.window.context is not None:
            self.window.draw(dt)

    def fit_level(self) -> None:
        above = min(self.free_above, self.camera.height / 4)
        self.camera.fit(self.bounds, below=self.free_below, above=above)
        self._is_fitted = True

    def label_for(self, label: str, symbol: int) -> str:
        """What the user has to press for a key of the window's own."""
        return label

    @property
    def pointer(self) -> complex:
        """Where the cursor is in the world."""
        return self.camera.to_world(*self.cursor)

    def program_keys(self) -> list[tuple[str, str]]:
        """The keys of the program that it shows, for the help."""
        return []

    def update(self, dt: float) -> None:
        """Move time on by `dt` seconds, before each frame."""

    def paint(self) -> None:
        raise NotImplementedError

    def status(self) -> str:
        raise NotImplementedError

    def pressed(self, button: int) -> bool:
        """Handle a press at `cursor`. Returns whether no click or drag is to come of it."""
        return False

    def clicked(self, button: int) -> None:
        """Handle a press and release with no drag between, at `pointer`."""

    def dragged(self, buttons: int, start: complex, offset: complex) -> None:
        """Pan. A drag from `start`, in the world, has gone on by `offset`, in pixels."""
        self.camera.pan(offset.real, offset.imag)
        self._is_fitted = False

    def on_draw(self) -> None:
        painter, width = self.painter, self.camera.width
        painter.clear()
        self.paint()
        painter.panel((0, 0, width, STATUS_HEIGHT))
        hint = f"{self.label_for('H', key.H)}: keys"
        left = painter.text([hint], width - 12, 6, (1, 0), palette.DIM_TEXT)[0]
        painter.text([shortened(self.status(), int(left) - 24)], 12, 6)
        if self.help_page:
            labels: dict[Binding, str] = {}
            for (symbol, ctrl), each in self._bindings.items():
                labels.setdefault(each, each.label if ctrl else self.label_for(each.label, symbol))
            keys: list[Row] = [(label, each.does) for each, label in labels.items()]
            rows = [*self.program_keys(), *keys, *self.mouse_help]
            self._help_pages = _draw_help(painter, rows, self.help_page)

    def on_resize(self, width: int, height: int) -> None:
        self.camera.width, self.camera.height = max(width, 1), max(height, 1)
        if self._is_fitted:
            self.fit_level()

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        has_ctrl = bool(modifiers & CTRL)
        binding = self._bindings.get((symbol, has_ctrl))
        if binding is None and has_ctrl and self.label_for("", symbol):
            binding = self._bindings.get((symbol, False))
        if binding is not None:
            binding.action()
        elif symbol == key.ESCAPE:
            self.help_page = 0
        return True  # or pyglet would close the window on Escape

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self.cursor, self.has_pointed = (x, y), True

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.cursor, self.drag_distance, self.has_pointed = (x, y), 0.0, True
        self._pressed_at, self.buttons_down = self.pointer, self.buttons_down | button
        self._used_up = self._used_up & ~button | button * self.pressed(button)

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        offset = complex(x, y) - complex(*self.cursor)
        self.cursor = x, y
        self.drag_distance += abs(offset.real) + abs(offset.imag)
        buttons &= (mouse.LEFT | mouse.MIDDLE | mouse.RIGHT) & ~self._used_up
        if buttons and self.drag_distance > _CLICK_SLOP:
            self.dragged(buttons, self._pressed_at, offset)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.cursor, self.buttons_down = (x, y), self.buttons_down & ~button
        if self.drag_distance <= _CLICK_SLOP and not button & self._used_up:
            self.clicked(button)

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self.camera.zoom_about(x, y, _ZOOM_STEP**scroll_y)
        self._is_fitted = False

    def _turn_help_page(self) -> None:
        self.help_page = (self.help_page + 1) % (self._help_pages + 1)


def toggler(owner: object, flag: str) -> Callable[[], None]:
    """A function that flips the attribute `flag`, for a key to be bound to."""
    return lambda: setattr(owner, flag, not getattr(owner, flag))


def _draw_help(painter: Painter, rows: Sequence[Row], page: int) -> int:
    """Draw a page of the list of keys, counting from 1. Returns how many pages it takes."""
    camera, across = painter.camera, render_text(rows, palette.TEXT, 1 << 16).shape[1] + _PADDING
    room = max((camera.height - 2 * _PADDING) // LEADING - 1, 1)  # rows, less one for the footer
    columns = min(max((camera.width - _PADDING) // across, 1), math.ceil(len(rows) / room))
    pages = math.ceil(len(rows) / (room * columns))
    depth = math.ceil(len(rows) / (pages * columns))
    shown = rows[(min(page, pages) - 1) * depth * columns :][: depth * columns]
    width, height = columns * across + _PADDING, (depth + (pages > 1)) * LEADING + 2 * _PADDING
    left, top = max((camera.width - width) / 2, 0), (camera.height + height) / 2
    painter.panel((left, top - height, left + width, top), palette.BACKDROP)
    for column, first in enumerate(range(0, len(shown), depth)):
        corner = left + _PADDING + column * across, top - _PADDING
        painter.text(shown[first : first + depth], *corner, (0, 1), width=across)
    if pages > 1:
        footer = f"Page {min(page, pages)} of {pages}; the same key turns it"
        painter.text([footer], left + _PADDING, top - height + _PADDING, colour=palette.YELLOW)
    return pages
