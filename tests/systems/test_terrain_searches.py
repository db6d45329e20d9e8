"""Searches over terrain stay small: for short chases, and for crowds that cross it."""

import numpy as np
import pytest
import shapely
from shapely import box

from footfall.components import Team
from footfall.components.travel import ROUTES
from footfall.game import Level, Pathfinder, Simulation
from footfall.systems.navigation.landmarks import LandmarkTables
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.system import NavigationSystem


def marsh(cost=3):
    """A winding river and two lakes, in tiles."""
    river = shapely.LineString([(24, -2), (19, 8), (26, 16), (20, 24), (23, 33)]).buffer(3)
    water = river | shapely.Point(9, 22).buffer(4.5) | shapely.Point(36, 8).buffer(5)
    tiles = [box(x, y, x + 1, y + 1) for x in range(45) for y in range(31)]
    level = Level(45, 31)
    if cost != 1:
        wet = shapely.union_all([it for it in tiles if water.contains(it.centroid)])
        level.add_terrain(wet, cost, name="water")
    return level


def armies(level, size, speed=1.4, **options):
    sim = Simulation(level, seed=1, **options)
    sim.set_hostile("blue", "red")
    camps = {"blue": box(0, 0, 15, 31), "red": box(30, 0, 45, 31)}
    return sim, *(
        sim.spawn_many(sim.random_points(size, camp), Team(name), speed=speed)
        for name, camp in camps.items()
    )


def attack(blues, reds):
    for ours, theirs in ((blues, reds), (reds, blues)):
        ours.go_to(ours.nearest(theirs), within=0.4)


def work_until_routed(sim):
    sim.step()
    work = sim.stats.work
    while sim.stats.queued:
        sim.step()
        work += sim.stats.work
    return work


def route_costs(sim):
    waypoints, routes = sim._world.get(MoveTable).buffer.waypoints, sim._world.agents[ROUTES]
    return np.array([waypoints["cost"][it["first"] : it["last"]].sum() for it in routes])


@pytest.mark.parametrize("cost", [4, 0.5])
def test_a_chase_that_stays_on_one_ground_needs_no_search(stage, cost):
    level = stage.level()
    level.add_terrain(stage.shape((0, 0, 10, 10)), cost)
    sim = stage.sim(level)
    for x in (4, 16):
        stage.walker(sim, (x, 3), (x + 1, 6))
    sim.step()
    assert sim.stats.answers["by_sight"] == 2
    assert sim.stats.expanded == 0


@pytest.mark.parametrize("cost", [8, 0.4])
def test_short_routes_cost_what_those_of_a_search_without_bounds_do(cost):
    rng, unbounded = np.random.default_rng(0), marsh(cost)
    unbounded.add_link((0.5, 0.5), (0.5, 1.5), cost=1e6)  # which rules the bounds out
    finders = Pathfinder(marsh(cost)), Pathfinder(unbounded)
    for start in rng.uniform((12, 5), (33, 26), (150, 2)):
        goal = start + rng.uniform(-4, 4, 2)
        quick, slow = (finder.find(start, goal).cost for finder in finders)
        assert quick == pytest.approx(slow, rel=0.01)


def test_a_melee_on_the_banks_is_routed_in_a_few_ticks():
    sim = Simulation(marsh(), seed=1)
    spots = sim.random_points(600, box(14, 3, 31, 28))
    sim.spawn_many(spots).go_to(spots + sim.rng.uniform(-1.5, 1.5, spots.shape))
    assert work_until_routed(sim) < 50 * len(spots)  # with no bounds, 170 each


@pytest.mark.parametrize("extra", ["nothing", "door", "link"])
def test_armies_that_cross_a_river_get_good_routes_cheaply(extra):
    level = marsh()
    if extra == "door":
        level.add_wall(box(28, 4, 29, 31) - box(28, 20, 29, 22))
        level.add_door("gate", box(28, 20, 29, 22), open=False)
    elif extra == "link":
        level.add_link((15, 5), (29, 25), cost=4, one_way=True)
    sim, blues, reds = armies(level, 150, speed=1e-6)
    goals, finder = np.vstack([reds.positions, blues.positions]), sim.pathfinder()
    paths = [finder.find(*ends) for ends in zip(sim.group().positions, goals, strict=True)]
    sim.group().go_to(goals)
    work = work_until_routed(sim)
    ratios = route_costs(sim) / [path.cost for path in paths]
    assert ratios.max() < 1.05
    assert ratios.mean() < 1.005
    assert work < 900 * len(goals)  # with no landmarks, over 1,600 each


def test_landmarks_are_state_and_follow_an_edit(tmp_path):
    sim, blues, reds = armies(marsh(), 60, search_budget=2000, threads=1)
    other, *sides = armies(marsh(), 60, search_budget=2000, threads=2)
    attack(blues, reds)
    attack(*sides)
    for tick in range(24):
        if tick == 12:
            for each in (sim, other):
                each.add_terrain(box(16, 14, 30, 17))
        sim.save(tmp_path / "slot.save")
        twins = [Simulation.load(tmp_path / "slot.save")] if tick % 4 == 2 else []
        if tick % 4 == 0:
            other._world.get(NavigationSystem).drop_caches()
        for each in (sim, other, *twins):
            each.step()
        assert {each.state_hash() for each in (other, *twins)} == {sim.state_hash()}
    sim.run(2)
    sim.group().go_to(sim.group().positions[::-1])
    sim.step(5)
    (table,) = sim._world.resource(LandmarkTables).tables
    assert table.version.plan == sim._world.space.plan


def test_a_chaser_keeps_its_route_for_another_target_beside_the_first():
    sim = Simulation(marsh())
    chaser, *targets = sim.spawn_many([(5, 15), (40, 20), (40, 21), (40, 30)])
    for target, searches in zip(targets, (1, 1, 2), strict=True):
        move = chaser.go_to(target)
        sim.step(5)
        assert (move.status, sim.stats.answers["by_search"]) == ("moving", searches)
