"""Takes an agent through a link, once there is free ground at the far end."""

import math

from footfall.components.records import Array, Ints
from footfall.systems.agents import Disc, disc_of, is_under_way
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.movement.movers import Scene
from footfall.systems.spatial.hashing import RuleEdges
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.obstacles import offset_from_obstacle
from footfall.systems.spatial.vectors import POINT_RADIUS, dot, length
from footfall.systems.spatial.walls import NOWHERE, is_free, sweep_is_clear

GOLDEN_ANGLE = 2.399963229728653  # radians; successive turns by it never line up
_TRIES = 400
_SPIRAL_PITCH = 0.4  # radii; the nth try is this times √n from the link's end
_LANDING_RANGE = 0.85  # m from the end, within which it lands unless that will never be free
_LONGEST_WAIT = 5.0  # s for walkers there who are getting nowhere


@entry
def land(scene: Scene, rows: Ints) -> int:
    """`rows` are the agents that are ready to take links. Returns how many did."""
    count = 0
    for row in rows:
        body, end = disc_of(scene.bodies, row), scene.travel.progress[row].link_end
        # A user's system may have walled the far end in since navigation looked.
        if is_free(RuleEdges(scene.walls, body.rule), end, max(body.radius, POINT_RADIUS)):
            spot = _landing_spot(scene, row, end, rows[:count])
            if spot != NOWHERE:
                scene.bodies.at[row], rows[count] = spot, row
                scene.steering[row].took_link, scene.steering[row].link_wait = True, 0.0
                count += 1
    return count


@kernel
def _landing_spot(scene: Scene, row: int, end: complex, landed: Array) -> complex:
    """The nearest free spot, or NOWHERE if it had better wait."""
    body = disc_of(scene.bodies, row)
    for attempt in range(_TRIES):
        turn, reach = GOLDEN_ANGLE * attempt, _SPIRAL_PITCH * body.radius * math.sqrt(attempt)
        was_in_range = (
            _SPIRAL_PITCH * body.radius * math.sqrt(max(attempt - 1, 0)) <= _LANDING_RANGE
        )
        if reach > _LANDING_RANGE and was_in_range and _is_worth_waiting(scene, row, end, landed):
            return NOWHERE
        spot = end + complex(math.cos(turn), math.sin(turn)) * reach
        is_reachable = sweep_is_clear(
            RuleEdges(scene.walls, body.rule), end, spot, max(body.radius, POINT_RADIUS)
        )
        if is_reachable and _is_vacant(scene, body, spot, landed):
            return spot
    # With no room anywhere near, contacts have to make some.
    return NOWHERE if _is_worth_waiting(scene, row, end, landed) else end


@kernel
def _is_worth_waiting(scene: Scene, row: int, end: complex, landed: Array) -> bool:
    """Whether the far end is taken by walkers, who can be expected to move on."""
    crowd, steering, bodies = scene.crowd, scene.steering[row], scene.bodies
    reach = _LANDING_RANGE + bodies.body[row].radius
    has_walkers = is_flowing = False
    for other in landed:
        is_flowing |= length(bodies.at[other] - end) < reach
    for strip in range(*rows_around(crowd, end, reach + crowd.largest)):
        for index in range(*members_around(crowd, strip, end, reach + crowd.largest)):
            mover = scene.movers[crowd.members[index].row]
            is_near = mover.row != row and length(mover.at - end) < reach + mover.radius
            is_near &= crowd.members[index].layer == bodies.body[row].layer
            if is_near and mover.is_walking and is_under_way(scene.travel.orders[mover.row].status):
                has_walkers = True
                is_flowing |= dot(mover.velocity, mover.wanted) > 0.25 * mover.speed**2
    steering.link_wait = 0.0 if is_flowing else steering.link_wait + scene.dt
    if is_flowing or has_walkers:
        steering.queuing = True
        steering.group_progress_tick = scene.tick if is_flowing else steering.group_progress_tick
    return is_flowing or (has_walkers and steering.link_wait < _LONGEST_WAIT)


@kernel
def _is_vacant(scene: Scene, body: Disc, spot: complex, landed: Array) -> bool:
    # The crowd's hash is from before this tick's steps, so the net is cast wide.
    crowd, reach = scene.crowd, 2.0 * (body.radius + scene.crowd.largest)
    for strip in range(*rows_around(crowd, spot, reach)):
        for index in range(*members_around(crowd, strip, spot, reach)):
            if _overlaps(body, spot, disc_of(scene.bodies, crowd.members[index].row)):
                return False
    for row in landed:
        if _overlaps(body, spot, disc_of(scene.bodies, row)):
            return False
    for obstacle in scene.obstacles.table:
        if (
            obstacle.pushable
            and not body.flies
            and length(obstacle.at - spot) < obstacle.reach + body.radius
        ):
            away, inside = offset_from_obstacle(scene.obstacles.edges, obstacle, spot)
            if inside or length(away) < body.radius:
                return False
    return True


@kernel
def _overlaps(body: Disc, spot: complex, other: Disc) -> bool:
    return bool(
        other.entity != body.entity
        and other.layer == body.layer
        and length(other.at - spot) < body.radius + other.radius
    )
