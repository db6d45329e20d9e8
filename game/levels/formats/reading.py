"""What every reader shares: the options and messages of a load, and checked JSON."""

import itertools
import json
import warnings
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from footfall.components.errors import FootfallError, brief
from footfall.game.files import read_text
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats.wall_selection import WallSelector
from footfall.systems.arguments import MAX_NESTING

T = TypeVar("T")


@dataclass
class LoadContext:
    """The options of one load, and what its reader has to tell the user."""

    file: Path
    given_scale: float | None
    walls: WallSelector
    name: str | None = None  # of a level in an LDtk project
    above: tuple[str, ...] | None = None
    hide: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)  # what was taken or left
    warnings: list[str] = field(default_factory=list)  # notes that the level may be wrong

    @property
    def scale(self) -> float:
        return self.given_scale or 1.0

    def warn_of_title(self, number: int, line: str) -> None:
        self.warnings.append(f"left out line {number}, taking it for a title: {brief(line)}")

    def finish(self, level: BaseLevel, report: LoadReport) -> BaseLevel:
        """Give the warnings, now that the level is known to load, and set its `source`."""
        distinct = list(dict.fromkeys(self.warnings))
        for warning in distinct:
            warnings.warn(warning, stacklevel=2)
        level.source = replace(report, notes=(*self.notes, *distinct))
        return level


def read_selectors(given: object, option: str) -> tuple[str, ...]:
    """One name or glob, or a list of them."""
    listed = given if isinstance(given, list | tuple | set | frozenset) else [given]
    if not all(isinstance(each, str) for each in listed):
        raise FootfallError(f"{option}= takes a list of names or globs, not {brief(given)}")
    return tuple(sorted(map(str, listed)))


def unused_name(name: str, taken: Container[str], count: int = 0) -> str:
    """`name`, or else `name_2` and so on. With a large `count` of names, numbering starts there."""
    numbered = (f"{name}_{n}" for n in itertools.count(2 if count < 1000 else count))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def add_numbered_marker(level: BaseLevel, name: str, shape: Any) -> None:
    """Add a marker, with a number after its name if that is taken."""
    level.add_marker(unused_name(name, level.markers, len(level.markers)), shape)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise FootfallError(f"{where}: bad JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise FootfallError("bad JSON: it nests too deeply, or holds too long a number") from None


def checked(document: Any, kind: type[T]) -> T:
    """Convert parsed JSON to the type `kind`, or raise an error that says where it differs."""
    try:
        return msgspec.convert(document, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FootfallError(" ".join(str(error).replace("`", "'").split())) from None
    except RecursionError:
        raise FootfallError(f"it nests more than {MAX_NESTING} deep") from None


def cast_value(value: Any, kind: object) -> Any:
    """A value as the Tiled type `kind`. One that does not fit its type is left as it is."""
    with suppress(TypeError, ValueError, OverflowError, KeyError, AttributeError, RecursionError):
        if kind == "float":
            return float(value)
        if kind in ("int", "object") and isinstance(value, str):
            return int(value)
        if kind == "bool":
            return {"true": True, "1": True, "false": False, "0": False}[str(value).lower()]
        if kind == "list" and isinstance(value, list):
            return [cast_value(item["value"], item.get("type")) for item in value]
    return value


def read_json(path: Path, kind: type[T]) -> T:
    return checked(parse_json(read_text(path)), kind)
