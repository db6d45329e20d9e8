"""Which way agents face: what they were told to look at, or the way that they turn to walk."""

import math

import numpy as np

from footfall.components.body import AIMS, MOTION, bodies_of
from footfall.components.records import NOBODY, Array, Record
from footfall.components.tables import Rows
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.buffers import MovementScene
from footfall.systems.movement.neighbours import no_wall_between
from footfall.systems.spatial.vectors import dot, length, turned_towards, unit

# Cosines of the angle between a body's facing and its way: it sets off at the first, and is at
# full speed by the second.
_SETS_OFF, _IN_LINE = math.cos(math.radians(30)), math.cos(math.radians(10))
_AIMS = MOTION, "faces_aim"
_FACING_RANGE = 12.0  # radii
_FACING_LEAD = 0.25  # of the wanted velocity, added to the real one to give the way it faces


def set_facings(agents: Rows, rows: int | Array, facings: complex | Array) -> None:
    """Turn agents to these unit vectors, and stop them facing their targets."""
    agents[MOTION]["facing"][rows], agents[MOTION]["faces_target"][rows] = facings, False


def update_facing(agents: Rows, rows: Array | None = None, dt: float = 0.0) -> None:
    """Turn those in `rows` that are aiming at something; by default, all that are.

    One with a turn rate turns only as far as it can in `dt`.
    """
    if not agents.has_made(AIMS):
        return
    is_aiming = agents.column(_AIMS)
    rows = is_aiming.nonzero()[0] if rows is None else rows[is_aiming[rows]]
    if len(rows):
        bodies, aims = bodies_of(agents), agents[AIMS][rows]
        follows, facings = aims["row"] != NOBODY, bodies.motion["facing"]
        is_gone = follows & (bodies.entities[aims["row"]] != aims["entity"])
        offsets = np.where(follows, bodies.at[aims["row"]], aims["at"]) - bodies.at[rows]
        turns = ~is_gone & (offsets != 0)
        is_aiming[rows[is_gone]] = False
        rows, ways = rows[turns], offsets[turns] / np.abs(offsets[turns])
        if (rates := bodies.body["turn_rate"][rows]).any():
            angles, most = np.angle(ways / facings[rows]), np.radians(rates) * dt
            lags = (rates > 0) & (np.abs(angles) > most)
            ways[lags] = facings[rows[lags]] * np.exp(1j * np.copysign(most, angles)[lags])
        facings[rows] = ways


@inline
def face_motion(scene: MovementScene, me: Record, velocity: complex) -> None:
    """Turn an agent the way that it walks, or, if it is closing on an agent, towards that."""
    motion, direction = scene.bodies.motion[me.row], 0j
    motion.faces_target = me.target != NOBODY and _faces_target(scene, me, motion.faces_target)
    if motion.faces_target:
        direction = unit(scene.movers[me.target].at - me.at)
    elif me.wanted != 0j and scene.steering[me.row].yield_timer <= 0.0:
        direction = unit(velocity + me.wanted * _FACING_LEAD)
    if direction != 0j:
        motion.facing = direction


@kernel
def _faces_target(scene: MovementScene, me: Record, faced_target: bool) -> bool:
    """Whether it is on the last leg to the agent that it goes to, or near with no wall between."""
    target, route = scene.movers[me.target], scene.travel.routes[me.row]
    if me.has_move and route.cursor >= route.last - 1:
        return True
    is_near = length(target.at - me.at) <= target.radius + _FACING_RANGE * me.radius
    is_attending = me.has_move or (faced_target and me.is_settled and not me.is_walking)
    return bool(is_near and is_attending and no_wall_between(scene, me, target))


@kernel
def turn_to_walk(scene: MovementScene, me: Record, velocity: complex) -> complex:
    """Turn a body that has a turn rate, and give as much of `velocity` as its facing allows.

    It goes straight where it means to or not at all, so it cannot orbit a goal. One that is
    aiming, or making way, goes sideways or backwards instead.
    """
    motion, way = scene.bodies.motion[me.row], unit(velocity if velocity != 0j else me.wanted)
    if way == 0j or motion.faces_aim or scene.steering[me.row].yield_timer > 0.0:
        return velocity
    most = math.radians(scene.bodies.body[me.row].turn_rate) * scene.dt
    motion.facing = turned_towards(motion.facing, way, most)
    share = (dot(motion.facing, way) - _SETS_OFF) / (_IN_LINE - _SETS_OFF)
    return velocity * min(max(share, 0.0), 1.0)
