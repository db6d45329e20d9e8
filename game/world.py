"""One world: a store, the geometry, and a schedule. Every feature is a plugin that adds to it."""

import copy
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from footfall.components import Doorway
from footfall.components.atomic import SIMULATIONS, atomic
from footfall.components.attributes import can_be_refilled
from footfall.components.body import Names
from footfall.components.building import DoorEntities
from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.components.store import Store
from footfall.game.closures import outside_state_of
from footfall.game.esper_sync import EsperSync
from footfall.game.esper_world import EsperWorld, Numbering
from footfall.game.levels.level import Level, space_of
from footfall.game.loaded_state import LoadedState, taking_on
from footfall.game.script_host import ScriptHost
from footfall.game.user_systems import UserSystems
from footfall.systems.arguments import call_error, is_plain_function
from footfall.systems.events import EventKind, EventQueue
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.plugin import Hooks
from footfall.systems.schedule import Clock, Origin, Phase, Schedule, System
from footfall.systems.spatial.neighbours import NeighbourIndex

T = TypeVar("T")
_PARTS_OF = attrgetter("sim", "agents", "store.others", "rng", "metrics", "events", "clock")


class ScenarioCall(NamedTuple):
    function: Callable[..., Any]
    settings: dict[str, str]  # those of its parameters that were given, as `--set` takes them


