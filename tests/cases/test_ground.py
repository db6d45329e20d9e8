"""Body sizes, doors, changing walls, terrain, links and places."""

import math

import numpy as np
import pytest
import shapely

from footfall.game import GraphKind, Pathfinder, nearest
from footfall.systems.navigation.system import NavigationSystem
from tests.stage import BLOCK, LOW_OPENING, SPLIT, TWO, Watch

every_graph = pytest.mark.parametrize("graph", GraphKind)


def painted(stage, walls=()):
    """A level with enough painted on it for every graph kind."""
    level = stage.level(walls)
    for x in (2, 7, 13, 18):
        for y in (2, 5, 8):
            level.add_waypoint(stage(x, y))
    for room in ((0, 0, 10, 5), (10, 0, 20, 5), (0, 5, 10, 10), (10, 5, 20, 10)):
        level.add_room(stage.shape(room))
    return level


def with_door(stage):
    level = painted(stage, TWO)
    level.add_door("low", stage.shape(LOW_OPENING))
    return level


def test_sizes_share_one_simulation(stage):
    sim = stage.sim(TWO)
    for radius, length in ((0.3, 16), (0.7, 19.90)):
        agent, move = stage.walker(sim, (2, 2), (18, 2), radius=radius)
        assert Watch(sim).finish(16, move) == ["arrived"]
        assert length - 0.01 <= agent.distance_walked <= length * 1.03
        sim.remove(agent)
    assert Watch(sim).finish(1, stage.walker(sim, (2, 2), (18, 2), radius=1.1)[1]) == [
        "unreachable"
    ]


@every_graph
def test_door_shuts_ahead(stage, graph):
    sim = stage.sim(with_door(stage), graph=graph)
    agent, move = stage.walker(sim, (2, 2), (18, 2))
    watch = Watch(sim).run(2)
    sim.door("low").close()
    assert watch.finish(16, move) == ["arrived"]
    assert 17.17 <= agent.distance_walked - 3 <= 17.18 * (1.03 if graph == "auto" else 1.2)


@pytest.mark.parametrize("x", [9.3, 9.9, 10, 10.4])
def test_door_shut_on_an_agent_pushes_it_clear(stage, x):
    sim = stage.sim(with_door(stage))
    agent, move = stage.walker(sim, (x, 2), (18, 2))
    sim.door("low").close()
    assert sim.door("low").shape.distance(shapely.Point(agent.position)) >= 0.299
    assert math.dist(agent.position, stage(x, 2)) < 0.82
    assert Watch(sim).finish(16, move) == ["arrived"]


def test_door_shut_on_a_crate_pushes_it_clear(stage):
    sim = stage.sim(with_door(stage))
    crate = sim.add_obstacle(stage.shape((9.8, 1.7, 10.4, 2.3)))
    sim.door("low").close()
    assert stage.back(crate.position) == pytest.approx((10.8, 2), abs=0.01)


@every_graph
def test_distant_door_changes_nothing(stage, graph):
    tracks = []
    for toggling in (False, True):
        sim = stage.sim(with_door(stage), graph=graph)
        agent, _ = stage.walker(sim, (2, 8), (6, 8))
        watch = Watch(sim)
        for _ in range(4):
            watch.run(1)
            if toggling:
                sim.door("low").toggle()
        tracks.append(watch.track(agent))
        assert sum(sim.stats.answers.values()) == 1
    assert (tracks[0] == tracks[1]).all()


@every_graph
def test_flapping_door_does_not_starve_a_search(stage, graph):
    sim = stage.sim(with_door(stage), graph=graph, search_budget=1 if graph == "auto" else 30)
    _, move = stage.walker(sim, (2, 9.5), (18, 9.5))
    assert Watch(sim).finish(40, move, each_tick=sim.door("low").toggle) == ["arrived"]


def test_a_door_that_opens_offers_a_shortcut(stage):
    sim = stage.sim(with_door(stage))
    sim.door("low").close()
    agent, move = stage.walker(sim, (2, 2), (18, 2))
    watch = Watch(sim).run(0.5)
    sim.door("low").open()
    assert watch.finish(16, move) == ["arrived"]
    assert agent.distance_walked < 16.5


@every_graph
@pytest.mark.parametrize("part_of_level", [False, True])
def test_wall_removed(stage, graph, part_of_level):
    level = painted(stage)
    wall = level.add_wall(stage.shape(SPLIT[0])) if part_of_level else None
    sim = stage.sim(level, graph=graph)
    wall = wall or sim.add_wall(stage.shape(SPLIT[0]))
    agent, move = stage.walker(sim)
    sim.run(10)
    assert move.status == "unreachable"
    sim.remove(wall)
    move = agent.go_to(stage(18, 5))
    sim.run(12)
    assert move.status == "arrived"


@every_graph
def test_goal_in_a_wall(stage, graph):
    sim = stage.sim(painted(stage, [(8, 3, 12, 7)]), graph=graph)
    agent, move = stage.walker(sim, goal=(8.5, 5))
    assert Watch(sim).finish(1, move) == ["unreachable"]
    assert Watch(sim).finish(5, agent.go_to(stage(8.5, 5), partial=True)) == ["partial"]
    assert agent.position == pytest.approx(stage(7.7, 5), abs=2e-3)
    assert Watch(sim).finish(5, agent.go_to(stage(11.5, 5), within=0.5)) == ["unreachable"]
    assert Watch(sim).finish(12, agent.go_to(stage(11.5, 5), within=1)) == ["arrived"]


