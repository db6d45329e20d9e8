"""Builds a sparse graph from its nodes, and keeps it true to a changing world."""

import copy
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from footfall.components.records import NOBODY, Array
from footfall.systems.navigation.graphs import linking
from footfall.systems.navigation.graphs.linking import PAIR
from footfall.systems.navigation.graphs.lookout import new_lookout
from footfall.systems.navigation.graphs.model import (
    EDGE,
    NO_LIMIT,
    NODE,
    LiveGraph,
    Network,
    bare_ground,
)
from footfall.systems.navigation.graphs.node_sources import NodeSource, along_terrain, hubs
from footfall.systems.spatial.frames import Box, circle_round, inside, padded
from footfall.systems.spatial.hashing import hash_points
from footfall.systems.spatial.space import Change, Space
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.walls import check_lines

# Joining every pair of nodes in view is quadratic on open ground. Past these many nodes, a node
# keeps only its nearest few edges in each direction. Routes for radius 0 are exact, which is
# worth more edges.
_FULL_NODES = 2_000
_FULL_NODES_AT_RADIUS_0 = 12_000
_FULL_BORDER_NODES = 600  # these have edges in every direction
_SECTOR_LIMIT = 4

_EVERYWHERE = (-math.inf, -math.inf, math.inf, math.inf)
_PAIRS_PER_BATCH = 1 << 17
_NODES_PER_REPAIR = 50  # with fewer nodes than this for each change, starting again is quicker
_NODE_SHIFT = 4.0  # radii: how far from a changed wall a node may appear, move or vanish


@dataclass(frozen=True)
class Recipe:
    """What sets one kind of sparse graph apart."""

    source: NodeSource
    is_complete: bool = False
    is_local: bool = True  # a change of walls affects only the nodes near it
    sector_limit: int | None = None  # whatever the graph's size


