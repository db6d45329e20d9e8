"""Events as users get them: listening for one, and awaiting one."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
from shapely import affinity

from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.components.level_parts import LevelDoor, Wall
from footfall.components.records import NOBODY, Array, as_pairs
from footfall.game.handles.doors_and_crates import Door, Obstacle, removed_crate
from footfall.game.handles.entities import HandleCache
from footfall.game.handles.things import thing_in_event
from footfall.game.handles.walls import Walls
from footfall.game.scripts.awaiting import PENDING, Action, Progress, description
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.world import World
from footfall.systems import arguments
from footfall.systems.arguments import Point, as_pair, call_error, is_plain_function
from footfall.systems.event_batches import EventRow, PlacedCrate


@dataclass(frozen=True)
class Event:
    """Something that happened to `agent`. `time` is the start of the tick in which it did.

    `position` is that of what was seen or heard, and otherwise the agent's. `other` is who was
    spotted, lost or touched, and `marker` is which was entered.

    For a hit, `agent` is who shot, or None, and `other` is the agent, wall, door or crate that
    `shot` hit. `position` is where the shot stopped, and `normal` points out of `other` there.
    """

    kind: str
    time: float
    agent: Any
    position: Point
    other: Any = None
    marker: str | None = None
    shot: Any = None
    normal: Point | None = None


@dataclass(frozen=True, eq=False)
class Events:
    """One tick's events of one kind: what `Event` has, as arrays with a row for each.

    `agent`, `other` and `shot` are entities, with -1 for none. A wall that has no entity is none.
    """

    kind: str
    time: float
    agent: Array
    position: Array
    other: Array
    marker: Array
    shot: Array
    normal: Array

    def __len__(self) -> int:
        return len(self.agent)


def last_events(world: World, kind: Any) -> Events:
    """The last tick's events of a built-in kind."""
    if not isinstance(kind, str):
        raise FootfallError(
            f"events takes the name of a built-in kind, not {brief(kind)}; use `on`"
        )
    kind = str(_read_kind(world, kind, None))
    world.refresh()
    (table, parts), clock = world.events.keep(kind), world.clock
    agent, other, shot = (
        np.where(table[it], table[it], NOBODY) for it in ("entity", "other", "shot")
    )
    names = np.array([*(it if isinstance(it, str) else "" for it in parts), ""])
    position, normal = as_pairs(table["at"]), as_pairs(table["normal"])
    time = max(clock.tick - 1, 0) / clock.rate
    return Events(kind, time, agent, position, other, names[table["part"]], shot, normal)


def listen(world: World, kind: Any, agent: Any, callback: Any) -> Callable[[], None]:
    """Call back with one agent's events of a kind, or everyone's. Returns what stops that."""
    if not is_plain_function(callback) or call_error(callback, (None,), {}):
        problem = f"a callback must be a plain function that takes the event, not {brief(callback)}"
        raise FootfallError(problem)
    kind, entity = _read_kind(world, kind, agent), None if agent is None else agent.entity
    world.refresh()
    call = EventCall(world, kind, agent, callback)
    return world.events.listen(kind, entity, call, arguments.name_of(callback))


def next_event(world: World, kind: Any, agent: Any) -> Action:
    """The action that waits for one agent's next event of a kind, or anyone's."""
    return NextEvent(world, _read_kind(world, kind, agent), agent and agent.entity)


@description
class NextEvent(Action):
    world: World
    kind: str | type
    entity: int | None

    def _poll(self, progress: Progress) -> Any:
        action, is_new = progress.next_row(world := self.world)
        if is_new:
            catcher = progress.held[action.index] = EventCatcher(world, progress.script, [])
            call = EventCall(world, self.kind, None, catcher)
            catcher.listener = world.events.listen(self.kind, self.entity, call)
        return next(iter(progress.held[action.index].caught), PENDING)


@dataclass(eq=False)
class EventCatcher:
    """Keeps an event for a script, and wakes it."""

    world: World
    script: int
    caught: list[Any]
    listener: Callable[[], None] = bool  # type: ignore[assignment]

    def __call__(self, event: object) -> None:
        self.caught.append(event)
        self.world.get(Scheduler).queue.woken.append(self.script)
        self._discard()

    def _discard(self) -> None:
        self.listener()


def _read_kind(world: World, kind: Any, agent: Any) -> str | type:
    if not isinstance(kind, type):
        if not isinstance(kind, str) or kind not in world.events.kinds:
            raise arguments.unknown("event", kind, world.events.kinds)
        return kind
    if not is_dataclass(kind):
        raise FootfallError(f"{kind.__name__} is no event; make it a @dataclass")
    if agent is not None:
        raise FootfallError(f"a {kind.__name__} belongs to no agent; ask the simulation for it")
    return kind


@dataclass(frozen=True, eq=False)
class EventCall:
    """Calls a listener. A built-in event's row is first made into an `Event`."""

    world: World
    kind: str | type
    agent: Any
    callback: Callable[[Any], object]

    def __call__(self, event: Any) -> None:
        if isinstance(self.kind, str):
            event = _with_handles(self.world, self.kind, event)
        if self.agent is None or self.agent == event.agent:  # a restore reuses entities
            call_user_code(self.callback, event)


def _with_handles(world: World, kind: str, row: EventRow) -> Event:
    handle_on, time = world.get(HandleCache).agent, (world.clock.tick - 1) / world.clock.rate
    agent, at, other = handle_on(row.entity) if row.entity else None, as_pair(row.at), row.other
    if isinstance(other, str):
        return Event(kind, time, agent, at, marker=other)
    met = _solid_of(world, row.solid, other or 0) if row.solid else other and handle_on(other)
    if not row.shot:
        return Event(kind, time, agent, at, met)
    return Event(
        kind, time, agent, at, met, None, thing_in_event(world, row.shot), as_pair(row.normal)
    )


def _solid_of(world: World, solid: Wall | LevelDoor | PlacedCrate, entity: int) -> Any:
    """The handle on what a shot hit, though it may have been removed; or a wall with no entity."""
    if isinstance(solid, Wall):
        return world.get(Walls).handle(solid, entity) if entity else solid
    if isinstance(solid, LevelDoor):
        return Door(world, solid, entity)
    if entity in world.space.obstacles.crates:
        return Obstacle(world, entity)
    return removed_crate(world, entity, affinity.translate(solid.outline, *as_pair(solid.at)))
