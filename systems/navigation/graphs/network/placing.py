"""Places a sparse graph's nodes where the body fits: all of them, or those near some changes."""

from typing import NamedTuple

import numpy as np

from footfall.components.records import Array, joined
from footfall.systems.navigation.graphs.network import node_sources
from footfall.systems.navigation.graphs.network.node_sources import EVERYWHERE, NO_HUBS, NodeSource
from footfall.systems.navigation.graphs.sliced_task import Steps, spans
from footfall.systems.spatial.cell_grid import Box, inside, meeting, padded
from footfall.systems.spatial.rehashing import edges_near
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry import ProfileGeometry
from footfall.systems.spatial.walls import check_lines

MARGIN = 1e-3  # m, for rounding

_NODE_SHIFT = 5.0  # radii from a change at which a node may appear, move or vanish
_HUB_SHIFT = 3.0  # radii; more than a hub moves to fit
_WORK_PER_BOX, _BORDERS_SIFTED_PER_WORK_UNIT = 500, 64
_BORDERS_PER_STEP = 256
_NODES_PER_STEP, _WORK_TO_FIT_A_NODE = 512, 3
_SORTED_PER_STEP, _COPIED_PER_WORK_UNIT = 2048, 16  # nodes


class NodePlacer(NamedTuple):
    """All that decides where the nodes of one graph go."""

    space: Space  # only for what never changes
    source: NodeSource
    geometry: ProfileGeometry
    link_ends: Array
    border_spacing: float

    def nodes(self, before: ProfileGeometry | None, old: Array, boxes: list[Box]) -> Steps[Array]:
        """All the nodes, sorted: made afresh near the boxes, and elsewhere the `old` ones."""
        shift = _HUB_SHIFT * self.source.radius + MARGIN
        is_kept, xs = np.ones(len(old), np.bool_), old["at"].real.copy()
        made, done = [NO_HUBS], np.zeros((0, 4))
        # Where even a wall buried in others can matter, the source has the last word.
        for box in boxes or [self.geometry.layout.bounds[:2] * 2]:
            yield _WORK_PER_BOX
            if before is not None:
                box = padded(box, _NODE_SHIFT * self.source.radius)
                box = padded(self.source.affected_box(before, self.geometry, box), shift)
            some = yield from self._candidates(before, padded(box, shift))
            some = yield from self._keep_fitting(some, box)
            for earlier in meeting(done, box):
                some = some.compress(~inside(some["at"], done[earlier]))
            made, done = [*made, some], np.vstack([done, box])
            strip = slice(xs.searchsorted(box[0]), xs.searchsorted(box[2], "right"))
            is_kept[strip] &= ~inside(old["at"][strip], box)
            if box == EVERYWHERE:
                break
        new = yield from _sorted(joined(made))
        yield len(old) // _COPIED_PER_WORK_UNIT
        kept = old.compress(is_kept)
        yield len(kept) // _COPIED_PER_WORK_UNIT + len(new) // 4 * bool(len(kept))
        return _merged(kept, new) if len(kept) else new

    def _candidates(self, before: ProfileGeometry | None, box: Box) -> Steps[Array]:
        """The source's nodes in a box, with those of terrain borders and links."""
        made = [(yield from self.source.nodes(self.geometry, box, before))]
        costs = self.geometry.terrain_costs
        borders = edges_near(costs.borders, padded(box, MARGIN))
        yield len(costs.borders) // _BORDERS_SIFTED_PER_WORK_UNIT
        for span in spans(len(borders), _BORDERS_PER_STEP):
            some = node_sources.terrain_border_nodes(
                costs.hashed, borders[span], self.border_spacing
            )
            made.append(some)
            yield _WORK_TO_FIT_A_NODE * len(some)
        nodes = joined([*made, node_sources.hub_nodes(self.link_ends)])
        return nodes.compress(inside(nodes["at"], box))

    def _keep_fitting(self, nodes: Array, box: Box) -> Steps[Array]:
        """The nodes in `box` where the body can stand. A hub too near a wall is moved out."""
        walls, fits = self.geometry.solid.all_open, np.zeros(len(nodes), np.bool_)
        for span in spans(len(nodes), _NODES_PER_STEP):
            yield _WORK_TO_FIT_A_NODE * (span.stop - span.start)
            at, is_hub = nodes["at"][span], nodes["spread"][span] == 1.0
            if is_hub.any():
                at[is_hub] = self.space.depenetrate(at[is_hub], self.source.radius, walls)
            is_placed = inside(at, box) & np.isfinite(at)
            points, is_free = at[is_placed], np.zeros(np.count_nonzero(is_placed), np.bool_)
            check_lines(walls, points, points, self.source.radius, is_free)
            fits[span][is_placed] = is_free
        return nodes.compress(fits)


def _sorted(nodes: Array) -> Steps[Array]:
    """In a graph's order. They are sorted by x, and then in full a strip at a time."""
    yield len(nodes) // _COPIED_PER_WORK_UNIT
    order = np.argsort(xs := nodes["at"].real.copy())
    firsts = np.unique(xs.searchsorted(xs[order[::_SORTED_PER_STEP]], sorter=order))
    strips = [NO_HUBS]
    for strip in np.split(order, firsts[1:]):
        yield len(strip)
        some = nodes.take(strip)
        strips.append(some.take(np.lexsort((some["normal"], some["spread"], some["at"]))))
    return joined(strips)


def _merged(these: Array, those: Array) -> Array:
    """Two sorted lists of nodes as one. No node of one stands where a node of the other does."""
    places = these["at"].copy().searchsorted(those["at"])
    whole = f"V{these.itemsize}"  # numpy copies records a field at a time
    return np.insert(these.view(whole), places, those.view(whole)).view(these.dtype)
