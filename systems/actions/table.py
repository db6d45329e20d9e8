"""Hands out the rows of the action table, and gives actions their way of reading and moving."""

import cmath
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from footfall.components.actions import (
    BLANK_ACTION,
    NEVER,
    ActionKind,
    ActionState,
    Patrols,
    Trigger,
)
from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, Record
from footfall.components.senses import EARS, EYES
from footfall.components.tables import Rows
from footfall.components.things import points_of, thing_row
from footfall.components.travel import ORDERS, Reason, Status
from footfall.systems.actions.alarms import AlarmInputs, is_within_gap, list_due
from footfall.systems.agents import is_under_way
from footfall.systems.movement.facing import set_facings
from footfall.systems.navigation.moves import Goal, MoveTable
from footfall.systems.navigation.requests.planner import Planner
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.plugin import PluginHost

RETRY = 0.5  # s to wait after a move that failed, before trying the next thing
_LEAST_ROOM = 16  # rows
_BLANK_CELL = BLANK_ACTION.view(f"V{BLANK_ACTION.itemsize}")


class Navigator(NamedTuple):
    """What actions need of the handles, which provide it."""

    send: Callable[..., object]  # agents' rows to any place, with `onward` and `onward_room`
    pathfinder: Callable[[int], Any]  # that finds what the agent in a row would
    planner: Callable[[int], Planner]  # that of such a pathfinder


class ActionTable:
    """The rows of one world."""

    def __init__(self, world: PluginHost) -> None:
        self.world, self.moves = world, world.get(MoveTable)
        self.perception = world.get(PerceptionSystem)
        self.state, self.patrols = world.add_resource(ActionState()), world.add_resource(Patrols())
        self.on_remove: dict[int, Callable[[ActionRow], None]] = {}  # by kind, for other plugins
        self._free: list[int] = []  # a cache: which row an action has changes no result
        self._restores = world.store.restores
        self._out = np.zeros(0, np.int64)

    def add(self, script: int) -> int:
        """Give a script a blank row."""
        state = self.state
        if not self._free or self._restores != self.world.store.restores:
            if not (state.table["script"] == 0).any():
                more = _BLANK_CELL.repeat(max(len(state.table), _LEAST_ROOM))
                cells = np.concatenate([state.table.view(_BLANK_CELL.dtype), more])
                state.table = cells.view(BLANK_ACTION.dtype)
            self._free = np.flatnonzero(state.table["script"] == 0)[::-1].tolist()
            self._restores = self.world.store.restores
        state.table["script"][index := self._free.pop()] = script
        return index

    def remove(self, index: int, *, stops_its_move: bool = True) -> None:
        """Free a row. A patrol notes the stop at which it is to resume."""
        action, route = ActionRow(self, index), self.state.routes.pop(index, None)
        self.state.areas.pop(index, None)
        if notify := self.on_remove.get(action.kind):
            notify(action)
        if action.kind != ActionKind.ALARM and action.row is not None:
            if stops_its_move:
                action.stop()
            if route is not None:
                stops = self.patrols.next_stops.setdefault(action.entity, {})
                stops[route.name] = int(action.record["count"]) % len(route.stops)
        self.state.table.view(_BLANK_CELL.dtype)[index] = _BLANK_CELL[0]
        self._free.append(index)

    def keep_only(self, indices: list[int]) -> None:
        """Free every row but these, and leave the moves that they gave to carry on."""
        if len(taken := np.flatnonzero(self.state.table["script"])) != len(indices):
            for index in np.setdiff1d(taken, indices).tolist():
                self.remove(index, stops_its_move=False)

    def scripts_to_wake(self) -> list[int]:
        """The scripts that have a row due. It leaves the endless actions that are in `due`."""
        state, world = self.state, self.world
        if len(self._out) != len(state.table):
            self._out = np.zeros(len(state.table), np.int64)
        out, looked, inputs = self._out, self.perception.state.looked, world.agents.bundle(_inputs)
        scripts, endless = list_due(state.table, inputs, looked, world.clock.tick, out)
        if endless:
            state.due = out[len(out) - endless :].tolist()
        return out[:scripts].tolist() if scripts else []


def _inputs(agents: Rows) -> AlarmInputs:
    news = np.zeros(agents.size, np.bool_)
    return AlarmInputs(bodies_of(agents), agents[ORDERS], agents[EYES], agents[EARS], news)


