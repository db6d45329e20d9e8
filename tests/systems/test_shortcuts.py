"""Work that a tick leaves out makes no difference to the run."""

import numpy as np
import pytest
import shapely

from footfall.components import Body, Intent, Pedestrian, Velocity, Vision
from footfall.game import Level, Simulation
from footfall.systems.movement.system import MovementSystem


def asleep(sim):
    return int(sim._world.get(MovementSystem)._sleep_mask.mask().sum())


def plaza(seed):
    """Walkers pass through people at rest, a huddle, a crate and a link."""
    level = Level(24, 16)
    level.add_box((12, 5), (1, 6))
    level.add_link((2, 14), (20, 3), cost=1)
    level.add_terrain(shapely.box(5, 0, 8, 16), 1, speed=0.7)
    sim = Simulation(level, seed=seed, tick_rate=(60, 20)[seed % 2])
    sim.add_obstacle(shapely.box(11.6, 8.2, 12.4, 15.4))
    sim.spawn_many(sim.random_points(50), Vision(range=4))
    sim.spawn_many(sim.random_points(10), Pedestrian())
    sim.spawn_many(sim.random_points(3), speed=0)
    sim.spawn_many(sim.random_points(12, shapely.box(15, 8, 22, 14))).go_to((18, 11))
    sim.spawn_many(sim.random_points(8), acceleration=3).go_to(sim.random_points(8))
    sim.spawn(sim.random_points(1, radius=0.6)[0], radius=0.6, mass=np.inf).go_to((19, 12))
    return sim


@pytest.mark.parametrize("seed", range(4))
def test_remembering_who_sleeps_and_skipping_the_schedule_change_nothing(seed):
    brisk, thorough, most = plaza(seed), plaza(seed), 0
    thorough.add_system(
        lambda sim, dt: sim._world.get(MovementSystem)._sleep_mask.forget(), before="navigation"
    )
    for _ in range(30):
        brisk.run(0.5)
        thorough.run(0.5)
        most = max(most, asleep(brisk))
        assert brisk.state_hash() == thorough.state_hash()
    assert most > 50


def steer(sim, agent):
    def system(sim, dt):
        agent.component(Intent).x = 1

    sim.add_system(system, before="movement")


WAKERS = {
    "a move": lambda sim, agent: agent.go_to((9, 5)),
    "a push": lambda sim, agent: agent.push((2, 0)),
    "driving": lambda sim, agent: agent.drive((1, 0)),
    "a velocity": lambda sim, agent: setattr(agent.component(Velocity), "x", 2),
    "an intent": steer,
    "a crate": lambda sim, agent: sim.add_obstacle(shapely.box(4, 4, 5.1, 6)),
    "a wall": lambda sim, agent: sim.add_wall(shapely.box(4, 4, 5.1, 6)),
    "a newcomer": lambda sim, agent: sim.spawn((4.7, 5), speed=0),
    "a neighbour's growth": lambda sim, agent: setattr(
        sim.agents[1].component(Body), "radius", 1.5
    ),
    "a bulldozer": lambda sim, agent: sim.spawn((4, 5.4), mass=np.inf).drive((1.4, -0.56)),
}


@pytest.mark.parametrize("waker", WAKERS)
def test_one_that_sleeps_is_woken_by(waker):
    sim = Simulation(Level(10, 10))
    agent, _ = sim.spawn((5, 5)), sim.spawn((3.8, 4.3))
    sim.run(1)
    assert asleep(sim) == 2
    WAKERS[waker](sim, agent)
    sim.run(1)
    assert agent.position[0] > 5.05


def test_a_push_runs_through_a_sleeping_row_without_overlaps():
    level = Level(20, 0.62)
    sim = Simulation(level)
    row = sim.spawn_many([(5 + 0.601 * place, 0.31) for place in range(8)])
    sim.run(1)
    assert asleep(sim) == 8
    sim.spawn((3, 0.31), mass=np.inf).drive((1.4, 0))
    for _ in range(180):
        sim.step()
        assert np.diff(row.positions[:, 0]).min() > 0.58
    assert row.positions[-1, 0] > 10.5


def test_a_cluster_falls_asleep():
    sim = Simulation(Level(20, 20))
    sim.spawn_many(sim.random_points(60)).go_to((10, 10))
    sim.run(30)
    assert asleep(sim) == 60


def test_a_rush_of_observers_all_look_within_a_tenth_of_a_second_and_can_be_asked_at_once():
    sim = Simulation(Level(100, 100))
    spots = [(1 + x, 1 + y) for x in range(0, 98, 2) for y in range(0, 98, 2)]
    agents = list(sim.spawn_many(spots, Vision(range=2.5)))
    sim.step()
    assert not all(agent.in_sight for agent in agents)
    assert all(
        agents[each].can_see(agents[each + 1]) for each in range(len(agents) - 40, len(agents) - 1)
    )
    sim.step(5)
    assert all(len(agent.in_sight) >= 2 for agent in agents)
