"""What the store holds of sources, sinks and counters. Shapes are WKT, which `sites.py` reads."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from footfall.components.records import Array, grown
from footfall.components.store import Resource
from footfall.components.tables import Rows

MAX_RATE = 1e9  # people a second
MAX_COUNT = 1 << 53


@dataclass
class SourceState:
    """A source. The components that it hands out are in the `FlowEntity` of its entity."""

    site: str
    rate: float
    count: int
    began: int  # tick
    goals: tuple[str | int, ...]  # shapes, and agents' entities: they go to the nearest
    left_out: tuple[str, ...]  # the fields of `Body` that were not given
    facing: float
    name: str | None
    spawned: int = 0
    waiting: int = 0


@dataclass
class CounterState:
    """A sink or a counter. The arrays have room to spare."""

    site: str
    count: int = 0
    entities: Annotated[Array, np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    times: Annotated[Array, np.float64] = field(default_factory=lambda: np.zeros(0))

    def in_use(self) -> tuple[str, Array, Array]:
        return self.site, self.entities[: self.count], self.times[: self.count]

    def note(self, entities: Array, times: Array) -> None:
        first, order = self.count, np.lexsort((entities, times))
        latest = self.times[first - 1] if first else 0.0  # the times have to stay in order
        self.count += len(entities)
        self.entities, self.times = grown(self.entities, self.count), grown(self.times, self.count)
        self.entities[first : self.count] = entities[order]
        self.times[first : self.count] = np.maximum(times[order], latest)


@dataclass
class FlowState(Resource):
    """Each is by entity, and so in the order of adding."""

    sources: dict[int, SourceState] = field(default_factory=dict)
    sinks: dict[int, CounterState] = field(default_factory=dict)
    counters: dict[int, CounterState] = field(default_factory=dict)
    taken: list[int] = field(default_factory=list)  # agents that sinks have yet to remove
    is_telling: bool = False  # the tick is over, but for its events and those removals

    def in_use(self, agents: Rows) -> object:
        sources = [(entity, vars(each)) for entity, each in self.sources.items()]
        tallies = [
            [(entity, each.in_use()) for entity, each in book.items()]
            for book in (self.sinks, self.counters)
        ]
        return sources, tallies, self.taken, self.is_telling and bool(self.sinks)
