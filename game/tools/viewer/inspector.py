"""The text of the panels: why an agent is doing what it does, and what the systems cost."""

import linecache
from pathlib import Path

import numpy as np

from footfall.components.body import STEERING
from footfall.components.travel import PROGRESS
from footfall.game.handles.agents import Agent
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.scripts.scheduler import Scheduler, frame_of_script
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer.drawing.lettering import Row
from footfall.systems.navigation.processor import NavigationSystem
from footfall.systems.perception.processor import PerceptionSystem

_MOST_MEMORIES = 4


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
    rows.append(
        (
            "at",
            "{:.1f}, {:.1f}, doing {:.1f} m/s".format(*agent.position, np.hypot(*agent.velocity)),
        )
    )
    if len(route := agent.route):
        way = "{:.1f} m to {:.1f}, {:.1f}; waypoints: {}"
        rows.append(("route", way.format(progress["remaining"], *route[-1], len(route))))
    return rows + _memories(sim, agent, row) + _script_lines(sim, agent)


def _memories(sim: Simulation, agent: Agent, row: int) -> list[Row]:
    """Read from the table, since asking the agent would make it pay attention."""
    known = world_of(sim).get(PerceptionSystem).known_to(row)
    known = known[known["tick"] >= 0]
    rows: list[Row] = []
    for sighting in known[np.argsort(-known["tick"], kind="stable")][:_MOST_MEMORIES]:
        name, ago = (
            world_of(sim).get(HandleCache).agent(int(sighting["entity"])).name,
            sim.time - sighting["tick"] / sim.tick_rate,
        )
        rows.append(("sees", name) if sighting["visible"] else ("saw", f"{name}, {ago:.0f} s ago"))
    if len(known) > _MOST_MEMORIES:
        rows.append(("", f"and knows of {len(known) - _MOST_MEMORIES} more"))
    if noise := agent.last_heard:
        rows.append(
            ("heard", "{:.1f}, {:.1f}, {:.0f} s ago".format(*noise.position, sim.time - noise.time))
        )
    return rows


def _script_lines(sim: Simulation, agent: Agent) -> list[Row]:
    rows: list[Row] = []
    for script in world_of(sim).get(Scheduler).scripts_of(agent.entity):
        if frame := frame_of_script(script):
            file, line = frame.f_code.co_filename, frame.f_lineno
            rows += [
                ("script", f"{Path(file).name}:{line}"),
                ("", linecache.getline(file, line).strip()),
            ]
    return rows


def describe_systems(sim: Simulation) -> list[Row]:
    stats, budget = sim.stats, world_of(sim).get(NavigationSystem).queue.budget
    rows: list[Row] = [(name, f"{time:.2f} ms") for name, time in stats.system_ms.items()]
    return [
        *rows,
        ("search budget", f"{stats.work / budget:.0%} of {budget:,}"),
        ("queued", f"{stats.queued:,}"),
    ]
