"""The programs of the manual that have their own loops, now and as released, each in a process."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from tests.released import test_manual as released
from tests.test_docs import BLOCK, OWN_LOOPS

# By their code, so that a page whose blocks are as they were released is played only once.
PAGES = {
    tuple(BLOCK.findall(page.read_text("utf-8"))): name
    for name, page in (("released", released.OWN_LOOPS), ("current", OWN_LOOPS))
}
SPY = """
import atexit, json
frames, unwatched = [], World.pixels
World.pixels = lambda self: frames.append((self.sim.tick, unwatched(self)[0, 0])) or unwatched(self)
atexit.register(lambda: print(json.dumps(frames)))
"""


def play(program, folder):
    file = folder / f"with_{program.split()[1]}.py"
    file.write_text(program)
    command = [sys.executable, str(file)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


@pytest.mark.usefixtures("virtual_screen")
@pytest.mark.parametrize("blocks", PAGES, ids=PAGES.get)
def test_each_program_draws_between_ticks_until_everyone_has_arrived(blocks, tmp_path):
    """Side by side, since they play in real time and mostly wait."""
    world, *programs = blocks
    (tmp_path / "world.py").write_text(world + SPY)
    with ThreadPoolExecutor(len(programs)) as threads:
        finished = list(threads.map(partial(play, folder=tmp_path), programs))
    for done in finished:
        assert done.returncode == 0, done.stderr
        ticks, xs = np.transpose(json.loads(done.stdout.splitlines()[-1]))
        assert (xs[0] < 200, xs[-1] > 320, np.diff(xs).min() >= 0) == (True, True, True), done.args
        assert len(set(xs)) >= len(set(ticks)), done.args
