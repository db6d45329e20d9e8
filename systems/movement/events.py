"""The `touched` and `entered` events. A marker counts even if one step took a body in and out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.body import Bodies, Body, bodies_of
from footfall.components.building import Markers
from footfall.components.errors import require
from footfall.components.records import Array, Ints, Points, as_pairs
from footfall.components.store import Resource, Store
from footfall.systems.event_batches import NO_EVENTS, EventBatch, event_batch
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.space import Space

TOUCH = 0.03  # m between rims; a little over the gap at which a move to an agent ends
_POINT_SIZE = 1e-3  # m; so that a body with no size can cover a point
# Radii from a point or a line at which a body has left it. Being jostled off it is not leaving.
_LEAVING_DISTANCE = 2.0
_ROUNDING = 1e-9  # m
_LEAST_JUMP = 1e-6  # m; an agent this far from the end of its step has taken a link


class Steps(NamedTuple):
    """The straight line that each row walked in one tick. Teleports and links are no part of it."""

    entities: Ints
    starts: Points
    ends: Points


# What held at the last tick is not news. Each is None while nobody listens, and is not hashed,
# since listening does not change the run.
@dataclass
class TouchState(Resource, key="touches", is_hashed=False):
    touching: Ints | None = None  # pairs of entities, packed


@dataclass
class EntryState(Resource, key="entries", is_hashed=False):
    inside: dict[str, Ints] | None = None  # entities, by marker
    steps: Steps | None = None  # from the movement phase until the events are detected

    def check_loaded_store(self, store: Store) -> None:
        sizes = set(map(len, self.steps or ()))
        require(len(sizes) <= 1 and sum(sizes) <= store.agents.size, "a step has no agent")


class Touches:
    """Detects bodies that have begun to touch."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self._state = world, world.add_resource(TouchState())

    def track(self, is_wanted: bool) -> None:
        if not is_wanted:
            self._state.touching = None
        elif self._state.touching is None:
            self.detect()

    def detect(self) -> EventBatch:
        bodies, (rows, others) = bodies_of(self._world.agents), self._touching()
        keys = bodies.entities[rows] << 32 | bodies.entities[others]
        before, self._state.touching = self._state.touching, keys
        is_new = ~np.isin(keys, keys if before is None else before)
        return self._events(rows[is_new], others[is_new])

    def recall(self) -> EventBatch:
        """The touches between bodies that were apart before their last steps."""
        radii, (rows, others) = self._world.agents.column(Body.radius.column), self._touching()
        starts = _last_steps(self._world).starts
        is_new = np.abs(starts[rows] - starts[others]) > radii[rows] + radii[others] + TOUCH
        return self._events(rows[is_new], others[is_new])

    def _touching(self) -> tuple[Array, Array]:
        rows, others = self._world.neighbours.pairs_within(TOUCH)
        is_touch = have_no_wall_between(self._world.space, rows, others)
        return rows[is_touch], others[is_touch]

    def _events(self, rows: Array, others: Array) -> EventBatch:
        bodies = bodies_of(self._world.agents)
        return event_batch(bodies.entities[rows], bodies.at[rows], bodies.entities[others])


class MarkerEntries:
    """Detects bodies that have entered a marker."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self._state = world, world.add_resource(EntryState())

    def is_tracking(self) -> bool:
        return self._state.inside is not None

    def track(self, is_wanted: bool) -> None:
        if not is_wanted:
            self._state.inside = self._state.steps = None
        elif self._state.inside is None:
            self.detect()

    def note_starts(self, dt: float) -> None:
        self._state.steps = self._standing_still()

    def note_ends(self, dt: float) -> None:
        if (steps := self._state.steps) is not None:
            bodies, rate = bodies_of(self._world.agents), self._world.clock.rate
            self._state.steps = steps._replace(ends=ends_of_steps(steps.starts, bodies, rate))

    def detect(self) -> EventBatch:
        state, steps = self._state, self._standing_still()
        if (walked := state.steps) is not None:  # those who have come since have stood still
            rows = np.flatnonzero(walked.entities == steps.entities[: len(walked.entities)])
            steps.starts[rows], steps.ends[rows] = walked.starts[rows], walked.ends[rows]
        events, state.inside = self._entries(steps, state.inside or {}, steps.entities[:0])
        state.steps = None
        return events

    def recall(self) -> EventBatch:
        """The entries of those who were clear of a marker before their last steps."""
        steps = _last_steps(self._world)
        return self._entries(steps, {}, steps.entities)[0]

    def _entries(
        self, steps: Steps, were_inside: dict[str, Array], otherwise: Array
    ) -> tuple[EventBatch, dict[str, Array]]:
        """The events, and who has yet to leave each marker. The rest are `before`, by marker."""
        bodies, markers = bodies_of(self._world.agents), self._world.resource(Markers).by_name
        names, inside, found = sorted(markers), {}, [bodies.entities[:0]]
        for name in names:
            before = were_inside.get(name, otherwise)
            rows, inside[name] = entries(markers[name].place, bodies, steps, before)
            found.append(rows)
        if not len(rows := np.concatenate(found)):
            return NO_EVENTS, inside
        table = event_batch(bodies.entities[rows], bodies.at[rows]).table
        table["part"] = np.repeat(np.arange(len(names)), list(map(len, found[1:])))
        return EventBatch(table, tuple(names)), inside

    def _standing_still(self) -> Steps:
        bodies = bodies_of(self._world.agents)
        return Steps(bodies.entities.copy(), bodies.at.copy(), bodies.at.copy())


def _last_steps(world: PluginHost) -> Steps:
    """The last tick's steps, as far as the velocities tell them."""
    bodies = bodies_of(world.agents)
    return Steps(bodies.entities, bodies.at - bodies.velocity / world.clock.rate, bodies.at)


