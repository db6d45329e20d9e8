"""Adjusts steps until their contacts hold."""

from footfall.components.records import NOBODY, Array
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.scene import Scene
from footfall.systems.spatial.vectors import capped, dot, length, square

MOST_OVERLAP = 0.01  # m
_HELD = 0.05  # of its planned step
_AT_REST = 1e-6  # m of overlap that is not worth moving for


@inline
def relax(scene: Scene, contacts: Array) -> float:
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
        _shift(scene, contact.this, contact.normal * (lack * contact.share), contact.least)
        if contact.share < 1.0:
            _shift(
                scene, contact.that, contact.normal * (lack * (contact.share - 1.0)), contact.least
            )
    return worst


@inline
def _shift(scene: Scene, index: int, correction: complex, overlap: float) -> None:
    """Being jostled makes nobody faster than they can walk, unless it is to end an overlap."""
    plan = scene.plans[index]
    step, limit = plan.step + correction, max(plan.longest, overlap)
    if square(step) > limit * limit:
        step = capped(step, max(limit, length(plan.step)))
    plan.step = step


@kernel
def hold_back(scene: Scene, contacts: Array, share: float) -> bool:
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
            if mine + theirs < min(contact.least - MOST_OVERLAP, -_AT_REST):
                this.step *= share if mine < 0.0 else 1.0
                that.step *= share if theirs < 0.0 else 1.0
                any_cut = True
    return any_cut


@kernel
def release(scene: Scene, contacts: Array, roll: Array, planned: Array) -> None:
    """Give back its own step to one that was held, if that closes on nobody.

    The front of a wedge is pushed into its neighbours from behind, and so is held too. It would
    stand there for good, with a free way ahead.
    """
    for row in roll:
        is_held = square(scene.plans[row].step) < _HELD * _HELD * square(planned[row])
        planned[row] = planned[row] if is_held else 0j
    for contact in contacts:
        if contact.that != NOBODY:
            _forbid(scene, planned, contact.this, contact.normal)
            _forbid(scene, planned, contact.that, -contact.normal)
    for row in roll:
        if planned[row] != 0j:
            scene.plans[row].step = planned[row]


@inline
def _forbid(scene: Scene, planned: Array, row: int, away: complex) -> None:
    """The other's step counts on this one's, so it may give no less ground than it does now."""
    if dot(away, planned[row]) < dot(away, scene.plans[row].step):
        planned[row] = 0j
