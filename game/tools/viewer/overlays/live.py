"""Overlays that show what the systems are doing. None of them changes the simulation."""

from collections.abc import Collection

import numpy as np
import shapely

from footfall.components.access import PLAIN, Rule
from footfall.components.body import bodies_of
from footfall.components.records import Array
from footfall.components.travel import ROUTES
from footfall.game.play.overlay_names import Overlay
from footfall.game.recording.frames import Frame
from footfall.game.simulation import Simulation
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.palette import faded
from footfall.game.tools.viewer.overlays.astar_overlay import Lesson
from footfall.game.tools.viewer.overlays.graphs import (
    area_colours,
    cells_in_view,
    draw_graph,
    rule_cells,
)
from footfall.game.tools.viewer.overlays.searches import SearchView
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, GraphKind
from footfall.systems.spatial.cell_grid import cell_for, frame_over
from footfall.systems.spatial.hashing import BY_ROW
from footfall.systems.spatial.outlines import polygons_of

_USUAL_RADIUS = 0.3  # m, for a world with no agents
_MOST_RANKS = 40
_MOST_SHADED_EDGES = 20_000  # of walls; beyond this, shrinking the floor would stall the window
_DENSITY_CELL = 0.5  # m
_DENSITY_CELLS = 100_000
_CRUSH = 3.0  # agents to a square metre, at the top of the scale
_BLUR = np.array([1, 4, 6, 4, 1]) / 16


class LiveOverlays:
    def __init__(self, sim: Simulation) -> None:
        self._engine = engine = sim._engine
        # Graphs are made and mended on demand, so looking at the simulation's own could change it.
        self._graphs = GraphCache(engine.space, engine.graphs.kind, engine.graphs.cell)
        view = Lesson if engine.graphs.kind == GraphKind.GRID else SearchView
        self.search: Lesson | SearchView = view(engine, self._graphs)
        self._areas: tuple[object, list[Figure]] = None, []

    def draw_below(
        self,
        painter: Painter,
        snapshot: Frame,
        overlays: Collection[Overlay],
        selected: int | None,
    ) -> None:
        engine = self._engine
        rows, row = engine.agents.everyone().rows, engine.agents.row_of.get(selected or 0)
        radii = snapshot.radii if row is None else snapshot.radii[rows == row]
        radius = float(radii[0]) if len(radii) else _USUAL_RADIUS
        rule = PLAIN if row is None else engine.space.rule_at(row)
        if Overlay.HASH in overlays:
            self._draw_hash(painter)
        if Overlay.AREAS in overlays:
            self._draw_areas(painter, radius, rule)
        if Overlay.GRAPH in overlays:
            draw_graph(painter, self._graph_for(radius, rule), by_area=False)
        if Overlay.SEARCH in overlays and row is not None:
            self.search.draw(painter, row)
        if Overlay.PATHS in overlays:
            self._draw_routes(painter, rows, snapshot.agents.at, _route_colour(len(rows)))
        if row is not None:
            self._draw_routes(
                painter, rows[rows == row], snapshot.agents.at[rows == row], palette.TEXT
            )

    def draw_above(
        self,
        painter: Painter,
        snapshot: Frame,
        overlays: Collection[Overlay],
        selected: int | None,
    ) -> None:
        if Overlay.QUEUE in overlays:
            self._draw_queue(painter)
        if (row := self._engine.agents.row_of.get(selected or 0)) is not None:
            if Overlay.SEARCH in overlays and isinstance(self.search, Lesson):
                self.search.draw_lists(painter)
            known = self._engine.perception.known_to(row)
            painter.discs(
                known["at"][~known["visible"] & (known["tick"] >= 0)],
                0.3,
                palette.YELLOW,
                least=4,
                ring=1,
            )

    def _draw_routes(
        self, painter: Painter, rows: Array, at: Array, colour: palette.Colour
    ) -> None:
        routes, waypoints = self._engine.agents[ROUTES], self._engine.move_table.buffer.waypoints
        sizes = routes["last"][rows] - routes["cursor"][rows]
        ends = np.cumsum(sizes)
        legs = waypoints[
            np.arange(sizes.sum()) + np.repeat(routes["cursor"][rows] - ends + sizes, sizes)
        ]
        starts = np.roll(legs["at"], 1)
        starts[(ends - sizes)[sizes > 0]] = at[sizes > 0]
        plain = ~(legs["shove"] | legs["jump"])
        painter.lines(starts[plain], legs["at"][plain], colour, 1.5)
        painter.lines(
            starts[legs["shove"]], legs["at"][legs["shove"]], palette.VERMILION, 2.5, dash=5
        )
        painter.discs(legs["at"][ends[sizes > 0] - 1], 0.1, colour, least=2.5)

    def _graph_for(self, radius: float, rule: Rule) -> Graph:
        return self._graphs.view(radius, rule.profile).graph(keys=rule.keys)

    def _draw_areas(self, painter: Painter, radius: float, rule: Rule) -> None:
        """For `auto`, the ground that the body's centre can reach. Others show their own labels."""
        space = self._engine.space
        if self._graphs.kind != GraphKind.AUTO or len(space.segments) > _MOST_SHADED_EDGES:
            draw_graph(painter, self._graph_for(radius, rule), by_area=True)
            return
        if self._areas[0] != (space.version, radius, rule):
            floor = space.floor_within(shapely.box(*space.layout.bounds), rule, fenced=True)
            parts = polygons_of(floor.buffer(-radius, quad_segs=4))
            parts, hues = parts[np.argsort(-shapely.area(parts))], len(palette.AREAS)
            self._areas = (
                (space.version, radius, rule),
                [Figure(list(parts[hue::hues])) for hue in range(hues)],
            )
        for figure, colour in zip(
            self._areas[1], area_colours(np.arange(len(palette.AREAS)), 0.22), strict=True
        ):
            painter.figure(figure, tuple(colour))

    def _draw_hash(self, painter: Painter) -> None:
        walls = self._engine.space.walls
        cells, box = cells_in_view(painter, walls.frame)
        counts = walls.starts[BY_ROW, cells + 1] - walls.starts[BY_ROW, cells]
        painter.image(_tinted(palette.BLUE, np.minimum(counts / 10, 0.6)), box)
        rule_cells(painter, walls.frame, faded(palette.BLUE, 0.35))

    def _draw_queue(self, painter: Painter) -> None:
        navigation, bodies = self._engine.navigation, bodies_of(self._engine.agents)
        queued, focus = navigation.queue.queued(), navigation.focus_point()
        at, radii = bodies.at, bodies.body["radius"]
        painter.discs(
            at[queued],
            radii[queued] + 4 / painter.camera.zoom,
            palette.YELLOW,
            ring=1.3,
        )
        for rank, row in enumerate(
            navigation.queue.in_priority_order(queued, focus)[:_MOST_RANKS], 1
        ):
            x, y = painter.camera.to_screen(at[row] + radii[row])
            painter.text([str(rank)], x + 6, y, (0, 0.5), palette.YELLOW)
        if focus is not None:
            painter.discs([focus], 0.0, palette.YELLOW, least=20, ring=1)
            if np.isfinite(navigation.queue.settings.range):
                painter.discs(
                    [focus], navigation.queue.settings.range, faded(palette.YELLOW, 0.5), ring=1
                )
        painter.text(
            [f"{len(queued):,} in the queue"],
            painter.camera.width / 2,
            painter.camera.height - 10,
            (0.5, 1),
            panel=True,
        )


