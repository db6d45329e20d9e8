"""A level being edited: its undo history, and where it may be saved. Needs no window."""

import itertools
import os
from collections import deque
from pathlib import Path
from typing import TypeAlias

from footfall.components.errors import FootfallError
from footfall.game.files import read_text
from footfall.game.levels.formats.native import FORMAT
from footfall.game.levels.formats.reading import parse_json
from footfall.game.levels.level import Level
from footfall.game.tools.editor import parts
from footfall.game.tools.editor.forms import Form
from footfall.game.tools.editor.parts import Kind, Part
from footfall.systems.arguments import Shape

NEW_SIZE = 40.0, 25.0  # m
MOST_UNDOS = 1000
SUFFIX = ".json"

_UndoStack: TypeAlias = deque[tuple[str, Level]]  # each edit, and the level on its other side


class Document:
    """A level and its file. Each edit replaces `level`, or raises and changes nothing."""

    def __init__(self, level: Level, path: Path) -> None:
        self.level, self.path = level, path
        self._saved = level
        self._owns_file = is_native(path)
        self.is_imported = not self._owns_file and not is_free(path)
        self._undos: _UndoStack = deque(maxlen=MOST_UNDOS)
        self._redos: _UndoStack = deque()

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
        self._commit_edit(f"add a {kind}", parts.with_added(self.level, kind, shape))
        return Part(kind, len(parts.items_of(self.level, kind)) - 1)

    def move(self, part: Part, offset: complex) -> None:
        if offset:
            shape = parts.moved(parts.shape_of(self.level, part), offset)
            self._commit_edit(f"move a {part.kind}", parts.with_reshaped(self.level, part, shape))

    def rotate(self, part: Part, degrees: float) -> None:
        """Rotate a part counter-clockwise. A point has no direction, so it stays as it is."""
        if degrees % 360 and parts.shape_of(self.level, part).length:
            shape = parts.turned(parts.shape_of(self.level, part), degrees)
            self._commit_edit(f"rotate a {part.kind}", parts.with_reshaped(self.level, part, shape))

    def apply_form(self, form: Form) -> None:
        if form.is_changed:
            self._commit_edit(f"change a {form.part.kind}", form.applied_to(self.level))

    def delete(self, part: Part) -> None:
        self._commit_edit(f"delete a {part.kind}", parts.without(self.level, part))

    def undo(self) -> str | None:
        """Undo the last edit, and return what it was, if there was one."""
        return self._undo_from(self._undos, self._redos)

    def redo(self) -> str | None:
        return self._undo_from(self._redos, self._undos)

    def save(self) -> Path:
        """Save the level, and return the file, which is the document's own from then on."""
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
        """Whether `path` may be written now. Another program may have put its own file there."""
        is_own = self._owns_file and is_native(self.path)
        return not self.is_imported and (is_own or is_free(self.path))

    def _commit_edit(self, what: str, level: Level) -> None:
        self._undos.append((what, self.level))
        self._redos.clear()
        self.level = level

    def _undo_from(self, source: _UndoStack, sink: _UndoStack) -> str | None:
        if not source:
            return None
        what, level = source.pop()
        sink.append((what, self.level))
        self.level = level
        return what


def is_native(path: Path) -> bool:
    """Whether the file is a Footfall level. Its name cannot tell: Tiled writes .json too."""
    try:
        document = parse_json(read_text(path))
    except FootfallError:
        return False
    return isinstance(document, dict) and document.get("format") == FORMAT


def is_free(path: Path) -> bool:
    """Whether nothing has this name, not even a dangling link, which a save would follow."""
    return not os.path.lexists(path)


def free_sibling(path: Path) -> Path:
    """An unused name beside `path`, such as cave.footfall-2.json."""
    stem = path.stem.removesuffix(".footfall")
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{stem}.footfall{ending}{SUFFIX}") for ending in endings)
    return next(filter(is_free, names))
