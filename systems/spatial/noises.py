"""What perception and navigation say to each other about a noise."""

from typing import Annotated, NamedTuple, Protocol

import numpy as np

from footfall.components.records import POINT, UNLIMITED, Array, bounded, record

LISTENER = record(
    at=POINT,  # where it stood when the noise was made
    range=UNLIMITED,  # m of way within which it hears this noise
    entity=np.int64,
    row=bounded(np.int64, 0, indexes="agents"),
)


class Noise(NamedTuple):
    """Where a noise was made, and some of those who may hear it."""

    origin: complex
    listeners: Annotated[Array, LISTENER]

    def among(self, which: Array | slice) -> "Noise":
        return Noise(self.origin, self.listeners[which])


class SoundCarrier(Protocol):
    """Finds whom noises reach. That takes a search, which may take several ticks."""

    def carry(self, noises: list[Noise]) -> list[Noise]:
        """Take this tick's noises. Returns those that are heard now, with who hears each."""

    def is_busy(self) -> bool:
        """Whether an earlier noise has yet to reach someone."""
