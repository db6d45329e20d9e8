"""The perception system: who looks this tick, and what each agent knows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, Array, Ints, grown, new_named_tuple, touch
from footfall.components.senses import EYES, TAGS, VISION, Vision
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.jit.compiled import entry
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.perception.hearing import SILENCE, Heard, SoundReach, listen
from footfall.systems.perception.sight import NEVER, SIGHTING, View, look, new_scratch, sees_now
from footfall.systems.spatial.neighbours import Crowd, NeighbourIndex
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.visibility import occluders_in
from footfall.systems.system import Clock, System

_LOOKS_PER_THREAD = 100
_NO_ROWS = np.zeros(0, np.int64)
# Whether a sighting has been asked about makes no difference until the observer is full.
_HASHED = [name for name in SIGHTING.names or () if name != "asked"]


@dataclass
class PerceptionState(Resource):
    sightings: Annotated[Array, SIGHTING, 2] = field(
        default_factory=lambda: np.zeros((0, 0), SIGHTING)
    )  # [row, slot]
    noises: list[tuple[complex, float]] = field(default_factory=list)  # heard at the next tick
    # The rows that looked this tick. One that changes hands meanwhile has no news.
    looked: Annotated[Array, np.int64] = field(default_factory=_NO_ROWS.copy)
    heard: Heard = SILENCE  # this tick

    def in_use(self, agents: Rows) -> object:
        known = agents[EYES]["known"][: len(self.sightings)]
        held = self.sightings[: len(known)][np.arange(self.sightings.shape[1]) < known[:, None]]
        return held[_HASHED], self.noises


class PerceptionSystem(System):
    def __init__(
        self,
        prepare: Callable[[], None],
        store: Store,
        space: Space,
        crowds: NeighbourIndex,
        clock: Clock,
        carries: SoundReach,
        workers: WorkerPool,
    ) -> None:
        super().__init__(prepare)
        self._agents, self._space, self._crowds, self._clock = store.agents, space, crowds, clock
        self.state = store.register("perception", PerceptionState())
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
        """For every observer's sightings. Done when they are spawned, it spares the next tick."""
        capacities = self._agents.column(Vision.capacity.column)
        if len(rows := np.flatnonzero(capacities)):
            before = self.state.sightings
            if self._view(int(rows[-1]), int(capacities.max())).sightings is not before:
                touch(self.state.sightings)

    def known_to(self, row: int) -> Array:
        """An observer's sightings."""
        known = self._agents.column((EYES, "known"))[row]
        return self.state.sightings[row, :known] if known else np.zeros(0, SIGHTING)

    def sighting(self, row: int, entity: int) -> np.void | None:
        """What an observer knows of one agent. Asking keeps that from being crowded out."""
        known = self.known_to(row)
        slots = np.flatnonzero(known["entity"] == entity)
        if len(slots):
            found: np.void = known[slots[0]]
            found["asked"] = True
            return found
        # Only a look that ran out of room can have missed it.
        other_row = self._agents.row_of.get(entity)
        if other_row is None or other_row == row or not self._agents[EYES]["overflowed"][row]:
            return None
        return self._make_slot(row, other_row)

    def pin(self, observer: int, entity: int) -> None:
        """Make an observer keep track of one agent, even before it has seen it."""
        row, other_row = map(self._agents.row_of.get, (observer, entity))
        if row is None or other_row is None or row == other_row:
            return
        if self._agents.has(Vision)[row]:
            sighting = self.sighting(row, entity)
            (self._make_slot(row, other_row) if sighting is None else sighting)["pinned"] = True

    def changes(self, *, visible: bool) -> tuple[Array, Array]:
        """The observers that spotted, or else lost, someone this tick, and those sightings."""
        eyes, looked = self._agents[EYES], self.state.looked
        rows = looked[eyes["has_news"][looked]]
        table = self.state.sightings[rows]
        is_held = np.arange(table.shape[1]) < eyes["known"][rows, None]
        which, slots = np.nonzero(is_held & table["changed"] & (table["visible"] == visible))
        return bodies_of(self._agents).entities[rows[which]], table[which, slots]

    def _make_slot(self, row: int, other_row: int) -> np.void:
        view = self._view(row, self._agents.column(Vision.capacity.column).item(row))
        eyes, known = view.eyes[row], self.known_to(row)
        slot = len(known)
        if slot < view.vision["capacity"][row]:
            eyes["known"] += 1
        else:
            slot = int(np.lexsort((known["tick"], known["asked"], known["pinned"]))[0])
            eyes["overflowed"] |= known["visible"][slot]
        is_seen = eyes["overflowed"] and sees_now(view, self._scratch[0], row, other_row)
        tick = max(self._clock.tick - 1, 0) if is_seen else NEVER
        at, entity = view.bodies.at[other_row], view.bodies.entities[other_row]
        view.sightings[row, slot] = at, tick, entity, other_row, is_seen, False, False, True
        made: np.void = view.sightings[row, slot]
        return made

    def _look(self) -> Array:
        """Returns the rows whose turn it was."""
        agents, clock = self._agents, self._clock
        observers = agents.has(Vision).nonzero()[0]
        due, usual = np.empty(len(agents.row_of), np.int64), usual_period(len(observers), clock)
        count, last_row, capacity, self.longest_period = list_due(
            self._crowds.index(),
            observers,
            agents[VISION],
            agents[EYES],
            clock.tick,
            clock.rate,
            usual,
            due,
        )
        arguments = self._view(last_row, capacity), due
        self._workers.share(look, arguments, count, _LOOKS_PER_THREAD, None, self._scratch)
        return due[:count]

    def _view(self, last_row: int, width: int) -> View:
        agents, state = self._agents, self.state
        if width > state.sightings.shape[1]:
            wider = np.zeros((len(state.sightings), width), SIGHTING)
            wider[:, : state.sightings.shape[1]] = state.sightings
            state.sightings = wider
        state.sightings = grown(state.sightings, last_row + 1)
        if self._scratch_size < agents.size:
            self._scratch = PerWorker(partial(new_scratch, 2 * agents.size))
            self._scratch_size = 2 * agents.size
        fields = (
            bodies_of(agents),
            agents[TAGS],
            agents[VISION],
            agents[EYES],
            state.sightings,
            self._crowds.index(),
            occluders_in(self._space),
            self._clock.tick,
            self._clock.rate,
        )
        view: View = new_named_tuple(View, fields)
        return view


# Unless an observer has a rate of its own, it looks every tick, or as often as this many looks a
# tick allow, but no less often than the slowest rate.
_LOOKS_PER_TICK = 256
_SLOWEST_RATE = 10.0  # looks a second
# Newcomers look at once, out of turn, unless there are more than this. Then only so many do.
_MOST_FIRST_LOOKS, _FIRST_LOOKS_IF_MORE = 2048, 512
_LONGEST_PERIOD = 1e9  # ticks


def usual_period(observers: int, clock: Clock) -> int:
    return min(-(-observers // _LOOKS_PER_TICK), clock.ticks_in(1 / _SLOWEST_RATE))


@entry
def list_due(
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
            # Until it has looked, asking it about someone takes a glance.
            is_due, allowed, eyes[row].overflowed = allowed > 0, allowed - 1, True
        if is_due:
            due[crowd.places[row]] = row
        last, capacity = row, max(capacity, vision[row].capacity)
    for index in range(len(crowd.members)):
        due[count] = due[index]
        count += due[index] != NOBODY
    return count, last, capacity, longest
