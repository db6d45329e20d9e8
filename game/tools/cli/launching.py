"""Turns the options that `run`, `watch` and `render` share into a run."""

from dataclasses import dataclass
from pathlib import Path

from footfall.components.errors import FootfallError
from footfall.game.levels.level import Level
from footfall.game.outputs import Outputs
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.game.tools.cli.levels import open_level
from footfall.game.tools.cli.options import read_settings


@dataclass(frozen=True)
class Launch:
    scenario: str
    level: Path | None
    scale: float | None
    walls: list[str] | None
    name: str | None
    graph: str | None
    cell: float | None
    seed: int | None
    seconds: float | None
    settings: list[str] | None

    def start(self, record: Path | None = None) -> Run:
        """Read the script and the level afresh, and set the scenario up."""
        with Outputs(record):
            run = self._set_up()
        if record is not None:
            run.record(record)
        return run

    def _set_up(self) -> Run:
        found, values = find_scenario(self.scenario), read_settings(self.settings)
        return Run(
            found,
            values,
            level=self.other_level(),
            level_words=self.level_words(),
            seconds=self.seconds,
            seed=self.seed,
            graph=self.graph,
            cell=self.cell,
        )

    def other_level(self) -> Level | None:
        if self.level is None and (self.scale, self.walls, self.name) != (None, None, None):
            raise FootfallError("--scale, --walls and --name go with --level FILE")
        return (
            None
            if self.level is None
            else open_level(self.level, self.scale, self.walls, self.name)
        )

    def level_words(self) -> list[str]:
        chosen = [("--level", self.level), ("--scale", self.scale), ("--name", self.name)]
        chosen += [("--walls", selector) for selector in self.walls or ()]
        return [str(word) for option in chosen if option[1] is not None for word in option]
