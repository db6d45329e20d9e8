"""Lights, and the light that is everywhere."""

from dataclasses import dataclass
from functools import partial
from inspect import Parameter
from typing import Any

import numpy as np

from footfall.components.atomic import atomic_members
from footfall.components.body import MAX_COORDINATE
from footfall.components.columns import Columns, Field, signature_of
from footfall.components.errors import number, require
from footfall.components.frame_parts import PLACE_FIELDS, EntityTable, WorldPart
from footfall.components.looks import Color, read_color, rgba
from footfall.components.records import bounded, record
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows, table

LIT = 0.5  # the least light by which a `Vision` sees beyond its `dark_range`
_HAS_COLOR = 1 << 24  # beside a colour's three bytes, so that black is not 0
# It is apart from the range, so that a light with no colour is saved and hashed without it.
LIGHT_COLORS = table("light colors", rgb=bounded(np.int32, 0, 2 * _HAS_COLOR - 1))


@atomic_members
class Light(Columns, is_role=True):
    """Makes an agent or a thing shine. What stops sight casts a shadow.

    At a distance `d` it adds `1 - (d / range)²` to `sim.ambient`. A `range` of 0 puts it out.
    `color` is as a `Look` takes it, and only tints the picture.
    """

    __slots__ = ()
    range: Field[float] = Field(float, 6.0, partial(number, least=0, most=MAX_COORDINATE))

    def __init__(self, *values: Any, color: Color = None, **named: Any) -> None:
        super().__init__(*values, **named)
        self.color = color

    @property
    def color(self) -> Color:
        """As "#rrggbb"; or None for the usual, which is a warm white."""
        if (home := self._home) is None:
            return self._own.get("color")
        number = home[LIGHT_COLORS]["rgb"].item(self._row)
        return f"#{number % _HAS_COLOR:06x}" if number else None

    @color.setter
    def color(self, value: Color) -> None:
        parts = () if value is None else rgba(read_color(value))[:3]
        text = "#" + bytes(round(255 * part) for part in parts).hex() if parts else None
        if (home := self._home) is None:
            self._own["color"] = text
        else:
            home.check((LIGHT_COLORS, "rgb"), text)
            home.write((LIGHT_COLORS, "rgb"), self._row, _number_of(text))

    def _options(self) -> dict[str, Any]:
        return {"color": self.color} if self._home is None and self.color else {}

    def _values(self) -> dict[str, Any]:
        values = {name: it for name, it in super()._values().items() if name != "color"}
        return values | ({"color": self.color} if self.color else {})

    def _attach(self, home: Rows, row: int, kind: type[Columns]) -> None:
        home[LIGHT_COLORS]["rgb"][row] = _number_of(self._own.get("color"))
        super()._attach(home, row, kind)

    def _detach(self) -> None:
        home = self._home
        super()._detach()
        if home is not None:
            home.clear(LIGHT_COLORS, self._row)


_COLOR = Parameter("color", Parameter.KEYWORD_ONLY, default=None)
Light.__signature__ = signature_of(Light, _COLOR)  # type: ignore[attr-defined]


def _number_of(color: str | None) -> int:
    return _HAS_COLOR | int(color[1:], 16) if color else 0


@dataclass
class AmbientLight(Resource, key="ambient"):
    level: float = 1.0

    def check_loaded_store(self, store: Store) -> None:
        require(0.0 <= self.level <= 1.0, "the ambient light is out of range")


# Frames have these only while the ambient light is under 1.
AMBIENT = WorldPart("ambient", "the light", float, is_valid=lambda it: all(0 <= x < 1 for x in it))
LIGHTS = EntityTable("lights", "a light", record(**PLACE_FIELDS, range=np.float32, rgb=np.int32))
