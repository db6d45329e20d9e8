"""The state of the player's keyboard and mouse, and the questions that wait for the player."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.actions import ActionKind, ActionState
from footfall.components.errors import require
from footfall.components.frame_parts import WorldPart
from footfall.components.looks import MAX_TEXT
from footfall.components.records import Bounds
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows

MOST_OPTIONS = 20


class ButtonClick(NamedTuple):
    """The choice of a button whose label alone would not tell it from others, or from an option."""

    label: str
    place: int  # among the buttons with that label, from 0


Choice: TypeAlias = str | int | ButtonClick  # a label or an option's text, or an option's index


class InputEvents(NamedTuple):
    """The presses, clicks, drags and choices that one tick gets."""

    presses: tuple[str, ...] = ()
    clicks: tuple[complex, ...] = ()
    right_clicks: tuple[complex, ...] = ()
    drags: tuple[tuple[complex, complex], ...] = ()
    choices: tuple[Choice, ...] = ()


NO_INPUT = InputEvents()


@dataclass
class InputState(Resource, key="input"):
    held: tuple[str, ...] = ()  # in order
    mouse: complex = 0j
    dragged_from: complex | None = None
    now: InputEvents = NO_INPUT
    later: InputEvents = NO_INPUT  # done in a tick, for all of the next

    def in_use(self, agents: Rows) -> object:
        """Choices count only if there are any, as a blank table does."""
        events = {"now": self.now, "later": self.later}
        return vars(self) | {name: it[:-1] for name, it in events.items() if not it.choices}


class Question(NamedTuple):
    """What a script has asked the player. `speaker` is empty if it named nobody."""

    text: str
    options: tuple[str, ...]
    speaker: str = ""


def is_valid_question(question: Question) -> bool:
    texts = question.text, question.speaker, *question.options
    return 0 < len(question.options) <= MOST_OPTIONS and max(map(len, texts)) <= MAX_TEXT


def option_for(question: Question, choice: Choice) -> int | None:
    """The index of the option that a choice stands for, if it is one of the question's."""
    if isinstance(choice, int):
        return choice if 0 <= choice < len(question.options) else None
    return question.options.index(choice) if choice in question.options else None


@dataclass
class Questions(Resource, key="questions", is_hashed=False):  # they are part of scripts
    """By their rows of the action table: those that wait, the oldest first, and the answered."""

    waiting: dict[int, Question] = field(default_factory=dict)
    answers: dict[int, Annotated[int, Bounds(0, MOST_OPTIONS)]] = field(default_factory=dict)

    @property
    def shown(self) -> Question | None:
        return next(iter(self.waiting.values()), None)

    def check_loaded_store(self, store: Store) -> None:
        rows = np.flatnonzero(store.resource(ActionState).table["kind"] == ActionKind.ASK)
        require(sorted([*self.waiting, *self.answers]) == rows.tolist(), "a question is missing")
        require(all(map(is_valid_question, self.waiting.values())), "a question is wrong")


QUESTION = WorldPart(  # has the one that is shown, if any
    "question", "a question", Question, is_valid=lambda shown: all(map(is_valid_question, shown))
)
