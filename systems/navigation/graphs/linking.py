"""Kernels that join nodes with edges, and label what is connected to what."""

import math

import numpy as np

from footfall.components.records import Array, record
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.jit.references import by_reference
from footfall.systems.navigation.graphs.lookout import Lookout, look, look_all_round
from footfall.systems.navigation.graphs.model import NO_LIMIT, Network
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.terrain import price
from footfall.systems.spatial.vectors import offset_from_segment, square
from footfall.systems.spatial.walls import sweep_is_clear

# An edge in both directions. It is `gated` if some door, when shut, blocks it.
PAIR = record(u=np.int32, v=np.int32, cost=np.float64, gated=np.bool_, blocked=np.bool_)

# How `join_nodes` looks from each node.
TAUT, TAUT_UPWARD, ANY = 0, 1, 2


@entry
def join_nodes(
    network: Network,
    walls: SpatialHash,
    lookout: Lookout,
    sources: Array,
    radius: float,
    manner: int,
    pairs: Array,
) -> tuple[int, int]:
    """Pair each source with the nodes in its view. Returns sources done and pairs written."""
    graph, solid, scout = by_reference(network), by_reference(walls), by_reference(lookout)
    count = 0
    for done in range(len(sources)):
        source = sources[done]
        look_all_round(scout, graph.nodes[source].at, radius, manner != ANY, NO_LIMIT)
        if manner != ANY:
            scout.eye[0] = graph.nodes[source]
        if manner == TAUT_UPWARD:
            scout.terms[0].above = source
        seen = look(graph, solid, scout)
        if count + seen > len(pairs):
            return done, count
        for index in range(seen):
            other = scout.found[index]
            if other != source and (manner != ANY or graph.patch[other] != graph.patch[source]):
                pairs[count].u, pairs[count].v = min(source, other), max(source, other)
                count += 1
    return len(sources), count


@entry
def price_pairs(terrain: SpatialHash, nodes: Array, pairs: Array) -> None:
    borders = by_reference(terrain)
    for index in range(len(pairs)):
        pair = pairs[index]
        pair.cost = price(borders, nodes[pair.u].at, nodes[pair.v].at)


@entry
def check_pairs(
    walls: SpatialHash, nodes: Array, pairs: Array, radius: float, centre: complex, reach: float
) -> None:
    """Work out `blocked` afresh for the pairs that pass within `reach` of `centre`."""
    solid = by_reference(walls)
    for index in range(len(pairs)):
        pair = pairs[index]
        a, b = nodes[pair.u].at, nodes[pair.v].at
        if square(offset_from_segment(centre, a, b)) <= reach * reach:
            pair.blocked = not sweep_is_clear(solid, a, b, radius)


@entry
def lay_out_edges(pairs: Array, first_edge: Array, edges: Array, slots: Array) -> None:
    """Sort both directions of each pair by node, noting in `slots` where they went."""
    for index in range(len(pairs)):
        first_edge[pairs[index].u] += 1
        first_edge[pairs[index].v] += 1
    for node in range(1, len(first_edge)):
        first_edge[node] += first_edge[node - 1]
    for index in range(len(pairs)):
        pair = pairs[index]
        for way in range(2):
            tail, head = (pair.u, pair.v) if way == 0 else (pair.v, pair.u)
            first_edge[tail] -= 1
            slot = slots[index, way] = first_edge[tail]
            edges[slot].to = head
            edges[slot].cost = math.inf if pair.gated else pair.cost


@entry
def merge_labels(labels: Array, these: Array, those: Array) -> None:
    """Union-find: join each of `these` with its partner. A label is its group's lowest member."""
    for index in range(len(these)):
        this, that = _root(labels, these[index]), _root(labels, those[index])
        labels[max(this, that)] = min(this, that)
    for member in range(len(labels)):
        labels[member] = labels[labels[member]]


@kernel
def _root(labels: Array, member: int) -> int:
    while labels[member] != member:
        labels[member] = labels[labels[member]]
        member = labels[member]
    return member
