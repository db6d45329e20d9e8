"""Puts an agent that takes a link down on free ground, at or near the far end."""

import math

from footfall.components.records import Array
from footfall.systems.agents import Disc, disc_of
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.jit.references import by_reference
from footfall.systems.movement.movers import Scene
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.obstacles import offset_from_obstacle
from footfall.systems.spatial.vectors import POINT_RADIUS, length
from footfall.systems.spatial.walls import is_free, sweep_is_clear

GOLDEN_ANGLE = 2.399963229728653  # radians; successive turns by it never line up
_TRIES = 400
_SPIRAL_PITCH = 0.8  # radii; the nth try is this times √n from the link's end


@entry
def land(scene: Scene, rows: Array) -> None:
    """`rows` are the agents taking links. With no room near, contacts have to make some."""
    shared = by_reference(scene)
    for done in range(len(rows)):
        body, end = disc_of(shared.bodies, rows[done]), scene.travel.progress[rows[done]].warp_to
        # A user's system may have walled the far end in since navigation looked.
        if is_free(shared.walls, end, max(body.radius, POINT_RADIUS)):
            scene.bodies.at[rows[done]] = _landing_spot(shared, body, end, rows[:done])


@kernel
def _landing_spot(scene: Scene, body: Disc, end: complex, landed: Array) -> complex:
    for attempt in range(_TRIES):
        turn, reach = GOLDEN_ANGLE * attempt, _SPIRAL_PITCH * body.radius * math.sqrt(attempt)
        spot = end + complex(math.cos(turn), math.sin(turn)) * reach
        is_reachable = sweep_is_clear(scene.walls, end, spot, max(body.radius, POINT_RADIUS))
        if is_reachable and _is_vacant(scene, body, spot, landed):
            return spot
    return end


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
        if obstacle.pushable and length(obstacle.at - spot) < obstacle.reach + body.radius:
            away, inside = offset_from_obstacle(scene.obstacles.edges, obstacle, spot)
            if inside or length(away) < body.radius:
                return False
    return True


@kernel
def _overlaps(body: Disc, spot: complex, other: Disc) -> bool:
    return bool(
        other.entity != body.entity and length(other.at - spot) < body.radius + other.radius
    )
