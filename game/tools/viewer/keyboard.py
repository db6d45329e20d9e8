"""A window that knows keys by where they are, whatever else is held down.

On Windows and macOS, pyglet does so already. On X11 it reports the character that a key would
type, so one that goes down as 1 may come up as !, and seem to stay down for ever.
"""

from typing import Any

import pyglet
from pyglet.window import key

_X11_SHIFT = 1  # `ShiftMask`


class KeyboardWindow(pyglet.window.Window):  # type: ignore[misc]
    """Its methods replace or serve those of pyglet's X11 window, and are not called elsewhere."""

    def __init__(self, *size: int, **options: Any) -> None:
        self._symbols_down: dict[int, int] = {}  # by key code
        super().__init__(*size, **options)

    def _event_text_symbol(self, event: Any) -> tuple[str | None, int | None]:
        from pyglet.libs.x11 import xlib

        text, symbol = super()._event_text_symbol(event)
        if symbol and (code := event.xkey.keycode):
            symbol = self._symbols_down.setdefault(code, _unshifted(event.xkey, symbol))
            if event.type == xlib.KeyRelease:
                del self._symbols_down[code]
        return text, symbol

    def on_deactivate(self) -> None:
        """Forget what is down, or pyglet would take each key's next press for a repeat."""
        while self._symbols_down:
            self.pressed_keys.discard(self._symbols_down.popitem()[1])


def _unshifted(event: Any, typed: int) -> int:
    """A key's symbol without Shift; or its digit, where that needs Shift, as on French keys."""
    from pyglet.libs.x11 import xlib

    plain, shifted = (xlib.XLookupKeysym(event, level) for level in (0, 1))
    if key._0 <= shifted <= key._9:
        return int(shifted)
    return int(plain) if event.state & _X11_SHIFT else typed
