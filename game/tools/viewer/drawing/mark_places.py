"""Where the marks of one picture go: with their bodies, and between ticks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footfall.components.looks import APPEARANCES, THINGS
from footfall.components.marks import MARKS, Mark
from footfall.components.records import NOBODY, POINT, Array
from footfall.game.recording.frames import Frame, Positions
from footfall.game.tools.viewer.drawing.looks import sizes_of
from footfall.game.tools.viewer.drawing.mark_table import MarkTable, nearest, strides_between
from footfall.game.tools.viewer.drawing.scene import Scene

_THING_SIZE = 0.6  # m, unless its look says
_BAR_REACH = 1.5  # m from a body's rim, within which a bar at a plain point is taken for its own


class PlacedMarks(NamedTuple):
    """A table's marks in one picture."""

    table: MarkTable
    points: Array
    heights: Array  # m from the first point to the top of the body that stands for it, or 0
    is_shown: Array


class MarkPlacer:
    """Keeps what is worked out once a tick, for all the pictures of that tick."""

    def __init__(self) -> None:
        self._tables: list[MarkTable] = []  # the latest
        self._strides: tuple[object, Array] = None, np.zeros(0)

    def table_of(self, marks: tuple[Mark, ...]) -> MarkTable:
        table = next((it for it in self._tables if it.given is marks), None) or MarkTable(marks)
        self._tables = [table, *(it for it in self._tables if it is not table)][:3]
        return table

    def place(self, scene: Scene) -> PlacedMarks:
        table = self.table_of(scene.whole[MARKS])
        points, heights = table.points.copy(), np.zeros(table.points.shape)
        is_shown = np.ones(points.shape, np.bool_)
        if scene.whole.earlier is not None and table.is_plain.any():
            points -= (1 - scene.whole.share) * self._strides_in(scene.whole, scene.whole.earlier)
        if (is_held := table.entities != 0).any():
            found = _find_bodies(scene, table.entities[is_held])
            points[is_held], heights[is_held], is_shown[is_held] = found
        if (bars := table.is_of("bar") & table.is_plain[:, 0]).any():
            is_shown[bars, 0] = ~_are_by_hidden_agents(scene, points[bars, 0])
        return PlacedMarks(table, points, heights[:, 0], is_shown[:, 0] & is_shown[:, 1])

    def _strides_in(self, frame: Frame, earlier: Frame) -> Array:
        before, after = self.table_of(earlier[MARKS]), self.table_of(frame[MARKS])
        if self._strides[0] != (key := (before, after, frame.share > 0)):
            self._strides = key, strides_between(before, after, *_motion_in(frame, earlier))
        return self._strides[1]


def _motion_in(frame: Frame, earlier: Frame) -> tuple[Array, Array]:
    """Where agents and things are at the end of a frame's tick, and how far they go in it."""
    agents, places = frame.agents, earlier.agents.find(frame.agents.ids)
    steps, is_old = np.zeros(len(places), POINT), places != NOBODY
    if frame.share > 0:
        steps[is_old] = (agents.at[is_old] - earlier.agents.at[places[is_old]]) / frame.share
    ends = Positions(agents.ids, agents.at + (1 - frame.share) * steps)
    things = replace(frame, agents=ends, earlier=None).placed(THINGS).table["at"]
    thing_steps = (things - frame.placed(THINGS).table["at"]) / (1 - frame.share)
    return np.r_[ends.at, things], np.r_[steps, thing_steps]


def _find_bodies(scene: Scene, entities: Array) -> tuple[Array, Array, Array]:
    """Where some agents and things are drawn, how high each reaches, and whether it shows."""
    frame, at, heights = scene.frame, np.zeros(len(entities), POINT), np.zeros(len(entities))
    is_shown = (places := frame.agents.find(entities)) != NOBODY
    rows = places[is_shown]
    at[is_shown] = frame.agents.at[rows]
    heights[is_shown] = sizes_of(frame[APPEARANCES].table, 2 * frame.radii)[rows] / 2
    if not is_shown.all():
        things = _things_shown(scene)
        is_thing = (found := Positions(things["entity"], things["at"]).find(entities)) != NOBODY
        things = things.take(found[is_thing])
        at[is_thing], heights[is_thing] = things["at"], sizes_of(things, _THING_SIZE) / 2
        is_shown |= is_thing
    is_shown[places != NOBODY] = _are_shown(scene, entities[places != NOBODY])
    return at, heights, is_shown


def _are_shown(scene: Scene, agents: Array) -> Array:
    """A mask of the agents, by entity, that neither fog, darkness nor their looks hide.

    The player knows where the fog's own team is, even in the dark.
    """
    frame = scene.frame
    is_shown = (places := frame.agents.find(agents)) != NOBODY
    rows = places[is_shown]
    looks, is_known = frame[APPEARANCES].table, scene.reveals(frame.agents.at[rows])
    if scene.fog:
        is_known |= looks["team"][rows] == scene.fog.team
    is_shown[is_shown.copy()] = is_known & ~looks["is_hidden"][rows]
    return np.asarray(is_shown)


def _things_shown(scene: Scene) -> Array:
    """Their records, in order of entity."""
    things = scene.frame.placed(THINGS).table
    is_seen, is_carried = scene.reveals(things["at"]), things["is_carried"]
    is_seen[is_carried] = _are_shown(scene, things["agent"][is_carried])
    things = things.compress(is_seen & ~things["is_hidden"])
    return things.take(things["entity"].argsort())


def _are_by_hidden_agents(scene: Scene, points: Array) -> Array:
    """A mask of the points whose nearest agent is close by and hidden."""
    everyone = scene.whole.agents
    if (is_shown := _are_shown(scene, everyone.ids)).all():
        return np.zeros(len(points), np.bool_)
    gaps, owners = (it[:, 0] for it in nearest(everyone.at, points))
    return np.asarray((gaps <= scene.whole.radii[owners] + _BAR_REACH) & ~is_shown[owners])
