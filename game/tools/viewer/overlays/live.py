"""Overlays that show what the systems are doing. None of them changes the simulation."""

import numpy as np
import shapely

from footfall.components.access import PLAIN, Rule
from footfall.components.body import bodies_of
from footfall.components.records import Array
from footfall.components.travel import ROUTES
from footfall.game.overlay_names import Overlay, Overlays
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.cells import cells_in_view, tinted
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.game.tools.viewer.overlays.graphs import draw_borders, draw_graph
from footfall.game.tools.viewer.overlays.search_overlay import AStarOverlay, SearchOverlay
from footfall.game.world import World
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import Graph, GraphKind
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.spatial.cell_grid import cell_for, frame_over, padded
from footfall.systems.spatial.hashing import BY_ROW
from footfall.systems.spatial.outlines import polygons_of

_USUAL_RADIUS = 0.3  # m, for a world with no agents
_MOST_RANKS = 40
_MOST_SHADED_EDGES = 20_000  # of walls; beyond this, shrinking the floor would stall the window
_DENSITY_CELL = 0.5  # m
_DENSITY_CELLS = 100_000
_FULL_DENSITY = 3.0  # agents to a square metre, at the top of the scale
_BLUR = np.array([1, 4, 6, 4, 1]) / 16


class LiveOverlays:
    """Draws the overlays that read a live simulation, and not only a frame."""

    def __init__(self, world: World, is_still: bool = False) -> None:
        self.world, own = world, world.get(GraphCache)
        # Graphs are built and repaired on demand, so using the simulation's own could change it.
        self._graphs = GraphCache(world.space, own.kind, own.cell)
        view = AStarOverlay if own.kind == GraphKind.GRID else SearchOverlay
        self.search: AStarOverlay | SearchOverlay = view(world, self._graphs, is_still)
        self._areas: tuple[object, list[Figure]] = None, []
        self._restores = world.store.restores

    def is_for(self, world: World) -> bool:
        """Whether it still serves: what it has worked out does not outlast a restore."""
        return world is self.world and world.store.restores == self._restores

    def draw_below(
        self, painter: Painter, frame: Frame, overlays: Overlays, selected: int | None
    ) -> None:
        """Draw what goes under walls and agents: the hash, areas, graph, search and routes."""
        world = self.world
        (rows, entities, _), row = world.agents.everyone(), world.agents.row_of.get(selected or 0)
        if len(rows) > len(frame.radii):  # fog hides the rest
            rows = rows[np.searchsorted(entities, frame.agents.ids)]
        radii = frame.radii if row is None else frame.radii[rows == row]
        radius = float(radii[0]) if len(radii) else _USUAL_RADIUS
        rule = PLAIN if row is None else world.space.rule_at(row)
        if Overlay.HASH in overlays:
            self._draw_wall_hash(painter)
        if Overlay.AREAS in overlays:
            self._draw_areas(painter, radius, rule)
        if Overlay.GRAPH in overlays:
            draw_graph(painter, self._graph_for(radius, rule), by_area=False)
        if Overlay.SEARCH in overlays and row is not None:
            self.search.draw(painter, row)
        if Overlay.PATHS in overlays:
            self._draw_routes(painter, rows, frame.agents.at, _route_colour(len(rows)))
        if row is not None:
            self._draw_routes(painter, np.array([row]), frame.agents.at[rows == row], palette.TEXT)

    def draw_above(self, painter: Painter, overlays: Overlays, selected: int | None) -> None:
        """Draw what goes over the agents: the queue, A*'s lists, and whom `selected` recalls."""
        if Overlay.QUEUE in overlays:
            self._draw_queue(painter)
        if (row := self.world.agents.row_of.get(selected or 0)) is not None:
            if Overlay.SEARCH in overlays and isinstance(self.search, AStarOverlay):
                self.search.draw_open_and_closed(painter)
            known = self.world.get(PerceptionSystem).known_to(row)
            last_seen = known["at"][~known["visible"] & (known["tick"] >= 0)]
            painter.discs(last_seen, 0.3, palette.YELLOW, least=4, ring=1)

    def _draw_routes(self, painter: Painter, rows: Array, at: Array, colour: Colour) -> None:
        routes, waypoints = self.world.agents[ROUTES], self.world.get(MoveTable).buffer.waypoints
        sizes = routes["last"][rows] - routes["cursor"][rows]
        ends = np.cumsum(sizes)
        offsets = np.repeat(routes["cursor"][rows] - ends + sizes, sizes)
        legs = waypoints[np.arange(sizes.sum()) + offsets]
        starts = np.roll(legs["at"], 1)
        starts[(ends - sizes)[sizes > 0]] = at[sizes > 0]
        plain, shoves = ~(legs["shoves"] | legs["is_link"]), legs["shoves"]
        painter.lines(starts[plain], legs["at"][plain], colour, 1.5)
        painter.lines(starts[shoves], legs["at"][shoves], palette.VERMILION, 2.5, dash=5)
        painter.discs(legs["at"][ends[sizes > 0] - 1], 0.1, colour, least=2.5)

    def _graph_for(self, radius: float, rule: Rule) -> Graph:
        return self._graphs.view(radius, rule.profile).graph(keys=rule.keys)

    def _draw_areas(self, painter: Painter, radius: float, rule: Rule) -> None:
        """Shade each connected area: a graph's labels, or for `auto` where a body's centre fits."""
        space = self.world.space
        if self._graphs.kind != GraphKind.AUTO or len(space.segments) > _MOST_SHADED_EDGES:
            draw_graph(painter, self._graph_for(radius, rule), by_area=True)
            return
        if self._areas[0] != (version := (space.version, radius, rule)):
            floor = space.floor_within(shapely.box(*space.layout.bounds), rule, fenced=True)
            parts = polygons_of(floor.buffer(-radius, quad_segs=4))
            parts, hues = parts[np.argsort(-shapely.area(parts))], len(palette.AREAS)
            self._areas = version, [Figure(list(parts[hue::hues])) for hue in range(hues)]
        for figure, colour in zip(self._areas[1], palette.AREAS, strict=True):
            painter.figure(figure, faded(colour, 0.22))

    def _draw_wall_hash(self, painter: Painter) -> None:
        walls = self.world.space.walls
        cells, box = cells_in_view(painter, walls.frame)
        counts = walls.starts[BY_ROW, cells + 1] - walls.starts[BY_ROW, cells]
        painter.image(tinted(palette.BLUE, np.minimum(counts / 10, 0.6)), box)
        draw_borders(painter, walls.frame, faded(palette.BLUE, 0.35))

    def _draw_queue(self, painter: Painter) -> None:
        navigation, bodies = self.world.get(NavigationSystem), bodies_of(self.world.agents)
        queued, focus = navigation.queue.queued(), navigation.focus_point()
        at, radii = bodies.at, bodies.body["radius"]
        painter.discs(at[queued], radii[queued] + 4 / painter.camera.zoom, palette.YELLOW, ring=1.3)
        first = navigation.queue.in_priority_order(queued, focus)[:_MOST_RANKS]
        for rank, row in enumerate(first, 1):
            x, y = painter.camera.to_screen(at[row] + radii[row])
            painter.text([str(rank)], x + 6, y, (0, 0.5), palette.YELLOW)
        if focus is not None:
            painter.discs([focus], 0.0, palette.YELLOW, least=20, ring=1)
            if np.isfinite(reach := navigation.queue.settings.range):
                painter.discs([focus], reach, faded(palette.YELLOW, 0.5), ring=1)
        painter.top_panel([f"{len(queued):,} in the queue"], 0.5)


