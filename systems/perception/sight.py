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
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.neighbours import Crowd, half_chord, members_around, rows_around
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.vectors import (
    cross,
    dot,
    greater,
    length,
    lesser,
    offset_from_box,
    pick,
    square,
)
from footfall.systems.spatial.visibility import RAY, is_screened, sees_rim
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

_CONE = record(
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
_LANES = 8  # points that the processor takes at once; a shorter remainder would go one by one
_FIRST_RING = 3.0  # cells of the crowd's hash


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


class SightScratch(NamedTuple):
    """Scratch space for one look."""

    cone: Annotated[Array, _CONE]
    walls: Annotated[Array, _WEDGE]  # those that face the observer from within its range
    stamps: Ints  # by place in the crowd: the look that last found it among the sightings
    places: SmallInts  # of the bodies being looked at ...
    xs: Floats  # ... and where they are, from the eye
    ys: Floats
    margins: Floats


def new_scratch(rows: int) -> SightScratch:
    size = rows + MAX_CAPACITY + _LANES
    cone, walls = np.zeros(1, _CONE), np.zeros(_LISTED_WALLS + 1, _WEDGE)
    return SightScratch(
        cone, walls, np.zeros(rows, np.int64), np.zeros(size, np.int32), *np.zeros((3, size))
    )


@entry
def look(view: View, rows: Ints, scratch: SightScratch, first: int, last: int) -> None:
    """Bring the sightings of `rows[first:last]` up to date."""
    for index in range(first, last):
        row, eyes = rows[index], view.eyes[rows[index]]
        _fetch_eyes(view, rows[min(index + 2, last - 1)])
        _begin_look(view, scratch, row)
        _update_known(view, scratch, row, rows[min(index + 1, last - 1)])
        eyes.has_looked, eyes.overflowed = True, not _find_new(view, scratch, row)


@inline
def _fetch_eyes(view: View, row: int) -> None:
    prefetch(view.eyes[row])
    prefetch(view.vision[row])
    prefetch(view.bodies.motion[row])


@entry
def sees_now(view: View, scratch: SightScratch, row: int, other: int) -> bool:
    """Whether one agent can see another right now."""
    _begin_look(view, scratch, row)
    _set_target(scratch, 0, view.crowd.places[other], view.bodies.at[other] - scratch.cone[0].at)
    _test_targets(view, scratch, view.vision[row].bodies, 1)
    return _passes_filter(view, view.eyes[row].filter, other) and bool(scratch.margins[0] >= 0.0)


@inline
def _begin_look(view: View, scratch: SightScratch, row: int) -> None:
    at, vision, cone = view.bodies.at[row], view.vision[row], scratch.cone[0]
    cone.at, cone.facing, cone.range = at, view.bodies.motion[row].facing, vision.range
    cone.cosine = (math.cos(math.radians(vision.fov) / 2) if vision.fov < 360.0 else -1.0) - 1e-12
    cone.stamp += 1
    scratch.stamps[view.crowd.places[row]] = cone.stamp
    cone.wall_count = _list_walls(view.walls, at, vision.range, scratch.walls)


@inline
def _list_walls(walls: SpatialHash, at: complex, reach: float, wedges: Array) -> int:
    """Those that face the eye, and may be within `reach`. NOBODY if there are too many."""
    count = 0
    for strip in range(*rows_along(walls.frame, at, at, reach)):
        for index in range(*entries_along(walls, strip, at, at, reach)):
            wall, wedge = walls.entries[index], wedges[count]
            wedge.a, wedge.b = a, b = wall.a - at, wall.b - at
            is_near = square(offset_from_box(a, b)) <= reach * reach
            count += (cross(a, b) > 0.0) & (wall.weight != 0.0) & is_near
            if count > _LISTED_WALLS:
                return NOBODY
    return count


@inline
def _passes_filter(view: View, tags: int, other: int) -> bool:
    return bool(tags == 0 or tags & view.tags[other])


@inline
def _set_target(scratch: SightScratch, index: int, place: int, offset: complex) -> None:
    scratch.places[index], scratch.xs[index], scratch.ys[index] = place, offset.real, offset.imag


@kernel
def _test_targets(view: View, scratch: SightScratch, sees_rims: bool, count: int) -> None:
    """Fill `scratch.margins` for the first `count` bodies aimed at: below 0 means unseen.

    The loops are plain arithmetic over all the points, so that the processor does several at once.
    """
    cone, xs, ys, margins = scratch.cone[0], scratch.xs, scratch.ys, scratch.margins
    facing, reach, cosine = cone.facing, cone.range, cone.cosine
    padded = (count + _LANES - 1) & -_LANES
    for index in range(padded):
        offset = complex(xs[index], ys[index])
        distance = length(offset)
        to_spare = lesser(reach - distance, dot(offset, facing) - cosine * distance)
        margins[index] = lesser(to_spare, 0.0)
    for wall in scratch.walls[: max(cone.wall_count, 0)]:
        a, b, area = wall.a, wall.b, cross(wall.a, wall.b)
        for index in range(padded):
            offset = complex(xs[index], ys[index])
            past_a, short_of_b = cross(a, offset), cross(offset, b)
            # Hidden means within the wall's wedge, and beyond the wall.
            depth = lesser(lesser(past_a, short_of_b) + _GRAZE, past_a + short_of_b - area)
            # A minimum here would compile to a masked store, which is slow on some processors.
            margins[index] -= greater(depth, 0.0)
    for index in range(count if cone.wall_count == NOBODY or len(view.obstacles.table) else 0):
        if margins[index] >= 0.0 and _is_cut_off(
            view, cone, cone.at + complex(xs[index], ys[index])
        ):
            margins[index] = -1.0
    for index in range(count if sees_rims else 0):
        body = view.crowd.members[scratch.places[index]]
        if margins[index] < 0.0 and sees_rim(
            view.walls, view.obstacles, cone, body.at, body.radius
        ):
            margins[index] = 0.0


@kernel
def _is_cut_off(view: View, cone: Record, point: complex) -> bool:
    """By what the list of walls does not cover."""
    if cone.wall_count == NOBODY and not sweep_is_clear(view.walls, cone.at, point, RAY):
        return True
    return len(view.obstacles.table) > 0 and is_screened(view.obstacles, cone.at, point)


@inline
def _update_known(view: View, scratch: SightScratch, row: int, next_row: int) -> None:
    """Look again for everyone it knows of, and forget those it has not seen for too long."""
    eyes, vision, crowd, eye = view.eyes[row], view.vision[row], view.crowd, scratch.cone[0].at
    count = min(eyes.known, vision.capacity)
    for slot in range(count):
        place = crowd.places[view.sightings[row, slot].row]
        _set_target(scratch, slot, place, crowd.members[place].at - eye)
    _test_targets(view, scratch, vision.bodies, count)
    oldest, tags, stamp = (
        view.tick - vision.memory * view.tick_rate,
        eyes.filter,
        scratch.cone[0].stamp,
    )
    kept, has_news, has_pinned_news = 0, False, False
    for slot in range(count):
        prefetch(view.sightings[next_row, slot])
        sighting, place = view.sightings[row, slot], scratch.places[slot]
        exists = crowd.entities[place] == sighting.entity
        is_seen = exists & _passes_filter(view, tags, sighting.row) & (scratch.margins[slot] >= 0.0)
        has_changed = _update(sighting, is_seen, crowd.members[place].at, view.tick)
        has_news, has_pinned_news = (
            has_news | has_changed,
            has_pinned_news | (has_changed & sighting.pinned),
        )
        if has_changed | (sighting.tick >= oldest) | (sighting.pinned & exists):
            if exists:
                scratch.stamps[place] = stamp
            if kept != slot:
                view.sightings[row, kept] = sighting
            kept += 1
    eyes.known, eyes.has_news, eyes.has_pinned_news = kept, has_news, has_pinned_news


@inline
def _update(sighting: Record, is_seen: bool, at: complex, tick: int) -> bool:
    """Returns whether that is news. It has no branch, since the processor could not guess."""
    was_at, has_changed = sighting.at, is_seen != sighting.visible
    sighting.at = complex(pick(is_seen, at.real, was_at.real), pick(is_seen, at.imag, was_at.imag))
    sighting.tick += is_seen * (tick - sighting.tick)
    sighting.changed, sighting.visible = has_changed, is_seen
    return bool(has_changed)


@inline
def _find_new(view: View, scratch: SightScratch, row: int) -> bool:
    """Look for newcomers, in widening rings. False if it ran out of room to keep them."""
    crowd, cone, tags = view.crowd, scratch.cone[0], view.eyes[row].filter
    inner, outer = -1.0, _FIRST_RING * crowd.frame.cell
    sees_rims = view.vision[row].bodies
    reach = cone.range + crowd.largest if sees_rims else cone.range
    while inner < reach * reach:
        outer = outer if 2.0 * outer < reach else reach
        count = _list_unknown(view, scratch, tags, inner, outer)
        _test_targets(view, scratch, sees_rims, count)
        for index in range(count):
            if scratch.margins[index] >= 0.0 and not _add_sighting(
                view, row, scratch.places[index]
            ):
                return False
        inner, outer = outer * outer, 2.0 * outer
    return True


@inline
def _list_unknown(view: View, scratch: SightScratch, tags: int, inner: float, outer: float) -> int:
    """Aim at the unknown members in a ring, whose inner radius is given squared."""
    crowd, at, stamp, unknown = view.crowd, scratch.cone[0].at, scratch.cone[0].stamp, 0
    for strip in range(*rows_around(crowd, at, outer)):
        for place in range(*members_around(crowd, strip, at, half_chord(crowd, strip, at, outer))):
            scratch.places[unknown] = place
            unknown += scratch.stamps[place] != stamp
    count = 0
    for place in scratch.places[:unknown]:
        member = crowd.members[place]
        offset = member.at - at
        _set_target(scratch, count, place, offset)
        is_in_ring = (inner < square(offset)) & (square(offset) <= outer * outer)
        count += is_in_ring & _passes_filter(view, tags, member.row)
    return count


@kernel
def _add_sighting(view: View, row: int, place: int) -> bool:
    """Record a newcomer, if need be in place of the oldest memory. False if there is no room."""
    eyes, slot = view.eyes[row], NOBODY
    if eyes.known < view.vision[row].capacity:
        slot = eyes.known
        eyes.known += 1
    else:
        oldest = view.tick + 1
        for index in range(eyes.known):
            memory = view.sightings[row, index]
            is_wanted = memory.visible | memory.changed | memory.pinned | memory.asked
            is_older = (memory.tick < oldest) & ~is_wanted
            slot, oldest = pick(is_older, index, slot), pick(is_older, memory.tick + 0, oldest)
        if slot == NOBODY:
            return False
    _record(view, view.sightings[row, slot], place)
    eyes.has_news = True
    return True


@inline
def _record(view: View, sighting: Record, place: int) -> None:
    member = view.crowd.members[place]
    sighting.at, sighting.tick = member.at, view.tick
    sighting.entity, sighting.row = view.crowd.entities[place], member.row
    sighting.visible, sighting.changed, sighting.pinned, sighting.asked = True, True, False, False
