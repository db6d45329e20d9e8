"""Each kind of graph runs or is refused at once, in a process with capped memory and time."""

import subprocess
import sys

import psutil
import pytest

from footfall.game import FootfallError, Level, Pathfinder, Simulation
from footfall.systems import memory_limits
from footfall.systems.navigation.search.workspace import HEAP_ITEM, VISIT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")

CAPPED = """
import resource, time
import numpy as np, shapely
from footfall.game import FootfallError, Level, Pathfinder, Simulation

def walk(level, **options):
    sim = Simulation(level, **options)
    before = sim.state_hash()
    try:
        agent = sim.spawn((1, 1))
    except FootfallError:
        assert sim.state_hash() == before
        sim.step()
        raise
    move = agent.go_to((9, 1))
    sim.add_wall(shapely.box(2, 8, 3, 9))
    sim.step(5)
    assert move.status in ("moving", "waiting", "unreachable")

def hall(side):
    level = Level(side, side)
    level.add_box((5, 2), (1, 4))
    return level

def posts(side, sides):
    level = Level(side, side)
    for x, y in 3 + 4 * np.argwhere(np.ones((side // 4 - 1, side // 4 - 1))):
        level.add_wall(shapely.Point(x, y).buffer(0.5, quad_segs=sides // 4))
    level.add_room(shapely.box(0, 0, side, side))
    return level

def dotted(count):
    level = hall(10)
    for point in np.random.default_rng(0).uniform(0, 0.6, (count, 2)):
        level.add_waypoint(point + 7)
    return level

walk(hall(10), graph={graph!r}, cell=0.5)  # loads the kernels
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, ({cap},) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 60,) * 2)
try:
    walk({level}, graph={graph!r}, cell={cell})
    print("ran")
except FootfallError as error:
    print(error)
"""


def outcome(graph, level, cell, cap):
    code = CAPPED.format(graph=graph, level=level, cell=cell, cap=cap)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("graph", "level", "cell", "cap"),
    [
        ("grid", "hall(1000)", None, "2 << 30"),
        ("quadtree", "hall(10)", 1e-7, "4 << 30"),
        ("quadtree", "hall(10)", 1e-300, "4 << 30"),
        ("quadtree", "hall(10)", 0.004, "mapped + (500 << 20)"),
        ("waypoints", "dotted(20_000)", None, "4 << 30"),
        ("auto", "posts(120, 256)", None, "mapped + (300 << 20)"),
        ("rooms", "posts(80, 256)", None, "mapped + (300 << 20)"),
    ],
)
def test_a_graph_that_will_not_fit_is_refused_by_the_spawn(graph, level, cell, cap):
    refusal = outcome(graph, level, cell, cap)
    assert "too large for memory: it needs about" in refusal
    assert "; use " in refusal


@pytest.mark.parametrize(
    ("graph", "level", "cell", "cap"),
    [
        ("grid", "hall(1000)", None, "mapped + (3300 << 20)"),
        ("quadtree", "hall(10)", 0.02, "mapped + (500 << 20)"),
        ("waypoints", "dotted(1500)", None, "mapped + (500 << 20)"),
        ("auto", "posts(60, 32)", None, "mapped + (300 << 20)"),
        ("rooms", "posts(40, 8)", None, "mapped + (300 << 20)"),
    ],
)
def test_a_graph_that_will_fit_runs(graph, level, cell, cap):
    assert outcome(graph, level, cell, cap) == "ran"


def test_sizes_that_fit_one_at_a_time_are_refused_together(monkeypatch):
    monkeypatch.setattr(memory_limits, "spare_memory", lambda: 800e6)
    sim = Simulation(Level(400.5, 400), graph="grid")
    agent = sim.spawn((1, 1))
    before = sim.state_hash()
    for call in (
        lambda: sim.spawn((3, 3), radius=0.31),
        lambda: setattr(agent, "radius", 0.31),
        lambda: sim.pathfinder(0.31),
        lambda: Pathfinder(sim.level, "grid", radius=0.2),
    ):
        with pytest.raises(FootfallError, match=r"needs about .* can have"):
            call()
    assert sim.state_hash() == before
    sim.spawn((3, 3))


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_cgroup_limit_counts(file, tmp_path, monkeypatch):
    monkeypatch.setattr(memory_limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory_limits, "_cgroup_limit", memory_limits._cgroup_limit.__wrapped__)
    (tmp_path / "memory").mkdir()
    (tmp_path / file).write_text("max\n")
    assert memory_limits.spare_memory() > 0
    (tmp_path / file).write_text("1000\n")
    assert memory_limits.spare_memory() < 0


def test_without_resource_limits_as_on_windows_the_installed_memory_counts(monkeypatch):
    monkeypatch.delattr(psutil.Process, "rlimit")
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(memory_limits, "_cgroup_limit", lambda: float("inf"))
    assert 0 < memory_limits.spare_memory() < psutil.virtual_memory().total


def test_nothing_is_refused_if_the_system_cannot_be_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path))
    memory_limits.require_memory(1e9, "a gigabyte", "")


def test_the_size_of_a_search_is_what_the_estimates_take_it_for():
    assert VISIT.itemsize + HEAP_ITEM.itemsize == memory_limits.SEARCH_BYTES_PER_NODE
