"""Who hears a noise."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import POINT, Array
from footfall.components.senses import EARS, Hearing
from footfall.components.tables import Rows

# Which listeners are within their ranges of an origin, by the shortest way round the walls.
SoundReach: TypeAlias = Callable[[complex, Array, Array], Array]
# The entities that heard something, and where it came from.
Heard: TypeAlias = tuple[Annotated[Array, np.int64], Annotated[Array, POINT]]

_FURTHEST = 1e100  # so that a range times an acuity cannot overflow
SILENCE = np.zeros(0, np.int64), np.zeros(0, POINT)


def listen(
    agents: Rows, noises: Sequence[tuple[complex, float]], carries: SoundReach, tick: int
) -> Heard:
    """Record each noise in the ears of those that it reaches, and return who heard what."""
    ears, bodies, heard = agents[EARS], bodies_of(agents), [SILENCE]
    for origin, reach in noises:
        ranges = min(reach, _FURTHEST) * np.minimum(agents.column(Hearing.acuity.column), _FURTHEST)
        rows = np.flatnonzero(agents.has(Hearing) & (np.abs(bodies.at - origin) <= ranges))
        if len(rows):
            rows = rows[carries(origin, bodies.at[rows], ranges[rows])]
            ears["at"][rows], ears["tick"][rows], ears["has_heard"][rows] = origin, tick, True
            heard.append((bodies.entities[rows], np.full(len(rows), origin)))
    return np.concatenate([who for who, _ in heard]), np.concatenate([at for _, at in heard])
