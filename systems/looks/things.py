"""Puts things and shots into frames. Those at rest cost a comparison, and are shared by frames."""

from collections import ChainMap
from typing import Annotated

import numpy as np

from footfall.components import Position
from footfall.components.frame_parts import EntityRecords
from footfall.components.looks import LOOKS, STYLE_FIELDS, STYLES, THINGS, StringTable
from footfall.components.records import NOBODY, Array, Ints
from footfall.components.tables import ENTITIES
from footfall.components.things import (
    CARRIERS,
    ThingEntity,
    ThingTables,
    points_of,
    tables_of,
)
from footfall.systems.jit.compiled import entry
from footfall.systems.looks.posing import thing_styles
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
            is_turning = records["is_carried"] & (records["pose"] != 0)
            self._moving = rows[(records["step"] != 0) | records["is_shot"] | is_turning]
            strings = ChainMap(self._world.resource(StringTable).strings, self._colours.strings)
            self._latest = self._latest.updated(rows, records, strings)
        return self._latest

    def _changed_rows(self) -> Array:
        others = self._others
        columns = {"at": points_of(others).view(np.int64), "carrier": others[CARRIERS]["row"]}
        is_changed = np.zeros(others.size, np.bool_)
        if self._commands != (commands := (others.version, self._world.store.commands)):
            self._commands = commands
            is_changed |= columns["carrier"] != NOBODY  # the row may be another agent's by now
            columns["entity"], columns["look"] = others[ENTITIES], others[LOOKS].view(np.int64)
            if others.has_made(STYLES):
                columns["style"] = others[STYLES].view(np.int64)
            columns["is_thing"] = others.has(ThingEntity) & others.has(Position)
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
        records = np.zeros(len(rows), THINGS.dtype)
        others, agents = self._world.store.others, self._world.agents[ENTITIES]
        rate = float(self._world.clock.rate)
        _fill_records(tables_of(others), others[LOOKS], agents, rows, rate, records)
        if others.has_made(STYLES):
            shown = np.flatnonzero(records["entity"])
            styles = thing_styles(self._world, rows[shown])
            for name in (*STYLE_FIELDS, "pose"):
                records[name][shown] = styles[name]
        if (plain := np.flatnonzero(records["team"] * (records["color"] == 0))).size:
            records["color"][plain] = self._colours.of(records["team"][plain])
        return records


@entry
def _fill_records(
    things: ThingTables,
    looks: Annotated[Array, LOOKS],
    agents: Ints,
    rows: Ints,
    tick_rate: float,
    records: Annotated[Array, THINGS.dtype],
) -> None:
    for index in range(len(rows)):
        row, record = rows[index], records[index]
        look, shot, carrier = looks[row], things.shots[row], things.carriers[row].row
        # A shot that has ended is there for the recorder, but gone by the end of the tick.
        if not (things.is_thing[row] and things.has_position[row]) or shot.has_ended:
            continue
        record.entity = things.entities[row]
        record.color, record.image, record.label = look.color, look.image, look.label
        record.is_shot, record.radius, record.team = shot.is_shot, shot.radius, shot.team
        if carrier != NOBODY:
            record.agent, record.is_carried = agents[carrier], True
        else:
            record.at, record.step = things.at[row], things.velocity[row] * (1.0 / tick_rate)
            record.agent = shot.shooter
