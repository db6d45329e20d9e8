"""The movement system: from a wanted velocity to a new position."""

from collections.abc import Callable

import numpy as np

from footfall.components.body import STEERING, bodies_of
from footfall.components.people import PEDESTRIAN, Pedestrian
from footfall.components.records import Array, grown
from footfall.components.store import Store
from footfall.components.travel import travel_of
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.movement.contacts import CONTACT, CONTACTS_PER_BODY, resolve_contacts
from footfall.systems.movement.facing import turn_heads
from footfall.systems.movement.footing import feel_the_ground
from footfall.systems.movement.landing import land
from footfall.systems.movement.movers import MOVER, NEIGHBOURS, PLAN, Scene, gather
from footfall.systems.movement.outlooks import new_outlook
from footfall.systems.movement.pedestrians import pick_ways
from footfall.systems.movement.shoving import shove_crates
from footfall.systems.movement.stepping import new_scratch, plan_steps, take_steps
from footfall.systems.spatial.halfplanes import new_limits
from footfall.systems.spatial.neighbours import CrowdIndexer
from footfall.systems.spatial.space import Space
from footfall.systems.system import Clock, System

_LOOK_AHEAD_INTERVAL = 1 / 15  # s
_PLANS_PER_THREAD, _COPIES_PER_THREAD = 800, 10_000


class MovementSystem(System):
    def __init__(
        self,
        prepare: Callable[[], None],
        store: Store,
        space: Space,
        crowds: CrowdIndexer,
        clock: Clock,
        workers: WorkerPool,
    ) -> None:
        super().__init__(prepare)
        self._agents, self._space, self._crowds = store.agents, space, crowds
        self._movers, self._plans = np.zeros(0, MOVER), np.zeros(0, PLAN)
        self._neighbours = np.zeros((0, NEIGHBOURS), np.int32)
        self._contacts = np.zeros(0, CONTACT)
        self._clock = clock
        self._workers, self._limits = workers, new_limits()
        self._scratch = [new_scratch(0) for _ in range(workers.size)]
        self._outlooks = [new_outlook() for _ in range(workers.size)]

    def update(self, dt: float) -> None:
        count = len(self._agents)
        if count == 0:
            return
        scene = self._scene(count, dt)
        if self._space.obstacles.crates:
            scene = self._move_crates(scene)
        share = self._workers.share
        share(lambda _, *span: gather(scene, *span), self._agents.size, _COPIES_PER_THREAD)
        if len(self._agents.select((Pedestrian,)).rows):
            manners = self._agents[PEDESTRIAN]
            share(
                lambda worker, *span: pick_ways(scene, manners, self._outlooks[worker], *span),
                count,
                _PLANS_PER_THREAD,
            )
        share(
            lambda worker, *span: plan_steps(scene, self._scratch[worker], *span),
            count,
            _PLANS_PER_THREAD,
        )
        resolve_contacts(scene, self._contacts, self._limits)
        share(lambda _, *span: take_steps(scene, *span), self._agents.size, _COPIES_PER_THREAD)
        if self._space.layout.links and len(
            rows := np.flatnonzero(scene.travel.progress["warping"])
        ):
            self._take_links(scene, rows)
        turn_heads(self._agents, dt=dt)
        if self._space.has_paces:
            feel_the_ground(self._agents, self._space)
        self._crowds.invalidate()

    def _take_links(self, scene: Scene, rows: Array) -> None:
        """Whoever has waited longest goes first."""
        turns = np.lexsort((scene.bodies.entities[rows], scene.travel.progress["advanced"][rows]))
        if land(scene, rows[turns]):
            scene.steering["elbow_room"] = 0  # anyone may have a new neighbour

    def _scene(self, count: int, dt: float) -> Scene:
        if len(self._scratch[0].trail.order) < count:
            self._scratch = [new_scratch(2 * count) for _ in self._scratch]
        self._movers, self._plans = grown(self._movers, count), grown(self._plans, count)
        self._neighbours = grown(self._neighbours, count)
        self._contacts = grown(self._contacts, count * CONTACTS_PER_BODY + 1)
        passage = self._space.passage
        return Scene(
            bodies_of(self._agents),
            travel_of(self._agents),
            self._agents[STEERING],
            self._agents.has(Pedestrian),
            self._crowds.index(),
            self._movers[:count],
            self._plans[:count],
            self._neighbours,
            passage.walls,
            passage.obstacles,
            dt,
            self._clock.tick,
            self._clock.ticks_in(_LOOK_AHEAD_INTERVAL),
        )

    def _move_crates(self, scene: Scene) -> Scene:
        is_shoving = scene.travel.progress["shoving"] | scene.travel.orders["is_driven"]
        rows, before = np.flatnonzero(is_shoving), scene.obstacles.table
        if not len(rows) and not before["shove"].any():
            return scene
        table = before.copy()
        shove_crates(scene, table, rows, self._limits)
        if (table == before).all():
            return scene
        self._space.obstacles.take_moves(table)
        return scene._replace(obstacles=self._space.obstacles.index())
