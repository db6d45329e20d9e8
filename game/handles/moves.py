"""Moves: what `go_to` starts, and the handle that it returns."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, overload

import numpy as np

from footfall.components.errors import number
from footfall.components.records import Array
from footfall.components.travel import REASON_TEXTS, Reason, Status
from footfall.game.engine.core import Engine
from footfall.game.places import Nearest, resolve
from footfall.game.scripting.alarms import NEXT_TICK, Signal
from footfall.game.scripting.awaiting import Interruptible, Steps
from footfall.systems.navigation.itinerary import new_orders
from footfall.systems.navigation.regions import Region, nearest_in_place
from footfall.systems.system import Clock


class MoveStatus(StrEnum):
    WAITING = "waiting"
    MOVING = "moving"
    ARRIVED = "arrived"
    PARTIAL = "partial"
    UNREACHABLE = "unreachable"
    BLOCKED = "blocked"
    CANCELLED = "cancelled"


STATUS_NAMES = np.array([status.name.lower() for status in Status])
_STATUSES = {Status[status.name].value: status for status in MoveStatus}


class Move(Interruptible):
    """One agent's trip to one place. Awaiting it waits for its end, and gives the move."""

    __slots__ = ("_engine", "_row", "_serial")

    def __init__(self, engine: Engine, row: int, serial: int) -> None:
        self._engine, self._row, self._serial = engine, row, serial

    @property
    def status(self) -> MoveStatus:
        return _STATUSES[self._engine.itinerary.state_of(self._row, self._serial)[0]]

    @property
    def reason(self) -> str:
        """Why it has not arrived, in words; empty if nothing is amiss."""
        status, reason = self._engine.itinerary.state_of(self._row, self._serial)
        if status == Status.WAITING and reason == Reason.NONE:
            return "waiting for its turn in the search queue"
        return REASON_TEXTS[Reason(reason)]

    @property
    def done(self) -> bool:
        return self.status not in (MoveStatus.WAITING, MoveStatus.MOVING)

    def cancel(self) -> None:
        """Stop the agent and withdraw its request, unless this move is already over."""
        if not self.done:
            self._engine.itinerary.cancel(np.array([self._row]), Reason.STOPPED)

    def __await__(self) -> Steps["Move"]:
        entity, began = self._engine.store.bodies["entity"].item(self._row), self._clock.tick
        try:
            while not self.done:
                yield [Signal("move", entity)]
            while self._clock.tick == began:
                yield [NEXT_TICK]
        finally:
            self.cancel()
        return self

    @property
    def _clock(self) -> Clock:
        return self._engine.clock

    def _forgo(self) -> None:
        self.cancel()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Move) and (other._engine, other._serial) == (
            self._engine,
            self._serial,
        )

    def __hash__(self) -> int:
        return self._serial

    def __repr__(self) -> str:
        return f"<Move {self.status}{': ' + self.reason if self.reason else ''}>"


class Moves(Sequence[Move]):
    """The moves of a group, in its order. Each handle is made when it is asked for."""

    def __init__(self, engine: Engine, rows: Array, first_serial: int) -> None:
        self._engine, self._rows, self._first = engine, rows, first_serial

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Move: ...
    @overload
    def __getitem__(self, index: slice) -> list[Move]: ...
    def __getitem__(self, index: int | slice) -> Move | list[Move]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        return Move(self._engine, int(self._rows[chosen]), self._first + chosen)


def start_moves(
    engine: Engine, rows: Array, place: Any, within: float | None, partial: bool
) -> Moves:
    """Send the agents in `rows` to one place, or each to its own of an array of complex points."""
    orders = new_orders(rows)
    orders["partial"] = bool(partial)
    if within is not None:
        orders["within"] = number(within, "within", least=0)
    if isinstance(place, np.ndarray) and np.iscomplexobj(place):
        orders["goal"] = place
    elif hasattr(place, "_row_in"):
        _aim_at_agent(engine, orders, place)
    else:
        _aim_at_place(engine, orders, place)
    return Moves(engine, rows, engine.itinerary.give(orders))


def _aim_at_agent(engine: Engine, orders: Array, agent: Any) -> None:
    row = agent._row_in(engine)
    orders["target"], orders["target_entity"] = row, agent.entity
    orders["goal"] = engine.store.bodies["at"][row]


def _aim_at_place(engine: Engine, orders: Array, place: Any) -> None:
    if isinstance(place, Nearest) and any(hasattr(option, "_row_in") for option in place.places):
        for index in range(len(orders)):
            _aim_at_cheapest(engine, orders[index : index + 1], place)
        return
    goal = resolve(place, engine.space)
    if isinstance(goal, Region):
        index = orders["place"] = engine.itinerary.place_for(goal)
        points = engine.store.bodies["at"][orders["row"]]
        nearest_in_place(engine.itinerary.regions, index, points)
        orders["goal"] = points
    else:
        orders["goal"] = goal


def _aim_at_cheapest(engine: Engine, order: Array, choice: Nearest) -> None:
    """Agents move, so a choice that includes any is made now, and the winner is then followed."""
    body = engine.store.bodies[order["row"][0]]
    finder, start = engine.pathfinder(body["radius"]), (body["at"].real, body["at"].imag)
    best = min(choice.places, key=lambda option: finder.find(start, option).cost)
    (_aim_at_agent if hasattr(best, "_row_in") else _aim_at_place)(engine, order, best)
