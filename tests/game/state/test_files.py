"""What a save file holds, and what becomes of one that is damaged."""

import contextlib
import enum
import json
import math
import os
import signal
import subprocess
import sys
from dataclasses import dataclass, field, make_dataclass

import esper
import numpy as np
import pytest
from shapely import box

from footfall.components import Columns, Hearing, Team, Vision
from footfall.game import FootfallError, Level, Simulation, nearest
from tests.game.state import tampering
from tests.game.state.scenes import COMPONENTS, Diary, Stamina, bustle, yard


@pytest.fixture
def path(tmp_path):
    return tmp_path / "slot ü.save"


@pytest.fixture
def sim():
    return Simulation(yard())


def reloaded(sim, path, *kinds):
    sim.save(path)
    return Simulation.load(path, components=[*COMPONENTS, *kinds])


def entries_of(sim):
    return sim.group(Diary)[0].component(Diary).entries


class Mood(enum.Enum):
    CALM = 1
    CROSS = 2


@dataclass(frozen=True, slots=True)
class Key:
    name: str


def test_plain_values_come_back_with_their_types(sim, path):
    values = [None, True, 10**30, -0.0, math.inf, "=1+1\n\0\ud800é", b"\xff", 1j, (1, (2,)), {3}]
    values += [
        frozenset("a"),
        {(1, 2): [Key("k")]},
        np.float32(2),
        box(0, 0, 0.1, 1 / 3),
        Mood.CROSS,
    ]
    values += [nearest((1, 2), "post"), np.eye(2, dtype=np.int8).T, np.array([["é", "ab"]], "U9")]
    sim.spawn((1, 1), Diary(entries=values))
    assert repr(entries_of(reloaded(sim, path, Key, Mood))) == repr(values)


def test_what_was_shared_is_shared_still(sim, path):
    notes = []
    notes.append(notes)
    for x in (1, 2):
        sim.spawn((x, 1), Diary(entries=notes))
    first, second = (each.component(Diary).entries for each in reloaded(sim, path).agents)
    assert first is second is first[0]


def test_handles_are_bound_to_the_loaded_simulation(sim, path):
    ann, bo = sim.spawn((1, 1), Vision(), name="Ann"), sim.spawn((2, 1), Team("red"), name="Bo")
    events = []
    sim.on("spotted", events.append)
    crate, old, moves = sim.add_obstacle(box(6, 1, 7, 2)), ann.go_to((1, 1)), sim.group()
    sim.step()
    kept = [ann, bo, crate, sim.door("gate"), sim.add_wall(box(11, 0, 12, 2)), sim.group(Team)]
    kept += [moves[:1], old, moves[:1].go_to((1, 3)), ann.last_seen(bo), events[0], old.status]
    ann.add(Diary(entries=kept))
    sim.remove(bo)
    loaded = reloaded(sim, path)
    ann, bo, crate, door, wall, reds, some, old, (move,), seen, event, status = entries_of(loaded)
    assert (ann is loaded.agents[0], ann.name, list(some)) == (True, "Ann", [ann])
    assert (bo.alive, bo.name, bo.position) == (False, "Bo", (2, 1))
    assert (seen.position, event.agent, event.kind) == ((2, 1), ann, "spotted")
    assert (old.status, status, move.status, move) == ("arrived", "arrived", "waiting", ann.move)
    loaded.remove([crate, wall])
    door.open()
    newcomer = loaded.spawn((3, 1), Team("red"))
    loaded.run(2)
    assert (move.status, list(reds), sim.door("gate").is_open) == ("arrived", [newcomer], False)


class KeenVision(Vision):
    bonus: float = 1.0


def test_other_entities_subclasses_and_filters_are_kept(sim, path):
    sim.spawn((1, 1), KeenVision(5, only=["red", Stamina], bonus=4), Hearing(2))
    sim.door("gate").add(Stamina(7))
    with sim.active():
        bullet = esper.create_entity(Stamina(laps=3))
        doomed = esper.create_entity(Diary())
        esper.delete_entity(doomed)
    loaded = reloaded(sim, path, KeenVision)
    assert loaded.state_hash() == sim.state_hash()
    eyes = loaded.agents[0].component(Vision)
    assert (type(eyes), eyes.range, eyes.bonus, eyes.only) == (KeenVision, 5, 4, ("red", Stamina))
    assert loaded.door("gate").component(Stamina).seconds == 7
    loaded.step()
    with loaded.active():
        assert esper.component_for_entity(bullet, Stamina).laps == 3
        assert (esper.entity_exists(doomed), esper.create_entity()) == (False, doomed + 1)


async def courier(me, parcel, *, to):
    await me.go_to(to)
    parcel.component(Stamina).laps += 1


def test_scripts_restart_from_the_functions_that_are_offered(sim, path):
    agent = sim.spawn((1, 1), Stamina())
    agent.start(courier, agent, to=(1, 3))
    sim.run(0.5)
    sim.save(path, scripts="restart")
    with pytest.raises(FootfallError, match=r"courier.*scripts="):
        Simulation.load(path, components=[Stamina])
    loaded = Simulation.load(path, components=[Stamina], scripts=[courier])
    loaded.run(2)
    assert [each.agents[0].component(Stamina).laps for each in (sim, loaded)] == [0, 1]


class Plain:
    pass


@pytest.mark.parametrize(
    "value",
    [
        print,
        Plain(),
        Plain,
        Stamina(),
        np.array([None]),
        [{"deep": range(3)}],
        Simulation(Level(3, 3)).group(),
    ],
)
def test_what_cannot_be_saved_is_named_and_the_old_file_kept(sim, path, value):
    sim.save(path)
    old = path.read_bytes()
    sim.spawn((1, 1), Diary(friend=value))
    with pytest.raises(FootfallError, match=r"Diary\.friend"):
        sim.save(path)
    assert ([*path.parent.iterdir()], path.read_bytes()) == ([path], old)


