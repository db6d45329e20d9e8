"""What an agent can perceive."""

import math
from functools import partial
from typing import Any

from footfall.components.body import optional_positive
from footfall.components.errors import number, positive, whole
from footfall.components.view import Column, View

MAX_CAPACITY = 4096


def duration(value: Any, name: str) -> float:
    """Seconds; infinity means for good."""
    return math.inf if value == math.inf else number(value, name, least=0)


class Vision(View):
    """Sight out to `range` metres, in a cone `fov` degrees wide about the agent's facing.

    `rate` is looks a second; left out, it is every tick in a small crowd and ten a second in a
    large one. It remembers for `memory` seconds, and keeps track of `capacity` agents at once.
    """

    __slots__ = ()
    range = Column("range", partial(number, least=0))
    fov = Column("fov", partial(positive, most=360))
    rate = Column("rate", optional_positive)
    memory = Column("memory", duration)
    capacity = Column("capacity", partial(whole, least=1, most=MAX_CAPACITY))

    def __init__(
        self,
        range: float = 10.0,
        fov: float = 360.0,
        *,
        rate: float | None = None,
        memory: float = 60.0,
        capacity: int = 64,
    ) -> None:
        super().__init__(range=range, fov=fov, rate=rate, memory=memory, capacity=capacity)
