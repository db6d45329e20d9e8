"""Adjusts steps until their contacts hold."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, Points, Record, SmallInts, record
from footfall.systems.jit.compiled import LOOK_AHEAD, inline, kernel, prefetch
from footfall.systems.movement.link_traversal import GOLDEN_ANGLE
from footfall.systems.movement.neighbours import (
    MARGIN,
    Shortlist,
    find_neighbours,
    new_shortlist,
    touching_gap,
)
from footfall.systems.movement.scene import (
    NEIGHBOURS,
    MovementScene,
    clear_plan,
    lead_over,
    outweighs,
)
from footfall.systems.movement.wall_sliding import EJECTION_SPEED, slide_step, solid_limits
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.vectors import capped, dot, length, offset_from_segment, square, unit

# dot(normal, step of `this` - step of `that`) >= least. With no `that`, it is against a wall.
CONTACT = record(
    normal=POINT,
    least=np.float64,
    share=np.float64,
    this=np.int32,
    that=np.int32,
    is_guarded=np.bool_,
)

_WALLS_PER_BODY = 4
CONTACTS_PER_BODY = NEIGHBOURS + _WALLS_PER_BODY

_ROUNDS = 12, 60  # the least and the most; a small crush can afford many
_RELAXATIONS = 100_000
_GOOD_ENOUGH = 1e-3  # m of overlap
_MOST_SWERVE = 0.4  # m in one tick that a contact is expected to turn a step aside by
_CROWD_STEP, _LEAST_CROWD_STEP = 0.6, 0.12  # radii; m
_LOW_PRIORITY_SHARE, _FOLLOWER_SHARE = 0.75, 0.9


class Crush(NamedTuple):
    """Scratch space."""

    contacts: Annotated[Array, CONTACT]
    roll: SmallInts  # the rows that are near others, in the crowd's order
    planned: Points  # by row: the step before contacts had their say
    limits: Annotated[Array, LIMIT]
    shortlist: Shortlist


def new_crush(rows: int) -> Crush:
    contacts = np.zeros(rows * CONTACTS_PER_BODY + 1, CONTACT)
    roll, planned = np.zeros(rows + 1, np.int32), np.zeros(rows, POINT)
    return Crush(contacts, roll, planned, new_limits(), new_shortlist())


@inline
def safe_step(me: Record, gap: float) -> float:
    """Contacts can sort out only so much in one tick, so among others long strides are cut."""
    return float(max(gap / 2.0, _CROWD_STEP * me.radius, _LEAST_CROWD_STEP))


@kernel
def solve_contacts(scene: MovementScene, crush: Crush, awake: int) -> None:
    contacts, limits = crush.contacts, crush.limits
    listed, count = _find_body_contacts(scene, crush, awake)
    for row in crush.roll[:listed]:
        crush.planned[row] = scene.plans[row].step
        if scene.plans[row].in_contact:
            count += _add_wall_contacts(scene, row, limits, contacts[count:])
    for _ in range(min(max(_RELAXATIONS // (count + 1), _ROUNDS[0]), _ROUNDS[1])):
        if _relax(scene, contacts[:count]) < _GOOD_ENOUGH:
            break
    for row in crush.roll[:listed]:
        plan = scene.plans[row]
        if plan.in_contact:
            plan.step = slide_step(scene, scene.movers[row], plan.step, limits)
    share = 0.5
    while _cut_steps(scene, contacts[:count], share):
        share = max(share - 0.125, 0.0)
    if share < 0.5:
        _restore_free_steps(scene, contacts[:count], crush.roll[:listed], crush.planned)


@inline
def _find_body_contacts(scene: MovementScene, crush: Crush, awake: int) -> tuple[int, int]:
    """Returns the length of the roll, and the number of contacts.

    Whoever is touched joins the roll, so a push runs through a dozing group in one tick.
    """
    roll, listed, done, count = crush.roll, 0, 0, 0
    for row in scene.awake[:awake]:
        roll[listed] = row
        listed += scene.in_solver[row]
    while done < listed:
        _prefetch_mover(scene, roll[min(done + LOOK_AHEAD, listed - 1)])
        soon = roll[min(done + LOOK_AHEAD // 2, listed - 1)]
        if scene.plans[soon].near:
            _prefetch_mover(scene, scene.neighbours[soon, 0])
        this, done = roll[done], done + 1
        for rank in range(scene.plans[this].near):
            that = scene.neighbours[this, rank]
            is_roused = _must_wake(scene.movers[this], scene.movers[that])
            if is_roused:
                scene.steering[that].nearest_gap = 0.0  # it looks round in the next tick
            is_close = rank < scene.plans[this].touching
            if scene.is_asleep[that] and (is_close or is_roused):
                _wake(scene, that, crush.shortlist)
            if is_close:
                roll[listed] = that
                listed += not scene.in_solver[that]
                scene.in_solver[that] = True
                count += _add_body_contact(scene, this, that, crush.contacts[count])
    return listed, count


@inline
def _must_wake(me: Record, other: Record) -> bool:
    """One at rest may have to make way, or to make room at the place that it has got to."""
    is_asked = me.is_active and (me.demands_room or other.is_settled)
    return bool((is_asked or me.speed == 0.0) and other.speed > 0.0 and not other.is_active)


@inline
def _prefetch_mover(scene: MovementScene, row: int) -> None:
    prefetch(scene.movers[row])
    prefetch(scene.plans[row])
    prefetch(scene.steering[row])


@kernel
def _wake(scene: MovementScene, row: int, near: Shortlist) -> None:
    """Give one that is dozing the plan that it would have made."""
    me, plan = scene.movers[row], scene.plans[row]
    clear_plan(plan)
    if me.speed > 0.0:
        plan.count = find_neighbours(scene, row, touching_gap(me.speed * scene.dt), near)
        plan.touching = plan.near = plan.count
        plan.max_step = min(me.speed * scene.dt, safe_step(me, near.nearest[0] * (plan.count > 0)))
    scene.is_asleep[row] = False


@inline
def _add_body_contact(scene: MovementScene, this: int, that: int, contact: Record) -> int:
    if scene.crowd.places[that] < scene.crowd.places[this]:
        for rank in range(scene.plans[that].touching):
            if scene.neighbours[that, rank] == this:
                return 0  # noted from the other side
    me, other = scene.movers[this], scene.movers[that]
    offset, span = me.at - other.at, me.radius + other.radius
    passing = offset_from_segment(
        0j, offset, offset + scene.plans[this].step - scene.plans[that].step
    )
    swerve = min(scene.plans[this].max_step + scene.plans[that].max_step, _MOST_SWERVE)
    if square(passing) >= (span + MARGIN + swerve) ** 2:
        return 0
    contact.this, contact.that = this, that
    contact.normal = unit(offset) if offset != 0j else _tie_break_normal(scene, me, other)
    contact.least = min(span - length(offset), EJECTION_SPEED * scene.dt)
    contact.is_guarded = length(offset) > span - 2.0 * _MOST_OVERLAP
    contact.share = _correction_share(scene, me, other, contact)
    scene.plans[this].in_contact = True
    scene.plans[that].in_contact = other.speed > 0.0
    return 1


@kernel
def _tie_break_normal(scene: MovementScene, me: Record, other: Record) -> complex:
    mine, theirs = (
        GOLDEN_ANGLE * scene.bodies.entities[me.row],
        GOLDEN_ANGLE * scene.bodies.entities[other.row],
    )
    return unit(complex(math.cos(mine) - math.cos(theirs), math.sin(mine) - math.sin(theirs)))


@inline
def _correction_share(scene: MovementScene, me: Record, other: Record, contact: Record) -> float:
    """How much of the correction falls on `me`."""
    if other.speed == 0.0 and me.mass < math.inf:
        return 1.0
    if me.mass == math.inf or other.mass == math.inf:
        return _share_with_infinite_mass(scene, me, other, contact)
    holds = _holds_ground(me, other)
    if contact.is_guarded and holds != _holds_ground(other, me):
        return 0.0 if holds else 1.0
    share = _share_by_priority(scene, me, other)
    if me.mass == other.mass:
        return share
    return float(share * other.mass / (share * other.mass + (1.0 - share) * me.mass))


@inline
def _holds_ground(me: Record, other: Record) -> bool:
    """Or steady pressure would carry it off: that of a pursuer, or of one far lighter."""
    is_resting = not (me.is_walking or me.is_pushed or other.is_pushed)
    return bool(is_resting and (other.target == me.row or outweighs(me, other)))


@kernel
def _share_with_infinite_mass(
    scene: MovementScene, me: Record, other: Record, contact: Record
) -> float:
    """Two that cannot be displaced each give up only their own advance on the other."""
    if me.mass != other.mass and other.speed > 0.0:
        return 1.0 if me.mass < other.mass else 0.0
    mine = max(-dot(contact.normal, scene.plans[contact.this].step), 0.0)
    theirs = max(dot(contact.normal, scene.plans[contact.that].step), 0.0)
    contact.least = min(contact.least, 0.0)
    if theirs > 0.0:
        return mine / (mine + theirs)
    return 1.0 if mine > 0.0 or other.speed == 0.0 else 0.0


@inline
def _share_by_priority(scene: MovementScene, me: Record, other: Record) -> float:
    mine, theirs, lead = scene.steering[me.row], scene.steering[other.row], lead_over(me, other)
    if me.is_walking != other.is_walking and (mine.moves_inward or theirs.moves_inward):
        # A latecomer must not squeeze out one who is moving in to make room for it.
        return _FOLLOWER_SHARE if me.is_walking else 1.0 - _FOLLOWER_SHARE
    if lead != 0.0 and mine.yield_timer <= 0.0 and theirs.yield_timer <= 0.0:
        # A queue that leans on those ahead wedges them in the doorway.
        return _FOLLOWER_SHARE if lead < 0.0 else 1.0 - _FOLLOWER_SHARE
    if mine.right_of_way == theirs.right_of_way:
        return 0.5
    return (
        _LOW_PRIORITY_SHARE
        if mine.right_of_way < theirs.right_of_way
        else 1.0 - _LOW_PRIORITY_SHARE
    )


@kernel
def _add_wall_contacts(scene: MovementScene, index: int, limits: Array, contacts: Array) -> int:
    me, added = scene.movers[index], 0
    count = solid_limits(scene, me, me.speed * scene.dt + MARGIN, limits)
    for limit in limits[:count]:
        is_new = True  # a wall is listed once for each cell that it is filed under
        for earlier in contacts[:added]:
            is_new &= earlier.normal != limit.normal
        if is_new and added < _WALLS_PER_BODY:
            contact = contacts[added]
            contact.this, contact.that, contact.share = index, NOBODY, 1.0
            contact.normal, contact.least = limit.normal, limit.least
            added += 1
    return added


_MOST_OVERLAP = 0.01  # m
_HELD = 0.05  # of its planned step
_AT_REST = 1e-6  # m of overlap that is not worth moving for


@inline
def _relax(scene: MovementScene, contacts: Array) -> float:
    """One round of Gauss-Seidel. Returns the worst overlap that it met."""
    worst = 0.0
    for index in range(len(contacts)):
        contact = contacts[index]
        this = scene.plans[contact.this]
        lack = contact.least - dot(contact.normal, this.step)
        if contact.that != NOBODY:
            lack += dot(contact.normal, scene.plans[contact.that].step)
        if lack <= _AT_REST:
            continue
        worst = max(worst, lack)
        _correct_step(scene, contact.this, contact.normal * (lack * contact.share), contact.least)
        if contact.share < 1.0:
            _correct_step(
                scene, contact.that, contact.normal * (lack * (contact.share - 1.0)), contact.least
            )
    return worst


@inline
def _correct_step(scene: MovementScene, index: int, correction: complex, overlap: float) -> None:
    """Being jostled makes nobody faster than they can walk, unless it is to end an overlap."""
    plan = scene.plans[index]
    step, limit = plan.step + correction, max(plan.max_step, overlap)
    if square(step) > limit * limit:
        step = capped(step, max(limit, length(plan.step)))
    plan.step = step


@kernel
def _cut_steps(scene: MovementScene, contacts: Array, share: float) -> bool:
    """Cut to `share` the steps that still run too deep into someone. Returns whether any did.

    A crush can be too much for the rounds above. Standing still always works, so this ends.
    """
    any_cut = False
    for index in range(len(contacts)):
        contact = contacts[index]
        # Bodies that were put inside each other need freedom to untangle.
        if contact.that != NOBODY and contact.is_guarded:
            this, that = scene.plans[contact.this], scene.plans[contact.that]
            mine, theirs = dot(contact.normal, this.step), -dot(contact.normal, that.step)
            if mine + theirs < min(contact.least - _MOST_OVERLAP, -_AT_REST):
                this.step *= share if mine < 0.0 else 1.0
                that.step *= share if theirs < 0.0 else 1.0
                any_cut = True
    return any_cut


@kernel
def _restore_free_steps(scene: MovementScene, contacts: Array, roll: Array, planned: Array) -> None:
    """Give back its own step to one that was held, if that closes on nobody.

    The front of a wedge is pushed into its neighbours from behind, and so is held too. It would
    stand there for good, with a free way ahead.
    """
    for row in roll:
        is_held = square(scene.plans[row].step) < _HELD * _HELD * square(planned[row])
        planned[row] = planned[row] if is_held else 0j
    for contact in contacts:
        if contact.that != NOBODY:
            _drop_if_closing(scene, planned, contact.this, contact.normal)
            _drop_if_closing(scene, planned, contact.that, -contact.normal)
    for row in roll:
        if planned[row] != 0j:
            scene.plans[row].step = planned[row]


@inline
def _drop_if_closing(scene: MovementScene, planned: Array, row: int, away: complex) -> None:
    """The other's step counts on this one's, so it may give no less ground than it does now."""
    if dot(away, planned[row]) < dot(away, scene.plans[row].step):
        planned[row] = 0j
