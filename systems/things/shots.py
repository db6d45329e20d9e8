"""Shots: flies them after movement, says what they hit, and removes them as the tick ends."""

from dataclasses import dataclass

import numpy as np

from footfall.components.body import STEERING, bodies_of
from footfall.components.building import DoorEntities, WallEntities
from footfall.components.errors import require
from footfall.components.level_parts import Wall
from footfall.components.records import NOBODY, POINT, Array, grown
from footfall.components.store import Resource, Store
from footfall.components.tables import ENTITIES
from footfall.components.teams import TEAM_NUMBERS
from footfall.components.things import SHOTS, ThingEntity, points_of, tables_of
from footfall.systems.event_batches import (
    NO_EVENTS,
    EventBatch,
    EventPart,
    PlacedCrate,
    event_batch,
)
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.raycast.ray_caster import RayCaster, Solids
from footfall.systems.things.sweeping import CLEAR_WAY, IMPACT, Targets, fly

_SHOTS_PER_THREAD = 1000
_NO_ROWS, _NO_POINTS = np.zeros(0, np.int64), np.zeros(0, POINT)
_DIAGONAL = 1.5  # times a vector's larger coordinate, which is more than its length


@dataclass
class ShotState(Resource, key="shots", is_hashed=False):  # `SHOTS` says which have ended
    hits: EventBatch = NO_EVENTS  # from the movement phase until the tick ends
    has_any_ended: bool = False

    def check_loaded_store(self, store: Store) -> None:
        if store.others.has_made(SHOTS):
            shots = store.others[SHOTS]
            require(store.others.has(ThingEntity) | ~shots["is_shot"], "a shot is no thing")
            require(
                (shots["is_shot"] & self.has_any_ended) | ~shots["has_ended"], "a shot is wrong"
            )


class Shots:
    """The shots of one world."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self._others = world, world.store.others
        self.state = world.add_resource(ShotState())
        self._rows, self._version = _NO_ROWS, -1
        self._clear_ways, self._plan, self._plans = np.zeros(0, CLEAR_WAY), world.space.plan, 1
        self._crates_were = _NO_POINTS  # held only within the movement phase

    def rows(self) -> Array:
        """Those of the shots in flight."""
        others = self._others
        if self._version != others.version:
            is_shot = others.column((SHOTS, "is_shot")) if others.has_made(SHOTS) else _NO_ROWS
            self._rows, self._version = np.flatnonzero(is_shot), others.version
        return self._rows

    def has_work(self) -> bool:
        return len(self.rows()) > 0 or self.state.has_any_ended

    def shooters(self) -> Array:
        """The entity of each shot's shooter, or 0."""
        return self._others[SHOTS]["shooter"][rows] if len(rows := self.rows()) else _NO_ROWS

    def note_crates(self, dt: float) -> None:
        self._crates_were = self._world.space.obstacles.index().table["at"].copy()

    def fly(self, dt: float) -> None:
        rows, things = self.rows(), tables_of(self._others)
        impacts = np.empty(len(rows), IMPACT)
        arguments = things, rows, self._targets(dt), impacts, dt
        self._world.workers.share(fly, arguments, len(rows), _SHOTS_PER_THREAD)
        self.state.has_any_ended = bool(things.shots["has_ended"][rows].any())
        if len(struck := np.flatnonzero(impacts["thing"] != NOBODY)):
            self.state.hits = self._hits(rows[struck], impacts[struck])

    def remove_ended(self, dt: float) -> None:
        self._world.refresh()
        rows, state = self.rows(), self.state
        ended = self._others[ENTITIES][rows[self._others[SHOTS]["has_ended"][rows]]]
        state.hits, state.has_any_ended = NO_EVENTS, False
        self._world.delete(ended.tolist())

    def _targets(self, dt: float) -> Targets:
        world, agents, obstacles = self._world, self._world.agents, self._world.space.obstacles
        velocities, index, shoves = bodies_of(agents).velocity, obstacles.index(), _NO_POINTS
        if crates := len(obstacles.crates):
            shoves = index.table["at"][:crates] - self._crates_were[:crates]
        has_plan_lasted, rays = self._plan is world.space.plan, world.get(RayCaster)
        self._plan, self._plans = world.space.plan, self._plans + (not has_plan_lasted)
        self._clear_ways = grown(self._clear_ways, self._others.size)
        return Targets(
            rays.scene(with_bodies=False, blocks=Blocks.SIGHT),
            rays.lasting_scene(Blocks.SIGHT),
            self._plans,
            has_plan_lasted,
            self._clear_ways,
            world.neighbours.index(),
            velocities,
            agents[STEERING],
            agents[TEAM_NUMBERS],
            _longest(velocities) * dt,
            index,
            obstacles.outlines(),
            shoves,
            _longest(shoves),
        )

    def _hits(self, rows: Array, impacts: Array) -> EventBatch:
        others, solids = self._others, self._world.get(RayCaster).solids()
        table = event_batch(others[SHOTS]["shooter"][rows], points_of(others)[rows]).table
        table["shot"], table["normal"] = others[ENTITIES][rows], impacts["normal"]
        struck = impacts["thing"]
        is_body = struck >= solids.count
        table["other"][is_body] = self._world.agents[ENTITIES][struck[is_body] - solids.count]
        if is_body.all():
            return EventBatch(table)
        numbers, places = np.unique(struck[~is_body], return_inverse=True)
        entities, parts = zip(*(self._solid(solids, it) for it in numbers.tolist()), strict=True)
        table["other"][~is_body], table["part"][~is_body] = np.take(entities, places), places
        return EventBatch(table, parts)

    def _solid(self, solids: Solids, number: int) -> tuple[int, EventPart]:
        """The entity of a wall, door or crate, or 0; and what stands for it in an event."""
        world, name = self._world, solids.named_by(number)
        if isinstance(name, Wall):
            return world.resource(WallEntities).by_wall.get(name, 0), name
        if isinstance(name, str):
            door = world.space.geometry.door_set.named(name)
            return world.resource(DoorEntities).by_name[name], door
        obstacles = world.space.obstacles
        return name, PlacedCrate(obstacles.crates[name].shape, obstacles.position(name))


def _longest(vectors: Array) -> float:
    """A quick upper bound on their lengths."""
    return _DIAGONAL * float(np.abs(vectors.view(np.float64)).max(initial=0.0))
