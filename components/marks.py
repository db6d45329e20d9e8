"""What a program draws over the world, and the sounds that it plays."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from footfall.components.body import MAX_COORDINATE
from footfall.components.frame_parts import WorldPart
from footfall.components.looks import MAX_TEXT, is_color
from footfall.components.store import Resource

MarkKind: TypeAlias = Literal[
    "text", "circle", "disc", "line", "outline", "area", "image", "bar",
    "caption", "banner", "button",
]  # fmt: skip

LARGEST_TEXT = 256  # pixels
LOUDEST = 10.0  # times a file's own volume
# How many points each kind has, and how many more numbers after those. The rest have neither.
_LAYOUTS = {
    "text": (1, 0),
    "circle": (1, 1),  # its radius
    "disc": (1, 1),
    "line": (2, 0),
    "image": (1, 1),  # its opacity
    "bar": (1, 2),  # how full it is, and its height or 0
    "button": (1, 2),  # 1 if it is enabled, and its width or 0
}
KINDS_FOR_SETS = "circle", "disc", "image", "bar"


class Mark(NamedTuple):
    """Something that a program has drawn. New fields go at the end, for older recordings."""

    kind: MarkKind
    color: str  # empty for the usual colour
    numbers: tuple[float, ...] = ()  # the x and y of each point, and then as in `_LAYOUTS`
    words: str = ""  # text, WKT or a path
    size: float = 0.0  # 0 for the usual
    on_screen: bool = False
    entities: tuple[int, ...] = ()  # for each point, what stands in its place, or 0; or else none
    # One mark may stand for a like one on each of a set, with its own number after the point.
    members: tuple[int, ...] = ()
    amounts: tuple[float, ...] = ()

    @property
    def is_valid(self) -> bool:
        """Whether one from a file can be drawn."""
        points, others = _LAYOUTS.get(self.kind, (0, 0))
        is_written = self.kind in ("text", "caption", "banner", "button")
        return (
            len(self.numbers) == 2 * points + others
            and all(abs(it) <= MAX_COORDINATE for it in (*self.numbers, *self.amounts))
            and len(self.members) == len(self.amounts)
            and (not self.members or (self.kind in KINDS_FOR_SETS and not self.on_screen))
            and all(0 < it < 2**63 for it in self.members)
            and len(self.entities) in (0, points)
            and all(0 <= it < 2**63 for it in self.entities)
            and 0 <= self.size <= (LARGEST_TEXT if is_written else MAX_COORDINATE)
            and (len(self.words) <= MAX_TEXT or not is_written)
            and (self.on_screen or self.kind != "button")
            and is_color(self.color or "white")
        )


class Sound(NamedTuple):
    """A sound that begins in a tick."""

    path: str
    volume: float = 1.0
    at: tuple[float, float] | None = None

    @property
    def is_valid(self) -> bool:
        is_placed = all(abs(it) <= MAX_COORDINATE for it in self.at or ())
        return is_placed and 0 <= self.volume <= LOUDEST


@dataclass
class Marks(Resource, is_hashed=False):
    drawn: list[Mark] = field(default_factory=list)  # since the last tick began
    sounds: list[Sound] = field(default_factory=list)  # likewise
    next_sounds: list[Sound] = field(default_factory=list)  # played between ticks, so not yet heard


MARKS = WorldPart(
    "marks",
    "a mark",
    Mark,
    images=lambda mark: [mark.words] * (mark.kind == "image"),
    is_valid=lambda marks: all(it.is_valid for it in marks),
)
SOUNDS = WorldPart(
    "played",
    "a sound",
    Sound,
    sounds=lambda sound: [sound.path],
    is_valid=lambda sounds: all(it.is_valid for it in sounds),
)
