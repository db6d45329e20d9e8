"""Things: placing, finding, moving, carrying and keeping them."""

import copy
from dataclasses import dataclass, field

import esper
import numpy as np
import pytest
from shapely import box

from footfall.components import Body, Columns, Crate, Look, Position, Team, Velocity
from footfall.game import FootfallError, Level, Simulation, Thing


@dataclass
class Item:
    kind: str = "log"


@dataclass
class Claimed:
    by: object = None
    history: list = field(default_factory=list)


class Weight(Columns):
    kilos: float = 1.0
    count: int = 1


KINDS = [Item, Claimed, Weight]


@pytest.fixture
def sim():
    return Simulation(Level(20, 20), tick_rate=20)


def test_a_thing_is_no_agent_and_blocks_nothing(sim):
    item = Item()
    log, walker = sim.place((5, 5), item), sim.spawn((1, 5))
    move = walker.go_to((9, 5))
    sim.run(6.5)
    assert move.status == "arrived"
    assert walker.distance_walked == pytest.approx(8, abs=0.01)
    assert (log.position, log.component(Item), sim.agents) == ((5, 5), item, [walker])
    assert log.component(Item) is item
    assert sim.raycast((4, 5), (6, 5)) is None
    assert sim.thing(log.entity) is log


def test_discarding_what_only_a_crate_has_does_nothing(sim):
    agent, thing = sim.spawn((1, 1)), sim.place((2, 2))
    before = sim.state_hash()
    agent.discard(Crate)
    thing.discard(Crate)
    assert sim.state_hash() == before


def test_only_things_move_by_their_velocity(sim):
    leaf, stone = sim.place((1, 1), Velocity(2, -0.5)), sim.place((3, 3))
    with sim.active():
        plain = Position(1, 1)
        esper.create_entity(plain, Velocity(2, 0))
    sim.run(1)
    assert leaf.position == pytest.approx((3, 0.5))
    assert (stone.position, tuple(plain), len(sim.things())) == ((3, 3), (1, 1), 2)
    leaf.discard(Velocity)
    stone.add(Velocity(0, 1))
    sim.run(1)
    assert [*leaf.position, *stone.position] == pytest.approx([3, 0.5, 3, 4])


def test_things_are_live_and_index_as_a_group_does(sim):
    free = sim.things(Item, without=[Claimed])
    logs = sim.place_many([(1, 1), (2, 2), (3, 3)], Item(), Weight(kilos=[4, 5, 6]))
    sim.spawn((9, 9), Item())
    logs[1].add(Claimed())
    assert free.positions.tolist() == [[1, 1], [3, 3]]
    assert [each.component(Weight).kilos for each in free] == [4, 6]
    assert (logs[0] in free, logs[1] in free) == (True, False)
    logs[free.positions[:, 0].astype(int) - 1].add(Claimed())
    assert len(free) == 0
    logs.discard(Claimed)
    sim.remove(logs[:1])
    assert free.entities.tolist() == logs.entities.tolist() == [2, 3]
    with pytest.raises(FootfallError, match="is a copy"):
        free.positions[0] = 0


def test_many_at_once_are_what_one_at_a_time_would_be():
    together, apart = (Simulation(Level(20, 20)) for _ in range(2))
    points, kilos = [(1, 2), (3, 4), (5, 6), (7, 8)], [1.5, 2.5, 3.5, 4.5]
    for sim in (together, apart):
        sim.remove(sim.place_many([(0, 0)] * 3, Item())[::2])  # which leaves gaps in the rows
    rest = Item("ore"), Claimed(), Look("red", label="ore"), Team("a"), Velocity(1, 0)
    many = together.place_many(points, Weight(9), Weight(kilos), *rest)
    for point, weight in zip(points, kilos, strict=True):
        apart.place(point, Weight(weight), *copy.deepcopy(rest))
    assert together.state_hash() == apart.state_hash()
    many[2].component(Item).kind, many[2].component(Look).label = "gem", "gem"
    many[2].component(Claimed).history.append(1)
    assert [each.component(Item).kind for each in many] == ["ore", "ore", "gem", "ore"]
    assert [each.component(Look).label for each in many] == ["ore", "ore", "gem", "ore"]
    assert [len(each.component(Claimed).history) for each in many] == [0, 0, 1, 0]
    with together.active():
        assert [entity for entity, _ in esper.get_component(Weight)] == many.entities.tolist()


def test_a_removed_thing_can_be_read_and_shows_no_newcomer(sim):
    logs = list(sim.place_many([(1, 1), (2, 2)], Weight([4, 5]), Look(label="log")))
    sim.remove(logs)
    sim.remove(logs[0])
    sim.place_many([(7, 7), (8, 8)], Weight(9))
    assert [(it.alive, it.position, it.component(Weight).kilos) for it in logs] == [
        (False, (1, 1), 4),
        (False, (2, 2), 5),
    ]
    assert logs[1].component(Look).label == "log"
    with pytest.raises(FootfallError, match="has been removed"):
        logs[0].add(Item())


def test_a_carried_thing_goes_with_its_carrier_until_it_is_dropped(sim):
    me, log = sim.spawn((1, 1)), sim.place((1.2, 1), Velocity(0, 0))
    me.carry(log)
    me.go_to((5, 1))
    for _ in range(30):
        sim.step()
        assert log.position == me.position == tuple(log.component(Position))
    me.position = 9, 9
    assert (log.position, me.carrying) == ((9, 9), log)
    assert (me.drop(), me.carrying, me.drop()) == (log, None, None)
    sim.run(1)
    assert log.position == (9, 9) != me.position


