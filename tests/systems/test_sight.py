"""Sight against brute force."""

import itertools
import math

import numpy as np
import pytest
import shapely

from footfall.components import Vision
from footfall.game import FootfallError, Simulation
from tests import oracles
from tests.stage import square


@pytest.mark.parametrize("seed", range(12))
def test_sight_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    level = oracles.random_level(rng, walls=8 + 4 * seed, size=(30, 30))
    blockers = [wall.shape for wall in level.walls]
    level.add_box(rng.uniform(5, 25, 2), (9, 0.2), 40, see_through=True)
    for name in ("open", "shut"):
        level.add_door(name, square(*rng.uniform(5, 25, 2), 2), open=name == "open")
    blockers.append(level.doors["shut"].shape)
    sim = Simulation(level, seed=seed)
    for point in sim.random_points(4, radius=0.8):
        blockers.append(sim.add_obstacle(square(*point, 1)).shape)
    sim.add_obstacle(square(*sim.random_points(1, radius=0.8)[0], 1), see_through=True)
    agents = [
        sim.spawn(
            point,
            Vision(rng.uniform(3, 40), rng.choice([60, 200, 360]), capacity=rng.choice([2, 64])),
            facing=rng.uniform(0, 360),
        )
        for point in sim.random_points(30)
    ]
    sim.step()
    solid = shapely.union_all(blockers)
    for a, b in itertools.permutations(agents, 2):
        vision, (x, y) = a.component(Vision), np.subtract(b.position, a.position)
        off_centre = abs((math.degrees(math.atan2(y, x)) - a.facing + 180) % 360 - 180)
        in_cone = math.hypot(x, y) <= vision.range and off_centre <= vision.fov / 2
        is_clear = not solid.intersects(shapely.LineString([a.position, b.position]))
        assert a.can_see(b) == (in_cone and is_clear)


def test_diagonal_joint(stage):
    sim = stage.sim([(8, 3, 10, 5), (10, 5, 12, 7)])
    a, b = sim.spawn_many([stage(8, 7), stage(12, 3)], Vision())
    sim.step()
    assert (a.can_see(b), b.can_see(a)) == (False, False)


def test_agents_never_block_sight(stage):
    sim = stage.sim()
    a, _, c = sim.spawn_many([stage(x, 5) for x in (2, 5, 8)], Vision(), speed=[1, 0, 1])
    sim.step()
    assert a.can_see(c)
    with pytest.raises(FootfallError, match="another simulation"):
        a.can_see(stage.sim().spawn(stage(2, 2)))
