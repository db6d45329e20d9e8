"""Things and shots in frames, live and from recordings."""

import random

import numpy as np
import pytest
from PIL import Image

from footfall.components import Look, Position, Team, Velocity
from footfall.components.looks import APPEARANCES, THINGS, rgba
from footfall.game import FootfallError, Level, Recording, Simulation
from footfall.game.recording import changes, container
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from tests.game.test_damaged_recordings import without_chunk


def shown_in(frame):
    """By entity, where each thing is and the parts of its look."""
    table, strings = frame.placed(THINGS)
    rows = table[["entity", "at", "image", "label"]].tolist()
    return {entity: (at, tuple(map(strings.get, look))) for entity, at, *look in rows}


def asked_of(sim):
    """The same, through the public interface."""
    looks = {it.entity: it.component(Look) for it in sim.things(Look)}
    parts = {entity: (look.image, look.label) for entity, look in looks.items()}
    return {
        it.entity: (complex(*it.position), parts.get(it.entity, (None, None)))
        for it in sim.things()
    }


def assert_alike(found, wanted, within):
    assert found.keys() == wanted.keys()
    for entity, (at, look) in wanted.items():
        assert (abs(found[entity][0] - at) <= within, found[entity][1]) == (True, look)


def meddle(sim, dice):
    thing, agent = dice.choice(sim.things()), dice.choice(sim.agents)
    point, way = (dice.uniform(1, 29), dice.uniform(1, 29)), (dice.gauss(0, 9), dice.gauss(0, 9))
    dice.choice(
        [
            lambda: sim.place(point),
            lambda: sim.place(point, Look("gold", "a.png")),
            lambda: sim.shoot(agent, way, range=20),
            lambda: sim.remove(thing),
            lambda: thing.add(Look(label=str(sim.tick))),
            lambda: thing.discard(Look),
            lambda: thing.add(Velocity(*way)),
            lambda: thing.add(Velocity(0, 0)),
            lambda: setattr(thing, "position", point),
            lambda: setattr(thing.component(Position), "x", point[0]),
            lambda: agent.carry(dice.choice(sim.things(without=[Velocity]))),
            agent.drop,
            lambda: agent.go_to(point),
            *[lambda: None] * 8,
        ]
    )()


def recorded(sim, file, ticks):
    recorder = Recorder(world_of(sim), file, "test", folder=file.parent)
    sim.step(ticks)
    recorder.close()
    return file


@pytest.mark.parametrize("spare", [1000, 15, 0])
def test_frames_and_recordings_have_every_thing_as_it_was(tmp_path, monkeypatch, spare):
    monkeypatch.setattr(changes, "_SPARE_ROWS", spare)
    monkeypatch.setattr("footfall.game.recording.writing.CHUNK_TICKS", 20)
    sim, dice, seen = Simulation(Level(30, 30), tick_rate=20), random.Random(spare), []
    Image.new("RGB", (3, 2)).save(tmp_path / "a.png")
    sim.spawn_many(sim.random_points(4), Team("red"))
    sim.place_many(sim.random_points(40), Look(image="a.png"))
    sim.add_system(lambda sim, dt: meddle(sim, dice))
    recorder = Recorder(world_of(sim), tmp_path / "a.rec", "test", folder=tmp_path)
    for tick in range(200):
        if tick == 50:
            state = sim.snapshot()
        elif tick == 130:
            sim.restore(state)
        sim.step()
        seen.append((frame_of(world_of(sim)), asked_of(sim)))
    recorder.close()
    (tmp_path / "a.png").unlink()
    for tick in dice.sample(range(200), 3):
        (reader := FrameReader(tmp_path / "a.rec")).frame_at(tick)
        assert reader.assets.image("a.png").size == (3, 2)
    for tick in [*dice.sample(range(200), 100), *range(70, 30, -1), *range(100, 150)]:
        frame, wanted = seen[tick]
        assert_alike(shown_in(frame), wanted, 0)
        assert_alike(shown_in(reader.frame_at(tick + 1)), wanted, 1.01e-4)


def test_things_at_rest_and_shots_in_flight_take_next_to_no_room(tmp_path):
    sizes = []
    for ticks in (1, 360):
        sim = Simulation(Level(100, 100))
        sim.place_many(sim.random_points(5000), Look("gold"))
        sim.shoot(np.full((500, 2), 50.0), sim.rng.uniform(-5, 5, (500, 2)), range=100)
        sizes.append(recorded(sim, tmp_path / f"{ticks}.rec", ticks).stat().st_size)
        assert len(sim.things()) == 5500
    assert sizes[1] - sizes[0] < 2000


