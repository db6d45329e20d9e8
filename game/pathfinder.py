"""Paths on demand, on a level or in a running world, and whether a wall would block one."""

import copy
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import shapely

from footfall.components.access import Access, Rule, rule_of
from footfall.components.atomic import SIMULATIONS, CallLock, atomic_members
from footfall.components.body import MAX_RADIUS, bodies_of
from footfall.components.errors import FootfallError, any_float, number, positive
from footfall.components.level_parts import Wall
from footfall.components.records import Array, as_pairs
from footfall.components.store import Store
from footfall.components.travel import REASON_TEXTS, Reason, reason_text
from footfall.game.levels.level import Level, space_of
from footfall.game.world import World
from footfall.systems import arguments
from footfall.systems.arguments import PointLike, PointsLike, read_flag, read_point, read_points
from footfall.systems.external_changes import ExternalChanges
from footfall.systems.navigation.disconnection import CutTest
from footfall.systems.navigation.graphs import model
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind, GridGraph, Traveller
from footfall.systems.navigation.regions import Region, nearest_in_place, pack
from footfall.systems.navigation.requests.planner import (
    NO_OTHER_GOALS,
    Planner,
    Searcher,
    is_reachable,
    new_requests,
)
from footfall.systems.navigation.requests.shut_doors import Ways, greedy_searcher, may_be_shut_out
from footfall.systems.navigation.search.workspace import REQUEST, Answer
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.places import Place, centre_of, resolve
from footfall.systems.spatial.editing import with_wall
from footfall.systems.spatial.outlines import outline, trimmed
from footfall.systems.spatial.per_agent_geometry import in_effect
from footfall.systems.spatial.space import Collider
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.wall_plan import WallPlan

_FIELDS = REQUEST.names or ()
_FIRST_REPLY_FIELD = _FIELDS.index("end") + 1
_LEFT_BLANK = (0,) * (len(_FIELDS) - _FIELDS.index("smooth") - 1)
_FAILURES = frozenset({Answer.BY_AREA.value, Answer.EXHAUSTED.value})
_REASONS = {reason.value: text for reason, text in REASON_TEXTS.items()}
_FIRST_BARE_AREA = 1 << 31  # above any label that a graph gives
_SURELY_OPEN = 1.02  # times a body's clearance: no wider gap is closed on the `auto` graph


class PathStatus(StrEnum):
    """Whether a path reaches its goal. Each compares equal to its name in lower case."""

    FOUND = "found"
    PARTIAL = "partial"
    UNREACHABLE = "unreachable"


@dataclass(slots=True, eq=False)
class Path:
    """The answer to one query. An unreachable one has no points, and infinite length and cost."""

    status: PathStatus
    points: Array  # (n, 2), start to goal
    length: float  # m on foot; links add nothing
    cost: float
    expanded: int  # nodes that A* expanded
    reason: str  # why it does not reach the goal; empty if it does


