"""Footfall's public interface. Importing it needs no display."""

from footfall.components.errors import FootfallError
from footfall.components.sheets import Sheet
from footfall.game.handles.agents import Agent
from footfall.game.handles.events import Event
from footfall.game.handles.groups import Group
from footfall.game.handles.moves import Move, MoveStatus
from footfall.game.handles.things import Thing, Things
from footfall.game.levels.level import Level
from footfall.game.pathfinder import Path, Pathfinder, PathStatus
from footfall.game.recording.reading import Recording
from footfall.game.runner.definitions import scenario
from footfall.game.runner.runs import run_scenario, set_up
from footfall.game.simulation import Simulation
from footfall.game.tools.learning.api import learning_env
from footfall.game.tools.sweeps.api import sweep
from footfall.game.tools.viewer.api import watch
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.places import nearest

__all__ = [
    "Agent",
    "Event",
    "FootfallError",
    "GraphKind",
    "Group",
    "Level",
    "Move",
    "MoveStatus",
    "Path",
    "PathStatus",
    "Pathfinder",
    "Recording",
    "Sheet",
    "Simulation",
    "Thing",
    "Things",
    "learning_env",
    "nearest",
    "run_scenario",
    "scenario",
    "set_up",
    "sweep",
    "watch",
]
