"""All that a ray can stop at, as the kernels see it.

Every thing has a number: first the solids of each layer in turn, and then the bodies by row.
"""

from typing import NamedTuple

from footfall.components.records import NOBODY, Flags, Ints
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.cell_grid import column_of, row_of, rows_along
from footfall.systems.spatial.hashing import BY_ROW, SpatialHash, entries_along
from footfall.systems.spatial.neighbours import Crowd
from footfall.systems.spatial.vectors import TOLERANCE, length, offset_from_segment


class SolidLayer(NamedTuple):
    """Solids that change at the same times. Their outlines are not merged, so each has an owner."""

    edges: SpatialHash
    is_there: Flags  # by owner; an open door is not, nor is a wall that has been removed
    first: int  # the number of owner 0
    tolerance: float  # m by which a disc may start in one of them, and be only touching it


class Scene(NamedTuple):
    level: SolidLayer  # its edge, its own walls and its doors
    added: SolidLayer  # walls
    crates: SolidLayer
    crowd: Crowd
    first_body: int
    ignored: Ints  # numbers, sorted


@inline
def layers_of(scene: Scene) -> tuple[SolidLayer, SolidLayer, SolidLayer]:
    return scene.level, scene.added, scene.crates


@inline
def is_solid(scene: Scene, layer: SolidLayer, owner: int) -> bool:
    return bool(layer.is_there[owner]) and not is_ignored(scene, layer.first + owner)


@kernel
def is_ignored(scene: Scene, thing: int) -> bool:
    low, high = 0, len(scene.ignored)
    while low < high:
        middle = (low + high) // 2
        if scene.ignored[middle] == thing:
            return True
        if scene.ignored[middle] < thing:
            low = middle + 1
        else:
            high = middle
    return False


ANY_OWNER = -2  # in place of an owner


class NearestEdge(NamedTuple):
    owner: int  # NOBODY if no edge is in reach
    gap: float  # or else the reach
    away: complex  # to the spot from the edge
    face: complex  # out of the solid, square to the edge


@kernel
def nearest_edge(
    scene: Scene, layer: SolidLayer, spot: complex, reach: float, owner: int
) -> NearestEdge:
    best, edges = NearestEdge(NOBODY, reach, 0j, 0j), layer.edges
    for row in range(*rows_along(edges.frame, spot, spot, reach)):
        for index in range(*entries_along(edges, row, spot, spot, reach)):
            edge = edges.entries[index]
            away = offset_from_segment(spot, edge.a, edge.b)
            is_nearer = length(away) < best.gap and (owner == ANY_OWNER or owner == edge.owner)
            if is_nearer and is_solid(scene, layer, edge.owner):
                best = NearestEdge(edge.owner + 0, length(away), away, (edge.b - edge.a) * 1j)
    return best


@kernel
def is_near_an_edge(scene: Scene, spot: complex, reach: float) -> bool:
    is_near = False
    for layer in layers_of(scene):
        is_near |= nearest_edge(scene, layer, spot, reach, ANY_OWNER).owner != NOBODY
    return is_near


@kernel
def is_in_a_solid(scene: Scene, spot: complex) -> bool:
    """Right on an edge, it may say either."""
    depth = 0
    for layer in layers_of(scene):
        depth += _depth(scene, layer, spot, len(layer.is_there))
    return depth > 0


@kernel
def overlap(scene: Scene, spot: complex, radius: float) -> tuple[int, complex]:
    """A solid that a disc is in, and the way out of it. A thin ray's end need only touch one."""
    for layer in layers_of(scene):
        if _depth(scene, layer, spot, len(layer.is_there)) > 0:
            edge = _way_out(scene, layer, spot, _owner_round(scene, layer, spot))
            return layer.first + edge.owner, -edge.away if edge.gap > TOLERANCE else edge.face
    for layer in layers_of(scene):
        reach = max(radius - min(layer.tolerance, radius / 2), TOLERANCE)
        edge = nearest_edge(scene, layer, spot, reach, ANY_OWNER)
        if edge.owner != NOBODY:
            return layer.first + edge.owner, edge.away if edge.gap > TOLERANCE else edge.face
    return NOBODY, 0j


@kernel
def _depth(scene: Scene, layer: SolidLayer, spot: complex, owners: int) -> int:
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
def _owner_round(scene: Scene, layer: SolidLayer, spot: complex) -> int:
    """The first that covers `spot`. Halving needs no tally for each solid on the way."""
    too_few, enough = 0, len(layer.is_there)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if _depth(scene, layer, spot, middle) > 0:
            enough = middle
        else:
            too_few = middle
    return too_few


@kernel
def _way_out(scene: Scene, layer: SolidLayer, spot: complex, owner: int) -> NearestEdge:
    reach = layer.edges.frame.cell
    while True:
        edge = nearest_edge(scene, layer, spot, reach, owner)
        if edge.owner != NOBODY:
            return edge
        reach *= 2.0
