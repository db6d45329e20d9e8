"""Moves: what `go_to` starts, and the handle that it returns."""

import copy
import sys
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, overload

import numpy as np

from footfall.components.atomic import atomic_members
from footfall.components.body import bodies_of
from footfall.components.errors import as_array, is_several, number, one_each
from footfall.components.records import NOBODY, Array
from footfall.components.tables import ENTITIES
from footfall.components.travel import Reason, Status, reason_text
from footfall.game.handles.entities import is_agent
from footfall.game.handles.nearest import NearestFinder
from footfall.game.handles.targets import check_target, is_target, locate, locate_thing
from footfall.game.pathfinder import pathfinder_for
from footfall.game.scripts.awaiting import PENDING, Interruptible, Progress
from footfall.game.world import World
from footfall.systems.arguments import as_pair, is_plain_pair, read_flag, read_point
from footfall.systems.navigation.moves import Goal, MoveTable, MovingGoals, Target
from footfall.systems.navigation.orders import Claim, Ending
from footfall.systems.places import Nearest, options_of, resolve


class MoveStatus(StrEnum):
    """How a move stands. Each compares equal to its name in lower case."""

    WAITING = "waiting"
    MOVING = "moving"
    ARRIVED = "arrived"
    PARTIAL = "partial"
    UNREACHABLE = "unreachable"
    BLOCKED = "blocked"
    CANCELLED = "cancelled"


_STATUSES = {Status[status.name].value: status for status in MoveStatus}


@atomic_members
class Move(Interruptible):
    """One agent's trip to one place. Awaiting it waits for its end, and gives the move."""

    __slots__ = ("_claim", "_entity", "_serial", "_world")

    def __init__(self, world: World, entity: int, serial: int, claim: Claim | None = None) -> None:
        self._world, self._entity, self._serial = world, entity, serial
        self._claim = claim or world.get(MoveTable).outcomes.claim(serial)

    @property
    def status(self) -> MoveStatus:
        """How it stands. It keeps its outcome once the agent has moved on, or been removed."""
        return _STATUSES[self._state[0]]

    @property
    def reason(self) -> str:
        """Why it has not arrived, in words; empty if nothing is amiss."""
        status, reason, doors = self._state
        if status == Status.WAITING and reason == Reason.NONE:
            return "waiting for its turn in the search queue"
        return reason_text(reason, self._world.get(MoveTable).doors_named(doors))

    @property
    def done(self) -> bool:
        """Whether it is neither waiting nor moving."""
        return self.status not in (MoveStatus.WAITING, MoveStatus.MOVING)

    def cancel(self) -> None:
        """Stop the agent and withdraw its request, unless this move is already over."""
        if not (sys.is_finalizing() or self.done):  # at exit, numba can no longer be called
            self._world.command()
            row = self._world.agents.row_of[self._entity]
            self._world.get(MoveTable).cancel(np.array([row]), Reason.STOPPED)

    def _poll(self, progress: Progress) -> Any:
        action, is_new = progress.next_row(self._world)
        if self.done:
            return self
        if is_new:
            action.record["agent"] = self._entity
            action.wait_for_move()
        return PENDING

    @property
    def _state(self) -> Ending:
        self._world.refresh()
        return self._world.get(MoveTable).state_of(self._entity, self._serial)

    def _discard(self) -> None:
        self.cancel()

    def __eq__(self, other: object) -> bool:
        mine = self._world, self._serial
        return isinstance(other, Move) and (other._world, other._serial) == mine

    def __deepcopy__(self, memo: dict[int, Any]) -> "Move":
        return Move(copy.deepcopy(self._world, memo), self._entity, self._serial)

    def __hash__(self) -> int:
        return self._serial

    def __repr__(self) -> str:
        return f"<Move {self.status}{': ' + self.reason if self.reason else ''}>"


@atomic_members
class Moves(Sequence[Move]):
    """The moves of a group, in its order. Each handle is made when it is asked for.

    If only some were sent, `numbers` counts them from 0, and has NOBODY for the rest.
    """

    def __init__(
        self, world: World, entities: Array, claim: Claim, numbers: Array | None = None
    ) -> None:
        self._world, self._entities, self._claim, self._numbers = world, entities, claim, numbers

    def __deepcopy__(self, memo: dict[int, Any]) -> "Moves":
        world = copy.deepcopy(self._world, memo)
        claim = world.get(MoveTable).outcomes.claim(self._claim.first, self._claim.count)
        return Moves(world, self._entities, claim, self._numbers)

    def __iter__(self) -> Iterator[Move]:
        return iter(self[:])  # unlike a generator, a script's loop over this can be saved

    def __len__(self) -> int:
        return len(self._entities)

    @overload
    def __getitem__(self, index: int) -> Move: ...
    @overload
    def __getitem__(self, index: slice) -> list[Move]: ...
    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        if (offset := chosen if self._numbers is None else self._numbers.item(chosen)) == NOBODY:
            return None
        return Move(self._world, self._entities.item(chosen), self._claim.first + offset)


