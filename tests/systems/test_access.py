"""Random rules, against a level that is built again with each rule written into it."""

import math

import numpy as np
import pytest
import shapely

from footfall.components import Access
from footfall.game import GraphKind, Level, Pathfinder, Simulation
from tests import oracles

SIZE, KEYS, GROUNDS = (20, 14), "abc", ("water", "mud", "road")


def plank(rng, length=3.5, width=0.2):
    x, y = rng.uniform((0, 0), SIZE)
    shape = shapely.box(x - length, y - width, x + length, y + width)
    return oracles.turned(shape, rng.uniform(0, 180))


def random_world(rng, links=True):
    level = oracles.random_level(rng, 7, SIZE)
    for _ in range(3):
        level.add_wall(plank(rng), see_through=True)
    for number in range(5):
        level.add_door(str(number), plank(rng), rng.random() < 0.2, key=rng.choice([*KEYS, None]))
    for name in GROUNDS:
        level.add_terrain(plank(rng, 4, 1), rng.choice([0.5, 1, 3, math.inf]), name=name)
    for point in oracles.free_points(rng, level, 120, 0.1):
        level.add_waypoint(point)
    for pair in oracles.free_points(rng, level, 4 * links, 0.4).reshape(-1, 2, 2):
        level.add_link(*pair, cost=1, key=rng.choice([*KEYS, None]))
    level.add_room(shapely.box(0, 0, *SIZE))
    return level


def random_access(rng):
    costs = {name: rng.choice([0.7, 1, 6, math.inf]) for name in GROUNDS if rng.random() < 0.5}
    return Access([key for key in KEYS if rng.random() < 0.5], costs, rng.random() < 0.25)


def rebuilt(level, access):
    """With only walls, doors, plain costs and open links."""
    plain = Level(*SIZE)
    for wall in level.walls:
        if not (access.flies and wall.see_through):
            plain.add_wall(wall.shape)
    for door in level.doors.values():
        plain.add_door(door.name, door.shape, door.open or door.key in access.keys)
    for index, patch in enumerate(() if access.flies else level.terrain):
        part = patch.shape - shapely.union_all([each.shape for each in level.terrain[index + 1 :]])
        cost = access.terrain.get(patch.name, patch.cost)
        if not part.is_empty:
            plain.add_wall(part) if cost == math.inf else plain.add_terrain(part, cost)
    for link in level.links:
        if link.key is None or link.key in access.keys:
            plain.add_link(link.start, link.end, link.cost)
    for point in level.waypoints:
        plain.add_waypoint(point)
    plain.add_room(shapely.box(0, 0, *SIZE))
    return plain


def with_doors_as_walls(level):
    for door in level.doors.values():
        if not door.open:
            level.add_wall(door.shape)
    return level


def disagreements(graph, seed):
    """Of the routes under one random rule. Also returns how many there were."""
    rng = np.random.default_rng(seed)
    level, access = random_world(rng), random_access(rng)
    plain = rebuilt(level, access)
    oracle, ours = (
        Pathfinder(plain, graph),
        Simulation(level, graph=graph).pathfinder(access=access),
    )
    points = oracles.free_points(rng, with_doors_as_walls(plain), 24, 0.35).reshape(-1, 2, 2)
    pairs = [(ours.find(*ends), oracle.find(*ends)) for ends in points]
    # Merged and overlaid walls split a quadtree, and draw a border's nodes, a little differently.
    slack = 0.1 if graph in ("quadtree", "rooms") else 0.01
    wrong = [
        (ends, this.cost, that.cost)
        for ends, (this, that) in zip(points, pairs, strict=True)
        if this.cost != pytest.approx(that.cost, rel=slack)
        or (
            this.status == "found"
            and not plain.walkable.buffer(1e-6).covers(shapely.multipoints(this.points))
        )
    ]
    return wrong, len(pairs)


@pytest.mark.parametrize("graph", [kind.value for kind in GraphKind])
def test_routes_are_those_of_a_level_rebuilt_for_the_agent(graph):
    for seed in range(12 if graph == "auto" else 3):
        assert disagreements(graph, seed)[0] == []


@pytest.mark.parametrize("seed", range(3))
def test_agents_of_many_rules_walk_only_where_they_may_and_arrive_if_they_can(seed):
    rng = np.random.default_rng(seed)
    level = random_world(rng, links=False)
    sim, trips = Simulation(level, tick_rate=20), []
    for layer in range(8):
        access = random_access(rng)
        plain = with_doors_as_walls(rebuilt(level, access))
        start, goal = oracles.free_points(rng, plain, 2, 0.35)
        agent = sim.spawn(start, access, layer=layer)
        is_possible = oracles.shortest_lengths(plain, 0.3, np.array([start, goal]))[0, 1] < math.inf
        trips.append((agent, agent.go_to(goal), plain, is_possible))
    tracks = [[agent.position] for agent, *_ in trips]
    while not all(move.done for _, move, *_ in trips):
        sim.group().push(rng.normal(0, 0.1, (8, 2)) * (sim.time < 3))
        sim.step()
        for track, (agent, *_) in zip(tracks, trips, strict=True):
            track.append(agent.position)
    for track, (_, move, plain, is_possible) in zip(tracks, trips, strict=True):
        assert move.status == ("arrived" if is_possible else "unreachable")
        assert oracles.clearance(plain, track) > 0.299


@pytest.mark.parametrize(("graph", "links"), [("auto", False), ("auto", True), ("grid", False)])
def test_would_block_agrees_with_building_the_wall(graph, links):
    verdicts = []
    for seed in range(8 if graph == "auto" and not links else 3):
        rng = np.random.default_rng(seed)
        sim, access = Simulation(random_world(rng, links), graph=graph), random_access(rng)
        finder, radius = sim.pathfinder(0.3, access=access), 0.3
        for _ in range(8):
            shape, ends = plank(rng, 9), sim.random_points(2, access=access)
            verdicts.append(sim.would_block(shape, *ends, radius, access=access))
            was_open, wall = finder.find(*ends).status == "found", sim.add_wall(shape)
            assert verdicts[-1] == (was_open and finder.find(*ends).status != "found")
            sim.remove(wall)
    assert set(verdicts) == {True, False}


def test_rules_and_terrain_are_restored_copied_and_saved(tmp_path):
    rng = np.random.default_rng(5)
    sim = Simulation(random_world(rng), search_budget=60, tick_rate=20)
    for _ in range(10):
        access = random_access(rng)
        start, goal = sim.random_points(2, access=access)
        sim.spawn(start, access, turn_rate=200, mass=rng.choice([1, math.inf])).go_to(goal)
    sim.agents[0].drive((1, 0.2))
    sim.add_terrain(plank(rng, 3, 1), math.inf, name="water", speed=0.5)
    sim.run(0.5)
    sim.remove(sim.level.terrain[0])
    sim.agents[1].component(Access).keys = ["a", "b", "c"]
    state, kits = sim.snapshot(), [repr(agent.component(Access)) for agent in sim.agents]
    sim.save(tmp_path / "slot.save")
    others = [sim.copy(), Simulation.load(tmp_path / "slot.save")]
    sim.run(4)
    expected = sim.state_hash()
    sim.group().add(Access(flies=True))
    sim.add_terrain(plank(rng), 9)
    sim.step()
    sim.restore(state)
    for each in (sim, *others):
        assert [repr(agent.component(Access)) for agent in each.agents] == kits
        each.run(4)
        assert each.state_hash() == expected
