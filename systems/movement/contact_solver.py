"""The contact solver: keeps bodies out of each other by adjusting their planned steps.

Each contact is a half-plane on the two steps, taken where the bodies are now, so they cannot
pass through each other at any speed. The one behind, or else the one with less right of way,
gives most of the ground, unless it is the heavier. Enemies give none: each only stops short.
"""

import math

from footfall.components.records import NOBODY, Array, Record
from footfall.systems.jit.compiled import LOOK_AHEAD, inline, kernel, prefetch
from footfall.systems.movement import neighbours
from footfall.systems.movement.buffers import (
    MOST_WALL_CONTACTS,
    NEIGHBOURS,
    SPARE_CONTACTS,
    MovementScene,
    Scratch,
    clear_plan,
    has_infinite_mass,
)
from footfall.systems.movement.link_traversal import spiral_direction
from footfall.systems.movement.neighbours import (
    MARGIN,
    are_enemies,
    lead_over,
    outweighs,
    squeezes_by,
)
from footfall.systems.movement.walls_and_crates import EJECTION_SPEED, slide_step, solid_limits
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import capped, dot, length, offset_from_segment, square, unit

_LEAST_ROUNDS, _MOST_ROUNDS = 12, 60
_RELAXATIONS = 100_000  # in all; a few contacts can afford many rounds
_GOOD_ENOUGH, _MOST_OVERLAP = 1e-3, 0.01  # m of overlap
_AT_REST = 1e-6  # m of overlap that is not worth moving for
_FIRM_GAP = 2e-3  # m kept between two who stand firm, since they may not overlap at all
_ROUNDING = 1e-12  # m
_HELD = 0.05  # of its planned step
_MOST_SWERVE = 0.4  # m in one tick that a contact is expected to turn a step aside by
_CROWD_STEP, _LEAST_CROWD_STEP = 0.6, 0.12  # radii; m
_LOW_PRIORITY_SHARE, _FOLLOWER_SHARE = 0.75, 0.9
_IN_STEP = 0.9  # cosine of the angle between the ways of two in formation


@inline
def safe_step(me: Record, gap: float) -> float:
    """The longest step that the solver can sort out in one tick, with another body `gap` away."""
    return float(max(gap / 2.0, _CROWD_STEP * me.radius, _LEAST_CROWD_STEP))


@kernel
def safe_step_in_formation(scene: MovementScene, me: Record, gaps: Array) -> float:
    """As `safe_step`, but those who march the same way in formation do not count."""
    plan = scene.plans[me.row]
    for rank in range(plan.touching):
        other = scene.movers[scene.neighbours[me.row, rank]]
        is_in_step = dot(unit(other.wanted), unit(me.wanted)) > _IN_STEP
        if not (is_in_step and other.is_walking and scene.travel.orders[other.row].in_formation):
            return safe_step(me, gaps[rank])
    # With a full list, there may be others just beyond the last.
    return safe_step(me, 2.0 * gaps[NEIGHBOURS - 1]) if plan.touching == NEIGHBOURS else math.inf


