"""What watching and replaying share: pause, step, speed, the timeline, overlays and selection."""

from collections.abc import Collection
from functools import partial

from pyglet.window import key

from footfall.game.play.overlay_names import Overlay
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.painter import Painter
from footfall.game.tools.viewer.window import STATUS_HEIGHT, Screen
from footfall.systems.spatial.cell_grid import Box

PICK_PIXELS = 8
_SPEEDS = 1 / 16, 64
_TIMELINE_HEIGHT, _TIMELINE_MARGIN = 24, 16  # pixels
TIMELINE_TOP = STATUS_HEIGHT + _TIMELINE_HEIGHT


class Playback(Screen):
    free_below, free_above = TIMELINE_TOP, 110  # for the timeline; for panels and captions

    def __init__(
        self, title: str, bounds: Box, overlays: Collection[Overlay], offered: Collection[Overlay]
    ) -> None:
        super().__init__(title, bounds)
        self.overlays, self.is_paused, self.speed = set(overlays), False, 1.0
        self.selected: int | None = None
        self.is_scrubbing = False
        self.bind("Space", "pause or play", self._toggle_pause, key.SPACE)
        self.bind(".", "one tick", self.step, key.PERIOD)
        self.bind(",", "one tick back", partial(self.step, -1), key.COMMA)
        self.bind("Ctrl+Left", "a second back", partial(self.skip, -1), key.LEFT, ctrl=True)
        self.bind("Ctrl+Right", "a second on", partial(self.skip, 1), key.RIGHT, ctrl=True)
        self.bind("+", "faster", partial(self._change_speed, 2), key.PLUS, key.EQUAL, key.NUM_ADD)
        self.bind("-", "slower", partial(self._change_speed, 0.5), key.MINUS, key.NUM_SUBTRACT)
        self.bind("Q", "quit", self.window.close, key.Q)
        for number, overlay in enumerate(Overlay, 1):
            if overlay in offered:
                toggle = partial(self.overlays.symmetric_difference_update, {overlay})
                self.bind(str(number), f"overlay: {overlay}", toggle, key._0 + number)
        self.mouse_help += [("click", "select an agent"), ("timeline", "click or drag to scrub")]

    def step(self, ticks: int = 1) -> None:
        raise NotImplementedError

    def skip(self, seconds: float) -> None:
        raise NotImplementedError

    def scrub(self, share: float) -> None:
        """Go to `share` of the way along the timeline."""
        raise NotImplementedError

    def describe(self, name: str, seconds: float, agents: int) -> str:
        pace = f"{self.speed:g}x{', paused' * self.is_paused}"
        shown = ", ".join(overlay for overlay in Overlay if overlay in self.overlays)
        return "     ".join(
            [name, f"{seconds:.2f} s", pace, f"{agents:,} agent{'s' * (agents != 1)}", shown]
        )

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        super().on_mouse_press(x, y, button, modifiers)
        self.is_scrubbing = is_on_timeline(y)
        if self.is_scrubbing:
            self.scrub(share_at(x, self.camera.width))

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        if self.is_scrubbing:
            self.scrub(share_at(x, self.camera.width))
        else:
            super().on_mouse_drag(x, y, dx, dy, buttons, modifiers)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if not self.is_scrubbing:
            super().on_mouse_release(x, y, button, modifiers)
        self.is_scrubbing = False

    def _toggle_pause(self) -> None:
        self.is_paused = not self.is_paused

    def _change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, _SPEEDS[0]), _SPEEDS[1])


def is_on_timeline(y: float) -> bool:
    return STATUS_HEIGHT <= y <= TIMELINE_TOP


def share_at(x: float, width: float) -> float:
    """How far along the bar a pixel is, from 0 to 1."""
    return min(max((x - _TIMELINE_MARGIN) / max(width - 2 * _TIMELINE_MARGIN, 1), 0), 1)


def draw_timeline(painter: Painter, share: float, filled: float) -> None:
    """The knob is `share` of the way along, and the bar is coloured as far as `filled`."""
    width = painter.camera.width
    start, span = (
        complex(_TIMELINE_MARGIN, STATUS_HEIGHT + _TIMELINE_HEIGHT / 2),
        width - 2 * _TIMELINE_MARGIN,
    )
    with painter.in_pixels():
        painter.rectangle((0, STATUS_HEIGHT, width, TIMELINE_TOP), palette.PANEL)
        painter.lines([start], [start + span], palette.WALL, 4)
        painter.lines([start], [start + span * filled], palette.SKY, 4)
        painter.discs([start + span * share], 7.0, palette.TEXT)
