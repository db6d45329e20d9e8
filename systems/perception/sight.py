"""Who can see whom: within range and cone, and past no wall or opaque crate, and lit."""

from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.body import Bodies
from footfall.components.light import LIT
from footfall.components.records import NOBODY, POINT, Array, Flags, Floats, Ints, Record, record
from footfall.components.senses import EYES, MAX_CAPACITY, VISION
from footfall.systems.jit.compiled import entry, inline, kernel, prefetch
from footfall.systems.spatial import visibility
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along
from footfall.systems.spatial.lighting import Lighting, is_lit
from footfall.systems.spatial.neighbours import Crowd, half_chord, members_around, rows_around
from footfall.systems.spatial.vectors import TOLERANCE, dot, greater, length, lesser, pick, square
from footfall.systems.spatial.visibility import Occluders, faces, is_hidden, may_face, shadow_depth
from footfall.systems.spatial.walls import is_on_ground

# What an observer knows of one other agent.
SIGHTING = record(
    at=POINT,  # where it was last seen ...
    tick=np.int32,  # ... and when
    entity=np.int32,
    row=np.int32,
    visible=np.bool_,
    changed=np.bool_,  # the last look changed `visible`
    pinned=np.bool_,  # a condition or a chase needs it, so it is kept for as long as it exists
)

_CONE = record(
    at=POINT,
    facing=POINT,
    range=np.float64,
    dark_range=np.float64,  # the same as `range`, if light makes no difference
    cosine=np.float64,  # of half the cone
    wall_count=np.int64,  # NOBODY if there are too many to list
    stamp=np.int64,
    is_in_wall=np.bool_,  # it sees nothing, just as a ray from there stops at once
)
_WEDGE = record(a=POINT, b=POINT)  # a wall's ends, from the eye, counter-clockwise
_LISTED_WALLS = 96  # beyond this, walking the hash for each ray is quicker than a list
_LANES = 8  # points that the processor takes at once; a shorter remainder would go one by one
_FIRST_RING = 3.0  # cells of the crowd's hash
# Newcomers look at once, out of turn, unless there are more than this. Then only so many do.
_MOST_FIRST_LOOKS, _FIRST_LOOKS_IF_MORE = 2048, 512
_LONGEST_PERIOD = 1e9  # ticks


class View(NamedTuple):
    """All that a look reads and writes."""

    bodies: Bodies
    tags: Annotated[Array, np.uint64]
    vision: Annotated[Array, VISION]
    eyes: Annotated[Array, EYES]
    is_wedged: Flags  # only these can be inside a wall
    sightings: Annotated[Array, SIGHTING, 2]  # [observer's row, slot]
    crowd: Crowd
    occluders: Occluders
    lighting: Lighting
    serial: int  # tells it from every earlier view
    tick: int
    tick_rate: float


class SightScratch(NamedTuple):
    """Scratch space for one look."""

    cone: Annotated[Array, _CONE]
    walls: Annotated[Array, _WEDGE]  # those that face the observer from within its range
    stamps: Ints  # by place in the crowd: the look that last found it among the sightings
    lit: Ints  # by place: the serial of the last view to ask about its light; negated if dark
    places: Annotated[Array, np.int32]  # of the bodies being looked at ...
    xs: Floats  # ... and where they are, from the eye
    ys: Floats
    widths: Floats  # for `shadow_depth`
    margins: Floats


def new_scratch(rows: int) -> SightScratch:
    size = rows + MAX_CAPACITY + _LANES
    cone, walls = np.zeros(1, _CONE), np.zeros(_LISTED_WALLS + 1, _WEDGE)
    (stamps, lit), places = np.zeros((2, rows), np.int64), np.zeros(size, np.int32)
    return SightScratch(cone, walls, stamps, lit, places, *np.zeros((4, size)))


@entry
def list_due(view: View, observers: Ints, usual: int, due: Ints) -> tuple[int, int, int, int]:
    """Fill `due`, which has room for everyone, with rows in the crowd's order: neighbours look at
    much the same things, so taking them in turn is kind to the cache.

    Returns their number, and of all observers the last row, largest capacity and longest period.
    """
    crowd, vision, eyes = view.crowd, view.vision, view.eyes
    count, last, capacity, longest, newcomers = 0, 0, 0, usual, 0
    for row in observers:
        newcomers += not eyes[row].has_looked
    allowed = newcomers if newcomers <= _MOST_FIRST_LOOKS else _FIRST_LOOKS_IF_MORE
    for index in range(len(crowd.members)):
        due[index] = NOBODY
    for row in observers:
        period = usual
        if vision[row].rate > 0.0:
            period = max(round(min(view.tick_rate / vision[row].rate, _LONGEST_PERIOD)), 1)
            longest = max(longest, period)
        is_due = (row + view.tick) % period == 0
        if not (is_due or eyes[row].has_looked):
            # Until it has looked, `can_see` works the answer out on demand.
            is_due, allowed, eyes[row].overflowed = allowed > 0, allowed - 1, True
        if is_due:
            due[crowd.places[row]] = row
        last, capacity = row, max(capacity, vision[row].capacity)
    for index in range(len(crowd.members)):
        due[count] = due[index]
        count += due[index] != NOBODY
    return count, last, capacity, longest


