"""Kernels that join nodes with edges, and label what is connected to what."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import NOBODY, Array, Flags, Ints, Record, SmallInts, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.graphs.model import NO_LIMIT, Edges, Network, Nodes, is_shut
from footfall.systems.navigation.graphs.network import visibility_graph
from footfall.systems.navigation.graphs.network.visibility_graph import (
    DEPTHS_PER_NODE,
    Depths,
    NodeScan,
)
from footfall.systems.navigation.graphs.union_find import unite
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.thresholds import Thresholds, are_parted
from footfall.systems.spatial.walls import doors_along, is_free

# Node u sees node v, which makes an edge in both directions.
PAIR = record(
    cost=np.float64,
    u=np.int32,
    v=np.int32,
    gate=np.int32,  # as an edge's. It is 0 unless a door can block it, or it has only one way
    is_duplicate=np.bool_,  # v is the lower and sees u too, so that pair makes the edge
)
_Pairs: TypeAlias = Annotated[Array, PAIR]

_ITEMS_PER_WORK_UNIT = 10
_SWEEP_WORK, _SCAN_WORK = 2, 4
_COMPARED_PER_PAIR = 24  # in looking for a duplicate, for the time that counting one takes

# How `join_nodes` looks from each node.
TAUT, TAUT_UPWARD, ANY = 0, 1, 2


class BothWays(NamedTuple):
    """The walls with every door open, and with every door shut."""

    all_open: SpatialHash
    all_shut: SpatialHash
    slots: SmallInts  # scratch, with room for every door


@entry
def join_nodes(
    network: Network,
    walls: BothWays,
    scan: NodeScan,
    sources: Ints,
    mode: int,
    pairs: _Pairs,
    depths: Depths,
    counts: Ints,
    budget: int,
) -> tuple[int, int, int]:
    """Pair each source with the nodes in its view. Note how far it looked, and how many it has.

    Returns sources done, pairs written and work done.
    """
    count, work, query = 0, 0, scan.query[0]
    query.notes_depths = True
    for done in range(len(sources)):
        source, eye = sources[done], network.nodes[sources[done]]
        visibility_graph.aim_scan(scan, eye.at, network.clearance, mode != ANY, NO_LIMIT)
        if mode != ANY:
            scan.eye[0] = eye
        if mode == TAUT_UPWARD:
            query.above = source
        query.work = query.scanned = 0
        if work >= budget:
            return done, count, work
        seen = _scan_in_door(network, walls, scan) if mode == ANY else 0
        seen = seen or visibility_graph.scan_nodes(network, walls.all_open, scan)
        if count + seen > len(pairs):
            return done, count, work
        work += _SCAN_WORK + _SWEEP_WORK * query.work + query.scanned // _ITEMS_PER_WORK_UNIT
        for sector in range(DEPTHS_PER_NODE):
            depths[done, sector] = scan.depths[sector]
        for other in scan.found[:seen]:
            if other != source and (mode != ANY or network.patch[other] != network.patch[source]):
                pairs[count].u, pairs[count].v = source, other
                count, counts[done] = count + 1, counts[done] + 1
    return len(sources), count, work


@kernel
def _scan_in_door(network: Network, walls: BothWays, scan: NodeScan) -> int:
    """For an eye in a door, find only the nodes near it, and return how many; or else 0.

    Those will do if it can step to one outside every door whenever it has room to stand.
    """
    at, radius, query = scan.eye[0].at, network.clearance, scan.query[0]
    covering = doors_along(walls.all_shut, at, at, radius, walls.slots, 0)
    if covering == 0:
        return 0
    query.is_near_only = True
    seen = visibility_graph.scan_nodes(network, walls.all_open, scan)
    query.is_near_only = False
    for other in scan.found[:seen]:
        there, query.work = network.nodes[other].at, query.work + 1
        is_direct = doors_along(walls.all_shut, at, there, radius, walls.slots, 0) == covering
        if is_direct and is_free(walls.all_shut, there, radius):
            return seen
    return 0


@entry
def price_pairs(terrain: SpatialHash, nodes: Nodes, pairs: _Pairs) -> None:
    """Set each pair's cost from the terrain between its nodes."""
    for pair in pairs:
        pair.cost = price(terrain, nodes[pair.u].at, nodes[pair.v].at)


@entry
def price_pairs_of(
    terrain: SpatialHash, nodes: Nodes, pairs: _Pairs, starts: Ints, sources: Ints, most: int
) -> tuple[int, int]:
    """`price_pairs` for those of some nodes, up to about `most`. Returns nodes and pairs done."""
    count = 0
    for done in range(len(sources)):
        if count >= most:
            return done, count
        for pair in pairs[starts[sources[done]] : starts[sources[done] + 1]]:
            pair.cost, count = price(terrain, nodes[pair.u].at, nodes[pair.v].at), count + 1
    return len(sources), count


