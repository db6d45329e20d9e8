"""Buttons and questions, with no window."""

import copy
import itertools
import json
import random
import subprocess
import sys
from pathlib import Path

import esper
import numpy as np
import pytest

from footfall.components.input import QUESTION, ButtonClick, InputState
from footfall.game import FootfallError, Level, Simulation
from footfall.game.handles.input import descriptions_of
from footfall.game.recording.frames import frame_of
from footfall.game.simulation import world_of
from tests.game.state import tampering

OPTIONS = "I will", "I stay"


@pytest.fixture
def sim():
    sim = Simulation(Level(20, 10))
    sim.metrics["answers"] = []
    return sim


async def talk(sim, *texts):
    for text in texts:
        answer = await sim.ask(text, OPTIONS, speaker="Ann")
        sim.metrics["answers"].append([text, answer])


def asked(sim):
    """The text on show, on which `sim.input` and the frame have to agree."""
    question = sim.input.question
    assert frame_of(world_of(sim))[QUESTION] == ((question,) if question else ())
    return question and question.text


def test_a_button_is_true_for_one_tick_even_if_it_is_new(sim):
    heard = []
    sim.add_system(lambda sim, dt: heard.append(sim.draw.button((12, 40), "Build")))
    for choice in ("Build", None, "Sell", "Build", None):
        if choice:
            sim.input.choose(choice)
        sim.step()
    assert heard == [True, False, False, True, False]


def test_buttons_with_one_label_are_told_apart_and_a_disabled_one_is_never_true(sim):
    def clicked(choice):
        sim.step()
        sim.input.choose(choice)
        return [sim.draw.button((0, 40 * row), "Buy", enabled=row < 2) for row in range(3)]

    assert clicked("Buy") == [True, False, False]
    assert clicked(ButtonClick("Buy", 1)) == [False, True, False]
    assert clicked(ButtonClick("Buy", 2)) == [False, False, False]


@pytest.mark.parametrize("choice", ["Build", 1, ButtonClick("Buy", 2)])
def test_a_choice_is_state(sim, tmp_path, choice):
    untouched, state = sim.state_hash(), sim.snapshot()
    sim.input.choose(choice)
    sim.save(tmp_path / "a.save")
    for twin in (sim.copy(), Simulation.load(tmp_path / "a.save")):
        assert world_of(twin).resource(InputState).now.choices == (choice,)
        assert twin.state_hash() == sim.state_hash() != untouched
    sim.restore(state)
    assert sim.state_hash() == untouched


def test_input_without_a_choice_is_hashed_without_a_trace_of_them(sim):
    sim.input.press("e")
    hashed = world_of(sim).resource(InputState).in_use(None)
    assert json.dumps([hashed["now"], hashed["later"]]) == '[[["e"], [], [], []], [[], [], [], []]]'


@pytest.mark.parametrize("choice", ["I stay", 1, np.int64(1)])
def test_a_question_waits_while_the_world_goes_on(sim, choice):
    (walker := sim.spawn((1, 1))).go_to((19, 1))
    sim.start(talk, sim, "Go?")
    sim.run(1)
    assert (sim.input.question, walker.position.x > 1.5) == (("Go?", OPTIONS, "Ann"), True)
    sim.input.choose(choice)
    sim.step()
    assert (sim.metrics["answers"], asked(sim)) == ([["Go?", 1]], None)


def test_a_choice_just_before_a_question_answers_it_alone_and_an_older_one_lapses(sim):
    sim.input.choose(0)
    sim.step()
    sim.start(talk, sim, "a", "b")
    sim.input.choose("I stay")
    sim.step(5)
    assert (sim.metrics["answers"], asked(sim)) == ([["a", 1]], "b")


def test_an_answer_is_no_click_on_a_button(sim):
    heard = []
    sim.add_system(lambda sim, dt: heard.append(sim.draw.button((0, 0), "I will")))
    sim.start(talk, sim, "a")
    for choice in (ButtonClick("I will", 0), "I will"):
        sim.step()
        sim.input.choose(choice)
    sim.step()
    assert (heard, sim.metrics["answers"]) == ([False, True, False], [["a", 0]])


@pytest.mark.parametrize("seed", range(4))
def test_questions_queue_as_a_list_does(sim, seed):
    dice, queue, expected = random.Random(seed), [], []
    for number in range(120):
        chance = dice.random()
        if chance < 0.45:
            queue.append((str(number), sim.start(talk, sim, str(number))))
        elif chance < 0.6 and queue:
            queue.pop(dice.randrange(len(queue)))[1].cancel()
        elif chance < 0.9:
            for _ in range(min(dice.randint(1, 2), len(queue))):
                expected.append([queue.pop(0)[0], answer := dice.randrange(2)])
                sim.input.choose(dice.choice([answer, OPTIONS[answer]]))
        else:
            state = sim.snapshot()
            sim.input.choose(0)
            sim.step()
            sim.restore(state)
        sim.step()
        assert asked(sim) == (queue[0][0] if queue else None)
        assert sim.metrics["answers"] == expected