@entry
def look(view: View, rows: Ints, scratch: SightScratch, first: int, last: int) -> None:
    """Bring the sightings of `rows[first:last]` up to date."""
    for index in range(first, last):
        row, eyes = rows[index], view.eyes[rows[index]]
        ahead = rows[min(index + 2, last - 1)]
        prefetch(view.eyes[ahead])
        prefetch(view.vision[ahead])
        prefetch(view.bodies.motion[ahead])
        _begin_look(view, scratch, row)
        _update_known(view, scratch, row, rows[min(index + 1, last - 1)])
        eyes.has_looked, eyes.overflowed = True, not _find_new(view, scratch, row)


@entry
def sees_now(view: View, scratch: SightScratch, row: int, other: int) -> bool:
    """Whether one agent can see another right now."""
    _begin_look(view, scratch, row)
    _set_target(scratch, 0, view.crowd.places[other], view.bodies.at[other] - scratch.cone[0].at)
    _test_targets(view, scratch, view.vision[row].bodies, 1)
    return _passes_filter(view, view.eyes[row].filter, other) and bool(scratch.margins[0] >= 0.0)


@entry
def sees_point(view: View, row: int, point: complex) -> bool:
    """Whether an agent could see another's centre at `point` right now."""
    at, vision, occluders = view.bodies.at[row], view.vision[row], view.occluders
    distance, ahead = length(point - at), dot(point - at, view.bodies.motion[row].facing)
    if distance > vision.range or ahead < visibility.half_cone_cosine(vision.fov) * distance:
        return False
    if view.is_wedged[row] and not is_on_ground(occluders.walls, at):
        return False
    if is_hidden(occluders, at, point, True):
        return False
    return distance <= vision.dark_range or is_lit(view.lighting, occluders, point)


@inline
def _begin_look(view: View, scratch: SightScratch, row: int) -> None:
    """Set up the cone of the observer in `row`, and list the walls round it."""
    at, vision, cone = view.bodies.at[row], view.vision[row], scratch.cone[0]
    cone.at, cone.facing, cone.range = at, view.bodies.motion[row].facing, vision.range
    is_dark = view.lighting.ambient < LIT
    cone.dark_range = lesser(vision.dark_range, vision.range) if is_dark else vision.range
    cone.cosine = visibility.half_cone_cosine(vision.fov)
    cone.is_in_wall = view.is_wedged[row] and not is_on_ground(view.occluders.walls, at)
    cone.stamp += 1
    scratch.stamps[view.crowd.places[row]] = cone.stamp
    cone.wall_count = _list_walls(view.occluders.walls, at, vision.range, scratch.walls)


@inline
def _list_walls(walls: SpatialHash, at: complex, reach: float, wedges: Array) -> int:
    """List the walls that face `at` from within `reach`. Returns how many; NOBODY if too many."""
    count = 0
    for strip in range(*rows_along(walls.frame, at, at, reach)):
        for index in range(*entries_along(walls, strip, at, at, reach)):
            wall, wedge = walls.entries[index], wedges[count]
            wedge.a, wedge.b = a, b = wall.a - at, wall.b - at
            count += may_face(a, b, reach) & (wall.weight != 0.0)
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
    """Fill `scratch.margins` for the first `count` targets: below 0 means unseen.

    The loops are plain arithmetic over all the points, so that the processor does several at once.
    """
    if count == 0 or scratch.cone[0].is_in_wall:
        for index in range(count):
            scratch.margins[index] = -1.0
        return
    cone, xs, ys, margins = scratch.cone[0], scratch.xs, scratch.ys, scratch.margins
    facing, reach, cosine, widths = cone.facing, cone.range, cone.cosine, scratch.widths
    padded = (count + _LANES - 1) & -_LANES
    for index in range(padded):
        offset = complex(xs[index], ys[index])
        distance = length(offset)
        to_spare = lesser(reach - distance, dot(offset, facing) - cosine * distance)
        margins[index], widths[index] = lesser(to_spare, 0.0), TOLERANCE * distance
    for wall in scratch.walls[: max(cone.wall_count, 0)]:
        a, b = wall.a, wall.b
        for index in range(padded if faces(a, b) else 0):
            depth = shadow_depth(a, b, complex(xs[index], ys[index]), widths[index])
            # A minimum here would compile to a masked store, which is slow on some processors.
            margins[index] -= greater(depth, 0.0)
    occluders, is_unlisted = view.occluders, cone.wall_count == NOBODY
    for index in range(count if is_unlisted or len(occluders.crates.edges) else 0):
        point = cone.at + complex(xs[index], ys[index])
        if margins[index] >= 0.0 and is_hidden(occluders, cone.at, point, is_unlisted):
            margins[index] = -1.0
    _drop_unlit(view, scratch, count if cone.dark_range < reach else 0)
    for index in range(count if sees_rims else 0):
        if margins[index] < 0.0 and _sees_rim(view, scratch, scratch.places[index]):
            margins[index] = 0.0


