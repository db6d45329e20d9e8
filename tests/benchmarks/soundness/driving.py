"""Whether random calls can break anything."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.harness import benchmark, report
from tests.driver.campaign import campaign, faults_in
from tests.driver.driver import CALLS_A_SEED

CALLS, SEEDS_A_PROCESS = 1_000_000, 100


@benchmark
def driver():
    """A million random calls, good and bad. Replay a seed with `python -m tests.driver SEED`."""
    began = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # each waits on a process
        firsts = range(0, CALLS // CALLS_A_SEED, SEEDS_A_PROCESS)
        parts = pool.map(lambda first: list(campaign(first, SEEDS_A_PROCESS)), firsts)
        reports = list(itertools.chain.from_iterable(parts))
    seconds, faults = time.perf_counter() - began, faults_in(reports)
    for fault, failed in faults.items():
        report(f"seed {failed[0].seed}, and {len(failed) - 1} more", fault)
    calls = sum(each.calls for each in reports)
    figure = f"{len(faults)} distinct faults, in {seconds:.0f} s"
    report(f"{calls:,} calls over {len(reports):,} seeds", figure, "none", not faults)
