"""The overlays, named apart from the drawing code so that naming them needs no OpenGL."""

from enum import StrEnum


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


RECORDED_OVERLAYS = frozenset({Overlay.DENSITY})  # the rest need the live simulation
