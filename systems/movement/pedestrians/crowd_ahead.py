"""What a pedestrian sees in front of it: how dense the crowd is, who merges, and who is oncoming.

Its frame has x along the way that it wants to go, and y to its left.
"""

from typing import NamedTuple

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import inline
from footfall.systems.movement.buffers import MovementScene
from footfall.systems.movement.neighbours import are_enemies, no_wall_between
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import clamped, dot, greater, length, square, unit

_OVERHANG = 0.15  # m past a wall that counts as ground, since arms and shoulders use it
_WALL_SLACK = 1e-5  # m
_ALONGSIDE = 0.7  # cosine of the angle between a wall's normal and the walker's side
_CROSSING, _HEAD_ON = -0.2, -0.7  # cosines between two courses, over which they become oncoming

_RIVALRY_RANGE = 1.2  # m
_CONTAGION_RANGE = 6.5  # m of crowd over which urgency that is caught from others dies out
_LEAST_DISTANCE = 1e-9  # m

_SIDESTEP_RANGE = 2.0  # m before they meet, at which two begin to step aside ...
_SIDESTEP_GAP = 0.24  # m ... if they would pass with less than this between them
_KEEP_RIGHT = 0.15  # m to its right that another can be, and still be passed on the right
_UNDECIDED = 0.05  # m either way of that, over which the choice of side changes
_ONWARD = 0.55  # m that a sidestep goes forward for each that it goes aside


class CrowdAhead(NamedTuple):
    density: float  # people a square metre
    tilt: float  # how much denser it is to the left than to the right
    oncoming: float  # people a square metre
    merging: float  # how fast those going its way close in from the sides, for each m walked
    urgency: float  # the most that it catches from any of them
    sidestep: complex  # the way to get past those who are oncoming; longer if they are nearer


@inline
def find_those_ahead(
    scene: MovementScene, me: Record, half: float, walls: Array, rows: Array
) -> int:
    """Fill `rows` with those in a circle of about radius `half` ahead. Returns how many."""
    crowd, way, layer = scene.crowd, unit(me.wanted), scene.bodies.body[me.row].layer
    middle, reach, found = me.at + way * (half - me.radius), half + 0.5 * me.radius, 0
    for strip in range(*rows_around(crowd, middle, reach + crowd.largest)):
        for index in range(*members_around(crowd, strip, middle, reach + crowd.largest)):
            other = crowd.members[index]
            is_near = square(other.at - middle) <= (reach + other.radius) ** 2
            is_ahead = dot(other.at - me.at, way) > -me.radius
            is_other = (other.row != me.row) & (other.row != me.target) & (other.layer == layer)
            rows[found] = other.row
            found += is_near & is_ahead & is_other
    return _drop_those_behind_walls(scene, me, walls, rows[:found]) if len(walls) else found


@inline
def _drop_those_behind_walls(scene: MovementScene, me: Record, walls: Array, rows: Array) -> int:
    kept = 0
    for row in rows:
        other, may_be_hidden = scene.movers[row], False
        for wall in walls:
            depth = wall.least - me.radius - dot(wall.normal, other.at - me.at)
            may_be_hidden |= depth >= -_WALL_SLACK
        rows[kept] = row
        kept += not may_be_hidden or no_wall_between(scene, me, other)
    return kept


@inline
def survey(
    scene: MovementScene, me: Record, rows: Array, half: float, walls: Array, urgencies: Array
) -> CrowdAhead:
    """Measure the crowd in `rows`, over a square ahead whose side is twice `half`."""
    way, sidestep = unit(me.wanted), 0j
    left = right = oncoming = merging = urgency = 0.0
    for row in rows:
        other = scene.movers[row]
        at = (other.at - me.at) * way.conjugate()
        weight, agreement = _density_weight(at, 1.0 / half), agreement_of(scene, me, other)
        left, right = left + weight * (at.imag > 0.0), right + weight * (at.imag <= 0.0)
        if agreement > 0.0:
            distance = greater(length(at), _LEAST_DISTANCE)
            merging += _merging_rate(me, other, distance)
            urgency = greater(urgency, urgencies[row] - distance * (1.0 / _CONTAGION_RANGE))
        elif agreement < _CROSSING:
            share = oncoming_share(agreement)
            oncoming, sidestep = oncoming + weight * share, sidestep + _sidestep(me, other) * share
    open_left = _open_share(walls, me.radius, way * 1j, half)
    open_right = _open_share(walls, me.radius, way * -1j, half)
    density = (left + right) / (open_left + open_right)
    tilt = left - right + density * (open_right - open_left)
    return CrowdAhead(density, tilt, oncoming, merging, urgency, sidestep * way.conjugate())


@inline
def agreement_of(scene: MovementScene, me: Record, other: Record) -> float:
    """The cosine between two courses. One who stands aside is passed like one who is oncoming."""
    if are_enemies(scene, me.row, other.row):
        return 0.0  # as for one at rest, since neither steps aside for the other
    return -1.0 if other.stands_aside else float(dot(me.course, other.course) * other.is_walking)


@inline
def oncoming_share(agreement: float) -> float:
    """How far another counts as oncoming, from 0 to 1."""
    return clamped((agreement - _CROSSING) * (1.0 / (_HEAD_ON - _CROSSING)), 0.0, 1.0)


@inline
def _density_weight(at: complex, per_half: float) -> float:
    """How much someone `at` adds to the density: a dome that sums to 1 over each side."""
    x, y = at.real * per_half - 1.0, at.imag * per_half
    return greater(1.0 - x * x, 0.0) * greater(1.0 - y * y, 0.0) * (9 / 8 * per_half * per_half)


@inline
def _open_share(walls: Array, radius: float, side: complex, half: float) -> float:
    """How much of the density's weight on one side is not cut off by a wall."""
    room = half
    for wall in walls:
        facing = -dot(wall.normal, side)
        if facing > _ALONGSIDE:
            room = min(room, (radius - wall.least) / facing + _OVERHANG)
    share = room / half
    return 1.5 * share - 0.5 * share * share * share


@inline
def _merging_rate(me: Record, other: Record, distance: float) -> float:
    """The metres by which two courses close in for each one walked, less if they are far apart."""
    nearness = greater(1.0 / distance - 1.0 / _RIVALRY_RANGE, 0.0)
    return -dot(other.at - me.at, other.course - me.course) * nearness


@inline
def _sidestep(me: Record, other: Record) -> complex:
    """The way for `me` to get past `other`, or 0 if they will pass with room to spare."""
    axis: complex = unit(me.wanted if other.stands_aside else me.course - other.course)
    at, span = (other.at - me.at) * axis.conjugate(), me.radius + other.radius
    nearness = greater(1.0 - at.real * (1.0 / _SIDESTEP_RANGE), 0.0) * (at.real > 0.0)
    overlap = greater(1.0 - abs(at.imag) / (span + _SIDESTEP_GAP), 0.0)
    to_its_left = at.imag + (0.0 if other.stands_aside else _KEEP_RIGHT)
    side = clamped(to_its_left * (1.0 / _UNDECIDED), -1.0, 1.0)
    return axis * complex(_ONWARD, -side) * float(nearness * overlap)
