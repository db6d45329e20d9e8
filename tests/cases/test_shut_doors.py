"""A move or a path that shut doors stop says which."""

import re

import pytest
import shapely

from footfall.components import Access
from footfall.game import Simulation, nearest
from tests.stage import square


def named(answer):
    return re.findall(r"'(\w+)'", answer.reason)


def partition(stage, level, x, **doors):
    """A wall across the level. Each door is a height, a width and its key."""
    wall = shapely.box(x, 0, x + 0.4, 10)
    for name, (y, width, key) in doors.items():
        opening = shapely.box(x, y - width / 2, x + 0.4, y + width / 2)
        level.add_door(name, stage.shape(opening), open=False, key=key)
        wall -= opening
        for side in (-1, 0.2, 1.4):
            level.add_waypoint(stage(x + side, y))
    level.add_wall(stage.shape(wall))
    return level


def answers(stage, sim, start=(2, 5), goal=(18, 5), keys=(), **options):
    """The doors that a move names, once a path has been seen to give the same reason."""
    goal = stage(*goal) if isinstance(goal, tuple) else goal
    move = sim.spawn(stage(*start), Access(keys)).go_to(goal, **options)
    sim.step(3)
    path = sim.pathfinder(access=Access(keys)).find(stage(*start), goal, **options)
    assert move.reason == path.reason
    return named(move)


@pytest.mark.parametrize("graph", ["auto", "grid", "quadtree", "waypoints", "rooms"])
def test_doors_in_series_are_named_in_order_but_for_those_it_has_a_key_to(stage, graph):
    level = partition(stage, stage.level(), 6, outer=(3, 1.6, "brass"))
    for left, right in ((0, 6.2), (6.2, 12.2), (12.2, 20)):
        level.add_room(stage.shape((left, 0, right, 10)))
    sim = stage.sim(partition(stage, level, 12, inner=(7, 1.6, None)), graph=graph)
    assert answers(stage, sim) == ["outer", "inner"]
    assert answers(stage, sim, (18, 2), (2, 2)) == ["inner", "outer"]
    assert answers(stage, sim, (2, 8), keys="brass") == ["inner"]
    assert answers(stage, sim, (2, 1), (9, 5), partial=True) == ["outer"]
    sim.door("outer").open()
    assert answers(stage, sim, (4, 8), stage.shape(square(18, 5, 1))) == ["inner"]


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_of_doors_side_by_side_it_is_one_that_the_body_would_fit(stage, graph):
    doors = {"flap": (5, 0.4, None), "left": (7, 1.2, None), "right": (1, 1.2, None)}
    sim = stage.sim(partition(stage, stage.level(), 10, **doors), graph=graph)
    assert answers(stage, sim) in (["left"], ["right"])


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_a_door_that_is_built_in_the_run_is_known_by_its_own_name(stage, graph):
    sim, doorway = stage.sim([(10, 0, 11, 10)], graph=graph), stage.shape((10, 4, 11, 6))
    sim.carve(stage.shape((9, 4, 12, 6)))
    first = sim.add_door("first", doorway, open=False)
    _, move = stage.walker(sim)
    sim.run(0.5)
    sim.remove(first)
    sim.add_door("second", doorway, open=False, key="brass", automatic=True)
    sim.run(0.5)
    assert (named(move), answers(stage, sim, (2, 2))) == (["first"], ["second"])


def test_a_door_that_would_not_help_is_not_blamed(stage):
    level = partition(stage, stage.level([(14, 0, 15, 10)]), 6, gate=(5, 1.2, None))
    path = stage.path(level)
    assert "no opening wide enough" in path.reason
    sim = stage.sim(level)
    assert answers(stage, sim, goal=nearest(stage(18, 5), stage(9, 5))) == ["gate"]


def test_nor_is_one_that_can_be_walked_round(stage):
    level = stage.level([(6, 0, 6.4, 4.4), (6, 5.6, 6.4, 8.5)])
    level.add_door("shortcut", stage.shape((6, 4.4, 6.4, 5.6)), open=False)
    assert named(stage.path(partition(stage, level, 12, gate=(5, 1.2, None)))) == ["gate"]


def test_a_door_across_a_bare_level_and_one_beyond_a_link(stage):
    level = stage.level()
    level.add_door("shutter", stage.shape((14, -0.5, 15, 10.5)), open=False)
    assert stage.path(level).reason.startswith("the door 'shutter' is shut")
    partition(stage, level, 6, gate=(5, 1.2, None)).add_link(stage(2, 9), stage(9, 9))
    assert named(stage.path(level)) == ["shutter"]


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_each_of_a_crowd_hears_of_its_own_door(stage, graph):
    rows = {f"stall{n}": (1 + 2 * n, 1.2, None) for n in range(5)}
    level = stage.level([(15, y - 0.1, 20, y + 0.1) for y in (2, 4, 6, 8)])
    sim = stage.sim(partition(stage, level, 15, **rows), graph=graph)
    crowd = sim.spawn_many(sim.random_points(40, stage.shape((0, 0, 12, 10))))
    places = [(18, 1 + 2 * (n % 5)) for n in range(40)]
    places = [
        stage(*at) if n < 20 else stage.shape(square(*at, 0.5)) for n, at in enumerate(places)
    ]
    moves = [agent.go_to(place) for agent, place in zip(crowd, places, strict=True)]
    sim.step(3)
    assert [named(move) for move in moves] == [[f"stall{n % 5}"] for n in range(40)]


def test_the_name_outlasts_the_door_opening_the_next_move_a_restore_and_a_save(stage, tmp_path):
    level = partition(stage, stage.level(), 6, outer=(3, 1.6, None))
    sim = stage.sim(partition(stage, level, 12, inner=(7, 1.6, None)))
    blank = sim.snapshot()
    agent, old = stage.walker(sim)
    sim.step()
    waiting = agent.go_to(stage(18, 5), wait=True)
    sim.step()
    sim.door("outer").open()
    sim.step(2)
    assert (named(old), waiting.status, named(waiting)) == (
        ["outer", "inner"],
        "waiting",
        ["inner"],
    )
    sim.metrics["old"] = old
    sim.save(tmp_path / "doors.save")
    for twin in (Simulation.load(tmp_path / "doors.save"), sim.copy()):
        assert (twin.group()[0].move.reason, twin.state_hash()) == (
            waiting.reason,
            sim.state_hash(),
        )
        assert twin.metrics["old"].reason == old.reason
    sim.restore(blank)
    assert named(old) == ["outer", "inner"]
