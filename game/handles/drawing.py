"""What a program draws over the world, for one tick at a time."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import shapely

from footfall.components.atomic import atomic_members
from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError, number
from footfall.components.looks import ColorLike, is_color, read_color, read_words
from footfall.systems.arguments import PointLike, Shape, read_area, read_flag, read_point

_COUNTS = {"text": 2, "circle": 3, "disc": 3, "line": 4}  # of numbers


class Mark(NamedTuple):
    """As a recording holds it."""

    kind: Literal["text", "caption", "circle", "disc", "line", "outline", "area"]
    color: str  # a phrase; empty for the usual colour
    numbers: tuple[float, ...] = ()  # x and y; then a radius, or another x and y
    words: str = ""  # text, or WKT


@atomic_members
class Drawing:
    """`sim.draw`: marks that show in windows, pictures and recordings until the next tick.

    Points are in metres, and colours are as for a `Look`. They make no difference to the run.
    """

    def __init__(self) -> None:
        self._marks: list[Mark] = []

    def text(self, position: PointLike, text: object, *, color: ColorLike | None = None) -> None:
        """Text, centred on a point. It keeps its size however the view is zoomed."""
        at, words = _numbers(position, "position"), read_words(str(text), "text")
        self._marks.append(Mark("text", _phrase(color), at, words))

    def caption(self, text: object, *, color: ColorLike | None = None) -> None:
        """A line at the top of the picture, for a score or a hint. Each goes under the last."""
        self._marks.append(Mark("caption", _phrase(color), (), read_words(str(text), "a caption")))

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
        self._marks.append(Mark(kind, _phrase(color), numbers))

    def line(self, a: PointLike, b: PointLike, *, color: ColorLike | None = None) -> None:
        """A straight line between two points."""
        self._marks.append(Mark("line", _phrase(color), _numbers(a, "a") + _numbers(b, "b")))

    def shape(self, shape: Shape, *, color: ColorLike | None = None, fill: bool = False) -> None:
        """The outline of a polygon, or with `fill` all of it."""
        text = shapely.to_wkt(read_area(shape, "a shape"))
        kind: Literal["area", "outline"] = "area" if read_flag(fill, "fill") else "outline"
        self._marks.append(Mark(kind, _phrase(color), (), text))


def check_marks(marks: Iterable[Mark]) -> None:
    """For those from a file."""
    for mark in marks:
        if len(mark.numbers) != _COUNTS.get(mark.kind, 0) or not is_color(mark.color or "white"):
            raise FootfallError("it is damaged: a mark is wrong")


def _numbers(value: PointLike, name: str) -> tuple[float, float]:
    point = read_point(value, name)
    return point.real, point.imag


def _phrase(color: ColorLike | None) -> str:
    return "" if color is None else read_color(color)
