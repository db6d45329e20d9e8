"""What a program draws over the world, for one tick at a time."""

import os
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import ArrayLike

from footfall.components.atomic import atomic_members
from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import (
    FootfallError,
    as_array,
    brief,
    is_several,
    number,
    one_each,
    positive,
)
from footfall.components.input import ButtonClick, InputState
from footfall.components.looks import Color, read_color, read_words
from footfall.components.marks import (
    KINDS_FOR_SETS,
    LARGEST_TEXT,
    LOUDEST,
    Mark,
    MarkKind,
    Marks,
    Sound,
)
from footfall.components.records import as_pairs
from footfall.game.handles.agents import Agent
from footfall.game.handles.entity_sets import EntitySet
from footfall.game.handles.input import is_within_tick
from footfall.game.handles.targets import check_world, is_target
from footfall.game.handles.things import Thing
from footfall.game.world import World
from footfall.systems.arguments import (
    PointLike,
    Shape,
    read_area,
    read_flag,
    read_point,
    read_points,
)

Spot: TypeAlias = PointLike | Agent | Thing
FileName: TypeAlias = str | os.PathLike[str]


@atomic_members
class Drawing:
    """`sim.draw`: marks that show in windows, pictures and recordings until the next tick.

    Points are in metres. Given an agent or a thing instead, a mark moves and is hidden with it.
    A circle, an image or a bar also takes a group or things, and then goes on each member at once.
    With `screen`, points and sizes are pixels from the top left, or if negative, from the right or
    the bottom. Colours are as for a `Look`. Marks make no difference to the run.
    """

    def __init__(self, world: World) -> None:
        self._world, self._marks = world, world.resource(Marks)

    def text(
        self,
        position: Spot,
        text: object,
        *,
        color: Color = None,
        size: float | None = None,
        screen: bool = False,
    ) -> None:
        """Text, centred on a point or above an agent. `size` is in pixels, whatever the zoom."""
        words = read_words(str(text), "text")
        self._add("text", color, {"position": position}, (), words, _text_size(size), screen)

    def caption(self, text: object, *, color: Color = None) -> None:
        """A line at the top of the picture, for a score or a hint. Each goes under the last."""
        self._add("caption", color, {}, (), read_words(str(text), "a caption"))

    def banner(self, text: object, *, color: Color = None) -> None:
        """Large text in the middle of the picture, as for a game that is won or lost.

        Lines after the first are smaller.
        """
        self._add("banner", color, {}, (), read_words(str(text), "a banner"))

    def circle(
        self,
        center: Spot | EntitySet[Any],
        radius: ArrayLike,
        *,
        color: Color = None,
        fill: bool = False,
        screen: bool = False,
    ) -> None:
        """A ring, or with `fill` a disc. For a group, `radius` may be one each."""
        size = _amounts(center, radius, "radius", least=0, most=MAX_COORDINATE)
        kind: MarkKind = "disc" if read_flag(fill, "fill") else "circle"
        self._add(kind, color, {"center": center}, (size,), screen=screen)

    def line(self, a: Spot, b: Spot, *, color: Color = None, screen: bool = False) -> None:
        """A straight line between two points."""
        self._add("line", color, {"a": a, "b": b}, screen=screen)

    def shape(
        self, shape: Shape, *, color: Color = None, fill: bool = False, screen: bool = False
    ) -> None:
        """The outline of a polygon, or with `fill` all of it."""
        read = _read_screen_shape if read_flag(screen, "screen") else read_area
        kind: MarkKind = "area" if read_flag(fill, "fill") else "outline"
        self._add(kind, color, {}, (), shapely.to_wkt(read(shape, "a shape")), screen=screen)

    def image(
        self,
        position: Spot | EntitySet[Any],
        image: FileName,
        *,
        size: float | None = None,
        opacity: float = 1.0,
        screen: bool = False,
    ) -> None:
        """A picture, found as a `Look`'s is, and centred on a point.

        `size` is its longer side: by default a metre, or on the screen its own size.
        """
        path, side = _read_path(image, "an image's path"), _length(size, "size")
        share = _share(opacity, "opacity")
        self._add("image", None, {"position": position}, (share,), path, side, screen)

    def bar(
        self,
        position: Spot | EntitySet[Any],
        fraction: ArrayLike,
        *,
        color: Color = None,
        size: float | tuple[float, float] | None = None,
        screen: bool = False,
    ) -> None:
        """A gauge that is empty at 0 or less and full at 1 or more, on a point or above an agent.

        `size` is its width, or its width and height. For a group, `fraction` may be one each.
        """
        sides: Any = size if is_several(size) else (size, None)
        if len(sides) != 2:
            raise FootfallError(f"size must be a width, or a width and a height, not {brief(size)}")
        shares = np.clip(_amounts(position, fraction, "fraction"), 0.0, 1.0).tolist()
        numbers = shares, _length(sides[1], "size")
        width = _length(sides[0], "size")
        self._add("bar", color, {"position": position}, numbers, "", width, screen)

    def button(
        self,
        position: PointLike,
        label: object,
        *,
        color: Color = None,
        size: float | None = None,
        width: float | None = None,
        enabled: bool = True,
    ) -> bool:
        """A button on the screen. True for one tick after a click, or `sim.input.choose(label)`.

        `size` is that of its text. It is as wide as that needs, or else `width` pixels.
        """
        words, is_enabled = read_words(str(label), "a label"), read_flag(enabled, "enabled")
        numbers = float(is_enabled), _length(width, "width")
        self._add("button", color, {"position": position}, numbers, words, _text_size(size), True)
        return is_enabled and self._is_clicked(self._marks.drawn[-1])

    def sound(self, sound: FileName, *, at: Spot | None = None, volume: float = 1.0) -> None:
        """Play a file once. With `at`, it is quieter and to one side by where that is in the view.

        It is found as a `Look`'s image is. Agents do not hear it: that is what `noise` is for.
        """
        path = _read_path(sound, "a sound's path")
        gain, place = number(volume, "volume", least=0, most=LOUDEST), None
        if at is not None:
            point = read_point(self._own(at).position if is_target(at) else at, "at")
            place = point.real, point.imag
        played = self._marks.sounds if is_within_tick(self._world) else self._marks.next_sounds
        played.append(Sound(path, gain, place))

    def _add(
        self,
        kind: MarkKind,
        color: Color,
        spots: dict[str, Any],
        more: tuple[Any, ...] = (),
        words: str = "",
        size: float = 0.0,
        screen: bool = False,
    ) -> None:
        """`spots` are by the names of their arguments. For a set, `more[0]` may be one each."""
        on_screen, numbers, entities = read_flag(screen, "screen"), [], []
        colour, first = "" if color is None else read_color(color), next(iter(spots.values()), None)
        if isinstance(first, EntitySet) and kind in KINDS_FOR_SETS and not on_screen:
            self._add_on_each(self._own(first), Mark(kind, colour, (), words, size), *more)
            return
        for name, spot in spots.items():
            point, entity = self._read_spot(spot, name, on_screen)
            numbers += [point.real, point.imag]
            entities.append(entity)
        followed = tuple(entities) if any(entities) else ()
        mark = Mark(kind, colour, (*numbers, *more), words, size, on_screen, followed)
        self._marks.drawn.append(mark)

    def _add_on_each(
        self, some: EntitySet[Any], mark: Mark, amount: ArrayLike, *rest: float
    ) -> None:
        if members := tuple(some.entities.tolist()):
            amounts, numbers = (
                np.broadcast_to(amount, len(members)).tolist(),
                (0.0, 0.0, 0.0, *rest),
            )
            mark = mark._replace(numbers=numbers, members=members, amounts=tuple(amounts))
            self._marks.drawn.append(mark)

    def _read_spot(self, spot: Any, name: str, on_screen: bool) -> tuple[complex, int]:
        """A point, or else the entity to follow. One that has been removed is where it last was."""
        if not is_target(spot):
            return read_point(spot, name), 0
        if on_screen:
            raise FootfallError(f"on the screen, {name} must be pixels, not {brief(spot)}")
        return (0j, spot.entity) if self._own(spot).alive else (complex(*spot.position), 0)

    def _own(self, target: Any) -> Any:
        check_world(self._world, target)
        return target

    def _is_clicked(self, button: Mark) -> bool:
        """Within a tick, a button takes its click, which no question asked later can have too."""
        state = self._world.resource(InputState)
        if not (choices := state.now.choices):
            return False
        alike = (it for it in self._marks.drawn if (it.kind, it.words) == ("button", button.words))
        place = [*dict.fromkeys(it.numbers[:2] for it in alike)].index(button.numbers[:2])
        if (click := ButtonClick(button.words, place)) in choices:
            return True
        if (is_named := place == 0 and button.words in choices) and is_within_tick(self._world):
            at = choices.index(button.words)
            state.now = state.now._replace(choices=(*choices[:at], click, *choices[at + 1 :]))
        return is_named


