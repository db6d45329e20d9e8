"""The `search` overlay: open and closed nodes, and F, G and H. On a grid, it shows plain A*."""

from itertools import islice

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, POINT, Array
from footfall.components.travel import ORDERS, PATH_REQUESTS, ROUTES, WAYPOINT
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.cells import cells_in_view
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.drawing.text import Row
from footfall.game.tools.viewer.overlays.graphs import cell_centres, draw_borders
from footfall.game.tools.viewer.overlays.plain_astar import PlainAStar, Visit
from footfall.game.world import World
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, GridGraph
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.requests.batching import write_requests
from footfall.systems.navigation.requests.planner import answer_requests, new_requests
from footfall.systems.navigation.search import workspace
from footfall.systems.navigation.search.workspace import CLOSED, FIRST_DETOUR, Search
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.spatial.cell_grid import cell_of

_SLICES = 60  # ticks over which a finished search is played again
_HOVER = 10  # pixels
_MOST_STEPS = 100_000
_LISTED = 6  # cells of each list
_ARROWED_CELL, _NUMBERED_CELL, _FULLY_NUMBERED_CELL = 9, 34, 58  # pixels
_MOST_NUMBERED = 600
_PANEL_BOTTOM = 64  # pixels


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
        world, navigation = self._world, self._world.get(NavigationSystem)
        plans, route = world.get(MoveTable).buffer, world.agents[ROUTES][row]
        self._request, self._regions = new_requests(1), plans.regions
        bodies, orders = bodies_of(world.agents), world.agents[ORDERS]
        write_requests(bodies, orders, plans.regions.table, np.array([row]), self._request)
        if route["last"] > route["first"]:
            self._request["start"] = plans.waypoints["at"][route["first"]]
        clearance = navigation.sizes.clearance_for(float(self._request["radius"][0]))
        key, traveller = navigation.queue.batcher.group_of(row)
        self._graph = self._graphs.view(clearance, key.profile).graph(keys=traveller.rule.keys)
        self._ground = self._graphs.grounds.now(traveller)
        settings = navigation.queue.settings
        search = workspace.new_search(settings.weight, settings.obstacle_cost)
        self._search = workspace.fitted(search, self._graph, self._ground)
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


