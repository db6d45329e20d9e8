"""DXF: only what a CAD program draws is wall, wherever a block puts it. Areas are by formula."""

import itertools
import math
import random

import numpy as np
import pytest
import shapely
from ezdxf.math import Matrix44, Vec2
from ezdxf.xclip import XClip
from scipy.interpolate import BSpline
from shapely import box

from footfall.game import FootfallError, Pathfinder
from footfall.game.levels.formats.dxf.entities import read_entities
from tests.game.formats.test_drawings import Plan, corners, on

pytestmark = pytest.mark.filterwarnings("error")
SIDE, THIN = 1000, 0.05
PLACES = {
    "plain": {},
    "turned": {"rotation": 33},
    "mirrored": {"xscale": -1, "rotation": 200},
    "from below": {"extrusion": (0, 0, -1), "rotation": 71},
}


class Site(Plan):
    """Open ground, with the block `part` on a layer of walls."""

    def __init__(self, folder, place):
        super().__init__(folder)
        self.box("walkable", -SIDE / 2, -SIDE / 2, SIDE / 2, SIDE / 2)
        self.part = self.document.blocks.new("part", base_point=(1, -2))
        self.insert = self.space.add_blockref("part", (7, 3), {"layer": "walls", **place})

    def square(self, *bounds):
        return self.part.add_lwpolyline(corners(*bounds), close=True)

    def wall(self):
        return shapely.union_all([each.shape for each in self.load().walls])

    def has_area(self, area, rel=1e-4):
        return self.wall().area == pytest.approx(area, rel=rel)

    def clip(self, vertices, insert=None):
        (clip := XClip(insert or self.insert)).set_block_clipping_path(vertices)
        return clip


@pytest.fixture(params=PLACES)
def site(tmp_path, request):
    return Site(tmp_path, PLACES[request.param])


@pytest.fixture(params=["add_lwpolyline", "add_polyline2d"])
def polyline(site, request):
    """Takes rows of x, y, start width, end width and bulge."""
    return lambda rows, **more: getattr(site.part, request.param)(rows, "xyseb", **more)


