"""A crowd that shares a goal is served by one search, and any queue by several threads."""

import numpy as np
import pytest
import shapely

from footfall.components import Access
from footfall.components.travel import ROUTES
from footfall.game import Level, Simulation, nearest
from footfall.systems.navigation.flow_fields import FlowFields
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.navigation.system import NavigationSystem

CROWD = 320
EXITS = (58, 2), (58, 38), (30, 39)
PLACES = {
    "point": EXITS[0],
    "points": nearest(*EXITS),
    "shapes": nearest(*(shapely.Point(each).buffer(0.9) for each in EXITS)),
}


def warren(seed=0, extras=True):
    rng, level = np.random.default_rng(seed), Level(60, 40)
    for x in range(8, 56, 8):
        for y in range(5, 36, 7):
            level.add_box(
                rng.uniform(-1, 1, 2) + np.array([x, y]), rng.uniform(1, 4.5, 2), rng.uniform(0, 90)
            )
            level.add_waypoint((x - 4, y + 3.5))
            level.add_waypoint((x + 4, y - 3.5))
    level.add_box((53, 10), (0.4, 16))
    level.add_door("gate", shapely.box(52.8, 0, 53.2, 2), open=False, key="brass")
    level.add_room(shapely.box(0, 0, 60, 40))
    if extras:
        level.add_terrain(shapely.box(18, 0, 22, 30), 3)
        level.add_link((4, 20), (44, 8.5), cost=2, one_way=True)
    return level


def send(level, place, *kit, **options):
    """They barely move, so that a route can be compared with a query from the same spot."""
    sim = Simulation(level, seed=1, **options)
    starts = sim.random_points(CROWD, shapely.box(1, 1, 26, 39), radius=0.4)
    crowd = sim.spawn_many(starts, *kit, speed=1e-6)
    crowd.go_to(place)
    return sim, crowd


def until_routed(sim, crowd):
    """Returns the work."""
    work = 0
    while (crowd.statuses == "waiting").any():
        sim.step()
        work += sim.stats.work
        assert sim.tick < 2000
    return work


def cost_of_route(sim, agent):
    engine = sim._world
    route = engine.agents[ROUTES][engine.agents.row_of[agent.entity]]
    return engine.get(MoveTable).buffer.waypoints[route["first"] : route["last"]]["cost"].sum()


def flow_fields(sim):
    return sim._world.store.resource(FlowFields).fields


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("graph", ["auto", "grid", "quadtree", "waypoints", "rooms"])
def test_flow_field_routes_cost_what_a_search_of_their_own_would(graph, place):
    sim, crowd = send(warren(), PLACES[place], graph=graph, cell=0.5 if graph == "grid" else None)
    expanded = 0
    while (crowd.statuses == "waiting").any():
        sim.step()
        expanded += sim.stats.expanded
    finder, agents = sim.pathfinder(0.3), list(crowd)[::8]
    costs = np.array([cost_of_route(sim, agent) for agent in agents])
    # Unstraightened, since two equally cheap routes over a grid may straighten very differently.
    paths = [finder.find(agent.position, PLACES[place], smooth=False) for agent in agents]
    ratios = costs / [path.cost for path in paths]
    # A flow field knows a shape only by its samples, and a quadtree's goal only its nearest nodes.
    assert ratios.max() < (1.005 if place == "shapes" or graph == "quadtree" else 1.00001)
    assert graph != "auto" or ratios.min() > 0.99
    assert expanded < CROWD * np.mean([path.expanded for path in paths]) / 3


def test_a_flow_field_route_goes_round_crates_and_through_the_doors_that_it_has_keys_to():
    key = Access(keys=["brass"])
    sim, crowd = send(warren(extras=False), EXITS[0], key)
    for y in range(1, 20, 4):
        sim.add_obstacle(shapely.box(35, y, 36, y + 1.5))
    until_routed(sim, crowd)
    finder = sim.pathfinder(0.3, access=key)
    for agent in list(crowd)[::8]:
        assert cost_of_route(sim, agent) == pytest.approx(
            finder.find(agent.position, EXITS[0]).cost, rel=1e-3
        )
    assert sim.stats.answers["through_obstacles"] == 0


def test_a_door_that_never_lets_a_flow_field_be_finished_starves_nobody():
    sim, crowd = send(warren(), EXITS[1], search_budget=400)
    sim.add_system(
        lambda sim, dt: sim.door("gate").open() if sim.tick % 2 else sim.door("gate").close()
    )
    until_routed(sim, crowd)
    assert (crowd.statuses == "moving").all()


def test_a_flow_field_keeps_to_the_budget_and_goes_when_the_queue_is_empty():
    sim, crowd = send(warren(), EXITS[0], search_budget=150)
    had_flow_field = False
    while (crowd.statuses == "waiting").any():
        sim.step()
        had_flow_field |= bool(flow_fields(sim))
        assert sim.stats.work <= 150
    assert had_flow_field
    assert not flow_fields(sim)


@pytest.mark.parametrize("budget", [60, 900])
def test_a_run_with_a_flow_field_goes_on_the_same_from_a_file_a_copy_or_no_caches(budget, tmp_path):
    sim, _ = send(warren(), PLACES["shapes"], search_budget=budget)
    sim.add_obstacle(shapely.box(35, 8, 36, 10))
    sim.step(3)
    assert flow_fields(sim)
    sim.save(tmp_path / "run.save")
    twins = [Simulation.load(tmp_path / "run.save"), sim.copy(), sim.copy()]
    for _ in range(25):
        twins[-1]._world.get(NavigationSystem).drop_caches() if sim.tick % 8 == 0 else None
        for each in (sim, *twins):
            each.step()
        assert {each.state_hash() for each in twins} == {sim.state_hash()}


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize("budget", [700, None])
def test_any_number_of_threads_answers_the_same_requests_in_the_same_ticks(graph, budget):
    histories = []
    for threads in (1, 2, 5):
        options = {"graph": graph, "search_budget": budget, "threads": threads}
        sim = Simulation(warren(extras=False), **options)
        sim.spawn_many(sim.random_points(900)).go_to(sim.random_points(900))
        sim.group()[:300].go_to(EXITS[1])
        histories.append([(sim.step(), sim.stats.expanded, sim.state_hash()) for _ in range(12)])
    assert histories[0] == histories[1] == histories[2]


def test_a_flood_of_requests_is_spread_over_ticks_oldest_first():
    sim = Simulation(Level(100, 100))
    crowd = sim.spawn_many(sim.random_points(5000))
    early, late = crowd[2500:], crowd[:2500]
    early.go_to(sim.random_points(2500))
    sim.step()
    assert 0 < (early.statuses == "waiting").sum() < 2500
    late.go_to(sim.random_points(2500))
    sim.step()
    assert (late.statuses == "waiting").all()
    sim.step(3)
    assert sim.stats.answers["by_sight"] == 5000