@atomic_members
class Pathfinder:
    """Finds routes on a copy of `level`, for a disc of the given radius and `Access`."""

    _call_lock: CallLock = SIMULATIONS  # for one that reads a simulation's graphs
    _world: World | None = None
    _door_searcher: Searcher | None = None

    def __init__(
        self,
        level: Level,
        graph: GraphKind | str = "auto",
        radius: float = 0.3,
        *,
        cell: float | None = None,
        heuristic_weight: float = 1.0,
        access: Access | None = None,
    ) -> None:
        kind, space = arguments.read_choice(graph, GraphKind, "graph"), space_of(level, Store())
        graphs = GraphCache(space, kind, None if cell is None else positive(cell, "cell"))
        body = Collider(space, read_radius(radius), in_effect(rule_of(access)))
        ground = functools.partial(graphs.grounds.now, Traveller(body.rule))
        view, weight = graphs.view(body.radius, body.rule.profile), read_weight(heuristic_weight)
        self._call_lock = CallLock()
        self._set_up(Planner(view, ground, Searcher(weight, 0.0), body.rule.keys), body)

    def _set_up(self, planner: Planner, body: Collider) -> None:
        self._planner, self._body, self._one = planner, body, new_requests(1)
        self._bare_areas: list[complex] = []
        planner.prepare()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Pathfinder":
        """The same in a copy of its simulation. One on a level alone has nothing that changes."""
        world = copy.deepcopy(self._world, memo)
        return self if world is None else pathfinder_in(world, *self._body[1:])

    @property
    def node_count(self) -> int:
        """The size of the graph."""
        graph = self._planner.view.graph()
        return int(np.count_nonzero(graph.free)) if isinstance(graph, GridGraph) else graph.size

    def find(
        self, start: PointLike, goal: Place, partial: bool = False, smooth: bool = True
    ) -> Path:
        """The cheapest route. With `partial`, an unreachable goal gives way to the nearest
        reachable point. Without `smooth`, the route is the graph's own, with no shortcuts."""
        body, origin = self._body, read_point(start, "start")
        target, others = resolve(goal, body.space, body.rule), NO_OTHER_GOALS
        if isinstance(target, Region):
            others, nearest = target.goals, np.array([origin])
            nearest_in_place(pack([target]), 0, nearest)
            target = nearest[0]
        slack = math.inf if read_flag(partial, "partial") else 0.0
        request = origin, target, body.radius, slack, math.inf, 0, len(others)
        self._one[0] = *request, read_flag(smooth, "smooth"), *_LEFT_BLANK
        return self._answer(self._one, others)[0]

    def find_many(
        self, starts: PointsLike, goals: PointsLike, partial: bool = False, smooth: bool = True
    ) -> Sequence[Path]:
        """One path from each start to its goal."""
        origins, targets = (read_points(starts, "starts"), read_points(goals, "goals"))
        if len(origins) != len(targets):
            raise FootfallError(f"there are {len(origins)} starts but {len(targets)} goals")
        requests = new_requests(len(origins))
        requests["radius"], requests["smooth"] = self._body.radius, read_flag(smooth, "smooth")
        requests["slack"] = math.inf if read_flag(partial, "partial") else 0.0
        requests["start"], requests["goal"] = origins, targets
        return self._answer(requests, NO_OTHER_GOALS)

    def area_at(self, point: PointLike) -> int | None:
        """A label shared by all ground that can be walked to from `point` and back, links aside.

        None where the body cannot stand. Labels hold only until the world changes.
        """
        spot = complex(self._body.nearest_fits(np.array([read_point(point, "point")]))[0])
        if not math.isfinite(spot.real):
            return None
        area = self._planner.area_at(spot, max(self._body.radius, POINT_RADIUS))
        return area if area >= 0 else self._bare_area(spot)

    def line_is_clear(self, a: PointLike, b: PointLike) -> bool:
        """Whether the body can slide straight from `a` to `b`, past all that it may not cross."""
        ends = np.array([read_point(a, "a"), read_point(b, "b")])
        return bool(self._body.lines_are_clear(ends[:1], ends[1:])[0])

    def _bare_area(self, spot: complex) -> int:
        """A label for ground with no node in view, by the first point asked about in it."""
        known = np.array([*self._bare_areas, spot])
        here, are_clear = np.full(len(known), spot), self._body.lines_are_clear
        in_view = are_clear(known, here) & are_clear(here, known)
        index = int(in_view.argmax())
        if index == len(self._bare_areas):
            self._bare_areas.append(spot)
        return _FIRST_BARE_AREA + index

    def _answer(self, requests: Array, other_goals: Array) -> list[Path]:
        """Run the planner on an array of requests, and give a path for each."""
        waypoints = self._planner.answer(requests, other_goals)
        paths = [_path(waypoints, reply[_FIRST_REPLY_FIELD:]) for reply in requests.tolist()]
        if any(path.reason for path in paths) and not all(self._body.space.doors):
            self._name_shut_doors(paths, requests, other_goals)
        return paths

    def _name_shut_doors(self, paths: list[Path], requests: Array, other_goals: Array) -> None:
        body, planner = self._body, self._planner
        if len(failed := may_be_shut_out(requests)):
            self._door_searcher = searcher = self._door_searcher or greedy_searcher()
            ways = Ways(body.space, *planner.view.built(), body.rule.keys, planner.ground, searcher)
            indexes, numbers, doors = ways.blame(requests, failed, other_goals)
            texts = [reason_text(Reason.SHUT_DOOR, names) for names in doors]
            for index, which in zip(indexes.tolist(), numbers.tolist(), strict=True):
                paths[index].reason = texts[which]


def pathfinder_in(
    world: World, radius: float, rule: Rule, layer: int = 0, searcher: Searcher | None = None
) -> Pathfinder:
    """A pathfinder on a running world, which keeps up as that changes.

    Those that take turns may share a `searcher`, which spares each taking memory for the graph.
    """
    body = Collider(world.space, read_radius(radius), in_effect(rule), layer)
    graphs, navigation = world.get(GraphCache), world.get(NavigationSystem)

    def ground() -> model.Ground:
        world.refresh()
        obstacles = world.get(ExternalChanges).obstacles_once_applied()
        return graphs.grounds.now(Traveller(body.rule, layer), obstacles)

    view = graphs.view(navigation.sizes.clearance_for(body.radius), body.rule.profile)
    finder = object.__new__(Pathfinder)
    finder._world = world
    finder._set_up(Planner(view, ground, searcher or new_searcher(world), body.rule.keys), body)
    return finder


