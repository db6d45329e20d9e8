"""A recording that can go on in another simulation, which has come to the very same state."""

from footfall.game.engine.happenings import EventKind
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import Simulation


class ResumableRecorder(Recorder):
    def move_to(self, sim: Simulation) -> None:
        """`sim` is at the last tick that was recorded. Nothing is written until it steps."""
        if self._file.closed:
            return
        self._sim._engine.after_tick.remove(self._capture)
        for unsubscribe in self._unsubscribers:
            unsubscribe()
        self._sim = sim
        self._unsubscribers = [sim.on(kind, self._note_event) for kind in EventKind]
        sim._engine.after_tick.append(self._capture)
