"""The perception system: who looks this tick and at whom, who hears a noise, what each knows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import numpy as np

from footfall.components import Hearing, Team, Vision
from footfall.components.body import bodies_of
from footfall.components.columns import role_of
from footfall.components.errors import FootfallError, require
from footfall.components.light import LIT
from footfall.components.records import Array, Ints, Points, bounded, grown, new_named_tuple, touch
from footfall.components.senses import EARS, EYES, MAX_CAPACITY, TAGS, VISION, Filter
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.jit.workers import PerWorker
from footfall.systems.perception.sight import (
    SIGHTING,
    View,
    list_due,
    look,
    new_scratch,
    sees_now,
    sees_point,
)
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.depenetration import WEDGED
from footfall.systems.spatial.lighting import FULL_LIGHT, LightIndex, Lighting
from footfall.systems.spatial.noises import LISTENER, Noise
from footfall.systems.spatial.visibility import Occluders, occluders_in

_FURTHEST = 1e100  # so that a range times an acuity cannot overflow
_SILENCE = np.zeros(0, np.int64), np.zeros(0, complex)
_LOOKS_PER_THREAD = 100
_NO_ROWS, _NO_SIGHTINGS = np.zeros(0, np.int64), np.zeros((0, 0), SIGHTING)
# Unless an observer has a rate of its own, it looks every tick, or as often as this many looks a
# tick allow, but no less often than the slowest rate.
_LOOKS_PER_TICK = 256
_SLOWEST_RATE = 10.0  # looks a second
_ROW = bounded(np.int64, 0, indexes="agents")
_MAX_FILTERS = 64
_NEVER = -1  # as the tick of a sighting


@dataclass
class FilterBits(Resource, key="filters"):
    bits: dict[Filter, int] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return list(self.bits)

    def check_loaded_store(self, store: Store) -> None:
        bits = [1 << n for n in range(min(len(self.bits), _MAX_FILTERS))]
        require(list(self.bits.values()) == bits, "a filter is wrong")


class VisionFilters:
    """Keeps each observer's filter, and each agent's tags, in step with their components."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self._state = world, world.add_resource(FilterBits())
        self._has_new_bits = False
        world.hooks.check_components.append(self._check)
        world.hooks.on_added[Vision].append(self._set_filter)
        world.hooks.on_changed.append(self._update_tags)

    def _check(self, components: Sequence[Any]) -> None:
        """Raise if these components would bring more filters than there are bits."""
        only = [name for each in components if isinstance(each, Vision) for name in each.only]
        if only and len(self._state.bits.keys() | only) > _MAX_FILTERS:
            limit = f"{_MAX_FILTERS} different only= filters"
            raise FootfallError(f"a simulation can have {limit} at most")

    def _set_filter(self, entity: int, row: int) -> None:
        """Write the filter of an agent that has been given a `Vision`."""
        bits, held = self._state.bits, self._world.components_of(entity)
        if only := next(each for each in reversed(held.values()) if isinstance(each, Vision)).only:
            self._has_new_bits |= not bits.keys() >= set(only)
            mask = sum({bits.setdefault(each, 1 << len(bits)) for each in only})
            self._world.agents[EYES]["filter"][row] = mask

    def _update_tags(self, changed: Sequence[int]) -> None:
        """Work out which filters these entities pass; or everyone, if there is a new filter."""
        agents, bits = self._world.agents, self._state.bits
        for entity in (agents.row_of if self._has_new_bits else changed) if bits else ():
            if (row := agents.row_of.get(entity)) is not None:
                held = self._world.components_of(entity).values()
                traits: list[Filter] = [*map(type, held), *(role_of(type(each)) for each in held)]
                traits += [t.name for t in held if isinstance(t, Team) and isinstance(t.name, str)]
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
    heard: tuple[Ints, Points] = _SILENCE  # who heard something this tick, and from where

    def check_loaded_store(self, store: Store) -> None:
        agents, (rows, width) = store.agents, self.sightings.shape
        known = agents[EYES]["known"]
        room = width * ((np.arange(agents.size) < rows) & agents.has(Vision))
        require(width <= MAX_CAPACITY and np.all(known <= room), "a memory is too large")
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

    def __init__(self, world: PluginHost) -> None:
        self._agents, self._space, self._clock = world.agents, world.space, world.clock
        self._crowds, self._workers = world.neighbours, world.workers
        self._lights, self._views = world.get(LightIndex), 0
        self._scratch, self._scratch_size = PerWorker(partial(new_scratch, 0)), 0
        self.state = world.add_resource(PerceptionState())
        self._slowest_period = world.clock.ticks_in(1 / _SLOWEST_RATE)
        self._stamp = -1, -1  # of the walls that `_occluders` are for
        self._occluders: Occluders
        self.longest_period = 1  # ticks between any observer's looks

    def update(self, dt: float) -> None:
        state = self.state
        state.looked = self._look() if self._agents.has_any(Vision) else _NO_ROWS
        state.heard = _SILENCE
        if state.noises or self._space.acoustics.is_busy():
            made, state.noises = [self._within_earshot(*noise) for noise in state.noises], []
            if noises := self._space.acoustics.carry([it for it in made if len(it.listeners)]):
                listeners, origins = zip(*map(self._hear, noises), strict=True)
                state.heard = np.concatenate(listeners), np.concatenate(origins)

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

    def can_see_point(self, row: int, point: complex) -> bool:
        """Whether an agent has a `Vision` that takes in a point right now."""
        return bool(self._agents.has(Vision)[row]) and sees_point(self._view(), row, point)

    def last_seen(self, row: int, entity: int) -> np.void | None:
        """An observer's sighting of one agent, if it has seen it and still remembers."""
        seen = self.sighting(row, entity)
        if seen is None or seen["tick"] < 0:
            return None
        return seen if seen["visible"] or self.remembers(Vision, row, seen["tick"]) else None

    def remembers(self, sense: Any, row: int, tick: int) -> bool:
        """Whether an agent's `Vision` or `Hearing` still remembers what it sensed at a tick."""
        lasts = self._agents.column(sense.memory.column).item(row)
        return bool(self._clock.tick - 1 - tick <= lasts * self._clock.rate)

    def sees_and_tracks(self, row: int, entity: int) -> bool:
        """`can_see`, but one that is seen will not be crowded out, so `last_seen` knows of it."""
        is_seen = self.can_see(row, entity)
        if is_seen and self._may_fill_up(row):
            self.pin(bodies_of(self._agents).entities.item(row), entity)
        return is_seen

    def _may_fill_up(self, row: int) -> bool:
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
        at, tick = bodies_of(agents).at[other], max(self._clock.tick - 1, 0) if is_seen else _NEVER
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
        agents, view = self._agents, self._view()
        observers, due = agents.has(Vision).nonzero()[0], np.empty(len(agents.row_of), np.int64)
        usual = min(-(-len(observers) // _LOOKS_PER_TICK), self._slowest_period)
        count, last_row, capacity, self.longest_period = list_due(view, observers, usual, due)
        if last_row >= len(view.sightings) or capacity > view.sightings.shape[1]:
            self._grow(last_row, capacity)
            view = self._view()
        self._workers.share(look, (view, due), count, _LOOKS_PER_THREAD, None, self._scratch)
        return due[:count]

    def _within_earshot(self, origin: complex, reach: float) -> Noise:
        """A noise, with those who would hear it if there were no walls."""
        agents, bodies = self._agents, bodies_of(self._agents)
        ranges = min(reach, _FURTHEST) * np.minimum(agents.column(Hearing.acuity.column), _FURTHEST)
        rows = np.flatnonzero(agents.has(Hearing) & (abs(bodies.at - origin) <= ranges))
        listeners = np.zeros(len(rows), LISTENER)
        listeners["at"], listeners["range"] = bodies.at[rows], ranges[rows]
        listeners["entity"], listeners["row"] = bodies.entities[rows], rows
        return Noise(origin, listeners)

    def _hear(self, noise: Noise) -> tuple[Array, Array]:
        """Record a noise in the ears that it reached. Returns whose, and its origin for each."""
        agents, ears, entities = self._agents, self._agents[EARS], bodies_of(self._agents).entities
        rows = noise.listeners["row"]
        # Since a late noise was made, a listener may have left or lost its hearing.
        rows = rows[(entities[rows] == noise.listeners["entity"]) & agents.has(Hearing)[rows]]
        ears["at"][rows], ears["has_heard"][rows] = noise.origin, True
        ears["tick"][rows] = self._clock.tick
        return entities[rows], np.full(len(rows), noise.origin)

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
        space, sightings = self._space, self.state.sightings
        stamp, obstacles = (space.view_version, space.store.restores), space.obstacles.index()
        if stamp != self._stamp or obstacles is not self._occluders.obstacles:
            self._stamp, self._occluders = stamp, occluders_in(space)
        self._views += 1
        world = sightings, self._crowds.index(), self._occluders, self._lighting()
        moment = self._views, clock.tick, clock.rate
        view: View = new_named_tuple(View, agents.bundle(_tables_of_view) + world + moment)
        return view

    def _lighting(self) -> Lighting:
        """The light, if it makes a difference to anyone."""
        if self._lights.ambient.level >= LIT:
            return FULL_LIGHT
        vision = self._agents[VISION]
        is_felt = (vision["dark_range"] < vision["range"]).any()
        return self._lights.index() if is_felt else FULL_LIGHT


def _tables_of_view(agents: Rows) -> tuple[Any, ...]:
    return bodies_of(agents), agents[TAGS], agents[VISION], agents[EYES], agents[WEDGED]
