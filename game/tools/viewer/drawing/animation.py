"""Chooses the picture that each look shows at a moment: its animation, direction and frame."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from PIL.Image import Image

from footfall.components.errors import FootfallError
from footfall.components.frame_parts import Records
from footfall.components.looks import FLIP, ROTATE
from footfall.components.poses import ACTIVE, POSE_COUNT, SECTOR_MIDDLES
from footfall.components.records import Array, joined, record
from footfall.components.sheets import (
    ANY_WAY,
    DIRECTIONS,
    FramesByWay,
    SheetLayout,
    check_animation,
    layout_in,
)
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.atlas import Cutout

OPEN_OPACITY = 0.2  # of an open door that has no picture of that

# What a look shows in one pose.
_CLIP = record(
    first=np.int32,  # of the cutouts
    count=np.int32,  # 0 if there is no picture
    fps=np.float64,
    width=np.float32,  # as a share of its longer side; negative if it is mirrored
    height=np.float32,
    opacity=np.float32,
    rotates=np.bool_,
    is_timed=np.bool_,  # it began at the look's `since`, rather than at any time
    plays_once=np.bool_,
)
# The animations to try for those at rest and those that are active, and likewise for doors.
_OF_BODIES = ("idle",), ("walk", "idle")
_OF_DOORS = ("shut", "closed", "close", "idle"), ("open", "idle")
_FIRST_FRAME = {ANY_WAY: (0,)}
_GOLDEN_RATIO = 0.618033988749895  # which spreads entities evenly over a cycle
_ROUNDING = 1e-6  # frames
_MIXERS = {"sheet": 3, "animation": 5, "turn": 7}  # by which a look's numbers make one


class Pictures(NamedTuple):
    """What some looks show now. The arrays have a row for each."""

    cutouts: list[Cutout]
    which: Array  # of those, where `count` is not 0
    clips: Array  # of `_CLIP`


class _ReelKey(NamedTuple):
    path: str | None
    layout: str | None
    animation: str | None
    turn: int
    is_door: bool


class _Reel(NamedTuple):
    """All that one look may show, with a clip for each pose."""

    cutouts: list[Cutout]
    clips: Array


_Reels: TypeAlias = dict[_ReelKey, _Reel]
_reels: WeakKeyDictionary[Assets, _Reels] = WeakKeyDictionary()


def pictures_of(
    looks: Records,
    poses: Array,
    entities: Array,
    frame: Frame,
    assets: Assets,
    *,
    are_doors: bool = False,
) -> Pictures:
    """What some looks show in a frame. There has to be at least one."""
    table, known = looks.table, _reels.setdefault(assets, {})
    examples, kinds = _kinds_of(table)
    reels = []
    columns = (table[name][examples].tolist() for name in ("image", "sheet", "animation", "turn"))
    for *numbers, turn in zip(*columns, strict=True):
        key = _ReelKey._make([*map(looks.strings.get, numbers), turn, are_doors])
        reels.append(known.get(key) or known.setdefault(key, _make_reel(key, assets)))
    every, counts = joined([it.clips for it in reels]), [len(it.cutouts) for it in reels]
    every["first"] += (np.cumsum(counts) - counts).repeat(POSE_COUNT)
    clips = every.take(kinds * POSE_COUNT + poses)
    which = clips["first"].astype(np.int64)
    if every["count"].max() > 1:
        which += _frames_at(frame, clips, table["since"], entities)
    return Pictures([cutout for it in reels for cutout in it.cutouts], which, clips)


def _kinds_of(table: Array) -> tuple[Array, Array]:
    """One row for each kind of look that there is, and which of those kinds each row is."""
    keys = table["image"].copy()
    for name, factor in _MIXERS.items():
        keys += table[name] * factor
    rising = np.sort(keys)  # which is quicker than `np.unique`
    kinds = np.searchsorted(distinct := rising[np.r_[True, rising[1:] != rising[:-1]]], keys)
    examples = np.zeros(len(distinct), np.int64)
    examples[kinds] = np.arange(len(keys))
    return examples, kinds


def _frames_at(frame: Frame, clips: Array, since: Array, entities: Array) -> Array:
    """How far each is into its clip. Those that loop from no set time are out of step."""
    counts, fps = np.maximum(clips["count"], 1), clips["fps"]
    phases = (entities - 1) * _GOLDEN_RATIO
    steps = frame.time * fps + (phases - np.floor(phases)) * counts
    if len(timed := np.flatnonzero(clips["is_timed"])):
        elapsed = np.maximum(frame.time - since[timed] / frame.tick_rate, 0) * fps[timed]
        steps[timed] = np.where(
            clips["plays_once"][timed], np.minimum(elapsed, counts[timed] - 1), elapsed
        )
    return np.asarray((steps + _ROUNDING).astype(np.int64) % counts)


def _make_reel(key: _ReelKey, assets: Assets) -> _Reel:
    """Reads the image. What is wrong with it or with its sheet goes into `assets.problems`."""
    reel = _Reel([], np.zeros(POSE_COUNT, _CLIP))
    if key.path is None or (image := assets.image(key.path)) is None:
        return reel
    layout = layout_in(key.layout) if key.layout else SheetLayout(image.size, 1, (), 0, 0, {})
    grid = _Grid(image, layout)
    for problem in filter(None, [grid.problem(), _missing_animation(key, layout)]):
        message = f"the image {key.path!r} {problem}"
        assets.problems[message] = message
    if grid.count:
        _fill_in(reel, key, layout, grid)
    return reel


def _fill_in(reel: _Reel, key: _ReelKey, layout: SheetLayout, grid: "_Grid") -> None:
    has_directions = any(ANY_WAY not in each for each in layout.animations.values())
    width, height = np.divide(layout.frame, max(layout.frame))
    firsts: dict[tuple[int, ...], int] = {}
    for pose in range(POSE_COUNT):
        is_active, way = pose >= ACTIVE, SECTOR_MIDDLES[pose % ACTIVE]
        names = key.animation, *(_OF_DOORS if key.is_door else _OF_BODIES)[is_active]
        name = next((it for it in names if it in layout.animations), None)
        by_way = layout.animations[name] if name else _standing_still(layout)
        frames, is_mirrored = _facing(by_way, way, key.turn)
        if frames not in firsts:
            firsts[frames] = len(reel.cutouts)
            reel.cutouts.extend(map(grid.cutout, frames))
        is_set = name is not None and name == key.animation
        swings = key.is_door and not is_set and name != "idle"
        is_ajar = key.is_door and is_active and not is_set and name != "open"
        plays_once = swings or name in layout.once
        reel.clips[pose] = (
            *(firsts[frames], len(frames), layout.fps, -width if is_mirrored else width, height),
            OPEN_OPACITY if is_ajar else 1,
            key.turn == ROTATE and not has_directions,
            is_set or plays_once,
            plays_once,
        )


def _standing_still(layout: SheetLayout) -> FramesByWay:
    """What a sheet shows that has no "idle": the first frame of its walk, or else of all."""
    return {way: it[:1] for way, it in layout.animations.get("walk", _FIRST_FRAME).items()}


def _facing(
    by_way: Mapping[str, tuple[int, ...]], way: complex, turn: int
) -> tuple[tuple[int, ...], bool]:
    """The frames that face nearest to a way, or else down, and whether they are to be mirrored."""
    if ANY_WAY in by_way:
        return by_way[ANY_WAY], turn == FLIP and way.real < 0
    options = {-DIRECTIONS[name].conjugate(): (it, True) for name, it in by_way.items()}
    options |= {DIRECTIONS[name]: (it, False) for name, it in by_way.items()}
    return options[min(options, key=lambda it: (abs(it / abs(it) - (way or -1j)), options[it][1]))]


def _missing_animation(key: _ReelKey, layout: SheetLayout) -> str | None:
    if key.animation is None:
        return None
    try:
        check_animation(layout, key.animation)
    except FootfallError as error:
        return f"cannot play {key.animation!r}: {error if key.layout else 'it is in no Sheet'}"
    return None


class _Grid:
    """The frames of a sheet."""

    def __init__(self, image: Image, layout: SheetLayout) -> None:
        self._image, self._layout = image, layout
        self._pitch = np.add(layout.frame, layout.spacing)
        room = np.subtract(image.size, layout.margin) + layout.spacing
        (self._columns, rows), self._spare = np.divmod(np.maximum(room, 0), self._pitch)
        self.count = int(self._columns * rows)

    def cutout(self, number: int) -> Cutout:
        """A frame, or the last one if there is none such."""
        row, column = divmod(min(number, self.count - 1), self._columns)
        corner = self._layout.margin + self._pitch * (column, row)
        return Cutout(self._image, tuple(np.r_[corner, corner + self._layout.frame].tolist()))

    def problem(self) -> str | None:
        layout, size = self._layout, "{} × {}".format
        frames = f"frames of {size(*layout.frame)}"
        if not self.count:
            return f"is {size(*self._image.size)} pixels, too small for {frames}"
        if (self._spare > layout.margin + layout.spacing).any():
            return f"is {size(*self._image.size)} pixels, which is no whole number of {frames}"
        for name, by_way in layout.animations.items():
            if (last := max(map(max, by_way.values()))) >= self.count:
                known = f"{self.count} {frames}, numbered from 0"
                return f"has {known}, so no frame {last} for the animation {name!r}"
        return None
