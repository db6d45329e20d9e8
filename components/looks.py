"""How an agent is drawn."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from footfall.components.atomic import atomic_members
from footfall.components.columns import Columns
from footfall.components.errors import FootfallError, brief
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows, table

ColorLike: TypeAlias = str | tuple[float, ...] | list[float]

PARTS = "color", "image", "label"
# Each is the number of a phrase, or 0, so that a crowd's looks are read without visiting anyone.
LOOKS = table("looks", **dict.fromkeys(PARTS, np.int64))
MAX_TEXT = 1000  # characters
_SPARE_PHRASES = 256  # that nobody has, before they are cleared out


@dataclass
class StringTable(Resource):
    """Texts by their hashes. Clearing it out makes a new dict, so old pictures keep theirs."""

    phrases: dict[int, str] = field(default_factory=dict)
    kept: int = 0  # at the last clearing

    def in_use(self, agents: Rows) -> object:
        return None  # the numbers in `LOOKS` stand for it


@atomic_members
class Look(Columns, is_role=True):
    """How an agent is drawn. Each part is optional, and can be assigned.

    `color` is a CSS name, "#rrggbb", or red, green, blue and perhaps alpha, as whole numbers to
    255 or fractions to 1. `image` is a picture's path, from the script's folder or the current
    one; it should face right, and is fitted to the body. `label` is written above the agent.
    """

    __slots__ = ()

    def __init__(
        self,
        color: ColorLike | None = None,
        image: str | os.PathLike[str] | None = None,
        label: str | None = None,
    ) -> None:
        self.color, self.image, self.label = color, image, label

    @property
    def color(self) -> ColorLike | None:
        """Without one, it has its team's colour, or else that of its move's status."""
        phrase = self._phrase("color")
        return tuple(json.loads(phrase)) if phrase and phrase[0] == "[" else phrase

    @color.setter
    def color(self, value: ColorLike | None) -> None:
        self._say("color", None if value is None else read_color(value))

    @property
    def image(self) -> str | None:
        """The file is read only when it is drawn, so a headless run needs none."""
        return self._phrase("image")

    @image.setter
    def image(self, value: str | os.PathLike[str] | None) -> None:
        path = os.fspath(value) if isinstance(value, os.PathLike) else value
        self._say("image", None if path is None else read_words(path, "an image's path"))

    @property
    def label(self) -> str | None:
        """Without one, it shows its name if it was given one. "" shows nothing."""
        return self._phrase("label")

    @label.setter
    def label(self, value: str | None) -> None:
        self._say("label", None if value is None else read_words(value, "a label"))

    def __repr__(self) -> str:
        color, image, label = self.color, self.image, self.label
        return f"{type(self).__name__}({color=}, {image=}, {label=})"

    def _phrase(self, part: str) -> str | None:
        if (home := self._home) is None:
            return self._own.get(part)
        return string_table_of(home.store).phrases.get(home.column((LOOKS, part)).item(self._row))

    def _say(self, part: str, phrase: str | None) -> None:
        if (home := self._home) is None:
            self._own[part] = phrase
        else:
            home.check((LOOKS, part), phrase)
            home.write((LOOKS, part), self._row, _entered(home.store, phrase))

    def _values(self) -> dict[str, Any]:
        return super()._values() | {part: self._phrase(part) for part in PARTS}

    def _attach(self, home: Rows, row: int, kind: type[Columns]) -> None:
        for part in PARTS:
            home.column((LOOKS, part))[row] = _entered(home.store, self._own.get(part))
        super()._attach(home, row, kind)

    def _detach(self) -> None:
        home = self._home
        super()._detach()
        if home is not None:
            home.clear(LOOKS, self._row)


def read_words(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise FootfallError(f"{name} must be text, not {brief(value)}")
    if len(value) > MAX_TEXT:
        raise FootfallError(f"{name} may have {MAX_TEXT:,} characters, not {len(value):,}")
    return value.encode(errors="replace").decode()  # half a surrogate pair cannot be stored


def read_color(value: Any) -> str:
    """As a phrase, which `rgba` understands."""
    try:
        if not isinstance(value, str):
            parts = [int(it) if isinstance(it, Integral) else float(it) for it in value[:5]]
            phrase = json.dumps(parts) if all(isinstance(it, Real) for it in value) else ""
        else:
            phrase = str(value)
        rgba(phrase)
    except (TypeError, ValueError, KeyError, IndexError, OverflowError):
        raise FootfallError(
            f"a color must be such as 'tomato', '#ff6347' or (255, 99, 71), not {brief(value)}"
        ) from None
    return phrase


def is_color(phrase: str) -> bool:
    try:
        rgba(phrase)
    except (TypeError, ValueError):
        return False
    return True


@lru_cache(4096)
def rgba(phrase: str) -> tuple[float, float, float, float]:
    """Fractions. Raises ValueError for what is no colour."""
    from PIL import ImageColor  # slow to import, and most runs have no colours

    parts = json.loads(phrase) if phrase.startswith("[") else ImageColor.getrgb(phrase)
    full = 1 if max(parts) <= 1 and float in map(type, parts) else 255
    if len(parts) not in (3, 4) or not all(0 <= part <= full for part in parts):
        raise ValueError(phrase)
    red, green, blue, alpha = (part / full for part in (*parts, full)[:4])
    return red, green, blue, alpha


@lru_cache(4096)
def number_of(phrase: str) -> int:
    """The same in every run, and never 0. It fits the 53 bits that JSON can be trusted with."""
    return int.from_bytes(hashlib.blake2b(phrase.encode(), digest_size=8).digest()) >> 11 | 1


def string_table_of(store: Store) -> StringTable:
    book = store.states["strings"]
    assert isinstance(book, StringTable)
    return book


def _entered(store: Store, phrase: str | None) -> int:
    if phrase is None:
        return 0
    book, number = string_table_of(store), number_of(phrase)
    if len(book.phrases) > 2 * book.kept + _SPARE_PHRASES:
        held = np.concatenate([rows[LOOKS].view(np.int64) for rows in (store.agents, store.others)])
        book.phrases = {it: book.phrases[it] for it in np.unique(held[held != 0]).tolist()}
        book.kept = len(book.phrases)
    book.phrases[number] = phrase
    return number
