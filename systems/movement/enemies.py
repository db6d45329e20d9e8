"""How a walker stands to hostile bodies, which will not make way for it."""

from footfall.components.records import Array, Record
from footfall.systems.jit.compiled import kernel
from footfall.systems.movement.buffers import MovementScene
from footfall.systems.movement.neighbours import NEAR, are_enemies, no_wall_between
from footfall.systems.spatial.vectors import dot

_HOSTILE_CROWD = 2  # enemies among its neighbours


@kernel
def faces_enemies(scene: MovementScene, me: Record, gaps: Array) -> bool:
    """Whether it is up against an enemy, or behind one of its team whom enemies have stopped."""
    is_rounding = scene.travel.routes[me.row].rounds_enemies
    for rank in range(scene.plans[me.row].count if me.has_move else 0):
        other = scene.movers[scene.neighbours[me.row, rank]]
        if gaps[rank] > max(NEAR, me.radius):
            break
        if other.row != me.target and dot(other.at - me.at, me.wanted) > 0.0:
            theirs = scene.travel.routes[other.row]
            is_stopped = theirs.is_held_off or (theirs.rounds_enemies and not is_rounding)
            is_stopped &= scene.teams[other.row] == scene.teams[me.row]
            is_in_the_way = is_stopped or are_enemies(scene, me.row, other.row)
            if is_in_the_way and no_wall_between(scene, me, other):
                return True
    return False


@kernel
def meets_hostile_crowd(scene: MovementScene, me: Record) -> bool:
    """Whether several enemies are walking near it. To dodge those would open its side's ranks."""
    count = 0
    for row in scene.neighbours[me.row, : scene.plans[me.row].count]:
        count += scene.movers[row].is_walking and are_enemies(scene, me.row, row)
    return count >= _HOSTILE_CROWD
