"""The perception system: who looks this tick and at whom, who hears a noise, what each knows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, TypeAlias

import numpy as np

from footfall.components import Team
from footfall.components.binding import role_of
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, require
from footfall.components.records import (
    NOBODY,
    POINT,
    Array,
    Ints,
    bounded,
    grown,
    new_named_tuple,
    touch,
)
from footfall.components.senses import (
    EARS,
    EYES,
    MAX_CAPACITY,
    TAGS,
    VISION,
    Filter,
    Hearing,
    Vision,
)
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.jit.compiled import entry
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.perception.sight import NEVER, SIGHTING, View, look, new_scratch, sees_now
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Clock
from footfall.systems.spatial.neighbours import Crowd, NeighbourIndex
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.visibility import occluders_in

# Which listeners are within their ranges of an origin, by the shortest way round the walls.
SoundReach: TypeAlias = Callable[[complex, Array, Array], Array]
# The entities that heard something, and where it came from.
Heard: TypeAlias = tuple[Annotated[Array, np.int64], Annotated[Array, POINT]]

_FURTHEST = 1e100  # so that a range times an acuity cannot overflow
SILENCE = np.zeros(0, np.int64), np.zeros(0, POINT)
_LOOKS_PER_THREAD = 100
_NO_ROWS, _NO_SIGHTINGS = np.zeros(0, np.int64), np.zeros((0, 0), SIGHTING)
# Unless an observer has a rate of its own, it looks every tick, or as often as this many looks a
# tick allow, but no less often than the slowest rate.
_LOOKS_PER_TICK = 256
_SLOWEST_RATE = 10.0  # looks a second
# Newcomers look at once, out of turn, unless there are more than this. Then only so many do.
_MOST_FIRST_LOOKS, _FIRST_LOOKS_IF_MORE = 2048, 512
_LONGEST_PERIOD = 1e9  # ticks
_ROW = bounded(np.int64, 0, indexes="agents")
_MAX_FILTERS = 64


@dataclass
class FilterBits(Resource, key="filters"):
    bits: dict[Filter, int] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return list(self.bits)

    def check(self, store: Store) -> None:
        bits = [1 << n for n in range(min(len(self.bits), _MAX_FILTERS))]
        require(list(self.bits.values()) == bits, "a filter is wrong")


class VisionFilters:
    """Keeps each observer's filter, and each agent's tags, in step with their components."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self._state = world, world.add_resource(FilterBits())
        self._has_new_bits = False

    def check(self, components: Sequence[Any]) -> None:
        """Raise if these components would bring more filters than there are bits."""
        only = [name for each in components if isinstance(each, Vision) for name in each.only]
        if only and len(self._state.bits.keys() | only) > _MAX_FILTERS:
            raise FootfallError(
                f"a simulation can have {_MAX_FILTERS} different only= filters at most"
            )

    def set_filter(self, entity: int, row: int) -> None:
        """Write the filter of an agent that has been given a `Vision`."""
        bits, held = self._state.bits, self._world.components_of(entity)
        if only := next(each for each in reversed(held.values()) if isinstance(each, Vision)).only:
            self._has_new_bits |= not bits.keys() >= set(only)
            mask = sum({bits.setdefault(each, 1 << len(bits)) for each in only})
            self._world.agents[EYES]["filter"][row] = mask

    def update_tags(self, changed: Sequence[int]) -> None:
        """Work out which filters these entities pass; or everyone, if there is a new filter."""
        agents, bits = self._world.agents, self._state.bits
        for entity in (agents.row_of if self._has_new_bits else changed) if bits else ():
            if (row := agents.row_of.get(entity)) is not None:
                held = self._world.components_of(entity).values()
                traits: list[Filter] = [*map(type, held), *(role_of(type(each)) for each in held)]
                names = [each.name for each in held if isinstance(each, Team)]
                traits += [name for name in names if isinstance(name, str)]
                agents[TAGS][row] = sum({bits.get(trait, 0) for trait in traits})
        self._has_new_bits = False


