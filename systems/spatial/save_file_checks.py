"""Checks a loaded file's walls and obstacles against the level, before a kernel reads them."""

from footfall.components import Crate
from footfall.components.errors import require
from footfall.components.level_parts import Layout
from footfall.components.store import Store
from footfall.systems.spatial.obstacles import ObstacleState
from footfall.systems.spatial.space import CHANGES_KEPT, WallState
from footfall.systems.spatial.static_geometry import WallPlan

_MOST_CELLS = 1 << 22  # in a spatial hash


def check_space(store: Store, layout: Layout) -> None:
    walls, obstacles = store.resource(WallState), store.resource(ObstacleState)
    require(list(walls.door_is_open) == list(layout.doors), "its doors disagree")
    check_plan(walls.plan, layout)
    require(len(walls.changes) == min(walls.version, CHANGES_KEPT), "changes are missing")
    crates = store.others.select((Crate,)).entities.tolist()
    require(list(obstacles.crates) == crates, "its crates disagree")
    require([each.reach >= 0 for each in obstacles.crates.values()], "an obstacle is wrong")
    require(~obstacles.immovables["pushable"], "an obstacle is wrong")


def check_plan(plan: WallPlan, layout: Layout) -> None:
    for gone, new, own, what in (
        (plan.removed, plan.added, layout.walls, "wall"),
        (plan.cleared, plan.laid, layout.terrain, "patch"),
    ):
        require(gone == tuple(sorted(set(gone) & set(range(len(own))))), f"a {what} is missing")
        require(len({*map(id, [*new, *own])}) == len(new) + len(own), f"a {what} is there twice")
    grid, (left, bottom, right, top) = plan.frame, layout.bounds
    require(grid.columns * grid.rows <= _MOST_CELLS, "a hash is too large")
    reach = complex(grid.columns, grid.rows) * grid.cell * (1 + 1e-9)
    is_large_enough = reach.real >= right - left and reach.imag >= top - bottom
    require(grid.origin == complex(left, bottom) and is_large_enough, "a hash misses the level")
