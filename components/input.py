"""The state of the player's keyboard and mouse."""

from dataclasses import dataclass
from typing import NamedTuple

from footfall.components.store import Resource


class InputEvents(NamedTuple):
    """The presses, clicks and drags that one tick gets."""

    presses: tuple[str, ...] = ()
    clicks: tuple[complex, ...] = ()
    right_clicks: tuple[complex, ...] = ()
    drags: tuple[tuple[complex, complex], ...] = ()


NO_INPUT = InputEvents()


@dataclass
class InputState(Resource, key="input"):
    held: tuple[str, ...] = ()  # in order
    mouse: complex = 0j
    dragged_from: complex | None = None
    now: InputEvents = NO_INPUT
    later: InputEvents = NO_INPUT  # done in a tick, for all of the next
