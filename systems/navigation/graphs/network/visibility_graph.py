"""Nodes round corners, and the scan for those that a body can walk straight to.

A disc rounds a corner along an arc. The nodes are the vertices of a polygon drawn about that
arc, so the edges between them never clip the wall. With sides of 30°, the polygon is at most
2.4% longer than the arc and stands at most 3.6% of a radius off it, which closes no gap more
than 1.8% wider than the body.

A scan looks outward a strip of cells at a time, in each of four quarters, and stops where walls
have closed every direction. So the work follows what is in view, not the size of the level.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import POINT, Array, Flags, Floats, Ints, Record, SmallInts, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.model import NODE, Network, Nodes
from footfall.systems.spatial import vectors
from footfall.systems.spatial.cell_grid import column_of, row_of, rows_along, swapped, transposed
from footfall.systems.spatial.hashing import BY_COLUMN, BY_ROW, SpatialHash, entries_along
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.shadow_casting import WINDOW, darken, new_windows, shadow_of
from footfall.systems.spatial.vectors import POINT_RADIUS, cross, dot, length, square, unit
from footfall.systems.spatial.walls import sweep_is_clear

MAX_NODES_PER_CORNER = 6
# Nodes nearer each other than this many radii are joined whether or not the edge is taut. In a
# tight gap the polygons of two corners overlap, and no taut edge leads from one to the other.
NEARBY = 1.5

_SIDE = math.pi / MAX_NODES_PER_CORNER
_POINT_SIDE = math.radians(150)  # for a body with no size, whose arcs have no length either
_STRAIGHT = 1e-9  # radians; a bend this slight is rounding error
_ANGLE_SLACK = 1e-6  # keeps an edge that runs exactly along a wall on the right side of "taut"

_QUARTERS, _SECTORS = 4, 8  # in a full turn; in a quarter
# [node, sector]: m that its scan reached along the quarter's axis. The last is the most of them.
Depths: TypeAlias = Annotated[Array, np.float32, 2]
DEPTHS_PER_NODE = _QUARTERS * _SECTORS + 1
_NEAR_ONLY = 3.0  # radii
_ROUND_UP = 1.0 + 1e-6  # more than a float32 loses
_SLOPE_SLACK = 1e-8

_QUERY = record(
    far_end=POINT,
    longest=np.float64,  # m: skip nodes by which the way to `far_end` is longer; 0 for none
    radius=np.float64,
    taut_only=np.bool_,  # skip nodes that no shortest route from here would use
    skips_sweeps=np.bool_,  # list the nodes in view, and leave the caller to sweep the way
    notes_depths=np.bool_,
    is_near_only=np.bool_,  # go no further than a few radii
    above=np.int64,  # skip nodes numbered up to this
    enough=np.int64,  # stop after finding this many
    count=np.int64,
    work=np.int64,  # sweeps made, for the caller to collect
    scanned=np.int64,  # strips, nodes and walls gone through, likewise
)


def corner_nodes(segments: Array, radius: float) -> Array:
    """The nodes round every convex corner. Other walls may leave no room for some of them."""
    nodes = np.empty(MAX_NODES_PER_CORNER * len(segments), NODE)
    return nodes[: _place_all_nodes(segments, radius, nodes)]


@entry
def _place_all_nodes(segments: Annotated[Array, SEGMENT], radius: float, nodes: Nodes) -> int:
    count = 0
    for segment in segments:
        count += place_nodes(segment, radius, nodes, count)
    return count


@kernel
def place_nodes(segment: Record, radius: float, nodes: Array, first: int) -> int:
    """Write the nodes for the corner where `segment` begins, and return how many there are."""
    arriving, leaving = unit(segment.a - segment.before), unit(segment.b - segment.a)
    turn = math.atan2(-cross(arriving, leaving), dot(arriving, leaving))
    if turn <= _STRAIGHT:
        return 0
    count = max(1, math.ceil(turn / (_SIDE if radius > POINT_RADIUS else _POINT_SIDE) - 1e-6))
    half_side = turn / count / 2
    rotation = complex(math.cos(half_side), -math.sin(half_side))
    normal = arriving * 1j * rotation
    for index in range(first, first + count):
        node = nodes[index]
        node.at = segment.a + normal * ((radius + vectors.TOLERANCE) / rotation.real)
        node.normal, node.spread = normal, _ANGLE_SLACK - rotation.imag
        normal *= rotation * rotation
    return count


@inline
def is_taut(node: Record, other: complex, radius: float) -> bool:
    """Whether a shortest route could run between `node` and the point `other`."""
    offset = other - node.at
    outward, extent = dot(offset, node.normal), square(offset)
    is_along_the_wall = outward * outward <= node.spread * node.spread * extent
    return bool(is_along_the_wall or extent <= (NEARBY * radius) ** 2)


@inline
def is_nearly_taut(node: Record, other: complex, radius: float, spare: float) -> bool:
    """As `is_taut`, for a body that may stand `spare` metres nearer to a wall than the nodes do."""
    if is_taut(node, other, radius):
        return True
    offset = other - node.at
    return spare > 0.0 and abs(dot(offset, node.normal)) <= node.spread * length(offset) + spare


class NodeScan(NamedTuple):
    """The settings, scratch space and results of one scan for visible nodes."""

    eye: Nodes  # just the one: where to look from, and in which directions
    query: Annotated[Array, _QUERY]  # just the one
    windows: Annotated[Array, WINDOW]
    sector_counts: Ints
    found: SmallInts
    depths: Floats  # m that the last look reached in each sector, as in `Depths`


def new_scan(node_count: int) -> NodeScan:
    eye, query, found = np.zeros(1, NODE), np.zeros(1, _QUERY), np.zeros(node_count, np.int32)
    counts, depths = np.zeros(_SECTORS, np.int64), np.zeros(DEPTHS_PER_NODE)
    return NodeScan(eye, query, new_windows(), counts, found, depths)


@kernel
def aim_scan(scan: NodeScan, point: complex, radius: float, taut: bool, most: int) -> None:
    """Set the next scan to be from `point`, in every direction, for up to `most` nodes."""
    eye, query = scan.eye[0], scan.query[0]
    eye.at, eye.normal, eye.spread = point, 0j, 1.0
    query.radius, query.taut_only, query.above, query.enough = radius, taut, -1, most
    query.longest = 0.0


@kernel
def scan_nodes(network: Network, walls: SpatialHash, scan: NodeScan) -> int:
    """Fill `scan.found` with the nodes in view, and return how many there are."""
    query = scan.query[0]
    query.count, scan.depths[DEPTHS_PER_NODE - 1] = 0, 0.0
    _scan_nearby(network, walls, scan)
    for quarter in range(_QUARTERS):
        _scan_quarter(network, walls, scan, quarter)
    return int(query.count)


@kernel
def _scan_nearby(network: Network, walls: SpatialHash, scan: NodeScan) -> None:
    """Add the nodes within NEARBY radii that can be walked to, taut or not."""
    at, reach = scan.eye[0].at, NEARBY * scan.query[0].radius
    for row in range(*rows_along(walls.frame, at, at, reach)):
        for index in range(*entries_along(network.node_hash, row, at, at, reach)):
            candidate = network.node_hash.entries[index]
            if square(candidate.a - at) <= reach * reach:
                _add_if_clear(walls, scan, candidate)


@kernel
def _add_if_clear(walls: SpatialHash, scan: NodeScan, candidate: Record) -> bool:
    query = scan.query[0]
    if candidate.owner <= query.above or query.count >= query.enough:
        return False
    query.work += not query.skips_sweeps
    if not (query.skips_sweeps or sweep_is_clear(walls, scan.eye[0].at, candidate.a, query.radius)):
        return False
    scan.found[query.count] = candidate.owner
    query.count += 1
    return True


@inline
def _turned(offset: complex, quarter: int) -> complex:
    """An offset in a quarter's own frame, in which depth is the imaginary part."""
    turned = swapped(offset) if quarter >> 1 == BY_COLUMN else offset
    return complex(turned.real, turned.imag * (1 - 2 * (quarter & 1)))


