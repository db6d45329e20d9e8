"""`Look` and teams' colours: as state, and in recordings."""

import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from footfall.components import Look, Team, Vision
from footfall.components.looks import APPEARANCES, StringTable, rgba
from footfall.components.marks import MARKS
from footfall.game import FootfallError, Level, Simulation
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of


def parts_of(look):
    return look.color, look.image, look.label


def appearances_in(snapshot):
    table, phrases = snapshot[APPEARANCES]
    return [(*map(phrases.get, row[:3]), *row[3:]) for row in table.tolist()]


@pytest.mark.parametrize(
    "color",
    ["tomato", "#ff6347", (255, 99, 71), [1.0, 99 / 255, 71 / 255], np.array([255, 99, 71, 255])],
    ids=str,
)
def test_colours(color):
    sim = Simulation(Level(5, 5))
    sim.spawn((1, 1), Look(color))
    assert rgba(appearances_in(frame_of(world_of(sim)))[0][0]) == pytest.approx(
        (1, 99 / 255, 71 / 255, 1)
    )


@pytest.mark.parametrize(
    "parts",
    [
        {"color": "reed"},
        {"color": (256, 0, 0)},
        {"color": ("1", "2", "3")},
        {"label": 7},
        {"image": 7},
    ],
    ids=str,
)
def test_a_bad_look_is_refused(parts):
    with pytest.raises(FootfallError, match=f"an? {next(iter(parts))}"):
        Look(**parts)


def test_each_agent_has_its_own_look_which_is_saved_and_restored(tmp_path):
    sim = Simulation(Level(10, 10))
    first, second = sim.spawn_many([(1, 1), (2, 2)], Look("gold", Path("a.png"), "Ada"))
    sim.add_source((5, 5), Look((1, 2, 3), label="new"), rate=60)
    state, before = sim.snapshot(), sim.state_hash()
    first.component(Look).label, first.component(Look).color = "=Bo", None
    assert sim.state_hash() != before
    sim.save(tmp_path / "a.save")
    for each in (sim.copy(), Simulation.load(tmp_path / "a.save")):
        assert each.state_hash() == sim.state_hash()
        each.step(2)
        assert [parts_of(agent.component(Look)) for agent in each.agents[:3]] == [
            (None, "a.png", "=Bo"),
            ("gold", "a.png", "Ada"),
            ((1, 2, 3), None, "new"),
        ]
    sim.restore(state)
    assert parts_of(first.component(Look)) == parts_of(look := second.component(Look))
    sim.remove(second)
    assert look.label == "Ada"


def test_labels_that_keep_changing_take_no_more_room():
    sim = Simulation(Level(10, 10))
    steady, busy = sim.spawn((1, 1), Look(label="steady")), sim.spawn((2, 2), Look(label="0"))
    early = frame_of(world_of(sim))
    for number in range(3000):
        busy.component(Look).label = str(number)
    assert len(sim._world.resource(StringTable).strings) < 300
    assert (steady.component(Look).label, appearances_in(early)[1][2]) == ("steady", "0")


def test_teams_differ_and_keep_their_colours():
    sim, names = Simulation(Level(40, 5)), ["elves", "blue", "red", *map(str, range(30))]
    for x, name in enumerate(names):
        sim.spawn((x + 1, 1), Team(name))
    sim.spawn((1, 3), Team("red"), Look("black"))
    colours = [rgba(each[0]) for each in appearances_in(frame_of(world_of(sim)))]
    assert len(set(colours)) == len(colours)
    assert (np.argmax(colours[1][:3]), np.argmax(colours[2][:3]), colours[-1]) == (
        2,
        0,
        (0, 0, 0, 1),
    )
    sim.remove(sim.agents[0])
    assert [rgba(each[0]) for each in appearances_in(frame_of(world_of(sim)))] == colours[1:]


@pytest.mark.parametrize("seed", range(3))
def test_a_recording_has_every_tick_as_it_looked(tmp_path, seed):
    sim, dice, seen = Simulation(Level(30, 30)), random.Random(seed), []
    Image.new("RGB", (600, 300), "red").save(tmp_path / "a.png")
    kits = [
        Look("gold", "a.png"),
        Look(label="x", image="gone.png"),
        Team("a"),
        Team("b"),
        Vision(4, 90),
    ]

    def meddle(sim, dt):
        if dice.random() < 0.1 or not sim.agents:
            sim.spawn(sim.random_points(1)[0])
        agent, chance = dice.choice(sim.agents), dice.random()
        if chance < 0.3:
            agent.add(dice.choice(kits))
            sim.draw.text(agent.position, sim.tick, color="red")
        elif chance < 0.5:
            agent.discard(dice.choice([Look, Team, Vision]))
        elif chance < 0.6:
            sim.remove(agent)

    sim.add_system(meddle)
    recorder = Recorder(sim._world, tmp_path / "a.rec", "test", folder=tmp_path)
    for _ in range(300):
        sim.step()
        seen.append((appearances_in(now := frame_of(world_of(sim))), list(now[MARKS])))
    recorder.close()
    (tmp_path / "a.png").unlink()
    recording = FrameReader(tmp_path / "a.rec")
    for tick in dice.sample(range(300), 300):
        shown = recording.frame_at(tick + 1)
        assert (appearances_in(shown), list(shown[MARKS])) == seen[tick]
    assert recording.assets.image("a.png").size == (600, 300)
    assert recording.assets.image("gone.png") is None
