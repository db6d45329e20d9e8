"""The navigation graph of one version of a level, and test paths on it."""

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import as_points
from footfall.components.store import Store
from footfall.components.travel import REASON_TEXTS, Reason
from footfall.game.levels.level import Level, space_of
from footfall.game.pathfinder import Path, Pathfinder, planner_of
from footfall.systems.arguments import as_pair
from footfall.systems.navigation.graphs.model import Graph, GraphKind, Network


class GraphPreview:
    """A level's graph for one radius. If it cannot be built, it is None and `problem` says why."""

    def __init__(self, level: Level, kind: GraphKind, radius: float, cell: float | None) -> None:
        self.level, self.kind, self.problem = level, kind, ""
        self.graph: Graph | None = None
        self._last: tuple[tuple[complex, complex], Path] | None = None
        self.waypoints = as_points(np.array(level.waypoints).reshape(-1, 2))
        self.fits = space_of(level, Store()).lines_are_clear(self.waypoints, self.waypoints, radius)
        try:
            self._finder = Pathfinder(level, kind, radius, cell=cell)
            self.graph = planner_of(self._finder).view.graph()
        except FootfallError as error:
            self.problem = str(error)

    def path(self, ends: tuple[complex, complex]) -> Path | None:
        """The path between two points, if there is a graph. It is cached, as every frame asks."""
        if self.graph is None:
            return None
        if self._last is None or self._last[0] != ends:
            self._last = ends, self._finder.find(as_pair(ends[0]), as_pair(ends[1]))
        return self._last[1]

    def describe(self, path: Path) -> list[str]:
        """Lines that give a path's length and cost, or say why there is none."""
        if not path.reason:
            length, cost = f"{path.length:.2f}", f"{path.cost:.2f}"
            return [f"{length} m" if cost == length else f"{length} m, cost {cost}"]
        # On a painted graph the gap may be in the paint, so the walls must not get the blame.
        is_painted = isinstance(self.graph, Network) and not self.graph.is_complete
        is_apart = is_painted and path.reason == REASON_TEXTS[Reason.OTHER_AREA]
        why = "none of its connections join the start to the goal" if is_apart else path.reason
        return [f"Unreachable on the {self.kind} graph:", why]
