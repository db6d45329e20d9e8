"""Slides a step along walls and crates, so that it enters none."""

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.scene import MovementScene, may_hit_crates, walls_of
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.halfplanes import add_limit, nearest_allowed
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.obstacles import offset_from_obstacle
from footfall.systems.spatial.vectors import length, offset_from_segment, unit
from footfall.systems.spatial.walls import room_round, sweep_is_clear, wall_limits

EJECTION_SPEED = 3.0  # m/s at which a body leaves a crate or another body that it is inside
_LOOK_BEYOND, _ROUNDING = 2.0, 1e-6  # m
_LEAST_STEP = 1e-8  # m; less is the solver's slack, by which a body would creep into a corner


@inline
def solid_limits(scene: MovementScene, me: Record, reach: float, limits: Array) -> int:
    """Write the half-planes of displacement for the walls and crates within `reach`."""
    count = _wall_limits(scene, me, reach, limits)
    return _add_crates(scene, me, reach, limits, count) if may_hit_crates(scene, me) else count


@inline
def _wall_limits(scene: MovementScene, me: Record, reach: float, limits: Array) -> int:
    """Write the half-planes of the walls in `reach`; none, if it is still in its free disc."""
    free, needed = scene.free_discs[me.row], me.radius + reach + _ROUNDING
    if free.rule == me.rule and length(me.at - free.centre) + needed < free.radius:
        return 0
    walls = walls_of(scene, me)
    if me.scans:
        free.centre, free.rule = me.at, me.rule
        free.radius = room_round(walls, me.at, needed + _LOOK_BEYOND)
    return wall_limits(walls, me.at, me.radius, reach, limits)


@kernel
def _add_crates(scene: MovementScene, me: Record, reach: float, limits: Array, count: int) -> int:
    """Append the half-planes of the crates within `reach`, and return the new count."""
    obstacles, most = scene.obstacles, EJECTION_SPEED * scene.dt
    margin = obstacles.reach + me.radius + reach
    for strip in range(*rows_along(obstacles.centres.frame, me.at, me.at, margin)):
        for index in range(*entries_along(obstacles.centres, strip, me.at, me.at, margin)):
            crate = obstacles.table[obstacles.centres.entries[index].owner]
            if not crate.pushable or length(crate.at - me.at) > crate.reach + me.radius + reach:
                continue
            away, inside = offset_from_obstacle(obstacles.edges, crate, me.at)
            if inside:
                count = add_limit(limits, count, -unit(away), most)
                continue
            for edge in obstacles.edges[crate.first : crate.last]:
                away = offset_from_segment(me.at - crate.at, edge.a, edge.b)
                if 0.0 < length(away) < me.radius + reach:
                    least = min(me.radius - length(away), most)
                    count = add_limit(limits, count, unit(away), least)
    return count


@kernel
def slide_step(scene: MovementScene, me: Record, step: complex, limits: Array) -> complex:
    """As much of `step` as can be taken, sliding along whatever is in the way."""
    reach = length(step)
    if may_hit_crates(scene, me):
        reach = max(reach, EJECTION_SPEED * scene.dt)
    walls = _wall_limits(scene, me, reach, limits)
    count = _add_crates(scene, me, reach, limits, walls) if may_hit_crates(scene, me) else walls
    if count == 0:
        return step
    # The half-planes are too strict about a long step past a corner, which the sweep allows.
    if count == walls and sweep_is_clear(walls_of(scene, me), me.at, me.at + step, me.radius):
        return step
    for index in range(walls):
        limits[index].least = min(limits[index].least, 0.0)
    allowed, fits = nearest_allowed(limits, count, step, reach)
    if not fits:  # pinned by a crate: it may stay put, but go no deeper
        for index in range(count):
            limits[index].least = min(limits[index].least, 0.0)
        allowed, fits = nearest_allowed(limits, count, step, reach)
    return allowed if fits and length(allowed) > _LEAST_STEP else 0j
