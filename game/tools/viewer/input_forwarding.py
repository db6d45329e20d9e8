"""Hands a program the keys and buttons that it reads. The rest stay the viewer's."""

from pyglet.window import key

from footfall.components.input import InputState
from footfall.game.handles.input import (
    CLICKS,
    DIRECTION,
    DRAGS,
    KEYS,
    RIGHT_CLICKS,
    claims_of,
    descriptions_of,
    move_pointer,
)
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
_WINDOW_KEYS = key.ESCAPE, key.F1, key.F5, key.F9, key.F10  # with Ctrl, never the program's
_DIRECTION_KEYS = {"w", "a", "s", "d", "up", "left", "down", "right"}
_MOST_WAITING = 8  # presses, so that hammering a key at a low tick rate leaves no long queue
_KEYS_IN_A_ROW = 6  # of a list, for those that have not been described
_MOUSE_LABELS = {CLICKS: "Click", RIGHT_CLICKS: "Right click", DRAGS: "Drag"}


class InputForwarder:
    """Tracks the window's keys and mouse, and turns those that the program reads into actions."""

    def __init__(self) -> None:
        self.claims: set[str] = set()  # the keys and buttons read by any run, before a rewind too
        self.gives_all = False  # as in the game view, where a key may be read for the first time
        self.dragged_from: complex | None = None
        self._descriptions: dict[str, str] = {}
        self._down: set[int] = set()  # symbols, whether or not they have been claimed
        self._touched: set[str] = set()  # the claimed keys that the player has ever had down
        self._tapped: set[str] = set()  # since the last tick; each is held for the next
        self._waiting: list[str] = []  # further presses of those, each for a later tick

    def note_claims(self, sim: Simulation) -> None:
        self.claims |= claims_of(sim.input)
        self._descriptions |= descriptions_of(sim.input)

    def forget_claims(self) -> None:
        """Begin on a program that may read other keys. Those that are down stay down."""
        self.claims, self._descriptions, self._touched = set(), {}, set()
        self._tapped, self._waiting = set(), []

    def take_over_keys(self, sim: Simulation) -> None:
        """Make the keys that a loaded state holds the player's, so that they are let go."""
        self._touched.update(world_of(sim).resource(InputState).held)

    def is_key_claimed(self, symbol: int, modifiers: int = 0) -> bool:
        """Whether a press is the program's. Not with Cmd, nor with Ctrl unless it reads that."""
        return _NAMES.get(symbol) in self.claims and not self._is_shortcut(symbol, modifiers)

    def press(self, symbol: int, modifiers: int) -> UserAction | None:
        """Note a key's press, and return the action for it if the program is to have it."""
        if (name := _NAMES.get(symbol)) is None or self._is_shortcut(symbol, modifiers):
            return None
        if not modifiers & CTRL or self._is_given(name):
            self._down.add(symbol)
        if not self._is_given(name):
            return None
        if name in self._tapped:
            self._waiting = [*self._waiting, name][:_MOST_WAITING]
            return lambda sim: None
        self._touched.add(name)
        self._tapped.add(name)
        return actions.set_key(name, True)

    def release(self, symbol: int) -> None:
        self._down.discard(symbol)
        if symbol in COMMAND_KEYS:
            self._down = {each for each in self._down if _NAMES[each] in _MODIFIERS}

    def release_all(self) -> None:
        self._down, self._tapped, self._waiting, self.dragged_from = set(), set(), [], None

    def updates(self, sim: Simulation, pointer: complex | None) -> list[UserAction]:
        """The actions that bring the program's keys and mouse up to date, for the next tick."""
        state = world_of(sim).resource(InputState)
        down = {_NAMES[symbol] for symbol in self._down if self.is_key_claimed(symbol)}
        due = set(self._waiting) - self._tapped
        for name in due:
            self._waiting.remove(name)
        kept, self._tapped = self._tapped.union(due, map(_NAMES.__getitem__, self._down)), set()
        # What the program has pressed for itself is its own to release.
        released = [name for name in state.held if name in self._touched - kept]
        updates = [actions.set_key(name, False) for name in released]
        updates += [actions.set_key(name, True) for name in sorted(due | down - set(state.held))]
        self._touched |= down
        # A program that reads any input may want the pointer at its next key, for the first time.
        at, start = state.mouse if pointer is None else pointer, self.dragged_from
        if self.claims and (state.mouse, state.dragged_from) != (at, start):
            updates.append(lambda sim: move_pointer(sim.input, at, start))
        return updates

    def listed(self) -> list[tuple[str, str]]:
        """What the program reads: what it has described, with its words, and then the rest."""
        names, does = set(self.claims), dict(self._descriptions)
        if names >= _DIRECTION_KEYS:
            names -= _DIRECTION_KEYS
            does = {DIRECTION: "move"} | does
        rows = [(_label_of(name), words) for name, words in does.items()]
        rest = [_label_of(it) for it in (*KEYS, *_MOUSE_LABELS) if it in names - does.keys()]
        for first in range(0, len(rest), _KEYS_IN_A_ROW):
            heading = "" if first else "Also used" if rows else "The game uses"
            rows.append((heading, ", ".join(rest[first : first + _KEYS_IN_A_ROW])))
        return rows

    def _is_given(self, name: str) -> bool:
        return name in self.claims or (self.gives_all and name not in _MODIFIERS)

    def _is_shortcut(self, symbol: int, modifiers: int) -> bool:
        shares_ctrl = "ctrl" in self.claims and symbol not in _WINDOW_KEYS
        return bool(modifiers & (key.MOD_COMMAND if shares_ctrl else CTRL))


def name_of_key(symbol: int) -> str:
    """What a program calls a key; empty if it has no name for it."""
    return _NAMES.get(symbol, "")


def _label_of(name: str) -> str:
    return "WASD, arrows" if name == DIRECTION else _MOUSE_LABELS.get(name, name.capitalize())
