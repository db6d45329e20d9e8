"""Sleeping: an agent at rest is skipped until someone comes near, or it is told to move."""

from footfall.components.records import Record
from footfall.systems.agents import is_under_way
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.buffers import MovementScene, load_mover, may_hit_crates
from footfall.systems.movement.walls_and_crates import EJECTION_SPEED
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.vectors import length


@kernel
def load_movers(scene: MovementScene, first: int, last: int) -> None:
    """Load the movers of those who are awake, and put to sleep any that may."""
    for row in range(first, last):
        if not scene.is_asleep[row]:
            me = scene.movers[row]
            scene.is_asleep[row], scene.in_solver[row] = True, False
            if scene.bodies.entities[row]:
                load_mover(scene, row, me)
                scene.is_asleep[row] = not me.is_active and _may_sleep(scene, me)


@kernel
def list_awake(scene: MovementScene) -> int:
    """Fill in `scene.awake` and return its length. Neighbours come together, to share memory."""
    count = 0
    for member in scene.crowd.members:
        scene.awake[count] = member.row
        count += not scene.is_asleep[member.row]
    return count


@kernel
def _may_sleep(scene: MovementScene, me: Record) -> bool:
    """Whether following its route, planning and stepping would all leave it as it is."""
    progress, motion = scene.travel.progress[me.row], scene.bodies.motion[me.row]
    if is_under_way(scene.travel.orders[me.row].status) or motion.faces_target:
        return False
    if motion.push_total != 0.0 or scene.bodies.intent[me.row] != 0j or progress.wanted != 0j:
        return False
    if progress.keeps_place and not progress.is_settled:
        return False
    steering = scene.steering[me.row]
    if steering.nearest_gap == 0.0 or steering.moves_inward or steering.own_velocity != 0j:
        return False  # it has a scan due, or momentum
    has_no_claim = steering.right_of_way == me.own_right_of_way and steering.heading == 0j
    has_no_timer = steering.hindered_time == 0.0 and steering.press_timer == 0.0
    has_no_timer &= steering.pinned_time == 0.0
    return bool(has_no_claim and has_no_timer and not _is_by_a_crate(scene, me))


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
