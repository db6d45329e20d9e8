"""Everyone's moves and routes."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from footfall.components import travel
from footfall.components.body import MAX_SPEED, Body, bodies_of
from footfall.components.records import NOBODY, Array, grown
from footfall.components.store import Resource, Store
from footfall.components.tables import ENTITIES, Rows
from footfall.components.travel import (
    ORDERS,
    PATH_REQUESTS,
    ROUTES,
    SERIALS,
    Reason,
    Status,
    travel_of,
)
from footfall.systems.agents import is_under_way
from footfall.systems.navigation import orders
from footfall.systems.navigation.orders import Claim, Ending, cancel_moves, give_orders
from footfall.systems.navigation.regions import (
    Region,
    RegionIndex,
    Regions,
    nearest_in_place,
    only,
    pack,
)
from footfall.systems.schedule import Clock

_BLANK_COMMAND = np.zeros(1, orders.COMMAND)
_BLANK_COMMAND["target"] = _BLANK_COMMAND["thing"] = _BLANK_COMMAND["place"] = NOBODY
_LEAST_ROOM = 1024  # waypoints
_SPARE_REGIONS = 16
_SPEED, _SENT = Body.speed.column, ("row", "goal", "within", "partial", "waits", "is_immovable")
_UNDER_WAY = {status.value for status in Status if is_under_way(status)}
_STATUS, _REASON, _WAITS = (ORDERS, "status"), (ORDERS, "reason"), (ORDERS, "waits")
_SHUT_DOORS = PATH_REQUESTS, "shut_doors"
_CUT_SHORT = Status.CANCELLED.value, Reason.REMOVED.value, 0


class Target(NamedTuple):
    """Another agent as a goal. One that is trailed is followed at its own speed."""

    entity: int
    is_trailed: bool = False


class MovingGoals(NamedTuple):
    """Agents or things as goals: one for all, or one each. Of its two rows, one is NOBODY."""

    entities: Array
    agent_rows: Array
    thing_rows: Array
    at: Array


# Where a move goes: one point, a point for each agent, a region, or agents or things.
Goal: TypeAlias = complex | Array | Region | Target | MovingGoals


@dataclass
class RouteBuffer(Resource, key="routes"):
    """What the agents' orders and routes point into."""

    waypoints: travel.Waypoints = field(
        default_factory=lambda: np.zeros(_LEAST_ROOM, travel.WAYPOINT)
    )
    written: int = 0
    room: int = _LEAST_ROOM  # the array's length, which decides when it is next tidied
    regions: Regions = field(default_factory=lambda: pack([]))
    most_regions: int = _SPARE_REGIONS  # before the unused ones are dropped

    def in_use(self, agents: Rows) -> object:
        return self.waypoints[: self.written], self.regions

    def image(self) -> dict[str, Any]:
        return Resource.image(replace(self, waypoints=self.waypoints[: self.written]))

    def reinstate(self, image: dict[str, Any]) -> None:
        self.written, self.room, self.regions = image["written"], image["room"], image["regions"]
        self.most_regions = image["most_regions"]
        if len(self.waypoints) != self.room:
            self.waypoints = np.zeros(self.room, travel.WAYPOINT)
        if self.written:
            self.waypoints[: self.written].view(np.uint8)[:] = image["waypoints"].view(np.uint8)


@dataclass
class WaitingMoves(Resource, key="waiting_moves"):
    may_be_any: bool = False  # some move has been told to wait, and may not have ended


@dataclass
class TrackedThings(Resource, key="tracked_things"):
    may_be_any: bool = False  # some agent has been told to go to a thing, or to look at one


@dataclass
class ShutDoors(Resource, key="shut_doors", is_hashed=False):
    """The lists of doors that moves have been stopped by. Each has a key made from its names.

    A restore forgets none, since a `Move` keeps its reason through one.
    """

    names: dict[int, tuple[str, ...]] = field(default_factory=dict)

    def key_for(self, names: tuple[str, ...]) -> int:
        key = int.from_bytes(hashlib.sha256(ascii(names).encode()).digest()[:6])
        self.names[key] = names
        return key

    def reinstate(self, image: dict[str, Any]) -> None:
        self.names |= image["names"]


