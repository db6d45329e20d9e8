"""`footfall render`. Drawing code is imported only once OpenGL is ready."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import typer

from footfall.components.errors import FootfallError, number, positive, whole
from footfall.game.files import write_atomically
from footfall.game.levels.formats.wall_selection import NoObviousWallsError
from footfall.game.outputs import REMEDY, Outputs, check_replaceable, is_stamped
from footfall.game.overlay_names import read_overlays, unknown_overlay
from footfall.game.recording.assets import note_images
from footfall.game.recording.container import is_recording
from footfall.game.recording.frames import Frame, frame_of
from footfall.game.runner.runs import Run
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import RunOptions, option, with_option_group
from footfall.game.tools.cli.output import progress, say, warn
from footfall.game.tools.cli.recordings import open_recording, overlays_for
from footfall.game.tools.cli.run import report_result
from footfall.game.tools.viewer import display
from footfall.game.tools.viewer.framing import frame_near
from footfall.game.tools.viewer.sound import SoundTrack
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
_Select = Annotated[str | None, option("NAME", "The agent whose route and search to show.")]
_Pixels = Annotated[str | None, option("PIXELS", "The longer side, or both, as in 900x520.")]


class _Subject(NamedTuple):
    """A scenario, recording or level that is ready to be drawn."""

    renderer: "FrameRenderer"
    length: float  # s
    tick_rate: float
    overlays: Sequence[str]
    frame_at: Callable[[int], Frame]
    is_game: bool
    run: Run | None = None


@with_option_group
def render(
    source: Annotated[str, typer.Argument(metavar="SCENARIO_RECORDING_OR_LEVEL")],
    out: Annotated[Path, option("FILE", "A .png, a .gif or an .mp4.")],
    given: RunOptions,
    at: options.At = None,
    overlays: options.Overlays = None,
    select: _Select = None,
    size: _Pixels = None,
    speed: Annotated[float, option("X", "How much faster a film plays.")] = 1.0,
    overwrite: options.Overwrite = False,
    salvage: options.Salvage = False,
    game: options.Game = None,
) -> None:
    """Make a picture or a film, with no display."""
    kind = out.suffix.lower()
    if kind not in _SIZES:
        raise FootfallError(f"{out}: the name must end in .png, .gif or .mp4")
    pixels = _SIZES[kind] if size is None else _read_size(size)
    display.prepare(window=False)
    from footfall.game.tools.viewer import encoding

    if kind == ".mp4":
        encoding.check_ffmpeg()
    file = out.absolute()  # a script may change the current folder
    with Outputs(out) as outputs:
        subject = _open_subject(source, given, overlays, salvage, game, is_still=kind == ".png")
    refusal = f"Footfall did not draw it; {REMEDY}"
    check_replaceable(file, is_stamped, refusal, overwrite=overwrite)
    moments = _moments(kind, at, given.seconds, subject.length, positive(speed, "--speed"), pixels)
    if kind == ".png":
        moments = [round(moments[0] * subject.tick_rate) / subject.tick_rate]
    track = SoundTrack(subject.renderer.assets) if kind == ".mp4" else None
    frames = _draw_frames(subject, moments, select, pixels, bool(overlays), track, speed)
    with outputs:
        if kind == ".png":
            data = encoding.as_stamped_png(*frames)
        elif kind == ".gif":
            data = encoding.as_gif(frames, _GIF_FRAME)
        else:
            data = encoding.as_mp4(frames, _MP4_RATE, track)
        if subject.run:
            note_images(subject.run.world, subject.run.folder)
    write_atomically(file, data)
    for problem in subject.renderer.assets.problems.values():
        warn(problem)
    say(f"Wrote {out}")
    if subject.run:
        report_result(subject.run.finish(), as_json=False)


def _read_size(text: str) -> _Size:
    sides = options.read_sides(text, "the longer side, such as 900, or 900x520", (1, 2))
    width, *height = (whole(side, "--size", least=64, most=8192) for side in sides)
    return (width, height[0]) if height else width


def _open_subject(
    source: str,
    given: RunOptions,
    overlays: options.Texts,
    salvage: bool,
    game: bool | None,
    is_still: bool,
) -> _Subject:
    from footfall.game.tools.viewer.renderer import FrameRenderer

    file, chosen = Path(source), read_overlays(overlays or ())
    if is_recording(file):
        reader = open_recording(file, salvage)
        shown, rate = overlays_for(reader, overlays), reader.tick_rate
        is_game = reader.is_game if game is None else game
        return _Subject(
            FrameRenderer(reader), reader.seconds, rate, shown, reader.frame_at, is_game
        )
    if file.suffix.lower().partition(":")[0] not in ("", ".py"):  # so it names no scenario
        try:
            level = given.open(file)
        except NoObviousWallsError as error:
            warn(f"drawing it with no walls, since {error}")
            level = replace(given, walls=["none"]).open(file)
        world = world_of(Simulation(level, graph=given.graph or "auto", cell=given.cell))
        return _Subject(
            FrameRenderer(world), 0.0, 1.0, chosen, lambda _: frame_of(world), bool(game)
        )
    run = given.start(source, game=game)
    note_images(run.world, run.folder)
    renderer, rate = FrameRenderer(run.world, run.folder, is_still), run.sim.tick_rate
    shown = chosen if overlays else run.scenario.overlays
    return _Subject(
        renderer, run.ticks / rate, rate, shown, partial(_run_to, run), run.is_game, run
    )


def _draw_frames(
    subject: _Subject,
    moments: list[float],
    select: str | None,
    pixels: _Size,
    are_named: bool,
    track: SoundTrack | None,
    speed: float,
) -> Iterator["Image"]:
    """`are_named` is whether the user named the overlays, rather than the scenario."""
    from footfall.game.tools.viewer.canvas import Canvas

    renderer, overlays = subject.renderer, subject.overlays
    added: dict[str, None] = {}  # overlays, of which a script may add one at any tick
    canvas = Canvas(renderer.level.bounds, pixels, subject.is_game)

    def hear(frame: Frame) -> None:
        """As in a window, a tick's sounds begin as the picture starts to move towards it."""
        if track is not None:
            seconds = (frame.tick - 1) / frame.tick_rate - moments[0]
            track.add(frame, canvas.camera_for(frame), seconds / speed)

    with canvas, progress("drawing", len(moments)) as step:
        for frame in _frames_at(subject, moments, None if track is None else hear):
            entity = next((entity for entity, name in frame.names.items() if name == select), None)
            if select is not None and entity is None and frame.tick == 0:
                raise unknown("agent", select, frame.names.values())
            selected = None if select is None else entity or 0  # nobody, while it is not there
            yield canvas.picture(renderer, frame, overlays, selected)
            added |= dict.fromkeys(frame.added_overlays)
            step()
    if renderer.live and (error := unknown_overlay(overlays, added)):
        if are_named:
            raise error
        warn(str(error))


def _frames_at(
    subject: _Subject, moments: list[float], hear: Callable[[Frame], object] | None
) -> Iterator[Frame]:
    """Frames between ticks, until the run ends. `hear` is given every tick on the way."""
    frame_at, run = lru_cache(maxsize=2)(subject.frame_at), subject.run  # a run cannot go back
    unheard = math.floor(round(moments[0] * subject.tick_rate, 6))
    for position in (round(moment * subject.tick_rate, 6) for moment in moments):
        while hear and unheard < position + 1 and (frame := frame_at(unheard)).tick == unheard:
            hear(frame)
            unheard += 1
        yield frame_near(frame_at, position)
        if run and run.is_over and position >= run.sim.tick:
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
        advice = "raise --speed, or lower --size"
        raise FootfallError(f"a {kind} of {count:,} frames is too large; {advice}")
    return [min(start + step * frame, length) for frame in range(count)]


def _run_to(run: Run, tick: int) -> Frame:
    """Step the run as far as a tick, or its end, and return its frame."""
    while run.sim.tick < tick and not run.is_over:
        run.step()
    return frame_of(run.world)