def test_speech_needs_no_options_and_until_tells_the_answer(sim):
    async def script(sim):
        results.append(await sim.ask("Hello."))
        results.append((await sim.ask("Go?", OPTIONS).until(timeout=1)).answer)
        results.append((await sim.ask("Sure?", OPTIONS).until(timeout=1)).reason)
        results.append(await sim.first(sim.ask("Well?"), sim.wait(1)))

    results, seen = [], []
    sim.start(script)
    for choice in (0, "I stay"):
        sim.step()
        sim.input.choose(choice)
    for _ in range(3):
        sim.run(0.9)
        seen.append(asked(sim))
    assert (results, seen) == ([0, 1, "timeout", 1], ["Sure?", "Well?", None])


def test_a_click_on_a_button_does_not_answer_the_question_that_it_leads_to(sim):
    async def shop(sim):
        while not sim.draw.button((0, 0), "I will"):
            await sim.wait(0)
        assert sim.draw.button((0, 0), "I will")  # for all of the tick
        await talk(sim, "Sure?")

    sim.start(shop)
    sim.input.choose("I will")
    sim.step(3)
    assert (asked(sim), sim.metrics["answers"]) == ("Sure?", [])


def test_a_question_that_is_cut_short_has_no_answer(sim):
    async def hurry(sim):
        for limit in ({"timeout": 0}, {"condition": lambda: True}):
            outcome = await sim.ask("Well?").until(**limit)
            sim.metrics["answers"].append((outcome.reason, outcome.answer))

    sim.start(hurry)
    sim.step(5)
    assert sim.metrics["answers"] == [("timeout", None), ("condition", None)]


def test_a_question_closes_in_the_tick_after_esper_deletes_its_agent(sim):
    async def villager(me):
        await sim.ask("Mine")

    (ann := sim.spawn((1, 1))).start(villager)
    sim.step()
    with sim.active():
        esper.delete_entity(ann.entity, immediate=True)
    sim.step()
    assert asked(sim) is None


def test_a_question_closes_with_its_agent_and_with_dropped_scripts(sim):
    async def villager(me):
        await sim.ask("Mine")

    (ann := sim.spawn((1, 1))).start(villager)
    sim.start(talk, sim, "next")
    sim.step()
    assert (asked(sim), asked(sim.copy(scripts="drop"))) == ("Mine", None)
    sim.remove(ann)
    assert asked(sim) == "next"
    sim.restore(sim.snapshot(scripts="restart"))
    assert asked(sim) is None
    sim.step()
    assert asked(sim) == "next"


def test_a_waiting_question_goes_with_copies_and_files(sim, tmp_path):
    sim.start(talk, sim, "a", "b")
    sim.start(talk, sim, "c")
    sim.step(2)
    sim.save(tmp_path / "a.save")
    for twin in (sim.copy(), copy.deepcopy(sim)):
        twin.input.choose(1)
        twin.step()
        assert (twin.metrics["answers"], asked(twin), asked(sim)) == ([["a", 1]], "c", "a")
    code = (
        "import sys; from footfall.game import Simulation\n"
        "from tests.game.play.test_choices import talk\n"
        "sim = Simulation.load(sys.argv[1], scripts=[talk]); print(sim.input.question.text)\n"
        "sim.input.choose('I stay'); sim.step(); print(sim.metrics['answers'])"
    )
    command, root = [sys.executable, "-c", code, tmp_path / "a.save"], Path(__file__).parents[3]
    assert subprocess.check_output(command, cwd=root, text=True) == "a\n[['a', 1]]\n"


@pytest.mark.parametrize(("field", "value"), [(0, 7), (1, {"text": "a", "options": []})])
def test_a_save_with_a_wrong_question_is_refused(sim, tmp_path, field, value):
    sim.start(talk, sim, "a")
    sim.step()
    sim.save(file := tmp_path / "a.save")
    document, arrays = tampering.unpack(file)
    document["states"]["questions"]["waiting"][0][field] = value
    tampering.pack(file, document, arrays)
    with pytest.raises(FootfallError, match="a question is"):
        Simulation.load(file, scripts=[talk])


def test_describing_keys_changes_nothing(sim):
    before = sim.state_hash()
    sim.input.describe("E", "talk")
    sim.input.describe("right clicks", "sell")
    assert descriptions_of(sim.input) == {"e": "talk", "right clicks": "sell"}
    assert sim.state_hash() == before


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda sim: sim.input.choose("I wil"), "did you mean 'I will'"),
        (lambda sim: sim.input.choose(2), "has options 0 to 1"),
        (lambda sim: sim.input.choose(-1), "at least 0"),
        (lambda sim: sim.input.choose(True), "a choice must be"),
        (lambda sim: sim.input.choose(None), "a choice must be"),
        (lambda sim: sim.input.describe("spce", "jump"), "did you mean 'space'"),
        (lambda sim: sim.ask("Go?", "yes"), "a list of texts"),
        (lambda sim: sim.ask("Go?", []), "1 to 20 options"),
        (lambda sim: sim.ask("Go?", itertools.repeat("yes")), "1 to 20 options"),
        (lambda sim: sim.ask("Go?", [1, 2]), "an option must be text"),
        (lambda sim: sim.ask("?" * 1001), "1,000 characters"),
    ],
)
def test_bad_input_changes_nothing(sim, call, complaint):
    sim.start(talk, sim, "a")
    sim.step()
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=complaint):
        call(sim)
    assert sim.state_hash() == before
