"""`Sheet` and the rest of `Look`: as values, as state, and in frames."""

import copy
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shapely import box

from footfall.components import Look, Velocity
from footfall.components.looks import APPEARANCES, FIXTURES, STYLES, StringTable, number_of
from footfall.components.poses import ACTIVE, POSES, SECTOR_MIDDLES
from footfall.components.sheets import layout_in, layout_text_of
from footfall.game import FootfallError, Level, Recording, Sheet, Simulation
from footfall.game.recording import container
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.simulation import world_of
from footfall.game.state.pickling import pickled, unpickle_into
from tests import released
from tests.game.test_damaged_recordings import without_chunk
from tests.game.things.test_recorded_things import recorded

ORC = Sheet("orc.png", frame=(32, 32), fps=8, idle=[0], walk=[1, 2, 3], attack=[4, 5])
FOUR = {"down": (0, 1), "left": (2, 3), "right": (4, 5), "up": (6, 7)}


@dataclass
class Wardrobe:
    sheet: Sheet | None = None


class Tabard(Look):
    size: int = 3  # as a program could have it before `Look` did


def parts_of(look):
    return look.image, look.turn, look.size, look.animation, look.visible


def now(sim):
    return frame_of(world_of(sim))


@pytest.mark.parametrize(
    "animations",
    [
        {"walk": FOUR},
        {"walk": [[0, 1], range(2, 4), (4, 5), np.array([6, 7])]},
        {"walk": np.arange(8).reshape(4, 2)},
        {"walk": {"N": [6, 7], "south": [0, 1], "West": [2, 3], "side": [4, 5]}},
        {f"walk_{way}": frames for way, frames in FOUR.items()},
    ],
)
def test_directions_can_be_spelt_in_many_ways(animations):
    assert layout_in(layout_text_of(Sheet("a.png", 8, **animations))).animations["walk"] == FOUR


def test_diagonals():
    ways = {"NE": 1, "up-left": 2, "downright": 3, "left_down": 4}
    assert Sheet("a.png", 8, walk=ways) == Sheet(
        "a.png", (8, 8), walk={"up_right": 1, "up_left": 2, "down_right": 3, "down_left": 4}
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frame": (0, 8)}, "a frame's side must be at least 1"),
        ({"frame": (8, 8, 8)}, "a width and a height"),
        ({"frame": np.array(0.5)}, "a frame's side"),
        ({"fps": 0}, "fps must be above 0"),
        ({"walk": []}, "walk must list from 1"),
        ({"walk": range(10**30)}, "walk must list from 1"),
        ({"walk": [1, -1]}, "a frame of walk must be at least 0"),
        ({"walk": "12"}, "a frame of walk"),
        ({"walk": [[1], [2], [3]]}, "4 or 8 directions, not 3"),
        ({"walk": {"dwon": [1]}}, "not 'dwon'"),
        ({"walk": {"up": [1], "north": [2]}}, "directions of walk"),
        ({"die": [1], "once": "dye"}, "did you mean 'die'"),
    ],
)
def test_a_bad_sheet_is_refused(options, message):
    with pytest.raises(FootfallError, match=message):
        Sheet("a.png", **{"frame": 8} | options)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("animation", "atack", "no animation 'atack'; did you mean 'attack'"),
        ("animation", 3, "no animation 3"),
        ("turn", "mirror", "turn must be"),
        ("size", 0, "size must be above 0"),
        ("visible", "no", "visible must be True or False"),
    ],
)
def test_a_bad_part_is_refused_and_changes_nothing(name, value, message):
    sim = Simulation(Level(5, 5))
    look, before = sim.spawn((1, 1), Look(image=ORC)).component(Look), sim.state_hash()
    for attempt in (lambda: Look(image=ORC, **{name: value}), lambda: setattr(look, name, value)):
        with pytest.raises(FootfallError, match=message):
            attempt()
    assert sim.state_hash() == before


async def change_clothes(me):
    spare = Sheet("spare.png", 16, wave=[1, 2])
    await me.wait(spare.duration("wave"))
    me.component(Look).image = spare


def test_sheets_and_looks_are_saved_copied_and_pickled(tmp_path):
    sim, parts = Simulation(Level(10, 10)), (ORC, "flip", 1.2, "attack", False)
    look = Look(image=ORC, turn="flip", size=1.2, animation="attack", visible=False)
    assert parts_of(pickle.loads(pickle.dumps(look))) == parts_of(copy.deepcopy(look)) == parts
    sim.add_source((8, 8), copy.copy(look), rate=5)
    sim.place_many([(1, 1), (2, 2)], look)
    sim.spawn((5, 5), look, Wardrobe(ORC)).start(change_clothes)
    sim.resource(Wardrobe).sheet = ORC
    sim.step(3)
    assert look.image is ORC
    state = sim.snapshot()
    sim.save(tmp_path / "a.save")
    loaded = Simulation.load(tmp_path / "a.save", components=[Wardrobe, change_clothes])
    twins, hashes = [sim.copy(), loaded, Simulation(sim.level), sim], set()
    unpickle_into(world_of(twins[2]), pickled(world_of(sim), None))
    for each in twins:
        each.run(0.5)
        first, *rest = each.agents
        assert first.component(Wardrobe).sheet == each.resource(Wardrobe).sheet == ORC
        assert first.component(Look).image == Sheet("spare.png", 16, wave=[1, 2])
        assert {parts_of(it.component(Look)) for it in [rest[-1], *each.things()]} == {parts}
        hashes.add(each.state_hash())
    sim.restore(state)
    assert (len(hashes), parts_of(look)) == (1, parts)


