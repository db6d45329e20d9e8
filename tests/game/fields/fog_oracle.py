"""Random worlds with a fog, and what shapely says of each cell. A test and a benchmark run them."""

from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity

from footfall.components import Light, Team, Vision
from footfall.game import Level, Simulation

DOUBT = 1e-5  # m from a shadow's edge, a rim or a face, within which either answer will do


def turned_box(rng, level, most=6):
    low, high = np.reshape(level.bounds, (2, 2))
    (x, y), length = rng.uniform(low, high), rng.uniform(0.3, most)
    width = rng.choice([0.002, 0.05, 0.3, 1.5])
    return affinity.rotate(shapely.box(x, y, x + length, y + width), rng.uniform(0, 180))


class Scene:
    """Walls, glass, doors, crates, lights, and viewers of two teams, who all stand still."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        level = Level(*rng.uniform(12, 30, 2), origin=rng.uniform(-100, 100, 2))
        self.walls, self.crates = {}, []
        for is_glass in rng.random(rng.integers(0, 14)) < 0.2:
            wall = level.add_wall(turned_box(rng, level), see_through=bool(is_glass))
            self.walls |= {} if is_glass else {wall: wall.shape}
        self.doors = {f"door {n}": turned_box(rng, level) for n in range(rng.integers(0, 4))}
        for name, shape in self.doors.items():
            level.add_door(name, shape, open=bool(rng.random() < 0.4))
        self.sim = sim = Simulation(level, seed=seed, tick_rate=rng.choice([5, 20, 30]), threads=1)
        for is_glass in rng.random(rng.integers(0, 6)) < 0.2:
            shape = turned_box(rng, level, 2).buffer(0.1, join_style="mitre")
            if rng.random() < 0.3:  # with a notch
                shape = max(shapely.get_parts(shape | affinity.rotate(shape, 70)), key=shapely.area)
            taken = [*self.doors.values(), *(each.shape for each, _ in self.crates)]
            if level.walkable.contains(shape) and not shapely.intersects(taken, shape).any():
                self.crates.append((sim.add_obstacle(shape, bool(is_glass)), is_glass))
        sim.ambient = rng.choice([1, 1, 0.5, 0.2, 0])
        self.lights = [(at, rng.uniform(1, 12)) for at in sim.random_points(rng.integers(0, 4))]
        for at, reach in self.lights:
            sim.place(at, Light(range=reach))
        self.viewers = [self._spawn(at) for at in sim.random_points(rng.choice([1, 1, 2, 4, 12]))]
        sim.spawn_many(sim.random_points(2), Team("red"), Vision())
        sim.spawn(sim.random_points(1)[0], Team("blue"))
        self.fog = sim.add_fog("blue", cell=rng.choice([0.23, 0.5, 0.7, 1, 2]))

    def _spawn(self, at):
        rng = self.rng
        reach, dark = rng.choice([3, 10, 25, 1e6]) * rng.uniform(0.7, 1), rng.choice([1, 4, np.inf])
        fov = rng.choice([360, 360, 180, rng.uniform(1, 360)])
        vision = Vision(reach, fov, dark_range=dark, capacity=4096)
        return self.sim.spawn(at, Team("blue"), vision, facing=rng.uniform(0, 360), radius=0.1)

    def edit(self):
        """Change the ground, and wait for the fog to follow."""
        sim, rng = self.sim, self.rng
        for name in self.doors:
            sim.door(name).open() if rng.random() < 0.5 else sim.door(name).close()
        if self.walls:
            gone = list(self.walls)[rng.integers(len(self.walls))]
            del self.walls[gone]
            sim.remove(gone)
        shape = turned_box(rng, sim.level)
        self.walls[sim.add_wall(shape)] = shape
        sim.run(0.6)

    def opaque(self):
        shut = [shape for name, shape in self.doors.items() if not self.sim.door(name).is_open]
        crates = [crate.shape for crate, is_glass in self.crates if not is_glass]
        level = shapely.box(*self.sim.level.bounds)
        return shapely.union_all([*self.walls.values(), *shut, *crates, level.buffer(9) - level])

    def sees(self, points):
        """Which points the team surely sees, and which it may."""
        opaque = self.opaque()
        # A crate's face is in doubt to a greater depth, since bodies rest a hair inside it.
        on_a_face = shapely.dwithin(opaque.boundary, shapely.points(points), 1e-3)
        surely, maybe = (self._sees(points, opaque, spare) for spare in (DOUBT, -DOUBT))
        return surely & ~on_a_face, maybe | on_a_face

    def _sees(self, points, opaque, spare):
        shapely.prepare(opaque := opaque.buffer(spare, join_style="mitre"))

        def are_clear(start, among):
            lines = shapely.linestrings(
                [[start, end] for end in points[among]] or np.zeros((0, 2, 2))
            )
            is_clear = np.zeros(len(points), bool)
            is_clear[among] = ~shapely.intersects(opaque, lines)
            return is_clear

        light, seen = np.full(len(points), float(self.sim.ambient)), np.zeros(len(points), bool)
        for at, reach in self.lights if self.sim.ambient < 0.5 else ():
            share = 1 - ((points - at) ** 2).sum(axis=1) / reach**2 - spare
            light += share * are_clear(at, share > 0)
        for agent in self.viewers:
            vision, offsets = agent.component(Vision), points - agent.position
            distances = np.hypot(*offsets.T) + spare
            bearings = np.degrees(np.arctan2(offsets[:, 1], offsets[:, 0])) - agent.facing
            aside = abs((bearings + 180) % 360 - 180) + spare
            in_view = (distances <= vision.range) & (
                (aside <= vision.fov / 2) | (vision.fov == 360)
            )
            in_view &= (light >= 0.5) | (distances <= vision.dark_range)
            seen |= are_clear(tuple(agent.position), in_view & ~seen)
        return seen


class Tally(NamedTuple):
    cases: int
    seen: int
    wrong: list


def check_scene(seed, most=400):
    """Compare some cells of a scene's fog with shapely: as it is added, and after an edit."""
    scene, cases, seen, wrong = Scene(seed), 0, 0, []
    for change in (lambda: None, scene.edit):
        change()
        centres, values = scene.fog.now.centers.reshape(-1, 2), scene.fog.now.values.ravel()
        chosen = scene.rng.permutation(len(centres))[:most]
        (surely, maybe), found = scene.sees(centres[chosen]), values[chosen] == 1
        wrong += [(seed, *at) for at in centres[chosen][(surely & ~found) | (found & ~maybe)]]
        cases, seen = cases + int((surely == maybe).sum()), seen + int(surely.sum())
    return Tally(cases, seen, wrong)
