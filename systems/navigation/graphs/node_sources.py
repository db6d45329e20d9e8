"""Where each kind of sparse graph puts its nodes."""

from collections.abc import Callable

import numpy as np

from footfall.components.records import POINT, Array, as_points
from footfall.systems.navigation.graphs.corners import corner_nodes
from footfall.systems.navigation.graphs.model import NODE
from footfall.systems.spatial.frames import Box, inside, padded
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import read_costs

# Gives the nodes for a body's radius; it may leave out those beyond the box.
NodeSource = Callable[[Space, float, Box], Array]

_BORDER_SPACING = 0.5  # m between nodes along a terrain border
_MAX_BORDER_NODES = 2000  # beyond this the spacing widens; corners always get a node
_BORDER_OFFSET = 1e-4  # m onto the cheaper side


def hubs(points: Array) -> Array:
    nodes = np.zeros(len(points), NODE)
    nodes["at"], nodes["spread"] = points, 1.0
    return nodes


def at_corners(space: Space, radius: float, box: Box) -> Array:
    segments = space.segments
    return corner_nodes(segments[inside(segments["a"], padded(box, 5 * radius))], radius)


def at_waypoints(space: Space, radius: float, box: Box) -> Array:
    return hubs(as_points(np.array(space.layout.waypoints).reshape(-1, 2)))


def along_terrain(space: Space) -> Array:
    """Routes bend where the cost changes, with no corner to mark the spot."""
    borders = space.terrain_borders
    if not len(borders):
        return hubs(np.zeros(0, POINT))
    spans = borders["b"] - borders["a"]
    lengths = np.abs(spans)
    spacing = max(_BORDER_SPACING, lengths.sum() / _MAX_BORDER_NODES)
    counts = np.ceil(lengths / spacing).astype(np.int64)
    border = np.repeat(np.arange(len(borders)), counts)
    step = np.arange(len(border)) - np.repeat(np.cumsum(counts) - counts, counts)
    points = borders["a"][border] + spans[border] * step / counts[border]
    arriving = borders["a"] - borders["before"]
    along = (spans / lengths)[border] + (step == 0) * (arriving / np.abs(arriving))[border]
    aside = along * 1j * _BORDER_OFFSET
    left, right = np.zeros((2, len(points)))
    read_costs(space.terrain, points + aside, left)
    read_costs(space.terrain, points - aside, right)
    return hubs(points + np.where(left < right, aside, -aside))
