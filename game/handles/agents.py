"""The handle on one agent, with what its scripts use: conditions, actions and events."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import Any, Self

import numpy as np

from footfall.components import Hearing, Vision
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, amount, brief, number, positive
from footfall.components.things import SHOTS
from footfall.game.handles import actions, conditions
from footfall.game.handles.base_agent import BaseAgent
from footfall.game.handles.entities import HandleCache, belongs_to, check_agent
from footfall.game.handles.events import Event, listen, next_event
from footfall.game.handles.nearest import NearestFinder
from footfall.game.handles.services import Service, Use
from footfall.game.handles.targets import Several, check_world, handle_on
from footfall.game.handles.things import Thing, thing_of, thing_row_in
from footfall.game.scripts.awaiting import LONGEST_WAIT, Action, Condition, must_be_awaited, waiting
from footfall.game.scripts.racing import first_of
from footfall.game.scripts.scheduler import Scheduler, Script, ScriptCall, unpacked
from footfall.game.world import World
from footfall.systems.arguments import Shape, show
from footfall.systems.movement.events import TOUCH
from footfall.systems.places import Nearest, Place, area_of, centre_of, spots_of
from footfall.systems.things.carrying import Carrying


def install(world: World) -> None:
    """The plugin that keeps agents' handles."""
    world.provide(HandleCache(world, Agent))


