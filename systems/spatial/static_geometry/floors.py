"""The outline of a level's floor, as its own walls are taken out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Layout, Wall
from footfall.components.records import Array, as_pairs
from footfall.systems.spatial.cell_grid import Box, inside, padded
from footfall.systems.spatial.outlines import Blocks, joined, outline
from footfall.systems.spatial.static_geometry.surface import VisiblePatch

_TOUCHING = 1e-6  # m; well above the rounding of a vertex where two walls cross


def floor_of(bounds: Box, walls: Iterable[Wall | VisiblePatch]) -> BaseGeometry:
    """The ground inside `bounds` that is not wall."""
    shapes = [wall.shape for wall in walls]
    return shapely.box(*bounds).difference(shapely.disjoint_subset_union_all(shapes))


class _Cluster(NamedTuple):
    """Walls that touch. All those that touch the level's rim are one cluster."""

    members: list[int]
    has_rim: bool
    edges: Array  # the numbers of those that it has in the whole level's outline


class _Remainder(NamedTuple):
    """What is left of a cluster's outline."""

    gone: list[int]  # walls
    lost: Array  # the numbers of edges in the whole level's outline
    gained: Array


class Floor:
    """The ground between those of a level's own walls that block one thing, such as sight.

    Only a cluster that has lost a wall is merged again. The outline depends on which walls are
    gone, and not on the order that they went in. Edges that two outlines share come in the same
    order in both, so kernels round alike there.
    """

    def __init__(self, layout: Layout, blocks: Blocks, shape: BaseGeometry | None = None) -> None:
        self._bounds, self._walls, self.blocks = layout.bounds, layout.walls, blocks
        own = set(walls := self.among(layout.walls))
        self.shape = floor_of(layout.bounds, walls) if shape is None else shape
        self._edges = outline(self.shape)
        self._shapes = np.array([it.shape if it in own else None for it in layout.walls], object)
        self._tree, self._boxes = shapely.STRtree(self._shapes), shapely.bounds(self._shapes)
        self._clusters: dict[int, _Cluster] = {}  # by each member
        self._remainders: dict[int, _Remainder] = {}  # the latest, by first member

    def among(self, walls: Iterable[Wall]) -> list[Wall]:
        """Those of `walls` that block what this floor's walls do."""
        takes_glass = self.blocks in Blocks.GLASS
        return [wall for wall in walls if takes_glass or not wall.see_through]

    def near(self, box: Box) -> list[int]:
        """The numbers of the walls whose bounds meet `box`."""
        return sorted(self._tree.query(shapely.box(*box)).tolist())

    def edges(self, removed: Iterable[int]) -> Array:
        """The outline, without the walls with these numbers."""
        is_kept, remade = np.ones(len(self._edges), np.bool_), []
        for first, gone in self._by_cluster(removed).items():
            remainder = self._remainder(first, gone)
            is_kept[remainder.lost] = False
            remade.append(remainder.gained)
        return joined([self._edges.compress(is_kept), *remade])

    def differences(self, removed: Iterable[int], others: Iterable[int]) -> Iterator[Array]:
        """For each cluster, the ends of the edges that only one of two outlines has."""
        these, those = self._by_cluster(removed), self._by_cluster(others)
        for first in sorted(these | those):
            if these.get(first) != those.get(first):
                one, other = (self._remainder(first, it.get(first, [])) for it in (those, these))
                odd = set(_keys(one.gained)) ^ set(_keys(other.gained))
                odd.update(_keys(self._edges.take(np.setxor1d(one.lost, other.lost, True))))
                yield np.array([edge[:2] for edge in odd]).ravel()

    def _by_cluster(self, removed: Iterable[int]) -> dict[int, list[int]]:
        gone: dict[int, list[int]] = {}
        for number in sorted(each for each in removed if self._shapes[each] is not None):
            if number not in self._clusters:
                cluster = self._cluster_round(number)
                self._clusters |= dict.fromkeys(cluster.members, cluster)
            gone.setdefault(self._clusters[number].members[0], []).append(number)
        return dict(sorted(gone.items()))

    def _remainder(self, first: int, gone: list[int]) -> _Remainder:
        cluster, known = self._clusters[first], self._remainders.get(first)
        if not gone:
            return _Remainder(gone, cluster.edges[:0], joined([]))
        if known is not None and known.gone == gone:
            return known
        standing = sorted(set(cluster.members) - set(gone))
        if cluster.has_rim:
            edges = outline(floor_of(self._bounds, [self._walls[each] for each in standing]))
        elif standing:
            edges = outline(shapely.union_all(self._shapes[standing]), solid=True)
        else:
            edges = joined([])
        before, after = _keys(self._edges.take(cluster.edges)), _keys(edges)
        were, are = set(before), set(after)
        lost = cluster.edges.compress([key not in are for key in before])
        gained = edges.compress([key not in were for key in after])
        gained = gained.take(np.lexsort((gained["b"], gained["a"])))
        self._remainders[first] = _Remainder(gone, lost, gained)
        return self._remainders[first]

    def _cluster_round(self, number: int) -> _Cluster:
        inner = padded(self._bounds, -_TOUCHING)
        reaches_out = (self._boxes[:, :2] <= inner[:2]) | (self._boxes[:, 2:] >= inner[2:])
        on_rim = reaches_out[:, 0] | reaches_out[:, 1]
        is_member, newest = np.zeros(len(self._walls), np.bool_), np.array([number])
        while len(newest):
            is_member[newest] = True
            is_reached = on_rim & on_rim[newest].any()
            is_reached[self._tree.query(self._shapes[newest], "dwithin", _TOUCHING)[1]] = True
            newest = np.flatnonzero(is_reached & ~is_member)
        has_rim = bool(on_rim[is_member].any())
        edges = self._edges_of(is_member, has_rim)
        return _Cluster(np.flatnonzero(is_member).tolist(), has_rim, edges)

    def _edges_of(self, is_member: Array, has_rim: bool) -> Array:
        """The numbers of a cluster's edges. A ring is wholly its or not, so one vertex tells."""
        opens_ring = self._edges["a"] != np.roll(self._edges["b"], 1)
        opens_ring[:1] = True
        vertices, boxes = self._edges["a"][opens_ring], self._boxes[is_member]
        extent = (*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0))
        rings = np.flatnonzero(inside(vertices, padded(extent, _TOUCHING)))
        points = np.asarray(shapely.points(as_pairs(vertices[rings])))
        _, ring = shapely.STRtree(points).query(self._shapes[is_member], "dwithin", _TOUCHING / 4)
        is_ours = ~inside(vertices, padded(self._bounds, -_TOUCHING / 4)) & has_rim
        is_ours[rings[ring]] = True
        return np.flatnonzero(is_ours[np.cumsum(opens_ring) - 1])


def _keys(edges: Array) -> list[tuple[complex, ...]]:
    return list(zip(*(edges[name].tolist() for name in ("a", "b", "before")), strict=True))