class LiveNetwork(LiveGraph):
    """Edges are found with every door open, and those that a door can block are switched.

    A change of walls makes new arrays, so a search in flight goes on with the old ones.
    """

    graph: Network

    def __init__(
        self,
        space: Space,
        radius: float,
        link_ends: Array,
        recipe: Recipe,
        is_bare: bool,
    ) -> None:
        super().__init__(space, radius, link_ends)
        self._recipe = recipe
        self._terrain = bare_ground(space).terrain if is_bare else space.terrain
        self._border_nodes = np.zeros(0, NODE) if is_bare else along_terrain(space)
        self.rebuild()

    def rebuild(self) -> None:
        self._open_walls = self._space.with_doors(shut=False)
        self._nodes = self._make_nodes(_EVERYWHERE)
        full = _FULL_NODES if self._radius > POINT_RADIUS else _FULL_NODES_AT_RADIUS_0
        is_large = len(self._nodes) > full or len(self._border_nodes) > _FULL_BORDER_NODES
        usual = _SECTOR_LIMIT if is_large else NO_LIMIT
        self._sector_limit = self._recipe.sector_limit or usual
        self._index_nodes()
        # With no limit, every edge can be seen from both ends, so one end is enough.
        manner = linking.TAUT_UPWARD if self._sector_limit == NO_LIMIT else linking.TAUT
        self._pairs = self._join(np.arange(len(self._nodes)), manner)
        self._assemble()

    def follow(self, changes: list[Change]) -> None:
        walls = [change for change in changes if not change.is_door]
        can_mend = self._recipe.is_local and self._space.walls.frame == self.graph.node_hash.frame
        if walls and not (can_mend and _NODES_PER_REPAIR * len(walls) <= len(self._nodes)):
            self.rebuild()
        elif walls:
            self._open_walls = self._space.with_doors(shut=False)
            for change in walls:
                self._repair(change)
            self._assemble()
        else:
            for change in changes:
                self._switch(*self._circle(change.box))

    def fork(self) -> Self:
        twin, graph = copy.copy(self), self.graph
        twin._pairs, twin._gates = self._pairs.copy(), self._gates.copy()
        twin.graph = graph._replace(
            edges=graph.edges.copy(), area=graph.area.copy(), link_nodes=graph.link_nodes.copy()
        )
        return twin

    def _make_nodes(self, box: Box) -> Array:
        space, radius = self._space, self._radius
        parts = [self._recipe.source(space, radius, box), self._border_nodes, hubs(self._link_ends)]
        nodes = np.concatenate(parts, dtype=NODE)
        # A hub that is too near a wall for this body moves out until the body fits.
        is_hub = nodes["spread"] == 1.0
        nodes["at"][is_hub] = space.footing(nodes["at"][is_hub], radius, self._open_walls)
        nodes = nodes[inside(nodes["at"], box) & np.isfinite(nodes["at"])]
        points, fits = nodes["at"].copy(), np.zeros(len(nodes), np.bool_)
        check_lines(self._open_walls, points, points, radius, fits)
        return np.compress(fits, nodes)

    def _index_nodes(self) -> None:
        size, none = len(self._nodes), np.zeros(0, np.int32)
        self.graph = Network(
            size=size,
            nodes=self._nodes,
            node_hash=hash_points(self._open_walls.frame, self._nodes["at"]),
            first_edge=none,
            edges=np.zeros(0, EDGE),
            patch=none,
            area=none,
            link_nodes=np.full((len(self._link_ends) // 2, 2), NOBODY, np.int32),
            sector_limit=self._sector_limit,
            is_complete=self._recipe.is_complete,
        )

    def _find_link_hubs(self) -> Array:
        """The node that was made for each end of a link. An end inside a wall has none."""
        if not len(self._link_ends):
            return np.zeros(0, np.int32)
        hubs = np.flatnonzero(self._nodes["spread"] == 1.0)
        hub_at = dict(zip(self._nodes["at"][hubs].round(6).tolist(), hubs.tolist(), strict=True))
        spots = self._space.footing(self._link_ends, self._radius, self._open_walls)
        return np.array([hub_at.get(spot, NOBODY) for spot in spots.round(6).tolist()], np.int32)

    def _switch_links(self) -> None:
        """A link is out of use while a shut door is on either end of it."""
        spots = self._space.footing(self._link_ends, self._radius)
        usable = np.flatnonzero(np.isfinite(spots) & (self._link_hubs != NOBODY))
        hubs = self._link_hubs[usable]
        is_clear = self._space.lines_are_clear(spots[usable], self._nodes["at"][hubs], self._radius)
        self.graph.link_nodes[:] = NOBODY
        self.graph.link_nodes.flat[usable[is_clear]] = hubs[is_clear]

    def _join(self, sources: Array, manner: int) -> Array:
        lookout, batches = new_lookout(len(self._nodes)), [np.zeros(0, PAIR)]
        while len(sources):
            batch = np.empty(_PAIRS_PER_BATCH + len(self._nodes), PAIR)
            done, count = linking.join_nodes(
                self.graph, self._open_walls, lookout, sources, self._radius, manner, batch
            )
            batches.append(batch[:count])
            sources = sources[done:]
        pairs = np.concatenate(batches, dtype=PAIR)
        if manner != linking.TAUT_UPWARD:
            pairs = pairs[np.unique(_keys(pairs), return_index=True)[1]]
        linking.price_pairs(self._terrain, self._nodes, pairs)
        pairs["blocked"] = False
        if self._space.layout.doors:
            shut = self._space.with_doors(shut=True)
            linking.check_pairs(shut, self._nodes, pairs, self._radius, 0j, math.inf)
        pairs["gated"], pairs["blocked"] = pairs["blocked"], False
        return pairs

    def _circle(self, box: Box) -> tuple[complex, float]:
        """A disc that holds every edge that a change within `box` can affect."""
        return circle_round(padded(box, self._radius))

    def _repair(self, change: Change) -> None:
        box = padded(change.box, _NODE_SHIFT * self._radius)
        kept = ~inside(self._nodes["at"], box)
        centre, reach = self._circle(change.box)
        linking.check_pairs(self._open_walls, self._nodes, self._pairs, self._radius, centre, reach)
        u, v = self._pairs["u"], self._pairs["v"]
        pairs = self._pairs.compress(kept[u] & kept[v] & ~self._pairs["blocked"])
        renumbered = np.cumsum(kept, dtype=np.int32) - 1
        pairs["u"], pairs["v"] = renumbered[pairs["u"]], renumbered[pairs["v"]]
        survivors = self._nodes.compress(kept)
        self._nodes = np.concatenate([survivors, self._make_nodes(box)], dtype=NODE)
        self._index_nodes()
        sources = np.arange(len(survivors), len(self._nodes))
        if change.opens:
            sources = np.concatenate([_facing(survivors, centre, reach), sources])
        fresh = self._join(sources, linking.TAUT)
        if change.opens:
            fresh = fresh[~np.isin(_keys(fresh), _keys(pairs))]
        self._pairs = np.concatenate([pairs, fresh], dtype=PAIR)

    def _assemble(self) -> None:
        size = len(self._nodes)
        patch = np.arange(size, dtype=np.int32)
        _merge_ungated(patch, self._pairs)
        pairs = self._pairs
        if self._recipe.is_complete:
            # Taut edges can leave one room in several pieces. One node of each piece is joined
            # to whatever else it sees, so that a label means an area of ground.
            self.graph = self.graph._replace(patch=patch)
            bridges = self._join(np.flatnonzero(patch == np.arange(size)), linking.ANY)
            _merge_ungated(patch, bridges)
            pairs = np.concatenate([pairs, bridges], dtype=PAIR)
        first_edge, edges = np.zeros(size + 1, np.int32), np.empty(2 * len(pairs), EDGE)
        slots = np.empty((len(pairs), 2), np.int32)
        linking.lay_out_edges(pairs, first_edge, edges, slots)
        gates = np.flatnonzero(pairs["gated"])
        self._gates, self._gate_slots = pairs[gates], slots[gates]
        patch = np.cumsum(patch == np.arange(size), dtype=np.int32)[patch] - 1
        area = np.zeros(patch.max(initial=-1) + 1, np.int32)
        self.graph = self.graph._replace(first_edge=first_edge, edges=edges, patch=patch, area=area)
        self._link_hubs = self._find_link_hubs()
        self._switch(0j, math.inf)

    def _switch(self, centre: complex, reach: float) -> None:
        """Bring the gated edges in a disc, and the area labels, into line with the doors."""
        graph, gates = self.graph, self._gates
        was_blocked = gates["blocked"].copy() if reach < math.inf else None
        linking.check_pairs(self._space.walls, self._nodes, gates, self._radius, centre, reach)
        changed = slice(None) if was_blocked is None else gates["blocked"] != was_blocked
        costs = np.where(gates["blocked"][changed], math.inf, gates["cost"][changed])
        graph.edges["cost"][self._gate_slots[changed]] = costs[:, None]
        passable = ~gates["blocked"]
        graph.area[:] = np.arange(len(graph.area))
        u, v = gates["u"][passable], gates["v"][passable]
        linking.merge_labels(graph.area, graph.patch[u], graph.patch[v])
        if len(self._link_ends):
            self._switch_links()


def _keys(pairs: Array) -> Array:
    keys: Array = pairs["u"].astype(np.int64) << 32 | pairs["v"]
    return keys


def _merge_ungated(labels: Array, pairs: Array) -> None:
    ungated = ~pairs["gated"]
    linking.merge_labels(labels, pairs["u"][ungated], pairs["v"][ungated])


def _facing(nodes: Array, centre: complex, reach: float) -> Array:
    """The nodes that could have a taut edge through the disc."""
    offsets = centre - nodes["at"]
    outward = np.abs((offsets * nodes["normal"].conj()).real)
    return np.flatnonzero(outward <= nodes["spread"] * (np.abs(offsets) + reach) + reach)
