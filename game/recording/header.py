"""The first block of a recording."""

from typing import Any

import msgspec


class Header(msgspec.Struct):
    """The notes of the first block."""

    version: int
    tick_rate: float
    scenario: str
    seed: int
    level: dict[str, Any]
    overlays: list[str] = []
    art: tuple[bytes, tuple[float, float, float, float]] | None = None  # a PNG, and its bounds
    game: bool = False  # whether it is shown in the game view
