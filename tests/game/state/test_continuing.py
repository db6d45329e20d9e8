"""What follows a restore, a copy or a load is what would have followed."""

import json
import os
import subprocess
import sys

import pytest
from shapely import box

from footfall.components import Team, Vision
from footfall.game import Level, Simulation
from tests.benchmarks.harness import pillars
from tests.game.state.scenes import COMPONENTS, GRAPHS, Stamina, bustle, follow, weather


def in_a_fresh_process(*files):
    command = [sys.executable, "-m", "tests.game.state.scenes", *files]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("graph", GRAPHS)
def test_a_thousand_ticks_are_the_same_every_way(graph, tmp_path):
    sim = bustle(graph, threads=1)
    before, state, twin = sim.state_hash(), sim.snapshot(), sim.copy()
    sim.save(tmp_path / "slot.save")
    assert sim.state_hash() == twin.state_hash() == before
    expected = follow(sim)
    assert len({mark for mark, _ in expected}) == len(expected)
    assert follow(twin) == expected
    sim.restore(state)
    assert sim.state_hash() == before
    assert follow(sim) == expected
    assert in_a_fresh_process(tmp_path / "slot.save") == [expected]


def test_a_crowd_large_enough_to_share_out_goes_on_the_same_on_other_threads(tmp_path):
    sim = Simulation(pillars(150), threads=1)
    crowd = sim.spawn_many(sim.random_points(1700))
    crowd[:450].add(Vision(range=3, rate=60))
    crowd.go_to(sim.random_points(len(crowd)))
    sim.step(3)
    assert sim.stats.queued
    sim.save(tmp_path / "slot.save")
    assert in_a_fresh_process(tmp_path / "slot.save") == [follow(sim)]


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_taking_the_state_at_every_tick_disturbs_nothing(graph, tmp_path):
    plain, pestered = bustle(graph), bustle(graph)
    for tick in range(140):
        plain.step()
        pestered.step()
        pestered.restore(pestered.snapshot())
        if tick % 20 == 0:
            pestered.copy().step(2)
            pestered.save(tmp_path / "slot.save")
    assert follow(pestered, 50) == follow(plain, 50)


def test_snapshots_can_be_restored_in_any_order():
    sim, states, futures = bustle(), [], []
    for _ in range(4):
        states.append(sim.snapshot())
        futures.append(follow(sim, 90))
    for index in (1, 3, 0, 2, 2, 0):
        sim.restore(states[index])
        assert follow(sim, 90) == futures[index]


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("phase", ["scripts", "perception", "navigation", "movement"])
def test_a_state_taken_during_a_tick_finishes_that_tick(side, phase, tmp_path):
    sim, taken = bustle(), []
    moment = (sim.tick // 45 + 1) * 45 + 1  # a noise is heard in this tick

    def autosave(now, dt):
        if now.tick == moment:
            taken.extend([now.snapshot(), now.copy()])
            now.save(tmp_path / "slot.save")

    sim.add_system(autosave, **{side: phase})
    sim.step(moment - sim.tick)
    expected = follow(sim, 60)
    state, twin = taken
    loaded = Simulation.load(tmp_path / "slot.save", components=COMPONENTS)
    loaded.add_system(weather)
    sim.restore(state)
    assert [follow(each, 60) for each in (sim, twin, loaded)] == [expected] * 3
    assert len(taken) == 2, "the system that took it is not run again"


def test_a_state_taken_by_a_callback_still_has_the_rest_of_the_ticks_news(tmp_path):
    sim, states = Simulation(Level(9, 9)), []

    def leave(event):
        sim.remove(event.agent)
        if not states:
            states.append(sim.snapshot())
            sim.save(tmp_path / "slot.save")

    sim.spawn_many([(1, 1), (1, 3), (1, 5)]).go_to([(2, 1), (2, 3), (2, 5)])
    sim.on("arrived", leave)
    sim.step(60)
    ending, loaded = sim.state_hash(), Simulation.load(tmp_path / "slot.save")
    loaded.on("arrived", lambda event: loaded.remove(event.agent))
    sim.restore(states[0])
    for each in (sim, loaded):
        assert len(each.agents) == 2
        each.step(60 - each.tick)
        assert (each.agents, each.state_hash()) == ([], ending)


def test_queries_after_a_change_choose_alike_between_equal_routes(tmp_path):
    sim = Simulation(pillars(60), graph="grid", cell=0.5)
    finder = sim.pathfinder()
    sim.add_wall(box(20, 8, 21, 52))

    def efforts(finder, count):
        return [finder.find((2, 30), (58, 31), smooth=False).expanded for _ in range(count)]

    efforts(finder, 5)
    state, twin = sim.snapshot(), sim.copy()
    sim.save(tmp_path / "slot.save")
    expected = efforts(finder, 200)
    assert expected[0] > expected[-1], "its tables are filled query by query"
    sim.restore(state)
    finders = finder, twin.pathfinder(), Simulation.load(tmp_path / "slot.save").pathfinder()
    assert [efforts(each, 200) for each in finders] == [expected] * 3


def test_the_hash_covers_each_kind_of_state():
    level = Level(10, 10)
    level.add_door("gate", box(8, 8, 9, 9))
    sim = Simulation(level)
    agent = sim.spawn((1, 1), Stamina(), Team("red"), Vision())
    crate, state = sim.add_obstacle(box(5, 5, 6, 6)), sim.snapshot()
    changes = [
        lambda: None,
        sim.rng.random,
        sim.step,
        sim.door("gate").close,
        lambda: sim.add_wall(box(3, 3, 4, 4)),
        lambda: sim.noise((2, 2), 3),
        lambda: agent.go_to((2, 2)),
        lambda: agent.push((1, 0)),
        lambda: agent.add(Team("blue")),
        lambda: agent.add(Vision(only="red")),
        lambda: agent.add(Stamina(laps=1)),
        lambda: agent.discard(Stamina),
        lambda: setattr(crate, "position", (5, 7)),
        lambda: setattr(sim, "focus", agent),
    ]
    hashes = set()
    for change in changes:
        sim.restore(state)
        change()
        hashes.add(sim.state_hash())
    assert len(hashes) == len(changes)
