"""Vision, rays, lidar and the viewer's cones agree with shapely, and so with each other.

Everything stands on a lattice, so many lines run along edges and through corners and seams.
shapely judges those exactly on the lattice itself, while the simulation gets it turned and moved.
"""

import cmath
import math
from functools import cache

import numpy as np
import pytest
import shapely
from shapely import affinity

from footfall.components import Vision
from footfall.components.records import as_pairs, as_points
from footfall.game import Level, Simulation
from footfall.systems.spatial.raycast.visible_area import visible_fans

SIDE = 20
KINDS = ["wall"] * 3 + ["glass", "added", "gone", "shut", "open", "crate", "crate", "clear_crate"]
# The last has so many tiles that an observer cannot list the edges in its range.
CASES = [(0, 0, 0, 66), (1, 31, 0, 66), (2, 205, 1e5, 66), (3, 77, 0, 176)]


class Lattice:
    def __init__(self, seed, degrees, offset, count):
        rng, self.degrees, self.offset = np.random.default_rng(seed), degrees, offset
        cells = zip(*np.divmod(rng.permutation(SIDE * SIDE)[:count], SIDE), strict=True)
        self.tiles = {kind: [] for kind in KINDS}
        for number, (x, y) in enumerate(cells):
            self.tiles[KINDS[number % len(KINDS)]].append(shapely.box(x, y, x + 1, y + 1))
        self.opaque = self._union("wall", "added", "shut", "crate")
        self.solid = self.opaque | self._union("glass", "clear_crate")
        spots = shapely.points(np.unique(rng.integers(0, 2 * SIDE, (150, 2)), axis=0) / 2)
        self.spots = as_points(shapely.get_coordinates(spots[~self.solid.intersects(spots)]))
        self._build()

    def turned(self, thing):
        if isinstance(thing, np.ndarray):
            return thing * cmath.rect(1, math.radians(self.degrees)) + self.offset * (1 + 1j)
        turned = affinity.rotate(thing, self.degrees, (0, 0))
        return affinity.translate(turned, self.offset, self.offset)

    def _union(self, *kinds):
        return shapely.union_all([tile for kind in kinds for tile in self.tiles[kind]])

    def _build(self):
        tiles = {kind: list(map(self.turned, each)) for kind, each in self.tiles.items()}
        level = Level(8 * SIDE, 8 * SIDE, origin=(self.offset - 4 * SIDE,) * 2)
        for tile in tiles["wall"]:
            level.add_wall(tile)
        gone = [level.add_wall(tile) for tile in tiles["gone"]]
        self.see_through = [level.add_wall(tile, see_through=True) for tile in tiles["glass"]]
        for kind in ("shut", "open"):
            for number, tile in enumerate(tiles[kind]):
                level.add_door(f"{kind} {number}", tile, open=kind == "open")
        self.sim = sim = Simulation(level)
        sim.remove(gone)
        for tile in tiles["added"]:
            sim.add_wall(tile)
        for tile in tiles["crate"]:
            sim.add_obstacle(tile)
        self.see_through += [sim.add_obstacle(it, see_through=True) for it in tiles["clear_crate"]]
        points, vision = as_pairs(self.turned(self.spots)), Vision(2 * SIDE, capacity=200)
        self.crowd = sim.spawn_many(points, vision, radius=0.01, speed=0)
        self.crowd.facings = self.degrees
        sim.step()


lattice = cache(Lattice)


def is_clear(blockers, starts, ends):
    """shapely's verdict. A line that only touches something is blocked."""
    lines = shapely.linestrings(np.stack([as_pairs(starts), as_pairs(ends)], axis=1))
    return ~blockers.intersects(lines)


def distances(blockers, start, ends):
    """From `start` to the first thing on the way to each end."""
    lines = shapely.linestrings([[(start.real, start.imag), (it.real, it.imag)] for it in ends])
    found = shapely.distance(shapely.Point(start.real, start.imag), lines & blockers)
    return np.fmin(found, np.abs(ends - start))


@pytest.mark.parametrize("case", CASES)
def test_vision_and_rays(case):
    world = lattice(*case)
    sim, agents = world.sim, list(world.crowd)
    these, those = np.nonzero(~np.eye(len(agents), dtype=bool))
    starts, ends = world.spots[these], world.spots[those]
    rays = as_pairs(world.turned(starts)), as_pairs(world.turned(ends))
    in_sight = [set(agent.in_sight) for agent in agents]
    seen = np.array([agents[b] in in_sight[a] for a, b in zip(these, those, strict=True)])
    looks = sim.raycast_many(*rays, ignore=world.see_through, agents=False)
    assert sim.raycast_many(*rays, sight=True).distance.tolist() == looks.distance.tolist()
    shots = sim.raycast_many(*rays, agents=False)
    wrong = {
        "vision": seen != is_clear(world.opaque, starts, ends),
        "looks": np.isinf(looks.distance) != is_clear(world.opaque, starts, ends),
        "shots": np.isinf(shots.distance) != is_clear(world.solid, starts, ends),
    }
    assert {name: each.sum() for name, each in wrong.items()} == dict.fromkeys(wrong, 0)
    assert 0.02 < seen.mean() < 0.9


