"""Draws a frame, in a window or into a picture. Replays and rendered files come through here."""

from functools import partial
from pathlib import Path

import numpy as np

from footfall.components.records import Array
from footfall.game.levels.level import artwork_of
from footfall.game.overlay_names import Overlay, Overlays
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.viewer.drawing.entities import EntityLayers, crate_figure
from footfall.game.tools.viewer.drawing.lights import draw_light
from footfall.game.tools.viewer.drawing.marks import draw_hud, draw_marks_above, draw_marks_below
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.drawing.scene import Scene
from footfall.game.tools.viewer.drawing.scenery import Scenery
from footfall.game.tools.viewer.drawing.sites import draw_counts, draw_sites
from footfall.game.tools.viewer.overlays import live
from footfall.game.tools.viewer.overlays.fields import draw_fields, draw_keys
from footfall.game.world import World


class FrameRenderer:
    """Draws the frames of a world or a recording.

    A world's images are sought in `folder`, then the current one. `is_still` is for one picture.
    """

    def __init__(self, source: World | FrameReader, folder: Path = Path(), is_still: bool = False):
        self.level, self._source = source.level, source
        self.live: live.LiveOverlays | None = None
        if isinstance(source, FrameReader):
            self._art, self.assets = source.artwork(), source.assets
        else:
            self._art, self.assets = artwork_of(source.level), Assets(folder, Path())
            self.live = live.LiveOverlays(source, is_still)
        self._scenery = Scenery(self.level, self._art)

    def draw(
        self,
        painter: Painter,
        whole: Frame,
        shown: Overlays,
        selected: int | None,
        is_game: bool = False,
    ) -> None:
        """Draw the level, the overlays and all that a frame holds. `selected` is an entity."""
        scene = Scene(painter, whole, self.assets, shown, selected, is_game)
        frame, fog, art = scene.frame, scene.fog, self._scenery.art
        entities = EntityLayers(scene, art.standing(painter, frame.time) if art else None)
        # Overlays go as low as they can without being dimmed.
        draw_overlays = partial(self._draw_overlays, painter, frame, shown, scene.selected)
        self._scenery.show(frame.built)
        self._scenery.draw_ground(painter, scene)
        if not (fog or scene.is_dark):
            draw_overlays()
        self._scenery.draw_walls(painter, frame.doors, scene)
        if not is_game:
            draw_sites(painter, frame)
        draw_marks_below(scene)
        entities.draw_below_fog()
        if fog:
            fog.draw(painter)
        if fog and not scene.is_dark:
            draw_overlays()
        entities.draw_above_fog()
        if art:
            art.draw_above(painter, frame.time)
        if scene.is_dark:
            draw_light(painter, whole, *self._blockers(frame), fog)
            draw_overlays()
        entities.draw_labels()
        if not is_game:
            draw_counts(painter, frame)
        draw_marks_above(scene)
        if not is_game:
            draw_keys(painter, frame, shown)
        if self.live:
            self.live.draw_above(painter, shown, scene.selected)
        draw_hud(scene)

    def _draw_overlays(
        self, painter: Painter, frame: Frame, shown: Overlays, selected: int | None
    ) -> None:
        draw_fields(painter, frame, shown)
        if Overlay.DENSITY in shown:
            live.draw_density(painter, frame)
        if Overlay.VISION in shown:
            live.draw_cones(painter, frame, *self._blockers(frame))
        if self.live:
            self.live.draw_below(painter, frame, shown, selected)
        elif Overlay.PATHS in shown and isinstance(self._source, FrameReader):
            live.draw_tracks(painter, frame, *self._source.tracks_ahead(frame.tick))

    def _blockers(self, frame: Frame) -> tuple[Array, Array]:
        """The ends of the edges that stop sight."""
        a, b = self._scenery.blockers(frame.doors)
        crates = crate_figure(frame, frame.clear_crates)
        return np.r_[a, crates.a], np.r_[b, crates.b]
