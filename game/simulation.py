"""`Simulation`: time, scripts, plugins and state. `commands.py` and `queries.py` have the rest."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from footfall.components import Columns
from footfall.components.atomic import atomic, atomic_members, left_unwrapped
from footfall.components.errors import FootfallError, any_bool, brief, number, positive, whole
from footfall.components.interrupts import call_user_code
from footfall.game.commands import Commands
from footfall.game.files import as_path
from footfall.game.handles import events, file_codecs, questions
from footfall.game.handles.arrays import ColumnQuery
from footfall.game.handles.entities import read_kinds
from footfall.game.levels.level import Level
from footfall.game.pathfinder import read_weight
from footfall.game.plugins import DEFAULT_PLUGINS, precompile
from footfall.game.queries import Queries
from footfall.game.scripts import awaiting
from footfall.game.scripts.awaiting import Action, ConditionLike, must_be_awaited
from footfall.game.scripts.expectations import Expectations
from footfall.game.scripts.racing import first_of
from footfall.game.scripts.scheduler import Scheduler, Script, ScriptCall, unpacked
from footfall.game.state import capture, loading, save_file
from footfall.game.state.capture import SavedState
from footfall.game.state.clone import clone
from footfall.game.state.hashing import state_hash
from footfall.game.user_systems import SystemLike
from footfall.game.world import World
from footfall.systems.arguments import call_error, read_choice, unknown
from footfall.systems.jit.workers import MAX_THREADS, default_threads
from footfall.systems.navigation.graphs.model import GraphKind

T = TypeVar("T")

file_codecs.register()


@atomic_members
class Simulation(Commands, Queries):
    """Agents on a copy of a level, advanced in fixed ticks. The same seed gives the same run."""

    def __init__(
        self,
        level: Level,
        seed: int = 0,
        tick_rate: float = 60,
        graph: GraphKind | str = "auto",
        cell: float | None = None,
        search_budget: int | None = None,
        search_range: float | None = None,
        obstacle_cost: float = 1_000,
        *,
        heuristic_weight: float = 1.0,
        threads: int | None = None,
        avoid_jams: bool | None = None,
    ) -> None:
        kind = read_choice(graph, GraphKind, "graph")
        options = {
            "seed": whole(seed, "seed"),
            "tick_rate": positive(tick_rate, "tick_rate"),
            "graph": kind.value,
            "cell": _optional(positive, cell, "cell"),
            "search_budget": _optional(whole, search_budget, "search_budget", least=1, most=2**62),
            "search_range": _optional(number, search_range, "search_range", least=0),
            "obstacle_cost": number(obstacle_cost, "obstacle_cost", least=0, most=1e12),
            "heuristic_weight": read_weight(heuristic_weight),
            "avoid_jams": _optional(any_bool, avoid_jams, "avoid_jams"),
        }
        threads = _optional(whole, threads, "threads", least=1, most=MAX_THREADS)
        self._world = world = World(self, level, options, threads or default_threads())
        for install in DEFAULT_PLUGINS:
            install(world)
        precompile(kind)

    @property
    @left_unwrapped
    def seed(self) -> int:
        """What `rng` began from."""
        return int(self._world.options["seed"])

    @property
    @left_unwrapped
    def rng(self) -> np.random.Generator:
        """The generator that all chance should be drawn from."""
        return self._world.rng

    @property
    @left_unwrapped
    def metrics(self) -> dict[str, Any]:
        """What a run reports: values, which are state, or functions that give one at the end."""
        return self._world.metrics

    @metrics.setter
    def metrics(self, values: dict[str, Any]) -> None:
        if not isinstance(values, dict):
            raise FootfallError(f"metrics must be a dict, not {brief(values)}")
        self._world.metrics = values

    @property
    def expect(self) -> Expectations:
        """What should happen in the run."""
        return self._world.get(Expectations)

    # Time

    @property
    @left_unwrapped
    def tick(self) -> int:
        """Ticks completed."""
        return self._world.clock.tick

    @property
    @left_unwrapped
    def tick_rate(self) -> float:
        """Ticks in a simulated second."""
        return self._world.clock.rate

    @property
    @left_unwrapped
    def time(self) -> float:
        """Simulated seconds so far."""
        return self._world.clock.time

    @left_unwrapped
    def step(self, n: int = 1) -> None:
        """Advance by `n` ticks, or until something calls `stop`.

        If an exception has cut a tick short, that tick is finished first.
        """
        if type(n) is int and n == 1:
            self._world.tick(True)
            return
        for index in range(whole(n, "n")):
            if not self._world.tick(index == 0):
                break

    @left_unwrapped
    def run(self, seconds: float) -> None:
        """Advance by so many simulated seconds, or until something calls `stop`.

        A fraction of a tick is carried over to the next call, so a frame's length will do.
        """
        self.step(self._take_ticks(number(seconds, "seconds", least=0, most=awaiting.LONGEST_WAIT)))

    def stop(self) -> None:
        """End the run once this tick is over."""
        self._world.store.before_command()
        self._world.is_stopped = True

    # Scripts and events

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> Script:
        """Run a script that belongs to no agent. It is given the simulation first, if it asks."""
        if callable(script) and call_error(script, arguments, keywords):
            arguments = (self, *arguments)
        self._world.command()
        return self._world.get(Scheduler).start(unpacked(ScriptCall(script, arguments, keywords)))

    @must_be_awaited
    def wait(self, seconds: float) -> Action:
        """Waits for so many simulated seconds."""
        return awaiting.waiting(seconds)

    @must_be_awaited
    def wait_until(self, condition: ConditionLike, timeout: float | None = None) -> Action:
        """Waits for a condition or a plain function, and gives a result as `until` does."""
        return awaiting.waiting().until(condition, timeout)

    @must_be_awaited
    def first(self, *options: Any) -> Action:
        """As `Agent.first`, for a script that belongs to no agent."""
        return first_of(options, None, "the simulation")

    @must_be_awaited
    def next_event(self, kind: str | type) -> Action:
        """Waits for the next event of a built-in kind or a class of yours, and gives it."""
        return events.next_event(self._world, kind, None)

    @must_be_awaited
    def ask(
        self, text: str, options: Iterable[str] = ("Continue",), *, speaker: str | None = None
    ) -> Action:
        """Shows the player a question, or a line of speech, and gives the chosen option's index.

        The world goes on meanwhile, and other questions wait their turn. `input.choose` answers it.
        """
        return questions.asking(self._world, text, options, speaker)

    def on(self, kind: str | type, callback: Callable[[Any], object]) -> Callable[[], None]:
        """Call `callback(event)` for every event of a kind or a class. Returns what stops that."""
        return events.listen(self._world, kind, None, callback)

    def events(self, kind: str) -> events.Events:
        """The last tick's events of a built-in kind, as arrays."""
        return events.last_events(self._world, kind)

    def emit(self, event: object) -> None:
        """Have listeners told of a dataclass, at the end of the tick, after the built-in kinds."""
        if isinstance(event, type | Columns) or not is_dataclass(event):
            raise FootfallError(f"an event must be an instance of a dataclass, not {brief(event)}")
        self._world.command()
        self._world.events.emit(event)

    # Plugins, resources, components and systems

    def add_plugin(self, plugin: Callable[[Self], object]) -> None:
        """Call `plugin(sim)`, once however often it is added. What it sets up goes with a copy."""
        self._world.add_plugin(plugin)

    def resource(self, kind: type[T]) -> T:
        """The world's one object of a class, which is state. The first use makes it."""
        if not isinstance(kind, type):
            raise FootfallError(f"resource takes a class, not {brief(kind)}")
        if self._world.store.locks:
            self._world.store.refuse_a_copy()
        if (found := self._world.resources.get(kind)) is not None:
            return found  # type: ignore[no-any-return]
        if problem := call_error(kind, (), {}):
            raise FootfallError(
                f"there is no {kind.__name__} yet, and one cannot be made ({problem}); "
                f"call sim.add_resource({kind.__name__}(...)) first"
            )
        return self._world.add_user_resource(call_user_code(kind))

    def add_resource(self, resource: T) -> T:
        """Make an object the resource of its class, in place of any other, and give it back."""
        self._world.command()
        return self._world.add_user_resource(resource)

    @left_unwrapped
    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this, plain esper calls act on this simulation, and other threads' calls wait."""
        with self._world.esper:
            self._world.store.before_command()
            try:
                yield
            finally:
                self._world.entities.catch_up()

    def columns(self, *kinds: type, without: type | Sequence[type] = ()) -> ColumnQuery:
        """Arrays over every entity that has all of `kinds`, and none of `without`, for `with`.

        It gives one item for each class, with `entities` and an array for each field of a
        `Columns`, all in entity order. Leaving the block applies the values that changed. After a
        bad value or an exception, none is applied.
        """
        return ColumnQuery(self._world, read_kinds(kinds), read_kinds(without))

    def add_system(
        self,
        system: SystemLike,
        *,
        before: str | SystemLike | None = None,
        after: str | SystemLike | None = None,
        every: float | None = None,
    ) -> None:
        """Call `system(sim, dt)`, or an `esper.Processor`'s `process(dt)`, in every tick.

        It goes `before` or `after` a phase or another system, and by default after movement. With
        `every`, it runs once in so many seconds, and `dt` is the time since it last did.
        """
        self._world.store.before_command()
        self._world.user_systems.add(system, before, after, every)
        self._world.esper.list_processors()

    def remove_system(self, system: SystemLike) -> None:
        """Stop calling a system, from this moment."""
        self._world.store.before_command()
        self._world.user_systems.remove(system)
        self._world.esper.list_processors()

    # State

    def snapshot(self, *, scripts: str | None = None) -> SavedState:
        """The whole state, in memory, for `restore`.

        In it, scripts carry on from where they stand, unless `scripts` is "drop" or "restart".
        The same goes for `copy` and `save`.
        """
        return capture.snapshot(self._world, scripts)

    def restore(
        self, state: SavedState | str | os.PathLike[str], *, changed: str | None = None
    ) -> None:
        """Go back to a snapshot, or to a save file of a simulation that was set up in the same way.

        Scripts are rewound, and so is what expectations have seen. Other code stays. Handles on
        what lived then are good again, and later ones are dead. `changed` is as for `load`.
        """
        restarts_changed = _read_changed(changed)
        if isinstance(state, str | os.PathLike):
            make = partial(Simulation._new_world, threads=1)
            loading.restore_file(self._world, as_path(state), restarts_changed, make)
        else:
            capture.restore_snapshot(self._world, state)

    def copy(self, *, scripts: str | None = None) -> Self:
        """An independent twin, with the same state and systems. `copy.deepcopy` gives one too."""
        return self._clone(scripts, {})

    def save(self, path: str | os.PathLike[str], *, scripts: str | None = None) -> None:
        """Write the state to a file, which is replaced whole, by one that loads, or not at all."""
        make = partial(Simulation._new_world, threads=1)
        save_file.save(self._world, scripts, as_path(path), make)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        components: Iterable[type] = (),
        scripts: Iterable[Callable[..., Any]] = (),
        threads: int | None = None,
        changed: str | None = None,
    ) -> Self:
        """Read a saved simulation. It holds no code, so add its systems and listeners again.

        `components` are your classes that it holds, those of resources and events among them, and
        `scripts` are the `async def` functions that its scripts stand in. If the code of one has
        changed, this raises, unless `changed` is "restart".
        """
        make = partial(cls._new_world, threads=threads)
        return loading.load(as_path(path), components, scripts, _read_changed(changed), make).sim  # type: ignore[no-any-return]

    def state_hash(self) -> str:
        """16 hex digits, for checking that two runs of one release agree."""
        return state_hash(self._world)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._clone(None, memo)

    def __copy__(self) -> Self:
        return self.copy()

    @atomic
    def _take_ticks(self, seconds: float) -> int:
        if seconds:
            self._world.check_may_step()
        return self._world.clock.take_ticks(seconds)

    @classmethod
    def _new_world(cls, level: Level, **options: Any) -> World:
        """That of a new simulation of this class, whose own `__init__` may take other arguments."""
        sim = object.__new__(cls)
        Simulation.__init__(sim, level, **options)
        return sim._world

    def _clone(self, policy: str | None, memo: dict[int, Any]) -> Self:
        world, scripts = self._world, capture.begin_capture(self._world, policy)
        twin = self._new_world(world.level, threads=world.workers.size, **world.options)
        clone(world, twin, scripts, memo)
        return twin.sim  # type: ignore[no-any-return]


def world_of(sim: Simulation) -> World:
    """What is behind a simulation, for the runner, the recorder and the tools."""
    return sim._world


def _read_changed(changed: object) -> bool:
    if not (changed is None or (isinstance(changed, str) and changed == "restart")):
        raise unknown("changed= value", changed, ["restart"])
    return changed is not None


def _optional(check: Callable[..., T], value: object, name: str, **limits: float) -> T | None:
    return None if value is None else check(value, name, **limits)
