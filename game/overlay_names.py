"""The overlays, named apart from the drawing code so that naming them needs no OpenGL."""

from collections.abc import Collection, Iterable
from enum import StrEnum

from footfall.components.errors import FootfallError, brief
from footfall.systems.arguments import unknown


class Overlay(StrEnum):
    """The built-in ones, in the order of their keys, 1 to 8. Each field is one too."""

    GRAPH = "graph"
    AREAS = "areas"
    PATHS = "paths"
    SEARCH = "search"
    QUEUE = "queue"
    VISION = "vision"
    HASH = "hash"
    DENSITY = "density"


Overlays = Collection[str]
# Darkness and the first fog are shown without being asked for. These names say otherwise.
NO_DARK, NO_FOG, FOG_OF = "no-dark", "no-fog", "fog:"  # the last goes before a team's name
BUILT_IN_OVERLAYS = *Overlay, NO_DARK, NO_FOG
LIVE_OVERLAYS = frozenset(Overlay) - {Overlay.VISION, Overlay.DENSITY}  # a frame is not enough
UNRECORDED_OVERLAYS = LIVE_OVERLAYS - {Overlay.PATHS}
_NONE = "none"


def read_overlays(names: str | Iterable[str]) -> tuple[str, ...]:
    """A name may be several, with commas between, or "none". Any other may be a field's."""
    if not isinstance(names, Iterable):
        raise FootfallError(f"overlays must be a list of names, not {brief(names)}")
    texts = [names] if isinstance(names, str) else list(names)
    for wrong in (text for text in texts if not isinstance(text, str)):
        raise unknown("overlay", wrong, BUILT_IN_OVERLAYS)
    words = [word.strip() for text in texts for word in text.split(",")]
    return tuple(word for word in words if word != _NONE)


def unknown_overlay(names: Overlays, added: Overlays) -> FootfallError | None:
    """The error for the first name that is neither built in nor among those that a run `added`."""
    known = dict.fromkeys([*BUILT_IN_OVERLAYS, *added])
    return next((unknown("overlay", name, known) for name in names if name not in known), None)


def is_reserved(name: str) -> bool:
    """Whether a name means something as an overlay, so that no field can have it."""
    return name in (*BUILT_IN_OVERLAYS, _NONE) or name.startswith(FOG_OF)
