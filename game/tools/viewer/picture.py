"""Draws a snapshot. Windows, replays and rendered files all come through here."""

from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
from shapely import affinity

from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.game.levels.artwork import Artwork, artwork_of
from footfall.game.levels.level import Level
from footfall.game.play.overlay_names import Overlay
from footfall.game.recording.frames import Frame
from footfall.game.recording.reading import Recording
from footfall.game.recording.sprites import Sprites
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.contents import (
    draw_agents,
    draw_figures,
    draw_fills,
    draw_sites,
    draw_strokes,
)
from footfall.game.tools.viewer.drawing.painter import Figure, Painter
from footfall.game.tools.viewer.drawing.scenery import Scenery
from footfall.game.tools.viewer.overlays.cones import draw_cones
from footfall.game.tools.viewer.overlays.live import LiveOverlays, draw_density, draw_tracks


class Picture:
    def __init__(
        self, level: Level, live: LiveOverlays | None = None, folder: Path = Path()
    ) -> None:
        """Agents' images are looked for in `folder`, and then in the current one."""
        self._level, self.live = level, live
        self._art: Artwork | None = artwork_of(level)
        self.sprites = Sprites(folder, Path())
        self._tracks_ahead: Callable[[int], tuple[Array, Array]] | None = None
        self._walls: tuple[Wall, ...] | None = None

    @classmethod
    def of_recording(cls, recording: Recording) -> "Picture":
        picture = cls(recording.level)
        picture._art, picture.sprites = recording._artwork(), recording._sprites
        picture._tracks_ahead = recording._tracks_ahead
        return picture

    def draw(
        self,
        painter: Painter,
        snapshot: Frame,
        overlays: Collection[Overlay],
        selected: int | None = None,
    ) -> None:
        if snapshot.walls is not self._walls:
            self._walls = snapshot.walls
            self._scenery = Scenery(self._level, snapshot.walls, self._art)
        self._scenery.draw_ground(painter, snapshot.terrain)
        self._draw_overlays(painter, snapshot, overlays, selected)
        self._scenery.draw_walls(painter, snapshot.doors)
        draw_sites(painter, snapshot.signs)
        if snapshot.crate_shapes:
            painter.figure(_crates(snapshot), palette.CRATE, palette.ORANGE)
        draw_fills(painter, snapshot.marks)
        draw_agents(painter, snapshot, self.sprites, selected)
        draw_figures(painter, snapshot.signs)
        draw_strokes(painter, snapshot.marks)
        if self.live:
            self.live.draw_above(painter, snapshot, overlays, selected)

    def _draw_overlays(
        self,
        painter: Painter,
        snapshot: Frame,
        overlays: Collection[Overlay],
        selected: int | None,
    ) -> None:
        if Overlay.DENSITY in overlays:
            draw_density(painter, snapshot)
        if Overlay.VISION in overlays:
            (a, b), crates = (
                self._scenery.blockers(snapshot.doors),
                _crates(snapshot, snapshot.clear_crates),
            )
            draw_cones(painter, snapshot, np.r_[a, crates.a], np.r_[b, crates.b])
        if self.live:
            self.live.draw_below(painter, snapshot, overlays, selected)
        elif Overlay.PATHS in overlays and self._tracks_ahead:
            draw_tracks(painter, snapshot, *self._tracks_ahead(snapshot.tick))


def _crates(snapshot: Frame, but_for: Collection[int] = ()) -> Figure:
    crates = zip(snapshot.crates.ids.tolist(), snapshot.crates.at, strict=True)
    return Figure(
        [
            affinity.translate(snapshot.crate_shapes[number], at.real, at.imag)
            for number, at in crates
            if number not in but_for
        ]
    )


def agent_at(snapshot: Frame, point: complex, tolerance: float) -> int | None:
    """The entity whose body is nearest to `point`, if it is within `tolerance` metres."""
    gaps = np.abs(snapshot.agents.at - point) - snapshot.radii
    return (
        int(snapshot.agents.ids[gaps.argmin()]) if len(gaps) and gaps.min() <= tolerance else None
    )
