"""`footfall watch`, `replay` and `render`. Drawing code is imported only once OpenGL is ready."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from footfall.components.errors import FootfallError, number, positive, whole
from footfall.game import tracebacks
from footfall.game.arguments import read_choice, unknown
from footfall.game.cli import options
from footfall.game.cli.launching import Launch
from footfall.game.cli.output import progress, say, warn
from footfall.game.cli.running import conclude
from footfall.game.files import write_atomically
from footfall.game.recording.reading import Recording, is_recording
from footfall.game.recording.snapshots import Snapshot, snapshot_of
from footfall.game.runner.runs import Run
from footfall.game.viewer import display
from footfall.game.viewer.overlay_names import RECORDED_OVERLAYS, Overlay

Overlays = Annotated[
    list[str] | None,
    typer.Option("--overlay", metavar="NAME", help=f"Repeatable. Any of: {', '.join(Overlay)}."),
]
At = Annotated[
    float | None, typer.Option(metavar="S", help="The moment to show, or to start from.")
]

_GIF_FRAME = 60  # ms
_GIF_SECONDS = 15.0  # unless --seconds says otherwise
_GIF_PIXELS = 1 << 30  # in all frames together
_SIZES = {".png": 1200, ".gif": 640}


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
    chosen = _read_overlays(overlays)
    launch = Launch(scenario, level, scale, walls, name, graph, cell, seed, seconds, settings)
    display.prepare(window=True)
    from footfall.game.viewer.watching import Watcher

    with options.keeping_stdout_for_json(as_json):
        start = number(at or 0, "--at", least=0)
        run = launch.start(record)
        try:
            watcher = Watcher(run, launch.start, chosen, at=round(start * run.sim.tick_rate))
            watcher.is_paused = at is not None
            watcher.show()
        finally:
            run.stop_recording()
        if watcher.crash is not None:
            warn(tracebacks.describe(watcher.crash))
            raise typer.Exit(1)
        result = watcher.history.finish()
    conclude(result, as_json)


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file made by --record.")],
    overlays: Overlays = None,
    at: At = None,
) -> None:
    """Play a recording, with a timeline."""
    recording, chosen = Recording(file), _read_overlays(overlays, recorded=True)
    display.prepare(window=True)
    from footfall.game.viewer.replaying import Replayer

    replayer = Replayer(recording, chosen)
    replayer.seek(number(at or 0, "--at", least=0) * recording.tick_rate)
    replayer.is_paused = at is not None
    replayer.show()


def render(
    source: Annotated[str, typer.Argument(metavar="SCENARIO_OR_RECORDING")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png or a .gif.")],
    at: At = None,
    overlays: Overlays = None,
    select: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent whose route and search to show.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(metavar="PIXELS", help="The picture's longer side.")
    ] = None,
    speed: Annotated[float, typer.Option(metavar="X", help="How much faster a GIF plays.")] = 1.0,
    level: options.OtherLevel = None,
    scale: options.Scale = None,
    walls: options.Walls = None,
    name: options.Name = None,
    graph: options.Graph = None,
    cell: options.Cell = None,
    seed: options.Seed = None,
    seconds: options.Seconds = None,
    settings: options.Settings = None,
) -> None:
    """Make a picture or an animation, with no display."""
    kind, recorded = out.suffix.lower(), is_recording(Path(source))
    if kind not in _SIZES:
        raise FootfallError(f"{out}: the name must end in .png or .gif")
    pixels = whole(_SIZES[kind] if size is None else size, "--size", least=64, most=8192)
    chosen = _read_overlays(overlays, recorded)
    display.prepare(window=False)
    from footfall.game.viewer import rendering
    from footfall.game.viewer.overlays.live import LiveOverlays
    from footfall.game.viewer.picture import Picture

    take: Callable[[float], Snapshot]
    if recorded:
        recording = Recording(source)
        picture, bounds, length = (
            Picture(recording.level),
            recording.level.bounds,
            recording.seconds,
        )
        take = lambda moment: recording._snapshot(round(moment * recording.tick_rate))  # noqa: E731
    else:
        run = Launch(
            source, level, scale, walls, name, graph, cell, seed, seconds, settings
        ).start()
        live = LiveOverlays(run.sim)
        live.search.at_once = kind == ".png"
        picture, bounds, length = (
            Picture(run.sim.level, live),
            run.sim.level.bounds,
            run.ticks / run.sim.tick_rate,
        )
        take = lambda moment: snapshot_of(_run_to(run, moment).sim)  # noqa: E731
    moments = _moments(kind, at, seconds, length, positive(speed, "--speed"), pixels)
    canvas, frames = rendering.Canvas(bounds, pixels), []
    with progress("drawing", len(moments)) as advance:
        for snapshot in map(take, moments):
            canvas.painter.clear()
            picture.draw(canvas.painter, snapshot, chosen, _selected(snapshot, select, chosen))
            frames.append(canvas.read())
            advance()
    canvas.close()
    write_atomically(
        out, rendering.as_png(frames[0]) if kind == ".png" else rendering.as_gif(frames, _GIF_FRAME)
    )
    say(f"Wrote {out}")
    if not recorded:
        conclude(run.finish(), as_json=False)


def _moments(
    kind: str, at: float | None, seconds: float | None, length: float, speed: float, size: int
) -> list[float]:
    """The times to draw. A picture shows `--at`, or else `--seconds`; an animation spans them."""
    end = length if seconds is None else min(number(seconds, "--seconds", least=0), length)
    if at is not None and number(at, "--at", least=0) > length + 1e-3:
        raise FootfallError(f"--at {at:g} is past the end, at {length:g} s")
    if kind == ".png":
        return [min(length, at if at is not None else 0.0 if seconds is None else end)]
    start, step = at or 0.0, speed * _GIF_FRAME / 1000
    end = min(end, start + _GIF_SECONDS * speed) if seconds is None else end
    count = 1 + max(int((end - start) / step), 0)
    if count * size**2 > _GIF_PIXELS:
        raise FootfallError(
            f"a GIF of {count:,} frames is too large; raise --speed, or lower --size"
        )
    return [min(start + step * frame, length) for frame in range(count)]


def _selected(snapshot: Snapshot, name: str | None, overlays: list[Overlay]) -> int | None:
    if name is None:
        return (
            int(snapshot.agents.ids[0])
            if Overlay.SEARCH in overlays and len(snapshot.radii)
            else None
        )
    entity = next((entity for entity, known in snapshot.names.items() if known == name), None)
    if entity is None and snapshot.tick == 0:
        raise unknown("agent", name, snapshot.names.values())
    return entity


def _run_to(run: Run, moment: float) -> Run:
    tick = round(number(moment, "--at", least=0) * run.sim.tick_rate)
    while run.sim.tick < tick and not run.is_over:
        run.step()
    return run


def _read_overlays(names: list[str] | None, recorded: bool = False) -> list[Overlay]:
    chosen = [
        read_choice(name.strip(), Overlay, "overlay")
        for text in names or ()
        for name in text.split(",")
    ]
    for overlay in chosen:
        if recorded and overlay not in RECORDED_OVERLAYS:
            raise FootfallError(
                f"the {overlay} overlay needs a live simulation; give the scenario instead"
            )
    return chosen
