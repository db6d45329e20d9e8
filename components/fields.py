"""Fields, which are grids of floats over the level, and fogs, which each have two."""

from dataclasses import dataclass, field
from enum import IntFlag
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components.frame_parts import GridPart
from footfall.components.level_parts import ENGINE_MADE
from footfall.components.records import NOBODY, Array, Bounds, bounded
from footfall.components.store import Resource
from footfall.components.tables import Rows

MIN_CELL, MAX_CELL = 1e-4, 1e8  # m
MAX_VALUE = 1e100  # either way, for what is written or added
_VALUE = bounded(np.float64, -1e200, 1e200)  # which no run has the time to add up to

Values: TypeAlias = Annotated[Array, np.float64, 2]  # [row, column]
BitGrid: TypeAlias = Annotated[Array, np.int64, 2]  # [column // 64, row]: a bit for each cell


@dataclass(eq=False)
class FieldEntity:
    """Marks the entity of a field or a fog."""


ENGINE_MADE[FieldEntity] = "use sim.add_field or add_fog"


@dataclass
class FieldState:
    """Square cells from the level's lower left corner. Rows go with y, and columns with x."""

    name: str  # for a fog's, the team's
    origin: complex
    cell: Annotated[float, Bounds(MIN_CELL, MAX_CELL)]  # m
    values: Annotated[Array, _VALUE, 2]  # [row, column]; written in place


@dataclass
class FogState:
    """What a team sees. A renewal may take some ticks, and `now` changes only as that ends."""

    now: FieldState
    ever: FieldState
    shown: BitGrid  # what the last renewal saw, so that the next writes only what differs
    # The renewal in hand
    ground: BitGrid  # the cells that nothing opaque stood on as it began
    unseen: BitGrid  # those of them that nobody has seen yet
    maybe_lit: BitGrid  # those of them whose light has yet to be looked at
    next_row: Annotated[int, Bounds(NOBODY)] = 0  # the agent whose turn is next; NOBODY after all
    work: Annotated[int, Bounds(0)] = 0  # done so far
    ticks_left: Annotated[int, Bounds(1)] = 1
    work_each: Annotated[float, Bounds(0)] = 100.0  # for a viewer, in the last renewal with any
    is_edited: bool = False  # users have written to its fields, so the next writes every cell

    @property
    def team(self) -> str:
        return self.now.name


@dataclass
class Fields(Resource, key="fields"):
    """Every field and fog, by entity, and so in the order of adding."""

    fields: dict[int, FieldState] = field(default_factory=dict)
    fogs: dict[int, FogState] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        fields = [(entity, vars(each)) for entity, each in self.fields.items()]
        fogs = [
            (entity, vars(each) | {"now": vars(each.now), "ever": vars(each.ever)})
            for entity, each in self.fogs.items()
        ]
        return fields, fogs


class FogCell(IntFlag):
    """The bits of a cell in `FOGS`."""

    EVER = 1
    NOW = 2
    COVERED = 4  # something opaque stands on its centre


FIELDS = GridPart("fields", "a field")
FOGS = GridPart("fogs", "a fog")  # each is named after its team