@entry
def list_doors(
    network: Network, walls: SpatialHash, one_way: Thresholds, pairs: _Pairs, doors: SmallInts
) -> tuple[int, int]:
    """Set the pairs' gates, and write their lists from `doors[1]` on, for as long as there is room.

    Returns how many pairs are done, and where the lists end.
    """
    count = 1
    for done in range(len(pairs)):
        a, b = network.nodes[pairs[done].u].at, network.nodes[pairs[done].v].at
        end = doors_along(walls, a, b, network.clearance, doors, count)
        if end == len(doors):
            return done, count
        pairs[done].gate = 0
        if end > count or are_parted(one_way, a, b):
            pairs[done].gate, doors[end], count = count, NOBODY, end + 1
    return len(pairs), count


class PairList(NamedTuple):
    """Pairs in order of the node that sees, and their gates' lists of doors in the same order."""

    pairs: _Pairs
    doors: SmallInts


@entry
def merge_pairs(
    old: PairList, is_stale: Flags, numbers: SmallInts, fresh: PairList, new: PairList, ends: Ints
) -> None:
    """Append `old` to `new`, with its nodes' new numbers and without the pairs of stale ones.

    `fresh` is merged in. `ends` has how many of that have been taken, and how many pairs and how
    many doors `new` has.
    """
    for pair in old.pairs:
        u = numbers[pair.u]
        if u == NOBODY or is_stale[u]:
            continue
        while ends[0] < len(fresh.pairs) and fresh.pairs[ends[0]].u < u:
            _append(fresh.pairs[ends[0]], fresh.doors, new, ends)
            ends[0] += 1
        written = _append(pair, old.doors, new, ends)
        written.u, written.v = u, numbers[pair.v]


@entry
def append_pairs(more: PairList, new: PairList, ends: Ints) -> None:
    """Append all of `more` to `new`. `ends` is as for `merge_pairs`."""
    for pair in more.pairs:
        _append(pair, more.doors, new, ends)


@inline
def _append(pair: Record, doors: Array, new: PairList, ends: Array) -> Record:
    """Append a pair with its list of doors, and give the copy."""
    new.pairs[ends[1]] = pair
    written, source = new.pairs[ends[1]], pair.gate
    ends[1] += 1
    if source != 0:
        written.gate = ends[2]
        while True:
            new.doors[ends[2]] = doors[source]
            ends[2] += 1
            if doors[source] == NOBODY:
                break
            source += 1
    return written


@entry
def count_edges(
    new: _Pairs, pairs: _Pairs, starts: Ints, is_stale: Flags, degrees: SmallInts, patch: SmallInts
) -> int:
    """Add the edges of `new` to each node's degree, and unite the patches that no door can part.

    `new` is some of `pairs`, of which `pairs[starts[node]:starts[node + 1]]` are a node's own.
    Returns the work done, in pairs.
    """
    work = len(new)
    for pair in new:
        if pair.v < pair.u and (is_stale[pair.u] or is_stale[pair.v]):
            pair.is_duplicate = False
            work += (starts[pair.v + 1] - starts[pair.v]) // _COMPARED_PER_PAIR
            for other in pairs[starts[pair.v] : starts[pair.v + 1]]:
                if other.v == pair.u:
                    pair.is_duplicate = True
                    break
        if not pair.is_duplicate:
            degrees[pair.u] += 1
            degrees[pair.v] += 1
            if pair.gate == 0 and patch[pair.u] != patch[pair.v]:
                unite(patch, pair.u, pair.v)
    return int(work)


@entry
def lay_out_edges(
    pairs: _Pairs, ends: SmallInts, edges: Edges, patch: SmallInts, crossings: _Pairs
) -> int:
    """File both directions of each pair, filling each node's edges from its end.

    Those that lead from one patch to another are listed in `crossings`. Returns how many.
    """
    count = 0
    for pair in pairs:
        if pair.is_duplicate:
            continue
        for tail, head in ((pair.u, pair.v), (pair.v, pair.u)):
            ends[tail] -= 1
            edge = edges[ends[tail]]
            edge.to, edge.cost, edge.gate = head, pair.cost, pair.gate
        if pair.gate != 0 and patch[pair.u] != patch[pair.v]:
            crossings[count], count = pair, count + 1
    return count


@entry
def join_patches(
    network: Network, one_way: Thresholds, crossings: _Pairs, area: SmallInts, rest: Flags
) -> None:
    """Unite the patches that open crossings join. Those through one-way doors are only marked."""
    for index in range(len(crossings)):
        pair = crossings[index]
        this, that = network.patch[pair.u], network.patch[pair.v]
        if area[this] != area[that] and not is_shut(network, pair.gate):
            rest[index] = are_parted(one_way, network.nodes[pair.u].at, network.nodes[pair.v].at)
            if not rest[index]:
                unite(area, this, that)


@entry
def match_nodes(old: Nodes, new: Nodes, numbers: SmallInts, origins: Ints) -> None:
    """For the nodes that two sorted lists share, note each one's place in the other."""
    there = 0
    for here in range(len(old)):
        while there < len(new) and _sort_key(new[there]) < _sort_key(old[here]):
            there += 1
        if there < len(new) and _sort_key(new[there]) == _sort_key(old[here]):
            numbers[here], origins[there] = there, here
            there += 1


@inline
def _sort_key(node: Record) -> tuple[float, float, float, float, float]:
    """The order of a graph's nodes. numpy too sorts complex numbers by their real parts first."""
    return node.at.real, node.at.imag, node.spread, node.normal.real, node.normal.imag