def _text_size(size: object) -> float:
    return 0.0 if size is None else number(size, "size", least=1, most=LARGEST_TEXT)


def _length(value: object, name: str) -> float:
    return 0.0 if value is None else positive(value, name, most=MAX_COORDINATE)


def _amounts(spot: object, value: Any, name: str, **limits: float) -> float | list[float]:
    """A number; or if it is for a set, perhaps one for each member."""
    if not (isinstance(spot, EntitySet) and is_several(value)):
        return number(value, name, **limits)
    values = one_each(as_array(value, float, name), len(spot), name)
    for extreme in (values.min(), values.max()) if len(values) else ():
        number(extreme.item(), name, **limits)
    return values.tolist()  # type: ignore[no-any-return]


def _share(value: object, name: str) -> float:
    return min(max(number(value, name), 0.0), 1.0)


def _read_path(value: object, name: str) -> str:
    path = read_words(os.fspath(value) if isinstance(value, os.PathLike) else value, name)
    if not path:
        raise FootfallError(f"{name} is empty")
    return path


def _read_screen_shape(shape: Shape, name: str) -> shapely.Geometry:
    """Corners that count from different edges may seem to cross, until they are on a screen."""
    if isinstance(shape, shapely.Geometry):
        return read_area(shape, name)
    if len(corners := read_points(shape, name)) < 3:
        raise FootfallError(f"{name} needs at least three different points")
    return shapely.Polygon(as_pairs(corners))
