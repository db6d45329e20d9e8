"""Sprite sheets: how a picture is cut into frames, and which of them make each animation."""

import difflib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from footfall.components.errors import FootfallError, brief, is_several, positive, read_name, whole

FramesByWay: TypeAlias = dict[str, tuple[int, ...]]

ANY_WAY = ""  # the one direction of an animation that has none
# In the order that a list gives them. Each is a step on the screen, with y upwards.
DIRECTIONS = {
    **{"down": -1j, "left": -1 + 0j, "right": 1 + 0j, "up": 1j},
    **{"down_left": -1 - 1j, "down_right": 1 - 1j, "up_left": -1 + 1j, "up_right": 1 + 1j},
}
MAX_FRAMES = 10_000  # in all of a sheet's animations
_MAX_PIXELS, _MAX_FPS, _MAX_INDEX = 1 << 16, 1000, 1 << 26
_STEPS = {
    **dict.fromkeys(("down", "south", "s"), -1j),
    **dict.fromkeys(("left", "west", "w"), -1),
    **dict.fromkeys(("right", "east", "e", "side"), 1),
    **dict.fromkeys(("up", "north", "n"), 1j),
}
_STEP = f"({'|'.join(_STEPS)})"
_DIRECTION = re.compile(f"{_STEP}(?:[-_ ]?{_STEP})?", re.IGNORECASE)


class SheetLayout(NamedTuple):
    """All of a `Sheet` but its path, checked."""

    frame: tuple[int, int]
    fps: float
    once: tuple[str, ...]
    margin: int
    spacing: int
    animations: dict[str, FramesByWay]


@dataclass(frozen=True, init=False, repr=False)
class Sheet:
    """A picture of frames in a grid, and the animations that they make. It is a `Look`'s `image`.

    `frame` is a frame's width and height in pixels. Frames count from 0, along the rows from the
    top left. Every other keyword names an animation and lists its frames, such as
    `walk=[1, 2, 3]`. It may instead have a list for each direction: a dict by "down", "left",
    "up_right" and so on, or four lists in the order down, left, right, up, or eight, which go on
    with down-left, down-right, up-left, up-right.

    Animations loop, but those named in `once` stay on their last frame. `margin` is the pixels
    round the grid, and `spacing` those between frames. A sheet never changes.
    """

    path: str
    _layout: str  # as JSON, which is how the store, files and recordings hold it

    def __init__(
        self,
        path: str | os.PathLike[str],
        frame: tuple[int, int] | int,
        *,
        fps: float = 8,
        once: str | list[str] | tuple[str, ...] = (),
        margin: int = 0,
        spacing: int = 0,
        **animations: Any,
    ) -> None:
        name = os.fspath(path) if isinstance(path, os.PathLike) else path
        _fill_in(self, name, _read_layout(frame, fps, once, margin, spacing, animations))

    def duration(self, animation: str) -> float:
        """The seconds that an animation takes to play once, for a script to wait."""
        layout = layout_in(self._layout)
        check_animation(layout, animation)
        return max(map(len, layout.animations[animation].values())) / layout.fps

    def __repr__(self) -> str:
        layout = layout_in(self._layout)
        return f"<Sheet {self.path!r}: {', '.join(layout.animations) or 'no animations'}>"


def layout_text_of(sheet: Sheet) -> str:
    return sheet._layout


def sheet_from(path: str, layout_text: str) -> Sheet:
    """The sheet that `layout_text_of` was given."""
    sheet = object.__new__(Sheet)  # since an animation may have the name of an argument
    _fill_in(sheet, path, layout_in(layout_text))
    return sheet


def _fill_in(sheet: Sheet, path: object, layout: SheetLayout) -> None:
    vars(sheet).update(path=read_name(path, "a sheet's file"), _layout=json.dumps(layout))


@lru_cache(1024)
def layout_in(text: str) -> SheetLayout:
    """What `layout_text_of` stands for. It is checked afresh, since it may come from a file."""
    try:
        return _read_layout(*json.loads(text))
    except (TypeError, ValueError, AttributeError, RecursionError):
        raise FootfallError("a sheet is wrong") from None


