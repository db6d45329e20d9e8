"""Lights, and the light that is everywhere."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from footfall.components.body import MAX_COORDINATE
from footfall.components.columns import Columns, Field
from footfall.components.errors import number, require
from footfall.components.frame_parts import PLACE_FIELDS, EntityTable, WorldPart
from footfall.components.records import record
from footfall.components.store import Resource, Store

LIT = 0.5  # the least light by which a `Vision` sees beyond its `dark_range`


class Light(Columns, is_role=True):
    """Makes an agent or a thing shine. What stops sight casts a shadow.

    At a distance `d` it adds `1 - (d / range)²` to `sim.ambient`. A `range` of 0 puts it out.
    """

    __slots__ = ()
    range: Field[float] = Field(float, 6.0, partial(number, least=0, most=MAX_COORDINATE))


@dataclass
class AmbientLight(Resource, key="ambient"):
    level: float = 1.0

    def check_loaded_store(self, store: Store) -> None:
        require(0.0 <= self.level <= 1.0, "the ambient light is out of range")


# Frames have these only while the ambient light is under 1.
AMBIENT = WorldPart("ambient", "the light", float, is_valid=lambda it: all(0 <= x < 1 for x in it))
LIGHTS = EntityTable("lights", "a light", record(**PLACE_FIELDS, range=np.float32))
