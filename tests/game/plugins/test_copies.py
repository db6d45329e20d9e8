"""What a copy does with users' functions, and with all that they close over."""

import collections
import functools
import types
from dataclasses import dataclass

import esper
import pytest
from shapely import box

from footfall.components import Hearing, Vision
from footfall.game import FootfallError, Level, scenario, set_up
from tests.game.plugins.economy import Looted, Purse, Score, economy, new_sim


@dataclass
class Note:
    count: int = 0


class Helper:
    def __init__(self, value):
        self.value = value

    def get(self):
        return self.value


class SlottedHelper:
    __slots__ = ("value",)
    __init__, get = Helper.__init__, Helper.get


def in_a_local_class(value):
    class Local:
        def get(self):
            return value

    return Local().get


def recursive(value):
    def get(depth=2):
        return get(depth - 1) if depth else value

    return get


def in_an_attribute(value):
    def get():
        return get.value

    get.value = value
    return get


def within(container, take):
    return lambda: take(container)


Pair = collections.namedtuple("Pair", "first second")
HIDING_PLACES = {
    "cell": lambda it: lambda: it,
    "default": lambda it: lambda value=it: value,
    "keyword default": lambda it: lambda *, value=it: value,
    "list in a dict": lambda it: within({"a": [it]}, lambda held: held["a"][0]),
    "named tuple": lambda it: within(Pair(1, it), lambda held: held.second),
    "deque": lambda it: within(collections.deque([it]), lambda held: held[0]),
    "namespace": lambda it: within(types.SimpleNamespace(value=it), lambda held: held.value),
    "partial": lambda it: functools.partial(lambda value: value, it),
    "partial of a closure": lambda it: functools.partial(lambda: it),
    "method": lambda it: Helper(it).get,
    "slots": lambda it: SlottedHelper(it).get,
    "closure in a helper": lambda it: within(Helper(lambda: it), lambda held: held.value()),
    "built-in method": lambda it: within({0: it}.get, lambda get: get(0)),
    "recursive function": recursive,
    "function attribute": in_an_attribute,
    "local class": in_a_local_class,
}


def parts_of(sim):
    agent = sim.agents[0]
    return [sim, agent, agent.component(Purse), agent.component(Note), sim.resource(Score), sim.rng]


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_what_a_plugin_closes_over_is_bound_to_the_twin(place):
    seen = []

    def plugin(sim):
        getters = [HIDING_PLACES[place](each) for each in parts_of(sim)]
        sim.add_system(lambda _, dt: seen.append([get() for get in getters]))
        sim.on(Looted, lambda event: seen.append([get() for get in getters]))

    (sim := new_sim()).spawn((2, 2), Purse(), Note())
    sim.add_plugin(plugin)
    for each in (sim, twin := sim.copy(), twin.copy()):
        each.emit(Looted())
        each.step()
        assert [[*map(id, it)] for it in seen] == [[*map(id, parts_of(each))]] * 2
        seen.clear()


def test_a_processor_that_a_plugin_defines_scores_for_the_twin():
    def plugin(sim):
        score = sim.resource(Score)

        class Wages(esper.Processor):
            def process(self, dt):
                score.gold += 1

        sim.add_system(Wages())

    (twin := (sim := new_sim(plugin)).copy()).step()
    assert (sim.resource(Score).gold, twin.resource(Score).gold) == (0, 1)


def readers(sim):
    """Each gives a function that reads something which changes as the world runs."""
    walker, watcher = sim.agents
    sees, hears = watcher.sees(walker), watcher.hears(0.5)
    move, group, loses = walker.move, sim.group(), watcher.loses(walker, after=0.2)
    counter, crate, query = sim.counters[0], sim.obstacle(sim.metrics["crate"]), sim.group(Purse)
    player, metrics, draw, is_there = sim.input, sim.metrics, sim.rng.random, walker.at((8, 5))
    return {
        "move": lambda: move.status,
        "group": lambda: group.positions.tolist(),
        "query": lambda: query.positions.tolist(),
        "counter": lambda: counter.count,
        "crate": lambda: crate.position,
        "input": lambda: player.held("a"),
        "metrics": lambda: metrics.update(n=metrics.get("n", 0) + 1) or metrics["n"],
        "generator's method": lambda: draw(),
        "at": lambda: bool(is_there),
        "sees": lambda: bool(sees),
        "loses": lambda: bool(loses),
        "hears": lambda: bool(hears),
    }


