"""The `search` overlay on a grid: plain A*, one cell a step, with its lists and its sums."""

from itertools import islice

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import NOBODY
from footfall.components.travel import ORDERS, PATH_REQUESTS, ROUTES
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.drawing.text import Row
from footfall.game.tools.viewer.overlays.graphs import (
    cell_centres,
    cells_in_view,
    draw_cell_borders,
)
from footfall.game.tools.viewer.overlays.plain_astar import PlainAStar, Visit
from footfall.game.world import World
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GridGraph
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.spatial.cell_grid import cell_of

_MOST_STEPS = 100_000
_LISTED = 6  # cells of each list
_ARROWED_CELL, _NUMBERED_CELL, _FULLY_NUMBERED_CELL = 9, 34, 58  # pixels
_MOST_NUMBERED = 600
_PANEL_BOTTOM = 64  # pixels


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
        draw_cell_borders(painter, self._cells, faded(palette.WALL, 0.6))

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