def draw_density(painter: Painter, snapshot: Frame) -> None:
    at = snapshot.agents.at
    if not len(at):
        return
    box = at.real.min() - 3, at.imag.min() - 3, at.real.max() + 3, at.imag.max() + 3
    cell = max(_DENSITY_CELL, cell_for(box, _DENSITY_CELLS))
    # Cells keep to a fixed lattice, or the picture would shimmer as the box follows the crowd.
    frame = frame_over((box[0] // cell * cell, box[1] // cell * cell, *box[2:]), cell)
    low, high = frame.origin, frame.origin + complex(frame.columns, frame.rows) * cell
    span = (low.imag, high.imag), (low.real, high.real)
    density = np.histogram2d(at.imag, at.real, (frame.rows, frame.columns), span)[0] / cell**2
    for axis in (0, 1):
        density = sum(
            weight * np.roll(density, shift - 2, axis) for shift, weight in enumerate(_BLUR)
        )
    heat = np.minimum(density / _CRUSH, 1)[..., None]
    pixels = (1 - heat) * _tinted(palette.VERMILION, heat[..., 0] ** 0.6) + heat * 255 * np.array(
        palette.YELLOW
    )
    painter.image(pixels, (low.real, low.imag, high.real, high.imag), smooth=True)


def _tinted(colour: palette.Colour, alphas: Array) -> Array:
    pixels = np.empty((*alphas.shape, 4))
    pixels[..., :3], pixels[..., 3] = colour[:3], alphas
    return 255 * pixels


def draw_tracks(painter: Painter, snapshot: Frame, ids: Array, points: Array) -> None:
    """For a recording, which has no routes: where each agent in fact goes next."""
    is_here = np.isin(ids, snapshot.agents.ids)
    ids, points = (
        np.r_[snapshot.agents.ids, ids[is_here]],
        np.r_[snapshot.agents.at, points[is_here]],
    )
    order = np.argsort(ids, kind="stable")
    legs, points = np.flatnonzero(np.diff(ids[order]) == 0), points[order]
    legs = legs[points[legs] != points[legs + 1]]
    painter.lines(points[legs], points[legs + 1], _route_colour(len(snapshot.radii)), 1.5)


def _route_colour(agents: int) -> palette.Colour:
    return faded(palette.SKY, float(np.clip(4 / np.sqrt(agents + 1), 0.12, 0.7)))
