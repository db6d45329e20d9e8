"""The nearest candidate as the crow flies, or the nearest that is in sight."""

import math
from typing import NamedTuple

from footfall.components.body import Bodies
from footfall.components.records import NOBODY, Flags, Floats, Ints, Points, Record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.nearest.point_tree import (
    NO_ENTITY,
    ROOT,
    PointTree,
    Stack,
    gap_to,
    new_stack,
    precedes,
    step_down,
)
from footfall.systems.spatial.nearest.shadows import Shadows, hide_box, is_out_of_sight, new_shadows
from footfall.systems.spatial.vectors import length, square
from footfall.systems.spatial.visibility import Occluders, is_hidden
from footfall.systems.spatial.walls import is_on_ground

_ROUND_UP = 1.0 + 1e-12


class NearestQuery(NamedTuple):
    """Who asks and on what terms, and the arrays for their answers."""

    bodies: Bodies
    is_wedged: Flags  # only these can be inside a wall
    occluders: Occluders  # read only if it is `by_sight`
    by_sight: bool
    within: float
    rows: Ints
    entities: Ints
    distances: Floats
    points: Points


class LineScratch(NamedTuple):
    stack: Stack
    shadows: Shadows


def new_scratch() -> LineScratch:
    return LineScratch(new_stack(), new_shadows())


@entry
def find_by_line(
    tree: PointTree, query: NearestQuery, scratch: LineScratch, first: int, last: int
) -> None:
    """Answer for `query.rows[first:last]`."""
    scratch.shadows.size[0] = 0
    for index in range(first, last):
        row = query.rows[index]
        eye, slot = query.bodies.at[row], _nearest(tree, query, scratch, row, False)
        if query.by_sight and slot != NOBODY:  # most often the nearest is in sight
            if is_blind(query, row):
                slot = NOBODY
            elif is_out_of_sight(scratch.shadows, query.occluders, eye, tree.items[slot].at):
                slot = _nearest_in_sight(tree, query, scratch, row)
        distance = math.inf if slot == NOBODY else length(tree.items[slot].at - eye)
        write_answer(query, index, tree.items[max(slot, 0)], distance)


@inline
def is_blind(query: NearestQuery, row: int) -> bool:
    """Whether an agent is inside a wall, from where it sees nothing."""
    return query.is_wedged[row] and not is_on_ground(query.occluders.walls, query.bodies.at[row])


@inline
def write_answer(query: NearestQuery, index: int, item: Record, distance: float) -> None:
    """Give an item as an answer; or none, if its distance is too great."""
    if distance < math.inf and distance <= query.within:
        query.entities[index], query.distances[index] = item.entity, distance
        query.points[index] = item.at
    else:
        query.entities[index], query.distances[index] = NOBODY, math.inf
        query.points[index] = query.bodies.at[query.rows[index]]


@kernel
def _nearest_in_sight(tree: PointTree, query: NearestQuery, scratch: LineScratch, row: int) -> int:
    eye = query.bodies.at[row]
    is_in_a_crate = is_hidden(query.occluders, eye, eye, False)
    return NOBODY if is_in_a_crate else _nearest(tree, query, scratch, row, True)


@inline
def _nearest(
    tree: PointTree, query: NearestQuery, scratch: LineScratch, row: int, by_sight: bool
) -> int:
    """The slot of the item that is nearest to an agent, or NOBODY. Distances are squared."""
    eye, own, stack = query.bodies.at[row], query.bodies.entities[row], scratch.stack
    best, least, entity = NOBODY, query.within * query.within * _ROUND_UP, NO_ENTITY
    shadows, occluders = scratch.shadows, query.occluders
    stack[0].gap, stack[0].branch, size = 0.0, ROOT, 1
    while size:
        size -= 1
        if stack[size].gap ** 2 > least:
            continue
        branch = tree.branches[stack[size].branch]
        if not precedes(square(gap_to(branch, eye)), branch.least_entity, least, entity):
            continue
        if by_sight and hide_box(shadows, eye, branch):
            continue
        while branch.child:
            branch, size = tree.branches[step_down(stack, size, branch, eye)], size + 1
        for slot in range(branch.first, branch.last):
            item = tree.items[slot]
            extent = square(item.at - eye)
            if extent > least or item.entity == own:
                continue
            is_best = precedes(extent, item.entity, least, entity)
            if is_best and not (by_sight and is_out_of_sight(shadows, occluders, eye, item.at)):
                best, least, entity = slot, extent, item.entity
    return best