@dataclass
class PerceptionState(Resource, key="perception"):
    """What observers remember, and what happened at the latest tick."""

    # [row, slot]
    sightings: Annotated[Array, SIGHTING, 2] = field(default_factory=_NO_SIGHTINGS.copy)
    noises: list[tuple[complex, float]] = field(default_factory=list)  # heard at the next tick
    # The rows that looked this tick. One that changes hands meanwhile has no news.
    looked: Annotated[Array, _ROW] = field(default_factory=_NO_ROWS.copy)
    heard: Heard = SILENCE  # this tick

    def check(self, store: Store) -> None:
        agents, (rows, width) = store.agents, self.sightings.shape
        known, has_room = (
            agents[EYES]["known"],
            (np.arange(agents.size) < rows) & agents.has(Vision),
        )
        require(
            width <= MAX_CAPACITY and np.all(known <= width * has_room), "a memory is too large"
        )
        seen = self.sightings["row"][: agents.size][np.arange(width) < known[:rows, None]]
        require((seen >= 0) & (seen < agents.size), "a sighting is out of range")
        require(agents.has(Vision) | ~agents[EYES]["overflowed"], "an agent sees without eyes")
        require(self.looked < rows, "an observer is out of range")
        require(len(self.heard[0]) == len(self.heard[1]), "its events disagree")

    def in_use(self, agents: Rows) -> object:
        known = agents[EYES]["known"][: len(self.sightings)]
        held = self.sightings[: len(known)][np.arange(self.sightings.shape[1]) < known[:, None]]
        return held, self.noises