def test_a_component_that_is_no_dataclass_is_named(sim, path):
    sim.spawn((1, 1), Plain())
    with pytest.raises(FootfallError, match=r"Plain.*@dataclass"):
        sim.save(path)


@pytest.mark.parametrize("missing", COMPONENTS)
def test_a_class_that_is_not_offered_is_named(path, missing):
    bustle().save(path)
    with pytest.raises(FootfallError, match=rf"{missing.__name__}.*components="):
        Simulation.load(path, components=[each for each in COMPONENTS if each is not missing])


def test_a_class_may_gain_fields_but_not_lose_them(sim, path):
    sim.spawn((1, 1), Stamina(3), Diary(entries=[1]))
    sim.save(path)
    kinds = {"seconds": float, "laps": int, "tired": bool}
    defaults = {"seconds": 0.0, "laps": 0, "tired": True}
    wider = type("Stamina", (Columns,), {"__annotations__": kinds, **defaults})
    longer = make_dataclass("Diary", ["friend", "entries", ("mood", str, field(default="fine"))])
    (agent,) = Simulation.load(path, components=[wider, longer]).agents
    assert (agent.component(wider).seconds, agent.component(wider).tired) == (3, True)
    assert agent.component(longer) == longer(None, [1], "fine")
    with pytest.raises(FootfallError, match="Stamina no longer has a field laps"):
        Simulation.load(path, components=[type("Stamina", (Columns,), {}), Diary])
    with pytest.raises(FootfallError, match="Diary no longer has a field entries"):
        Simulation.load(path, components=[Stamina, make_dataclass("Diary", ["friend"])])


def test_a_field_or_table_that_a_file_lacks_takes_its_default(sim, path):
    """So a later release can add to the tables, or order them otherwise."""
    sim.spawn((1, 1)).go_to((1, 5))
    sim.run(1)
    sim.save(path)
    document, arrays = tampering.unpack(path)
    tables = document["agents"]["tables"]
    del tables["steering"], tables["motion"]["fields"]["walked"], document["states"]["schedule"]
    tables["orders"]["fields"] = dict(reversed(tables["orders"]["fields"].items()))
    tampering.pack(path, document, arrays)
    loaded = Simulation.load(path)
    loaded.run(3)
    assert (loaded.agents[0].move.status, loaded.agents[0].position) == ("arrived", (1, 5))
    assert loaded.agents[0].distance_walked == pytest.approx(4 - 1.4)


def test_every_cut_and_every_flipped_bit_is_refused(path):
    Simulation(Level(5, 5)).save(path)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    sound = Simulation.load(path).state_hash()
    for size in [*range(45), *rng.integers(len(whole), size=40), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(FootfallError, match=r"slot ü\.save: .*(cut short|not a saved)"):
            Simulation.load(path)
    spared = []
    for place in [*range(45), *rng.integers(len(whole), size=100)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        with contextlib.suppress(FootfallError):
            spared.append(Simulation.load(path).state_hash())
    assert set(spared) <= {sound}, "zstd has a few bits that mean nothing"


def test_newer_oversized_foreign_and_missing_files_say_so(sim, path):
    sim.save(path)
    document, arrays = tampering.unpack(path)
    tampering.pack(path, document, arrays, version=4)
    with pytest.raises(FootfallError, match=r"version 4.*upgrade"):
        Simulation.load(path)
    path.write_bytes(tampering.SIGNATURE + tampering.HEAD.pack(1, 10, 1 << 40))
    with pytest.raises(FootfallError, match="too large; the limit is"):
        Simulation.load(path)
    for other in (b"", b'{"footfall_level": 1}'):
        path.write_bytes(other)
        with pytest.raises(FootfallError, match="not a saved Footfall simulation"):
            Simulation.load(path)
    for wrong, cause in ((path.parent, "cannot be read"), (path.with_name("x"), "no such file")):
        with pytest.raises(FootfallError, match=cause):
            Simulation.load(wrong)
    with pytest.raises(FootfallError, match="cannot be written"):
        sim.save(path / "inside")


@pytest.mark.slow
def test_a_file_with_a_wrong_value_is_refused_or_runs_within_bounds(tmp_path):
    command = [sys.executable, "-m", tampering.__name__, tmp_path, "0", "300"]
    checked = os.environ | {"FOOTFALL_CHECKED": "1"}
    result = subprocess.run(command, env=checked, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    assert min(json.loads(result.stdout)[each] for each in ("refused", "ran")) > 50


KILLED_WHILE_SAVING = """
import os, resource, signal, sys
from footfall.game import Level, Simulation
sim = Simulation(Level(9, 9), seed=2)
if sys.argv[2] == "write":  # the system kills it part of the way through the file
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
else:
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
sim.save(sys.argv[1])
"""


@pytest.mark.parametrize(("during", "cause"), [("write", signal.SIGXFSZ), ("sync", signal.SIGKILL)])
def test_a_process_killed_while_saving_leaves_the_old_file_whole(sim, path, during, cause):
    sim.save(path)
    assert subprocess.call([sys.executable, "-c", KILLED_WHILE_SAVING, path, during]) == -cause
    assert Simulation.load(path).state_hash() == sim.state_hash()


def test_a_resource_with_an_array_in_a_column_field_is_refused_by_name(tmp_path):
    class Prices(Columns):
        bread: float = 0.0

    sim = Simulation(Level(5, 5))
    sim.add_resource(Prices(bread=[1, 2]))
    with pytest.raises(FootfallError, match=r"cannot save Prices\.bread"):
        sim.save(tmp_path / "slot.save")
