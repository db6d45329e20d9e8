"""The game view of a window: whether it is on, its menus, and the few keys that it keeps."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

from pyglet.window import key, mouse

from footfall.game.tools.viewer import menus
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.menus import Menu, MenuItem
from footfall.game.tools.viewer.window import CTRL

_NOTICE_SECONDS, _HINT_SECONDS = 2.0, 4.0
_END_DELAY = 0.75  # s from a game's end until it offers anything
_HAMMERING = 0.5  # s; a press so soon after the last of that key was meant for the game
_ENTER = key.ENTER, key.NUM_ENTER
_MOVES = {key.UP: -1, key.W: -1, key.DOWN: 1, key.S: 1}  # through a menu
_CLICK = -1  # stands for the left button, among keys
_MODIFIERS = *range(key.LSHIFT, key.RWINDOWS + 1), key.LCOMMAND, key.RCOMMAND


class Offers(NamedTuple):
    """What a window can do for the player just now. None is what it cannot."""

    restart: Callable[[], object] | None = None
    save: Callable[[], object] | None = None
    load: Callable[[], object] | None = None


class GameHost(Protocol):
    """What the game view needs of its window. `Playback` describes the methods."""

    painter: Painter
    cursor: tuple[float, float]
    is_paused: bool

    @property
    def ending(self) -> str: ...
    @property
    def has_banner(self) -> bool: ...
    def offers(self) -> Offers: ...
    def program_keys(self) -> list[tuple[str, str]]: ...
    def label_for(self, label: str, symbol: int) -> str: ...
    def pause_notice(self) -> str: ...
    def halt(self) -> None: ...
    def play_on(self) -> None: ...
    def quit(self) -> None: ...


class GameView:
    """Shows the pause menu, the end of a game and brief notices, and takes the input for them."""

    def __init__(self, host: GameHost) -> None:
        self._host, self.is_on = host, False
        self._is_menu_open, self._focus = False, 0
        self._now = 0.0  # s that the window has run
        self._ended_at = math.inf
        self._pressed_at: dict[int, float] = {}  # by symbol
        self._notice: Callable[[], str] = str
        self._notice_until = 0.0

    @property
    def menu(self) -> Menu | None:
        """The one that shows."""
        if self.is_on and self._is_menu_open:
            return self._pause_menu()
        return self._end_menu() if self.is_on and self._host.ending else None

    @property
    def notice(self) -> str:
        if self._now < self._notice_until:
            return self._notice()
        is_held = self.is_on and self._host.is_paused and not self.menu
        return self._host.pause_notice() if is_held else ""

    def switch(self, is_on: bool) -> None:
        self.is_on, self._is_menu_open, self._notice_until = is_on, False, 0.0

    def tell(self, text: str) -> None:
        self._notice, self._notice_until = lambda: text, self._now + _NOTICE_SECONDS

    def give_hint(self) -> None:
        """Tell of the menu. Its key depends on those that the game reads, which are yet to show."""
        self._notice = lambda: f"{self._menu_key}: menu and keys"
        self._notice_until = self._now + _HINT_SECONDS

    def resume(self) -> None:
        self._is_menu_open = False
        self._host.play_on()

    def update(self, dt: float) -> None:
        self._now += dt
        self._ended_at = min(self._ended_at, self._now) if self._host.ending else math.inf

    def paint(self, floor: float) -> None:
        """Draw the menu and the notice, which keeps above the pixel row `floor`."""
        if menu := self.menu:
            self._host.painter.pointer = self._host.cursor
            menus.draw_menu(self._host.painter, menu, self._focus)
        if notice := self.notice:
            menus.draw_notice(self._host.painter, notice, floor)

    def takes_key(self, symbol: int, modifiers: int) -> bool:
        """Act on a key, and say whether it was for a menu. Any other ends a pause."""
        is_meant, is_free = self._note_press(symbol), not self._host.label_for("", symbol)
        if symbol in (key.ESCAPE, key.F10) and (is_free or modifiers & CTRL or self.menu):
            self._toggle_menu()
        elif self._is_menu_open:
            self._steer_menu(symbol)
        elif self._host.ending:
            if is_meant and symbol in (*_ENTER, key.R) and (restart := self._host.offers().restart):
                restart()
        else:
            if self._host.is_paused and not (symbol in _MODIFIERS or modifiers & CTRL):
                self.resume()
            return False
        return True

    def takes_press(self, button: int) -> bool:
        """Act on a press of a mouse button, and say whether it was for a menu or ended a pause."""
        is_meant = button == mouse.LEFT and (self._note_press(_CLICK) or self._is_menu_open)
        if menu := self.menu:
            if is_meant and (index := self._item_under_cursor(menu)) is not None:
                self._choose(menu.items[index])
            return True
        if was_paused := self._host.is_paused:
            self.resume()
        return was_paused

    def note_motion(self) -> None:
        if (
            self._is_menu_open
            and (index := self._item_under_cursor(self._pause_menu())) is not None
        ):
            self._focus = index

    @property
    def _menu_key(self) -> str:
        is_taken = self._host.label_for("", key.ESCAPE)
        return self._host.label_for("F10", key.F10) if is_taken else "Esc"

    def _note_press(self, symbol: int) -> bool:
        """Whether a press may be an answer to the end of the game, and not left over from it."""
        last, self._pressed_at[symbol] = self._pressed_at.get(symbol, -math.inf), self._now
        return self._now >= max(self._ended_at + _END_DELAY, last + _HAMMERING)

    def _toggle_menu(self) -> None:
        if self._is_menu_open:
            self.resume()
        else:
            self._is_menu_open, self._focus, self._notice_until = True, 0, 0.0
            self._host.halt()

    def _steer_menu(self, symbol: int) -> None:
        items = self._pause_menu().items
        if step := _MOVES.get(symbol):
            onward = range(self._focus + step, len(items) if step > 0 else -1, step)
            self._focus = next((it for it in onward if items[it].action), self._focus)
        elif symbol in (*_ENTER, key.SPACE):
            self._choose(items[self._focus])

    def _choose(self, item: MenuItem) -> None:
        if item.action:
            item.action()

    def _item_under_cursor(self, menu: Menu) -> int | None:
        return menus.item_at(self._host.painter.camera, menu, *self._host.cursor)

    def _pause_menu(self) -> Menu:
        host, offers = self._host, self._host.offers()
        items = [MenuItem("Resume", self.resume)]
        keys = [*host.program_keys(), (self._menu_key, "this menu")]
        if offers.save or offers.load:
            items += [MenuItem("Save", offers.save), MenuItem("Load", offers.load)]
            save, load = host.label_for("F5", key.F5), host.label_for("F9", key.F9)
            keys += [(save, "save"), (load, "load")]
        items += [MenuItem("Restart", offers.restart), MenuItem("Quit", host.quit)]
        return Menu("Paused", items, [*keys, (host.label_for("F1", key.F1), "the viewer")])

    def _end_menu(self) -> Menu:
        host, offers = self._host, self._host.offers()
        load = host.label_for("F9", key.F9)
        items = [
            MenuItem("Start again (Enter)", offers.restart),
            MenuItem(f"Load ({load})", offers.load),
        ]
        items = [*(it for it in items if it.action), MenuItem("Quit", host.quit)]
        is_ready = self._now >= self._ended_at + _END_DELAY
        return Menu("" if host.has_banner else host.ending, items if is_ready else [])
