"""Noises in doors, and noises that have to wait for their graph."""

import numpy as np
import pytest

from footfall.components import Hearing
from footfall.game import Level, Pathfinder, Simulation
from footfall.systems.navigation import acoustics
from footfall.systems.navigation.acoustics import Acoustics
from tests.stage import BLOCK, Stage, square

GAP = (8, 7, 12, 10)  # over the block


@pytest.fixture
def large_level(monkeypatch):
    """Makes a small level a large one, by cutting the work that sound may do in a tick."""
    monkeypatch.setattr(acoustics, "_ALLOWANCE", 12)


def pending(sim):
    return sim._world.get(Acoustics).state.pending


def log_of(sim):
    log = []
    sim.on("heard", lambda event: log.append((event.agent, event.position)))
    return log


def settle(sim):
    sim.step()
    for _ in range(2000):
        if not pending(sim):
            return
        sim.step()
    pytest.fail("a noise still waits")


def gated(stage, is_open):
    level = stage.level([*BLOCK, (16, 0, 16.5, 10)])
    level.add_door("gate", stage.shape(GAP), open=is_open)
    return stage.sim(level)


@pytest.mark.parametrize("x", [8.05, 10, 11.95])
def test_a_noise_in_a_shut_door_is_heard_on_both_sides(stage, x):
    sim, spots = gated(stage, False), [(6, 8.5), (14, 8.5), (7, 2), (13, 2), (18, 8.5)]
    listeners = [sim.spawn(stage(*spot), Hearing()) for spot in spots]
    sim.noise(stage(x, 8.5), 12)
    sim.step()
    assert [bool(each.hears()) for each in listeners] == [True] * 4 + [False]
    sim.noise(stage(7.9, 8.5), 12)
    sim.step()
    assert [bool(each.hears()) for each in listeners] == [True, False, True, False, False]


def test_a_late_noise_is_remembered_told_and_awaited(stage, large_level):
    sim, woken = stage.sim(BLOCK), []
    near, behind = (sim.spawn(stage(x, 2), Hearing(memory=0.1)) for x in (4, 13))
    log = log_of(sim)

    async def listen(me):
        await me.hears()
        woken.append(me.last_heard.position)

    behind.start(listen)
    sim.noise(stage(7, 2), 16)
    sim.step()
    assert (bool(near.hears()), bool(behind.hears())) == (True, False)
    assert pending(sim)
    settle(sim)
    assert behind.hears()
    sim.step()
    assert [agent for agent, _ in log] == [near, behind]
    assert woken == [log[1][1]] == [pytest.approx(stage(7, 2))]


@pytest.mark.parametrize("was_open", [True, False])
@pytest.mark.parametrize("by", ["door", "wall"])
def test_a_late_noise_goes_by_the_moment_when_it_was_made(stage, large_level, was_open, by):
    sim = gated(stage, was_open or by == "wall")
    plug = sim.add_wall(stage.shape(GAP)) if by == "wall" and not was_open else None
    leaver, comer = sim.spawn(stage(13, 2), Hearing()), sim.spawn(stage(18, 2), Hearing())
    gone, deafened = sim.spawn(stage(13, 3), Hearing()), sim.spawn(stage(13, 4), Hearing())
    log = log_of(sim)
    sim.noise(stage(7, 2), 16)
    sim.step()
    assert pending(sim)
    if by == "door":
        sim.door("gate").toggle()
    elif plug:
        sim.remove(plug)
    else:
        sim.add_wall(stage.shape(GAP))
    leaver.position, comer.position = stage(18, 8), stage(6, 2)
    deafened.discard(Hearing)
    sim.remove(gone)
    sim.spawn(stage(13, 3), Hearing())
    settle(sim)
    assert [agent for agent, _ in log] == [leaver] * was_open


def test_with_new_walls_in_every_tick_each_noise_is_exact_and_few_wait(stage, monkeypatch):
    monkeypatch.setattr(acoustics, "_ALLOWANCE", 100)
    monkeypatch.setattr(acoustics, "_MOST_TICKS_PENDING", 8)
    sim, rng, walls = stage.sim(BLOCK), np.random.default_rng(0), {}
    listeners = [sim.spawn(stage(14, y), Hearing()) for y in (1, 5, 9)]
    log, expected, most = log_of(sim), [], 0
    for tick in range(40):
        shape = stage.shape([GAP, (5, 3, 8, 3.2), (12, 3, 13, 3.2)][rng.integers(3)])
        if shape in walls:
            sim.remove(walls.pop(shape))
        else:
            walls[shape] = sim.add_wall(shape)
        level = stage.level(BLOCK)
        for each in walls:
            level.add_wall(each)
        origin, finder = stage(7, 0.5 + tick / 20), Pathfinder(level, radius=0)
        expected += [
            (it, origin) for it in listeners if finder.find(origin, it.position).length < 16
        ]
        sim.noise(origin, 16)
        sim.step()
        most = max(most, len(pending(sim)))
    assert most == 8
    settle(sim)
    assert 20 < len(expected) < 100
    assert len(log) == len(expected)
    assert set(log) == set(expected)


def test_the_first_noise_on_a_large_level_is_spread_over_ticks():
    level = Level(200, 200)
    for x, y in np.random.default_rng(0).uniform(5, 195, (300, 2)):
        level.add_wall(square(x, y, 2))
    sim = Simulation(level)
    crowd, log = sim.spawn_many(sim.random_points(150), Hearing()), log_of(sim)
    sim.noise(crowd[0].position, 400)
    sim.step()
    assert 0 < len(log) < 75
    settle(sim)
    assert sorted(agent.entity for agent, _ in log) == sorted(crowd.entities)


def test_a_late_noise_outlasts_saving_copying_and_restoring(large_level, tmp_path):
    def history(meddle):
        sim = gated(stage, True)
        listener, hashes = sim.spawn(stage(13, 2), Hearing()).entity, []
        for tick in range(200):
            if tick in (0, 2):
                sim.add_wall(stage.shape(square(3, 3 + tick, 1)))
                sim.noise(stage(7, 2 + tick), 16)
            if tick in (1, 4):
                assert pending(sim)
                sim = meddle(sim) or sim
            sim.step()
            hashes.append(sim.state_hash())
            if not pending(sim):
                break
        assert sim.agent(listener).last_heard.position == pytest.approx(stage(7, 4))
        return hashes

    def run_ahead(sim):
        snapshot = sim.snapshot()
        settle(sim)
        sim.restore(snapshot)

    def reload(sim):
        sim.save(tmp_path / "run.save")
        return Simulation.load(tmp_path / "run.save")

    stage = Stage(37)
    expected = history(lambda sim: None)
    for meddle in (run_ahead, reload, Simulation.copy):
        assert history(meddle) == expected
