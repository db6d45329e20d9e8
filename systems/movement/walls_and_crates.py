"""Slides each step along walls, crates and doors, and moves the crates that agents push."""

import math
from typing import Annotated, TypeAlias

from footfall.components.body import Bodies
from footfall.components.records import Array, Ints, Record
from footfall.systems.agents import BodyRow, body_row
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.movement.border_limits import add_border_limits, minds_borders
from footfall.systems.movement.buffers import MovementScene, Scratch, may_hit_crates, walls_of
from footfall.systems.movement.door_limits import add_door_limits, is_barred
from footfall.systems.spatial import vectors
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.halfplanes import add_limit, nearest_allowed
from footfall.systems.spatial.hashing import RuleEdges, entries_along, weight_of
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.obstacles import (
    CRATE_SKIN,
    OBSTACLE,
    Obstacles,
    disc_radius,
    offset_from_obstacle,
)
from footfall.systems.spatial.vectors import capped, dot, length, offset_from_segment, unit
from footfall.systems.spatial.walls import room_round, sweep_is_clear, wall_limits

EJECTION_SPEED = 3.0  # m/s at which a body leaves a crate or another body that it is inside
_LOOK_BEYOND, _ROUNDING = 2.0, 1e-6  # m
_LEAST_STEP = 1e-8  # m; less is the solver's slack, by which a body would creep into a corner

_PACE = 0.8  # of its own speed at which an agent pushes a crate
_GIVE = 0.6  # m/s at which a crate may press into a bystander, who is then pushed along
_PINNED_DEPTH = 0.01  # m deeper in a crate than that can put a body
_CROWD_OVERLAP = 0.05  # m that a crowd may press one body into another
_JAMMED_SHARE = 0.05  # of a shove; a crate that moves less than this is jammed
_JAMMED_COST_GROWTH = 3.0  # a second while it is jammed, so that routes learn to go round it
_MOST_JAMMED_COST = 500.0
_Obstacles: TypeAlias = Annotated[Array, OBSTACLE]


@inline
def solid_limits(scene: MovementScene, me: Record, reach: float, limits: Array) -> int:
    """Write the half-planes of displacement for all that stops a body within `reach`."""
    count = wall_and_crate_limits(scene, me, reach, limits)
    return add_door_limits(scene, me, reach, limits, count) if len(scene.thresholds) else count


@inline
def wall_and_crate_limits(scene: MovementScene, me: Record, reach: float, limits: Array) -> int:
    """Write the half-planes of displacement for walls, dear ground and crates within `reach`."""
    count = _wall_limits(scene, me, reach, limits)
    if minds_borders(scene, me):
        count = add_border_limits(scene, me, reach, limits, count)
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
    if minds_borders(scene, me):
        count = add_border_limits(scene, me, reach, limits, count)
    is_by_walls_alone = count == walls
    if len(scene.thresholds):
        first, count = count, add_door_limits(scene, me, reach, limits, count)
        for limit in limits[first:count]:
            is_by_walls_alone &= dot(limit.normal, step) >= limit.least
        is_by_walls_alone &= not is_barred(scene, me, step)
    if count == 0:
        return step
    # The half-planes are too strict about a long step past a corner, which the sweep allows.
    if is_by_walls_alone and sweep_is_clear(walls_of(scene, me), me.at, me.at + step, me.radius):
        return step
    for index in range(walls):
        limits[index].least = min(limits[index].least, 0.0)
    allowed, fits = nearest_allowed(limits, count, step, reach)
    if not fits:  # pinned by a crate: it may stay put, but go no deeper
        for index in range(count):
            limits[index].least = min(limits[index].least, 0.0)
        allowed, fits = nearest_allowed(limits, count, step, reach)
    fits = fits and not (len(scene.thresholds) and is_barred(scene, me, allowed))
    return allowed if fits and length(allowed) > _LEAST_STEP else 0j


@entry
def push_crates(scene: MovementScene, table: _Obstacles, rows: Ints, scratch: Scratch) -> None:
    """Move crates in `table`, a copy of the scene's. `rows` are the agents that are shoving."""
    for row in rows:
        body = body_row(scene.bodies, row)
        step = capped(scene.bodies.intent[row], body.speed) * (_PACE * scene.dt)
        if not body.flies:
            _push_touched_crates(scene, table, body, step)
    for index in range(len(table)):
        if table[index].shove != 0j:
            _slide_crate(scene, table, index, scratch.limits)


@kernel
def _push_touched_crates(scene: MovementScene, table: Array, body: BodyRow, step: complex) -> None:
    """Add to the shove of each crate that this body's `step` would run into."""
    centres = scene.obstacles.centres
    margin = scene.obstacles.reach + body.radius + length(step)
    for strip in range(*rows_along(centres.frame, body.at, body.at, margin)):
        for index in range(*entries_along(centres, strip, body.at, body.at, margin)):
            crate = table[centres.entries[index].owner]
            away, inside = offset_from_obstacle(scene.obstacles.edges, crate, body.at)
            depth = -dot(step, unit(away)) - max(length(away) - body.radius, 0.0)
            if crate.pushable and not inside and depth > 0.0:
                _add_shove(crate, -unit(away), depth)


@kernel
def _add_shove(crate: Record, direction: complex, depth: float) -> None:
    """Shove a crate at least `depth` that way. Two pushing together move it no faster than one."""
    crate.shove += direction * max(depth - max(dot(crate.shove, direction), 0.0), 0.0)


