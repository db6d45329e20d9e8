"""Draws crates, and the doors and walls that have a look."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.frame_parts import Records
from footfall.components.level_parts import Wall
from footfall.components.looks import FIXTURES
from footfall.components.poses import ACTIVE
from footfall.components.records import POINT, Array, as_points
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.animation import OPEN_OPACITY, pictures_of
from footfall.game.tools.viewer.drawing.looks import EntityLabels, colours_of
from footfall.game.tools.viewer.drawing.outlines import outline_in, placing_on
from footfall.game.tools.viewer.drawing.painter import Figure
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprite_shaders import RIM, Shape
from footfall.game.tools.viewer.drawing.sprites import Sprites, in_view

_TOLERANCE = 1e-6  # m by which a piece of a carved wall may stick out of what is left of it
_NEARLY_ALL = 0.999  # of the rectangle round it, for a crate to be drawn as one


class LeftOut(NamedTuple):
    """What is drawn by its look, or not at all, rather than with the scenery."""

    walls: frozenset[Wall] = frozenset()  # of `frame.walls`
    doors: frozenset[str] = frozenset()  # names


_NOTHING = LeftOut()


def drawn_by_looks(frame: Frame) -> LeftOut:
    """The walls and doors that have an image or a colour, or are invisible.

    It is the same object for as long as they and the frame's walls stay the same.
    """
    if FIXTURES not in frame.parts:
        return _NOTHING
    table, strings = frame[FIXTURES].whole(), frame[FIXTURES].strings
    table = table.compress((table["entity"] != 0) & (table["crate"] == 0) & _replaces_plain(table))
    doors = tuple(strings[it] for it in table["door"].tolist() if it)
    outlines = tuple(map(strings.__getitem__, table["outline"][table["door"] == 0].tolist()))
    return _left_out(frame.walls if outlines else (), outlines, doors) if len(table) else _NOTHING


class FixtureLayers:
    """The crates of a frame, and its doors and walls that have looks. Most are `sprites`.

    Walls and doors without a picture lie flat, as do such crates if they are not rectangles.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene, frame = scene, scene.frame
        self.sprites: list[Sprites] = []
        self._flat: list[tuple[Figure, Colour]] = []
        value = frame[FIXTURES]
        table, self._strings = value.whole(), value.strings
        crates = frame.crates.find(table["crate"])
        table["at"][crates >= 0] = frame.crates.at[crates[crates >= 0]]
        is_there = (table["entity"] != 0) & ((table["crate"] == 0) | (crates >= 0))
        self._table = table.compress(is_there & ~table["is_hidden"])
        plain = self._add_looks(self._table) if len(self._table) else self._table
        if len(frame.crates.ids):
            own = table["crate"][(table["image"] != 0) | table["is_hidden"]]
            self._add_plain_crates(np.setdiff1d(own, plain["crate"]), plain)

    def draw_flat(self) -> None:
        for figure, colour in self._flat:
            red, green, blue = (it + RIM * (1 - it) for it in colour[:3])
            self._scene.painter.figure(figure, colour, (red, green, blue, max(colour[3], 0.5)))

    def labels(self) -> list[EntityLabels]:
        table = self._table.compress(self._table["label"] != 0)
        shapes = [outline_in(self._strings[it]).shape for it in table["outline"].tolist()]
        left, bottom, right, top = shapely.bounds(shapes).reshape(-1, 4).T
        at = table["at"] + (left + right + 1j * (bottom + top)) / 2
        heights = np.where(table["size"] > 0, table["size"], top - bottom) / 2
        return [EntityLabels(table["label"], self._strings, table["entity"], at, heights)]

    def _add_looks(self, table: Array) -> Array:
        """Make ready all but the crates that have no picture, and give the records of those."""
        is_door, is_open = table["door"] != 0, np.zeros(len(table), np.bool_)
        names = map(self._strings.__getitem__, table["door"][is_door].tolist())
        is_open[is_door] = [self._scene.frame.doors.get(name, True) for name in names]
        table["pose"][is_door] = ACTIVE * is_open[is_door]
        is_plain = _replaces_plain(table)
        for are_doors in (False, True):
            if len(rows := np.flatnonzero((is_door == are_doors) & (table["image"] != 0))):
                is_plain[rows] = ~self._add_pictures(table.take(rows), are_doors)
        is_crate = table["crate"] != 0
        self._add_flat(table.compress(is_plain & ~is_door & ~is_crate), palette.WALL, 1.0)
        self._add_flat(table.compress(is_plain & is_door & ~is_open), palette.PINK, 1.0)
        self._add_flat(table.compress(is_plain & is_open), palette.PINK, OPEN_OPACITY)
        return table.compress(is_plain & is_crate)

    def _add_pictures(self, table: Array, are_doors: bool) -> Array:
        """Make sprites of those whose images can be read, and give a mask of them."""
        scene, looks = self._scene, Records(table, self._strings)
        view = scene.frame, scene.assets
        cutouts, which, clips = pictures_of(
            looks, table["pose"], table["entity"], *view, are_doors=are_doors
        )
        if len(found := np.flatnonzero(clips["count"])):
            is_wall = (table["crate"] == 0) & (not are_doors)
            columns = clips["width"], clips["height"], table["size"], clips["rotates"], is_wall
            texts = tuple(map(self._strings.__getitem__, table["outline"][found].tolist()))
            owners, centres, across, up = _placed(texts, np.column_stack(columns)[found].tobytes())
            owners, colours = found[owners], np.ones((len(owners), 4), np.float32)
            centres, colours[:, 3] = centres + table["at"][owners], clips["opacity"][owners]
            sprites = Sprites(cutouts, which[owners], centres, across, up, centres.imag, colours)
            is_seen = in_view(scene.painter, centres, np.abs(across) + np.abs(up))
            self.sprites.append(sprites.some(np.flatnonzero(is_seen)))
        return np.asarray(clips["count"] > 0)

    def _add_flat(self, table: Array, usual: Colour, opacity: float) -> None:
        numbers = np.unique(table["color"])
        for number, colour in zip(numbers, colours_of(numbers, self._strings, usual), strict=True):
            outlines = table["outline"][table["color"] == number].tolist()
            figure = _figure_of(tuple(map(self._strings.__getitem__, outlines)))
            self._flat.append((figure, palette.faded(tuple(colour), colour[3] * opacity)))

    def _add_plain_crates(self, left_out: Array, coloured: Array) -> None:
        """Make ready the crates but for some numbers, given the records of those with colours."""
        frame = self._scene.frame
        (numbers, at), paints = frame.crates, np.zeros(len(frame.crates.ids), np.int64)
        paints[frame.crates.find(coloured["crate"])] = coloured["color"]
        shapes = np.array([frame.crate_shapes[it] for it in numbers.tolist()], object)
        is_seen = in_view(self._scene.painter, at, np.abs(shapely.bounds(shapes)).max(axis=1))
        rows = np.flatnonzero(is_seen & ~np.isin(numbers, left_out))
        shapes, at = shapes[rows], at[rows]
        colours = colours_of(paints[rows], self._strings, palette.CRATE)
        boxes = shapely.oriented_envelope(shapes)
        is_box = shapely.area(shapes) >= _NEARLY_ALL * shapely.area(boxes)
        corners = as_points(shapely.get_coordinates(boxes[is_box])).reshape(-1, 5)
        across, up = np.diff(corners[:, :3]).T / 2
        which, centres = np.full(len(across), Shape.BOX.value), at[is_box]
        self.sprites.append(Sprites([], which, centres, across, up, centres.imag, colours[is_box]))
        for colour in np.unique(colours[~is_box], axis=0):
            alike = ~is_box & (colours == colour).all(axis=1)
            self._flat.append((_figure_at(shapes[alike], at[alike]), tuple(colour)))


