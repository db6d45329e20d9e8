"""Pictures and ROS maps, against their own pixels."""

import io
import random
import struct
import warnings
import zlib

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw
from scipy import ndimage
from shapely import box

from footfall.game import FootfallError, Level, Pathfinder, run_scenario

pytestmark = pytest.mark.filterwarnings("error")
GREYS = np.array([[0, 255, 255], [100, 160, 255]], np.uint8)
GROUND = box(1, 0, 3, 2)
YAML = """image: map.pgm
resolution: 0.5
origin: [-1.0, 2.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""


@pytest.fixture
def load(tmp_path):
    def save_and_load(image, name="plan.png", scale=1, **options):
        image = image if isinstance(image, Image.Image) else Image.fromarray(image)
        image.save(tmp_path / name, **options)
        return Level.load(tmp_path / name, scale=scale)

    return save_and_load


@pytest.fixture
def robot(tmp_path):
    def write_and_load(text=YAML, greys=((0, 205, 254), (254, 120, 254)), **options):
        Image.fromarray(np.array(greys, np.uint8)).save(tmp_path / "map.pgm")
        (tmp_path / "map.yaml").write_text(text)
        return Level.load(tmp_path / "map.yaml", **options)

    return write_and_load


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.bmp", "a.gif", "a.tif"])
def test_dark_is_wall(load, name):
    level = load(GREYS, name)
    assert level.walkable.equals(GROUND)
    assert (level.source.format, level.to_pixels((1, 2))) == ("picture", (1, 0))


def test_depths_palettes_and_transparency(load):
    clear = np.zeros((2, 3, 4), np.uint8)
    clear[:, 0, 3] = 255
    grey = Image.fromarray(GREYS)
    deep = GREYS.astype(np.uint16) * 257
    for image in (clear, deep, grey.convert("P"), grey.convert("RGB"), GREYS > 127):
        assert load(image).walkable.equals(GROUND)
    assert load(deep, "deep.pgm").walkable.equals(GROUND)
    assert load(grey, transparency=100).walkable.equals(GROUND | box(0, 0, 1, 1))


def test_a_photograph_is_turned_upright(load):
    (exif := Image.Exif())[0x0112] = 3
    assert load(GREYS, exif=exif).walkable.equals(box(0, 0, 2, 2))


@pytest.mark.parametrize("text", ["P2\n# #\n3 2\n9\n0 9 9\n2 6 9\n", "# x\nP1\n#\n3 2\n100\n100\n"])
def test_a_text_picture_is_no_ascii_map(tmp_path, text):
    (tmp_path / "plan").write_text(text)
    assert Level.load(tmp_path / "plan").walkable.equals(GROUND)


@pytest.mark.parametrize("seed", range(40))
def test_smoothing_keeps_every_area_and_stays_within_a_pixel(load, seed):
    rng = np.random.default_rng(seed)
    noise = ndimage.gaussian_filter(rng.normal(size=(40, 50)), rng.choice([0, 0.7, 1.5, 4]))
    is_free = noise > np.quantile(noise, rng.uniform(0.2, 0.7))
    ground = load(is_free, scale=0.125).walkable
    assert ground.is_valid
    assert len(shapely.get_parts(ground)) == ndimage.label(is_free)[1]
    exact = shapely.transform(load(is_free).walkable, lambda at: at / 8)
    assert shapely.hausdorff_distance(ground.boundary, exact.boundary, 0.25) <= 0.125
    assert ground.area == pytest.approx(exact.area, rel=0.04)


@pytest.mark.parametrize("thickness", [1, 2, 5])
@pytest.mark.parametrize("door", [1, 11, 13])
def test_a_square_door_keeps_its_width_exactly(load, thickness, door):
    is_free = np.ones((60, 60), bool)
    is_free[:, 30 : 30 + thickness] = False
    is_free[20 : 20 + door] = True
    level = load(is_free, scale=0.05)
    assert level.walls[0].shape.distance(level.walls[1].shape) == pytest.approx(door * 0.05)
    found = Pathfinder(level, radius=0.3).find((0.5, 1.5), (2.5, 1.5)).status == "found"
    assert found == (door == 13)


@pytest.mark.parametrize("end", [(199, 199), (199, 120), (30, 199)])
def test_a_slanting_hairline_is_straight_and_has_no_leak(load, end):
    ImageDraw.Draw(image := Image.new("1", (200, 200), 1)).line((0, 0, *end), 0)
    one, other = shapely.get_parts(ground := load(image, scale=0.05).walkable)
    assert one.distance(other) > 0
    assert shapely.get_num_coordinates(ground) < 24


def test_a_noisy_scan_is_cleaned_and_says_so(load, monkeypatch):
    monkeypatch.setattr("footfall.game.levels.formats.pictures._MAX_CLEAN_VERTICES", 500)
    is_free = np.random.default_rng(0).random((200, 200)) > 0.02
    is_free[:, 100:104] = False
    with pytest.warns(UserWarning, match="noisy"):
        level, coarse = load(is_free, scale=0.05), load(is_free, scale=0.2)
    assert (len(level.walls), level.walkable.area) == (1, pytest.approx(98, abs=0.5))
    assert len(coarse.walls) > 500  # each pixel is a post


def test_coarse_pixels_are_smoothed_only_in_a_large_plan_that_is_no_maze(load):
    ImageDraw.Draw(image := Image.new("1", (300, 300), 1)).ellipse((50, 50, 250, 250), 0)
    assert shapely.get_num_coordinates(load(image).walkable) < 100
    maze = np.array(image) & (np.indices((300, 300)).sum(axis=0) % 100 < 2)
    assert load(maze).walkable.area == maze.sum()


def test_crowd_runs_on_a_picture(load):
    ImageDraw.Draw(image := Image.new("L", (300, 200), 255)).ellipse((100, 50, 200, 150), 0)
    result = run_scenario("crowd", level=load(image, scale=0.05), seconds=5)
    assert result.metrics["walked"] > 40


def test_a_vast_picture_is_refused_before_it_is_decoded(tmp_path):
    Image.new("1", (1, 1)).save(data := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", 8000, 8000) + data.getvalue()[24:29]
    forged = data.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header))
    (tmp_path / "vast.png").write_bytes(forged + data.getvalue()[33:])
    with pytest.raises(FootfallError, match=r"vast.png: .*past the limit"):
        Level.load(tmp_path / "vast.png")


@pytest.mark.parametrize("form", ["PNG", "BMP", "PPM", "GIF", "TIFF"])
def test_a_damaged_picture_gives_a_level_or_one_line(tmp_path, form):
    Image.fromarray(GREYS).save(data := io.BytesIO(), form)
    warnings.filterwarnings("ignore", "it has no walls|the picture's range is unclear")
    rng, file, refusals = random.Random(form), tmp_path / "plan", []
    for _ in range(60):
        damaged = bytearray(data.getvalue()[: rng.choice([None, None, 30])])
        damaged[rng.randrange(min(len(damaged), 150))] = rng.choice([0, 1, 7, 255])
        file.write_bytes(damaged)
        try:
            assert Level.load(file, scale=0.1).walkable.is_valid
        except FootfallError as error:
            refusals.append(str(error))
    assert {(each.startswith(str(file)), "\n" in each) for each in refusals} == {(True, False)}


def test_a_robot_map(robot):
    level = robot()
    assert level.bounds == (-1, 2, 0.5, 3)
    assert level.walkable.equals(box(-1, 2, -0.5, 2.5) | box(0, 2, 0.5, 3))
    assert level.to_pixels((-1, 3)) == (0, 0)


@pytest.mark.parametrize(
    ("old", "new", "cells"),
    [
        ("negate: 0", "negate: 1", 1),
        ("negate: 0", "NEGATE: true", 1),
        ("negate: 0", "mode: scale", 5),
        ("negate: 0", "mode: raw", 1),
        ("0.196", "1e-3", 0),
        ("0.0]", "-nan]", 3),
        ("map.pgm", "/home/robot/maps/MAP.pgm", 3),
    ],
)
def test_a_robot_maps_settings(robot, old, new, cells):
    if cells:
        assert robot(YAML.replace(old, new)).walkable.area == cells / 4
    else:
        with pytest.raises(FootfallError, match="no cell is free"):
            robot(YAML.replace(old, new))


def test_thresholds_that_free_the_unknown_are_warned_of(robot):
    with pytest.warns(UserWarning, match="free_thresh: 0.196"):
        assert robot(YAML.replace("0.196", "0.25")).walkable.area == 1


def test_a_robot_map_is_turned_about_its_origin(robot):
    level = robot(YAML.replace("0.0]", "1.5707963267948966]"), [[254, 254]])
    assert level.walkable.bounds == pytest.approx((-1.5, 2, -1, 3))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (YAML.replace("map.pgm", "gone.pgm"), {}, "'gone.pgm' is missing"),
        (YAML.replace("map.pgm", "map.yaml"), {}, "no picture"),
        (YAML.replace("0.5", "0"), {}, "resolution"),
        (YAML.replace("resolution", "cell"), {}, "resolution"),
        (YAML.replace("]", ""), {}, "bad YAML.*line"),
        (YAML + "mode: odd", {}, "trinary"),
        (YAML + "a: !!python/name:os.getcwd", {}, "bad YAML"),
        (YAML, {"scale": 2}, "scale means nothing"),
    ],
    ids=range(8),
)
def test_robot_map_refusals(robot, text, options, cause):
    with pytest.raises(FootfallError, match=f"map.yaml: .*{cause}"):
        robot(text, **options)