def test_frames_share_the_things_that_have_not_changed():
    sim = Simulation(Level(100, 100))
    things = sim.place_many(sim.random_points(2000))
    first = frame_of(world_of(sim))[THINGS]
    things[7].position = 1, 1
    second = frame_of(world_of(sim))[THINGS]
    assert (second.base is first.base, len(second.records)) == (True, 1)


def test_a_thing_shows_with_a_carrier_who_has_taken_the_last_ones_row():
    sim = Simulation(Level(20, 20))
    (first := sim.spawn((5, 5))).carry(load := sim.place((1, 1)))
    frame_of(world_of(sim))
    sim.remove(first)
    sim.spawn((5, 5)).carry(load)
    assert shown_in(frame_of(world_of(sim))) == asked_of(sim)


def test_between_ticks_things_are_part_of_the_way():
    sim = Simulation(Level(100, 20), tick_rate=10)
    archer, porter = sim.spawn((5, 5)), sim.spawn((5, 15))
    porter.carry(load := sim.place((5, 15)))
    porter.go_to((90, 15))
    old, jumper = sim.shoot(archer, (80, 0))[0], sim.place((1, 1))
    sim.step(2)
    before = frame_of(world_of(sim))
    new, jumper.position = sim.shoot(archer, (0, 60))[0], (50, 1)
    sim.step()
    frame = frame_of(world_of(sim)).between(before, 0.25)
    at = {entity: point for entity, (point, _) in shown_in(frame).items()}
    assert at[old.entity] == pytest.approx(complex(*old.position) - 6)
    assert at[new.entity] == pytest.approx(5 + 5j + (complex(*new.position) - 5 - 5j) / 4)
    assert (at[load.entity], at[jumper.entity]) == (frame.agents.at[1], 50 + 1j)


def test_a_shot_has_its_own_colour_or_else_its_teams():
    sim = Simulation(Level(20, 20))
    archer = sim.spawn((5, 5), Team("elves"))
    sim.shoot(archer, (9, 0), range=9)
    sim.shoot(archer, (9, 0), Look("gold"), range=9)
    frame = frame_of(world_of(sim))
    table, strings = frame.placed(THINGS)
    assert table["color"][0] == frame[APPEARANCES].table["color"][0] != 0
    assert rgba(strings[table["color"][1]]) == rgba("gold")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("row", container.pack_column(np.array([0, -1]))),
        ("row", container.pack_column(np.array([0, 1 << 40]))),
        ("tick", container.pack_column(np.array([1, 0]))),
        ("x", container.pack_column(np.array([1]))),
        ("x", b"no zlib"),
        ("step", container.pack_column(np.array([-1, -1]))),
        ("label", container.pack_column(np.array([0, 5]))),
        ("color", None),  # the label, which is no colour
    ],
)
def test_a_recording_with_a_wrong_thing_is_refused(tmp_path, monkeypatch, name, value):
    def write_wrong(file, first_tick, ticks, notes, table):
        if ticks:
            columns = notes["things"]["changes"]
            columns[name] = value or columns["label"]
        write_block(file, first_tick, ticks, notes, table)

    write_block, sim = container.write_block, Simulation(Level(9, 9))
    monkeypatch.setattr(container, "write_block", write_wrong)
    sim.place_many([(1, 1), (2, 2)], Look(label="log"))
    with pytest.raises(FootfallError, match="it is damaged: a thing is wrong"):
        Recording(recorded(sim, tmp_path / "a.rec", 2)).tracks()


def test_things_come_back_after_a_chunk_that_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "_SPARE_ROWS", 10)
    monkeypatch.setattr("footfall.game.recording.writing.CHUNK_TICKS", 5)
    sim = Simulation(Level(30, 30))
    sim.place_many(sim.random_points(35), Look(label="log"))
    sim.spawn((1, 1)).carry(sim.things()[0])
    file = recorded(sim, tmp_path / "a.rec", 24)
    file.write_bytes(without_chunk(file.read_bytes(), 1))
    with pytest.warns(UserWarning, match="ticks 0 to 4 are lost"):
        reader = FrameReader(file, salvage=True)
    assert [len(shown_in(reader.frame_at(tick))) for tick in (2, 7, 22)] == [0, 0, 35]
