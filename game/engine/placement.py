"""Where agents may be put: checks on given points, and random free ones."""

from itertools import combinations, compress
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.access import Rule
from footfall.components.body import Body, bodies_of
from footfall.components.errors import FootfallError, OutOfMemoryError
from footfall.components.records import POINT, Array, as_pairs
from footfall.game.arguments import show
from footfall.game.levels.base import within_bounds
from footfall.systems.memory import require_memory
from footfall.systems.spatial.cell_grid import Box, padded
from footfall.systems.spatial.space import Space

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


def free_spots(
    space: Space,
    rng: np.random.Generator,
    count: int,
    within: BaseGeometry | None,
    radius: float,
    rule: Rule,
) -> Array:
    """If there is no room, it raises and leaves `rng` as it was."""
    require_memory(count * _SPOT_BYTES, f"a search for {count:,} spots", "ask for fewer")
    agents, state = space.store.agents, rng.bit_generator.state
    bodies = bodies_of(agents)
    rows, box = (
        bodies.entities.nonzero()[0],
        space.floor_bounds if within is None else within.bounds,
    )
    taken = bodies.at[rows], agents.column(Body.radius.column)[rows]
    scatterer = Scatterer(space, rng, within, box, radius, rule, *taken)
    try:
        return scatterer.scatter(count)
    except FootfallError:
        rng.bit_generator.state = state
        raise
    except MemoryError:
        rng.bit_generator.state = state
        raise OutOfMemoryError(f"there is not enough memory to find {count:,} spots") from None


class Scatterer(NamedTuple):
    """Random spots for discs, clear of walls, crates, the bodies in `taken` and each other."""

    space: Space
    rng: np.random.Generator
    within: BaseGeometry | None
    box: Box  # round all the ground that may be free
    radius: float
    rule: Rule
    taken: Array  # their centres ...
    taken_radii: Array

    def scatter(self, count: int) -> Array:
        left, bottom, right, top = padded(self.box, self.radius)
        if count * np.pi * self.radius**2 <= (right - left) * (top - bottom):
            for method in (self._by_darts, self._by_lattice):
                if len(spots := method(count)) >= count:
                    return spots[:count]
        raise FootfallError(
            f"there is no room for {count} bodies of radius {self.radius:g} there; "
            "ask for fewer, or for a smaller radius"
        )

    def _by_darts(self, count: int) -> Array:
        """Throws darts, until too many of those that hit free ground hit an earlier dart."""
        found, hit_rate = np.zeros(0, POINT), 0.5
        for _ in range(_ROUNDS):
            missing = count - len(found)
            if not missing:
                break
            throws = min(int(1.2 * missing / hit_rate) + 64, _MAX_BATCH)
            hits = self._free(self._darts(throws))
            hit_rate, hits = max(len(hits) / throws, hit_rate / 4), hits[: 2 * missing + 64]
            fresh = hits
            if len(found):
                fresh = clear_of(hits, self.radius, found, np.full(len(found), self.radius))
            more = _first_apart(fresh, self.radius, missing)
            found = np.concatenate([found, more]) if len(found) else more
            if len(fresh) < _SATURATED * len(hits) or (throws == _MAX_BATCH and not len(hits)):
                break
        return found

    def _darts(self, count: int) -> Array:
        """What `rng.uniform` would give, without its slow checks on the limits."""
        left, bottom, right, top = self.box
        shares = self.rng.random((count, 2))
        shares *= right - left, top - bottom
        return shares.view(POINT).ravel() + complex(left, bottom)

    def _by_lattice(self, count: int) -> Array:
        """Darts cover at most 55% of the ground. A shaken honeycomb gets to 90%."""
        left, bottom, right, top = self.box
        for slack in _LATTICE_SLACKS:
            pitch = 2 * self.radius * slack
            if (right - left) * (top - bottom) >= _MAX_BATCH * 4 * pitch**2:
                break
            rows = np.arange(bottom + pitch / 2, top, pitch * np.sqrt(0.75))
            columns = np.arange(left + pitch / 2, right, pitch)
            spots = (columns + (1j * rows + np.arange(len(rows)) % 2 * pitch / 2)[:, None]).ravel()
            play = (pitch / 2 - self.radius) * self.rng.random(len(spots))
            spots = self._free(spots + play * np.exp(2j * np.pi * self.rng.random(len(spots))))
            if len(spots) >= count:
                return self.rng.permutation(spots)
        return np.zeros(0, POINT)

    def _free(self, spots: Array) -> Array:
        if self.within is not None:
            spots = spots[shapely.contains_xy(self.within, spots.real, spots.imag)]
        walls = self.space.walls_for(self.rule)
        spots = spots[self.space.lines_are_clear(spots, spots, self.radius, walls)]
        spots = clear_of(spots, self.radius, self.taken, self.taken_radii)
        return clear_of_crates(self.space, spots, self.radius)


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
    if not len(others):
        return spots
    if len(spots) * len(others) <= _FEW_PAIRS:
        clear: Array = spots[~(np.abs(spots - others[:, None]) < radius + radii[:, None]).any(0)]
        return clear
    spot, other = _close_pairs(spots, others, radius + radii.max())
    return np.delete(spots, spot[np.abs(spots[spot] - others[other]) < radius + radii[other]])


def apart(spots: Array, radius: float) -> Array:
    """Those that touch no earlier one."""
    if 0 < len(spots) ** 2 <= _FEW_PAIRS:
        first_touched = (np.abs(spots[:, None] - spots) <= 2 * radius).argmax(axis=1)
        kept: Array = spots[first_touched == np.arange(len(spots))]
        return kept
    earlier, later = _close_pairs(spots, spots, 2 * radius)
    return np.delete(spots, later[earlier < later])


def _first_apart(spots: Array, radius: float, count: int) -> Array:
    """A handful are seldom near each other, and then the rest need no look."""
    if count <= _HANDFUL:
        pairs = combinations(spots[:count].tolist(), 2)
        if all(abs(one - other) > 2 * radius for one, other in pairs):
            return spots[:count]
    return apart(spots, radius)[:count]
