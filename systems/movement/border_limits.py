"""Keeps a crowd from jostling a centre onto ground far dearer than its route's, such as poison."""

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.buffers import MovementScene, walls_of
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.dear_ground import BORDER_SKIN, across_border, cost_at, is_far_dearer
from footfall.systems.spatial.halfplanes import add_limit
from footfall.systems.spatial.hashing import RuleEdges, entries_along
from footfall.systems.spatial.vectors import length, offset_from_segment, unit
from footfall.systems.spatial.walls import is_free

_ROOM_TO_PASS = 2.2  # radii between two centres


@inline
def minds_borders(scene: MovementScene, me: Record) -> bool:
    """Whether it is left to its move. One that is steered, pushed or stuck treads anywhere."""
    if len(scene.terrain.edges.entries) == 0 or me.is_pushed or me.is_stuck:
        return False
    is_steered = scene.bodies.intent[me.row] != scene.travel.progress[me.row].wanted
    return bool((me.has_move or me.is_settled) and not (is_steered or me.is_driven))


@kernel
def add_border_limits(
    scene: MovementScene, me: Record, reach: float, limits: Array, count: int
) -> int:
    """Append the half-planes of the borders that it keeps behind, and return the new count."""
    terrain, borders = RuleEdges(scene.terrain, me.rule), scene.terrain.edges
    margin = reach + BORDER_SKIN
    for row in range(*rows_along(borders.frame, me.at, me.at, margin)):
        for index in range(*entries_along(borders, row, me.at, me.at, margin)):
            border = borders.entries[index]
            away = offset_from_segment(me.at, border.a, border.b)
            if 0.0 < length(away) < margin and _keeps_behind(scene, me, terrain, border, away):
                count = add_limit(limits, count, unit(away), min(BORDER_SKIN - length(away), 0.0))
    return count


@inline
def _keeps_behind(
    scene: MovementScene, me: Record, terrain: RuleEdges, border: Record, away: complex
) -> bool:
    """Whether the ground beyond is far dearer, and two can pass here without treading on it."""
    usual = max(scene.travel.progress[me.row].dearest_cost, cost_at(terrain, me.at))
    if not is_far_dearer(cost_at(terrain, across_border(border, me.at)), usual):
        return False
    abreast = me.at - away + unit(away) * (_ROOM_TO_PASS * me.radius)
    is_dear = is_far_dearer(cost_at(terrain, abreast), usual)
    return not is_dear and is_free(walls_of(scene, me), abreast, me.radius)
