"""Right of way, for where avoidance is not enough: doorways, corridors and agents at rest.

An agent that avoidance gets nowhere starts to press ahead. Whoever is in its way and has less
priority steps aside or backs out, and borrows that priority to do so, so a whole queue backs
out of a corridor. The oldest move has the most. This is priority inheritance, as in Okumura et
al.'s PIBT (2019), without a grid.
"""

import math

from footfall.components.records import NOBODY, Array, Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement import neighbours
from footfall.systems.movement.buffers import (
    HOPS,
    OVER_THE_UNYIELDING,
    MovementScene,
    has_infinite_mass,
    walls_of,
)
from footfall.systems.movement.enemies import flag_enemies
from footfall.systems.movement.group_arrival import (
    inward_heading,
    must_move_inward,
    rests_at_my_goal,
)
from footfall.systems.movement.neighbours import NEAR, are_enemies, no_wall_between, outweighs
from footfall.systems.spatial.vectors import cross, dot, length, square, unit
from footfall.systems.spatial.walls import sweep_is_clear

_TOUCHING = 0.05  # m
_LEAST_ROOM = 1e-3  # m
_HINDERED_SHARE = 0.5  # of its wanted speed, below which an agent is getting nowhere
_STOPPED_SHARE = 0.1  # the same, for one that queues
_QUEUE_STALLS = 2.0  # s in which nobody in a queue has made progress, before its head presses ...
_LONG_QUEUE_STALLS = 10.0  # ... and before the rest do, who are slow to hear of progress
_PRESS_AFTER, _PRESS_FOR = 0.25, 0.75  # s
_YIELD_FOR = 0.3  # s after it was last in the way
_SAME_WAY = 0.3  # cosine of the angle between two agents that are not in conflict
_BEND = 0.05  # sine of the angle between a heading and a course that is about to turn
_SIDESTEP = 1.0  # sideways for each unit backwards
_BACKING_SIDESTEP = 0.25  # the same, for a follower that has no room to let its leader by ...
_BACK_OFF_FOR = 1.0  # ... and the s for which it then keeps going
_MOST_BACKING = 0.5  # m that one who queues will go from rest, to get to where there is room
_STAND_ASIDE_FOR = 1.0  # s after the last has got by
_SHARES_ACROSS = 0.0, 0.25, 0.5, 0.75, 1.0  # of the room needed, that may lie to the right
_BREAK_OUT_AFTER, _BREAK_OUT_FOR = 3.0, 1.5  # s
_UNPINNING = 0.5  # s taken off its pinned time for each that it is not pinned
_PINNING_AT_REST, _PINNING_ON_A_MOVE = (
    0.75,
    0.15,
)  # s added for each, with no infinite mass beside it
_SLIM = 0.95  # of a radius, so that a wall that it stands against does not count


@inline
def update_stall_timers(me: Record, steering: Record, is_hindered: bool, dt: float) -> None:
    """Run down the yielding and pressing timers. One that stays hindered starts to press."""
    steering.yield_timer = max(steering.yield_timer - dt, 0.0)
    steering.press_timer = max(steering.press_timer - dt, 0.0) if me.is_walking else 0.0
    change = dt if is_hindered and steering.yield_timer <= 0.0 else -dt
    steering.hindered_time = max(steering.hindered_time + change, 0.0)
    if steering.hindered_time >= _PRESS_AFTER:
        steering.hindered_time, steering.press_timer = _PRESS_AFTER, _PRESS_FOR


@inline
def is_hindered(scene: MovementScene, row: int, planned: complex, gaps: Array) -> bool:
    """Whether its `planned` velocity, or its last step in a crowd, gets it nowhere."""
    me, steering = scene.movers[row], scene.steering[row]
    if not scene.traits[me.model].queues:
        enough = _HINDERED_SHARE * square(me.wanted)
        is_held_up = steering.crowded and dot(me.velocity, me.wanted) < enough
        return bool(is_held_up or (me.is_stuck and me.has_move) or dot(planned, me.wanted) < enough)
    if dot(me.velocity, me.wanted) >= _STOPPED_SHARE * square(me.wanted):
        return False
    return _has_queued_in_vain(scene, me, gaps)


