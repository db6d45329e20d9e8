"""Moving AI's maps and published lengths."""

import numpy as np
import pytest
import shapely

from footfall.game import FootfallError, Level, Pathfinder, run_scenario
from footfall.game.levels.formats.text_grids import read_queries
from tests.art import painted
from tests.oracles import octile_costs


def test_published_lengths(data, footfall):
    maps = [file for file in sorted(data.glob("movingai/*.map")) if file.stem != "battleground"]
    assert maps
    for file in maps:
        status, out, _ = footfall("path", file, "--scen", f"{file}.scen")
        assert (status, "skipped" in out) == (0, False), out


def test_battleground_differs_only_where_its_published_length_cannot_be_walked(data):
    """Its queries were made on a slightly different map: some even start inside walls."""
    file = data / "movingai" / "battleground.map"
    free = np.isin([list(row) for row in file.read_text().split()[7:]], list(".GS"))[::-1]
    finder, differing = Pathfinder(Level.load(file), "grid", radius=0), 0
    for query in read_queries(file.with_suffix(".map.scen")):
        start, goal = np.array([query.start, query.goal], int)
        length = finder.find(query.start, query.goal, smooth=False).length
        if (
            free[start[1], start[0]]
            and free[goal[1], goal[0]]
            and abs(length - query.length) > 0.01
        ):
            differing += 1
            assert length == pytest.approx(octile_costs(free, start)[goal[1], goal[0]])
            assert length > query.length
    assert differing == 55


def test_crowd_runs_on_every_map(data):
    for file in sorted(data.glob("movingai/*.map")):
        result = run_scenario("crowd", level=file, agents=50, seconds=10)
        assert set(result.statuses) <= {"moving", "arrived", "idle"}, file
        assert result.metrics["walked"] > 400


def test_iron_harvest_to_a_millimetre(data):
    queries = np.loadtxt(data / "polygons" / "iron_harvest.queries.csv", delimiter=",", skiprows=1)
    finder = Pathfinder(Level.load(data / "polygons" / "iron_harvest.wkt"), radius=0)
    lengths = [path.length for path in finder.find_many(queries[:, :2], queries[:, 2:4])]
    assert lengths == pytest.approx(queries[:, 4], abs=1e-3)


@pytest.mark.filterwarnings("ignore:the level has no walls")
def test_every_map_loads_or_says_why_not(data):
    files = [*data.glob("tiled/**/*.tmx"), *data.glob("ldtk/**/*.ldtk"), *data.glob("wkt/*")]
    files += [
        file
        for file in data.glob("tiled/**/*.json")
        if '"orientation"' in file.read_text() and '"layers"' in file.read_text()
    ]
    refusals = {}
    for file in files:
        try:
            assert Level.load(file, walls=None if file.suffix == ".wkt" else "*").walkable.is_valid
        except FootfallError as error:
            refusals[file] = str(error)
    assert len(refusals) < len(files) / 4
    documented = "hexagonal maps", "staggered maps", "it has no layers"
    assert [why for why in refusals.values() if not any(each in why for each in documented)] == []


def test_the_office_is_the_same_from_xml_and_json(data):
    walls = ["collides", "*OnCollide"]
    xml, json = (
        Level.load(data / "tiled" / "skyoffice" / name, walls=walls)
        for name in ("map.tmx", "map.json")
    )
    assert xml.walkable.symmetric_difference(json.walkable).area < 1e-6
    assert len(xml.walls) == len(json.walls) > 100


def test_tile_layers_agree_with_another_parser(data):
    parser = pytest.importorskip("pytiled_parser")
    for name in ("base_64_gzip.json", "base_64_zlib.json", "csv_right_down_external.json"):
        file = data / "tiled" / "arcade" / name
        blocked = np.array(parser.parse_map(file).layers[0].data)[::-1] > 0
        rows, columns = np.indices(blocked.shape) + 0.5
        assert (shapely.contains_xy(Level.load(file).walkable, columns, rows) != blocked).all()


@pytest.mark.filterwarnings("ignore:it is all ground")
def test_crowd_runs_on_every_format(data):
    names = [
        "ros/map.yaml",
        "tiled/examples/isometric_grass_and_water.tmx",
        "tiled/skyoffice/map.tmx",
        "tiled/pixelwheels/country.tmx",
        "ldtk/samples/Entities.ldtk",
    ]
    for file in [
        *(data / name for name in names),
        *data.glob("wkt/*"),
        *data.glob("polygons/*.wkt"),
    ]:
        assert run_scenario("crowd", level=file, seconds=10).metrics["walked"] > 5, file


@pytest.mark.parametrize(
    ("name", "scale", "area"),
    [
        ("dxf/ISO-Corner.dxf", None, pytest.approx(44)),
        ("dxf/turns.dxf", 1, pytest.approx(120)),
        ("ros/map.yaml", None, pytest.approx(19.85, abs=0.02)),
    ],
)
def test_published_areas(data, name, scale, area):
    assert Level.load(data / name, scale=scale).walkable.area == area


def test_the_office_is_cleared_by_its_own_exits(data):
    file = data / "dxf" / "ISO-Office.dxf"
    assert Level.load(file, walls=[]).walkable.area == pytest.approx(219.45)
    result = run_scenario("evacuation", level=file, agents=40)
    counts = [result.metrics[f"{name} count"] for name in ("jps-exits", "jps-exits_2")]
    assert (sum(counts), min(counts) > 0) == (40, True)


def test_a_plan_in_the_wrong_unit_says_so(data):
    with pytest.raises(FootfallError, match=r"turns.dxf: .*millimetres.*scale="):
        Level.load(data / "dxf" / "turns.dxf")


def test_the_water_of_a_terrain_set_is_where_the_map_is_blue(data):
    level = Level.load(data / "tiled" / "examples" / "orthogonal-outside.tmx", walls="Water")
    red, green, blue, _ = np.moveaxis(painted(level, 720, 496), 2, 0)
    rows, columns = np.indices(blue.shape)[:, ::4, ::4].reshape(2, -1)
    points = level.from_pixels(np.column_stack([columns, rows]) + 0.5)
    is_blue = ((blue > red) & (blue > green))[rows, columns]
    assert np.mean(shapely.contains_xy(level.walkable, *points.T) != is_blue) > 0.9
