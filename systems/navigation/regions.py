"""Goals that are more than a point: a shape, or a choice of places."""

import math
from typing import NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, Record, record
from footfall.systems.compiled import entry, kernel
from footfall.systems.references import by_reference
from footfall.systems.spatial.obstacles import offset_from_obstacle
from footfall.systems.spatial.outlines import joined

# `at` is always 0; with `first` and `last`, it lets an outline be measured like an obstacle's.
REGION = record(at=POINT, first=np.int32, last=np.int32, first_goal=np.int32, last_goal=np.int32)


class Region(NamedTuple):
    goals: Array  # points that a search may end at
    edges: Array  # the outline of the ground that counts as being there; may be empty


class Regions(NamedTuple):
    table: Array
    goals: Array
    edges: Array


def pack(regions: list[Region]) -> Regions:
    table = np.zeros(len(regions), REGION)
    for suffix, sizes in (
        ("", [len(region.edges) for region in regions]),
        ("_goal", [len(region.goals) for region in regions]),
    ):
        table["last" + suffix] = np.cumsum(sizes)
        table["first" + suffix] = table["last" + suffix] - sizes
    goals = np.concatenate([np.zeros(0, POINT), *(region.goals for region in regions)])
    return Regions(table, goals, joined([region.edges for region in regions]))


@kernel
def nearest_in(regions: Regions, region: Record, point: complex) -> complex:
    """The point of a region that is nearest as the crow flies: `point` itself, if it is inside."""
    away, inside = offset_from_obstacle(regions.edges, region, point)
    if inside:
        return point
    return point - away if away.real < math.inf else regions.goals[region.first_goal]


@entry
def nearest_in_place(regions: Regions, place: int, points: Array) -> None:
    """Replace each point with the nearest one of a region."""
    shared = by_reference(regions)
    for index in range(len(points)):
        points[index] = nearest_in(shared, regions.table[place], points[index])
