"""Resources, metrics and names as state, and the hash of users' objects."""

import collections
import datetime
import enum
import math
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field, make_dataclass

import numpy as np
import pytest
from shapely import box

from footfall.game import FootfallError, Simulation
from tests.game.plugins.economy import Looted, Purse, Score, new_sim, reloaded


@dataclass
class Holder:
    value: object = None


@dataclass
class Rules:
    price: int


@dataclass(slots=True)
class Slotted:
    coins: int = 20


class Plain:
    def __init__(self):
        self.coins = 20


@dataclass
class Ordinary:
    coins: int = 20


class Mood(enum.Enum):
    CALM = 1


def test_there_is_one_for_each_world_made_at_first_use():
    sim = new_sim()
    sim.resource(Score).gold += 5
    assert (sim.resource(Score).gold, new_sim().resource(Score).gold) == (5, 0)
    assert sim.add_resource(score := Score(9)) is score is sim.resource(Score)


def test_one_that_needs_arguments_has_to_be_added():
    sim = new_sim()
    state = sim.snapshot()
    sim.add_resource(Rules(3))
    sim.restore(state)
    with pytest.raises(FootfallError, match=r"add_resource\(Rules"):
        sim.resource(Rules)


@pytest.mark.parametrize("bad", [None, "Score", Score(), 3, int, str, tuple])
def test_resource_takes_a_class(bad):
    with pytest.raises(FootfallError, match="resource"):
        new_sim().resource(bad)


@pytest.mark.parametrize("bad", [None, 3, "gold", (1,), Score, print, lambda: 0, Mood.CALM])
def test_add_resource_takes_an_object_of_your_own(bad):
    with pytest.raises(FootfallError, match="resource"):
        new_sim().add_resource(bad)


@pytest.mark.parametrize("make", [lambda sim: sim, lambda sim: sim.spawn((2, 2)), Simulation.group])
def test_a_handle_is_no_resource(make):
    """Else `restore` would refill the handle, or the simulation itself."""
    sim = new_sim()
    with pytest.raises(FootfallError, match="resource"):
        sim.add_resource(make(sim))


@pytest.mark.parametrize("kind", [Ordinary, Slotted, Purse, Plain])
class TestEachKindOfClass:
    def test_it_is_the_same_object_after_a_restore(self, kind):
        sim = new_sim()
        (mine := sim.resource(kind)).coins = 1
        state, digest = sim.snapshot(), sim.state_hash()
        for _ in range(2):
            mine.coins = 2
            sim.add_resource(kind())
            sim.restore(state)
            assert (sim.resource(kind) is mine, mine.coins, sim.state_hash()) == (True, 1, digest)

    def test_one_made_since_goes_back_to_its_defaults(self, kind):
        sim = new_sim()
        state = sim.snapshot()
        (mine := sim.resource(kind)).coins = 1
        sim.restore(state)
        assert (sim.resource(kind) is mine, mine.coins) == (True, 20)

    def test_it_is_hashed_unless_it_equals_its_defaults(self, kind):
        sim = new_sim()
        digest, mine = sim.state_hash(), sim.resource(kind)
        assert sim.state_hash() == digest
        mine.coins = 1
        assert sim.state_hash() != digest
        mine.coins = 20
        assert sim.state_hash() == digest

    def test_a_copy_has_its_own(self, kind):
        (sim := new_sim()).resource(kind).coins = 1
        twin = sim.copy()
        assert twin.state_hash() == sim.state_hash()
        twin.resource(kind).coins += 1
        assert (sim.resource(kind).coins, twin.resource(kind).coins) == (1, 2)


@pytest.mark.parametrize("kind", [Ordinary, Slotted, Purse])
def test_a_plugins_resource_takes_on_what_was_loaded(kind, tmp_path):
    added = []
    (sim := new_sim()).resource(kind).coins = 1
    loaded = reloaded(sim, tmp_path, components=[kind])
    assert loaded.state_hash() == sim.state_hash()
    loaded.add_plugin(lambda sim: added.append(sim.add_resource(kind(7))))
    assert (loaded.resource(kind) is added[0], added[0].coins) == (True, 1)
    assert loaded.state_hash() == sim.state_hash()


def starting_gold(sim):
    sim.add_resource(Score(100))


def test_outside_a_plugin_add_resource_replaces_what_was_loaded(tmp_path):
    (loaded := reloaded(new_sim(starting_gold), tmp_path)).add_resource(Score(5))
    assert loaded.resource(Score).gold == 5


