"""Footfall's own level format, and Moving AI's."""

import json
import os

import numpy as np
import pytest
import shapely
from shapely import box

from footfall.game import FootfallError, Level
from tests.oracles import level_of_cells

MAP = "type octile\nheight 2\nwidth 3\nmap\n.@G\nTS.\n"


def furnished():
    level = Level(20.1, 10, origin=(-1.3, 0.1))
    level.add_box((4, 5), (3, 0.5), angle=30, see_through=True)
    level.add_wall(box(10, 1, 14, 5).difference(box(11, 2, 13, 4)))
    level.add_door('the "café"', box(1, 1, 2, 2), open=False)
    level.add_terrain(box(0, 7, 9, 8), 0.2)
    level.add_link((1, 5), (15, 5), cost=0, one_way=True)
    level.add_waypoint((1 / 3, 8.5))
    level.add_room(box(0, 1, 5, 5))
    level.add_marker("exit", (18, 2))
    level.add_marker("line", shapely.LineString([(0, 1), (1 / 7, 2)]))
    level.add_marker("zone", [(0, 1), (1, 1), (1, 2)])
    return level


def contents(level):
    walls = [(wall.shape, wall.see_through, wall.hear_through) for wall in level.walls]
    parts = level.doors, level.terrain, level.links, level.waypoints, level.rooms, level.markers
    return level.bounds, walls, *parts


def test_everything_survives_save_and_load(tmp_path):
    furnished().save(tmp_path / "level.json")
    assert contents(Level.load(tmp_path / "level.json")) == contents(furnished())


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (file := tmp_path / "level.json").write_text("precious")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(FootfallError, match="No space"):
        furnished().save(file)
    assert (file.read_text(), list(tmp_path.iterdir())) == ("precious", [file])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "version 99.*upgrade"),
        ({"width": "wide"}, "width"),
        ({"wals": []}, "wals"),
        ({"walls": [{"shape": [[0, 0], [2, 2], [2, 0], [0, 2]]}]}, r"walls\[0\].*crosses itself"),
        ({"rooms": ["POLYGON (("]}, r"rooms\[0\].*WKT"),
    ],
)
def test_a_broken_level_names_the_file_and_the_place(tmp_path, change, cause):
    document = {"format": "footfall-level", "version": 1, "width": 5, "height": 5, **change}
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(FootfallError, match=f"bad.json: .*{cause}"):
        Level.load(tmp_path / "bad.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n\n"])
def test_moving_ai_map_has_y_up(tmp_path, encoding, newline):
    (file := tmp_path / "Café map.MAP").write_bytes(MAP.replace("\n", newline).encode(encoding))
    level = Level.load(file, scale=2)
    assert level.walkable.equals(box(0, 0, 6, 4) - box(2, 2, 4, 4) - box(0, 0, 2, 2))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MAP.replace("TS.", "TS"), "line 6: 2 cells"),
        (MAP.replace("TS.", "T?."), "line 6, column 2"),
        (MAP.replace("height 2", "height 3"), "2 rows"),
        (MAP.replace("width 3", "width 999999999"), "limit"),
        (MAP.replace("width 3", "width three"), "line 3"),
        ("", "empty"),
    ],
)
def test_a_broken_map_names_the_line(tmp_path, text, cause):
    (tmp_path / "bad.map").write_text(text)
    with pytest.raises(FootfallError, match=cause):
        Level.load(tmp_path / "bad.map")


@pytest.mark.parametrize("seed", range(10))
def test_merged_tiles_cover_what_single_tiles_do(tmp_path, seed):
    free = np.random.default_rng(seed).random((12, 15)) > seed / 10
    rows = "\n".join("".join("." if cell else "@" for cell in row) for row in free[::-1])
    (tmp_path / "noise.map").write_text(f"type octile\nheight 12\nwidth 15\nmap\n{rows}")
    level = Level.load(tmp_path / "noise.map")
    assert level.walkable.is_valid
    assert level.walkable.equals(level_of_cells(free).walkable)
    level.add_box((-5, -5), (1, 1))  # makes it work the floor out from the walls
    assert level.walkable.equals(level_of_cells(free).walkable)
