"""The range of an observation. Observations are clipped to it, so that their space is true."""

from typing import Any, NamedTuple

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array

RAYS, RANGE = 16, 10.0  # of the default observation; m
_LEAST_TOP_SPEED = 10.0  # m/s


class ObservationBounds(NamedTuple):
    """Each has the shape of one learner's observation."""

    low: Array
    high: Array

    def clip(self, rows: Array) -> Array:
        """In place. `np.clip` takes several times as long on a few rows."""
        clipped: Array = np.minimum(np.maximum(rows, self.low, out=rows), self.high, out=rows)
        return clipped


def default_bounds(fastest: float) -> tuple[list[float], list[float]]:
    """A push can take a body past its own speed, so there is room for at least twice that.

    The limit goes up by doubling, so that seeds which give other speeds mostly give one space.
    """
    top = _LEAST_TOP_SPEED
    while top < 2 * fastest:
        top *= 2
    return [-top] * 2 + [0.0] * RAYS, [top] * 2 + [RANGE] * RAYS


def read_bounds(given: Any, shape: tuple[int, ...]) -> ObservationBounds:
    try:
        low, high = (np.broadcast_to(np.asarray(each, np.float32), shape) for each in given)
    except (TypeError, ValueError):
        raise FootfallError(
            "observation_bounds must be (low, high), each a number or an array that fits the "
            f"shape {shape} of an observation, not {brief(given)}"
        ) from None
    if not (low < high).all():
        raise FootfallError(f"observation_bounds must have low below high, not {brief(given)}")
    return ObservationBounds(low.copy(), high.copy())
