"""Agents at rest doze: they plan nothing until someone comes near, or they are told to move."""

from footfall.components.records import Record
from footfall.systems.agents import is_under_way
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.scene import MovementScene, load_mover, may_hit_crates
from footfall.systems.movement.wall_sliding import EJECTION_SPEED
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.vectors import length


@kernel
def load_movers(scene: MovementScene, first: int, last: int) -> None:
    """Bring the movers up to date. That of one who was dozing already is."""
    for row in range(first, last):
        if scene.is_asleep[row]:
            continue
        scene.is_asleep[row], scene.in_solver[row] = True, False
        if scene.bodies.entities[row]:
            load_mover(scene, row)
            me = scene.movers[row]
            scene.is_asleep[row] = not me.is_active and _may_sleep(scene, me)


@kernel
def list_awake(scene: MovementScene) -> int:
    """Neighbours read much the same memory, so they are best planned one after another."""
    count = 0
    for member in scene.crowd.members:
        scene.awake[count] = member.row
        count += not scene.is_asleep[member.row]
    return count


@kernel
def _may_sleep(scene: MovementScene, me: Record) -> bool:
    """Whether following its route, planning and stepping would all leave it as it is."""
    row = me.row
    progress, motion = scene.travel.progress[row], scene.bodies.motion[row]
    if (
        is_under_way(scene.travel.orders[row].status)
        or motion.faces_target
        or motion.push_total != 0.0
    ):
        return False
    if scene.bodies.intent[row] != 0j or progress.wanted != 0j:
        return False
    if progress.keeps_place and not progress.is_settled:
        return False
    return _is_steering_idle(me, scene.steering[row]) and not _is_by_a_crate(scene, me)


@inline
def _is_steering_idle(me: Record, steering: Record) -> bool:
    if steering.nearest_gap == 0.0 or steering.moves_inward:
        return False
    has_no_claim = steering.right_of_way == me.own_right_of_way and steering.heading == 0j
    is_still = (
        steering.avoidance_velocity == 0j
        and steering.hindered_time == 0.0
        and steering.press_timer == 0.0
    )
    return bool(has_no_claim and is_still)


@inline
def _is_by_a_crate(scene: MovementScene, me: Record) -> bool:
    if not may_hit_crates(scene, me):
        return False
    centres, reach = scene.obstacles.centres, me.radius + EJECTION_SPEED * scene.dt
    margin = scene.obstacles.reach + reach
    for strip in range(*rows_along(centres.frame, me.at, me.at, margin)):
        for index in range(*entries_along(centres, strip, me.at, me.at, margin)):
            crate = scene.obstacles.table[centres.entries[index].owner]
            if crate.pushable and length(crate.at - me.at) <= crate.reach + reach:
                return True
    return False
