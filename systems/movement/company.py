"""Finds each mover's nearest neighbours."""

from typing import NamedTuple

import numpy as np

from footfall.components.records import Array, Floats, SmallInts
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.movers import NEIGHBOURS, Scene
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import length

_ROOM = 3 * NEIGHBOURS


class Shortlist(NamedTuple):
    """Scratch space for the movers that are in reach, in the order that they are met."""

    movers: SmallInts
    gaps: Floats


def new_shortlist() -> Shortlist:
    return Shortlist(np.zeros(_ROOM, np.int32), np.zeros(_ROOM))


@inline
def find_neighbours(scene: Scene, index: int, reach: float, near: Shortlist, gaps: Array) -> int:
    """List the nearest movers whose rims are within `reach` of this one's, with those gaps.

    It counts rather than branches, since the processor cannot guess who will be near.
    """
    crowd, me, count = scene.crowd, scene.movers[index], 0
    layer = crowd.members[index].layer
    margin = me.radius + reach + crowd.largest
    for row in range(*rows_around(crowd, me.at, margin)):
        for other in range(*members_around(crowd, row, me.at, margin)):
            member = crowd.members[other]
            gap = length(member.at - me.at) - (me.radius + member.radius)
            near.movers[count], near.gaps[count] = other, gap
            count += (gap < reach) & (other != index) & (member.layer == layer)
            if count == _ROOM:
                count, reach = NEIGHBOURS, _keep_nearest(scene, index, near, gaps)
    _rank(scene, index, near, count, gaps)
    return min(count, NEIGHBOURS)


@inline
def _rank(scene: Scene, index: int, near: Shortlist, count: int, gaps: Array) -> None:
    for this in range(count):
        gap, rank = near.gaps[this], 0
        for that in range(count):
            rank += (near.gaps[that] < gap) | ((near.gaps[that] == gap) & (that < this))
        if rank < NEIGHBOURS:
            scene.neighbours[index, rank], gaps[rank] = near.movers[this], gap


@kernel
def _keep_nearest(scene: Scene, index: int, near: Shortlist, gaps: Array) -> float:
    """Make room in a full shortlist. Returns the gap that a newcomer has to beat."""
    _rank(scene, index, near, _ROOM, gaps)
    for rank in range(NEIGHBOURS):
        near.movers[rank], near.gaps[rank] = scene.neighbours[index, rank], gaps[rank]
    return float(gaps[NEIGHBOURS - 1])
