"""What watching and replaying share: pause, step, speed, overlays and selection."""

from collections.abc import Collection
from functools import partial

from pyglet.window import key

from footfall.game.viewer.overlay_names import Overlay
from footfall.game.viewer.window import Screen
from footfall.systems.spatial.frames import Box

PICK_PIXELS = 8
_SPEEDS = 1 / 16, 64


class Playback(Screen):
    def __init__(
        self, title: str, bounds: Box, overlays: Collection[Overlay], offered: Collection[Overlay]
    ) -> None:
        super().__init__(title, bounds)
        self.overlays, self.is_paused, self.speed = set(overlays), False, 1.0
        self.selected: int | None = None
        self.bind("Space", "pause or play", self._toggle_pause, key.SPACE)
        self.bind(".", "one tick", self.step, key.PERIOD)
        self.bind("+", "faster", partial(self._change_speed, 2), key.PLUS, key.EQUAL, key.NUM_ADD)
        self.bind("-", "slower", partial(self._change_speed, 0.5), key.MINUS, key.NUM_SUBTRACT)
        self.bind("Q", "quit", self.window.close, key.Q)
        for number, overlay in enumerate(Overlay, 1):
            if overlay in offered:
                toggle = partial(self.overlays.symmetric_difference_update, {overlay})
                self.bind(str(number), f"overlay: {overlay}", toggle, key._0 + number)
        self.mouse_help.append(("click", "select an agent"))

    def step(self) -> None:
        raise NotImplementedError

    def describe(self, name: str, seconds: float, agents: int) -> str:
        pace = "paused" if self.is_paused else f"{self.speed:g}x"
        shown = ", ".join(overlay for overlay in Overlay if overlay in self.overlays)
        return "     ".join([name, f"{seconds:.2f} s", pace, f"{agents:,} agents", shown])

    def _toggle_pause(self) -> None:
        self.is_paused = not self.is_paused

    def _change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, _SPEEDS[0]), _SPEEDS[1])
