"""All that the engine knows of sources, sinks and counters, which `flows` builds on top of it."""

from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(eq=False)
class FlowEntity:
    """Marks the entity of a source, a sink or a counter."""

    kit: tuple[Any, ...] = ()  # a source's `Body`, and then the components that it copies


class Stations(Protocol):
    """The moments of a tick at which they act."""

    @property
    def are_busy(self) -> bool: ...

    @property
    def is_telling(self) -> bool:
        """Whether `before_telling` has been called since `after_telling` last finished."""

    def before_moving(self) -> None: ...

    def after_moving(self) -> None: ...

    def before_telling(self) -> None:
        """The clock has advanced, and the tick's events have yet to be worked out."""

    def after_telling(self) -> None:
        """The events have been told. After an exception, it is called again."""

    def kits(self) -> object:
        """For the hash: the part of their state that is outside the store."""
