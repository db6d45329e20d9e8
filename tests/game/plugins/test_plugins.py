"""Adding plugins and systems, and `set_up`."""

import itertools
import math
from functools import partial

import esper
import pytest

from footfall.game import FootfallError, Level, Recording, run_scenario, scenario, set_up
from tests.game.plugins.economy import RATE, Score, economy, new_sim, reloaded


def test_a_plugin_is_called_once_however_it_is_added():
    calls = []

    def base(sim):
        calls.append(sim)
        sim.add_plugin(extension)

    def extension(sim):
        sim.add_plugin(base)

    sim = new_sim(base, base, extension)
    sim.restore(sim.snapshot())
    for each in (sim, sim.copy()):
        each.add_plugin(base)
    assert calls == [sim]


def test_a_method_is_one_plugin():
    class Pack:
        calls = 0

        def install(self, sim):
            self.calls += 1

    pack = Pack()
    new_sim(pack.install, pack.install)
    assert pack.calls == 1


def test_a_plugin_may_use_esper():
    sim = new_sim(lambda sim: esper.create_entity(Score(3)))
    with sim.active():
        assert [each for _, each in esper.get_component(Score)] == [Score(3)]


def test_a_plugin_that_raised_may_be_added_again():
    outcomes = [None, KeyError]

    def plugin(sim):
        if error := outcomes.pop():
            raise error

    sim = new_sim()
    with pytest.raises(KeyError):
        sim.add_plugin(plugin)
    sim.add_plugin(plugin)
    assert not outcomes


def test_a_plugin_that_raised_leaves_no_processor():
    class Idler(esper.Processor):
        def process(self, dt):
            pass

    def plugin(sim):
        sim.add_system(Idler())
        raise KeyError

    sim = new_sim()
    with pytest.raises(KeyError):
        sim.add_plugin(plugin)
    with sim.active():
        assert esper.get_processor(Idler) is None


async def script(sim):
    pass


def generator(sim):
    yield


@pytest.mark.parametrize("bad", [None, 3, "economy", script, generator, lambda: 0, lambda a, b: 0])
def test_a_plugin_is_a_plain_function_of_the_simulation(bad):
    with pytest.raises(FootfallError, match="a plugin must be"):
        new_sim(bad)


# Placing systems


def noting(log, names):
    return [lambda sim, dt, name=name: log.append(name) for name in names]


def test_systems_beside_another_keep_the_order_of_adding():
    sim, log = new_sim(), []
    a, b, c, d, e, f, g = noting(log, "abcdefg")
    sim.add_system(c, before="navigation")
    sim.add_system(g, before="navigation")
    sim.add_system(d, after=c)
    sim.add_system(a, before=c)
    sim.add_system(e, after=d)
    twin = sim.copy()
    for each in (sim, twin):
        each.add_system(f, after=c)
        each.add_system(b, before=c)
        each.step()
    assert "".join(log) == "abcdefg" * 2


def test_a_system_stays_in_place_when_the_one_beside_it_goes():
    sim, log = new_sim(), []
    a, b, c = noting(log, "abc")
    sim.add_system(c)
    sim.add_system(a, before="scripts")
    sim.add_system(b, after=a)
    sim.remove_system(a)
    sim.step()
    assert log == ["b", "c"]


def test_a_system_goes_beside_a_processor():
    class Noter(esper.Processor):
        def process(self, dt):
            log.append("b")

    sim, log = new_sim(), []
    a, c = noting(log, "ac")
    with sim.active():
        esper.add_processor(noter := Noter())
    sim.add_system(c, after=noter)
    sim.add_system(a, before=noter)
    sim.step()
    assert log == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"after": lambda sim, dt: 0}, "not one of the systems"),
        ({"before": "lunch"}, "phase"),
        ({"before": 3}, "phase"),
        ({"after": ["movement"]}, "phase"),
        ({"before": "scripts", "after": "movement"}, "not both"),
        *(({"every": it}, "every") for it in (0, -1, math.nan, math.inf, "1", [1], 10**400)),
    ],
)
def test_a_bad_place_or_period_adds_nothing(options, message):
    sim, log = new_sim(), []
    with pytest.raises(FootfallError, match=message):
        sim.add_system(*noting(log, "a"), **options)
    sim.step(2 * RATE)
    assert not log


# every=


def beat(sim, dt):
    """Notes the number of ticks that will have been completed, and `dt` in ticks."""
    sim.metrics.setdefault("beats", []).append((sim.tick + 1, round(dt * sim.tick_rate, 9)))


def test_it_first_runs_in_the_tick_that_ends_that_long_after_it_was_added():
    sim = new_sim()
    sim.step(3)
    sim.add_system(beat, every=1.0)
    sim.step(25)
    assert sim.metrics["beats"] == [(13, 10), (23, 10)]