def test_an_animation_may_have_the_name_of_an_argument(tmp_path):
    sim = Simulation(Level(5, 5))
    sim.metrics["sign"] = sign = Sheet("sign.png", 8, path_left=0, path_right=[1, 2])
    sim.save(tmp_path / "a.save")
    assert Simulation.load(tmp_path / "a.save").metrics["sign"] == sign
    assert sign.duration("path") == 2 / 8


def test_a_subclass_keeps_a_field_that_has_the_name_of_a_part():
    sim = Simulation(Level(5, 5))
    tabard = sim.spawn((1, 1), Tabard("red", turn="flip")).component(Look)
    tabard.size += 1
    twin = sim.copy().agents[0].component(Look)
    assert (twin.size, twin.turn, twin.color) == (4, "flip", "red")


def test_a_look_that_has_gone_leaves_nothing_in_the_state():
    sims = Simulation(Level(9, 9)), Simulation(Level(9, 9))
    for sim, kit in zip(sims, ([], [Look(image=ORC, animation="walk")]), strict=True):
        (agent := sim.spawn((1, 1), *kit)).go_to((1, 8))
        sim.step(5)
        agent.discard(Look)
    assert sims[0].state_hash() == sims[1].state_hash()
    assert not world_of(sims[0]).agents.has_made(STYLES)


def test_sheets_and_animations_outlast_a_clearing_of_texts():
    sim = Simulation(Level(5, 5))
    look = sim.spawn((1, 1), Look(image=ORC, animation="attack")).component(Look)
    for number in range(600):
        look.label = str(number)
    assert (look.image, look.animation) == (ORC, "attack")


def test_a_file_with_a_wrong_sheet_is_refused(tmp_path):
    sim = Simulation(Level(5, 5))
    sim.spawn((1, 1), Look(image=ORC))
    text = layout_text_of(ORC)
    world_of(sim).resource(StringTable).strings[number_of(text)] = text.replace("32", "0")
    with pytest.raises(FootfallError, match=r"the save would not load: .* a sheet is wrong"):
        sim.save(tmp_path / "a.save")
    with pytest.raises(FootfallError, match="an agent's look is wrong"):
        Recording(recorded(sim, tmp_path / "a.rec", 1)).tracks()


@pytest.mark.parametrize(("name", "value"), [("pose", 99), ("turn", -1), ("outline", 0)])
def test_a_recording_with_a_wrong_fixture_is_refused(tmp_path, monkeypatch, name, value):
    def write_wrong(file, first_tick, ticks, notes, table):
        if ticks:
            notes["fixtures"]["changes"][name] = container.pack_column(np.array([value]))
        write_block(file, first_tick, ticks, notes, table)

    write_block, sim = container.write_block, Simulation(Level(9, 9))
    monkeypatch.setattr(container, "write_block", write_wrong)
    sim.add_wall(box(1, 1, 2, 2)).add(Look("red"))
    with pytest.raises(FootfallError, match="a door or a wall is wrong"):
        Recording(recorded(sim, tmp_path / "a.rec", 1)).tracks()


@pytest.mark.parametrize("lost", [1, 2])
def test_a_recording_holds_few_copies_of_a_file_and_survives_losing_one(
    tmp_path, monkeypatch, lost
):
    monkeypatch.setattr("footfall.game.recording.writing.CHUNK_TICKS", 2)
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 4), np.uint8)
    Image.fromarray(noise).save(tmp_path / "orc.png")
    (tmp_path / "step.wav").write_bytes(sound := noise.tobytes()[::-1])
    sim = Simulation(Level(5, 5))
    sim.spawn((1, 1), Look(image=ORC))
    sim.add_system(lambda sim, dt: sim.draw.sound("step.wav"))
    file = recorded(sim, tmp_path / "a.rec", 40)
    assert file.stat().st_size < 2.2 * (noise.nbytes + len(sound))
    file.write_bytes(without_chunk(file.read_bytes(), lost))
    with pytest.warns(UserWarning, match="are lost"):
        reader = FrameReader(file, salvage=True)
    reader.frame_at(35)
    assert np.array_equal(reader.assets.image("orc.png"), noise)
    assert reader.assets.sound("step.wav") == sound


def test_an_animation_starts_again_only_when_it_changes():
    sim = Simulation(Level(5, 5))
    agent, starts = sim.spawn((1, 1), Look(image=ORC)), []

    def play(*names):
        for name in names:
            agent.component(Look).animation = name

    for act in (
        lambda: play("attack"),
        lambda: play("attack"),
        lambda: agent.add(Look("red", ORC, animation="attack")),
        lambda: play(None, "attack"),
        lambda: (agent.discard(Look), agent.add(Look(image=ORC, animation="attack"))),
    ):
        sim.step(10)
        act()
        starts += now(sim)[APPEARANCES].table["since"].tolist()
    assert starts == [10, 10, 10, 40, 50]


