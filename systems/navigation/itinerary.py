"""Everyone's moves and routes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, Array, grown
from footfall.components.store import State, Store
from footfall.components.tables import Rows
from footfall.components.travel import ORDERS, ROUTES, WAYPOINT, Reason, Status, travel_of
from footfall.systems.agents import is_under_way
from footfall.systems.navigation.orders import COMMAND, cancel_moves, give_orders
from footfall.systems.navigation.outcomes import Claim, OutcomeBook
from footfall.systems.navigation.regions import Region, Regions, nearest_in_place, pack, unpack
from footfall.systems.system import Clock

_BLANK_COMMAND = np.zeros(1, COMMAND)
_BLANK_COMMAND["target"] = _BLANK_COMMAND["place"] = NOBODY
_LEAST_WAYPOINTS = 1024


class Target(NamedTuple):
    entity: int


# Where a move goes: one point, a point for each agent, a region, or another agent.
Goal: TypeAlias = complex | Array | Region | Target


@dataclass
class Plans(State):
    """What the agents' orders and routes point into."""

    waypoints: Array = field(default_factory=lambda: np.zeros(_LEAST_WAYPOINTS, WAYPOINT))
    written: int = 0
    regions: Regions = field(default_factory=lambda: pack([]))
    next_serial: int = 1  # 0 is "no move yet"

    def in_use(self, agents: Rows) -> object:
        return self.waypoints[: self.written], self.regions, self.next_serial


class Itinerary:
    """A move is known by its serial number."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._agents, self._clock = store.agents, clock
        self.plans = store.register("plans", Plans())
        self.outcomes = OutcomeBook()
        self.on_interrupt: Callable[[Array], None] = lambda rows: None

    def give(self, rows: Array, goal: Goal, within: float, partial: bool) -> Claim:
        """Start moves, replacing any in progress."""
        commands, first = _BLANK_COMMAND.repeat(len(rows)), self.plans.next_serial
        commands["row"], commands["within"], commands["partial"] = rows, within, partial
        commands["is_immovable"] = bodies_of(self._agents).build["speed"][rows] == 0
        self._aim(commands, goal)
        travel = travel_of(self._agents)
        claim = self.outcomes.open(first, len(rows), travel.orders["serial"])
        self.plans.next_serial += len(rows)
        self.on_interrupt(rows)
        give_orders(travel, commands, first, self.outcomes.table, self._clock.tick)
        return claim

    def cancel(self, rows: Array, reason: Reason) -> None:
        self.on_interrupt(rows)
        cancel_moves(travel_of(self._agents), bodies_of(self._agents).intent, rows, int(reason))

    def retire(self, entity: int, row: int) -> None:
        """Keep the outcome of the last move of an agent that is leaving."""
        if serial := self.serial_of(row):
            ending = self.state_of(entity, serial)
            is_cut_short = is_under_way(ending[0])
            self.outcomes[serial] = (Status.CANCELLED, Reason.REMOVED) if is_cut_short else ending

    def serial_of(self, row: int) -> int:
        serial: int = self._agents.column((ORDERS, "serial")).item(row)
        return serial

    def state_of(self, entity: int, serial: int) -> tuple[int, int]:
        """The status and reason of a move."""
        agents = self._agents
        row = agents.row_of.get(entity)
        if row is None or self.serial_of(row) != serial:
            return self.outcomes[serial]
        if agents.column((ORDERS, "returning")).item(row):
            return Status.ARRIVED.value, Reason.NONE.value
        status, reason = agents.column((ORDERS, "status")), agents.column((ORDERS, "reason"))
        return status.item(row), reason.item(row)

    def statuses(self, rows: Array) -> Array:
        """As users see them."""
        orders = self._agents[ORDERS]
        return np.where(orders["returning"][rows], Status.ARRIVED.value, orders["status"][rows])

    def route_of(self, row: int) -> Array:
        """The waypoints still ahead of an agent."""
        route = self._agents[ROUTES][row]
        return self.plans.waypoints[route["cursor"] : route["last"]]

    def make_room(self) -> None:
        """Close the gaps that finished routes have left, and leave more room than there was."""
        routes, plans = self._agents[ROUTES], self.plans
        sizes = routes["last"] - routes["first"]
        shifts = np.cumsum(sizes, dtype=np.int32) - sizes - routes["first"]
        live = plans.waypoints.take(np.arange(sizes.sum()) - np.repeat(shifts, sizes))
        for name in ("first", "cursor", "last"):
            routes[name] += shifts
        room = max(3 * len(live), 2 * (len(plans.waypoints) - plans.written), _LEAST_WAYPOINTS)
        plans.waypoints, plans.written = grown(live, len(live) + room), len(live)

    def _aim(self, commands: Array, goal: Goal) -> None:
        at = bodies_of(self._agents).at
        if isinstance(goal, Target):
            row = commands["target"] = self._agents.row_of[goal.entity]
            commands["goal"], commands["target_entity"] = at[row], goal.entity
        elif isinstance(goal, Region):
            place = commands["place"] = self._place_for(goal)
            points = at[commands["row"]]
            nearest_in_place(self.plans.regions, place, points)
            commands["goal"] = points
        else:
            commands["goal"] = goal

    def _place_for(self, region: Region) -> int:
        """The number of a region. Equal regions share one, and unused ones are reused."""
        regions = unpack(self.plans.regions)
        for place, known in enumerate(regions):
            if all(map(np.array_equal, known, region)):
                return place
        place = int(np.setdiff1d(np.arange(len(regions) + 1), self._agents[ORDERS]["place"])[0])
        regions[place : place + 1] = [region]
        self.plans.regions = pack(regions)
        return place
