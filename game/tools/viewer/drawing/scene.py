"""What one picture is drawn from."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from footfall.components.light import AMBIENT
from footfall.components.looks import THINGS
from footfall.components.records import Array
from footfall.game.overlay_names import NO_DARK, Overlays
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.blockers import Blockers
from footfall.game.tools.viewer.drawing.fog import FogView
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.shade import Shade

_LEAST_LIGHT = 0.25  # in which a game shows a label


class Scene:
    """A frame and how to show it. `frame` is `whole` without the agents that `fog` hides."""

    def __init__(
        self,
        painter: Painter,
        whole: Frame,
        assets: Assets,
        shown: Overlays,
        selected: int | None,
        is_game: bool,
        *,
        fog: FogView | None,
        blockers_in: Callable[[Frame], Blockers],
    ) -> None:
        self.painter, self.whole, self.assets, self.shown = painter, whole, assets, shown
        self.fog, self.is_game, self._blockers_in = fog, is_game, blockers_in
        self.frame = fog.visible_part(whole) if fog else whole
        self.is_dark = bool(whole[AMBIENT]) and NO_DARK not in shown
        is_hidden = fog and selected is not None and selected not in self.frame.agents.ids
        self.selected = None if is_hidden else selected

    @cached_property
    def blockers(self) -> Blockers:
        return self._blockers_in(self.whole)

    @cached_property
    def shade(self) -> Shade | None:
        """None if there is neither fog nor darkness."""
        if not (self.fog or self.is_dark):
            return None
        view = {"is_dark": self.is_dark, "is_game": self.is_game}
        return Shade(self.painter, self.whole, self.blockers, self.fog, **view)

    def reveals(self, points: Array) -> Array:
        """A mask of the points that neither fog nor a game's darkness hides, for labels and marks.

        Fog never hides the place of an agent that it shows.
        """
        is_shown = self.fog.covers(points) if self.fog else np.ones(len(points), np.bool_)
        if not is_shown.all():
            is_shown[~is_shown] = np.isin(points[~is_shown], self.frame.agents.at)
        if self.is_game and self.is_dark and self.shade:
            is_shown &= self.shade.light_at(points) >= _LEAST_LIGHT
        return is_shown

    def of_shots_over_fog(self) -> "Scene | None":
        """A scene whose only things are the team's own shots that its fog would cover, if any.

        In a game's darkness they stay unseen, like all else there.
        """
        if not self.fog or (self.is_game and self.is_dark):
            return None
        if (shots := self.fog.own_shots_in(self.frame)) is None:
            return None
        scene = copy.copy(self)
        scene.frame = replace(self.frame, earlier=None, parts={**self.frame.parts, THINGS: shots})
        return scene