@atomic_members
class Agent(BaseAgent):
    """An entity with a body. `entity` is its number in esper."""

    def __repr__(self) -> str:
        where = "at ({:.2f}, {:.2f})".format(*self.position) if self.alive else "removed"
        return f"<Agent {self.name!r} {where}>"

    def on(self, kind: str, callback: Callable[[Event], object]) -> Callable[[], None]:
        """Call `callback(event)` for this agent's events of one kind. Returns what stops that."""
        return listen(self._world, kind, self, callback)

    def nearest(
        self,
        candidates: Several,
        by: str = "line",
        *,
        within: float | None = None,
        visible: bool = False,
    ) -> Any:
        """The nearest other of some `Things`, a `Group`, or a list of things and agents; or None.

        It goes from centre to centre, by "line" or by the cost of the "walk" for its own size and
        `Access`, up to `within`. With `visible`, only those in a clear line of sight count.
        """
        rows, finder = np.array([self._row]), self._world.get(NearestFinder)
        found = finder.find(rows, candidates, by, within, visible)
        return handle_on(self._world, found.entities.item())

    # Things

    @property
    def carrying(self) -> Thing | None:
        """The thing that it carries."""
        entity = self._world.get(Carrying).cargo_of(self._row) if self.alive else 0
        return thing_of(self._world, entity) if entity else None

    def carry(self, thing: Thing) -> None:
        """Pick up a thing, wherever it is and whoever has it, and drop any other.

        It goes where the agent does, and is dropped if the agent is removed.
        """
        self._command()
        world, row = self._world, thing_row_in(self._world, thing)
        if world.store.others[SHOTS]["is_shot"][row]:
            raise FootfallError("a shot cannot be carried; remove it, and place a thing instead")
        world.get(Carrying).carry(self._row, row)

    def drop(self) -> Thing | None:
        """Leave what it carries where it stands, and give that, or None."""
        self._world.command()
        if (thing := self.carrying) is not None:
            self._world.get(Carrying).drop(self._row)
        return thing

    # Conditions

    @must_be_awaited
    def sees(self, other: Self | Thing) -> Condition:
        """It can see `other`, which is an agent or a thing."""
        if isinstance(other, Thing):
            check_world(self._world, other)
            self._require(Vision)
            return conditions.SeesThing(self, other)
        self._check_sight(other)
        return conditions.Sees(self, other)

    @must_be_awaited
    def loses(self, other: Self, after: float = 0.0) -> Condition:
        """It has not seen `other` for `after` seconds."""
        self._check_sight(other)
        clock, seconds = self._world.clock, number(after, "after", least=0, most=LONGEST_WAIT)
        return conditions.Loses(self, other, round(seconds * clock.rate), max(clock.tick, 1))

    @must_be_awaited
    def hears(self, within: float = 0.0) -> Condition:
        """It heard a noise in the last tick, or in the last `within` seconds."""
        self._require(Hearing)
        ticks = self._world.clock.ticks_in(number(within, "within", least=0))
        return conditions.Hears(self, 1 + ticks)

    @must_be_awaited
    def touches(self, other: Self | Thing) -> Condition:
        """Its rim is within 3 cm of that of `other`, on its layer, with no wall between them.

        For a thing, it is the same as `at`.
        """
        if isinstance(other, Thing):
            return self.at(other)
        check_agent(self._world, other)
        return conditions.Near(self, other, TOUCH, "touches", is_contact=True)

    @must_be_awaited
    def at(self, place: Place, within: float | None = None) -> Condition:
        """Its body covers a point, or its centre is in a shape, or is `within` metres of either."""
        within = None if within is None else number(within, "within", least=0)
        if isinstance(place, Nearest):
            return reduce(or_, [self.at(option, within) for option in place.places])
        if isinstance(place, Thing):
            check_world(self._world, place)
            return conditions.AtThing(self, place, within)
        if not isinstance(place, type(self)):
            return self._at_spot(place, within)
        check_agent(self._world, place)
        return conditions.Near(self, place, TOUCH + (within or 0), "is at", is_contact=not within)

    # Scripts and actions

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> Script:
        """Run `script(self, *arguments)` from the next tick, until it ends or the agent does."""
        self._command()
        call = ScriptCall(script, (self, *arguments), keywords, self.entity, self.name)
        return self._world.get(Scheduler).start(unpacked(call))

    @must_be_awaited
    def wait(self, seconds: float) -> Action:
        """Waits for so many simulated seconds."""
        return waiting(seconds)

    @must_be_awaited
    def first(self, *options: Any) -> Action:
        """Waits for whichever ends first, gives its index, and cancels the others.

        It takes moves, actions, conditions, scripts, and calls of `async def` functions.
        """
        return first_of(options, self.entity, self.name)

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
        pause = number(pause, "pause", least=0)
        return actions.Patrol(
            self, actions.read_route(self._world, stops, walks_through=not pause), pause
        )

    @must_be_awaited
    def chase(self, target: Self) -> Action:
        """Go after `target` by sight. Ends on contact, or where the target was last seen."""
        self._check_sight(target)
        return actions.Chase(self, target)

    @must_be_awaited
    def flee(self, threat: Place, distance: float = 10.0) -> Action:
        """Run until `distance` metres from a place, or from where it last saw an agent."""
        centre_of(threat, self._world.space)
        return actions.Flee(self, threat, positive(distance, "distance"))

    @must_be_awaited
    def hide(self, threat: Place, within: float = 10.0) -> Action:
        """Go to the cheapest spot, up to `within` metres away, that is all out of sight of a place.

        It gives the `Move`, or None if there is no such spot. One that is hidden already stays.
        """
        centre_of(threat, self._world.space)
        if isinstance(threat, BaseAgent | Thing):
            check_world(self._world, threat)
        if threat is self:
            raise FootfallError(f"{self.name} cannot hide from itself")
        return actions.Hide(self, threat, amount(within, "within"))

    @must_be_awaited
    def follow(self, leader: Self, distance: float = 1.0) -> Action:
        """Keep about `distance` metres from `leader`, in view or not, until that is removed."""
        check_agent(self._world, leader)
        return actions.Follow(self, leader, number(distance, "distance", least=0))

    @must_be_awaited
    def wander(
        self, radius: float = 5.0, *, within: Shape | str | None = None, pause: float = 1.0
    ) -> Action:
        """Stroll for good between random spots within `radius` of here, or `within` a shape."""
        area = None if within is None else area_of(within, self._world.space, "within")
        radius, pause = positive(radius, "radius"), number(pause, "pause", least=0)
        return actions.Wander(self, area, radius, pause)

    @must_be_awaited
    def search(self, place: Place, radius: float = 3.0) -> Action:
        """Go to a place, then look round at it and at a few spots within `radius`."""
        centre_of(place, self._world.space)
        return actions.SearchAround(self, place, number(radius, "radius", least=0))

    @must_be_awaited
    def use(self, service: Service, seconds: float | None = None) -> Action:
        """Queue, take the first free place, stay for `seconds` or until cancelled, and free it.

        It gives True if it had its time, and False if it can reach no place, the service is
        removed, or the agent is given another order.
        """
        if not (isinstance(service, Service) and belongs_to(self._world, service)):
            raise FootfallError(f"use takes a service of this simulation, not {brief(service)}")
        if seconds is None:
            return Use(self, service, math.inf)
        return Use(self, service, number(seconds, "seconds", least=0, most=LONGEST_WAIT))

    def _check_sight(self, other: Self) -> None:
        check_agent(self._world, other)
        self._require(Vision)

    def _require(self, sense: type) -> None:
        if self.alive and not self._world.agents.has(sense)[self._row]:
            name = sense.__name__
            raise FootfallError(f"{self.name} has no {name}; spawn it with {name}()")

    def _at_spot(self, place: Place, within: float | None) -> Condition:
        (spot,) = spots_of(place, self._world.space)
        if isinstance(spot, complex):
            reach = conditions.reach_to_point(self, within)
            text = f"at {place if isinstance(place, str) else show(spot)}"
        else:
            reach = (0.0 if spot.area else self.radius) if within is None else within
            text = f"in {place if isinstance(place, str) else brief(spot)}"
        return conditions.At(self, spot, reach, text)
