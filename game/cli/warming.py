"""Shortens the first run, by having a second process compile the kernels that it needs last."""

import atexit
import subprocess
import sys

from footfall.components import Vision
from footfall.game.cli.output import warn
from footfall.game.levels.level import Level
from footfall.game.simulation import Simulation
from footfall.systems.jit.workers import usable_cores


def announce_and_help() -> None:
    warn("Compiling kernels. This happens once, and takes about half a minute.")
    if usable_cores() > 1:
        command = [sys.executable, "-c", f"import {__name__} as it; it.compile_the_tick()"]
        quiet = subprocess.DEVNULL
        helper = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
        atexit.register(helper.kill)  # the cache is written atomically, so this loses nothing


def compile_the_tick() -> None:
    """Everything but the search, which keeps the main process busy meanwhile."""
    sim = Simulation(Level(2, 2))
    sim.spawn((1, 1), Vision())
    sim.step()
