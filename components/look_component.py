"""How agents, things, crates, doors and walls are drawn."""

import json
import os
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from footfall.components.atomic import atomic_members
from footfall.components.columns import Columns
from footfall.components.errors import FootfallError, any_bool, brief, positive, read_name
from footfall.components.looks import (
    ANIMATION,
    LOOKS,
    MAX_SIZE,
    PARTS,
    ROTATE,
    STYLE_TEXTS,
    STYLES,
    TURNS,
    Color,
    StringTable,
    intern,
    read_color,
    read_words,
)
from footfall.components.records import Array
from footfall.components.sheets import Sheet, check_animation, layout_in, layout_text_of, sheet_from
from footfall.components.tables import Rows

_Image: TypeAlias = str | os.PathLike[str] | Sheet | None


class _Style(NamedTuple):
    """A look's part of `STYLES`, with texts for their numbers."""

    sheet: str | None = None
    animation: str | None = None
    size: float = 0.0
    turn: int = ROTATE
    is_hidden: bool = False


_PLAIN = _Style()
_STYLE = "look style"  # its key among a look's own values, which no subclass's field can have
_sheets_given: WeakValueDictionary[tuple[str, str], Sheet] = WeakValueDictionary()


@atomic_members
class Look(Columns, is_role=True):
    """How an agent, a thing, a crate, a door or a wall is drawn. Every part can be assigned.

    `color` is a CSS name, "#rrggbb", or red, green, blue and perhaps alpha, as whole numbers to
    255 or fractions to 1. `image` is a `Sheet`, or a picture's path, from the script's folder or
    the current one; it should face right. `label` is written above it.
    """

    __slots__ = ()

    def __init__(
        self,
        color: Color = None,
        image: _Image = None,
        label: str | None = None,
        *,
        turn: str = "rotate",
        size: float | None = None,
        animation: str | None = None,
        visible: bool = True,
    ) -> None:
        self.color, self.image, self.label = color, image, label
        self._restyle(turn=_read_turn(turn), size=_read_size(size))
        self._restyle(animation=self._read_animation(animation))
        self._restyle(is_hidden=not any_bool(visible, "visible"))

    @property
    def color(self) -> Color:
        """Without one, it has its team's colour, or else that of its move's status."""
        text = self._part("color")
        return tuple(json.loads(text)) if text and text[0] == "[" else text

    @color.setter
    def color(self, value: Color) -> None:
        self._set_part("color", None if value is None else read_color(value))

    @property
    def image(self) -> str | Sheet | None:
        """The file is read only when it is drawn, so a headless run needs none."""
        path, layout = self._part("image"), self._read_style().sheet
        if path is None or layout is None:
            return path
        return _sheets_given.get((path, layout)) or sheet_from(path, layout)

    @image.setter
    def image(self, value: _Image) -> None:
        path, layout = value, None
        if isinstance(value, Sheet):
            path, layout = value.path, layout_text_of(value)
            _sheets_given[path, layout] = value
        path = os.fspath(path) if isinstance(path, os.PathLike) else path
        self._set_part("image", None if path is None else read_words(path, "an image's path"))
        self._restyle(sheet=layout)

    @property
    def label(self) -> str | None:
        """Without one, it shows its name if it was given one. "" shows nothing."""
        return self._part("label")

    @label.setter
    def label(self, value: str | None) -> None:
        self._set_part("label", None if value is None else read_words(value, "a label"))

    @property
    def turn(self) -> str:
        """How the image follows the way that it faces: "rotate", "flip" or "none".

        "flip" mirrors it while it faces left. A sheet that has directions never rotates.
        """
        return TURNS[self._read_style().turn]

    @turn.setter
    def turn(self, value: str) -> None:
        self._restyle(turn=_read_turn(value))

    @property
    def size(self) -> float | None:
        """The image's longer side in metres. Without one it fits the body, or is 0.6 on a thing."""
        return self._read_style().size or None

    @size.setter
    def size(self, value: float | None) -> None:
        self._restyle(size=_read_size(value))

    @property
    def animation(self) -> str | None:
        """Which of its sheet's it plays. Without one, its speed chooses "idle" or "walk".

        It starts from its first frame when it is set, unless it was set already.
        """
        return self._read_style().animation

    @animation.setter
    def animation(self, value: str | None) -> None:
        self._restyle(animation=self._read_animation(value))

    @property
    def visible(self) -> bool:
        """False hides it, with its label and what it carries. That changes nothing in the run."""
        return not self._read_style().is_hidden

    @visible.setter
    def visible(self, value: bool) -> None:
        self._restyle(is_hidden=not any_bool(value, "visible"))

    def __repr__(self) -> str:
        parts = (f"{name}={value!r}" for name, value in self._arguments().items())
        return f"{type(self).__name__}({', '.join(parts)})"

    def _arguments(self) -> dict[str, Any]:
        """What would make one like it, without the keywords that are as usual."""
        style = self._read_style()
        usual = {"turn": TURNS[ROTATE], "size": None, "animation": None, "visible": True}
        own = TURNS[style.turn], style.size or None, style.animation, not style.is_hidden
        keywords = {key: it for key, it in zip(usual, own, strict=True) if it != usual[key]}
        return {part: getattr(self, part) for part in PARTS} | keywords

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
            home.write((LOOKS, part), self._row, intern(home.store, text))

    def _read_style(self) -> _Style:
        if (home := self._home) is None:
            return self._own.get(_STYLE, _PLAIN)  # type: ignore[no-any-return]
        if not home.has_made(STYLES):
            return _PLAIN
        sheet, animation, size, _, turn, is_hidden, *_ = home[STYLES].item(self._row)
        strings = home.store.resource(StringTable).strings
        return _Style(strings.get(sheet), strings.get(animation), size, turn, is_hidden)

    def _restyle(self, **parts: Any) -> None:
        if (home := self._home) is not None:
            home.store.before_command()
        style = self._read_style()
        if changes := {name: it for name, it in parts.items() if it != getattr(style, name)}:
            if home is None:
                self._own[_STYLE] = style._replace(**changes)
            else:
                _write_style(home, self._row, changes)

    def _read_animation(self, name: Any) -> str | None:
        if name is None:
            return None
        if layout := self._read_style().sheet:
            check_animation(layout_in(layout), name)
        return _read_animation_name(name)

    def _options(self) -> dict[str, Any]:
        return self._arguments() if self._home is None else {}

    def _set_options(self, **options: Any) -> None:
        """The animation goes first, since the sheet may have been changed for one that lacks it."""
        super()._set_options(**dict(sorted(options.items())))

    def _values(self) -> dict[str, Any]:
        parts = {part: self._part(part) for part in PARTS}
        return super()._values() | parts | {_STYLE: self._read_style()}

    def _attach(self, home: Rows, row: int, kind: type[Columns]) -> None:
        for part in PARTS:
            home.column((LOOKS, part))[row] = intern(home.store, self._own.get(part))
        if (style := self._read_style()) != _PLAIN or home.has_made(STYLES):
            _write_style(home, row, style._asdict())
        super()._attach(home, row, kind)

    def _detach(self) -> None:
        home = self._home
        super()._detach()
        if home is not None:
            home.clear(LOOKS, self._row)


