"""Draws what a program has drawn with `sim.draw`, in three layers, and what it asks."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import compress, repeat
from operator import attrgetter
from weakref import WeakKeyDictionary

import numpy as np
import shapely

from footfall.components.fields import FogCell
from footfall.components.input import QUESTION
from footfall.components.marks import MARKS, Mark
from footfall.components.records import Array, as_pairs, as_points
from footfall.game.recording.assets import Assets
from footfall.game.tools.viewer.drawing.buttons import button_of
from footfall.game.tools.viewer.drawing.captions import colour_of, draw_banners, draw_captions
from footfall.game.tools.viewer.drawing.dialogue import draw_dialogue
from footfall.game.tools.viewer.drawing.labels import NO_BOXES, LabelLayout, Rank
from footfall.game.tools.viewer.drawing.mark_places import MarkPlacer
from footfall.game.tools.viewer.drawing.mark_table import KINDS
from footfall.game.tools.viewer.drawing.painter import Figure, figure_of_wkt
from footfall.game.tools.viewer.drawing.palette import Colour
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.sprites import StandingPictures, draw_pictures
from footfall.game.tools.viewer.drawing.text import Font, render_text
from footfall.game.tools.viewer.drawing.widgets import draw_buttons
from footfall.systems.arguments import parse_wkt

_STROKE = 1.5  # pixels
_MOST_TEXTS = 500
_MOST_RUNS = 200  # of marks of one kind in a layer, beyond which all of a kind go together
_SCREEN_TEXT_SIZE, _SCREEN_BAR_WIDTH = 18, 160  # pixels
_BAR_WIDTH, _IMAGE_SIZE = 1.0, 1.0  # m
_BAR_HEIGHT, _SCREEN_BAR_HEIGHT = 0.15, 0.1  # of its width
_LEAST_BAR = 10.0, 3.0  # pixels wide and high, unless its size is given
_BAR_FILL: Colour = 0.33, 0.8, 0.36, 1.0
_BAR_BACK: Colour = 0.04, 0.05, 0.07, 0.85
_GAP = 3.0  # pixels between a body and what is above it

# What one picture leaves for the next. Each renderer has assets of its own.
_MEMORY = WeakKeyDictionary[Assets, tuple[MarkPlacer, LabelLayout]]()


def draw_marks_below(scene: Scene) -> None:
    """Draw the marks that go under the agents: filled areas and discs."""
    _settle_place_names(scene)
    if scene.frame[MARKS]:
        _MarkLayers(scene).draw_in_world("area", "disc")


def draw_marks_above(scene: Scene) -> None:
    """Draw the marks that go over the agents, and then every label that there is room for."""
    bars = NO_BOXES
    if scene.frame[MARKS]:
        layers = _MarkLayers(scene)
        layers.draw_in_world("circle", "line", "outline", "image", "bar")
        layers.add_texts()
        bars = layers.bar_boxes
    scene.painter.draw_labels(_memory_of(scene)[1], bars, scene.is_game)


def draw_hud(scene: Scene) -> None:
    """Draw the marks that are placed on the screen, then captions, banners and the question."""
    painter, frame = scene.painter, scene.frame
    painter.draw_labels()
    if frame[MARKS]:
        (layers := _MarkLayers(scene)).draw_on_screen()
        draw_captions(painter, layers.with_words("caption"), scene.is_game)
        draw_banners(painter, layers.with_words("banner"))
    for question in frame[QUESTION]:
        draw_dialogue(painter, question)


def _settle_place_names(scene: Scene) -> None:
    """The labels so far are the level's. They give way to others, and fog hides unseen ones."""
    labels = [label._replace(rank=Rank.PLACE) for label in scene.painter.labels]
    if scene.fog and labels:
        is_known = scene.fog.covers(np.array([label.at for label in labels]), FogCell.EVER)
        labels = [*compress(labels, is_known)]
    scene.painter.labels = labels


def _memory_of(scene: Scene) -> tuple[MarkPlacer, LabelLayout]:
    return _MEMORY.setdefault(scene.assets, (MarkPlacer(), LabelLayout()))


