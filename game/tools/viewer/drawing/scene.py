"""What one picture is drawn from."""

import numpy as np

from footfall.components.light import AMBIENT
from footfall.components.records import Array
from footfall.game.overlay_names import NO_DARK, Overlays
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.fog import FogView, shown_fog, visible_part
from footfall.game.tools.viewer.drawing.painter import Painter


class Scene:
    """A frame and how to show it. `frame` is `whole` without the agents that are hidden."""

    def __init__(
        self,
        painter: Painter,
        whole: Frame,
        assets: Assets,
        shown: Overlays,
        selected: int | None,
        is_game: bool,
    ) -> None:
        self.painter, self.whole, self.assets, self.shown = painter, whole, assets, shown
        self.fog = FogView(grid) if (grid := shown_fog(whole, shown)) else None
        self.frame, self.is_game = visible_part(whole, shown), is_game
        self.is_dark = bool(whole[AMBIENT]) and NO_DARK not in shown
        self.selected = None if self.fog and selected not in self.frame.agents.ids else selected

    def reveals(self, points: Array) -> Array:
        """A mask of the points that neither fog nor darkness hides, for labels and marks."""
        return self.fog.covers(points) if self.fog else np.ones(len(points), np.bool_)
