"""The movement system: from a wanted velocity to a new position."""

from collections.abc import Callable
from functools import partial

import numpy as np

from footfall.components import Pedestrian
from footfall.components.people import PEDESTRIAN
from footfall.components.records import Array, new_named_tuple, touch
from footfall.components.store import Store
from footfall.components.travel import travel_of
from footfall.systems.agents import walkers_of
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.movement.contacts import new_crush
from footfall.systems.movement.facing import update_facing
from footfall.systems.movement.link_traversal import land
from footfall.systems.movement.local_density import new_outlook
from footfall.systems.movement.movers import CLEARING, MOVER, NEIGHBOURS, PLAN, Scene
from footfall.systems.movement.pedestrians import pick_ways
from footfall.systems.movement.shoving import shove_crates
from footfall.systems.movement.stages import CHOOSE, GATHER, LIST, RESOLVE, STEP, move
from footfall.systems.movement.stepping import new_scratch
from footfall.systems.movement.terrain_speed import update_terrain_speed
from footfall.systems.sleep_mask import SleepMask
from footfall.systems.spatial.hashing import SharedEdges
from footfall.systems.spatial.neighbours import NeighbourIndex
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.space import Space
from footfall.systems.system import Clock, System

_LOOK_AHEAD_INTERVAL = 1 / 15  # s
_EVERY_STAGE = GATHER | LIST | CHOOSE | RESOLVE | STEP
_PLANS_PER_THREAD, _COPIES_PER_THREAD = 300, 2500


class MovementSystem(System):
    def __init__(
        self,
        prepare: Callable[[], None],
        store: Store,
        space: Space,
        crowds: NeighbourIndex,
        clock: Clock,
        workers: WorkerPool,
        sleep_mask: SleepMask,
    ) -> None:
        super().__init__(prepare)
        self._agents, self._space, self._crowds = store.agents, space, crowds
        self._clock, self._workers, self._sleep_mask = clock, workers, sleep_mask
        self._period = clock.ticks_in(_LOOK_AHEAD_INTERVAL)
        self._walls_seen: SharedEdges | None = None
        self._crates_seen: Obstacles | None = None
        self._allocate(0)

    def update(self, dt: float) -> None:
        agents, space = self._agents, self._space
        if not agents.row_of:
            return
        if space.obstacles.state.crates:
            self._move_crates(dt)
        scene = self._scene(dt)
        has_pedestrians = agents.has_any(Pedestrian)
        if has_pedestrians or agents.size >= 2 * _PLANS_PER_THREAD:
            self._move_in_stages(scene, has_pedestrians)
        else:
            move(scene, self._crush, _EVERY_STAGE, self._scratch[0], 0, agents.size)
        if space.layout.links and len(ready := np.flatnonzero(scene.travel.progress["at_link"])):
            self._take_links(scene, ready)
        update_facing(agents, None, dt)
        if space.has_terrain_speeds:
            update_terrain_speed(agents, space)
        self._crowds.invalidate()

    def _move_in_stages(self, scene: Scene, has_pedestrians: bool) -> None:
        share, rows, crush, scratch = (
            self._workers.share,
            self._agents.size,
            self._crush,
            self._scratch,
        )
        share(move, (scene, crush, GATHER), rows, _COPIES_PER_THREAD, scene.is_asleep, scratch)
        awake = move(scene, crush, LIST, scratch[0], 0, rows)
        if has_pedestrians:
            manners = scene, self._agents[PEDESTRIAN]
            share(pick_ways, manners, awake, _PLANS_PER_THREAD, None, self._outlooks)
        share(move, (scene, crush, CHOOSE), awake, _PLANS_PER_THREAD, None, scratch)
        move(scene, crush, RESOLVE, scratch[0], 0, awake)
        share(move, (scene, crush, STEP), rows, _COPIES_PER_THREAD, scene.is_asleep, scratch)

    def make_room(self) -> None:
        """For everyone there is. Done when they are spawned, it spares the next tick."""
        if len(self._movers) < self._agents.size:
            self._scene(0.0)
            touch(self._movers, self._plans, self._neighbours)

    def _take_links(self, scene: Scene, rows: Array) -> None:
        """Whoever has waited longest goes first."""
        turns = np.lexsort((scene.bodies.entities[rows], scene.travel.progress["advanced"][rows]))
        if land(scene, rows[turns]):
            scene.steering["nearest_gap"] = 0  # anyone may have a new neighbour
            self._sleep_mask.forget()

    def _allocate(self, rows: int) -> None:
        self._plans = np.zeros(rows, PLAN)
        self._neighbours = np.zeros((rows, NEIGHBOURS), np.int32)
        self._is_enrolled, self._crush = np.zeros(rows, np.bool_), new_crush(rows)
        self._clearings = np.zeros(rows, CLEARING)
        self._awake = np.zeros(rows, np.int32)
        self._scratch = PerWorker(partial(new_scratch, rows))
        self._outlooks = PerWorker(new_outlook)
        self._sleep_mask.forget()
        self._movers = np.zeros(rows, MOVER)  # last, since its length stands for them all

    def _scene(self, dt: float) -> Scene:
        agents, passage = self._agents, self._space.collision_world
        if len(self._movers) < agents.size:
            self._allocate(agents.size + agents.size // 2)
        if passage.walls is not self._walls_seen:
            self._walls_seen, self._clearings["radius"] = passage.walls, 0.0
        if passage.obstacles is not self._crates_seen:
            self._crates_seen = passage.obstacles
            self._sleep_mask.forget()
        fields = (
            *agents.bundle(walkers_of),
            self._sleep_mask.mask(),
            self._is_enrolled,
            self._awake,
            self._crowds.index(),
            self._movers,
            self._plans,
            self._neighbours,
            self._clearings,
            passage.walls,
            passage.obstacles,
            dt,
            self._clock.tick,
            self._period,
        )
        scene: Scene = new_named_tuple(Scene, fields)
        return scene

    def _move_crates(self, dt: float) -> None:
        travel, before = travel_of(self._agents), self._space.obstacles.index().table
        rows = np.flatnonzero(travel.progress["shoving"] | travel.orders["is_driven"])
        if len(rows) or before["shove"].any():
            table = before.copy()
            shove_crates(self._scene(dt), table, rows, self._crush.limits)
            if not (table == before).all():
                self._space.obstacles.take_moves(table)
