"""The `search` overlay on a grid: plain A*, one cell a step, with its lists and its sums."""

import itertools

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, Array
from footfall.components.travel import ORDERS, PATH_REQUESTS, ROUTES
from footfall.game.engine.core import Engine
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.lettering import Row
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.overlays.graphs import cells_in_view, rule_cells
from footfall.game.tools.viewer.overlays.plain_astar import PlainAStar, Visit
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GridGraph
from footfall.systems.spatial.cell_grid import cell_of

_MOST_STEPS = 100_000
_LISTED = 6  # cells of each list
_ARROWED_CELL, _NUMBERED_CELL, _FULLY_NUMBERED_CELL = 9, 34, 58  # pixels
_MOST_NUMBERED = 600
_PANEL_BOTTOM = 64  # pixels


class Lesson:
    """It takes a step for each tick, and `turn` takes more or fewer while time stands still."""

    def __init__(self, engine: Engine, graphs: GraphCache) -> None:
        self._engine, self._graphs = engine, graphs
        self._subject: tuple[int, int] | None = None
        self._search: PlainAStar | None = None
        self._began = 0  # the tick at which it had taken no step
        self.at_once = False  # for a still picture

    def turn(self, steps: int) -> None:
        if self._search is not None:
            self._began = self._engine.clock.tick - max(len(self._search.closed) + steps, 0)
            self._catch_up()

    def draw(self, painter: Painter, row: int) -> None:
        if self._subject != (subject := (row, self._engine.move_table.serial_of(row))):
            self._subject, self._began = subject, self._engine.clock.tick
            self._search = self._set(row) if subject[1] else None
        if (search := self._catch_up()) is not None:
            self._draw_cells(painter, search)
            self._draw_parents(painter, search)
            self._draw_numbers(painter, search)

    def draw_lists(self, painter: Painter) -> None:
        if (search := self._search) is None:
            return
        rows: list[Row] = [f"Plain A*, step {len(search.closed):,}. F = G + H"]
        if search.is_over:
            rows.append("No way to the goal" if search.found is None else "The goal is closed")
        rows += ["", f"Open: {len(search.open):,}, least F first"]
        rows += [self._row(cell, search.open[cell]) for cell in search.next_up(_LISTED)]
        rows += ["", f"Closed: {len(search.closed):,}, latest first"]
        rows += [
            self._row(*it) for it in itertools.islice(reversed(search.closed.items()), _LISTED)
        ]
        middle = self._centres(np.array([self._ends[0], self._ends[1][0]])).mean()
        is_right = middle.real < painter.camera.centre.real  # on the side away from the search
        x = painter.camera.width - 10 if is_right else 10
        painter.text(rows, x, _PANEL_BOTTOM, (float(is_right), 0), panel=True)

    def describe(self, point: complex, zoom: float) -> list[Row]:
        """The cell under the cursor."""
        if (search := self._search) is None:
            return []
        cell = cell_of(self._grid.frame, point)
        if (visit := search.open.get(cell) or search.closed.get(cell)) is None:
            return []
        return [
            (self._name(cell), "open" if cell in search.open else "closed"),
            ("F", f"{visit.f:.2f}"),
            ("G", f"{visit.g:.2f} so far"),
            ("H", f"{visit.h:.2f} at least to go"),
            ("parent", "none" if visit.parent is None else self._name(visit.parent)),
        ]

    def _set(self, row: int) -> PlainAStar | None:
        engine, plans, rule = (
            self._engine,
            self._engine.move_table.buffer,
            self._engine.space.rule_at(row),
        )
        order, route = engine.agents[ORDERS][row], engine.agents[ROUTES][row]
        clearance = float(engine.agents[PATH_REQUESTS]["clearance"][row])
        grid = self._graphs.view(clearance, rule.profile).graph(keys=rule.keys)
        if not isinstance(grid, GridGraph) or not grid.free.any():
            return None
        start, goals = bodies_of(engine.agents).at[row], [order["goal"]]
        if route["last"] > route["first"]:
            start, goals = (
                plans.waypoints["at"][route["first"]],
                [plans.waypoints["at"][route["last"] - 1]],
            )
        elif order["place"] != NOBODY:
            region = plans.regions.table[order["place"]]
            goals = list(plans.regions.goals[region["first_goal"] : region["last_goal"]])
        self._grid, free = grid, np.flatnonzero(grid.free)
        centres = self._centres(free)
        first, *lasts = (int(free[np.abs(centres - point).argmin()]) for point in (start, *goals))
        self._ends = first, lasts
        return PlainAStar(grid, *self._ends)

    def _catch_up(self) -> PlainAStar | None:
        wanted = (
            _MOST_STEPS if self.at_once else min(self._engine.clock.tick - self._began, _MOST_STEPS)
        )
        if self._search is not None and len(self._search.closed) > wanted:
            self._search = PlainAStar(self._grid, *self._ends)
        while self._search and len(self._search.closed) < wanted and not self._search.is_over:
            self._search.step()
        return self._search

    def _draw_cells(self, painter: Painter, search: PlainAStar) -> None:
        cells, box = cells_in_view(painter, self._grid.frame)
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
        rule_cells(painter, self._grid.frame, faded(palette.WALL, 0.6))

    def _draw_parents(self, painter: Painter, search: PlainAStar) -> None:
        pairs = [
            (cell, it.parent) for cell, it in (search.closed | search.open).items() if it.parent
        ]
        if pairs and self._grid.frame.cell * painter.camera.zoom >= _ARROWED_CELL:
            cells, parents = self._centres(np.array(pairs)).T
            # Astride the border, which leaves the middle of each cell for its numbers.
            tails, heads = cells + (parents - cells) * 0.36, cells + (parents - cells) * 0.64
            barbs = [heads + (tails - heads) * complex(0.4, side) for side in (-0.3, 0.3)]
            painter.lines(
                np.concatenate([tails, *barbs]), np.tile(heads, 3), faded(palette.TEXT, 0.6)
            )
        way = self._centres(np.array(search.way_to(next(reversed(search.closed), None)), int))
        painter.lines(way[:-1], way[1:], palette.PINK if search.found is None else palette.GREEN, 3)

    def _draw_numbers(self, painter: Painter, search: PlainAStar) -> None:
        side, visits = self._grid.frame.cell * painter.camera.zoom, search.closed | search.open
        if side >= _NUMBERED_CELL:
            cells = np.intersect1d(cells_in_view(painter, self._grid.frame)[0], list(visits))
            for cell, at in zip(
                cells[:_MOST_NUMBERED].tolist(), self._centres(cells), strict=False
            ):
                it = visits[cell]
                in_full = f"F {it.f:.1f}\nG {it.g:.1f}\nH {it.h:.1f}"
                text = in_full if side >= _FULLY_NUMBERED_CELL else f"{it.f:.1f}"
                painter.label(text, at, palette.TEXT, (0.5, 0.5))

    def _centres(self, cells: Array) -> Array:
        frame = self._grid.frame
        rows, columns = np.divmod(cells, frame.columns)
        points: Array = frame.origin + (columns + 0.5 + 1j * (rows + 0.5)) * frame.cell
        return points

    def _name(self, cell: int) -> str:
        at = self._centres(np.array(cell))
        return f"{at.real:.1f}, {at.imag:.1f}"

    def _row(self, cell: int, visit: Visit) -> Row:
        return self._name(cell), f"{visit.f:.2f} = {visit.g:.2f} + {visit.h:.2f}"
