"""Shows an agent's search: open and closed nodes, and F, G and H."""

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import POINT, Array
from footfall.components.travel import ORDERS, ROUTES, WAYPOINT
from footfall.game.engine.core import Engine
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.lettering import Row
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, GridGraph
from footfall.systems.navigation.requests.answering import answer_requests
from footfall.systems.navigation.requests.batching import write_requests
from footfall.systems.navigation.requests.planner import new_requests
from footfall.systems.navigation.search.workspace import (
    CLOSED,
    FIRST_DETOUR,
    Search,
    fitted,
    new_search,
)

_SLICES = 60  # ticks over which a finished search is played again
_HOVER = 10  # pixels


class SearchView:
    """A search under way is shown as it is. Most finish within a tick, too fast to see, so those
    are run again here, a slice for each tick."""

    def __init__(self, engine: Engine, graphs: GraphCache) -> None:
        self._engine, self._graphs = engine, graphs
        self._subject: tuple[int, int, int] | None = None
        self._points, self._g, self._h = np.zeros(0, POINT), np.zeros(0), np.zeros(0)
        self.at_once = False  # for a still picture

    def draw(self, painter: Painter, row: int) -> None:
        queue = self._engine.navigation.queue
        if queue.state.paused is not None and queue.state.paused.row == row:
            job = queue.paused_job()
            self._draw_state(painter, job.graph, queue.searcher.search, job.ground.cheapest)
        elif self._engine.move_table.serial_of(row):
            self._replay(row)
            self._draw_state(painter, self._graph, self._search, self._ground.cheapest)

    def describe(self, point: complex, zoom: float) -> list[Row]:
        """The costs of the node under the cursor."""
        distances = np.abs(self._points - point) * zoom
        if not len(distances) or distances.min() > _HOVER:
            return []
        g, h = self._g[distances.argmin()], self._h[distances.argmin()]
        return [("F", f"{g + h:.2f}"), ("G", f"{g:.2f} so far"), ("H", f"{h:.2f} at least to go")]

    def _replay(self, row: int) -> None:
        engine, planned = self._engine, int(self._engine.agents[ROUTES]["planned"][row])
        if self._subject != (subject := (row, engine.move_table.serial_of(row), planned)):
            self._subject = subject
            self._restart(row)
            self._advance(1 << 62)
            self._slice = 1 + self._search.state["work"][0] // _SLICES
            if not self.at_once:
                self._restart(row)
        self._advance(int(self._slice * (1 + engine.clock.tick - self._began)))

    def _restart(self, row: int) -> None:
        engine, settings = self._engine, self._engine.navigation.queue.settings
        plans, route = engine.move_table.buffer, engine.agents[ROUTES][row]
        self._request, self._regions = new_requests(1), plans.regions
        bodies, orders = bodies_of(engine.agents), engine.agents[ORDERS]
        write_requests(bodies, orders, plans.regions.table, np.array([row]), self._request)
        if route["last"] > route["first"]:
            self._request["start"] = plans.waypoints["at"][route["first"]]
        clearance = engine.navigation.sizes.clearance_for(float(self._request["radius"][0]))
        key, traveller = engine.navigation.queue.batcher.group_of(row)
        self._graph = self._graphs.view(clearance, key.profile).graph(keys=traveller.rule.keys)
        self._ground = self._graphs.grounds.now(traveller)
        self._search = fitted(
            new_search(settings.weight, settings.obstacle_cost), self._graph, self._ground
        )
        self._route = np.empty(len(self._search.visits) + 16, WAYPOINT)
        self._began = engine.clock.tick

    def _advance(self, budget: int) -> None:
        if not self._request["answer"][0]:
            answer_requests(
                self._graph,
                self._ground,
                self._search,
                self._request,
                self._regions.goals,
                self._route,
                budget,
            )

    def _draw_state(self, painter: Painter, graph: Graph, search: Search, cheapest: float) -> None:
        state = search.state[0]
        nodes = np.flatnonzero(search.visits["stamp"] == (state["stamp"] or -1))
        visits, points = search.visits[nodes], _positions(graph, search, nodes)
        has_parent, is_closed = visits["parent"] >= 0, visits["slot"] == CLOSED
        parents = _positions(graph, search, visits["parent"][has_parent])
        painter.lines(parents, points[has_parent], palette.faded(palette.PINK, 0.45))
        painter.discs(points[is_closed], 0.07, palette.PINK, least=2)
        painter.discs(points[~is_closed], 0.1, palette.YELLOW, least=3, ring=1.2)
        offsets = points[:, None] - search.goals["anchor"][: state["goal_count"]]
        if isinstance(graph, GridGraph):
            sides = np.abs(offsets.real), np.abs(offsets.imag)
            offsets = np.maximum(*sides) + (np.sqrt(2) - 1) * np.minimum(*sides)
        ahead = np.abs(offsets).min(axis=1, initial=np.inf) * cheapest
        self._points, self._g, self._h = points, visits["cost"], ahead


def _positions(graph: Graph, search: Search, nodes: Array) -> Array:
    points, is_loose = np.zeros(len(nodes), POINT), nodes >= graph.size
    if isinstance(graph, GridGraph):
        row, column = np.divmod(nodes[~is_loose], graph.frame.columns)
        points[~is_loose] = (
            graph.frame.origin + (column + 0.5 + 1j * (row + 0.5)) * graph.frame.cell
        )
    else:
        points[~is_loose] = graph.nodes["at"][nodes[~is_loose]]
    loose, state = nodes[is_loose] - graph.size, search.state[0]
    ends = np.where(loose == 0, state["start"], state["end"])
    points[is_loose] = np.where(loose < FIRST_DETOUR, ends, search.detours["at"][loose])
    return points
