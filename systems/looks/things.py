"""Puts things and shots into frames. Those at rest cost a comparison, and are shared by frames."""

from collections import ChainMap

import numpy as np

from footfall.components import Position
from footfall.components.frame_parts import EntityRecords
from footfall.components.looks import LOOKS, PARTS, THINGS, StringTable
from footfall.components.records import NOBODY, Array
from footfall.components.tables import ENTITIES
from footfall.components.things import CARRIERS, SHOTS, ThingEntity, points_of, velocities_of
from footfall.systems.looks.team_colours import TeamColours
from footfall.systems.plugin import PluginHost


class ThingTracker:
    """Finds which rows have changed since the last frame, and makes their records again."""

    def __init__(self, world: PluginHost, colours: TeamColours) -> None:
        self._world, self._others, self._colours = world, world.store.others, colours
        self._latest = THINGS.blank(0)
        self._seen: dict[str, Array] = {}  # copies of the columns that the records were made from
        self._commands: tuple[int, int] | None = None  # when they were last all compared
        self._moving = np.zeros(0, np.int64)  # rows

    def things(self) -> EntityRecords | None:
        """A record for each thing, in its row; or None if there are no things."""
        if not (self._others.row_of and self._others.has_any(ThingEntity)):
            return None
        if len(rows := self._changed_rows()):
            records = self._records_of(rows)
            self._moving = rows[(records["step"] != 0) | records["is_shot"]]
            strings = ChainMap(self._world.resource(StringTable).strings, self._colours.strings)
            self._latest = self._latest.updated(rows, records, strings)
        return self._latest

    def _changed_rows(self) -> Array:
        others = self._others
        columns = {"at": points_of(others).view(np.int64), "carrier": others[CARRIERS]["row"]}
        if self._commands != (commands := (others.version, self._world.store.commands)):
            self._commands = commands
            columns["entity"], columns["look"] = others[ENTITIES], others[LOOKS].view(np.int64)
            columns["is_thing"] = others.has(ThingEntity) & others.has(Position)
        is_changed = np.zeros(others.size, np.bool_)
        is_changed[self._moving] = True
        for name, now in columns.items():
            seen, width = self._seen.get(name, now[:0]), len(now) // others.size
            places = np.flatnonzero(now[: len(seen)] != seen)
            is_changed[places // width] = is_changed[len(seen) // width :] = True
            if len(seen) < len(now):
                self._seen[name] = now.copy()
            else:
                seen[places] = now[places]
        return np.flatnonzero(is_changed)

    def _records_of(self, rows: Array) -> Array:
        others, records = self._others, np.zeros(len(rows), THINGS.dtype)
        looks, shots, carriers = (others[it].take(rows) for it in (LOOKS, SHOTS, CARRIERS))
        records["entity"], records["at"] = others[ENTITIES][rows], points_of(others)[rows]
        records["step"] = velocities_of(others)[rows] / self._world.clock.rate
        for part in PARTS:
            records[part] = looks[part]
        for name in ("is_shot", "radius", "team"):
            records[name] = shots[name]
        records["agent"] = shots["shooter"]
        records["color"] = np.where(looks["color"], looks["color"], self._colours.of(shots["team"]))
        carried = np.flatnonzero(carriers["row"] != NOBODY)
        records["agent"][carried] = self._world.agents[ENTITIES][carriers["row"][carried]]
        records["is_carried"][carried], records["at"][carried], records["step"][carried] = 1, 0, 0
        # A shot that has ended is there for the recorder, but gone by the end of the tick.
        is_shown = others.has(ThingEntity)[rows] & others.has(Position)[rows] & ~shots["has_ended"]
        records[~is_shown] = np.zeros(1, THINGS.dtype)
        return records