@kernel
def solve_contacts(scene: MovementScene, scratch: Scratch, awake: int) -> None:
    """Find this tick's contacts, and adjust the planned steps until all of them hold."""
    listed, count = _find_body_contacts(scene, scratch, awake)
    rows = scene.solver_rows[:listed]
    for row in rows:
        scene.planned[row] = scene.plans[row].step
        if scene.plans[row].in_contact:
            count += _add_wall_contacts(scene, row, scratch.limits, scene.contacts[count:])
    contacts = scene.contacts[:count]
    for _ in range(min(max(_RELAXATIONS // (count + 1), _LEAST_ROUNDS), _MOST_ROUNDS)):
        if _relax(scene, contacts) < _GOOD_ENOUGH:
            break
    for row in rows:
        plan = scene.plans[row]
        if plan.in_contact:
            plan.step = slide_step(scene, scene.movers[row], plan.step, scratch.limits)
    share = 0.5
    while _cut_steps(scene, contacts, share):
        share = max(share - 0.125, 0.0)
    if share < 0.5:
        _restore_free_steps(scene, contacts, rows)


@inline
def _find_body_contacts(scene: MovementScene, scratch: Scratch, awake: int) -> tuple[int, int]:
    """Fill in `solver_rows` and the contacts between bodies, and return how many of each.

    Whoever is touched is woken and listed too, so a push runs through sleepers in one tick.
    """
    rows, listed, done, count = scene.solver_rows, 0, 0, 0
    spare = SPARE_CONTACTS * len(scene.movers)
    for row in scene.awake[:awake]:
        rows[listed] = row
        listed += scene.in_solver[row]
    while done < listed:
        _prefetch_mover(scene, rows[min(done + LOOK_AHEAD, listed - 1)])
        soon = rows[min(done + LOOK_AHEAD // 2, listed - 1)]
        if scene.plans[soon].near:
            _prefetch_mover(scene, scene.neighbours[soon, 0])
        this, done = rows[done], done + 1
        for rank in range(scene.plans[this].near):
            that = scene.neighbours[this, rank]
            me, other = scene.movers[this], scene.movers[that]
            # One at rest may have to make way, or make room at its goal.
            is_asked = me.speed == 0.0 or (me.is_active and (me.demands_room or other.is_settled))
            is_disturbed = is_asked and other.speed > 0.0 and not other.is_active
            if is_disturbed:
                scene.steering[that].nearest_gap = 0.0  # it scans in the next tick
            if rank < scene.plans[this].touching:
                listed = _list_for_solver(scene, that, scratch, listed)
                count += _add_body_contact(scene, this, that, scene.contacts[count])
            elif is_disturbed and scene.is_asleep[that]:
                _wake(scene, that, scratch)
        if len(scene.hostile) and scene.plans[this].touching == NEIGHBOURS:
            room = scene.contacts[count : count + spare]
            listed, added = _add_other_enemies(scene, this, scratch, listed, room)
            count, spare = count + added, spare - added
    return listed, count


@kernel
def _add_other_enemies(
    scene: MovementScene, this: int, scratch: Scratch, listed: int, contacts: Array
) -> tuple[int, int]:
    """Add contacts with enemies that a full list of neighbours has left out.

    Returns the new length of `solver_rows`, and how many contacts it wrote.
    """
    me, crowd, plan, added = scene.movers[this], scene.crowd, scene.plans[this], 0
    reach = me.radius + neighbours.touching_gap(max(plan.max_step, length(plan.step)))
    for strip in range(*rows_around(crowd, me.at, reach + crowd.largest)):
        for index in range(*members_around(crowd, strip, me.at, reach + crowd.largest)):
            member, that = crowd.members[index], crowd.members[index].row
            is_new = that != this and member.layer == scene.bodies.body[this].layer
            for row in scene.neighbours[this]:
                is_new &= row != that
            is_near = square(member.at - me.at) < (reach + member.radius) ** 2
            if is_new and is_near and added < len(contacts) and are_enemies(scene, this, that):
                listed = _list_for_solver(scene, that, scratch, listed)
                added += _add_body_contact(scene, this, that, contacts[added])
    return listed, added


@inline
def _list_for_solver(scene: MovementScene, row: int, scratch: Scratch, listed: int) -> int:
    """Wake one that may be touched, and put it in `solver_rows`. Returns their new length."""
    if scene.is_asleep[row]:
        _wake(scene, row, scratch)
    scene.solver_rows[listed] = row
    listed += not scene.in_solver[row]
    scene.in_solver[row] = True
    return listed


@inline
def _prefetch_mover(scene: MovementScene, row: int) -> None:
    prefetch(scene.movers[row])
    prefetch(scene.plans[row])
    prefetch(scene.steering[row])


@kernel
def _wake(scene: MovementScene, row: int, scratch: Scratch) -> None:
    """Wake a sleeper, and give it the plan that it would have made."""
    me, plan = scene.movers[row], scene.plans[row]
    clear_plan(plan)
    if me.speed > 0.0:
        reach = neighbours.touching_gap(me.speed * scene.dt)
        plan.count = neighbours.find_neighbours(scene, row, reach, scratch)
        plan.touching = plan.near = plan.count
        plan.max_step = min(me.speed * scene.dt, safe_step(me, scratch.gaps[0] * (plan.count > 0)))
    scene.is_asleep[row] = False


@inline
def _add_body_contact(scene: MovementScene, this: int, that: int, contact: Record) -> bool:
    """Fill in `contact` if the steps of these two rows may meet. Returns whether it did."""
    mine, theirs = scene.plans[this], scene.plans[that]
    if scene.crowd.places[that] < scene.crowd.places[this]:
        for rank in range(theirs.touching):
            if scene.neighbours[that, rank] == this:
                return False  # added from the other side
    me, other = scene.movers[this], scene.movers[that]
    if squeezes_by(scene, me, other) or squeezes_by(scene, other, me):
        return False
    offset, span = me.at - other.at, me.radius + other.radius
    passing = offset_from_segment(0j, offset, offset + mine.step - theirs.step)
    swerve = min(mine.max_step + theirs.max_step, _MOST_SWERVE)
    if square(passing) >= (span + MARGIN + swerve) ** 2:
        return False
    contact.this, contact.that = this, that
    contact.normal = unit(offset)
    if offset == 0j:  # any direction will do, if each pair has its own
        entities = scene.bodies.entities
        contact.normal = unit(spiral_direction(entities[this]) - spiral_direction(entities[that]))
    contact.least = min(span - length(offset), EJECTION_SPEED * scene.dt)
    contact.is_guarded = length(offset) > span - 2.0 * _MOST_OVERLAP
    contact.share = _correction_share(scene, me, other, contact)
    contact.is_firm = neighbours.stand_firm(scene, this, that)
    mine.in_contact, theirs.in_contact = True, other.speed > 0.0
    return True


@inline
def _correction_share(scene: MovementScene, me: Record, other: Record, contact: Record) -> float:
    """How much of a contact's correction falls on `me`, from 0 to 1."""
    if other.speed == 0.0 and me.mass < math.inf:
        return 1.0
    if me.mass == math.inf or other.mass == math.inf:
        return _infinite_mass_share(scene, me, other, contact)
    holds = _holds_ground(me, other)
    if contact.is_guarded and holds != _holds_ground(other, me):
        return 0.0 if holds else 1.0
    share = _priority_share(scene, me, other)
    if me.mass == other.mass:
        return share
    return float(share * other.mass / (share * other.mass + (1.0 - share) * me.mass))


@inline
def _holds_ground(me: Record, other: Record) -> bool:
    """Whether `me` rests against a pursuer or a far lighter body, which must not carry it off."""
    is_resting = not (me.is_walking or me.is_pushed or other.is_pushed)
    return bool(is_resting and (other.target == me.row or outweighs(me, other)))


@kernel
def _infinite_mass_share(scene: MovementScene, me: Record, other: Record, contact: Record) -> float:
    """The share of `me` if either has infinite mass.

    Two such give up only their own advance, unless they were put inside each other.
    """
    if me.mass != other.mass and other.speed > 0.0:
        return 1.0 if me.mass < other.mass else 0.0
    mine = max(-dot(contact.normal, scene.plans[contact.this].step), 0.0)
    theirs = max(dot(contact.normal, scene.plans[contact.that].step), 0.0)
    if contact.least > _GOOD_ENOUGH and has_infinite_mass(scene, me):
        if other.speed == 0.0:
            return 1.0
        if has_infinite_mass(scene, other):
            return mine / (mine + theirs) if mine + theirs > 0.0 else 0.5
    contact.least = min(contact.least, 0.0)
    if theirs > 0.0:
        return mine / (mine + theirs)
    return 1.0 if mine > 0.0 or other.speed == 0.0 else 0.0


@inline
def _priority_share(scene: MovementScene, me: Record, other: Record) -> float:
    """The share of `me` between equal masses: more if it is behind, or has less right of way."""
    mine, theirs, lead = scene.steering[me.row], scene.steering[other.row], lead_over(me, other)
    if me.is_walking != other.is_walking and (mine.moves_inward or theirs.moves_inward):
        # A latecomer must not squeeze out one who is moving in to make room for it.
        return _FOLLOWER_SHARE if me.is_walking else 1.0 - _FOLLOWER_SHARE
    if lead != 0.0 and mine.yield_timer <= 0.0 and theirs.yield_timer <= 0.0:
        if scene.traits[me.model].queues and scene.traits[other.model].queues:
            return 0.5  # they keep their distance, so this is jostling and not leaning
        # A queue that leans on those ahead wedges them in the doorway.
        return _FOLLOWER_SHARE if lead < 0.0 else 1.0 - _FOLLOWER_SHARE
    if mine.right_of_way < theirs.right_of_way:
        return _LOW_PRIORITY_SHARE
    return 0.5 if mine.right_of_way == theirs.right_of_way else 1.0 - _LOW_PRIORITY_SHARE


@kernel
def _add_wall_contacts(scene: MovementScene, row: int, limits: Array, contacts: Array) -> int:
    """Write a body's contacts with walls and crates, and return how many."""
    me, added = scene.movers[row], 0
    for limit in limits[: solid_limits(scene, me, me.speed * scene.dt + MARGIN, limits)]:
        is_new = True  # a wall is listed once for each cell that it is filed under
        for earlier in contacts[:added]:
            is_new &= earlier.normal != limit.normal
        if is_new and added < MOST_WALL_CONTACTS:
            contact, added = contacts[added], added + 1
            contact.this, contact.that, contact.share = row, NOBODY, 1.0
            contact.is_firm = False
            contact.normal, contact.least = limit.normal, limit.least
    return added


@inline
def _relax(scene: MovementScene, contacts: Array) -> float:
    """One round of Gauss-Seidel. Returns the worst overlap that it met."""
    worst = 0.0
    for contact in contacts:
        this = scene.plans[contact.this]
        lack = contact.least - dot(contact.normal, this.step)
        if contact.that != NOBODY:
            lack += dot(contact.normal, scene.plans[contact.that].step)
        if contact.is_firm:
            given_up = _stop_short(scene, contact, lack)
            worst, lack = max(worst, given_up), lack - given_up
        if lack <= _AT_REST:
            continue
        worst = max(worst, lack)
        _correct_step(this, contact.normal * (lack * contact.share), contact.least)
        if contact.share < 1.0:
            correction = contact.normal * (lack * (contact.share - 1.0))
            _correct_step(scene.plans[contact.that], correction, contact.least)
    return worst


@kernel
def _stop_short(scene: MovementScene, contact: Record, lack: float) -> float:
    """Take what a firm contact lacks out of each one's own advance. Returns how much that is.

    Any more is of an overlap that they began with, and is shared like any other.
    """
    this, that = scene.plans[contact.this], scene.plans[contact.that]
    mine = max(-dot(contact.normal, this.step), 0.0)
    theirs = max(dot(contact.normal, that.step), 0.0)
    given_up = min(lack + min(max(-contact.least, 0.0), _FIRM_GAP), mine + theirs)
    if given_up <= 0.0:
        return 0.0
    this.step += contact.normal * (mine * given_up / (mine + theirs))
    that.step -= contact.normal * (theirs * given_up / (mine + theirs))
    return float(given_up)


@inline
def _correct_step(plan: Record, correction: complex, overlap: float) -> None:
    """Add to a step, but not beyond what the body can walk, unless it is to end an overlap."""
    step, limit = plan.step + correction, max(plan.max_step, overlap)
    if square(step) > limit * limit:
        step = capped(step, max(limit, length(plan.step)))
    plan.step = step


@kernel
def _cut_steps(scene: MovementScene, contacts: Array, share: float) -> bool:
    """Cut to `share` the steps that still run too deep into someone. Returns whether any did.

    A dense crowd can be too much for `_relax`. Standing still always works, so this ends.
    """
    any_cut = False
    for contact in contacts:
        # Bodies that were put inside each other need freedom to untangle.
        if contact.that != NOBODY and contact.is_guarded:
            this, that = scene.plans[contact.this], scene.plans[contact.that]
            mine, theirs = dot(contact.normal, this.step), -dot(contact.normal, that.step)
            least = min(contact.least - _MOST_OVERLAP, -_AT_REST)
            if contact.is_firm:  # to end an overlap, one would have to give ground
                least = min(contact.least, 0.0) - _ROUNDING
            if mine + theirs < least:
                this.step *= share if mine < 0.0 else 1.0
                that.step *= share if theirs < 0.0 else 1.0
                any_cut = True
    return any_cut


@kernel
def _restore_free_steps(scene: MovementScene, contacts: Array, rows: Array) -> None:
    """Give back its planned step to one that was held still, if that closes on nobody.

    The front of a wedge is pushed into its neighbours from behind, and so is held too. It would
    stand there for good, with a free way ahead.
    """
    planned = scene.planned
    for row in rows:
        is_held = square(scene.plans[row].step) < _HELD * _HELD * square(planned[row])
        planned[row] = planned[row] if is_held else 0j
    for contact in contacts:
        if contact.that != NOBODY:
            # The other's step counts on this one's, so it may give no less ground than it does now.
            for row, away in ((contact.this, contact.normal), (contact.that, -contact.normal)):
                if dot(away, planned[row]) < dot(away, scene.plans[row].step):
                    planned[row] = 0j
    for row in rows:
        if planned[row] != 0j:
            scene.plans[row].step = planned[row]
