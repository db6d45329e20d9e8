"""Builds a sparse graph from its nodes, and repairs it when the world changes.

Nodes are in order of position, and each keeps the list of those that it sees. A repair scans again
only from the nodes whose view a change touches, so it gives the very arrays that a build would.
"""

import copy
from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np

from footfall.components.records import NOBODY, Array, as_pairs, as_points, joined
from footfall.systems.memory_limits import GraphMemory
from footfall.systems.navigation.graphs import model
from footfall.systems.navigation.graphs.model import NO_LIMIT, NO_NODES, BuiltGraph, Network
from footfall.systems.navigation.graphs.network import (
    linking,
    node_sources,
    pair_lists,
    sizing,
    visibility_graph,
)
from footfall.systems.navigation.graphs.network.linking import PAIR, BothWays, PairList
from footfall.systems.navigation.graphs.network.node_sources import EVERYWHERE, NO_HUBS, NodeSource
from footfall.systems.navigation.graphs.network.placing import MARGIN, NodePlacer
from footfall.systems.navigation.graphs.network.visibility_graph import DEPTHS_PER_NODE, new_scan
from footfall.systems.navigation.graphs.passages import join_areas
from footfall.systems.navigation.graphs.sliced_task import Steps, allocated, spans
from footfall.systems.navigation.graphs.union_find import merge_labels
from footfall.systems.spatial.cell_grid import Box, CellGrid, inside, padded
from footfall.systems.spatial.door_set import Doors, flags_of
from footfall.systems.spatial.hashing import SpatialHash, filing, point_segments
from footfall.systems.spatial.outlines import box_round
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import TerrainBorders
from footfall.systems.spatial.walls import check_lines

_WALL_REACH = 1.05  # radii: a wall blocks ways within one, and its corners' nodes are about there
_MOST_BOXES = 64  # round the nodes that have come or gone further from a change

# A step takes a few tenths of a millisecond.
_WORK_PER_STEP = 1200
_PRICES_PER_STEP, _PRICES_PER_WORK_UNIT = 1 << 11, 2
_NODES_PER_STEP, _NODES_PER_WORK_UNIT = 1 << 13, 8  # in one pass over them
_EDGES_PER_WORK_UNIT = 8  # when hashes are brought up to date, or compared


