"""Every built-in scenario, and the starter, can be copied, rewound, saved and loaded."""

import inspect
import sys
from dataclasses import is_dataclass

import pytest

from footfall.components import Columns
from footfall.game import Simulation, set_up
from footfall.game.runner.finding import built_in_names, find_scenario
from footfall.game.simulation import world_of
from footfall.scenarios import heist, skirmish, towers
from footfall.systems.schedule import MAIN_PHASES
from tests.scenarios.resuming import faults_in, write_readme_scenario

SMALL = {
    "battle": {"size": 12},
    "colony": {"colonists": 8, "items": 40, "raiders": 3, "lull": 4},
    "crowd": {"agents": 20},
    "evacuation": {"agents": 20, "latecomers": 5},
    "flock": {"birds": 30},
    "skirmish": {"infantry": 6, "tanks": 1, "fliers": 2},
    "station": {"passengers": 10, "families": 1},
}
GAMES = [name for name in built_in_names() if "play" in find_scenario(name).parameters]
CASES = [*built_in_names(), *(f"{name} play" for name in GAMES), "starter"]
PLACES = {
    phase + shift: {side: name}
    for name, phase in MAIN_PHASES.items()
    for side, shift in (("before", 1), ("after", -1))
}
BEFORE, AFTER = 6, 5  # s


def score(sim):
    return {name: each() if callable(each) else each for name, each in sim.metrics.items()}


def outcome(sim):
    return sim.state_hash(), list(score(sim).items())


def play(sim, seconds):
    """Run, with input that does something in each of the games."""
    sim.input.press("a")
    sim.input.press("f")
    sim.input.drag((0.5, 1), (10, 15))
    sim.input.click((7 + 2 * round(sim.time), 7))
    sim.run(seconds)
    return outcome(sim)


@pytest.fixture(params=CASES)
def start(request, footfall, tmp_path):
    """Gives the scenario, and a function that sets it up."""
    name, *is_played = request.param.split()
    settings = SMALL.get(name, {}) | ({"play": True} if is_played else {})
    if name == "starter":
        footfall("new", name := tmp_path / "starter.py")
    found = find_scenario(name)
    return found, lambda: set_up(found, tick_rate=20, **settings)


@pytest.fixture
def sim(start):
    play(sim := start[1](), BEFORE)
    return sim


@pytest.mark.parametrize("scripts", [None, "drop", "restart"])
def test_a_twin_goes_as_a_restored_original_does_and_never_changes_it(sim, scripts):
    then, state, twin = outcome(sim), sim.snapshot(scripts=scripts), sim.copy(scripts=scripts)
    assert outcome(twin) == then
    later = play(twin, AFTER)
    assert outcome(sim) == then != later
    play(sim, AFTER)
    assert outcome(twin) == later
    sim.restore(state)
    assert outcome(sim) == then
    assert play(sim, AFTER) == later


@pytest.mark.parametrize("name", [*built_in_names(), "README"])
def test_it_goes_on_bit_for_bit_from_any_tick_with_its_scripts(name, tmp_path):
    scenario = write_readme_scenario(tmp_path) if name == "README" else name
    settings = SMALL.get(name, {}) | {"tick_rate": 20}
    assert faults_in(scenario, settings, 25, 6, 2, tmp_path) == []


def test_a_file_holds_all_that_its_systems_need(start, sim, tmp_path):
    home = start[0].function.__module__
    modules = [it for name, it in sys.modules.items() if f"{name}.".startswith(f"{home}.")]
    names = [it for module in modules for it in vars(module).values()]
    classes = [
        it for it in names if inspect.isclass(it) and (is_dataclass(it) or Columns in it.__bases__)
    ]
    scripts = list(filter(inspect.iscoroutinefunction, names))  # a source keeps its own
    sim.save(tmp_path / "slot.save", scripts="drop")
    loaded, twin = (
        Simulation.load(tmp_path / "slot.save", components=classes, scripts=scripts),
        sim.copy(scripts="drop"),
    )
    assert loaded.state_hash() == sim.state_hash()
    for system in world_of(start[1]()).user_systems.all():  # of a run that is at tick 0
        loaded.add_system(system.given, **PLACES[system.priority])
    for each in (loaded, twin):
        play(each, AFTER)
    assert loaded.group().positions.tolist() == twin.group().positions.tolist()
    if "seen" not in sim.metrics:  # which listeners keep, and those are not in a file
        assert loaded.state_hash() == twin.state_hash()


def test_the_score_of_towers_is_rewound_with_the_towers():
    sim = set_up("towers")
    sim.run(8)
    state, then = sim.snapshot(scripts="drop"), score(sim)
    sim.run(6)
    assert score(sim)["built"] > then["built"]
    sim.restore(state)
    assert score(sim) == then
    walls = list(sim.resource(towers.Defence).towers.values())
    assert then["built"] == len(walls) == 9
    sim.remove(walls)  # they are the ones that stand
    assert sim.pathfinder().find((1, 1), (27, 1)).length == pytest.approx(26)


def test_the_plugin_of_towers_reports_a_loaded_score(tmp_path):
    sim = set_up("towers")
    sim.run(12)
    sim.save(tmp_path / "slot.save", scripts="drop")
    loaded = Simulation.load(tmp_path / "slot.save", components=[towers.Defence, towers.Health])
    loaded.add_plugin(towers.defences)
    assert play(loaded, 3) == play(sim.copy(scripts="drop"), 3)
    assert score(loaded)["killed"] > 0


def test_a_twins_thief_is_seen_and_robs_by_itself():
    sim = set_up("heist")
    twin = sim.copy(scripts="drop")
    guard, thief = twin.agents
    thief.position = (guard.position.x + 0.5, guard.position.y)
    twin.step(5)
    assert (score(twin), score(sim)) == (
        {"caught": True, "seen": True},
        {"caught": False, "seen": False},
    )

    sim = set_up("heist", play=True)
    twin = sim.copy(scripts="drop")
    twin.resource(heist.Burglary).thief.position = sim.level.markers["key"]
    for each in (sim, twin):
        each.step()
    assert (score(twin)["key"], score(sim)["key"]) == (True, False)


def test_the_selection_and_formation_of_skirmish_are_rewound():
    sim = set_up("skirmish", play=True, **SMALL["skirmish"])
    state, army = sim.snapshot(), sim.resource(skirmish.Army)
    play(sim, 0.1)
    assert (len(army.chosen), army.formation) == (9, "line")
    sim.restore(state)
    assert (len(army.chosen), army.formation) == (0, "box")
