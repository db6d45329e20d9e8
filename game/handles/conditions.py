"""The conditions on an agent. Each is tested here, and has a kernel watch for its next change."""

import math
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.actions import NEVER, Trigger
from footfall.components.body import bodies_of
from footfall.components.level_parts import Area
from footfall.components.records import NOBODY
from footfall.components.things import CARRIERS
from footfall.game.handles.base_agent import BaseAgent
from footfall.game.handles.entities import HandleCache
from footfall.game.handles.things import Thing
from footfall.game.scripts.awaiting import Condition, Progress, description
from footfall.systems.actions.alarms import is_within_gap
from footfall.systems.actions.table import ActionRow
from footfall.systems.movement.events import TOUCH, have_no_wall_between
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.spatial.space import Collider
from footfall.systems.spatial.vectors import length
from footfall.systems.spatial.walls import STEP_OUT_REACH

_SHORT_OF_THE_EDGE = 1e-6  # m, for rounding
_AT_THE_SPOT = 0.1  # m


def row_for(progress: Progress, me: BaseAgent, other: Any = None) -> tuple[ActionRow, bool]:
    """`Progress.next_row`, for one that is about an agent, and perhaps another."""
    action, is_new = progress.next_row(me._world)
    if is_new:
        action.record["agent"] = me._own_entity
        action.record["other"] = other._own_entity if isinstance(other, BaseAgent) else 0
    return action, is_new


@description
class Sees(Condition):
    me: BaseAgent
    other: BaseAgent

    def __repr__(self) -> str:
        return f"{self.me.name} sees {self.other.name}"

    @property
    def _about(self) -> tuple[int, ...]:
        return self.me.entity, self.other.entity

    def _test(self) -> bool:
        me, other = self.me, self.other
        perception = me._world.get(PerceptionSystem)
        return me.alive and other.alive and perception.sees_and_tracks(me._row, other.entity)

    def _set_alarms(self, progress: Progress) -> None:
        action, _ = row_for(progress, self.me, self.other)
        action.table.perception.pin(action.entity, self.other._own_entity)
        action.set_alarm(Trigger.SIGHT, self._next_tick())

    def _next_tick(self) -> int:
        """When it will change if nothing is spotted or lost."""
        return NEVER


@description
class Loses(Sees):
    ticks: int
    made: int  # tick; one that it has never seen counts as last seen then

    def __repr__(self) -> str:
        return f"{self.me.name} loses {self.other.name}"

    def _test(self) -> bool:
        return not super()._test() and self.me._world.clock.tick >= self._deadline()

    def _next_tick(self) -> int:
        is_counting = (
            not self.me.can_see(self.other) and self.me._world.clock.tick < self._deadline()
        )
        return self._deadline() if is_counting else NEVER

    def _deadline(self) -> int:
        me, perception = self.me, self.me._world.get(PerceptionSystem)
        seen = perception.sighting(me._row, self.other._own_entity) if me.alive else None
        return self.ticks + (
            self.made if seen is None or seen["tick"] < 0 else int(seen["tick"]) + 1
        )


@description
class SeesThing(Condition):
    me: BaseAgent
    thing: Thing

    def __repr__(self) -> str:
        return f"{self.me.name} sees thing {self.thing.entity}"

    @property
    def _about(self) -> tuple[int, ...]:
        return (self.me.entity,)

    def _test(self) -> bool:
        return self.me.can_see(self.thing)

    def _set_alarms(self, progress: Progress) -> None:
        row_for(progress, self.me)[0].set_alarm(tick=0)  # no look keeps track of a thing


@description
class Hears(Condition):
    me: BaseAgent
    ticks: int  # for which a noise is news

    def __repr__(self) -> str:
        return f"{self.me.name} hears a noise"

    @property
    def _about(self) -> tuple[int, ...]:
        return (self.me.entity,)

    def _test(self) -> bool:
        return self.me._world.clock.tick < self._expiry()

    def _set_alarms(self, progress: Progress) -> None:
        row_for(progress, self.me)[0].set_alarm(
            Trigger.NOISE, self._expiry() if self._test() else NEVER
        )

    def _expiry(self) -> int:
        """The first tick at which the last noise is old news."""
        noise = self.me.last_heard
        return 0 if noise is None else round(noise.time * self.me._world.clock.rate) + self.ticks


