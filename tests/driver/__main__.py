"""Replays one seed, or goes through many and lists the distinct faults."""

import argparse
import faulthandler
import sys
import time

from tests.driver.campaign import campaign, faults_in
from tests.driver.reports import drive

parser = argparse.ArgumentParser("python -m tests.driver", description=__doc__)
parser.add_argument("seed", type=int)
parser.add_argument("--seeds", type=int, metavar="N", help="carry on through N seeds from SEED")
parser.add_argument("--trace", action="store_true", help="print one seed's calls as they are made")
options = parser.parse_args()

began = time.perf_counter()
if options.seeds:
    reports = list(campaign(options.seed, options.seeds))
else:
    faulthandler.enable()
    reports = [drive(options.seed, twice=True, trace=options.trace)]
    print(reports[0].story)

faults = faults_in(reports)
for fault, failed in faults.items():
    print(f"{len(failed):>4} × {fault}; seeds {' '.join(str(each.seed) for each in failed[:5])}")
calls, seconds = sum(report.calls for report in reports), time.perf_counter() - began
print(f"{calls:,} calls in {seconds:.1f} s; distinct faults: {len(faults)}")
sys.exit(bool(faults))
