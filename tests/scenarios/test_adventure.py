"""The adventure's rules, each by the keys that a player has, and the files that it is made of."""

import wave
from math import dist
from pathlib import Path

import numpy as np
import pytest
import pytiled_parser
from PIL import Image

from footfall.game import run_scenario, set_up
from footfall.scenarios.adventure import hero, story, villagers
from footfall.scenarios.adventure.quest import GOALS, MOST_HEARTS, Heart, Monster, Quest, Villager
from footfall.scenarios.assets import make

ASSETS = Path(make.__file__).parents[1]


def content(path):
    if path.suffix == ".png":
        with Image.open(path) as image:
            return image.size, image.convert("RGBA").tobytes()
    if path.suffix == ".wav":
        with wave.open(str(path)) as sound:
            return sound.getparams(), sound.readframes(sound.getnframes())
    return path.read_text("utf-8")


def test_the_assets_are_what_their_script_makes_and_are_small(tmp_path):
    make.make(tmp_path)
    kept = sorted(path for path in ASSETS.iterdir() if path.is_file() and path.name[0] != ".")
    assert [path.name for path in kept] == sorted(path.name for path in tmp_path.iterdir())
    assert [path.name for path in kept if content(path) != content(tmp_path / path.name)] == []
    assert sum(path.stat().st_size for path in kept) < 400_000


def test_another_reader_of_tiled_maps_finds_every_tile_in_a_tileset():
    tiled = pytiled_parser.parse_map(ASSETS / "adventure.tmx")
    known = {first + n for first, it in tiled.tilesets.items() for n in range(it.tile_count)}
    assert len(known) == sum(it.tile_count for it in tiled.tilesets.values())
    used = {gid for it in tiled.layers for row in getattr(it, "data", ()) for gid in row}
    objects = [each for it in tiled.layers for each in getattr(it, "tiled_objects", ())]
    assert {0} < used | {getattr(each, "gid", 0) for each in objects} <= known | {0}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2, 14))
def test_the_walkthrough_wins(seed):
    result = run_scenario("adventure", seed=seed)
    assert (result.passed, result.undecided, result.metrics["won"]) == (True, 0, True)


@pytest.fixture
def sim():
    return set_up("adventure", play=True)


@pytest.fixture
def quest(sim):
    return sim.resource(Quest)


def tap(sim, key):
    sim.input.press(key)
    sim.input.release(key)
    sim.step(4)


def talk_to(sim, name, *answers):
    villager = next(it for it in sim.group(Villager) if it.name == name)
    sim.run(0.6)
    sim.resource(Quest).hero.position = np.add(villager.position, (-0.8, 0))
    tap(sim, "e")
    line = sim.input.question.text
    for answer in answers:
        sim.input.choose(answer)
        sim.step(3)
    assert sim.input.question is None
    return line


def go_down(sim, point, monster=None):
    """Put the hero in the crypt with a lit lantern, and at most one monster, which is given."""
    talk_to(sim, villagers.ELDER, 0, 0)
    talk_to(sim, villagers.WARDEN, 0)
    monsters = list(sim.group(Monster))
    kept = None if monster is None else monsters.pop(monster)
    sim.remove(monsters)
    sim.resource(Quest).hero.position = point
    return kept


def test_the_gate_opens_only_once_the_errand_is_taken_on(sim, quest):
    assert "stays shut" in talk_to(sim, villagers.WARDEN, "Goodbye")
    talk_to(sim, villagers.ELDER, "After supper, perhaps")
    assert (quest.goal, sim.door("gate").is_open) == ("errand", False)
    talk_to(sim, villagers.ELDER, "I'll bring it back", "I will")
    talk_to(sim, villagers.WARDEN, "Thank you")
    assert (quest.goal, quest.bag, sim.door("gate").is_open) == ("key", ["lantern"], True)


def test_the_stairs_are_the_only_way_down_and_the_doors_the_only_ways_to_the_ember(sim):
    start, markers, paths = sim.level.markers["start"], sim.level.markers, sim.pathfinder()
    for door, place in (("gate", "chest"), ("crypt door", "ember")):
        assert paths.find(start, markers[place]).status == "unreachable"
        sim.door(door).open()
        assert paths.find(start, markers[place]).status == "found"