@description
class Near(Condition):
    """Their rims are within `gap` of each other."""

    me: BaseAgent
    other: BaseAgent
    gap: float
    verb: str  # "touches" needs them to be on one layer
    is_contact: bool  # no wall may be between them

    def __repr__(self) -> str:
        return f"{self.me.name} {self.verb} {self.other.name}"

    @property
    def _about(self) -> tuple[int, ...]:
        return self.me.entity, self.other.entity

    def _test(self) -> bool:
        me, other = self.me, self.other
        if not (me.alive and other.alive):
            return False
        here, there, world = me._row, other._row, me._world
        if not is_within_gap(bodies_of(world.agents), here, there, self.gap):
            return False
        if not self.is_contact or (self.verb == "touches" and me.layer != other.layer):
            return not self.is_contact
        return bool(have_no_wall_between(world.space, np.array([here]), np.array([there]))[0])

    def _set_alarms(self, progress: Progress) -> None:
        action, _ = row_for(progress, self.me, self.other)
        if action.set_gap_alarm(self.gap) and self.is_contact:
            action.set_alarm(tick=0)  # any step or any change of walls may settle it


@description
class At(Condition):
    """Its centre is within `reach` of a point or a shape."""

    me: BaseAgent
    spot: complex | BaseGeometry
    reach: float
    text: str

    def __repr__(self) -> str:
        return f"{self.me.name} is {self.text}"

    @property
    def _about(self) -> tuple[int, ...]:
        return (self.me.entity,)

    def _test(self) -> bool:
        x, y = self.me.position
        if isinstance(self.spot, complex):
            return length(complex(x, y) - self.spot) <= self.reach
        return bool(self.spot.dwithin(shapely.Point(x, y), self.reach))

    def _set_alarms(self, progress: Progress) -> None:
        """A circle round the point; or for a shape, one round the agent that holds no change."""
        record, spot = (action := row_for(progress, self.me)[0]).record, self.spot
        if isinstance(spot, complex):
            record["centre"], record["reach"], record["is_inside"] = spot, self.reach, self._test()
        else:
            room = _distance_to_change(spot, shapely.Point(here := self.me.position), self.reach)
            record["centre"], record["is_inside"] = complex(*here), True
            record["reach"] = max(room - _SHORT_OF_THE_EDGE, 0.0)
        action.set_alarm(Trigger.CIRCLE)


@description
class AtThing(Condition):
    """It is at a thing as it would be at a point there, or at the agent who carries it."""

    me: BaseAgent
    thing: Thing
    within: float | None

    def __repr__(self) -> str:
        return f"{self.me.name} is at thing {self.thing.entity}"

    @property
    def _about(self) -> tuple[int, ...]:
        return (self.me.entity,)

    def _test(self) -> bool:
        me, thing, world = self.me, self.thing, self.me._world
        if not (me.alive and thing.alive):
            return False
        if (row := world.store.others[CARRIERS]["row"].item(thing._row)) not in (NOBODY, me._row):
            (carrier,) = world.get(HandleCache).in_rows(np.array([row]))
            return bool(Near(me, carrier, TOUCH + (self.within or 0), "is at", not self.within))
        here, there = complex(*me.position), complex(*thing.position)
        if length(here - there) <= reach_to_point(me, self.within):
            return True
        if length(here - there) > (STEP_OUT_REACH + 1) * me.radius:
            return False
        body = Collider(world.space, me.radius, world.space.rule_at(me._row))
        spot = body.nearest_fits(np.array([there])).item()  # as near as a corner lets it get
        return length(here - spot) <= min(_AT_THE_SPOT, me.radius)

    def _set_alarms(self, progress: Progress) -> None:
        row_for(progress, self.me)[0].set_alarm(tick=0)  # a thing may be moved at any time


def reach_to_point(me: BaseAgent, within: float | None) -> float:
    """How far its centre may be from a point that it is at."""
    return max(me.radius, TOUCH) + 1e-3 if within is None else within + 1e-9


def _distance_to_change(shape: BaseGeometry, point: shapely.Point, reach: float) -> float:
    """The least that a point has to move to come within `reach` of a shape, or to leave that."""
    if (distance := shape.distance(point)) or not isinstance(shape, Area):
        return abs(distance - reach) if math.isfinite(distance) else math.inf
    return float(shape.boundary.distance(point)) + reach