def busy_sim():
    sim = new_sim()
    sim.spawn((2, 5), Purse(), speed=3).go_to((8, 5))
    sim.spawn((1, 5), Vision(range=3), Hearing())
    sim.add_counter([(5, 0), (5, 10)])
    sim.metrics["crate"] = sim.add_obstacle(box(15, 1, 16, 2)).entity
    return sim


@pytest.mark.parametrize("name", readers(busy_sim()))
def test_a_twins_plugin_reads_what_the_originals_will(name):
    def plugin(sim):
        read = readers(sim)[name]
        sim.add_system(lambda sim, dt: sim.resource(Score).payers.append(read()))

    def story(sim):
        sim.noise((1, 4), 5)
        sim.input.press("a")
        sim.obstacle(sim.metrics["crate"]).position = (12, 2)
        sim.run(3)
        return sim.resource(Score).payers

    (sim := busy_sim()).add_plugin(plugin)
    assert story(sim.copy()) == story(sim)


def test_methods_of_a_resource_and_of_its_list_are_bound():
    def plugin(sim):
        sim.on(Looted, sim.resource(Score).payers.append)
        sim.on(Note, functools.partial(setattr, sim.resource(Note), "count"))

    twin = (sim := new_sim(plugin)).copy()
    twin.emit(Looted())
    twin.emit(Note(1))
    twin.step()
    assert (twin.resource(Score).payers, twin.resource(Note).count) == ([Looted()], Note(1))
    assert (sim.resource(Score), sim.resource(Note)) == (Score(), Note())


def test_two_functions_still_share_a_variable():
    def plugin(sim):
        leader = sim.spawn((2, 2))

        def elect(event):
            nonlocal leader
            leader = event.by

        sim.on(Looted, elect)
        sim.add_system(lambda sim, dt: sim.metrics.update(leader=leader.entity))

    twin = (sim := new_sim(plugin)).copy()
    twin.emit(Looted(twin.spawn((4, 4))))
    for each in (twin, sim):
        each.step(2)
        assert each.metrics["leader"] == each.agents[-1].entity


def test_an_empty_container_from_outside_the_plugin_stays_shared():
    log, table = [], {}

    def plugin(sim):
        sim.on(Looted, lambda event: log.append(event.by))
        sim.add_system(lambda _, dt: table.update({sim: sim.tick}))

    def loot(sim):
        sim.emit(Looted(sim.spawn((2 + sim.tick, 2))))
        sim.step()

    loot(sim := new_sim(plugin))
    loot(twin := sim.copy())
    assert (log, table) == ([sim.agents[0], twin.agents[1]], {sim: 0, twin: 1})


def test_an_empty_container_that_the_plugin_was_given_stays_shared():
    def plugin(sim, log):
        sim.on(Looted, lambda event: log.append(event.by))

    sim = new_sim(functools.partial(plugin, log=(log := [])))
    sim.emit(Looted(sim.spawn((2, 2))))
    sim.step()
    (twin := sim.copy()).emit(Looted(twin.agents[0]))
    twin.step()
    assert log == [*sim.agents, *twin.agents]


@pytest.mark.parametrize("waiting", [0, 1])
def test_a_list_that_the_plugin_made_is_not_shared_even_while_it_is_empty(waiting):
    def plugin(sim):
        queue = sim.agents[:waiting]
        sim.on(Looted, lambda event: queue.append(event.by))
        sim.metrics["queue"] = lambda: queue

    (sim := new_sim()).spawn((2, 2))
    sim.add_plugin(plugin)
    (twin := sim.copy()).emit(Looted(twin.agents[0]))
    twin.step()
    assert sim.metrics["queue"]() == sim.agents[:waiting]


def test_the_function_that_on_returned_stops_the_twins_listener():
    def plugin(sim):
        def once(event):
            sim.resource(Score).gold += 1
            stop()

        stop = sim.on(Looted, once)

    sim = new_sim(plugin)
    for each in (sim.copy(), sim):
        for _ in range(2):
            each.emit(Looted())
            each.step()
        assert each.resource(Score).gold == 1


def count_loot(sim):
    score = sim.resource(Score)
    sim.on(Looted, lambda event: setattr(score, "gold", score.gold + 1))


