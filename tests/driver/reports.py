"""Runs one seed, and tells what happened."""

import os
import traceback
import warnings
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import shapely

from footfall.game import Agent, Group, Move
from tests.driver.driver import Driver
from tests.driver.rules import BrokenRuleError, require

LAST_CALLS = 12


@dataclass
class Report:
    seed: int
    graph: str = ""
    calls: int = 0
    tally: dict = field(default_factory=dict)  # of sources, members, contexts and outcomes
    fault: str = ""  # one line, the same for faults of one kind; empty if there was none
    story: str = ""


@dataclass
class Entry:
    tick: int
    context: str
    source: str
    values: dict
    error: Exception | None = None

    def __str__(self):
        values = "".join(f"\n      {name} = {show(value)}" for name, value in self.values.items())
        outcome = f"\n      raised {self.error!r}" if self.error else ""
        return f"  tick {self.tick}, {self.context}: {self.source}{values}{outcome}"


class Log:
    def __init__(self, trace):
        self.entries, self._trace = deque(maxlen=LAST_CALLS), trace

    def add(self, tick, contexts, source, values):
        self.entries.append(entry := Entry(tick, " > ".join(contexts), source, values))
        if self._trace:
            print(entry, flush=True)
        return entry


def show(value):
    """Asks nothing of the simulation, so that tracing a run does not change it."""
    if isinstance(value, list):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, Agent):
        return f"<Agent {value.entity}>"
    if isinstance(value, shapely.Geometry):
        return value.wkt
    if isinstance(value, Group | Move) or hasattr(type(value), "position"):
        return f"<{type(value).__name__}>"
    return " ".join(repr(value).split())[:300]


def replay_command(seed):
    checked = "FOOTFALL_CHECKED=1 " if os.environ.get("FOOTFALL_CHECKED") == "1" else ""
    return f"{checked}python -m tests.driver {seed}"


def drive(seed, twice=False, trace=False):
    report, log, driver = Report(seed), Log(trace), None
    try:
        with warnings.catch_warnings(action="ignore"):
            driver = Driver(seed, log)
            final = driver.run()
            require(not twice or Driver(seed, Log(False)).run() == final, "a second run differs")
    except Exception as error:
        report.fault = _kind_of(error)
        report.story = "\n".join(
            [
                f"Seed {seed} failed, with the options {driver and driver.world.options}.",
                "The last calls:",
                *map(str, log.entries),
                "".join(traceback.format_exception(error, limit=-10)),
                f"To replay it: {replay_command(seed)}",
            ]
        )
    if driver:
        report.graph, report.calls = driver.world.options["graph"], driver.made
        report.tally = driver.tally
    return report


def _kind_of(error):
    if isinstance(error, BrokenRuleError):
        return error.rule
    frames = traceback.extract_tb(error.__traceback__)
    ours = [each for each in frames if each.filename[0] == "/" and "-packages" not in each.filename]
    return f"{type(error).__name__} in {ours[-1].name} of {Path(ours[-1].filename).name}"
