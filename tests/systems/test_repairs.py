"""Mended graphs are the very graphs that a build gives, and everything cached can be dropped."""

import copy

import numpy as np
import pytest
import shapely

from footfall.components import Access
from footfall.components.access import TerrainProfile
from footfall.game import Level, Simulation, nearest
from footfall.systems.navigation.graphs import grid, grid_search
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.navigation.graphs.network import pair_lists, sizing
from footfall.systems.navigation.requests import queue
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.spatial.level_floor import floor_of
from tests import oracles
from tests.stage import square

SIZE = (30, 20)
KINDS = [kind.value for kind in GraphKind]


def plank(rng):
    x, y = rng.uniform((0, 0), SIZE)
    return oracles.turned(shapely.box(x - 2, y - 0.2, x + 2, y + 0.2), rng.choice([0, 90, 33.3]))


def furnished_level(rng, with_extras):
    level = oracles.random_level(rng, 18, SIZE)
    for name in "abc":
        level.add_door(name, plank(rng), open=name != "a", key=name)
    points = oracles.free_points(rng, level, 80, 0.1)
    for point in points:
        level.add_waypoint(point)
    for x in (0, 10, 20):
        level.add_room(shapely.box(x, 0, x + 10, 20))
    if with_extras:
        level.add_terrain(shapely.box(5, 5, 9, 8), 3)
        level.add_link(points[0], points[1])
    return level


def change_something(sim, rng, walls):
    match rng.integers(4):
        case 0:
            walls.append(sim.add_wall(plank(rng), see_through=rng.random() < 0.3))
        case 2:
            cost = rng.choice([0.5, 4, np.inf])
            walls.append(sim.add_terrain(plank(rng).buffer(0.5, 1), cost, name="water"))
        case 1 if walls:
            sim.remove(walls.pop(rng.integers(len(walls))))
        case _:
            sim.door("abc"[rng.integers(3)]).toggle()


def assert_same(these, those):
    if isinstance(these, tuple):
        for this, that in zip(these, those, strict=True):
            assert_same(this, that)
    else:
        assert np.array_equal(these, those)


@pytest.fixture(params=[False, True], ids=["unbounded", "bounded"])
def bounded(request, monkeypatch):
    """Has a small level stand for a large one."""
    if request.param:
        monkeypatch.setattr(sizing, "_FULL_NODES", 0)
        monkeypatch.setattr(pair_lists, "PAIRS_PER_STEP", 500)
        monkeypatch.setattr(grid, "_CELLS_PER_BAND", 700)


