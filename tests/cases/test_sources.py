"""Sources go on making people, and make them where they have a way."""

import math

import pytest
import shapely

from footfall.components import Pedestrian
from tests.stage import square

CLOSET = shapely.box(2, 2, 5, 5) - shapely.box(2.2, 2.2, 4.8, 4.8)


def doorway(stage, x=10.5):
    level = stage.level([(x, 0, x + 0.1, 4.4), (x, 5.6, x + 0.1, 10)])
    level.add_door("gate", stage.shape((x, 4.4, x + 0.1, 5.6)), open=False)
    return level


@pytest.mark.parametrize(
    ("components", "options"), [((), {}), ((Pedestrian(),), {}), ((), {"mass": math.inf})]
)
def test_a_factory_makes_all_though_they_rally_beside_it(stage, components, options):
    sim = stage.sim(tick_rate=20)
    source = sim.add_source(stage(10, 5), *components, rate=1, count=30, to=stage(11, 5), **options)
    sim.run(45)
    assert source.spawned == 30
    assert set(sim.group()[:25].statuses) == {"arrived"}


@pytest.mark.parametrize("rally", [11, 18])
def test_a_factory_makes_all_behind_a_door_that_is_shut_for_a_while(stage, rally):
    sim = stage.sim(doorway(stage), tick_rate=20)
    source = sim.add_source(stage(10, 5), rate=1, count=30, to=stage(rally, 5))
    sim.run(3)
    sim.door("gate").open()
    sim.run(42)
    assert source.spawned == 30


def test_a_factory_makes_all_though_its_rally_point_is_built_over(stage):
    sim = stage.sim(tick_rate=20)
    source = sim.add_source(stage(10, 5), rate=1, count=30, to=stage(11, 5))
    wall = sim.add_wall(stage.shape(square(11, 5, 1)))
    sim.run(40)
    assert (source.spawned, set(sim.group().statuses)) == (30, {"waiting"})
    sim.remove(wall)
    sim.run(15)
    assert set(sim.group().statuses) == {"arrived"}


@pytest.mark.parametrize("place", [shapely.Point(0.5, 5), shapely.box(1, 4.5, 2, 5.5)])
def test_those_who_rest_move_down_a_dead_end_to_make_room(stage, place):
    sim = stage.sim([(0, 0, 20, 4.5), (0, 5.5, 20, 10)], tick_rate=20)
    source = sim.add_source(stage.shape(place), rate=1, count=12)
    sim.run(40)
    assert source.spawned == 12


def test_nobody_steps_off_a_source_that_has_room(stage):
    sim = stage.sim(tick_rate=20)
    guard = sim.spawn(stage(5, 5))
    sim.add_source(stage.shape(square(5, 5, 5)), rate=2, count=6)
    sim.run(5)
    assert guard.distance_walked == 0


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize(
    "place",
    [shapely.box(1, 1, 7, 7), shapely.box(3, 3, 5.7, 4), shapely.LineString([(3, 3), (7, 3)])],
)
def test_nobody_is_made_in_a_sealed_pocket(stage, graph, place):
    sim = stage.sim([CLOSET], graph=graph, tick_rate=20)
    sim.add_source(stage.shape(place), rate=5, count=15, to=stage.shape((17, 0, 20, 10)))
    sink = sim.add_sink(stage.shape((10, 0, 20, 10)))
    sim.run(20)
    assert sink.count == 15


def test_nor_while_a_shut_door_keeps_everyone_waiting(stage):
    sim = stage.sim(doorway(stage), tick_rate=20)
    sim.add_source(stage.shape((1, 1, 7, 7)), rate=10, count=20, to=stage(18, 5))
    sim.add_wall(stage.shape(CLOSET))
    sim.run(3)
    assert len(sim.group()) == 20
    assert not shapely.contains_xy(stage.shape((2, 2, 5, 5)), sim.group().positions).any()


def test_a_source_with_no_way_from_any_part_uses_them_all(stage):
    sim = stage.sim([CLOSET, (10, 0, 11, 10)], tick_rate=20)
    source = sim.add_source(stage.shape((1, 1, 7, 7)), rate=10, count=20, to=stage(18, 5))
    sim.run(3)
    assert source.spawned == 20
