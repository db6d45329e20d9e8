"""`sim.ask`: a question that a script puts to the player. It has a row of the action table."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from footfall.components.actions import ActionKind, ActionState
from footfall.components.errors import FootfallError, brief
from footfall.components.input import (
    MOST_OPTIONS,
    QUESTION,
    InputState,
    Question,
    Questions,
    option_for,
)
from footfall.components.looks import read_words
from footfall.game.scripts.awaiting import PENDING, Action, Ending, Outcome, Progress, description
from footfall.game.world import World
from footfall.systems.actions.table import ActionRow, ActionTable
from footfall.systems.schedule import Phase


def install(world: World) -> None:
    """The plugin that queues questions, and gives them the player's choices."""
    questions = world.add_resource(Questions())

    def close(action: ActionRow) -> None:
        questions.waiting.pop(action.index, None)
        questions.answers.pop(action.index, None)

    world.get(ActionTable).on_remove[ActionKind.ASK] = close
    world.add_system(partial(_answer_questions, world), Phase.START, when=lambda: questions.waiting)
    world.hooks.frame[QUESTION] = lambda: questions.shown and (questions.shown,)


@dataclass(frozen=True)
class Answered(Outcome):
    """What ends the `until` of a question."""

    answer: int | None  # if it came in time


@description
class Ask(Action):
    world: World
    question: Question

    def _poll(self, progress: Progress) -> Any:
        action, is_new = progress.next_row(self.world)
        questions = self.world.resource(Questions)
        if is_new:
            action.record["kind"], questions.waiting[action.index] = ActionKind.ASK, self.question
            _answer_questions(self.world)
        return questions.answers.get(action.index, PENDING)

    def _outcome(self, reason: Ending, result: Any = None) -> Outcome:
        return Answered(reason, result)


def asking(world: World, text: Any, options: Any, speaker: Any) -> Action:
    """Check the arguments of `ask`."""
    if isinstance(options, str | bytes | set | frozenset) or not np.iterable(options):
        raise FootfallError(f"options must be a list of texts, not {brief(options)}")
    listed = tuple(read_words(each, "an option") for each in islice(options, MOST_OPTIONS + 1))
    if not 0 < len(listed) <= MOST_OPTIONS:
        raise FootfallError(f"a question takes 1 to {MOST_OPTIONS} options, not {brief(options)}")
    name = "" if speaker is None else read_words(speaker, "speaker")
    return Ask(world, Question(read_words(text, "a question"), listed, name))


def _answer_questions(world: World, dt: float = 0.0) -> None:
    """Use up each of the tick's choices that fits the question in front, and wake its script."""
    state, questions, unused = world.resource(InputState), world.resource(Questions), []
    for choice in state.now.choices:
        if (shown := questions.shown) is None or (answer := option_for(shown, choice)) is None:
            unused.append(choice)
            continue
        row = next(iter(questions.waiting))
        del questions.waiting[row]
        questions.answers[row] = answer
        world.resource(ActionState).table["tick"][row] = 0
    if len(unused) < len(state.now.choices):
        state.now = state.now._replace(choices=tuple(unused))
