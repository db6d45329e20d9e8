"""Who hears a noise."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from footfall.components.records import POINT, Array
from footfall.components.store import Store

# Which listeners are within their ranges of an origin, by the shortest way round the walls.
Carries: TypeAlias = Callable[[complex, Array, Array], Array]

SILENCE = np.zeros(0, np.int64), np.zeros(0, POINT)


def listen(
    store: Store, noises: Sequence[tuple[complex, float]], carries: Carries, tick: int
) -> tuple[Array, Array]:
    """Let each noise be heard. Returns the rows that heard one, and where it came from."""
    ears, points, heard = store.ears, store.bodies["at"], [SILENCE]
    for origin, reach in noises:
        ranges = reach * ears["acuity"]
        rows = np.flatnonzero(ears["fitted"] & (np.abs(points - origin) <= ranges))
        if len(rows):
            rows = rows[carries(origin, points[rows], ranges[rows])]
            ears["at"][rows], ears["tick"][rows], ears["has_heard"][rows] = origin, tick, True
            heard.append((rows, np.full(len(rows), origin)))
    return np.concatenate([rows for rows, _ in heard]), np.concatenate([at for _, at in heard])
