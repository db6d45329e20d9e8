"""What a program draws over the world."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from footfall.components.frame_parts import WorldPart
from footfall.components.looks import is_color
from footfall.components.store import Resource


class Mark(NamedTuple):
    """Something that a program has drawn over the world."""

    kind: Literal["text", "caption", "circle", "disc", "line", "outline", "area"]
    color: str  # empty for the usual colour
    numbers: tuple[float, ...] = ()  # x and y; then a radius, or another x and y
    words: str = ""  # text, or WKT

    @property
    def is_valid(self) -> bool:
        """Whether one from a file can be drawn."""
        count = {"text": 2, "circle": 3, "disc": 3, "line": 4}.get(self.kind, 0)
        return len(self.numbers) == count and is_color(self.color or "white")


@dataclass
class Marks(Resource, is_hashed=False):
    drawn: list[Mark] = field(default_factory=list)  # since the last tick began


MARKS = WorldPart("marks", "a mark", Mark, is_valid=lambda marks: all(it.is_valid for it in marks))
