"""The handle on many agents, whose state reads and writes as arrays."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from footfall.components.body import MAX_RADIUS, MAX_SPEED
from footfall.components.errors import FootfallError
from footfall.components.records import Array, as_pairs
from footfall.components.travel import Reason
from footfall.game.arguments import PointLike, is_point, read_numbers, read_point, read_points
from footfall.game.engine.placement import check_on_floor
from footfall.game.handles.agents import Agent, Directory
from footfall.game.handles.moves import STATUS_NAMES, Move, start_moves
from footfall.game.places import Place
from footfall.systems.statuses import is_under_way


class Group:
    """Agents in spawn order. Removed members drop out, and every array lines up with `entities`.

    The arrays are copies: assign to the attribute to change the agents.
    """

    def __init__(self, directory: Directory, entities: Array, rows: Array) -> None:
        self._directory, self._engine = directory, directory.engine
        self._entities, self._member_rows = entities, rows
        self._version = self._engine.roster.version

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Agent]:
        return iter(self._directory.in_rows(self._rows))

    @overload
    def __getitem__(self, index: int) -> Agent: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int] | list[bool]) -> "Group": ...
    def __getitem__(self, index: Any) -> "Agent | Group":
        """One member, or a smaller group by slice, indices or mask."""
        rows = self._rows[index]
        if np.ndim(rows) == 0:
            return self._directory.agent(int(self._entities[index]))
        return Group(self._directory, self._entities[index], np.ascontiguousarray(rows))

    @property
    def entities(self) -> Array:
        return self._column("entity")

    @property
    def positions(self) -> Array:
        return as_pairs(self._column("at"))

    @positions.setter
    def positions(self, values: Sequence[PointLike] | Array) -> None:
        points = self._one_each(values, "positions")
        check_on_floor(self._engine.space, points, "put an agent")
        self._engine.store.bodies["at"][self._rows] = points
        self._engine.store.displace(self._rows)

    @property
    def velocities(self) -> Array:
        return as_pairs(self._column("velocity"))

    @property
    def facings(self) -> Array:
        degrees: Array = np.angle(self._column("facing"), deg=True)
        return degrees

    @facings.setter
    def facings(self, values: ArrayLike) -> None:
        self._engine.store.bodies["facing"][self._rows] = read_facings(values, len(self))

    @property
    def radii(self) -> Array:
        return self._column("radius")

    @radii.setter
    def radii(self, values: ArrayLike) -> None:
        radii = read_numbers(values, len(self), "radius", 0, MAX_RADIUS)
        self._engine.graphs.classes_for(radii)
        self._engine.store.write("radius", self._rows, radii)

    @property
    def speeds(self) -> Array:
        return self._column("speed")

    @speeds.setter
    def speeds(self, values: ArrayLike) -> None:
        self._engine.store.write(
            "speed", self._rows, read_numbers(values, len(self), "speed", 0, MAX_SPEED)
        )

    @property
    def distances_walked(self) -> Array:
        return self._column("walked")

    @property
    def statuses(self) -> Array:
        """The status of each member's latest move, as text; "idle" before its first."""
        rows = self._rows
        names: Array = STATUS_NAMES[self._engine.store.travel["status"][rows]]
        return names

    @property
    def busy(self) -> Array:
        """A mask of the members whose moves are waiting or moving."""
        rows = self._rows
        status = self._engine.store.travel["status"][rows]
        mask: Array = is_under_way(status)
        return mask

    def go_to(
        self,
        goals: Place | Sequence[PointLike] | Array,
        within: float | None = None,
        partial: bool = False,
    ) -> Sequence[Move]:
        """Send everyone to one place, or each to its own point. A list of points always means
        one each; to share a shape, pass it as a shapely geometry."""
        is_list = isinstance(goals, list | tuple | np.ndarray) and not (
            len(goals) and is_point(goals)
        )
        place = self._one_each(goals, "goals") if is_list else goals
        return start_moves(self._engine, self._rows, place, within, partial)

    def stop(self) -> None:
        self._engine.itinerary.cancel(self._rows, Reason.STOPPED)

    def push(self, velocities: PointLike | Sequence[PointLike] | Array) -> None:
        """Shove everyone alike, or each its own way."""
        shoves = (
            read_point(velocities, "a push")
            if is_point(velocities)
            else self._one_each(velocities, "pushes")
        )
        self._engine.store.bodies["push"][self._rows] += shoves

    def __repr__(self) -> str:
        return f"<Group of {len(self)} agents>"

    @property
    def _rows(self) -> Array:
        engine = self._engine
        engine.refresh()
        if self._version != engine.roster.version:
            living = engine.store.bodies["entity"][self._member_rows] == self._entities
            self._entities, self._member_rows = self._entities[living], self._member_rows[living]
            self._version = engine.roster.version
        return self._member_rows

    def _column(self, field: str) -> Array:
        rows = self._rows  # first, since catching up may move the columns
        column: Array = self._engine.store.bodies[field][rows]
        return column

    def _one_each(self, values: Any, name: str) -> Array:
        points = read_points(values, name)
        if len(points) != len(self):
            raise FootfallError(
                f"the group has {len(self)} agents, but there are {len(points)} {name}"
            )
        return points


def read_facings(degrees: ArrayLike, count: int) -> Array:
    directions: Array = np.exp(
        1j * np.radians(read_numbers(degrees, count, "facing", -np.inf, np.inf))
    )
    return directions
