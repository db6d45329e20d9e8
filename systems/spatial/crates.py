"""The live set of dynamic obstacles."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.fixtures import Crate
from footfall.components.records import POINT, Array
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows, table
from footfall.systems.spatial.cell_grid import Box, circle_round
from footfall.systems.spatial.obstacles import OBSTACLE, Obstacles, index_obstacles
from footfall.systems.spatial.outlines import SEGMENT, joined, outline

# A crate's outline is drawn this far inside its shape and kept this far from walls. So the shape
# can touch a wall while the outline always has a direction away from it.
CRATE_SKIN = 2e-4  # m

LOADS = table("loads", shove=POINT, toll=(np.float64, 1.0))  # as in `OBSTACLE`

_STATUE_TOLL = 1000.0  # shoving any crate beats walking into an agent that will never move
_STATUE_SIDES = 12
_STANCE = ["at", "reach", "layer"]
_STATUE_OUTLINE = outline(
    shapely.Point(0, 0).buffer(1 / np.cos(np.pi / _STATUE_SIDES), quad_segs=_STATUE_SIDES // 4),
    solid=True,
)
_STATUE_REACH = abs(_STATUE_OUTLINE["a"][0])  # radii


class CrateForm(NamedTuple):
    """What never changes about a crate. It slides, and does not turn."""

    number: int  # counts from 1 in the order that they were added
    shape: BaseGeometry  # about its centroid
    edges: Annotated[Array, SEGMENT]
    reach: float
    opaque: bool


@dataclass
class ObstacleState(Resource):
    crates: dict[int, CrateForm] = field(default_factory=dict)  # by entity
    added: int = 0
    immovables: Annotated[Array, OBSTACLE] = field(default_factory=lambda: np.zeros(0, OBSTACLE))
    # Discs where obstacles have turned up since navigation last looked.
    disturbances: list[tuple[complex, float]] = field(default_factory=list)

    def in_use(self, agents: Rows) -> object:
        forms = [(entity, form.edges, form.opaque) for entity, form in self.crates.items()]
        return forms, self.added, self.immovables, self.disturbances


class ObstacleSet:
    """Crates and immovable agents, indexed for the kernels on demand."""

    def __init__(self, bounds: Box, store: Store) -> None:
        self._bounds, self._others = bounds, store.others
        self.state = store.register("obstacles", ObstacleState())
        self._index: Obstacles | None = None

    @property
    def crates(self) -> dict[int, CrateForm]:
        return self.state.crates

    def add(self, entity: int, shape: BaseGeometry, opaque: bool) -> None:
        """Give a form to an entity that has a `Crate`, and put it where `shape` is."""
        centre = shape.centroid
        local = affinity.translate(shape, -centre.x, -centre.y)
        edges = outline(_skinned(local), solid=True)
        reach = float(np.abs(edges["a"]).max(initial=0.0))
        self.state.added += 1
        self.crates[entity] = CrateForm(self.state.added, local, edges, reach, opaque)
        self.place(entity, complex(centre.x, centre.y))

    def remove(self, entity: int) -> None:
        del self.crates[entity]
        self._index = None

    def position(self, entity: int) -> complex:
        return complex(self._positions[self._others.row_of[entity]])

    def shape(self, entity: int) -> BaseGeometry:
        at = self.position(entity)
        return affinity.translate(self.crates[entity].shape, at.real, at.imag)

    def crates_near(self, box: Box) -> list[int]:
        """The entities of those that may overlap `box`."""
        (centre, reach), crates = circle_round(box), self.index().table[: len(self.crates)]
        is_near = abs(crates["at"] - centre) <= crates["reach"] + reach
        return [entity for entity, near in zip(self.crates, is_near, strict=True) if near]

    def place(self, entity: int, at: complex) -> None:
        row = self._others.row_of[entity]
        self._positions[row], self._index = at, None
        self._others.clear(LOADS, row)
        self.state.disturbances.append((at, self.crates[entity].reach))

    def take_moves(self, moved: Array) -> None:
        """Adopt a copy of the table in which crates have been shoved. Searches keep the old one."""
        before, crates = self.index(), moved[: len(self.crates)]
        self.state.disturbances += moved[moved["at"] != before.table["at"]][
            ["at", "reach"]
        ].tolist()
        self._positions[self._rows] = crates["at"]
        self._others[LOADS][self._rows] = crates[["shove", "toll"]]
        self._index = index_obstacles(self._bounds, moved, before.edges)

    def set_immovables(self, points: Array, radii: Array, layers: Array) -> None:
        old, new = self.state.immovables, _statues(points, radii, layers)
        if not np.array_equal(old, new):
            is_known = np.isin(new[_STANCE], old[_STANCE])
            self.state.disturbances += new[~is_known][["at", "reach"]].tolist()
            self.state.immovables, self._index = new, None

    def index(self) -> Obstacles:
        if self._index is None:
            self._index = self._lay_out(self.state.immovables)
        return self._index

    def reindex(self, known: Obstacles | None) -> None:
        """After a restore. `known` is the index of the restored state, if that was kept."""
        self._index = known

    def index_with(self, points: Array, radii: Array, layers: Array) -> Obstacles:
        """What `index` would give after `set_immovables`."""
        immovables = _statues(points, radii, layers)
        is_same = np.array_equal(immovables, self.state.immovables)
        return self.index() if is_same else self._lay_out(immovables)

    @property
    def _positions(self) -> Array:
        return self._others[Crate.x.column[0]].view(POINT)

    @property
    def _rows(self) -> Array:
        """In the order of `crates`, since entities are numbered in the order they were added."""
        return self._others.select((Crate,)).rows

    def _lay_out(self, immovables: Array) -> Obstacles:
        forms, crates = self.crates.values(), np.zeros(len(self.crates), OBSTACLE)
        crates[["shove", "toll"]] = self._others[LOADS][self._rows]
        crates["at"], crates["pushable"] = self._positions[self._rows], True
        for name in ("reach", "opaque"):
            crates[name] = [getattr(form, name) for form in forms]
        statue_edges = np.tile(_STATUE_OUTLINE, len(immovables))
        for name in ("a", "b", "before"):
            statue_edges[name] *= np.repeat(immovables["reach"] / _STATUE_REACH, _STATUE_SIDES)
        sizes = [len(form.edges) for form in forms] + [_STATUE_SIDES] * len(immovables)
        both = np.concatenate([crates, immovables], dtype=OBSTACLE)
        both["last"] = np.cumsum(sizes)
        both["first"] = both["last"] - sizes
        edges = joined([*(form.edges for form in forms), statue_edges])
        return index_obstacles(self._bounds, both, edges)


def could_be_shoved_there(shape: BaseGeometry, floor: BaseGeometry) -> bool:
    """Shoving keeps only the outline off walls, so a crate's corners may go a hair into one."""
    return bool(floor.covers(_skinned(shape).buffer(CRATE_SKIN / 2)))


def _skinned(shape: BaseGeometry) -> BaseGeometry:
    return shape.buffer(-CRATE_SKIN, join_style="mitre")


def _statues(points: Array, radii: Array, layers: Array) -> Array:
    immovables = np.zeros(len(points), OBSTACLE)
    immovables["at"], immovables["toll"], immovables["reach"] = (
        points,
        _STATUE_TOLL,
        radii * _STATUE_REACH,
    )
    immovables["layer"] = layers
    return immovables