def test_a_thing_has_one_carrier_and_an_agent_one_cargo(sim):
    me, thief = sim.spawn((1, 1)), sim.spawn((5, 5))
    log, gem = sim.place_many([(0, 0), (0, 0)])
    me.carry(log)
    me.carry(gem)
    thief.carry(gem)
    assert (me.carrying, thief.carrying, log.position, gem.position) == (None, gem, (1, 1), (5, 5))
    gem.component(Position).x = 8
    assert (thief.carrying, gem.position) == (None, (8, 5))


def test_removing_either_ends_the_carrying(sim):
    me, you = sim.spawn((1, 1)), sim.spawn((5, 5))
    log, gem = sim.place_many([(0, 0), (0, 0)])
    me.carry(log)
    you.carry(gem)
    me.position = 2, 2
    sim.remove([me, gem])
    newcomer, _ = sim.spawn((9, 9)), sim.place((3, 3))
    sim.step()
    assert (log.position, gem.position) == ((2, 2), (5, 5))
    assert [it.carrying for it in (me, you, newcomer)] == [None] * 3


@pytest.mark.parametrize("way", ["restore", "copy", "file"])
def test_things_and_their_handles_are_state(sim, way, tmp_path):
    me, logs = sim.spawn((1, 1)), sim.place_many([(2, 2), (3, 3), (4, 4)], Weight([1, 2, 3]))
    first, gone, _ = logs
    gone.add(Item("ash"))
    first.add(Claimed(me, [gone, logs, sim.things(Weight, without=Item), first]))
    logs[2].add(Velocity(1, 0))
    sim.remove(gone)
    me.carry(first)
    me.go_to((9, 1))
    sim.run(1)
    state, twin = sim.snapshot(), sim.copy()
    sim.save(tmp_path / "slot")
    sim.run(1)
    expected = sim.state_hash()
    if way == "restore":
        sim.remove(logs)
        assert not first.alive
        sim.restore(state)
        assert first.alive
    other = {"restore": sim, "copy": twin}.get(way) or Simulation.load(
        tmp_path / "slot", components=KINDS
    )
    other.run(1)
    assert other.state_hash() == expected
    ash, some, live, itself = other.agents[0].carrying.component(Claimed).history
    assert (ash.alive, ash.position, ash.component(Item).kind) == (False, (3, 3), "ash")
    assert (len(some), len(live), itself) == (2, 2, other.agents[0].carrying)
    assert isinstance(itself, Thing)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim, log, me: sim.place((1, 1), Body()), "no Body"),
        (lambda sim, log, me: log.add(Body()), "no Body"),
        (lambda sim, log, me: sim.things().add(Body()), "no Body"),
        (lambda sim, log, me: sim.place((1, 1), Position()), "from its point"),
        (lambda sim, log, me: sim.place((1, 1), Item), "not its class"),
        (lambda sim, log, me: sim.place((np.nan, 1)), "finite"),
        (lambda sim, log, me: sim.place((1, 1), Weight([1, 2])), "one value"),
        (lambda sim, log, me: sim.place_many([(1, 1)] * 3, Weight([1, 2])), "kilos"),
        (lambda sim, log, me: log.discard(Position), "cannot do without"),
        (lambda sim, log, me: me.carry(me), "expected a thing"),
        (lambda sim, log, me: me.carry(sim.copy().things()[0]), "another simulation"),
        (lambda sim, log, me: sim.thing(me.entity), "not a thing"),
        (lambda sim, log, me: sim.thing(sim.copy().add_wall(box(1, 1, 2, 2)).entity), "not a"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(sim, call, cause):
    log, me = sim.place((2, 2), Item()), sim.spawn((5, 5))
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=cause):
        call(sim, log, me)
    assert sim.state_hash() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda it: sorted(esper.get_entities()) == list(esper.get_entities()) == [1, 2, 3, 4],
        lambda it: esper.entity_exists(it) and esper.has_components(it, Item, Weight),
        lambda it: esper.try_component(it, Weight).kilos == 3,
        lambda it: esper.try_components(it, Item, Position)[1].x == 5,
        lambda it: [each.kilos for _, (each, _) in esper.get_components(Weight, Item)][2] == 3,
        lambda it: esper.remove_component(it, Weight).kilos == 3,
        lambda it: esper.add_component(it, Weight(7)) is None,
        lambda it: esper.delete_entity(it) is None,
        lambda it: esper.delete_entity(it, immediate=True) is None,
        lambda it: esper.clear_database() is None,
    ],
)
def test_esper_finds_things_alike_whether_or_not_their_components_were_ever_read(call):
    hashes = set()
    for is_read in (False, True):
        sim, item = Simulation(Level(20, 20)), Item("ore")
        sim.place_many([(1, 2), (3, 4), (5, 6), (7, 8)], item, Weight([1, 2, 3, 4]))
        item.kind = "changed since"
        if is_read:
            sim.state_hash()
        with sim.active():
            assert call(3)
        sim.step()
        assert {each.component(Item).kind for each in sim.things()} <= {"ore"}
        hashes.add(sim.state_hash())
    assert len(hashes) == 1
