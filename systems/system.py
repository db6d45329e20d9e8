"""What the built-in processors have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

import esper

from footfall.components.store import Resource
from footfall.components.tables import Rows

_FOREVER = 2.0**60  # ticks
_ROUNDING = 1e-9  # ticks


@dataclass
class Clock(Resource):
    """Simulated time. `tick` counts the ticks that have been completed."""

    rate: float
    tick: int = 0
    remainder: float = 0.0  # ticks that `run` has been asked for and has not run; -0.5 to 0.5

    def in_use(self, agents: Rows) -> object:
        return {"rate": self.rate, "tick": self.tick}  # the rest changes no tick

    def take_ticks(self, seconds: float) -> int:
        """The ticks to run for a duration. The fraction that is left counts towards the next."""
        exact = seconds * self.rate
        ticks = round(exact)
        if abs(exact - ticks) <= _ROUNDING:
            return ticks
        remainder = self.remainder + exact - ticks
        extra = round(remainder) if abs(remainder) > 0.5 + _ROUNDING else 0
        self.remainder = remainder - extra
        return ticks + extra

    def ticks_in(self, seconds: float) -> int:
        """The whole number of ticks nearest to a duration, and at least one."""
        return max(1, round(min(seconds * self.rate, _FOREVER)))


class System(esper.Processor):
    """A phase of the tick. `prepare` takes in whatever users' code has changed since the last."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        self._prepare = prepare
        self.afterwards: Callable[[], None] | None = None  # before any user's code sees the result
        self.seconds = 0.0  # that it last took, for display only; it never reaches the run

    def process(self, dt: float) -> None:
        began = perf_counter()
        self._prepare()
        self.update(dt)
        if self.afterwards:
            self.afterwards()
        self.seconds = perf_counter() - began

    def update(self, dt: float) -> None:
        raise NotImplementedError
