"""The parts of a simulation, wired together. `Simulation` and the handles are its public face."""

import copy
from collections.abc import Callable, Sized
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from footfall.components import Doorway, Team
from footfall.components.access import PLAIN, Rule
from footfall.components.atomic import SIMULATIONS, atomic
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError
from footfall.components.looks import StringTable
from footfall.components.records import Array
from footfall.components.senses import EYES
from footfall.components.tables import ENTITIES
from footfall.game.engine.call_queue import CallQueue
from footfall.game.engine.crossings import StepLog
from footfall.game.engine.esper_sync import EsperSync
from footfall.game.engine.esper_world import Numbering, World
from footfall.game.engine.events import EventBus
from footfall.game.engine.external_changes import ExternalChanges
from footfall.game.engine.happenings import Happenings
from footfall.game.engine.originals import Originals
from footfall.game.engine.readiness import get_ready_for
from footfall.game.engine.schedule import Schedule
from footfall.game.engine.stations import Stations
from footfall.game.pathfinder import Pathfinder, read_radius
from footfall.game.scripts.scheduler import Scheduler
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.movement.processor import MovementSystem
from footfall.systems.navigation.acoustics import Acoustics
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Ground, Traveller
from footfall.systems.navigation.graphs.versions import GraphKey
from footfall.systems.navigation.requests.planner import Planner
from footfall.systems.navigation.requests.queue import SearchSettings
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.order import Phase, priority
from footfall.systems.perception.processor import PerceptionSystem
from footfall.systems.probing.ray_caster import RayCaster
from footfall.systems.sleep_mask import SleepMask
from footfall.systems.spatial.neighbours import NeighbourIndex
from footfall.systems.spatial.per_agent_geometry import in_effect
from footfall.systems.system import Clock, System

_WORTH_THREADS = 1000  # agents
_GRAPHS_BUILT_AHEAD = 6  # a crowd of many sizes may well not need them all


