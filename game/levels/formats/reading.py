"""What a reader has to tell the user, and the names that it gives to namesakes."""

import itertools
import json
import warnings
from collections.abc import Container, Iterable
from typing import Any, TypeVar

import msgspec

from footfall.components.errors import FootfallError, brief
from footfall.game.levels.base import LoadReport

T = TypeVar("T")

MAX_NESTING = 100
MAX_TILES = 8192 * 4096
MAX_TILES_IN_ALL_LAYERS = 8 * MAX_TILES
MAX_VERTICES = 4_000_000


class LoadContext:
    """Notes say what was taken or left. A warning is a note that the level may be wrong."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def skipped(self, number: int, line: str) -> None:
        self.warnings.append(f"left out line {number}, taking it for a title: {brief(line)}")

    def source(
        self,
        form: str,
        walls: Iterable[str] = (),
        *,
        guessed: bool = False,
        left_out: Iterable[str] = (),
    ) -> LoadReport:
        """Gives the warnings, once the level is known to load."""
        distinct = list(dict.fromkeys(self.warnings))
        for warning in distinct:
            warnings.warn(warning, stacklevel=2)
        return LoadReport(form, tuple(walls), guessed, tuple(left_out), (*self.notes, *distinct))


def unused_name(name: str, taken: Container[str], crowd: int = 0) -> str:
    """Namesakes are numbered from 2. Among very many, counting starts high, to stay quick."""
    numbers: Iterable[int] = itertools.count(2 if crowd < 1000 else crowd)
    return next(
        each
        for each in itertools.chain([name], (f"{name}_{n}" for n in numbers))
        if each not in taken
    )


def check_tile_count(columns: int, rows: int) -> None:
    if columns < 1 or rows < 1:
        raise FootfallError(f"a map of {columns} × {rows} tiles is empty")
    if columns * rows > MAX_TILES:
        raise FootfallError(
            f"a map of {columns:,} × {rows:,} tiles is past the limit of {MAX_TILES:,}"
        )


def check_layer_total(tiles: int) -> None:
    if tiles > MAX_TILES_IN_ALL_LAYERS:
        raise FootfallError(
            f"its layers hold {tiles:,} tiles, past the limit of {MAX_TILES_IN_ALL_LAYERS:,}"
        )


def check_vertex_count(count: int) -> None:
    if count > MAX_VERTICES:
        raise FootfallError(f"its shapes have more vertices than the limit of {MAX_VERTICES:,}")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise FootfallError(
            f"line {error.lineno}, column {error.colno}: bad JSON: {error.msg}"
        ) from None
    except (RecursionError, ValueError):
        raise FootfallError("bad JSON: it nests too deeply, or holds too long a number") from None


def checked(document: Any, kind: type[T]) -> T:
    """Parsed JSON as a struct, or a complaint that says where it does not fit."""
    try:
        return msgspec.convert(document, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FootfallError(" ".join(str(error).replace("`", "'").split())) from None
    except RecursionError:
        raise FootfallError(f"it nests more than {MAX_NESTING} deep") from None
