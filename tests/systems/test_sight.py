"""Sight against brute force."""

import itertools
import math

import numpy as np
import pytest
import shapely

from footfall.components import Vision
from footfall.game import FootfallError, Level, Simulation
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


def crowded():
    """An observer with room for one, who has filled it with a bystander, and a thief beyond."""
    sim = Simulation(Level(40, 10))
    guard = sim.spawn((2, 5), Vision(20, capacity=1))
    bystander, thief = sim.spawn_many([(3, 5), (18, 5)])
    sim.step()
    assert guard.in_sight == [bystander]
    return sim, guard, bystander, thief


def test_asking_about_someone_untracked_changes_nothing():
    sim, guard, bystander, thief = crowded()
    before = sim.state_hash()
    assert (guard.can_see(thief), guard.last_seen(thief)) == (True, None)
    assert (guard.can_see(guard), guard.in_sight) == (False, [bystander])
    assert sim.state_hash() == before
    thief.position = (30, 5)
    assert not guard.can_see(thief)


def test_an_expectation_on_sees_claims_nothing_while_it_is_false():
    sim, guard, bystander, thief = crowded()
    thief.position = (30, 5)
    sim.expect.never(guard.sees(thief))
    sim.step(2)
    assert guard.in_sight == [bystander]


@pytest.mark.parametrize("how", ["sees", "loses", "chase"])
def test_sees_loses_and_chase_claim_a_place(how):
    sim, guard, bystander, thief = crowded()

    async def script(me):
        await getattr(me, how)(thief)

    guard.start(script)
    sim.step(2)
    assert (guard.in_sight, guard.last_seen(thief).position) == ([thief], (18, 5))
    assert guard.can_see(bystander)


def test_an_expectation_on_loses_counts_from_the_last_sight_though_the_observer_is_full():
    sim, guard, _, thief = crowded()
    lost = guard.loses(thief, after=1)
    sim.expect.eventually(lost)
    sim.run(2)
    thief.position = (30, 5)
    sim.run(0.9)
    assert not lost
    sim.run(0.2)
    assert lost
