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


class Retina(NamedTuple):
    """Scratch space for one look."""

    gaze: Annotated[Array, _GAZE]
    walls: Annotated[Array, _WEDGE]  # those that face the observer from within its range
    stamps: Ints  # by place in the crowd: the look that last found it among the sightings
    places: SmallInts  # of the bodies being looked at ...
    xs: Floats  # ... and where they are, from the eye
    ys: Floats
    margins: Floats


def new_retina(rows: int) -> Retina:
    size = rows + MAX_CAPACITY + _LANES
    gaze, walls = np.zeros(1, _GAZE), np.zeros(_LISTED_WALLS + 1, _WEDGE)
    return Retina(
        gaze, walls, np.zeros(rows, np.int64), np.zeros(size, np.int32), *np.zeros((3, size))
    )


@entry
def look(view: View, rows: Ints, retina: Retina, first: int, last: int) -> None:
    """Bring the sightings of `rows[first:last]` up to date."""
    for index in range(first, last):
        row, eyes = rows[index], view.eyes[rows[index]]
        _fetch_eyes(view, rows[min(index + 2, last - 1)])
        _open_eyes(view, retina, row)
        _review(view, retina, row, rows[min(index + 1, last - 1)])
        eyes.has_looked, eyes.overflowed = True, not _scan(view, retina, row)


@inline
def _fetch_eyes(view: View, row: int) -> None:
    prefetch(view.eyes[row])
    prefetch(view.vision[row])
    prefetch(view.bodies.motion[row])


@entry
def glance(view: View, retina: Retina, row: int, other: int) -> bool:
    """Whether one agent can see another right now."""
    _open_eyes(view, retina, row)
    _aim(retina, 0, view.crowd.places[other], view.bodies.at[other] - retina.gaze[0].at)
    _see(view, retina, view.vision[row].bodies, 1)
    return _heeds(view, view.eyes[row].filter, other) and bool(retina.margins[0] >= 0.0)


@inline
def _open_eyes(view: View, retina: Retina, row: int) -> None:
    at, vision, gaze = view.bodies.at[row], view.vision[row], retina.gaze[0]
    gaze.at, gaze.facing, gaze.range = at, view.bodies.motion[row].facing, vision.range
    gaze.cosine = (math.cos(math.radians(vision.fov) / 2) if vision.fov < 360.0 else -1.0) - 1e-12
    gaze.stamp += 1
    retina.stamps[view.crowd.places[row]] = gaze.stamp
    gaze.wall_count = _list_walls(view.walls, at, vision.range, retina.walls)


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
def _heeds(view: View, tags: int, other: int) -> bool:
    return bool(tags == 0 or tags & view.tags[other])


@inline
def _aim(retina: Retina, index: int, place: int, offset: complex) -> None:
    retina.places[index], retina.xs[index], retina.ys[index] = place, offset.real, offset.imag


@kernel
def _see(view: View, retina: Retina, sees_rims: bool, count: int) -> None:
    """Fill `retina.margins` for the first `count` bodies aimed at: below 0 means unseen.

    The loops are plain arithmetic over all the points, so that the processor does several at once.
    """
    gaze, xs, ys, margins = retina.gaze[0], retina.xs, retina.ys, retina.margins
    facing, reach, cosine = gaze.facing, gaze.range, gaze.cosine
    padded = (count + _LANES - 1) & -_LANES
    for index in range(padded):
        offset = complex(xs[index], ys[index])
        distance = length(offset)
        to_spare = lesser(reach - distance, dot(offset, facing) - cosine * distance)
        margins[index] = lesser(to_spare, 0.0)
    for wall in retina.walls[: max(gaze.wall_count, 0)]:
        a, b, area = wall.a, wall.b, cross(wall.a, wall.b)
        for index in range(padded):
            offset = complex(xs[index], ys[index])
            past_a, short_of_b = cross(a, offset), cross(offset, b)
            # Hidden means within the wall's wedge, and beyond the wall.
            depth = lesser(lesser(past_a, short_of_b) + _GRAZE, past_a + short_of_b - area)
            # A minimum here would compile to a masked store, which is slow on some processors.
            margins[index] -= greater(depth, 0.0)
    for index in range(count if gaze.wall_count == NOBODY or len(view.obstacles.table) else 0):
        if margins[index] >= 0.0 and _is_cut_off(
            view, gaze, gaze.at + complex(xs[index], ys[index])
        ):
            margins[index] = -1.0
    for index in range(count if sees_rims else 0):
        body = view.crowd.members[retina.places[index]]
        if margins[index] < 0.0 and sees_rim(
            view.walls, view.obstacles, gaze, body.at, body.radius
        ):
            margins[index] = 0.0