@every_graph
def test_partial_path_ends_nearest_a_sealed_goal(stage, graph):
    path = stage.path(painted(stage, SPLIT), goal=(18, 7), partial=True, graph=graph)
    assert path.status == "partial"
    assert path.points[-1] == pytest.approx(stage(9.7, 7), abs=1e-3)


@every_graph
def test_mud_is_walked_round(stage, graph):
    level = painted(stage)
    level.add_terrain(stage.shape((8, 2, 12, 8)), cost=10)
    assert 17.41 <= stage.path(level, graph=graph).cost <= 17.42 * 1.03
    sim = stage.sim(level, graph=graph)
    agent, move = stage.walker(sim)
    watch = Watch(sim)
    assert watch.finish(13, move) == ["arrived"]
    assert not shapely.contains_xy(
        stage.shape((8.02, 2.02, 11.98, 7.98)), *watch.track(agent).T
    ).any()


@every_graph
def test_road_beats_the_straight_line(stage, graph):
    level = painted(stage)
    level.add_terrain(stage.shape((0, 7, 20, 8)), cost=0.2)
    assert 7.11 <= stage.path(level, graph=graph).cost <= 7.12 * 1.1
    sim = stage.sim(level, graph=graph)
    agent, move = stage.walker(sim)
    watch = Watch(sim)
    assert watch.finish(15, move) == ["arrived"]
    assert all(y > 6.99 for x, y in map(stage.back, watch.track(agent)) if 4 < x < 16)


@every_graph
def test_teleporter_runs_one_way(stage, graph):
    level = painted(stage)
    level.add_link(stage(1, 5), stage(19, 5), cost=0, one_way=True)
    assert stage.path(level, graph=graph).cost == pytest.approx(2, abs=0.01)
    assert stage.path(level, (18, 5), (2, 5), graph=graph).cost == pytest.approx(16)
    sim = stage.sim(level, graph=graph)
    agent, move = stage.walker(sim)
    assert Watch(sim).finish(2, move) == ["arrived"]
    assert agent.distance_walked < 2.1


@every_graph
@pytest.mark.parametrize("one_way", [False, True])
def test_links_join_areas(stage, graph, one_way):
    level = painted(stage, SPLIT)
    level.add_link(stage(9, 5), stage(12, 5), cost=1, one_way=one_way)
    assert stage.path(level, graph=graph).cost == pytest.approx(14, rel=0.01)
    back = stage.path(level, (18, 5), (2, 5), graph=graph)
    assert back.status == ("unreachable" if one_way else "found")
    assert not one_way or back.expanded == 0


@every_graph
def test_nearest_is_by_walking_cost(stage, graph):
    level = painted(stage, BLOCK)
    level.add_marker("behind the wall", stage(13, 2))
    level.add_marker("far corner", stage.shape((0, 8, 2, 10)))
    exits = nearest("behind the wall", "far corner")
    path = Pathfinder(level, graph).find(stage(7, 2), exits)
    assert path.length == pytest.approx(math.dist((7, 2), (2, 8)), abs=0.05)
    sim = stage.sim(level, graph=graph)
    agent = sim.spawn(stage(7, 2))
    assert Watch(sim).finish(8, agent.go_to(exits)) == ["arrived"]
    assert level.markers["far corner"].contains(shapely.Point(agent.position))


def test_a_group_fills_a_shape(stage):
    sim = stage.sim(BLOCK)
    room = stage.shape((14, 1, 19, 6))
    crowd = sim.spawn_many([stage(x, y) for x in (1, 2, 3, 4) for y in (1, 2, 3, 4, 5)])
    assert set(Watch(sim).finish(40, *crowd.go_to(room))) == {"arrived"}
    assert shapely.distance(room, shapely.points(crowd.positions)).max() < 0.05


@pytest.mark.parametrize("radius", [0.3, 0.9])
def test_a_move_to_an_agent_follows_it_and_ends_on_contact(stage, radius):
    sim = stage.sim(BLOCK)
    prey, _ = stage.walker(sim, (6, 8), (19.6, 1), speed=1)
    hunter = sim.spawn(stage(2, 2), speed=1.5, radius=radius)
    assert Watch(sim).finish(25, hunter.go_to(prey)) == ["arrived"]
    assert math.dist(hunter.position, prey.position) < radius + 0.3 + 0.1


def test_a_move_to_a_removed_agent_says_so(stage):
    sim = stage.sim()
    prey, hunter = sim.spawn_many([stage(18, 5), stage(2, 5)])
    move = hunter.go_to(prey)
    sim.step()
    sim.remove(prey)
    sim.spawn(stage(15, 5))
    sim.step()
    assert (move.status, "removed" in move.reason) == ("unreachable", True)


def test_a_teleported_agent_replans(stage):
    sim = stage.sim(BLOCK)
    agent, move = stage.walker(sim, (14, 2), (18, 2))
    sim.run(1)
    agent.position = stage(2, 2)
    assert Watch(sim).finish(16, move) == ["arrived"]


def test_a_thousand_radii_share_a_few_graphs(stage):
    sim = stage.sim(stage.level([(40, 10, 45, 90)], size=(100, 100)))
    points = sim.random_points(1000, radius=0.5)
    crowd = sim.spawn_many(points, radius=np.linspace(0.2, 0.5, 1000))
    crowd.go_to(points[::-1])
    sim.run(1)
    assert set(crowd.statuses) <= {"moving", "arrived"}
    assert len(sim._world.get(NavigationSystem).sizes.clearances) <= 33