def check_animation(layout: SheetLayout, name: object) -> None:
    """Raise unless a sheet has an animation of this name."""
    if not isinstance(name, str) or name not in layout.animations:
        close = difflib.get_close_matches(str(name), layout.animations, n=1)
        hint = f"did you mean {close[0]!r}? It" if close else "it"
        known = ", ".join(layout.animations) or "none"
        raise FootfallError(f"the sheet has no animation {brief(name)}; {hint} has {known}")


def _read_layout(
    frame: Any, fps: Any, once: Any, margin: Any, spacing: Any, given: dict[str, Any]
) -> SheetLayout:
    sides = _listed(frame) if is_several(frame) else (frame, frame)
    if len(sides) != 2:
        raise FootfallError(f"frame must be a width and a height in pixels, not {brief(frame)}")
    width, height = (whole(side, "a frame's side", least=1, most=_MAX_PIXELS) for side in sides)
    animations = {name: _read_animation(name, frames) for name, frames in given.items()}
    animations = dict(sorted((_grouped(animations) | animations).items()))
    if sum(len(it) for each in animations.values() for it in each.values()) > MAX_FRAMES:
        raise FootfallError(f"a sheet's animations may list {MAX_FRAMES:,} frames in all")
    layout = SheetLayout(
        (width, height),
        positive(fps, "fps", most=_MAX_FPS),
        (),
        whole(margin, "margin", most=_MAX_PIXELS),
        whole(spacing, "spacing", most=_MAX_PIXELS),
        animations,
    )
    names = once if isinstance(once, list | tuple | set | frozenset) else [once]
    for name in names:
        check_animation(layout, name)
    return layout._replace(once=tuple(sorted(set(names))))


def _read_animation(name: str, given: Any) -> FramesByWay:
    read_name(name, "an animation")
    if isinstance(given, Mapping) and given:
        ways = {_direction_named(key): key for key in given}
        if list(given) == [ANY_WAY]:
            return {ANY_WAY: _read_frames(name, given[ANY_WAY])}
        if None in ways or len(ways) < len(given):
            raise FootfallError(
                f"the directions of {name} must each be one of {', '.join(DIRECTIONS)}, not "
                f"{brief(ways.get(None, list(given)))}"
            )
        return {way: _read_frames(name, given[ways[way]]) for way in DIRECTIONS if way in ways}
    if (lists := _listed(given)) and is_several(lists[0]):
        if len(lists) not in (4, 8):
            raise FootfallError(f"{name} must have a list for 4 or 8 directions, not {len(lists)}")
        return {way: _read_frames(name, it) for way, it in zip(DIRECTIONS, lists, strict=False)}
    return {ANY_WAY: _read_frames(name, given)}


def _read_frames(name: str, given: Any) -> tuple[int, ...]:
    if not 0 < len(frames := _listed(given)) <= MAX_FRAMES:
        raise FootfallError(f"{name} must list from 1 to {MAX_FRAMES:,} frames")
    return tuple(whole(each, f"a frame of {name}", most=_MAX_INDEX) for each in frames)


def _listed(given: Any) -> list[Any]:
    """One value or several, as far as shows that there are too many."""
    return list(islice(given, MAX_FRAMES + 1)) if is_several(given) else [given]


def _direction_named(text: object) -> str | None:
    """Which of `DIRECTIONS` is meant by such as "up-left", "NW" or "south"."""
    if not (isinstance(text, str) and (match := _DIRECTION.fullmatch(text))):
        return None
    step = sum(_STEPS[word.lower()] for word in match.groups() if word)
    return next((name for name, it in DIRECTIONS.items() if it == step), None)


def _grouped(animations: dict[str, FramesByWay]) -> dict[str, FramesByWay]:
    """The animations that several make together, as `walk_left` and `walk_up` make `walk`."""
    groups: dict[str, FramesByWay] = {}
    for name, frames in animations.items():
        splits = ((name[: it.start()], name[it.end() :]) for it in re.finditer("(?<=.)_", name))
        stem, way = next(((a, it) for a, b in splits if (it := _direction_named(b))), ("", ""))
        if way and ANY_WAY in frames:
            groups.setdefault(stem, {})[way] = frames[ANY_WAY]
    return {
        stem: {way: group[way] for way in DIRECTIONS if way in group}
        for stem, group in groups.items()
        if len(group) > 1
    }
