"""Finds the nodes that a body can walk straight to from a point.

It looks outward a strip of cells at a time, in each of four quarters, and stops where walls have
closed every direction. So the work follows what is in view, not the size of the level.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import Array, Floats, Ints, Record, SmallInts, record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.graphs.model import NODE, Network
from footfall.systems.navigation.graphs.network.corners import NEARBY, suits_within
from footfall.systems.spatial.cell_grid import column_of, row_of, rows_along, swapped, transposed
from footfall.systems.spatial.hashing import BY_COLUMN, BY_ROW, SpatialHash, entries_along
from footfall.systems.spatial.shadows import WINDOW, darken, new_windows, shadow_of
from footfall.systems.spatial.vectors import dot, length, square
from footfall.systems.spatial.walls import sweep_is_clear

QUARTERS = 4
_SECTORS = 8  # in a quarter turn
_DIAGONAL = math.sqrt(2.0)

_LOOK = record(
    radius=np.float64,
    taut_only=np.bool_,  # skip nodes that no shortest route from here would use
    is_hasty=np.bool_,  # list nodes that are in view, and leave it to the caller to sweep the way
    above=np.int64,  # skip nodes numbered up to this
    enough=np.int64,  # stop after finding this many
    count=np.int64,
    work=np.int64,  # sweeps made, for the caller to collect
    scanned=np.int64,  # strips, nodes and walls gone through, likewise
)


class Lookout(NamedTuple):
    eye: Annotated[Array, NODE]  # one NODE: where to look from, and in which directions
    terms: Annotated[Array, _LOOK]  # one _LOOK
    windows: Annotated[Array, WINDOW]
    sector_counts: Ints
    found: SmallInts
    depths: Floats  # m that the last look reached in each quarter


def new_lookout(node_count: int) -> Lookout:
    return Lookout(
        np.zeros(1, NODE),
        np.zeros(1, _LOOK),
        new_windows(),
        np.zeros(_SECTORS, np.int64),
        np.zeros(node_count, np.int32),
        np.zeros(QUARTERS),
    )


@kernel
def look_all_round(lookout: Lookout, point: complex, radius: float, taut: bool, most: int) -> None:
    """Set the next look to be from `point`, in every direction."""
    eye, terms = lookout.eye[0], lookout.terms[0]
    eye.at, eye.normal, eye.spread = point, 0j, 1.0
    terms.radius, terms.taut_only, terms.above, terms.enough = radius, taut, -1, most


@kernel
def look(network: Network, walls: SpatialHash, lookout: Lookout) -> int:
    """Fill `lookout.found`, and return how many nodes it holds."""
    terms = lookout.terms[0]
    terms.count = 0
    _look_nearby(network, walls, lookout)
    for quarter in range(QUARTERS):
        _look_across(network, walls, lookout, quarter // 2, 1 - 2 * (quarter % 2))
    return int(terms.count)


@kernel
def _look_nearby(network: Network, walls: SpatialHash, lookout: Lookout) -> None:
    at, reach = lookout.eye[0].at, NEARBY * lookout.terms[0].radius
    for row in range(*rows_along(walls.frame, at, at, reach)):
        for index in range(*entries_along(network.node_hash, row, at, at, reach)):
            candidate = network.node_hash.entries[index]
            if square(candidate.a - at) <= reach * reach:
                _try(walls, lookout, candidate)


@kernel
def _try(walls: SpatialHash, lookout: Lookout, candidate: Record) -> bool:
    terms = lookout.terms[0]
    if candidate.owner <= terms.above or terms.count >= terms.enough:
        return False
    terms.work += not terms.is_hasty
    if not (terms.is_hasty or sweep_is_clear(walls, lookout.eye[0].at, candidate.a, terms.radius)):
        return False
    lookout.found[terms.count] = candidate.owner
    terms.count += 1
    return True


@inline
def _in_view(offset: complex, layout: int, sign: int) -> complex:
    turned = swapped(offset) if layout == BY_COLUMN else offset
    return complex(turned.real, turned.imag * sign)


@kernel
def _look_across(
    network: Network, walls: SpatialHash, lookout: Lookout, layout: int, sign: int
) -> None:
    """Look through one quarter: across rows or columns, in rising or falling order."""
    at, terms, windows = lookout.eye[0].at, lookout.terms[0], lookout.windows
    frame = walls.frame if layout == BY_ROW else transposed(walls.frame)
    origin = at if layout == BY_ROW else swapped(at)
    count = _open_windows(lookout, layout, sign)
    strip, near = row_of(frame, origin.imag), 0.0
    while count > 0 and 0 <= strip < frame.rows and terms.count < terms.enough:
        far = sign * (frame.origin.imag + (strip + (sign > 0)) * frame.cell - origin.imag)
        low, high = windows[0].low, windows[count - 1].high
        base = strip * frame.columns
        first = base + column_of(frame, origin.real + min(low * near, low * far))
        last = base + column_of(frame, origin.real + max(high * near, high * far)) + 1
        _try_nodes(network, walls, lookout, layout, sign, first, last, count)
        for index in range(walls.starts[layout, first], walls.starts[layout, last]):
            wall = walls.entries[index]
            if wall.weight != 0.0:
                a, b = _in_view(wall.a - at, layout, sign), _in_view(wall.b - at, layout, sign)
                count = darken(windows, count, *shadow_of(a, b, far))
        count = _close_full_sectors(lookout, count, network.sector_limit)
        strip, near = strip + sign, far
        terms.scanned += 1 + walls.starts[layout, last] - walls.starts[layout, first]
    lookout.depths[2 * layout + (sign < 0)] = near


@kernel
def may_have_seen(eye: Record, depths: Array, centre: complex, reach: float) -> bool:
    """Whether anything in a disc can have swayed a taut look from `eye` that went these depths."""
    offset = centre - eye.at
    if abs(dot(offset, eye.normal)) > eye.spread * (length(offset) + reach) + reach:
        return False
    for quarter in range(QUARTERS):
        seen = _in_view(offset, quarter // 2, 1 - 2 * (quarter % 2))
        if abs(seen.real) - _DIAGONAL * reach <= seen.imag <= depths[quarter] + reach:
            return True
    return False


@kernel
def _open_windows(lookout: Lookout, layout: int, sign: int) -> int:
    """Open the whole quarter, less the directions that the eye's own corner rules out."""
    eye, windows = lookout.eye[0], lookout.windows
    for sector in range(_SECTORS):
        lookout.sector_counts[sector] = 0
    # A hair wider than a quarter, so that the diagonals do not fall between two of them.
    windows[0].low, windows[0].high = -1.0 - 1e-9, 1.0 + 1e-9
    count = 1
    if eye.spread < 1.0:
        sideways = math.sqrt(1.0 - eye.spread * eye.spread)
        a = _in_view(eye.normal * complex(eye.spread, sideways), layout, sign)
        b = _in_view(eye.normal * complex(eye.spread, -sideways), layout, sign)
        for side in (1.0, -1.0):
            count = darken(windows, count, *shadow_of(a * side, b * side, math.inf))
    return count


