"""The perception system: who looks this tick, and what each agent knows."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.errors import require
from footfall.components.records import NOBODY, Array, Ints, bounded, grown, new_named_tuple, touch
from footfall.components.senses import EYES, MAX_CAPACITY, TAGS, VISION, Vision
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.jit.compiled import entry
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.perception.hearing import SILENCE, Heard, SoundReach, listen
from footfall.systems.perception.sight import NEVER, SIGHTING, View, look, new_scratch, sees_now
from footfall.systems.schedule import Clock
from footfall.systems.spatial.neighbours import Crowd, NeighbourIndex
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.visibility import occluders_in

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
