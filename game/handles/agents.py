"""The handle on one agent, with what its scripts use: conditions, actions and events."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import Any, Self

import numpy as np
import shapely

from footfall.components import Hearing, Vision
from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, brief, number, positive
from footfall.components.records import NOBODY, Array
from footfall.components.senses import EYES
from footfall.components.tables import ENTITIES
from footfall.game.handles import actions
from footfall.game.handles.base_agent import BaseAgent
from footfall.game.handles.entities import HandleCache, check_agent
from footfall.game.handles.events import Event, listen, next_event
from footfall.game.scripts.awaiting import (
    LONGEST_WAIT,
    NEXT_TICK,
    Action,
    Alarm,
    AtTick,
    Condition,
    Crossing,
    Signal,
    alarms_of,
    must_be_awaited,
    waiting,
)
from footfall.game.scripts.scheduler import Scheduler, Script, ScriptCall
from footfall.game.world import World
from footfall.systems.arguments import Shape, show
from footfall.systems.movement.events import TOUCH, have_no_wall_between
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.places import Nearest, Place, area_of, centre_of, spots_of
from footfall.systems.schedule import Phase
from footfall.systems.spatial.cell_grid import circle_round
from footfall.systems.spatial.space import Space

_FOLLOW_SLACK = 0.25  # m that a leader may pull ahead before the follower sets off again


def install(world: World) -> None:
    """The plugin that keeps agents' handles and patrols, and wakes scripts that have news."""
    alarms, agents = world.get(Scheduler).alarms, world.agents
    seen, travelled = world.get(PerceptionSystem).state, world.get(NavigationSystem).state
    world.provide(HandleCache(world, Agent))
    patrols = world.add_resource(actions.Patrols())

    def wake_scripts(dt: float) -> None:
        with_news = seen.looked[agents[EYES]["has_pinned_news"][seen.looked]]
        alarms.ring("move", travelled.ended.entities.tolist())
        alarms.ring("sight", agents[ENTITIES][with_news].tolist())
        alarms.ring("noise", seen.heard[0].tolist())

    def on_move_interrupted(rows: Array) -> None:
        if alarms.sleepers:
            alarms.ring("move", agents[ENTITIES][rows].tolist())

    world.add_system(wake_scripts, Phase.EVENTS, when=alarms.sleepers.__len__, is_first=True)
    world.hooks.on_agent_removed.append(lambda entity, row: patrols.next_stops.pop(entity, None))
    world.get(MoveTable).on_interrupt = on_move_interrupted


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
        test, alarms = partial(self._sees_and_tracks, other), partial(self._sight_alarms, other)
        return self._between("sees", other, test, alarms)

    @must_be_awaited
    def loses(self, other: Self, after: float = 0.0) -> Condition:
        """It has not seen `other` for `after` seconds."""
        self._check_sight(other)
        clock, made = self._world.clock, max(self._world.clock.tick, 1)
        ticks = round(number(after, "after", least=0, most=LONGEST_WAIT) * clock.rate)

        def deadline() -> int:
            seen = self._sighting(other)  # one never seen counts as last seen when this was made
            return ticks + (made if seen is None or seen["tick"] < 0 else int(seen["tick"]) + 1)

        def test() -> bool:
            return not self._sees_and_tracks(other) and clock.tick >= deadline()

        def alarms() -> list[Alarm]:
            is_counting = not self.can_see(other) and clock.tick < deadline()
            return self._sight_alarms(other) + ([AtTick(deadline())] if is_counting else [])

        return self._between("loses", other, test, alarms)

    @must_be_awaited
    def hears(self, within: float = 0.0) -> Condition:
        """It heard a noise in the last tick, or in the last `within` seconds."""
        self._require(Hearing)
        clock, entity = self._world.clock, self.entity
        ticks = 1 + clock.ticks_in(number(within, "within", least=0))

        def expiry() -> int:
            """The first tick at which the last noise is old news."""
            noise = self.last_heard
            return 0 if noise is None else round(noise.time * clock.rate) + ticks

        def alarms() -> list[Alarm]:
            return [Signal("noise", entity), *([AtTick(expiry())] if clock.tick < expiry() else [])]

        text = f"{self.name} hears a noise"
        return Condition(lambda: clock.tick < expiry(), text, alarms, (entity,))

    @must_be_awaited
    def touches(self, other: Self) -> Condition:
        """Its rim is within 3 cm of that of `other`, on its layer, with no wall between them."""
        check_agent(self._world, other)
        return self._touches(other, "touches", on_any_layer=False)

    @must_be_awaited
    def at(self, place: Place, within: float | None = None) -> Condition:
        """Its body covers a point, or its centre is in a shape, or is `within` metres of either."""
        within = None if within is None else number(within, "within", least=0)
        if isinstance(place, Nearest):
            return reduce(or_, [self.at(option, within) for option in place.places])
        if not isinstance(place, type(self)):
            return self._at_spot(place, within)
        check_agent(self._world, place)
        if within:
            return self._near(place, TOUCH + within, "is at")
        return self._touches(place, "is at", on_any_layer=True)

    # Scripts and actions

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> Script:
        """Run `script(self, *arguments)` from the next tick, until it ends or the agent does."""
        self._command()
        call = ScriptCall(script, (self, *arguments), keywords, self.entity, self.name)
        return self._world.get(Scheduler).start(call)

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
        return self._action(actions.patrol, stops, key, number(pause, "pause", least=0))

    @must_be_awaited
    def chase(self, target: Self) -> Action:
        """Go after `target` by sight. Ends on contact, or where the target was last seen."""
        self._check_sight(target)
        return self._action(actions.chase, target, self.sees(target))

    @must_be_awaited
    def flee(self, threat: Place, distance: float = 10.0) -> Action:
        """Run until `distance` metres from a place, or from where it last saw an agent."""
        centre_of(threat, self._world.space)
        return self._action(actions.flee, threat, positive(distance, "distance"))

    @must_be_awaited
    def follow(self, leader: Self, distance: float = 1.0) -> Action:
        """Keep about `distance` metres from `leader`, in view or not, until that is removed."""
        check_agent(self._world, leader)
        distance = number(distance, "distance", least=0)
        is_close = self._near(leader, distance + _FOLLOW_SLACK, "is near")
        return self._action(actions.follow, leader, distance, is_close)

    @must_be_awaited
    def wander(
        self, radius: float = 5.0, *, within: Shape | str | None = None, pause: float = 1.0
    ) -> Action:
        """Stroll for good between random spots within `radius` of here, or `within` a shape."""
        area = None if within is None else area_of(within, self._world.space, "within")
        radius, pause = positive(radius, "radius"), number(pause, "pause", least=0)
        return self._action(actions.wander, area, radius, pause)

    @must_be_awaited
    def search(self, place: Place, radius: float = 3.0) -> Action:
        """Go to a place, then look round at it and at a few spots within `radius`."""
        centre_of(place, self._world.space)
        return self._action(actions.search, place, number(radius, "radius", least=0))

    def _action(self, steps: Callable[..., Any], *arguments: Any) -> Action:
        return Action(self._world.clock, steps, self, *arguments)

    def _check_sight(self, other: Self) -> None:
        check_agent(self._world, other)
        self._require(Vision)

    def _require(self, sense: type) -> None:
        if self.alive and not self._world.agents.has(sense)[self._row]:
            name = sense.__name__
            raise FootfallError(f"{self.name} has no {name}; spawn it with {name}()")

    def _between(self, verb: str, other: Self, test: Any, alarms: Any) -> Condition:
        """A condition that speaks of it and another."""
        text = f"{self.name} {verb} {other.name}"
        return Condition(test, text, alarms, (self.entity, other.entity))

    def _sees_and_tracks(self, other: Self) -> bool:
        """`can_see`, but one that is seen will not be crowded out, so `last_seen` knows of it."""
        is_seen = self.can_see(other)
        if is_seen and self._world.get(PerceptionSystem).may_fill_up(self._row):
            self._keep_track(other)
        return is_seen

    def _sight_alarms(self, other: Self) -> list[Alarm]:
        """The alarms for a change in whether it sees `other`, which it now keeps track of."""
        self._keep_track(other)
        return [Signal("sight", self.entity), *(Signal("gone", it.entity) for it in (self, other))]

    def _touches(self, other: Self, verb: str, on_any_layer: bool) -> Condition:
        close = self._near(other, TOUCH, verb)

        def test() -> bool:
            if not close or (self.layer != other.layer and not on_any_layer):
                return False
            here, there = np.array([self._row]), np.array([other._row])
            return bool(have_no_wall_between(self._world.space, here, there)[0])

        # Within reach, any step or any change of walls may settle it.
        return self._between(verb, other, test, lambda: [NEXT_TICK] if close else alarms_of(close))

    def _near(self, other: Self, gap: float, verb: str) -> Condition:
        """The condition that their rims are within `gap` of each other."""

        def test() -> bool:
            apart = abs(complex(*self.position) - complex(*other.position))
            return self.alive and other.alive and apart <= self.radius + other.radius + gap

        def alarms() -> list[Alarm]:
            if not (self.alive and other.alive):
                return []
            crossing = Crossing(self._row, 0j, other._row, self.radius + other.radius + gap, test())
            return [crossing, Signal("gone", self.entity), Signal("gone", other.entity)]

        return self._between(verb, other, test, alarms)

    def _at_spot(self, place: Place, within: float | None) -> Condition:
        """The condition that it is at a point or in a shape, which a circle round that guards."""
        (spot,) = spots_of(place, self._world.space)
        if isinstance(spot, complex):
            centre, margin = spot, 0.0
            text = f"at {place if isinstance(place, str) else show(spot)}"
            reach = max(self.radius, TOUCH) + 1e-3 if within is None else within + 1e-9
        else:
            margin = (0.0 if spot.area else self.radius) if within is None else within
            centre, radius = circle_round(spot.bounds)
            reach, text = radius + margin, f"in {place if isinstance(place, str) else brief(spot)}"

        def in_circle() -> bool:
            return abs(complex(*self.position) - centre) <= reach

        def test() -> bool:
            if isinstance(spot, complex):
                return in_circle()
            return in_circle() and spot.dwithin(shapely.Point(self.position), margin)

        def alarms() -> list[Alarm]:
            if not self.alive:
                return []
            if (is_in := in_circle()) and not isinstance(spot, complex):
                return [NEXT_TICK]
            return [Crossing(self._row, centre, NOBODY, reach, is_in), Signal("gone", self.entity)]

        return Condition(test, f"{self.name} is {text}", alarms, (self.entity,))


def _name_of_route(stops: list[Any], space: Space) -> str:
    """A short hash of a patrol's stops."""
    spots = [[stop.entity] if isinstance(stop, Agent) else spots_of(stop, space) for stop in stops]
    text = repr([[getattr(spot, "wkb", spot) for spot in each] for each in spots])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
