"""Pushes on agents, and on crates, which give way to agents whose routes go through them."""

import math
from typing import Annotated

from footfall.components.records import Array, Ints, Record
from footfall.systems.agents import Disc, disc_of
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.movement.movers import Scene
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.halfplanes import LIMIT, add_limit, nearest_allowed
from footfall.systems.spatial.hashing import RuleEdges, entries_along, weight_of
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.obstacles import CRATE_SKIN, OBSTACLE, offset_from_obstacle
from footfall.systems.spatial.vectors import capped, dot, length, separation, unit

_PACE = 0.8  # of its own speed at which an agent pushes a crate
_GIVE = 0.6  # m/s at which a crate may press into a bystander, who is then pushed along
_JAMMED_SHARE = 0.05  # of a shove; a crate that moves less than this is jammed
_TOLL_GROWTH = 3.0  # a second while it is jammed, so that routes learn to go round it
_JAMMED_TOLL = 500.0
# Of a written speed. Reaching it exactly would make the next write look like no change.
_NEARLY_ALL = 1 - 1e-9


@inline
def push_on(scene: Scene, me: Record, own: complex) -> complex:
    """The push to add to an agent's `own` velocity.

    A write to `Velocity` pushes by the difference, which walls and crowds can keep open for ever.
    So the push is cut to what gives the written speed.
    """
    motion = scene.bodies.motion[me.row]
    if me.mass == math.inf:
        motion.push = 0j
    elif motion.has_written_velocity:
        written, total = scene.bodies.velocity[me.row], own + motion.push
        # An axis that was not written still holds last tick's jostling, which earns it no speed.
        x, y = min(abs(written.real), abs(total.real)), min(abs(written.imag), abs(total.imag))
        most = max(length(complex(x, y)) * _NEARLY_ALL + motion.push_total, length(own))
        if length(total) > most:
            motion.push = capped(total, most) - own
    return complex(motion.push)


@inline
def spend_writes(scene: Scene, me: Record) -> None:
    """A written velocity holds for one step."""
    if me.speed == 0.0:
        push_on(scene, me, 0j)  # it planned no step, but must not wind up either
    motion = scene.bodies.motion[me.row]
    motion.has_written_velocity, motion.push_total = False, 0.0


@entry
def shove_crates(
    scene: Scene, table: Annotated[Array, OBSTACLE], rows: Ints, limits: Annotated[Array, LIMIT]
) -> None:
    """Move crates in `table`, a copy of the scene's. `rows` are the agents that are shoving."""
    for row in rows:
        body = disc_of(scene.bodies, row)
        step = capped(scene.bodies.intent[row], body.speed) * (_PACE * scene.dt)
        if not body.flies:
            _lean_on_crates(scene, table, body, step)
    for index in range(len(table)):
        if table[index].shove != 0j:
            _slide(scene, table, index, limits)


@kernel
def _lean_on_crates(scene: Scene, table: Array, body: Disc, step: complex) -> None:
    centres = scene.obstacles.centres
    margin = scene.obstacles.reach + body.radius + length(step)
    for row in range(*rows_along(centres.frame, body.at, body.at, margin)):
        for index in range(*entries_along(centres, row, body.at, body.at, margin)):
            crate = table[centres.entries[index].owner]
            away, inside = offset_from_obstacle(scene.obstacles.edges, crate, body.at)
            depth = -dot(step, unit(away)) - max(length(away) - body.radius, 0.0)
            if crate.pushable and not inside and depth > 0.0:
                _add_shove(crate, -unit(away), depth)


@kernel
def _add_shove(crate: Record, direction: complex, depth: float) -> None:
    """Two pushing the same way move it no faster than one."""
    crate.shove += direction * max(depth - max(dot(crate.shove, direction), 0.0), 0.0)


@kernel
def _slide(scene: Scene, table: Array, index: int, limits: Array) -> None:
    crate = table[index]
    shove, reach = crate.shove, length(crate.shove)
    count = _wall_limits(scene, crate, reach, limits)
    for other in range(len(table)):
        if (
            other != index
            and length(table[other].at - crate.at) < crate.reach + table[other].reach + reach
        ):
            count = _add_neighbour(scene, crate, table[other], limits, count)
    step, fits = nearest_allowed(limits, _add_bystanders(scene, crate, limits, count), shove, reach)
    crate.shove = 0j
    if fits:
        crate.at += step
    if fits and length(step) > _JAMMED_SHARE * reach:
        crate.penalty = 1.0
    else:
        crate.penalty = min(crate.penalty * (1.0 + _TOLL_GROWTH * scene.dt), _JAMMED_TOLL)


@kernel
def _wall_limits(scene: Scene, crate: Record, reach: float, limits: Array) -> int:
    walls, margin, count = scene.walls.edges, crate.reach + reach + CRATE_SKIN, 0
    for_crates = RuleEdges(scene.walls, len(scene.walls.weights) - 1)
    for row in range(*rows_along(walls.frame, crate.at, crate.at, margin)):
        for index in range(*entries_along(walls, row, crate.at, crate.at, margin)):
            wall = walls.entries[index]
            if weight_of(for_crates, wall) != 0.0:
                count = _keep_off(scene, crate, wall.a, wall.b, limits, count)
    return count


@kernel
def _keep_off(
    scene: Scene, crate: Record, a: complex, b: complex, limits: Array, count: int
) -> int:
    """Add the limits that keep a crate's skin off the segment ab."""
    for edge in scene.obstacles.edges[crate.first : crate.last]:
        away = separation(edge.a, edge.b, a - crate.at, b - crate.at)
        if 0.0 < length(away) < length(crate.shove) + CRATE_SKIN:
            count = add_limit(limits, count, unit(away), min(CRATE_SKIN - length(away), 0.0))
    return count


@kernel
def _add_neighbour(scene: Scene, crate: Record, other: Record, limits: Array, count: int) -> int:
    """Another obstacle stops the crate, and if it is a crate too, takes on the shove."""
    before = count
    for edge in scene.obstacles.edges[other.first : other.last]:
        count = _keep_off(scene, crate, edge.a + other.at, edge.b + other.at, limits, count)
    for limit in limits[before:count]:
        depth = limit.least - dot(limit.normal, crate.shove)
        if other.pushable and depth > CRATE_SKIN:
            _add_shove(other, -limit.normal, depth)
    return count


@kernel
def _add_bystanders(scene: Scene, crate: Record, limits: Array, count: int) -> int:
    crowd, bodies = scene.crowd, scene.bodies
    margin = crate.reach + crowd.largest + length(crate.shove)
    for row in range(*rows_around(crowd, crate.at, margin)):
        for index in range(*members_around(crowd, row, crate.at, margin)):
            member = crowd.members[index]
            away, inside = offset_from_obstacle(scene.obstacles.edges, crate, member.at)
            give = 0.0 if bodies.body[member.row].mass == math.inf else _GIVE * scene.dt
            gap = length(away) - member.radius + give
            if not (inside or bodies.motion[member.row].flies) and gap < length(crate.shove):
                count = add_limit(limits, count, -unit(away), min(-gap, 0.0))
    return count
