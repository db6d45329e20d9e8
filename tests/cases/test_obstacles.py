"""Routes go round crates where they can, and shove through where they cannot."""

import math

import pytest

from tests.stage import NECK, TWO, Watch, square

pytestmark = pytest.mark.parametrize("graph", ["auto", "grid", "waypoints"])


def world(stage, walls, graph, **options):
    level = stage.level(walls)
    for point in [(8, 2), (12, 2), (8, 8), (12, 8)] if walls == TWO else [(6, 5), (14, 5)]:
        level.add_waypoint(stage(*point))
    return stage.sim(level, graph=graph, **options)


def height_at_the_wall(stage, watch, agent):
    return min(map(stage.back, watch.track(agent)), key=lambda point: abs(point[0] - 10))[1]


def test_crate_in_the_open_is_walked_round(stage, graph):
    sim = world(stage, [], graph)
    crate = sim.add_obstacle(stage.shape(square(10, 5, 1)))
    agent, move = stage.walker(sim)
    assert Watch(sim).finish(13, move) == ["arrived"]
    assert agent.distance_walked < 17
    assert crate.position == pytest.approx(stage(10, 5), abs=1e-9)


@pytest.mark.parametrize(("cost", "opening"), [(1000, 8), (1, 2)])
def test_crate_in_one_doorway(stage, graph, cost, opening):
    sim = world(stage, TWO, graph, obstacle_cost=cost)
    crate = sim.add_obstacle(stage.shape(square(10, 2, 0.8)))
    agent, move = stage.walker(sim, (2, 2), (18, 2))
    watch = Watch(sim)
    assert watch.finish(20, move) == ["arrived"]
    assert height_at_the_wall(stage, watch, agent) == pytest.approx(opening, abs=1)
    assert (math.dist(crate.position, stage(10, 2)) > 0.5) == (opening == 2)


@pytest.mark.parametrize("crates", [1, 2])
def test_bulldozer(stage, graph, crates):
    sim = world(stage, NECK, graph)
    row = [sim.add_obstacle(stage.shape(square(10 + n, 5, 0.8))) for n in range(crates)]
    agent, move = stage.walker(sim)

    def nothing_overlaps():
        for crate in row:
            assert crate.shape.difference(sim.level.walkable).area < 1e-6
            assert crate.shape.distance(square(*agent.position, 1e-6)) > 0.29
        assert crates == 1 or row[0].shape.intersection(row[1].shape).area < 1e-3

    assert Watch(sim).finish(25, move, each_tick=nothing_overlaps) == ["arrived"]
    assert stage.back(row[0].position)[0] > 13
    assert sim.stats.answers["through_obstacles"] > 0


def test_dropped_crate_makes_it_replan(stage, graph):
    sim = world(stage, TWO, graph)
    agent, move = stage.walker(sim, (2, 2), (18, 2))
    watch = Watch(sim).run(1)
    crate = sim.add_obstacle(stage.shape(square(10, 2, 0.8)))
    assert watch.finish(20, move) == ["arrived"]
    assert height_at_the_wall(stage, watch, agent) > 7
    assert crate.position == pytest.approx(stage(10, 2), abs=1e-9)


def test_jammed_crate_is_given_up_on(stage, graph):
    sim = world(stage, TWO, graph, obstacle_cost=1)
    sim.add_obstacle(stage.shape(square(8.7, 2, 1.5)))
    _, move = stage.walker(sim, (2, 2), (18, 2))
    assert Watch(sim).finish(30, move) == ["arrived"]


def test_jammed_crate_with_no_way_round_ends_blocked(stage, graph):
    sim = world(stage, NECK, graph)
    sim.add_obstacle(stage.shape((5.9, 0.01, 6.9, 9.99)))
    _, move = stage.walker(sim)
    assert Watch(sim).finish(30, move) == ["blocked"]
    assert move.reason
