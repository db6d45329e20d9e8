"""One team's fog of war: which is shown, what it hides, and how thick it is over a picture."""

import math

import numpy as np

from footfall.components.camera import CAMERA
from footfall.components.fields import FOGS, FogCell
from footfall.components.frame_parts import ByteGrid, EntityRecords
from footfall.components.looks import APPEARANCES, THINGS
from footfall.components.records import Array
from footfall.components.teams import team_number
from footfall.game.overlay_names import FOG_OF, NO_FOG, Overlays
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.cells import frame_of_grid
from footfall.game.tools.viewer.drawing.texels import Texels
from footfall.systems.looks.shade.fog import (
    TAPS,
    Taps,
    clear_discs,
    mark_seen,
    resample,
    spline_taps,
    weigh_cells,
)

_FADE = 0.1  # s from one renewal of a fog to the next, at most, unless a tick is longer
_HALO = 0.35  # m beyond one of the team's own, over which the fog comes back


class FogView:
    """The world as one team knows it. It is drawn `share` of the way on from the cells `before`."""

    def __init__(self, grid: ByteGrid, before: Array | None = None, share: float = 1.0) -> None:
        self._grid, self.team = grid, team_number(grid.name)
        self._before, self._share = grid.cells if before is None else before, share

    def covers(self, points: Array, seen: FogCell = FogCell.NOW) -> Array:
        """A mask of the points that the team sees now, or else as `seen` says."""
        (rows, columns), cells = self._grid.cells.shape, self._grid.cells
        spots = (points - self._grid.origin) / self._grid.cell
        x, y = spots.real.clip(0, columns - 1), spots.imag.clip(0, rows - 1)
        return np.asarray(cells[y.astype(np.int64), x.astype(np.int64)] & np.uint8(seen) != 0)

    def visible_part(self, frame: Frame) -> Frame:
        """A frame with only the team's own agents, and those that it sees any of."""
        is_shown, grid = self._own(frame), self._grid
        bodies = np.ascontiguousarray(frame.agents.at), np.ascontiguousarray(frame.radii, float)
        mark_seen(frame_of_grid(grid), np.ascontiguousarray(grid.cells), *bodies, is_shown)
        return frame if is_shown.all() else frame.of_agents(is_shown)

    def seen_over(self, texels: Texels, frame: Frame) -> Array:
        """Two planes: how well each texel is seen now, and ever was. The team's own are clear."""
        grid, (rows, columns) = self._grid, texels.shape
        corner, size = (texels.origin - grid.origin) / grid.cell, texels.size / grid.cell
        ys, up = _cells_along(corner.imag, size, rows)
        xs, across = _cells_along(corner.real, size, columns)
        after = _cells_at(grid.cells, ys, xs)
        before = _cells_at(self._before, ys, xs) if self._share < 1 else after
        sums, seen = texels.scratch.floats("cells", 3, *after.shape), texels.planes("seen", 2)
        weigh_cells(before, after, self._share, sums)
        resample(sums, across, up, texels.scratch.floats("spare", 3, len(ys), columns), seen)
        looks = frame[APPEARANCES].table
        own = self._own(frame) & ~looks["is_hidden"]
        radii = np.where(looks["size"] > 0, looks["size"] / 2, frame.radii)[own] / texels.size
        clear_discs(texels.of(frame.agents.at[own]), radii + 1, _HALO / texels.size, seen[0])
        return seen

    def own_shots_in(self, frame: Frame) -> EntityRecords | None:
        """The team's shots on ground that it does not see, each where it is to be drawn."""
        things = frame[THINGS]
        if not any((it["team"] == self.team).any() for it in (things.records, things.base)):
            return None
        table, strings = frame.placed(THINGS)
        shots = table.compress(
            (table["team"] == self.team) & table["is_shot"] & ~table["is_carried"]
        )
        shots = shots.compress(~self.covers(shots["at"]))
        return THINGS.blank(0)._replace(base=shots, strings=strings) if len(shots) else None

    def _own(self, frame: Frame) -> Array:
        return np.asarray(frame[APPEARANCES].table["team"] == self.team)


class FogFade:
    """Follows a fog through the frames that are played, so that its edge moves without steps."""

    def __init__(self) -> None:
        self._last: ByteGrid | None = None
        self._before: Array | None = None
        self._time = self._began = -math.inf  # s, of the last frame and of the fade

    def view_of(self, grid: ByteGrid, frame: Frame) -> FogView:
        last, length = self._last, max(_FADE, 1 / frame.tick_rate)
        is_same_fog = last and (last[:3], last.cells.shape) == (grid[:3], grid.cells.shape)
        if not (last and is_same_fog and 0 <= frame.time - self._time < length):
            self._before, self._began = None, -math.inf
        elif last.cells is not grid.cells and not np.array_equal(last.cells, grid.cells):
            self._before, self._began = last.cells, self._time
            if frame.time == self._time:  # it was edited in a pause, so no fade would end
                self._began = -math.inf
        self._last, self._time = grid, frame.time
        return FogView(grid, self._before, min((frame.time - self._began) / length, 1.0))


def shown_fog(frame: Frame, overlays: Overlays, is_game: bool = False) -> ByteGrid | None:
    """The camera's fog. In the viewer the overlays may choose another, and the first will do."""
    fogs = frame[FOGS]
    cameras = [fog for fog in fogs if any(fog.name == it.fog for it in frame[CAMERA])]
    if is_game:
        return next(iter(cameras), None)
    chosen = [fog for fog in fogs if FOG_OF + fog.name in overlays]
    return None if NO_FOG in overlays else next(iter([*chosen, *cameras, *fogs]), None)


def visible_part(frame: Frame, overlays: Overlays, is_game: bool = False) -> Frame:
    """A frame without the agents that its fog hides."""
    fog = shown_fog(frame, overlays, is_game)
    return FogView(fog).visible_part(frame) if fog else frame


def _cells_along(start: float, size: float, count: int) -> tuple[Array, Taps]:
    """Along an axis, the cells that some texels are made of, and how. Lengths are in cells.

    Where a texel spans many cells, only some of those are looked at.
    """
    stride = max(math.floor(size), 1)
    firsts, weights = spline_taps((start + size * (np.arange(count) + 0.5) - 0.5) / stride)
    return np.arange(firsts[0], firsts[-1] + TAPS) * stride, Taps(firsts - firsts[0], weights)


def _cells_at(cells: Array, rows: Array, columns: Array) -> Array:
    """Those beyond the grid count as in a wall."""
    some = cells.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    some[(rows < 0) | (rows >= cells.shape[0])] = FogCell.COVERED
    some[:, (columns < 0) | (columns >= cells.shape[1])] = FogCell.COVERED
    return some
