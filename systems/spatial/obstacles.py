"""Dynamic obstacles: crates and immovable agents. Going through one costs a penalty.

An agent is immovable if its speed is 0, or while it is at rest with infinite mass.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.body import bodies_of
from footfall.components.level_parts import Crate
from footfall.components.records import (
    NOBODY,
    POINT,
    Array,
    Ints,
    Record,
    as_pairs,
    bounded,
    record,
)
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows, table
from footfall.components.travel import ORDERS
from footfall.systems.agents import is_under_way
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.cell_grid import Box, cell_for, circle_round, frame_over, rows_along
from footfall.systems.spatial.hashing import SpatialHash, entries_along, hash_points
from footfall.systems.spatial.outlines import SEGMENT, joined, outline
from footfall.systems.spatial.vectors import (
    TOLERANCE,
    cross,
    length,
    offset_from_segment,
    separation,
    square,
)

OBSTACLE = record(
    at=POINT,
    shove=POINT,  # m that it is being pushed by this tick
    reach=bounded(np.float64, 0),  # m from `at` to its farthest corner
    penalty=bounded(np.float64, 0),  # in multiples of the obstacle cost
    first=np.int32,  # its outline, relative to `at`, is edges[first:last]
    last=np.int32,
    layer=np.int32,  # of an agent; a crate is on all of them
    pushable=np.bool_,
    opaque=np.bool_,
    is_parked=np.bool_,  # an agent that is immovable only while it rests
)

_CELLS_PER_OBSTACLE = 4
_ALREADY_IN = 0.9  # of a radius; a disc nearer than this has paid on an earlier leg


class Obstacles(NamedTuple):
    """The obstacles at one moment, crates first, hashed by their centres."""

    table: Annotated[Array, OBSTACLE]
    edges: Annotated[Array, SEGMENT]
    centres: SpatialHash
    reach: float  # the largest of any obstacle


class CrateOutlines(NamedTuple):
    """Crates' true outlines, for sight and rays. `Obstacles.edges` lie `CRATE_SKIN` inside."""

    edges: Annotated[Array, SEGMENT]  # about each one's centre; an owner is its place in the table
    starts: Ints  # where each one's edges begin
    overhang: float  # m by which any goes beyond its `reach`


def index_obstacles(bounds: Box, table: Array, edges: Array) -> Obstacles:
    frame = frame_over(bounds, cell_for(bounds, 1 + _CELLS_PER_OBSTACLE * len(table)))
    reach = float(table["reach"].max(initial=0.0))
    return Obstacles(table, edges, hash_points(frame, table["at"]), reach)


@kernel
def offset_from_obstacle(edges: Array, obstacle: Record, point: complex) -> tuple[complex, bool]:
    """The vector to `point` from the nearest point of an outline, and whether it is inside."""
    local = point - obstacle.at
    nearest, inside = complex(np.inf, 0.0), False
    for index in range(obstacle.first, obstacle.last):
        a, b = edges[index].a, edges[index].b
        away = offset_from_segment(local, a, b)
        if square(away) < square(nearest):
            nearest = away
        if (a.imag > local.imag) != (b.imag > local.imag):
            inside ^= (cross(b - a, local - a) > 0.0) == (b.imag > a.imag)
    return nearest, inside


@kernel
def penalties_along(ground: Any, a: complex, b: complex, radius: float) -> tuple[float, int]:
    """The penalties of the obstacles that a disc runs into from `a` to `b`, and the first of them.

    `ground` has the `obstacles`, the disc's `layer`, and whether it `flies`.
    """
    obstacles = ground.obstacles
    total, first, first_distance = 0.0, NOBODY, np.inf
    centres, margin = obstacles.centres, obstacles.reach + radius
    if len(obstacles.table) == 0:
        return total, first
    for row in range(*rows_along(centres.frame, a, b, margin)):
        for index in range(*entries_along(centres, row, a, b, margin)):
            number = centres.entries[index].owner
            obstacle = obstacles.table[number]
            is_met = not ground.flies if obstacle.pushable else obstacle.layer == ground.layer
            if is_met and _runs_into(obstacles.edges, obstacle, a, b, radius):
                total += obstacle.penalty
                if square(obstacle.at - a) < first_distance:
                    first, first_distance = number, square(obstacle.at - a)
    return total, first


@kernel
def _runs_into(edges: Array, obstacle: Record, a: complex, b: complex, radius: float) -> bool:
    """Whether a disc enters it along ab. So it costs the same on a fine grid as on one edge."""
    if length(offset_from_segment(obstacle.at, a, b)) >= obstacle.reach + radius:
        return False
    if obstacle.is_parked:  # by its disc, since one who is up against that is inside the outline
        body = disc_radius(obstacle)
        gap = length(a - obstacle.at) - body
        least = length(offset_from_segment(obstacle.at, a, b)) - body
        return bool(gap >= _ALREADY_IN * radius and least < min(radius, gap) - TOLERANCE)
    away, inside = offset_from_obstacle(edges, obstacle, a)
    if inside or length(away) < _ALREADY_IN * radius:
        return False
    limit = min(radius, length(away)) - TOLERANCE
    for edge in edges[obstacle.first : obstacle.last]:
        if square(separation(a - obstacle.at, b - obstacle.at, edge.a, edge.b)) < limit * limit:
            return True
    return False