def test_a_plugins_resource_takes_on_what_was_loaded_in_a_copy_too(tmp_path):
    (sim := new_sim(starting_gold)).resource(Score).gold = 3
    (twin := reloaded(sim, tmp_path).copy()).add_plugin(starting_gold)
    assert twin.resource(Score).gold == 3


def test_a_plugins_system_replaces_a_resource_after_a_load_as_it_did_before(tmp_path):
    def rounds(sim):
        sim.add_system(lambda sim, dt: sim.add_resource(Score()), every=1)

    (sim := new_sim(rounds)).resource(Score).gold = 3
    for each in (reloaded(sim, tmp_path, rounds), sim):
        each.run(1)
        assert each.resource(Score).gold == 0


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_component_that_holds_a_resource_goes_on_holding_it(is_loaded, tmp_path):
    sim = new_sim(starting_gold)
    sim.spawn((2, 2), Holder(sim.resource(Score)))
    if is_loaded:
        sim = reloaded(sim, tmp_path, starting_gold, components=[Holder])
    sim.restore(sim.snapshot())
    for each in (sim, sim.copy()):
        each.resource(Score).gold += 1
        assert each.agents[0].component(Holder).value.gold == each.resource(Score).gold


def test_a_resource_holds_what_a_component_can(tmp_path):
    sim = new_sim()
    agent, crate = sim.spawn((2, 2)), sim.add_obstacle(box(5, 5, 6, 6))
    shared, wall = (
        [np.arange(3), {"a": {1}}, Mood.CALM, box(0, 0, 1, 1)],
        sim.add_wall(box(8, 0, 9, 1)),
    )
    sim.resource(Holder).value = agent, agent.go_to((9, 9)), sim.group(), crate, wall, shared
    sim.resource(Score).payers = shared
    sim.restore(sim.snapshot())
    for each in (sim.copy(), reloaded(sim, tmp_path, components=[Holder, Mood])):
        assert each.state_hash() == sim.state_hash()
        agent, move, group, crate, wall, shared = each.resource(Holder).value
        assert ([agent], move, list(group)) == (each.agents, agent.move, each.agents)
        assert shared is each.resource(Score).payers
        each.remove([crate, wall])


@pytest.mark.parametrize(
    ("resource", "message"), [(Holder(print), r"Holder\.value"), (Plain(), "Plain.*@dataclass")]
)
def test_save_names_the_resource_that_no_file_can_hold(resource, message, tmp_path):
    (sim := new_sim()).add_resource(resource)
    with pytest.raises(FootfallError, match=message):
        sim.save(tmp_path / "slot.save")


def test_a_resource_that_cannot_be_copied_is_named():
    (sim := new_sim()).add_resource(Holder(threading.Lock()))
    for take in (sim.copy, sim.snapshot):
        with pytest.raises(FootfallError, match="Holder"):
            take()


# The hash


def hash_with(value):
    (sim := new_sim()).spawn((2, 2), Holder(value))
    return sim.state_hash()


def test_a_dataclass_component_is_hashed():
    values = [None, 1, "1", [1], [2], {"a": 1}, {"a": 2}, {"a"}, {"b"}, Looted(), Looted(gold=2)]
    values += [np.zeros(2), np.ones(2), {(1, "a")}, {(1, "b")}, Mood.CALM, math.nan]
    values += [collections.Counter("a"), collections.Counter("aa"), collections.deque([3])]
    assert len(set(map(hash_with, values))) == len(values)


def test_the_other_attributes_of_an_array_component_are_hashed(tmp_path):
    (sim := new_sim()).spawn((2, 2), purse := Purse())
    digests = {sim.state_hash()}
    for owner in ("Ada", "Bo"):
        purse.owner = owner
        digests |= {each.state_hash() for each in (sim, sim.copy(), reloaded(sim, tmp_path))}
    assert len(digests) == 3


def test_the_order_of_first_use_changes_no_hash():
    one, other = new_sim(), new_sim()
    for sim, kinds in ((one, (Ordinary, Slotted)), (other, (Slotted, Ordinary))):
        for kind in kinds:
            sim.resource(kind).coins = 1
    assert one.state_hash() == other.state_hash()


@dataclass(frozen=True)
class Badge:
    words: frozenset = field(default_factory=frozenset)


