"""Whether crowds arrive on levels that nobody chose."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate, count, takewhile

from tests.benchmarks.harness import benchmark, data, report
from tests.gauntlet.judging import FAILURES, Judge
from tests.gauntlet.trials import Terms

MOVES = 101_000  # a few turn out to be impossible


def judge(trial):
    return Judge(trial, threads=1).run()


@benchmark
def gauntlet():
    """Random levels, crowds, goals and changes, with each status held against an oracle."""
    data()
    totals = accumulate((Terms(trial).count for trial in count()), initial=0)
    trials, counts = len(list(takewhile(lambda total: total < MOVES, totals))), Counter()
    with ProcessPoolExecutor() as pool:
        for verdict in pool.map(judge, range(trials)):
            counts += verdict.counts
            if failures := {
                kind: verdict.counts[kind] for kind in FAILURES if verdict.counts[kind]
            }:
                print(f"  {failures} of {verdict.terms}:\n    {verdict.command}", flush=True)
    share = counts["arrived"] / counts["possible"]
    figure = f"{counts['arrived']:,} of {counts['possible']:,} arrive: {share:.3%}"
    report(f"possible moves in {trials} trials", figure, "99.9%", share >= 0.999)
    for kind in FAILURES:
        is_allowed = kind in ("jammed", "displaced")
        report(kind, str(counts[kind]), *(() if is_allowed else ("0", not counts[kind])))
