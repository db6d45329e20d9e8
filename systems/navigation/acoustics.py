"""How far sound travels: round walls and through open doors, whatever the terrain.

Sound has a graph of its own, which is built and mended only while a noise waits for it. A noise
that has to wait is judged by the walls, doors and listeners of the moment when it was made.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from footfall.components.records import Array
from footfall.components.tables import Rows
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind, bare_ground
from footfall.systems.navigation.graphs.versions import (
    NO_TABLES,
    GraphKey,
    GraphVersion,
    GraphVersions,
)
from footfall.systems.navigation.requests import planner
from footfall.systems.navigation.search import workspace
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.depenetration import nearest_room
from footfall.systems.spatial.door_set import Doors
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.noises import Noise
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.wall_plan import WallPlan

SOUND_GRAPH = GraphKey(POINT_RADIUS)
_ALLOWANCE = 18_000  # work units a tick for the graph and for late noises: about 4 ms
_WORK_TO_SET_UP = 2000  # for each repair, and each batch of late searches
_WORK_PER_SEARCH_UNIT = 3
_LISTENERS_PER_BATCH = 64
_MOST_TICKS_PENDING = 120  # past which the oldest tick's noises are settled, whatever it takes
_ROUNDING = 1e-6  # m


class PendingNoise(NamedTuple):
    """A noise, with those of its listeners that it cannot reach in a straight line."""

    noise: Noise
    start: complex  # its origin, or the nearest point to that outside the walls
    version: GraphVersion
    tick: int


@dataclass
class SoundState(GraphVersions, key="sound"):
    """How the graph for sound stands, and the noises that wait for it, oldest first."""

    pending: list[PendingNoise] = field(default_factory=list)

    def in_use(self, agents: Rows) -> object:
        pending = [{**it._asdict(), "version": it.version.hash_key()} for it in self.pending]
        return super().in_use(agents), pending


class Acoustics:
    """The `SoundCarrier`. A listener in a clear line needs no graph, and so hears at once."""

    def __init__(self, world: PluginHost) -> None:
        self._space, self._clock = world.space, world.clock
        self.state = world.add_resource(SoundState())
        self._work_left = 0  # of this tick's allowance

    @cached_property
    def graphs(self) -> GraphCache:
        graphs = GraphCache(self._space, GraphKind.AUTO, None, is_bare=True)
        graphs.versions = self.state
        return graphs

    @cached_property
    def _searcher(self) -> planner.Searcher:
        return planner.Searcher(1.0, 0.0)

    def is_busy(self) -> bool:
        return bool(self.state.pending)

    def carry(self, noises: list[Noise]) -> list[Noise]:
        self._work_left = _ALLOWANCE
        late = self._settle_oldest_tick() if noises and self._is_far_behind() else []
        while self.state.pending and self._work_left > 0:
            late += self._work_on_oldest()
        return late + [self._carry_new(noise) for noise in noises]

    def _carry_new(self, noise: Noise) -> Noise:
        """The noise with those who hear it at once. It is kept for the rest, if it has to wait."""
        space, pending, listeners = self._space, self.state.pending, noise.listeners
        start, doors = self._source(noise.origin)
        starts = np.full(len(listeners), start)
        is_clear = space.lines_are_clear(starts, listeners["at"], 0.0, self._walls(doors))
        is_heard = is_clear & (np.abs(listeners["at"] - start) <= listeners["range"] + _ROUNDING)
        if not is_clear.all():
            version = GraphVersion(space.plan, doors, NO_TABLES)
            hidden = PendingNoise(noise.among(~is_clear), start, version, self._clock.tick)
            if not pending and self._work_left > 0:
                self._mend_towards(space.plan)
            if self.graphs.plan_of(SOUND_GRAPH) == space.plan:
                is_heard[~is_clear], _ = self._search(hidden)
            else:
                pending.append(hidden)
        return noise.among(is_heard)

    def _source(self, origin: complex) -> tuple[complex, Doors]:
        """Where a noise sets out from, and how the doors stand for it."""
        space = self._space
        if self._is_outside_walls(origin, doors := self.graphs.doors_in(space.plan)):
            return origin, doors
        # A door does not stop a noise that is made in it, such as its own slam.
        for slot, door in space.geometry.door_set.near((origin.real, origin.imag) * 2).items():
            if shapely.intersects_xy(door.shape, origin.real, origin.imag):
                doors = *doors[:slot], True, *doors[slot + 1 :]
        is_free = self._is_outside_walls(origin, doors)
        return origin if is_free else nearest_room(space, origin, 0.0), doors

    def _is_outside_walls(self, point: complex, doors: Doors) -> bool:
        spots = self._space.depenetrate(np.array([point]), 0.0, self._walls(doors))
        return bool(np.isfinite(spots[0]))

    def _walls(self, doors: Doors) -> SpatialHash:
        return self._space.geometry.blocking(Blocks.SOUND).solid.given(doors)

    def _is_far_behind(self) -> bool:
        """Whether walls change faster than the allowance mends them. A first build always ends."""
        ticks = {each.tick for each in self.state.pending}
        return len(ticks) >= _MOST_TICKS_PENDING and self.graphs.plan_of(SOUND_GRAPH) is not None

    def _settle_oldest_tick(self) -> list[Noise]:
        """Make room for this tick's noises, beyond the allowance if need be."""
        pending, heard = self.state.pending, []
        tick = pending[0].tick
        while pending and pending[0].tick == tick:
            self._work_left = max(self._work_left, _WORK_TO_SET_UP)
            heard += self._work_on_oldest()
        return heard

    def _work_on_oldest(self) -> list[Noise]:
        """Mend the graph for the oldest noise; once that is done, search for a few listeners."""
        pending = self.state.pending
        noise, _, version, _ = oldest = pending[0]
        if self.graphs.plan_of(SOUND_GRAPH) != version.plan:
            self._mend_towards(version.plan)
            return []
        batch = noise.among(slice(_LISTENERS_PER_BATCH))
        rest = noise.among(slice(_LISTENERS_PER_BATCH, None))
        pending[:1] = [oldest._replace(noise=rest)] if len(rest.listeners) else []
        is_heard, work = self._search(oldest._replace(noise=batch))
        self._work_left -= _WORK_TO_SET_UP + _WORK_PER_SEARCH_UNIT * work
        return [batch.among(is_heard)]

    def _mend_towards(self, plan: WallPlan) -> None:
        """Spend what is left of the allowance on building the graph for these walls."""
        graphs, tick = self.graphs, self._clock.tick
        if SOUND_GRAPH not in self.state.live:
            graphs.check(0.0)
            graphs.request(SOUND_GRAPH, tick)
        if graphs.plan_of(SOUND_GRAPH) != plan:
            self._work_left -= graphs.step_towards(SOUND_GRAPH, plan, self._work_left, tick)
            self._work_left -= _WORK_TO_SET_UP

    def _search(self, hidden: PendingNoise) -> tuple[Array, int]:
        """Which listeners are in range by the shortest way, and the work that it took to tell."""
        graphs, searcher, version = self.graphs, self._searcher, hidden.version
        self.state.live[SOUND_GRAPH].version = version  # the next noise may well have these doors
        graph = graphs.graph(SOUND_GRAPH, version, ())
        ground = bare_ground(
            graphs.geometry_of(SOUND_GRAPH, version.plan).solid.given(version.doors)
        )
        listeners = hidden.noise.listeners
        requests, limits = planner.new_requests(len(listeners)), listeners["range"] + _ROUNDING
        requests["start"], requests["goal"] = hidden.start, listeners["at"]
        requests["cost_limit"] = limits
        searcher.search = workspace.fitted(searcher.search, graph, ground)
        searcher.search.state["work"] = 0
        searcher.run(graph, ground, requests, planner.NO_OTHER_GOALS, planner.NO_BUDGET)
        is_heard = (requests["last"] > requests["first"]) & (requests["length"] <= limits)
        return is_heard, int(searcher.search.state["work"][0])
