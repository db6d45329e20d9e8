"""Where agents may be put: checks on given points, and random free ones."""

from collections.abc import Callable
from itertools import combinations, compress

import numpy as np
import shapely
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry

from footfall.components.access import Rule
from footfall.components.body import Body, bodies_of
from footfall.components.errors import FootfallError, OutOfMemoryError
from footfall.components.records import POINT, Array, as_pairs
from footfall.systems.arguments import show
from footfall.systems.memory_limits import require_memory
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.cell_grid import Box, inside, padded
from footfall.systems.spatial.space import Space

_Sieve = Callable[[Array], Array]  # keeps the spots where a body can stand
_ROUNDS = 40
_SPOT_BYTES = 1200  # at most, for each while they are being found
_MAX_BATCH = 500_000
_SATURATED = 0.1
_FEW_PAIRS = 10_000  # trying them all is quicker than building a tree
_HANDFUL = 12
_LATTICE_SLACKS = (1.4, 1.3, 1.2, 1.1, 1.05, 1.001)


def check_on_floor(space: Space, points: Array, action: str, rule: Rule) -> None:
    """Raise, naming the wall, if a centre is inside one that stops it.

    Being too near one is allowed, and so is ground that it may not enter: it is moved clear.
    """
    is_on_floor = np.isfinite(space.depenetrate(points, 0.0, space.walls_for(rule, fenced=False)))
    if np.count_nonzero(is_on_floor) < len(points):
        point = complex(points[is_on_floor.argmin()])
        raise FootfallError(f"cannot {action} at {show(point)}: {_what_is_at(space, point)}")


def _what_is_at(space: Space, point: complex) -> str:
    if not inside(np.array([point]), space.layout.bounds)[0]:
        return f"it is outside the level, which spans {_span(space.layout.bounds)}"
    spot = shapely.Point(point.real, point.imag)
    for slot, door in space.geometry.door_set.near(spot.bounds).items():
        if not space.doors[slot] and door.shape.intersects(spot):
            return f"it is inside the shut door {door.name!r}"
    if not (shapes := [*map(space.shape_of, space.all_walls)]):
        return "it is on the level's edge"
    number = int(shapely.distance(shapes, spot).argmin())
    return f"it is inside wall {number}, which spans {_span(shapes[number].bounds)}"


def _span(box: Box) -> str:
    return f"{show(complex(box[0], box[1]))} to {show(complex(box[2], box[3]))}"


def free_spots(
    world: PluginHost, count: int, within: BaseGeometry | None, radius: float, rule: Rule
) -> Array:
    """Random spots where discs fit. If there is no room, it raises, and has drawn no numbers."""
    require_memory(count * _SPOT_BYTES, f"a search for {count:,} spots", "ask for fewer")
    space, rng, bodies = world.space, world.rng, bodies_of(world.agents)
    rows, state = bodies.entities.nonzero()[0], rng.bit_generator.state
    taken = bodies.at[rows], world.agents.column(Body.radius.column)[rows]

    def keep_free(spots: Array) -> Array:
        if within is not None:
            spots = spots[shapely.contains_xy(within, spots.real, spots.imag)]
        spots = spots[space.lines_are_clear(spots, spots, radius, space.walls_for(rule))]
        return clear_of_crates(space, clear_of(spots, radius, *taken), radius)

    box = space.geometry.floor_bounds if within is None else within.bounds
    left, bottom, right, top = padded(box, radius)
    may_fit = count * np.pi * radius**2 <= (right - left) * (top - bottom)
    try:
        for find in (_by_sampling, _by_lattice) if may_fit else ():
            if len(spots := find(rng, count, box, radius, keep_free)) >= count:
                return spots[:count]
    except MemoryError:
        rng.bit_generator.state = state
        raise OutOfMemoryError(f"there is not enough memory to find {count:,} spots") from None
    rng.bit_generator.state = state
    advice = "ask for fewer, or for a smaller radius"
    raise FootfallError(f"there is no room for {count} bodies of radius {radius:g} there; {advice}")


