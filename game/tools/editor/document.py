"""A level being edited: its parts' forms, its undo history and its file. Needs no window."""

import itertools
import math
import os
from collections import deque
from pathlib import Path
from typing import Any, TypeAlias

from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.game.files import read_text
from footfall.game.levels.formats.native import FORMAT
from footfall.game.levels.formats.reading import parse_json
from footfall.game.levels.level import Level
from footfall.game.tools.editor import parts
from footfall.game.tools.editor.parts import Kind, Part
from footfall.systems.arguments import Shape

_FLAGS = "see_through", "hear_through", "open", "automatic", "one_way"
_NUMBERS = "speed", "cost"
_YES, _NO = "yes", "no"
_LONGEST = 200  # characters that may be typed
NEW_SIZE = 40.0, 25.0  # m
MOST_UNDOS = 1000
SUFFIX = ".json"

_UndoStack: TypeAlias = deque[tuple[str, Level]]  # each edit, and the level on its other side


class Form:
    """The fields of one part. One that has just got the focus is replaced by the first letter."""

    def __init__(self, level: Level, part: Part) -> None:
        if not (names := parts.PROPERTIES.get(part.kind)):
            raise FootfallError(f"a {part.kind} has no properties")
        self.part, self._item = part, parts.item_of(level, part)
        self.texts = {name: _as_text(self._item, name) for name in names}
        self._first_texts, self.field, self.is_fresh = self.texts.copy(), names[0], True

    @property
    def hint(self) -> str:
        if self.field in _FLAGS:
            return "Space switches it."
        return {"cost": "Leave it empty for the usual cost."}.get(self.field, "Type to replace it.")

    def move_focus(self, step: int) -> None:
        names = list(self.texts)
        self.field, self.is_fresh = names[(names.index(self.field) + step) % len(names)], True

    def type(self, letters: str) -> None:
        text = self.texts[self.field]
        if self.field in _FLAGS:
            words = {" ": _NO if text == _YES else _YES, "y": _YES, "n": _NO}
            self.texts[self.field] = words.get(letters.lower(), text)
        elif letters.isprintable():
            self.texts[self.field] = (letters if self.is_fresh else text + letters)[:_LONGEST]
            self.is_fresh = False

    def backspace(self) -> None:
        if self.field not in _FLAGS:
            self.texts[self.field] = "" if self.is_fresh else self.texts[self.field][:-1]
            self.is_fresh = False

    def changed_values(self) -> dict[str, Any] | None:
        """Every field's value, unless none has been changed. `Level`'s own methods check them."""
        is_changed = self.texts != self._first_texts
        return {name: self._parse_field(name) for name in self.texts} if is_changed else None

    def _parse_field(self, name: str) -> Any:
        text = self.texts[name].strip()
        if name in _FLAGS:
            return text == _YES
        if not text:
            return 1.0 if name == "speed" else None
        if name not in _NUMBERS:
            is_unchanged = self.texts[name] == self._first_texts[name]
            return getattr(self._item, name) if is_unchanged else text
        try:
            return float(text)
        except ValueError:
            raise FootfallError(f"{name} must be a number, not {text!r}") from None


def _as_text(item: Any, name: str) -> str:
    value = getattr(item, name)
    if name in _FLAGS:
        return _YES if value else _NO
    if name == "cost":
        usual = 1 / item.speed if hasattr(item, "speed") else math.dist(item.start, item.end)
        value = None if math.isclose(value, usual) else value
    return "" if value is None else str(value).removesuffix(".0" * (name in _NUMBERS))


class Document:
    """A level and its file. Each edit replaces `level`, or raises and changes nothing."""

    def __init__(self, level: Level, path: Path) -> None:
        self.level, self._saved, self.path = level, level, path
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

    def shape_of(self, part: Part) -> BaseGeometry:
        return parts.shape_of(self.level, part)

    def add(self, kind: Kind, shape: Shape) -> Part:
        self._commit_edit(f"add a {kind}", parts.with_added(self.level, kind, shape))
        return Part(kind, len(parts.items_of(self.level, kind)) - 1)

    def move(self, part: Part, offset: complex) -> None:
        if offset:
            shape = parts.moved(self.shape_of(part), offset)
            self._commit_edit(f"move a {part.kind}", parts.with_reshaped(self.level, part, shape))

    def rotate(self, part: Part, degrees: float) -> None:
        """Rotate a part counter-clockwise. A point has no direction, so it stays as it is."""
        if degrees % 360 and self.shape_of(part).length:
            shape = parts.turned(self.shape_of(part), degrees)
            level = parts.with_reshaped(self.level, part, shape, degrees)
            self._commit_edit(f"rotate a {part.kind}", level)

    def apply_form(self, form: Form) -> None:
        if values := form.changed_values():
            values = parts.properties_of(self.level, form.part) | values
            level = parts.with_part(self.level, form.part, self.shape_of(form.part), values)
            self._commit_edit(f"change a {form.part.kind}", level)

    def delete(self, part: Part) -> None:
        self._commit_edit(f"delete a {part.kind}", parts.without(self.level, part))

    def undo(self) -> str | None:
        """Undo the last edit, and return what it was, if there was one."""
        return self._undo_from(self._undos, self._redos)

    def redo(self) -> str | None:
        return self._undo_from(self._redos, self._undos)

    def save(self) -> Path:
        """Save the level, and return the file, which is the document's own from then on."""
        is_own = self._owns_file and is_native(self.path)  # another program may have replaced it
        may_write = not self.is_imported and (is_own or is_free(self.path))
        target = self.path if may_write else free_sibling(self.path)
        self.level.save(target)
        self.path, self._saved = target, self.level
        self._owns_file, self.is_imported = True, False
        return target

    def save_copy(self) -> Path:
        """Write a copy under a new name, for when there is no chance to ask."""
        self.level.save(target := free_sibling(self.path))
        return target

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
