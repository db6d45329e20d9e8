"""The window of `footfall replay`."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np
from pyglet.window import key

from footfall.game.handles.moves import STATUS_NAMES
from footfall.game.recording.reading import Recording
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.lettering import Row
from footfall.game.viewer.overlay_names import RECORDED_OVERLAYS, Overlay
from footfall.game.viewer.picture import Picture, agent_at
from footfall.game.viewer.playback import PICK_PIXELS, Playback
from footfall.game.viewer.window import STATUS_HEIGHT

_TIMELINE_HEIGHT, _TIMELINE_MARGIN = 24, 16  # pixels


class Replayer(Playback):
    free_below = STATUS_HEIGHT + _TIMELINE_HEIGHT

    def __init__(self, recording: Recording, overlays: Collection[Overlay]) -> None:
        super().__init__(
            f"Footfall: {recording.scenario}", recording.level.bounds, overlays, RECORDED_OVERLAYS
        )
        self.recording, self._picture = recording, Picture(recording.level)
        self.position = 0.0  # in ticks
        self._is_scrubbing = False
        self._shown = recording._snapshot(0)
        self.bind(",", "one tick back", partial(self.step, -1), key.COMMA)
        self.bind(
            "Left",
            "a second back",
            lambda: self.seek(self.position - recording.tick_rate),
            key.LEFT,
        )
        self.bind(
            "Right",
            "a second on",
            lambda: self.seek(self.position + recording.tick_rate),
            key.RIGHT,
        )
        self.bind("R", "back to the start", partial(self.seek, 0), key.R)
        self.mouse_help.append(("timeline", "click or drag to scrub"))

    def seek(self, tick: float) -> None:
        self.position = min(max(tick, 0), self.recording.ticks)

    def step(self, ticks: int = 1) -> None:
        self.is_paused = True
        self.seek(round(self.position) + ticks)

    def update(self, dt: float) -> None:
        if not (self.is_paused or self._is_scrubbing):
            self.seek(self.position + dt * self.speed * self.recording.tick_rate)

    def paint(self) -> None:
        tick, recording = math.ceil(self.position), self.recording
        before = recording._snapshot(max(tick - 1, 0))
        self._shown = shown = recording._snapshot(tick).between(before, 1 + self.position - tick)
        self._picture.draw(self.painter, shown, self.overlays, self.selected)
        for index in np.flatnonzero(shown.agents.ids == self.selected):
            entity, at = int(shown.agents.ids[index]), shown.agents.at[index]
            rows: list[Row] = [shown.names.get(entity, f"agent {entity}")]
            rows += [
                ("status", STATUS_NAMES[shown.statuses[index]]),
                ("at", f"{at.real:.1f}, {at.imag:.1f}"),
            ]
            self.painter.text(rows, 10, self.camera.height - 10, (0, 1), panel=True)
        self._paint_timeline()

    def status(self) -> str:
        recording = self.recording
        name = f"{recording.scenario}, seed {recording.seed}, {recording.seconds:g} s recorded"
        return self.describe(name, self.position / recording.tick_rate, len(self._shown.radii))

    def clicked(self, button: int) -> None:
        self.selected = agent_at(self._shown, self.pointer, PICK_PIXELS / self.camera.zoom)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        super().on_mouse_press(x, y, button, modifiers)
        self._is_scrubbing = STATUS_HEIGHT <= y <= STATUS_HEIGHT + _TIMELINE_HEIGHT
        if self._is_scrubbing:
            self._scrub(x)

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        if self._is_scrubbing:
            self._scrub(x)
        else:
            super().on_mouse_drag(x, y, dx, dy, buttons, modifiers)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if not self._is_scrubbing:
            super().on_mouse_release(x, y, button, modifiers)
        self._is_scrubbing = False

    def _scrub(self, x: int) -> None:
        self.seek(
            (x - _TIMELINE_MARGIN)
            / (self.camera.width - 2 * _TIMELINE_MARGIN)
            * self.recording.ticks
        )

    def _paint_timeline(self) -> None:
        painter, width = self.painter, self.camera.width
        start = complex(_TIMELINE_MARGIN, STATUS_HEIGHT + _TIMELINE_HEIGHT / 2)
        span = width - 2 * _TIMELINE_MARGIN
        now = start + span * self.position / max(self.recording.ticks, 1)
        with painter.in_pixels():
            painter.rectangle(
                (0, STATUS_HEIGHT, width, STATUS_HEIGHT + _TIMELINE_HEIGHT), palette.PANEL
            )
            painter.lines([start], [start + span], palette.WALL, 4)
            painter.lines([start], [now], palette.SKY, 4)
            painter.discs([now], 7.0, palette.TEXT)
