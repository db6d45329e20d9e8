"""The handle on many agents, whose state reads and writes as arrays."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Body
from footfall.components.atomic import atomic_members
from footfall.components.body import ESSENTIALS, Bodies, bodies_of
from footfall.components.columns import Field
from footfall.components.errors import FootfallError, amount, as_array, is_several, one_each
from footfall.components.records import NOBODY, Array, as_pairs
from footfall.components.tables import ENTITIES
from footfall.components.travel import STATUS_NAMES, Reason
from footfall.game.esper_sync import check_components
from footfall.game.handles.agents import Agent
from footfall.game.handles.base_agent import scan
from footfall.game.handles.entities import HandleCache
from footfall.game.handles.entity_sets import EntitySet, FixedMembers, LiveMembers, read_only
from footfall.game.handles.formation_slots import plan_formation
from footfall.game.handles.moves import Move, OnePointEach, OneTargetEach, start_moves
from footfall.game.handles.nearest import NearestFinder
from footfall.game.handles.targets import Found, Several, entities_of, found_for, is_target
from footfall.game.scripts.scheduler import Scheduler, Script, ScriptCall, check_script
from footfall.game.world import World
from footfall.systems.agents import is_under_way
from footfall.systems.arguments import PointLike, is_point, read_facings
from footfall.systems.external_changes import ExternalChanges
from footfall.systems.movement.facing import set_facings
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.placement import check_on_floor
from footfall.systems.places import Place


def _body_array(name: str, field: Field[Any], doc: str) -> Any:
    """A property for a field of `Body`, which takes one value for all or one each."""

    def read(group: "Group") -> Array:
        return group._read(lambda bodies: bodies.body[field.name])

    def write(group: "Group", values: Any) -> None:
        rows, agents = group._rows, group._world.agents
        agents.check(field.column, checked := field.check_each(values, len(rows)))
        agents.write(field.column, rows, checked)

    read.__name__, read.__doc__ = name, doc
    return property(read_only(read), write)


def _read_reaches(within: Any, count: int) -> Array:
    reaches = one_each(as_array(within, float, "within"), count, "within")
    amount(reaches.min(initial=0.0).item(), "within")
    return reaches


@atomic_members
class Group(EntitySet[Agent]):
    """Agents in spawn order. Removed members drop out, and every array lines up with `entities`.

    The arrays are read-only copies: assign to the attribute to change the agents. `len` and
    iteration work. An index gives an `Agent`, and a slice, a list of indices or a mask gives a
    `Group`.
    """

    _noun, _essentials = "agent", ESSENTIALS

    @property
    @read_only
    def positions(self) -> Array:
        """An (n, 2) array. Assign to teleport them."""
        return as_pairs(self._read(lambda bodies: bodies.at))

    @positions.setter
    def positions(self, values: Sequence[PointLike] | Array) -> None:
        points = self._one_each(values, "positions")
        rows, space = self._rows_to_command(), self._world.space
        for rule, some in space.by_rule(rows):
            check_on_floor(space, points[some], "put an agent", rule)
        self._world.get(ExternalChanges).teleport(rows, points)

    @property
    @read_only
    def velocities(self) -> Array:
        """How each moved in the last tick, as an (n, 2) array in m/s."""
        return as_pairs(self._read(lambda bodies: bodies.velocity))

    @property
    @read_only
    def facings(self) -> Array:
        """In degrees. This and the next seven take one value for all, or one each."""
        return np.angle(self._read(lambda bodies: bodies.motion["facing"]), deg=True)

    @facings.setter
    def facings(self, values: ArrayLike) -> None:
        rows = self._rows_to_command()
        set_facings(self._home, rows, read_facings(values, len(rows)))

    radii: Array = _body_array("radii", Body.radius, "In metres.")
    speeds: Array = _body_array("speeds", Body.speed, "Walking speeds, in m/s.")
    accelerations: Array = _body_array(
        "accelerations", Body.acceleration, "Limits in m/s², or 0. Assign None to lift them all."
    )
    masses: Array = _body_array("masses", Body.mass, "With 0 where it follows the body's area.")
    turn_rates: Array = _body_array(
        "turn_rates", Body.turn_rate, "Limits in degrees a second, with 0 for none."
    )
    layers: Array = _body_array(
        "layers", Body.layer, "Bodies on different layers neither avoid nor touch each other."
    )
    avoids: Array = _body_array("avoids", Body.avoids, "A mask of those that steer round others.")

    @property
    @read_only
    def distances_walked(self) -> Array:
        """Metres moved in all, pushes included."""
        return self._read(lambda bodies: bodies.motion["walked"])

    @property
    @read_only
    def statuses(self) -> Array:
        """The status of each member's latest move, as text; "idle" before its first."""
        return STATUS_NAMES.take(self._world.get(MoveTable).statuses(self._rows))

    @property
    @read_only
    def busy(self) -> Array:
        """A mask of the members whose moves are waiting or moving."""
        return np.asarray(is_under_way(self._world.get(MoveTable).statuses(self._rows)))

    def go_to(
        self,
        goals: Place | Sequence[PointLike] | Array | Several | Found,
        within: ArrayLike | None = None,
        partial: bool = False,
        *,
        formation: str | Sequence[PointLike] | Array | None = None,
        spacing: float | None = None,
        facing: float | None = None,
        wait: bool = False,
    ) -> Sequence[Move]:
        """Send everyone to one place, or each to its own point, agent or thing, and give the moves.

        A list always means one each, as do a `Group`, `Things` and what `nearest` gives; to share
        a shape, pass it as a shapely geometry. A member whose target is None, or has been removed,
        carries on with what it was doing, and has None for its move. `within`, which may be one
        each, `partial` and `wait` are as for `Agent.go_to`.

        A `formation` is "line", "column", "box", "wedge", or an offset for each member, in metres
        ahead and to the left. It is centred on the place, with slots `spacing` apart: by default
        1 m, or more for wide bodies. `facing` is in degrees, and defaults to the way they came.
        """
        place = self._read_goals(goals)
        if formation is None:
            if spacing is not None or facing is not None:
                raise FootfallError("spacing and facing need a formation, such as formation='line'")
            rows = self._rows_to_command()
            return start_moves(self._world, rows, place, within, partial, wait=wait)
        if isinstance(place, OnePointEach | OneTargetEach):
            raise FootfallError("a formation goes to one place, not to a list of points")
        rows = self._rows_to_command()
        slots, way, turn = plan_formation(self._world, rows, place, formation, spacing, facing)
        moves = start_moves(self._world, rows, OnePointEach(slots), within, partial, wait=wait)
        if len(rows):
            self._world.get(NavigationSystem).formations.add(rows, way, turn)
        return moves

    def nearest(
        self,
        candidates: Several,
        by: str = "line",
        *,
        within: ArrayLike | None = None,
        visible: bool = False,
    ) -> Found:
        """`Agent.nearest` for each member, as arrays, which `go_to` takes.

        `within` is one for all or one each.
        """
        rows, finder = self._rows, self._world.get(NearestFinder)
        reaches = _read_reaches(within, len(rows)) if is_several(within) else None
        furthest = within if reaches is None else reaches.max(initial=0.0).item()
        *_, entities, distances, points = finder.find(rows, candidates, by, furthest, visible)
        if reaches is not None:
            missed = distances > reaches
            entities[missed], distances[missed] = NOBODY, np.inf
            points[missed] = bodies_of(self._home).at[rows[missed]]
        return Found(entities, distances, as_pairs(points), self._home[ENTITIES][rows])

    def start(self, script: Callable[..., Any], *arguments: Any, **keywords: Any) -> list[Script]:
        """Run `script(member, *arguments)` for each member, as `Agent.start` does."""
        check_script(script, (None, *arguments), keywords)
        self._world.command()
        return self._world.get(Scheduler).start_each(self, ScriptCall(script, arguments, keywords))

    def drive(self, velocities: PointLike | Sequence[PointLike] | Array) -> None:
        """As `Agent.drive`, with one velocity for all or one each."""
        rows = self._rows_to_command()
        wanted = self._vectors(velocities, "a velocity", "velocities")
        self._world.get(MoveTable).drive(rows, wanted)

    def stop(self) -> None:
        """Cancel their moves, and stop driving them."""
        self._world.get(MoveTable).cancel(self._rows_to_command(), Reason.STOPPED)

    def push(self, velocities: PointLike | Sequence[PointLike] | Array) -> None:
        """Shove everyone alike, or each its own way."""
        rows = self._rows_to_command()
        self._world.get(ExternalChanges).push(rows, self._vectors(velocities, "a push", "pushes"))

    def lidar(
        self, rays: int = 16, range: float = 10.0, fov: float = 360.0, *, sight: bool = False
    ) -> Array:
        """An (n, rays) array of metres from each centre to the first thing hit, or `range`.

        All round, ray 0 is ahead and the rest go counter-clockwise. A smaller `fov` runs from its
        right edge to its left. `sight` is as for `Simulation.raycast`.
        """
        return scan(self._world, self._rows, rays, range, fov, sight)

    def __repr__(self) -> str:
        return f"<Group of {len(self)} agents>"

    def _handle_on(self, entity: int) -> Agent:
        return self._world.get(HandleCache).agent(entity)  # type: ignore[no-any-return]

    def _check_components(self, components: Sequence[Any]) -> None:
        check_components(self._world.hooks, components)

    def _read_goals(self, goals: Any) -> Any:
        """One place for all, or else a point or a target each."""
        goals = list(goals) if isinstance(goals, Iterator) else goals
        if isinstance(goals, Found):
            return OneTargetEach(found_for(goals, self.entities))
        is_list = isinstance(goals, list | tuple) or getattr(goals, "ndim", 0) > 0
        if isinstance(goals, EntitySet) or (is_list and _lists_targets(goals)):
            if len(entities := entities_of(self._world, goals, "goals")) != len(self):
                whole = f"the group has {len(self)} agents"
                raise FootfallError(f"{whole}, but there are {len(entities)} goals")
            return OneTargetEach(entities)
        is_each = is_list and not (len(goals) and is_point(goals))
        return OnePointEach(self._one_each(goals, "goals")) if is_each else goals

    def _read(self, column: Callable[[Bodies], Array]) -> Array:
        rows = self._rows
        return column(bodies_of(self._home))[rows]


def _lists_targets(goals: Any) -> bool:
    first = next(iter(goals), 0)
    return first is None or is_target(first)


def group_of(world: World, rows: Array) -> Group:
    """The group of the agents that are in these rows now."""
    return Group(world, FixedMembers(world.agents, rows))


def live_group(world: World, kinds: tuple[type, ...], without: tuple[type, ...]) -> Group:
    return Group(world, LiveMembers(world.agents, kinds, without))
