"""Finds each mover's nearest neighbours."""

from typing import NamedTuple

import numpy as np

from footfall.components.records import Floats, SmallInts
from footfall.systems.jit.compiled import inline, kernel, prefetch
from footfall.systems.movement.scene import NEIGHBOURS, MovementScene
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import length

MARGIN = 0.01  # m beyond what two steps can close, within which bodies may touch
_MOST_CANDIDATES = 3 * NEIGHBOURS


class Shortlist(NamedTuple):
    """Scratch space for the movers that are in reach, in the order that they are met."""

    movers: SmallInts
    gaps: Floats
    nearest: Floats  # the gaps to the neighbours that were kept, in order


def new_shortlist() -> Shortlist:
    return Shortlist(
        np.zeros(_MOST_CANDIDATES, np.int32), np.zeros(_MOST_CANDIDATES), np.zeros(NEIGHBOURS)
    )


@inline
def touching_gap(stride: float) -> float:
    return 2.0 * stride + MARGIN


@inline
def count_within(near: Shortlist, count: int, gap: float) -> int:
    within = 0
    while within < count and near.nearest[within] < gap:
        within += 1
    return within


@inline
def find_neighbours(scene: MovementScene, row: int, reach: float, near: Shortlist) -> int:
    """List the nearest movers whose rims are within `reach` of this one's, with those gaps.

    It counts rather than branches, since the processor cannot guess who will be near.
    """
    crowd, me, count = scene.crowd, scene.movers[row], 0
    place = crowd.places[row]
    layer = crowd.members[place].layer
    margin = me.radius + reach + crowd.largest
    for strip in range(*rows_around(crowd, me.at, margin)):
        for other in range(*members_around(crowd, strip, me.at, margin)):
            member = crowd.members[other]
            gap = length(member.at - me.at) - (me.radius + member.radius)
            near.movers[count], near.gaps[count] = member.row, gap
            count += (gap < reach) & (other != place) & (member.layer == layer)
            if count == _MOST_CANDIDATES:
                count, reach = NEIGHBOURS, _keep_nearest(scene, row, near)
    for mover in near.movers[: count if me.scans else 0]:
        prefetch(scene.movers[mover])
    _sort_nearest(scene, row, near, count)
    return min(count, NEIGHBOURS)


@inline
def _sort_nearest(scene: MovementScene, row: int, near: Shortlist, count: int) -> None:
    for this in range(count):
        gap, rank = near.gaps[this], 0
        for that in range(count):
            rank += (near.gaps[that] < gap) | ((near.gaps[that] == gap) & (that < this))
        if rank < NEIGHBOURS:
            scene.neighbours[row, rank], near.nearest[rank] = near.movers[this], gap


@kernel
def _keep_nearest(scene: MovementScene, row: int, near: Shortlist) -> float:
    """Make room in a full shortlist. Returns the gap that a newcomer has to beat."""
    _sort_nearest(scene, row, near, _MOST_CANDIDATES)
    for rank in range(NEIGHBOURS):
        near.movers[rank], near.gaps[rank] = scene.neighbours[row, rank], near.nearest[rank]
    return float(near.nearest[NEIGHBOURS - 1])
