"""Draws a snapshot. Windows, replays and rendered files all come through here."""

from collections.abc import Collection

import numpy as np
from shapely import affinity

from footfall.components.level_parts import Wall
from footfall.components.travel import Status
from footfall.game.levels.level import Level
from footfall.game.recording.snapshots import Snapshot
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.painter import Figure, Painter
from footfall.game.viewer.drawing.scenery import Scenery
from footfall.game.viewer.drawing.signage import draw_figures, draw_sites
from footfall.game.viewer.overlay_names import Overlay
from footfall.game.viewer.overlays.live import LiveOverlays, draw_density

_MOST_NAMES = 30


class Picture:
    def __init__(self, level: Level, live: LiveOverlays | None = None) -> None:
        self._level, self.live = level, live
        self._walls: tuple[Wall, ...] | None = None

    def draw(
        self,
        painter: Painter,
        snapshot: Snapshot,
        overlays: Collection[Overlay],
        selected: int | None = None,
    ) -> None:
        if snapshot.walls is not self._walls:
            self._walls, self._scenery = snapshot.walls, Scenery(self._level, snapshot.walls)
        self._scenery.draw_ground(painter, snapshot.terrain)
        if Overlay.DENSITY in overlays:
            draw_density(painter, snapshot)
        if self.live:
            self.live.draw_below(painter, snapshot, overlays, selected)
        self._scenery.draw_walls(painter, snapshot.doors)
        draw_sites(painter, snapshot.signs)
        crates = zip(snapshot.crates.ids.tolist(), snapshot.crates.at, strict=True)
        shapes = [
            affinity.translate(snapshot.crate_shapes[number], at.real, at.imag)
            for number, at in crates
        ]
        if shapes:
            painter.figure(Figure(shapes), palette.CRATE, palette.ORANGE)
        _draw_agents(painter, snapshot, selected)
        draw_figures(painter, snapshot.signs)
        if self.live:
            self.live.draw_above(painter, snapshot, overlays, selected)


def _draw_agents(painter: Painter, snapshot: Snapshot, selected: int | None) -> None:
    ids, at, radii, pixel = (
        snapshot.agents.ids,
        snapshot.agents.at,
        snapshot.radii,
        1 / painter.camera.zoom,
    )
    painter.discs(
        at, radii, palette.STATUSES.take(snapshot.statuses, axis=0), facings=snapshot.facings
    )
    # Trouble is marked by a ring as well as by colour.
    troubled = (snapshot.statuses == Status.UNREACHABLE) | (snapshot.statuses == Status.BLOCKED)
    painter.discs(at[troubled], radii[troubled] + 4 * pixel, palette.VERMILION, ring=1.3)
    painter.discs(at[ids == selected], radii[ids == selected] + 7 * pixel, palette.TEXT, ring=2)
    for index in np.flatnonzero(np.isin(ids, list(snapshot.names)))[:_MOST_NAMES]:
        x, y = painter.camera.to_screen(at[index] + 1j * radii[index])
        painter.text([snapshot.names[ids[index]]], x, y + 5, (0.5, 0))


def agent_at(snapshot: Snapshot, point: complex, tolerance: float) -> int | None:
    """The entity whose body is nearest to `point`, if it is within `tolerance` metres."""
    gaps = np.abs(snapshot.agents.at - point) - snapshot.radii
    return (
        int(snapshot.agents.ids[gaps.argmin()]) if len(gaps) and gaps.min() <= tolerance else None
    )
