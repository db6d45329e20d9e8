"""Windows that play frames: what watching and replaying share, and `footfall replay`'s own."""

import math
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from pyglet.window import key, mouse

from footfall.components.fields import FIELDS, FOGS
from footfall.components.marks import MARKS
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
from footfall.game.tools.viewer.drawing.widgets import text_scale
from footfall.game.tools.viewer.framing import aim, frame_near
from footfall.game.tools.viewer.game_view import GameView, Offers
from footfall.game.tools.viewer.panels import TimedMessage
from footfall.game.tools.viewer.renderer import FrameRenderer
from footfall.game.tools.viewer.sound import Speaker
from footfall.game.tools.viewer.window import CTRL, STATUS_HEIGHT, Screen, toggler
from footfall.systems.spatial.cell_grid import Box

_PICK_PIXELS = 8  # by which a click may miss an agent
_MESSAGE_LINES = 12
_KEPT_IN_GAME_VIEW = key.F1, key.F5, key.F9
_MOST_TICKS_HEARD = 8  # in one frame of a replay; the sounds of any earlier ones are skipped
_SPEEDS = 1 / 16, 64
TIMELINE_TOP, _TIMELINE_MARGIN = STATUS_HEIGHT + 24, 16  # pixels


class Playback(Screen):
    """A window that plays frames, in the viewer or the game view. Subclasses provide them."""

    _shown: Frame
    _renderer: FrameRenderer
    _speaker: Speaker
    free_below, free_above = TIMELINE_TOP, 110  # for the timeline; for panels and captions

    def __init__(self, title: str, bounds: Box, overlays: Overlays, offered: Overlays) -> None:
        super().__init__(title, bounds)
        self.overlays, self.is_paused, self.speed = set(overlays), False, 1.0
        self.selected: int | None = None
        self.is_scrubbing = False
        self.game, self._game_overlays = GameView(self), tuple(overlays)
        self._viewers_camera = replace(self.camera)  # as it was left for the game view
        self.message, self._told_problems = TimedMessage(), set[str]()
        self.bind("F1", "the game view, and back", self.toggle_game_view, key.F1)
        self.bind("Space", "pause or play", toggler(self, "is_paused"), key.SPACE)
        self.bind(".", "one tick", self.step, key.PERIOD)
        self.bind(",", "one tick back", partial(self.step, -1), key.COMMA)
        self.bind("Ctrl+Left", "a second back", partial(self.skip, -1), key.LEFT, ctrl=True)
        self.bind("Ctrl+Right", "a second on", partial(self.skip, 1), key.RIGHT, ctrl=True)
        self.bind("+", "faster", partial(self._change_speed, 2), key.PLUS, key.EQUAL, key.NUM_ADD)
        self.bind("-", "slower", partial(self._change_speed, 0.5), key.MINUS, key.NUM_SUBTRACT)
        self.bind("Ctrl+Q", "quit", self.quit, key.Q, ctrl=True)
        for number, overlay in enumerate(Overlay, 1):
            if overlay in offered:
                toggle = partial(self._toggle, overlay)
                self.bind(str(number), f"overlay: {overlay}", toggle, key._0 + number)
        self.bind("9", "each field in turn", self._show_next_field, key._9)
        self.bind("0", "each team's fog in turn, and none", self._show_next_fog, key._0)
        self.bind("L", "darkness on or off", partial(self._toggle, NO_DARK), key.L)
        self.mouse_help += [("click", "select an agent"), ("timeline", "click or drag to scrub")]

    def frame_now(self) -> Frame:
        """The moment to draw."""
        raise NotImplementedError

    def paint_viewer(self) -> list[str]:
        """Draw the panels and the timeline. Returns any lines to show above that."""
        raise NotImplementedError

    def step(self, ticks: int = 1) -> None:
        raise NotImplementedError

    def skip(self, seconds: float) -> None:
        raise NotImplementedError

    def scrub(self, share: float) -> None:
        """Go to `share` of the way along the timeline."""
        raise NotImplementedError

    @property
    def ending(self) -> str:
        """Words that say that there is no more to play, once that is so."""
        raise NotImplementedError

    def offers(self) -> Offers:
        raise NotImplementedError

    @property
    def shown_overlays(self) -> Overlays:
        """The game view keeps those that the window began with, whatever the viewer turns on."""
        return self._game_overlays if self.game.is_on else self.overlays

    @property
    def has_banner(self) -> bool:
        """Whether the game itself says how it has ended."""
        return any(mark.kind == "banner" for mark in self._shown[MARKS])

    def pause_notice(self) -> str:
        return "Paused. Any key goes on"

    def halt(self) -> None:
        """Pause, for the game view's menu."""
        self.is_paused = True
        self._speaker.stop()

    def play_on(self) -> None:
        """End a pause in the game view."""
        self.is_paused = False

    def quit(self) -> None:
        self.window.close()

    def show(self) -> None:
        try:
            super().show()
        finally:
            self._speaker.stop()

    def open_as_game(self) -> None:
        self.toggle_game_view()
        self.game.give_hint()

    def toggle_game_view(self) -> None:
        self.game.switch(not self.game.is_on)
        if self.game.is_on:
            self._viewers_camera = replace(self.camera)
            self.selected, self.speed, self.is_scrubbing, self.help_page = None, 1.0, False, 0
            aim(self.camera, self._shown, self.bounds)
        elif self._is_fitted:
            self.fit_level()
        else:
            left = self._viewers_camera
            self.camera.centre, self.camera.zoom = left.centre, left.zoom

    def status_line(self, name: str, seconds: float) -> str:
        pace, count = f"{self.speed:g}x{', paused' * self.is_paused}", len(self._shown.radii)
        agents = f"{count:,} agent{'s' * (count != 1)}"
        built_in = [overlay for overlay in Overlay if overlay in self.overlays]
        fog = shown_fog(self._shown, self.overlays)
        shown = dict.fromkeys([*built_in, *sorted(self.overlays)])
        shown |= {FOG_OF + fog.name: None} if fog else {}
        return "     ".join([name, f"{seconds:.2f} s", pace, agents, ", ".join(shown)])

    def paint(self) -> None:
        painter, is_game = self.painter, self.game.is_on
        painter.pointer = self.cursor if self.has_pointed and not self.game.menu else None
        painter.is_pressing = bool(self.buttons_down & mouse.LEFT)
        self._present(self.frame_now())
        notices, floor = ([], 0) if is_game else (self.paint_viewer(), TIMELINE_TOP)
        self.game.paint(floor)
        if lines := [*notices, *self.message.text.splitlines()[-_MESSAGE_LINES:]]:
            # In the game view they go at the top, clear of the buttons at its end.
            y = self.camera.height - 10 if is_game else floor + 10
            painter.text(lines, 10, y, (0, is_game), palette.ORANGE, panel=True)

    def on_draw(self) -> None:
        self.painter.scale = text_scale(self.camera.width, self.camera.height, self.game.is_on)
        if self.game.is_on:
            self.painter.clear()
            self.paint()
        else:
            super().on_draw()

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if self.game.is_on and self._is_kept_in_game_view(symbol, modifiers):
            return super().on_key_press(symbol, modifiers)
        if self.game.is_on:
            if not self.game.takes_key(symbol, modifiers):
                self.offer_key(symbol, modifiers)
            return True
        return self.offer_key(symbol, modifiers) or super().on_key_press(symbol, modifiers)

    def offer_key(self, symbol: int, modifiers: int) -> bool:
        """Offer a press to the program. Returns whether that has taken it."""
        return False

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        super().on_mouse_motion(x, y, dx, dy)
        self.game.note_motion()

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        if not self.game.is_on:
            super().on_mouse_scroll(x, y, scroll_x, scroll_y)

    def pressed(self, button: int) -> bool:
        if self.game.is_on:
            return self.game.takes_press(button)
        self.is_scrubbing = STATUS_HEIGHT <= self.cursor[1] <= TIMELINE_TOP
        if self.is_scrubbing:
            self._scrub_to_pixel(self.cursor[0])
        return self.is_scrubbing

    def dragged(self, buttons: int, start: complex, offset: complex) -> None:
        if not self.game.is_on:
            super().dragged(buttons, start, offset)

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        if self.is_scrubbing:
            self._scrub_to_pixel(x)
        else:
            super().on_mouse_drag(x, y, dx, dy, buttons, modifiers)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        super().on_mouse_release(x, y, button, modifiers)
        self.is_scrubbing = False

    def clicked(self, button: int) -> None:
        """Select the agent under the pointer, or nobody."""
        if self.game.is_on:
            return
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

    def _present(self, frame: Frame) -> None:
        """Draw a frame. An agent that its fog hides is no longer selected."""
        self._shown, is_game = frame, self.game.is_on
        if self.selected is not None and self.selected in frame.agents.ids:
            is_visible = self.selected in visible_part(frame, self.overlays).agents.ids
            self.selected = self.selected if is_visible else None
        if is_game:
            aim(self.camera, frame, self.bounds)
        self._renderer.draw(self.painter, frame, self.shown_overlays, self.selected, is_game)
        problems = self._renderer.assets.problems.values()
        if untold := [each for each in problems if each not in self._told_problems]:
            self.message.say("\n".join(untold))
            self._told_problems.update(untold)

    def _is_kept_in_game_view(self, symbol: int, modifiers: int) -> bool:
        """Whether a press is for one of the window's bindings. Ctrl+Q may be a game's own keys."""
        has_ctrl, is_in_menu = bool(modifiers & CTRL), self.game.menu is not None
        if symbol == key.Q:
            return has_ctrl and (is_in_menu or not self.label_for("", key.LCTRL))
        return symbol in _KEPT_IN_GAME_VIEW and (has_ctrl or not self.label_for("", symbol))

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

    def __init__(
        self, recording: FrameReader, overlays: Overlays, game: bool | None = None
    ) -> None:
        title = f"Footfall: {recording.scenario}"
        super().__init__(
            title, recording.level.bounds, overlays, set(Overlay) - UNRECORDED_OVERLAYS
        )
        self.recording, self._renderer = recording, FrameRenderer(recording)
        self.position = 0.0  # in ticks
        self._frame_at = lru_cache(_MOST_TICKS_HEARD)(recording.frame_at)
        self._shown = self._frame_at(0)
        self.bind("Left", "a second back", partial(self.skip, -1), key.LEFT)
        self.bind("Right", "a second on", partial(self.skip, 1), key.RIGHT)
        self.bind("R", "back to the start", partial(self.seek, 0), key.R)
        self._speaker = Speaker(recording.assets)
        if recording.is_game if game is None else game:
            self.open_as_game()

    @property
    def ending(self) -> str:
        return "The recording has ended" * (self.position >= self.recording.ticks)

    def offers(self) -> Offers:
        return Offers(restart=self._play_from_start)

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
            heard = math.ceil(self.position)
            self.seek(self.position + dt * self.speed * self.recording.tick_rate)
            for tick in range(heard + 1, math.ceil(self.position) + 1)[-_MOST_TICKS_HEARD:]:
                self._speaker.play(self._frame_at(tick), self.camera)
        self.game.update(dt)

    def frame_now(self) -> Frame:
        return frame_near(self._frame_at, self.position)

    def status(self) -> str:
        recording = self.recording
        length = round(recording.seconds, 2)
        name = f"{recording.scenario}, seed {recording.seed}, {length:g} s recorded"
        name += ", cut short" * recording.is_cut_short
        name += ", lost here" * recording.is_lost(math.ceil(self.position))
        return self.status_line(name, self.position / recording.tick_rate)

    def paint_viewer(self) -> list[str]:
        shown, recording = self._shown, self.recording
        for index in np.flatnonzero(shown.agents.ids == self.selected):
            entity, at = int(shown.agents.ids[index]), shown.agents.at[index]
            name = shown.names.get(entity, f"agent {entity}")
            status, place = STATUS_NAMES[shown[STATUSES][index]], f"{at.real:.1f}, {at.imag:.1f}"
            self.painter.top_panel([name, ("status", status), ("at", place)], 0)
        share = self.position / max(recording.ticks, 1)
        self.draw_timeline(share, share)
        return []

    def _play_from_start(self) -> None:
        self.seek(0)
        self.game.resume()