@inline
def _has_queued_in_vain(scene: MovementScene, me: Record, gaps: Array) -> bool:
    """Whether one at a standstill is behind someone at rest, or in a queue that has stalled."""
    patience = _QUEUE_STALLS
    for rank in range(scene.plans[me.row].count):
        other = scene.movers[scene.neighbours[me.row, rank]]
        if gaps[rank] <= NEAR and dot(other.at - me.at, me.wanted) > 0.0:
            if not (other.is_walking or other.stands_aside):
                return True
            if neighbours.lead_over(other, me) > 0.0:
                patience = _LONG_QUEUE_STALLS
    progress_tick = max(scene.steering[me.row].group_progress_tick, me.group_progress_tick)
    return bool((scene.tick - progress_tick) * scene.tick_length > patience)


@inline
def flag_neighbours(scene: MovementScene, row: int, gaps: Array, scans: bool) -> None:
    """Set the flags in its steering that say what kinds of agent it is up against."""
    me, steering = scene.movers[row], scene.steering[row]
    if scans:  # only then does it look far enough to tell
        steering.queuing = steering.in_traffic = steering.by_enemy = steering.has_no_way = False
        if len(scene.hostile):
            flag_enemies(scene, me, gaps)
    steering.crowded = steering.by_settled = steering.by_immovable = by_others = False
    for rank in range(scene.plans[row].count):
        if gaps[rank] > neighbours.QUEUE_GAP:
            break
        other = scene.movers[scene.neighbours[row, rank]]
        is_follower = other.leader == row  # it waits for this one, so is no queue to wait in
        is_enemy = are_enemies(scene, row, other.row)  # nor is it, and it is no traffic to let by
        if other.is_walking and not (is_follower or is_enemy):
            latest = max(steering.group_progress_tick, other.group_progress_tick)
            steering.queuing, steering.group_progress_tick = True, latest
        steering.in_traffic |= other.is_walking and not (other.is_returning or is_enemy)
        if gaps[rank] <= NEAR:
            steering.press_timer *= not neighbours.squeezes_by(scene, me, other)
            steering.crowded, by_others = True, by_others or not is_follower
            is_parked = not other.is_active and has_infinite_mass(scene, other)
            steering.by_immovable |= other.speed == 0.0 or is_parked or is_enemy
        if gaps[rank] <= _TOUCHING and rests_at_my_goal(scene, me, other):
            steering.by_settled |= no_wall_between(scene, me, other)
    steering.by_followers = steering.crowded and not by_others


@inline
def update_right_of_way(scene: MovementScene, row: int, wanted: complex, gaps: Array) -> None:
    """Set its right of way and heading: its own, or those with which it makes way for another."""
    me, steering = scene.movers[row], scene.steering[row]
    if steering.stands_aside and _keeps_standing_aside(scene, me, gaps):
        return
    if steering.pinned_time < 0.0 and _keeps_breaking_out(scene, me):
        return
    winner, best, entrant = NOBODY, me.own_right_of_way, NOBODY
    # On a move, even those that do not steer yield, or two would lock.
    stands_firm = me.is_driven or (not me.is_walking and (not me.avoids or me.mass == math.inf))
    for rank in range(0 if stands_firm else scene.plans[row].count):
        if gaps[rank] > NEAR:
            break
        other = scene.movers[scene.neighbours[row, rank]]
        if other.demands_room and other.right_of_way - 1 > best and _must_yield(scene, me, other):
            winner, best = other.row, other.right_of_way - 1
        if entrant == NOBODY and gaps[rank] <= _TOUCHING and must_move_inward(scene, me, other):
            entrant = other.row
    steering.moves_inward = entrant != NOBODY
    if steering.moves_inward:
        steering.heading = inward_heading(scene, me, scene.movers[entrant])
        steering.yield_timer = 1.5 * scene.dt
    elif winner != NOBODY:
        steering.right_of_way = best
        _yield_to(scene, me, scene.movers[winner])
    elif steering.yield_timer <= 0.0:
        steering.right_of_way, steering.heading = me.own_right_of_way, unit(wanted)
    _count_pinned_time(scene, me, winner, gaps)


