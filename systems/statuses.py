"""What the systems ask of a move's status."""

from typing import Any

from footfall.components.travel import Status
from footfall.systems.jit.compiled import inline


@inline
def is_under_way(status: Any) -> Any:
    """Whether a move has yet to end. From Python, it also takes an array and gives a mask."""
    return (status == Status.WAITING) | (status == Status.MOVING)
