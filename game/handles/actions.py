"""The built-in actions as scripts await them. Each fills in a row of the action table."""

import hashlib
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.actions import ActionKind, Route, Stop, StoredPlace
from footfall.components.travel import Reason, Status
from footfall.game.handles.base_agent import BaseAgent
from footfall.game.handles.conditions import row_for
from footfall.game.handles.flows import read_goals
from footfall.game.handles.moves import Move, start_moves
from footfall.game.handles.targets import is_target
from footfall.game.handles.things import Thing
from footfall.game.pathfinder import Pathfinder, new_searcher, pathfinder_for, planner_of
from footfall.game.scripts.awaiting import PENDING, Action, Progress, description
from footfall.game.world import World
from footfall.systems.actions.system import ActionSystem
from footfall.systems.actions.table import ActionRow, Navigator
from footfall.systems.navigation.following.passing import onward_rooms
from footfall.systems.places import centre_of, options_of, spot_as_text, spots_of
from footfall.systems.spatial.vectors import square


def install(world: World) -> None:
    """The plugin that lets actions find paths, and go to any kind of place."""
    send = partial(start_moves, world, within=None, partial=False)
    searcher = cache(partial(new_searcher, world))

    def pathfinder(row: int) -> Pathfinder:
        return pathfinder_for(world, row, searcher())

    world.provide(Navigator(send, pathfinder, lambda row: planner_of(pathfinder(row))))


@description
class AgentAction(Action):
    me: BaseAgent

    def _poll(self, progress: Progress) -> Any:
        action, is_new = row_for(progress, self.me, getattr(self, "other", None))
        system = action.world.get(ActionSystem)
        if is_new and action.row is not None:
            self._fill_in(action)
            system.begin(action)
        return self._result(action) if system.step(action) else PENDING

    def _fill_in(self, action: ActionRow) -> None:
        """Write what it is asked to do into its new row."""
        raise NotImplementedError

    def _result(self, action: ActionRow) -> Any:
        self.me._check_exists()


@description
class Patrol(AgentAction):
    route: Route
    pause: float

    def _fill_in(self, action: ActionRow) -> None:
        record, table = action.record, action.table
        record["kind"], record["seconds"] = ActionKind.PATROL, self.pause
        record["count"] = table.patrols.next_stops.get(action.entity, {}).get(self.route.name, 0)
        table.state.routes[action.index] = self.route


@description
class Wander(AgentAction):
    area: BaseGeometry | None
    radius: float
    pause: float

    def _fill_in(self, action: ActionRow) -> None:
        record = action.record
        record["kind"], record["anchor"] = ActionKind.WANDER, action.position
        record["distance"], record["seconds"] = self.radius, self.pause
        if self.area is not None:
            action.table.state.areas[action.index] = spot_as_text(self.area)


@description
class Chase(AgentAction):
    other: BaseAgent

    def _fill_in(self, action: ActionRow) -> None:
        action.record["kind"] = ActionKind.CHASE

    def _result(self, action: ActionRow) -> Move | None:
        return _last_move(self.me, action)


@description
class Follow(AgentAction):
    other: BaseAgent
    distance: float

    def _fill_in(self, action: ActionRow) -> None:
        action.record["kind"], action.record["distance"] = ActionKind.FOLLOW, self.distance


@description
class Flee(AgentAction):
    other: Any  # an agent, or any other place
    distance: float

    def _fill_in(self, action: ActionRow) -> None:
        record, anchor = action.record, centre_of(self.other, action.world.space)
        record["kind"], record["anchor"], record["distance"] = (
            ActionKind.FLEE,
            anchor,
            self.distance,
        )
        _track_thing(action, self.other)


@description
class Hide(AgentAction):
    other: Any  # an agent, or any other place
    within: float

    def _fill_in(self, action: ActionRow) -> None:
        record, here, space = action.record, action.position, action.world.space
        threats = [centre_of(each, space) for each in options_of(self.other)]
        record["kind"], record["anchor"], record["distance"] = ActionKind.HIDE, here, self.within
        record["last_threat"] = min(threats, key=lambda threat: square(threat - here))
        _track_thing(action, self.other)

    def _result(self, action: ActionRow) -> Move | None:
        return _last_move(self.me, action)


@description
class SearchAround(AgentAction):
    place: Any
    radius: float

    def _fill_in(self, action: ActionRow) -> None:
        action.record["kind"], action.record["distance"] = ActionKind.SEARCH, self.radius
        self.me.go_to(self.place, partial=True)
        action.wait_for_move()


def _track_thing(action: ActionRow, place: Any) -> None:
    """Make a place the row's `other`, if it is a thing."""
    if isinstance(place, Thing) and place._world is action.world and place.alive:
        action.record["other"] = place.entity


def _last_move(me: BaseAgent, action: ActionRow) -> Move | None:
    """The last move that an action gave, if it gave any."""
    if not action.record["has_move"]:
        return None
    if action.row is None or action.has_latest_move:
        return me.move
    replaced = action.table.moves.past_move(Status.CANCELLED, Reason.REPLACED)
    return Move(me._world, me.entity, replaced.first, replaced)


def read_route(world: World, places: Sequence[Any], *, walks_through: bool) -> Route:
    """A patrol's stops as the store holds them, named by a short hash."""
    space, stored = world.space, list[StoredPlace]()
    spots = [[it.entity] if is_target(it) else spots_of(it, space) for it in places]
    for place, own in zip(places, spots, strict=True):
        stored.append(
            own[0] if len(own) == 1 and isinstance(own[0], complex) else read_goals(world, place)
        )
    stops = map(Stop, stored)
    if walks_through and len(places) > 1:
        centres = [
            it if isinstance(it, complex) else centre_of(place, space)
            for it, place in zip(stored, places, strict=True)
        ]
        stops = map(
            Stop, stored, [*centres[1:], centres[0]], onward_rooms(np.array(centres)).tolist()
        )
    text = repr([[getattr(spot, "wkb", spot) for spot in each] for each in spots])
    return Route(hashlib.sha256(text.encode()).hexdigest()[:16], tuple(stops))