def on_a_circle(radius, count):
    angles = np.linspace(0, math.tau, count, endpoint=False)
    return (radius * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()


@pytest.mark.parametrize("add", ["add_polyline2d", "add_polyline3d"])
def test_the_frame_of_a_spline_fit_polyline_is_not_drawn(site, add):
    line = getattr(site.part, add)(corners(-5, -5, 5, 5) + on_a_circle(3, 32), close=True)
    line.dxf.flags |= 4
    for index, vertex in enumerate(line.vertices):
        vertex.dxf.flags |= 16 if index < 4 else 8
    assert site.has_area(16 * 9 * math.sin(math.tau / 32))


@pytest.mark.parametrize(("width", "area"), [(0, 9 * math.pi), (0.5, 3 * math.pi)])
def test_the_vertices_that_curve_fitting_adds_are_drawn(site, width, area):
    rows = [(x, y, width, width, math.tan(math.pi / 8)) for x, y in on_a_circle(3, 4)]
    line = site.part.add_polyline2d(rows, "xyseb", close=True)
    line.dxf.flags |= 2
    for vertex in line.vertices[1::2]:
        vertex.dxf.flags = 1
    assert site.has_area(area, 0.003)


@pytest.mark.parametrize(("along", "across"), [(10, 1), (1, 10), (-3, 0.5)])
def test_a_width_stretches_with_its_block(site, polyline, along, across):
    polyline([(0, 0, 0.2, 0.2), (1, 0)])
    site.insert.dxf.xscale, site.insert.dxf.yscale = along, across
    assert site.has_area(abs(0.2 * along * across))


@pytest.mark.parametrize(
    ("rows", "area"),
    [
        ([(0, 0, 1, 1), (2, 0), (17, 0)], 2 + 15 * THIN),
        ([(0, 0, 1, 1), (2, 0), (17, 3)], 2 + math.hypot(15, 3) * THIN),
        ([(0, 0, 0, 2), (10, 0)], 10),
        ([(0, 0, 0.5, 0.5), (10, 0, 9, 9)], 5),
        ([(0, 0), (10, 0, 9, 9)], 10.05 * THIN),
        ([(0, 0, 0.2, 0.2), (8, 0, 2, 0), (10, 0)], 1.6 + 2),
        ([(0, 0, 0.2, 0.2), (8, 0, 0.6, 0.6), (8, 5)], 1.6 + 3),
        ([(0, 0, 1, 1), (2, 0, 0.2, 0.2), (12, 0.5)], 2 + 0.2 * math.hypot(10, 0.5)),
        ([(0, 0, 0, 1, 1), (8, 0)], 2 * math.pi),
        ([(0, 0, 1, 1, 1e-15), (4, 0, 1, 1), (4, 0, 1, 1), (8, 0)], 8),
        ([(0, 0, 1, 1), (2, 0, 0, 0, 1), (2, 8)], 2 + 4 * math.pi * THIN),
    ],
)
def test_each_segment_has_its_own_widths(site, polyline, rows, area):
    polyline(rows)
    assert site.has_area(area, 0.002)


@pytest.mark.parametrize("bulge", [1, -1, 0.3, -2])
def test_an_arc_tapers_the_way_that_it_runs(site, polyline, bulge):
    polyline([(0, 0, 0, 1, bulge), (8, 0)])
    wall, matrix = site.wall(), site.insert.matrix44()
    start, end = (shapely.Point(matrix.transform((x, 0)).xyz[:2]).buffer(1) for x in (0, 8))
    assert (wall & end).area > 5 * (wall & start).area


def test_default_and_constant_widths(site):
    widths = {"default_start_width": 1, "default_end_width": 3}
    line = site.part.add_polyline2d([(0, 0), (4, 0), (8, 0)], dxfattribs=widths)
    line.vertices[1].dxf.start_width = line.vertices[1].dxf.end_width = 0.5
    site.part.add_lwpolyline([(0, 9), (5, 9)], dxfattribs={"const_width": 0.2})
    assert site.has_area(8 + 2 + 1)


def test_a_wide_polyline_lies_in_its_own_coordinate_system(tmp_path):
    site = Site(tmp_path, {})
    below = {"layer": "walls", "extrusion": (0, 0, -1)}
    site.space.add_lwpolyline([(1, 0, 2, 2), (5, 0)], dxfattribs=below)
    assert site.wall().bounds == pytest.approx((-5, -1, -1, 1))


def test_a_ring_as_wide_as_it_is_across_is_a_disc(site, polyline):
    polyline([(-1, 0, 2, 2, 1), (1, 0, 2, 2, 1)], close=True)
    assert site.has_area(4 * math.pi, 0.003)
    assert not site.wall().interiors


def test_a_rounded_wall_has_no_cracks(site, polyline):
    polyline([(0, 0, 1, 1), (9, 0, 1, 1, 1), (9, 6, 1, 1), (0, 6, 1, 1, 1)], close=True)
    assert site.has_area(18 + 6 * math.pi, 0.002)
    assert len(site.wall().interiors) == 1


def test_a_sharp_corner_has_no_spike(site, polyline):
    polyline([(0, 0, 1, 1), (20, -0.5, 1, 1), (20, 0.5, 1, 1)], close=True)
    assert shapely.minimum_bounding_radius(site.wall()) < 10.5


@pytest.mark.parametrize("seed", range(15))
def test_a_band_that_crosses_itself_is_the_buffer_of_its_line(tmp_path, seed):
    rng, site = np.random.default_rng(seed), Site(tmp_path, {})
    steps = rng.uniform(3, 6, 12) * np.exp(1j * np.cumsum(rng.uniform(-1, 2.3, 12)))
    points = [(at.real, at.imag) for at in np.cumsum(steps)]
    site.space.add_lwpolyline(points, dxfattribs={"layer": "walls", "const_width": 0.6})
    buffer = shapely.LineString(points).buffer(0.3, cap_style="flat", join_style="mitre")
    assert (site.wall() ^ buffer).area < 0.01


@pytest.mark.parametrize("seed", range(10))
def test_nested_blocks_scale_an_area_by_their_determinants(tmp_path, seed):
    rng, site = random.Random(seed), Site(tmp_path, {})
    block, area = site.part, 10 + 4
    for name in "abc":
        across, up = (rng.choice([-1, 1]) * rng.uniform(0.5, 2) for _ in "xy")
        place = {"xscale": across, "yscale": up, "rotation": rng.uniform(0, 360)}
        place["extrusion"] = 0, 0, rng.choice([-1, 1])
        insert = block.add_blockref(name, (rng.random(), rng.random()), place)
        block, area = site.document.blocks.new(name), area * abs(across * up)
    block.add_lwpolyline([(0, 0, 0, 2), (10, 0)])
    block.add_solid([(0, 5), (9, 5), (0, 7), (9, 7)])
    site.clip([(-1, -2), (11, -2), (11, 4), (2, 4), (2, 8), (-1, 8)], insert)
    assert site.has_area(area)


@pytest.mark.parametrize(
    ("vertices", "inside", "outside"),
    [
        ([(-1, -1), (3, 3)], 4, 25),
        (corners(-1, -1, 4, 5), 4, 25),
        (corners(1, -1, 6, 9), 2 + 10, 2 + 15),
        ([(4, 0), (9, 0), (4, 5)], 12.5, 16.5),
    ],
)
def test_a_clip_hides_what_is_outside_it_or_inverted_inside(site, vertices, inside, outside):
    site.square(0, 0, 2, 2), site.square(4, 0, 9, 5)
    clip = site.clip(vertices)
    assert site.has_area(inside)
    assert min(wall.shape.area for wall in site.load().walls) > 1
    clip.disable_clipping()
    assert site.has_area(29)
    clip.enable_clipping()
    clip.invert_clipping_path(ignore_acad_compatibility=True)
    assert site.has_area(outside)


def test_a_clipping_rectangle_that_was_drawn_over_a_turned_block(site):
    site.square(-50, -50, 50, 50)
    (inverse := Matrix44(site.insert.matrix44())).inverse()
    site.clip([(0, 0), (6, 2)]).get_spatial_filter().set_inverse_insert_matrix(inverse)
    assert (site.wall() ^ box(0, 0, 6, 2)).area < 1e-6


def test_clips_nest_and_repeat(site):
    site.document.blocks.new("inner").add_lwpolyline(corners(0, 0, 2, 2), close=True)
    site.clip([(-1, -1), (1, 3)], site.part.add_blockref("inner", (0, 0)))
    site.clip([(-1, -1), (3, 1.5)])
    site.insert.grid((2, 3), (10, 10))
    assert site.has_area(6 * 1.5)


def test_a_clip_cuts_lines_bands_and_fills(site):
    site.part.add_line((0, 0), (10, 0)), site.part.add_line((4, 9), (9, 9))
    site.part.add_lwpolyline([(0, 2, 1, 1), (10, 2)])
    site.part.add_hatch().paths.add_polyline_path(corners(0, 4, 10, 6))
    site.clip([(-1, 0), (4, 10)])
    assert site.has_area(4.05 * THIN + 4 + 8)


def test_a_clip_across_a_room_builds_no_wall(site):
    site.square(0, 0, 20, 10), site.square(2, 2, 3, 3)
    site.clip([(-1, -1), (8, 11)])
    assert site.has_area(26.05 * THIN + 1)
    site.square(0.3, 0.3, 19.7, 9.7)
    assert site.has_area(80 - 7.7 * 9.4 + 1)


def test_clipped_ground_obstacles_and_markers(site):
    site.space.delete_entity(site.space[0])
    for layer, bounds in ("walkable", (0, 0, 20, 10)), ("obstacles", (6, 1, 9, 3)):
        for start, end in itertools.pairwise(box(*bounds).exterior.coords):
            site.part.add_line(start, end, **on(layer))
    site.square(6, 5, 12, 8).dxf.layer = "walkable"
    site.square(0, 0, 1, 1).dxf.layer = site.square(19, 0, 20, 1).dxf.layer = "exit"
    site.square(30, 0, 40, 9).dxf.update({"layer": "walkable", "elevation": 3})
    site.clip([(-1, -1), (8, 11)])
    level = site.load()
    assert (level.walkable.area, list(level.markers)) == (pytest.approx(80 - 4 - 6), ["exit"])


@pytest.mark.parametrize(("style", "area"), [(0, 68), (1, 64), (2, 100)])
@pytest.mark.parametrize("flags", [(1, 16, 0), (1, 1, 1), (0, 0, 0)])
def test_the_style_of_a_hatch(site, style, area, flags):
    hatch = site.part.add_hatch()
    hatch.dxf.hatch_style = style
    hatch.paths.add_polyline_path(corners(-1, -1, 1, 1), flags=flags[2])
    for half, flag in zip((5, 3), flags, strict=False):
        edges = hatch.paths.add_edge_path(flag)
        for start, end in itertools.pairwise(box(-half, -half, half, half).exterior.coords):
            edges.add_line(start, end)
    hatch.paths.add_edge_path(flags[0]).add_arc((20, 0), 1)
    assert site.has_area(area + math.pi, 2e-4)


def test_a_hatch_is_solid_beneath_its_label_and_open_where_a_hole_spans_it(site):
    paths = site.part.add_hatch().paths
    paths.add_polyline_path(corners(0, 0, 10, 1))
    paths.add_polyline_path(corners(1, 0.2, 2, 0.8), flags=8)
    paths.add_polyline_path(corners(4, 0, 6, 1), flags=16)
    assert [wall.shape.area for wall in site.load().walls] == pytest.approx([4, 4])


def house(folder, layer, prefix=""):
    """Its door is in the south wall, and `layer` has a line right round it."""
    plan = Plan(folder)
    plan.box("walkable", -5, -5, 15, 15)
    outline = [(4, 0), (0, 0), (0, 8), (10, 8), (10, 0), (6, 0)]
    plan.space.add_lwpolyline(outline, **on(f"{prefix}A-WALL"))
    plan.space.add_lwpolyline([*outline, (4.1, 0)], **on(prefix + layer))
    return plan


def can_be_left(level):
    return Pathfinder(level).find((5, 4), (5, -4)).status == "found"


@pytest.mark.parametrize(
    "layer",
    [
        *("S-STEM-WALL", "S-FNDN-WALL", "S-WALL-FTNG", "s_foundation_wall", "SB-WALL"),
        *("A-WALL-HEAD", "A-WALL-OVHD", "A-ROOF-WALL", "A-WALL-CNTR", "A-ELEV-WALL"),
        *("A-WALL-DEMO", "A-WALL-FULL-D", "AD-WALL", "E-LITE-WALL", "A-WALL-BELOW2"),
        *("Foundation walls", "FOUNDATION-WALL", "S-FNDNWALL", "01_S-STEM-WALL", "S-STEMWALL"),
        *("plan_S-STEM-WALL", "S-GRADE-BEAM-WALL", "S-FNDN-WALL-CONC", "plan_A-WALL-DEMO"),
    ],
)
def test_aia_layers_that_are_not_on_the_floor_are_no_walls(tmp_path, layer):
    plan = house(tmp_path, layer)
    with pytest.warns(UserWarning, match=rf"left out.*walls=\['A-WALL', '{layer}'\]"):
        assert plan.load().source.walls == ("A-WALL",)
    assert plan.load(walls=layer).source.walls == (layer,)


@pytest.mark.parametrize(
    "layer",
    [
        *("S-WALL", "A-WALL-PRHT", "A-WALL-FULL-E", "I-WALL-MOVE", "A-WALL-PATT", "A-WALL-1F"),
        *("A-WALL-TYPE-D", "A-WALL-BLOCK-D", "S-WALL-ABOVE-GRADE", "A-WALL-ELEV-SHAFT", "ID-WALL"),
        *("A-WALL-DATA-CENTER", "A-WALLS-DOORS", "my_hidden_walls", "my_grid_walls", "demo_walls"),
        *("lv_obstacles_furn", "MY-WALLS-AND-DOORS", "Walls & footings", "SYSTEM-WALL"),
        *("A-WALL-STEM-LAB", "A-WALL-HEAD-OFFICE"),
    ],
)
def test_other_wall_layers_are_walls(tmp_path, layer):
    assert house(tmp_path, layer).load().source.walls == ("A-WALL", layer)


@pytest.mark.parametrize("prefix", ["", "site$0$Wall Street$1$", "Footings$0$"])
def test_a_house_is_not_sealed_by_its_foundation_or_the_name_of_its_file(tmp_path, prefix):
    plan = house(tmp_path, "S-STEM-WALL", prefix)
    plan.space.add_line((4, 0), (6, 0), **on(f"{prefix}A-DOOR"))
    with pytest.warns(UserWarning, match="left out.*S-STEM-WALL"):
        assert can_be_left(plan.load())
    assert not can_be_left(plan.load(walls="*-WALL"))


def test_a_width_that_is_no_number_is_named(tmp_path):
    site = Site(tmp_path, {})
    site.part.add_lwpolyline([(0, 0, math.nan, 1), (5, 0)])
    with pytest.raises(FootfallError, match="polyline's width"):
        site.load()


def test_a_door_in_a_curved_hatch_is_open(site):
    paths = site.part.add_hatch().paths
    for start, end in (0, 180), (80, 97):
        edges = paths.add_edge_path()
        for radius, angle in (5, end), (4, start):
            edges.add_arc((0, 0), radius, start, end)
            edges.add_line(Vec2.from_deg_angle(angle, 4), Vec2.from_deg_angle(angle, 5))
    assert len(site.load().walls) == 2
    assert site.has_area(9 * math.pi * 163 / 360, 0.003)


@pytest.mark.parametrize("layer", ["S-FNDN-WALL", "walls$0$Layer1"])
def test_a_doubtful_layer_is_taken_if_no_other_has_walls(tmp_path, layer):
    plan = Plan(tmp_path)
    plan.box(layer, 0, 0, 20, 10), plan.box("obstacles", 1, 1, 2, 2)
    with pytest.warns(UserWarning, match="for want of others, took"):
        assert plan.load().source.walls == (layer, "obstacles")


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
@pytest.mark.parametrize("weights", [(1, 1), (1, 3)])
@pytest.mark.parametrize("is_hatch", [False, True])
def test_a_periodic_spline(tmp_path, degree, weights, is_hatch):
    site, points = Site(tmp_path, PLACES["mirrored"]), on_a_circle(3, 16)
    points, weights = points + points[:degree], np.resize(weights, 16 + degree)
    knots = np.arange(17 + 2 * degree) - 2.0
    stated = weights.tolist() if weights.max() > 1 else []
    if is_hatch:
        edges = site.part.add_hatch().paths.add_edge_path()
        edges.add_spline(None, points, knots.tolist(), stated, degree, periodic=1)
    else:
        spline = site.part.add_spline()
        spline.set_closed([(x, y, 0) for x, y in points[:16]], degree)
        spline.weights = stated
    curve = BSpline(knots, np.column_stack([points, [1] * len(points)]) * weights[:, None], degree)
    along = curve(np.linspace(knots[degree], knots[-1 - degree], 1601))
    assert site.has_area(shapely.Polygon(along[:, :2] / along[:, 2:]).area, 0.003)


def test_a_closed_spline_need_not_repeat_its_first_fit_point(site):
    site.part.add_spline(on_a_circle(3, 16)).closed = True
    assert site.has_area(9 * math.pi, 0.002)


@pytest.mark.parametrize("is_hatch", [False, True])
def test_a_thin_wall_round_a_large_site(site, is_hatch):
    squares = corners(0, 0, 250, 250), corners(0.1, 0.1, 249.95, 249.95)
    paths = site.part.add_hatch().paths if is_hatch else None
    for square in squares:
        paths.add_polyline_path(square) if is_hatch else site.part.add_lwpolyline(
            square, close=True
        )
    assert site.has_area(250**2 - 249.85**2)


@pytest.mark.parametrize("seed", range(5))
def test_a_hatch_fills_what_an_odd_number_of_loops_cover(site, seed):
    paths, is_odd = site.part.add_hatch().paths, np.zeros((20, 20), bool)
    site.part[0].dxf.hatch_style = 0
    for side, (x, y) in enumerate(np.random.default_rng(seed).integers(0, 10, (6, 2)).tolist(), 3):
        paths.add_polyline_path(corners(x, y, x + side, y + side))
        is_odd[x : x + side, y : y + side] ^= True
    assert site.has_area(is_odd.sum())


@pytest.mark.parametrize("side", [2, 6])
def test_one_wide_edge_does_not_hollow_a_loop(site, polyline, side):
    polyline([(0, 0, 0.2, 0.2), (side, 0), (side, side), (0, side)], close=True)
    assert site.has_area(side**2 + 0.1 * side)


def test_one_thin_edge_does_not_fill_a_room(site, polyline):
    polyline([(0, 0, 0.2, 0.2), (9, 0, 0.2, 0.2), (9, 9, 0.2, 0.2), (0, 9)], close=True)
    assert site.has_area(27 * 0.2 + 8.8 * THIN, 0.002)


def test_widths_are_traced_only_on_the_layers_that_want_them(tmp_path):
    plan = Plan(tmp_path)
    for layer in "walls", "lights":
        plan.space.add_lwpolyline([(0, 0, 1, 1), (5, 0)], **on(layer))
    plan.document.saveas(tmp_path / "wide.dxf")
    strokes = read_entities(tmp_path / "wide.dxf", 1, "walls".__eq__).strokes
    assert (strokes["walls"][0].band.area, strokes["lights"][0].band) == (5, None)
    plan.box("walkable", -9, -9, 9, 9)
    assert plan.load(walls="lights").walkable.area == pytest.approx(18**2 - 5)
