"""Runs many seeds in a subprocess, so that a crash or a hang is reported with its seed."""

import faulthandler
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.driver.reports import Report, drive, replay_command

RERUN_EVERY = 7  # seeds; it shares no factor with the number of graph kinds
PATIENCE = 600  # seconds for one seed, which may have every kernel to compile


def campaign(first, count, checked=False):
    """Yields a report for each seed. After a crash, a new process goes on with the next."""
    environment = os.environ | ({"FOOTFALL_CHECKED": "1"} if checked else {})
    seed, end = first, first + count
    while seed < end:
        with subprocess.Popen(
            [sys.executable, "-m", __name__, str(seed), str(end)],
            cwd=Path(__file__).parents[2],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        ) as worker:
            for line in worker.stdout:
                yield Report(**json.loads(line))
                seed += 1
        if seed < end:
            fault = f"the process crashed or hung, with exit status {worker.returncode}"
            story = f"Seed {seed}: {fault}. To see its calls: {replay_command(seed)} --trace"
            yield Report(seed, fault=fault, story=story)
            seed += 1


def faults_in(reports):
    """The failed reports, by kind of fault."""
    faults = {}
    for report in reports:
        if report.fault:
            faults.setdefault(report.fault, []).append(report)
    return faults


def _work(first, end):
    faulthandler.enable()
    for seed in range(first, end):
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        print(json.dumps(vars(drive(seed, twice=seed % RERUN_EVERY == 0))), flush=True)


if __name__ == "__main__":
    _work(*map(int, sys.argv[1:]))
