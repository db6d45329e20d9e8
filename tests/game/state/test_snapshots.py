"""Handles, components and scripts across `restore` and `copy`."""

import copy
import gc
import threading
import weakref
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from shapely import box

from footfall.components import Body, Position
from footfall.game import FootfallError, Level, Simulation
from tests.game.state.scenes import Diary, Stamina, bustle, follow, yard


@pytest.fixture
def sim():
    return Simulation(yard())


def test_handles_on_what_lived_then_are_good_again(sim):
    crowd = sim.spawn_many([(1, 1), (2, 1)], Stamina(4))
    agent, crate = crowd[0], sim.add_obstacle(box(6, 1, 7, 2))
    wall, stamina, move = (
        sim.add_wall(box(11, 0, 12, 2)),
        agent.component(Stamina),
        agent.go_to((1, 6)),
    )
    state = sim.snapshot()
    stamina.seconds = 1
    sim.run(6)
    sim.remove([agent, crate, wall])
    assert (move.status, len(crowd)) == ("arrived", 1)
    sim.restore(state)
    assert (agent.alive, agent.position, move.status, len(crowd)) == (True, (1, 1), "waiting", 2)
    assert (sim.agent(agent.entity) is agent, agent.component(Stamina) is stamina) == (True, True)
    assert stamina.seconds == 4
    assert not sim.pathfinder().line_is_clear((10, 1), (13, 1))
    crate.position = (6, 2)
    sim.remove([crate, wall])


def test_later_handles_are_dead_though_their_entities_are_given_out_again(sim):
    walker, state = sim.spawn((1, 1)), sim.snapshot()
    later, crate = sim.spawn((2, 2), Stamina(1)), sim.add_obstacle(box(6, 1, 7, 2))
    crowd, wall = sim.spawn_many([(3, 1)]), sim.add_wall(box(11, 0, 12, 2))
    stamina, move, heard = later.component(Stamina), walker.go_to((1, 6)), []
    later.on("arrived", heard.append)
    sim.restore(state)
    heir, new_crate = sim.spawn((5, 1), Stamina(2)), sim.add_obstacle(box(8, 1, 9, 2))
    sim.spawn_many([(3, 1)])
    assert (heir.entity, new_crate.entity) == (later.entity, crate.entity)
    assert (later.alive, later.position, len(crowd), stamina.seconds) == (False, (2, 2), 0, 1)
    assert (later != heir, crate != new_crate) == (True, True)
    newer = walker.go_to((1, 2))
    heir.go_to((5, 2))
    sim.run(2)
    assert (move.status, newer.status, heard) == ("cancelled", "arrived", [])
    assert "restored" in move.reason
    for command in (
        lambda: later.go_to((1, 1)),
        lambda: sim.remove(crate),
        lambda: sim.remove(wall),
    ):
        with pytest.raises(FootfallError):
            command()


def test_ordinary_components_go_back_in_place(sim):
    friend = sim.spawn((2, 2))
    agent = sim.spawn((1, 1), diary := Diary(friend, [np.zeros(2)]))
    with sim.active():
        bullet = esper.create_entity(Diary(entries=["fired"]), Stamina(3))
    state = sim.snapshot()
    for _ in range(2):
        diary.entries[0] += 1
        diary.entries.append("more")
        diary.friend = None
        agent.discard(Diary)
        with sim.active():
            esper.delete_entity(bullet, immediate=True)
        sim.restore(state)
        assert (agent.component(Diary) is diary, diary.friend is friend) == (True, True)
        assert [each.tolist() for each in diary.entries] == [[0, 0]]
        with sim.active():
            assert esper.component_for_entity(bullet, Diary).entries == ["fired"]
            assert esper.component_for_entity(bullet, Stamina).seconds == 3


@dataclass(slots=True)
class Purse:
    coins: int


def test_a_component_with_slots_goes_back_in_place_too(sim):
    sim.spawn((1, 1), purse := Purse(3))
    state = sim.snapshot()
    purse.coins = 0
    sim.restore(state)
    assert (purse.coins, sim.agents[0].component(Purse) is purse) == (3, True)


def test_attributes_beside_the_fields_of_a_columns_go_back(sim):
    first, second = (sim.spawn((x, 1), Stamina()).component(Stamina) for x in (1, 2))
    first.splits = [1]
    state = sim.snapshot()
    first.splits.append(2)
    second.splits = [3]
    sim.restore(state)
    assert (first.splits, hasattr(second, "splits")) == ([1], False)


def test_a_restore_inside_a_block_voids_its_changes(sim):
    state = sim.snapshot()
    sim.spawn((1, 1), Stamina(1))
    with sim.columns(Stamina) as (stamina,):
        stamina.seconds[:] = 5
        sim.restore(state)
        heir = sim.spawn((2, 2), Stamina(2))
    assert heir.component(Stamina).seconds == 2


