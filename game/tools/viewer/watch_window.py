"""The window of `footfall watch`."""

import time
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial

import shapely
from pyglet.window import key, mouse

from footfall.components.atomic import atomic
from footfall.components.errors import FootfallError
from footfall.components.input import InputState
from footfall.game.handles.agents import Agent
from footfall.game.handles.input import CLICKS, DRAGS, RIGHT_CLICKS, claims_of
from footfall.game.overlay_names import LIVE_OVERLAYS, Overlay, Overlays, unknown_overlay
from footfall.game.recording.frames import frame_of
from footfall.game.runner.finding import importing_afresh
from footfall.game.runner.runs import Run
from footfall.game.tools.viewer import actions, panels
from footfall.game.tools.viewer.drawing import palette
from footfall.game.tools.viewer.drawing.text import Row
from footfall.game.tools.viewer.history import History
from footfall.game.tools.viewer.input_forwarding import COMMAND_KEYS, InputForwarder
from footfall.game.tools.viewer.overlays.live import LiveOverlays
from footfall.game.tools.viewer.overlays.search_overlay import AStarOverlay
from footfall.game.tools.viewer.playback import TIMELINE_TOP, Playback
from footfall.game.tools.viewer.renderer import FrameRenderer
from footfall.game.tools.viewer.window import CTRL, toggler
from footfall.systems.arguments import as_pair

_STEER_AHEAD = 0.5  # s of walking
_LONGEST_CATCH_UP = 0.05  # s of a frame spent on ticks; a slow scenario slows down instead
_SEEK_SLICE = 0.06  # s of a frame spent on seeking
_PANEL_REFRESH = 0.25  # s, so that timings can be read
_MESSAGE_LINES = 12
_ARROWS = {key.RIGHT: 1, key.UP: 1j, key.LEFT: -1, key.DOWN: -1j}


