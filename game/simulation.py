"""A running world."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import esper
import numpy as np
from numpy.typing import ArrayLike

from footfall.components.body import MAX_RADIUS, MAX_SPEED
from footfall.components.errors import FootfallError, brief, number, positive, whole
from footfall.components.level_parts import Wall
from footfall.components.records import Array, as_pairs
from footfall.components.view import View
from footfall.game.arguments import (
    Point,
    PointLike,
    Shape,
    as_pair,
    read_area,
    read_choice,
    read_name,
    read_numbers,
    read_point,
    read_points,
    unknown,
)
from footfall.game.engine.core import Engine
from footfall.game.engine.displacing import clear_out_of
from footfall.game.engine.events import EventKind, Listener
from footfall.game.engine.placement import Scatterer, check_on_floor
from footfall.game.engine.roster import check_components
from footfall.game.handles.actors import listen
from footfall.game.handles.agents import Agent, Directory
from footfall.game.handles.fixtures import Door, Obstacle, check_fits
from footfall.game.handles.groups import Group, read_facings
from footfall.game.levels.level import Level
from footfall.game.pathfinder import Pathfinder, graphs_of, read_weight
from footfall.game.places import spots_of
from footfall.game.scripting.awaiting import Action, ConditionLike, must_be_awaited, waiting
from footfall.game.scripting.expectations import Expectations
from footfall.game.scripting.scheduler import Script, misfit
from footfall.systems.jit.workers import MAX_THREADS, WorkerPool, default_threads
from footfall.systems.navigation.graphs.cache import GraphKind
from footfall.systems.navigation.search.queue import SearchSettings
from footfall.systems.navigation.search.workspace import Answer
from footfall.systems.order import AFTER, BEFORE, Phase, priority
from footfall.systems.spatial.crates import Crate

MAX_AGENTS = 5_000_000


@dataclass(frozen=True)
class Stats:
    """What navigation did in the last tick, and totals since the start."""

    expanded: int  # nodes
    work: int  # units of the search budget
    queued: int  # requests still waiting
    arrived: int  # moves, in all
    answers: Mapping[str, int]  # requests in all: by_area, by_sight, by_search, through_obstacles
    system_ms: Mapping[str, float]


class Simulation:
    """Agents on a copy of a level, advanced in fixed ticks. The same seed gives the same run."""

    def __init__(
        self,
        level: Level,
        seed: int = 0,
        tick_rate: float = 60,
        graph: GraphKind | str = "auto",
        cell: float | None = None,
        search_budget: int = 7_000,
        search_range: float | None = None,
        obstacle_cost: float = 1_000,
        *,
        heuristic_weight: float = 1.0,
        threads: int | None = None,
    ) -> None:
        settings = SearchSettings(
            budget=whole(search_budget, "search_budget", least=1, most=1 << 62),
            range=math.inf
            if search_range is None
            else number(search_range, "search_range", least=0),
            obstacle_cost=number(obstacle_cost, "obstacle_cost", least=0, most=1e12),
            weight=read_weight(heuristic_weight),
        )
        workers = WorkerPool(
            default_threads()
            if threads is None
            else whole(threads, "threads", least=1, most=MAX_THREADS)
        )
        self.seed = whole(seed, "seed")
        self.metrics: dict[str, Any] = {}
        self._engine = Engine(
            graphs_of(level, graph, cell),
            positive(tick_rate, "tick_rate"),
            settings,
            self.seed,
            workers,
        )
        self._directory = Directory(self._engine)
        self.rng = self._engine.rng
        self.expect = Expectations(self._engine.clock)
        self._engine.after_tick += [self._directory.events.announce, self.expect._check]
        self._level = level.copy()
        self._stopped = False

    @property
    def level(self) -> Level:
        """The level as it was at the start. Changing it does not change the simulation."""
        return self._level

    # Time

    @property
    def tick(self) -> int:
        return self._engine.clock.tick

    @property
    def tick_rate(self) -> float:
        return self._engine.clock.rate

    @property
    def time(self) -> float:
        return self.tick / self.tick_rate

    def step(self, n: int = 1) -> None:
        """Advance by `n` ticks, or until something calls `stop`."""
        self._stopped = False
        for _ in range(whole(n, "n")):
            self._engine.tick()
            if self._stopped:
                break

    def run(self, seconds: float) -> None:
        self.step(round(number(seconds, "seconds", least=0) * self.tick_rate))

    def stop(self) -> None:
        """End the run once this tick is over."""
        self._stopped = True

    # Agents

    def spawn(
        self,
        position: PointLike,
        *components: Any,
        radius: float = 0.3,
        speed: float = 1.4,
        facing: float = 0.0,
        acceleration: float | None = None,
        name: str | None = None,
    ) -> Agent:
        """Add an agent with the given extra components. Speed 0 makes it immovable."""
        point = np.array([read_point(position, "position")])
        if name is not None:
            read_name(name, "an agent")
        entities, _ = self._spawn(point, [components], radius, speed, facing, acceleration)
        return self._directory.agent(entities[0], name)

    def spawn_many(
        self,
        points: Sequence[PointLike] | Array,
        *components: Any,
        radius: ArrayLike = 0.3,
        speed: ArrayLike = 1.4,
        facing: ArrayLike = 0.0,
        acceleration: ArrayLike | None = None,
    ) -> Group:
        """Add an agent at each point, each with its own copy of the components."""
        spots = read_points(points, "points")
        copiers = [copy.copy if isinstance(part, View) else copy.deepcopy for part in components]
        extras = [
            [copier(part) for copier, part in zip(copiers, components, strict=True)] for _ in spots
        ]
        entities, rows = self._spawn(spots, extras, radius, speed, facing, acceleration)
        return Group(self._directory, np.array(entities, np.int64), rows)

    def random_points(
        self, n: int, within: Shape | str | None = None, radius: float = 0.3
    ) -> Array:
        """An (n, 2) array of spots where bodies overlap no wall, crate, agent or each other."""
        engine, area = self._engine, None
        count, radius = whole(n, "n", most=MAX_AGENTS), number(radius, "radius", least=0)
        if within is not None:
            area = read_area(spots_of(within, self.level.markers)[0], "within")
        engine.refresh()
        taken, state = engine.store.bodies[engine.store.living()], self.rng.bit_generator.state
        try:
            return as_pairs(Scatterer(engine.space, self.rng, area, radius, taken).scatter(count))
        except FootfallError:
            self.rng.bit_generator.state = state
            raise

    @property
    def agents(self) -> list[Agent]:
        """Every living agent, in spawn order."""
        self._engine.refresh()
        return self._directory.in_rows(self._engine.store.living())

    def agents_near(self, point: PointLike, range: float) -> list[Agent]:
        """The agents whose centres are within `range` metres, in spawn order."""
        centre, reach = read_point(point, "point"), number(range, "range", least=0)
        self._engine.refresh()
        bodies = self._engine.store.bodies
        rows = np.flatnonzero((np.abs(bodies["at"] - centre) <= reach) & bodies["alive"])
        return self._directory.in_rows(rows[np.argsort(bodies["entity"][rows])])

    def agent(self, entity: int) -> Agent:
        """The handle for an esper entity."""
        self._engine.refresh()
        if entity not in self._engine.roster.rows:
            raise FootfallError(f"entity {brief(entity)} is not an agent of this simulation")
        return self._directory.agent(int(entity))

    @property
    def focus(self) -> Agent | Point | None:
        """The player, or a point. Requests nearest to it are served first."""
        focus = self._engine.navigation.focus
        if isinstance(focus, int):
            return self._directory.in_rows(np.array([focus]))[0]
        return None if focus is None else as_pair(focus)

    @focus.setter
    def focus(self, value: Agent | PointLike | None) -> None:
        navigation = self._engine.navigation
        if isinstance(value, Agent):
            navigation.focus = value._row_in(self._engine)
        else:
            navigation.focus = None if value is None else read_point(value, "focus")

    # The world

    def add_obstacle(self, shape: Shape, see_through: bool = False) -> Obstacle:
        """Add a crate that agents walk round, or shove if they must."""
        area = read_area(shape, "an obstacle")
        check_fits(self._engine, area)
        crate = Crate(area, opaque=not see_through)
        self._engine.space.obstacles.add(crate)
        self._engine.space.place_crate(crate, crate.at)
        return Obstacle(self._engine, crate)

    def add_wall(self, shape: Shape, see_through: bool = False) -> Wall:
        """Add a wall. Agents and crates under it are pushed clear."""
        wall = Wall(read_area(shape, "a wall"), bool(see_through))
        self._engine.space.add_wall(wall)
        clear_out_of(self._engine.store, self._engine.space, wall.shape)
        return wall

    def remove(self, thing: Agent | Group | Obstacle | Wall) -> None:
        """Take out a wall, an obstacle, an agent or a group. An agent may be removed twice."""
        engine = self._engine
        if isinstance(thing, Group):
            for agent in thing:
                self.remove(agent)
        elif isinstance(thing, Agent) and thing._engine is engine:
            with engine.world:
                for script in engine.scheduler.scripts_of(thing.entity):
                    script.cancel()
                if thing.alive:
                    engine.roster.dismiss(thing.entity)
        elif isinstance(thing, Obstacle) and thing._crate in engine.space.obstacles.crates:
            engine.space.obstacles.remove(thing._crate)
        elif isinstance(thing, Wall) and thing in engine.space.all_walls:
            engine.space.remove_wall(thing)
        else:
            raise FootfallError(f"cannot remove {brief(thing)}: it is not in this simulation")

    def door(self, name: str) -> Door:
        if name not in (doors := self._engine.space.door_is_open):
            raise unknown("door", name, doors)
        return Door(self._engine, name)

    def pathfinder(self, radius: float = 0.3) -> Pathfinder:
        """A `Pathfinder` on the world as it is, which keeps up as the world changes."""
        return self._engine.pathfinder(radius)

    def noise(self, point: PointLike, range: float) -> None:
        """A sound that carries `range` metres, round walls and through open doors."""
        self._engine.perception.noises.append(
            (read_point(point, "a noise"), number(range, "range", least=0))
        )

    # Scripts and events

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> Script:
        """Run a script that belongs to no agent. It is given the simulation first, if it asks."""
        if callable(script) and misfit(script, arguments, keywords):
            arguments = (self, *arguments)
        return self._engine.scheduler.start(script, arguments, keywords, None, "the simulation")

    @must_be_awaited
    def wait(self, seconds: float) -> Action:
        return waiting(self._engine.clock, seconds)

    @must_be_awaited
    def wait_until(self, condition: ConditionLike, timeout: float | None = None) -> Action:
        """Waits for a condition or a plain function, and gives a result as `until` does."""
        return waiting(self._engine.clock, 1e12).until(condition, timeout)

    @must_be_awaited
    def next_event(self, kind: str) -> Action:
        """Waits for anyone's next event of one kind, and gives it."""
        events, chosen = self._directory.events, read_choice(kind, EventKind, "event")
        return Action(self._engine.clock, lambda: events.next_event(chosen, None))

    def on(self, kind: str, callback: Listener) -> Callable[[], None]:
        """Call `callback(event)` for every event of one kind. Returns what stops that."""
        return listen(self._directory.events, kind, None, callback)

    # esper

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this, plain esper calls act on this simulation."""
        with self._engine.world:
            try:
                yield
            finally:
                self._engine.roster.catch_up()

    def add_system(
        self, system: esper.Processor, *, before: str | None = None, after: str | None = None
    ) -> None:
        """Run `system.process(dt)` each tick, before or after a phase; by default, last."""
        if not isinstance(system, esper.Processor):
            raise FootfallError(
                f"a system must be an esper.Processor instance, not {brief(system)}"
            )
        if before is not None and after is not None:
            raise FootfallError("give before= or after=, not both")
        phase = read_choice(before or after or Phase.MOVEMENT, Phase, "phase")
        self._engine.add_processor(system, priority(phase, BEFORE if before else AFTER))

    # Looking on

    @property
    def stats(self) -> Stats:
        navigation = self._engine.navigation
        queue, counts = navigation.queue, navigation.queue.answers
        answers = {
            "by_area": counts[Answer.BY_AREA],
            "by_sight": counts[Answer.BY_SIGHT],
            "by_search": counts[Answer.BY_SEARCH] + counts[Answer.EXHAUSTED],
            "through_obstacles": counts[Answer.THROUGH_OBSTACLES],
        }
        times = {phase.value: system.milliseconds for phase, system in self._engine.systems.items()}
        return Stats(queue.expanded, queue.work, queue.queued, navigation.arrivals, answers, times)

    def state_hash(self) -> str:
        """A digest of the built-in components, crates and doors."""
        return self._engine.state_hash()

    def _spawn(
        self,
        points: Array,
        extras: Sequence[Sequence[Any]],
        radius: ArrayLike,
        speed: ArrayLike,
        facing: ArrayLike,
        acceleration: ArrayLike | None,
    ) -> tuple[list[int], Array]:
        engine, count = self._engine, len(points)
        check_components(extras[0] if count else ())
        columns = {
            "at": points,
            "radius": read_numbers(radius, count, "radius", 0, MAX_RADIUS),
            "speed": read_numbers(speed, count, "speed", 0, MAX_SPEED),
            "facing": read_facings(facing, count),
        }
        if acceleration is not None:
            columns["acceleration"] = read_numbers(
                acceleration, count, "acceleration", 1e-6, math.inf
            )
        check_on_floor(engine.space, points, "spawn")
        engine.graphs.classes_for(columns["radius"])
        with engine.world:
            engine.roster.catch_up()
            rows = engine.store.take(count)
            for field, values in columns.items():
                engine.store.bodies[field][rows] = values
            return engine.roster.enlist(rows, extras), rows
