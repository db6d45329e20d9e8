"""Where agents may be put: checks on given points, and random free ones."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.records import POINT, Array, as_pairs
from footfall.game.arguments import show
from footfall.game.level import within_bounds
from footfall.systems.spatial.frames import Box
from footfall.systems.spatial.space import Space

_ROUNDS = 60
_MAX_BATCH = 2_000_000


def check_on_floor(space: Space, points: Array, action: str) -> None:
    """Raise, naming the wall, if a centre is inside one. Being too near one is allowed."""
    bad = np.flatnonzero(~np.isfinite(space.footing(points, 0.0)))
    if len(bad):
        point = complex(points[bad[0]])
        raise FootfallError(f"cannot {action} at {show(point)}: {_what_is_at(space, point)}")


def _what_is_at(space: Space, point: complex) -> str:
    if not within_bounds(space.layout.bounds, point):
        return f"it is outside the level, which spans {_span(space.layout.bounds)}"
    spot = shapely.Point(point.real, point.imag)
    for name, door in space.layout.doors.items():
        if not space.door_is_open[name] and door.shape.intersects(spot):
            return f"it is inside the shut door {name!r}"
    shapes = [wall.shape for wall in space.all_walls]
    if not shapes:
        return "it is on the level's edge"
    number = int(shapely.distance(shapes, spot).argmin())
    return f"it is inside wall {number}, which spans {_span(shapes[number].bounds)}"


def _span(box: Box) -> str:
    return f"{show(complex(box[0], box[1]))} to {show(complex(box[2], box[3]))}"


def free_points(
    space: Space,
    rng: np.random.Generator,
    count: int,
    within: BaseGeometry | None,
    radius: float,
    taken: Array,
) -> Array:
    """Random spots for discs, clear of walls, crates, the bodies in `taken` and each other."""
    box = space.layout.bounds if within is None else within.bounds
    room = (box[2] - box[0] + 2 * radius) * (box[3] - box[1] + 2 * radius)
    found, yield_rate = np.zeros(0, POINT), 0.5
    for _ in range(_ROUNDS if count * np.pi * radius**2 <= room else 0):
        if len(found) >= count:
            break
        batch = min(
            int(1.2 * (count - len(found)) / yield_rate) + 16, _MAX_BATCH, 50 * count + 20_000
        )
        x, y = rng.uniform(box[:2], box[2:], (batch, 2)).T
        spots = (x + 1j * y)[slice(None) if within is None else shapely.contains_xy(within, x, y)]
        spots = spots[space.lines_are_clear(spots, spots, radius)]
        spots = _clear_of(spots, radius, taken["at"], taken["radius"])
        spots = _clear_of(spots, radius, found, np.full(len(found), radius))
        spots = _apart(_clear_of_crates(space, spots, radius)[: 2 * (count - len(found))], radius)
        found, yield_rate = np.concatenate([found, spots]), max(len(spots) / batch, yield_rate / 4)
    if len(found) < count:
        raise FootfallError(
            f"there is no room for {count} bodies of radius {radius:g} there; "
            "ask for fewer, or for a smaller radius"
        )
    return found[:count]


def _close_pairs(these: Array, those: Array, distance: float) -> Array:
    tree = shapely.STRtree(shapely.points(as_pairs(those)))
    return tree.query(shapely.points(as_pairs(these)), "dwithin", distance)


def _clear_of(spots: Array, radius: float, others: Array, radii: Array) -> Array:
    if not len(others):
        return spots
    spot, other = _close_pairs(spots, others, radius + radii.max())
    return np.delete(spots, spot[np.abs(spots[spot] - others[other]) < radius + radii[other]])


def _apart(spots: Array, radius: float) -> Array:
    earlier, later = _close_pairs(spots, spots, 2 * radius)
    return np.delete(spots, later[earlier < later])


def _clear_of_crates(space: Space, spots: Array, radius: float) -> Array:
    tree = shapely.STRtree([space.obstacles.shape(crate) for crate in space.obstacles.crates])
    return np.delete(spots, tree.query(shapely.points(as_pairs(spots)), "dwithin", radius)[0])
