"""`nearest`, by line and on foot."""

import math
from collections import Counter

import numpy as np
import pytest

from footfall.components import Access
from footfall.game import FootfallError, GraphKind, Level, Simulation
from tests.game.nearest import oracle
from tests.game.nearest.oracle import Clutter, Taken
from tests.stage import BLOCK, SPLIT, square

BOTH_WAYS = pytest.mark.parametrize("by", ["line", "walk"])


def is_sound(counts):
    return counts["wrong"] == 0 and counts["found"] > 0


def test_it_agrees_with_shapely_and_with_vision_as_the_world_changes():
    clutter = Clutter(1, agents=50, things=120)
    assert is_sound(sum((clutter.judge_all() for _ in range(5)), Counter()))
    assert is_sound(clutter.judge_by_vision())


def test_on_foot_it_agrees_with_dijkstra():
    assert is_sound(oracle.judge_by_dijkstra(0))


@pytest.mark.parametrize("features", [(), oracle.FEATURES])
@pytest.mark.parametrize("graph", GraphKind)
def test_on_foot_it_agrees_with_a_search_for_each(graph, features):
    assert is_sound(oracle.judge_by_searches(1, graph, features, askers=8))


@BOTH_WAYS
def test_nobody_is_its_own_nearest_and_ties_go_to_the_lowest_entity(by):
    sim = Simulation(Level(20, 10))
    me = sim.spawn((10, 5))
    assert me.nearest(sim.group(), by) is me.nearest(sim.things(), by) is me.nearest([], by) is None
    gone, left, right = sim.place((10, 6)), sim.place((7, 5)), sim.spawn((13, 5))
    sim.remove(gone)
    pile = sim.place_many([(10, 8)] * 200)  # the first takes the row of the one that has gone
    assert me.nearest([*pile, right, me, gone, left], by) == left == me.nearest(sim.things(), by)
    assert me.nearest([*pile, right], by) == right
    assert me.nearest(pile[::-1], by, within=3) == pile[0]
    assert me.nearest(pile, by, within=2.999) is None
    assert me.nearest(pile, by, within=np.float32("inf")) == pile[0]


@BOTH_WAYS
def test_a_group_gets_arrays_that_line_up_with_it(by):
    sim = Simulation(Level(20, 10))
    crowd = sim.spawn_many([(1, 1), (4, 5), (19, 9)], radius=[0.2, 0.5, 0.3])
    near = crowd[::-1].nearest(crowd, by, within=6)
    assert near.entity.tolist() == [-1, crowd[0].entity, crowd[1].entity]
    assert near.distance.tolist() == [math.inf, 5, 5]
    assert near.position.tolist() == [[19, 9], [1, 1], [4, 5]]
    assert crowd[:0].nearest(crowd, by).position.shape == (0, 2)


def test_any_number_of_threads_gives_the_same_answers():
    def found(threads):
        level = Level(60, 60)
        level.add_box((30, 30), (1, 40), 20)
        sim = Simulation(level, threads=threads)
        crowd, things = (
            sim.spawn_many(sim.random_points(2100)),
            sim.place_many(sim.random_points(9)),
        )
        return crowd.nearest(things, visible=True).entity.tolist()

    assert found(1) == found(2)


def test_on_foot_each_goes_by_its_own_size_keys_and_terrain(stage):
    level = stage.level([(10, 0, 11, 2), (10, 3, 11, 7), (10, 9, 11, 10)])
    level.add_door("gate", stage.shape((10, 7, 11, 9)), open=False, key="red")
    level.add_terrain(stage.shape((0, 0, 5, 10)), 1, name="bog")
    sim = stage.sim(level)
    things = sim.place_many([stage(12, 2.5), stage(12, 8), stage(1, 5)])
    kits = [Access(), Access(), Access(keys=["red"]), Access(terrain={"bog": math.inf})]
    for kit, radius in zip(kits, [0.3, 0.6, 0.6, 0.6], strict=True):
        sim.spawn(stage(8, 5), kit, radius=radius)
    assert sim.group().nearest(things, "walk").entity.tolist() == [*things.entities[[0, 2, 1]], -1]
    sim.door("gate").open()
    assert sim.agents[3].nearest(things, "walk") == things[1]


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_on_foot_it_passes_over_thousands_that_are_walled_off_as_they_change(stage, graph):
    sim = stage.sim(SPLIT, graph=graph)
    me, free = sim.spawn(stage(9, 1)), sim.things(without=[Taken])
    sim.place_many([stage(*it) for it in sim.rng.uniform((11, 0.1), (14, 4), (2000, 2))])
    assert me.nearest(free, "walk") is None
    mine = [sim.place(stage(1, y)) for y in (1, 5, 9)]
    for log in mine[:2]:
        assert me.nearest(free, "walk") == log
        log.add(Taken())
    sim.carve(stage.shape((9.9, 9, 11.1, 10)))
    assert me.nearest(free, "walk") == mine[2]
    sim.carve(stage.shape((9.9, 0, 11.1, 2)))
    assert stage.back(me.nearest(free, "walk").position)[0] > 11


