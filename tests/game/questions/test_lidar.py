"""Lidar, held against single rays, which are held against shapely."""

import numpy as np
import pytest
import shapely

from footfall.game import Level, Simulation
from tests.game.questions.oracle import Yard


def by_single_rays(sim, agent, degrees, reach):
    angles = np.radians(agent.facing + np.asarray(degrees))
    ends = agent.position + reach * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.minimum(sim.raycast_many(agent.position, ends, ignore=agent).distance, reach)


@pytest.fixture(scope="module")
def yard():
    """With bodies on top of each other, in a crate, and on the very edge of the level."""
    yard = Yard(3)
    crate = yard.sim.add_obstacle(shapely.Point(yard.sim.random_points(1, None, 1)[0]).buffer(0.9))
    x, y = yard.crowd[0].position
    yard.sim.spawn_many([(x, y), (x + 0.01, y), crate.position])
    yard.sim.spawn((yard.sim.random_points(1, shapely.box(0, 0, 40, 0.4))[0, 0], 0))
    return yard


@pytest.mark.parametrize(
    ("rays", "reach", "fov", "degrees"),
    [
        (16, 10, 360, np.arange(16) * 22.5),
        (3, 1000, 360, [0, 120, 240]),
        (720, 6, 360, np.arange(720) / 2),
        (5, 30, 90, [-45, -22.5, 0, 22.5, 45]),
        (40, 10, 359.9, np.linspace(-179.95, 179.95, 40)),
        (2, 10, 1e-300, [0, 0]),
        (1, 20, 90, [0]),
    ],
)
def test_lidar_agrees_with_single_rays(yard, rays, reach, fov, degrees):
    everyone = yard.sim.group()
    readings = everyone.lidar(rays, reach, fov)
    wanted = [by_single_rays(yard.sim, agent, degrees, reach) for agent in everyone]
    np.testing.assert_allclose(readings, wanted, rtol=0, atol=1e-6)
    assert everyone[5].lidar(rays, reach, fov).tolist() == readings[5].tolist()
    assert everyone[[7, 2, 7]].lidar(rays, reach, fov).tolist() == readings[[7, 2, 7]].tolist()


def test_a_crush_of_bodies_that_all_get_a_ray():
    sim = Simulation(Level(12, 12))
    crowd = sim.spawn_many(np.random.default_rng(0).uniform(1, 11, (900, 2)), radius=0.06)[:20]
    wanted = [by_single_rays(sim, agent, np.arange(360), 10) for agent in crowd]
    np.testing.assert_allclose(crowd.lidar(360), wanted, rtol=0, atol=1e-6)


def test_the_order_of_the_rays():
    sim = Simulation(Level(10, 10))
    assert sim.group().lidar().shape == (0, 16)
    agent = sim.spawn((2, 3), facing=90)
    assert agent.lidar(4, 7.5) == pytest.approx([7, 2, 3, 7.5])
    assert agent.lidar(3, fov=180) == pytest.approx([8, 7, 2])
    assert agent.lidar(2, range=0).tolist() == [0, 0]


def test_no_ray_slips_between_tiles():
    sim = Simulation(Level.from_ascii(".#.\n#.#\n.#."))
    assert sim.spawn((1.5, 1.5)).lidar(8) == pytest.approx([0.5, 0.5**0.5] * 4)