def have_no_wall_between(space: Space, these: Array, those: Array) -> Array:
    """Whether no wall or shut door that stops both comes between the bodies in these rows."""
    at = bodies_of(space.store.agents).at
    is_clear = space.lines_are_clear(at[these], at[those], 0.0)
    for rows in (these, those) if len(space.rules.rules) > 1 else ():
        parted = np.flatnonzero(~is_clear)
        for rule, some in space.by_rule(rows[parted]):
            pairs, walls = parted[some], space.walls_for(rule, fenced=False)
            is_clear[pairs] = space.lines_are_clear(at[these[pairs]], at[those[pairs]], 0.0, walls)
    return is_clear


def ends_of_steps(starts: Array, bodies: Bodies, tick_rate: float) -> Array:
    """Where each row has just walked to, before it took any link."""
    walked_to = starts + bodies.velocity / tick_rate
    return np.where(np.abs(bodies.at - walked_to) > _LEAST_JUMP, walked_to, bodies.at)


def entries(
    marker: BaseGeometry | tuple[float, float], bodies: Bodies, steps: Steps, before: Array
) -> tuple[Array, Array]:
    """The rows that have entered, and the entities yet to leave. `before` is those of last time.

    A centre enters a shape. A point or a line is entered by a body that covers it.
    """
    shape = shapely.Point(marker) if isinstance(marker, tuple) else marker
    reach = np.zeros(len(bodies.at)) if shape.area else bodies.body["radius"]
    if isinstance(marker, tuple):
        reach = reach + _POINT_SIZE
    track, hold = np.stack([steps.starts, steps.ends, bodies.at]), reach * _LEAVING_DISTANCE
    # Boxes spare most tracks the exact tests.
    left, bottom, right, top = shape.bounds
    xs, ys, margin = track.real, track.imag, hold + _ROUNDING
    is_level = (ys.max(axis=0) >= bottom - margin) & (ys.min(axis=0) <= top + margin)
    is_abreast = (xs.max(axis=0) >= left - margin) & (xs.min(axis=0) <= right + margin)
    rows = np.flatnonzero(is_level & is_abreast & (bodies.entities != 0))
    track, reach, entities = track[:, rows], reach[rows], bodies.entities[rows]
    gaps = _gaps(shape, track)
    (at_start, at_end, is_in), (by_start, by_end, is_by) = gaps <= reach, gaps <= hold[rows]
    has_met = at_start | at_end
    passing = np.flatnonzero(~has_met & (track[0] != track[1]))
    has_met[passing] = _passes(shape, track[0, passing], track[1, passing], reach[passing])
    was_held = by_start & np.isin(entities, before)
    is_held = by_end & (was_held | has_met)
    has_entered = (has_met & ~was_held) | (is_in & ~is_held)  # on foot, or by a jump since
    return rows[has_entered], entities[is_in | (is_held & is_by)]


def _gaps(shape: BaseGeometry, points: Array) -> Array:
    """Metres to a point or a line. For a shape only inside matters, which is quicker to tell."""
    if shape.area:
        return np.where(shapely.intersects_xy(shape, points.real, points.imag), 0.0, np.inf)
    return np.asarray(shapely.distance(shape, shapely.points(points.real, points.imag)))


def _passes(shape: BaseGeometry, starts: Array, ends: Array, reach: Array) -> Array:
    """Whether each step meets a shape. Stricter than `_gaps`, or one at the edge counts twice."""
    lines = shapely.linestrings(np.stack([as_pairs(starts), as_pairs(ends)], axis=1))
    is_close = shapely.distance(shape, lines) < reach - _ROUNDING
    return np.asarray(is_close | shapely.intersects(shape, lines))
