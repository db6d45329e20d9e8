"""A level being edited: its undo history, and where it may be saved. Needs no window."""

import itertools
import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.game.arguments import Shape
from footfall.game.files import read_text
from footfall.game.levels.formats.native import FORMAT, parse_json
from footfall.game.levels.level import Level
from footfall.game.tools.editor import parts
from footfall.game.tools.editor.forms import Form
from footfall.game.tools.editor.parts import Kind, Part

NEW_SIZE = 40.0, 25.0  # m
MOST_UNDOS = 1000
SUFFIX = ".json"


class _UndoStep(NamedTuple):
    what: str
    level: Level  # on the other side of the step


class Document:
    """Each edit replaces `level` with a new one, or raises and changes nothing."""

    def __init__(self, level: Level, path: Path) -> None:
        self.level, self.path = level, path
        self._saved = level
        self._owns_file = is_native(path)
        self.is_imported = not self._owns_file and not is_free(path)
        self._undos: deque[_UndoStep] = deque(maxlen=MOST_UNDOS)
        self._redos: deque[_UndoStep] = deque()

    @classmethod
    def new(cls, path: Path, size: tuple[float, float] = NEW_SIZE) -> "Document":
        # Both are refused now, rather than at the first save, when there is work to lose.
        if path.suffix.lower() != SUFFIX:
            raise FootfallError(f"{path}: no such file; a new level's name must end in {SUFFIX}")
        if not path.parent.is_dir():
            raise FootfallError(f"{path}: there is no folder {path.parent} to save it in")
        return cls(Level(*size), path)

    @property
    def is_modified(self) -> bool:
        return self.level is not self._saved

    def add(self, kind: Kind, shape: Shape) -> Part:
        self._change(f"add a {kind}", parts.with_added(self.level, kind, shape))
        return Part(kind, parts.count(self.level, kind) - 1)

    def move(self, part: Part, offset: complex) -> None:
        if offset:
            self._reshape("move", part, parts.moved(parts.shape_of(self.level, part), offset))

    def rotate(self, part: Part, degrees: float) -> None:
        """Counter-clockwise. A point has no direction, so it stays as it is."""
        if degrees % 360 and parts.shape_of(self.level, part).length:
            self._reshape("rotate", part, parts.turned(parts.shape_of(self.level, part), degrees))

    def apply_form(self, form: Form) -> None:
        if form.is_changed:
            self._change(f"change a {form.part.kind}", form.applied_to(self.level))

    def delete(self, part: Part) -> None:
        self._change(f"delete a {part.kind}", parts.without(self.level, part))

    def undo(self) -> str | None:
        """Returns what was undone, if anything."""
        return self._undo_from(self._undos, self._redos)

    def redo(self) -> str | None:
        return self._undo_from(self._redos, self._undos)

    def save(self) -> Path:
        """Returns the file written, which is the document's own from then on."""
        target = self.path if self._may_write() else free_sibling(self.path)
        self.level.save(target)
        self.path, self._saved = target, self.level
        self._owns_file, self.is_imported = True, False
        return target

    def save_copy(self) -> Path:
        """Write a copy under a new name, for when there is no chance to ask."""
        target = free_sibling(self.path)
        self.level.save(target)
        return target

    def _may_write(self) -> bool:
        """Asked at every save, as another program may have put its own file there since."""
        if self.is_imported:
            return False
        return is_free(self.path) or (self._owns_file and is_native(self.path))

    def _reshape(self, verb: str, part: Part, shape: BaseGeometry) -> None:
        self._change(f"{verb} a {part.kind}", parts.with_reshaped(self.level, part, shape))

    def _change(self, what: str, level: Level) -> None:
        self._undos.append(_UndoStep(what, self.level))
        self._redos.clear()
        self.level = level

    def _undo_from(self, source: deque[_UndoStep], sink: deque[_UndoStep]) -> str | None:
        if not source:
            return None
        step = source.pop()
        sink.append(_UndoStep(step.what, self.level))
        self.level = step.level
        return step.what


def is_native(path: Path) -> bool:
    """Whether the file is a Footfall level. Its name cannot tell: Tiled writes .json too."""
    try:
        document = parse_json(read_text(path))
    except FootfallError:
        return False
    return isinstance(document, dict) and document.get("format") == FORMAT


def is_free(path: Path) -> bool:
    """A dangling link is not free, since a save would follow it."""
    return not os.path.lexists(path)


def free_sibling(path: Path) -> Path:
    stem = path.stem.removesuffix(".footfall")
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{stem}.footfall{ending}{SUFFIX}") for ending in endings)
    return next(filter(is_free, names))
