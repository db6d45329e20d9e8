"""Graphs that are first needed in the middle of a run, for a new size or rule."""

import math

import numpy as np
import pytest

from footfall.components import Access
from footfall.game import Simulation
from footfall.systems.navigation.graphs import cache
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.navigation.graphs.sliced_task import SlicedTask
from footfall.systems.navigation.system import NavigationSystem
from tests.stage import BLOCK, Stage, Watch, square

KINDS = [kind.value for kind in GraphKind]


def yard(stage, graph="auto", **options):
    """A block to go round and a patch of mud, in a run that has its first graph."""
    level = stage.level(BLOCK)
    level.add_terrain(stage.shape((3, 6, 6, 8)), cost=2, name="mud")
    level.add_room(stage.shape((0, 0, 20, 10)))
    for point in [(7, 8.5), (10, 8.5), (13, 8.5), (7, 5), (13, 5)]:
        level.add_waypoint(stage(*point))
    sim = stage.sim(level, graph=graph, **options)
    stage.walker(sim, (19, 1), (19, 2))
    sim.step()
    return sim


@pytest.fixture
def allow(monkeypatch):
    """Makes a small level a large one, by cutting what first builds may do in a tick."""
    usual = cache.BUILD_ALLOWANCE

    def allow(share):
        cut = {kind: math.ceil(work * share) for kind, work in usual.items()}
        monkeypatch.setattr(cache, "BUILD_ALLOWANCE", cut)

    return allow


def unbuilt(sim):
    return sim._world.get(GraphCache).unbuilt()


