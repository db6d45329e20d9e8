"""The kinds of thing that a plugin can put in a frame.

A plugin makes one of these in its data file, and gives `hooks.frame[part]` a function that returns
its value now, or None for a blank one. Then `frame[part]` has that value, live or from a recording.
A value must never change afterwards, since frames are kept.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from footfall.components.records import Array

T = TypeVar("T")

FRAME_PARTS: dict[str, "FramePart[Any]"] = {}  # all that have been declared, by key


class Wkt(str):
    """A shape within a `WorldPart`. A recording stores it once a chunk, however often it recurs."""


class Records(NamedTuple):
    """The value of a `RecordColumn`."""

    table: Array
    strings: Mapping[int, str]  # that its text fields hold the numbers of


@dataclass(eq=False)
class FramePart(Generic[T]):
    """What all kinds share. A recording with a value that fails `is_valid` is refused."""

    key: str  # in recordings
    noun: str  # for a message, such as "a mark"
    is_valid: Callable[[T], object] = field(default=lambda value: True, kw_only=True)

    def __post_init__(self) -> None:
        if FRAME_PARTS.setdefault(self.key, self) is not self:
            raise ValueError(f"two frame parts have the key {self.key!r}")

    def blank(self, agents: int) -> T:
        """Its value in a frame that lacks it."""
        raise NotImplementedError


@dataclass(eq=False)
class WorldPart(FramePart[tuple[T, ...]]):
    """Some items for the whole world. It is recorded at each tick where it differs."""

    item: type[T]  # any type that msgspec can encode, and `==` can compare

    def blank(self, agents: int) -> tuple[T, ...]:
        return ()


class IntColumn(FramePart[Array]):
    """A whole number for each agent, in order of entity. It may change in every tick."""

    def blank(self, agents: int) -> Array:
        return np.zeros(agents, np.int64)


@dataclass(eq=False)
class RecordColumn(FramePart[Records]):
    """A record for each agent, in order of entity. Only the records that change are recorded.

    New fields go at the end, and are 0 in older recordings.
    """

    dtype: np.dtype[np.void]
    texts: tuple[str, ...] = ()  # the fields that hold a string's number, or 0
    images: tuple[str, ...] = ()  # those of them that name a picture, which is recorded too

    def blank(self, agents: int) -> Records:
        return Records(np.zeros(agents, self.dtype), {})
