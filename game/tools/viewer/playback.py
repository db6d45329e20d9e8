"""Windows that play frames: what watching and replaying share, and `footfall replay`'s own."""

import math
from functools import partial

import numpy as np
from pyglet.window import key

from footfall.components.fields import FIELDS, FOGS
from footfall.components.travel import STATUS_NAMES, STATUSES
from footfall.game.overlay_names import (
    FOG_OF,
    NO_DARK,
    NO_FOG,
    UNRECORDED_OVERLAYS,
    Overlay,
    Overlays,
)
from footfall.game.recording.frames import Frame
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.fog import shown_fog, visible_part
from footfall.game.tools.viewer.renderer import FrameRenderer
from footfall.game.tools.viewer.window import STATUS_HEIGHT, Screen, toggler
from footfall.systems.spatial.cell_grid import Box

_PICK_PIXELS = 8  # by which a click may miss an agent
_SPEEDS = 1 / 16, 64
TIMELINE_TOP, _TIMELINE_MARGIN = STATUS_HEIGHT + 24, 16  # pixels


class Playback(Screen):
    """A window that plays frames. Subclasses say where those come from."""

    _shown: Frame
    free_below, free_above = TIMELINE_TOP, 110  # for the timeline; for panels and captions

    def __init__(self, title: str, bounds: Box, overlays: Overlays, offered: Overlays) -> None:
        super().__init__(title, bounds)
        self.overlays, self.is_paused, self.speed = set(overlays), False, 1.0
        self.selected: int | None = None
        self.is_scrubbing = False
        self.bind("Space", "pause or play", toggler(self, "is_paused"), key.SPACE)
        self.bind(".", "one tick", self.step, key.PERIOD)
        self.bind(",", "one tick back", partial(self.step, -1), key.COMMA)
        self.bind("Ctrl+Left", "a second back", partial(self.skip, -1), key.LEFT, ctrl=True)
        self.bind("Ctrl+Right", "a second on", partial(self.skip, 1), key.RIGHT, ctrl=True)
        self.bind("+", "faster", partial(self._change_speed, 2), key.PLUS, key.EQUAL, key.NUM_ADD)
        self.bind("-", "slower", partial(self._change_speed, 0.5), key.MINUS, key.NUM_SUBTRACT)
        self.bind("Q", "quit", self.window.close, key.Q)
        for number, overlay in enumerate(Overlay, 1):
            if overlay in offered:
                toggle = partial(self._toggle, overlay)
                self.bind(str(number), f"overlay: {overlay}", toggle, key._0 + number)
        self.bind("9", "each field in turn", self._show_next_field, key._9)
        self.bind("0", "each team's fog in turn, and none", self._show_next_fog, key._0)
        self.bind("L", "darkness on or off", partial(self._toggle, NO_DARK), key.L)
        self.mouse_help += [("click", "select an agent"), ("timeline", "click or drag to scrub")]

    def step(self, ticks: int = 1) -> None:
        raise NotImplementedError

    def skip(self, seconds: float) -> None:
        raise NotImplementedError

    def scrub(self, share: float) -> None:
        """Go to `share` of the way along the timeline."""
        raise NotImplementedError

    def status_line(self, name: str, seconds: float) -> str:
        pace, count = f"{self.speed:g}x{', paused' * self.is_paused}", len(self._shown.radii)
        agents = f"{count:,} agent{'s' * (count != 1)}"
        built_in = [overlay for overlay in Overlay if overlay in self.overlays]
        fog = shown_fog(self._shown, self.overlays)
        shown = dict.fromkeys([*built_in, *sorted(self.overlays)])
        shown |= {FOG_OF + fog.name: None} if fog else {}
        return "     ".join([name, f"{seconds:.2f} s", pace, agents, ", ".join(shown)])

    def present(self, frame: Frame) -> None:
        """Make this the frame on screen. An agent that its fog hides is no longer selected."""
        self._shown = frame
        if self.selected is not None and self.selected in frame.agents.ids:
            is_visible = self.selected in visible_part(frame, self.overlays).agents.ids
            self.selected = self.selected if is_visible else None

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        super().on_mouse_press(x, y, button, modifiers)
        self.is_scrubbing = STATUS_HEIGHT <= y <= TIMELINE_TOP
        if self.is_scrubbing:
            self._scrub_to_pixel(x)

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        if self.is_scrubbing:
            self._scrub_to_pixel(x)
        else:
            super().on_mouse_drag(x, y, dx, dy, buttons, modifiers)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if not self.is_scrubbing:
            super().on_mouse_release(x, y, button, modifiers)
        self.is_scrubbing = False

    def clicked(self, button: int) -> None:
        """Select the agent under the pointer, or nobody."""
        frame = visible_part(self._shown, self.overlays)
        gaps = np.abs(frame.agents.at - self.pointer) - frame.radii
        is_hit = gaps.min(initial=np.inf) <= _PICK_PIXELS / self.camera.zoom
        self.selected = int(frame.agents.ids[gaps.argmin()]) if is_hit else None

    def draw_timeline(self, share: float, filled: float) -> None:
        """Draw the knob `share` of the way along, and colour the bar as far as `filled`."""
        painter, span = self.painter, self.camera.width - 2 * _TIMELINE_MARGIN
        start = complex(_TIMELINE_MARGIN, (STATUS_HEIGHT + TIMELINE_TOP) / 2)
        painter.panel((0, STATUS_HEIGHT, self.camera.width, TIMELINE_TOP))
        with painter.in_pixels():
            painter.lines([start], [start + span], palette.WALL, 4)
            painter.lines([start], [start + span * filled], palette.SKY, 4)
            painter.discs([start + span * share], 7.0, palette.TEXT)

    def _toggle(self, overlay: str) -> None:
        self.overlays ^= {overlay}

    def _show_next_field(self) -> None:
        names = [field.name for field in self._shown[FIELDS]]
        last = max((place for place, it in enumerate(names) if it in self.overlays), default=-1)
        self.overlays = self.overlays.difference(names).union(names[last + 1 :][:1])

    def _show_next_fog(self) -> None:
        if fog := shown_fog(self._shown, self.overlays):
            names = [*dict.fromkeys(FOG_OF + each.name for each in self._shown[FOGS]), NO_FOG]
            following = names[names.index(FOG_OF + fog.name) + 1]
            self.overlays = self.overlays.difference(names) | {following}
        else:
            self.overlays = {it for it in self.overlays - {NO_FOG} if not it.startswith(FOG_OF)}

    def _scrub_to_pixel(self, x: float) -> None:
        share = (x - _TIMELINE_MARGIN) / max(self.camera.width - 2 * _TIMELINE_MARGIN, 1)
        self.scrub(min(max(share, 0), 1))

    def _change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, _SPEEDS[0]), _SPEEDS[1])


class Replayer(Playback):
    """A window that plays a recording."""

    def __init__(self, recording: FrameReader, overlays: Overlays) -> None:
        title = f"Footfall: {recording.scenario}"
        super().__init__(
            title, recording.level.bounds, overlays, set(Overlay) - UNRECORDED_OVERLAYS
        )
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
        self.present(shown := recording.frame_at(tick).between(before, 1 + self.position - tick))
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
