"""All that a ray can stop at, as the kernels see it, and which of it is at one spot.

Every thing has a number: first the solids of each layer in turn, and then the bodies by row.
"""

from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, Array, Ints
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.cell_grid import column_of, row_of, rows_along
from footfall.systems.spatial.hashing import BY_ROW, SpatialHash, entries_along
from footfall.systems.spatial.neighbours import Crowd
from footfall.systems.spatial.vectors import TOLERANCE, length, offset_from_segment

ANY_OWNER = -2


class RayLayer(NamedTuple):
    """Solids that change at the same times. Their outlines are not merged, so each has an owner."""

    edges: SpatialHash
    blocks: Annotated[Array, np.uint8]  # `Blocks` by owner; 0 for an open door or a removed wall
    first: int  # the number of owner 0
    tolerance: float  # m by which a disc may start in one of them, and be only touching it


class RayScene(NamedTuple):
    """What one batch of rays is cast against."""

    level: RayLayer  # its edge, its own walls and its doors
    added: RayLayer  # walls
    crates: RayLayer
    crowd: Crowd
    first_body: int
    ignored: Ints  # numbers, sorted
    stopped_by: int  # `Blocks`: the rays stop only at solids that block this


@inline
def layers_of(scene: RayScene) -> tuple[RayLayer, RayLayer, RayLayer]:
    return scene.level, scene.added, scene.crates


@inline
def is_solid(scene: RayScene, layer: RayLayer, owner: int) -> bool:
    blocks = layer.blocks[owner] & scene.stopped_by
    return bool(blocks) and not is_ignored(scene, layer.first + owner)


@kernel
def is_ignored(scene: RayScene, thing: int) -> bool:
    low, high = 0, len(scene.ignored)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if scene.ignored[middle] < thing else (low, middle)
    return low < len(scene.ignored) and bool(scene.ignored[low] == thing)


class NearEdge(NamedTuple):
    owner: int  # NOBODY if no edge is in reach
    gap: float  # or else the reach
    away: complex  # to the spot from the edge
    face: complex  # out of the solid, square to the edge


@kernel
def nearest_edge(
    scene: RayScene, layer: RayLayer, spot: complex, reach: float, owner: int
) -> NearEdge:
    best, edges = NearEdge(NOBODY, reach, 0j, 0j), layer.edges
    for row in range(*rows_along(edges.frame, spot, spot, reach)):
        for index in range(*entries_along(edges, row, spot, spot, reach)):
            edge = edges.entries[index]
            away = offset_from_segment(spot, edge.a, edge.b)
            is_nearer = length(away) < best.gap and (owner == ANY_OWNER or owner == edge.owner)
            if is_nearer and is_solid(scene, layer, edge.owner):
                best = NearEdge(edge.owner + 0, length(away), away, (edge.b - edge.a) * 1j)
    return best


@kernel
def is_near_an_edge(scene: RayScene, spot: complex, reach: float) -> bool:
    is_near = False
    for layer in layers_of(scene):
        is_near |= nearest_edge(scene, layer, spot, reach, ANY_OWNER).owner != NOBODY
    return is_near


@kernel
def is_in_a_solid(scene: RayScene, spot: complex) -> bool:
    """Whether a solid covers `spot`. Right on an edge, it may say either."""
    depth = 0
    for layer in layers_of(scene):
        depth += _depth(scene, layer, spot, len(layer.blocks))
    return depth > 0


@kernel
def overlap(scene: RayScene, spot: complex, radius: float) -> tuple[int, complex]:
    """A solid that a disc is in, and the way out of it. A thin ray's end need only touch one."""
    for layer in layers_of(scene):
        if _depth(scene, layer, spot, len(layer.blocks)) > 0:
            edge = _way_out(scene, layer, spot, _owner_round(scene, layer, spot))
            return layer.first + edge.owner, -edge.away if edge.gap > TOLERANCE else edge.face
    for layer in layers_of(scene):
        reach = max(radius - min(layer.tolerance, radius / 2), TOLERANCE)
        edge = nearest_edge(scene, layer, spot, reach, ANY_OWNER)
        if edge.owner != NOBODY:
            return layer.first + edge.owner, edge.away if edge.gap > TOLERANCE else edge.face
    return NOBODY, 0j


@kernel
def _depth(scene: RayScene, layer: RayLayer, spot: complex, owners: int) -> int:
    """How many of the first `owners` solids cover `spot`, by a line to the nearer side."""
    frame, starts = layer.edges.frame, layer.edges.starts
    west = row_of(frame, spot.imag) * frame.columns
    here = west + column_of(frame, spot.real)
    is_eastward = 2 * (here - west) >= frame.columns
    first, last = (here, west + frame.columns) if is_eastward else (west, here + 1)
    depth = 0
    for index in range(starts[BY_ROW, first], starts[BY_ROW, last]):
        edge = layer.edges.entries[index]
        a, b = edge.a - spot, edge.b - spot
        if (a.imag > 0.0) != (b.imag > 0.0) and edge.owner < owners:
            east = a.real - a.imag * (b.real - a.real) / (b.imag - a.imag)
            # Of the cells that an edge is filed under, only one may count it.
            is_filed_here = west + column_of(frame, spot.real + east) == edge.cell
            if is_filed_here and (east > 0.0) == is_eastward and is_solid(scene, layer, edge.owner):
                depth += 1 if (b.imag < a.imag) == is_eastward else -1
    return depth


@kernel
def _owner_round(scene: RayScene, layer: RayLayer, spot: complex) -> int:
    """The first solid that covers `spot`. Bisecting needs no counter for each solid on the way."""
    too_few, enough = 0, len(layer.blocks)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if _depth(scene, layer, spot, middle) > 0:
            enough = middle
        else:
            too_few = middle
    return too_few


@kernel
def _way_out(scene: RayScene, layer: RayLayer, spot: complex, owner: int) -> NearEdge:
    """The nearest edge of one solid, however far that is."""
    reach = layer.edges.frame.cell
    while True:
        edge = nearest_edge(scene, layer, spot, reach, owner)
        if edge.owner != NOBODY:
            return edge
        reach *= 2.0
