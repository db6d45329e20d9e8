"""Goals that are more than a point: a shape, or a choice of places."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, Points, Record, grown, record
from footfall.systems.jit.compiled import entry, kernel
from footfall.systems.spatial.obstacles import offset_from_obstacle
from footfall.systems.spatial.outlines import SEGMENT
from footfall.systems.spatial.vectors import square

# `at` is always 0; with `first` and `last`, it lets an outline be measured like an obstacle's.
REGION = record(
    at=POINT,
    first=np.int32,
    last=np.int32,
    first_goal=np.int32,
    last_goal=np.int32,
    first_interior=np.int32,
    last_interior=np.int32,
)
# By array: how the names of its `first` and `last` end.
SUFFIXES = {"goals": "_goal", "edges": "", "interiors": "_interior"}


class Region(NamedTuple):
    """A goal that is a shape, or a choice of points."""

    goals: Array  # points that a search may end at
    edges: Array  # the outline that being there is measured from; may be empty
    interiors: Array  # a point well inside each piece of that ground


class Regions(NamedTuple):
    """Several regions in flat arrays, for kernels."""

    table: Annotated[Array, REGION]
    goals: Annotated[Array, POINT]
    edges: Annotated[Array, SEGMENT]
    interiors: Annotated[Array, POINT]


def pack(regions: list[Region]) -> Regions:
    table, packed = np.zeros(len(regions), REGION), {}
    for part, suffix in SUFFIXES.items():
        kind = SEGMENT if part == "edges" else POINT
        arrays = [getattr(region, part) for region in regions]
        sizes = [len(array) for array in arrays]
        table["last" + suffix] = np.cumsum(sizes)
        table["first" + suffix] = table["last" + suffix] - sizes
        packed[part] = np.concatenate([np.zeros(0, kind), *arrays], dtype=kind)
    return Regions(table, **packed)


def only(regions: Regions, places: Array) -> Regions:
    """The regions at some places, packed afresh."""
    table, packed = regions.table[places], {}
    for part, suffix in SUFFIXES.items():
        firsts, lasts = table["first" + suffix], table["last" + suffix]
        sizes = lasts - firsts
        packed[part] = getattr(regions, part).take(indexes_in(firsts, lasts))
        lasts[:] = np.cumsum(sizes)
        firsts[:] = lasts - sizes
    return Regions(table, **packed)


def indexes_in(firsts: Array, lasts: Array) -> Array:
    """Each `range(first, last)`, end to end."""
    sizes = lasts - firsts
    return np.asarray(np.arange(sizes.sum()) + np.repeat(lasts - np.cumsum(sizes), sizes))


class RegionIndex:
    """Finds a region among packed ones, or adds it, in a time that does not grow with them.

    Snapshots share `Regions`, so one is never changed: the next is a longer view of its arrays.
    """

    def __init__(self, regions: Regions) -> None:
        self.regions = self._room = regions  # with no room to spare, so the first to add copies
        self._places: dict[bytes, int] = {}
        for place, (_, first, last, first_goal, last_goal, *_) in enumerate(regions.table.tolist()):
            key = _key(regions.goals[first_goal:last_goal], regions.edges[first:last])
            self._places.setdefault(key, place)

    def place_of(self, region: Region) -> int:
        """The number of a region. Equal regions share one."""
        key = _key(region.goals, region.edges)
        if key not in self._places:
            self._append(region)
            self._places[key] = len(self.regions.table) - 1
        return self._places[key]

    def _append(self, region: Region) -> None:
        starts = [len(array) for array in self.regions]
        ends = [start + size for start, size in zip(starts, (1, *map(len, region)), strict=True)]
        room = Regions(*map(grown, self._room, ends))
        (place, goal, edge, interior), (_, last_goal, last_edge, last_interior) = starts, ends
        room.table[place] = 0j, edge, last_edge, goal, last_goal, interior, last_interior
        room.goals[goal:last_goal], room.edges[edge:last_edge] = region.goals, region.edges
        room.interiors[interior:last_interior] = region.interiors
        self.regions = Regions(*[array[:end] for array, end in zip(room, ends, strict=True)])
        self._room = room


def _key(goals: Array, edges: Array) -> bytes:
    return goals.tobytes() + b"|" + edges["a"].tobytes()


@kernel
def nearest_interior(regions: Regions, region: Record, point: complex) -> complex:
    """The one of a region's interior points that is nearest to `point`."""
    best: complex = regions.interiors[region.first_interior]
    for interior in regions.interiors[region.first_interior : region.last_interior]:
        if square(interior - point) < square(best - point):
            best = interior
    return best


@kernel
def nearest_in(regions: Regions, region: Record, point: complex) -> complex:
    """The point of a region that is nearest as the crow flies: `point` itself, if it is inside."""
    away, inside = offset_from_obstacle(regions.edges, region, point)
    if inside:
        return point
    return point - away if away.real < math.inf else regions.goals[region.first_goal]


@entry
def nearest_in_place(regions: Regions, place: int, points: Points) -> None:
    """Replace each point with the nearest one of a region."""
    for index in range(len(points)):
        points[index] = nearest_in(regions, regions.table[place], points[index])
