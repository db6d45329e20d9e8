"""The state of sources, sinks and counters. Their shapes are WKT."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from footfall.components.frame_parts import Wkt, WorldPart
from footfall.components.level_parts import ENGINE_MADE
from footfall.components.records import POINT, Array, Bounds, Floats, Ints, Points, grown
from footfall.components.store import Resource
from footfall.components.tables import Rows

MAX_RATE = 1e9  # people a second
MAX_COUNT = 1 << 53
FlowKind = Literal["source", "sink", "counter"]
_Count = Annotated[int, Bounds(0, MAX_COUNT)]


@dataclass(eq=False)
class FlowEntity:
    """Marks the entity of a source, a sink or a counter."""

    template: tuple[Any, ...] = ()  # a source's `Body`, and then the components that it copies


ENGINE_MADE[FlowEntity] = "use sim.add_source, add_sink or add_counter"


class FlowLabel(NamedTuple):
    """What a frame shows of a source, a sink or a counter."""

    kind: FlowKind
    site: Wkt
    people: int  # spawned, taken, across or inside
    waiting: int = 0


FLOW_LABELS = WorldPart("signs", "a source, sink or counter", FlowLabel)


@dataclass
class SourceState:
    """A source. The components that it hands out are in the `FlowEntity` of its entity."""

    site: str
    rate: Annotated[float, Bounds(math.ulp(0), MAX_RATE)]
    count: _Count
    began: _Count  # tick
    goals: tuple[str | Annotated[int, Bounds(1)], ...]  # shapes and entities; the nearest serves
    left_out: tuple[str, ...]  # the fields of `Body` that were not given
    facing: float
    name: str | None
    spawned: _Count = 0
    waiting: _Count = 0
    had_room: _Count = 0  # the last tick in which it let someone in, or nobody waited


@dataclass
class CounterState:
    """A sink or a counter. The arrays have room to spare."""

    site: str
    count: _Count = 0
    entities: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    times: Floats = field(default_factory=lambda: np.zeros(0))
    # A counter's: the line's normal, the way that each crossed it. Older files have none.
    directions: Points = field(default_factory=lambda: np.zeros(0, POINT))

    def in_use(self) -> tuple[str, Array, Array, Array]:
        """Its site, and the arrays without their spare room. An unknown direction is 0."""
        count, directions = self.count, grown(self.directions, self.count)
        return self.site, self.entities[:count], self.times[:count], directions[:count]

    def add(self, entities: Array, times: Array, directions: Array | None = None) -> None:
        """Count some agents, at these times."""
        first, order = self.count, np.lexsort((entities, times))
        latest = self.times[first - 1] if first else 0.0  # the times have to stay in order
        self.count += len(entities)
        self.entities, self.times = grown(self.entities, self.count), grown(self.times, self.count)
        self.entities[first : self.count] = entities[order]
        self.times[first : self.count] = np.maximum(times[order], latest)
        if directions is not None:
            self.directions = grown(self.directions, self.count)
            self.directions[first : self.count] = directions[order]


@dataclass
class FlowState(Resource, key="flows"):
    """Every source, sink and counter, by entity, and so in the order of adding."""

    sources: dict[int, SourceState] = field(default_factory=dict)
    sinks: dict[int, CounterState] = field(default_factory=dict)
    counters: dict[int, CounterState] = field(default_factory=dict)
    taken: list[Annotated[int, Bounds(1)]] = field(default_factory=list)  # for sinks to remove

    def in_use(self, agents: Rows) -> object:
        sources = [(entity, vars(each)) for entity, each in self.sources.items()]
        sinks = [(entity, each.in_use()) for entity, each in self.sinks.items()]
        counters = [(entity, each.in_use()) for entity, each in self.counters.items()]
        return sources, (sinks, counters), self.taken