def set_animations(home: Rows, rows: Array, name: Any) -> None:
    """As assigning `animation` does, for those of the rows that have a look."""
    rows = rows[home.has(Look)[rows]]
    name = None if name is None else _read_animation_name(name)
    if not len(rows) or (name is None and not home.has_made(STYLES)):
        return
    if name is not None and home.has_made(STYLES):
        strings, sheets = home.store.resource(StringTable).strings, home[STYLES]["sheet"][rows]
        for sheet in np.unique(sheets[sheets != 0]).tolist():
            check_animation(layout_in(strings[sheet]), name)
    home.write(ANIMATION, rows, intern(home.store, name))


def _read_animation_name(name: Any) -> str:
    return read_words(read_name(name, "an animation"), "the name of an animation")


def _write_style(home: Rows, row: int, parts: dict[str, Any]) -> None:
    for name, value in parts.items():
        stored = intern(home.store, value) if name in STYLE_TEXTS else value
        home.write((STYLES, name), row, stored)


def _read_turn(value: Any) -> int:
    if not isinstance(value, str) or value not in TURNS:
        raise FootfallError(f"turn must be 'rotate', 'flip' or 'none', not {brief(value)}")
    return TURNS.index(value)


def _read_size(value: Any) -> float:
    return 0.0 if value is None else positive(value, "size", most=MAX_SIZE)
