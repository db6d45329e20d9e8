"""How agents and things are drawn."""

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
from footfall.components.errors import FootfallError, brief, require
from footfall.components.frame_parts import (
    PLACE_FIELDS,
    EntityTable,
    RecordColumn,
    Records,
)
from footfall.components.records import record
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows, table

Color: TypeAlias = str | tuple[float, ...] | list[float] | None  # None is the usual one
_Path: TypeAlias = str | os.PathLike[str] | None

PARTS = "color", "image", "label"
# Each is the number of a text, or 0, so that a crowd's looks are read without visiting anyone.
LOOKS = table("looks", **dict.fromkeys(PARTS, np.int64))
MAX_TEXT = 1000  # characters
_SPARE_STRINGS = 256  # that nobody has, before they are cleared out


@dataclass
class StringTable(Resource, key="strings", is_hashed=False):  # the numbers in `LOOKS` stand for it
    """Texts by their hashes. Clearing it out makes a new dict, so old frames keep theirs."""

    strings: dict[int, str] = field(default_factory=dict)
    kept: int = 0  # at the last clearing

    def check_loaded_store(self, store: Store) -> None:
        for rows in (store.agents, store.others):
            require(np.isin(rows[LOOKS].view(np.int64), [0, *self.strings]), "a look is missing")
            for number in set(rows[LOOKS]["color"].tolist()) - {0}:
                require(is_color(self.strings[number]), "a color is wrong")


def _has_valid_colors(looks: Records) -> bool:
    return all(is_color(looks.strings[it]) for it in np.unique(looks.table["color"]).tolist() if it)


APPEARANCES = RecordColumn(
    "guises",
    "an agent's look",
    record(**dict.fromkeys(PARTS, np.int64), range=np.float32, fov=np.float32, team=np.int64),
    texts=PARTS,
    images=("image",),
    is_valid=_has_valid_colors,
)
THINGS = EntityTable(
    "things",
    "a thing",
    record(
        **PLACE_FIELDS,
        is_shot=np.bool_,
        radius=np.float32,  # of a shot
        team=np.int64,  # likewise
        **dict.fromkeys(PARTS, np.int64),
    ),
    texts=PARTS,
    images=("image",),
    is_valid=lambda things: _has_valid_colors(Records(things.whole(), things.strings)),
)


@atomic_members
class Look(Columns, is_role=True):
    """How an agent or a thing is drawn. Each part is optional, and can be assigned.

    `color` is a CSS name, "#rrggbb", or red, green, blue and perhaps alpha, as whole numbers to
    255 or fractions to 1. `image` is a picture's path, from the script's folder or the current
    one; it should face right, and is fitted to the body, or is 0.6 m across on a thing. `label` is
    written above it.
    """

    __slots__ = ()

    def __init__(self, color: Color = None, image: _Path = None, label: str | None = None) -> None:
        self.color, self.image, self.label = color, image, label

    @property
    def color(self) -> Color:
        """Without one, it has its team's colour, or else that of its move's status."""
        text = self._part("color")
        return tuple(json.loads(text)) if text and text[0] == "[" else text

    @color.setter
    def color(self, value: Color) -> None:
        self._set_part("color", None if value is None else read_color(value))

    @property
    def image(self) -> str | None:
        """The file is read only when it is drawn, so a headless run needs none."""
        return self._part("image")

    @image.setter
    def image(self, value: _Path) -> None:
        path = os.fspath(value) if isinstance(value, os.PathLike) else value
        self._set_part("image", None if path is None else read_words(path, "an image's path"))

    @property
    def label(self) -> str | None:
        """Without one, it shows its name if it was given one. "" shows nothing."""
        return self._part("label")

    @label.setter
    def label(self, value: str | None) -> None:
        self._set_part("label", None if value is None else read_words(value, "a label"))

    def __repr__(self) -> str:
        color, image, label = self.color, self.image, self.label
        return f"{type(self).__name__}({color=}, {image=}, {label=})"

    def _part(self, part: str) -> str | None:
        if (home := self._home) is None:
            return self._own.get(part)
        strings: dict[int, str] = home.store.resource(StringTable).strings
        return strings.get(home.column((LOOKS, part)).item(self._row))

    def _set_part(self, part: str, text: str | None) -> None:
        if (home := self._home) is None:
            self._own[part] = text
        else:
            home.check((LOOKS, part), text)
            home.write((LOOKS, part), self._row, _intern(home.store, text))

    def _options(self) -> dict[str, Any]:
        return {part: getattr(self, part) for part in PARTS} if self._home is None else {}

    def _values(self) -> dict[str, Any]:
        return super()._values() | {part: self._part(part) for part in PARTS}

    def _attach(self, home: Rows, row: int, kind: type[Columns]) -> None:
        for part in PARTS:
            home.column((LOOKS, part))[row] = _intern(home.store, self._own.get(part))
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
    """Check a colour, and give it as text that `rgba` understands."""
    try:
        if isinstance(value, str):
            text = str(value)
        else:
            parts = [int(it) if isinstance(it, Integral) else float(it) for it in value[:5]]
            text = json.dumps(parts) if all(isinstance(it, Real) for it in value) else ""
        rgba(text)
    except (TypeError, ValueError, KeyError, IndexError, OverflowError):
        raise FootfallError(
            f"a color must be such as 'tomato', '#ff6347' or (255, 99, 71), not {brief(value)}"
        ) from None
    return text


def is_color(text: str) -> bool:
    try:
        rgba(text)
    except (TypeError, ValueError):
        return False
    return True


@lru_cache(4096)
def rgba(text: str) -> tuple[float, float, float, float]:
    """A colour's four parts, as fractions. Raises ValueError for what is no colour."""
    from PIL import ImageColor  # slow to import, and most runs have no colours

    parts = json.loads(text) if text.startswith("[") else ImageColor.getrgb(text)
    full = 1 if max(parts) <= 1 and float in map(type, parts) else 255
    if len(parts) not in (3, 4) or not all(0 <= part <= full for part in parts):
        raise ValueError(text)
    red, green, blue, alpha = (part / full for part in (*parts, full)[:4])
    return red, green, blue, alpha


@lru_cache(4096)
def number_of(text: str) -> int:
    """A text's hash: the same in every run, never 0, and within the 53 bits that JSON keeps."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 11 | 1


def _intern(store: Store, text: str | None) -> int:
    """Put a text in the string table, and give its number."""
    if text is None:
        return 0
    known, number = store.resource(StringTable), number_of(text)
    if len(known.strings) > 2 * known.kept + _SPARE_STRINGS:
        held = np.concatenate([rows[LOOKS].view(np.int64) for rows in (store.agents, store.others)])
        known.strings = {it: known.strings[it] for it in np.unique(held[held != 0]).tolist()}
        known.kept = len(known.strings)
    known.strings[number] = text
    return number
