"""Kernels that join nodes with edges, and label what is connected to what."""

from typing import Annotated

import numpy as np

from footfall.components.records import NOBODY, Array, Flags, Ints, Record, SmallInts, record
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.navigation.graphs.model import EDGE, NO_LIMIT, NODE, Network
from footfall.systems.navigation.graphs.network.visible_nodes import (
    QUARTERS,
    NodeScan,
    aim_scan,
    may_have_seen,
    scan_nodes,
)
from footfall.systems.navigation.graphs.union_find import unite
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import offset_from_segment, square
from footfall.systems.spatial.walls import sweep_is_clear

# Node u sees node v, which makes an edge in both directions.
PAIR = record(
    u=np.int32,
    v=np.int32,
    cost=np.float64,
    gated=np.bool_,  # some door, when shut, blocks it
    is_duplicate=np.bool_,  # v is the lower and sees u too, so that pair makes the edge
)

_SCANS_PER_WORK_UNIT = 10
_WORK_PER_SWEEP = 2
_WORK_PER_SCAN = 4

# How `join_nodes` looks from each node.
TAUT, TAUT_UPWARD, ANY = 0, 1, 2


@entry
def join_nodes(
    network: Network,
    walls: SpatialHash,
    scan: NodeScan,
    sources: Ints,
    radius: float,
    mode: int,
    pairs: Annotated[Array, PAIR],
    depths: Annotated[Array, np.float64, 2],
    budget: int,
) -> tuple[int, int, int]:
    """Pair each source with the nodes in its view, and note in `depths` how far it looked.

    Returns sources done, pairs written and work done.
    """
    count, work, query = 0, 0, scan.query[0]
    for done in range(len(sources)):
        source = sources[done]
        aim_scan(scan, network.nodes[source].at, radius, mode != ANY, NO_LIMIT)
        if mode != ANY:
            scan.eye[0] = network.nodes[source]
        if mode == TAUT_UPWARD:
            query.above = source
        query.work = query.scanned = 0
        if work >= budget:
            return done, count, work
        seen = scan_nodes(network, walls, scan)
        if count + seen > len(pairs):
            return done, count, work
        work += (
            _WORK_PER_SCAN + _WORK_PER_SWEEP * query.work + query.scanned // _SCANS_PER_WORK_UNIT
        )
        for quarter in range(QUARTERS):
            depths[done, quarter] = scan.depths[quarter]
        for index in range(seen):
            other = scan.found[index]
            if other != source and (mode != ANY or network.patch[other] != network.patch[source]):
                pairs[count].u, pairs[count].v = source, other
                count += 1
    return len(sources), count, work


@entry
def price_pairs(
    terrain: SpatialHash, nodes: Annotated[Array, NODE], pairs: Annotated[Array, PAIR]
) -> None:
    for index in range(len(pairs)):
        pair = pairs[index]
        pair.cost = price(terrain, nodes[pair.u].at, nodes[pair.v].at)


@entry
def check_pairs(
    walls: SpatialHash,
    nodes: Annotated[Array, NODE],
    pairs: Annotated[Array, PAIR],
    radius: float,
    centre: complex,
    reach: float,
    blocked: Flags,
) -> None:
    """Work out `blocked` afresh for the pairs that pass within `reach` of `centre`."""
    for index in range(len(pairs)):
        a, b = nodes[pairs[index].u].at, nodes[pairs[index].v].at
        if square(offset_from_segment(centre, a, b)) <= reach * reach:
            blocked[index] = not sweep_is_clear(walls, a, b, radius)


@entry
def mark_stale_nodes(
    nodes: Annotated[Array, NODE],
    depths: Annotated[Array, np.float64, 2],
    centre: complex,
    reach: float,
    out: Flags,
) -> None:
    """Mark the nodes whose view a change within a disc may alter."""
    for node in range(len(nodes)):
        out[node] |= may_have_seen(nodes[node], depths[node], centre, reach)


@entry
def merge_pairs(
    old: Annotated[Array, PAIR],
    is_stale: Flags,
    numbers: SmallInts,
    fresh: Annotated[Array, PAIR],
    pairs: Annotated[Array, PAIR],
    first: int,
) -> tuple[int, int]:
    """Write `old`, with its nodes' new numbers, from `pairs[first]` on. Those of stale nodes are
    left out, and `fresh` is merged in. Returns where it stopped in `pairs` and in `fresh`."""
    count, taken = first, 0
    for index in range(len(old)):
        u = numbers[old[index].u]
        if u == NOBODY or is_stale[u]:
            continue
        while taken < len(fresh) and fresh[taken].u < u:
            pairs[count] = fresh[taken]
            count, taken = count + 1, taken + 1
        pairs[count] = old[index]
        pairs[count].u, pairs[count].v = u, numbers[old[index].v]
        count += 1
    return count, taken


@entry
def count_edges(
    pairs: Annotated[Array, PAIR],
    all_pairs: Annotated[Array, PAIR],
    first_pair: Ints,
    is_stale: Flags,
    degrees: SmallInts,
    patch: SmallInts,
) -> None:
    """Count each node's edges, and unite the patches that no door can part.

    `all_pairs[first_pair[node]:first_pair[node + 1]]` are a node's own pairs.
    """
    for index in range(len(pairs)):
        pair = pairs[index]
        if pair.v < pair.u and (is_stale[pair.u] or is_stale[pair.v]):
            pair.is_duplicate = False
            for other in range(first_pair[pair.v], first_pair[pair.v + 1]):
                if all_pairs[other].v == pair.u:
                    pair.is_duplicate = True
                    break
        if not pair.is_duplicate:
            degrees[pair.u] += 1
            degrees[pair.v] += 1
            if not pair.gated and patch[pair.u] != patch[pair.v]:
                unite(patch, pair.u, pair.v)


@entry
def lay_out_edges(
    pairs: Annotated[Array, PAIR], ends: SmallInts, edges: Annotated[Array, EDGE], gate_count: int
) -> None:
    """File both directions of each pair, filling each node's edges from its end. Gated pairs are
    numbered on from `gate_count`."""
    for index in range(len(pairs)):
        pair = pairs[index]
        if pair.is_duplicate:
            continue
        gate_count += pair.gated
        for way in range(2):
            tail, head = (pair.u, pair.v) if way == 0 else (pair.v, pair.u)
            ends[tail] -= 1
            edge = edges[ends[tail]]
            edge.to, edge.cost, edge.gate = head, pair.cost, gate_count if pair.gated else 0


@entry
def match_nodes(
    old: Annotated[Array, NODE], new: Annotated[Array, NODE], numbers: SmallInts, origins: Ints
) -> None:
    """For the nodes that two sorted lists share, note each one's place in the other."""
    there = 0
    for here in range(len(old)):
        while there < len(new) and _precedes(new[there], old[here]):
            there += 1
        if there < len(new) and not _precedes(old[here], new[there]):
            numbers[here], origins[there] = there, here
            there += 1


@kernel
def _precedes(this: Record, that: Record) -> bool:
    if this.at != that.at:
        return _is_before(this.at, that.at)
    if this.spread != that.spread:
        return bool(this.spread < that.spread)
    return _is_before(this.normal, that.normal)


@kernel
def _is_before(this: complex, that: complex) -> bool:
    """As numpy sorts complex numbers."""
    return this.real < that.real or (this.real == that.real and this.imag < that.imag)
