"""The text of the watch window's panels: the agent inspector, timings, failures and errors."""

import linecache
import math
import time
from pathlib import Path

import numpy as np

from footfall.components import Look
from footfall.components.body import STEERING
from footfall.components.errors import FootfallError
from footfall.components.travel import PROGRESS
from footfall.game import tracebacks
from footfall.game.handles.agents import Agent
from footfall.game.handles.entities import HandleCache
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer.drawing.text import Row
from footfall.game.tools.viewer.history import History
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.system import PerceptionSystem

_MOST_MEMORIES = 4
_MOST_FAILURES = 3
_BASE_SECONDS, _SECONDS_PER_LETTER = 5.0, 0.04  # s that a message stays up


def describe_agent(sim: Simulation, agent: Agent) -> list[Row]:
    move, world = agent.move, world_of(sim)
    row = world.agents.row_of[agent.entity]
    progress, steering = world.agents[PROGRESS][row], world.agents[STEERING][row]
    rows: list[Row] = [agent.name, ("status", move.status if move else "idle")]
    if move and move.reason:
        rows.append(("because", move.reason))
    for is_so, doing in (
        (steering["yield_timer"] > 0, "making way for another agent"),
        (steering["press_timer"] > 0, "pressing through a crowd"),
        (progress["shoving"], "going through an obstacle"),
    ):
        rows += [("and", doing)] if is_so else []
    (x, y), speed = agent.position, np.hypot(*agent.velocity)
    rows.append(("at", f"{x:.1f}, {y:.1f}, doing {speed:.1f} m/s"))
    if len(route := agent.route):
        way = "{:.1f} m to {:.1f}, {:.1f}; waypoints: {}"
        rows.append(("route", way.format(progress["remaining"], *route[-1], len(route))))
    if cargo := agent.carrying:
        label = world.components_of(cargo.entity).get(Look, Look()).label
        rows.append(("carrying", label or f"thing {cargo.entity}"))
    rows += _memories(sim, agent, row)
    for task in world.get(Scheduler).tasks_of(agent.entity):
        if place := task.stack and task.stack.place():
            file, line = place[0].co_filename, place[1]
            rows.append(("script", f"{Path(file).name}:{line}"))
            rows.append(("", linecache.getline(file, line).strip()))
    return rows


def _memories(sim: Simulation, agent: Agent, row: int) -> list[Row]:
    """Whom the agent sees, saw and heard. Asking the agent would make it pay attention."""
    known = world_of(sim).get(PerceptionSystem).known_to(row)
    known = known[known["tick"] >= 0]
    rows: list[Row] = []
    for sighting in known[np.argsort(-known["tick"], kind="stable")][:_MOST_MEMORIES]:
        name = world_of(sim).get(HandleCache).agent(int(sighting["entity"])).name
        ago = sim.time - sighting["tick"] / sim.tick_rate
        rows.append(("sees", name) if sighting["visible"] else ("saw", f"{name}, {ago:.0f} s ago"))
    if len(known) > _MOST_MEMORIES:
        rows.append(("", f"and knows of {len(known) - _MOST_MEMORIES} more"))
    if noise := agent.last_heard:
        (x, y), ago = noise.position, sim.time - noise.time
        rows.append(("heard", f"{x:.1f}, {y:.1f}, {ago:.0f} s ago"))
    return rows


def describe_systems(sim: Simulation) -> list[Row]:
    stats, budget = sim.stats, world_of(sim).get(NavigationSystem).queue.budget
    rows: list[Row] = [(name, f"{time:.2f} ms") for name, time in stats.system_ms.items()]
    rows.append(("search budget", f"{stats.work / budget:.0%} of {budget:,}"))
    return [*rows, ("queued", f"{stats.queued:,}")]


class TimedMessage:
    """One message, which goes away once there has been time to read it, unless it is to stay."""

    _text, _until = "", 0.0

    @property
    def text(self) -> str:
        return self._text if time.monotonic() < self._until else ""

    def say(self, text: str, *, stays: bool = False) -> None:
        seconds = math.inf if stays else _BASE_SECONDS + _SECONDS_PER_LETTER * len(text)
        self._text, self._until = text, time.monotonic() + seconds


def describe_error(error: Exception) -> str:
    is_plain = isinstance(error, FootfallError) and not tracebacks.users_frames(error)
    return str(error) if is_plain else tracebacks.describe(error)


def problems_in(history: History) -> list[str]:
    """Lines on failed expectations, a run that did not repeat, and where it is being recorded."""
    rate, lines = history.run.sim.tick_rate, []
    for each in history.failures[:_MOST_FAILURES]:
        lines.append(f"failed at {each.time:.2f} s: {each.text}")
        lines += [f"    {part}" for part in each.detail.split("; ") if part]
    if history.differs_at is not None:
        lines += [
            f"not repeatable: the second time, it differs at {history.differs_at / rate:.2f} s",
            "draw random numbers from sim.rng, and keep no state outside the scenario function",
        ]
    files, recorder = history.recordings.files, history.recordings.recorder
    current = recorder.path if recorder else None
    earlier = [file for file in files if file != current]
    if earlier and (current or history.recordings.problem):  # so the user's is not the only one
        tick, problem = history.recording_ended_at, history.recordings.problem
        until = "" if tick is None else f", up to {tick / rate:.2f} s"
        state = f"being recorded in {current.name}" if current else f"not being recorded: {problem}"
        lines.append(f"the earlier run is recorded in {earlier[-1].name}{until}")
        lines.append(f"this one is {state}")
    return lines
