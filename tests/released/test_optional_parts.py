"""Files with their formats' optional parts open whole. Add to this; never change what is here."""

from pathlib import Path

from footfall.components.fields import FIELDS, FOGS
from footfall.components.flows import FLOW_LABELS
from footfall.components.light import AMBIENT, LIGHTS
from footfall.components.looks import APPEARANCES, THINGS
from footfall.components.marks import MARKS
from footfall.game import Recording, Simulation
from footfall.game.recording.reading import FrameReader

HERE = Path(__file__).parent


def test_a_save_of_an_isometric_map():
    sim = Simulation.load(HERE / "simulation-2-isometric.save")
    assert sim.level.to_pixels([(0, 10), (10, 10)]).tolist() == [[320, 0], [640, 160]]
    assert [(each.name, each.properties) for each in sim.level.objects] == [("well", {"depth": 3})]
    sim.run(15)
    assert sim.agents[0].move.status == "arrived"


def test_a_recording_of_a_game():
    """With a keyed door, a look, a caption, a source and a sink."""
    recording = FrameReader(HERE / "recording-1-game.rec")
    assert (recording.level.doors["gate"].key, recording.seconds) == ("staff", 3)
    assert len(set(recording.tracks().entity.tolist())) == 3
    last = recording.frame_at(recording.ticks)
    assert [(sign.kind, sign.people) for sign in last[FLOW_LABELS]] == [("source", 2), ("sink", 0)]
    assert (sorted(last[APPEARANCES].strings.values()), last[MARKS][0].words) == (
        ["Hero", "tomato"],
        "Go",
    )


def test_a_recording_with_spans_and_a_marked_end():
    recording = Recording(HERE / "recording-1-spans.rec")
    assert (recording.seconds, recording.is_cut_short, recording.damage) == (13, False, ())
    assert recording.tracks().x[[0, -1]].round(1).tolist() == [1, 2]


def test_a_save_with_a_paused_search_a_flow_field_and_a_formation_goes_on():
    sim = Simulation.load(HERE / "simulation-2-searching.save")
    states = {each.key: each for each in sim._world.store.resources.values()}
    assert states["request_queue"].paused.work > 0
    assert [field.work_done > 0 for field in states["flow_fields"].fields] == [True]
    assert (states["formations"].count, len(states["routes"].regions.interiors) > 0) == (1, True)
    waiting = sim.stats.queued
    sim.step(300)
    assert sim.stats.queued < waiting


def test_a_recording_with_things_a_field_fog_and_light():
    last = FrameReader(HERE / "recording-1-things.rec").frame_at(10)
    things, strings = last.placed(THINGS)
    assert things["at"].round(3).tolist() == [1 + 1j, 9 + 6j, 6 + 1j]
    assert (strings[things["label"][0]], things["is_shot"].tolist()) == ("key", [0, 0, 1])
    assert (last[AMBIENT], last.placed(LIGHTS).table["range"].tolist()) == ((0.25,), [3])
    (scent,), (fog,) = last[FIELDS], last[FOGS]
    assert (scent.high, scent.cells[0, 1], fog.cells[0, [0, -1]].tolist()) == (4, 255, [3, 0])
