"""The parts of a simulation, wired together. `Simulation` and the handles are its public face."""

import hashlib
from collections.abc import Callable

import esper
import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.components.store import Store
from footfall.game.engine.displacing import find_footing
from footfall.game.engine.roster import Roster
from footfall.game.engine.worlds import World
from footfall.game.pathfinder import Pathfinder
from footfall.game.scripting.scheduler import Scheduler
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.movement.processor import MovementSystem
from footfall.systems.navigation.acoustics import Acoustics
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.processor import NavigationSystem
from footfall.systems.navigation.search.queue import SearchSettings
from footfall.systems.order import Phase, priority
from footfall.systems.perception.processor import PerceptionSystem
from footfall.systems.spatial.neighbours import CrowdIndexer
from footfall.systems.system import Clock, System

_HASHED = {
    "bodies": ("entity", "at", "velocity", "push", "facing", "radius", "speed", "acceleration"),
    "travel": ("status", "goal"),
    "eyes": ("range", "fov", "known"),
    "ears": ("at", "tick"),
}


class Engine:
    def __init__(
        self,
        graphs: GraphCache,
        tick_rate: float,
        settings: SearchSettings,
        seed: int,
        workers: WorkerPool,
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self.graphs, self.space = graphs, graphs.space
        self.clock, self.store, self.world = Clock(tick_rate), Store(), World()
        self.roster = Roster(self.world, self.store)
        self.roster.on_leaving.append(self._bid_farewell)
        self.crowds = CrowdIndexer(self.store)
        self.perception = PerceptionSystem(
            self.catch_up,
            self.store,
            self.space,
            self.crowds,
            self.clock,
            Acoustics(self.space).carries,
            workers,
        )
        self.navigation = NavigationSystem(
            self.catch_up, self.store, graphs, self.clock, settings, workers
        )
        self.movement = MovementSystem(
            self.catch_up, self.store, self.space, self.crowds, self.clock, workers
        )
        self.itinerary = self.navigation.itinerary
        self.systems: dict[Phase, System] = {}
        self._late_systems: list[tuple[esper.Processor, int]] = []
        self.is_ticking = False
        self.after_tick: list[Callable[[], None]] = []
        self.scheduler = Scheduler(self.catch_up, self.store, self.clock)
        self.roster.on_leaving.append(self.scheduler.orphan)
        self.itinerary.on_interrupt = lambda rows: self._ring("move", rows)
        self.install(Phase.SCRIPTS, self.scheduler)
        self.install(Phase.PERCEPTION, self.perception)
        self.install(Phase.NAVIGATION, self.navigation)
        self.install(Phase.MOVEMENT, self.movement)

    def install(self, phase: Phase, system: System) -> None:
        self.systems[phase] = system
        self.add_processor(system, priority(phase))

    def add_processor(self, processor: esper.Processor, rank: int) -> None:
        if self.is_ticking:  # esper is part-way through its list
            self._late_systems.append((processor, rank))
            return
        with self.world:
            esper.add_processor(processor, rank)

    def tick(self) -> None:
        if self.is_ticking:
            raise FootfallError("a system or script cannot step the simulation that is running it")
        with self.world:
            self.is_ticking = True
            try:
                self.world.forgive_late_deletes()
                esper.process(1 / self.clock.rate)
                self.catch_up()
                self.clock.tick += 1
                self._wake_scripts()
                for observer in self.after_tick:
                    observer()
            finally:
                self.is_ticking = False
        while self._late_systems:
            self.add_processor(*self._late_systems.pop(0))

    def refresh(self) -> None:
        """Take in plain esper calls, from outside a tick or inside one."""
        with self.world:
            self.roster.catch_up()

    def catch_up(self) -> None:
        """Take in everything that users' code has changed. The world has to be current."""
        self.roster.catch_up()
        store = self.store
        if not store.disturbed:
            return
        rows = np.flatnonzero(store.bodies["displaced"])
        self.navigation.start_afresh(rows)
        find_footing(store, self.space, rows)
        store.bodies["displaced"][rows] = store.eyes["has_looked"][rows] = False
        store.steering["elbow_room"][rows] = 0
        store.disturbed = False
        self.crowds.invalidate()
        self.note_statues()

    def note_statues(self) -> None:
        bodies = self.store.bodies
        rows = np.flatnonzero(bodies["speed"] == 0)
        rows = rows[bodies["alive"][rows]]
        newcomers = self.space.obstacles.set_statues(bodies["at"][rows], bodies["radius"][rows])
        self.space.disturbances += newcomers[["at", "reach"]].tolist()

    def pathfinder(self, radius: float) -> Pathfinder:
        settings = self.navigation.queue.settings
        return Pathfinder._sharing(
            self.graphs, radius, settings.weight, settings.obstacle_cost, self._look_again
        )

    def _look_again(self) -> None:
        """Before a query between phases: immovable agents may have come or gone."""
        self.refresh()
        if self.store.disturbed:
            self.note_statues()

    def state_hash(self) -> str:
        self.refresh()
        digest, rows = hashlib.blake2b(digest_size=8), self.store.living()
        for table, fields in _HASHED.items():
            for field in fields:
                digest.update(getattr(self.store, table)[field][rows].tobytes())
        obstacles = self.space.obstacles.index().table
        digest.update(obstacles["at"][obstacles["pushable"]].tobytes())
        digest.update(bytes(self.space.door_is_open.values()))
        # It begins with a letter, so that no spreadsheet takes it for a number.
        return f"{int.from_bytes(digest.digest()) | 0xC << 60:x}"

    def _wake_scripts(self) -> None:
        looked = self.perception.looked
        self._ring("move", self.navigation.ended)
        self._ring("sight", looked[self.store.eyes["has_pinned_news"][looked]])
        self._ring("noise", self.perception.heard[0])

    def _ring(self, topic: str, rows: Array) -> None:
        if len(rows) and self.scheduler.alarms.any_set:
            self.scheduler.alarms.ring(topic, self.store.bodies["entity"][rows].tolist())

    def _bid_farewell(self, entity: int, row: int) -> None:
        self.itinerary.retire(row)
        self.scheduler.alarms.ring("move", [entity])
        if isinstance(self.navigation.focus, int) and self.navigation.focus == row:
            self.navigation.focus = None