def new_searcher(world: World) -> Searcher:
    return Searcher(world.options["heuristic_weight"], world.options["obstacle_cost"])


def pathfinder_for(world: World, row: int, searcher: Searcher | None = None) -> Pathfinder:
    """A pathfinder that finds what one agent would."""
    body = bodies_of(world.agents).body[row]
    return pathfinder_in(
        world, body["radius"], world.space.rule_at(row), int(body["layer"]), searcher
    )


def collider_of(finder: Pathfinder) -> Collider:
    """The body that a pathfinder plans for, to test against walls."""
    return finder._body


def planner_of(finder: Pathfinder) -> Planner:
    return finder._planner


def read_radius(radius: float) -> float:
    return number(radius, "radius", least=0, most=MAX_RADIUS)


def read_weight(weight: float) -> float:
    """Check a heuristic weight. All that are very large, infinity too, are greedy best-first."""
    return number(min(any_float(weight, "heuristic_weight"), 1e9), "heuristic_weight", least=0)


def _path(waypoints: Array, reply: tuple[Any, ...]) -> Path:
    """A path, from the fields of a request that the planner has filled in."""
    answer, reason, short, first, last, expanded, length, cost = reply
    why = _REASONS[reason]
    if answer in _FAILURES:
        return Path(PathStatus.UNREACHABLE, np.zeros((0, 2)), math.inf, math.inf, expanded, why)
    status = PathStatus.PARTIAL if short else PathStatus.FOUND
    return Path(status, as_pairs(waypoints["at"][first:last]), length, cost, expanded, why)


def would_block(
    world: World, wall: Wall, start: Place, goal: Place, radius: float, rule: Rule
) -> bool:
    """Whether a wall would cut the last way from `start` to `goal`.

    The geometry settles most cases. The rest are tried on a draft of the run's own graph.
    """
    world.refresh()
    space, graphs = world.space, world.get(GraphCache)
    clearance = world.get(NavigationSystem).sizes.clearance_for(radius)
    origin, target = centre_of(start, space), resolve(goal, space, rule)
    body = Collider(space, max(radius, POINT_RADIUS), rule := in_effect(rule))
    goals = target.goals if isinstance(target, Region) else np.array([target])
    spots = body.nearest_fits(np.append(goals, origin))
    origin, goals = spots[-1], spots[:-1][np.isfinite(spots[:-1])]
    if not (np.isfinite(origin) and len(goals)):
        return False
    wide, is_auto = clearance * _SURELY_OPEN, graphs.kind == GraphKind.AUTO
    if (verdict := _blocks_by_geometry(wall, body, origin, goals, wide, is_auto)) is not None:
        return verdict

    def reaches(plan: WallPlan) -> bool:
        graph, territory = graphs.view(clearance, rule.profile).trial(plan, rule.keys)
        ground = graphs.grounds.on(territory, space.doors, Traveller(rule), model.NO_OBSTACLES)
        return is_reachable(graph, ground, origin, goals, body.radius)

    return reaches(space.plan) and not reaches(with_wall(space.geometry, wall))


def _blocks_by_geometry(
    wall: Wall, body: Collider, start: complex, goals: Array, wide: float, is_auto: bool
) -> bool | None:
    """`would_block` without a graph, or None if unsure. Where `wide` fits, a graph has a way."""
    space, radius, rule, _ = body
    if len(space.geometry.one_way):
        return None  # the ground may be joined, and yet have no way
    points = shapely.points(as_pairs(np.append(goals, start)))
    if shapely.dwithin(wall.shape.boundary, points, wide).any():
        return None  # the wall would move an end of the way
    segments = space.profile_geometry(rule.profile).segments
    if passable := np.flatnonzero(space.doors_for(rule.keys, space.doors)).tolist():
        segments = segments.compress(~np.isin(segments["owner"], passable))
    cut = CutTest(
        space.plan.frame, segments, outline(trimmed(wall.shape, space.layout.bounds), solid=True)
    )
    roomy = cut.is_cut_off(start, goals, wide) if is_auto else None
    if roomy is not None and not roomy.after:
        return False
    if space.geometry.links:
        return None
    if (tight := cut.is_cut_off(start, goals, radius)).before:
        return False
    return True if tight.after and roomy is not None and not roomy.before else None
