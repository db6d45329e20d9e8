"""The programs of docs/embedding.md, each in a process of its own."""

import json
import subprocess
import sys

import numpy as np
import pytest

from tests.test_docs import BLOCK, OWN_LOOPS

WORLD, *PROGRAMS = BLOCK.findall(OWN_LOOPS.read_text("utf-8"))
SPY = """
import atexit, json
frames, unwatched = [], World.pixels
World.pixels = lambda self: frames.append((self.sim.tick, unwatched(self)[0, 0])) or unwatched(self)
atexit.register(lambda: print(json.dumps(frames)))
"""


@pytest.mark.usefixtures("virtual_screen")
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.split()[1])
def test_a_program_draws_between_ticks_until_everyone_has_arrived(program, tmp_path):
    (tmp_path / "world.py").write_text(WORLD + SPY)
    (tmp_path / "main.py").write_text(program)
    command = [sys.executable, str(tmp_path / "main.py")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    ticks, xs = np.transpose(json.loads(done.stdout.splitlines()[-1]))
    assert (xs[0] < 200, xs[-1] > 320, np.diff(xs).min() >= 0) == (True, True, True)
    assert len(set(xs)) >= len(set(ticks))