def test_a_processor_has_a_period_too():
    class Beater(esper.Processor):
        def process(self, dt):
            beat(sim, dt)

    (sim := new_sim()).add_system(Beater(), every=0.2, before="scripts")
    sim.step(4)
    assert sim.metrics["beats"] == [(2, 2), (4, 2)]


@pytest.mark.parametrize(("rate", "every"), [(10, 0.25), (60, 0.1), (30, 0.07), (144, 1 / 3)])
def test_it_does_not_drift(rate, every):
    (sim := new_sim(tick_rate=rate)).add_system(beat, every=every)
    sim.step(1000)
    ticks, elapsed = zip(*sim.metrics["beats"], strict=True)
    due = (math.ceil(round(n * every * rate, 6)) for n in itertools.count(1))
    assert list(ticks) == list(itertools.takewhile(lambda it: it <= 1000, due))
    assert list(itertools.accumulate(elapsed)) == list(ticks)


@pytest.mark.parametrize(("every", "beats"), [(1e-300, [(1, 1), (2, 1)]), (1e308, None)])
def test_the_shortest_and_longest_periods(every, beats):
    (sim := new_sim()).add_system(beat, every=every)
    sim.step(2)
    assert sim.metrics.get("beats") == beats


@pytest.fixture
def beating():
    (sim := new_sim()).step(2)
    sim.add_system(beat, every=0.5)
    sim.step(3)
    return sim


def beats_of(sim):
    sim.step(12 - sim.tick)
    return sim.metrics["beats"]


def test_a_copy_and_a_restore_keep_the_beat(beating):
    state = beating.snapshot()
    assert beats_of(beating.copy()) == beats_of(beating) == [(7, 5), (12, 5)]
    beating.restore(state)
    assert beats_of(beating) == [(7, 5), (12, 5)]


@pytest.mark.parametrize(
    ("wait", "system", "every", "beats"),
    [
        (0, beat, 0.5, [(7, 5), (12, 5)]),
        (1, beat, 0.5, [(11, 5)]),
        (0, beat, 0.4, [(9, 4)]),
        (0, lambda sim, dt: beat(sim, dt), 0.5, [(10, 5)]),
    ],
)
def test_the_same_system_keeps_its_beat_after_a_load(beating, tmp_path, wait, system, every, beats):
    (loaded := reloaded(beating, tmp_path)).step(wait)
    loaded.add_system(system, every=every)
    assert beats_of(loaded) == beats


@pytest.mark.parametrize("again", [reloaded, lambda sim, _: sim.copy()], ids=["saved", "copied"])
def test_a_loaded_beat_is_kept_until_the_next_tick(beating, tmp_path, again):
    sim = again(reloaded(beating, tmp_path), tmp_path)
    sim.add_system(beat, every=0.5)
    assert beats_of(sim) == [(7, 5), (12, 5)]


def test_systems_of_one_name_each_keep_their_beat(tmp_path):
    sim = new_sim()
    for _ in range(2):
        sim.add_system(partial(beat), every=0.5)
        sim.step(2)
    loaded = reloaded(sim, tmp_path)
    for _ in range(2):
        loaded.add_system(partial(beat), every=0.5)
    assert beats_of(loaded) == beats_of(sim)


# set_up


@scenario(level=Level(20, 10), seconds=1, tick_rate=RATE)
def stroll(sim, speed: float = 1.0):
    sim.add_plugin(economy)
    sim.spawn((1, 1), speed=speed * sim.rng.uniform(1, 2)).go_to((9, 9))


def test_set_up_takes_what_run_scenario_does():
    settings = {"seed": 3, "speed": 2, "level": Level(12, 12), "tick_rate": 20, "seconds": 2}
    sim = set_up(stroll, **settings)
    assert (sim.tick, sim.seed, sim.tick_rate, sim.level.width) == (0, 3, 20, 12)
    sim.run(2)
    assert sim.state_hash() == run_scenario(stroll, **settings).state_hash


def test_set_up_takes_a_name():
    assert set_up("heist", seed=3, sight=6).agents[0].name == "guard"


def test_set_up_records_until_the_run_is_over(tmp_path):
    sim = set_up(stroll, record=tmp_path / "stepped.rec")
    sim.copy().run(0.5)
    sim.run(2)
    run_scenario(stroll, record=tmp_path / "run.rec")
    assert (
        Recording(tmp_path / "stepped.rec").ticks == Recording(tmp_path / "run.rec").ticks == RATE
    )


@pytest.mark.parametrize(
    "settings", [{"sped": 2}, {"speed": "fast"}, {"seed": -1}, {"seconds": -1}, {"record": 3}]
)
def test_set_up_refuses_what_run_scenario_does(settings):
    for function in (set_up, run_scenario):
        with pytest.raises(FootfallError):
            function(stroll, **settings)