def _by_sampling(rng: Generator, count: int, box: Box, radius: float, keep_free: _Sieve) -> Array:
    """Rejection sampling, until too many of the samples on free ground meet an earlier one."""
    found, hit_rate, (left, bottom, right, top) = np.zeros(0, POINT), 0.5, box
    for _ in range(_ROUNDS):
        if not (missing := count - len(found)):
            break
        tries = min(int(1.2 * missing / hit_rate) + 64, _MAX_BATCH)
        offsets = rng.random((tries, 2))  # `rng.uniform` has slow checks
        offsets *= right - left, top - bottom
        hits = keep_free(offsets.view(POINT).ravel() + complex(left, bottom))
        hit_rate, hits = max(len(hits) / tries, hit_rate / 4), hits[: 2 * missing + 64]
        fresh = clear_of(hits, radius, found, np.full(len(found), radius)) if len(found) else hits
        more = _first_apart(fresh, radius, missing)
        found = np.concatenate([found, more]) if len(found) else more
        if len(fresh) < _SATURATED * len(hits) or (tries == _MAX_BATCH and not len(hits)):
            break
    return found


def _by_lattice(rng: Generator, count: int, box: Box, radius: float, keep_free: _Sieve) -> Array:
    """A jittered hexagonal lattice, which covers 90% of the ground to sampling's 55%."""
    left, bottom, right, top = box
    for slack in _LATTICE_SLACKS:
        pitch = 2 * radius * slack
        if (right - left) * (top - bottom) >= _MAX_BATCH * 4 * pitch**2:
            break
        rows = np.arange(bottom + pitch / 2, top, pitch * np.sqrt(0.75))
        columns = np.arange(left + pitch / 2, right, pitch)
        spots = (columns + (1j * rows + np.arange(len(rows)) % 2 * pitch / 2)[:, None]).ravel()
        jitter = (pitch / 2 - radius) * rng.random(len(spots))
        spots = keep_free(spots + jitter * np.exp(2j * np.pi * rng.random(len(spots))))
        if len(spots) >= count:
            return rng.permutation(spots)
    return np.zeros(0, POINT)


def clear_of_crates(space: Space, spots: Array, radius: float) -> Array:
    obstacles = space.obstacles
    if not (obstacles.crates and len(spots)):
        return spots
    pairs = as_pairs(spots)
    # Moving a shape into place is slow, so only those whose boxes come near are.
    boxes = shapely.bounds([form.shape for form in obstacles.crates.values()])
    at = as_pairs(obstacles.index().table["at"][: len(boxes)])
    is_near = at + boxes[:, :2] <= pairs.max(axis=0) + radius
    is_near &= at + boxes[:, 2:] >= pairs.min(axis=0) - radius
    near = compress(obstacles.crates, is_near.all(axis=1))
    crates = shapely.STRtree([obstacles.shape(crate) for crate in near])
    return np.delete(spots, crates.query(shapely.points(pairs), "dwithin", radius)[0])


def _close_pairs(these: Array, those: Array, distance: float) -> Array:
    tree = shapely.STRtree(np.asarray(shapely.points(as_pairs(those))))
    return tree.query(shapely.points(as_pairs(these)), "dwithin", distance)


def clear_of(spots: Array, radius: float, others: Array, radii: Array) -> Array:
    """The spots whose discs overlap none of the other discs."""
    if not len(others):
        return spots
    if len(spots) * len(others) <= _FEW_PAIRS:
        clear: Array = spots[~(np.abs(spots - others[:, None]) < radius + radii[:, None]).any(0)]
        return clear
    spot, other = _close_pairs(spots, others, radius + radii.max())
    return np.delete(spots, spot[np.abs(spots[spot] - others[other]) < radius + radii[other]])


def apart(spots: Array, radius: float) -> Array:
    """The spots whose discs touch no earlier one."""
    if 0 < len(spots) ** 2 <= _FEW_PAIRS:
        first_touched = (np.abs(spots[:, None] - spots) <= 2 * radius).argmax(axis=1)
        kept: Array = spots[first_touched == np.arange(len(spots))]
        return kept
    earlier, later = _close_pairs(spots, spots, 2 * radius)
    return np.delete(spots, later[earlier < later])


def _first_apart(spots: Array, radius: float, count: int) -> Array:
    """The first `count` that touch no earlier one. A handful seldom do, which is quick to see."""
    if count <= _HANDFUL:
        pairs = combinations(spots[:count].tolist(), 2)
        if all(abs(one - other) > 2 * radius for one, other in pairs):
            return spots[:count]
    return apart(spots, radius)[:count]
