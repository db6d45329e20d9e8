"""What the viewer tells of a level and a player does not see: markers, links, arrows and names."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import LevelDoor, Link, Marker, Terrain
from footfall.components.records import POINT
from footfall.game.recording.construction import Construction, differences
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.labels import Rank
from footfall.game.tools.viewer.drawing.painter import NO_FIGURE, Figure, Painter
from footfall.game.tools.viewer.drawing.palette import Colour, faded
from footfall.systems.spatial.cell_grid import inside
from footfall.systems.spatial.vectors import unit

_MOST_LABELS = 30
_ARROW, _LEAST_ARROW = 0.6, 12  # m and pixels long, on a one-way door
_ARROW_TAILS = -0.5, 0.15 + 0.3j, 0.15 - 0.3j  # in its lengths; each stroke goes to the tip


class _PartLabels:
    """The labels of one kind of part. `label_of` gives a text and a point, once for each."""

    def __init__(self, label_of: Callable[[Any], tuple[str, complex]]) -> None:
        self._label_of, self._parts = label_of, cast(Sequence[Any], ())
        self._texts: dict[int, str] = {}  # by the part's id
        self._points: dict[int, complex] = {}
        self._at = np.zeros(0, POINT)

    def show(self, parts: Sequence[Any]) -> bool:
        """Follow the parts, and return whether they have changed."""
        (gone, come), self._parts = differences(self._parts, parts), parts
        for part in gone:
            del self._texts[id(part)], self._points[id(part)]
        for part in come:
            self._texts[id(part)], self._points[id(part)] = self._label_of(part)
        if gone or come:
            self._at = np.array([*self._points.values()], POINT)
        return bool(gone or come)

    def draw(self, painter: Painter, colour: Colour, anchor: float, rise: float) -> None:
        """Draw those in view, unless they are too many to read."""
        if 0 < len(shown := np.flatnonzero(inside(self._at, painter.camera.box))) <= _MOST_LABELS:
            texts = [*self._texts.values()]
            for index in shown:
                painter.label(
                    texts[index], self._at[index], colour, (0.5, anchor), rise, Rank.PLACE
                )


class Annotations:
    """Those of one level. `show` redoes only what has changed."""

    def __init__(self) -> None:
        self._terrain_labels = _PartLabels(_terrain_label)
        self._door_labels = _PartLabels(_door_label)
        self._marker_labels = _PartLabels(_marker_label)
        self._built, self._zones = Construction((), (), (), (), ()), NO_FIGURE
        self._arrows, self._pins = np.zeros((0, 2), POINT), list[complex]()

    def show(self, built: Construction) -> None:
        if built is self._built:
            return
        self._built = built
        self._terrain_labels.show(built.terrain)
        if self._door_labels.show(built.doors):
            arrows = [_arrow(door) for door in built.doors if door.one_way]
            self._arrows = np.array(arrows, POINT).reshape(-1, 2)
        if self._marker_labels.show(built.markers):
            places = [*map(_shape_of, built.markers)]
            self._zones = Figure([it if it.area else it.buffer(0.02) for it in places])
            self._pins = [_label_point(place) for place in places if not place.area]

    def draw_zones(self, painter: Painter) -> None:
        painter.figure(self._zones, faded(palette.GREEN, 0.04), faded(palette.GREEN, 0.4), dash=4)

    def draw_signs(self, painter: Painter, is_over_art: bool) -> None:
        """Draw all that lies over the walls."""
        middles, ways = self._arrows.T
        ways = ways * max(_ARROW, _LEAST_ARROW / painter.camera.zoom)
        for tail in _ARROW_TAILS if len(ways) else ():
            painter.lines(middles + ways * tail, middles + ways / 2, palette.TEXT, 2)
        _draw_links(painter, self._built.links)
        painter.discs(self._pins, 0.0, palette.GREEN, least=5, ring=1.5)
        for labels, colour, anchor, rise in (
            (self._terrain_labels, palette.DIM_TEXT, 0.5, 0),
            (self._door_labels, palette.PINK, 0.0, 4),
            (self._marker_labels, palette.GREEN, 1.0, -8),
        ):
            labels.draw(painter, palette.TEXT if is_over_art else colour, anchor, rise)


def _draw_links(painter: Painter, links: Sequence[Link]) -> None:
    starts, ends = [complex(*it.start) for it in links], [complex(*it.end) for it in links]
    painter.lines(starts, ends, faded(palette.PINK, 0.5), dash=6)
    painter.discs(starts + ends, 0.25, palette.PINK, least=4, ring=1.5)
    entries = starts + [complex(*link.end) for link in links if not link.one_way]
    painter.discs(entries, 0.12, palette.PINK, least=2)


def _label_point(shape: BaseGeometry) -> complex:
    return complex(*shape.point_on_surface().coords[0])


def _door_label(door: LevelDoor) -> tuple[str, complex]:
    notes = ["automatic"] * door.automatic + [f"key: {door.key}"] * (door.key is not None)
    notes += [] if door.max_flow is None else [f"{door.max_flow:.3g}/s"]
    text = f"{door.name} ({', '.join(notes)})" if notes else door.name
    return text, complex(door.shape.centroid.x, door.shape.bounds[3])


def _arrow(door: LevelDoor) -> tuple[complex, complex]:
    """The middle of a one-way door, and the unit vector of its direction."""
    return _label_point(door.shape), unit(complex(*door.one_way or ()))


def _terrain_label(patch: Terrain) -> tuple[str, complex]:
    effect = f"speed {patch.speed:.3g}" if patch.speed != 1 else f"cost {patch.cost:.3g}"
    return patch.name or effect, _label_point(patch.shape)


def _marker_label(marker: Marker) -> tuple[str, complex]:
    return marker.name, _label_point(_shape_of(marker))


def _shape_of(marker: Marker) -> BaseGeometry:
    return shapely.Point(marker.place) if isinstance(marker.place, tuple) else marker.place