class Watcher(Playback):
    """A window that runs a scenario, and lets the user act on it and go back through it."""

    _live: LiveOverlays

    def __init__(
        self, run: Run | History, restart: Callable[[], Run] | None, shown: Overlays, at: int = 0
    ) -> None:
        history = run if isinstance(run, History) else History(run)
        history.run_to(at)  # before there is a window to freeze
        title, bounds = f"Footfall: {history.run.name}", history.run.sim.level.bounds
        super().__init__(title, bounds, shown, list(Overlay))
        self._start_again = restart
        self.shows_systems, self.message = False, panels.TimedMessage()
        self._systems: tuple[float, list[Row]] = 0.0, []
        self._arrows: list[int] = []
        self._added_overlays: dict[str, None] = {}  # by any frame that has been shown
        if restart is not None:
            self.bind("R", "reread the script and restart", self.restart, key.R)
        next_step, last_step = partial(self._step_astar, 1), partial(self._step_astar, -1)
        self.bind("]", "the next step of A*, on a grid", next_step, key.BRACKETRIGHT)
        self.bind("[", "the step before", last_step, key.BRACKETLEFT)
        self.bind("C", "drop a crate at the cursor", self._drop_crate, key.C)
        self.bind("D", "open or shut the nearest door", self._toggle_door, key.D)
        self.bind("F", "make the selected agent the focus", self._take_focus, key.F)
        self.bind("P", "show or hide timings", toggler(self, "shows_systems"), key.P)
        self.mouse_help.append(("right click", "send the selected agent"))
        self.mouse_help.append(("arrows", "steer the focus agent"))
        self._set_history(history)

    @property
    def run(self) -> Run:
        return self.history.run

    @property
    def is_seeking(self) -> bool:
        """Whether the run must be brought to this tick: a cached frame does not serve for all."""
        history, steers = self.history, bool(self._arrows) and not self.is_paused
        needs_more = steers or self.selected is not None or bool(self.overlays & LIVE_OVERLAYS)
        return history.must_catch_up or (needs_more and history.can_rewind and not history.is_live)

    def show(self) -> None:
        with closing(self.history.recordings):
            super().show()
            self.history.complete_recording()

    def release_input(self) -> None:
        """Release whatever the player had down, for a simulation that outlives its window."""
        self._input.release_all()
        for action in self._input.updates(self.run.sim, self.run.world.resource(InputState).mouse):
            action(self.run.sim)

    def restart(self) -> None:
        if start := self._start_again:
            self._try(lambda: self._restart_with(start))

    def seek(self, tick: int) -> None:
        self.history.seek(tick)
        self._tick_share, self._is_steering = 1.0, False
        self._arrows.clear()  # or a key still held would rewrite the past

    def step(self, ticks: int = 1) -> None:
        self.is_paused, self._tick_share = True, 1.0
        if ticks < 0:
            self.seek(self.history.tick + ticks)
        for _ in range(ticks):
            self._try(self._tick)

    def skip(self, seconds: float) -> None:
        self.seek(self.history.tick + round(seconds * self.run.sim.tick_rate))

    def scrub(self, share: float) -> None:
        first, furthest = self.history.first, self.history.furthest
        self.seek(first + round(share * (furthest - first)))

    def update(self, dt: float) -> None:
        history = self.history
        if self.is_seeking:
            self._tick_share = 1.0
            self._try(lambda: history.catch_up(_SEEK_SLICE))
        elif self.is_paused or self.is_scrubbing or history.is_over:
            self._tick_share = 1.0
        else:
            self._tick_share += dt * self.speed * self.run.sim.tick_rate
            deadline = time.perf_counter() + _LONGEST_CATCH_UP
            while self._tick_share > 1 and time.perf_counter() < deadline and not self.is_seeking:
                self._try(self._tick)
                self._tick_share = 1.0 if self.history.is_over else self._tick_share - 1
            self._tick_share = min(self._tick_share, 1.0)

    @atomic  # it reads the tables, which a program's other thread may be changing
    def paint(self) -> None:
        history, painter = self.history, self.painter
        # With no frame of the tick that is sought, the last one stays up.
        now = frame_of(self.run.world) if history.is_live else history.frames.get(history.tick)
        if now is not None:
            before = history.frames.get(history.tick - 1) or now
            self.present(now.between(before, self._tick_share))
        if history.is_live and not self._live.is_for(self.run.world):
            self._live = LiveOverlays(self.run.world)
        self._renderer.live = self._live if history.is_live else None
        self._renderer.draw(painter, self._shown, self.overlays, self.selected)
        if history.is_live:
            self._paint_panels()
        if notices := self._notices():
            painter.text(notices, 10, TIMELINE_TOP + 10, colour=palette.ORANGE, panel=True)
        self._paint_timeline()

    def status(self) -> str:
        history, sim = self.history, self.run.sim
        name = f"{self.run.name}, seed {sim.seed}"
        if history.is_over:
            again = f"; {self.label_for('R', key.R)} restarts" if self._start_again else ""
            name += f" ({'crashed' if self.history.crash else 'over'}{again})"
        elif history.tick < history.furthest:
            name += f", {history.furthest / sim.tick_rate:.2f} s so far"
        return self.status_line(name, history.tick / sim.tick_rate)

    def label_for(self, label: str, symbol: int) -> str:
        return f"Ctrl+{label}" if self._input.is_key_claimed(symbol) else label

    def clicked(self, button: int) -> None:
        if not self.history.crash:
            self.message.say("")
        if button == mouse.LEFT and CLICKS in self._input.claims:
            self._act(actions.click(self.pointer, "left"))
        elif button == mouse.RIGHT and RIGHT_CLICKS in self._input.claims:
            self._act(actions.click(self.pointer, "right"))
        elif button == mouse.RIGHT:
            if entity := self._selected_entity():
                self._act(actions.send(entity, self.pointer))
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
            self._act(lambda sim: sim.input.drag(*ends))

    def on_deactivate(self) -> None:
        self._input.release_all()  # their releases will go to another window
        self._release_arrows(_ARROWS)

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if (action := self._input.press(symbol, modifiers)) is not None:
            if not self.history.is_over:
                self._act(action)
            return True
        if symbol == key.ESCAPE:
            self.message.say("")
        is_plain = not modifiers & CTRL
        if is_plain and symbol in _ARROWS and symbol not in self._arrows:
            self._arrows.append(symbol)
        return super().on_key_press(symbol, modifiers)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._input.release(symbol)
        self._release_arrows(_ARROWS if symbol in COMMAND_KEYS else [symbol])

    def _release_arrows(self, symbols: Collection[int]) -> None:
        was_down, self._arrows = self._arrows, [it for it in self._arrows if it not in symbols]
        if was_down and not self._arrows:
            # In the past, a tap that steered nobody must not cost the future.
            counts = self._is_steering or self.history.tick == self.history.furthest
            if counts and (agent := self._steered_agent()):
                self._act(actions.stop(agent.entity))
            self._is_steering = False

    def _restart_with(self, start: Callable[[], Run]) -> None:
        recordings = self.history.recordings
        try:
            with importing_afresh():
                run = start()
            self.history.complete_recording()
            recordings.restart(run)
        except SystemExit as error:
            raise FootfallError(f"the script called sys.exit({error.code!r})") from None
        self._set_history(History(run, recordings))

    def _set_history(self, history: History) -> None:
        self.history, sim, world = history, history.run.sim, history.run.world
        self._live = LiveOverlays(world)
        self._renderer = FrameRenderer(world, history.run.folder)
        self._input, self._shown_problems = InputForwarder(), 0
        self._input.claims |= claims_of(sim.input)
        self._shown = frame_of(world)
        self._tick_share = 1.0  # how far the picture is from the previous tick to this one
        self._is_steering = False
        self._show_crash()
        if self.bounds != sim.level.bounds:
            self.bounds = sim.level.bounds
            self.fit_level()

    def _tick(self) -> None:
        """Pass on the player's steering and input, and go one tick on."""
        history, heading = self.history, sum(_ARROWS[symbol] for symbol in self._arrows)
        if heading and not history.is_over and (agent := self._steered_agent()):
            goal = complex(*agent.position) + heading * agent.speed * _STEER_AHEAD
            history.act(actions.send(agent.entity, goal))
            self._is_steering = True
        if history.is_live and history.tick == history.furthest and not history.is_over:
            pointer = self.pointer if self.has_pointed else None
            for action in self._input.updates(self.run.sim, pointer):
                history.act(action)
        history.advance()
        self._input.claims |= claims_of(self.run.sim.input)

    def _act(self, action: actions.UserAction) -> None:
        self._try(lambda: self.history.act(action))

    def _try(self, action: Callable[[], object]) -> None:
        """Call `action`, and show whatever goes wrong in it, so that the window stays open."""
        known = self.history.crash
        try:
            action()
        except Exception as error:
            stays = not isinstance(error, FootfallError)
            self.message.say(panels.describe_error(error), stays=stays)
        if self.history.crash is not known:
            self._show_crash()

    def _show_crash(self) -> None:
        crash = self.history.crash
        self.message.say(panels.describe_error(crash) if crash else "", stays=True)

    def _paint_panels(self) -> None:
        sim, painter = self.run.sim, self.painter
        if agent := self._selected_agent():
            painter.top_panel(panels.describe_agent(sim, agent), 0)
            if Overlay.SEARCH in self.overlays:
                costs = self._live.search.describe(self.pointer, self.camera.zoom)
                if costs:
                    painter.text(costs, self.cursor[0] + 14, self.cursor[1] + 14, panel=True)
        if self.shows_systems:
            if time.perf_counter() > self._systems[0]:
                self._systems = time.perf_counter() + _PANEL_REFRESH, panels.describe_systems(sim)
            painter.top_panel(self._systems[1], 1)

    def _paint_timeline(self) -> None:
        history = self.history
        span, wanted = max(history.furthest - history.first, 1), history.tick - history.first
        done = wanted
        if self.is_seeking:
            done = history.simulated - history.first if history.simulated < history.tick else 0
            self.painter.top_panel([f"seeking: {done / max(wanted, 1):.0%}"], 0.5)
        self.draw_timeline(wanted / span, done / span)

    def _notices(self) -> list[str]:
        problems = list(self._renderer.assets.problems.values())
        if len(problems) > self._shown_problems:
            self.message.say("\n".join(problems[self._shown_problems :]))
            self._shown_problems = len(problems)
        message = self.message.text.splitlines()[-_MESSAGE_LINES:]
        hints = *self._overlay_hints(), *self._search_hints()
        return [*panels.problems_in(self.history), *hints, *message]

    def _overlay_hints(self) -> list[str]:
        """A script may add a field at any tick, so a name that is unknown can only be noted."""
        self._added_overlays |= dict.fromkeys(self._shown.added_overlays)
        error = unknown_overlay(sorted(self.overlays), self._added_overlays)
        return [str(error)] if error and self.history.furthest > self.history.first else []

    def _search_hints(self) -> list[str]:
        if Overlay.SEARCH not in self.overlays:
            return []
        if (agent := self._selected_agent()) is None:
            return ["Click an agent to see its search."] * (self._selected_entity() is None)
        if agent.move is None:
            return ["It has not been sent anywhere. Right-click a goal to see its search."]
        if not self.is_paused:
            return []
        if isinstance(self._live.search, AStarOverlay):
            return ["] takes a step of A*, and [ takes one back. Zoom in for F, G and H."]
        return ["Each tick shows more of the search. For plain A*, use --graph grid."]

    def _step_astar(self, steps: int) -> None:
        if Overlay.SEARCH in self.overlays and isinstance(self._live.search, AStarOverlay):
            self.is_paused = True
            self._live.search.step(steps)

    def _selected_entity(self) -> int | None:
        """The selected entity, if it is there at this tick."""
        if self.history.is_live:
            return self.selected if self.selected in self.run.world.agents.row_of else None
        return self.selected if (self._shown.agents.ids == self.selected).any() else None

    def _selected_agent(self) -> Agent | None:
        entity = self._selected_entity()
        return self.run.sim.agent(entity) if entity and self.history.is_live else None

    def _steered_agent(self) -> Agent | None:
        focus = self.run.sim.focus if self.history.is_live else None
        return focus if isinstance(focus, Agent) else self._selected_agent()

    def _drop_crate(self) -> None:
        self._act(actions.drop_crate(self.pointer))

    def _take_focus(self) -> None:
        self._act(actions.set_focus(self._selected_entity()))

    def _toggle_door(self) -> None:
        doors, spot = self._shown.built.doors, shapely.Point(as_pair(self.pointer))
        if doors:
            self._act(actions.toggle_door(min(doors, key=lambda it: it.shape.distance(spot)).name))
        else:
            self.message.say("this level has no doors")
