"""Paths without a simulation."""

import copy
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from footfall.components.access import PLAIN, Access, Rule, rule_of
from footfall.components.atomic import SIMULATIONS, CallLock, atomic_members
from footfall.components.body import MAX_RADIUS
from footfall.components.errors import FootfallError, number, positive
from footfall.components.fields import any_float
from footfall.components.records import Array, as_pairs
from footfall.components.travel import REASON_TEXTS
from footfall.game.arguments import PointLike, read_choice, read_flag, read_point, read_points
from footfall.game.levels.level import Level, space_of
from footfall.game.places import Place, resolve
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind, GridGraph, Traveller
from footfall.systems.navigation.regions import Region, nearest_in_place, pack
from footfall.systems.navigation.requests.planner import NO_OTHER_GOALS, Planner, new_requests
from footfall.systems.navigation.search.workspace import REQUEST, Answer
from footfall.systems.spatial.per_agent_geometry import in_effect
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import POINT_RADIUS

_FIELDS = REQUEST.names or ()
_FIRST_REPLY_FIELD = _FIELDS.index("end")
_LEFT_BLANK = (0,) * (len(_FIELDS) - _FIELDS.index("smooth") - 1)
_FAILURES = frozenset({Answer.BY_AREA.value, Answer.EXHAUSTED.value})
_REASONS = {reason.value: text for reason, text in REASON_TEXTS.items()}
_FIRST_BARE_AREA = 1 << 31  # above any label that a graph gives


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
        self._call_lock = CallLock()
        graphs, size = graphs_of(level, graph, cell), read_radius(radius)
        rule, weight = (
            in_effect(rule_of(access), graphs.space.layout),
            read_weight(heuristic_weight),
        )
        ground = functools.partial(graphs.grounds.now, Traveller(rule))
        planner = Planner(graphs.view(size, rule.profile), ground, weight, 0.0, rule.keys)
        self._set_up(planner, graphs.space, size, rule)

    @classmethod
    def _using(
        cls, planner: Planner, space: Space, radius: float, rule: Rule = PLAIN
    ) -> "Pathfinder":
        finder = object.__new__(cls)
        finder._set_up(planner, space, radius, rule)
        return finder

    def _set_up(self, planner: Planner, space: Space, radius: float, rule: Rule) -> None:
        self._planner, self._space, self._radius, self._rule = planner, space, radius, rule
        self._again: Callable[[], Pathfinder] | None = None  # how its simulation made it
        self._one = new_requests(1)
        self._bare_areas: list[complex] = []
        planner.prepare()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Pathfinder":
        """One on a level alone has nothing that changes."""
        return self if self._again is None else copy.deepcopy(self._again, memo)()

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
        origin, target = read_point(start, "start"), resolve(goal, self._space, self._rule)
        others = NO_OTHER_GOALS
        if isinstance(target, Region):
            others, nearest = target.goals, np.array([origin])
            nearest_in_place(pack([target]), 0, nearest)
            target = nearest[0]
        slack = math.inf if read_flag(partial, "partial") else 0.0
        self._one[0] = (
            origin,
            target,
            self._radius,
            slack,
            math.inf,
            0,
            len(others),
            read_flag(smooth, "smooth"),
            *_LEFT_BLANK,
        )
        return self._answer(self._one, others)[0]

    def find_many(
        self,
        starts: Sequence[PointLike] | Array,
        goals: Sequence[PointLike] | Array,
        partial: bool = False,
        smooth: bool = True,
    ) -> Sequence[Path]:
        """One path from each start to its goal."""
        origins, targets = read_points(starts, "starts"), read_points(goals, "goals")
        if len(origins) != len(targets):
            raise FootfallError(f"there are {len(origins)} starts but {len(targets)} goals")
        requests = new_requests(len(origins))
        requests["radius"], requests["smooth"] = self._radius, read_flag(smooth, "smooth")
        requests["slack"] = math.inf if read_flag(partial, "partial") else 0.0
        requests["start"], requests["goal"] = origins, targets
        return self._answer(requests, NO_OTHER_GOALS)

    def area_at(self, point: PointLike) -> int | None:
        """A label shared by all the ground that can be walked to from `point`, links aside.

        None where the body cannot stand. Labels hold only until the world changes.
        """
        points, walls = np.array([read_point(point, "point")]), self._space.walls_for(self._rule)
        spot = complex(self._space.depenetrate(points, self._radius, walls)[0])
        if not math.isfinite(spot.real):
            return None
        area = self._planner.area_at(spot, max(self._radius, POINT_RADIUS))
        return area if area >= 0 else self._bare_area(spot)

    def line_is_clear(self, a: PointLike, b: PointLike) -> bool:
        """Whether the body can slide straight from `a` to `b`, past all that it may not cross."""
        ends = np.array([read_point(a, "a"), read_point(b, "b")])
        return bool(self._are_clear(ends[:1], ends[1:])[0])

    def _are_clear(self, starts: Array, ends: Array) -> Array:
        walls = self._space.walls_for(self._rule)
        return self._space.lines_are_clear(starts, ends, self._radius, walls)

    def _bare_area(self, spot: complex) -> int:
        """Ground with no node in view is told apart by the first point asked about in it."""
        known = np.array([*self._bare_areas, spot])
        in_view = self._are_clear(known, np.full(len(known), spot))
        index = int(in_view.argmax())
        if index == len(self._bare_areas):
            self._bare_areas.append(spot)
        return _FIRST_BARE_AREA + index

    def _answer(self, requests: Array, other_goals: Array) -> list[Path]:
        waypoints = self._planner.answer(requests, other_goals)
        return [_path(waypoints, *reply[_FIRST_REPLY_FIELD:]) for reply in requests.tolist()]


def graphs_of(level: Level, graph: GraphKind | str, cell: float | None) -> GraphCache:
    kind = read_choice(graph, GraphKind, "graph")
    return GraphCache(space_of(level), kind, None if cell is None else positive(cell, "cell"))


def read_radius(radius: float) -> float:
    return number(radius, "radius", least=0, most=MAX_RADIUS)


def read_weight(weight: float) -> float:
    """Any weight this large is greedy best-first, infinity included."""
    return number(min(any_float(weight, "heuristic_weight"), 1e9), "heuristic_weight", least=0)


def _path(
    waypoints: Array,
    end: complex,
    answer: int,
    reason: int,
    short: bool,
    first: int,
    last: int,
    expanded: int,
    length: float,
    cost: float,
) -> Path:
    why = _REASONS[reason]
    if answer in _FAILURES:
        return Path(PathStatus.UNREACHABLE, np.zeros((0, 2)), math.inf, math.inf, expanded, why)
    status = PathStatus.PARTIAL if short else PathStatus.FOUND
    return Path(status, as_pairs(waypoints["at"][first:last]), length, cost, expanded, why)
