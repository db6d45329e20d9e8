"""What a program draws over the world, for one tick at a time."""

from typing import Any

import shapely

from footfall.components.atomic import atomic_members
from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import number
from footfall.components.looks import Color, read_color, read_words
from footfall.components.marks import Mark, Marks
from footfall.game.world import World
from footfall.systems.arguments import PointLike, Shape, as_pair, read_area, read_flag, read_point


@atomic_members
class Drawing:
    """`sim.draw`: marks that show in windows, pictures and recordings until the next tick.

    Points are in metres, and colours are as for a `Look`. They make no difference to the run.
    """

    def __init__(self, world: World) -> None:
        self._world, self._marks = world, world.resource(Marks)

    def text(self, position: PointLike, text: object, *, color: Color = None) -> None:
        """Text, centred on a point. It keeps its size however the view is zoomed."""
        at = as_pair(read_point(position, "position"))
        self._add("text", color, at, read_words(str(text), "text"))

    def caption(self, text: object, *, color: Color = None) -> None:
        """A line at the top of the picture, for a score or a hint. Each goes under the last."""
        self._add("caption", color, (), read_words(str(text), "a caption"))

    def circle(
        self, center: PointLike, radius: float, *, color: Color = None, fill: bool = False
    ) -> None:
        """A ring, or with `fill` a disc."""
        at = as_pair(read_point(center, "center"))
        size = number(radius, "radius", least=0, most=MAX_COORDINATE)
        self._add("disc" if read_flag(fill, "fill") else "circle", color, (*at, size))

    def line(self, a: PointLike, b: PointLike, *, color: Color = None) -> None:
        """A straight line between two points."""
        self._add("line", color, as_pair(read_point(a, "a")) + as_pair(read_point(b, "b")))

    def shape(self, shape: Shape, *, color: Color = None, fill: bool = False) -> None:
        """The outline of a polygon, or with `fill` all of it."""
        text = shapely.to_wkt(read_area(shape, "a shape"))
        self._add("area" if read_flag(fill, "fill") else "outline", color, (), text)

    def _add(self, kind: Any, color: Color, numbers: tuple[float, ...], words: str = "") -> None:
        mark = Mark(kind, "" if color is None else read_color(color), tuple(numbers), words)
        self._marks.drawn.append(mark)
