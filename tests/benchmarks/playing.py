"""What the window's history adds to the ticks of a game that is being played."""

import time

import numpy as np

from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import Run
from footfall.game.tools.viewer.history import History
from tests.benchmarks.harness import benchmark, report

_TICKS = 900
_GAMES = {"heist": {}, "battle": {"size": 300}}


def _overheads(name, is_played):
    """The ms of CPU time that each tick takes beyond its step. The first has a snapshot."""
    run = Run(find_scenario(name), _GAMES[name], threads=1)
    history, step, stepping = History(run), run.step, []
    history.is_played = is_played

    def timed_step():
        began = time.process_time()
        step()
        stepping.append(time.process_time() - began)

    run.step, whole = timed_step, []
    while len(whole) < _TICKS and not history.is_over:
        began = time.process_time()
        history.advance()
        whole.append(time.process_time() - began)
    return 1000 * np.subtract(whole, stepping)[1:]


@benchmark
def playing():
    """The history's cost for each tick, in the viewer and in the game view."""
    for name in _GAMES:
        for view, is_played in (("viewer", False), ("game view", True)):
            costs = _overheads(name, is_played)
            report(f"{name}, {view}", f"mean {costs.mean():.2f} ms, worst {costs.max():.1f} ms")