def gold_of_a_twin(sim):
    twin = sim.copy(scripts="drop")
    twin.emit(Looted())
    twin.step()
    assert sim.resource(Score).gold == 0
    return twin.resource(Score).gold


def test_what_a_plugins_system_or_listener_adds_later_goes_too():
    def plugin(sim):
        def once(_, dt):
            count_loot(sim)
            sim.remove_system(once)

        sim.add_system(once)
        sim.on(Note, lambda event: count_loot(sim))

    sim = new_sim(plugin)
    for each in (sim.copy(), sim):
        each.emit(Note())
        each.step(2)
        assert gold_of_a_twin(each) == 2


def plain_scenario(sim):
    count_loot(sim)


async def async_scenario(sim):
    count_loot(sim)


@pytest.mark.parametrize("function", [plain_scenario, async_scenario])
def test_a_scenario_counts_as_a_plugin(function):
    (sim := set_up(scenario(level=Level(20, 10))(function))).step()
    assert gold_of_a_twin(sim) == 1


def test_an_agents_listener_goes_with_that_agents_twin():
    def plugin(sim):
        for agent in sim.spawn_many([(2, 2), (8, 8)]):
            agent.on("arrived", lambda event, me=agent: sim.resource(Score).payers.append(me))

    twin = new_sim(plugin).copy()
    twin.agents[1].go_to((8.5, 8))
    twin.run(2)
    assert twin.resource(Score).payers == twin.agents[1:]


def test_other_listeners_are_left_out():
    count_loot(sim := new_sim(lambda sim: sim.add_system(lambda sim, dt: None)))
    sim.step()
    count_loot(sim)
    assert gold_of_a_twin(sim) == 0


def test_a_twin_can_remove_a_plugins_system():
    systems = []

    def plugin(sim):
        systems.append(lambda _, dt: sim.emit(Looted()))
        sim.add_system(systems[0])

    sim = new_sim(economy, plugin)
    (twin := sim.copy()).remove_system(systems[0])
    for each, gold in ((twin, 0), (sim, 1)):
        each.step()
        assert each.resource(Score).gold == gold


@pytest.mark.parametrize(
    "command",
    [
        lambda sim: sim.spawn((2, 2)),
        lambda sim: sim.emit(Looted()),
        lambda sim: sim.resource(Score),
        lambda sim: sim.add_resource(Score()),
        lambda sim: sim.add_plugin(economy),
        lambda sim: sim.rng.random(),
    ],
)
def test_another_function_is_shared_and_may_not_change_the_original(command):
    sim = new_sim()
    sim.add_system(lambda _, dt: command(sim))
    digest = sim.state_hash()
    with pytest.raises(FootfallError, match="copy"):
        sim.copy().step()
    assert sim.state_hash() == digest


@pytest.mark.parametrize(
    "part", [lambda score: score, lambda score: score.payers], ids=["it", "list"]
)
def test_another_function_that_closes_over_a_resource_is_bound(part):
    sim = new_sim()
    sim.resource(Score).payers.append(0)
    held = part(sim.resource(Score))
    sim.add_system(lambda sim, dt: getattr(held, "payers", held).append(1))
    (twin := sim.copy()).step()
    assert (sim.resource(Score).payers, twin.resource(Score).payers) == ([0], [0, 1])


def test_a_plugins_own_variables_are_copied_and_those_outside_it_shared():
    outside, counts = 0, []

    def plugin(sim):
        own = 0

        def count(sim, dt):
            nonlocal own, outside
            own, outside = own + 1, outside + 1
            counts.append((own, outside))

        sim.add_system(count)

    (sim := new_sim(plugin)).step()
    sim.copy().step(2)
    sim.step()
    assert counts == [(1, 1), (2, 2), (3, 3), (2, 4)]


def test_a_variable_that_has_no_value_yet_has_none_in_the_twin():
    def plugin(sim):
        leader: int

        def elect(event):
            nonlocal leader
            leader = event.gold

        sim.on(Looted, elect)
        sim.metrics["leader"] = lambda: leader

    (twin := (sim := new_sim(plugin)).copy()).emit(Looted(gold=7))
    twin.step()
    assert twin.metrics["leader"]() == 7
    with pytest.raises(NameError):
        sim.metrics["leader"]()
