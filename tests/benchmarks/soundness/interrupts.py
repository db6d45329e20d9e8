"""Whether Ctrl-C can break anything."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.harness import benchmark, report
from tests.safety.interrupting import play, stop_ignoring_ctrl_c

INTERRUPTS = 2000
# Another process, since a thread could send a signal only when this one lets go of the GIL.
SENDER = f"""
import os, signal, sys, time
for delay in sys.stdin:
    time.sleep(float(delay))
    os.kill({os.getpid()}, signal.SIGINT)
"""


@benchmark
def interrupts():
    """Real signals at random moments of runs with sources, scripts and changing walls."""
    stop_ignoring_ctrl_c()
    command, totals = [sys.executable, "-c", SENDER], {}
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, text=True, bufsize=1) as sender,
        tempfile.TemporaryDirectory() as folder,
    ):

        @contextmanager
        def interrupt(dice):
            print(10 ** dice.uniform(-5, -2), file=sender.stdin)
            yield
            time.sleep(60)  # the call was over first
            raise AssertionError("an interrupt was lost")

        for what, slot in (("with scripts", None), ("by way of files", Path(folder, "slot.save"))):
            landed = differ = 0
            for seed in itertools.count():
                ending, count = play(seed, slot is None, interrupt, slot)
                landed, differ = landed + count, differ + (ending != play(seed, slot is None)[0])
                if landed >= INTERRUPTS:
                    totals[what] = landed, seed + 1, differ
                    break
    for what, (landed, runs, differ) in totals.items():
        report(f"{landed:,} in {runs} runs, {what}", f"{differ} runs differ", "none", not differ)