@pytest.mark.parametrize("graph", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_a_mended_graph_has_the_arrays_of_a_fresh_one(graph, seed, bounded):
    rng, radius = np.random.default_rng(seed), (0.3, 0.0, 0.5)[seed % 3]
    level = furnished_level(rng, seed % 2)
    sim, walls = Simulation(level, graph=graph, cell=0.4), list(level.walls)
    profile = TerrainProfile(flies=seed == 2)
    view = sim._world.get(GraphCache).view(radius, profile)
    for _ in range(15):
        view.graph()
        for _ in range(rng.integers(1, 4)):
            change_something(sim, rng, walls)
        view.graph()
        sim._world.space.drop_caches()
        fresh = GraphCache(sim._world.space, GraphKind(graph), 0.4).view(radius, profile)
        fresh.graph()
        assert_same(view.draft.graph, fresh.draft.graph)


@pytest.mark.parametrize("seed", range(6))
def test_the_floor_without_some_walls_is_as_if_they_had_never_been(seed):
    rng = np.random.default_rng(seed)
    level = oracles.random_level(rng, 45, SIZE)
    sim, walls = Simulation(level), list(level.walls)
    space, points = sim._world.space, rng.uniform((-1, -1), (31, 21), (500, 2))
    while walls:
        sim.remove(walls.pop(rng.integers(len(walls))))
        floor, spots = floor_of(level.bounds, walls), points @ (1, 1j)
        assert np.abs(space.segments["b"] - space.segments["a"]).sum() == pytest.approx(
            floor.length
        )
        assert (space.lines_are_clear(spots, spots, 0) == shapely.contains_xy(floor, points)).all()
        window = shapely.box(*points[len(walls)], *points[len(walls)] + 3)
        assert space.floor_within(window).area == pytest.approx(floor.intersection(window).area)


def hashes_of_a_run(graph, seed, meddle):
    """Also returns whether repairs and searches were ever caught half done."""
    rng, whim = np.random.default_rng(seed), np.random.default_rng(seed + 1000)
    level = furnished_level(rng, seed % 2)
    budget = (12, 30)[seed % 2] * (10 if graph == "quadtree" else 1)
    sim = Simulation(level, seed=seed, graph=graph, cell=0.5, search_budget=budget)
    walls, navigation = list(level.walls), sim._world.get(NavigationSystem)
    sim.add_obstacle(square(*sim.random_points(1, radius=0.8)[0], 0.8))
    agents = [sim.spawn(at, radius=rng.choice([0.2, 0.3])) for at in sim.random_points(12)]
    agents[0].add(Access("a"))
    agents[1].add(Access(terrain={"water": 1}))
    hashes, caught = [], set()
    for _ in range(100):
        if rng.random() < 0.15:
            change_something(sim, rng, walls)
        if rng.random() < 0.5:
            spots = rng.uniform((0, 0), SIZE, (2, 2))
            place = nearest(*spots) if rng.random() < 0.2 else spots[0]
            agents[rng.integers(len(agents))].go_to(place, partial=bool(rng.integers(2)))
        if meddle and whim.random() < 0.15:
            repairs = sim._world.get(GraphCache).versions.live.values()
            caught |= {"repair" for progress in repairs if progress.work_done}
            caught |= {"search"} if navigation.queue.state.paused else set()
            meddle(sim)
        sim.step()
        hashes.append((sim.state_hash(), sim.stats.work, sim.stats.expanded))
    return hashes, caught


def drop_everything(sim):
    sim._world.get(NavigationSystem).drop_caches()


def ask_a_question(sim):
    sim.pathfinder(0.3).find((1, 1), (29, 19), partial=True)


@pytest.mark.parametrize("graph", KINDS)
@pytest.mark.parametrize("seed", range(2))
def test_dropping_caches_or_asking_changes_nothing(graph, seed, bounded, monkeypatch):
    free = {"quadtree": 10_000, "rooms": 10_000, "grid": 250}.get(graph, 600)
    monkeypatch.setattr(queue, "_FREE_REPAIRS", free)
    undisturbed, _ = hashes_of_a_run(graph, seed, None)
    dropped, caught = hashes_of_a_run(graph, seed, drop_everything)
    assert dropped == undisturbed
    assert caught == {"repair", "search"}
    assert hashes_of_a_run(graph, seed, ask_a_question)[0] == undisturbed


def halls(graph, **options):
    """Two halls with a gap between them at the top, and repairs that take many ticks."""
    level = Level(40, 20)
    level.add_wall(shapely.box(19, 0, 21, 17))
    for x in range(1, 40, 2):
        level.add_waypoint((x, 18.5))
    for x in (0, 20):
        level.add_room(shapely.box(x, 0, x + 20, 20))
    sim = Simulation(level, graph=graph, cell=0.5, **options)
    sim.spawn((1, 1)).go_to((2, 1))
    sim.step()
    return sim


@pytest.fixture
def slow_repairs(monkeypatch):
    monkeypatch.setattr(queue, "_FREE_REPAIRS", 0)


@pytest.mark.parametrize("graph", KINDS)
def test_no_answer_is_false_while_a_graph_is_behind(graph, slow_repairs):
    sim = halls(graph, search_budget=20)
    graphs, finder = sim._world.get(GraphCache), sim.pathfinder()
    across, nearby = sim.spawn((10, 10), speed=1e-9), sim.spawn((5, 5), speed=1e-9)
    plug = sim.add_wall(shapely.box(19, 17, 21, 20))
    move, stroll = across.go_to((30, 10)), nearby.go_to((8, 5))
    sim.step()
    assert graphs.outdated()
    assert (move.status, stroll.status) == ("waiting", "moving")
    assert finder.area_at((10, 10)) != finder.area_at((30, 10))
    while move.status == "waiting":
        sim.step()
    assert move.status == "unreachable"
    sim.remove(plug)
    assert finder.find((10, 10), (30, 10)).status == "found"
    move = across.go_to((30, 10))
    while move.status == "waiting":
        sim.step()
    assert move.status == "moving"


@pytest.mark.parametrize("graph", KINDS)
def test_a_wall_on_every_tick_starves_no_request(graph, slow_repairs):
    sim = halls(graph, search_budget=1500 if graph in ("quadtree", "rooms") else 300)
    agent = sim.spawn((10, 10), speed=1e-9)
    for tick in range(200):
        sim.add_wall(square(22 + tick % 17, 0.3 + tick // 17 * 0.4, 0.2))
        if tick == 5:
            move = agent.go_to((30, 10))
        sim.step()
        if tick >= 5 and move.status != "waiting":
            break
    assert sim._world.get(GraphCache).outdated()
    assert move.status == "moving"


@pytest.mark.parametrize("graph", ["auto", "grid"])
def test_caches_that_are_ahead_of_the_versions_serve_them_all_the_same(graph, slow_repairs):
    """As after a restore: the numbers go back, and the caches stay."""
    sim = halls(graph, search_budget=30)
    sim.add_wall(square(5, 15, 1))
    sim.step()
    versions, keeps_pace = sim._world.get(GraphCache).versions, []
    saved = versions.live
    for _ in range(2):
        versions.live = {clearance: copy.copy(progress) for clearance, progress in saved.items()}
        keeps_pace.append([(sim.step(), sim.stats.work) for _ in range(400)])
    assert keeps_pace[0] == keeps_pace[1]
    assert keeps_pace[0][0][1] > 0


def test_a_look_while_a_door_is_swung_and_back_costs_no_table(monkeypatch):
    sim = Simulation(furnished_level(np.random.default_rng(0), False), graph="grid")
    finder, (start, goal), door = sim.pathfinder(), sim.random_points(2), sim.door("b")
    fills, fill = [], grid_search.fill_jumps
    monkeypatch.setattr(grid_search, "fill_jumps", lambda *span: fills.append(fill(*span)))
    for _ in range(4):
        door.toggle()
        finder.area_at(start)
    assert not fills
    door.toggle()
    finder.find(start, goal)
    assert fills