class AStarOverlay:
    """Shows plain A* on one agent's move, a step for each tick."""

    def __init__(self, world: World, graphs: GraphCache, at_once: bool) -> None:
        self._world, self._graphs = world, graphs
        self._shown_move: tuple[int, int] | None = None
        self._search: PlainAStar | None = None
        self._began = 0  # the tick at which it had taken no step
        self._at_once = at_once  # whether to show the search finished, for a still picture

    def step(self, steps: int) -> None:
        """Take so many more steps, or fewer, while time stands still."""
        if self._search is not None:
            self._began = self._world.clock.tick - max(len(self._search.closed) + steps, 0)
            self._catch_up()

    def draw(self, painter: Painter, row: int) -> None:
        if self._shown_move != (subject := (row, self._world.get(MoveTable).serial_of(row))):
            self._shown_move, self._began = subject, self._world.clock.tick
            self._search = self._new_search(row) if subject[1] else None
        if (search := self._catch_up()) is not None:
            self._draw_cells(painter, search)
            self._draw_parents(painter, search)
            self._draw_numbers(painter, search)

    def draw_open_and_closed(self, painter: Painter) -> None:
        if (search := self._search) is None:
            return
        rows: list[Row] = [f"Plain A*, step {len(search.closed):,}. F = G + H"]
        if search.is_over:
            rows.append("No way to the goal" if search.found is None else "The goal is closed")
        rows += ["", f"Open: {len(search.open):,}, least F first"]
        rows += [self._list_row(cell, search.open[cell]) for cell in search.next_up(_LISTED)]
        rows += ["", f"Closed: {len(search.closed):,}, latest first"]
        rows += [self._list_row(*it) for it in islice(reversed(search.closed.items()), _LISTED)]
        middle = cell_centres(self._cells, np.array([self._ends[0], self._ends[1][0]])).mean()
        is_right = middle.real < painter.camera.centre.real  # on the side away from the search
        x = painter.camera.width - 10 if is_right else 10
        painter.text(rows, x, _PANEL_BOTTOM, (float(is_right), 0), panel=True)

    def describe(self, point: complex, zoom: float) -> list[Row]:
        """The costs and parent of the cell at `point`, as rows of a panel."""
        if (search := self._search) is None:
            return []
        cell = cell_of(self._cells, point)
        if (visit := search.open.get(cell) or search.closed.get(cell)) is None:
            return []
        return [
            (self._cell_label(cell), "open" if cell in search.open else "closed"),
            ("F", f"{visit.f:.2f}"),
            ("G", f"{visit.g:.2f} so far"),
            ("H", f"{visit.h:.2f} at least to go"),
            ("parent", "none" if visit.parent is None else self._cell_label(visit.parent)),
        ]

    def _new_search(self, row: int) -> PlainAStar | None:
        world, plans = self._world, self._world.get(MoveTable).buffer
        rule = world.space.rule_at(row)
        order, route = world.agents[ORDERS][row], world.agents[ROUTES][row]
        clearance = float(world.agents[PATH_REQUESTS]["clearance"][row])
        grid = self._graphs.view(clearance, rule.profile).graph(keys=rule.keys)
        if not isinstance(grid, GridGraph) or not grid.free.any():
            return None
        start, goals = bodies_of(world.agents).at[row], [order["goal"]]
        if route["last"] > route["first"]:
            start, *goals = plans.waypoints["at"][[route["first"], route["last"] - 1]]
        elif order["place"] != NOBODY:
            region = plans.regions.table[order["place"]]
            goals = list(plans.regions.goals[region["first_goal"] : region["last_goal"]])
        self._grid, self._cells, free = grid, grid.frame, np.flatnonzero(grid.free)
        centres = cell_centres(self._cells, free)
        first, *lasts = (int(free[np.abs(centres - point).argmin()]) for point in (start, *goals))
        self._ends = first, lasts
        return PlainAStar(grid, *self._ends)

    def _catch_up(self) -> PlainAStar | None:
        """Step the search, from its start if need be, until it has taken the steps now due."""
        ticks = self._world.clock.tick - self._began
        wanted = _MOST_STEPS if self._at_once else min(ticks, _MOST_STEPS)
        if self._search is not None and len(self._search.closed) > wanted:
            self._search = PlainAStar(self._grid, *self._ends)
        while self._search and len(self._search.closed) < wanted and not self._search.is_over:
            self._search.step()
        return self._search

    def _draw_cells(self, painter: Painter, search: PlainAStar) -> None:
        cells, box = cells_in_view(painter, self._cells)
        colours = np.zeros((*cells.shape, 4))
        colours[~self._grid.free[cells]] = faded(palette.BACKDROP, 0.5)
        for members, colour in (
            (search.closed, faded(palette.PINK, 0.3)),
            (search.open, faded(palette.YELLOW, 0.35)),
            (self._ends[1], faded(palette.GREEN, 0.7)),
            (search.next_up(search.found is None), faded(palette.YELLOW, 0.75)),
        ):
            colours[np.isin(cells, list(members))] = colour
        painter.image(255 * colours, box)
        draw_borders(painter, self._cells, faded(palette.WALL, 0.6))

    def _draw_parents(self, painter: Painter, search: PlainAStar) -> None:
        visits = search.closed | search.open
        pairs = [(cell, visit.parent) for cell, visit in visits.items() if visit.parent]
        if pairs and self._cells.cell * painter.camera.zoom >= _ARROWED_CELL:
            cells, parents = cell_centres(self._cells, np.array(pairs)).T
            # Astride the border, which leaves the middle of each cell for its numbers.
            tails, heads = cells + (parents - cells) * 0.36, cells + (parents - cells) * 0.64
            barbs = [heads + (tails - heads) * complex(0.4, side) for side in (-0.3, 0.3)]
            starts = np.concatenate([tails, *barbs])
            painter.lines(starts, np.tile(heads, 3), faded(palette.TEXT, 0.6))
        path = search.path_to(next(reversed(search.closed), None))
        way = cell_centres(self._cells, np.array(path, int))
        painter.lines(way[:-1], way[1:], palette.PINK if search.found is None else palette.GREEN, 3)

    def _draw_numbers(self, painter: Painter, search: PlainAStar) -> None:
        side, visits = self._cells.cell * painter.camera.zoom, search.closed | search.open
        if side >= _NUMBERED_CELL:
            cells = np.intersect1d(cells_in_view(painter, self._cells)[0], list(visits))
            centres = cell_centres(self._cells, cells)
            for cell, at in zip(cells[:_MOST_NUMBERED].tolist(), centres, strict=False):
                it = visits[cell]
                in_full = f"F {it.f:.1f}\nG {it.g:.1f}\nH {it.h:.1f}"
                text = in_full if side >= _FULLY_NUMBERED_CELL else f"{it.f:.1f}"
                painter.label(text, at, palette.TEXT, (0.5, 0.5))

    def _cell_label(self, cell: int) -> str:
        at = cell_centres(self._cells, np.array(cell))
        return f"{at.real:.1f}, {at.imag:.1f}"

    def _list_row(self, cell: int, visit: Visit) -> Row:
        return self._cell_label(cell), f"{visit.f:.2f} = {visit.g:.2f} + {visit.h:.2f}"
