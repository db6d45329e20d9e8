"""Shows an agent's search: open and closed nodes, and F, G and H."""

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import POINT, Array
from footfall.components.travel import ORDERS, ROUTES, WAYPOINT
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.text import Row
from footfall.game.tools.viewer.overlays.graphs import cell_centres
from footfall.game.world import World
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, GridGraph
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.requests.batching import write_requests
from footfall.systems.navigation.requests.planner import answer_requests, new_requests
from footfall.systems.navigation.search.workspace import (
    CLOSED,
    FIRST_DETOUR,
    Search,
    fitted,
    new_search,
)
from footfall.systems.navigation.system import NavigationSystem

_SLICES = 60  # ticks over which a finished search is played again
_HOVER = 10  # pixels


class SearchOverlay:
    """Shows one agent's real search.

    One under way is shown as it is. Most finish within a tick, too fast to see, so those are run
    again here, a slice for each tick.
    """

    def __init__(self, world: World, graphs: GraphCache, at_once: bool) -> None:
        self._world, self._graphs = world, graphs
        self._shown_move: tuple[int, int, int] | None = None
        self._points, self._g, self._h = np.zeros(0, POINT), np.zeros(0), np.zeros(0)
        self._at_once = at_once  # whether to show the search finished, for a still picture

    def draw(self, painter: Painter, row: int) -> None:
        queue = self._world.get(NavigationSystem).queue
        if queue.state.paused is not None and queue.state.paused.row == row:
            job = queue.paused_job()
            self._draw_state(painter, job.graph, queue.searcher.search, job.ground.cheapest)
        elif self._world.get(MoveTable).serial_of(row):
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
        """Run a copy of the agent's finished search as far as the ticks since it was chosen."""
        world, planned = self._world, int(self._world.agents[ROUTES]["planned"][row])
        if self._shown_move != (subject := (row, world.get(MoveTable).serial_of(row), planned)):
            self._shown_move = subject
            self._restart_search(row)
            self._continue_search(1 << 62)
            self._slice = 1 + self._search.state["work"][0] // _SLICES
            if not self._at_once:
                self._restart_search(row)
        self._continue_search(int(self._slice * (1 + world.clock.tick - self._began)))

    def _restart_search(self, row: int) -> None:
        world, settings = self._world, self._world.get(NavigationSystem).queue.settings
        plans, route = world.get(MoveTable).buffer, world.agents[ROUTES][row]
        self._request, self._regions = new_requests(1), plans.regions
        bodies, orders = bodies_of(world.agents), world.agents[ORDERS]
        write_requests(bodies, orders, plans.regions.table, np.array([row]), self._request)
        if route["last"] > route["first"]:
            self._request["start"] = plans.waypoints["at"][route["first"]]
        clearance = world.get(NavigationSystem).sizes.clearance_for(
            float(self._request["radius"][0])
        )
        key, traveller = world.get(NavigationSystem).queue.batcher.group_of(row)
        self._graph = self._graphs.view(clearance, key.profile).graph(keys=traveller.rule.keys)
        self._ground = self._graphs.grounds.now(traveller)
        search = new_search(settings.weight, settings.obstacle_cost)
        self._search = fitted(search, self._graph, self._ground)
        self._route = np.empty(len(self._search.visits) + 16, WAYPOINT)
        self._began = world.clock.tick

    def _continue_search(self, budget: int) -> None:
        if not self._request["answer"][0]:
            graph, ground, goals = self._graph, self._ground, self._regions.goals
            answer_requests(graph, ground, self._search, self._request, goals, self._route, budget)

    def _draw_state(self, painter: Painter, graph: Graph, search: Search, cheapest: float) -> None:
        state = search.state[0]
        nodes = np.flatnonzero(search.visits["stamp"] == (state["stamp"] or -1))
        visits, points = search.visits[nodes], _node_positions(graph, search, nodes)
        has_parent, is_closed = visits["parent"] >= 0, visits["slot"] == CLOSED
        parents = _node_positions(graph, search, visits["parent"][has_parent])
        painter.lines(parents, points[has_parent], palette.faded(palette.PINK, 0.45))
        painter.discs(points[is_closed], 0.07, palette.PINK, least=2)
        painter.discs(points[~is_closed], 0.1, palette.YELLOW, least=3, ring=1.2)
        offsets = points[:, None] - search.goals["anchor"][: state["goal_count"]]
        if isinstance(graph, GridGraph):
            sides = np.abs(offsets.real), np.abs(offsets.imag)
            offsets = np.maximum(*sides) + (np.sqrt(2) - 1) * np.minimum(*sides)
        ahead = np.abs(offsets).min(axis=1, initial=np.inf) * cheapest
        self._points, self._g, self._h = points, visits["cost"], ahead


def _node_positions(graph: Graph, search: Search, nodes: Array) -> Array:
    points, is_loose = np.zeros(len(nodes), POINT), nodes >= graph.size
    if isinstance(graph, GridGraph):
        points[~is_loose] = cell_centres(graph.frame, nodes[~is_loose])
    else:
        points[~is_loose] = graph.nodes["at"][nodes[~is_loose]]
    loose, state = nodes[is_loose] - graph.size, search.state[0]
    ends = np.where(loose == 0, state["start"], state["end"])
    points[is_loose] = np.where(loose < FIRST_DETOUR, ends, search.detours["at"][loose])
    return points
