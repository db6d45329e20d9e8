"""A running world."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Access
from footfall.components.access import rule_of
from footfall.components.atomic import atomic, atomic_members, left_unwrapped
from footfall.components.errors import FootfallError, brief, number, positive, whole
from footfall.components.fields import any_bool
from footfall.components.level_parts import Terrain, Wall
from footfall.components.records import Array, as_pairs
from footfall.components.tables import ENTITIES
from footfall.game.arguments import (
    Point,
    PointLike,
    Shape,
    as_pair,
    call_error,
    read_area,
    read_flag,
    read_name,
    read_point,
    read_points,
    unknown,
)
from footfall.game.engine.core import Engine
from footfall.game.engine.placement import free_spots
from footfall.game.engine.schedule import SystemLike, as_processor, rank_of
from footfall.game.files import as_path
from footfall.game.handles.agents import Agent, Listener, listen, next_event
from footfall.game.handles.column_query import Block
from footfall.game.handles.entities import read_kinds
from footfall.game.handles.failed_moves import FailedMoves
from footfall.game.handles.fixtures import Door, Fixture, Obstacle, add_crate
from footfall.game.handles.groups import Group, group_of, live_group
from footfall.game.handles.handle_cache import HandleCache, row_in
from footfall.game.handles.spawning import USUAL_RADIUS, USUAL_SPEED, remove_things, spawn_agents
from footfall.game.levels.blueprint import read_terrain
from footfall.game.levels.level import Level
from footfall.game.pathfinder import graphs_of, read_radius, read_weight
from footfall.game.places import area_of
from footfall.game.queries import Questions
from footfall.game.scripts.awaiting import (
    LONGEST_WAIT,
    Action,
    ConditionLike,
    must_be_awaited,
    waiting,
)
from footfall.game.scripts.expectations import Expectations
from footfall.game.scripts.scheduler import Script, ScriptCall
from footfall.game.showing import Showing
from footfall.game.state import clone, reading, snapshots, writing
from footfall.game.state.classes import Classes
from footfall.game.state.snapshots import SavedState
from footfall.game.traffic import Traffic
from footfall.systems.jit.workers import MAX_THREADS, WorkerPool, default_threads
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.navigation.requests.queue import SearchSettings
from footfall.systems.navigation.search.workspace import Answer

MAX_AGENTS = 5_000_000
Removable = Agent | Group | Fixture | Wall | Terrain


@dataclass(frozen=True)
class Stats:
    """What navigation did in the last tick, and totals since the start."""

    expanded: int  # nodes
    work: int  # units of the search budget
    queued: int  # requests still waiting
    arrived: int  # moves, in all
    answers: Mapping[str, int]  # requests in all: by_area, by_sight, by_search, through_obstacles
    system_ms: Mapping[str, float]


@atomic_members
class Simulation(Questions, Showing, Traffic):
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
        settings = SearchSettings(
            budget=None
            if search_budget is None
            else whole(search_budget, "search_budget", least=1, most=1 << 62),
            range=math.inf
            if search_range is None
            else number(search_range, "search_range", least=0),
            obstacle_cost=number(obstacle_cost, "obstacle_cost", least=0, most=1e12),
            weight=read_weight(heuristic_weight),
            avoid_jams=None if avoid_jams is None else any_bool(avoid_jams, "avoid_jams"),
        )
        workers = WorkerPool(
            default_threads()
            if threads is None
            else whole(threads, "threads", least=1, most=MAX_THREADS)
        )
        self._threads = workers.size
        self.seed = whole(seed, "seed")
        self._engine = Engine(
            graphs_of(level, graph, cell),
            positive(tick_rate, "tick_rate"),
            settings,
            self.seed,
            workers,
            self,
        )
        self._directory = HandleCache(self._engine, Agent)
        self._set_the_stage()
        self._origin = level.copy()
        self._begin()

    def _begin(self) -> None:
        """What is outside the engine, and starts afresh with each run."""
        self.rng = self._engine.rng
        self.metrics: dict[str, Any] = {}
        engine, setbacks = self._engine, FailedMoves(self._directory)
        self.expect = Expectations(engine.clock, setbacks, engine.calls.put_first)
        engine.after_tick[self.expect._check] = self.expect._open
        engine.is_stopped = False

    @property
    def level(self) -> Level:
        """The level as it was at the start. Changing it changes nothing else, and warns."""
        return self._level

    @cached_property
    def _level(self) -> Level:
        level = self._origin.copy()
        level._is_a_simulations = True
        return level

    # Time

    @property
    @left_unwrapped
    def tick(self) -> int:
        """Ticks completed."""
        return self._engine.clock.tick

    @property
    @left_unwrapped
    def tick_rate(self) -> float:
        """Ticks in a simulated second."""
        return self._engine.clock.rate

    @property
    @left_unwrapped
    def time(self) -> float:
        """Simulated seconds so far."""
        return self.tick / self.tick_rate

    @left_unwrapped
    def step(self, n: int = 1) -> None:
        """Advance by `n` ticks, or until something calls `stop`.

        If an exception has cut a tick short, that tick is finished first.
        """
        if type(n) is int and n == 1:
            self._engine.tick(True)
            return
        for index in range(whole(n, "n")):
            if not self._engine.tick(index == 0):
                break

    @left_unwrapped
    def run(self, seconds: float) -> None:
        """Advance by so many simulated seconds, or until something calls `stop`.

        A fraction of a tick is carried over to the next call, so a frame's length will do.
        """
        self.step(self._take_ticks(number(seconds, "seconds", least=0, most=LONGEST_WAIT)))

    def stop(self) -> None:
        """End the run once this tick is over."""
        self._engine.store.before_command()
        self._engine.is_stopped = True

    # Agents

    def spawn(
        self,
        position: PointLike,
        *components: Any,
        radius: float = USUAL_RADIUS,
        speed: float = USUAL_SPEED,
        facing: float = 0.0,
        acceleration: float | None = None,
        name: str | None = None,
        mass: float | None = None,
        turn_rate: float | None = None,
        layer: int = 0,
        avoids: bool = True,
    ) -> Agent:
        """Add an agent with the given extra components. The other options are those of `Body`."""
        point = np.array([read_point(position, "position")])
        if name is not None:
            read_name(name, "an agent")
        build: dict[str, Any] = {
            "radius": radius,
            "speed": speed,
            "acceleration": acceleration,
            "mass": mass,
        }
        build |= {"turn_rate": turn_rate, "layer": layer, "avoids": avoids}
        rows = spawn_agents(self._engine, point, components, build, facing, copies=False)
        entity = self._engine.agents[ENTITIES].item(rows.item())
        if name is not None:
            self._directory.register.names[entity] = name
        return self._directory.agent(entity)

    def spawn_many(
        self,
        points: Sequence[PointLike] | Array,
        *components: Any,
        radius: ArrayLike = USUAL_RADIUS,
        speed: ArrayLike = USUAL_SPEED,
        facing: ArrayLike = 0.0,
        acceleration: ArrayLike | None = None,
        mass: ArrayLike | None = None,
        turn_rate: ArrayLike | None = None,
        layer: ArrayLike = 0,
        avoids: ArrayLike = True,
    ) -> Group:
        """Add an agent at each point, each with its own copy of the components.

        The options, and the fields of a `Columns`, take one value for all or one each.
        """
        spots = read_points(points, "points")
        build: dict[str, Any] = {
            "radius": radius,
            "speed": speed,
            "acceleration": acceleration,
            "mass": mass,
        }
        build |= {"turn_rate": turn_rate, "layer": layer, "avoids": avoids}
        rows = spawn_agents(self._engine, spots, components, build, facing, copies=True)
        return group_of(self._directory, rows)

    def random_points(
        self,
        n: int,
        within: Shape | str | None = None,
        radius: float = 0.3,
        *,
        access: Access | None = None,
    ) -> Array:
        """An (n, 2) array of spots where bodies overlap no wall, crate, agent or each other.

        None is on ground that one with this `Access` may not enter.
        """
        engine, area = self._engine, None
        count, radius = whole(n, "n", most=MAX_AGENTS), read_radius(radius)
        if within is not None:
            area = area_of(within, self.level.markers, "within")
        engine.command()
        return as_pairs(free_spots(engine.space, self.rng, count, area, radius, rule_of(access)))

    @property
    def agents(self) -> list[Agent]:
        """Every living agent, in spawn order."""
        return list(self.group())

    def agent(self, entity: int) -> Agent:
        """The handle for an agent's esper entity."""
        return self._directory.agent(self._among(self._engine.agents.row_of, entity, "an agent"))

    def group(self, *kinds: type, without: type | Sequence[type] = ()) -> Group:
        """A live `Group` of the agents that have all of `kinds`, and none of `without`."""
        return live_group(self._directory, read_kinds(kinds), read_kinds(without))

    @property
    def focus(self) -> Agent | Point | None:
        """The player, or a point. Requests nearest to it are served first."""
        self._engine.refresh()
        focus = self._engine.navigation.state.focus
        if isinstance(focus, int):
            return self._directory.agent(focus)
        return None if focus is None else as_pair(focus)

    @focus.setter
    def focus(self, value: Agent | PointLike | None) -> None:
        self._engine.command()
        state = self._engine.navigation.state
        if isinstance(value, Agent):
            row_in(self._engine, value)
            state.focus = value.entity
        else:
            state.focus = None if value is None else read_point(value, "focus")

    # The world

    def add_obstacle(self, shape: Shape, see_through: bool = False) -> Obstacle:
        """Add a crate that agents walk round, or shove if they must."""
        area, is_clear = read_area(shape, "an obstacle"), read_flag(see_through, "see_through")
        return self.obstacle(add_crate(self._engine, area, opaque=not is_clear))

    def obstacle(self, entity: int) -> Obstacle:
        """The handle for a crate's esper entity."""
        crates = self._engine.space.obstacles.crates
        return Obstacle(self._engine, self._among(crates, entity, "an obstacle"))

    def add_wall(self, shape: Shape, see_through: bool = False) -> Wall:
        """Add a wall. Agents and crates under it are pushed clear."""
        wall = Wall(read_area(shape, "a wall"), read_flag(see_through, "see_through"))
        self._engine.command()
        self._engine.space.add_wall(wall)
        self._engine.external_changes.clear_out_of(wall.shape)
        return wall

    def add_terrain(
        self,
        shape: Shape,
        cost: float | None = None,
        *,
        name: str | None = None,
        speed: float = 1.0,
    ) -> Terrain:
        """Lay a patch on top, as `Level.add_terrain` does. Routes that it affects are replanned."""
        patch = read_terrain(shape, cost, name, speed)
        self._engine.command()
        self._engine.space.add_terrain(patch)
        self._engine.external_changes.take_in_terrain(patch.shape)
        return patch

    def remove(self, thing: Removable | Iterable[Removable]) -> None:
        """Take out an agent, group, obstacle, wall, patch of terrain, source, sink or counter.

        It also takes a list of them. An agent may be removed twice.
        """
        remove_things(self._engine, thing)

    def door(self, name: str) -> Door:
        """The handle for one of the level's doors."""
        if not isinstance(name, str) or name not in self._engine.doors:
            raise unknown("door", name, self._engine.doors)
        return Door(self._engine, name)

    def noise(self, point: PointLike, range: float) -> None:
        """A sound that carries `range` metres, round walls and through open doors."""
        self._engine.command()
        self._engine.perception.state.noises.append(
            (read_point(point, "a noise"), number(range, "range", least=0))
        )

    # Scripts and events

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> Script:
        """Run a script that belongs to no agent. It is given the simulation first, if it asks."""
        if callable(script) and call_error(script, arguments, keywords):
            arguments = (self, *arguments)
        self._engine.command()
        return self._engine.scheduler.start(
            ScriptCall(script, arguments, keywords, None, "the simulation")
        )

    @must_be_awaited
    def wait(self, seconds: float) -> Action:
        """Waits for so many simulated seconds."""
        return waiting(self._engine.clock, seconds)

    @must_be_awaited
    def wait_until(self, condition: ConditionLike, timeout: float | None = None) -> Action:
        """Waits for a condition or a plain function, and gives a result as `until` does."""
        return waiting(self._engine.clock, LONGEST_WAIT).until(condition, timeout)

    @must_be_awaited
    def next_event(self, kind: str) -> Action:
        """Waits for anyone's next event of one kind, and gives it."""
        return next_event(self._directory, kind, None)

    def on(self, kind: str, callback: Listener) -> Callable[[], None]:
        """Call `callback(event)` for every event of one kind. Returns what stops that."""
        return listen(self._directory, kind, None, callback)

    # Components and systems

    @left_unwrapped
    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this, plain esper calls act on this simulation, and other threads' calls wait."""
        with self._engine.world:
            self._engine.store.before_command()
            try:
                yield
            finally:
                self._engine.esper_sync.catch_up()

    def columns(self, *kinds: type, without: type | Sequence[type] = ()) -> Block:
        """Arrays over every entity that has all of `kinds`, and none of `without`, for `with`.

        It gives one item for each class, with `entities` and an array for each field of a
        `Columns`, all in entity order. Leaving the block applies the values that changed. After a
        bad value or an exception, none is applied.
        """
        return Block.over(self._engine, read_kinds(kinds), read_kinds(without))

    def add_system(
        self, system: SystemLike, *, before: str | None = None, after: str | None = None
    ) -> None:
        """Call `system(sim, dt)`, or an `esper.Processor`'s `process(dt)`, every tick.

        It goes `before` or `after` a phase, and by default after movement.
        """
        self._engine.store.before_command()
        self._engine.schedule.add(as_processor(system, self), rank_of(before, after))

    def remove_system(self, system: SystemLike) -> None:
        """Stop calling a system, from this moment."""
        self._engine.store.before_command()
        self._engine.schedule.remove(system)

    # Saving

    def snapshot(self, *, scripts: str | None = None) -> SavedState:
        """The whole state, in memory, for `restore`.

        A running script cannot be copied, so this raises unless `scripts` is "drop" or "restart".
        The same goes for `copy` and `save`.
        """
        return snapshots.take(self._directory, scripts)

    def restore(self, state: SavedState) -> None:
        """Go back to a snapshot. Handles on what lived then are good again; later ones are dead.

        Running scripts are cancelled. Systems, listeners, metrics and expectations stay.
        """
        snapshots.restore(self._directory, state)

    def copy(self, *, scripts: str | None = None) -> Self:
        """An independent twin, with the same state and systems. `copy.deepcopy` gives one too."""
        return self._twin(snapshots.scripts_to_keep(self._engine, scripts), {})

    def save(self, path: str | os.PathLike[str], *, scripts: str | None = None) -> None:
        """Write the state to a file, which is replaced whole, by one that loads, or not at all."""
        file, kept = as_path(path), snapshots.scripts_to_keep(self._engine, scripts)
        trial = partial(Simulation._blank, threads=1)
        writing.save(self._directory, self._origin, self._options, kept, file, trial)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        components: Iterable[type] = (),
        scripts: Iterable[Callable[..., Any]] = (),
        threads: int | None = None,
    ) -> Self:
        """Read a saved simulation. It holds no code, so add its systems and listeners again.

        `components` are the user's classes that it holds, and `scripts` the functions to restart.
        """
        classes, functions = Classes(components), Classes(scripts, "scripts")
        return reading.load(as_path(path), classes, functions, partial(cls._blank, threads=threads))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._twin(snapshots.scripts_to_keep(self._engine, None), memo)

    def __copy__(self) -> Self:
        return self.copy()

    # Looking on

    @property
    def stats(self) -> Stats:
        """What navigation did in the last tick, and totals since the start."""
        navigation = self._engine.navigation
        desk, counts = navigation.queue.state, navigation.queue.state.answers
        answers = {
            "by_area": counts[Answer.BY_AREA],
            "by_sight": counts[Answer.BY_SIGHT],
            "by_search": counts[Answer.BY_SEARCH] + counts[Answer.EXHAUSTED],
            "through_obstacles": counts[Answer.THROUGH_OBSTACLES],
        }
        times = {phase.value: 1000 * each.seconds for phase, each in self._engine.systems.items()}
        return Stats(
            desk.expanded, desk.work, desk.queued, navigation.state.arrivals, answers, times
        )

    def state_hash(self) -> str:
        """16 hex digits, for checking that two runs of one release agree."""
        return self._engine.state_hash()

    @atomic
    def _take_ticks(self, seconds: float) -> int:
        if seconds:
            self._engine.check_may_step()
        return self._engine.clock.take_ticks(seconds)

    @classmethod
    def _blank(cls, level: Level, **options: Any) -> Self:
        """A subclass may take other arguments."""
        sim = object.__new__(cls)
        Simulation.__init__(sim, level, **options)
        return sim

    @property
    def _options(self) -> dict[str, Any]:
        """The arguments that make another like this one, threads aside."""
        graphs, search = self._engine.graphs, self._engine.navigation.queue.settings
        return {
            "seed": self.seed,
            "tick_rate": self.tick_rate,
            "graph": graphs.kind.value,
            "cell": graphs.cell,
            "search_budget": search.budget,
            "search_range": None if search.range == math.inf else search.range,
            "obstacle_cost": search.obstacle_cost,
            "heuristic_weight": search.weight,
            "avoid_jams": search.avoid_jams,
        }

    @property
    def _parts(self) -> tuple[object, ...]:
        """What a user's processor may hold, and a copy has one of its own of."""
        return self._directory, self._level, self.metrics, self.expect, self._input, self._drawing

    def _twin(self, scripts: list[ScriptCall], memo: dict[int, Any]) -> Self:
        twin = self._blank(self._origin, threads=self._threads, **self._options)
        clone.fill(self._directory, twin._directory, scripts, memo)
        return twin

    def _among(self, entities: Mapping[int, object], entity: object, what: str) -> int:
        self._engine.refresh()
        if not isinstance(entity, Integral | float) or entity not in entities:
            raise FootfallError(f"entity {brief(entity)} is not {what} of this simulation")
        return int(entity)
