"""Users' systems: when they run, and how they steer."""

import esper
import numpy as np
import pytest
from shapely import box

from footfall.components import Intent, Vision
from footfall.game import FootfallError, Level, Simulation
from tests.stage import Watch


@pytest.fixture
def sim():
    return Simulation(Level(20, 10))


def test_systems_run_where_they_are_put(sim):
    """Each notes which phases have had their effect by the time that it runs."""
    guard, other, started, seen = sim.spawn((2, 5), Vision()), sim.spawn((4, 8)), [], []

    async def set_off(me):
        started.append(me.go_to((9, 5)))

    def note(label):
        effects = started, guard.can_see(other), guard.component(Intent).x, guard.position.x > 2
        seen.append((label, sum(map(bool, effects))))

    guard.start(set_off)
    sim.add_system(lambda sim, dt: note("default"))
    for phase in ("movement", "navigation", "perception", "scripts"):
        for when in ("before", "after"):
            sim.add_system(lambda sim, dt, label=f"{when} {phase}": note(label), **{when: phase})
    sim.step()
    assert seen == [
        ("before scripts", 0),
        ("after scripts", 1),
        ("before perception", 1),
        ("after perception", 2),
        ("before navigation", 2),
        ("after navigation", 3),
        ("before movement", 3),
        ("default", 4),
        ("after movement", 4),
    ]


def test_systems_come_and_go_during_a_tick(sim):
    calls = []

    class Counter(esper.Processor):
        def __init__(self, name):
            self.name = name

        def process(self, dt):
            calls.append(self.name)

        def as_function(self, sim, dt):
            calls.append(self.name.upper())

    a, b, c = map(Counter, "abc")

    def once(given, dt):
        assert (given, dt) == (sim, 1 / 60)
        sim.remove_system(once)
        sim.remove_system(a)
        sim.add_system(c, before="scripts")

    for system in (once, a, b, b.as_function):
        sim.add_system(system)
    sim.step(2)
    sim.remove_system(b.as_function)
    sim.step()
    assert "".join(calls) == "bB" + "cbB" + "cb"
    with pytest.raises(FootfallError, match="not one of the systems"):
        sim.remove_system(a)


def test_a_processor_may_run_in_two_places(sim):
    agent, seen = sim.spawn((2, 5)), []

    class Note(esper.Processor):
        def process(self, dt):
            seen.append(agent.position.x > 2)

    agent.go_to((9, 5))
    sim.add_system(note := Note(), before="scripts")
    sim.add_system(note)
    sim.step()
    sim.remove_system(note)
    sim.step()
    assert seen == [False, True]


async def script(sim, dt):
    await sim.wait(1)


@pytest.mark.parametrize("system", [lambda dt: None, script, esper.Processor, 3])
def test_what_cannot_be_a_system_is_refused(sim, system):
    with pytest.raises(FootfallError, match=r"\(sim, dt\)"):
        sim.add_system(system)


def steer(sim, velocities, adding=False):
    def steering(sim, dt):
        with sim.columns(Intent) as (intent,):
            x, y = np.transpose(velocities)
            intent.x, intent.y = x + adding * intent.x, y + adding * intent.y

    sim.add_system(steering, before="movement")
    return steering


def test_an_intent_is_capped_and_lasts_one_tick(sim):
    agent = sim.spawn((2, 5), speed=2)
    steering = steer(sim, [(0, 30)])
    sim.run(1)
    assert (*agent.position, agent.facing, agent.move) == pytest.approx((2, 7, 90, None))
    sim.remove_system(steering)
    sim.run(1)
    assert agent.position == pytest.approx((2, 7))


def test_an_intent_adds_to_a_move(sim):
    agent = sim.spawn((2, 5), speed=2)
    move = agent.go_to((18, 5))
    wind = steer(sim, [(0, 1)], adding=True)
    sim.run(2)
    assert (agent.position.x > 5, agent.position.y > 6) == (True, True)
    sim.remove_system(wind)
    sim.run(8)
    assert move.status == "arrived"


def test_steered_agents_pass_each_other_and_stop_at_walls(stage):
    sim = stage.sim()
    pair = sim.spawn_many([stage(6, 5), stage(14, 5)], speed=1.5)
    steer(sim, [stage(1.5, 0), stage(-1.5, 0)])
    watch = Watch(sim).run(11)
    assert [stage.back(at)[0] for at in pair.positions] == pytest.approx([19.7, 0.3], abs=0.01)
    assert watch.worst_overlap < 0.005


def test_a_steered_agent_gets_through_one_at_rest_in_a_corridor():
    level = Level(20, 10)
    level.add_wall(box(5, 0, 9, 10) - box(5, 4.6, 9, 5.4))
    sim = Simulation(level)
    steered, _ = sim.spawn_many([(3, 5), (7, 5)])
    steer(sim, [(1.4, 0), (0, 0)])
    sim.run(10)
    assert steered.position.x > 12
