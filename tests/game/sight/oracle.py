"""Cluttered ground, and shapely's verdict on what can be seen and what is lit there."""

from collections import Counter

import numpy as np
import shapely

from footfall.components import Light, Vision
from footfall.game import Level, Simulation
from tests.game.questions.oracle import random_shape

ACCURACY = 1e-3  # m


def lines(starts, ends):
    return shapely.linestrings(np.stack(np.broadcast_arrays(starts, ends), axis=1))


def tally(is_right, is_clear, names):
    return Counter(np.select([~is_right, is_clear], ["wrong", names[0]], names[1]).tolist())


class Clutter:
    """Turned walls, doors and crates: see-through or not, the level's or added, whole or carved."""

    def __init__(self, seed, side=30, **options):
        self.rng, self.side = rng, _ = np.random.default_rng(seed), side
        level, count = Level(side, side), side * side // 100
        walls = [level.add_wall(self._shape(5), number % 4 == 0) for number in range(2 * count)]
        for name in "abcd":
            level.add_door(name, self._shape(3), open=name in "ab")
        self.sim = sim = Simulation(level, seed, **options)
        walls += [sim.add_wall(self._shape(3), number % 4 == 0) for number in range(count)]
        sim.remove([walls.pop(1), walls.pop()])
        sim.carve(hole := self._shape(6))
        sim.door("a").close()
        sim.door("c").open()
        spots, is_glass = sim.random_points(count, None, 1), rng.random(count) < 0.3
        self.crates = [
            sim.add_obstacle(self._shape(1.3, at), each)
            for at, each in zip(spots, is_glass, strict=True)
        ]
        self._box = shapely.box(*level.bounds)
        self._roughness = 1 if options.get("graph", "auto") == "auto" else 1.15  # of routes
        outside = shapely.box(-99, -99, side + 99, side + 99) - self._box
        fixed = [outside, sim.door("a").shape, sim.door("d").shape]
        opaque = [wall.shape - hole for wall in walls if not wall.see_through]
        opaque += [it.shape for it, glass in zip(self.crates, is_glass, strict=True) if not glass]
        self.opaque = shapely.union_all(fixed + opaque)
        self.walls = shapely.union_all(fixed + [wall.shape - hole for wall in walls])
        self.solid = shapely.union_all([self.walls, *(crate.shape for crate in self.crates)])
        shapely.prepare([self.opaque, self.walls, self.solid])

    def points(self, count):
        """Anywhere, even outside; but not within a crate's skin of a surface."""
        points = self.rng.uniform(-0.5, self.side + 0.5, (2 * count + 9, 2))
        shapely.prepare(surfaces := self.opaque.boundary)
        return points[~shapely.dwithin(surfaces, shapely.points(points), ACCURACY)][:count]

    def is_clear(self, starts, ends):
        return ~shapely.intersects(self.opaque, lines(starts, ends))

    def light_at(self, points, lights, ranges):
        distances = np.linalg.norm(points[:, None] - lights, axis=2)
        point, light = np.nonzero(distances < ranges)
        added = 1 - (distances[point, light] / ranges[light]) ** 2
        added *= self.is_clear(lights[light], points[point])
        return np.minimum(self.sim.ambient + np.bincount(point, added, len(points)), 1)

    def judge_rays(self, count):
        """Bodies stand about, which must make no difference."""
        crowd, starts = self.sim.spawn_many(self.sim.random_points(40)), self.points(count)
        ends = starts + self.rng.choice([2, 6, 20], (count, 1)) * self.rng.normal(size=(count, 2))
        hits, spans = self.sim.raycast_many(starts, ends, sight=True), ends - starts
        self.sim.remove(crowd)
        steps = ACCURACY * spans / np.linalg.norm(spans, axis=1, keepdims=True)
        is_miss = np.isinf(hits.distance)
        is_right = is_miss == self.is_clear(starts, ends)
        is_right &= (hits.distance <= ACCURACY) | self.is_clear(starts, hits.position - steps)
        is_right &= is_miss | ~self.is_clear(starts, hits.position + steps)
        return tally(is_right, is_miss, ("miss", "hit"))

    def judge_light(self, count):
        lights, ranges = self.points(12), self.rng.choice([0, 1, 4, 9, 60], 12) * 1.0
        self.sim.ambient = self.rng.choice([0, 0.1, 0.45])
        lamps, points = self.sim.place_many(lights, Light(ranges)), self.points(count)
        found, wanted = self.sim.light_at(points), self.light_at(points, lights, ranges)
        self.sim.remove(lamps)
        is_dark = wanted == self.sim.ambient
        is_right = np.where(is_dark, found == wanted, np.abs(found - wanted) < 1e-9)
        return tally(is_right, is_dark, ("dark", "lit"))

    def judge_vision(self, count):
        """Each of so many agents looks at the rest by night. A few have lights."""
        sim, rng, at = self.sim, self.rng, self.sim.random_points(count)
        reach, dark = rng.uniform(5, 25, count), rng.choice([0, 2, 6, np.inf], count)
        vision, ranges = Vision(reach, dark_range=dark, capacity=count), rng.uniform(2, 9, 8)
        crowd, sim.ambient = sim.spawn_many(at, vision, speed=0), rng.choice([0, 0.3])
        crowd[:8].add(Light(ranges))
        sim.step()
        these, those = np.nonzero(~np.eye(count, dtype=bool))
        in_sight = np.array([np.isin(crowd.entities, entities_of(it.in_sight)) for it in crowd])
        sim.remove(crowd)
        distances = np.linalg.norm(at[these] - at[those], axis=1)
        is_lit = self.light_at(at, at[:8], ranges) >= 0.5
        wanted = (distances <= reach[these]) & (is_lit[those] | (distances <= dark[these]))
        is_clear = self.is_clear(at[these], at[those])
        by_rays = np.isinf(sim.raycast_many(at[these], at[those], sight=True).distance)
        is_right = (in_sight[these, those] == (wanted & is_clear)) & (by_rays == is_clear)
        return tally(is_right, wanted & is_clear, ("seen", "unseen"))

    def seen_from(self, eye):
        """The level, less a shadow for each edge."""
        rings = shapely.get_rings(shapely.get_parts(self.opaque & self._box.buffer(1)))
        corners = [shapely.get_coordinates(ring) - eye for ring in rings]
        a, b = (np.concatenate([it[part] for it in corners]) for part in (np.s_[:-1], np.s_[1:]))
        a_far, b_far = (it / np.linalg.norm(it, axis=1, keepdims=True) for it in (a, b))
        middle = (a_far + b_far) / np.linalg.norm(a_far + b_far, axis=1, keepdims=True)
        beyond = 9 * self.side * np.stack([b_far, middle, a_far], axis=1)
        shadows = shapely.convex_hull(
            shapely.multipoints(eye + np.hstack([a[:, None], b[:, None], beyond]))
        )
        return self._box - shapely.union_all(shapely.buffer(shadows, 1e-7, join_style="bevel"))

    def judge_areas(self, eyes, count):
        """So many points round each of so many eyes."""
        verdicts = Counter()
        for eye in self.points(eyes):
            reach = self.rng.choice([3, 12, np.inf])
            area = self.sim.visible_from(eye, reach)
            assert area.is_valid
            points = eye + min(reach, self.side) * self.rng.uniform(-1, 1, (count, 2))
            distances = np.linalg.norm(points - eye, axis=1)
            wanted = self.is_clear(eye, points) & (distances <= reach)
            is_right = shapely.contains_xy(area, points) == wanted
            is_right |= np.abs(distances - reach) < ACCURACY  # the circle is a polygon
            verdicts += tally(is_right, wanted, ("in", "out"))
        return verdicts

    def judge_hiding(self, slack=0.15, spacing=0.15):
        """One agent hides from one point. It has to do as well as any point of a lattice."""
        sim, rng = self.sim, self.rng
        radius, within = rng.choice([0.1, 0.3, 0.6]), rng.choice([2, 5, 10])
        threat = sim.random_points(1)[0]
        shapely.prepare(seen := self.seen_from(threat))
        spots = sim.random_points(12, None, radius)
        start = spots[(shapely.contains_xy(seen, spots) | (rng.random(12) < 0.02)).argmax()]
        steps = np.arange(-within, within, spacing)
        lattice = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        lattice = shapely.points(start + lattice[np.linalg.norm(lattice, axis=1) < within - 0.05])
        lattice = lattice[~shapely.dwithin(self.solid, lattice, radius + 0.1)]
        lattice = shapely.get_coordinates(lattice[~shapely.dwithin(seen, lattice, radius + 0.1)])
        finder, least = sim.pathfinder(radius), np.inf
        for goal in lattice[np.linalg.norm(lattice - start, axis=1).argsort()]:
            if np.linalg.norm(goal - start) < least:
                least = min(least, finder.find(start, goal).cost)
        before, me = sim.snapshot(), sim.spawn(start, radius=radius, speed=3)
        script = me.start(hide, threat, within)
        sim.step(2)
        while me.move and me.move.status == "waiting":
            sim.step()
        spot = me.route[-1] if len(me.route) else me.position
        while not script.done:
            sim.step(10)
        end, move = shapely.Point(me.position), me.move
        status = move and move.status
        sim.restore(before)
        if move is None:
            return Counter(["no cover" if least == np.inf else "wrong"])
        is_right = status == "arrived" and seen.distance(end) >= radius
        is_right &= np.linalg.norm(spot - start) <= within
        is_right &= finder.find(start, spot).cost <= least * self._roughness + slack
        has_stayed = end.distance(shapely.Point(start)) == 0
        is_right &= has_stayed == (seen.distance(shapely.Point(start)) >= radius)
        return Counter(["wrong" if not is_right else "stayed" if has_stayed else "hid"])

    def _shape(self, size, at=None):
        return random_shape(self.rng, size, self.rng.uniform(0, self.side, 2) if at is None else at)


async def hide(me, threat, within):
    await me.hide(threat, within)


def entities_of(agents):
    return [agent.entity for agent in agents]
