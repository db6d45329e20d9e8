"""How a walker stands to hostile bodies, which will not make way for it."""

from footfall.components.records import Array, Record
from footfall.components.travel import Stage
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.buffers import MovementScene
from footfall.systems.movement.neighbours import NEAR, are_enemies, no_wall_between
from footfall.systems.spatial.vectors import dot, length

_HOSTILE_CROWD = 2  # enemies among its neighbours
_SAME_GOAL = 0.25  # of the way still to go, within which another's goal is as good as its own


@kernel
def flag_enemies(scene: MovementScene, me: Record, gaps: Array) -> None:
    """Note whether it is up against an enemy, or behind one of its team whom enemies stopped."""
    steering, travel = scene.steering[me.row], scene.travel
    for rank in range(scene.plans[me.row].count if me.has_move else 0):
        other = scene.movers[scene.neighbours[me.row, rank]]
        if gaps[rank] > max(NEAR, me.radius):
            break
        if other.row == me.target or dot(other.at - me.at, me.wanted) <= 0.0:
            continue
        is_enemy = are_enemies(scene, me.row, other.row)
        if (is_enemy or _was_stopped(scene, me, other)) and no_wall_between(scene, me, other):
            apart = length(travel.orders[me.row].goal - travel.orders[other.row].goal)
            is_alike = apart <= _SAME_GOAL * travel.progress[me.row].remaining
            has_no_way = not is_enemy and is_alike and travel.routes[other.row].is_held_off
            steering.has_no_way = has_no_way and (steering.has_no_way or not steering.by_enemy)
            steering.by_enemy = True


@inline
def _was_stopped(scene: MovementScene, me: Record, other: Record) -> bool:
    """Whether `other` is of its team, and has found out something about enemies that it has not."""
    mine, theirs = scene.travel.routes[me.row], scene.travel.routes[other.row]
    has_route_round = (
        theirs.rounds_enemies and scene.travel.path_requests[other.row].stage == Stage.NOTHING
    )
    has_news = theirs.is_held_off or (has_route_round and not mine.rounds_enemies)
    return bool(has_news and scene.teams[other.row] == scene.teams[me.row])


@kernel
def meets_hostile_crowd(scene: MovementScene, me: Record) -> bool:
    """Whether several enemies are walking near it. To dodge those would open its side's ranks."""
    count = 0
    for row in scene.neighbours[me.row, : scene.plans[me.row].count]:
        count += scene.movers[row].is_walking and are_enemies(scene, me.row, row)
    return count >= _HOSTILE_CROWD
