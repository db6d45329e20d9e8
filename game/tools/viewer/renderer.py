"""Draws a frame. Windows, replays and rendered files all come through here."""

from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
from shapely import affinity

from footfall.components.flows import FLOW_LABELS
from footfall.components.level_parts import Wall
from footfall.components.looks import MARKS
from footfall.game.levels.artwork import Artwork, artwork_of
from footfall.game.levels.level import Level
from footfall.game.overlay_names import Overlay
from footfall.game.recording.frames import Frame, Positions
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.sprites import Sprites
from footfall.game.tools.viewer.drawing import contents, palette
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.scenery import Scenery
from footfall.game.tools.viewer.overlays.cones import draw_cones
from footfall.game.tools.viewer.overlays.live import LiveOverlays, draw_density, draw_tracks


class FrameRenderer:
    """Draws frames of one level. Agents' images are sought in `folder`, then the current one."""

    def __init__(
        self, level: Level, live: LiveOverlays | None = None, folder: Path = Path()
    ) -> None:
        self.level, self.live = level, live
        self._art: Artwork | None = artwork_of(level)
        self.sprites = Sprites(folder, Path())
        self._tracks_ahead: Callable[[int], Positions] | None = None
        self._walls: tuple[Wall, ...] | None = None

    @classmethod
    def of_recording(cls, recording: FrameReader) -> "FrameRenderer":
        renderer = cls(recording.level)
        renderer._art, renderer.sprites = recording.artwork(), recording.sprites
        renderer._tracks_ahead = recording.tracks_ahead
        return renderer

    def draw(
        self,
        painter: Painter,
        frame: Frame,
        overlays: Collection[Overlay],
        selected: int | None = None,
    ) -> None:
        """Draw the level, the overlays and all that the frame holds. `selected` is an entity."""
        if frame.walls is not self._walls:
            self._walls = frame.walls
            self._scenery = Scenery(self.level, frame.walls, self._art)
        self._scenery.draw_ground(painter, frame.terrain)
        if Overlay.DENSITY in overlays:
            draw_density(painter, frame)
        if Overlay.VISION in overlays:
            a, b = self._scenery.blockers(frame.doors)
            crates = _crate_figure(frame, frame.clear_crates)
            draw_cones(painter, frame, np.r_[a, crates.a], np.r_[b, crates.b])
        if self.live:
            self.live.draw_below(painter, frame, overlays, selected)
        elif Overlay.PATHS in overlays and self._tracks_ahead:
            draw_tracks(painter, frame, *self._tracks_ahead(frame.tick))
        self._scenery.draw_walls(painter, frame.doors)
        contents.draw_flow_sites(painter, frame[FLOW_LABELS])
        if frame.crate_shapes:
            painter.figure(_crate_figure(frame), palette.CRATE, palette.ORANGE)
        contents.draw_marks_below(painter, frame[MARKS])
        contents.draw_agents(painter, frame, self.sprites, selected)
        contents.draw_flow_counts(painter, frame[FLOW_LABELS])
        contents.draw_marks_above(painter, frame[MARKS])
        if self.live:
            self.live.draw_above(painter, overlays, selected)


def _crate_figure(frame: Frame, but_for: Collection[int] = ()) -> Figure:
    crates = zip(frame.crates.ids.tolist(), frame.crates.at, strict=True)
    shown = [(frame.crate_shapes[number], at) for number, at in crates if number not in but_for]
    return Figure([affinity.translate(shape, at.real, at.imag) for shape, at in shown])
