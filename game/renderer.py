"""How a `Level` or a `Simulation` gets its picture. The viewer registers, so neither imports it."""

from collections.abc import Callable
from typing import Any

renderers: dict[str, Callable[..., Any]] = {}  # "image" gives a Pillow image, and "png" its bytes
