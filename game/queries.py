"""The part of a simulation's public face that asks about the world. None of it changes the run."""

from collections.abc import Sequence

import numpy as np
import shapely

from footfall.components.access import Access, rule_of
from footfall.components.atomic import atomic_members
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, number
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.systems.arguments import PointLike, Shape, read_area, read_point
from footfall.game.handles.would_block import would_block
from footfall.game.world import World
from footfall.game.handles.agents import Agent
from footfall.game.handles.groups import Group, group_of
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.handles.rays import Hit, Hits, Ignored, cast_many, cast_one
from footfall.game.pathfinder import Pathfinder, read_radius
from footfall.systems.places import Place, spots_of
from footfall.systems.spatial.cell_grid import inside


@atomic_members
class Questions:
    _world: World
    _directory: HandleCache[Agent]

    def raycast(
        self,
        a: PointLike,
        b: PointLike,
        radius: float = 0.0,
        ignore: Ignored = None,
        agents: bool = True,
    ) -> Hit | None:
        """The first wall, shut door, crate or body from `a` to `b`, see-through or not, or None.

        A `radius` sweeps a disc. `ignore` is an agent, group, crate, door or wall, or a list of
        them. Without `agents`, it passes through every body.
        """
        return cast_one(self._directory, a, b, radius, ignore, agents)

    def raycast_many(
        self,
        starts: PointLike | Sequence[PointLike] | Array,
        ends: PointLike | Sequence[PointLike] | Array,
        radius: float = 0.0,
        ignore: Ignored = None,
        agents: bool = True,
    ) -> Hits:
        """`raycast` for many rays at once, as arrays. They may all share one start, or one end."""
        return cast_many(self._world, starts, ends, radius, ignore, agents)

    def agents_near(self, point: PointLike, range: float) -> list[Agent]:
        """The agents whose centres are within `range` metres, in spawn order."""
        centre, reach = read_point(point, "point"), number(range, "range", least=0)
        rows, at = self._centres()
        return self._directory.in_rows(rows[np.abs(at - centre) <= reach])

    def agents_in(self, shape: Shape | str) -> Group:
        """The agents whose centres are now in a shape or a marker's area, or on its border."""
        given = shape
        if isinstance(shape, str):
            (spot,) = spots_of(shape, self._world.space.layout.markers)
            if isinstance(spot, complex):
                raise FootfallError(f"the marker {shape!r} is a point; use agents_near for that")
            given = spot
        area = read_area(given, f"the marker {shape!r}" if isinstance(shape, str) else "shape")
        rows, at = self._centres()
        near = np.flatnonzero(inside(at, area.bounds))
        is_in = shapely.intersects_xy(area, at[near].real, at[near].imag)
        return group_of(self._directory, rows[near[is_in]])

    def pathfinder(self, radius: float = 0.3, *, access: Access | None = None) -> Pathfinder:
        """A `Pathfinder` on the world as it is, which keeps up as the world changes."""
        return self._world.pathfinder(radius, rule_of(access))

    def would_block(
        self,
        shape: Shape,
        start: Place,
        goal: Place,
        radius: float = 0.3,
        *,
        access: Access | None = None,
    ) -> bool:
        """Whether a wall there would cut the last way from `start` to `goal`, for such a body.

        It is False if there is no way as it is. Crates and agents never block one.
        """
        wall, size, rule = Wall(read_area(shape, "a wall")), read_radius(radius), rule_of(access)
        return would_block(self._world, wall, start, goal, size, rule)

    def _centres(self) -> tuple[Array, Array]:
        """Everyone's row and position, in spawn order."""
        self._world.refresh()
        rows = self._world.agents.everyone().rows
        return rows, bodies_of(self._world.agents).at[rows]
