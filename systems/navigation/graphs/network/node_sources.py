"""Where each kind of sparse graph puts its nodes: at corners, waypoints, leaves or rooms."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Layout, Pair, Wall
from footfall.components.records import POINT, Array, Flags, Points, as_pairs, as_points, joined
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.graphs.model import NODE, GraphKind
from footfall.systems.navigation.graphs.network.visibility_graph import corner_nodes
from footfall.systems.navigation.graphs.sliced_task import Steps, spans
from footfall.systems.spatial.cell_grid import Box, inside, padded, rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.islands import Island
from footfall.systems.spatial.level_floor import floor_of
from footfall.systems.spatial.outlines import box_round, outline, polygons_of
from footfall.systems.spatial.rehashing import edges_near
from footfall.systems.spatial.static_geometry import ProfileGeometry
from footfall.systems.spatial.terrain import TerrainBorders, read_values
from footfall.systems.spatial.vectors import offset_from_segment, square

EVERYWHERE = (-np.inf, -np.inf, np.inf, np.inf)

_CORNER_REACH = 5.0  # radii from a corner to its farthest node
_POINTS_PER_WORK_UNIT, _EDGES_SIFTED_PER_WORK_UNIT = 16, 64
_CORNERS_PER_STEP, _CORNERS_PER_WORK_UNIT = 2048, 2
_BORDER_SPACING = 0.5  # m between nodes along a terrain border
_MAX_BORDER_NODES = 2800  # beyond this the spacing widens; corners always get a node
_STEPS_PER_METRE = 1024  # lengths are summed as whole numbers, which no order can round
_BORDER_OFFSET = 1e-4  # m onto the cheaper side

_QUARTERS = np.array([-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j])
_MOST_SPLITS = 24
_SQUARES_PER_STEP = 1024
_SQUARES_SAMPLED = 4000  # of each size, to count the leaves by
_MOST_WEIGHT = 1e12  # squares for each one sampled, past which there is no use in counting on
_NODES_PER_ROOM = 3  # its own, and its share of the doorways
_ROOMS_MEET_WITHIN = 0.25  # m from each; enough to span a doorway that neither was painted over
_ROOM_REACH = 5 * _ROOMS_MEET_WITHIN  # m; at a sharp corner, up to shapely's mitre limit
_STANDING_ROOM = 1.01  # radii
_WORK_PER_ROOM = 1500
_WORK_PER_WALL = 300  # in a room that is worked out again
_WORK_TO_CHECK_A_ROOM = 250


def hub_nodes(points: Array) -> Array:
    """Nodes at these points that a route may pass in any direction."""
    nodes = np.zeros(len(points), NODE)
    nodes["at"], nodes["spread"] = points, 1.0
    return nodes


NO_HUBS = hub_nodes(np.zeros(0, POINT))


class NodeSource(ABC):
    """Places the nodes of one kind of sparse graph, for one size of body."""

    kind: GraphKind
    advice: str  # for when its graph is too large for memory
    is_complete = False
    sector_limit: int | None = None  # whatever the graph's size

    def __init__(self, radius: float) -> None:
        self.radius = radius

    @abstractmethod
    def nodes(self, new: ProfileGeometry, box: Box, old: ProfileGeometry | None) -> Steps[Array]:
        """The nodes for `new`, at least those in the box. `old` is what is being repaired."""

    @abstractmethod
    def sample(self, geometry: ProfileGeometry) -> tuple[Array, Array]:
        """Roughly where they will be, found quickly: points, and how many each stands for."""

    def affected_box(self, before: ProfileGeometry, after: ProfileGeometry, box: Box) -> Box:
        """Where nodes may come or go, if walls have changed within `box`."""
        return box


class AtCorners(NodeSource):
    """Nodes round the corners of the walls: a visibility graph."""

    kind, is_complete = GraphKind.AUTO, True
    advice = "use fewer walls or simpler outlines, fewer body sizes, or graph 'grid'"

    def nodes(self, new: ProfileGeometry, box: Box, old: ProfileGeometry | None) -> Steps[Array]:
        segments = new.segments
        yield len(segments) // _EDGES_SIFTED_PER_WORK_UNIT
        near, made = edges_near(segments, padded(box, _CORNER_REACH * self.radius)), [NO_HUBS]
        for span in spans(len(near), _CORNERS_PER_STEP):
            yield (span.stop - span.start) // _CORNERS_PER_WORK_UNIT
            made.append(corner_nodes(near[span], self.radius))
        return joined(made)

    def sample(self, geometry: ProfileGeometry) -> tuple[Array, Array]:
        points = corner_nodes(geometry.segments, self.radius)["at"]
        return points, np.ones(len(points))


class AtWaypoints(NodeSource):
    """Nodes at the level's own waypoints."""

    kind, advice = GraphKind.WAYPOINTS, "use fewer waypoints, or graph 'auto'"

    def __init__(self, radius: float, waypoints: Sequence[Pair]) -> None:
        super().__init__(radius)
        self._points = as_points(np.array(waypoints).reshape(-1, 2))

    def nodes(self, new: ProfileGeometry, box: Box, old: ProfileGeometry | None) -> Steps[Array]:
        yield len(self._points) // _POINTS_PER_WORK_UNIT
        return hub_nodes(self._points[inside(self._points, box)])

    def sample(self, geometry: ProfileGeometry) -> tuple[Array, Array]:
        return self._points, np.ones(len(self._points))