@pytest.mark.parametrize("graph", ["auto", "grid", "waypoints", "rooms"])
def test_on_a_small_level_they_end_in_the_same_tick_whatever_the_budget(stage, graph):
    sim = yard(stage, graph, search_budget=1)
    _, sized = stage.walker(sim, goal=(10, 3), radius=0.4)
    wader = sim.spawn(stage(2, 2), Access(terrain={"mud": 9}))
    ruled = wader.go_to(stage(10, 3))
    sim.step()
    assert (sized.status, ruled.status) == ("unreachable", "unreachable")


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_thirty_terrain_tables_keep_each_tick_within_the_allowance(stage, graph, monkeypatch):
    sim, steps = yard(stage, graph, cell=0.25), []
    build = cache.BuiltGraph.build

    def counted(*arguments):
        task, done = SlicedTask(lambda: build(*arguments)), 0
        while (result := task.result_for(done)) is None:
            steps.append(task.work - done)
            done = task.work
            yield steps[-1]
        return result

    monkeypatch.setattr(cache.BuiltGraph, "build", counted)
    spots = [(1 + n % 6, 1 + n // 6) for n in range(30)]
    rules = [Access(terrain={"mud": 3 + n}) for n in range(30)]
    agents = [sim.spawn(stage(*at), rule) for at, rule in zip(spots, rules, strict=True)]
    moves = [it.go_to(stage(x + 12.5, y + 2)) for it, (x, y) in zip(agents, spots, strict=True)]
    busy_ticks = 0
    while sim.tick < 200 and any(move.status == "waiting" for move in moves):
        steps.clear()
        sim.step()
        assert sum(steps[:-1]) <= cache.BUILD_ALLOWANCE[graph]
        busy_ticks += bool(steps)
    assert busy_ticks > 2
    assert {move.status for move in moves} == {"moving"}


@pytest.mark.parametrize("graph", KINDS)
def test_what_is_in_view_is_answered_and_the_rest_stand_and_wait(stage, graph, allow):
    sim = yard(stage, graph)
    allow(0.001)
    _, stroll = stage.walker(sim, (1, 1), (5, 1), radius=0.4)
    across, crossing = stage.walker(sim, (2, 4), (18, 4), radius=0.4)
    _, hopeless = stage.walker(sim, (2, 9), (10, 3), radius=0.4)
    sim.step(5)
    assert [it.status for it in (stroll, crossing, hopeless)] == ["moving", "waiting", "waiting"]
    assert across.position == pytest.approx(stage(2, 4))
    assert sim.pathfinder(0.4).find(stage(2, 4), stage(18, 4)).status == "found"
    assert unbuilt(sim)
    allow(1)
    ends = Watch(sim).finish(30, stroll, crossing, hopeless)
    assert ends == ["arrived", "arrived", "unreachable"]


def test_a_long_wait_ends_no_move(stage, allow):
    sim = yard(stage)
    allow(0)
    _, hidden = stage.walker(sim, radius=0.4)
    _, held_up = stage.walker(sim, (2, 8.5), (18, 8.5), radius=0.4)
    sim.step()
    plug = sim.spawn(stage(10, 8.5), radius=1.4, speed=0)
    sim.run(20)
    assert unbuilt(sim)
    assert (hidden.status, held_up.status) == ("waiting", "moving")
    sim.remove(plug)
    allow(1)
    assert Watch(sim).finish(40, hidden, held_up) == ["arrived", "arrived"]


def test_a_wall_on_every_tick_starves_no_first_build(stage, allow):
    sim = yard(stage)
    allow(0.003)
    _, move = stage.walker(sim, radius=0.4)
    for tick in range(100):
        sim.add_wall(stage.shape(square(13 + tick % 20 * 0.2, 0.3 + tick // 20 * 0.2, 0.1)))
        sim.step()
        if move.status != "waiting":
            break
    assert tick > 3
    assert move.status == "moving"


def test_only_a_crowd_that_comes_before_the_first_tick_has_its_graph_at_once(stage, allow):
    allow(0.001)
    for ticks_before, status in ((0, "unreachable"), (1, "waiting")):
        sim = stage.sim(BLOCK)
        sim.step(ticks_before)
        crowd = sim.spawn_many(sim.random_points(256, radius=0.1), radius=0.1)
        sim.step(3)
        move = crowd[0].go_to(stage(10, 3))
        sim.step()
        assert move.status == status


@pytest.mark.parametrize("graph", KINDS)
def test_a_graph_mended_from_another_tables_is_one_built_afresh(graph):
    stage = Stage(37)
    sim = yard(stage, graph, cell=0.5)
    graphs = sim._world.get(GraphCache)
    for cost in (5, 0.5, math.inf, 1, 7):
        sim.spawn(stage(1, 1), Access(terrain={"mud": cost})).go_to(stage(18, 5))
        sim.step()
        while unbuilt(sim):
            sim.step()
    sim.spawn(stage(1, 1), Access(flies=True)).go_to(stage(18, 5))
    sim.step(10)
    assert len(graphs.versions.live) == 7
    for key in graphs.versions.live:
        version = graphs.version(key)._replace(tables=(0, 0))
        mended = graphs.graph(key, version, ())
        fresh = GraphCache(graphs.space, graphs.kind, graphs.cell).graph(key, version, ())
        for ours, theirs in zip(mended, fresh, strict=True):
            if isinstance(ours, np.ndarray):
                assert np.array_equal(ours, theirs)


def history(sim, stage, meddle):
    """The hashes of a run with first builds in it, and whether one was ever caught half done."""
    stage.walker(sim, radius=0.4)
    sim.spawn(stage(2, 2), Access(terrain={"mud": 9})).go_to(stage(18, 2))
    hashes, was_caught = [], False
    for tick in range(30):
        if tick == 1:
            sim.add_wall(stage.shape(square(16, 8, 1)))
        if tick in (2, 5):
            was_caught |= bool(unbuilt(sim))
            sim = meddle(sim) or sim
        sim.step()
        hashes.append(sim.state_hash())
    assert was_caught
    assert not unbuilt(sim)
    return hashes


@pytest.mark.parametrize("graph", KINDS)
def test_what_happens_to_be_cached_changes_nothing(graph, allow, tmp_path):
    def drop_caches(sim):
        sim._world.get(NavigationSystem).drop_caches()

    def ask(sim):
        sim.pathfinder(0.4).find(stage(2, 5), stage(18, 5))

    def run_ahead(sim):
        snapshot = sim.snapshot()
        sim.step(30)
        sim.restore(snapshot)

    def reload(sim):
        sim.save(tmp_path / "run.save")
        return Simulation.load(tmp_path / "run.save")

    stage = Stage(200, mirrored=True)
    allow({"quadtree": 0.1, "rooms": 0.05}.get(graph, 0.012))
    expected = history(yard(stage, graph, cell=0.5), stage, lambda sim: None)
    for meddle in (drop_caches, ask, run_ahead, reload, Simulation.copy):
        assert history(yard(stage, graph, cell=0.5), stage, meddle) == expected
