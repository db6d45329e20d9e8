"""Edited ground is what shapely makes of its pieces, and is mended just as it would be built."""

import numpy as np
import pytest
import shapely
from shapely import affinity

from footfall.components.access import ON_FOOT
from footfall.components.level_parts import Wall
from footfall.game import Level, Simulation
from footfall.systems.navigation.graphs import grid
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.navigation.graphs.network import pair_lists, sizing
from footfall.systems.spatial import islands
from footfall.systems.spatial.hashing import hash_segments
from footfall.systems.spatial.outlines import Blocks
from footfall.systems.spatial.static_geometry import Pieces
from footfall.systems.spatial.terrain import read_values
from tests.systems.test_repairs import assert_same

SIDE = 12
TURNS = [(0, 1.0), (0, 0.7), (33.3, 0.9)]  # degrees, and metres to a tile


class Site:
    """Random edits of a level of tiles, with a plain record of what they should give."""

    def __init__(self, seed, graph="auto"):
        self.rng, (self.angle, self.scale) = np.random.default_rng(seed), TURNS[seed % len(TURNS)]
        level = Level(SIDE, SIDE)
        for _ in range(40):
            level.add_wall(
                self.tile(), self.rng.random() < 0.2, hear_through=self.rng.random() < 0.2
            )
        ring = shapely.box(2, 2, 9, 9)
        level.add_wall(ring - ring.buffer(-0.4, join_style="mitre"))
        for _ in range(10):
            level.add_terrain(self.tile(), self.rng.choice([0.5, 3]))
        for x, y in np.argwhere(np.ones((6, 6))):
            level.add_waypoint((2 * x + 0.5, 2 * y + 0.5))
        for x in (0, 6):
            level.add_room(shapely.box(x, 0, x + 6, SIDE))
        self.sim = Simulation(level, graph=graph, cell=0.3)
        self.space, self.patches, self.links = self.sim._world.space, list(level.terrain), []
        self.walls, self.doors = {wall: wall.shape for wall in level.walls}, []

    def tile(self):
        (x, y), (across, up) = self.rng.integers(-1, SIDE + 1, 2), self.rng.choice([1, 1, 1, 3], 2)
        x, y, side = x * self.scale, y * self.scale, self.scale
        box = shapely.box(x, y, x + across * side, y + up * side)
        return affinity.rotate(box, self.angle, (SIDE / 2, SIDE / 2))

    def pick(self, things):
        return list(things)[self.rng.integers(len(things))]

    def edit(self):
        rng, sim = self.rng, self.sim
        match rng.integers(12):
            case 0 | 1:
                sim.add_wall(self.tile(), rng.random() < 0.2, hear_through=rng.random() < 0.2)
                wall = self.space.all_walls[-1]
                self.walls[wall] = wall.shape
            case 2:
                del self.walls[wall := self.pick(self.walls)]
                sim.remove(wall)
            case 3 | 4:
                sim.carve(cut := self.tile())
                left = {wall: shape - cut for wall, shape in self.walls.items()}
                self.walls = {wall: shape for wall, shape in left.items() if shape.area > 1e-9}
                assert self.space.all_walls == tuple(self.walls)
            case 5 | 6:
                cost = rng.choice([0.5, 1 / 1.3, 3, np.inf])
                name = "moat" if cost > 3 else None
                self.patches.append(sim.add_terrain(self.tile(), cost, name=name))
            case 7 if self.patches:
                sim.remove(self.patches.pop(rng.integers(len(self.patches))))
            case 8 if self.doors:
                sim.remove(self.doors.pop(rng.integers(len(self.doors))))
            case 9 if self.links and rng.random() < 0.5:
                sim.remove(self.links.pop())
            case 9:
                self.links.append(
                    sim.add_link(*rng.uniform(0, SIDE, (2, 2)), 1, rng.random() < 0.5)
                )
            case _:
                way = (1.0, 0.2) if rng.random() < 0.2 else None
                name, is_open = f"door {rng.integers(1 << 30)}", rng.random() < 0.5
                self.doors.append(sim.add_door(name, self.tile(), is_open, one_way=way))

    def floor(self, lets_through=lambda wall: False):
        solids = [shape for wall, shape in self.walls.items() if not lets_through(wall)]
        solids += [door.shape for door in self.doors if not door.is_open]
        return shapely.box(0, 0, SIDE, SIDE) - shapely.union_all(solids)


