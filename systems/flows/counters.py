"""Who has crossed a counter's line, and when."""

import numpy as np

from footfall.components.body import Bodies
from footfall.components.records import Array
from footfall.systems.movement.events import Segments
from footfall.components.flows import CounterState
from footfall.systems.flows.sites import LINES, site_of
from footfall.systems.system import Clock

ON_THE_LINE = 1e-6  # m; rounding may leave someone who was sent there this far off


def count_crossings(
    tally: CounterState, bodies: Bodies, strides: Segments, longest: float, clock: Clock
) -> None:
    """`longest` is the furthest that anyone has come in this tick, on either axis."""
    site = site_of(tally.site)
    if site.dimension != LINES or not len(rows := site.rows_near(bodies, longest + ON_THE_LINE)):
        return
    which, shares = _crossings(strides.starts[rows], strides.ends[rows], *site.segments)
    if len(which):
        order = shares.argsort(kind="stable")  # a stride may cross a bent line twice
        entities, firsts = np.unique(strides.entities[rows[which[order]]], return_index=True)
        is_new = ~np.isin(entities, tally.entities[: tally.count])
        tally.note(entities[is_new], (clock.tick + shares[order[firsts[is_new]]]) / clock.rate)


def _crossings(starts: Array, ends: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """Each stride that meets a segment, and how far along itself. One along it does not."""
    stride, segment = np.nonzero(
        _overlap(starts.real, ends.real, a.real, b.real)
        & _overlap(starts.imag, ends.imag, a.imag, b.imag)
    )
    origin, way = a[segment], b[segment] - a[segment]
    length = np.hypot(way.real, way.imag)
    start, before = _along_and_across(starts[stride] - origin, way, length)
    end, after = _along_and_across(ends[stride] - origin, way, length)
    meets = np.flatnonzero(np.sign(before) != np.sign(after))
    shares = before[meets] / (before[meets] - after[meets])
    along = start[meets] + shares * (end[meets] - start[meets])
    is_within = (along >= -ON_THE_LINE) & (along <= length[meets] + ON_THE_LINE)
    return stride[meets[is_within]], shares[is_within]


def _overlap(starts: Array, ends: Array, a: Array, b: Array) -> Array:
    """On one axis, for each stride and each segment."""
    low, high = np.minimum(a, b) - ON_THE_LINE, np.maximum(a, b) + ON_THE_LINE
    overlaps: Array = np.maximum(starts, ends)[:, None] >= low
    overlaps &= np.minimum(starts, ends)[:, None] <= high
    return overlaps


def _along_and_across(offsets: Array, way: Array, length: Array) -> tuple[Array, Array]:
    """In real arithmetic, since numpy's complex product is rounded differently on some machines."""
    along = (offsets.real * way.real + offsets.imag * way.imag) / length
    across = (offsets.imag * way.real - offsets.real * way.imag) / length
    return along, np.where(np.abs(across) <= ON_THE_LINE, 0.0, across)
