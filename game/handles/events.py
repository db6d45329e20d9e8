"""Events as users get them: listening for one, and awaiting one."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial
from typing import Any

from footfall.components import Columns
from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.scripts.awaiting import Action, Signal, Waits
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.world import World
from footfall.systems.arguments import (
    Point,
    as_pair,
    call_error,
    is_plain_function,
    name_of,
    unknown,
)
from footfall.systems.events import EventRow


@dataclass(frozen=True)
class Event:
    """Something that happened to `agent`. `time` is the start of the tick in which it did.

    `position` is that of what was seen or heard, and otherwise the agent's. `other` is who was
    spotted, lost or touched, and `marker` is which was entered.
    """

    kind: str
    time: float
    agent: Any
    position: Point
    other: Any = None
    marker: str | None = None


def listen(world: World, kind: Any, agent: Any, callback: Any) -> Callable[[], None]:
    """Call back with one agent's events of a kind, or everyone's. Returns what stops that."""
    if not is_plain_function(callback) or call_error(callback, (None,), {}):
        raise FootfallError(
            f"a callback must be a plain function that takes the event, not {brief(callback)}"
        )
    kind, entity = _read_kind(world, kind, agent), None if agent is None else agent.entity
    world.refresh()
    call = partial(_call_back, world, kind, agent, callback)
    return world.events.listen(kind, entity, call, name_of(callback))


def next_event(world: World, kind: Any, agent: Any) -> Action:
    """The action that waits for one agent's next event of a kind, or anyone's."""
    _read_kind(world, kind, agent)

    def wait() -> Waits[object]:
        caught, key = list[object](), object()

        def catch(event: object) -> None:
            caught.append(event)
            world.get(Scheduler).alarms.ring("event", [key])

        stop = world.events.listen(
            kind, agent and agent.entity, partial(_call_back, world, kind, None, catch)
        )
        try:
            while not caught:
                yield [Signal("event", key)]
        finally:
            stop()
        return caught[0]

    return Action(world.clock, wait)


def emit(world: World, event: object) -> None:
    if isinstance(event, type | Columns) or not is_dataclass(event):
        raise FootfallError(f"an event must be an instance of a dataclass, not {brief(event)}")
    world.command()
    world.events.emit(event)


def _read_kind(world: World, kind: Any, agent: Any) -> str | type:
    if not isinstance(kind, type):
        if not isinstance(kind, str) or kind not in world.events.kinds:
            raise unknown("event", kind, world.events.kinds)
        return kind
    if not is_dataclass(kind):
        raise FootfallError(f"{kind.__name__} is no event; make it a @dataclass")
    if agent is not None:
        raise FootfallError(f"a {kind.__name__} belongs to no agent; ask the simulation for it")
    return kind


def _call_back(world: World, kind: str | type, agent: Any, callback: Any, event: Any) -> None:
    if isinstance(kind, str):
        event = _with_handles(world, kind, event)
    if agent is None or agent == event.agent:  # a restore reuses entities
        call_user_code(callback, event)


def _with_handles(world: World, kind: str, row: EventRow) -> Event:
    time, handle_on = (world.clock.tick - 1) / world.clock.rate, world.get(HandleCache).agent
    if isinstance(row.other, int):
        return Event(kind, time, handle_on(row.entity), as_pair(row.at), handle_on(row.other))
    return Event(kind, time, handle_on(row.entity), as_pair(row.at), marker=row.other)
