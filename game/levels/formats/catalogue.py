"""Lists a map's objects for `level.objects`."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.game.files import MAX_FILE_BYTES
from footfall.game.levels.objects import MapObject
from footfall.game.levels.pixels import PixelFrame
from footfall.systems.arguments import read_points

_VERTEX_BYTES = 16


class Catalogue:
    """Never refuses a map, since its ground may be sound: what cannot be listed gets a note."""

    def __init__(self, frame: PixelFrame, notes: list[str]) -> None:
        self._frame, self._notes = frame, notes
        self._room = MAX_FILE_BYTES  # templates let a small file ask for far more
        self.objects: list[MapObject] = []

    def add(
        self,
        name: str,
        kind: str,
        layer: str,
        properties: Mapping[str, Any],
        draw: Callable[[], Sequence[BaseGeometry]],
    ) -> BaseGeometry | None:
        """`draw` gives its shapes in pixels. Returns them as one, in metres, if it was listed."""
        if self._room < 0:
            return None
        try:
            shape, text = self._in_metres(draw), json.dumps(properties)
        except (FootfallError, shapely.errors.ShapelyError, RecursionError):
            self._notes.append(
                f"left out of the objects: one on the layer {layer!r} that is out of range, "
                "or whose properties nest too deeply"
            )
            return None
        self._room -= len(text) + _VERTEX_BYTES * int(shapely.get_num_coordinates(shape))
        if self._room < 0:
            self._notes.append(f"left out of the objects: all past {MAX_FILE_BYTES >> 20} MB")
            return None
        self.objects.append(MapObject(name, kind, layer, shape, text))
        return shape

    def _in_metres(self, draw: Callable[[], Sequence[BaseGeometry]]) -> BaseGeometry:
        with np.errstate(all="ignore"):
            shapes = shapely.transform(np.array(draw(), object), self._frame.to_metres)
        read_points(shapely.get_coordinates(shapes), "a shape")
        mended = [each if each.is_valid else shapely.make_valid(each) for each in shapes]
        shape: BaseGeometry = mended[0] if len(mended) == 1 else shapely.union_all(mended)
        return shape