@kernel
def _scan_quarter(network: Network, walls: SpatialHash, scan: NodeScan, quarter: int) -> None:
    """Look through one quarter: across rows or columns, in rising or falling order."""
    at, query, windows, hashed = scan.eye[0].at, scan.query[0], scan.windows, network.node_hash
    layout, sign = quarter >> 1, 1 - 2 * (quarter & 1)
    frame = walls.frame if layout == BY_ROW else transposed(walls.frame)
    origin = at if layout == BY_ROW else swapped(at)
    count = _open_windows(scan, quarter)
    strip, near = row_of(frame, origin.imag), 0.0
    while count > 0 and 0 <= strip < frame.rows and query.count < query.enough:
        if query.is_near_only and near > _NEAR_ONLY * query.radius:
            break
        if 0.0 < query.longest < 2.0 * near - length(query.far_end - at):
            break
        far = sign * (frame.origin.imag + (strip + (sign > 0)) * frame.cell - origin.imag)
        low, high = windows[0].low, windows[count - 1].high
        if query.notes_depths:
            _note_depth(scan, quarter, count, far)
        base = strip * frame.columns
        first = base + column_of(frame, origin.real + min(low * near, low * far))
        last = base + column_of(frame, origin.real + max(high * near, high * far)) + 1
        nodes = hashed.entries[hashed.starts[layout, first] : hashed.starts[layout, last]]
        _try_nodes(network, walls, scan, quarter, nodes, count)
        for index in range(walls.starts[layout, first], walls.starts[layout, last]):
            wall = walls.entries[index]
            if wall.weight != 0.0:
                a, b = (_turned(wall.a - at, quarter), _turned(wall.b - at, quarter))
                count = darken(windows, count, *shadow_of(a, b, far))
        for sector in range(_SECTORS):  # close the full ones, since routes can go on by their nodes
            if scan.sector_counts[sector] >= network.sector_limit:
                scan.sector_counts[sector], low = 0, 2.0 * sector / _SECTORS - 1.0
                count = darken(windows, count, low - 2e-9, low + 2.0 / _SECTORS + 2e-9)
        strip, near = strip + sign, far
        query.scanned += 1 + walls.starts[layout, last] - walls.starts[layout, first]


