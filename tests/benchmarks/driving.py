"""Whether random calls can break anything."""

import time

from tests.benchmarks.harness import benchmark, report
from tests.driver.campaign import campaign, faults_in
from tests.driver.driver import CALLS_A_SEED

CALLS = 1_000_000


@benchmark
def driver():
    """A million random calls, good and bad. Replay a seed with `python -m tests.driver SEED`."""
    began = time.perf_counter()
    reports = list(campaign(0, CALLS // CALLS_A_SEED))
    seconds, faults = time.perf_counter() - began, faults_in(reports)
    for fault, failed in faults.items():
        report(f"seed {failed[0].seed}, and {len(failed) - 1} more", fault)
    calls = sum(each.calls for each in reports)
    figure = f"{len(faults)} distinct faults, in {seconds:.0f} s"
    report(f"{calls:,} calls over {len(reports):,} seeds", figure, "none", not faults)
