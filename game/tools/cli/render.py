"""`footfall render`. Drawing code is imported only once OpenGL is ready."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import typer

from footfall.components.errors import FootfallError, number, positive, whole
from footfall.game.files import write_atomically
from footfall.game.levels.formats.selection import NoObviousWallsError
from footfall.game.levels.level import Level
from footfall.game.outputs import REMEDY, Outputs, check_replaceable, is_stamped
from footfall.game.overlay_names import Overlay, read_overlays
from footfall.game.recording.container import is_recording
from footfall.game.recording.frames import Frame, frame_of
from footfall.game.recording.sprites import note_images
from footfall.game.runner.runs import Run
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import RunOptions, open_level
from footfall.game.tools.cli.output import progress, say, warn
from footfall.game.tools.cli.recordings import open_recording, overlays_for
from footfall.game.tools.cli.run import report_result
from footfall.game.tools.viewer import display
from footfall.systems.arguments import unknown

if TYPE_CHECKING:
    from PIL.Image import Image

    from footfall.game.tools.viewer.renderer import FrameRenderer

_GIF_FRAME = 60  # ms
_GIF_SECONDS = 15.0  # unless --seconds says otherwise
_GIF_PIXELS = 1 << 30  # in all frames together
_MP4_RATE = 30  # frames a second
_MOST_FRAMES = 1_000_000
_SIZES = {".png": 1200, ".gif": 640, ".mp4": 1280}

_Size: TypeAlias = int | tuple[int, int]  # the longer side, or both


class _Subject(NamedTuple):
    """A scenario, recording or level that is ready to be drawn."""

    renderer: "FrameRenderer"
    length: float  # s
    overlays: Sequence[Overlay]
    frame_at: Callable[[float], Frame]  # given a time
    run: Run | None = None


def render(
    source: Annotated[str, typer.Argument(metavar="SCENARIO_RECORDING_OR_LEVEL")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, a .gif or an .mp4.")],
    at: options.At = None,
    overlays: options.Overlays = None,
    select: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent whose route and search to show.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="PIXELS", help="The longer side, or both, as in 900x520.")
    ] = None,
    speed: Annotated[float, typer.Option(metavar="X", help="How much faster a film plays.")] = 1.0,
    level: options.OtherLevel = None,
    scale: options.Scale = None,
    walls: options.Walls = None,
    name: options.Name = None,
    graph: options.Graph = None,
    cell: options.Cell = None,
    seed: options.Seed = None,
    seconds: options.Seconds = None,
    settings: options.Settings = None,
    overwrite: options.Overwrite = False,
    salvage: options.Salvage = False,
) -> None:
    """Make a picture or a film, with no display."""
    kind = out.suffix.lower()
    if kind not in _SIZES:
        raise FootfallError(f"{out}: the name must end in .png, .gif or .mp4")
    pixels = _SIZES[kind] if size is None else _read_size(size)
    read_overlays(overlays or ())
    display.prepare(window=False)
    from footfall.game.tools.viewer import encoding

    if kind == ".mp4":
        encoding.check_ffmpeg()
    given = RunOptions(source, level, scale, walls, name, graph, cell, seed, seconds, settings)
    file = out.absolute()  # a script may change the current folder
    with Outputs(out) as outputs:
        subject = _open_subject(given, overlays, salvage, is_still=kind == ".png")
    refusal = f"Footfall did not draw it; {REMEDY}"
    check_replaceable(file, is_stamped, refusal, overwrite=overwrite)
    moments = _moments(kind, at, seconds, subject.length, positive(speed, "--speed"), pixels)
    frames = _draw_frames(subject, moments, select, pixels)
    with outputs:
        if kind == ".png":
            data = encoding.as_stamped_png(*frames)
        elif kind == ".gif":
            data = encoding.as_gif(frames, _GIF_FRAME)
        else:
            data = encoding.as_mp4(frames, _MP4_RATE)
        if subject.run:
            note_images(subject.run.world, subject.run.folder)
    write_atomically(file, data)
    for problem in subject.renderer.sprites.problems.values():
        warn(problem)
    say(f"Wrote {out}")
    if subject.run:
        report_result(subject.run.finish(), as_json=False)


def _read_size(text: str) -> _Size:
    sides = options.read_sides(text, "the longer side, such as 900, or 900x520", (1, 2))
    width, *height = (whole(side, "--size", least=64, most=8192) for side in sides)
    return (width, height[0]) if height else width


def _open_subject(
    given: RunOptions, overlays: list[str] | None, salvage: bool, is_still: bool
) -> _Subject:
    from footfall.game.tools.viewer.overlays.live import LiveOverlays
    from footfall.game.tools.viewer.renderer import FrameRenderer

    file, chosen = Path(given.scenario), read_overlays(overlays or ())
    if is_recording(file):
        recording = open_recording(file, salvage)
        return _Subject(
            FrameRenderer.of_recording(recording),
            recording.seconds,
            overlays_for(recording, overlays),
            lambda moment: recording.frame_at(round(moment * recording.tick_rate)),
        )
    if _is_a_level(given.scenario):
        ground = _level_to_draw(file, given)
        sim = Simulation(ground, graph=given.graph or "auto", cell=given.cell)
        renderer = FrameRenderer(ground, LiveOverlays(sim))
        return _Subject(renderer, 0.0, chosen, lambda _: frame_of(world_of(sim)))
    run = given.start()
    note_images(run.world, run.folder)
    return _Subject(
        FrameRenderer(run.sim.level, LiveOverlays(run.sim, is_still), run.folder),
        run.ticks / run.sim.tick_rate,
        chosen if overlays else run.scenario.overlays,
        lambda moment: _run_to(run, moment),
        run,
    )


def _level_to_draw(file: Path, given: RunOptions) -> Level:
    try:
        return open_level(file, given.scale, given.walls, given.name)
    except NoObviousWallsError as error:
        warn(f"drawing it with no walls, since {error}")
        return open_level(file, given.scale, ["none"], given.name)


def _is_a_level(source: str) -> bool:
    """Whether `source` is neither a built-in's name nor a Python file, with or without `:name`."""
    return Path(source).suffix.lower().partition(":")[0] not in ("", ".py")