@pytest.fixture
def small_parts(monkeypatch):
    """Has small islands and graphs stand for large ones."""
    monkeypatch.setattr(islands, "_MOST_VERTICES", 16)
    monkeypatch.setattr(sizing, "_FULL_NODES", 150)
    monkeypatch.setattr(pair_lists, "PAIRS_PER_STEP", 500)
    monkeypatch.setattr(grid, "_CELLS_PER_BAND", 300)


def check_against_the_pieces(site):
    space, pairs = site.space, site.rng.uniform(-1, SIDE + 1, (300, 2))
    points = pairs @ (1, 1j)
    for blocks, lets_through in {
        Blocks.RAYS: lambda wall: False,
        Blocks.SIGHT: lambda wall: wall.see_through,
        Blocks.SOUND: lambda wall: wall.hear_through,
    }.items():
        is_ground = space.lines_are_clear(points, points, 0, space.walls_blocking(blocks))
        assert (is_ground == shapely.contains_xy(site.floor(lets_through), pairs)).all()
    # A sliver that was left behind would stop a line, though it holds no point.
    steps, floor = site.rng.normal(0, 0.7, pairs.shape), site.floor().buffer(1e-7)
    lines = shapely.linestrings(np.stack([pairs, pairs + steps], axis=1))
    is_clear = space.lines_are_clear(points, points + steps @ (1, 1j), 0)
    in_walls = shapely.length(shapely.difference(lines, floor))
    assert is_clear[in_walls == 0].all()
    assert not is_clear[in_walls > 1e-3].any()  # a line may end just inside one
    window = site.tile().buffer(2)
    assert space.floor_within(window).area == pytest.approx((floor & window).area, abs=1e-4)
    costs, expected = np.zeros(len(points)), np.ones(len(points))
    for patch in site.patches:
        expected[shapely.contains_xy(patch.shape, pairs)] = patch.cost if patch.cost < 9 else 1
    read_values(space.profile_geometry().terrain_costs.hashed, points, costs)
    assert costs == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_edited_ground_is_what_its_pieces_make(seed, small_parts):
    site = Site(seed)
    for _ in range(12):
        for _ in range(6):
            site.edit()
        check_against_the_pieces(site)
        geometry = site.space.profile_geometry()
        fresh = hash_segments(geometry.plan.frame, geometry.edges.in_order())
        assert_same(geometry.solid.all_shut, fresh)
    for wall, shape in site.walls.items():
        assert site.space.shape_of(wall).area == pytest.approx(shape.area)


@pytest.mark.parametrize("graph", GraphKind)
@pytest.mark.parametrize("seed", range(2))
def test_any_edit_is_mended_into_the_arrays_of_a_fresh_graph(graph, seed, small_parts):
    site, radius = Site(seed + 1, graph), (0.3, 0.0)[seed % 2]
    view = site.sim._world.get(GraphCache).view(radius, ON_FOOT)
    for _ in range(12):
        view.graph()
        for _ in range(site.rng.integers(1, 6)):
            site.edit()
        view.graph()
        site.space.drop_caches()
        fresh = GraphCache(site.space, graph, 0.3).view(radius, ON_FOOT)
        fresh.graph()
        assert_same(view.draft.graph, fresh.draft.graph)


