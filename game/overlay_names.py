"""The overlays, named apart from the drawing code so that naming them needs no OpenGL."""

from collections.abc import Collection, Iterable
from enum import StrEnum

from footfall.components.errors import FootfallError, brief
from footfall.systems.arguments import read_choice


class Overlay(StrEnum):
    """In the order of their keys, 1 to 8."""

    GRAPH = "graph"
    AREAS = "areas"
    PATHS = "paths"
    SEARCH = "search"
    QUEUE = "queue"
    VISION = "vision"
    HASH = "hash"
    DENSITY = "density"


Overlays = Collection[Overlay]
FRAME_OVERLAYS = frozenset({Overlay.VISION, Overlay.DENSITY})  # one tick's picture is enough
RECORDED_OVERLAYS = FRAME_OVERLAYS | {Overlay.PATHS}  # the rest need the live simulation


def read_overlays(names: str | Iterable[str]) -> tuple[Overlay, ...]:
    """A name may be several, with commas between, or "none"."""
    if not isinstance(names, Iterable):
        raise FootfallError(f"overlays must be a list of names, not {brief(names)}")
    texts = [names] if isinstance(names, str) else map(str, names)
    words = [word.strip() for text in texts for word in text.split(",")]
    return tuple(read_choice(word, Overlay, "overlay") for word in words if word != "none")
