"""What programs and notebooks call for a window or a picture. Importing it needs no OpenGL."""

import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footfall.components.errors import FootfallError, brief, whole
from footfall.game.files import as_png
from footfall.game.levels.level import Level, renderers
from footfall.game.overlay_names import read_overlays, unknown_overlay
from footfall.game.recording.frames import Frame, frame_of
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer import display
from footfall.game.tools.viewer.forward_only import ForwardOnlyHistory, OpenRun
from footfall.systems.arguments import read_flag

if TYPE_CHECKING:
    from PIL.Image import Image

_LEAST_SIDE, _MOST_SIDE = 16, 8192  # pixels
_IN_A_NOTEBOOK = 640  # pixels


def watch(
    sim: Simulation, *, overlays: Iterable[str] = (), title: str = "simulation", game: bool = False
) -> None:
    """Run a simulation in a window, from where it is, until the window is closed.

    Its systems can read `sim.input`, and `sim.stop()` ends the run. An exception from a tick is
    shown in the window, and raised once that is closed. With `game`, it opens in the game view,
    where the player can start again from the state that it has now.
    """
    if not isinstance(sim, Simulation):
        raise FootfallError(f"watch takes a Simulation, not {brief(sim)}")
    if world_of(sim).is_ticking:
        raise FootfallError("a system or script cannot watch the simulation that is running it")
    shown = _read_overlays_of(frame_of(world_of(sim)), overlays)
    is_game = read_flag(game, "game")
    display.prepare(window=True)
    from footfall.game.tools.viewer.watch_window import Watcher

    run = OpenRun(sim, str(title), _script_of(sim), is_game)
    watcher = Watcher(ForwardOnlyHistory(run), None, shown)
    try:
        watcher.show()
    finally:
        watcher.release_input()
    if watcher.history.crash is not None:
        raise watcher.history.crash


def picture_of(sim: Any, size: Any, overlays: Iterable[str], game: bool = False) -> "Image":
    """Draw a simulation as it is now, for `Simulation.render`."""
    sides, world = _read_size(size), world_of(sim)
    shown = _read_overlays_of(frame := frame_of(world), overlays)
    # With a display, a hidden window leaves the program free to open a real one later.
    display.prepare(window=bool(os.environ.get("DISPLAY")))
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    renderer = FrameRenderer(world, _script_of(sim).parent, is_still=True)
    with Canvas(world.level.bounds, sides, game) as canvas:
        image = canvas.picture(renderer, frame, shown, None)
    for problem in renderer.assets.problems.values():
        warnings.warn(problem, stacklevel=4)
    return image


def for_a_notebook(subject: Any) -> bytes | None:
    """A PNG of a simulation or level. None without OpenGL, so that the notebook shows text."""
    try:
        sim = Simulation(subject, threads=1) if isinstance(subject, Level) else subject
        return as_png(picture_of(sim, _IN_A_NOTEBOOK, ()))
    except FootfallError:
        return None


def _read_overlays_of(frame: Frame, overlays: Iterable[str]) -> tuple[str, ...]:
    names = read_overlays(overlays)
    if error := unknown_overlay(names, frame.added_overlays):
        raise error
    return names


def _script_of(sim: Simulation) -> Path:
    """The file beside which its pictures and sounds are: its scenario's, or else the program."""
    if call := world_of(sim).scenario:
        return Path(call.function.__code__.co_filename).absolute()
    return Path(getattr(sys.modules.get("__main__"), "__file__", None) or "")


def _read_size(size: Any) -> int | tuple[int, int]:
    if not isinstance(size, tuple | list):
        return whole(size, "size", least=_LEAST_SIDE, most=_MOST_SIDE)
    if len(size) != 2:
        raise FootfallError(f"size must be a width and a height in pixels, not {brief(size)}")
    width, height = (whole(side, "size", least=_LEAST_SIDE, most=_MOST_SIDE) for side in size)
    return width, height


renderers.update(image=picture_of, png=for_a_notebook)