class _MarkLayers:
    """Draws one picture's marks, a run of one kind at a time. `rows` are those of the table."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._painter = scene, scene.painter
        self._table, self._points, self._heights, self._is_shown = _memory_of(scene)[0].place(scene)
        self._size = complex(scene.painter.camera.width, scene.painter.camera.height)
        self._stacks: dict[int, float] = {}  # by entity: the pixels of bars and text above it
        self.bar_boxes = NO_BOXES  # those in the world, in pixels
        self._drawers: dict[str, Callable[[Array, bool], None]] = {
            "area": self._draw_shapes,
            "outline": self._draw_shapes,
            "disc": self._draw_circles,
            "circle": self._draw_circles,
            "line": self._draw_lines,
            "image": self._draw_images,
            "bar": self._draw_bars,
            "text": self._draw_screen_texts,
            "button": self._draw_buttons,
        }

    def with_words(self, kind: str) -> list[Mark]:
        return [it for it in self._table.marks[self._table.is_of(kind)] if it.words.strip()]

    def draw_in_world(self, *kinds: str) -> None:
        is_chosen = self._is_shown & ~self._table.on_screen & self._table.is_of(*kinds)
        for kind, rows in self._runs(is_chosen):
            self._drawers[kind](rows, False)

    def draw_on_screen(self) -> None:
        self._points = _on_screen(self._points, self._size)
        with self._painter.in_pixels():
            for kind, rows in self._runs(self._table.on_screen & self._table.is_of(*self._drawers)):
                self._drawers[kind](rows, True)

    def add_texts(self) -> None:
        """Hand those in the world to the painter, as labels that the others give way to."""
        table, painter = self._table, self._painter
        is_near = np.abs(self._points[:, 0] - painter.camera.centre) * painter.camera.zoom
        is_chosen = table.is_of("text") & ~table.on_screen & (is_near <= abs(self._size))
        for row in np.flatnonzero(is_chosen & self._is_shown)[:_MOST_TEXTS].tolist():
            mark, entity = table.marks[row], int(table.entities[row, 0])
            font = Font(max(round(mark.size), 1)) if mark.size else painter.font
            at, rise = self._points[row, 0] + 1j * self._heights[row], 0.0
            if entity:
                rise = self._stacks.get(entity, _GAP)
                self._stacks[entity] = rise + font.leading * len(mark.words.splitlines())
            anchor = 0.5, 0.0 if entity else 0.5
            painter.label(mark.words, at, colour_of(mark), anchor, rise, Rank.OWN, font=font)

    def _runs(self, is_chosen: Array) -> Iterator[tuple[str, Array]]:
        rows = np.flatnonzero(is_chosen)
        kinds = self._table.kinds[rows]
        if np.count_nonzero(np.diff(kinds)) >= _MOST_RUNS:
            _, firsts, which = np.unique(kinds, return_index=True, return_inverse=True)
            rows = rows[firsts[which].argsort(kind="stable")]
            kinds = self._table.kinds[rows]
        for run in np.split(rows, np.flatnonzero(np.diff(kinds)) + 1) if len(rows) else ():
            yield KINDS[self._table.kinds[run[0]]], run

    def _draw_shapes(self, rows: Array, on_screen: bool) -> None:
        for mark in self._table.marks[rows]:
            shape = (
                _screen_figure(mark.words, self._size) if on_screen else figure_of_wkt(mark.words)
            )
            fill, edge = (colour_of(mark), None) if mark.kind == "area" else (None, colour_of(mark))
            self._painter.figure(shape, fill, edge)

    def _draw_circles(self, rows: Array, on_screen: bool) -> None:
        table = self._table
        ring = _STROKE * (table.marks[rows[0]].kind == "circle")
        radii, colours = table.numbers[rows, 2], table.colours[rows]
        self._painter.discs(self._points[rows, 0], radii, colours, ring=ring)

    def _draw_lines(self, rows: Array, on_screen: bool) -> None:
        starts, ends = self._points[rows].T
        self._painter.lines(starts, ends, self._table.colours[rows], _STROKE)

    def _draw_images(self, rows: Array, on_screen: bool) -> None:
        table, paths = self._table, [*map(attrgetter("words"), self._table.marks[rows])]
        found = {it: image for it in sorted(set(paths)) if (image := self._scene.assets.image(it))}
        if not found:
            return
        codes = {path: code for code, path in enumerate(found)}
        which = np.fromiter(map(codes.get, paths, repeat(-1)), np.int64)
        rows, which = rows[which >= 0], which[which >= 0]
        sides = np.array([image.size for image in found.values()], float)[which]
        longest = sides.max(axis=1)
        sizes = np.where(
            table.sizes[rows], table.sizes[rows], longest if on_screen else _IMAGE_SIZE
        )
        spans = as_points(sides * (sizes / longest)[:, None])
        centres = self._corners(rows, spans) + spans / 2 if on_screen else self._points[rows, 0]
        across, up = spans.real / 2 + 0j, 0.5j * spans.imag
        depths, opacities = -np.arange(len(rows), dtype=float), table.numbers[rows, 2].clip(0, 1)
        pictures = StandingPictures(
            [*found.values()], which, centres, across, up, depths, opacities
        )
        draw_pictures(self._painter, pictures)

    def _draw_bars(self, rows: Array, on_screen: bool) -> None:
        table, camera = self._table, self._painter.camera
        usual = _SCREEN_BAR_WIDTH if on_screen else max(_BAR_WIDTH * camera.zoom, _LEAST_BAR[0])
        widths = np.where(table.sizes[rows], table.sizes[rows] * camera.zoom, usual)
        heights = widths * (_SCREEN_BAR_HEIGHT if on_screen else _BAR_HEIGHT)
        given = table.numbers[rows, 3] * camera.zoom
        heights = np.where(given > 0, given, heights.round().clip(_LEAST_BAR[1], 20))
        spans = widths + 1j * heights
        corners = self._corners(rows, spans) if on_screen else self._stacked(rows, spans)
        boxes = np.c_[as_pairs(corners), as_pairs(corners + spans)]
        fills = np.where(table.has_colour[rows, None], table.colours[rows], _BAR_FILL)
        rims, shares = (heights // 7).clip(1, 2) * (heights > 2), table.numbers[rows, 2].clip(0, 1)
        rims = np.minimum(rims, heights / 6)
        self._painter.boxes(boxes, fills, _BAR_BACK, radius=heights / 4, rim=rims, filled=shares)
        if not on_screen:
            self.bar_boxes = np.r_[self.bar_boxes, boxes]

    def _stacked(self, rows: Array, spans: Array) -> Array:
        """The corners of bars in the world. An entity's go above it, each over the last."""
        camera, entities = self._painter.camera, self._table.entities[rows, 0]
        tops = self._points[rows, 0] + 1j * self._heights[rows]
        corners = (tops - camera.centre) * camera.zoom + (self._size - spans) / 2
        held = np.flatnonzero(entities)
        held = held[entities[held].argsort(kind="stable")]
        owners, steps = entities[held].tolist(), spans.imag[held] + 1
        below = np.cumsum(steps) - steps
        rises = below - below[np.searchsorted(entities[held], entities[held])]
        rises += np.fromiter(map(self._stacks.get, owners, repeat(_GAP)), float)
        self._stacks.update(zip(owners, (rises + steps).tolist(), strict=True))
        corners[held] += 1j * (rises + spans.imag[held] / 2)
        return np.asarray(corners)

    def _draw_screen_texts(self, rows: Array, on_screen: bool) -> None:
        pieces = []
        for row in rows[:_MOST_TEXTS].tolist():
            mark = self._table.marks[row]
            font, x = Font(max(round(mark.size or _SCREEN_TEXT_SIZE), 1), True), mark.numbers[0]
            room, lines = int(self._size.real - abs(x)), mark.words.splitlines()
            pieces.append(render_text(lines, colour_of(mark), room, font, float(x < 0)))
        spans = np.array([complex(*pixels.shape[1::-1]) for pixels in pieces])
        self._painter.paste([*zip(pieces, self._corners(rows[:_MOST_TEXTS], spans), strict=True)])

    def _draw_buttons(self, rows: Array, on_screen: bool) -> None:
        size = self._painter.camera.width, self._painter.camera.height
        marks = (self._table.marks[row] for row in rows[:_MOST_TEXTS])
        draw_buttons(self._painter, [button_of(mark, *size) for mark in marks])

    def _corners(self, rows: Array, spans: Array) -> Array:
        """The bottom left pixels of boxes on the screen, which hang from the nearer edges."""
        given = self._table.points[rows, 0]
        reach = spans.real * (given.real < 0) + 1j * spans.imag * (given.imag >= 0)
        return np.asarray(np.round(self._points[rows, 0] - reach))


def _on_screen(given: Array, size: complex) -> Array:
    """Points as pixels from the bottom left of a screen, from pixels as a program gives them."""
    x, y = given.real, given.imag
    return np.asarray(x + size.real * (x < 0) + 1j * (size.imag * (y >= 0) - y))


@lru_cache(256)
def _screen_figure(text: str, size: complex) -> Figure:
    shape = shapely.transform(parse_wkt(text), lambda it: as_pairs(_on_screen(as_points(it), size)))
    return Figure(shape)
