"""Moves agents and crates out of walls, whether they were put there or a wall came to them."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.records import Array, as_pairs
from footfall.components.store import Store
from footfall.systems.spatial.eviction import nearest_fit, nearest_room
from footfall.systems.spatial.frames import inside, padded
from footfall.systems.spatial.space import Space


def find_footing(store: Store, space: Space, rows: Array) -> None:
    """Bodies that were put too near a wall, or inside one, step out."""
    bodies = store.bodies
    spots = space.footing(bodies["at"][rows], bodies["radius"][rows])
    for index in np.flatnonzero(~np.isfinite(spots)).tolist():
        body = bodies[rows[index]]
        spots[index] = nearest_room(space, body["at"], body["radius"])
    bodies["at"][rows] = spots


def clear_out_of(store: Store, space: Space, shape: BaseGeometry) -> None:
    """Move agents and crates off a wall or door that has just appeared."""
    at, radii = store.bodies["at"], store.bodies["radius"]
    is_near = inside(at, padded(shape.bounds, radii.max(initial=0.0)))
    rows = np.flatnonzero(is_near & store.bodies["alive"])
    gaps = shapely.distance(shape, shapely.points(as_pairs(at[rows])))
    for row in rows[gaps <= radii[rows]].tolist():
        at[row] = nearest_room(space, at[row], radii[row], shape)
        store.displace(row)
    for crate in space.obstacles.crates_near(shape.bounds):
        outline = space.obstacles.shape(crate)
        if outline.intersection(shape).area > 0 and (shift := nearest_fit(space, outline)):
            space.place_crate(crate, space.obstacles.position(crate) + shift)
