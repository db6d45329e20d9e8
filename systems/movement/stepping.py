"""Plans each agent's step, and takes it once contacts have had their say."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import LOOK_AHEAD, entry, inline, kernel, prefetch
from footfall.systems.movement.avoidance import HORIZON, avoid, bearing_right, update_keep_right
from footfall.systems.movement.contact_solver import Crush, safe_step, solve_contacts
from footfall.systems.movement.crate_pushing import _consume_velocity_write, _limit_push
from footfall.systems.movement.facing import face_motion, turn_to_walk
from footfall.systems.movement.group_arrival import Trail, may_settle
from footfall.systems.movement.neighbours import (
    MARGIN,
    Shortlist,
    count_within,
    find_neighbours,
    new_shortlist,
    touching_gap,
)
from footfall.systems.movement.right_of_way import (
    NEAR,
    QUEUE_GAP,
    flag_neighbours,
    update_right_of_way,
    update_stall_timers,
    wait_or_press,
)
from footfall.systems.movement.scene import NEIGHBOURS, MovementScene, clear_plan
from footfall.systems.movement.sleep import list_awake, load_movers
from footfall.systems.movement.wall_sliding import slide_step
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.vectors import capped, length, square

_FAR_AHEAD = 256  # agents: a few strips of the crowd, so that their neighbours are at hand too
_PUSH_HALF_LIFE = 0.2  # s
_PEDESTRIAN_NUDGE_SPEED = 0.5  # m/s at which a pedestrian makes way, or presses ahead
_SLOWEST_PUSH = 0.01  # m/s; a shove that has died down to this is over
_SCAN_GROWTH = 0.4  # m a turn by which the search for neighbours widens as a crowd thins


class Scratch(NamedTuple):
    """One thread's working space."""

    limits: Annotated[Array, LIMIT]
    shortlist: Shortlist
    trail: Trail


def new_scratch(movers: int) -> Scratch:
    trail = Trail(np.zeros(movers, np.int32), np.zeros(movers, np.bool_))
    return Scratch(new_limits(), new_shortlist(), trail)


@kernel
def plan_steps(scene: MovementScene, scratch: Scratch, first: int, last: int) -> None:
    for index in range(first, last):
        row, ahead = scene.awake[index], scene.awake[min(index + LOOK_AHEAD, last - 1)]
        prefetch(scene.movers[scene.awake[min(index + _FAR_AHEAD, last - 1)]])
        prefetch(scene.steering[ahead])
        prefetch(scene.plans[ahead])
        prefetch(scene.free_discs[ahead])
        if scene.movers[ahead].scans:
            prefetch(scene.travel.orders[ahead])
        _plan_step(scene, row, scratch)
        scene.in_solver[row] = scene.plans[row].near > 0


@inline
def _plan_step(scene: MovementScene, row: int, scratch: Scratch) -> None:
    me, plan, dt = scene.movers[row], scene.plans[row], scene.dt
    steering, limits, gaps = scene.steering[me.row], scratch.limits, scratch.shortlist.nearest
    clear_plan(plan)
    if me.speed == 0.0:
        steering.moves_inward = False
        if steering.nearest_gap == 0.0:  # it may have been put down on one that is dozing
            _find_overlapped(scene, row, scratch.shortlist)
        return
    scans = me.scans or steering.nearest_gap == 0.0
    fastest = me.speed + length(scene.bodies.motion[me.row].push) if me.is_pushed else me.speed
    _scan_neighbours(scene, row, steering, scans, fastest * dt, scratch)
    flag_neighbours(scene, row, gaps, scans)
    steering.may_settle = scans and steering.by_settled and may_settle(scene, row, scratch.trail)
    velocity = _choose_velocity(scene, row, limits, gaps, scans)
    if me.is_pedestrian:
        wait_or_press(scene, row, gaps)
    else:
        update_stall_timers(me, steering, velocity, dt)
    if me.has_turn_rate:
        velocity = turn_to_walk(scene, me, velocity)
    if me.acceleration > 0.0:
        velocity = steering.avoidance_velocity + capped(
            velocity - steering.avoidance_velocity, me.acceleration * dt
        )
    steering.avoidance_velocity = velocity
    push = _limit_push(scene, me, velocity) if me.is_pushed else 0j
    step, plan.max_step = (velocity + push) * dt, me.speed * dt
    if plan.touching > 0:
        safe = safe_step(me, gaps[0])
        step, plan.max_step = capped(step, safe), min(plan.max_step, safe)
    if step != 0j or len(scene.obstacles.table):
        plan.step = slide_step(scene, me, step, limits)


@kernel
def _find_overlapped(scene: MovementScene, row: int, near: Shortlist) -> None:
    scene.plans[row].near = count = find_neighbours(scene, row, 0.0, near)
    is_inside_another = count > 0 and near.nearest[0] < -MARGIN
    scene.steering[row].nearest_gap = 0.0 if is_inside_another else MARGIN