def draw_density(painter: Painter, frame: Frame) -> None:
    at = frame.agents.at
    if not len(at):
        return
    box = padded((at.real.min(), at.imag.min(), at.real.max(), at.imag.max()), 3)
    cell = max(_DENSITY_CELL, cell_for(box, _DENSITY_CELLS))
    # Cells keep to a fixed lattice, or the picture would shimmer as the box follows the crowd.
    grid = frame_over((box[0] // cell * cell, box[1] // cell * cell, *box[2:]), cell)
    low, high = grid.origin, grid.origin + complex(grid.columns, grid.rows) * cell
    span = (low.imag, high.imag), (low.real, high.real)
    density = np.histogram2d(at.imag, at.real, (grid.rows, grid.columns), span)[0] / cell**2
    for axis in (0, 1):
        density = sum(share * np.roll(density, i - 2, axis) for i, share in enumerate(_BLUR))
    heat = np.minimum(density / _FULL_DENSITY, 1)[..., None]
    cool = tinted(palette.VERMILION, heat[..., 0] ** 0.6)
    pixels = (1 - heat) * cool + heat * 255 * np.array(palette.YELLOW)
    painter.image(pixels, (low.real, low.imag, high.real, high.imag), smooth=True)


def draw_tracks(painter: Painter, frame: Frame, ids: Array, points: Array) -> None:
    """Draw where each agent in fact goes next, for a recording, which has no routes."""
    is_here = np.isin(ids, frame.agents.ids)
    ids, points = np.r_[frame.agents.ids, ids[is_here]], np.r_[frame.agents.at, points[is_here]]
    order = np.argsort(ids, kind="stable")
    legs, points = np.flatnonzero(np.diff(ids[order]) == 0), points[order]
    legs = legs[points[legs] != points[legs + 1]]
    painter.lines(points[legs], points[legs + 1], _route_colour(len(frame.radii)), 1.5)


def _route_colour(agents: int) -> Colour:
    return faded(palette.SKY, float(np.clip(4 / np.sqrt(agents + 1), 0.12, 0.7)))
