"""The movement system: from a wanted velocity to a new position."""

from functools import partial

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.pedestrian import PEDESTRIAN, Pedestrian
from footfall.components.records import Array, new_named_tuple, touch
from footfall.components.store import Store
from footfall.components.tables import Rows
from footfall.components.travel import PROGRESS, travel_of
from footfall.systems.agents import SleepMask, walkers_of
from footfall.systems.jit.workers import PerWorker, WorkerPool
from footfall.systems.movement.crate_pushing import push_crates
from footfall.systems.movement.facing import update_facing
from footfall.systems.movement.link_traversal import take_links
from footfall.systems.movement.pedestrians import steer_pedestrians
from footfall.systems.movement.scene import MovementScene, new_buffers, new_scratch
from footfall.systems.movement.stepping import CHOOSE, LIST, LOAD, SOLVE, STEP, run_stages
from footfall.systems.schedule import Clock
from footfall.systems.spatial.neighbours import NeighbourIndex
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import read_values

_SCAN_INTERVAL = 1 / 15  # s
_EVERY_STAGE = LOAD | LIST | CHOOSE | SOLVE | STEP
_PLANS_PER_THREAD, _COPIES_PER_THREAD = 300, 2500
_AT_LINK = PROGRESS, "at_link"


class MovementSystem:
    """Moves crates and then agents, takes agents through links, and turns those that aim."""

    def __init__(
        self,
        store: Store,
        space: Space,
        crowds: NeighbourIndex,
        clock: Clock,
        workers: WorkerPool,
        sleep_mask: SleepMask,
    ) -> None:
        self._agents, self._space, self._crowds = store.agents, space, crowds
        self._clock, self._workers, self._sleep_mask = clock, workers, sleep_mask
        self._scan_period = clock.ticks_in(_SCAN_INTERVAL)
        self._walls_seen: object = None
        self._crates_seen: object = None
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
            run_stages(scene, _EVERY_STAGE, self._scratch[0], 0, agents.size)
        if space.layout.links and len(ready := agents.column(_AT_LINK).nonzero()[0]):
            self._take_links(scene, ready)
        update_facing(agents, None, dt)
        if space.has_terrain_speeds:
            update_terrain_speed(agents, space)
        self._crowds.invalidate()

    def prewarm(self) -> None:
        """Allocate the buffers for all agents now, so that the next tick does not have to."""
        if self._capacity < self._agents.size:
            scene = self._scene(0.0)
            touch(scene.movers, scene.plans, scene.neighbours)

    def _move_in_stages(self, scene: MovementScene, has_pedestrians: bool) -> None:
        """Run each stage in a call of its own, shared among threads where it can be."""
        share, rows, scratch = self._workers.share, self._agents.size, self._scratch
        share(run_stages, (scene, LOAD), rows, _COPIES_PER_THREAD, scene.is_asleep, scratch)
        awake = run_stages(scene, LIST, scratch[0], 0, rows)
        if has_pedestrians:
            arguments = scene, self._agents[PEDESTRIAN]
            share(steer_pedestrians, arguments, awake, _PLANS_PER_THREAD, None, scratch)
        share(run_stages, (scene, CHOOSE), awake, _PLANS_PER_THREAD, None, scratch)
        run_stages(scene, SOLVE, scratch[0], 0, awake)
        share(run_stages, (scene, STEP), rows, _COPIES_PER_THREAD, scene.is_asleep, scratch)

    def _take_links(self, scene: MovementScene, rows: Array) -> None:
        """Send these agents through their links, whoever has waited longest first."""
        order = np.lexsort((scene.bodies.entities[rows], scene.travel.progress["advanced"][rows]))
        if take_links(scene, rows[order]):
            scene.steering["nearest_gap"] = 0  # anyone may have a new neighbour
            self._sleep_mask.forget()

    def _allocate(self, rows: int) -> None:
        self._buffers, self._capacity = new_buffers(rows), rows
        self._scratch = PerWorker(partial(new_scratch, rows))
        self._sleep_mask.forget()  # a sleeper's mover is in the old buffers

    def _scene(self, dt: float) -> MovementScene:
        """This tick's scene, without whatever a change of walls or crates has made stale."""
        agents, world = self._agents, self._space.collision_world
        if self._capacity < agents.size:
            self._allocate(agents.size + agents.size // 2)
        if world.obstacles is not self._crates_seen:
            self._crates_seen = world.obstacles
            self._sleep_mask.forget()
        state = self._sleep_mask.mask(), self._crowds.index(), world.walls, world.obstacles
        timing = dt, self._clock.tick, self._scan_period
        fields = agents.bundle(walkers_of) + state + timing + self._buffers
        scene: MovementScene = new_named_tuple(MovementScene, fields)
        if world.walls is not self._walls_seen:
            self._walls_seen, scene.free_discs["radius"] = world.walls, 0.0
        return scene

    def _move_crates(self, dt: float) -> None:
        travel, before = travel_of(self._agents), self._space.obstacles.index().table
        rows = (travel.progress["shoving"] | travel.orders["is_driven"]).nonzero()[0]
        if len(rows) or np.count_nonzero(before["shove"]):
            table = before.copy()
            push_crates(self._scene(dt), table, rows, self._scratch[0])
            if not (table == before).all():
                self._space.obstacles.take_moves(table)


def update_terrain_speed(agents: Rows, space: Space) -> None:
    """Set each agent's speed factor from the terrain where it stands."""
    bodies, terrain_speeds = bodies_of(agents), np.ones(agents.size)
    if space.has_terrain_speeds:
        read_values(space.geometry.surface.terrain_speeds.hashed, bodies.at, terrain_speeds)
        terrain_speeds[bodies.motion["flies"] | (bodies.entities == 0)] = 1.0
    bodies.motion["terrain_speed"] = terrain_speeds
