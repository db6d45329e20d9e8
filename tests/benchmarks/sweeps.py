"""How sweeps scale."""

from pathlib import Path

from footfall.game import sweep
from tests.benchmarks.harness import benchmark, in_fresh_process, race, report


def megabytes_as_runs_go_by():
    """After 200 runs, and after each 250 more."""
    sizes = []
    for runs in (200, 250, 250, 250, 250):
        sweep("dungeon", seeds=runs, seconds=0.2)
        sizes.append(
            int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) // 1024
        )
    return sizes


@benchmark
def sweeps():
    """48 runs of `evacuation`, starting the workers included; and 1,000 short runs of `dungeon`."""
    sweep("evacuation", seconds=1)
    one, two = race(
        *(lambda jobs=jobs: sweep("evacuation", seeds=48, jobs=jobs) for jobs in (1, 2)), rounds=1
    )
    report(
        "two jobs against one",
        f"{two:.1f} s against {one:.1f} s, {one / two:.2f}×",
        "1.7×",
        one >= 1.7 * two,
    )
    sizes, _ = in_fresh_process(megabytes_as_runs_go_by)
    report("memory, every 250 runs", f"{sizes} MB", "flat", max(sizes) < 1.1 * sizes[0])
