"""The live set of dynamic obstacles."""

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array
from footfall.systems.spatial.frames import Box, circle_round
from footfall.systems.spatial.obstacles import OBSTACLE, Obstacles, index_obstacles
from footfall.systems.spatial.outlines import joined, outline

# A crate's outline is drawn this far inside its shape and kept this far from walls. So the shape
# can touch a wall while the outline always has a direction away from it.
CRATE_SKIN = 2e-4  # m

_STATUE_TOLL = 1000.0  # shoving any crate beats walking into an agent that will never move
_STATUE_SIDES = 12
_STATUE_OUTLINE = outline(
    shapely.Point(0, 0).buffer(1 / np.cos(np.pi / _STATUE_SIDES), quad_segs=_STATUE_SIDES // 4),
    solid=True,
)


class Crate:
    """One pushable obstacle. It slides, and does not turn."""

    def __init__(self, shape: BaseGeometry, opaque: bool) -> None:
        centre = shape.centroid
        self.opaque = opaque
        self.number = 0  # counts from 1 in the order that they were added
        self.at = complex(centre.x, centre.y)  # out of date while it is in a table
        self.local_shape = affinity.translate(shape, -centre.x, -centre.y)
        self.edges = outline(self.local_shape.buffer(-CRATE_SKIN, join_style="mitre"), solid=True)
        self.reach = float(np.abs(self.edges["a"]).max(initial=0.0))


class ObstacleSet:
    """Crates and immovable agents, indexed for the kernels on demand."""

    def __init__(self, bounds: Box) -> None:
        self._bounds = bounds
        self._slots: dict[Crate, int] = {}
        self.crates: list[Crate] = []
        self._added = 0
        self._statues = np.zeros(0, OBSTACLE)
        self._table = np.zeros(0, OBSTACLE)
        self._edges = joined([])
        self._index: Obstacles | None = None
        self._is_laid_out = True

    def add(self, crate: Crate) -> None:
        self._unpack()
        self._added = crate.number = self._added + 1
        self.crates.append(crate)

    def remove(self, crate: Crate) -> None:
        self._unpack()
        self.crates.remove(crate)

    def set_statues(self, points: Array, radii: Array) -> Array:
        """Replace the immovable agents. Returns those that were not there before."""
        statues = np.zeros(len(points), OBSTACLE)
        statues["at"], statues["toll"] = points, _STATUE_TOLL
        statues["reach"] = radii * abs(_STATUE_OUTLINE["a"][0])
        old = self._statues
        if len(old) == len(statues) and (old == statues).all():
            return statues[:0]
        self._unpack()
        self._statues = statues
        return statues[~(np.isin(points, old["at"]) & np.isin(statues["reach"], old["reach"]))]

    def position(self, crate: Crate) -> complex:
        slot = self._slots.get(crate)
        return crate.at if slot is None else complex(self._table["at"][slot])

    def shape(self, crate: Crate) -> BaseGeometry:
        at = self.position(crate)
        return affinity.translate(crate.local_shape, at.real, at.imag)

    def crates_near(self, box: Box) -> list[Crate]:
        """Those that may overlap `box`."""
        (centre, reach), table = circle_round(box), self.index().table[: len(self.crates)]
        return [
            self.crates[n]
            for n in np.flatnonzero(abs(table["at"] - centre) <= table["reach"] + reach)
        ]

    def place(self, crate: Crate, at: complex) -> None:
        self._unpack()
        crate.at = at

    def replace_table(self, table: Array) -> None:
        """Adopt a copy of the table in which crates have moved. Searches keep the old one."""
        self._table, self._index = table, None

    def index(self) -> Obstacles:
        if self._index is None:
            if not self._is_laid_out:
                self._lay_out()
            self._index = index_obstacles(self._bounds, self._table, self._edges)
        return self._index

    def _unpack(self) -> None:
        for crate in self._slots:
            crate.at = self.position(crate)
        self._slots, self._index, self._is_laid_out = {}, None, False

    def _lay_out(self) -> None:
        crates = np.zeros(len(self.crates), OBSTACLE)
        crates["toll"], crates["pushable"] = 1.0, True
        for field in ("at", "reach", "opaque"):
            crates[field] = [getattr(crate, field) for crate in self.crates]
        statue_edges = np.tile(_STATUE_OUTLINE, len(self._statues))
        scales = np.repeat(self._statues["reach"] / abs(_STATUE_OUTLINE["a"][0]), _STATUE_SIDES)
        for field in ("a", "b", "before"):
            statue_edges[field] *= scales
        sizes = [len(crate.edges) for crate in self.crates] + [_STATUE_SIDES] * len(self._statues)
        self._table = np.concatenate([crates, self._statues], dtype=OBSTACLE)
        self._table["last"] = np.cumsum(sizes)
        self._table["first"] = self._table["last"] - sizes
        self._edges = joined([*(crate.edges for crate in self.crates), statue_edges])
        self._slots = {crate: slot for slot, crate in enumerate(self.crates)}
        self._is_laid_out = True
