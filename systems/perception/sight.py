"""Who can see whom: centre to centre, within range and cone, past no wall or opaque obstacle."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import Bodies
from footfall.components.records import (
    NOBODY,
    POINT,
    Array,
    Floats,
    Ints,
    Record,
    SmallInts,
    record,
)
from footfall.components.senses import EYES, MAX_CAPACITY, VISION
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.jit.prefetching import prefetch
from footfall.systems.perception.rays import RAY, is_screened
from footfall.systems.perception.rims import sees_rim
from footfall.systems.spatial.frames import rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.neighbours import Crowd, members_around, rows_around
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.vectors import (
    cross,
    dot,
    length,
    offset_from_segment,
    square,
)
from footfall.systems.spatial.walls import sweep_is_clear

# What an observer knows of one other agent.
SIGHTING = record(
    at=POINT,  # where it was last seen ...
    tick=np.int32,  # ... and when
    entity=np.int32,
    row=np.int32,
    visible=np.bool_,
    changed=np.bool_,  # the last look changed `visible`
    pinned=np.bool_,  # a script waits on it, so it is kept for as long as it exists
    asked=np.bool_,  # someone has asked about it, so it is not crowded out
)
NEVER = -1

_GAZE = record(
    at=POINT,
    facing=POINT,
    range=np.float64,
    cosine=np.float64,  # of half the cone
    wall_count=np.int64,  # NOBODY if there are too many to list
    stamp=np.int64,
)
_WEDGE = record(a=POINT, b=POINT)  # a wall's ends, from the eye, counter-clockwise
_GRAZE = 1e-7  # m²; widens a wedge, so that sight cannot slip between walls that touch
_LISTED_WALLS = 96  # beyond this, walking the hash for each ray is quicker than a list
_FIRST_RING = 4.0  # cells of the crowd's hash


class View(NamedTuple):
    bodies: Bodies
    tags: Annotated[Array, np.uint64]
    vision: Annotated[Array, VISION]
    eyes: Annotated[Array, EYES]
    sightings: Annotated[Array, SIGHTING, 2]  # [observer's row, slot]
    crowd: Crowd
    walls: SpatialHash
    obstacles: Obstacles
    tick: int
    tick_rate: float


class Retina(NamedTuple):
    """Scratch space for one look."""

    gaze: Annotated[Array, _GAZE]
    walls: Annotated[Array, _WEDGE]  # those that face the observer from within its range
    stamps: Ints  # by row: the look that last found it among the sightings
    strangers: SmallInts  # rows
    xs: Floats  # the points being looked at, from the eye
    ys: Floats
    margins: Floats


def new_retina(rows: int) -> Retina:
    size = rows + MAX_CAPACITY
    gaze, walls = np.zeros(1, _GAZE), np.zeros(_LISTED_WALLS, _WEDGE)
    return Retina(
        gaze, walls, np.zeros(rows, np.int64), np.zeros(size, np.int32), *np.zeros((3, size))
    )


@entry
def look(view: View, retina: Retina, rows: Ints, first: int, last: int) -> None:
    """Bring the sightings of `rows[first:last]` up to date."""
    for index in range(first, last):
        row, eyes = rows[index], view.eyes[rows[index]]
        _fetch_ahead(view, rows[min(index + 1, last - 1)], rows[min(index + 2, last - 1)])
        _open_eyes(view, retina, row)
        eyes.has_looked, eyes.has_news, eyes.has_pinned_news = True, False, False
        _review(view, retina, row)
        eyes.overwhelmed = not _scan(view, retina, row)


@inline
def _fetch_ahead(view: View, next_row: int, row_after: int) -> None:
    prefetch(view.eyes[row_after])
    prefetch(view.vision[row_after])
    prefetch(view.bodies.motion[row_after])
    for slot in range(0, view.eyes[next_row].known, 2):
        prefetch(view.sightings[next_row, slot])


@entry
def glance(view: View, retina: Retina, row: int, other: int) -> bool:
    """Whether one agent can see another right now."""
    _open_eyes(view, retina, row)
    _aim(retina, 0, view.bodies.at[other])
    _see(view, retina, 1)
    if view.vision[row].bodies:
        _see_rim(view, retina, 0, other)
    return _heeds(view, view.eyes[row], other) and bool(retina.margins[0] >= 0.0)


@inline
def _open_eyes(view: View, retina: Retina, row: int) -> None:
    at, vision, gaze, walls = view.bodies.at[row], view.vision[row], retina.gaze[0], view.walls
    gaze.at, gaze.facing, gaze.range = at, view.bodies.motion[row].facing, vision.range
    gaze.cosine = math.cos(math.radians(vision.fov) / 2) - 1e-12
    gaze.stamp += 1
    retina.stamps[row] = gaze.stamp
    gaze.wall_count = 0
    for strip in range(*rows_along(walls.frame, at, at, vision.range)):
        for index in range(*entries_along(walls, strip, at, at, vision.range)):
            wall = walls.entries[index]
            a, b = wall.a - at, wall.b - at
            is_facing = (cross(a, b) > 0.0) & (wall.weight != 0.0)
            if is_facing and square(offset_from_segment(0j, a, b)) <= vision.range**2:
                if gaze.wall_count == len(retina.walls):
                    gaze.wall_count = NOBODY
                    return
                wedge = retina.walls[gaze.wall_count]
                wedge.a, wedge.b = a, b
                gaze.wall_count += 1


@inline
def _heeds(view: View, eyes: Record, other: int) -> bool:
    return bool(eyes.filter == 0 or eyes.filter & view.tags[other])


@inline
def _aim(retina: Retina, index: int, point: complex) -> None:
    offset = point - retina.gaze[0].at
    retina.xs[index], retina.ys[index] = offset.real, offset.imag


@kernel
def _see(view: View, retina: Retina, count: int) -> None:
    """Fill `retina.margins` for the first `count` points aimed at: at least 0 means seen.

    The loops are plain arithmetic over all the points, so that the processor does several at once.
    """
    gaze, xs, ys, margins = retina.gaze[0], retina.xs, retina.ys, retina.margins
    facing, reach, cosine = gaze.facing, gaze.range, gaze.cosine
    for index in range(count):
        offset = complex(xs[index], ys[index])
        distance = length(offset)
        margins[index] = _lesser(reach - distance, dot(offset, facing) - cosine * distance)
    for wall in retina.walls[: max(gaze.wall_count, 0)]:
        a, b, area = wall.a, wall.b, cross(wall.a, wall.b)
        for index in range(count):
            offset = complex(xs[index], ys[index])
            past_a, short_of_b = cross(a, offset), cross(offset, b)
            # Hidden means within the wall's wedge, and beyond the wall.
            depth = _lesser(_lesser(past_a, short_of_b) + _GRAZE, past_a + short_of_b - area)
            margins[index] = _lesser(margins[index], -depth)
    for index in range(count if gaze.wall_count == NOBODY or len(view.obstacles.table) else 0):
        if margins[index] >= 0.0 and _is_cut_off(
            view, gaze, gaze.at + complex(xs[index], ys[index])
        ):
            margins[index] = -1.0


@inline
def _lesser(a: float, b: float) -> float:
    return a if a < b else b


@kernel
def _is_cut_off(view: View, gaze: Record, point: complex) -> bool:
    """By what the list of walls does not cover."""
    if gaze.wall_count == NOBODY and not sweep_is_clear(view.walls, gaze.at, point, RAY):
        return True
    return len(view.obstacles.table) > 0 and is_screened(view.obstacles, gaze.at, point)


@kernel
def _see_rim(view: View, retina: Retina, index: int, other: int) -> None:
    """Amend the margin of a body whose centre is out of sight, if some of it shows."""
    if retina.margins[index] < 0.0:
        at, radius = view.bodies.at[other], view.bodies.build[other].radius
        if sees_rim(view.walls, view.obstacles, retina.gaze[0], at, radius):
            retina.margins[index] = 0.0


@inline
def _review(view: View, retina: Retina, row: int) -> None:
    """Look again for everyone it knows of, and forget those it has not seen for too long."""
    eyes, vision, kept = view.eyes[row], view.vision[row], 0
    oldest = view.tick - vision.memory * view.tick_rate
    count = min(eyes.known, vision.capacity)
    for slot in range(count):
        _aim(retina, slot, view.bodies.at[view.sightings[row, slot].row])
    _see(view, retina, count)
    for slot in range(count if vision.bodies else 0):
        _see_rim(view, retina, slot, view.sightings[row, slot].row)
    for slot in range(count):
        sighting = view.sightings[row, slot]
        exists = view.bodies.entities[sighting.row] == sighting.entity
        is_seen = exists & _heeds(view, eyes, sighting.row) & (retina.margins[slot] >= 0.0)
        sighting.changed, sighting.visible = is_seen != sighting.visible, is_seen
        eyes.has_news |= sighting.changed
        eyes.has_pinned_news |= sighting.changed and sighting.pinned
        if is_seen:
            sighting.at, sighting.tick = view.bodies.at[sighting.row], view.tick
        if sighting.changed or sighting.tick >= oldest or (sighting.pinned and exists):
            if exists:
                retina.stamps[sighting.row] = retina.gaze[0].stamp
            if kept != slot:
                view.sightings[row, kept] = sighting
            kept += 1
    eyes.known = kept


@inline
def _scan(view: View, retina: Retina, row: int) -> bool:
    """Look for newcomers, in widening rings. False if it ran out of room to keep them."""
    crowd, gaze, eyes = view.crowd, retina.gaze[0], view.eyes[row]
    inner, outer = -1.0, _FIRST_RING * crowd.frame.cell
    sees_rims = view.vision[row].bodies
    reach = gaze.range + crowd.largest if sees_rims else gaze.range
    while inner < reach * reach:
        outer = outer if 2.0 * outer < reach else reach
        count = _list_strangers(crowd, retina, inner, outer)
        _see(view, retina, count)
        for index in range(count if sees_rims else 0):
            if _heeds(view, eyes, retina.strangers[index]):
                _see_rim(view, retina, index, retina.strangers[index])
        for index in range(count):
            other = retina.strangers[index]
            is_seen = retina.margins[index] >= 0.0 and _heeds(view, eyes, other)
            if is_seen and not _spot(view, row, other):
                return False
        inner, outer = outer * outer, 2.0 * outer
    return True


@inline
def _list_strangers(crowd: Crowd, retina: Retina, inner: float, outer: float) -> int:
    """The unknown members in a ring, whose inner radius is given squared."""
    at, stamp, count = retina.gaze[0].at, retina.gaze[0].stamp, 0
    for strip in range(*rows_around(crowd, at, outer)):
        for index in range(*members_around(crowd, strip, at, outer)):
            member = crowd.members[index]
            extent = square(member.at - at)
            retina.strangers[count] = member.row
            _aim(retina, count, member.at)
            count += (
                (inner < extent) & (extent <= outer * outer) & (retina.stamps[member.row] != stamp)
            )
    return count


@kernel
def _spot(view: View, row: int, other: int) -> bool:
    """Record a newcomer, if need be in place of the oldest memory. False if there is no room."""
    eyes, slot = view.eyes[row], NOBODY
    if eyes.known < view.vision[row].capacity:
        slot = eyes.known
        eyes.known += 1
    else:
        oldest = view.tick + 1
        for index in range(eyes.known):
            memory = view.sightings[row, index]
            is_wanted = memory.visible or memory.changed or memory.pinned or memory.asked
            if memory.tick < oldest and not is_wanted:
                slot, oldest = index, memory.tick
        if slot == NOBODY:
            return False
    _record(view, view.sightings[row, slot], other)
    eyes.has_news = True
    return True


@inline
def _record(view: View, sighting: Record, other: int) -> None:
    sighting.at, sighting.tick = view.bodies.at[other], view.tick
    sighting.entity, sighting.row = view.bodies.entities[other], other
    sighting.visible, sighting.changed, sighting.pinned, sighting.asked = True, True, False, False
