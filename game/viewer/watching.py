"""The window of `footfall watch`."""

import linecache
import time
from collections.abc import Callable, Collection

import shapely
from pyglet.window import key, mouse

from footfall.components.errors import FootfallError
from footfall.game import tracebacks
from footfall.game.arguments import as_pair
from footfall.game.handles.agents import Agent
from footfall.game.recording.snapshots import snapshot_of
from footfall.game.runner.runs import Run
from footfall.game.viewer import timeline
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.lettering import Row
from footfall.game.viewer.history import actions
from footfall.game.viewer.history.seeking import History
from footfall.game.viewer.inspector import describe_agent, describe_systems
from footfall.game.viewer.overlay_names import RECORDED_OVERLAYS, Overlay
from footfall.game.viewer.overlays.live import LiveOverlays
from footfall.game.viewer.picture import Picture, agent_at
from footfall.game.viewer.playback import PICK_PIXELS, Playback

_STEER_AHEAD = 0.5  # s of walking
_LONGEST_CATCH_UP = 0.05  # s of a frame spent on ticks; a slow scenario slows down instead
_SEEK_SLICE = 0.03  # s of a frame spent on seeking
# Seconds to wait for another seek before starting again: with a picture to show, and without.
_PATIENCE, _SHORT_PATIENCE = 0.3, 0.1
_PANEL_REFRESH = 0.25  # s, so that timings can be read
_ERROR_LINES = 12
_ARROWS = {key.RIGHT: 1, key.UP: 1j, key.LEFT: -1, key.DOWN: -1j}


