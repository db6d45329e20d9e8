"""Where a frame's buttons are, and what a click or a key chooses. Pixels are as for a `Camera`."""

from collections.abc import Sequence

from footfall.components.input import QUESTION, ButtonClick, Choice
from footfall.components.looks import rgba
from footfall.components.marks import MARKS, Mark
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.dialogue import NUMBER_KEYS, dialogue_of
from footfall.game.tools.viewer.drawing.text import Font, shortened, width_of
from footfall.game.tools.viewer.drawing.widgets import Button, button_at, holds

_TEXT_SIZE = 15  # pixels
_PADDING = 0.8, 0.22  # beside its text and above it, in that text's size


def choice_at(frame: Frame, width: int, height: int, x: float, y: float) -> Choice | None:
    """What a click on a pixel passes to `sim.input.choose`, if anything."""
    options: tuple[str, ...] = ()
    for question in frame[QUESTION]:
        dialogue, options = dialogue_of(question, width, height), question.options
        if holds(dialogue.box, x, y):
            option = button_at(dialogue.buttons, x, y)
            return 0 if len(options) == 1 else option and option.choice
    marks = [mark for mark in frame[MARKS] if mark.kind == "button"]
    button = button_at([button_of(mark, width, height) for mark in marks], x, y)
    if button is None or not button.is_enabled:
        return None
    label, place = button.choice.words, _place_of(button.choice, marks)
    return ButtonClick(label, place) if place or label in options else str(label)


def covers(frame: Frame, width: int, height: int, x: float, y: float) -> bool:
    """Whether a button or the dialogue is on a pixel, so that a click is not for the world."""
    boxes = [dialogue_of(question, width, height).box for question in frame[QUESTION]]
    boxes += [button_of(it, width, height).box for it in frame[MARKS] if it.kind == "button"]
    return any(holds(box, x, y) for box in boxes)


def choice_for_key(frame: Frame, key: str) -> Choice | None:
    """What a key, named as for `sim.input`, passes to `sim.input.choose`, if anything."""
    for question in frame[QUESTION]:
        if key in NUMBER_KEYS[: len(question.options)]:
            return NUMBER_KEYS.index(key)
        if key == "enter" and len(question.options) == 1:
            return 0
    return None


def button_of(mark: Mark, width: int, height: int) -> Button:
    """A mark's button, in a picture of some size. Its choice is the mark."""
    x, y, is_enabled, fixed = mark.numbers
    font = Font(max(round(mark.size or _TEXT_SIZE), 1), is_bold=True)
    beside, above = (round(share * font.size) for share in _PADDING)
    room = min(round(fixed) - beside, width) if fixed else width - 2 * beside
    lines = [shortened(line, room, font) for line in mark.words.splitlines() or [""]]
    across = round(fixed) or max(width_of(line, font) for line in lines) + 2 * beside
    up = len(lines) * font.leading + 2 * above
    left = round(x if x >= 0 else width + x - across)
    bottom = round(height - y - up if y >= 0 else -y)
    colour = rgba(mark.color) if mark.color else None
    box = left, bottom, left + across, bottom + up
    return Button(box, lines, font, mark, colour, bool(is_enabled))


def _place_of(button: Mark, buttons: Sequence[Mark]) -> int:
    alike = dict.fromkeys(it.numbers[:2] for it in buttons if it.words == button.words)
    return [*alike].index(button.numbers[:2])
