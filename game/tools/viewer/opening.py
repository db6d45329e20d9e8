"""Opens a window on a program's own simulation. Importing it needs no OpenGL."""

from collections.abc import Iterable

from footfall.components.errors import FootfallError, brief
from footfall.game.overlay_names import read_overlays
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.viewer import display


def watch(sim: Simulation, *, overlays: Iterable[str] = (), title: str = "simulation") -> None:
    """Run a simulation in a window, from where it is, until the window is closed.

    Its systems can read `sim.input`, and `sim.stop()` ends the run. An exception from a tick is
    shown in the window, and raised once that is closed.
    """
    if not isinstance(sim, Simulation):
        raise FootfallError(f"watch takes a Simulation, not {brief(sim)}")
    if world_of(sim).is_ticking:
        raise FootfallError("a system or script cannot watch the simulation that is running it")
    shown = read_overlays(overlays)
    display.prepare(window=True)
    from footfall.game.tools.viewer.history.forward_only import ForwardOnlyHistory
    from footfall.game.tools.viewer.watching import Watcher

    watcher = Watcher(ForwardOnlyHistory(sim, str(title)), None, shown)
    try:
        watcher.show()
    finally:
        watcher.hand_back()
    if watcher.crash is not None:
        raise watcher.crash