@pytest.mark.parametrize("rate", [4, 60])
def test_a_crate_walks_while_it_is_shoved_but_not_when_it_is_placed(rate):
    def pose_after(seconds):
        sim.run(seconds)
        (pose,) = now(sim)[FIXTURES].whole()["pose"]
        return pose >= ACTIVE, round(SECTOR_MIDDLES[pose % ACTIVE].real)

    sim = Simulation(Level(20, 10), tick_rate=rate)
    (crate := sim.add_obstacle(box(8, 4, 9, 6))).add(Look(image=ORC))
    crate.position = 10, 5
    assert pose_after(1 / rate) == (False, 0)
    (porter := sim.spawn((11, 5))).drive((-1, 0))
    assert (pose_after(2), crate.position.x < 10) == ((True, -1), True)
    sim.remove(porter)
    assert pose_after(1) == (False, -1)


def test_one_who_is_jostled_stands_and_one_who_walks_does_so_at_once():
    sim = Simulation(Level(30, 30))
    agent, walks = sim.spawn((15, 15), Look(image=ORC)), []
    for tick in range(60):
        agent.push((0.2 * (-1) ** tick, 0) if tick % 10 < 2 else (0, 0))
        sim.step()
        assert now(sim)[POSES][0] < ACTIVE
    assert agent.position != (15, 15)
    agent.go_to((16, 15))
    for _ in range(90):
        sim.step()
        walks.append(now(sim)[POSES][0] >= ACTIVE)
    assert walks == (sorted(walks, reverse=True))
    assert sum(walks) == pytest.approx(60 / 1.4, abs=4)


@pytest.mark.parametrize("seed", range(3))
def test_a_pose_stays_near_the_facing_and_ignores_a_tremor(seed):
    sim, rng = Simulation(Level(9, 9)), np.random.default_rng(seed)
    agent = sim.spawn((5, 5), Look(turn="flip"))
    for degrees in rng.choice([*range(0, 360, 45), *rng.uniform(0, 360, 8)], 20):
        poses = []
        for tremor in (4, -4, 4, -4, 0):
            agent.facing = degrees + tremor
            sim.step()
            poses.append(now(sim)[POSES][0])
        error = np.angle(SECTOR_MIDDLES[poses[-1]] / np.exp(1j * np.radians(degrees)), deg=True)
        assert (len(set(poses[1:])), abs(error) < 22) == (1, True)


@pytest.mark.parametrize("rate", [2, 5, 60])
def test_between_ticks_the_fast_are_smoothed_and_jumps_are_not(tmp_path, rate):
    level = Level(200, 20)
    level.add_wall(box(100, 0, 101, 20))
    level.add_link((99, 15), (110, 15))
    sim = Simulation(level, tick_rate=rate)
    sim.spawn((5, 2), speed=25).go_to((99, 2))
    sim.spawn((97.5, 15), speed=1.5).go_to((150, 15))
    jumper = sim.spawn((190, 10))
    sim.place((1, 18), Velocity(30, 0))
    sim.add_system(lambda sim, dt: setattr(jumper, "position", (190 + 2 * (sim.tick % 2), 10)))
    reader = FrameReader(recorded(sim, tmp_path / "a.rec", 2 * rate))
    for tick in range(2, 2 * rate):
        before, after = reader.frame_at(tick), reader.frame_at(tick + 1)
        starts, ends = before.agents.at, after.agents.at
        wanted = (starts + ends) / 2
        wanted[2] = ends[2]
        wanted[1] = ends[1] if abs(ends[1] - starts[1]) > 9 else wanted[1]
        assert after.between(before, 0.5).agents.at == pytest.approx(wanted)
    assert (ends[0].real > 45, ends[1].real > 110) == (True, True)


def test_between_ticks_facings_turn_the_shorter_way():
    sim = Simulation(Level(9, 9), tick_rate=2)
    gone, *agents = sim.spawn_many([(1, 1), (3, 3), (5, 5)])
    agents[0].facing, agents[1].facing = 170, 0
    before = now(sim)
    agents[0].facing, agents[1].facing = -150, 120
    sim.remove(gone)
    sim.spawn((7, 7), facing=45)
    sim.step()
    facings = now(sim).between(before, 0.25).facings
    assert facings == pytest.approx(np.exp(1j * np.radians([180, 30, 45])), abs=1e-5)


def test_a_recording_without_strides_is_smoothed_up_to_three_metres():
    reader = FrameReader(Path(released.__file__).with_name("recording-1.rec"))
    before, after = reader.frame_at(0), reader.frame_at(1)
    for stride, left in ((2.9, 1.45), (3.1, 3.1)):
        moved = replace(after, agents=before.agents._replace(at=before.agents.at + stride))
        assert moved.between(before, 0.5).agents.at - before.agents.at == pytest.approx(left)
