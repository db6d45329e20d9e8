"""A tick's marks as arrays, and how far each has come since the tick before."""

from collections.abc import Sequence
from itertools import chain
from typing import get_args

import numpy as np

from footfall.components.looks import rgba
from footfall.components.marks import Mark, MarkKind
from footfall.components.records import POINT, Array, as_pairs
from footfall.game.tools.viewer.drawing import palette

KINDS: tuple[MarkKind, ...] = get_args(MarkKind)
_CODES = {kind: code for code, kind in enumerate(KINDS)}
_PLACED = "text", "circle", "disc", "image", "bar", "line"  # the kinds that have a first point
_SAME = 3e-3  # m within which two points are one, since a recording rounds where bodies are
_LONGEST_STRIDE = 3.0  # m in one tick; anything further was a jump
_CARRIERS = 4  # the nearest bodies, that a point may be moving with


class MarkTable:
    """Arrays with a row for each mark. `points` and `entities` have two columns, for a line.

    A mark that is on a set has a row for each member. `given` is what the table was made of.
    """

    def __init__(self, marks: tuple[Mark, ...]) -> None:
        self.given, self.marks = marks, np.fromiter(marks, object, len(marks))
        columns = [*zip(*marks, strict=True)] or [()] * len(Mark._fields)
        kinds, colors, numbers, _, sizes, on_screen, entities, members, amounts = columns
        self.kinds = np.array([_CODES[kind] for kind in kinds], np.int64)
        self.sizes, self.on_screen = np.array(sizes, float), np.array(on_screen, np.bool_)
        self.numbers = np.array([(*it, 0, 0, 0, 0)[:4] for it in numbers], float).reshape(-1, 4)
        self.entities = np.array([(*it, 0, 0)[:2] for it in entities], np.int64).reshape(-1, 2)
        codes = {name: code for code, name in enumerate(dict.fromkeys(("", *colors)))}
        which = np.array([codes[name] for name in colors], np.int64)
        if any(members):
            which = which[self._spread(members, amounts)]
        self.points = self.numbers.view(POINT)
        self.colours = np.array([rgba(it) if it else palette.TEXT for it in codes])[which]
        self.has_colour = which != 0
        has_point = np.column_stack([self.is_of(*_PLACED), self.is_of("line")])
        self.is_plain = has_point & (self.entities == 0) & ~self.on_screen[:, None]

    def is_of(self, *kinds: str) -> Array:
        return np.array([kind in kinds for kind in KINDS]).take(self.kinds)

    def _spread(
        self, members: Sequence[Sequence[int]], amounts: Sequence[Sequence[float]]
    ) -> Array:
        """Repeat the rows of marks that are on sets, and give each new row's old one."""
        counts = np.fromiter(map(len, members), np.int64)
        rows = np.repeat(np.arange(len(counts)), np.maximum(counts, 1))
        for name in ("marks", "kinds", "sizes", "on_screen", "numbers", "entities"):
            setattr(self, name, getattr(self, name)[rows])
        is_member = counts[rows] > 0
        self.entities[is_member, 0] = np.fromiter(chain.from_iterable(members), np.int64)
        self.numbers[is_member, 2] = np.fromiter(chain.from_iterable(amounts), float)
        return rows


def strides_between(earlier: MarkTable, later: MarkTable, bodies: Array, steps: Array) -> Array:
    """How far each plain point of the later marks has come; 0 if it is new or has jumped.

    `bodies` are where agents and things are at the later tick, and `steps` how far they have come.
    Marks have no identity, so each has to be recognised among the earlier ones of its kind.
    """
    strides = np.zeros(later.points.shape, POINT)
    for kind in np.unique(later.kinds[later.is_plain[:, 0]]):
        for end in (0, 1):
            then, now = (it.is_plain[:, end] & (it.kinds == kind) for it in (earlier, later))
            if now.any():
                points = earlier.points[then, end], later.points[now, end]
                strides[now, end] = _strides(*points, bodies, steps)
    return strides


def nearest(among: Array, points: Array, count: int = 1) -> tuple[Array, Array]:
    """The distances and indexes of the `count` nearest to each point, in columns."""
    from scipy.spatial import KDTree  # slow to import, and most pictures do without

    if not len(among):
        return np.full((len(points), 1), np.inf), np.zeros((len(points), 1), np.int64)
    tree = KDTree(as_pairs(among), balanced_tree=False, compact_nodes=False)
    return tree.query(as_pairs(points), range(1, min(count, len(among)) + 1))  # type: ignore[no-any-return]


def _strides(before: Array, after: Array, bodies: Array, steps: Array) -> Array:
    """A point has stood still, or kept its place beside a body, or else gone its own way."""
    if np.array_equal(before, after) and not steps.any():
        return np.zeros(len(after), POINT)
    gaps, carriers = nearest(bodies, after, _CARRIERS)
    guesses = np.zeros((len(after), 1 + carriers.shape[1]), POINT)
    guesses[:, 1:] = steps[carriers] if len(steps) else 0
    misses, sources = (
        it.reshape(guesses.shape) for it in nearest(before, (after[:, None] - guesses).ravel())
    )
    rows, best = np.arange(len(after)), (misses <= _SAME).argmax(axis=1)
    strides, is_known = guesses[rows, best], misses[rows, best] <= _SAME
    is_left = np.ones(len(before), np.bool_)
    is_left[sources[rows, best][is_known]] = False
    # One that is right on a body goes with that, even if it is new.
    is_on_body = ~is_known & (gaps[:, 0] <= _SAME)
    strides[~is_known] = _own_strides(before[is_left], after[~is_known])
    strides[is_on_body] = guesses[is_on_body, 1]
    return np.asarray(strides)


def _own_strides(before: Array, after: Array) -> Array:
    """Pair points by their order, if that may be right. Otherwise pair those nearest each other."""
    if len(before) == len(after) and (np.abs(after - before) <= _LONGEST_STRIDE).all():
        return np.asarray(after - before)
    if not (len(before) and len(after)):
        return np.zeros(len(after), POINT)
    gaps, sources = (it[:, 0] for it in nearest(before, after))
    is_mutual = nearest(after, before)[1][sources, 0] == np.arange(len(after))
    return np.asarray((after - before[sources]) * (is_mutual & (gaps <= _LONGEST_STRIDE)))