def border_spacing(terrain_costs: TerrainBorders) -> tuple[float, int]:
    """Metres between the nodes along terrain borders, and about how many nodes that makes.

    It doubles by steps, so that most changes of terrain leave the other nodes where they are.
    """
    lengths = np.abs(terrain_costs.borders["b"] - terrain_costs.borders["a"])
    total, spacing = float(np.ceil(lengths * _STEPS_PER_METRE).sum()), _BORDER_SPACING
    while total > spacing * _STEPS_PER_METRE * _MAX_BORDER_NODES:
        spacing *= 2
    return spacing, int(np.ceil(lengths / spacing).sum())


def terrain_border_nodes(terrain: SpatialHash, borders: Array, spacing: float) -> Array:
    """Hubs along some terrain borders, since routes bend there with no corner to mark the spot."""
    if not len(borders):
        return NO_HUBS
    spans = borders["b"] - borders["a"]
    lengths = np.abs(spans)
    counts = np.ceil(lengths / spacing).astype(np.int64)
    border = np.repeat(np.arange(len(borders)), counts)
    step = np.arange(len(border)) - np.repeat(np.cumsum(counts) - counts, counts)
    points = borders["a"][border] + spans[border] * step / counts[border]
    arriving = borders["a"] - borders["before"]
    along = (spans / lengths)[border] + (step == 0) * (arriving / np.abs(arriving))[border]
    aside = along * 1j * _BORDER_OFFSET
    left, right = np.zeros((2, len(points)))
    read_values(terrain, points + aside, left)
    read_values(terrain, points - aside, right)
    return hub_nodes((points + np.where(left < right, aside, -aside))[left != right])