@kernel
def _try_nodes(
    network: Network,
    walls: SpatialHash,
    lookout: Lookout,
    layout: int,
    sign: int,
    first_cell: int,
    last_cell: int,
    window_count: int,
) -> None:
    at, terms, nodes = lookout.eye[0].at, lookout.terms[0], network.node_hash
    spare = network.clearance - terms.radius
    terms.scanned += nodes.starts[layout, last_cell] - nodes.starts[layout, first_cell]
    for index in range(nodes.starts[layout, first_cell], nodes.starts[layout, last_cell]):
        candidate = nodes.entries[index]
        if terms.taut_only and not suits_within(network.nodes[candidate.owner], at, 0.0, spare):
            continue
        seen = _in_view(candidate.a - at, layout, sign)
        depth, aside = seen.imag, abs(seen.real)
        if aside > depth or (aside == depth and layout == BY_COLUMN):
            continue  # it belongs to another quarter
        if square(seen) <= (NEARBY * terms.radius) ** 2:
            continue  # `_look_nearby` has tried it
        slope = seen.real / depth
        if _is_open(lookout.windows, window_count, slope) and _try(walls, lookout, candidate):
            lookout.sector_counts[min(int((slope + 1.0) * _SECTORS / 2), _SECTORS - 1)] += 1


@inline
def _is_open(windows: Array, count: int, slope: float) -> bool:
    for index in range(count):
        if slope <= windows[index].high:
            return bool(slope >= windows[index].low)
    return False


@inline
def _close_full_sectors(lookout: Lookout, count: int, limit: int) -> int:
    """On open ground, routes that go further in a direction can go by way of nearer nodes."""
    for sector in range(_SECTORS):
        if lookout.sector_counts[sector] >= limit:
            lookout.sector_counts[sector] = 0
            low = 2.0 * sector / _SECTORS - 1.0
            count = darken(lookout.windows, count, low - 2e-9, low + 2.0 / _SECTORS + 2e-9)
    return count