def test_a_door_made_one_way_is_mended_into_bands_that_its_threshold_misses(small_parts):
    sim, shape = Simulation(Level(SIDE, SIDE), graph="grid", cell=0.1), shapely.box(4, 3, 6, 9)
    view = sim._world.get(GraphCache).view(0.3, ON_FOOT)
    for way in (None, (0, 1), None):
        door = sim.add_door("hall", shape, one_way=way)
        fresh = GraphCache(sim._world.space, "grid", 0.1).view(0.3, ON_FOOT)
        assert_same(view.graph().patch, fresh.graph().patch)
        sim.remove(door)


def test_an_older_plans_doors_do_not_depend_on_when_they_were_last_asked_for():
    sim, shape = Simulation(Level(SIDE, SIDE)), shapely.box(4, 4, 5, 5)
    space, door = sim._world.space, sim.add_door("hut", shape, open=False)
    older = space.plan
    sim.remove(door)
    door = sim.add_door("hut", shape, open=False, automatic=True)
    space.doors_in(older)
    door.open()
    assert space.doors_in(older) == sim.copy()._world.space.doors_in(older)


def test_pieces_that_are_updated_are_found_as_new_ones_are():
    rng, pieces, parts = np.random.default_rng(0), Pieces(), ()
    walls = [Wall(shapely.box(x, 0, x + 1, 1)) for x in range(8)]
    for _ in range(200):
        first, last = sorted(rng.integers(0, len(parts) + 1, 2))
        parts = *parts[:first], *rng.choice(walls, rng.integers(4)), *parts[last:]
        expected = [wall for wall in parts if wall in walls[2:5]]
        assert pieces.update(parts).near((2.5, 0, 4.5, 1)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_edited_ground_is_saved_bit_for_bit(seed, tmp_path, small_parts):
    site = Site(seed)
    for _ in range(60):
        site.edit()
    site.sim.save(tmp_path / "site.save")
    loaded = Simulation.load(tmp_path / "site.save")
    assert loaded.state_hash() == site.sim.state_hash()
    assert_same(loaded._world.space.walls, site.space.walls)


@pytest.mark.parametrize(("angle", "scale"), [*TURNS, (71.0, 0.1)])
@pytest.mark.parametrize("is_in_level", [False, True])
def test_tiles_have_the_edges_of_their_outline(angle, scale, is_in_level):
    def tile(x, y):
        box = shapely.box(x * scale, y * scale, x * scale + scale, y * scale + scale)
        return affinity.translate(affinity.rotate(box, angle, (0, 0)), 10.3, 5.1)

    level, cells = Level(30, 30), np.random.default_rng(0).permutation(np.argwhere(np.ones((6, 6))))
    for x, y in cells if is_in_level else ():
        level.add_terrain(tile(x, y), speed=1.3)
    sim = Simulation(level)
    for x, y in cells:
        sim.add_wall(tile(x + 8, y))
        if not is_in_level:
            sim.add_terrain(tile(x, y), speed=1.3)
    space = sim._world.space
    assert len(space.segments) == 4 + 4
    assert len(space.profile_geometry().terrain_costs.borders) == 4
    for x, y in cells:
        sim.carve(tile(x + 8, y))
    assert (len(space.segments), space.all_walls) == (4, ())


@pytest.mark.parametrize("seed", range(4))
def test_nodes_in_view_of_each_other_share_an_area_however_the_doors_stand(seed, small_parts):
    site, radius = Site(seed), 0.3
    rng, space = site.rng, site.space
    for number in range(30):
        site.sim.carve(site.tile())
        site.sim.add_door(str(number), site.tile())
    view = site.sim._world.get(GraphCache).view(radius, ON_FOOT)
    for share_open in (1, 0.8, 0.5, 0.2):
        for name in space.door_is_open:
            space.set_door(name, rng.random() < share_open)
        graph = view.graph()
        these, those = np.triu_indices(graph.size)
        at, areas = graph.nodes["at"], graph.area[graph.patch]
        are_apart = areas[these] != areas[those]
        assert not space.lines_are_clear(at[these[are_apart]], at[those[are_apart]], radius).any()
