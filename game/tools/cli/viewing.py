"""`footfall watch` and `replay`. Drawing code is imported only once OpenGL is ready."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from footfall.components.errors import FootfallError, number
from footfall.game import tracebacks
from footfall.game.overlay_names import RECORDED_OVERLAYS, Overlay, read_overlays
from footfall.game.recording.reading import Recording
from footfall.game.tools.cli import options
from footfall.game.tools.cli.launching import Launch
from footfall.game.tools.cli.output import warn
from footfall.game.tools.cli.recordings import open_recording
from footfall.game.tools.cli.running import conclude
from footfall.game.tools.viewer import display
from footfall.game.tools.viewer.history.seeking import History

Overlays = Annotated[
    list[str] | None,
    typer.Option(
        "--overlay", metavar="NAME", help=f"Repeatable. Any of: {', '.join(Overlay)}; or none."
    ),
]
At = Annotated[
    float | None, typer.Option(metavar="S", help="The moment to show, or to start from.")
]


def watch(
    scenario: options.ScenarioName,
    level: options.OtherLevel = None,
    scale: options.Scale = None,
    walls: options.Walls = None,
    name: options.Name = None,
    graph: options.Graph = None,
    cell: options.Cell = None,
    seed: options.Seed = None,
    seconds: options.Seconds = None,
    settings: options.Settings = None,
    record: options.Record = None,
    overlays: Overlays = None,
    at: At = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario in a window. H lists the keys."""
    chosen = read_overlays(overlays or ())
    launch = Launch(scenario, level, scale, walls, name, graph, cell, seed, seconds, settings)
    display.prepare(window=True)
    from footfall.game.tools.viewer.watching import Watcher

    with options.keeping_stdout_for_json(as_json):
        start = number(at or 0, "--at", least=0)
        run = launch.start(record)
        history = History(run)
        try:
            shown = chosen if overlays else run.scenario.overlays
            watcher = Watcher(history, launch.start, shown, at=round(start * run.sim.tick_rate))
            watcher.is_paused = at is not None
            watcher.show()
        finally:
            run.stop_recording()  # if the window never opened
            if len(files := history.recordings.files) > 1:
                warn("\n".join([f"{len(files)} runs were recorded:", *map(str, files)]))
        if watcher.crash is not None:
            warn(tracebacks.describe(watcher.crash))
            raise typer.Exit(1)
        result = watcher.history.finish()
    conclude(result, as_json)


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file made by --record.")],
    overlays: Overlays = None,
    at: At = None,
    salvage: options.Salvage = False,
) -> None:
    """Play a recording, with a timeline."""
    recording = open_recording(file, salvage)
    chosen = overlays_for(recording, overlays)
    display.prepare(window=True)
    from footfall.game.tools.viewer.replaying import Replayer

    replayer = Replayer(recording, chosen)
    replayer.seek(number(at or 0, "--at", least=0) * recording.tick_rate)
    replayer.is_paused = at is not None
    replayer.show()


def overlays_for(recording: Recording, names: list[str] | None) -> Sequence[Overlay]:
    chosen = read_overlays(names) if names else recording._overlays
    for overlay in chosen:
        if overlay not in RECORDED_OVERLAYS:
            raise FootfallError(
                f"the {overlay} overlay needs a live simulation; give the scenario instead"
            )
    return chosen
