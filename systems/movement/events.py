"""Who has entered a marker, even if one stride took them in and out again."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.body import Bodies, bodies_of
from footfall.components.records import POINT, Array, as_pairs
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.system import Clock

_POINT_SIZE = 1e-3  # m; so that a body with no size can cover a point
# Radii from a point or a line at which a body has left it. Being jostled off it is not leaving.
_LEASH = 2.0
_ROUNDING = 1e-9  # m
_LEAST_JUMP = 1e-6  # m; an agent this far from the end of its step has taken a link


class Segments(NamedTuple):
    """The straight line that each row walked in one tick. Teleports and links are no part of it."""

    entities: Annotated[Array, np.int64]
    starts: Annotated[Array, POINT]
    ends: Annotated[Array, POINT]


@dataclass
class StepState(Resource):
    strides: Segments | None = None  # from the movement phase until the events are told

    def in_use(self, agents: Rows) -> object:
        return None  # listening does not change the run


class StepLog:
    """Watches the movement phase, while anyone listens."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._agents, self._clock = store.agents, clock
        self._state, self.is_kept = store.register("steps", StepState()), False

    def begin(self) -> None:
        self._state.strides = self._standing_still() if self.is_kept else None

    def end(self) -> None:
        if (strides := self._state.strides) is not None:
            ends = ends_of_strides(strides.starts, bodies_of(self._agents), self._clock.rate)
            self._state.strides = strides._replace(ends=ends)

    def take(self) -> Segments:
        """This tick's strides, for the rows as they are now. Newcomers have stood still."""
        now, walked, self._state.strides = self._standing_still(), self._state.strides, None
        if walked is not None:
            rows = np.flatnonzero(walked.entities == now.entities[: len(walked.entities)])
            now.starts[rows], now.ends[rows] = walked.starts[rows], walked.ends[rows]
        return now

    def _standing_still(self) -> Segments:
        bodies = bodies_of(self._agents)
        return Segments(bodies.entities.copy(), bodies.at.copy(), bodies.at.copy())


def ends_of_strides(starts: Array, bodies: Bodies, tick_rate: float) -> Array:
    """Straight after the movement phase: where each row walked to, before it took any link."""
    walked_to = starts + bodies.velocity / tick_rate
    return np.where(np.abs(bodies.at - walked_to) > _LEAST_JUMP, walked_to, bodies.at)


def entries(
    marker: BaseGeometry | tuple[float, float], bodies: Bodies, strides: Segments, before: Array
) -> tuple[Array, Array]:
    """The rows that have entered, and the entities yet to leave. `before` is those of last time.

    A centre enters a shape. A point or a line is entered by a body that covers it.
    """
    shape = shapely.Point(marker) if isinstance(marker, tuple) else marker
    reach = np.zeros(len(bodies.at)) if shape.area else bodies.body["radius"]
    if isinstance(marker, tuple):
        reach = reach + _POINT_SIZE
    track, leash = np.stack([strides.starts, strides.ends, bodies.at]), reach * _LEASH
    rows = np.flatnonzero(_comes_near(shape, track, leash) & (bodies.entities != 0))
    track, reach, entities = track[:, rows], reach[rows], bodies.entities[rows]
    gaps = _gaps(shape, track)
    (at_start, at_end, is_in), (by_start, by_end, is_by) = gaps <= reach, gaps <= leash[rows]
    has_met = at_start | at_end
    passing = np.flatnonzero(~has_met & (track[0] != track[1]))
    has_met[passing] = _passes(shape, track[0, passing], track[1, passing], reach[passing])
    was_held = by_start & np.isin(entities, before)
    is_held = by_end & (was_held | has_met)
    has_entered = (has_met & ~was_held) | (is_in & ~is_held)  # on foot, or by a jump since
    return rows[has_entered], entities[is_in | (is_held & is_by)]


def _comes_near(shape: BaseGeometry, track: Array, reach: Array) -> Array:
    """By bounding boxes, which spares most agents the exact tests."""
    left, bottom, right, top = shape.bounds
    xs, ys, margin = track.real, track.imag, reach + _ROUNDING
    is_level = (ys.max(axis=0) >= bottom - margin) & (ys.min(axis=0) <= top + margin)
    is_near: Array = (xs.max(axis=0) >= left - margin) & (xs.min(axis=0) <= right + margin)
    is_near &= is_level
    return is_near


def _gaps(shape: BaseGeometry, points: Array) -> Array:
    """Metres to a point or a line. For a shape only inside matters, which is quicker to tell."""
    if shape.area:
        return np.where(shapely.intersects_xy(shape, points.real, points.imag), 0.0, np.inf)
    return np.asarray(shapely.distance(shape, shapely.points(points.real, points.imag)))


def _passes(shape: BaseGeometry, starts: Array, ends: Array, reach: Array) -> Array:
    """A shade stricter than `_gaps`, or a stride that ends on the very edge could count twice."""
    lines = shapely.linestrings(np.stack([as_pairs(starts), as_pairs(ends)], axis=1))
    is_close = shapely.distance(shape, lines) < reach - _ROUNDING
    return np.asarray(is_close | shapely.intersects(shape, lines))
