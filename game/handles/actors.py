"""The part of an agent's handle that scripts use: senses, conditions and actions."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from footfall.components.errors import FootfallError, brief, number, positive
from footfall.components.records import NOBODY
from footfall.game.arguments import Point, Shape, as_pair, read_area, read_choice
from footfall.game.engine.core import Engine
from footfall.game.engine.events import EventBus, EventKind, Listener
from footfall.game.handles import actions, conditions
from footfall.game.places import Place, spots_of
from footfall.game.scripting.awaiting import Action, Condition, must_be_awaited, waiting
from footfall.game.scripting.scheduler import Script

if TYPE_CHECKING:
    from footfall.game.handles.agents import Agent


@dataclass(frozen=True)
class Memory:
    """Where and when something was last seen or heard."""

    position: Point
    time: float


class Actor:
    _engine: Engine
    _events: EventBus
    _patrols: dict[Hashable, int]  # the next stop of each route that it has patrolled
    entity: int
    name: str

    def _row_in(self, engine: Engine) -> int:
        raise NotImplementedError

    # Senses

    def can_see(self, other: "Agent") -> bool:
        """As of its last look."""
        sighting = self._sighting(other)
        return sighting is not None and bool(sighting["visible"]) and other._remains is None

    def last_seen(self, other: "Agent") -> Memory | None:
        sighting = self._sighting(other)
        return (
            None
            if sighting is None
            else self._recall("eyes", sighting["at"], sighting["tick"], sighting["visible"])
        )

    @property
    def in_sight(self) -> list["Agent"]:
        """The agents that it is keeping track of and saw at its last look, in spawn order."""
        known = self._engine.perception.known_to(self._row_in(self._engine))
        entities = sorted(known["entity"][known["visible"]].tolist())
        return [
            self._events._directory.agent(entity)
            for entity in entities
            if entity in self._engine.roster.rows
        ]

    @property
    def last_heard(self) -> Memory | None:
        row = self._engine.roster.rows.get(self.entity)
        if row is None or not (ears := self._engine.store.ears[row])["has_heard"]:
            return None
        return self._recall("ears", ears["at"], ears["tick"], False)

    def look_at(self, place: Place | None) -> None:
        """Keep facing a place or an agent, whichever way it walks. None lets it face ahead."""
        body = self._engine.store.bodies[self._row_in(self._engine)]
        if isinstance(place, Actor):
            body["aim_row"], body["aim_entity"] = place._row_in(self._engine), place.entity
        elif place is not None:
            body["aim"], body["aim_row"] = actions.centre_of(self._me, place), NOBODY
        body["aims"] = place is not None

    def on(self, kind: str, callback: Listener) -> Callable[[], None]:
        """Call `callback(event)` for this agent's events of one kind. Returns what stops that."""
        return listen(self._events, kind, self.entity, callback)

    # Conditions

    @must_be_awaited
    def sees(self, other: "Agent") -> Condition:
        self._check_sight(other)
        return conditions.sees(self._me, other)

    @must_be_awaited
    def loses(self, other: "Agent", after: float = 0.0) -> Condition:
        """It has not seen `other` for `after` seconds."""
        self._check_sight(other)
        return conditions.loses(self._me, other, number(after, "after", least=0))

    @must_be_awaited
    def hears(self, within: float = 0.0) -> Condition:
        """It heard a noise in the last tick, or in the last `within` seconds."""
        self._require("ears", "Hearing")
        return conditions.hears(self._me, number(within, "within", least=0))

    @must_be_awaited
    def touches(self, other: "Agent") -> Condition:
        check_agent(self._engine, other)
        return conditions.near(self._me, other, conditions.TOUCH, "touches")

    @must_be_awaited
    def at(self, place: Place, within: float | None = None) -> Condition:
        """Its body covers a point, or its centre is in a shape, or is `within` metres of either."""
        return conditions.at(
            self._me, place, None if within is None else number(within, "within", least=0)
        )

    # Scripts and actions

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> Script:
        """Run `script(self, *arguments)` from the next tick, until it ends or the agent does."""
        self._row_in(self._engine)
        return self._engine.scheduler.start(
            script, (self, *arguments), keywords, self.entity, self.name
        )

    @must_be_awaited
    def wait(self, seconds: float) -> Action:
        return waiting(self._engine.clock, seconds)

    @must_be_awaited
    def next_event(self, kind: str) -> Action:
        """Waits for this agent's next event of one kind, and gives it."""
        return self._action(
            self._events.next_event, read_choice(kind, EventKind, "event"), self.entity
        )

    @must_be_awaited
    def patrol(self, route: Sequence[Place], pause: float = 0.0) -> Action:
        """Go round the places for good. Patrolling the same route again resumes where it was."""
        stops = [] if isinstance(route, str) or not np.iterable(route) else list(route)
        if not stops:
            raise FootfallError(f"a patrol needs a list of places, not {brief(route)}")
        markers = self._engine.space.layout.markers
        key = tuple(
            stop if isinstance(stop, Actor) else tuple(spots_of(stop, markers)) for stop in stops
        )
        return self._action(actions.patrol, self, stops, key, number(pause, "pause", least=0))

    @must_be_awaited
    def chase(self, target: "Agent") -> Action:
        """Go after `target` by sight. Ends on contact, or where the target was last seen."""
        self._check_sight(target)
        return self._action(actions.chase, self, target)

    @must_be_awaited
    def flee(self, threat: Place, distance: float = 10.0) -> Action:
        """Run until `distance` metres from a place, or from where it last saw an agent."""
        actions.centre_of(self._me, threat)
        return self._action(actions.flee, self, threat, positive(distance, "distance"))

    @must_be_awaited
    def follow(self, leader: "Agent", distance: float = 1.0) -> Action:
        """Keep about `distance` metres from `leader`, in view or not, until that is removed."""
        check_agent(self._engine, leader)
        return self._action(actions.follow, self, leader, number(distance, "distance", least=0))

    @must_be_awaited
    def wander(
        self, radius: float = 5.0, *, within: Shape | str | None = None, pause: float = 1.0
    ) -> Action:
        """Stroll for good between random spots within `radius` of here, or `within` a shape."""
        markers = self._engine.space.layout.markers
        area = None if within is None else read_area(spots_of(within, markers)[0], "within")
        return self._action(
            actions.wander, self, area, positive(radius, "radius"), number(pause, "pause", least=0)
        )

    @must_be_awaited
    def search(self, place: Place, radius: float = 3.0) -> Action:
        """Go to a place, then look round at it and at a few spots within `radius`."""
        actions.centre_of(self._me, place)
        return self._action(actions.search, self, place, number(radius, "radius", least=0))

    @property
    def _me(self) -> "Agent":
        return cast("Agent", self)

    def _action(self, steps: Callable[..., Any], *arguments: Any) -> Action:
        return Action(self._engine.clock, lambda: steps(*arguments))

    def _check_sight(self, other: "Agent") -> None:
        check_agent(self._engine, other)
        self._require("eyes", "Vision")

    def _require(self, table: str, component: str) -> None:
        self._engine.refresh()
        row = self._engine.roster.rows.get(self.entity)
        if row is not None and not getattr(self._engine.store, table)["fitted"][row]:
            raise FootfallError(f"{self.name} has no {component}; spawn it with {component}()")

    def _sighting(self, other: "Agent") -> np.void | None:
        check_agent(self._engine, other)
        rows = self._engine.roster.rows
        if self.entity not in rows:
            return None
        return self._engine.perception.sighting(
            rows[self.entity], other.entity, rows.get(other.entity)
        )

    def _recall(self, table: str, at: complex, tick: int, is_fresh: bool) -> Memory | None:
        engine = self._engine
        lasts = getattr(engine.store, table)["memory"][engine.roster.rows[self.entity]]
        if tick < 0 or not (is_fresh or engine.clock.tick - 1 - tick <= lasts * engine.clock.rate):
            return None
        return Memory(as_pair(at), int(tick) / engine.clock.rate)


def check_agent(engine: Engine, agent: object) -> None:
    if not isinstance(agent, Actor):
        raise FootfallError(f"expected an agent, not {brief(agent)}")
    if agent._engine is not engine:
        raise FootfallError(f"{agent.name} belongs to another simulation")


def listen(
    events: EventBus, kind: str, entity: int | None, callback: Listener
) -> Callable[[], None]:
    if not callable(callback):
        raise FootfallError(
            f"a callback must be a function that takes the event, not {brief(callback)}"
        )
    return events.listen(read_choice(kind, EventKind, "event"), entity, callback)
