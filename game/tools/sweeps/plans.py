"""What a sweep has to run, checked before anything starts."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError, number, whole
from footfall.game.levels.base import map_of
from footfall.game.levels.formats.native import level_fingerprint
from footfall.game.levels.level import Level
from footfall.game.outputs import Outputs, note_input
from footfall.game.runner.definitions import LevelSource, Scenario
from footfall.game.runner.parameters import resolve_parameters
from footfall.game.runner.results import jsonable
from footfall.game.simulation import Simulation
from footfall.game.tools.sweeps.trials import Trial, describe_in_one_line, own_modules, own_sources

MAX_RUNS = 10_000_000


@dataclass(frozen=True)
class Plan:
    """The runs of a sweep, numbered by setting and then by seed."""

    scenario: Scenario
    settings: list[dict[str, Any]]
    levels: list[Level | str]  # for each setting; text is why it could not be made
    seeds: list[int]
    options: dict[str, Any]
    timeout: float | None
    outputs: Outputs

    def __len__(self) -> int:
        return len(self.settings) * len(self.seeds)

    def key(self, index: int) -> dict[str, Any]:
        """The columns that say which run this is."""
        setting, seed = divmod(index, len(self.seeds))
        return {**jsonable(self.settings[setting]), "seed": self.seeds[seed]}

    def trial(self, index: int) -> Trial:
        setting, seed = divmod(index, len(self.seeds))
        options = {"threads": 1, **self.options, "seed": self.seeds[seed]}
        bare = replace(self.scenario, level=None)
        level = self.levels[setting]
        return Trial(bare, self.settings[setting], level, options, self.timeout, self.outputs)

    def is_cut_short(self, index: int) -> bool:
        """Whether `seconds` ends this run before its scenario would."""
        setting = self.settings[index // len(self.seeds)]
        return "seconds" in self.options and self.options["seconds"] < self.scenario.length(setting)

    def fingerprint(self) -> dict[str, str]:
        """Digests of everything that decides the table, by what to call each in a message."""
        distinct = dict.fromkeys(self.levels)
        levels = [level_fingerprint(it) if isinstance(it, Level) else it for it in distinct]
        parts = {
            "script": [self.scenario.name, own_sources(self.scenario)],
            "settings": [jsonable(self.settings), self.seeds, jsonable(self.options), self.timeout],
            "level": levels,
            "objects": [_objects_of(level) for level in distinct if isinstance(level, Level)],
        }
        return {
            name: hashlib.sha256(json.dumps(part).encode()).hexdigest()
            for name, part in parts.items()
        }


def _objects_of(level: Level) -> list[Any]:
    """What a script can read of a Tiled or LDtk map, and a level's own file leaves out."""
    if (details := map_of(level)) is None:
        return []
    objects = [
        [each.name, each.kind, each.layer, each.shape.wkb_hex, each.properties]
        for each in level.objects
    ]
    return [astuple(details.frame), *objects]


def make_plan(
    scenario: Scenario,
    grid: Mapping[str, Any],
    seeds: int | Iterable[int],
    level: LevelSource | None,
    options: dict[str, Any],
    timeout: float | None,
    outputs: Outputs,
) -> Plan:
    """Check a sweep's arguments, and work out its settings, seeds and levels."""
    if not isinstance(grid, Mapping):
        raise FootfallError('give the parameters as a dict of lists, such as {"sight": [4, 8]}')
    axes = {
        name: [each] if isinstance(each, str) or not np.iterable(each) else list(each)
        for name, each in grid.items()
    }
    if not isinstance(seeds, Iterable):
        seeds = range(whole(seeds, "seeds", least=1, most=MAX_RUNS))
    listed = seeds if isinstance(seeds, range) else list(seeds)
    runs = len(listed) * math.prod(map(len, axes.values()))
    if not 0 < runs <= MAX_RUNS:
        raise FootfallError(f"that is {runs:,} runs; a sweep has from 1 to {MAX_RUNS:,}")
    settings = [
        resolve_parameters(scenario.parameters, dict(zip(axes, values, strict=True)))
        for values in itertools.product(*axes.values())
    ]
    simulation = {name: value for name, value in options.items() if name != "seconds"}
    Simulation(Level(1, 1), **{**scenario.options, **simulation})  # which checks them
    number(options.get("seconds", 0), "seconds", least=0)
    source = scenario.level if level is None else level
    if callable(source):
        levels = [_level_or_error(scenario, setting, level) for setting in settings]
    else:
        levels = [scenario.make_level({}, level)] * len(settings)
    limit = None if timeout is None else number(timeout, "timeout", least=0.001)
    for module in own_modules(scenario):  # they may have been imported long ago
        note_input(getattr(module, "__file__", None))
    checked_seeds = [whole(seed, "a seed") for seed in listed]
    return Plan(scenario, settings, levels, checked_seeds, options, limit, outputs)


def _level_or_error(
    scenario: Scenario, setting: dict[str, Any], source: LevelSource | None
) -> Level | str:
    """A setting's level, or why there is none. Workers may lack the files to make it from."""
    try:
        return scenario.make_level(setting, source)
    except Exception as error:
        return describe_in_one_line(error)