def test_on_foot_what_is_in_plain_view_needs_no_graph(stage):
    level = stage.level(BLOCK)
    level.add_waypoint(stage(18, 2))
    sim = stage.sim(level, graph="waypoints")
    me, (hidden, plain) = sim.spawn(stage(2, 9)), sim.place_many([stage(13, 2), stage(18, 9)])
    assert me.nearest([hidden, plain], "walk") == plain


def test_on_foot_a_crowd_of_many_sizes_gets_the_same_answers_before_its_first_tick():
    level = Level(20, 10)
    level.add_box((10, 5), (1, 8))
    sim = Simulation(level)
    crowd = sim.spawn_many([(2, y) for y in range(1, 10)], radius=np.linspace(0.3, 0.31, 9))
    things = sim.place_many([(18, 5)])
    before = crowd.nearest(things, "walk").distance
    sim.step()
    assert np.array_equal(crowd.nearest(things, "walk").distance, before)


def test_on_foot_one_on_firm_ground_beats_thousands_across_a_lake(stage):
    level = stage.level()
    level.add_terrain(stage.shape((14, 0, 16, 10)), 10)
    sim = stage.sim(level)
    me = sim.spawn(stage(13, 5))
    sim.place_many([stage(*it) for it in sim.rng.uniform((16, 1), (19, 9), (2000, 2))])
    log = sim.place(stage(1, 5))
    assert me.nearest(sim.things(), "walk") == log


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_on_foot_an_immovable_agent_is_no_further_than_it_looks(stage, graph):
    sim = stage.sim(BLOCK, graph=graph)
    me, _ = sim.spawn(stage(6, 9)), sim.spawn(stage(1, 1))
    tower = sim.spawn(stage(14, 6), radius=1.5, speed=0)
    assert me.nearest(sim.group(), "walk") == tower


def test_on_foot_and_visible_together(stage):
    level = stage.level([(4, 4, 6, 4.2)])
    level.add_wall(stage.shape((6.5, 0, 7, 8)), see_through=True)
    sim = stage.sim(level)
    me = sim.spawn(stage(5, 5))
    hidden, behind_glass, plain = sim.place_many([stage(5, 3), stage(8, 5), stage(1, 9)])
    assert me.nearest(sim.things(), "walk") == hidden
    assert me.nearest(sim.things(), visible=True) == behind_glass
    assert me.nearest(sim.things(), "walk", visible=True) == plain
    sim.add_obstacle(stage.shape(square(3, 7, 1)))
    assert me.nearest(sim.things(), "walk", visible=True) == behind_glass


@BOTH_WAYS
def test_asking_changes_nothing_and_a_loaded_run_answers_alike(by, tmp_path):
    clutter = Clutter(2, side=20, agents=20)
    sim, crowd = clutter.sim, clutter.crowd
    for _ in range(4):
        clutter.change()
        before, near = sim.state_hash(), crowd.nearest(clutter.free, by)
        assert sim.state_hash() == before
    sim.save(tmp_path / "slot.save")
    twin = Simulation.load(tmp_path / "slot.save", components=[Taken])
    again = twin.group().nearest(twin.things(without=[Taken]), by)
    assert np.array_equal(again.entity, near.entity)
    assert np.array_equal(again.distance, near.distance)


@pytest.mark.parametrize(
    ("candidates", "options", "words"),
    [
        (lambda sim: "exit", {}, "must be a Group, Things, or a list"),
        (lambda sim: sim.agents[0], {}, "must be a Group, Things, or a list"),
        (lambda sim: [(1, 1)], {}, r"but one is \(1, 1\)"),
        (lambda sim: sim.copy().things(), {}, "another simulation"),
        (lambda sim: sim.copy().agents, {}, "another simulation"),
        (lambda sim: [], {"by": "air"}, "line, walk"),
        (lambda sim: [], {"within": -1}, "at least 0"),
    ],
)
def test_bad_arguments_are_refused(candidates, options, words):
    sim = Simulation(Level(10, 10))
    with pytest.raises(FootfallError, match=words):
        sim.spawn((1, 1)).nearest(candidates(sim), **options)