@kernel
def _is_cut_off(view: View, gaze: Record, point: complex) -> bool:
    """By what the list of walls does not cover."""
    if gaze.wall_count == NOBODY and not sweep_is_clear(view.walls, gaze.at, point, RAY):
        return True
    return len(view.obstacles.table) > 0 and is_screened(view.obstacles, gaze.at, point)


@inline
def _review(view: View, retina: Retina, row: int, next_row: int) -> None:
    """Look again for everyone it knows of, and forget those it has not seen for too long."""
    eyes, vision, crowd, eye = view.eyes[row], view.vision[row], view.crowd, retina.gaze[0].at
    count = min(eyes.known, vision.capacity)
    for slot in range(count):
        place = crowd.places[view.sightings[row, slot].row]
        _aim(retina, slot, place, crowd.members[place].at - eye)
    _see(view, retina, vision.bodies, count)
    oldest, tags, stamp = (
        view.tick - vision.memory * view.tick_rate,
        eyes.filter,
        retina.gaze[0].stamp,
    )
    kept, has_news, has_pinned_news = 0, False, False
    for slot in range(count):
        prefetch(view.sightings[next_row, slot])
        sighting, place = view.sightings[row, slot], retina.places[slot]
        exists = crowd.entities[place] == sighting.entity
        is_seen = exists & _heeds(view, tags, sighting.row) & (retina.margins[slot] >= 0.0)
        has_changed = _update(sighting, is_seen, crowd.members[place].at, view.tick)
        has_news, has_pinned_news = (
            has_news | has_changed,
            has_pinned_news | (has_changed & sighting.pinned),
        )
        if has_changed | (sighting.tick >= oldest) | (sighting.pinned & exists):
            if exists:
                retina.stamps[place] = stamp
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
def _scan(view: View, retina: Retina, row: int) -> bool:
    """Look for newcomers, in widening rings. False if it ran out of room to keep them."""
    crowd, gaze, tags = view.crowd, retina.gaze[0], view.eyes[row].filter
    inner, outer = -1.0, _FIRST_RING * crowd.frame.cell
    sees_rims = view.vision[row].bodies
    reach = gaze.range + crowd.largest if sees_rims else gaze.range
    while inner < reach * reach:
        outer = outer if 2.0 * outer < reach else reach
        count = _list_strangers(view, retina, tags, inner, outer)
        _see(view, retina, sees_rims, count)
        for index in range(count):
            if retina.margins[index] >= 0.0 and not _spot(view, row, retina.places[index]):
                return False
        inner, outer = outer * outer, 2.0 * outer
    return True


@inline
def _list_strangers(view: View, retina: Retina, tags: int, inner: float, outer: float) -> int:
    """Aim at the unknown members in a ring, whose inner radius is given squared."""
    crowd, at, stamp, unknown = view.crowd, retina.gaze[0].at, retina.gaze[0].stamp, 0
    for strip in range(*rows_around(crowd, at, outer)):
        for place in range(*members_around(crowd, strip, at, half_chord(crowd, strip, at, outer))):
            retina.places[unknown] = place
            unknown += retina.stamps[place] != stamp
    count = 0
    for place in retina.places[:unknown]:
        member = crowd.members[place]
        offset = member.at - at
        _aim(retina, count, place, offset)
        is_in_ring = (inner < square(offset)) & (square(offset) <= outer * outer)
        count += is_in_ring & _heeds(view, tags, member.row)
    return count


@kernel
def _spot(view: View, row: int, place: int) -> bool:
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
