"""The agents that a tick would leave just as they are, and which it can therefore skip."""

import numpy as np

from footfall.components.records import Array
from footfall.components.store import Store


class SleepMask:
    """Movement finds them from the state alone. This only saves finding them again each tick, so
    it is forgotten whenever anything may have been changed from outside."""

    def __init__(self, store: Store) -> None:
        self._store, self._mask = store, np.zeros(0, np.bool_)
        self._as_of = -1, -1

    def mask(self) -> Array:
        """By row."""
        store = self._store
        if (now := (store.commands, store.agents.version)) != self._as_of:
            self._as_of, self._mask = now, np.zeros(store.agents.size, np.bool_)
        return self._mask

    def forget(self) -> None:
        self._as_of = -1, -1
