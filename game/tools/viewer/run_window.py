"""A window on a live run: its pace, the player's input, restarting, saving and loading."""

import time
from collections.abc import Callable
from contextlib import closing

from pyglet.window import key, mouse

from footfall.components.atomic import atomic
from footfall.components.errors import FootfallError
from footfall.components.input import Choice
from footfall.game.handles.input import CLICKS, DRAGS, RIGHT_CLICKS
from footfall.game.overlay_names import LIVE_OVERLAYS, Overlay, Overlays
from footfall.game.recording.frames import Frame, frame_of
from footfall.game.runner.finding import importing_afresh
from footfall.game.runner.runs import Run
from footfall.game.tools.viewer import actions, panels
from footfall.game.tools.viewer.drawing.buttons import choice_at, choice_for_key, covers
from footfall.game.tools.viewer.framing import blend
from footfall.game.tools.viewer.game_view import Offers
from footfall.game.tools.viewer.history import History
from footfall.game.tools.viewer.input_forwarding import InputForwarder, name_of_key
from footfall.game.tools.viewer.overlays.live import LiveOverlays
from footfall.game.tools.viewer.playback import Playback
from footfall.game.tools.viewer.renderer import FrameRenderer
from footfall.game.tools.viewer.saves import SaveSlot
from footfall.game.tools.viewer.sound import Speaker
from footfall.game.tools.viewer.window import CTRL
from footfall.systems.arguments import as_pair

_LONGEST_CATCH_UP = 0.05  # s of a frame spent on ticks; a slow scenario slows down instead
_SEEK_SLICE = 0.06  # s of a frame spent on seeking
_BUTTONS = {mouse.LEFT: ("left", CLICKS), mouse.RIGHT: ("right", RIGHT_CLICKS)}


