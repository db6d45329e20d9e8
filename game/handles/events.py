"""Events as users get them: listening for one, and awaiting one."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial
from typing import Any

from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.game.handles.entities import HandleCache
from footfall.game.scripts.awaiting import Action, Signal, Waits
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.world import World
from footfall.systems import arguments
from footfall.systems.arguments import Point, as_pair, call_error, is_plain_function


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
        problem = f"a callback must be a plain function that takes the event, not {brief(callback)}"
        raise FootfallError(problem)
    kind, entity = _read_kind(world, kind, agent), None if agent is None else agent.entity
    world.refresh()
    call = partial(_call_back, world, kind, agent, callback)
    return world.events.listen(kind, entity, call, arguments.name_of(callback))


def next_event(world: World, kind: Any, agent: Any) -> Action:
    """The action that waits for one agent's next event of a kind, or anyone's."""
    _read_kind(world, kind, agent)

    def wait() -> Waits[object]:
        caught, key = list[object](), object()

        def catch(event: object) -> None:
            caught.append(event)
            world.get(Scheduler).alarms.ring("event", [key])

        call = partial(_call_back, world, kind, None, catch)
        stop = world.events.listen(kind, agent and agent.entity, call)
        try:
            while not caught:
                yield [Signal("event", key)]
        finally:
            stop()
        return caught[0]

    return Action(world.clock, wait)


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


def _call_back(world: World, kind: str | type, agent: Any, callback: Any, event: Any) -> None:
    """Call a listener. A built-in event's row is first made into an `Event`."""
    if isinstance(kind, str):
        time, handle_on = (world.clock.tick - 1) / world.clock.rate, world.get(HandleCache).agent
        entity, other, at = event
        rest = (handle_on(other), None) if isinstance(other, int) else (None, other)
        event = Event(kind, time, handle_on(entity), as_pair(at), *rest)
    if agent is None or agent == event.agent:  # a restore reuses entities
        call_user_code(callback, event)