def test_code_stays_as_it_is(sim):
    agent, calls = sim.spawn((1, 1)), []
    state = sim.snapshot()
    sim.add_system(lambda sim, dt: calls.append("system"))
    sim.on("arrived", lambda event: calls.append("listener"))
    sim.metrics |= {"tries": 1, "report": len}
    sim.restore(state)
    agent.go_to((1, 1))
    sim.step()
    assert (calls, sim.metrics) == (["system", "listener"], {"report": len})


async def pacer(me, log, *, to):
    log.append("began")
    try:
        await me.go_to(to)
        await me.wait(100)
    finally:
        log.append("ended")


@pytest.mark.parametrize("take", ["snapshot", "copy", "save"])
def test_an_unknown_policy_for_scripts_is_refused(sim, take, tmp_path):
    arguments = [tmp_path / "slot.save"] * (take == "save")
    with pytest.raises(FootfallError, match="drop"):
        getattr(sim, take)(*arguments, scripts="keep")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("scripts", "sequel"), [("drop", []), ("restart", ["began"])])
def test_restore_cancels_scripts_and_starts_those_that_were_kept(sim, scripts, sequel):
    agent, log = sim.spawn((1, 1)), []
    script = agent.start(pacer, log, to=(1, 6))
    sim.run(1)
    state = sim.snapshot(scripts=scripts)
    sim.run(1)
    assert (log, script.done) == (["began"], False)
    sim.restore(state)
    assert (script.done, agent.move.status) == (True, "moving")
    sim.step()
    assert log == ["began", "ended", *sequel]


def test_a_copy_restarts_a_script_on_its_own_agent(sim):
    agent, log = sim.spawn((1, 1)), []
    agent.start(pacer, log, to=(1, 6))
    twin = sim.copy(scripts="restart")
    twin.run(5)
    assert (twin.agent(agent.entity).position, agent.position, log) == ((1, 6), (1, 1), [])


def test_restore_takes_only_its_own_snapshots_and_only_between_ticks(sim):
    state = sim.snapshot()
    for wrong in (None, 7, sim.copy().snapshot()):
        with pytest.raises(FootfallError, match="snapshot of this simulation"):
            sim.restore(wrong)
    sim.add_system(lambda sim, dt: sim.restore(state))
    with pytest.raises(FootfallError, match="own tick"):
        sim.step()


def test_a_component_that_cannot_be_copied_is_named(sim):
    sim.spawn((1, 1), Diary(threading.Lock()))
    for take in (sim.snapshot, sim.copy):
        with pytest.raises(FootfallError, match="Diary"):
            take()


def wreck(sim):
    sim.door("gate").toggle()
    sim.add_wall(box(5, 0, 6, 16))
    sim.remove([sim.level.walls[0], sim.agents[0]])
    sim.group(Diary)[0].component(Diary).entries.clear()
    sim.group(Stamina)[0].component(Stamina).seconds = -1
    sim.group().push((3, 1))
    sim.rng.random()
    sim.step(70)


@pytest.mark.parametrize("make", [Simulation.copy, copy.deepcopy])
def test_a_copy_and_its_original_do_not_affect_each_other(make):
    expected, sim = follow(bustle(), 200), bustle()
    wreck(make(sim))
    twin = make(sim)
    assert follow(sim, 200) == expected
    wreck(sim)
    assert follow(twin, 200) == expected


class Herder(esper.Processor):
    def __init__(self, sim, crowd):
        self.sim, self.crowd, self.first, self.ticks = sim, crowd, crowd[0], 0
        self.door, self.body = sim.door("gate"), crowd[1].component(Body)
        self.finder, self.move = sim.pathfinder(), self.first.go_to((1, 2))

    def process(self, dt):
        self.ticks += 1
        if self.move.done:
            self.door.open()
            self.body.speed = 3
            self.crowd.go_to(self.finder.find(self.first.position, (17, 4)).points[-1])
            self.sim.remove_system(self)


def test_a_processor_is_copied_with_its_handles_bound_to_the_twin(sim):
    herder = Herder(sim, sim.spawn_many([(1, 1), (2, 1)]))
    sim.add_system(herder)
    before, twin = sim.state_hash(), sim.copy()
    twin.run(20)
    assert (sim.state_hash(), herder.ticks) == (before, 0)
    assert (twin.group().positions[:, 0] > 16).all()
    sim.run(20)
    assert sim.state_hash() == twin.state_hash()


class Planner(esper.Processor):
    def __init__(self, sim):
        self.sim, self.foreseen = sim, []

    def process(self, dt):
        twin = self.sim.copy()
        twin.remove_system(self)
        twin.step()
        self.foreseen.append(twin.state_hash())