class RunWindow(Playback):
    """All that playing a game needs. `Watcher` adds the viewer's tools and panels."""

    _live: LiveOverlays

    def __init__(
        self, run: Run | History, restart: Callable[[], Run] | None, shown: Overlays, at: int = 0
    ) -> None:
        """`restart` rereads the script, if there is one. Each run begins at the tick `at`."""
        history = run if isinstance(run, History) else History(run)
        history.run_to(at)  # before there is a window to freeze
        title, bounds = f"Footfall: {history.run.name}", history.run.sim.level.bounds
        super().__init__(title, bounds, shown, list(Overlay))
        self._reread, self._again, self._first_shown = restart, history.run.again, at
        self._input = InputForwarder()
        if restart is not None:
            self.bind("R", "reread the script and restart", self.restart, key.R)
        self.bind("F5", "save", self.save, key.F5)
        self.bind("F9", "load", self.load, key.F9)
        self._set_history(history)
        if history.run.is_game:
            self.open_as_game()

    @property
    def run(self) -> Run:
        return self.history.run

    @property
    def is_seeking(self) -> bool:
        """Whether the run must be brought to this tick: a cached frame does not serve for all."""
        history = self.history
        needs_more = self._needs_world and history.can_rewind and not history.is_live
        return history.must_catch_up or needs_more

    @property
    def ending(self) -> str:
        if not self.history.is_over:
            return ""
        if self.history.crash:
            return "The game has crashed"
        return "The game has ended" if self.run.world.is_stopped else "Time is up"

    def offers(self) -> Offers:
        save, load = None if self.history.is_over else self.save, self.load
        return Offers(self.restart, save, load if self._slot.is_filled else None)

    def program_keys(self) -> list[tuple[str, str]]:
        return self._input.listed()

    def pause_notice(self) -> str:
        if self.history.tick < self.history.furthest:
            return "Paused in the past. Any key plays on from here"
        return super().pause_notice()

    def halt(self) -> None:
        super().halt()
        self.history.keep_checkpoint()

    def play_on(self) -> None:
        super().play_on()
        if self.game.is_on and self.history.tick < self.history.furthest:
            self._act(lambda sim: None)  # which drops the old future

    def toggle_game_view(self) -> None:
        history = self.history
        super().toggle_game_view()
        history.is_played = self._input.gives_all = self.game.is_on
        if self.game.is_on and not history.can_rewind:
            self.seek(history.furthest)
        self.is_paused |= self.game.is_on and history.tick < history.furthest

    def show(self) -> None:
        with closing(self.history.recordings):
            super().show()
            self.history.complete_recording()

    def release_input(self) -> None:
        """Release whatever the player had down, for a simulation that outlives its window."""
        self._input.release_all()
        for action in self._input.updates(self.run.sim, None):
            action(self.run.sim)

    def restart(self) -> None:
        self._try(self._restart)

    def save(self) -> None:
        self._try(self._save, "Not saved: ")

    def load(self) -> None:
        self._try(self._load, "Not loaded: ")

    def seek(self, tick: int) -> None:
        self.history.seek(tick)
        self._tick_share, self._ticks_to_skip = 1.0, 0

    def step(self, ticks: int = 1) -> None:
        self.is_paused, self._tick_share = True, 1.0
        if ticks < 0:
            self.seek(self.history.tick + ticks)
        for _ in range(ticks):
            self._try(self._tick)

    def skip(self, seconds: float) -> None:
        wanted = self.history.tick + self._ticks_to_skip + round(seconds * self.run.sim.tick_rate)
        self.seek(wanted)
        self._ticks_to_skip = max(wanted - self.history.furthest, 0)

    def scrub(self, share: float) -> None:
        first, furthest = self.history.first, self.history.furthest
        self.seek(first + round(share * (furthest - first)))

    def update(self, dt: float) -> None:
        if self.is_seeking:
            self._tick_share = 1.0
            self._try(lambda: self.history.catch_up(_SEEK_SLICE))
        elif self._ticks_to_skip:
            self._skip_ahead()
        elif not (self.is_paused or self.is_scrubbing):
            self._play(dt)
        elif not self.game.is_on:  # where a pause leaves the picture as it is
            self._tick_share = 1.0
        self.game.update(dt)

    @atomic  # it reads the tables, which a program's other thread may be changing
    def paint(self) -> None:
        is_live = self.history.is_live
        if is_live and not self._live.is_for(self.run.world):
            self._live = LiveOverlays(self.run.world)
        self._renderer.live = self._live if is_live else None
        super().paint()

    def frame_now(self) -> Frame:
        history = self.history
        now = frame_of(self.run.world) if history.is_live else history.frames.get(history.tick)
        if now is None:  # the last stays up while a tick is sought
            return self._shown
        return blend(history.frames.get(history.tick - 1) or now, now, self._tick_share)

    def label_for(self, label: str, symbol: int) -> str:
        return f"Ctrl+{label}" if self._input.is_key_claimed(symbol) else label

    def pressed(self, button: int) -> bool:
        """In the game view a click counts at once, unless it may be the start of a drag."""
        if super().pressed(button):
            return True
        place, is_left = (self.camera.width, self.camera.height, *self.cursor), button == mouse.LEFT
        if covers(self._shown, *place):
            self._choose(choice_at(self._shown, *place) if is_left else None)
            return True
        is_click = self.game.is_on and not (is_left and DRAGS in self._input.claims)
        if is_click:
            self.clicked(button)
        return is_click

    def clicked(self, button: int) -> None:
        if not self.history.crash:
            self.message.say("")
        name, claim = _BUTTONS.get(button, ("", ""))
        if name and (self.game.is_on or claim in self._input.claims):
            self._give(actions.click(self.pointer, name))
        else:
            super().clicked(button)

    def dragged(self, buttons: int, start: complex, offset: complex) -> None:
        if buttons & mouse.LEFT and DRAGS in self._input.claims:
            self._input.dragged_from = start
        else:
            super().dragged(buttons, start, offset)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        super().on_mouse_release(x, y, button, modifiers)
        if (start := self._input.dragged_from) is not None and button == mouse.LEFT:
            self._input.dragged_from = None
            ends = as_pair(start), as_pair(self.pointer)
            self._give(lambda sim: sim.input.drag(*ends))

    def on_deactivate(self) -> None:
        self._input.release_all()  # their releases will go to another window

    def offer_key(self, symbol: int, modifiers: int) -> bool:
        if not modifiers & CTRL and self._choose(choice_for_key(self._shown, name_of_key(symbol))):
            return True
        if (action := self._input.press(symbol, modifiers)) is not None:
            self._give(action)
        return action is not None

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._input.release(symbol)

    @property
    def _needs_world(self) -> bool:
        """Whether what is shown needs more of this tick than its frame."""
        return bool(LIVE_OVERLAYS.intersection(self.shown_overlays))

    def _restart(self) -> None:
        history = self.history.restarted(self._new_run)
        history.run_to(self._first_shown)
        self._input.forget_claims()
        self.is_paused |= history.tick > history.first
        self._replace_history(history)

    def _new_run(self) -> Run:
        if self._reread is None:
            return self._again()
        try:
            with importing_afresh():
                return self._reread()
        except SystemExit as error:
            raise FootfallError(f"the script called sys.exit({error.code!r})") from None

    def _save(self) -> None:
        self.history.catch_up()
        if self.history.is_over:
            raise FootfallError("the game is over, and an earlier save may be of more use")
        self._slot.save(self.run.sim)
        self.game.tell("Saved")

    def _load(self) -> None:
        if not self._slot.is_filled:
            self.game.tell("There is no saved game yet")
            return
        self._replace_history(self.history.loaded(self._slot.path))
        self._input.take_over_keys(self.run.sim)
        self.game.tell("Loaded")

    def _replace_history(self, history: History) -> None:
        self._speaker.stop()
        self._set_history(history)
        if self.game.is_on:
            self.game.resume()

    def _set_history(self, history: History) -> None:
        self.history, run, sim = history, history.run, history.run.sim
        history.is_played, self._live = self.game.is_on, LiveOverlays(run.world)
        self._renderer, self._told_problems = FrameRenderer(run.world, run.folder), set()
        self._speaker = Speaker(self._renderer.assets)
        if self.game.is_on:
            self._speaker.open()
        self._slot = SaveSlot(sim, run.name, run.identity)
        self._input.note_claims(sim)
        self._shown = frame_of(run.world)
        self._tick_share = 1.0  # how far the picture is from the previous tick to this one
        self._ticks_to_skip = 0
        self._show_crash()
        if self.bounds != sim.level.bounds:
            self.bounds = sim.level.bounds
            self.fit_level()

    def _play(self, dt: float) -> None:
        self._tick_share += dt * self.speed * self.run.sim.tick_rate
        deadline = time.perf_counter() + _LONGEST_CATCH_UP
        while self._tick_share > 1 and self._may_tick(deadline):
            self._try(self._tick)
            self._tick_share -= 1
            if frame := self.history.frames.get(self.history.tick):
                self._speaker.play(frame, self.camera)
        self._tick_share = min(self._tick_share, 1.0)

    def _skip_ahead(self) -> None:
        deadline = time.perf_counter() + _SEEK_SLICE
        while self._ticks_to_skip and self._may_tick(deadline):
            self._try(self._tick)
            self._ticks_to_skip -= 1
        self._ticks_to_skip *= not self.history.is_over

    def _may_tick(self, deadline: float) -> bool:
        return not (self.history.is_over or self.is_seeking) and time.perf_counter() < deadline

    def _tick(self) -> None:
        """Pass on the player's input, and go one tick on."""
        history = self.history
        if history.is_live and history.tick == history.furthest and not history.is_over:
            pointer = self.pointer if self.has_pointed else None
            for action in self._input.updates(self.run.sim, pointer):
                history.act(action, shows=False)
        history.advance()
        self._input.note_claims(self.run.sim)

    def _choose(self, choice: Choice | None) -> bool:
        if choice is not None:
            self._give(lambda sim: sim.input.choose(choice))
        return choice is not None

    def _give(self, action: actions.UserAction) -> None:
        """Pass the player's input on, while there is a tick to read it."""
        if not self.history.is_over:
            self._try(lambda: self.history.act(action, shows=False))

    def _act(self, action: actions.UserAction) -> None:
        self._try(lambda: self.history.act(action))

    def _try(self, action: Callable[[], object], prefix: str = "") -> None:
        """Call `action`, and show whatever goes wrong in it, so that the window stays open."""
        known = self.history.crash
        try:
            action()
        except Exception as error:
            stays = not isinstance(error, FootfallError)
            self.message.say(prefix + panels.describe_error(error), stays=stays)
        if self.history.crash is not known:
            self._show_crash()

    def _show_crash(self) -> None:
        crash = self.history.crash
        self.message.say(panels.describe_error(crash) if crash else "", stays=True)