@inline
def _sector_of(slope: float) -> int:
    return min(int((slope + 1.0) * _SECTORS / 2), _SECTORS - 1)


@inline
def _note_depth(scan: NodeScan, quarter: int, count: int, depth: float) -> None:
    """Note that the scan goes this deep, in each sector that one of `count` windows is open in."""
    depths, depth = scan.depths, max(depth, 0.0) * _ROUND_UP
    for window in scan.windows[:count]:
        for sector in range(_sector_of(window.low), _sector_of(window.high) + 1):
            depths[quarter * _SECTORS + sector] = depth
    depths[DEPTHS_PER_NODE - 1] = max(depths[DEPTHS_PER_NODE - 1], depth)


@entry
def mark_stale_nodes(
    nodes: Nodes, depths: Depths, radius: float, low: complex, high: complex, out: Flags
) -> None:
    """Mark the nodes whose scans, which went these depths, a change in a box may alter."""
    centre, half = (low + high) * 0.5, (high - low) * 0.5
    for node in range(len(nodes)):
        offset = centre - nodes[node].at
        gap = max(abs(offset.real) - half.real, abs(offset.imag) - half.imag)
        if gap <= NEARBY * radius:
            out[node] = True
        elif gap <= depths[node, DEPTHS_PER_NODE - 1] and not out[node]:
            out[node] = _has_scanned(depths[node], offset, half)


@inline
def _has_scanned(depths: Array, centre: complex, half: complex) -> bool:
    """Whether a box, as it lies from the eye, meets a sector within that one's depth."""
    for quarter in range(_QUARTERS):
        seen, size = _turned(centre, quarter), _turned(half, quarter & 2)
        for sector in range(_SECTORS if seen.imag + size.imag >= 0.0 else 0):
            low = 2.0 * sector / _SECTORS - 1.0 - _SLOPE_SLACK
            high = low + 2.0 / _SECTORS + 2.0 * _SLOPE_SLACK
            depth = depths[quarter * _SECTORS + sector]
            is_reached = depth > 0.0 and seen.imag - size.imag <= depth
            is_past_low = seen.real - low * seen.imag >= -size.real - abs(low) * size.imag
            is_before_high = seen.real - high * seen.imag <= size.real + abs(high) * size.imag
            if is_reached and is_past_low and is_before_high:
                return True
    return False


@kernel
def _open_windows(scan: NodeScan, quarter: int) -> int:
    """Open the whole quarter, less the directions that the eye's own corner rules out."""
    eye, windows = scan.eye[0], scan.windows
    for sector in range(_SECTORS):
        scan.sector_counts[sector], scan.depths[quarter * _SECTORS + sector] = 0, 0.0
    # A hair wider than a quarter, so that the diagonals do not fall between two of them.
    windows[0].low, windows[0].high = -1.0 - 1e-9, 1.0 + 1e-9
    count = 1
    if eye.spread < 1.0:
        sideways = math.sqrt(1.0 - eye.spread * eye.spread)
        a = _turned(eye.normal * complex(eye.spread, sideways), quarter)
        b = _turned(eye.normal * complex(eye.spread, -sideways), quarter)
        for side in (1.0, -1.0):
            count = darken(windows, count, *shadow_of(a * side, b * side, math.inf))
    return count


@kernel
def _try_nodes(
    network: Network, walls: SpatialHash, scan: NodeScan, quarter: int, nodes: Array, count: int
) -> None:
    """Add those of these hashed nodes that lie in one of `count` windows and can be walked to."""
    at, query, spare = scan.eye[0].at, scan.query[0], network.clearance - scan.query[0].radius
    query.scanned += len(nodes)
    for candidate in nodes:
        if query.taut_only and not is_nearly_taut(network.nodes[candidate.owner], at, 0.0, spare):
            continue
        seen = _turned(candidate.a - at, quarter)
        depth, aside = seen.imag, abs(seen.real)
        if aside > depth or (aside == depth and quarter >> 1 == BY_COLUMN):
            continue  # it belongs to another quarter
        if square(seen) <= (NEARBY * query.radius) ** 2:
            continue  # `_scan_nearby` has tried it
        if 0.0 < query.longest < length(seen) + length(query.far_end - candidate.a):
            continue
        slope = seen.real / depth
        if _is_open(scan.windows, count, slope) and _add_if_clear(walls, scan, candidate):
            scan.sector_counts[_sector_of(slope)] += 1


@inline
def _is_open(windows: Array, count: int, slope: float) -> bool:
    """Whether a direction lies in one of the first `count` windows."""
    for index in range(count):
        if slope <= windows[index].high:
            return bool(slope >= windows[index].low)
    return False