def _draw_frames(
    subject: _Subject, moments: list[float], select: str | None, pixels: _Size
) -> Iterator["Image"]:
    from footfall.game.tools.viewer.canvas import Canvas

    bounds = subject.renderer.level.bounds
    with Canvas(bounds, pixels) as canvas, progress("drawing", len(moments)) as advance:
        for frame in map(subject.frame_at, moments):
            selected = _selected_entity(frame, select, subject.overlays)
            canvas.painter.clear()
            subject.renderer.draw(canvas.painter, frame, subject.overlays, selected)
            yield canvas.read()
            advance()
            if subject.run and subject.run.is_over:
                break


def _moments(
    kind: str, at: float | None, seconds: float | None, length: float, speed: float, size: _Size
) -> list[float]:
    """The times to draw. A picture shows `--at`, or else `--seconds`; an animation spans them."""
    end = length if seconds is None else min(number(seconds, "--seconds", least=0), length)
    if at is not None and number(at, "--at", least=0) > length + 1e-3:
        raise FootfallError(f"--at {at:g} is past the end, at {length:g} s")
    if kind == ".png":
        return [min(length, at if at is not None else 0.0 if seconds is None else end)]
    is_gif = kind == ".gif"
    start, step = at or 0.0, speed * (_GIF_FRAME / 1000 if is_gif else 1 / _MP4_RATE)
    end = min(end, start + _GIF_SECONDS * speed) if is_gif and seconds is None else end
    count = 1 + int(min(max((end - start) / step, 0), 1e15))
    area = size**2 if isinstance(size, int) else size[0] * size[1]
    if count > _MOST_FRAMES or (is_gif and count * area > _GIF_PIXELS):
        raise FootfallError(
            f"a {kind} of {count:,} frames is too large; raise --speed, or lower --size"
        )
    return [min(start + step * frame, length) for frame in range(count)]


def _selected_entity(frame: Frame, name: str | None, overlays: Sequence[Overlay]) -> int | None:
    if name is None:
        is_needed = Overlay.SEARCH in overlays and len(frame.radii)
        return int(frame.agents.ids[0]) if is_needed else None
    entity = next((entity for entity, known in frame.names.items() if known == name), None)
    if entity is None and frame.tick == 0:
        raise unknown("agent", name, frame.names.values())
    return entity


def _run_to(run: Run, moment: float) -> Frame:
    """Step the run as far as a time, or its end, and return its frame."""
    while run.sim.tick < round(moment * run.sim.tick_rate) and not run.is_over:
        run.step()
    return frame_of(run.world)
