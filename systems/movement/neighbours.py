"""Finds each mover's nearest neighbours, and says how two of them stand to each other."""

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import inline, kernel, prefetch
from footfall.systems.movement.buffers import (
    MOST_CANDIDATES,
    NEIGHBOURS,
    MovementScene,
    Scratch,
    scan_period,
)
from footfall.systems.spatial.hashing import RuleEdges
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import POINT_RADIUS, dot, length
from footfall.systems.spatial.walls import sweep_is_clear

MARGIN = 0.01  # m beyond what two steps can close, within which bodies may touch
NEAR = 0.2  # m between rims within which one agent can be in another's way
QUEUE_GAP = 1.0  # m between rims within which two are in one queue
HORIZON = 1.0  # s ahead that agents avoid each other
_SCAN_GROWTH = 0.4  # m by which each scan is wider than the last, as a crowd thins
_OUTWEIGHS = 8.0  # times another's mass, past which one at rest stands its ground


@inline
def touching_gap(step: float) -> float:
    """The gap within which two bodies that take steps of this length may touch."""
    return 2.0 * step + MARGIN


@inline
def scan_neighbours(scene: MovementScene, row: int, scans: bool, scratch: Scratch) -> None:
    """Put its neighbours in a mover's plan: unless it `scans`, only those that it may touch."""
    me, plan, steering = scene.movers[row], scene.plans[row], scene.steering[row]
    fastest = me.speed + length(scene.bodies.motion[row].push) if me.is_pushed else me.speed
    touch = touching_gap(fastest * scene.dt)
    reach = max(touch, NEAR)
    if scans:
        # In a dense crowd it looks no further than it took to find enough last time.
        far = min(2.0 * me.speed * HORIZON, steering.scan_range + _SCAN_GROWTH)
        far = min(far, scene.traits[me.model].scan_range)
        reach = max(far, reach) if me.is_walking else reach + scan_period(scene, me) * touch
    elif steering.nearest_gap > reach + touch:
        steering.nearest_gap -= touch
        return
    plan.count, gaps = find_neighbours(scene, row, reach, scratch), scratch.gaps
    steering.nearest_gap = max(gaps[0] if plan.count else reach, MARGIN)
    if scans:
        steering.scan_range = gaps[NEIGHBOURS - 1] if plan.count == NEIGHBOURS else reach
    if plan.count and gaps[0] < -MARGIN and not me.is_active:
        steering.nearest_gap = 0.0  # one that is inside another must not fall asleep
    plan.touching = plan.near = _count_within(gaps, plan.count, touch)
    if me.demands_room:
        plan.near = _count_within(gaps, plan.count, max(touch, NEAR))


@inline
def _count_within(gaps: Array, count: int, limit: float) -> int:
    """How many of the first `count` sorted gaps are below `limit`."""
    within = 0
    while within < count and gaps[within] < limit:
        within += 1
    return within


@inline
def find_neighbours(scene: MovementScene, row: int, reach: float, scratch: Scratch) -> int:
    """List the nearest movers whose rims are within `reach`, and their gaps. Returns how many.

    It counts rather than branches, since the processor cannot guess who will be near.
    """
    me, crowd, place, count = scene.movers[row], scene.crowd, scene.crowd.places[row], 0
    layer, margin = crowd.members[place].layer, me.radius + reach + crowd.largest
    for strip in range(*rows_around(crowd, me.at, margin)):
        for other in range(*members_around(crowd, strip, me.at, margin)):
            member = crowd.members[other]
            gap = length(member.at - me.at) - (me.radius + member.radius)
            scratch.candidates[count], scratch.candidate_gaps[count] = member.row, gap
            count += (gap < reach) & (other != place) & (member.layer == layer)
            if count == MOST_CANDIDATES:
                count, reach = NEIGHBOURS, _keep_nearest(scene, row, scratch)
    for candidate in scratch.candidates[: count if me.scans else 0]:
        prefetch(scene.movers[candidate])
    _sort_nearest(scene, row, scratch, count)
    return min(count, NEIGHBOURS)


@inline
def _sort_nearest(scene: MovementScene, row: int, scratch: Scratch, count: int) -> None:
    """Make the nearest of `count` candidates this row's neighbours, in order of their gaps."""
    gaps = scratch.candidate_gaps
    for this in range(count):
        gap, rank = gaps[this], 0
        for that in range(count):
            rank += (gaps[that] < gap) | ((gaps[that] == gap) & (that < this))
        if rank < NEIGHBOURS:
            scene.neighbours[row, rank], scratch.gaps[rank] = scratch.candidates[this], gap


@kernel
def _keep_nearest(scene: MovementScene, row: int, scratch: Scratch) -> float:
    """Cut a full list of candidates to the nearest. Returns the gap that another has to beat."""
    _sort_nearest(scene, row, scratch, MOST_CANDIDATES)
    for rank in range(NEIGHBOURS):
        scratch.candidates[rank] = scene.neighbours[row, rank]
        scratch.candidate_gaps[rank] = scratch.gaps[rank]
    return float(scratch.gaps[NEIGHBOURS - 1])


@inline
def lead_over(me: Record, other: Record) -> float:
    """How far `me` is ahead of a walker who is going the same way; 0 if they are no such pair."""
    if me.is_walking and other.is_walking and dot(me.course, other.course) > 0.0:
        return dot(me.at - other.at, me.course + other.course)
    return 0.0


@inline
def outweighs(me: Record, other: Record) -> bool:
    """Whether `me` is so much heavier that, at rest, it stands its ground against `other`."""
    return bool(me.mass > _OUTWEIGHS * other.mass)


@inline
def squeezes_by(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `other` has turned sideways to let `me` by, so that their discs may overlap."""
    may_squeeze = other.stands_aside and me.is_walking and scene.traits[me.model].queues
    return bool(may_squeeze and not stand_firm(scene, me.row, other.row))


@inline
def are_enemies(scene: MovementScene, this: int, that: int) -> bool:
    return len(scene.hostile) > 0 and _is_listed(
        scene.hostile, scene.teams[this], scene.teams[that]
    )


@inline
def stand_firm(scene: MovementScene, this: int, that: int) -> bool:
    """Whether neither gives ground to the other: they are enemies, or enemies hold both off."""
    if len(scene.hostile) == 0:
        return False
    are_held_off = scene.travel.routes[this].is_held_off and scene.travel.routes[that].is_held_off
    return bool(are_held_off or are_enemies(scene, this, that))


@kernel
def _is_listed(pairs: Array, team: int, enemy: int) -> bool:
    low, high = 0, len(pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        pair = pairs[middle]
        is_before = pair.team < team or (pair.team == team and pair.enemy < enemy)
        low, high = (middle + 1, high) if is_before else (low, middle)
    return bool(pairs[low].team == team and pairs[low].enemy == enemy)


@kernel
def no_wall_between(scene: MovementScene, me: Record, other: Record) -> bool:
    return sweep_is_clear(RuleEdges(scene.walls, me.rule), me.at, other.at, POINT_RADIUS)
