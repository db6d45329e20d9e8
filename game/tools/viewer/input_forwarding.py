"""Hands a program the keys and buttons that it reads. The rest stay the viewer's."""

from pyglet.window import key

from footfall.components.input import InputState
from footfall.game.handles.input import KEYS, move_pointer
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer import actions
from footfall.game.tools.viewer.actions import UserAction
from footfall.game.tools.viewer.window import CTRL

_MODIFIERS = "shift", "ctrl", "alt"
_NAMES = {
    **{ord(name): name for name in KEYS if len(name) == 1},  # pyglet's symbols are ASCII
    **{vars(key)[it.upper()]: it for it in KEYS if len(it) > 1 and it.upper() in vars(key)},
    **{getattr(key, side + name.upper()): name for name in _MODIFIERS for side in "LR"},
    key.LOPTION: "alt",
    key.ROPTION: "alt",
    key.NUM_ENTER: "enter",
}
# While one of these is down, macOS reports the release of no key but a modifier.
COMMAND_KEYS = key.LCOMMAND, key.RCOMMAND


class InputForwarder:
    """Tracks the window's keys and mouse, and turns those that the program reads into actions."""

    def __init__(self) -> None:
        self.claims: set[str] = set()  # the keys and buttons read by any run, before a rewind too
        self._down: set[int] = set()  # symbols, whether or not they have been claimed
        self._touched: set[str] = set()  # the claimed keys that the player has ever had down
        self.dragged_from: complex | None = None

    def is_key_claimed(self, symbol: int, modifiers: int = 0) -> bool:
        """Whether a press is the program's. Not with Cmd, nor with Ctrl unless it reads that."""
        is_escaped = modifiers & (key.MOD_COMMAND if "ctrl" in self.claims else CTRL)
        return _NAMES.get(symbol) in self.claims and not is_escaped

    def press(self, symbol: int, modifiers: int) -> UserAction | None:
        """Note a key's press, and return the action for it if the program reads that key."""
        if not modifiers & CTRL or self.is_key_claimed(symbol, modifiers):
            self._down.add(symbol)
        if not self.is_key_claimed(symbol, modifiers):
            return None
        self._touched.add(_NAMES[symbol])
        return actions.set_key(_NAMES[symbol], True)

    def release(self, symbol: int) -> None:
        self._down.discard(symbol)
        if symbol in COMMAND_KEYS:
            self._down = {each for each in self._down if _NAMES.get(each) in _MODIFIERS}

    def release_all(self) -> None:
        self._down.clear()
        self.dragged_from = None

    def updates(self, sim: Simulation, pointer: complex | None) -> list[UserAction]:
        """The actions that bring the program's idea of the keys and the mouse up to date."""
        state = world_of(sim).resource(InputState)
        down = {_NAMES[symbol] for symbol in self._down if self.is_key_claimed(symbol)}
        # What the program has pressed for itself is its own to release.
        released = [name for name in state.held if name in self._touched - down]
        updates = [actions.set_key(name, False) for name in released]
        updates += [actions.set_key(name, True) for name in sorted(down - set(state.held))]
        self._touched |= down
        # A program that reads any input may want the pointer at its next key, for the first time.
        start = self.dragged_from
        is_stale = (state.mouse, state.dragged_from) != (pointer, start)
        if pointer is not None and self.claims and is_stale:
            updates.append(lambda sim: move_pointer(sim.input, pointer, start))
        return updates