class OnePointEach(NamedTuple):
    points: Array


class OneTargetEach(NamedTuple):
    entities: Array  # one that is neither an agent nor a thing means none


def start_move(
    world: World, row: int, place: Any, within: float | None, partial: bool, wait: bool
) -> Move:
    """`start_moves` for one agent, which is quicker for a plain point."""
    distance = _read_within(within)
    if not is_plain_pair(place):
        return start_moves(world, np.array([row]), place, distance, partial, wait=wait)[0]
    terms = distance, read_flag(partial, "partial"), read_flag(wait, "wait")
    claim = world.get(MoveTable).send(row, read_point(place, "a place"), *terms)
    return Move(world, world.agents[ENTITIES].item(row), claim.first, claim)


def start_moves(
    world: World,
    rows: Array,
    place: Any,
    within: Any,
    partial: bool,
    onward: complex | None = None,
    onward_room: float = 0.0,
    *,
    wait: bool = False,
) -> Moves:
    """Send agents to a place, which is worked out for all before any is told of it.

    `onward` and `onward_room` are those of `MoveTable.give`.
    """
    move_table, entities = world.get(MoveTable), world.agents[ENTITIES][rows]
    distance = _read_each_within(within, len(rows)) if is_several(within) else _read_within(within)
    partial, waits = read_flag(partial, "partial"), read_flag(wait, "wait")
    # Agents and things move, so a choice that includes any is made now, and the winner followed.
    options = options_of(place) if isinstance(place, Nearest) else []
    if options and all(map(is_target, options)):
        place = OneTargetEach(_nearest_targets(world, rows, options))
    if isinstance(place, OneTargetEach):
        return _send_each(world, rows, place.entities, distance, partial, waits)
    terms, most = (partial, onward, onward_room), float(np.max(distance, initial=0.0))
    if not any(map(is_target, options)):
        goal = _goal_of(world, place, rows, most)
        return Moves(world, entities, move_table.give(rows, goal, distance, *terms, waits=waits))
    choices = [(option, _goal_of(world, option, rows, most)) for option in options]
    goals = [_cheapest(world, row, choices) for row in rows.tolist()]
    claim = move_table.outcomes.claim(move_table.outcomes.next_serial, len(rows))
    for index, reach in enumerate(np.broadcast_to(distance, len(rows))):
        move_table.give(rows[index : index + 1], goals[index], reach, *terms, waits=waits)
    return Moves(world, entities, claim)


def _send_each(
    world: World, rows: Array, entities: Array, within: Array | float, partial: bool, waits: bool
) -> Moves:
    """Send each after its own agent or thing. Those that have none are left alone."""
    targets = locate(world, entities)
    is_sent = (targets.agent_rows != NOBODY) | (targets.thing_rows != NOBODY)
    goal = MovingGoals._make(part[is_sent] for part in targets)
    reach = np.broadcast_to(within, len(rows))[is_sent]
    claim = world.get(MoveTable).give(rows[is_sent], goal, reach, partial, waits=waits)
    numbers = np.where(is_sent, is_sent.cumsum() - 1, NOBODY)
    return Moves(world, world.agents[ENTITIES][rows], claim, numbers)


def _read_within(within: float | None) -> float:
    return 0.0 if within is None else number(within, "within", least=0)


def _read_each_within(within: Any, count: int) -> Array:
    distances = one_each(as_array(within, float, "within"), count, "within")
    for extreme in (distances.min(initial=0.0), distances.max(initial=0.0)):
        _read_within(float(extreme))
    return distances


def _goal_of(world: World, place: Any, rows: Array, within: float) -> Goal:
    if isinstance(place, OnePointEach):
        return place.points
    if is_target(place):
        check_target(world, place)
        return Target(place.entity) if is_agent(place) else locate_thing(place)
    # A group shares one region, so it can leave out only the ground that none of them may enter.
    rules = [rule for rule, _ in world.space.by_rule(rows)]
    return resolve(place, world.space, rules[0] if len(rules) == 1 else None, within)


def _nearest_targets(world: World, rows: Array, options: list[Any]) -> Array:
    """The entity of the option that each can walk to most cheaply; failing that, of the first."""
    for option in options:
        check_target(world, option)
    found = world.get(NearestFinder).find(rows, options, "walk", None, False).entities
    own, entities = world.agents[ENTITIES][rows], [option.entity for option in options]
    return np.where(np.isin(own, entities), own, np.where(found == NOBODY, entities[0], found))


def _cheapest(world: World, row: int, options: list[tuple[Any, Goal]]) -> Goal:
    """Of some places and their goals, the goal that costs an agent least to reach."""
    finder, start = pathfinder_for(world, row), as_pair(bodies_of(world.agents).at[row])
    return min(options, key=lambda option: finder.find(start, option[0]).cost)[1]