@inline
def _count_pinned_time(scene: MovementScene, me: Record, winner: int, gaps: Array) -> None:
    """Count how long it has failed to make way, and in time break out.

    One that is wedged where it cannot get through has to leave the way that it came.
    """
    steering, pinning = scene.steering[me.row], 0.0
    if winner == NOBODY and steering.pinned_time == 0.0:
        return
    if winner != NOBODY and length(me.velocity) < _STOPPED_SHARE * me.speed:
        pinning = _pinning_rate(scene, me, scene.movers[winner], gaps)
    change = pinning if pinning > 0.0 else -_UNPINNING
    steering.pinned_time = max(steering.pinned_time + change * scene.dt, 0.0)
    if pinning > 0.0 and steering.pinned_time >= _BREAK_OUT_AFTER:
        steering.heading = -scene.movers[winner].heading
        steering.pinned_time = -_BREAK_OUT_FOR


@inline
def _pinning_rate(scene: MovementScene, me: Record, winner: Record, gaps: Array) -> float:
    """Pinned time for each second: most beside an infinite mass, which nobody squeezes past."""
    for rank in range(scene.plans[me.row].count):
        other = scene.movers[scene.neighbours[me.row, rank]]
        if gaps[rank] <= _TOUCHING and has_infinite_mass(scene, other):
            return 1.0
    if scene.traits[me.model].queues or me.speed == 0.0 or me.leader != NOBODY:
        return 0.0
    if me.is_walking and not me.is_returning:
        return _PINNING_ON_A_MOVE
    return 0.0 if outweighs(me, winner) else _PINNING_AT_REST


@kernel
def _keeps_breaking_out(scene: MovementScene, me: Record) -> bool:
    """Whether it holds its heading for another step, with a right of way over those bodies."""
    steering = scene.steering[me.row]
    if me.is_driven:
        steering.pinned_time = 0.0
        return False
    steering.pinned_time = min(steering.pinned_time + scene.dt, 0.0)
    steering.right_of_way, steering.yield_timer = OVER_THE_UNYIELDING, 1.5 * scene.dt
    if me.is_walking:
        steering.heading = unit(me.wanted)
    return True


