"""A cluttered yard, and shapely's verdict on the rays that are cast in it."""

from collections import Counter

import numpy as np
import shapely
from shapely import affinity

from footfall.game import Level, Simulation

ACCURACY = 1e-3  # m
# A disc that starts no deeper than this is only touching, which shapely cannot judge.
_RESTING, _RESTING_ON_CRATE = 1e-6, 4e-4  # m
_STEP = 1e-5  # m along a normal


class Yard:
    """Turned walls that overlap, hollow and concave ones, doors, crates and mixed bodies."""

    def __init__(self, seed, side=40, threads=None):
        self.rng, self.side, level = np.random.default_rng(seed), side, Level(side, side)
        count = side * side // 100
        walls = [level.add_wall(self._shape(5), number % 3 == 0) for number in range(2 * count)]
        for name in "abcd":
            level.add_door(name, self._shape(3), open=name in "ab")
        self.sim = sim = Simulation(level, seed, threads=threads)
        walls += [sim.add_wall(self._shape(3)) for _ in range(count // 2)]
        sim.remove([walls.pop(0), walls.pop()])
        sim.door("a").close()
        sim.door("c").open()
        crates = [
            sim.add_obstacle(self._shape(1.3, at)) for at in sim.random_points(count, None, 1)
        ]
        radii, speeds = self.rng.choice([0.2, 0.5], 8 * count), self.rng.choice([0, 1], 8 * count)
        self.crowd = sim.spawn_many(sim.random_points(8 * count), radius=radii, speed=speeds)
        self.crowd.facings = self.rng.uniform(-180, 180, 8 * count)
        fixtures = [sim.door("a"), sim.door("d"), *crates]
        outside = shapely.box(-99, -99, side + 99, side + 99) - shapely.box(*level.bounds)
        shapes = [outside, *(thing.shape for thing in (*walls, *fixtures))]
        self._shapes = np.concatenate([shapes, shapely.points(self.crowd.positions)])
        self._sizes = np.concatenate([np.zeros(len(shapes)), radii])
        owned = [thing.entity for thing in (*fixtures, *self.crowd)]
        self._entities = np.array([-1] * (1 + len(walls)) + owned)
        self._is_crate = np.isin(self._entities, [crate.entity for crate in crates])

    def random_rays(self, count):
        starts = self.rng.uniform(-0.5, self.side + 0.5, (count, 2))
        spans = self.rng.choice([0, 1, 5, 20], (count, 1), p=[0.04, 0.16, 0.4, 0.4])
        return starts, starts + spans * self.rng.uniform(-1, 1, (count, 2))

    def judge(self, starts, ends, radius):
        """How many rays hit, miss or start inside something, and how many are wrong."""
        hits = self.sim.raycast_many(starts, ends, radius)
        spans = np.linalg.norm(ends - starts, axis=1)
        ways = (ends - starts) / np.where(spans > 0, spans, 1)[:, None]
        is_hit, is_inside = np.isfinite(hits.distance), hits.distance == 0

        def path(metres):
            stops = starts + ways * np.clip(metres, 0, spans)[:, None]
            lines = shapely.linestrings(np.stack([starts, stops], axis=1))
            return np.where(shapely.length(lines) > 0, lines, shapely.points(starts))

        is_blocked_earlier = self._gaps(path(hits.distance - ACCURACY), radius) <= 0
        is_stopped_there = self._gaps(path(hits.distance + ACCURACY), radius, hits.entity) <= 0
        room = self._gaps(path(0), radius)
        # A step along the normal gains as much room as it is long.
        stepped = shapely.points(hits.position + _STEP * hits.normal)
        is_normal = np.isclose(self._gaps(stepped, radius, hits.entity), _STEP, rtol=1e-3, atol=0)
        stops = starts + ways * np.minimum(hits.distance, spans)[:, None]
        is_right = np.select(
            [is_inside, is_hit],
            [(room <= 0) & is_stopped_there, ~is_blocked_earlier & is_stopped_there & is_normal],
            ~is_blocked_earlier,
        )
        is_right &= np.isclose(hits.position, stops, rtol=0, atol=1e-9).all(axis=1)
        is_right &= np.isclose(np.linalg.norm(hits.normal, axis=1), is_hit)
        to_crate = self._gaps(path(0), radius, among=self._is_crate)
        is_resting = (to_crate < 0) & (to_crate > -min(_RESTING_ON_CRATE, radius / 2))
        is_resting |= (room < 0) & (room > -_RESTING)
        verdicts = np.select(
            [is_resting, ~is_right, is_inside, is_hit],
            ["resting", "wrong", "inside", "hit"],
            "miss",
        )
        return Counter(verdicts.tolist())

    def _gaps(self, paths, radius, entities=None, among=None):
        """From each swept disc to the nearest thing, or to the nearest with that ray's entity."""
        reach = radius + self._sizes.max() + ACCURACY
        thing, ray = shapely.STRtree(paths).query(self._shapes, "dwithin", reach)
        counts = np.ones(len(ray), bool) if among is None else among[thing]
        if entities is not None:
            counts &= self._entities[thing] == entities[ray]
        thing, ray, gaps = thing[counts], ray[counts], np.full(len(paths), np.inf)
        distances = shapely.distance(paths[ray], self._shapes[thing])
        np.minimum.at(gaps, ray, distances - self._sizes[thing] - radius)
        return gaps

    def _shape(self, size, at=None):
        return random_shape(self.rng, size, self.rng.uniform(0, self.side, 2) if at is None else at)


def random_shape(rng, size, at):
    """A turned box, which may be hollow, notched, split or cut to a triangle."""
    width, height = rng.uniform(0.05, 0.5, 2) * size
    box = shapely.box(-width, -height, width, height)
    cuts = [
        shapely.Polygon(),
        shapely.box(0, 0, size, size),
        affinity.scale(box, 0.6, 0.6),
        shapely.box(-width / 3, -size, width / 3, size),
        shapely.Polygon([(-width, -height), (width, height), (size, -size)]),
    ]
    turned = affinity.rotate(box - cuts[rng.integers(len(cuts))], rng.uniform(0, 360), (0, 0))
    return affinity.translate(turned, *at)