class InQuadtree(NodeSource):
    """The centres of the leaves. A square is split while it is near more than one stretch of wall,
    which means a corner or a gap, down to the size of a grid's `cell`."""

    kind, advice, sector_limit = GraphKind.QUADTREE, "use a larger cell, or graph 'auto'", 1

    def __init__(self, radius: float, bounds: Box, cell: float) -> None:
        super().__init__(radius)
        left, bottom, right, top = bounds
        side = max(right - left, top - bottom)
        splits = math.ceil(min(math.log2(max(side, cell) / cell), _MOST_SPLITS))
        half = max(cell * 2.0**splits, side) / 2
        self._root, self._halves = np.array([complex(left + half, bottom + half)]), []
        while 2 * half > cell * 1.001:
            self._halves.append(half)
            half /= 2

    def nodes(self, new: ProfileGeometry, box: Box, old: ProfileGeometry | None) -> Steps[Array]:
        centres, leaves = self._root, []
        for half in self._halves:
            centres = centres[inside(centres, padded(box, half))]
            splits = np.zeros(len(centres), np.bool_)
            for span in spans(len(centres), _SQUARES_PER_STEP):
                yield span.stop - span.start
                splits[span] = self._needs_split(new, centres[span], half)
            leaves.append(centres[~splits])
            centres = _children(centres[splits], half)
        return hub_nodes(np.concatenate([*leaves, centres]))

    def sample(self, geometry: ProfileGeometry) -> tuple[Array, Array]:
        centres, weight, leaves, weights = self._root, 1.0, [], []
        for half in self._halves:
            if weight > _MOST_WEIGHT:
                break
            splits = self._needs_split(geometry, centres, half)
            leaves.append(centres[~splits])
            weights.append(np.full(len(leaves[-1]), weight))
            centres = _children(centres[splits], half)
            if len(centres) > _SQUARES_SAMPLED:
                stride = len(centres) // _SQUARES_SAMPLED | 1  # odd, to take every quarter in turn
                centres, weight = centres[::stride], weight * stride
        weights.append(np.full(len(centres), weight))
        return np.concatenate([*leaves, centres]), np.concatenate(weights)

    def affected_box(self, before: ProfileGeometry, after: ProfileGeometry, box: Box) -> Box:
        """All of any square that the change splits, or leaves whole."""
        centres, corners = self._root, [np.array([complex(*box[:2]), complex(*box[2:])])]
        for half in self._halves:
            centres = centres[inside(centres, padded(box, self._reach(half)))]
            if len(centres) > _SQUARES_PER_STEP:
                corners += [centres - half * (1 + 1j), centres + half * (1 + 1j)]
                break
            did, does = (self._needs_split(each, centres, half) for each in (before, after))
            corners += [centres[did != does] + half * way for way in (-1 - 1j, 1 + 1j)]
            centres = _children(centres[did & does], half)
        return box_round(np.concatenate(corners))

    def _reach(self, half: float) -> float:
        return half * math.sqrt(2) + self.radius

    def _needs_split(self, geometry: ProfileGeometry, centres: Array, half: float) -> Array:
        splits = np.zeros(len(centres), np.bool_)
        _find_splits(geometry.solid.all_shut, centres.copy(), self._reach(half), splits)
        return splits


def _children(centres: Array, half: float) -> Array:
    """The centres of the four quarters of each square."""
    return np.ravel(centres[:, None] + half / 2 * _QUARTERS)


@entry
def _find_splits(walls: SpatialHash, centres: Points, reach: float, splits: Flags) -> None:
    for index in range(len(centres)):
        splits[index] = _is_near_two_edges(walls, centres[index], reach)


@kernel
def _is_near_two_edges(walls: SpatialHash, at: complex, reach: float) -> bool:
    a = b = 0j  # the first one met, which may be filed under several cells
    for row in range(*rows_along(walls.frame, at, at, reach)):
        for index in range(*entries_along(walls, row, at, at, reach)):
            wall = walls.entries[index]
            if square(offset_from_segment(at, wall.a, wall.b)) <= reach * reach:
                if a != b and (wall.a != a or wall.b != b):
                    return True
                a, b = wall.a, wall.b
    return False


class _RoomGeometry(NamedTuple):
    walls: list[Wall | Island]  # those near enough to matter
    pieces: Array  # that the walls cut it into
    reaches: Array  # by piece
    standing_room: BaseGeometry
    points: Array


