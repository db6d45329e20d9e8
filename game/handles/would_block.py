"""Whether a wall would cut the last way between two places. Nothing is built."""

import numpy as np
import shapely

from footfall.components.access import Rule
from footfall.components.level_parts import Wall
from footfall.components.records import Array, as_pairs
from footfall.game.world import World
from footfall.systems.navigation.cut_test import CutTest
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import NO_OBSTACLES, GraphKind, Traveller
from footfall.systems.navigation.regions import Region
from footfall.systems.navigation.requests.planner import is_reachable
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.places import Place, centre_of, resolve
from footfall.systems.spatial.per_agent_geometry import in_effect
from footfall.systems.spatial.static_geometry import WallPlan
from footfall.systems.spatial.vectors import POINT_RADIUS

_SURELY_OPEN = 1.02  # times a body's clearance: no wider gap is closed on the `auto` graph


def would_block(
    world: World, wall: Wall, start: Place, goal: Place, radius: float, rule: Rule
) -> bool:
    world.refresh()
    space, clearance = world.space, world.get(NavigationSystem).sizes.clearance_for(radius)
    origin, target = centre_of(start, space), resolve(goal, space, rule)
    goals = target.goals if isinstance(target, Region) else np.array([target])
    proposal = _Proposal(
        world.get(GraphCache), wall, radius, clearance, in_effect(rule, space.layout)
    )
    return proposal.blocks(origin, goals)


class _Proposal:
    """The geometry settles most cases. The rest are tried on a draft of the run's own graph."""

    def __init__(
        self, graphs: GraphCache, wall: Wall, radius: float, clearance: float, rule: Rule
    ) -> None:
        self._graphs, self._space, self._wall, self._rule = graphs, graphs.space, wall, rule
        self._radius, self._clearance = max(radius, POINT_RADIUS), clearance

    def blocks(self, start: complex, goals: Array) -> bool:
        space = self._space
        spots = space.depenetrate(
            np.append(goals, start), self._radius, space.walls_for(self._rule)
        )
        start, goals = spots[-1], spots[:-1][np.isfinite(spots[:-1])]
        if not (np.isfinite(start) and len(goals)):
            return False
        verdict = self._by_geometry(start, goals)
        if verdict is not None:
            return verdict
        with_wall = space.plan._replace(added=(*space.plan.added, self._wall))
        return self._reaches(space.plan, start, goals) and not self._reaches(
            with_wall, start, goals
        )

    def _by_geometry(self, start: complex, goals: Array) -> bool | None:
        wide, is_auto = self._clearance * _SURELY_OPEN, self._graphs.kind == GraphKind.AUTO
        points = shapely.points(as_pairs(np.append(goals, start)))
        if shapely.dwithin(self._wall.shape.boundary, points, wide).any():
            return None  # the wall would move an end of the way
        finder = self._seal_finder()
        roomy = finder.is_cut_off(start, goals, wide) if is_auto else None
        if roomy is not None and not roomy.after:
            return False
        if self._space.layout.links:
            return None
        tight = finder.is_cut_off(start, goals, self._radius)
        if tight.before:
            return False
        return True if tight.after and roomy is not None and not roomy.before else None

    def _seal_finder(self) -> CutTest:
        space, rule = self._space, self._rule
        segments = space.profile_geometry(rule.profile).segments
        if passable := np.flatnonzero(space.doors_for(rule.keys, space.doors)).tolist():
            segments = segments.compress(~np.isin(segments["owner"], passable))
        return CutTest(space.plan.frame, segments, space.geometry.outline_of(self._wall))

    def _reaches(self, plan: WallPlan, start: complex, goals: Array) -> bool:
        graphs, space, rule = self._graphs, self._space, self._rule
        graph, territory = graphs.view(self._clearance, rule.profile).trial(plan, rule.keys)
        ground = graphs.grounds.on(territory, space.doors, Traveller(rule), NO_OBSTACLES)
        return is_reachable(graph, ground, start, goals, self._radius)
