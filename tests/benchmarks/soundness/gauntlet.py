"""Whether crowds arrive on levels that nobody chose."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate, count, takewhile

from tests.benchmarks.harness import benchmark, data, report
from tests.gauntlet.judging import FAILURES, Judge
from tests.gauntlet.trials import FIRST_WITH_EXTRAS, Terms

# Of the crowds, without extras and with. Sources add to them, and some turn out to be impossible.
PLAIN_MOVES, OTHER_MOVES = 6_000, 90_000


def judge(trial):
    return Judge(trial, threads=1).run()


def trials_from(first, moves):
    totals = accumulate((Terms(trial).count for trial in count(first)), initial=0)
    return range(first, first + len(list(takewhile(lambda total: total < moves, totals))))


@benchmark
def gauntlet():
    """Random levels, crowds, goals and changes, with each status held against an oracle."""
    data()
    trials = [*trials_from(0, PLAIN_MOVES), *trials_from(FIRST_WITH_EXTRAS, OTHER_MOVES)]
    counts = Counter()
    with ProcessPoolExecutor() as pool:
        for verdict in pool.map(judge, trials):
            counts += verdict.counts
            if failures := {
                kind: verdict.counts[kind] for kind in FAILURES if verdict.counts[kind]
            }:
                print(f"  {failures} of {verdict.terms}; first entity {verdict.first_to_fail}:")
                print(f"    {verdict.command}", flush=True)
    share = counts["arrived"] / counts["possible"]
    figure = f"{counts['arrived']:,} of {counts['possible']:,} arrive: {share:.3%}"
    report(f"possible moves in {len(trials)} trials", figure, "99.99%", share >= 0.9999)
    for kind in FAILURES:
        is_allowed = kind in ("jammed", "displaced", "never made", "stranded")
        report(kind, str(counts[kind]), *(() if is_allowed else ("0", not counts[kind])))
