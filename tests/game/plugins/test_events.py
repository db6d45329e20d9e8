"""Events of a user's own."""

from dataclasses import dataclass

import pytest

from footfall.components import Hearing
from footfall.game import FootfallError
from tests.game.plugins.economy import Looted, Purse, Score, economy, new_sim, reloaded


@dataclass
class Mugged(Looted):
    pass


@dataclass(frozen=True, slots=True)
class Rang:
    number: int = 0


def test_they_are_told_at_the_end_of_the_tick_after_the_built_in_kinds():
    sim, log = new_sim(), []
    sim.spawn((2, 2), Hearing())
    sim.noise((3, 2), 5)
    sim.on(Rang, log.append)
    sim.on(Looted, log.append)
    sim.on("heard", lambda event: log.append(event.kind))
    events = [Rang(1), Looted(), Rang(2)]
    sim.add_system(lambda sim, dt: [*map(sim.emit, events)], before="scripts")
    sim.add_system(lambda sim, dt: log.append("system"))
    sim.step()
    assert log == ["system", "heard", *events]
    assert log[-2] is events[1]


def test_a_listener_to_a_base_class_hears_subclasses_in_the_order_of_listening():
    sim, log = new_sim(), []
    for name, kind in zip("abc", (Looted, Mugged, Looted), strict=True):
        sim.on(kind, lambda event, name=name: log.append(name))
    sim.emit(Mugged())
    sim.emit(Looted())
    sim.step()
    assert "".join(log) == "abcac"


def test_listening_can_be_stopped_and_changes_no_hash():
    sim, deaf, log = new_sim(), new_sim(), []
    stop = sim.on(Rang, log.append)
    for number in range(2):
        for each in (sim, deaf):
            each.emit(Rang(number))
            each.step()
        stop()
    assert (log, sim.state_hash()) == ([Rang(0)], deaf.state_hash())


def test_one_that_nobody_hears_is_not_kept():
    sim, log = new_sim(), []
    sim.emit(Rang())
    sim.step()
    sim.on(Rang, log.append)
    sim.step()
    assert not log


def echo(sim):
    def ring_again(event):
        sim.resource(Score).gold = event.number
        sim.emit(Rang(event.number + 1))

    sim.on(Rang, ring_again)


def test_listeners_emit_for_a_hundred_rounds_and_the_rest_waits(tmp_path):
    (sim := new_sim(echo)).emit(Rang(1))
    sim.step()
    assert sim.resource(Score).gold == 100
    for each in (sim.copy(), reloaded(sim, tmp_path, echo, components=[Rang]), sim):
        each.step()
        assert each.resource(Score).gold == 200


def test_a_round_holds_any_number():
    sim = new_sim(economy)
    sim.on(Rang, lambda event: sim.emit(Looted()))
    for _ in range(500):
        sim.emit(Rang())
    sim.step()
    assert sim.resource(Score).gold == 500


def test_a_listener_to_a_built_in_kind_emits_in_the_same_tick():
    sim, ticks = new_sim(), []
    sim.spawn((2, 2)).go_to((2.5, 2))
    sim.on("arrived", lambda event: (ticks.append(sim.tick), sim.emit(Rang())))
    sim.on(Rang, lambda event: ticks.append(sim.tick))
    sim.run(2)
    assert ticks == [ticks[0]] * 2


def test_one_emitted_between_ticks_is_state_until_it_is_told():
    sim = new_sim(economy)
    without = sim.snapshot()
    sim.emit(event := Looted(gold=5))
    with_it = sim.snapshot()
    assert sim.resource(Score).gold == 0
    event.gold = 7
    for state, gold in ((without, 0), (with_it, 5), (with_it, 5)):
        sim.restore(state)
        sim.step(2)
        assert sim.resource(Score).gold == gold


def test_one_may_name_an_agent_that_has_gone(tmp_path):
    sim = new_sim(economy)
    sim.emit(Looted(thief := sim.spawn((2, 2), name="thief")))
    sim.remove(thief)
    for each in (sim.copy(), reloaded(sim, tmp_path, economy), sim):
        assert each.state_hash() == sim.state_hash()
        each.step()
        assert [(it.name, it.alive) for it in each.resource(Score).payers] == [("thief", False)]


def test_a_script_awaits_the_next():
    sim, log = new_sim(), []

    async def wait():
        while True:
            log.append(await sim.next_event(Looted))

    sim.start(wait)
    sim.step(2)
    for event in (Rang(), Mugged(gold=2), Looted(gold=3)):
        sim.emit(event)
    sim.step(3)
    assert log == [Mugged(gold=2)]


def test_after_a_listener_raises_each_is_still_told_once():
    sim, log = new_sim(), []
    sim.on(Rang, lambda event: 1 / event.number)
    sim.on(Rang, lambda event: log.append(event.number))
    for number in (1, 0, 2):
        sim.emit(Rang(number))
    with pytest.raises(ZeroDivisionError):
        sim.step()
    sim.step()
    assert log == [1, 0, 2]


def test_save_names_the_field_that_no_file_can_hold(tmp_path):
    (sim := new_sim()).emit(Looted(by=print))
    with pytest.raises(FootfallError, match=r"Looted\.by"):
        sim.save(tmp_path / "slot.save")


@pytest.mark.parametrize("bad", [None, "arrived", 3, Looted, {"gold": 1}, object(), Purse()])
def test_only_a_dataclass_is_emitted(bad):
    with pytest.raises(FootfallError, match="dataclass"):
        new_sim().emit(bad)


@pytest.mark.parametrize("bad", [None, "Looted", Looted(), int, object, [Looted], Purse])
def test_only_what_can_be_emitted_is_listened_for(bad):
    sim = new_sim()
    with pytest.raises(FootfallError, match="event"):
        sim.on(bad, print)
    with pytest.raises(FootfallError, match="event"):
        _ = sim.next_event(bad)


@pytest.mark.parametrize("bad", [None, 3, lambda: 0, lambda sim, event: 0])
def test_a_listener_takes_the_event(bad):
    with pytest.raises(FootfallError, match="callback"):
        new_sim().on(Looted, bad)


def test_an_agent_refuses_a_class():
    agent = new_sim().spawn((2, 2))
    with pytest.raises(FootfallError, match="belongs to no agent"):
        agent.on(Looted, print)
    with pytest.raises(FootfallError, match="belongs to no agent"):
        _ = agent.next_event(Looted)
