"""Sources, sinks and counters in hashes, snapshots, copies and files."""

import copy
import math
from dataclasses import dataclass

import pytest
from shapely import box

from footfall.components import Access, Columns, Pedestrian, Team, Vision
from footfall.game import FootfallError, Level, Simulation, nearest
from tests.game.state.tampering import pack, unpack


class Fare(Columns):
    paid: float = 2.0


@dataclass
class Watch:
    things: object


def station():
    level = Level(12, 6)
    level.add_marker("exit", box(3, 1, 5, 5))
    sim = Simulation(level, tick_rate=10, seed=5)
    sink, line = sim.add_sink("exit"), sim.add_counter([(2.5, 0), (2.5, 6)])
    guard = sim.spawn((11, 5))
    kit = Pedestrian(), Fare(math.inf), Watch(sink), Team("red"), Access("staff", {"mud": math.inf})
    to, eyes = nearest("exit", guard), Vision(only=["red", Fare])
    source = sim.add_source(box(1, 2, 2, 3), *kit, eyes, rate=9, to=to, speed=3, mass=math.inf)
    guard.add(Watch([source, sink, line, sim.add_counter(box(0, 0, 5, 6))]))
    return sim


def load(path):
    return Simulation.load(path, components=[Fare, Watch])


def ending(sim, tick=30):
    sim.step(tick - sim.tick)
    source, sink, line, area = sim.agent(1).component(Watch).things
    assert (sim.sources, sim.sinks, sim.counters) == ([source], [sink], [line, area])
    assert sim.agents[-1].component(Watch).things == sink
    figures = source.spawned, source.waiting, sink.times.tolist(), line.times.tolist(), area.speed
    return sim.state_hash(), figures, sim.stats.arrived


@pytest.mark.parametrize("moment", ["between", "navigation", "movement", "entered"])
def test_every_branch_goes_the_same_way(moment, tmp_path):
    sim, taken = station(), []

    def take(*_):
        if sim.tick >= 18 and not taken:
            sim.save(tmp_path / "slot.save")
            taken.extend([sim.snapshot(), copy.deepcopy(sim)])

    if moment == "entered":
        sim.on("entered", take)
    elif moment == "between":
        sim.step(18)
        take()
    else:
        sim.add_system(take, after=moment)
    expected = ending(sim)
    assert expected == ending(station())
    assert expected[2] > 1
    sim.restore(taken[0])
    for branch in (sim, taken[1], load(tmp_path / "slot.save")):
        assert ending(branch) == expected


def test_the_hash_covers_what_a_source_has_yet_to_give():
    kits = [Fare(1)], [Fare(2)], [Team("a")], [Team("b")], [Access("key")], [Access()]
    hashes = set()
    for kit in kits:
        sim = Simulation(Level(5, 5))
        sim.add_source((1, 1), *kit, rate=1)
        hashes.add(sim.state_hash())
    assert len(hashes) == len(kits)


def test_handles_die_and_come_back_with_a_restore(tmp_path):
    sim = station()
    sim.step(20)
    (sink,), state = sim.sinks, sim.snapshot()
    late = sim.add_sink((1, 1))
    sim.remove([sink, *sim.sources])
    sim.save(tmp_path / "slot.save")
    for other in (sim.copy(), load(tmp_path / "slot.save")):
        source, gone, *_ = other.agent(1).component(Watch).things
        assert (gone.count, gone in other.sinks, source.spawned > 0) == (sink.count, False, True)
    sim.restore(state)
    again = sim.add_sink((1, 1))
    assert (again.entity, again == late, sim.sinks) == (late.entity, False, [sink, again])
    with pytest.raises(FootfallError, match="not in this simulation"):
        sim.remove(late)


def test_a_damaged_file_is_refused(tmp_path):
    sim, path = station(), tmp_path / "slot.save"
    sim.step(20)
    sim.save(path)
    sound, arrays = unpack(path)
    kit = next(index for index, (_, _, data) in enumerate(sound["objects"]) if data[-1:] == [[]])
    kit += 2  # after those of the sink and the line
    source, sink = ("states", "flows", "sources", 0, 1), ("states", "flows", "sinks", 0, 1)
    for *trail, key, value in [
        (*source, "rate", -1.0),
        (*source, "spawned", 10**6),
        (*source, "began", 99),
        (*source, "site", "POINT (99 99)"),
        (*source, "goals", [["str", "POINT (1 nan)"]]),
        (*source, "left_out", ["mass"]),
        (*sink, "count", 10**6),
        (*sink, "site", "LINESTRING EMPTY"),
        ("states", "flows", "counters", 0, 1, "site", "POINT (1 1)"),
        ("states", "flows", "sinks", []),
        ("objects", kit, 2, 1, 0, 2, "radius", -1),
        ("objects", kit, 2, 1, 1, 5),
        ("objects", kit, 2, 1, []),
    ]:
        holder = document = copy.deepcopy(sound)
        for step in trail:
            holder = holder[step]
        holder[key] = value
        pack(path, document, arrays)
        with pytest.raises(FootfallError):
            load(path)
