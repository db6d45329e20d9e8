"""The parts of a simulation, wired together. `Simulation` and the handles are its public face."""

from collections.abc import Callable

import numpy as np

from footfall.components import Doorway
from footfall.components.records import Array
from footfall.components.senses import EYES
from footfall.components.tables import ENTITIES
from footfall.game.engine.crossings import StrideLog
from footfall.game.engine.events import EventBus
from footfall.game.engine.happenings import Happenings
from footfall.game.engine.roster import Roster
from footfall.game.engine.schedule import Schedule
from footfall.game.engine.upsets import Upsets
from footfall.game.engine.worlds import World
from footfall.game.pathfinder import Pathfinder, read_radius
from footfall.game.scripting.scheduler import Scheduler
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.movement.processor import MovementSystem
from footfall.systems.navigation.acoustics import Acoustics
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Ground
from footfall.systems.navigation.processor import NavigationSystem
from footfall.systems.navigation.search.planner import Planner
from footfall.systems.navigation.search.queue import SearchSettings
from footfall.systems.order import Phase, priority
from footfall.systems.perception.processor import PerceptionSystem
from footfall.systems.spatial.neighbours import CrowdIndexer
from footfall.systems.system import Clock, System


class Engine:
    def __init__(
        self,
        graphs: GraphCache,
        tick_rate: float,
        settings: SearchSettings,
        seed: int,
        workers: WorkerPool,
    ) -> None:
        self.graphs, self.space, self.store = graphs, graphs.space, graphs.space.store
        self.agents = self.store.agents
        self.rng = np.random.default_rng(seed)
        self.clock = self.store.register("clock", Clock(tick_rate))
        self.world, self.crowds = World(), CrowdIndexer(self.store)
        self.roster, self.schedule = Roster(self.world, self.store, graphs), Schedule(self.world)
        self._strides = StrideLog(self.agents, self.clock)
        self._add_systems(settings, workers)
        self.itinerary = self.navigation.itinerary
        self.itinerary.on_interrupt = lambda rows: self._ring("move", self.agents[ENTITIES][rows])
        self.upsets = Upsets(self.store, graphs, self.navigation, self.crowds)
        self.upsets.watch(self.roster)
        self.roster.on_leaving += [self.navigation.forget, self.scheduler.orphan]
        happenings = Happenings(
            self.agents, self.space, self.crowds, self.perception, self.navigation, self._strides
        )
        self.events = EventBus(happenings, self.scheduler.alarms)
        self.after_tick: list[Callable[[], None]] = [self._wake_scripts, self.events.announce]
        self.is_ticking = False
        self.doors = {
            name: self.roster.create_fixture(Doorway(name)) for name in self.space.layout.doors
        }

    def tick(self) -> None:
        with self.world:
            self.is_ticking = True
            try:
                self.schedule.run(1 / self.clock.rate)
                self.catch_up()
                self.clock.tick += 1
                for observer in self.after_tick.copy():
                    observer()
            finally:
                self.is_ticking = False

    def refresh(self) -> None:
        """Take in plain esper calls. Every command and query begins with this."""
        self.store.before_change()
        self.roster.catch_up()

    def catch_up(self) -> None:
        """Take in everything that users' code has changed, before a phase."""
        self.refresh()
        self.upsets.settle()

    def pathfinder(self, radius: float) -> Pathfinder:
        size, settings = read_radius(radius), self.navigation.queue.settings
        view = self.graphs.view(self.navigation.sizes.clearance_for(size))
        planner = Planner(view, self._ground_for_queries, settings.weight, settings.obstacle_cost)
        return Pathfinder._using(planner, self.space, size)

    def state_hash(self) -> str:
        self.refresh()
        digest = self.store.digest(self.rng.bit_generator.state)[:8]
        # It begins with a letter, so that no spreadsheet takes it for a number.
        return f"{int.from_bytes(digest) | 0xC << 60:x}"

    def _add_systems(self, settings: SearchSettings, workers: WorkerPool) -> None:
        prepare, store, space, clock = self.catch_up, self.store, self.space, self.clock
        self.scheduler = Scheduler(prepare, store, clock)
        self.perception = PerceptionSystem(
            prepare, store, space, self.crowds, clock, Acoustics(space).carries, workers
        )
        self.navigation = NavigationSystem(prepare, store, self.graphs, clock, settings, workers)
        self.movement = MovementSystem(
            self._before_moving, store, space, self.crowds, clock, workers
        )
        self.movement.afterwards = self._strides.end
        built_in = self.scheduler, self.perception, self.navigation, self.movement
        self.systems: dict[Phase, System] = dict(zip(Phase, built_in, strict=True))
        for phase, system in self.systems.items():
            self.schedule.add(system, priority(phase))

    def _before_moving(self) -> None:
        self.catch_up()
        self._strides.begin()

    def _ground_for_queries(self) -> Ground:
        self.refresh()
        return self.graphs.ground(self.upsets.obstacles_once_settled())

    def _wake_scripts(self) -> None:
        if self.scheduler.alarms.any_set:
            looked = self.perception.looked
            with_news = looked[self.agents[EYES]["has_pinned_news"][looked]]
            self._ring("move", self.navigation.ended.entities)
            self._ring("sight", self.agents[ENTITIES][with_news])
            self._ring("noise", self.perception.heard[0])

    def _ring(self, topic: str, entities: Array) -> None:
        if self.scheduler.alarms.any_set:
            self.scheduler.alarms.ring(topic, entities.tolist())
