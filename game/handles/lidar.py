"""Lidar, for one agent or a group."""

from functools import lru_cache

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError, number, positive, whole
from footfall.components.records import Array
from footfall.game.world import World
from footfall.systems.spatial.raycast.lidar import fan_of
from footfall.systems.spatial.raycast.ray_caster import RayCaster

MAX_RAYS = 4096  # for each agent
MAX_READINGS = 20_000_000  # in one call, which is 160 MB

_kept_fan = lru_cache(16)(fan_of)


def scan(world: World, rows: Array, rays: int, reach: float, fov: float) -> Array:
    count = whole(rays, "rays", least=1, most=MAX_RAYS)
    reach = number(reach, "range", least=0, most=MAX_COORDINATE)
    fov = positive(fov, "fov", most=360)
    if len(rows) * count > MAX_READINGS:
        raise FootfallError(
            f"lidar gives up to {MAX_READINGS:,} readings at once, not {len(rows):,} agents × "
            f"{count:,} rays; ask for a slice of the group at a time"
        )
    return world.get(RayCaster).scan(rows, _kept_fan(count, reach, fov))