class InRooms(NodeSource):
    """A node in each room and one wherever two meet. A room that is not convex, for its own shape
    or its furniture, also gets nodes round those corners."""

    kind, advice = GraphKind.ROOMS, "use fewer rooms, or graph 'auto'"

    def __init__(self, radius: float, layout: Layout) -> None:
        super().__init__(radius)
        margin = _ROOM_REACH + 2 * _STANDING_ROOM * radius
        self._layout = layout
        self._windows = [padded(room.bounds, margin) for room in layout.rooms]
        self._tree = shapely.STRtree([shapely.box(*window) for window in self._windows])
        # These only save time. The work charged is what it would be with `old` in them.
        self._rooms: dict[int, _RoomGeometry] = {}
        self._doorways: dict[int, tuple[list[list[Wall | Island]], Array]] = {}

    def nodes(self, new: ProfileGeometry, box: Box, old: ProfileGeometry | None) -> Steps[Array]:
        rooms, has_changed, points = [], [], [np.zeros(0, POINT)]
        for number, window in enumerate(self._windows):
            walls = new.walls_near(window)
            has_changed.append(old is None or walls != old.walls_near(window))
            yield _WORK_TO_CHECK_A_ROOM
            yield has_changed[-1] * (_WORK_PER_ROOM + _WORK_PER_WALL * len(walls))
            if number not in self._rooms or self._rooms[number].walls != walls:
                self._rooms[number] = self._survey_room(number, walls)
            rooms.append(self._rooms[number])
        for number, room in enumerate(rooms):
            near = sorted(self._tree.query(self._tree.geometries[number]).tolist())
            near = near[near.index(number) :]
            yield _WORK_TO_CHECK_A_ROOM + _WORK_PER_ROOM * any(has_changed[each] for each in near)
            inputs = [rooms[each].walls for each in near]
            if number not in self._doorways or self._doorways[number][0] != inputs:
                self._doorways[number] = inputs, _find_doorways([rooms[each] for each in near])
            points += room.points, self._doorways[number][1]
        return hub_nodes(np.concatenate(points))

    def sample(self, geometry: ProfileGeometry) -> tuple[Array, Array]:
        rooms = np.array(self._layout.rooms, object)
        points = corner_nodes(geometry.segments, self.radius)["at"]
        indoors = shapely.STRtree(rooms).query(shapely.points(as_pairs(points)))[0]
        middles = as_points(shapely.get_coordinates(shapely.centroid(rooms)))
        points = np.concatenate([points[np.unique(indoors)], middles.repeat(_NODES_PER_ROOM)])
        return points, np.ones(len(points))

    def affected_box(self, before: ProfileGeometry, after: ProfileGeometry, box: Box) -> Box:
        return EVERYWHERE

    def _survey_room(self, number: int, walls: list[Wall | Island]) -> _RoomGeometry:
        """Cut a room into pieces by its walls, and find where its own nodes go."""
        floor = floor_of(self._layout.bounds, walls)
        pieces = polygons_of(floor.intersection(self._layout.rooms[number]))
        surroundings = floor.intersection(shapely.box(*self._windows[number]))
        standing_room = surroundings.buffer(-self.radius * _STANDING_ROOM, join_style="round")
        corners = [corner_nodes(outline(piece), self.radius)["at"] for piece in pieces]
        points = np.concatenate([_inner_points(pieces, standing_room), *corners])
        reaches = shapely.buffer(pieces, _ROOMS_MEET_WITHIN, join_style="mitre")
        return _RoomGeometry(walls, pieces, reaches, standing_room, points)


def _find_doorways(rooms: list[_RoomGeometry]) -> Array:
    """Where the pieces of the first room meet each other, or those of the rest."""
    reaches = np.concatenate([room.reaches for room in rooms])
    this, that = shapely.STRtree(reaches).query(rooms[0].reaches, "intersects")
    borders = shapely.intersection(reaches[this[this < that]], reaches[that[this < that]])
    # GEOS cannot intersect a mixture of polygons and lines with an empty shape.
    return _inner_points(polygons_of(borders), rooms[0].standing_room)


def _inner_points(shapes: Array, standing_room: BaseGeometry) -> Array:
    """A point in each piece of these shapes that has standing room: its centroid, if inside."""
    spots = polygons_of(shapely.intersection(shapes, standing_room))
    points = [it.centroid if it.contains(it.centroid) else it.point_on_surface() for it in spots]
    return np.array([complex(point.x, point.y) for point in points], POINT)
