"""Calls from other threads take turns with ticks, and a fork meanwhile is safe."""

import gc
import multiprocessing
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from footfall.components import Look, Vision, atomic
from footfall.game import FootfallError, Level, Pathfinder, Simulation
from tests.game.state.scenes import yard
from tests.safety.interrupting import busy_world, log_of

PATIENCE = 120  # s, after which a thread or a process is taken to hang


@pytest.fixture(autouse=True)
def switch_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def beside(sim, ticks, call):
    """Step, while another thread makes one call after another."""
    is_over = threading.Event()

    def keep_calling():
        while not is_over.is_set():
            call()

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(keep_calling)
        try:
            sim.step(ticks)
        finally:
            is_over.set()
        other.result(PATIENCE)


@pytest.mark.parametrize("seed", range(3))
def test_queries_from_another_thread_see_whole_ticks_and_change_nothing(seed):
    sim, alone, seen, hashes = busy_world(seed, True), busy_world(seed, True), set(), set()
    finder = sim.pathfinder()

    def ask():
        sim.raycast((1, 3), (29, 12))
        sim.group().lidar()
        finder.find((1, 3), (29, 12))
        sim.snapshot(scripts="drop")
        seen.add(sim.state_hash())

    sim.raycast((1, 3), (29, 12)), sim.group().lidar()  # which may have to be compiled
    beside(sim, 150, ask)
    for _ in range(150):
        hashes.add(alone.state_hash())
        alone.step()
    assert (sim.state_hash(), log_of(sim).lines) == (alone.state_hash(), log_of(alone).lines)
    assert seen <= hashes | {alone.state_hash()}
    assert len(seen) > 1  # it got turns


def test_commands_from_another_thread_land_between_ticks():
    sim, alone, spawned = busy_world(0, False), busy_world(0, False), []

    def spawn():
        with sim.active():  # so that the tick is that of the spawn
            if spawned.count(sim.tick) < 3:
                spawned.append(sim.tick)
                sim.spawn((20, 0.1), Vision()).go_to("post")

    beside(sim, 100, spawn)
    for tick in spawned:
        alone.step(tick - alone.tick)
        alone.spawn((20, 0.1), Vision()).go_to("post")
    alone.step(100 - alone.tick)
    assert sim.state_hash() == alone.state_hash()
    assert len(set(spawned)) > 1


def test_bare_spawns_and_writes_from_another_thread_are_all_kept():
    sim, made = Simulation(Level(300, 300)), []
    sim.spawn_many(sim.random_points(600), Vision()).go_to((150, 150))

    def spawn():
        made.append(sim.spawn((1 + len(made) % 290, 1 + len(made) // 290), Vision()))
        made[-1].component(Vision).range = 2

    beside(sim, 100, spawn)
    assert len(sim.agents) == 600 + len(made) > 600
    assert {agent.component(Vision).range for agent in made} == {2}


def test_two_threads_may_step_one_simulation():
    sim, alone = busy_world(1, True), busy_world(1, True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(sim.step, [40, 40]))
    alone.step(80)
    assert sim.state_hash() == alone.state_hash()


def test_threads_may_share_a_pathfinder_and_a_tick_may_wait_for_them():
    finder, sim, lengths = Pathfinder(yard(), "grid"), Simulation(Level(5, 5)), []
    pairs = np.random.default_rng(0).uniform(1, 14, (300, 2, 2))

    def length(pair):
        return finder.find(*pair).length

    with ThreadPoolExecutor(3) as pool:
        sim.add_system(lambda sim, dt: lengths.extend(pool.map(length, pairs, timeout=PATIENCE)))
        sim.step()
    assert lengths == list(map(length, pairs))


def test_a_system_may_wait_for_a_thread_that_reads_the_clock_or_a_component():
    sim, seen = Simulation(Level(5, 5)), []
    eyes = sim.spawn((1, 1), Vision(range=3)).component(Vision)

    def read():
        return (
            sim.tick,
            sim.time,
            Look("red").color,
            eyes.range,
            pickle.loads(pickle.dumps(eyes)).range,
        )

    with ThreadPoolExecutor(1) as pool:
        sim.add_system(lambda sim, dt: seen.append(pool.submit(read).result(PATIENCE)))
        sim.step()
    assert seen == [(0, 0, "red", 3, 3)]


def test_a_system_that_waits_for_another_threads_call_gets_an_error_rather_than_a_hang(monkeypatch):
    monkeypatch.setattr(atomic, "DEADLOCK_PATIENCE", 0.1)
    sim = Simulation(Level(5, 5))
    with ThreadPoolExecutor(1) as pool:
        sim.add_system(lambda sim, dt: sim.tick or pool.submit(sim.state_hash).result(PATIENCE))
        with pytest.raises(FootfallError, match="if that is waiting for this thread"):
            sim.step()
    sim.step(2)
    assert sim.tick == 2


def test_a_dropped_script_may_be_collected_on_a_worker_thread():
    ended = []

    async def walk(me):
        try:
            await me.go_to((4, 4))
        finally:
            me.stop()
            ended.append(threading.current_thread())

    sim, dropped = Simulation(Level(5, 5), threads=2), Simulation(Level(5, 5))
    dropped.spawn((1, 1)).start(walk)
    dropped.step()
    gc.collect()
    del dropped
    with sim.active():
        sim._world.workers.each(lambda worker: worker and gc.collect(), 2)
    assert [thread is threading.main_thread() for thread in ended] == [False]


def in_a_fork(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(PATIENCE)
    child.kill()
    return child.exitcode


def make_and_run():
    sim = Simulation(Level(10, 10))
    sim.add_system(lambda sim, dt: None)
    move = sim.spawn((1, 1)).go_to((3, 3))
    sim.run(3)
    assert move.status == "arrived"


forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


@forks
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_beside_a_running_thread_gets_a_whole_simulation():
    sim, is_over = Simulation(Level(50, 50)), threading.Event()
    sim.spawn_many(sim.random_points(200)).go_to((25, 25))
    sim.add_system(lambda sim, dt: is_over.is_set() and sim.stop())
    with ThreadPoolExecutor(1) as pool:
        pool.submit(sim.step, 10**9)
        codes = [in_a_fork(lambda: (make_and_run(), sim.step(3))) for _ in range(5)]
        is_over.set()
    assert codes == [0] * 5


@forks
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_while_a_tick_is_stuck_can_make_its_own_simulation():
    sim, is_stuck, is_over = Simulation(Level(5, 5)), threading.Event(), threading.Event()
    sim.add_system(lambda sim, dt: (is_stuck.set(), is_over.wait()))

    def child():
        make_and_run()
        with pytest.raises(FootfallError, match="forked during another thread's call"):
            sim.step()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(sim.step)
        is_stuck.wait()
        code = in_a_fork(child)
        is_over.set()
    assert (code, sim.tick) == (0, 1)


@forks
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_in_a_system_can_use_threads_of_its_own():
    def child():
        ThreadPoolExecutor(1).submit(make_and_run).result(PATIENCE)

    sim, codes = Simulation(Level(5, 5)), []
    sim.add_system(lambda sim, dt: codes.append(in_a_fork(child)))
    sim.step()
    assert codes == [0]
