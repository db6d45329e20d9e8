"""The handle on one agent, with what its scripts use: conditions, actions and events."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from footfall.components import Hearing, Vision
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, brief, number, positive
from footfall.game.handles import actions, conditions
from footfall.game.handles.base_agent import BaseAgent
from footfall.game.handles.entities import check_agent
from footfall.game.handles.events import Event, listen, next_event
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.scripts.awaiting import (
    LONGEST_WAIT,
    Action,
    Condition,
    must_be_awaited,
    waiting,
)
from footfall.game.scripts.scheduler import Scheduler, Script, ScriptCall
from footfall.game.world import World
from footfall.systems.arguments import Shape
from footfall.systems.places import Place, area_of, centre_of, spots_of
from footfall.systems.spatial.space import Space


def install(world: World) -> None:
    """The plugin that keeps agents' handles, and how far each has got in its patrols."""
    world.provide(HandleCache(world, Agent))
    patrols = world.add_resource(actions.Patrols())

    def forget_patrols(entity: int, row: int) -> None:
        patrols.next_stops.pop(entity, None)

    world.hooks.on_agent_removed.append(forget_patrols)


@atomic_members
class Agent(BaseAgent):
    """An entity with a body. `entity` is its number in esper."""

    def __repr__(self) -> str:
        where = "at ({:.2f}, {:.2f})".format(*self.position) if self.alive else "removed"
        return f"<Agent {self.name!r} {where}>"

    def on(self, kind: str, callback: Callable[[Event], object]) -> Callable[[], None]:
        """Call `callback(event)` for this agent's events of one kind. Returns what stops that."""
        return listen(self._world, kind, self, callback)

    # Conditions

    @must_be_awaited
    def sees(self, other: Self) -> Condition:
        """It can see `other`."""
        self._check_sight(other)
        return conditions.sees(self, other)

    @must_be_awaited
    def loses(self, other: Self, after: float = 0.0) -> Condition:
        """It has not seen `other` for `after` seconds."""
        self._check_sight(other)
        return conditions.loses(self, other, number(after, "after", least=0, most=LONGEST_WAIT))

    @must_be_awaited
    def hears(self, within: float = 0.0) -> Condition:
        """It heard a noise in the last tick, or in the last `within` seconds."""
        self._require(Hearing)
        return conditions.hears(self, number(within, "within", least=0))

    @must_be_awaited
    def touches(self, other: Self) -> Condition:
        """Its rim is within 3 cm of that of `other`, on its layer, with no wall between them."""
        check_agent(self._world, other)
        return conditions.touches(self, other, "touches")

    @must_be_awaited
    def at(self, place: Place, within: float | None = None) -> Condition:
        """Its body covers a point, or its centre is in a shape, or is `within` metres of either."""
        return conditions.at(
            self, place, None if within is None else number(within, "within", least=0)
        )

    # Scripts and actions

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> Script:
        """Run `script(self, *arguments)` from the next tick, until it ends or the agent does."""
        self._command()
        return self._world.get(Scheduler).start(
            ScriptCall(script, (self, *arguments), keywords, self.entity, self.name)
        )

    @must_be_awaited
    def wait(self, seconds: float) -> Action:
        """Waits for so many simulated seconds."""
        return waiting(self._world.clock, seconds)

    @must_be_awaited
    def next_event(self, kind: str) -> Action:
        """Waits for this agent's next event of one kind, and gives it."""
        return next_event(self._world, kind, self)

    @must_be_awaited
    def patrol(self, route: Sequence[Place], pause: float = 0.0) -> Action:
        """Go round the places for good. Patrolling the same route again resumes where it was."""
        stops = [] if isinstance(route, str) or not np.iterable(route) else list(route)
        if not stops:
            raise FootfallError(f"a patrol needs a list of places, not {brief(route)}")
        key = _name_of_route(stops, self._world.space)
        return self._action(actions.patrol, self, stops, key, number(pause, "pause", least=0))

    @must_be_awaited
    def chase(self, target: Self) -> Action:
        """Go after `target` by sight. Ends on contact, or where the target was last seen."""
        self._check_sight(target)
        return self._action(actions.chase, self, target)

    @must_be_awaited
    def flee(self, threat: Place, distance: float = 10.0) -> Action:
        """Run until `distance` metres from a place, or from where it last saw an agent."""
        centre_of(threat, self._world.space)
        return self._action(actions.flee, self, threat, positive(distance, "distance"))

    @must_be_awaited
    def follow(self, leader: Self, distance: float = 1.0) -> Action:
        """Keep about `distance` metres from `leader`, in view or not, until that is removed."""
        check_agent(self._world, leader)
        return self._action(actions.follow, self, leader, number(distance, "distance", least=0))

    @must_be_awaited
    def wander(
        self, radius: float = 5.0, *, within: Shape | str | None = None, pause: float = 1.0
    ) -> Action:
        """Stroll for good between random spots within `radius` of here, or `within` a shape."""
        area = None if within is None else area_of(within, self._world.space, "within")
        return self._action(
            actions.wander, self, area, positive(radius, "radius"), number(pause, "pause", least=0)
        )

    @must_be_awaited
    def search(self, place: Place, radius: float = 3.0) -> Action:
        """Go to a place, then look round at it and at a few spots within `radius`."""
        centre_of(place, self._world.space)
        return self._action(actions.search, self, place, number(radius, "radius", least=0))

    def _action(self, steps: Callable[..., Any], *arguments: Any) -> Action:
        return Action(self._world.clock, lambda: steps(*arguments))

    def _check_sight(self, other: Self) -> None:
        check_agent(self._world, other)
        self._require(Vision)


def _name_of_route(stops: list[Any], space: Space) -> str:
    """A short hash of a patrol's stops."""
    spots = [[stop.entity] if isinstance(stop, Agent) else spots_of(stop, space) for stop in stops]
    text = repr([[getattr(spot, "wkb", spot) for spot in each] for each in spots])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
