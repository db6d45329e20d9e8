"""The polygon that is seen from a point."""

import math

import numpy as np
import pytest
import shapely

from footfall.components.records import as_pairs
from footfall.game import FootfallError, Level, Simulation
from tests.game.sight.oracle import Clutter
from tests.systems.test_visibility import CASES, lattice


@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_shapely(seed):
    ground = Clutter(seed)
    assert ground.judge_areas(10, 200).keys() == {"in", "out"}
    for eye in ground.sim.random_points(3):
        assert (ground.sim.visible_from(eye, math.inf) ^ ground.seen_from(eye)).area < 1e-3


@pytest.mark.parametrize("case", CASES)
def test_nothing_shows_between_tiles_that_touch(case):
    world = lattice(*case)
    opaque = world.turned(world.opaque).buffer(-1e-3, join_style="mitre")
    corners = world.turned(
        np.array([complex(x, y) for x in range(0, 20, 3) for y in range(0, 20, 3)])
    )
    for number, eye in enumerate(as_pairs(np.append(corners, world.turned(world.spots[:40])))):
        is_on_a_corner = number < len(corners)
        area = world.sim.visible_from(eye, 15)
        assert area.is_valid
        assert (area & opaque).area < (1e-3 if is_on_a_corner else 1e-12)  # a crate has a skin
        assert area.buffer(-1e-6).buffer(0.05).covers(area)  # no spike of no width


def test_in_the_open_it_is_a_disc_cut_off_at_the_levels_edge(stage):
    sim = stage.sim()
    assert sim.visible_from(stage(10, 5), 4).area == pytest.approx(16 * math.pi, rel=2e-4)
    assert sim.visible_from(stage(0, 0), 4).area == pytest.approx(4 * math.pi, rel=2e-4)
    whole = sim.visible_from(stage(3, 3), 1e300)
    assert (whole.area, len(whole.exterior.coords)) == (
        pytest.approx(200),
        pytest.approx(5.5, abs=0.5),
    )


@pytest.mark.parametrize("add", ["add_wall", "add_obstacle"])
@pytest.mark.parametrize(
    ("eye", "share"), [((8, 5), 0.5), ((8, 7), 0.75), ((9, 5), 0), ((-1, 5), 0)]
)
def test_from_a_face_a_corner_or_inside(stage, add, eye, share):
    sim = stage.sim()
    getattr(sim, add)(stage.shape((8, 2, 12, 7)))
    area = sim.visible_from(stage(*eye), 2)
    assert type(area) is shapely.Polygon
    assert area.is_valid
    assert area.area == pytest.approx(share * 4 * math.pi, rel=1e-3)


def test_it_copes_with_thousands_of_corners():
    level = Level(200, 200)
    posts = shapely.points(as_pairs(100 + 100j + 90 * np.exp(2j * np.pi * np.arange(700) / 700)))
    for post in shapely.buffer(posts, 0.1, quad_segs=2):
        level.add_wall(post)
    area = Simulation(level).visible_from((100, 100), 95)
    hidden = 700 * (0.2 / 90) * (95**2 - 90**2) / 2
    assert area.is_valid
    assert math.pi * 95**2 - area.area == pytest.approx(hidden, rel=0.05)


def test_its_range_is_checked():
    sim = Simulation(Level(5, 5))
    assert sim.visible_from((1, 1), 0).is_empty
    for bad in (-1, math.nan, "far"):
        with pytest.raises(FootfallError, match="range"):
            sim.visible_from((1, 1), bad)