class ActionRow:
    """One row and its agent, for the length of one step. The tables may move after that."""

    def __init__(self, table: ActionTable, index: int) -> None:
        self.table, self.world, self.index = table, table.world, index
        self.record: Record = table.state.table[index]

    @property
    def kind(self) -> int:
        return int(self.record["kind"])

    @property
    def entity(self) -> int:
        return int(self.record["agent"])

    @property
    def row(self) -> Any:
        """Its agent's row; None if that has been removed."""
        return self.world.agents.row_of.get(self.entity)

    @property
    def other_row(self) -> Any:
        return self.world.agents.row_of.get(int(self.record["other"]))

    @property
    def position(self) -> complex:
        return complex(bodies_of(self.world.agents).at[self.row])

    @property
    def other_position(self) -> complex | None:
        """Where the other agent or the thing is; None if there is none, or it has been removed."""
        store = self.world.store
        if (row := self.other_row) is not None:
            return complex(bodies_of(store.agents).at[row])
        row = thing_row(store.others, int(self.record["other"]))
        return None if row is None else complex(points_of(store.others)[row])

    @property
    def body(self) -> Record:
        return bodies_of(self.world.agents).body[self.row]

    @property
    def facing(self) -> float:
        """In degrees."""
        return math.degrees(
            cmath.phase(bodies_of(self.world.agents).motion["facing"].item(self.row))
        )

    def face(self, degrees: float) -> None:
        self.world.store.before_command()
        set_facings(self.world.agents, self.row, cmath.rect(1, math.radians(degrees)))

    # Waiting

    def set_alarm(self, triggers: int = 0, tick: int = NEVER) -> None:
        """Have it be due at a tick, on some triggers, and when one of its agents is removed."""
        record, row, other = self.record, self.row, self.other_row
        record["triggers"], record["tick"] = triggers, tick
        record["row"], record["other_row"] = (NOBODY if it is None else it for it in (row, other))

    def set_gap_alarm(self, gap: float) -> bool:
        """Have it be due when the gap to the other crosses a size. Says whether it is within it."""
        is_inside = self.is_within(gap)
        self.record["reach"], self.record["is_inside"] = gap, is_inside
        self.set_alarm(Trigger.GAP)
        return is_inside

    def is_within(self, gap: float) -> bool:
        row, other = self.row, self.other_row
        return None not in (row, other) and is_within_gap(
            bodies_of(self.world.agents), row, other, gap
        )

    def pause(self, seconds: float) -> None:
        """Have it be due after so many seconds, and at least a tick."""
        self.set_alarm(tick=self.world.clock.tick + self.world.clock.ticks_in(seconds))

    @property
    def is_waiting(self) -> bool:
        """Whether the pause or the move that it waits for is still going on."""
        if self.record["triggers"] & Trigger.MOVE:
            return self.is_moving
        return bool(self.world.clock.tick < self.record["tick"] < NEVER)

    # Moving

    def go_to(self, goal: Goal, within: float = 0.0, *, partial: bool = False) -> None:
        """Start a move, and wait for it."""
        self.world.store.before_command()
        self.table.moves.give(np.array([self.row]), goal, within, partial)
        self.wait_for_move()

    def wait_for_move(self) -> None:
        """Take its agent's latest move as its own, and wait for it."""
        self.record["move"] = self.world.agents[ORDERS]["number"][self.row]
        self.record["has_move"] = True
        self.set_alarm(Trigger.MOVE)

    @property
    def has_latest_move(self) -> bool:
        """Whether its agent's latest move is the one that it gave."""
        number = self.world.agents[ORDERS]["number"][self.row]
        return bool(self.record["has_move"] and number == self.record["move"])

    @property
    def move_status(self) -> int:
        """That of the move that it last gave. One that has been replaced was cancelled."""
        if not self.has_latest_move:
            return Status.CANCELLED
        return self.table.moves.state_of(self.entity, self.table.moves.serial_of(self.row))[0]

    @property
    def is_moving(self) -> bool:
        return bool(is_under_way(self.move_status))

    def stop(self) -> None:
        """Cancel its move, unless that is over."""
        if self.is_moving:
            self.world.store.before_command()
            self.table.moves.cancel(np.array([self.row]), Reason.STOPPED)
