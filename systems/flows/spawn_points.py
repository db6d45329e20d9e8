"""Random free spots at a source."""

from functools import lru_cache

import numpy as np
import shapely

from footfall.components.access import Rule
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError
from footfall.components.records import POINT, Array, as_points
from footfall.game.world import World
from footfall.systems.placement import apart, clear_of, clear_of_crates
from footfall.systems.flows.sites import AREA, LINES, Site, of_one_dimension, site_of
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import POINT_RADIUS

_FEW_DARTS, _MANY_DARTS, _MOST_DARTS = 64, 1024, 10_000
_ROUNDS = 16  # in a tick
_JITTER = 1e-6  # m; takes a dart off the very edge of a wall
_LEAST_CELL = 0.5  # m
_AROUND = np.array([complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])


class SpawnSampler:
    """The part of a site that is in the level, as triangles, segments or points."""

    def __init__(self, site: Site) -> None:
        self.site = site
        if site.dimension == AREA:
            triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(site.shape))
            a, b, c = as_points(shapely.get_coordinates(triangles)).reshape(-1, 4).T[:3]
            sizes = shapely.area(triangles)
        elif site.dimension == LINES:
            a, b = site.segments
            c, sizes = a, np.hypot((b - a).real, (b - a).imag)
        else:
            a = b = c = as_points(shapely.get_coordinates(site.shape))
            sizes = np.ones(len(a))
        self._origins, self._sides, self._totals = a, (b - a, c - a), np.cumsum(sizes)

    def throw(self, rng: np.random.Generator, count: int) -> Array:
        """Spread evenly over it."""
        pick, u, v = rng.random((3, count))
        part = self._totals[:-1].searchsorted(pick * self._totals[-1], "right")
        if self.site.dimension == AREA:
            u, v = np.where(u + v > 1, (1 - u, 1 - v), (u, v))
        darts: Array = self._origins[part] + u * self._sides[0][part] + v * self._sides[1][part]
        return darts


@lru_cache(1024)
def dartboard_of(text: str, bounds: Box) -> SpawnSampler:
    shape, level = site_of(text).shape, shapely.box(*bounds)
    try:
        part = shape if level.covers(shape) else shape.intersection(level)
        if part.is_empty:
            raise FootfallError("the place of a source is outside the level")
        return SpawnSampler(Site(of_one_dimension(part, "the place of a source")))
    except shapely.errors.GEOSException as error:
        raise FootfallError(f"the shape of a source cannot be used: {error}") from None


def check_has_ground(space: Space, text: str, radius: float, rule: Rule) -> None:
    """A check is no part of the run, so it has a generator of its own."""
    board, walls = dartboard_of(text, space.layout.bounds), space.walls_for(rule, fenced=False)
    if not len(_off_walls(space, board, np.random.default_rng(0), _MANY_DARTS, radius, walls)):
        raise FootfallError(
            f"the place of a source is in a wall, or too narrow for a radius of {radius:g}"
        )


def find_seats(
    world: World, text: str, wanted: int, radius: float, layer: int, rule: Rule
) -> Array:
    """Up to `wanted` spots, clear of walls, barred ground, crates, bodies and each other."""
    space, radius = world.space, max(radius, POINT_RADIUS)
    board, walls = dartboard_of(text, space.layout.bounds), space.walls_for(rule)
    at, radii = _bodies_by(world, board.site, radius, layer)
    seats = np.zeros(0, POINT)
    for _ in range(_ROUNDS):
        missing = wanted - len(seats)
        # Only success earns more darts, so a long queue at a full source costs little.
        throws = min(_FEW_DARTS + 2 * min(missing, len(seats)), _MOST_DARTS)
        darts = _off_walls(space, board, world.rng, throws, radius, walls)
        darts = clear_of_crates(space, _clear_of_bodies(darts, radius, at, radii), radius)
        fresh = apart(darts[: 2 * missing], radius)[:missing]
        seats = np.concatenate([seats, fresh])
        if len(fresh) in (0, missing):
            break
        at, radii = np.append(at, fresh), np.append(radii, np.full(len(fresh), radius))
    return seats


def _off_walls(
    space: Space,
    board: SpawnSampler,
    rng: np.random.Generator,
    throws: int,
    radius: float,
    walls: SpatialHash,
) -> Array:
    """Where no body fits, as on a line along a wall, they step clear as those spawned there do."""
    for count in (throws, _MANY_DARTS):
        darts = board.throw(rng, count)
        if len(fitting := darts.compress(space.depenetrate(darts, radius, walls) == darts)):
            return fitting
    shaken = darts + as_points(rng.uniform(-_JITTER, _JITTER, (len(darts), 2)))
    spots = space.depenetrate(shaken, radius, walls)
    return spots.compress(np.isfinite(spots))[:throws]


def _bodies_by(world: World, site: Site, radius: float, layer: int) -> tuple[Array, Array]:
    bodies = bodies_of(world.agents)
    radii = bodies.body["radius"]
    # Stepping clear of walls may take a newcomer some radii out of the site.
    rows = site.rows_near(bodies, 8 * radius + radii.max(initial=0.0))
    rows = rows[bodies.body["layer"][rows] == layer]
    return bodies.at[rows], radii[rows]


def _clear_of_bodies(darts: Array, radius: float, at: Array, radii: Array) -> Array:
    """A site may hold thousands, of whom only those in a cell next to a dart's can matter."""
    cell = max(radius + radii.max(initial=0.0), _LEAST_CELL)
    cells = _cells_of(darts, cell)[:, None] + _AROUND
    is_near = np.isin(_keys_of(_cells_of(at, cell)), _keys_of(cells.ravel()))
    return clear_of(darts, radius, at[is_near], radii[is_near])


def _cells_of(points: Array, cell: float) -> Array:
    return np.floor(points.view(np.float64) / cell).view(POINT)


def _keys_of(cells: Array) -> Array:
    """Small numbers, which `isin` looks up in a table. A clash only lets one more through."""
    keys: Array = (cells.real * 181 + cells.imag).astype(np.int64) & 0x7FFF
    return keys
