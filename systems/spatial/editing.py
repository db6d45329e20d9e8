"""Edits of the ground. Each gives a new plan, and reworks only the islands near the edit."""

from operator import indexOf

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Terrain, Wall
from footfall.systems.spatial import terrain
from footfall.systems.spatial.cell_grid import padded
from footfall.systems.spatial.islands import Island, Islands, merged
from footfall.systems.spatial.level_floor import FLOOR_KINDS, OWN_SORT, FloorEdits, LevelFloor
from footfall.systems.spatial.outlines import OVERHANG, polygonal, trimmed
from footfall.systems.spatial.static_geometry import Geometry, piece_of, windows_round
from footfall.systems.spatial.wall_plan import CarvedWall, WallPlan


def with_wall(geometry: Geometry, wall: Wall) -> WallPlan:
    plan, ground, piece = geometry.plan, geometry.merged, piece_of(wall, geometry.layout.bounds)
    walls = ground.walls if piece.shape.is_empty else ground.walls.with_piece(piece)
    return plan._replace(added=(*plan.added, wall), merged=ground._replace(walls=walls))


def without_wall(geometry: Geometry, wall: Wall) -> WallPlan:
    plan, ground = _without_pieces(geometry, [wall]), geometry.merged
    left = Geometry(geometry.builder, plan._replace(merged=ground))
    shape = geometry.carved[wall].shape if wall in geometry.carved else wall.shape
    if wall in geometry.builder.wall_numbers:
        return plan._replace(merged=ground._replace(floors=left.floors_without(shape)))
    bounds = geometry.layout.bounds
    window, reach = windows_round(shape, padded(bounds, 2 * OVERHANG))
    if window.area == 0:
        return left.plan
    pieces = [
        Island(trimmed(polygonal(part.shape & reach), bounds), piece_of(each, bounds).sort)
        for each in geometry.builder.added_near(plan, reach.bounds)
        for part in left.parts_of(each, reach.bounds)
    ]
    return plan._replace(merged=ground._replace(walls=ground.walls.relaid(window, pieces)))


def carved(geometry: Geometry, cut: BaseGeometry) -> tuple[WallPlan, list[Wall]]:
    """The plan with an area taken out of every wall, and the walls of which nothing is left.

    It is the same plan if no wall is there.
    """
    plan, ground, builder = geometry.plan, geometry.merged, geometry.builder
    own = _carve_each(geometry, builder.walls.near(cut.bounds, plan.removed), cut)
    is_built_on = ground.walls.touching(cut)
    added = _carve_each(geometry, builder.added_near(plan, cut.bounds) if is_built_on else [], cut)
    if not (changed := own | added):
        return plan, []
    if own:
        ground = ground._replace(floors=_carve_floors(geometry, cut))
    gone = [wall for wall, each in changed.items() if not each.parts.members]
    left = geometry.carved | changed
    for wall in gone:
        del left[wall]
    plan = _without_pieces(geometry, gone)._replace(carved=tuple(left.values()))
    return plan._replace(merged=ground._replace(walls=ground.walls.carved(cut))), gone


def with_terrain(geometry: Geometry, patch: Terrain) -> WallPlan:
    plan, islands = geometry.plan, geometry.merged.terrain.islands
    piece = Island(trimmed(patch.shape, geometry.layout.bounds), terrain.sort_of(patch))
    islands = islands if piece.shape.is_empty else islands.with_piece(piece, covers=True)
    return _showing(geometry, plan._replace(laid=(*plan.laid, patch)), islands)


def without_terrain(geometry: Geometry, patch: Terrain) -> WallPlan:
    plan, builder, bounds = geometry.plan, geometry.builder, geometry.layout.bounds
    if (number := builder.patch_numbers.get(id(patch))) is not None:
        plan = plan._replace(cleared=tuple(sorted((*plan.cleared, number))))
    else:
        number = indexOf(map(id, plan.laid), id(patch))
        plan = plan._replace(laid=plan.laid[:number] + plan.laid[number + 1 :])
    islands = geometry.merged.terrain.islands
    window, reach = windows_round(patch.shape, padded(bounds, 2 * OVERHANG))
    if window.area > 0:
        near = builder.patches_near(plan, reach.bounds)
        shapes = [trimmed(polygonal(each.shape & reach), bounds) for each in near]
        islands = islands.relaid(window, terrain.visible_parts(near, np.array(shapes, object)))
    return _showing(geometry, plan, islands)


def _showing(geometry: Geometry, plan: WallPlan, islands: Islands) -> WallPlan:
    layer = geometry.merged.terrain.holding(islands, geometry.layout.bounds)
    return plan._replace(merged=geometry.merged._replace(terrain=layer))


def _without_pieces(geometry: Geometry, walls: list[Wall]) -> WallPlan:
    """The plan without some walls in its lists. Its islands still have them."""
    plan, numbers = geometry.plan, geometry.builder.wall_numbers
    removed, added, left = list(plan.removed), list(plan.added), list(plan.carved)
    for wall in walls:
        removed.append(numbers[wall]) if wall in numbers else added.remove(wall)
        if wall in geometry.carved:
            left.remove(geometry.carved[wall])
    return plan._replace(removed=tuple(sorted(removed)), added=tuple(added), carved=tuple(left))


def _carve_each(geometry: Geometry, walls: list[Wall], cut: BaseGeometry) -> dict[Wall, CarvedWall]:
    """What is left of each of these walls that loses something."""
    changed = {}
    for wall in walls:
        if wall in geometry.carved:
            parts = geometry.carved[wall].parts
        else:
            parts = Islands(tuple(merged([Island(wall.shape, OWN_SORT)])))
        if (left := parts.carved(cut)) is not parts:
            changed[wall] = CarvedWall(wall, left)
    return changed


def _carve_floors(geometry: Geometry, cut: BaseGeometry) -> tuple[FloorEdits, ...]:
    """The floors' edits after a cut, which leaves the level's edge as it is."""
    inside, floors = (
        polygonal(cut.intersection(shapely.box(*geometry.layout.bounds))),
        geometry.merged.floors,
    )
    if inside.is_empty:
        return floors
    made: dict[LevelFloor, FloorEdits] = {}
    for floor, edits in zip(map(geometry.builder.floor, FLOOR_KINDS), floors, strict=True):
        if floor not in made:
            opened = floor.opened(edits, inside)
            made[floor] = opened._replace(islands=opened.islands.carved(inside))
    return tuple(made[geometry.builder.floor(blocks)] for blocks in FLOOR_KINDS)
