"""The first block of a recording."""

from typing import Annotated, Any

import msgspec

_Pair = tuple[float, float]
_Byte = Annotated[int, msgspec.Meta(ge=0, le=255)]


class StoredArt(msgspec.Struct):
    """An `Artwork`. Its arrays are compressed, and its tables go by their fields."""

    axes: tuple[_Pair, _Pair, _Pair]
    sizes: list[tuple[int, int]]  # of its pictures
    pixels: bytes  # theirs, as RGBA
    frames: dict[str, bytes]
    tiles: dict[str, bytes]
    standing: dict[str, bytes]
    below: tuple[bytes, bytes, bytes]  # tiles, x and y
    above: tuple[bytes, bytes, bytes]
    background: tuple[_Byte, _Byte, _Byte, _Byte]
    added_walls: tuple[int, ...]
    problems: tuple[str, ...]


class Header(msgspec.Struct):
    """The notes of the first block."""

    version: int
    tick_rate: float
    scenario: str
    seed: int
    level: dict[str, Any]
    overlays: list[str] = []
    # Older recordings have their art as one PNG, with its bounds.
    art: tuple[bytes, tuple[float, float, float, float]] | None = None
    tile_art: StoredArt | None = None
    game: bool = False  # whether it is shown in the game view
    has_strides: bool = False  # older recordings do not tell the fast from those that jump