class MoveTable:
    """Starts, cancels and reports on everyone's moves. A move is known by its serial number."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._agents, self._clock = store.agents, clock
        self.buffer = store.add_resource(RouteBuffer())
        self.waiting = store.add_resource(WaitingMoves())
        self.tracked_things = store.add_resource(TrackedThings())
        self.shut_doors = store.add_resource(ShutDoors())
        self.outcomes, self._region_index = orders.MoveOutcomes(), RegionIndex(self.buffer.regions)
        self._one_row, self._one_command = np.zeros(1, np.int64), _BLANK_COMMAND.copy()
        self._one_commands_fields = [self._one_command[name] for name in _SENT]

    def give(
        self,
        rows: Array,
        goal: Goal,
        within: Array | float,
        partial: bool,
        onward: Array | complex | None = None,
        onward_room: Array | float = 0.0,
        *,
        waits: bool = False,
    ) -> Claim:
        """Start moves, replacing any in progress. One that `waits` outlasts finding no way.

        With `onward`, the point that each will be sent to next, they walk through a goal that is
        no agent or thing. They are ready to stop at that point, or `onward_room` metres past it:
        see `passing.onward_rooms`. One whose `onward` is its goal stops there.
        """
        commands, bodies = _BLANK_COMMAND.repeat(len(rows)), bodies_of(self._agents)
        commands["row"], commands["within"], commands["partial"] = rows, within, partial
        commands["waits"] = waits
        self.waiting.may_be_any |= waits
        commands["is_immovable"] = bodies.body["speed"][rows] == 0
        if onward is not None and not isinstance(goal, Target | MovingGoals):
            commands["has_onward"], commands["onward"] = True, onward
            commands["onward_room"] = onward_room
        if isinstance(goal, Target):
            row = commands["target"] = self._agents.row_of[goal.entity]
            commands["target_entity"], commands["keeps_pace"] = goal
            goal = bodies.at[row]
        elif isinstance(goal, MovingGoals):
            is_thing = goal.thing_rows != NOBODY
            commands["target"], commands["thing"] = goal.agent_rows, goal.thing_rows
            commands["target_entity"] = goal.entities * ~is_thing
            commands["thing_entity"], goal = goal.entities * is_thing, goal.at
            if is_thing.any():
                self.track_things()
        elif isinstance(goal, Region):
            place = commands["place"] = self._place_for(goal)
            nearest_in_place(self.buffer.regions, place, goal := bodies.at[rows])
        commands["goal"] = goal
        return self._issue(rows, commands)

    def send(self, row: int, goal: complex, within: float, partial: bool, waits: bool) -> Claim:
        """As `give`, for one agent and a point, without the cost of making arrays."""
        rows, goals, distances, partials, do_wait, are_immovable = self._one_commands_fields
        rows[0] = self._one_row[0] = row
        goals[0], distances[0], partials[0], do_wait[0] = goal, within, partial, waits
        self.waiting.may_be_any |= waits
        are_immovable[0] = self._agents.column(_SPEED).item(row) == 0
        return self._issue(self._one_row, self._one_command)

    def track_things(self) -> None:
        """Have the things in orders and aims kept up with, for as long as there are any."""
        self.tracked_things.may_be_any = True

    def cancel(self, rows: Array, reason: Reason) -> None:
        cancel_moves(travel_of(self._agents), bodies_of(self._agents).intent, rows, int(reason))

    def drive(self, rows: Array, velocities: Array | complex) -> None:
        """End their moves, and have them want these velocities until they are told otherwise."""
        # Only its direction matters past the top speed, which is all that an `Intent` may hold.
        cap = MAX_SPEED / np.maximum(np.abs(velocities) * 1.001, MAX_SPEED)
        self.drive_within_limits(rows, velocities * cap)

    def drive_within_limits(self, rows: Array, velocities: Array | complex) -> None:
        """As `drive`, for velocities that an `Intent` may hold."""
        is_driven, at_link, wanted, intent = self._agents.bundle(_controls)
        if np.count_nonzero(is_driven[rows]) < len(rows):  # the driven have no move to end
            self.cancel(rows, Reason.DRIVEN)
            is_driven[rows] = True
        at_link[rows] = False
        wanted[rows] = intent[rows] = velocities

    def retire(self, entity: int, row: int) -> None:
        """Keep the outcome of the last move of an agent that is leaving."""
        if serial := self.serial_of(row):
            ending = self.state_of(entity, serial)
            self.outcomes[serial] = _CUT_SHORT if ending[0] in _UNDER_WAY else ending

    @contextmanager
    def rewinding(self) -> Iterator[None]:
        """Wrap a restore, so that the moves that it undoes or brings back have outcomes."""
        agents = self._agents
        before = agents[SERIALS].copy()
        raw = agents[ORDERS].view(f"V{ORDERS.blank.itemsize}").copy()  # quicker as bytes
        doors = agents.column(_SHUT_DOORS).copy()
        yield
        if not np.array_equal(before, agents[SERIALS]):
            old = raw[before > 0].view(ORDERS.blank.dtype)
            endings = np.column_stack([old["status"], old["reason"], doors[before > 0]])
            endings[is_under_way(old["status"]) | old["waits"]] = Status.CANCELLED, Reason.UNDONE, 0
            endings[old["returning"]] = Status.ARRIVED, Reason.NONE, 0
            self.outcomes[before[before > 0]] = endings
            self.outcomes.reopen(agents[SERIALS])

    def number_moves(self, agents: Rows) -> None:
        """Give serials to the moves in a file. One that this world has too keeps its own."""
        rows, live = np.flatnonzero(agents[ORDERS]["status"] != Status.IDLE.value), self._agents
        claim = self.outcomes.open(len(rows), live[SERIALS])
        agents[SERIALS][rows] = claim.first + np.arange(len(rows))
        rows = rows[rows < live.size]
        is_same = (agents[ENTITIES][rows] == live[ENTITIES][rows]) & (live[SERIALS][rows] > 0)
        rows = rows[is_same & (agents[ORDERS]["number"][rows] == live[ORDERS]["number"][rows])]
        agents[SERIALS][rows] = live[SERIALS][rows]

    def past_move(self, status: Status, reason: Reason, shut_doors: tuple[str, ...] = ()) -> Claim:
        """A serial for a move that was over when it was saved."""
        claim = self.outcomes.open(1, self._agents[SERIALS])
        self.outcomes[claim.first] = (
            status,
            reason,
            self.shut_doors.key_for(shut_doors) if shut_doors else 0,
        )
        return claim

    def serial_of(self, row: int) -> int:
        serial: int = self._agents[SERIALS].item(row)
        return serial

    def state_of(self, entity: int, serial: int) -> Ending:
        """How a move stands."""
        agents = self._agents
        row = agents.row_of.get(entity)
        if row is None or self.serial_of(row) != serial:
            return self.outcomes[serial]
        if agents.column((ORDERS, "returning")).item(row):
            return Status.ARRIVED.value, Reason.NONE.value, 0
        status, reason = agents.column(_STATUS).item(row), agents.column(_REASON).item(row)
        has_no_way = status not in _UNDER_WAY and agents.column(_WAITS).item(row)
        doors = agents.column(_SHUT_DOORS).item(row) if reason == Reason.SHUT_DOOR else 0
        return Status.WAITING.value if has_no_way else status, reason, doors

    def doors_named(self, key: int) -> tuple[str, ...]:
        """The names of the shut doors that an `Ending` blames."""
        return self.shut_doors.names.get(key, ())

    def statuses(self, rows: Array) -> Array:
        """These agents' statuses as users see them.

        One that is walking back has ARRIVED, and one that waits for a way is WAITING.
        """
        table = self._agents[ORDERS]
        statuses = np.where(table["returning"][rows], Status.ARRIVED.value, table["status"][rows])
        if self.waiting.may_be_any:
            statuses[table["waits"][rows] & ~is_under_way(statuses)] = Status.WAITING
        return statuses

    def route_of(self, row: int) -> Array:
        """The waypoints still ahead of an agent."""
        route = self._agents[ROUTES][row]
        return self.buffer.waypoints[route["cursor"] : route["last"]]

    def reserve_waypoints(self, count: int) -> None:
        """Make room for more waypoints, if need be closing the gaps that old routes have left."""
        routes, buffer = self._agents[ROUTES], self.buffer
        if buffer.written + count < len(buffer.waypoints):
            return
        sizes = routes["last"] - routes["first"]
        shifts = np.cumsum(sizes, dtype=np.int32) - sizes - routes["first"]
        live = buffer.waypoints.take(np.arange(sizes.sum()) - np.repeat(shifts, sizes))
        for name in ("first", "cursor", "last"):
            routes[name] += shifts
        room = max(3 * len(live), 2 * count, _LEAST_ROOM)
        buffer.waypoints, buffer.written = grown(live, len(live) + room), len(live)
        buffer.room = len(buffer.waypoints)

    def _issue(self, rows: Array, commands: Array) -> Claim:
        """Number the commands and start their moves."""
        tables, serials = travel_of(self._agents), self._agents[SERIALS]
        claim = self.outcomes.open(len(rows), serials)
        give_orders(tables, serials, commands, claim.first, self.outcomes.table, self._clock.tick)
        return claim

    def _place_for(self, region: Region) -> int:
        """The number of a region, which is added to the buffer if it is new."""
        buffer = self.buffer
        if len(buffer.regions.table) >= buffer.most_regions:
            self._drop_unused_regions()
        if self._region_index.regions is not buffer.regions:
            self._region_index = RegionIndex(buffer.regions)
        place = self._region_index.place_of(region)
        buffer.regions = self._region_index.regions
        return place

    def _drop_unused_regions(self) -> None:
        """Renumber those in use, and leave room for as many again, so that this is seldom due."""
        buffer, places = self.buffer, self._agents[ORDERS]["place"]
        has_one = places != NOBODY
        used, numbers = np.unique(places[has_one], return_inverse=True)
        if len(used) < len(buffer.regions.table):
            buffer.regions, places[has_one] = only(buffer.regions, used), numbers
        buffer.most_regions = 2 * len(used) + _SPARE_REGIONS


def _controls(agents: Rows) -> tuple[Array, Array, Array, Array]:
    table, progress = agents[ORDERS], agents[travel.PROGRESS]
    return table["is_driven"], progress["at_link"], progress["wanted"], bodies_of(agents).intent
