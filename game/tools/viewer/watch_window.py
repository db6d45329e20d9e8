"""The window of `footfall watch`, with the viewer's tools and panels."""

import time
from collections.abc import Callable, Collection
from functools import partial

import shapely
from pyglet.window import key, mouse

from footfall.game.handles.agents import Agent
from footfall.game.handles.input import RIGHT_CLICKS
from footfall.game.overlay_names import Overlay, Overlays, unknown_overlay
from footfall.game.runner.runs import Run
from footfall.game.tools.viewer import actions, panels
from footfall.game.tools.viewer.drawing.text import Row
from footfall.game.tools.viewer.history import History
from footfall.game.tools.viewer.input_forwarding import COMMAND_KEYS
from footfall.game.tools.viewer.overlays.search_overlay import AStarOverlay
from footfall.game.tools.viewer.run_window import RunWindow
from footfall.game.tools.viewer.window import CTRL, toggler
from footfall.systems.arguments import as_pair

_STEER_AHEAD = 0.5  # s of walking
_PANEL_REFRESH = 0.25  # s, so that timings can be read
_ARROWS = {key.RIGHT: 1, key.UP: 1j, key.LEFT: -1, key.DOWN: -1j}


class Watcher(RunWindow):
    """A window that runs a scenario, and lets the user act on it and go back through it."""

    def __init__(
        self, run: Run | History, restart: Callable[[], Run] | None, shown: Overlays, at: int = 0
    ) -> None:
        self.shows_systems, self._is_steering = False, False
        self._systems: tuple[float, list[Row]] = 0.0, []
        self._arrows: list[int] = []
        self._added_overlays: dict[str, None] = {}  # by any frame that has been shown
        super().__init__(run, restart, shown, at)
        next_step, last_step = partial(self._step_astar, 1), partial(self._step_astar, -1)
        self.bind("]", "the next step of A*, on a grid", next_step, key.BRACKETRIGHT)
        self.bind("[", "the step before", last_step, key.BRACKETLEFT)
        self.bind("C", "drop a crate at the cursor", self._drop_crate, key.C)
        self.bind("D", "open or shut the nearest door", self._toggle_door, key.D)
        self.bind("F", "make the selected agent the focus", self._take_focus, key.F)
        self.bind("P", "show or hide timings", toggler(self, "shows_systems"), key.P)
        self.mouse_help.append(("right click", "send the selected agent"))
        self.mouse_help.append(("arrows", "steer the focus agent"))

    def toggle_game_view(self) -> None:
        self._release_arrows(_ARROWS)
        super().toggle_game_view()

    def seek(self, tick: int) -> None:
        super().seek(tick)
        self._is_steering = False
        self._arrows.clear()  # or a key still held would rewrite the past

    def paint_viewer(self) -> list[str]:
        if self.history.is_live:
            self._paint_panels()
        self._paint_timeline()
        return self._notices()

    def status(self) -> str:
        history, sim = self.history, self.run.sim
        name = f"{self.run.name}, seed {sim.seed}"
        if history.is_over:
            again = f"; {self.label_for('R', key.R)} restarts" if self._reread else ""
            name += f" ({'crashed' if self.history.crash else 'over'}{again})"
        elif history.tick < history.furthest:
            name += f", {history.furthest / sim.tick_rate:.2f} s so far"
        return self.status_line(name, history.tick / sim.tick_rate)

    def clicked(self, button: int) -> None:
        if button != mouse.RIGHT or self.game.is_on or RIGHT_CLICKS in self._input.claims:
            super().clicked(button)
        elif entity := self._selected_entity():
            self._act(actions.send(entity, self.pointer))

    def on_deactivate(self) -> None:
        super().on_deactivate()
        self._release_arrows(_ARROWS)

    def offer_key(self, symbol: int, modifiers: int) -> bool:
        if (is_taken := super().offer_key(symbol, modifiers)) or self.game.is_on:
            return is_taken
        if symbol == key.ESCAPE:
            self.message.say("")
        if not modifiers & CTRL and symbol in _ARROWS and symbol not in self._arrows:
            self._arrows.append(symbol)
        return False

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        super().on_key_release(symbol, modifiers)
        self._release_arrows(_ARROWS if symbol in COMMAND_KEYS else [symbol])

    @property
    def _needs_world(self) -> bool:
        steers = bool(self._arrows) and not self.is_paused
        return steers or self.selected is not None or super()._needs_world

    def _release_arrows(self, symbols: Collection[int]) -> None:
        was_down, self._arrows = self._arrows, [it for it in self._arrows if it not in symbols]
        if was_down and not self._arrows:
            # In the past, a tap that steered nobody must not cost the future.
            counts = self._is_steering or self.history.tick == self.history.furthest
            if counts and (agent := self._steered_agent()):
                self._act(actions.stop(agent.entity))
            self._is_steering = False

    def _tick(self) -> None:
        """Pass on the user's steering first."""
        history, heading = self.history, sum(_ARROWS[symbol] for symbol in self._arrows)
        if heading and not history.is_over and (agent := self._steered_agent()):
            goal = complex(*agent.position) + heading * agent.speed * _STEER_AHEAD
            history.act(actions.send(agent.entity, goal))
            self._is_steering = True
        super()._tick()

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
        return [*panels.problems_in(self.history), *self._overlay_hints(), *self._search_hints()]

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
