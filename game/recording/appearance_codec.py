"""Agents' guises in a chunk of a recording: everyone's at first, and then only what changes."""

import numpy as np

from footfall.components.errors import FootfallError
from footfall.components.looks import APPEARANCE, PARTS, Appearances, is_color
from footfall.components.records import Array
from footfall.game.recording.container import Change, Notes
from footfall.game.recording.frames import Frame
from footfall.game.recording.sprites import Sprites

_FIELDS = APPEARANCE.names or ()


def note_appearances(notes: Notes, now: Frame, before: Frame | None, sprites: Sprites) -> None:
    """`before` is the tick before in the same chunk."""
    ids, known = now.agents.ids, before and before.appearances
    if now.appearances is None and known is None:
        return
    table, phrases = now.appearances or (np.zeros(len(ids), APPEARANCE), {})
    old = (
        _looked_up(ids, before.agents.ids, known.table)
        if before and known
        else np.zeros_like(table)
    )
    if not (is_new := table != old).any():
        return
    changed = table[is_new]
    notes.appearances.append(
        Change(now.tick, ids[is_new].tolist(), *(changed[name].tolist() for name in _FIELDS))
    )
    for part in PARTS:
        for number in sorted(set(changed[part].tolist()) - {0}):
            phrase = notes.phrases[number] = phrases[number]
            if part == "image" and (png := sprites.png(phrase)):
                notes.images[phrase] = png


class AppearanceCodec:
    """The guises of one chunk, to be looked up at any of its ticks."""

    def __init__(self, notes: Notes) -> None:
        changes, self._phrases = notes.appearances, notes.phrases
        sizes = [len(change.entities) for change in changes]
        self._table = np.zeros(sum(sizes), APPEARANCE)
        try:
            self._ticks = np.repeat(np.array([change.tick for change in changes], np.int64), sizes)
            self._ids = np.array([it for change in changes for it in change.entities], np.int64)
            for name in _FIELDS:
                self._table[name] = [it for change in changes for it in getattr(change, name)]
            numbers = {part: set(self._table[part].tolist()) - {0} for part in PARTS}
            is_sound = set().union(*numbers.values()) <= self._phrases.keys()
        except (ValueError, OverflowError):
            is_sound = False
        if not (is_sound and all(is_color(self._phrases[it]) for it in numbers["color"])):
            raise FootfallError("it is damaged: an agent's look is wrong")

    def at(self, tick: int, ids: Array) -> Appearances | None:
        so_far = np.flatnonzero(self._ticks <= tick)
        if not len(so_far):
            return None
        order = so_far[np.argsort(self._ids[so_far], kind="stable")]
        return Appearances(_looked_up(ids, self._ids[order], self._table[order]), self._phrases)


def _looked_up(ids: Array, known: Array, table: Array) -> Array:
    """The last entry for each id, or a blank one. `known` is in rising order."""
    if np.array_equal(ids, known):
        return table
    found, places = np.zeros(len(ids), APPEARANCE), np.searchsorted(known, ids, side="right") - 1
    if len(known):
        is_there = known[places] == ids
        found[is_there] = table[places[is_there]]
    return found
