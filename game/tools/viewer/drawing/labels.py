"""Finds places for the labels of one picture, so that none lies on another. All is in pixels."""

import math
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from footfall.components.records import Array
from footfall.game.tools.viewer.drawing.camera import Camera

NO_BOXES = np.zeros((0, 4))
_REACH = 200  # beyond the picture, from where a label may still reach into it
_FURTHEST_SHIFT = 2.2  # times a label's height
_SPACE = 4.0  # between two that are side by side
_CLEARANCE = 5.0  # more, that one which has given way needs before it comes back


class Rank(IntEnum):
    """Of two labels that collide, the lower gives way."""

    PLACE = 0  # a marker's or a door's name
    ENTITY = 1
    COUNT = 2
    OWN = 3  # a program's own text, which stays just where it was put


class Label(NamedTuple):
    text: str
    at: complex  # in the world
    rank: Rank
    pixels: Array
    corner: complex  # its bottom left, if nothing is in the way
    padding: int = 0  # of the panel behind it, or 0 for none

    @property
    def box(self) -> Array:
        height, width = np.add(self.pixels.shape[:2], 2 * self.padding)
        left, bottom = self.corner.real, self.corner.imag
        return np.array([left, bottom, left + width, bottom + height])

    def hung_by(self, anchor: tuple[float, float]) -> "Label":
        """This, with a part of it where its corner was: (1, 1) is the top right."""
        box = self.box
        return self._replace(corner=self.corner - complex(*(box[2:] - box[:2]) * anchor))


class _Outcome(NamedTuple):
    """How a label fared."""

    at: complex
    turn: float  # in being placed
    shift: float | None  # up; None if it was left out


class LabelLayout:
    """Places labels, picture after picture. One that had its way keeps it, so none flickers."""

    def __init__(self) -> None:
        self._last: dict[str, list[_Outcome]] = {}  # by text
        self._feet: set[complex] | None = None  # where the last picture's stood

    def arrange(
        self, labels: Sequence[Label], camera: Camera, taken: Array, bars: Array, is_game: bool
    ) -> list[Label]:
        """As they are to be drawn. The viewer's keep clear of the edges; a game's scroll."""
        shown = labels if is_game else _kept_inside(labels, camera)
        return self.sharpened(self.place(shown, camera.height, taken, bars), glides=is_game)

    def place(
        self, labels: Sequence[Label], height: float, taken: Array, bars: Array = NO_BOXES
    ) -> list[Label]:
        """Those that there is room for, some moved up or down, the least important first.

        They keep off the boxes in `taken`, and off those in `bars` if they can.
        """
        if all(label.rank in (Rank.PLACE, Rank.COUNT) for label in labels):
            self._last = {}  # since none of them moves, a picture need not depend on the last
        pasts, placed = list(map(self._past_of, labels)), list[Label]()

        def precedence(index: int) -> tuple[float, ...]:
            label, past = labels[index], pasts[index]
            is_own = label.rank == Rank.OWN
            return (-label.rank, *(() if is_own else (past.shift is None, past.turn)), -index)

        boxes, count = np.r_[bars, taken, np.zeros((len(labels), 4))], len(bars) + len(taken)
        self._last = defaultdict(list)
        for turn, index in enumerate(sorted(range(len(labels)), key=precedence)):
            label, last = labels[index], pasts[index].shift
            shift = (
                0.0 if label.rank == Rank.OWN else _shift(label.box, boxes[:count], height, last)
            )
            if shift is None and len(bars):
                shift = _shift(label.box, boxes[len(bars) : count], height, last)
            self._last[label.text].append(_Outcome(label.at, turn, shift))
            if shift is not None:
                placed.append(label._replace(corner=label.corner + 1j * shift))
                boxes[count], count = placed[-1].box, count + 1
        return placed[::-1]

    def sharpened(self, labels: Sequence[Label], glides: bool) -> list[Label]:
        """The labels on whole pixels. With `glides`, one that is moving stays between them.

        It is then a little soft, but does not wobble against a world that scrolls smoothly.
        """
        feet = [np.round(it.corner + it.pixels.shape[1] / 2, 2) for it in labels]
        before, self._feet = self._feet if glides else None, set(feet)
        return [
            it._replace(corner=_whole(it.corner)) if before is None or foot in before else it
            for it, foot in zip(labels, feet, strict=True)
        ]

    def _past_of(self, label: Label) -> _Outcome:
        """That of the nearest with the same text in the last picture."""
        alike = () if label.rank == Rank.OWN else self._last.get(label.text, ())
        new = _Outcome(label.at, np.inf, 0.0)
        return min(alike, key=lambda past: abs(past.at - label.at), default=new)


def is_near_view(point: complex, camera: Camera) -> bool:
    x, y = camera.to_screen(point)
    return max(-x, -y, x - camera.width, y - camera.height) <= _REACH


def _kept_inside(labels: Sequence[Label], camera: Camera) -> list[Label]:
    """Those whose points are in view, moved clear of the picture's edges."""
    (left, bottom, right, top), kept = camera.box, []
    for label in labels:
        if left <= label.at.real <= right and bottom <= label.at.imag <= top:
            x, y, far_x, far_y = label.box.tolist()
            x, y = (
                min(max(x, 0), camera.width - far_x + x),
                min(max(y, 0), camera.height - far_y + y),
            )
            kept.append(label._replace(corner=complex(x, y)))
    return kept


def _whole(corner: complex) -> complex:
    """A half always goes up, even with a rounding error, so that a label at rest stays so."""
    return complex(math.floor(corner.real + 0.501), math.floor(corner.imag + 0.501))


def _shift(box: Array, others: Array, height: float, last: float | None) -> float | None:
    """How far up a box has to go to be clear, or else down. `last` is what it did before."""
    left, bottom, right, top = box.tolist()
    beside, above = _SPACE + _CLEARANCE * (last != 0), _CLEARANCE * (last is None)
    furthest = _FURTHEST_SHIFT * (top - bottom)
    near = others[(others[:, 0] < right + beside) & (others[:, 2] > left - beside)]
    # A shift between a low and its high would put it on that box.
    lows, highs = near[:, 1] - top, near[:, 3] - bottom
    if not ((lows < above) & (highs > -above)).any():
        return 0.0
    up = _first_clear(lows, highs, min(furthest, height - top) - above)
    down = _first_clear(-highs, -lows, min(furthest, bottom) - above)
    if down is not None and (up is None or (last or 0) < 0):
        return -down
    return up


def _first_clear(lows: Array, highs: Array, most: float) -> float | None:
    """The least number from 0 to `most` that is between no low and its high."""
    shift = 0.0
    while (is_hit := (lows < shift) & (highs > shift)).any():
        if (shift := float(highs[is_hit].max())) > most:
            return None
    return shift