@inline
def _choose_velocity(
    scene: MovementScene, row: int, limits: Array, gaps: Array, scans: bool
) -> complex:
    """Make way, press ahead, or steer round the others."""
    me = scene.movers[row]
    steering = scene.steering[me.row]
    if me.is_pedestrian or not me.avoids:
        steering.keep_right = 0.0
    elif scans and me.is_walking:
        update_keep_right(scene, row, gaps, steering)
    wanted: complex = (
        bearing_right(scene, me, steering.keep_right) if steering.keep_right > 0.0 else me.wanted
    )
    update_right_of_way(scene, row, wanted, gaps)
    if steering.yield_timer > 0.0:
        # One at rest steps aside, and does not leap.
        pace = me.speed if me.is_walking else min(me.speed, max(me.radius, NEAR) / scene.dt)
        return complex(
            steering.heading * (min(pace, _PEDESTRIAN_NUDGE_SPEED) if me.is_pedestrian else pace)
        )
    if me.is_pedestrian:
        return (
            capped(wanted, _PEDESTRIAN_NUDGE_SPEED)
            if steering.press_timer > 0.0
            else wanted * (1.0 + steering.deflection)
        )
    if not me.is_walking or me.is_driven or steering.press_timer > 0.0:
        return wanted
    if scans:
        has_neighbours = scene.plans[row].count > 0
        steering.deflection = avoid(scene, row, wanted, limits) - wanted if has_neighbours else 0j
    return capped(wanted + steering.deflection, me.speed) if steering.deflection != 0j else wanted


@inline
def _scan_neighbours(
    scene: MovementScene, row: int, steering: Record, scans: bool, stride: float, scratch: Scratch
) -> None:
    """Find the neighbours. Between its turns, an agent heeds only those that it may touch."""
    me, plan, gaps = scene.movers[row], scene.plans[row], scratch.shortlist.nearest
    touch = touching_gap(stride)
    reach = max(touch, NEAR)
    if scans:
        # In a dense crowd it looks no further than it took to find enough last time.
        far = min(2.0 * me.speed * HORIZON, steering.scan_range + _SCAN_GROWTH)
        far = min(far, QUEUE_GAP) if me.is_pedestrian else far
        reach = max(far, reach) if me.is_walking else reach + scene.scan_period * touch
    elif steering.nearest_gap > reach + touch:
        steering.nearest_gap -= touch
        return
    plan.count = find_neighbours(scene, row, reach, scratch.shortlist)
    steering.nearest_gap = max(gaps[0] if plan.count else reach, MARGIN)
    if scans:
        steering.scan_range = gaps[NEIGHBOURS - 1] if plan.count == NEIGHBOURS else reach
    if plan.count and gaps[0] < -MARGIN and not me.is_active:
        steering.nearest_gap = 0.0  # one that is inside another must not doze off
    plan.touching = count_within(scratch.shortlist, plan.count, touch)
    plan.near = plan.touching
    if me.demands_room:
        plan.near = count_within(scratch.shortlist, plan.count, max(touch, NEAR))


@kernel
def take_steps(scene: MovementScene, first: int, last: int) -> None:
    fade = math.exp(-math.log(2.0) * scene.dt / _PUSH_HALF_LIFE)
    for row in range(first, last):
        if not scene.is_asleep[row]:
            _take_step(scene, scene.movers[row], scene.plans[row].step, fade)


@inline
def _take_step(scene: MovementScene, me: Record, step: complex, fade: float) -> None:
    bodies, steering = scene.bodies, scene.steering[me.row]
    motion, velocity = bodies.motion[me.row], step * (1.0 / scene.dt)
    _consume_velocity_write(scene, me)
    bodies.at[me.row], bodies.velocity[me.row] = me.at + step, velocity
    motion.walked += length(step)
    motion.push = motion.push * fade if square(motion.push) > _SLOWEST_PUSH**2 else 0j
    if (me.wanted != 0j or motion.faces_target) and not (motion.faces_aim or me.has_turn_rate):
        face_motion(scene, me, velocity)
    if me.acceleration > 0.0 and motion.push == 0j:
        # It keeps no momentum that a wall or a crowd has stopped.
        steering.avoidance_velocity = capped(velocity, length(steering.avoidance_velocity))


LOAD, LIST, PLAN_STEPS, SOLVE, TAKE_STEPS = (1 << stage for stage in range(5))


@entry
def run_stages(
    scene: MovementScene, crush: Crush, stages: int, scratch: Scratch, first: int, last: int
) -> int:
    """Returns how many are awake, if it lists them.

    `first` and `last` are rows for GATHER and STEP, and places in that list for the others.
    """
    awake = last
    if stages & LOAD:
        load_movers(scene, first, last)
    if stages & LIST:
        awake = list_awake(scene)
    if stages & PLAN_STEPS:
        plan_steps(scene, scratch, first, awake)
    if stages & SOLVE:
        solve_contacts(scene, crush, awake)
    if stages & TAKE_STEPS:
        take_steps(scene, first, last)
    return awake
