"""A second walking model plugs in beside the pedestrians', by declaration alone."""

import numpy as np
import pytest

from footfall.components import Columns, Pedestrian
from footfall.game import Level, Simulation
from footfall.systems.agents import WalkingModel, WalkingModels
from footfall.systems.navigation.system import NavigationSystem


class Crawler(Columns):
    legs: int = 6


def at_half_speed(scene, number, awake):
    rows = scene.awake[:awake]
    scene.steering["deflection"][rows[scene.movers["model"][rows] == number]] = -0.5


def with_crawlers(**declarations):
    sim = Simulation(Level(40, 40))
    sim._world.get(WalkingModels).add(WalkingModel(Crawler, **declarations))
    return sim


def test_a_model_steers_only_its_own_agents():
    sim = with_crawlers(steer=at_half_speed)
    kits = [Crawler()], [Pedestrian()], []
    agents = [sim.spawn((2, 5 + 10 * n), *kit, speed=2) for n, kit in enumerate(kits)]
    for agent in agents:
        agent.go_to((38, agent.position.y))
    sim.run(2)
    assert [agent.velocity.x for agent in agents] == pytest.approx([1, 2, 2], abs=0.01)


def test_an_agent_changes_model_with_its_components():
    sim = with_crawlers(steer=at_half_speed)
    agent = sim.spawn((2, 5), speed=2)
    agent.go_to((38, 5))
    sim.run(1)
    plain = sim.snapshot()
    agent.add(Crawler())
    sim.run(1)
    assert agent.velocity.x == pytest.approx(1)
    sim.restore(plain)
    sim.run(1)
    assert agent.velocity.x == pytest.approx(2)


def test_a_model_says_what_is_drawn_and_what_routes_are_planned_for():
    sim = with_crawlers(
        draws={"speed": lambda rng, count: np.full(count, 0.7)},
        route_radius=lambda radius: 2 * radius,
    )
    drawn, given = sim.spawn((2, 5), Crawler()), sim.spawn((2, 9), Crawler(), speed=3)
    sim.step()
    assert (drawn.speed, drawn.radius, given.speed) == (0.7, 0.3, 3)
    assert sim._world.get(NavigationSystem).sizes.clearances == [0.6]


def test_only_a_model_that_says_so_avoids_jams():
    sim = with_crawlers(queues=True)
    for n, kit in enumerate(([Crawler()], [Pedestrian()], [])):
        sim.spawn((2, 5 + n), *kit)
    assert sim._world.get(WalkingModels).avoids_jams(np.arange(3)).tolist() == [False, True, False]