class BuiltNetwork(BuiltGraph):
    """A sparse graph. Its edges are found with every door open; those a door blocks are gates."""

    graph: Network
    _list: PairList
    _first_pair: Array
    _depths: Array  # how far each node looked
    _crossings: Array  # the pairs that join two patches
    _link_hubs: Array
    _border_spacing: float

    def __init__(self, space: Space, source: NodeSource) -> None:
        super().__init__(space, source.radius)
        self._source = source

    def memory_needed(self) -> GraphMemory:
        return sizing.memory_needed(self._source, self._space.profile_geometry())

    def with_doors(self, doors: Doors) -> Self:
        other = copy.copy(self)
        other.doors = doors
        other._apply_doors()
        return other

    def _build(self, old: Self | None) -> Steps[None]:
        geometry, source = self.geometry, self._source
        yield geometry.geometry.edge_count // _EDGES_PER_WORK_UNIT
        self._border_spacing, border_count = node_sources.border_spacing(geometry.terrain_costs)
        if old is not None and not self._can_mend(old):
            old = None
        yield len(geometry.terrain_costs.borders) // _EDGES_PER_WORK_UNIT
        boxes, repriced = ([EVERYWHERE], []) if old is None else self._changes_since(old)
        placer = NodePlacer(self._space, source, geometry, self.link_ends, self._border_spacing)
        before, known = (old.geometry, old.graph.nodes) if old else (None, NO_HUBS)
        nodes = yield from placer.nodes(before, known, boxes + repriced)
        hashed = yield from _hash_nodes(geometry.plan.frame, nodes)
        limit = sizing.sector_limit(source, len(nodes), border_count)
        self.graph = Network(len(nodes), nodes, hashed, self._radius, limit, source.is_complete)
        if old is not None and old.graph.sector_limit == self.graph.sector_limit:
            is_stale = yield from self._rescan(old, boxes)
            yield from self._price_again(old.geometry.terrain_costs, repriced, is_stale)
        else:
            is_stale = np.ones(len(nodes), np.bool_)
            self._list, self._depths, counts = yield from self._find_pairs(np.arange(len(nodes)))
            self._first_pair = _running_total(counts)
        yield from self._build_edges(is_stale)

    def _can_mend(self, old: Self) -> bool:
        """Scans go by the frame's cells, and border nodes by their spacing."""
        is_spaced_alike = old._border_spacing == self._border_spacing
        return is_spaced_alike and old.geometry.plan.frame == self.geometry.plan.frame

    def _changes_since(self, old: Self) -> tuple[list[Box], list[Box]]:
        """The boxes in which ways may differ from those of `old`, and those in which costs may."""
        new, before = self.geometry, old.geometry
        reach = _WALL_REACH * self._radius + MARGIN
        boxes = [padded(box, reach) for box in new.differences(before)]
        borders = new.terrain_costs.edges.differences(before.terrain_costs.edges)
        if new.links != before.links:
            ends, old_ends = Counter(self.link_ends.tolist()), Counter(old.link_ends.tolist())
            boxes += [(at.real, at.imag) * 2 for at in (ends - old_ends) + (old_ends - ends)]
        return boxes, [padded(box, MARGIN) for box in borders]

    def _price_again(
        self, before: TerrainBorders, boxes: list[Box], is_fresh: Array
    ) -> Steps[None]:
        """Price the pairs that may cross these boxes; or all, if far-off prices may round anew."""
        costs, graph = self.geometry.terrain_costs, self.graph
        is_local = costs.hashed.frame == before.hashed.frame
        is_local &= not boxes or (costs.is_exact and before.is_exact)
        is_marked = np.full(graph.size, not is_local)
        yield from self._mark_in_view(boxes * is_local, self._depths, is_marked)
        sources = np.flatnonzero(is_marked & ~is_fresh)
        while len(sources):
            pairs = self._list.pairs, self._first_pair, sources, _PRICES_PER_STEP
            done, count = linking.price_pairs_of(costs.hashed, graph.nodes, *pairs)
            sources = sources[done:]
            yield pair_lists.WORK_PER_CALL + count // _PRICES_PER_WORK_UNIT

    def _mark_in_view(self, boxes: list[Box], depths: Array, out: Array) -> Steps[None]:
        """Mark the nodes whose scans meet one of the boxes."""
        for box in boxes:
            yield pair_lists.WORK_PER_CALL + self.graph.size // _NODES_PER_WORK_UNIT // 4
            corners = complex(*box[:2]), complex(*box[2:])
            visibility_graph.mark_stale_nodes(self.graph.nodes, depths, self._radius, *corners, out)

    def _rescan(self, old: Self, boxes: list[Box]) -> Steps[Array]:
        """Take over the pairs of `old`, but for the stale nodes. Returns which those are."""
        nodes, old_nodes = self.graph.nodes, old.graph.nodes
        one_pass = len(nodes) // _NODES_PER_WORK_UNIT
        yield one_pass // 2
        numbers, origins = np.full(len(old_nodes), NOBODY, np.int32), np.full(len(nodes), NOBODY)
        linking.match_nodes(old_nodes, nodes, numbers, origins)
        is_stale: Array = origins == NOBODY
        moved = np.concatenate([old_nodes["at"][numbers == NOBODY], nodes["at"][is_stale]])
        yield one_pass // 2
        depths, counts = _no_depths(len(nodes)), np.zeros(len(nodes), np.int64)
        if len(old_nodes):
            depths, counts = old._depths.take(origins, axis=0), np.diff(old._first_pair)[origins]
        for box in boxes:
            yield 1 + len(moved) // _NODES_PER_WORK_UNIT // 8
            moved = moved[~inside(moved, box)]
        boxes = [*boxes, *_boxes_round(moved, self.geometry.plan.frame.cell)]
        yield from self._mark_in_view(boxes, depths, is_stale)
        stale = np.flatnonzero(is_stale)
        fresh, depths[stale], counts[stale] = yield from self._find_pairs(stale)
        self._depths, self._first_pair = depths, _running_total(counts)
        room = np.empty(len(old._list.doors) + len(fresh.doors), np.int32)
        new = PairList((yield from allocated(self._first_pair[-1], PAIR)), room)
        ends = np.array([0, 0, 1])
        room[0] = NOBODY
        for kept in pair_lists.batches_of(old._list):
            written = ends[1]
            linking.merge_pairs(kept, is_stale, numbers, fresh, new, ends)
            yield int(max(len(kept.pairs), ends[1] - written)) // pair_lists.PAIRS_PER_WORK_UNIT
        yield from pair_lists.append_all(
            pair_lists.batches_of(fresh._replace(pairs=fresh.pairs[ends[0] :])), new, ends
        )
        self._list = new._replace(doors=room[: ends[2]])
        return is_stale

    def _find_pairs(
        self, sources: Array, bridges: bool = False
    ) -> Steps[tuple[PairList, Array, Array]]:
        """The pairs that each source sees, how far it scanned, and how many they are.

        Bridges join two patches.
        """
        graph, solid, costs = self.graph, self.geometry.solid, self.geometry.terrain_costs
        # With no limit, every edge can be seen from both ends, so one end is enough.
        taut = linking.TAUT_UPWARD if graph.sector_limit == NO_LIMIT else linking.TAUT
        mode = linking.ANY if bridges else taut
        scan, depths = (new_scan(graph.size), _no_depths(len(sources)))
        room, batches, done = np.zeros(_WORK_PER_STEP + graph.size, PAIR), list[PairList](), 0
        counts, further_work = (
            np.zeros(len(sources), np.int64),
            bool(self.doors) + bool(len(costs.borders)),
        )
        walls = BothWays(solid.all_open, solid.all_shut, np.zeros(len(self.doors) + 1, np.int32))
        while done < len(sources):
            arguments = sources[done:], mode, room, depths[done:], counts[done:], _WORK_PER_STEP
            looked, count, work = linking.join_nodes(graph, walls, scan, *arguments)
            pairs, done = joined([room[:count]]), done + looked
            linking.price_pairs(costs.hashed, graph.nodes, pairs)
            batches += self._with_gates(pairs)
            yield work + count * further_work // _PRICES_PER_WORK_UNIT
        return (yield from pair_lists.concatenated(batches)), depths, counts

    def _with_gates(self, pairs: Array) -> Iterator[PairList]:
        """The pairs with the doors that can block each, in one list or several."""
        walls, one_way = self.geometry.solid.all_shut, self.geometry.one_way
        while len(pairs) and self.doors:
            doors = np.full(4 * len(pairs) + len(self.doors) + 2, NOBODY, np.int32)
            done, end = linking.list_doors(self.graph, walls, one_way, pairs, doors)
            yield PairList(pairs[:done], doors[:end].copy())
            pairs = pairs[done:]
        if len(pairs):
            yield pair_lists.NO_PAIRS._replace(pairs=pairs)

    def _build_edges(self, is_stale: Array) -> Steps[None]:
        """Turn the pairs into the graph's edges, and label its patches and areas."""
        size, (pairs, doors) = self.graph.size, self._list
        own = np.arange(size, dtype=np.int32)
        patch, ends = own.copy(), np.zeros(size + 1, np.int32)
        batches = [each.pairs for each in pair_lists.batches_of(self._list)]
        for batch in batches:
            work = linking.count_edges(batch, pairs, self._first_pair, is_stale, ends, patch)
            yield work // pair_lists.PAIRS_PER_WORK_UNIT
        merge_labels(patch, NO_NODES, NO_NODES)
        if self.graph.is_complete:
            # Taut edges can leave one room in several pieces. One node of each piece is joined
            # to whatever else it sees, so that a label means an area of ground.
            self.graph, is_root = self.graph._replace(patch=patch), patch == own
            counts = np.zeros(size, np.int64)
            found, _, counts[is_root] = yield from self._find_pairs(np.flatnonzero(is_root), True)
            bridges, first_bridge = found.pairs, _running_total(counts)
            for span in spans(len(bridges), pair_lists.PAIRS_PER_STEP):
                batches.append(batch := bridges[span])
                batch["gate"][batch["gate"] != 0] += len(doors)
                work = linking.count_edges(batch, bridges, first_bridge, is_root, ends, patch)
                yield work // pair_lists.PAIRS_PER_WORK_UNIT
            merge_labels(patch, NO_NODES, NO_NODES)
            doors = yield from pair_lists.end_to_end([doors, found.doors])
        np.cumsum(ends, out=ends)
        patch = np.cumsum(patch == own, dtype=np.int32)[patch] - 1
        self.graph = self.graph._replace(patch=patch, gate_doors=doors)
        yield from self._lay_out(batches, ends)
        self._link_hubs = self._find_link_hubs()
        yield size // _NODES_PER_WORK_UNIT
        self._apply_doors()

    def _lay_out(self, batches: list[Array], ends: Array) -> Steps[None]:
        """Write the graph's edges and find its crossings. `ends` is where each node's end."""
        edges = yield from allocated(ends[-1], model.EDGE)
        room = np.empty(max(map(len, batches), default=0), PAIR)
        crossings = [pair_lists.NO_PAIRS.pairs]
        for batch in batches:
            yield len(batch) // pair_lists.PAIRS_PER_WORK_UNIT
            count = linking.lay_out_edges(batch, ends, edges, self.graph.patch, room)
            crossings.append(joined([room[:count]]))
        self._crossings = yield from pair_lists.end_to_end(crossings)
        self.graph = self.graph._replace(first_edge=ends, edges=edges)

    def _apply_doors(self) -> None:
        """Shut the doors, and label the areas that they leave."""
        graph, one_way = self.graph._replace(shut=~flags_of(self.doors)), self.geometry.one_way
        area = np.arange(graph.patch.max(initial=-1) + 1, dtype=np.int32)
        is_one_way = np.zeros(len(self._crossings), np.bool_)
        linking.join_patches(graph, one_way, self._crossings, area, is_one_way)
        ends = [self._crossings.compress(is_one_way)[end] for end in "uv"]
        patches, points = ([its[it] for it in ends] for its in (graph.patch, graph.nodes["at"]))
        passages = join_areas(area, patches, points, one_way)
        self.graph = graph._replace(area=area, passages=passages, link_nodes=self._usable_links())

    def _find_link_hubs(self) -> Array:
        """The node that was made for each end of a link. An end inside a wall has none."""
        if not len(self.link_ends):
            return NO_NODES
        walls, at = self.geometry.solid.all_open, self.graph.nodes["at"].copy()
        spots = self._space.depenetrate(self.link_ends, self._radius, walls)
        found = np.searchsorted(at, spots, "right") - 1  # hubs come last among those at one point
        is_there = at[found] == spots if len(at) else False
        return np.where(is_there, found, NOBODY).astype(np.int32)

    def _usable_links(self) -> Array:
        """The nodes at each link's ends; NOBODY for an end that a shut door is on."""
        link_nodes = np.full((len(self.link_ends) // 2, 2), NOBODY, np.int32)
        if len(link_nodes):
            walls = self.geometry.solid.given(self.doors)
            spots = self._space.depenetrate(self.link_ends, self._radius, walls)
            usable = np.flatnonzero(np.isfinite(spots) & (self._link_hubs != NOBODY))
            found, is_clear = self._link_hubs[usable], np.zeros(len(usable), np.bool_)
            check_lines(walls, spots[usable], self.graph.nodes["at"][found], self._radius, is_clear)
            link_nodes.flat[usable[is_clear]] = found[is_clear]
        return link_nodes


def _no_depths(count: int) -> Array:
    return np.zeros((count, DEPTHS_PER_NODE), np.float32)


def _boxes_round(points: Array, side: float) -> list[Box]:
    """A few boxes that hold the points: one for each square with any, of this side or more."""
    while True:
        squares, which = np.unique(as_points(as_pairs(points) // side), return_inverse=True)
        if len(squares) <= _MOST_BOXES:
            return [box_round(points[which == each], MARGIN) for each in range(len(squares))]
        side *= 4


def _hash_nodes(frame: CellGrid, nodes: Array) -> Steps[SpatialHash]:
    batches = []
    for span in spans(len(nodes), _NODES_PER_STEP):
        batches.append(point_segments(nodes["at"][span], span.start))
        yield len(batches[-1]) // _NODES_PER_WORK_UNIT
    for so_far in filing(frame, batches, 0.0):
        hashed = so_far
        yield min(len(nodes), _NODES_PER_STEP) // _NODES_PER_WORK_UNIT
    return hashed


def _running_total(counts: Array) -> Array:
    return np.concatenate([[0], counts]).cumsum()
