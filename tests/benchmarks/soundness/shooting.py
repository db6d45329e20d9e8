"""Whether shots stop where shapely says."""

import numpy as np

from tests.benchmarks.harness import benchmark, report
from tests.game.things.shot_oracle import count_wrong


@benchmark
def shooting():
    """100,000 shots among turned walls, doors, crates and bodies, at 1 to 240 ticks a second."""
    wrong, hits = np.sum([count_wrong(seed, 1000) for seed in range(100, 200)], axis=0)
    report(f"wrong, of which {hits:,} hit", str(wrong), "0", not wrong)
