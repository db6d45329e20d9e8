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
from footfall.game.recording.snapshots import Snapshot, snapshot_of
from footfall.game.runner.runs import Run
from footfall.game.viewer.drawing import palette
from footfall.game.viewer.drawing.lettering import Row
from footfall.game.viewer.inspector import describe_agent, describe_systems
from footfall.game.viewer.overlay_names import Overlay
from footfall.game.viewer.overlays.live import LiveOverlays
from footfall.game.viewer.picture import Picture, agent_at
from footfall.game.viewer.playback import PICK_PIXELS, Playback
from footfall.game.viewer.window import STATUS_HEIGHT

_CRATE_SIDE = 0.8  # m
_STEER_AHEAD = 0.5  # s of walking
_LONGEST_CATCH_UP = 0.05  # s of a frame spent on ticks; a slow scenario slows down instead
_PANEL_REFRESH = 0.25  # s, so that timings can be read
_ERROR_LINES = 12
_ARROWS = {key.RIGHT: 1, key.UP: 1j, key.LEFT: -1, key.DOWN: -1j}


class Watcher(Playback):
    free_above = 150  # for the panels
    _before: Snapshot

    def __init__(self, run: Run, restart: Callable[[], Run], overlays: Collection[Overlay]) -> None:
        super().__init__(
            f"Footfall: {run.scenario.name}", run.sim.level.bounds, overlays, list(Overlay)
        )
        self._start_again = restart
        self.shows_systems = True
        self._systems: tuple[float, list[Row]] = 0.0, []
        self._arrows: list[int] = []
        self.bind("R", "reread the script and restart", self.restart, key.R)
        self.bind("C", "drop a crate at the cursor", lambda: self._attempt(self._drop_crate), key.C)
        self.bind(
            "D", "open or shut the nearest door", lambda: self._attempt(self._toggle_door), key.D
        )
        self.bind("F", "make the selected agent the focus", self._take_focus, key.F)
        self.bind("P", "show or hide timings", self._toggle_systems, key.P)
        self.mouse_help += [
            ("right click", "send the selected agent"),
            ("arrows", "steer the focus agent"),
        ]
        self._adopt(run)

    def restart(self) -> None:
        linecache.clearcache()
        self._attempt(lambda: self._adopt(self._start_again()))

    def step(self) -> None:
        self.is_paused = True
        self._attempt(self._tick)
        self._owed = 1.0

    def update(self, dt: float) -> None:
        if self.is_paused or self.run.is_over or self.crash:
            self._owed = 1.0
            return
        self._owed += dt * self.speed * self.run.sim.tick_rate
        deadline = time.perf_counter() + _LONGEST_CATCH_UP
        while self._owed > 1 and time.perf_counter() < deadline and not self.crash:
            self._attempt(self._tick)
            self._owed -= 1
        self._owed = min(self._owed, 1.0)

    def paint(self) -> None:
        sim, painter, top = self.run.sim, self.painter, self.camera.height - 10
        self._shown = snapshot_of(sim).between(self._before, self._owed)
        self._picture.draw(painter, self._shown, self.overlays, self.selected)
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
        if notices := self._notices():
            painter.text(notices, 10, STATUS_HEIGHT + 10, colour=palette.ORANGE, panel=True)

    def status(self) -> str:
        sim = self.run.sim
        name = f"{self.run.scenario.name}, seed {sim.seed}" + (
            " (over; R restarts)" if self.run.is_over else ""
        )
        return self.describe(name, sim.time, len(self._shown.radii))

    def clicked(self, button: int) -> None:
        self.message = ""
        if button == mouse.LEFT:
            self.selected = agent_at(self._shown, self.pointer, PICK_PIXELS / self.camera.zoom)
        elif button == mouse.RIGHT and (agent := self._agent()):
            self._attempt(lambda: self._command(agent, self.pointer))

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if symbol in _ARROWS and symbol not in self._arrows:
            self._arrows.append(symbol)
        return super().on_key_press(symbol, modifiers)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if symbol in self._arrows:
            self._arrows.remove(symbol)
            if not self._arrows and (driver := self._driver()):
                driver.stop()

    def _adopt(self, run: Run) -> None:
        self.run, self._live = run, LiveOverlays(run.sim)
        self._picture = Picture(run.sim.level, self._live)
        self._before = self._shown = snapshot_of(run.sim)
        self._owed = 1.0  # how far the picture is from the last tick but one to the last
        self.message = ""
        self.crash: Exception | None = None
        if self.bounds != run.sim.level.bounds:
            self.bounds = run.sim.level.bounds
            self.fit()

    def _tick(self) -> None:
        if self.run.is_over or self.crash:
            return
        heading = sum(_ARROWS[symbol] for symbol in self._arrows)
        if heading and (driver := self._driver()):
            self._command(driver, complex(*driver.position) + heading * driver.speed * _STEER_AHEAD)
        self._before = snapshot_of(self.run.sim)
        try:
            self.run.step()
        except Exception as error:
            self.crash = error
            raise

    def _attempt(self, action: Callable[[], object]) -> None:
        """Whatever goes wrong in a user's script is shown, and the window stays open."""
        try:
            action()
        except Exception as error:
            is_plain = isinstance(error, FootfallError) and not tracebacks.users_frames(error)
            self.message = str(error) if is_plain else tracebacks.describe(error)

    def _notices(self) -> list[Row]:
        failed = [each for each in self.run.sim.expect._all if each.verdict == "failed"]
        lines = [f"failed at {each.time:.2f} s: {each.text}" for each in failed[:3]]
        return [*lines, *self.message.splitlines()[-_ERROR_LINES:]]

    def _agent(self) -> Agent | None:
        sim = self.run.sim
        return (
            sim.agent(self.selected)
            if self.selected and self.selected in sim._engine.agents.row_of
            else None
        )

    def _driver(self) -> Agent | None:
        focus = self.run.sim.focus
        return focus if isinstance(focus, Agent) else self._agent()

    def _command(self, agent: Agent, goal: complex) -> None:
        """The user takes over from its scripts, which would otherwise countermand the order."""
        for script in self.run.sim._engine.scheduler.scripts_of(agent.entity):
            script.cancel()
        agent.go_to(as_pair(goal), partial=True)

    def _drop_crate(self) -> None:
        self.run.sim.add_obstacle(
            shapely.Point(as_pair(self.pointer)).buffer(_CRATE_SIDE / 2, cap_style="square")
        )

    def _toggle_door(self) -> None:
        doors, spot = self.run.sim.level.doors, shapely.Point(as_pair(self.pointer))
        if not doors:
            raise FootfallError("this level has no doors")
        self.run.sim.door(min(doors, key=lambda name: doors[name].shape.distance(spot))).toggle()

    def _take_focus(self) -> None:
        self.run.sim.focus = self._agent()

    def _toggle_systems(self) -> None:
        self.shows_systems = not self.shows_systems