def test_a_system_can_look_ahead_on_a_copy_without_itself(sim):
    def count_laps(sim, dt):
        sim.agents[0].component(Stamina).laps += 1

    sim.spawn((1, 1), Stamina()).go_to((1, 6))
    sim.add_system(planner := Planner(sim))
    sim.add_system(count_laps)
    sim.step(3)
    assert (planner.foreseen[-1], len(planner.foreseen)) == (sim.state_hash(), 3)


class Game(Simulation):
    def __init__(self):
        super().__init__(Level(5, 5))
        self.hero, self.scores = self.spawn((1, 1)), []
        self.add_system(self.keep_score)

    def keep_score(self, sim, dt):
        self.scores.append(self.tick)


def test_a_subclass_is_copied_with_its_attributes():
    game = Game()
    twin = game.copy()
    twin.step(2)
    assert (game.scores, twin.scores, twin.hero is twin.agents[0]) == ([], [0, 1], True)


def test_deepcopy_binds_the_handles_that_are_copied_with_it(sim):
    agent, gone = sim.spawn((1, 1)), sim.spawn((2, 2), name="Bo")
    sim.remove(gone)
    same, departed, twin = copy.deepcopy((agent, gone, sim))
    assert same is twin.agent(agent.entity)
    assert (departed.alive, departed.name, departed.radius) == (False, "Bo", 0.3)


COMMANDS = {
    "go_to": lambda sim, agent: agent.go_to((2, 2)),
    "stop": lambda sim, agent: agent.stop(),
    "push": lambda sim, agent: agent.push((1, 0)),
    "position": lambda sim, agent: setattr(agent, "position", (2, 2)),
    "facing": lambda sim, agent: setattr(agent, "facing", 90),
    "look_at": lambda sim, agent: agent.look_at((2, 2)),
    "field": lambda sim, agent: setattr(agent.component(Position), "x", 2),
    "add": lambda sim, agent: agent.add(Stamina()),
    "group": lambda sim, agent: setattr(sim.group(), "speeds", 3),
    "group go_to": lambda sim, agent: sim.group().go_to((2, 2)),
    "spawn": lambda sim, agent: sim.spawn((2, 2)),
    "remove": lambda sim, agent: sim.remove(agent),
    "door": lambda sim, agent: sim.door("gate").open(),
    "rng": lambda sim, agent: sim.rng.random(),
    "system": lambda sim, agent: sim.add_system(print),
    "step": lambda sim, agent: sim.step(),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_commanding_the_original_from_the_twins_tick_raises(sim, command):
    agent = sim.spawn((1, 1))
    agent.go_to((1, 6))
    sim.add_system(lambda _, dt: COMMANDS[command](sim, agent))
    before = sim.state_hash()
    for twin in (sim.copy(), sim.copy().copy()):
        with pytest.raises(FootfallError, match="original"):
            twin.step()
    assert sim.state_hash() == before
    COMMANDS["spawn"](sim, agent)


def test_a_script_can_try_a_move_on_a_copy():
    sim = Simulation(Level(20, 10))
    agent, times = sim.spawn((1, 1)), []

    async def planner(me):
        twin = sim.copy(scripts="drop")
        trial = twin.agent(me.entity).go_to((8, 1))
        while not trial.done:
            twin.step()
        await me.go_to((8, 1))
        times.extend([twin.time, sim.time])

    agent.start(planner)
    sim.run(6)
    assert times[0] == times[1] > 4


def test_a_copy_does_not_keep_its_original_alive():
    sim = bustle()
    twin, original = sim.copy(), weakref.ref(sim)
    del sim
    gc.collect()
    twin.step()
    assert original() is None


@dataclass
class Keepsake:
    handle: object


@pytest.mark.parametrize("make", [Simulation.spawn, Simulation.place])
def test_what_was_removed_stays_where_it_was_removed_in_that_branch(make):
    sim = Simulation(Level(10, 10))
    handle = sim.add_resource(Keepsake(make(sim, (2, 2)))).handle
    before = sim.snapshot()
    sim.remove(handle)
    after, expected = sim.snapshot(), sim.state_hash()
    sim.restore(before)
    handle.position = 7, 7
    sim.remove(handle)
    sim.restore(after)
    assert (handle.position, sim.state_hash()) == ((2, 2), expected)


def test_a_removed_source_keeps_the_count_of_its_own_branch():
    sim = Simulation(Level(10, 10))
    source = sim.add_resource(Keepsake(sim.add_source(box(1, 1, 9, 9), rate=5))).handle
    before = sim.snapshot()
    sim.remove(source)
    after, expected = sim.snapshot(), sim.state_hash()
    sim.restore(before)
    sim.run(2)
    sim.remove(source)
    assert source.spawned > 0
    sim.restore(after)
    assert (source.spawned, sim.state_hash()) == (0, expected)
