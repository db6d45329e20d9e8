"""The movement system: from a wanted velocity to a new position."""

from collections.abc import Callable
from functools import partial

import numpy as np

from footfall.components import Pedestrian
from footfall.components.body import bodies_of
from footfall.components.people import PEDESTRIAN
from footfall.components.records import Array, new_named_tuple, touch
from footfall.components.store import Store
from footfall.components.tables import Rows
from footfall.components.travel import travel_of
from footfall.systems.agents import SleepMask, walkers_of
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.movement.contact_solver import new_crush
from footfall.systems.movement.crate_pushing import push_crates
from footfall.systems.movement.facing import update_facing
from footfall.systems.movement.link_traversal import take_links
from footfall.systems.movement.pedestrians import new_outlook, steer_pedestrians
from footfall.systems.movement.scene import FREE_DISC, MOVER, NEIGHBOURS, PLAN, MovementScene
from footfall.systems.movement.stepping import (
    LIST,
    LOAD,
    PLAN_STEPS,
    SOLVE,
    TAKE_STEPS,
    new_scratch,
    run_stages,
)
from footfall.systems.spatial.neighbours import NeighbourIndex
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import read_values
from footfall.systems.spatial.weights import Shared
from footfall.systems.system import Clock, System

_SCAN_INTERVAL = 1 / 15  # s
_EVERY_STAGE = LOAD | LIST | PLAN_STEPS | SOLVE | TAKE_STEPS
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
        self._scan_period = clock.ticks_in(_SCAN_INTERVAL)
        self._walls_seen: Shared | None = None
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
            run_stages(scene, self._crush, _EVERY_STAGE, self._scratch[0], 0, agents.size)
        if space.layout.links and len(ready := np.flatnonzero(scene.travel.progress["at_link"])):
            self._take_links(scene, ready)
        update_facing(agents, None, dt)
        if space.has_terrain_speeds:
            update_terrain_speed(agents, space)
        self._crowds.invalidate()

    def _move_in_stages(self, scene: MovementScene, has_pedestrians: bool) -> None:
        share, rows, crush, scratch = (
            self._workers.share,
            self._agents.size,
            self._crush,
            self._scratch,
        )
        share(run_stages, (scene, crush, LOAD), rows, _COPIES_PER_THREAD, scene.is_asleep, scratch)
        awake = run_stages(scene, crush, LIST, scratch[0], 0, rows)
        if has_pedestrians:
            pedestrians = scene, self._agents[PEDESTRIAN]
            share(steer_pedestrians, pedestrians, awake, _PLANS_PER_THREAD, None, self._outlooks)
        share(run_stages, (scene, crush, PLAN_STEPS), awake, _PLANS_PER_THREAD, None, scratch)
        run_stages(scene, crush, SOLVE, scratch[0], 0, awake)
        share(
            run_stages,
            (scene, crush, TAKE_STEPS),
            rows,
            _COPIES_PER_THREAD,
            scene.is_asleep,
            scratch,
        )

    def make_room(self) -> None:
        """For everyone there is. Done when they are spawned, it spares the next tick."""
        if len(self._movers) < self._agents.size:
            self._scene(0.0)
            touch(self._movers, self._plans, self._neighbours)

    def _take_links(self, scene: MovementScene, rows: Array) -> None:
        """Whoever has waited longest goes first."""
        turns = np.lexsort((scene.bodies.entities[rows], scene.travel.progress["advanced"][rows]))
        if take_links(scene, rows[turns]):
            scene.steering["nearest_gap"] = 0  # anyone may have a new neighbour
            self._sleep_mask.forget()

    def _allocate(self, rows: int) -> None:
        self._plans = np.zeros(rows, PLAN)
        self._neighbours = np.zeros((rows, NEIGHBOURS), np.int32)
        self._in_solver, self._crush = np.zeros(rows, np.bool_), new_crush(rows)
        self._free_discs = np.zeros(rows, FREE_DISC)
        self._awake = np.zeros(rows, np.int32)
        self._scratch = PerWorker(partial(new_scratch, rows))
        self._outlooks = PerWorker(new_outlook)
        self._sleep_mask.forget()
        self._movers = np.zeros(rows, MOVER)  # last, since its length stands for them all

    def _scene(self, dt: float) -> MovementScene:
        agents, passage = self._agents, self._space.passage
        if len(self._movers) < agents.size:
            self._allocate(agents.size + agents.size // 2)
        if passage.walls is not self._walls_seen:
            self._walls_seen, self._free_discs["radius"] = passage.walls, 0.0
        if passage.obstacles is not self._crates_seen:
            self._crates_seen = passage.obstacles
            self._sleep_mask.forget()
        fields = (
            *agents.bundle(walkers_of),
            self._sleep_mask.mask(),
            self._in_solver,
            self._awake,
            self._crowds.index(),
            self._movers,
            self._plans,
            self._neighbours,
            self._free_discs,
            passage.walls,
            passage.obstacles,
            dt,
            self._clock.tick,
            self._scan_period,
        )
        scene: MovementScene = new_named_tuple(MovementScene, fields)
        return scene

    def _move_crates(self, dt: float) -> None:
        travel, before = travel_of(self._agents), self._space.obstacles.index().table
        rows = np.flatnonzero(travel.progress["shoving"] | travel.orders["is_driven"])
        if len(rows) or before["shove"].any():
            table = before.copy()
            push_crates(self._scene(dt), table, rows, self._crush.limits)
            if not (table == before).all():
                self._space.obstacles.take_moves(table)


def update_terrain_speed(agents: Rows, space: Space) -> None:
    """Set everyone's pace for where they stand."""
    bodies, terrain_speeds = bodies_of(agents), np.ones(agents.size)
    if space.has_terrain_speeds:
        read_values(space.geometry.surface.terrain_speeds.hashed, bodies.at, terrain_speeds)
        terrain_speeds[bodies.motion["flies"] | (bodies.entities == 0)] = 1.0
    bodies.motion["terrain_speed"] = terrain_speeds
