"""Everyone's moves and routes."""

from collections.abc import Callable

import numpy as np

from footfall.components.records import NOBODY, Array, grown
from footfall.components.store import Store
from footfall.components.travel import WAYPOINT, Reason, Status
from footfall.systems.navigation.orders import ORDER, OUTCOME, end_moves, give_orders
from footfall.systems.navigation.regions import Region, pack
from footfall.systems.statuses import is_under_way
from footfall.systems.system import Clock

_BLANK_ORDER = np.zeros(1, ORDER)
_BLANK_ORDER["target"] = _BLANK_ORDER["place"] = NOBODY


def new_orders(rows: Array) -> Array:
    orders = _BLANK_ORDER.repeat(len(rows))
    orders["row"] = rows
    return orders


class Itinerary:
    """A move is known by its serial number, and takes two bytes once another has replaced it."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self.waypoints = np.zeros(1024, WAYPOINT)
        self.written = 0
        self._regions: list[Region] = []
        self.regions = pack(self._regions)
        self._outcomes = np.zeros(64, OUTCOME)
        self.on_interrupt: Callable[[Array], None] = lambda rows: None
        self._serials = 1  # serial 0 is "no move yet"

    def give(self, orders: Array) -> int:
        """Start moves, replacing any in progress. Returns the serial of the first."""
        first = self._serials
        self._serials += len(orders)
        self._outcomes = grown(self._outcomes, self._serials)
        orders["serial"] = np.arange(first, self._serials)
        self.on_interrupt(orders["row"])
        give_orders(self._store.travel, orders, self._outcomes, self._clock.tick)
        return first

    def cancel(self, rows: Array, reason: Reason) -> None:
        self.on_interrupt(rows)
        end_moves(self._store.travel, rows, int(Status.CANCELLED), int(reason))

    def retire(self, row: int) -> None:
        """Keep the outcome of the last move of an agent that is being removed."""
        serial = self._store.travel["serial"].item(row)
        status, reason = self.state_of(row, serial)
        if is_under_way(status):
            status, reason = Status.CANCELLED.value, Reason.REMOVED.value
        self._outcomes[serial] = status, reason

    def state_of(self, row: int, serial: int) -> tuple[int, int]:
        """The status and reason of a move."""
        travel = self._store.travel
        table, index = (
            (travel, row) if travel["serial"][row] == serial else (self._outcomes, serial)
        )
        return table["status"].item(index), table["reason"].item(index)

    def place_for(self, region: Region) -> int:
        """The number of a region. Equal regions share one, and unused ones are reused."""
        for place, known in enumerate(self._regions):
            if np.array_equal(known.goals, region.goals) and np.array_equal(
                known.edges, region.edges
            ):
                return place
        unused = np.setdiff1d(np.arange(len(self._regions) + 1), self._store.travel["place"])
        place = int(unused[0])
        self._regions[place : place + 1] = [region]
        self.regions = pack(self._regions)
        return place

    def route_of(self, row: int) -> Array:
        """The waypoints still ahead of an agent."""
        move = self._store.travel[row]
        return self.waypoints[move["cursor"] : move["last"]]

    def make_room(self) -> None:
        """Close the gaps that finished routes have left, and leave more room than there was."""
        travel = self._store.travel
        sizes = travel["last"] - travel["first"]
        shifts = np.cumsum(sizes, dtype=np.int32) - sizes - travel["first"]
        live = self.waypoints.take(np.arange(sizes.sum()) - np.repeat(shifts, sizes))
        for field in ("first", "cursor", "last"):
            travel[field] += shifts
        room = max(3 * len(live), 2 * (len(self.waypoints) - self.written), 1024)
        self.waypoints, self.written = grown(live, len(live) + room), len(live)