class Watcher(Playback):
    free_above = 150  # for the panels
    _picture: Picture
    _live: LiveOverlays
    _overlaid: Run  # the run that `_live` looks at

    def __init__(
        self, run: Run, restart: Callable[[], Run], overlays: Collection[Overlay], at: int = 0
    ) -> None:
        history = History(run)
        history.run_to(at)  # before there is a window to freeze
        super().__init__(
            f"Footfall: {run.scenario.name}", run.sim.level.bounds, overlays, list(Overlay)
        )
        self._start_again = restart
        self.shows_systems = True
        self._systems: tuple[float, list[Row]] = 0.0, []
        self._arrows: list[int] = []
        self.bind("R", "reread the script and restart", self.restart, key.R)
        self.bind("C", "drop a crate at the cursor", self._drop_crate, key.C)
        self.bind(
            "D", "open or shut the nearest door", lambda: self._attempt(self._toggle_door), key.D
        )
        self.bind("F", "make the selected agent the focus", self._take_focus, key.F)
        self.bind("P", "show or hide timings", self._toggle_systems, key.P)
        self.mouse_help += [
            ("right click", "send the selected agent"),
            ("arrows", "steer the focus agent"),
        ]
        self._adopt(history)

    @property
    def run(self) -> Run:
        return self.history.run

    @property
    def crash(self) -> Exception | None:
        return self.history.crash

    @property
    def is_seeking(self) -> bool:
        """A kept picture is not enough for the inspector, most overlays, or steering."""
        needs_more = (
            self.selected is not None
            or not self.overlays.issubset(RECORDED_OVERLAYS)
            or (bool(self._arrows) and not self.is_paused)
        )
        return self.history.must_catch_up or (needs_more and not self.history.is_live)

    def restart(self) -> None:
        linecache.clearcache()
        self._attempt(lambda: self._adopt(History(self._start_again())))

    def seek(self, tick: int) -> None:
        if tick != self.history.tick:
            self._sought = time.perf_counter()
        self.history.seek(tick)
        self._owed, self._is_steering = 1.0, False
        self._arrows.clear()  # or a key still held would rewrite the past

    def step(self, ticks: int = 1) -> None:
        self.is_paused, self._owed = True, 1.0
        if ticks < 0:
            self.seek(self.history.tick + ticks)
        for _ in range(ticks):
            self._attempt(self._tick)

    def skip(self, seconds: float) -> None:
        self.seek(self.history.tick + round(seconds * self.run.sim.tick_rate))

    def scrub(self, share: float) -> None:
        first, furthest = self.history.first, self.history.furthest
        self.seek(first + round(share * (furthest - first)))

    def update(self, dt: float) -> None:
        if self.is_seeking:
            self._owed = 1.0
            self._seek_on()
        elif self.is_paused or self.is_scrubbing or self.history.is_over:
            self._owed = 1.0
        else:
            self._owed += dt * self.speed * self.run.sim.tick_rate
            deadline = time.perf_counter() + _LONGEST_CATCH_UP
            while self._owed > 1 and time.perf_counter() < deadline and not self.is_seeking:
                self._attempt(self._tick)
                self._owed = 1.0 if self.history.is_over else self._owed - 1
            self._owed = min(self._owed, 1.0)

    def paint(self) -> None:
        history, painter = self.history, self.painter
        # With no picture of the tick that is sought, the last one stays up.
        now = snapshot_of(self.run.sim) if history.is_live else history.album.get(history.tick)
        if now is not None:
            self._shown = now.between(history.album.get(history.tick - 1) or now, self._owed)
        if history.is_live and self._overlaid is not self.run:
            self._overlaid, self._live = self.run, LiveOverlays(self.run.sim)
        self._picture.live = self._live if history.is_live else None
        self._picture.draw(painter, self._shown, self.overlays, self.selected)
        if history.is_live:
            self._paint_panels()
        if notices := self._notices():
            painter.text(notices, 10, timeline.TOP + 10, colour=palette.ORANGE, panel=True)
        self._paint_timeline()

    def status(self) -> str:
        history, sim = self.history, self.run.sim
        name = f"{self.run.scenario.name}, seed {sim.seed}"
        if history.is_over:
            name += f" ({'crashed' if self.crash else 'over'}; R restarts)"
        elif history.tick < history.furthest:
            name += f", {history.furthest / sim.tick_rate:.2f} s so far"
        return self.describe(name, history.tick / sim.tick_rate, len(self._shown.radii))

    def clicked(self, button: int) -> None:
        self.message = ""
        if button == mouse.LEFT:
            self.selected = agent_at(self._shown, self.pointer, PICK_PIXELS / self.camera.zoom)
        elif button == mouse.RIGHT and (entity := self._chosen()):
            self._act(actions.Send(entity, self.pointer))

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        is_plain = not modifiers & (key.MOD_CTRL | key.MOD_COMMAND)
        if is_plain and symbol in _ARROWS and symbol not in self._arrows:
            self._arrows.append(symbol)
        return super().on_key_press(symbol, modifiers)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if symbol not in self._arrows:
            return
        self._arrows.remove(symbol)
        if not self._arrows:
            # In the past, a tap that steered nobody must not cost the future.
            counts = self._is_steering or self.history.tick == self.history.furthest
            if counts and (driver := self._driver()):
                self._act(actions.Stop(driver.entity))
            self._is_steering = False

    def _adopt(self, history: History) -> None:
        self.history, sim = history, history.run.sim
        self._overlaid, self._live = history.run, LiveOverlays(sim)
        self._picture = Picture(sim.level, self._live)
        self._shown = snapshot_of(sim)
        self._owed = 1.0  # how far the picture is from the last tick but one to the last
        self._sought, self._is_steering = 0.0, False
        self.message = _explain(history.crash) if history.crash else ""
        if self.bounds != sim.level.bounds:
            self.bounds = sim.level.bounds
            self.fit()

    def _tick(self) -> None:
        heading = sum(_ARROWS[symbol] for symbol in self._arrows)
        if heading and not self.history.is_over and (driver := self._driver()):
            goal = complex(*driver.position) + heading * driver.speed * _STEER_AHEAD
            self.history.act(actions.Send(driver.entity, goal))
            self._is_steering = True
        self.history.advance()

    def _seek_on(self) -> None:
        history = self.history
        patience = _PATIENCE if history.has_picture else _SHORT_PATIENCE
        if history.simulated < history.tick or time.perf_counter() > self._sought + patience:
            self._attempt(lambda: history.catch_up(_SEEK_SLICE))

    def _act(self, action: actions.Action) -> None:
        self._attempt(lambda: self.history.act(action))

    def _attempt(self, action: Callable[[], object]) -> None:
        """Whatever goes wrong in a user's script is shown, and the window stays open."""
        known = self.crash
        try:
            action()
        except Exception as error:
            self.message = _explain(error)
        if self.crash is not known:
            self.message = _explain(self.crash) if self.crash else ""

    def _paint_panels(self) -> None:
        sim, painter, top = self.run.sim, self.painter, self.camera.height - 10
        if agent := self._agent():
            painter.text(describe_agent(sim, agent), 10, top, (0, 1), panel=True)
            if Overlay.SEARCH in self.overlays and (
                costs := self._live.search.describe(self.pointer, self.camera.zoom)
            ):
                painter.text(costs, self.cursor[0] + 14, self.cursor[1] + 14, panel=True)
        if self.shows_systems:
            if time.perf_counter() > self._systems[0]:
                self._systems = time.perf_counter() + _PANEL_REFRESH, describe_systems(sim)
            painter.text(self._systems[1], self.camera.width - 10, top, (1, 1), panel=True)

    def _paint_timeline(self) -> None:
        history, painter = self.history, self.painter
        span, wanted = max(history.furthest - history.first, 1), history.tick - history.first
        done = wanted
        if self.is_seeking:
            done = history.simulated - history.first if history.simulated < history.tick else 0
            label, middle = f"seeking: {done / max(wanted, 1):.0%}", self.camera.width / 2
            painter.text([label], middle, self.camera.height - 10, (0.5, 1), panel=True)
        timeline.draw(painter, wanted / span, done / span)

    def _notices(self) -> list[Row]:
        history, rate = self.history, self.run.sim.tick_rate
        failed = [
            each
            for each in self.run.sim.expect._all
            if each.verdict == "failed" and (each.time or 0) <= history.tick / rate
        ]
        lines = [f"failed at {each.time:.2f} s: {each.text}" for each in failed[:3]]
        if history.differs_at is not None:
            lines += [
                f"not repeatable: the second time, it differs at {history.differs_at / rate:.2f} s",
                "draw random numbers from sim.rng, and keep no state outside the scenario function",
            ]
        if (tick := history.recording_ended_at) is not None:
            lines.append(f"the recording holds the earlier run, and ends at {tick / rate:.2f} s")
        return [*lines, *self.message.splitlines()[-_ERROR_LINES:]]

    def _chosen(self) -> int | None:
        """The selected entity, if it is there at this tick."""
        if self.history.is_live:
            return self.selected if self.selected in self.run.sim._engine.agents.row_of else None
        return self.selected if (self._shown.agents.ids == self.selected).any() else None

    def _agent(self) -> Agent | None:
        entity = self._chosen()
        return self.run.sim.agent(entity) if entity and self.history.is_live else None

    def _driver(self) -> Agent | None:
        focus = self.run.sim.focus if self.history.is_live else None
        return focus if isinstance(focus, Agent) else self._agent()

    def _drop_crate(self) -> None:
        self._act(actions.DropCrate(self.pointer))

    def _toggle_door(self) -> None:
        doors, spot = self.run.sim.level.doors, shapely.Point(as_pair(self.pointer))
        if not doors:
            raise FootfallError("this level has no doors")
        self._act(actions.ToggleDoor(min(doors, key=lambda name: doors[name].shape.distance(spot))))

    def _take_focus(self) -> None:
        self._act(actions.SetFocus(self._chosen()))

    def _toggle_systems(self) -> None:
        self.shows_systems = not self.shows_systems


def _explain(error: Exception) -> str:
    is_plain = isinstance(error, FootfallError) and not tracebacks.users_frames(error)
    return str(error) if is_plain else tracebacks.describe(error)