@pytest.mark.parametrize("case", CASES)
def test_lidar(case):
    world, ways = lattice(*case), np.array([1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j, -1j, 1 - 1j])
    for index, readings in enumerate(world.crowd.lidar(8, 6)[:40]):
        start, others = world.spots[index], shapely.points(as_pairs(np.delete(world.spots, index)))
        to_solids = distances(world.solid, start, start + 8 * ways)
        to_bodies = distances(shapely.multipoints(others), start, start + 8 * ways) - 0.01
        assert readings == pytest.approx(np.fmin(to_solids, to_bodies).clip(0, 6), abs=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_cones(case):
    world = lattice(*case)
    rings = shapely.get_rings(shapely.get_parts(world.opaque))
    corners = [world.turned(as_points(shapely.get_coordinates(ring))) for ring in rings]
    a, b = np.concatenate([it[:-1] for it in corners]), np.concatenate([it[1:] for it in corners])
    facing = cmath.rect(1, math.radians(world.degrees))
    eyes, horizon = world.turned(world.spots[:40]), np.exp(1j * np.linspace(-np.pi, np.pi, 721))
    fans, owners = visible_fans(a, b, eyes, np.tile(6.1 * facing * horizon, (len(eyes), 1)))
    for index, eye in enumerate(eyes):
        fan = (fans[owners == index] - eye) / facing
        rim = np.append(fan[1], fan[2::3])
        # A ray through the middle of each side stops there, but for those that run away from it.
        middles = ((rim[:-1] + rim[1:]) / 2)[np.angle(rim[1:] / rim[:-1]) > 1e-5]
        assert np.angle(rim[1:] / rim[:-1]).sum() == pytest.approx(math.tau, abs=1e-5)
        ends = as_pairs(eye + 6.1 * facing * middles / np.abs(middles))
        hits = world.sim.raycast_many((eye.real, eye.imag), ends, 0, world.see_through, False)
        assert np.abs(middles) == pytest.approx(np.fmin(hits.distance, 6.1), abs=1e-4)


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("add", ["add_wall", "add_obstacle"])
def test_a_body_that_leans_on_something_sees_and_is_seen_on_its_own_side(add, radius):
    sim = Simulation(Level(10, 10))
    getattr(sim, add)(shapely.box(0, 2, 8, 4))
    sim.add_wall(shapely.box(0, 0, 1, 2))  # which holds a crate up
    sim.add_wall(shapely.box(7, 0, 8, 2))
    leaner, ahead, behind = sim.spawn_many([(5, 4.5), (2, 8), (5, 1)], Vision(), radius=radius)
    leaner.push((0, -3))
    sim.step(20)
    assert leaner.position.y == pytest.approx(4 + radius, abs=1e-3)
    assert (leaner.in_sight, ahead.in_sight, behind.in_sight) == ([ahead], [leaner], [])


def test_nobody_sees_or_is_seen_within_a_crate():
    sim = Simulation(Level(10, 10))
    sim.add_obstacle(shapely.box(2, 2, 6, 6))
    crowd = sim.spawn_many([(3, 3), (5, 5), (8, 8)], Vision())
    sim.step()
    assert [agent.in_sight for agent in crowd] == [[], [], []]
    assert sim.raycast((3, 3), (5, 5), agents=False).distance == 0


@pytest.mark.parametrize("bodies", [False, True])
@pytest.mark.parametrize("see_through", [False, True])
def test_a_body_wedged_in_a_wall_sees_out_only_if_that_is_glass(see_through, bodies):
    sim = Simulation(Level(10, 4))
    wedged = sim.spawn((5, 2), Vision(bodies=bodies), radius=1)
    other = sim.spawn((9.5, 2), radius=0.2)
    sim.step()
    assert wedged.in_sight == [other]
    wall = sim.add_wall(shapely.box(0, 0, 9, 4), see_through=see_through)
    sim.step()
    assert wedged.position == (5, 2)
    assert sim.raycast(wedged.position, other.position, agents=False).distance == 0
    assert wedged.in_sight == [other] * see_through
    assert wedged.can_see(other) == see_through
    sim.remove(wall)
    sim.step()
    assert wedged.in_sight == [other]


def test_a_wedged_body_whose_centre_is_in_the_open_still_sees():
    sim = Simulation(Level(10, 4))
    sim.add_wall(shapely.box(0, 1, 10, 4))
    wedged = sim.spawn((2, 0.5), Vision(), radius=0.2)
    other = sim.spawn((8, 0.5), radius=0.2)
    wedged.radius = 1
    sim.step()
    assert wedged.in_sight == [other]