def hash_of_sets():
    sim, words = new_sim(), {"gold", "silver", "bronze", "tin", "lead"}
    nested = {frozenset(words): {(it, Badge(frozenset(words))) for it in words}}
    sim.spawn((2, 2), Holder([words, nested, object(), hash_of_sets, Plain()]), Badge())
    sim.add_resource(Holder(nested))
    sim.emit(Badge(frozenset(words)))
    return sim.state_hash()


def test_the_hash_is_alike_in_every_process():
    code = f"from {__name__} import hash_of_sets; print(hash_of_sets())"
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        assert printed.strip() == hash_of_sets()


# Metrics


def test_metrics_are_rewound_in_place_and_are_not_hashed():
    sim, log, table, counts = new_sim(), [1], {"a": 1}, np.zeros(2)
    metrics, digest = sim.metrics, sim.state_hash()
    sim.metrics.update(n=1, log=log, late=print, table=table, counts=counts, gone="here")
    state = sim.snapshot()
    assert sim.state_hash() == digest
    for _ in range(2):
        log.append(2)
        table.clear()
        counts += 1
        sim.metrics.update(n=2, new=3, log=[], function=len)
        del sim.metrics["gone"]
        sim.restore(state)
        assert (log, table, counts.tolist()) == ([1], {"a": 1}, [0, 0])
        assert sim.metrics is metrics
        assert all(metrics[k] is it for k, it in {"log": log, "counts": counts}.items())
        assert (metrics["n"], metrics["gone"], metrics["function"]) == (1, "here", len)
        assert "new" not in metrics


def test_metrics_are_copied_and_saved_in_order(tmp_path):
    sim = new_sim()
    agent = sim.spawn((2, 2))
    sim.metrics.update(z=[1], tick=lambda: sim.tick, a=agent, m=np.float32(2))
    twin, loaded = sim.copy(), reloaded(sim, tmp_path)
    assert loaded.metrics == {"z": [1], "a": loaded.agents[0], "m": 2}
    assert (list(twin.metrics), list(loaded.metrics)) == (list(sim.metrics), ["z", "a", "m"])
    twin.metrics["z"].append(2)
    twin.step()
    assert (twin.metrics["tick"](), twin.metrics["a"]) == (1, twin.agents[0])
    assert (sim.metrics["tick"](), sim.metrics["z"]) == (0, [1])


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


ODD_METRICS = {
    "lock": threading.Lock,
    "generator": lambda: (it for it in ()),
    "list of functions": lambda: [print],
    "date": lambda: datetime.date(2000, 1, 1),
    "counter": lambda: collections.Counter("aab"),
    "array of objects": lambda: np.array([None, print]),
    "masked array": lambda: np.ma.masked_equal([1, 2], 1),
    "read-only array": lambda: np.broadcast_to(1.0, 3),
    "stranger": lambda: new_sim().spawn((2, 2)),
    "huge number": lambda: 10**5000,
    "not a number": lambda: math.nan,
    "surrogate": lambda: "\ud800",
    "column": Purse,
    **{f"{depth} deep": lambda depth=depth: nested(depth) for depth in (200, 400, 5000)},
}


@pytest.mark.parametrize("name", ODD_METRICS)
def test_no_metric_makes_a_state_fail(name, tmp_path):
    sim = new_sim(starting_gold)
    sim.metrics.update(odd=ODD_METRICS[name](), plain=1)
    assert reloaded(sim, tmp_path).metrics["plain"] == 1
    sim.restore(sim.snapshot())
    assert (list(sim.metrics), sim.copy().metrics["plain"]) == (["odd", "plain"], 1)


def test_a_metric_with_a_resources_class_name_is_refused_rather_than_lost(tmp_path):
    sim = new_sim(starting_gold)
    sim.metrics["odd"] = make_dataclass("Score", ["points"])(1)
    with pytest.raises(FootfallError, match="two different components are named Score"):
        sim.save(tmp_path / "slot.save")


# Names


def test_a_name_is_state(tmp_path):
    sim = new_sim()
    named, unnamed = sim.spawn((2, 2), name="Ada"), sim.spawn((4, 4))
    state, names = sim.snapshot(), ["Ada", unnamed.name]
    named.name, unnamed.name = "Bo", "Cy"
    twin, loaded = sim.copy(), reloaded(sim, tmp_path)
    sim.restore(state)
    assert [named.name, unnamed.name] == names
    for each in (twin, loaded):
        assert [agent.name for agent in each.agents] == ["Bo", "Cy"]