class Engine:
    def __init__(
        self,
        graphs: GraphCache,
        tick_rate: float,
        settings: SearchSettings,
        seed: int,
        workers: WorkerPool,
        owner: Any,
    ) -> None:
        get_ready_for(graphs.kind, bool(graphs.space.layout.links))
        self._workers = workers
        self.owner = owner  # the `Simulation`
        self._originals: Originals | None = None
        self.graphs, self.space, self.store = graphs, graphs.space, graphs.space.store
        self.agents = self.store.agents
        self.rng = np.random.default_rng(seed)
        self.clock = self.store.register("clock", Clock(tick_rate))
        self.store.register("strings", StringTable())
        self.world = World(self.store.register("numbering", Numbering()))
        self.crowds, self.esper_sync = (
            NeighbourIndex(self.store),
            EsperSync(self.world, self.store, graphs),
        )
        self.ray_caster = RayCaster(self.space, self.crowds, workers)
        self.schedule = Schedule(self.world, self.store)
        self._strides = StepLog(self.store, self.clock)
        self._add_systems(settings, workers)
        self.move_table = self.navigation.move_table
        self.move_table.on_interrupt = lambda rows: self._ring("move", self.agents[ENTITIES][rows])
        self.external_changes = ExternalChanges(self.store, graphs, self.navigation, self.crowds)
        self.external_changes.watch(self.esper_sync)
        self.esper_sync.on_leaving += [self.navigation.forget, self.scheduler.orphan]
        happenings = Happenings(
            self.store, self.space, self.crowds, self.perception, self.navigation, self._strides
        )
        self.calls = CallQueue()  # what is left of a tick once its systems have run
        self.events = EventBus(self.store, happenings, self.scheduler.alarms, self.calls)
        # Each is called last in a tick, while there is anything in the collection beside it.
        self.after_tick: dict[Callable[[], None], Sized] = {}
        self.is_ticking = self.is_stopped = False
        self.marks: list[Any] = []  # what is drawn in a tick, which lasts until the next begins
        self.on_tick_ended: Callable[[], None] = lambda: None
        self._was_cut_short = False  # the last tick, by an exception
        self._stations: Stations = owner._stations_for(self)
        self.doors = {
            name: self.esper_sync.create_fixture(Doorway(name)) for name in self.space.layout.doors
        }

    @property
    def is_in_a_tick(self) -> bool:
        """Whether a tick has begun and not ended, though it may not be running now."""
        return self.is_ticking or self.schedule.has_begun or self._stations.is_telling

    @atomic
    def tick(self, is_first: bool) -> bool:
        """Run until the clock has advanced, going on from wherever a tick was cut short.

        It is one tick of a call to `step`, and returns whether that may go on.
        """
        if self.is_ticking or self.store.locks or self.store.damage:
            self.check_may_step()
        if is_first and not self._was_cut_short:
            self.is_stopped = False
        self.is_ticking, self._was_cut_short = True, False
        try:
            if self._is_unattended():
                self._coast()
            elif self._originals is None:
                with self.world:
                    self._advance()
            else:
                with self.world, self._originals.locked():
                    self._advance()
        except BaseException:
            self._was_cut_short = True
            raise
        finally:
            self.is_ticking = False
        return not self.is_stopped

    def check_may_step(self) -> None:
        if self.store.locks:
            self.store.refuse_a_copy()
        self.store.check_is_whole()
        if self.is_ticking:
            raise FootfallError("a system or script cannot step the simulation that is running it")

    def forget_unfinished_calls(self) -> None:
        """After the store has been replaced: only that now says how far a tick had got."""
        self.schedule.left = self.scheduler.due = None
        self.calls.clear()
        if self.events.bulletin.untold:
            self.calls.append(self.events.tell)
        self._was_cut_short, self.store.damage = False, ""

    def refresh(self) -> None:
        """Take in plain esper calls. Every query begins with this."""
        self.store.before_change()
        self.esper_sync.catch_up()

    def command(self) -> None:
        """Every command begins with this."""
        self.store.before_command()
        self.refresh()

    def follow(self, original: "Engine") -> None:
        """Become a copy of `original`, as far as what is outside the store goes."""
        self._originals = Originals(original, *(original._originals or ()))
        self.esper_sync.lives = original.esper_sync.lives
        self.move_table.outcomes.follow(original.move_table.outcomes)

    def memo_for(self, twin: "Engine") -> dict[int, Any]:
        """With this, `copy.deepcopy` binds what it meets of this simulation to `twin`."""
        parts = [
            (it, it.agents, it.store.others, it.rng, it.owner, *it.owner._parts)
            for it in (self, twin)
        ]
        return {id(ours): theirs for ours, theirs in zip(*parts, strict=True)}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        twin: Engine = copy.deepcopy(self.owner, memo)._engine
        return twin

    def catch_up(self) -> None:
        """Take in everything that users' code has changed, before a phase."""
        if self.store.deferred or self.world.changed or self.external_changes.pending.is_upset:
            self.refresh()
            self.external_changes.settle()

    def prewarm(self, rule: Rule) -> None:
        """Do now what cannot be sliced, and would make a crowd's first tick a long one.

        It only fills caches and takes memory, so the run is the same without it.
        """
        profile = in_effect(rule, self.space.layout).profile
        for clearance in self.navigation.sizes.clearances[:_GRAPHS_BUILT_AHEAD]:
            self.graphs.build_ahead(GraphKey(clearance, profile))
        self.perception.make_room()
        self.movement.make_room()
        if len(self.agents) > _WORTH_THREADS:
            self._workers.start()

    def pathfinder(self, radius: float, rule: Rule = PLAIN, layer: int = 0) -> Pathfinder:
        size, settings = read_radius(radius), self.navigation.queue.settings
        rule = in_effect(rule, self.space.layout)
        view = self.graphs.view(self.navigation.sizes.clearance_for(size), rule.profile)
        ground = partial(self._ground_for_queries, Traveller(rule, layer))
        planner = Planner(view, ground, settings.weight, settings.obstacle_cost, rule.keys)
        finder = Pathfinder._using(planner, self.space, size, rule)
        finder._again = partial(self.pathfinder, size, rule, layer)
        return finder

    def pathfinder_for(self, row: int) -> Pathfinder:
        """One that finds what an agent would."""
        build = bodies_of(self.agents).body[row]
        return self.pathfinder(build["radius"], self.space.rule_at(row), int(build["layer"]))

    def state_hash(self) -> str:
        self.refresh()
        doomed = sorted(filter(self.world.exists, self.world.doomed))
        outside = self.rng.bit_generator.state, doomed, self._teams(), self._stations.kits()
        digest = self.store.digest(*outside)[:8]
        # It begins with a letter, so that no spreadsheet takes it for a number.
        return f"{int.from_bytes(digest) | 0xC << 60:x}"

    def _is_unattended(self) -> bool:
        """Whether the next tick has no changes to take in, and no user's code to run."""
        world, events = self.world, self.events
        if not self.schedule.is_plain:
            return False
        if (
            world.changed
            or world.doomed
            or self.store.deferred
            or self.external_changes.pending.is_upset
        ):
            return False
        if events.is_busy or self._strides.is_kept or any(self.after_tick.values()):
            return False
        return not (self.scheduler.is_busy or self._stations.are_busy)

    def _coast(self) -> None:
        """All that is left of `_advance` then. In a small world, the rest is most of the time."""
        dt, began = 1 / self.clock.rate, perf_counter()
        self.marks.clear()
        try:
            self.perception.update(dt)
            perceived = perf_counter()
            self.navigation.update(dt)
            navigated = perf_counter()
            self.movement.update(dt)
        except BaseException as error:
            self.store.note_failure(error)
            raise
        self.movement.seconds = perf_counter() - navigated
        self.navigation.seconds = navigated - perceived
        self.perception.seconds, self.scheduler.seconds = perceived - began, 0.0
        self.clock.tick += 1
        self.on_tick_ended()

    def _advance(self) -> None:
        SIMULATIONS.note_command(self.store)
        if self.calls or self._stations.is_telling:  # an exception, or a callback's state, left it
            self._end_tick()
            if self.is_stopped:
                return
        if not self.schedule.has_begun:
            self.marks.clear()
        self.schedule.run(1 / self.clock.rate)
        self.catch_up()
        self.schedule.end_tick()
        self.clock.tick += 1
        try:
            self._stations.before_telling()
        finally:  # a source may have failed to copy a user's component
            self._wake_scripts()
            self.events.announce()
            if self.calls or any(self.after_tick.values()):
                self.calls.append(self._queue_observers)
        self._end_tick()

    def _queue_observers(self) -> None:
        due = [observer for observer, concerns in self.after_tick.items() if concerns]
        self.calls += [partial(self._observe, observer) for observer in due]

    def _observe(self, observer: Callable[[], None]) -> None:
        if observer in self.after_tick:  # a recording may have been closed after an exception
            observer()

    def _end_tick(self) -> None:
        if self.calls:
            self.calls.run()
        self._stations.after_telling()
        self.on_tick_ended()

    def _teams(self) -> list[tuple[int, str]]:
        """The one built-in component whose value is outside the store."""
        held, members = self.esper_sync.components_of, self.world.holders().get(Team, ())
        names = ((entity, getattr(held(entity)[Team], "name", None)) for entity in members)
        return [(entity, name) for entity, name in names if isinstance(name, str)]

    def _add_systems(self, settings: SearchSettings, workers: WorkerPool) -> None:
        prepare, store, space, clock = self.catch_up, self.store, self.space, self.clock
        sleep_mask = SleepMask(store)
        self.scheduler = Scheduler(prepare, store, clock)
        self.perception = PerceptionSystem(
            prepare, store, space, self.crowds, clock, Acoustics(space).carries, workers
        )
        self.navigation = NavigationSystem(
            prepare, store, self.graphs, clock, settings, workers, sleep_mask
        )
        self.movement = MovementSystem(
            self._before_moving, store, space, self.crowds, clock, workers, sleep_mask
        )
        self.movement.afterwards = self._after_moving
        built_in = self.scheduler, self.perception, self.navigation, self.movement
        self.systems: dict[Phase, System] = dict(zip(Phase, built_in, strict=True))
        for phase, system in self.systems.items():
            self.schedule.add(system, priority(phase))
        self.schedule.built_in = list(built_in)

    def _before_moving(self) -> None:
        self.catch_up()
        self._strides.begin()
        self._stations.before_moving()

    def _after_moving(self) -> None:
        self._strides.end()
        self._stations.after_moving()

    def _ground_for_queries(self, traveller: Traveller) -> Ground:
        self.refresh()
        return self.graphs.grounds.now(traveller, self.external_changes.obstacles_once_settled())

    def _wake_scripts(self) -> None:
        if self.scheduler.alarms.any_set:
            looked = self.perception.state.looked
            with_news = looked[self.agents[EYES]["has_pinned_news"][looked]]
            self._ring("move", self.navigation.state.ended.entities)
            self._ring("sight", self.agents[ENTITIES][with_news])
            self._ring("noise", self.perception.state.heard[0])

    def _ring(self, topic: str, entities: Array) -> None:
        if self.scheduler.alarms.any_set:
            self.scheduler.alarms.ring(topic, entities.tolist())
