"""Built-in events as data: a tick's worth of one kind as arrays, and one of them as a row."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import require
from footfall.components.level_parts import LevelDoor, Wall
from footfall.components.records import NOBODY, POINT, Array, bounded, record

_ENTITY = bounded(np.int64, 0)  # 0 for none
EVENT = record(
    entity=_ENTITY,
    other=_ENTITY,
    shot=_ENTITY,
    at=POINT,
    normal=POINT,
    part=bounded(np.int64, NOBODY),  # its place in the batch's `parts`
)


class PlacedCrate(NamedTuple):
    outline: BaseGeometry  # about its centroid
    at: complex


# A marker's name, or what a shot hit if that was no body. It may be removed before the telling.
EventPart: TypeAlias = str | Wall | LevelDoor | PlacedCrate


class EventRow(NamedTuple):
    """A built-in event, before it has handles."""

    entity: int
    other: int | str | None  # an entity, or a marker's name
    at: complex
    shot: int = 0
    normal: complex = 0j
    solid: Wall | LevelDoor | PlacedCrate | None = None


class EventBatch(NamedTuple):
    """The events of one kind in one tick. It is a value: nobody writes to its table."""

    table: Annotated[Array, EVENT]
    parts: tuple[EventPart, ...] = ()  # markers are in order of name

    def check_loaded(self) -> None:
        require(self.table["part"] < len(self.parts), "an event's part is missing")

    def in_order(self) -> "EventBatch":
        """The same in the order of telling: by agent, and then by what it met."""
        if len(table := self.table) < 2:
            return self
        order = np.lexsort([table[name] for name in ("part", "other", "shot", "entity")])
        return EventBatch(table.take(order), self.parts)

    def rows(self, entities: Sequence[int] | None = None) -> Iterator[EventRow]:
        """The events of some entities, or all of them."""
        table = self.table
        if entities is not None and len(table):
            table = table[np.isin(table["entity"], entities)]
        for entity, other, shot, at, normal, place in table.tolist():
            part = None if place == NOBODY else self.parts[place]
            if isinstance(part, str):
                yield EventRow(entity, part, at)
            else:
                yield EventRow(entity, other or None, at, shot, normal, part)


NO_EVENTS = EventBatch(np.zeros(0, EVENT))


def event_batch(entities: Array, points: Array, others: Array | int = 0) -> EventBatch:
    """An event for each entity."""
    if not len(entities):
        return NO_EVENTS
    table = np.zeros(len(entities), EVENT)
    table["entity"], table["other"], table["at"], table["part"] = entities, others, points, NOBODY
    return EventBatch(table)
