"""What an agent can perceive."""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from footfall.components.columns import Columns, Field, signature_of
from footfall.components.errors import FootfallError, amount, brief, number, positive, whole
from footfall.components.records import POINT, bounded
from footfall.components.tables import column, table

MAX_CAPACITY = 4096
Filter: TypeAlias = str | type
_capacity = partial(whole, least=1, most=MAX_CAPACITY)


def _dark_range(value: Any, name: str) -> float:
    return math.inf if value is None else amount(value, name)


class Vision(Columns, is_role=True):
    """Sight out to `range` metres, in a cone `fov` degrees wide about the agent's facing.

    `rate` is looks a second; left out, it is every tick in a small crowd and ten a second in a
    large one. It remembers for `memory` seconds, and keeps track of `capacity` agents at once.

    `only` limits it to agents of the named teams, or with components of the given classes.
    With `bodies=True` it sees an agent if any part of its disc is in view, not only its centre.
    Beyond `dark_range` metres it sees only those whose centres are lit to 0.5 or more.
    """

    __slots__ = ()
    range: Field[float] = Field(float, 10.0, partial(number, least=0))
    fov: Field[float] = Field(float, 360.0, partial(positive, most=360))
    rate: Field[float] = Field(float, None, positive, keyword_only=True)
    memory: Field[float] = Field(float, 60.0, amount, keyword_only=True)
    capacity: Field[int] = Field(int, 64, _capacity, keyword_only=True)
    bodies: Field[bool] = Field(bool, False, keyword_only=True)
    dark_range: Field[float] = Field(float, math.inf, _dark_range, keyword_only=True)

    def __init__(self, *values: Any, only: Filter | Sequence[Filter] = (), **named: Any) -> None:
        super().__init__(*values, **named)
        self._set_options(only=only)

    def _options(self) -> dict[str, Any]:
        return {"only": self.only} if self.only else {}

    def _set_options(self, only: Any = (), **_: Any) -> None:
        self._own["only"] = tuple(only) if isinstance(only, (list, tuple)) else (only,)
        if not all(isinstance(each, str | type) for each in self._own["only"]):
            raise FootfallError(f"only= takes team names and component classes, not {brief(only)}")

    @property
    def only(self) -> tuple[Any, ...]:
        """The team names and component classes that it is limited to. Empty means everyone."""
        return tuple(self._own.get("only", ()))


_ONLY = inspect.Parameter("only", inspect.Parameter.KEYWORD_ONLY, default=())
Vision.__signature__ = signature_of(Vision, _ONLY)  # type: ignore[attr-defined]


class Hearing(Columns, is_role=True):
    """Hears a noise if the way to it is within the noise's range, times `acuity`.

    It remembers the last noise for `memory` seconds.
    """

    __slots__ = ()
    acuity: Field[float] = Field(float, 1.0, partial(number, least=0))
    memory: Field[float] = Field(float, 60.0, amount, keyword_only=True)


@dataclass(frozen=True)
class Team:
    """A name for `set_hostile` and `Vision(only=...)` to go by. To change sides, add another."""

    name: str


VISION = Vision.range.column[0]
TAGS = column("tags", np.uint64)  # a bit for each filter of anyone's `Vision` that it passes

# Perception writes these two.
EYES = table(
    "eyes",
    filter=np.uint64,  # it sees only bodies with one of these tags; 0 means all
    known=bounded(np.int32, 0),  # how many sightings it holds
    has_looked=np.bool_,
    has_news=np.bool_,  # its last look spotted or lost someone ...
    has_pinned_news=np.bool_,  # ... that a script is waiting on
    overflowed=np.bool_,  # its last look ran out of room
)
EARS = table("ears", at=POINT, tick=np.int64, has_heard=np.bool_)  # of the last noise