@inline
def _drop_unlit(view: View, scratch: SightScratch, count: int) -> None:
    for index in range(count):
        is_far = length(complex(scratch.xs[index], scratch.ys[index])) > scratch.cone[0].dark_range
        needs_light = is_far and scratch.margins[index] >= 0.0
        if needs_light and not _is_body_lit(view, scratch, scratch.places[index]):
            scratch.margins[index] = -1.0


@inline
def _sees_rim(view: View, scratch: SightScratch, place: int) -> bool:
    cone = scratch.cone[0]
    reach = cone.range
    if cone.dark_range < reach and not _is_body_lit(view, scratch, place):
        cone.range = cone.dark_range
    is_seen = visibility.sees_rim(view.occluders, cone, view.crowd.members[place])
    cone.range = reach
    return is_seen


@kernel
def _is_body_lit(view: View, scratch: SightScratch, place: int) -> bool:
    """It is worked out once for all who look, and never for a body that nobody looks at."""
    if abs(scratch.lit[place]) != view.serial:
        has_light = is_lit(view.lighting, view.occluders, view.crowd.members[place].at)
        scratch.lit[place] = view.serial if has_light else -view.serial
    return bool(scratch.lit[place] > 0)


@inline
def _update_known(view: View, scratch: SightScratch, row: int, next_row: int) -> None:
    """Look again for everyone it knows of, and forget those it has not seen for too long."""
    eyes, vision, crowd, eye = view.eyes[row], view.vision[row], view.crowd, scratch.cone[0].at
    count = min(eyes.known, vision.capacity)
    for slot in range(count):
        place = crowd.places[view.sightings[row, slot].row]
        _set_target(scratch, slot, place, crowd.members[place].at - eye)
    _test_targets(view, scratch, vision.bodies, count)
    oldest, tags = view.tick - vision.memory * view.tick_rate, eyes.filter
    stamp = scratch.cone[0].stamp
    kept, has_news, has_pinned_news = 0, False, False
    for slot in range(count):
        prefetch(view.sightings[next_row, slot])
        sighting, place = view.sightings[row, slot], scratch.places[slot]
        exists = crowd.entities[place] == sighting.entity
        is_seen = exists & _passes_filter(view, tags, sighting.row) & (scratch.margins[slot] >= 0.0)
        has_changed = _update(sighting, is_seen, crowd.members[place].at, view.tick)
        has_news |= has_changed
        has_pinned_news |= has_changed & sighting.pinned
        if has_changed | (sighting.tick >= oldest) | (sighting.pinned & exists):
            if exists:
                scratch.stamps[place] = stamp
            if kept != slot:
                view.sightings[row, kept] = sighting
            kept += 1
    eyes.known, eyes.has_news, eyes.has_pinned_news = kept, has_news, has_pinned_news


@inline
def _update(sighting: Record, is_seen: bool, at: complex, tick: int) -> bool:
    """Bring a sighting up to date, with no branch to guess. Returns whether that is news."""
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
            if scratch.margins[index] >= 0.0 and not _remember(view, row, scratch.places[index]):
                return False
        inner, outer = outer * outer, 2.0 * outer
    return True


@inline
def _list_unknown(view: View, scratch: SightScratch, tags: int, inner: float, outer: float) -> int:
    """Make targets of the unknown bodies in a ring, whose inner radius is given squared."""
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
def _remember(view: View, row: int, place: int) -> bool:
    """Record a newcomer, if need be in place of the oldest memory. False if there is no room."""
    eyes, slot = view.eyes[row], NOBODY
    if eyes.known < view.vision[row].capacity:
        slot = eyes.known
        eyes.known += 1
    else:
        oldest = view.tick + 1
        for index in range(eyes.known):
            memory = view.sightings[row, index]
            is_wanted = memory.visible | memory.changed | memory.pinned
            is_older = (memory.tick < oldest) & ~is_wanted
            slot, oldest = pick(is_older, index, slot), pick(is_older, memory.tick + 0, oldest)
        if slot == NOBODY:
            return False
    sighting, member = view.sightings[row, slot], view.crowd.members[place]
    sighting.at, sighting.tick = member.at, view.tick
    sighting.entity, sighting.row = view.crowd.entities[place], member.row
    sighting.visible, sighting.changed, sighting.pinned = True, True, False
    eyes.has_news = True
    return True
