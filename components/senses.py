"""What an agent can perceive."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from footfall.components.body import optional_positive
from footfall.components.errors import FootfallError, brief, number, positive, whole
from footfall.components.view import Column, View

MAX_CAPACITY = 4096
Filter: TypeAlias = str | type


def duration(value: Any, name: str) -> float:
    """Seconds; infinity means for good."""
    return math.inf if value == math.inf else number(value, name, least=0)


class Vision(View):
    """Sight out to `range` metres, in a cone `fov` degrees wide about the agent's facing.

    `rate` is looks a second; left out, it is every tick in a small crowd and ten a second in a
    large one. It remembers for `memory` seconds, and keeps track of `capacity` agents at once.

    `only` limits it to agents of the named teams, or with components of the given classes.
    """

    __slots__ = ("_only",)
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
        only: Filter | Sequence[Filter] = (),
        rate: float | None = None,
        memory: float = 60.0,
        capacity: int = 64,
    ) -> None:
        super().__init__(range=range, fov=fov, rate=rate, memory=memory, capacity=capacity)
        self._only = tuple(only) if isinstance(only, list | tuple) else (only,)
        if not all(isinstance(each, str | type) for each in self._only):
            raise FootfallError(f"only= takes team names and component classes, not {brief(only)}")

    @property
    def only(self) -> tuple[Any, ...]:
        return self._only

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "_only": self._only}


class Hearing(View):
    """Hears a noise if the way to it is within the noise's range, times `acuity`."""

    __slots__ = ()
    acuity = Column("acuity", partial(number, least=0))
    memory = Column("noise_memory", duration)

    def __init__(self, acuity: float = 1.0, *, memory: float = 60.0) -> None:
        super().__init__(acuity=acuity, memory=memory)


@dataclass(frozen=True)
class Team:
    """A name for `Vision(only=...)` to go by. To change sides, add another `Team`."""

    name: str
