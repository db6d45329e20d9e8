"""The properties of a part, as text to be edited. Needs no window."""

import math
from typing import Any

from footfall.components.errors import FootfallError
from footfall.game.levels.level import Level
from footfall.game.tools.editor import parts
from footfall.game.tools.editor.parts import Part

_FLAGS, _NUMBERS = ("see_through", "open", "one_way"), ("speed", "cost")
_YES, _NO = "yes", "no"
_LONGEST = 200  # characters that may be typed


class Form:
    """The fields of one part. One that has just got the focus is replaced by the first letter."""

    def __init__(self, level: Level, part: Part) -> None:
        if not (names := parts.PROPERTIES.get(part.kind)):
            raise FootfallError(f"a {part.kind} has no properties")
        self.part, self._item = part, parts.item_of(level, part)
        self.texts = {name: _as_text(self._item, name) for name in names}
        self._first_texts, self.field, self.is_fresh = self.texts.copy(), names[0], True

    @property
    def is_changed(self) -> bool:
        return self.texts != self._first_texts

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

    def applied_to(self, level: Level) -> Level:
        """A level in which the part has these values. `Level`'s own methods check them."""
        values = {name: self._parse_field(name) for name in self.texts}
        return parts.with_part(level, self.part, parts.shape_of(level, self.part), values)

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
