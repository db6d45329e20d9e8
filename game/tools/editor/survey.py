"""What navigation makes of one version of a level."""

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.records import as_points
from footfall.components.travel import REASON_TEXTS, Reason
from footfall.game.arguments import as_pair
from footfall.game.levels.level import Level
from footfall.game.pathfinder import Path, Pathfinder, graphs_of
from footfall.systems.navigation.graphs.model import Graph, GraphKind, Network
from footfall.systems.navigation.requests.planner import Planner


class Survey:
    """If the graph cannot be built, `graph` is None and `problem` says why."""

    def __init__(self, level: Level, kind: GraphKind, radius: float, cell: float | None) -> None:
        self.level, self.kind, self.problem = level, kind, ""
        self.graph: Graph | None = None
        self._last: tuple[tuple[complex, complex], Path] | None = None
        graphs = graphs_of(level, kind, cell)
        self.waypoints = as_points(np.array(level.waypoints).reshape(-1, 2))
        self.fits = graphs.space.lines_are_clear(self.waypoints, self.waypoints, radius)
        try:
            planner = Planner(graphs.view(radius), graphs.grounds.now, 1.0, 0.0)
            self._finder = Pathfinder._using(planner, graphs.space, radius)
            self.graph = planner.view.graph()
        except FootfallError as error:
            self.problem = str(error)

    def path(self, ends: tuple[complex, complex]) -> Path | None:
        """The last answer is kept, since every frame asks."""
        if self.graph is None:
            return None
        if self._last is None or self._last[0] != ends:
            self._last = ends, self._finder.find(as_pair(ends[0]), as_pair(ends[1]))
        return self._last[1]

    def describe(self, path: Path) -> list[str]:
        if not path.reason:
            length, cost = f"{path.length:.2f}", f"{path.cost:.2f}"
            return [f"{length} m" if cost == length else f"{length} m, cost {cost}"]
        # On a painted graph the gap may be in the paint, so the walls must not get the blame.
        is_painted = isinstance(self.graph, Network) and not self.graph.is_complete
        is_apart = is_painted and path.reason == REASON_TEXTS[Reason.OTHER_AREA]
        why = "none of its connections join the start to the goal" if is_apart else path.reason
        return [f"Unreachable on the {self.kind} graph:", why]
