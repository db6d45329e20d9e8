"""No disc that has room enters what it may not. That is worked out here, with shapely alone."""

import math

import numpy as np
import shapely

from footfall.components import Access
from tests.driver.rules import require

TOLERANCE = 1e-3  # m
LEAST_AREA = 1e-9  # m² of a wall, under which it is rounding error
ARC_ALLOWANCE = 1.002  # the chords of a buffer's arcs lie this much inside them


class Ground:
    def __init__(self, world):
        self._world, self._parts, self._floors = world, None, {}
        self.update()

    @property
    def floor(self):
        return self._floor_for(Access())

    def update(self):
        """Follow a change of walls, doors or terrain."""
        world = self._world
        doors = filter(None, world.sim._world.space.geometry.doors)
        shut = [
            it for it in doors if (it.key if it.automatic else not world.sim.door(it.name).is_open)
        ]
        exists = world.sim._world.esper.exists
        world.walls = {k: it for k, it in world.walls.items() if not it.entity or exists(it.entity)}
        if (parts := (world.walls, shut, world.sim._world.space.terrain)) != self._parts:
            self._parts, self._floors = parts, {}

    def follow_carving(self, cut):
        """A wall's handle has to agree about what is left of it."""
        world = self._world
        left = {k: it._replace(shape=it.shape - cut) for k, it in world.walls.items()}
        world.walls = {k: it for k, it in left.items() if it.shape.area > LEAST_AREA}
        for handle in (each for each in world.kept["wall"] if hasattr(each, "is_standing")):
            wanted = left[handle].shape.area if handle in left else 0
            area = handle.shape.area if handle.is_standing else 0
            require(abs(area - wanted) < TOLERANCE**2, "a wall is carved wrongly", area, wanted)

    def check_room(self, point, room):
        """Only well inside or outside the ground, and no more than that it is the right piece."""
        self.update()
        doors = filter(None, self._world.sim._world.space.geometry.doors)
        solids = shapely.union_all([it.shape for it in (*self._parts[0].values(), *doors)])
        floor = shapely.box(*self._world.level.bounds) - solids
        spot = shapely.Point(point)
        if not floor.boundary.dwithin(spot, TOLERANCE):
            require((room is not None) == floor.contains(spot), "a room is missing, or in a wall")
        if room is not None:
            is_sound = room.shape.is_valid and room.shape.dwithin(spot, TOLERANCE)
            require(is_sound and (room.shape - floor).area < TOLERANCE, "a room is wrong", room)

    def check(self):
        self.update()
        sim, alike = self._world.sim, {}
        for agent in sim.group(Access):
            alike.setdefault(repr(agent.component(Access)), []).append(agent.entity)
        self._check(sim.group(without=Access), Access())
        for entities in alike.values():
            group = sim.group()[np.isin(sim.group().entities, entities)]
            self._check(group, group[0].component(Access))

    def _check(self, group, access):
        floor = self._floor_for(access)
        centres, radii = shapely.points(group.positions), group.radii
        gaps = shapely.distance(floor.boundary, centres)
        depths = radii - np.where(shapely.intersects(floor, centres), gaps, -gaps)
        for index in np.flatnonzero(~(depths <= TOLERANCE)):
            detail = (
                f"{group[index]} of radius {radii[index]} is {depths[index]:.4f} m in, {access}"
            )
            has_room = _has_room(floor, centres[index], radii[index])
            require(not has_room, "a disc that has room is in a wall", detail)

    def _floor_for(self, access):
        if (key := repr(access)) not in self._floors:
            walls, shut, terrain = self._parts
            solids = [it.shape for k, it in walls.items() if not (access.flies and k.see_through)]
            solids += [door.shape for door in shut if door.key not in access.keys]
            barred = shapely.Polygon()
            for patch in () if access.flies else terrain:
                is_barred = access.terrain.get(patch.name, patch.cost) == math.inf
                barred = barred | patch.shape if is_barred else barred - patch.shape
            floor = shapely.box(*self._world.level.bounds) - shapely.union_all([*solids, barred])
            self._floors[key] = floor
            shapely.prepare(floor)
        return self._floors[key]


def _has_room(floor, centre, radius):
    """Whether the disc fits on the piece of ground that it stands on."""
    if floor.is_empty:
        return False
    pieces = shapely.get_parts(floor)
    piece = pieces[shapely.distance(pieces, centre).argmin()]
    return not piece.buffer(-radius * ARC_ALLOWANCE - TOLERANCE).is_empty
