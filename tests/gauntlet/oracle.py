"""Where a disc can go, by shapely and SciPy from the ledger alone."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import breadth_first_order

SURE_FIT = 1.06  # radii; a gap between this and 1 may count as open or as shut
_ROUND_A_DISC = 1.04  # times its radius, which covers a polygon drawn round it


class Walker(NamedTuple):
    radius: float
    has_key: bool = False


class Oracle:
    def __init__(self, ledger):
        self._ledger, self._as_of, self._rooms = ledger, None, {}

    def joins(self, start, goal, walker, opened=(), parked=()):
        """Whether a disc that is a little wider than the body could get there now.

        That is with the doors in `opened` open, and round the `parked` discs: x, y and radius.
        """
        pieces = self.room_for(walker, opened, parked)
        first, last = len(pieces), len(pieces) + 1
        ways = [(first, piece) for piece in _under(pieces, start, 0.07 * walker.radius)]
        ways += [(piece, last) for piece in _under(pieces, goal)]
        for near, far in self._ledger.jumps(walker.has_key):
            ways += [(a, b) for a in _under(pieces, near) for b in _under(pieces, far)]
        ends = np.array(ways, int).reshape(-1, 2).T
        graph = coo_matrix((np.ones(len(ways)), tuple(ends)), (last + 1,) * 2).tocsr()
        return last in breadth_first_order(graph, first, return_predecessors=False)

    def fits(self, place, walker):
        """Whether that disc can stand on some part of a shape."""
        return bool(shapely.intersects(self.room_for(walker), place).any())

    def room_for(self, walker, opened=(), parked=()):
        """The connected pieces of the ground that its centre can be on."""
        if self._as_of != self._ledger.edits:
            self._as_of, self._rooms = self._ledger.edits, {}
        if (key := (walker, tuple(opened))) not in self._rooms:
            floor = self._ledger.floor(walker.has_key, opened)
            self._rooms[key] = floor.buffer(-walker.radius * SURE_FIT, quad_segs=6)
        room = self._rooms[key]
        if len(parked):
            reaches = parked[:, 2] * _ROUND_A_DISC + walker.radius * SURE_FIT
            room -= shapely.union_all(shapely.buffer(shapely.points(parked[:, :2]), reaches))
        return shapely.get_parts(room)


def _under(pieces, point, slack=0.0):
    point = point if isinstance(point, shapely.Geometry) else shapely.Point(point)
    return np.flatnonzero(shapely.dwithin(pieces, point, slack)).tolist()
