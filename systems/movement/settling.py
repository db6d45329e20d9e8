"""How a group comes to rest round a goal that they cannot all stand on."""

from footfall.components.records import NOBODY, Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.movement.movers import Scene
from footfall.systems.spatial.neighbours import members_around, rows_around
from footfall.systems.spatial.vectors import length, square

_FULL = 0.55  # share of the ground nearer the goal that resting bodies cover; the most is 0.91


@inline
def holds_my_goal(scene: Scene, me: Record, other: Record) -> bool:
    """Whether `other` has come to rest at the place that `me` is going to."""
    if other.is_walking or not me.has_move:
        return False
    mine, theirs = scene.travel.orders[me.row], scene.travel.orders[other.row]
    if mine.target == other.row:
        return False
    room = (me.radius + other.radius) ** 2
    if other.speed == 0.0 and square(other.at - mine.goal) < room:
        return True
    if not other.is_settled or mine.target_entity != theirs.target_entity:
        return False
    if mine.place != NOBODY:
        return bool(mine.place == theirs.place)
    return bool(mine.target != NOBODY or square(theirs.goal - mine.goal) < room)


@kernel
def is_goal_full(scene: Scene, me: Record) -> bool:
    """Whether the ground nearer its goal is taken. Until it is, a latecomer squeezes in, which
    keeps the group round rather than a tail."""
    crowd, order = scene.crowd, scene.travel.orders[me.row]
    if order.to_shape:
        return False  # anywhere inside will do, so there is no spot to be near
    distance, covered = length(order.goal - me.at), 0.0
    for row in range(*rows_around(crowd, order.goal, distance)):
        for index in range(*members_around(crowd, row, order.goal, distance)):
            other = scene.movers[index]
            if not other.is_walking and square(other.at - order.goal) < distance * distance:
                covered += other.radius**2
    return bool(covered >= _FULL * (distance - me.radius) ** 2)
