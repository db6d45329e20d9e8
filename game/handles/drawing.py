"""What a program draws over the world, for one tick at a time."""

from typing import Literal

import shapely

from footfall.components.atomic import atomic_members
from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import number
from footfall.components.looks import ColorLike, Mark, Marks, read_color, read_words
from footfall.game.world import World
from footfall.systems.arguments import PointLike, Shape, read_area, read_flag, read_point


@atomic_members
class Drawing:
    """`sim.draw`: marks that show in windows, pictures and recordings until the next tick.

    Points are in metres, and colours are as for a `Look`. They make no difference to the run.
    """

    def __init__(self, world: World) -> None:
        self._world, self._marks = world, world.resource(Marks)

    def text(self, position: PointLike, text: object, *, color: ColorLike | None = None) -> None:
        """Text, centred on a point. It keeps its size however the view is zoomed."""
        at, words = _numbers(position, "position"), read_words(str(text), "text")
        self._marks.drawn.append(Mark("text", _color_text(color), at, words))

    def caption(self, text: object, *, color: ColorLike | None = None) -> None:
        """A line at the top of the picture, for a score or a hint. Each goes under the last."""
        self._marks.drawn.append(
            Mark("caption", _color_text(color), (), read_words(str(text), "a caption"))
        )

    def circle(
        self,
        center: PointLike,
        radius: float,
        *,
        color: ColorLike | None = None,
        fill: bool = False,
    ) -> None:
        """A ring, or with `fill` a disc."""
        numbers = (
            *_numbers(center, "center"),
            number(radius, "radius", least=0, most=MAX_COORDINATE),
        )
        kind: Literal["disc", "circle"] = "disc" if read_flag(fill, "fill") else "circle"
        self._marks.drawn.append(Mark(kind, _color_text(color), numbers))

    def line(self, a: PointLike, b: PointLike, *, color: ColorLike | None = None) -> None:
        """A straight line between two points."""
        self._marks.drawn.append(
            Mark("line", _color_text(color), _numbers(a, "a") + _numbers(b, "b"))
        )

    def shape(self, shape: Shape, *, color: ColorLike | None = None, fill: bool = False) -> None:
        """The outline of a polygon, or with `fill` all of it."""
        text = shapely.to_wkt(read_area(shape, "a shape"))
        kind: Literal["area", "outline"] = "area" if read_flag(fill, "fill") else "outline"
        self._marks.drawn.append(Mark(kind, _color_text(color), (), text))


def _numbers(value: PointLike, name: str) -> tuple[float, float]:
    point = read_point(value, name)
    return point.real, point.imag


def _color_text(color: ColorLike | None) -> str:
    return "" if color is None else read_color(color)
