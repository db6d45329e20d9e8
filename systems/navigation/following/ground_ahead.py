"""Notes how dear the ground to a walker's next waypoint is, so that it can keep off dearer."""

from footfall.systems.agents import BodyRow, MoveRow
from footfall.systems.jit.compiled import kernel
from footfall.systems.navigation.orders import WalkArgs, request_route
from footfall.systems.spatial.dear_ground import (
    dearest_along,
    dearest_entered,
    has_terrain,
    is_far_dearer,
)
from footfall.systems.spatial.per_agent_geometry import ground_under
from footfall.systems.spatial.vectors import length

SAME_COST = 1.05  # times another, within which ground is no dearer


@kernel
def cuts_dear_corner(walk: WalkArgs, body: BodyRow, corner: complex, beyond: complex) -> bool:
    """Whether its straight way to `beyond` is on far dearer ground than that from `corner` is."""
    terrain = ground_under(walk.world, body).terrain
    if not has_terrain(terrain):
        return False
    by_corner = max(dearest_along(terrain, body.at, corner), dearest_along(terrain, corner, beyond))
    return is_far_dearer(dearest_along(terrain, body.at, beyond), by_corner)


@kernel
def note_ground_ahead(walk: WalkArgs, body: BodyRow, move: MoveRow, is_new_leg: bool) -> None:
    """Note the dearest ground on a new leg. On an old one, replan if dearer has come in the way."""
    waypoint, terrain = walk.waypoints[move.route.cursor], ground_under(walk.world, body).terrain
    if waypoint.is_link:
        return
    dearest = dearest_entered(terrain, body.at, waypoint.at, body.radius)
    behind = walk.waypoints[max(move.route.cursor - 1, move.route.first)].at
    if is_new_leg and length(behind - body.at) <= body.radius:  # it did not tread on the very spot
        dearest = min(dearest, dearest_entered(terrain, behind, waypoint.at, body.radius))
    noted = move.progress.dearest_cost
    if is_new_leg or dearest <= noted * SAME_COST:
        move.progress.dearest_cost = dearest
    elif move.order.in_formation or is_far_dearer(dearest, noted):
        request_route(move, walk.tick)  # it has been led or jostled round a corner of that ground
