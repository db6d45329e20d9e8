"""The shapes of formations, as offsets from their centres: x is ahead, and y to the left."""

import math
from enum import StrEnum

import numpy as np

from footfall.components.records import Array

_WEDGE_FLARE = 1.15  # m by which a solid wedge broadens for each metre back: a tip of 60°
_ROUNDING = 1e-9  # m


class Formation(StrEnum):
    LINE = "line"
    COLUMN = "column"
    BOX = "box"
    WEDGE = "wedge"


def open_order(shape: Formation, count: int, spacing: float) -> Array:
    """The shape with all the room that it needs. A wedge is then a V."""
    if shape != Formation.WEDGE:
        widths = np.full(count, spacing)
        return in_ranks(widths, breadth_of(shape, widths))
    ranks = (np.arange(count) + 1) // 2
    return _centred((-ranks + 1j * np.where(np.arange(count) % 2, ranks, -ranks)) * spacing)


def solid_wedge(widths: Array) -> Array:
    """A filled triangle for slots of these widths, with the first at its tip."""
    return in_ranks(widths, widths[0], _WEDGE_FLARE)


def breadth_of(shape: Formation, widths: Array) -> float:
    """The metres across a line, column or box of slots of these widths."""
    if shape == Formation.BOX and len(widths):
        least = widths.min()
        return float(math.ceil(math.sqrt(np.square(widths / least).sum())) * least)
    return float(widths.sum() if shape == Formation.LINE else widths.max(initial=0.0))


def in_ranks(widths: Array, breadth: float, flare: float = 0.0) -> Array:
    """Slots of these falling widths, in ranks from the front that broaden by `flare` a metre."""
    offsets, edges = np.zeros(len(widths), complex), np.append(0.0, np.cumsum(widths))
    first, depth, before = 0, 0.0, 0.0
    while first < len(widths):
        depth += (before + widths[first]) / 2 if first else 0.0
        room = breadth + flare * depth
        last = int(edges.searchsorted(edges[first] + room * (1 + _ROUNDING), "right")) - 1
        last, before = max(last, first + 1), widths[first]
        rank = np.arange(first, last)
        rank = np.concatenate([rank[1::2][::-1], rank[::2]])  # the widest in the middle
        files = np.cumsum(widths[rank]) - (widths[rank] + widths[rank].sum()) / 2
        if flare and len(rank) > 1:  # out to the sides, however few are left
            files *= max((room - widths[last - 1]) / np.ptp(files), 1.0)
        offsets[rank], first = -depth + 1j * files, last
    return _centred(offsets)


def _centred(offsets: Array) -> Array:
    return np.asarray(offsets - offsets.sum() / max(len(offsets), 1))