class World:
    """What a `Simulation` and its handles act on. `options` are the arguments that made it."""

    scripts: ScriptHost  # which their plugin gives it

    def __init__(self, sim: Any, level: Level, options: dict[str, Any], threads: int) -> None:
        self.store = store = Store()
        self.space, self.level = space_of(level, store), level.copy()
        self.sim, self.options = sim, options
        self.agents, self.hooks = store.agents, Hooks()
        self.add_resource, self.resource = store.add_resource, store.resource  # built-in ones
        self.clock = store.add_resource(Clock(options["tick_rate"]))
        self.names = store.add_resource(Names())
        self.rng = np.random.default_rng(options["seed"])
        self.neighbours, self.workers = NeighbourIndex(store), WorkerPool(threads)
        self.schedule = Schedule(store, self._take_in_changes)
        self.events = EventQueue(store, self.schedule)
        self.loaded = LoadedState(self.clock)
        self.user_systems = UserSystems(sim, self.schedule, self.clock, self.loaded)
        self.esper = EsperWorld(store.add_resource(Numbering()), self.user_systems)
        self.schedule.has_changes = self.esper.changed.__len__
        self.entities = EsperSync(self.esper, store, self.hooks)
        doors = {name: self.entities.create_fixture(Doorway(name)) for name in level.doors}
        self._door_entities = store.add_resource(DoorEntities(doors))
        self.plugins: list[
            tuple[Callable[[Any], object], Origin]
        ] = []  # users', and who added each
        self.scenario: ScenarioCall | None = None  # that set it up
        self.resources: dict[type, Any] = {}  # users'
        self.metrics: dict[str, Any] = {}
        self.is_ticking = self.is_stopped = False
        self._parts: dict[type, Any] = {}
        self._originals: list[weakref.ref[World]] = []  # that it is a copy of, at any remove
        self._was_cut_short = False  # the last tick, by an exception

        esper, events, add = self.esper, self.events, self.add_system
        add(esper.finish_deletes, Phase.START, when=esper.doomed.__len__, calls_user_code=True)
        add(self.clock.advance, Phase.CLOCK)
        add(events.tell, Phase.EVENTS, when=lambda: events.is_busy, calls_user_code=True)

    @property
    def doors(self) -> dict[str, int]:
        """The entities of the doors that there are now, by name."""
        return self._door_entities.by_name

    # The tick

    @atomic
    def tick(self, is_first: bool) -> bool:
        """Run the phases in order, until the clock has advanced. `Phase` lists them.

        It is one tick of a call to `step`, and returns whether that may go on.
        """
        store, clock = self.store, self.clock
        if self.is_ticking or store.locks or store.damage:
            self.check_may_step()
        if is_first and not self._was_cut_short:
            self.is_stopped = False
        SIMULATIONS.note_command(store)
        began, self.is_ticking, self._was_cut_short = clock.tick, True, True
        try:
            while True:  # twice, if an exception or a restore has left the end of a tick to do
                scope = self._guarding_originals() if self._originals else self.esper
                self.schedule.run(1 / clock.rate, scope)
                if clock.tick != began or self.is_stopped:
                    break
        finally:
            self.is_ticking = False
        self._was_cut_short = False
        return not self.is_stopped

    def check_may_step(self) -> None:
        """Raise if it is damaged, or if its own tick or a copy's is under way."""
        if self.store.locks:
            self.store.refuse_a_copy()
        self.store.check_is_whole()
        if self.is_ticking:
            raise FootfallError("a system or script cannot step the simulation that is running it")

    def refresh(self) -> None:
        """Take in plain esper calls. Every query begins with this."""
        self.store.before_change()
        self.entities.catch_up()

    def command(self) -> None:
        """Note that the store may be written to now. Every command begins with this."""
        self.store.before_command()
        self.refresh()

    def after_restore(self) -> None:
        """Drop whatever was worked out from the state that the store held before."""
        self.space.obstacles.after_restore()
        self.neighbours.invalidate()
        self.schedule.forget_tick()
        self.events.after_restore()
        for hook in self.hooks.after_restore:
            hook()
        self._was_cut_short, self.store.damage = False, ""

    # What users add

    def add_plugin(self, plugin: Callable[[Any], object]) -> None:
        """Call a user's plugin with the simulation, unless it has been added already."""
        if not is_plain_function(plugin) or call_error(plugin, (self.sim,), {}):
            raise FootfallError(f"a plugin must be a plain function of (sim), not {brief(plugin)}")
        self.command()
        if plugin in (each for each, _ in self.plugins):
            return
        plugins, systems, listeners = (
            self.plugins,
            self.schedule.systems,
            self.events.listeners_made,
        )
        loaded_metrics = self.metrics.copy() if self.loaded.is_fresh else {}
        try:
            self.plugins = [*plugins, (plugin, self.schedule.origin)]
            self.run_plugin(plugin)
        except BaseException:  # so that it can be added again
            self.plugins = plugins
            self.schedule.remove(*(it for it in self.user_systems.all() if it not in systems))
            self.esper.list_processors()
            for stop in (it for it in self.events.every_listener() if it.number > listeners):
                stop()
            raise
        for name, value in loaded_metrics.items():  # which it has given their first values again
            if (new := self.metrics.get(name)) is not value and not callable(new):
                self.metrics[name] = taking_on(new, value)

    def run_plugin(self, plugin: Callable[..., T], /, **keywords: Any) -> T:
        """Call a function that sets things up, so that its listeners go with a copy."""
        schedule, origin = self.schedule, self.schedule.origin
        self.user_systems.outside_state |= {} if origin.in_plugin else outside_state_of(plugin)
        schedule.origin = origin._replace(in_plugin=True)
        try:
            with self.esper:
                result = call_user_code(lambda: plugin(self.sim, **keywords))
        finally:
            schedule.origin = origin
        self.refresh()
        return result

    def add_user_resource(self, resource: T) -> T:
        """Keep one object of its class as state. A plugin's takes on what a file has given."""
        kind = type(resource)
        is_ours = resource is self.sim or kind.__module__.startswith(f"{__package__}.")
        if is_ours or isinstance(resource, Enum) or not can_be_refilled(resource):
            raise FootfallError(
                f"a resource must be an instance of a class of your own, such as a dataclass, "
                f"not {brief(resource)}"
            )
        if kind in self.loaded.resources and self.schedule.origin.in_plugin and not self.is_ticking:
            self.loaded.take_on_resource(resource, self.resources[kind])
        self.loaded.resources.discard(kind)
        self.resources[kind] = resource
        return resource

    def drop_user_code(self) -> None:
        """Forget users' plugins, systems, listeners, resources and metrics, for a reset."""
        if systems := self.user_systems.all():
            self.schedule.remove(*systems)
        self.esper.list_processors()
        for each in (self.events.listeners, self.esper.handlers, self.user_systems.outside_state):
            each.clear()
        self.loaded.set_to(-1, (), ())
        self._originals = []
        self.plugins, self.resources, self.metrics, self.is_stopped = [], {}, {}, False
        for hook in self.hooks.on_reset:
            hook()

    # What built-in plugins declare

    def add_system(self, run: Callable[[float], object], phase: Phase, **options: Any) -> System:
        """Call `run(dt)` last in a phase, or with `is_first` first. See `System` for the rest."""
        is_first = options.pop("is_first", False)
        system = System(run, getattr(run, "__qualname__", ""), phase.value, **options)
        system.takes_in_changes = Phase.CLOCK <= phase <= Phase.SCRIPTS
        self.schedule.add(system, is_before=is_first)
        return system

    def add_event(self, kind: EventKind) -> None:
        """Declare a kind of built-in event. Kinds are told in the order of declaring."""
        self.events.kinds[kind.name] = kind

    def provide(self, part: T) -> T:
        """Offer an object to other plugins and to handles. All of its state is in the store."""
        self._parts[type(part)] = part
        return part

    def get(self, kind: type[T]) -> T:
        """The object of this class that a plugin has provided."""
        return self._parts[kind]  # type: ignore[no-any-return]

    def components_of(self, entity: int) -> dict[type, Any]:
        """An entity's components, by class. Do not change the dict."""
        return self.entities.components_of(entity)

    def delete(self, entities: Sequence[int]) -> None:
        """Delete entities that run no scripts."""
        with self.esper:
            self.entities.delete(entities)

    # Copies

    def become_copy_of(self, original: "World") -> None:
        """Take on what a restore leaves alone, and keep shared code from changing the original."""
        self._originals = [weakref.ref(original), *original._originals]
        self.entities.generation, self.plugins = original.entities.generation, original.plugins
        self.scenario = original.scenario
        self.loaded.set_to(original.loaded.tick, original.loaded.timers, original.loaded.resources)
        for hook in self.hooks.on_copy:
            hook(original)

    def parts_by_name(self) -> dict[str, Any]:
        """The parts of it that users' code may hold, by the names that files use."""
        parts = {"world": self, "rng": self.rng, "metrics": self.metrics, "events": self.events}
        return parts | {kind.__name__: part for kind, part in self._parts.items()}

    def memo_for(self, other: "World") -> dict[int, Any]:
        """A memo with which `copy.deepcopy` binds what it meets of this world to `other`."""
        pairs = [(self, other), *zip(_PARTS_OF(self), _PARTS_OF(other), strict=True)]
        pairs += [(part, other._parts[kind]) for kind, part in self._parts.items()]
        pairs += [(each, each) for each in self.resources.values() if other is self]
        pairs += self.loaded.aliases.values() if other is self else ()
        return {id(old): new for old, new in pairs}

    def __deepcopy__(self, memo: dict[int, Any]) -> "World":
        copy.deepcopy(self.sim, memo)
        return cast(World, memo[id(self)])

    def _take_in_changes(self) -> None:
        """Deal with all that users' code has changed, before a phase."""
        if self.store.deferred or self.esper.changed:
            self.refresh()
        for hook in self.hooks.before_phase:
            hook()

    @contextmanager
    def _guarding_originals(self) -> Iterator[None]:
        """Refuse commands to the originals. A random draw is found only afterwards, and undone."""
        originals = filter(None, (each() for each in self._originals))
        held, drawn_on = [(each, each.rng.bit_generator.state) for each in originals], None
        for original, _ in held:
            original.store.locks += 1
        try:
            with self.esper:
                yield
        finally:
            for original, state in held:
                original.store.locks -= 1
                if original.rng.bit_generator.state != state:
                    original.rng.bit_generator.state, drawn_on = state, original
        if drawn_on is not None:
            drawn_on.store.refuse_a_copy()
