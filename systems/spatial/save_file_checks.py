"""Checks a loaded file's walls and obstacles against the level, before a kernel reads them."""

import numpy as np

from footfall.components import Crate
from footfall.components.errors import require
from footfall.components.level_parts import MAX_COST
from footfall.components.store import Store
from footfall.systems.spatial.cell_grid import Box, CellGrid, inside
from footfall.systems.spatial.door_set import DoorSet
from footfall.systems.spatial.level_floor import FLOOR_KINDS
from footfall.systems.spatial.obstacles import ObstacleState
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.wall_plan import MergedGround, WallPlan
from footfall.systems.spatial.wall_state import CHANGES_KEPT, WallState

_MOST_CELLS = 1 << 22  # in a spatial hash


def check_space(store: Store, space: Space) -> None:
    """Raise unless `store` fits the level of `space`, which is a new world's."""
    walls, obstacles = store.resource(WallState), store.resource(ObstacleState)
    check_plan(walls.plan, space)
    names = space.door_set_of(walls.plan).slots
    require(walls.door_is_open.keys() == names.keys(), "its doors disagree")
    require(len(walls.changes) == min(walls.version, CHANGES_KEPT), "changes are missing")
    crates = store.others.select((Crate,)).entities.tolist()
    require(list(obstacles.crates) == crates, "its crates disagree")
    require([each.reach >= 0 for each in obstacles.crates.values()], "an obstacle is wrong")
    require(~obstacles.immovables["pushable"], "an obstacle is wrong")


def check_plan(plan: WallPlan, space: Space) -> None:
    layout = space.layout
    for gone, new, own, what in (
        (plan.removed, plan.added, layout.walls, "wall"),
        (plan.cleared, plan.laid, layout.terrain, "patch"),
    ):
        require(_are_numbers_below(gone, len(own)), f"a {what} is missing")
        require(len({*map(id, [*new, *own])}) == len(new) + len(own), f"a {what} is there twice")
    _check_frame(plan.frame, layout.bounds)
    carved = {each.wall for each in plan.carved if each.parts.members}
    require(len(carved.intersection(plan.walls(layout))) == len(plan.carved), "a wall is missing")
    require(plan.merged is not None or not carved, "its outlines are missing")
    if plan.merged is not None:
        _check_merged(plan.merged, space)
    if plan.doors is not None:
        _check_doors(plan.doors, layout.bounds)
    for link in plan.links or ():
        ends = np.array([complex(*link.start), complex(*link.end)])
        require(0 <= link.cost <= MAX_COST and inside(ends, layout.bounds).all(), "a link is wrong")


def _are_numbers_below(numbers: tuple[int, ...], count: int) -> bool:
    return numbers == tuple(sorted(set(numbers) & set(range(count))))


def _check_frame(grid: CellGrid, bounds: Box) -> None:
    left, bottom, right, top = bounds
    require(grid.columns * grid.rows <= _MOST_CELLS, "a hash is too large")
    reach = complex(grid.columns, grid.rows) * grid.cell * (1 + 1e-9)
    is_large_enough = reach.real >= right - left and reach.imag >= top - bottom
    require(grid.origin == complex(left, bottom) and is_large_enough, "a hash misses the level")


def _check_merged(merged: MergedGround, space: Space) -> None:
    _check_frame(merged.terrain.frame, space.layout.bounds)
    require(len(merged.floors) == len(FLOOR_KINDS), "its outlines are missing")
    for blocks, edits in zip(FLOOR_KINDS, merged.floors, strict=True):
        count = space.geometry.builder.floor(blocks).mass_count if edits.opened else 0
        require(_are_numbers_below(edits.opened, count), "a wall is missing")
    for islands in (merged.walls, *(each.islands for each in merged.floors)):
        require([each.sort.blocks > 0 for each in islands.members], "a wall is wrong")
    sorts = {each.sort for each in merged.terrain.islands.members}
    require([not it.blocks and it.cost > 0 and it.speed > 0 for it in sorts], "a patch is wrong")


def _check_doors(doors: DoorSet, bounds: Box) -> None:
    count, slots = len(doors.members) - doors.names.count(None), doors.thresholds["door"]
    require(doors.bounds == bounds and len(doors.slots) == count, "its doors disagree")
    require(np.isin(slots, list(doors.slots.values())), "a threshold has no door")
    require(doors.thresholds["max_flow"] >= 0, "a threshold is wrong")