@kernel
def _slide_crate(scene: MovementScene, table: Array, index: int, limits: Array) -> None:
    """Move one crate by as much of its shove as fits. If it is jammed, raise its cost."""
    crate = table[index]
    shove, reach = crate.shove, length(crate.shove)
    count = _crate_wall_limits(scene, crate, reach, limits)
    for other_index in range(len(table)):
        other = table[other_index]
        if other_index != index and length(other.at - crate.at) < crate.reach + other.reach + reach:
            count = _add_obstacle_limits(scene.obstacles.edges, crate, other, limits, count)
    count = _add_agent_limits(scene, crate, limits, count)
    step, fits = nearest_allowed(limits, count, shove, reach)
    crate.shove = 0j
    if fits:
        crate.at += step
    raised = min(crate.penalty * (1.0 + _JAMMED_COST_GROWTH * scene.dt), _MOST_JAMMED_COST)
    crate.penalty = 1.0 if fits and length(step) > _JAMMED_SHARE * reach else raised


@kernel
def _crate_wall_limits(scene: MovementScene, crate: Record, reach: float, limits: Array) -> int:
    """Write the half-planes that keep a crate off the walls within `reach`. Returns how many."""
    walls, margin, count = scene.walls.edges, crate.reach + reach + CRATE_SKIN, 0
    for_crates = RuleEdges(scene.walls, len(scene.walls.weights) - 1)
    for strip in range(*rows_along(walls.frame, crate.at, crate.at, margin)):
        for index in range(*entries_along(walls, strip, crate.at, crate.at, margin)):
            wall = walls.entries[index]
            if weight_of(for_crates, wall) != 0.0:
                count = _keep_off(scene.obstacles.edges, crate, wall.a, wall.b, limits, count)
    return count


@kernel
def _keep_off(edges: Array, crate: Record, a: complex, b: complex, limits: Array, n: int) -> int:
    """Append to `n` limits those that keep a crate off the segment ab. Returns the new count."""
    for edge in edges[crate.first : crate.last]:
        away = vectors.separation(edge.a, edge.b, a - crate.at, b - crate.at)
        if 0.0 < length(away) < length(crate.shove) + CRATE_SKIN:
            n = add_limit(limits, n, unit(away), min(CRATE_SKIN - length(away), 0.0))
    return n


@kernel
def _add_obstacle_limits(edges: Array, crate: Record, other: Record, limits: Array, n: int) -> int:
    """Append to `n` limits those of another obstacle. If that is a crate, pass the shove on."""
    count = n
    for edge in edges[other.first : other.last]:
        count = _keep_off(edges, crate, edge.a + other.at, edge.b + other.at, limits, count)
    for limit in limits[n:count]:
        depth = limit.least - dot(limit.normal, crate.shove)
        if other.pushable and depth > CRATE_SKIN:
            _add_shove(other, -limit.normal, depth)
    return count


@kernel
def _add_agent_limits(scene: MovementScene, crate: Record, limits: Array, count: int) -> int:
    """Append the half-planes that keep a crate off the agents round it. Returns the new count."""
    crowd, bodies = scene.crowd, scene.bodies
    margin = crate.reach + crowd.largest + length(crate.shove)
    for strip in range(*rows_around(crowd, crate.at, margin)):
        for index in range(*members_around(crowd, strip, crate.at, margin)):
            member = crowd.members[index]
            away, inside = offset_from_obstacle(scene.obstacles.edges, crate, member.at)
            is_firm = scene.travel.orders[member.row].claims_spot
            give = 0.0 if is_firm or bodies.body[member.row].mass == math.inf else _GIVE * scene.dt
            gap = length(away) - member.radius + give
            if not (inside or bodies.motion[member.row].flies) and gap < length(crate.shove):
                count = add_limit(limits, count, -unit(away), min(-gap, 0.0))
    return count


@entry
def list_pinned(bodies: Bodies, obstacles: Obstacles, dt: float, rows: Ints) -> int:
    """Fill `rows` with those who are inside an obstacle and not getting out. Returns how many."""
    count, depth = 0, _GIVE * dt + _PINNED_DEPTH
    for row in range(len(rows)):
        body = body_row(bodies, row)
        is_held = body.entity != 0 and body.speed > 0.0 and length(body.velocity) < _GIVE
        is_light = bodies.body[row].mass < math.inf
        if is_held and not body.flies and _depth_inside(obstacles, body, is_light) > depth:
            rows[count], count = row, count + 1
    return count


@kernel
def _depth_inside(obstacles: Obstacles, body: BodyRow, minds_parked: bool) -> float:
    """How far a body is inside any crate or, if it `minds_parked`, any parked body."""
    depth, centres, margin = 0.0, obstacles.centres, obstacles.reach + body.radius
    for strip in range(*rows_along(centres.frame, body.at, body.at, margin)):
        for index in range(*entries_along(centres, strip, body.at, body.at, margin)):
            other = obstacles.table[centres.entries[index].owner]
            distance = length(other.at - body.at)
            if other.pushable and distance < other.reach + body.radius:
                away, inside = offset_from_obstacle(obstacles.edges, other, body.at)
                depth = max(depth, body.radius + (length(away) if inside else -length(away)))
            elif minds_parked and other.is_parked and other.layer == body.layer:
                depth = max(depth, disc_radius(other) + body.radius - distance - _CROWD_OVERLAP)
    return depth
