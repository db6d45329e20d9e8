"""Level format 2 keeps loading. Add to this file; never change or remove a line."""

import math
from pathlib import Path

from shapely import box

from footfall.game import Level
from footfall.game.levels.formats.native import level_fingerprint, level_json
from tests.game.formats.test_native_and_moving_ai import contents

HERE = Path(__file__).parent


def keyed():
    level = Level(20, 10)
    level.add_door("vault", box(1, 1, 2, 2), open=False, key="staff")
    level.add_terrain(box(0, 7, 9, 8), math.inf, name="water")
    level.add_terrain(box(3, 3, 4, 4), 3, name="mud", speed=0.5)
    level.add_terrain(box(5, 3, 6, 4), 0.25, speed=4)
    level.add_link((1, 5), (15, 5), key="climber")
    return level


def test_level_format_2():
    assert contents(Level.load(HERE / "level-2.json")) == contents(keyed())


def test_a_level_with_nothing_new_differs_from_version_1_only_in_its_number(tmp_path):
    Level.load(HERE / "level-1.json").save(tmp_path / "again.json")
    expected = (HERE / "level-1.json").read_text("utf-8").replace('"version": 1', '"version": 2')
    assert (tmp_path / "again.json").read_text("utf-8") == expected


def test_a_levels_fingerprint_is_the_text_that_the_release_hashed():
    old = HERE / "level-1.json"
    assert level_fingerprint(Level.load(old)) == old.read_text("utf-8")
    assert level_fingerprint(keyed()) == level_json(keyed()).decode()
