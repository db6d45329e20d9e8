"""The window of `footfall replay`."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np
from pyglet.window import key

from footfall.components.travel import STATUS_NAMES, STATUSES
from footfall.game.overlay_names import RECORDED_OVERLAYS, Overlay
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.viewer.playback import Playback
from footfall.game.tools.viewer.renderer import FrameRenderer


class Replayer(Playback):
    """A window that plays a recording."""

    def __init__(self, recording: FrameReader, overlays: Collection[Overlay]) -> None:
        title = f"Footfall: {recording.scenario}"
        super().__init__(title, recording.level.bounds, overlays, RECORDED_OVERLAYS)
        self.recording, self._renderer = recording, FrameRenderer(recording)
        self.position = 0.0  # in ticks
        self._shown = recording.frame_at(0)
        self.bind("Left", "a second back", partial(self.skip, -1), key.LEFT)
        self.bind("Right", "a second on", partial(self.skip, 1), key.RIGHT)
        self.bind("R", "back to the start", partial(self.seek, 0), key.R)

    def seek(self, tick: float) -> None:
        self.position = min(max(tick, 0), self.recording.ticks)

    def step(self, ticks: int = 1) -> None:
        self.is_paused = True
        self.seek(round(self.position) + ticks)

    def skip(self, seconds: float) -> None:
        self.seek(self.position + seconds * self.recording.tick_rate)

    def scrub(self, share: float) -> None:
        self.seek(share * self.recording.ticks)

    def update(self, dt: float) -> None:
        if not (self.is_paused or self.is_scrubbing):
            self.seek(self.position + dt * self.speed * self.recording.tick_rate)

    def paint(self) -> None:
        tick, recording = math.ceil(self.position), self.recording
        before = recording.frame_at(max(tick - 1, 0))
        self._shown = shown = recording.frame_at(tick).between(before, 1 + self.position - tick)
        self._renderer.draw(self.painter, shown, self.overlays, self.selected)
        for index in np.flatnonzero(shown.agents.ids == self.selected):
            entity, at = int(shown.agents.ids[index]), shown.agents.at[index]
            name = shown.names.get(entity, f"agent {entity}")
            status, place = STATUS_NAMES[shown[STATUSES][index]], f"{at.real:.1f}, {at.imag:.1f}"
            self.painter.top_panel([name, ("status", status), ("at", place)], 0)
        share = self.position / max(recording.ticks, 1)
        self.draw_timeline(share, share)

    def status(self) -> str:
        recording = self.recording
        length = round(recording.seconds, 2)
        name = f"{recording.scenario}, seed {recording.seed}, {length:g} s recorded"
        name += ", cut short" * recording.is_cut_short
        name += ", lost here" * recording.is_lost(math.ceil(self.position))
        return self.status_line(name, self.position / recording.tick_rate)