def test_each_villager_goes_to_each_place_of_its_day(sim):
    for hour in range(4):
        sim.run(villagers.HOUR)
        for villager in sim.group(Villager):
            day = villager.component(Villager).day
            assert villager.at(day[hour % len(day)], within=1.5), (villager.name, hour)


def test_the_chest_takes_light_to_open_and_the_door_takes_its_key(sim, quest):
    go_down(sim, sim.level.markers["keyhole"])
    tap(sim, "e")
    assert not sim.door("crypt door").is_open
    quest.hero.position = np.add(sim.level.markers["chest"], (0, -1))
    tap(sim, "f")
    tap(sim, "e")
    assert (quest.bag, sim.ambient) == (["lantern"], story.DARK)
    tap(sim, "f")
    tap(sim, "e")
    assert quest.bag == ["lantern", "key"]
    quest.hero.position = sim.level.markers["keyhole"]
    tap(sim, "e")
    assert sim.door("crypt door").is_open


@pytest.mark.parametrize("is_lit", [True, False])
def test_the_lantern_gives_the_hero_away(sim, quest, is_lit):
    skeleton = go_down(sim, np.add(sim.level.markers["keyhole"], (0, -7)), monster=1)
    hero.set_lantern(quest.hero, is_lit)
    skeleton.position, skeleton.facing = np.add(quest.hero.position, (0, 5)), -90
    sim.step(2)
    assert skeleton.can_see(quest.hero) == is_lit


@pytest.mark.parametrize(("keys", "is_heard"), [(["a"], False), (["a", "shift"], True)])
def test_a_bat_hears_running_but_not_walking_and_gives_up(sim, quest, keys, is_heard):
    bat = go_down(sim, np.add(sim.level.markers["chest"], (2, 0)), monster=2)
    sim.input.press("f")
    for key in keys:
        sim.input.press(key)
    sim.run(0.5)
    assert (bat.last_heard is not None) == is_heard
    quest.hero.position = sim.level.markers["start"]
    sim.input.release("a")
    sim.run(9)
    assert bat.component(Monster).mood == ""


def test_a_crate_bars_the_way_to_the_key_and_is_loud_to_shove(sim, quest):
    crate = quest.crates[0]
    bat = go_down(sim, np.add(doorway := crate.position, (0, -1.2)), monster=2)
    sim.input.press("w")
    sim.run(2)
    assert dist(crate.position, doorway) > 1
    assert bat.last_heard is not None


def test_monsters_keep_off_the_stairs(sim, quest):
    skeleton = go_down(sim, foot := np.add(sim.level.markers["depths"], (0, -2)), monster=0)
    skeleton.position, skeleton.facing = np.add(foot, (0, 5)), -90
    sim.run(5)
    assert skeleton.last_seen(quest.hero)
    assert quest.hearts == MOST_HEARTS


def test_a_heart_heals_only_one_who_is_hurt(sim, quest):
    hearts = sim.things(Heart)
    go_down(sim, hearts[0].position)
    sim.step(2)
    assert (len(hearts), quest.hearts) == (3, MOST_HEARTS)
    quest.hearts = 1
    sim.step(2)
    assert (len(hearts), quest.hearts) == (2, 2)


def test_the_walkthrough_wins_and_goes_on_bit_for_bit_from_a_save_at_each_goal(tmp_path):
    sim, saved = set_up("adventure", seed=14), {}
    quest = sim.resource(Quest)
    while not quest.won:
        assert quest.hearts > 0
        assert sim.time < 120
        is_hunted = any(it.component(Monster).mood == "alarm" for it in sim.group(Monster))
        is_tense = is_hunted or sim.input.question or quest.goal == "key"
        if is_tense and (goal := quest.goal) not in saved:
            sim.save(file := tmp_path / f"{sim.tick}.save")
            sim.step(45)
            saved[goal] = file, sim.state_hash()
        sim.step(10)
    assert saved.keys() == GOALS.keys()
    other = set_up("adventure", seed=14)
    for file, state_hash in saved.values():
        other.restore(file)
        other.step(45)
        assert other.state_hash() == state_hash