class PerceptionSystem:
    """Sight, hearing and memory. Asking it changes nothing; only `pin` claims a slot."""

    def __init__(
        self,
        store: Store,
        space: Space,
        crowds: NeighbourIndex,
        clock: Clock,
        carries: SoundReach,
        workers: WorkerPool,
    ) -> None:
        self._agents, self._space, self._crowds, self._clock = store.agents, space, crowds, clock
        self.state = store.add_resource(PerceptionState())
        self._workers, self._scratch = workers, PerWorker(partial(new_scratch, 0))
        self._scratch_size = 0
        self._carries = carries
        self.longest_period = 1  # ticks between any observer's looks

    def update(self, dt: float) -> None:
        state = self.state
        state.looked = self._look() if self._agents.has_any(Vision) else _NO_ROWS
        state.heard = SILENCE
        if noises := state.noises:
            state.noises = []
            state.heard = listen(self._agents, noises, self._carries, self._clock.tick)

    def make_room(self) -> None:
        """Allocate every observer's sightings. Done at spawning, it spares the next tick."""
        capacities, before = self._agents.column(Vision.capacity.column), self.state.sightings
        if len(rows := np.flatnonzero(capacities)):
            self._grow(int(rows[-1]), int(capacities.max()))
            if self._view().sightings is not before:
                touch(self.state.sightings)

    def known_to(self, row: int) -> Array:
        """An observer's sightings."""
        known = self._agents.column((EYES, "known"))[row]
        return self.state.sightings[row, :known] if known else np.zeros(0, SIGHTING)

    def sighting(self, row: int, entity: int) -> np.void | None:
        """What an observer knows of one agent, if it is tracking it."""
        known = self.known_to(row)
        slots = np.flatnonzero(known["entity"] == entity)
        return known[slots[0]] if len(slots) else None

    def can_see(self, row: int, entity: int) -> bool:
        """Whether it saw a living agent at its last look, or sees now one it had no room for."""
        if (sighting := self.sighting(row, entity)) is not None:
            return bool(sighting["visible"])
        other = self._agents.row_of[entity]
        # Only a look that ran out of room can have missed it.
        if other == row or not self._agents[EYES]["overflowed"][row]:
            return False
        view = self._view()  # which sizes the scratch space
        return sees_now(view, self._scratch[0], row, other)

    def may_fill_up(self, row: int) -> bool:
        """Whether an observer could have to forget someone, or pass someone over."""
        agents, eyes = self._agents, self._agents[EYES][row]
        capacity = agents.column(Vision.capacity.column)[row]
        return bool(eyes["overflowed"] or capacity <= max(len(agents.row_of), eyes["known"]))

    def pin(self, observer: int, entity: int) -> None:
        """Make an observer keep track of one agent, even before it has seen it."""
        agents = self._agents
        row, other = agents.row_of.get(observer), agents.row_of.get(entity)
        if row is None or other is None or row == other or not agents.has(Vision)[row]:
            return
        if (sighting := self.sighting(row, entity)) is not None:
            sighting["pinned"] = True
            return
        capacity = agents.column(Vision.capacity.column).item(row)
        self._grow(row, capacity)
        is_seen, eyes, known = self.can_see(row, entity), agents[EYES][row], self.known_to(row)
        if (slot := len(known)) < capacity:
            eyes["known"] += 1
        else:
            slot = int(np.lexsort((known["tick"], known["pinned"]))[0])
            eyes["overflowed"] |= known["visible"][slot]
        at, tick = bodies_of(agents).at[other], max(self._clock.tick - 1, 0) if is_seen else NEVER
        self.state.sightings[row, slot] = at, tick, entity, other, is_seen, False, True

    def changes(self, *, visible: bool) -> tuple[Array, Array]:
        """The observers that spotted, or else lost, someone this tick, and those sightings."""
        eyes, looked = self._agents[EYES], self.state.looked
        rows = looked[eyes["has_news"][looked]]
        table = self.state.sightings[rows]
        is_held = np.arange(table.shape[1]) < eyes["known"][rows, None]
        which, slots = np.nonzero(is_held & table["changed"] & (table["visible"] == visible))
        return bodies_of(self._agents).entities[rows[which]], table[which, slots]

    def _look(self) -> Array:
        """Let those look whose turn it is, and return their rows."""
        agents, clock, crowd = self._agents, self._clock, self._crowds.index()
        observers, due = agents.has(Vision).nonzero()[0], np.empty(len(agents.row_of), np.int64)
        usual = min(-(-len(observers) // _LOOKS_PER_TICK), clock.ticks_in(1 / _SLOWEST_RATE))
        count, last_row, capacity, self.longest_period = _list_due(
            crowd, observers, agents[VISION], agents[EYES], clock.tick, clock.rate, usual, due
        )
        self._grow(last_row, capacity)
        arguments = self._view(), due
        self._workers.share(look, arguments, count, _LOOKS_PER_THREAD, None, self._scratch)
        return due[:count]

    def _grow(self, last_row: int, width: int) -> None:
        """Make the table of sightings at least this large."""
        state = self.state
        if width > state.sightings.shape[1]:
            wider = np.zeros((len(state.sightings), width), SIGHTING)
            wider[:, : state.sightings.shape[1]] = state.sightings
            state.sightings = wider
        state.sightings = grown(state.sightings, last_row + 1)

    def _view(self) -> View:
        agents, clock = self._agents, self._clock
        if self._scratch_size < agents.size:
            self._scratch = PerWorker(partial(new_scratch, 2 * agents.size))
            self._scratch_size = 2 * agents.size
        tables = bodies_of(agents), agents[TAGS], agents[VISION], agents[EYES], self.state.sightings
        world = self._crowds.index(), occluders_in(self._space), clock.tick, clock.rate
        view: View = new_named_tuple(View, tables + world)
        return view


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


@entry
def _list_due(
    crowd: Crowd,
    observers: Ints,
    vision: Annotated[Array, VISION],
    eyes: Annotated[Array, EYES],
    tick: int,
    rate: float,
    usual: int,
    due: Ints,
) -> tuple[int, int, int, int]:
    """Fill `due`, which has room for everyone, with rows in the crowd's order: neighbours look at
    much the same things, so taking them in turn is kind to the cache.

    Returns their number, and of all observers the last row, largest capacity and longest period.
    """
    count, last, capacity, longest, newcomers = 0, 0, 0, usual, 0
    for row in observers:
        newcomers += not eyes[row].has_looked
    allowed = newcomers if newcomers <= _MOST_FIRST_LOOKS else _FIRST_LOOKS_IF_MORE
    for index in range(len(crowd.members)):
        due[index] = NOBODY
    for row in observers:
        period = usual
        if vision[row].rate > 0.0:
            period = max(round(min(rate / vision[row].rate, _LONGEST_PERIOD)), 1)
            longest = max(longest, period)
        is_due = (row + tick) % period == 0
        if not (is_due or eyes[row].has_looked):
            # Until it has looked, `can_see` works the answer out on demand.
            is_due, allowed, eyes[row].overflowed = allowed > 0, allowed - 1, True
        if is_due:
            due[crowd.places[row]] = row
        last, capacity = row, max(capacity, vision[row].capacity)
    for index in range(len(crowd.members)):
        due[count] = due[index]
        count += due[index] != NOBODY
    return count, last, capacity, longest