@kernel
def _must_yield(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `me` is in the way of `other`, whose right of way can still be passed on."""
    offset = me.at - other.at
    if -other.right_of_way % HOPS == HOPS - 1 or dot(offset, other.heading) <= 0.0:
        return False
    if rests_at_my_goal(scene, other, me) or other.target == me.row:
        return False
    is_in_line = abs(cross(other.heading, offset)) < me.radius + other.radius
    is_in_line &= not neighbours.stand_firm(scene, me.row, other.row)
    return is_in_line and no_wall_between(scene, me, other)


@kernel
def _yield_to(scene: MovementScene, me: Record, other: Record) -> None:
    """Set the heading and timers with which `me` gets out of the way of `other`."""
    steering, heading, offset = scene.steering[me.row], unit(me.wanted), me.at - other.at
    is_leading = dot(other.heading, other.course) > 0.0 and neighbours.lead_over(me, other) > 0.0
    if is_leading or (dot(heading, other.heading) > _SAME_WAY and dot(heading, offset) > 0.0):
        # Carrying on is as good a way as any to clear off.
        steering.heading, steering.yield_timer, steering.press_timer = heading, 0.0, _YIELD_FOR
        return
    side = 1.0 if cross(other.heading, offset) >= -0.01 * length(offset) else -1.0
    if _holds_up_its_leader(me, other) and not _has_room_to_pass(scene, me, other, me.at):
        # It has to go all the way, so it keeps going rather than wait to be pressed again.
        steering.heading = unit(other.heading * complex(1.0, side * _BACKING_SIDESTEP))
        to_get_going = me.speed / me.acceleration if me.acceleration > 0.0 else 0.0
        steering.yield_timer, steering.press_timer = _BACK_OFF_FOR + to_get_going, 0.0
        return
    if not me.is_walking and _must_stand_aside(scene, me, other):
        steering.heading, steering.stands_aside = other.heading * complex(0.0, side), True
        steering.yield_timer = _STAND_ASIDE_FOR
        return
    is_at_rest = me.is_returning or not me.is_walking
    if is_at_rest and _leads_into_a_corner(scene, me, other, side):
        side = -side
    steering.heading = unit(other.heading * complex(1.0, side * _SIDESTEP))
    if is_at_rest and outweighs(me, other):  # it will not back off, nor be edged along a wall
        way = other.heading * complex(0.0, side)
        has_room = sweep_is_clear(walls_of(scene, me), me.at, me.at + way * _LEAST_ROOM, me.radius)
        steering.heading = way if has_room else 0j
    # It then moves no further than it must, or a passer-by would scatter a whole group.
    steering.yield_timer, steering.press_timer = 1.5 * scene.dt if is_at_rest else _YIELD_FOR, 0.0


@inline
def _must_stand_aside(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `me`, at rest in an aisle, had better let `other` squeeze by than back down it."""
    if not (scene.traits[me.model].queues and scene.traits[other.model].queues):
        return False
    back = me.at + other.heading * _MOST_BACKING
    return not (
        _has_room_to_pass(scene, me, other, me.at) or _has_room_to_pass(scene, me, other, back)
    )


@kernel
def _keeps_standing_aside(scene: MovementScene, me: Record, gaps: Array) -> bool:
    """Whether one that stands aside goes on doing so, as it does until the last has got by."""
    steering = scene.steering[me.row]
    for rank in range(scene.plans[me.row].count):
        other = scene.movers[scene.neighbours[me.row, rank]]
        is_passing = other.is_walking and not are_enemies(scene, me.row, other.row)
        if gaps[rank] <= _TOUCHING and is_passing:
            steering.yield_timer = _STAND_ASIDE_FOR
    if me.is_walking and not (scene.plans[me.row].count and gaps[0] < 0.0):
        steering.yield_timer = 0.0
    steering.stands_aside = steering.yield_timer > 0.0
    return bool(steering.stands_aside)


@inline
def _holds_up_its_leader(me: Record, other: Record) -> bool:
    """Whether `other` is the leader of `me`, or a fellow follower that is making way itself."""
    is_passing_on = other.leader == me.leader and other.right_of_way != other.own_right_of_way
    return bool(me.leader != NOBODY and (other.row == me.leader or is_passing_on))


@kernel
def _has_room_to_pass(scene: MovementScene, me: Record, other: Record, at: complex) -> bool:
    """Whether the ground `at` a point is wide enough for both, across the way of `other`."""
    across = other.heading * complex(0.0, 2.0 * other.radius)
    for share in _SHARES_ACROSS:
        start = at - across * share
        if sweep_is_clear(walls_of(scene, me), start, start + across, _SLIM * me.radius):
            return True
    return False


@kernel
def _leads_into_a_corner(scene: MovementScene, me: Record, other: Record, side: float) -> bool:
    """Whether that side is the outside of a bend, with no room there to let `other` by."""
    if side * cross(other.heading, other.course) > -_BEND:
        return False
    needed = me.radius + other.radius - abs(cross(other.heading, me.at - other.at))
    clear_of_it = me.at + other.heading * complex(0.0, side * needed)
    return not sweep_is_clear(walls_of(scene, me), me.at, clear_of_it, me.radius)
