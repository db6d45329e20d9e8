"""Draws one team's fog of war, and says what it hides."""

import numpy as np

from footfall.components.fields import FOGS, FogCell
from footfall.components.frame_parts import ByteGrid
from footfall.components.looks import APPEARANCES
from footfall.components.records import Array
from footfall.components.teams import team_number
from footfall.game.overlay_names import FOG_OF, NO_FOG, Overlays
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.cells import cells_in_view, frame_of_grid, tinted
from footfall.game.tools.viewer.drawing.painter import Painter

_ONCE_SEEN = 0.55  # the fog's opacity there
_RIM = 0.99 * np.array([0, 1, 1j, -1, -1j])  # the points of a body that may show it, in radii


class FogView:
    """The world as one team knows it."""

    def __init__(self, grid: ByteGrid) -> None:
        self._grid, self.team = grid, team_number(grid.name)

    def covers(self, points: Array, seen: FogCell = FogCell.NOW) -> Array:
        """A mask of the points that the team sees now, or else as `seen` says."""
        (rows, columns), cells = self._grid.cells.shape, self._grid.cells
        spots = (points - self._grid.origin) / self._grid.cell
        x, y = spots.real.clip(0, columns - 1), spots.imag.clip(0, rows - 1)
        return np.asarray(cells[y.astype(np.int64), x.astype(np.int64)] & np.uint8(seen) != 0)

    def shows_agents(self, frame: Frame) -> Array:
        """A mask of the team's own, and of those that it sees any of."""
        is_seen = self.covers(frame.agents.at + _RIM[:, None] * frame.radii).any(axis=0)
        return np.asarray(is_seen | (frame[APPEARANCES].table["team"] == self.team))

    def draw(self, painter: Painter, once_seen: float = _ONCE_SEEN) -> None:
        """Cover the ground that has never been seen, and veil what is not seen now."""
        indices, box = cells_in_view(painter, frame_of_grid(self._grid), margin=2)
        cells = self._grid.cells.take(indices)
        alphas = np.where(cells & np.uint8(FogCell.EVER), once_seen, 1.0)
        alphas[cells & np.uint8(FogCell.NOW) != 0] = 0.0
        # Nobody sees the middle of a wall, so it shows as well as the ground beside it does.
        is_covered, beside = cells & np.uint8(FogCell.COVERED) != 0, np.pad(alphas, 1, "edge")
        beside = np.minimum.reduce([beside[:-2], beside[1:-1], beside[2:]])
        beside = np.minimum.reduce([beside[:, :-2], beside[:, 1:-1], beside[:, 2:]])
        painter.image(tinted(palette.FOG, np.where(is_covered, beside, alphas)), box, smooth=True)


def shown_fog(frame: Frame, overlays: Overlays) -> ByteGrid | None:
    """The fog that the overlays choose, or else the first."""
    fogs = () if NO_FOG in overlays else frame[FOGS]
    chosen = (fog for fog in fogs if FOG_OF + fog.name in overlays)
    return next(chosen, fogs[0] if fogs else None)


def visible_part(frame: Frame, overlays: Overlays) -> Frame:
    """A frame without the agents that its fog hides."""
    fog = shown_fog(frame, overlays)
    return frame.of_agents(FogView(fog).shows_agents(frame)) if fog else frame