def crate_figure(frame: Frame, but_for: Collection[int] = ()) -> Figure:
    is_shown = ~np.isin(frame.crates.ids, list(but_for))
    shapes = [frame.crate_shapes[number] for number in frame.crates.ids[is_shown].tolist()]
    return _figure_at(shapes, frame.crates.at[is_shown])


def _figure_at(shapes: Collection[BaseGeometry], points: Array) -> Figure:
    pairs = zip(shapes, points, strict=True)
    return Figure([affinity.translate(shape, at.real, at.imag) for shape, at in pairs])


def _replaces_plain(table: Array) -> Array:
    return np.asarray((table["image"] != 0) | (table["color"] != 0) | table["is_hidden"])


@lru_cache(4)
def _left_out(
    walls: tuple[Wall, ...], outlines: tuple[str, ...], doors: tuple[str, ...]
) -> LeftOut:
    """A frame knows its walls only by their shapes, and a carved one by its pieces."""
    tree = shapely.STRtree([wall.shape for wall in walls])
    within = tree.query(np.array([*map(_widened, outlines)], object), "covers")[1]
    return LeftOut(frozenset(walls[it] for it in within.tolist()), frozenset(doors))


@lru_cache(1 << 15)
def _widened(text: str) -> BaseGeometry:
    return outline_in(text).shape.buffer(_TOLERANCE, join_style="mitre")


@lru_cache(64)
def _figure_of(outlines: tuple[str, ...]) -> Figure:
    return Figure([outline_in(text).shape for text in outlines])


@lru_cache(8)
def _placed(outlines: tuple[str, ...], details: bytes) -> tuple[Array, Array, Array, Array]:
    """For every copy of a picture: which outline it is on, its centre, `across` and `up`.

    `details` are the rest of what `placing_on` takes, as a row of floats for each.
    """
    rows = np.frombuffer(details).reshape(len(outlines), -1).tolist()
    placings = [placing_on(text, *row) for text, row in zip(outlines, rows, strict=True)]
    centres, across, up = zip(*placings, strict=True)
    owners = np.repeat(np.arange(len(outlines)), [*map(len, centres)])
    return (
        owners,
        np.concatenate(centres),
        np.array(across, POINT)[owners],
        np.array(up, POINT)[owners],
    )
