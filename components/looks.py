"""How looks are held in the store and in frames, and their texts and colours."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import shapely

from footfall.components.errors import FootfallError, brief, require
from footfall.components.frame_parts import (
    PLACE_FIELDS,
    EntityRecords,
    EntityTable,
    RecordColumn,
    Records,
)
from footfall.components.poses import POSE_COUNT
from footfall.components.records import Array, bounded, record
from footfall.components.sheets import layout_in
from footfall.components.store import Resource, Store
from footfall.components.tables import table

Color: TypeAlias = str | tuple[float, ...] | list[float] | None  # None is the usual one

PARTS = "color", "image", "label"
TURNS = "rotate", "flip", "none"
ROTATE, FLIP = map(TURNS.index, ("rotate", "flip"))
MAX_TEXT = 1000  # characters
MAX_SIZE = 1e5  # m
_SPARE_STRINGS = 256  # that nobody has, before they are cleared out

# Each is the number of a text, or 0, so that a crowd's looks are read without visiting anyone.
LOOKS = table("looks", **dict.fromkeys(PARTS, np.int64))
# The rest of a look, as frames hold it too.
STYLE_FIELDS = {
    "sheet": np.int64,  # the number of its layout's text
    "animation": np.int64,  # and of this name
    "size": bounded(np.float64, 0, MAX_SIZE),  # 0 is the usual one
    "since": np.int32,  # the tick at which the animation was set, or a door swung
    "turn": bounded(np.int8, 0, len(TURNS) - 1),
    "is_hidden": np.bool_,
}
# It is made only once a look needs it. A row outlasts a look that is replaced by another.
STYLES = table(
    "styles",
    **STYLE_FIELDS,
    pose=bounded(np.int8, 0, POSE_COUNT - 1),
    doubt=bounded(np.float64, 0),  # s for which its speed has been at odds with its pose
)
ANIMATION = STYLES, "animation"
STYLE_TEXTS = "sheet", "animation"
_TEXTS = *PARTS, *STYLE_TEXTS


@dataclass
class StringTable(Resource, key="strings", is_hashed=False):  # the numbers in `LOOKS` stand for it
    """Texts by their hashes. Clearing it out makes a new dict, so old frames keep theirs."""

    strings: dict[int, str] = field(default_factory=dict)
    kept: int = 0  # at the last clearing

    def check_loaded_store(self, store: Store) -> None:
        require(np.isin(_numbers_held(store), list(self.strings)), "a look is missing")
        for rows in (store.agents, store.others):
            require(_all_pass(is_color, rows[LOOKS]["color"], self.strings), "a color is wrong")
            if rows.has_made(STYLES):
                sheets = rows[STYLES]["sheet"]
                require(_all_pass(_is_layout, sheets, self.strings), "a sheet is wrong")


def _all_pass(test: Callable[[str], bool], numbers: Array, strings: Mapping[int, str]) -> bool:
    return all(test(strings[it]) for it in np.unique(numbers).tolist() if it)


def _are_valid(looks: Records) -> bool:
    """Whether a recording's looks can be drawn."""
    records, strings = looks
    limits = {"size": MAX_SIZE, "turn": len(TURNS) - 1, "pose": POSE_COUNT - 1}
    columns = [(records[it], limits[it]) for it in records.dtype.names or () if it in limits]
    return (
        all(((column >= 0) & (column <= most)).all() for column, most in columns)
        and _all_pass(is_color, records["color"], strings)
        and _all_pass(_is_layout, records["sheet"], strings)
    )


def _are_valid_fixtures(fixtures: EntityRecords) -> bool:
    records, strings = fixtures.whole(), fixtures.strings
    outlines = records["outline"][records["entity"] != 0]
    has_areas = outlines.all() and _all_pass(_is_area, outlines, strings)
    return bool(has_areas) and _are_valid(Records(records, strings))


APPEARANCES = RecordColumn(
    "guises",
    "an agent's look",
    record(
        **dict.fromkeys(PARTS, np.int64),
        range=np.float32,
        fov=np.float32,
        team=np.int64,
        **STYLE_FIELDS,
    ),
    texts=_TEXTS,
    images=("image",),
    is_valid=_are_valid,
)
THINGS = EntityTable(
    "things",
    "a thing",
    record(
        **PLACE_FIELDS,
        is_shot=np.bool_,
        pose=np.int8,
        radius=np.float32,  # of a shot
        team=np.int64,  # likewise
        **dict.fromkeys(PARTS, np.int64),
        **STYLE_FIELDS,
    ),
    texts=_TEXTS,
    images=("image",),
    is_valid=lambda things: _are_valid(Records(things.whole(), things.strings)),
)
# The crates, doors and walls that have a look. `at` is 0, since the frame says where a crate is.
FIXTURES = EntityTable(
    "fixtures",
    "the look of a crate, a door or a wall",
    record(
        **PLACE_FIELDS,
        pose=np.int8,
        crate=np.int64,  # its number, if it is one
        door=np.int64,  # that of its name, if it is one
        outline=np.int64,  # that of its WKT; a crate's is about its centre
        **dict.fromkeys(PARTS, np.int64),
        **STYLE_FIELDS,
    ),
    texts=(*_TEXTS, "door", "outline"),
    images=("image",),
    is_valid=_are_valid_fixtures,
)


def _is_layout(text: str) -> bool:
    try:
        layout_in(text)
    except FootfallError:
        return False
    return True


def _is_area(text: str) -> bool:
    if not text.startswith(("POLYGON", "MULTIPOLYGON")):  # which cannot nest without end
        return False
    shape = shapely.from_wkt(text, on_invalid="ignore")
    return shape is not None and 0 < shape.area < math.inf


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


def intern(store: Store, text: str | None) -> int:
    """Put a text in the string table, and give its number."""
    if text is None:
        return 0
    known, number = store.resource(StringTable), number_of(text)
    if len(known.strings) > 2 * known.kept + _SPARE_STRINGS:
        known.strings = {it: known.strings[it] for it in _numbers_held(store).tolist()}
        known.kept = len(known.strings)
    known.strings[number] = text
    return number


def _numbers_held(store: Store) -> Array:
    """Those of the texts that any look has, in rising order."""
    homes = store.agents, store.others
    styles = [rows[STYLES][it] for rows in homes if rows.has_made(STYLES) for it in STYLE_TEXTS]
    held = np.concatenate([*(rows[LOOKS].view(np.int64) for rows in homes), *styles])
    return np.unique(held[held != 0])
