"""Slow, plain ways to get right answers, sharing no code with Footfall."""

import math

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from shapely import affinity

from footfall.game import Level


def random_level(rng, walls=12, size=(20, 14)):
    level = Level(*size)
    for _ in range(walls):
        centre = rng.uniform((0, 0), size)
        if rng.random() < 0.7:
            level.add_box(centre, rng.uniform((0.1, 0.3), (7, 2.5)), rng.uniform(0, 180))
        else:
            level.add_wall(shapely.multipoints(centre + rng.uniform(-2, 2, (4, 2))).convex_hull)
    return level


def free_points(rng, level, count, clearance):
    room = level.walkable.buffer(-clearance)
    points = rng.uniform(level.bounds[:2], level.bounds[2:], (40 * count, 2))
    return points[shapely.contains_xy(room, *points.T)][:count]


def shortest_lengths(level, radius, points):
    """Between every two points: Dijkstra over all the corners of the shrunken floor."""
    room = level.walkable.buffer(-radius, quad_segs=5) if radius else level.walkable
    nodes = np.concatenate([points, np.unique(shapely.get_coordinates(room), axis=0)])
    room = room.buffer(1e-7, join_style="mitre")
    shapely.prepare(room)
    u, v = np.triu_indices(len(nodes), 1)
    clear = shapely.covers(room, shapely.linestrings(np.stack([nodes[u], nodes[v]], axis=1)))
    lengths = np.linalg.norm(nodes[u] - nodes[v], axis=1)
    graph = csr_matrix((lengths[clear], (u[clear], v[clear])), shape=(len(nodes),) * 2)
    return dijkstra(graph, directed=False, indices=range(len(points)))[:, : len(points)]


def octile_costs(free, start, cost=None):
    """From one (column, row) to every cell: eight ways, no corner cutting. By [row, column]."""
    cost = np.pad(np.ones(free.shape) if cost is None else cost, 1).ravel()
    width, padded = free.shape[1] + 2, np.pad(free, 1).ravel()
    cells, tails, heads, weights = np.flatnonzero(padded), [], [], []
    for east, north in ((1, 0), (0, width), (1, width), (-1, width)):
        tail = cells[padded[cells + east + north] & padded[cells + east] & padded[cells + north]]
        tails.append(tail)
        heads.append(tail + east + north)
        weights.append((cost[tail] + cost[heads[-1]]) / 2 * (math.sqrt(2) if east and north else 1))
    edges = np.concatenate(weights), (np.concatenate(tails), np.concatenate(heads))
    graph = csr_matrix(edges, shape=(len(padded),) * 2)
    costs = dijkstra(graph, directed=False, indices=(start[1] + 1) * width + start[0] + 1)
    return costs.reshape(-1, width)[1:-1, 1:-1]


def level_of_cells(free):
    level = Level(free.shape[1], free.shape[0])
    for row, column in np.argwhere(~free):
        level.add_wall(shapely.box(column, row, column + 1, row + 1))
    return level


def clearance(level, points):
    return shapely.LineString(points).distance(level.walkable.boundary)


def turned(shape, degrees):
    return affinity.rotate(shape, degrees, origin="centroid")
