"""No disc that has room enters a wall. The walls are worked out here, with shapely alone."""

import numpy as np
import shapely

from tests.driver.rules import require

TOLERANCE = 1e-3  # m
ARC_ALLOWANCE = 1.002  # the chords of a buffer's arcs lie this much inside them


class Ground:
    def __init__(self, world):
        self._world = world
        self._solids = ()
        self.floor = shapely.box(*world.level.bounds)
        self.update()

    def update(self):
        """Follow a change of walls or doors."""
        world = self._world
        shut = [
            door for name, door in world.level.doors.items() if not world.sim.door(name).is_open
        ]
        solids = [part.shape for part in (*world.walls, *shut)]
        if solids != self._solids:
            self._solids = solids
            self.floor = shapely.box(*world.level.bounds).difference(shapely.union_all(solids))
            self._edge = self.floor.boundary
            shapely.prepare(self.floor)

    def check(self):
        for entity, centre, radius, depth in self._in_walls():
            detail = f"entity {entity} of radius {radius} at {centre} is {depth:.4f} m in"
            require(not self._has_room(centre, radius), "a disc that has room is in a wall", detail)

    def _has_room(self, centre, radius):
        """Whether the disc fits on the piece of ground that it stands on."""
        if self.floor.is_empty:
            return False
        pieces = shapely.get_parts(self.floor)
        piece = pieces[shapely.distance(pieces, centre).argmin()]
        return not piece.buffer(-radius * ARC_ALLOWANCE - TOLERANCE).is_empty

    def _in_walls(self):
        """The entity, centre, radius and depth of each body that is too far in."""
        everyone = self._world.sim.group()
        centres, radii = shapely.points(everyone.positions), everyone.radii
        gaps = shapely.distance(self._edge, centres)
        depths = radii - np.where(shapely.intersects(self.floor, centres), gaps, -gaps)
        deep = ~(depths <= TOLERANCE)
        columns = everyone.entities, centres, radii, depths
        return list(zip(*(column[deep].tolist() for column in columns), strict=True))
