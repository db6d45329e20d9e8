"""Edits a running world, and keeps a record of its own from which shapely works out the ground."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

KEY = "pass"


@dataclass
class DoorEntry:
    shape: shapely.Geometry
    is_open: bool
    key: str | None = None
    is_automatic: bool = False

    def stops(self, has_key):
        if self.key is not None and has_key:
            return False
        return self.key is not None if self.is_automatic else not self.is_open


class Ledger:
    """Each method makes one edit and notes it. Nothing is ever read back from the simulation."""

    def __init__(self, sim):
        self._sim, self._bounds = sim, shapely.box(*sim.level.bounds)
        self._open_ground = sim.level.walkable  # and what has been carved out of the level's walls
        self.doors = {name: DoorEntry(it.shape, it.open) for name, it in sim.level.doors.items()}
        self.walls, self.patches, self.links = [], [], []  # each a handle, and what it stands for
        self.edits, self.ever_solid = 0, []

    def add_wall(self, shape):
        self._note(self.walls, self._sim.add_wall(shape), shape)
        self.ever_solid.append(shape)

    def add_terrain(self, shape, **options):
        is_barred = options.get("cost") == math.inf
        self._note(self.patches, self._sim.add_terrain(shape, **options), (shape, is_barred))

    def add_link(self, start, end, one_way, key):
        link = self._sim.add_link(start, end, one_way=one_way, key=key)
        self._note(self.links, link, (start, end, one_way, key))

    def add_door(self, shape, is_open, key, is_automatic):
        name, self.edits = f"built {self.edits}", self.edits + 1
        self._sim.add_door(name, shape, is_open, key=key, automatic=is_automatic)
        self.doors[name] = DoorEntry(shape, is_open, key, is_automatic)
        self.ever_solid.append(shape)

    def toggle(self, name):
        door, self.edits = self.doors[name], self.edits + 1
        door.is_open = not door.is_open
        self.ever_solid.append(door.shape)
        self._sim.door(name).open() if door.is_open else self._sim.door(name).close()

    def carve(self, shape):
        self._sim.carve(shape)
        self._open_ground, self.edits = self._open_ground | (shape & self._bounds), self.edits + 1
        rest = [(wall, left - shape) for wall, left in self.walls]
        self.walls[:] = [(wall, left) for wall, left in rest if left.area > 1e-9]

    def remove(self, entries, index):
        """Take out one of the `walls`, `patches` or `links`."""
        self._sim.remove(entries.pop(index)[0])
        self.edits += 1

    def remove_door(self, name):
        self._sim.remove(self._sim.door(name))
        del self.doors[name]
        self.edits += 1

    def floor(self, has_key, opened=()):
        """The ground that a body's disc may cover, were the doors in `opened` open too."""
        barred = shapely.Polygon()
        for _, (shape, is_barred) in self.patches:
            barred = barred | shape if is_barred else barred - shape
        shut = [
            it.shape for name, it in self.doors.items() if it.stops(has_key) and name not in opened
        ]
        return self._open_ground - shapely.union_all([barred, *shut, *(it for _, it in self.walls)])

    def jumps(self, has_key):
        """The start and end of each way that a link can be taken."""
        for _, (start, end, one_way, key) in self.links:
            if key is None or has_key:
                yield from [(start, end), (end, start)][: 2 - one_way]

    def spot(self, rng):
        """A random point of the level, in a wall or not."""
        return rng.uniform(*np.reshape(self._bounds.bounds, (2, 2)))

    def _note(self, entries, handle, entry):
        entries.append((handle, entry))
        self.edits += 1
