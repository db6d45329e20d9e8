"""How a world looks at one tick. The viewer draws these frames."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.atomic import atomic
from footfall.components.body import bodies_of
from footfall.components.fields import FIELDS, FOGS
from footfall.components.frame_parts import EntityTable, FramePart, Records
from footfall.components.level_parts import Terrain, Wall
from footfall.components.poses import STRIDES, stride_unit
from footfall.components.records import NOBODY, Array
from footfall.game.overlay_names import FOG_OF
from footfall.game.recording.construction import Construction, LiveConstruction
from footfall.game.world import World

T = TypeVar("T")
# Beyond what its velocity explains, this is how far something may go in a tick without that being
# a jump, in `stride_unit`s. Things are often moved by assigning to their positions.
_SPARE_FOR_BODIES, _SPARE_FOR_THINGS = 2, 6


class Positions(NamedTuple):
    """Where agents or crates are. In a frame, they are in rising order of id."""

    ids: Array
    at: Array

    def find(self, ids: Array) -> Array:
        """The index of each of these ids, or `NOBODY`."""
        if not len(self.ids):
            return np.full(len(ids), NOBODY)
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == ids, places, NOBODY)

    def places_in(self, earlier: "Positions") -> tuple[Array | slice, Array | slice]:
        """An index of those who were there earlier too, and another of where they were then."""
        if self.ids is earlier.ids or np.array_equal(self.ids, earlier.ids):
            return slice(None), slice(None)
        now = np.flatnonzero((then := earlier.find(self.ids)) != NOBODY)
        return now, then[now]

    def between(self, earlier: "Positions", share: float, limits: Array | float) -> "Positions":
        """These, moved back. One that has gone beyond its limit has jumped, and stays."""
        if not len(self.ids):
            return self
        now, then = self.places_in(earlier)
        at, strides = self.at.copy(), self.at[now] - earlier.at[then]
        limits = limits[now] if isinstance(limits, np.ndarray) else limits
        at[now] -= strides * ((strides.real**2 + strides.imag**2 < limits**2) * (1 - share))
        return Positions(self.ids, at)


@dataclass(frozen=True)
class Frame:
    """Bodies and geometry, and the parts that plugins declare, which `frame[part]` gives."""

    tick: int
    time: float  # s on the world's clock, which drives animations
    tick_rate: float
    agents: Positions
    radii: Array
    facings: Array
    names: Mapping[int, str]  # of the agents that were given one
    crates: Positions
    crate_shapes: Mapping[int, BaseGeometry]  # about their centres
    clear_crates: Collection[int]  # which can be seen through
    built: Construction
    doors: Mapping[str, bool]  # whether each is open
    parts: Mapping[FramePart[Any], Any]
    longest_stride: float = 0.0  # m that anything may go in a tick, if its strides are unknown
    # For one that lies between two ticks: the earlier frame, and how far it is from there.
    earlier: "Frame | None" = None
    share: float = 1.0

    @property
    def walls(self) -> tuple[Wall, ...]:
        return self.built.walls

    @property
    def terrain(self) -> tuple[Terrain, ...]:
        return self.built.terrain

    def __getitem__(self, part: FramePart[T]) -> T:
        return self.parts[part] if part in self.parts else part.blank(len(self.radii))

    def between(self, earlier: "Frame", share: float) -> "Frame":
        """This, with everything moved and turned back to `share` of the way from how it was."""
        if share >= 1:
            return self
        ticks = self.tick - earlier.tick
        unit, strides = max(ticks, 1) * stride_unit(self.tick_rate), self.parts.get(STRIDES, 0)
        limits = self.longest_stride or (strides + _SPARE_FOR_BODIES) * unit
        return replace(
            self,
            time=self.time - (1 - share) * ticks / self.tick_rate,
            agents=self.agents.between(earlier.agents, share, limits),
            facings=self._facings_between(earlier, share),
            crates=self.crates.between(earlier.crates, share, np.max(limits, initial=unit)),
            earlier=earlier,
            share=share,
        )

    def _facings_between(self, earlier: "Frame", share: float) -> Array:
        """Turned back the shorter way, in single precision, which numpy is far quicker at."""
        now, then = self.agents.places_in(earlier.agents)
        facings, turns = self.facings.copy(), earlier.facings[then] * self.facings[now].conj()
        angles = np.arctan2(*(it.astype(np.float32) for it in (turns.imag, turns.real)))
        angles *= 1 - share
        turns.real, turns.imag = np.cos(angles), np.sin(angles)
        facings[now] *= turns
        return facings

    def of_agents(self, is_kept: Array) -> "Frame":
        """This, with only some of its agents, given by a mask."""
        agents = Positions(self.agents.ids[is_kept], self.agents.at[is_kept])
        parts = {part: part.of_agents(value, is_kept) for part, value in self.parts.items()}
        radii, facings = self.radii[is_kept], self.facings[is_kept]
        return replace(self, agents=agents, radii=radii, facings=facings, parts=parts)

    @property
    def added_overlays(self) -> list[str]:
        """The names by which its fields and fogs are shown."""
        return [it.name for it in self[FIELDS]] + [FOG_OF + it.name for it in self[FOGS]]

    def placed(self, part: EntityTable) -> Records:
        """The records of the part's entities, with `at` where each is to be drawn."""
        table = (value := self[part]).whole()
        if self.earlier is not None:
            rows = value.rows_unlike(before := self.earlier[part])
            rows = rows[rows < len(table)]
            strides = self.earlier.strides_to(table.take(rows), before.take(rows))
            table["at"][rows] -= (1 - self.share) * strides
        carried = np.flatnonzero(table["is_carried"])
        is_there = (carriers := self.agents.find(table["agent"][carried])) != NOBODY
        table["at"][carried[is_there]] = self.agents.at[carriers[is_there]]
        table["entity"][carried[~is_there]] = 0  # as its carrier is hidden, or lost
        is_kept = table["entity"] != 0
        return Records(table if is_kept.all() else table.compress(is_kept), value.strings)

    def strides_to(self, after: Array, own: Array) -> Array:
        """How far entities go in the next tick, given their records then and now. 0 for a jump."""
        is_new = after["entity"] != own["entity"]
        starts = np.where(is_new, after["at"], own["at"])
        # A new shot starts from its shooter, and what is dropped from its carrier.
        agents = np.where(is_new, after["agent"], own["agent"] * own["is_carried"])
        known = np.flatnonzero(agents)
        is_there = (places := self.agents.find(agents[known])) != NOBODY
        starts[known[is_there]] = self.agents.at[places[is_there]]
        strides = after["at"] - starts
        spare = self.longest_stride or _SPARE_FOR_THINGS * stride_unit(self.tick_rate)
        return np.asarray(strides * (np.abs(strides) <= spare + np.abs(after["step"])))


@atomic
def frame_of(world: World) -> Frame:
    """A world's bodies and geometry now, with the parts that its plugins declare."""
    world.refresh()
    (rows, entities, _), bodies = world.agents.everyone(), bodies_of(world.agents)
    obstacles = world.space.obstacles
    shapes = {crate.number: crate.shape for crate in obstacles.crates.values()}
    table, numbers = obstacles.index().table[: len(shapes)], np.array(list(shapes), np.int64)
    return Frame(
        tick=world.clock.tick,
        time=world.clock.time,
        tick_rate=world.clock.rate,
        agents=Positions(entities, bodies.at[rows]),
        radii=bodies.body["radius"][rows],
        facings=bodies.motion["facing"][rows],
        names=dict(world.names.by_entity),
        crates=Positions(numbers, table["at"].copy()),
        crate_shapes=shapes,
        doors=dict(world.space.door_is_open),
        built=world.get(LiveConstruction).now(),
        clear_crates=numbers[~table["opaque"]].tolist(),
        parts={part: it for part, read in world.hooks.frame.items() if (it := read()) is not None},
    )
