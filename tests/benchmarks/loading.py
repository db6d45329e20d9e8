"""Reading large maps."""

import tempfile
from pathlib import Path

import numpy as np

from footfall.game import Level
from tests.benchmarks.harness import benchmark, data, in_fresh_process, race, report


def best_load_time(file):
    return float(race(lambda: Level.load(file).walkable)[0])


def write(path, blocked):
    height, width = blocked.shape
    if path.suffix == ".map":
        rows = "\n".join(map("".join, np.where(blocked, "@", ".")))
        path.write_text(f"type octile\nheight {height}\nwidth {width}\nmap\n{rows}")
    else:
        cells = ",".join(np.where(blocked, "1", "0").ravel())
        layer = f'<layer name="walls"><data encoding="csv">{cells}</data></layer>'
        path.write_text(
            f'<map width="{width}" height="{height}" tilewidth="8" tileheight="8">{layer}</map>'
        )
    return str(path)


@benchmark
def loading():
    """Aftershock (512 × 512), and ten copies side by side, up to `walkable`."""
    rows = (data() / "movingai" / "Aftershock.map").read_text().split()[7:]
    blocked = np.array([list(row) for row in rows]) != "."
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".map", ".tmx"):
            grids = np.eye(2, dtype=bool), blocked, np.tile(blocked, (2, 5))
            files = [write(Path(folder) / f"{n}{suffix}", grid) for n, grid in enumerate(grids)]
            (_, idle), (one, small), (ten, large) = (
                in_fresh_process(best_load_time, file) for file in files
            )
            report(f"{suffix}: 512 × 512", f"{one:.3f} s, {small - idle:.0f} MB", "1 s", one < 1)
            growth = ten / one, (large - idle) / (small - idle)
            report(
                f"{suffix}: ten times the cells",
                "{:.1f}× the time, {:.1f}× the memory".format(*growth),
                "about 10×",
                max(growth) < 15,
            )