# A crate's outline is drawn this far inside its shape and kept this far from walls. So the shape
# can touch a wall while the outline always has a direction away from it.
CRATE_SKIN = 2e-4  # m
CRATE_TOLERANCE = 2 * CRATE_SKIN  # m that a resting body may be in the shape; deepest at a corner

LOADS = table("loads", shove=POINT, penalty=(np.float64, 1.0))  # as in `OBSTACLE`

_IMMOVABLE_PENALTY = 1000.0  # shoving any crate beats walking into an agent that will never move
_DISC_SIDES = 12
_PLACEMENT = ["at", "reach", "layer"]
_DISC = shapely.Point(0, 0).buffer(1 / np.cos(np.pi / _DISC_SIDES), quad_segs=_DISC_SIDES // 4)
_DISC_OUTLINE = outline(_DISC, solid=True)
_DISC_REACH = abs(_DISC_OUTLINE["a"][0])  # radii


@inline
def disc_radius(obstacle: Record) -> float:
    """The radius of an immovable agent."""
    return float(obstacle.reach / _DISC_REACH)


class CrateShape(NamedTuple):
    """What never changes about a crate. It slides, and does not turn."""

    number: int  # counts from 1 in the order that they were added
    shape: BaseGeometry  # about its centroid
    edges: Annotated[Array, SEGMENT]
    reach: float
    opaque: bool


@dataclass
class ObstacleState(Resource, key="obstacles"):
    """Which crates and immovable agents there are."""

    crates: dict[int, CrateShape] = field(default_factory=dict)  # by entity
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
        self._bounds, self._agents, self._others = bounds, store.agents, store.others
        self.state = store.add_resource(ObstacleState())
        self.on_shoved: list[Callable[[Array, Array], None]] = []  # with crates' rows and steps
        self._index: Obstacles | None = None
        self._outlines: CrateOutlines | None = None
        self._outline_by_id: dict[int, tuple[BaseGeometry, Array]] = {}  # keeps each shape alive

    @property
    def crates(self) -> dict[int, CrateShape]:
        return self.state.crates

    def add(self, entity: int, shape: BaseGeometry, opaque: bool) -> None:
        """Give a shape to an entity that has a `Crate`, and put it where that shape is."""
        centre = shape.centroid
        local = affinity.translate(shape, -centre.x, -centre.y)
        edges = outline(_inset(local), solid=True)
        reach = float(np.abs(edges["a"]).max(initial=0.0))
        self.state.added, self._outlines = self.state.added + 1, None
        self.crates[entity] = CrateShape(self.state.added, local, edges, reach, opaque)
        self.place(entity, complex(centre.x, centre.y))

    def remove(self, entity: int) -> None:
        del self.crates[entity]
        self.drop_caches()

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

    def crate_shapes_near(self, box: Box) -> list[BaseGeometry]:
        return [*map(self.shape, self.crates_near(box))]

    def shapes_near(self, layer: int, box: Box) -> list[BaseGeometry]:
        """Those of the crates, and of the parked bodies on a layer, that may overlap `box`."""
        (centre, reach), bodies = circle_round(box), self.state.immovables
        bodies = bodies[bodies["is_parked"] & (bodies["layer"] == layer)]
        bodies = bodies[abs(bodies["at"] - centre) <= bodies["reach"] + reach]
        discs = shapely.buffer(shapely.points(as_pairs(bodies["at"])), bodies["reach"])
        return [*self.crate_shapes_near(box), *discs]

    def place(self, entity: int, at: complex) -> None:
        row = self._others.row_of[entity]
        self._positions[row], self._index = at, None
        self._others.clear(LOADS, row)
        self.state.disturbances.append((at, self.crates[entity].reach))

    def take_moves(self, moved: Array) -> None:
        """Adopt a copy of the table in which crates have been shoved. Searches keep the old one."""
        before, crates = self.index(), moved[: len(self.crates)]
        has_moved = moved["at"] != before.table["at"]
        self.state.disturbances += moved[has_moved][["at", "reach"]].tolist()
        self._positions[self._rows] = crates["at"]
        self._others[LOADS][self._rows] = crates[["shove", "penalty"]]
        self._index = index_obstacles(self._bounds, moved, before.edges)
        for hook in self.on_shoved:
            hook(self._rows, crates["at"] - before.table["at"][: len(crates)])

    def update_immovables(self) -> None:
        old, new = self.state.immovables, self._find_immovables()
        if old.tobytes() != new.tobytes() and not np.array_equal(old, new):  # bytes are quicker
            is_known = np.isin(new[_PLACEMENT], old[_PLACEMENT])
            self.state.disturbances += new[~is_known][["at", "reach"]].tolist()
            self.state.immovables, self._index = new, None

    def index(self) -> Obstacles:
        if self._index is None:
            self._index = self._build_index(self.state.immovables)
        return self._index

    def after_restore(self) -> None:
        """Drop the index, unless there were no obstacles and there are none."""
        if (
            self._index is None
            or len(self._index.table)
            or self.crates
            or len(self.state.immovables)
        ):
            self.drop_caches()

    def drop_caches(self) -> None:
        self._index = self._outlines = None

    def outlines(self) -> CrateOutlines:
        if self._outlines is None:
            known, crates = self._outline_by_id, self.crates.values()
            shapes = [crate.shape for crate in crates]
            pairs = [known.get(id(it)) or (it, outline(it, solid=True)) for it in shapes]
            self._outline_by_id = {id(pair[0]): pair for pair in pairs}
            edges = joined([edges for _, edges in pairs], owner=range(len(pairs)))
            starts = edges["owner"].searchsorted(np.arange(len(pairs) + 1))
            beyond = np.abs(edges["a"]) - np.array([it.reach for it in crates])[edges["owner"]]
            self._outlines = CrateOutlines(edges, starts, float(beyond.max(initial=0.0)))
        return self._outlines

    def index_once_updated(self) -> Obstacles:
        """What `index` would give after `update_immovables`."""
        immovables = self._find_immovables()
        is_same = np.array_equal(immovables, self.state.immovables)
        return self.index() if is_same else self._build_index(immovables)

    def index_with(self, rows: Array, penalty: float) -> Obstacles:
        """What `index` would give if these agents were parked too."""
        parked = self._discs_of(rows, penalty)
        parked["is_parked"] = True
        return self._build_index(np.concatenate([self.state.immovables, parked], dtype=OBSTACLE))

    @property
    def _positions(self) -> Array:
        return self._others[Crate.x.column[0]].view(POINT)

    @property
    def _rows(self) -> Array:
        """The crates' rows, in the order of `crates`: entities are numbered as they are added."""
        return self._others.select((Crate,)).rows

    def _find_immovables(self) -> Array:
        """An `OBSTACLE` for each immovable agent."""
        bodies = bodies_of(self._agents)
        is_immovable = bodies.body["speed"] == 0
        if len(heavy := (bodies.body["mass"] == np.inf).nonzero()[0]):
            is_still = (bodies.velocity[heavy] == 0) & (bodies.intent[heavy] == 0)
            is_immovable[heavy] |= is_still & ~is_under_way(self._agents[ORDERS]["status"][heavy])
        rows = np.flatnonzero(is_immovable & (bodies.entities != 0))
        return self._discs_of(rows, _IMMOVABLE_PENALTY)

    def _discs_of(self, rows: Array, penalty: float) -> Array:
        bodies, found = bodies_of(self._agents), np.zeros(len(rows), OBSTACLE)
        found["at"], found["reach"] = bodies.at[rows], bodies.body["radius"][rows] * _DISC_REACH
        found["penalty"], found["layer"] = penalty, bodies.body["layer"][rows]
        found["is_parked"] = bodies.body["speed"][rows] > 0
        return found

    def _build_index(self, immovables: Array) -> Obstacles:
        forms, crates = self.crates.values(), np.zeros(len(self.crates), OBSTACLE)
        crates[["shove", "penalty"]] = self._others[LOADS][self._rows]
        crates["at"], crates["pushable"] = self._positions[self._rows], True
        for name in ("reach", "opaque"):
            crates[name] = [getattr(form, name) for form in forms]
        disc_edges = np.tile(_DISC_OUTLINE, len(immovables))
        for name in ("a", "b", "before"):
            disc_edges[name] *= np.repeat(immovables["reach"] / _DISC_REACH, _DISC_SIDES)
        sizes = [len(form.edges) for form in forms] + [_DISC_SIDES] * len(immovables)
        both = np.concatenate([crates, immovables], dtype=OBSTACLE)
        both["last"] = np.cumsum(sizes)
        both["first"] = both["last"] - sizes
        edges = joined([*(form.edges for form in forms), disc_edges])
        return index_obstacles(self._bounds, both, edges)


def could_be_shoved_there(shape: BaseGeometry, floor: BaseGeometry) -> bool:
    """Whether a crate fits on `floor`. As when it is shoved, corners may go a hair into walls."""
    return bool(floor.covers(_inset(shape).buffer(CRATE_SKIN / 2)))


def _inset(shape: BaseGeometry) -> BaseGeometry:
    return shape.buffer(-CRATE_SKIN, join_style="mitre")
