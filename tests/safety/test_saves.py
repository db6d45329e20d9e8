"""A save keeps all that a component holds, and loads; or it is refused, and the old one stays."""

import pickle
from collections import deque
from dataclasses import dataclass, field

import numpy as np
import pytest

from footfall.components import Columns
from footfall.components.body import MOTION
from footfall.components.travel import ORDERS, ROUTES
from footfall.game import FootfallError, Level, Simulation


@dataclass
class Bag:
    items: list = field(default_factory=list)


@dataclass
class Stock:
    items: list = field(default_factory=list)


class Purse(Bag):
    __slots__ = ("extra",)


class Hunger(Columns):
    level: float = 0.0


class Thirst(Columns):
    __slots__ = ("extra",)
    level: float = 0.0


KINDS = [Bag, Stock, Purse, Hunger, Thirst]


def restored(sim, slot):
    state = sim.snapshot()
    for agent in sim.agents:
        for kind in KINDS:
            if len(sim.group(kind)):
                agent.component(kind).extra = "later"
    sim.restore(state)
    return sim


def loaded(sim, slot):
    sim.save(slot)
    return Simulation.load(slot, components=KINDS)


def copied(sim, slot):
    return sim.copy()


@pytest.fixture
def slot(tmp_path):
    return tmp_path / "slot.save"


@pytest.mark.parametrize("way", [restored, loaded, copied])
@pytest.mark.parametrize("kind", [Bag, Purse, Hunger, Thirst])
def test_an_attribute_that_is_no_field_is_kept(kind, way, slot):
    sim, component = Simulation(Level(5, 5)), kind()
    component.extra = [1, 2]
    sim.spawn_many([(1, 1), (2, 2)], component)
    sim.add_source((4, 4), component, rate=60, count=1)
    assert pickle.loads(pickle.dumps(component)).extra == [1, 2]
    (after := way(sim, slot)).step()
    extras = [agent.component(kind).extra for agent in after.agents]
    assert extras == [[1, 2]] * 3
    assert len(set(map(id, extras))) == 3


@pytest.mark.parametrize("way", [restored, loaded, copied])
@pytest.mark.parametrize("spawn", ["spawn", "spawn_many"])
def test_one_list_in_two_components_is_still_one_list(spawn, way, slot):
    sim, items, hunger = Simulation(Level(5, 5)), ["bread"], Hunger()
    hunger.items = items
    getattr(sim, spawn)((1, 1) if spawn == "spawn" else [(1, 1)], Bag(items), Stock(items), hunger)
    (agent,) = way(sim, slot).agents
    agent.component(Bag).items.append("cheese")
    assert agent.component(Stock).items == agent.component(Hunger).items == ["bread", "cheese"]


def test_a_handle_in_an_array_component_names_the_same_agent_in_every_copy_of_it():
    sim, hunger = Simulation(Level(5, 5)), Hunger()
    hunger.cook = cook = sim.spawn((4, 4))
    assert [it.component(Hunger).cook for it in sim.spawn_many([(1, 1)] * 2, hunger)] == [cook] * 2


@pytest.mark.parametrize("base", [list, dict, set, deque])
def test_a_dataclass_that_is_also_a_collection_is_refused_by_name(base, slot):
    sim = Simulation(Level(5, 5))
    sim.spawn((1, 1), dataclass(type("Pile", (base,), {}))())
    with pytest.raises(FootfallError, match=f"Pile is a {base.__name__} as well"):
        sim.save(slot)
    assert not slot.exists()


def test_an_attribute_that_no_file_can_name_is_refused_by_name(slot):
    sim, bag = Simulation(Level(5, 5)), Bag()
    setattr(bag, "left hand", 1)
    sim.spawn((1, 1), bag)
    with pytest.raises(FootfallError, match=r"Bag\.left hand"):
        sim.save(slot)


def resource_of(world, key):
    return next(each for each in world.store.resources.values() if each.key == key)


@pytest.mark.parametrize(
    "damage",
    [
        lambda world: world.agents[MOTION]["push"].fill(np.nan),
        lambda world: world.agents[ORDERS]["target"].fill(99),
        lambda world: world.agents[ROUTES]["last"].fill(10**6),
        lambda world: resource_of(world, "sizes").clearances.clear(),
        lambda world: setattr(resource_of(world, "numbering"), "next_entity", 1),
        lambda world: resource_of(world, "flows").sources.clear(),
    ],
)
def test_a_damaged_state_never_replaces_a_good_file(damage, slot):
    sim = Simulation(Level(5, 5))
    sim.spawn((1, 1)).go_to((4, 4))
    sim.add_source((1, 4), rate=1)
    sim.step()
    sim.save(slot)
    good = slot.read_bytes()
    damage(sim._world)
    with pytest.raises(FootfallError, match=r"slot\.save: was left as it is") as caught:
        sim.save(slot)
    assert str(caught.value).count("is damaged") == 1
    assert slot.read_bytes() == good
    assert list(slot.parent.iterdir()) == [slot]
